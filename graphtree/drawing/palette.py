"""Colours. None carries a meaning that the picture does not also give in words."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from graphtree.queries.policy import ordered_actions
from graphtree.table import Value
from graphtree.tree import ROOT, Tree

WHITE, INK, MUTED, OUTLINE, BRANCH, TRACK = "#ffffff", "#1c2530", "#55616e", "#66727f", "#c9d0d8", "#e6eaee"
SLATE, FADED_BRANCH, OTHER_CLASSES = "#3d4a59", "#d8dde3", "#9aa3ad"

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_HUES = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_EVENT, _NON_EVENT = "#d55e00", "#56b4e9"
# Stops of viridis, whose lightness falls steadily, from the lowest mean to the highest.
SCALE = ("#e5e419", "#7ad151", "#22a884", "#2a788e", "#414487")
# From the lowest rate of the event to the highest. Its lightness falls steadily too.
RATE_SCALE = ("#fbe7a1", "#f7bb5c", "#ea7f36", "#d94c26", "#b9161c")
VALIDATION = "#0b5d9b"
# From the action of the highest leaves down. The last action is always green.
_ACTIONS, _LAST_ACTION = ("#cc79a7", "#e69f00", "#0072b2", "#f0e442", "#414487", "#7ad151"), "#009e73"
CURVES = ("#d55e00", "#0072b2", "#009e73")


def mixed(colour: str, other: str, share: float) -> str:
    """`colour` with that share of `other`."""
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(own + (added - own) * share) for own, added in channels).hex()


def tint(colour: str) -> str:
    """A ground on which dark text reads well."""
    return mixed(colour, WHITE, 0.86)


def softened(colour: str) -> str:
    """A middle tone, which shows as a thin line and is not loud as a broad one."""
    red, green, blue = bytes.fromhex(colour[1:])
    is_light = 0.3 * red + 0.6 * green + 0.1 * blue > 175
    return mixed(colour, OUTLINE, 0.2) if is_light else mixed(colour, WHITE, 0.45)


def on_scale(position: float, scale: Sequence[str] = SCALE) -> str:
    stop = min(int(position * (len(scale) - 1)), len(scale) - 2)
    return mixed(scale[stop], scale[stop + 1], position * (len(scale) - 1) - stop)


class Palette:
    """The colour of each prediction and leaf. It depends on the whole tree, so its parts match one another.

    `rates` are the leaves' rates of the event, if those are to colour them. Actions, if there are any, come first.
    """

    def __init__(self, tree: Tree, event: Value | None, rates: Mapping[int, float]) -> None:
        self._tree = tree
        self._rates = rates
        self.scale = RATE_SCALE if rates else SCALE
        # In the order of the bars. The event is first, so that the cut-off is read from the left.
        self.classes = sorted(tree.outcome.shown_classes, key=lambda label: label != event)
        self.colours = dict(zip(_by_need(tree, self.classes), _colours(event is not None), strict=False))
        if event is not None and len(self.classes) > 2:
            self.colours = {event: _EVENT}
        means = list(rates.values()) if tree.classes else [tree.node(leaf).prediction for leaf in tree.leaves]
        self.lowest = min(means, default=0.0)
        self.highest = max(means, default=0.0)
        actions = ordered_actions(tree)
        named = [action for action in actions if action is not None]
        self.actions = dict.fromkeys(actions, OTHER_CLASSES)
        self.actions.update([*zip(named, cycle(_ACTIONS)), *((last, _LAST_ACTION) for last in named[-1:])])

    def colour(self, prediction: Value) -> str:
        if self.classes:
            return self.colours.get(prediction, OTHER_CLASSES)
        return on_scale(self.position(float(prediction)))

    def leaf_colour(self, leaf: int) -> str:
        if self.actions:
            return self.actions[self._tree.node(leaf).action]
        if self._rates:
            return on_scale(self.position(self._rates[leaf]), self.scale)
        return self.colour(self._tree.node(leaf).prediction)

    def leaf_fill(self, leaf: int) -> str:
        """Shades of one scale need more depth than hues do to be told apart."""
        return (
            mixed(self.leaf_colour(leaf), WHITE, 0.68) if self._rates or self.actions else tint(self.leaf_colour(leaf))
        )

    def position(self, mean: float) -> float:
        """A mean's place on the scale, from 0 at the lowest leaf to 1 at the highest."""
        spread = self.highest / 2 - self.lowest / 2
        return min(max((mean / 2 - self.lowest / 2) / spread, 0), 1) if spread else 0.5


def _colours(has_event: bool) -> Sequence[str]:
    if has_event:
        return _EVENT, _NON_EVENT
    return [*_HUES, *(mixed(hue, "#000000", 0.45) for hue in _HUES), *(mixed(hue, WHITE, 0.5) for hue in _HUES)]


def _by_need(tree: Tree, classes: list[Value]) -> list[Value]:
    """Where pure hues are too few, they go to the commonest classes that some leaf predicts."""
    if len(classes) <= len(_HUES):
        return classes
    predicted = {tree.node(leaf).prediction for leaf in tree.leaves}
    counts = tree.node(ROOT).counts or {}
    return sorted(classes, key=lambda label: (label not in predicted, -counts.get(label, 0)))
