"""A user's own figures at every node, such as a balance. A node keeps their sums, and never its rows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing, prefixing_errors, unknown, warn
from graphtree.language import Language, phrase
from graphtree.outcomes import Outcome, Statistic, find_class
from graphtree.table import Value
from graphtree.text import visible

_MEANINGS = {
    "sum": phrase("“{name}” is the total of {first}."),
    "mean": phrase("“{name}” is the mean of {first}."),
    "ratio": phrase("“{name}” is the total of {first}, over the total of {last}."),
}
HOWS = tuple(_MEANINGS)
# The columns that stand beside measures in the tables of rules, leaves, cut-offs, actions and groups.
_TAKEN = re.compile(
    r"rule|leaf|leaves|prediction|action|rows|weight|effective_rows|share|lift|low|high|median|woe|psi|capture|cut"
    r"|sensitivity|specificity|precision|flagged|shifted|(share_)?p_value|training_.*|.*_(above|below|quartile)"
)


class Measure(NamedTuple):
    """A user's figure. Its sums are a total and, unless it is a sum, what that is divided by."""

    name: str
    how: str
    columns: tuple[str, ...]
    label: Value | None = None  # the class whose rows alone count, in all but a ratio's divisor

    @classmethod
    def checked(cls, name: Any, given: Any, outcome: Outcome, beside: Iterable[Statistic] = ()) -> "Measure":
        """A measure from `(column, how)`, as pandas' `agg` takes it, and any class. Its name is none of `beside`."""
        with prefixing_errors(f"Measure {name!r}"):
            if not isinstance(name, str) or not name.strip():
                raise GraphtreeError("its name must be text.")
            own = [outcome.LEVEL, *outcome.SCORES, *beside]
            if _TAKEN.fullmatch(name) or name in (each.name for each in own):
                raise GraphtreeError("the tree's own tables have a column of that name. Choose another.")
            if not isinstance(given, list | tuple) or len(given) not in (2, 3):
                raise GraphtreeError(
                    f"give (column, 'sum'), (column, 'mean') or ((column, column), 'ratio'), not {given!r:.60}."
                )
            columns, how, label = [*given, None][:3]
            if not isinstance(how, str) or how not in HOWS:
                raise unknown("kind of measure", how, HOWS)
            names = tuple(map(str, columns if isinstance(columns, list | tuple) else [columns]))
            if len(names) != 1 + (how == "ratio"):
                raise GraphtreeError(f"a {how} takes {'two columns' if how == 'ratio' else 'one column'}.")
            if label is not None and outcome.width == 1 and label not in outcome.classes:
                raise GraphtreeError(f"the tree has no classes, so {label!r:.60} names none.")
            return cls(name, how, names, None if label is None else find_class(label, outcome.classes))

    @property
    def definition(self) -> list[Any]:
        """What `checked` takes, and a graph keeps."""
        columns = list(self.columns) if self.how == "ratio" else self.columns[0]
        return [columns, self.how, *([] if self.label is None else [self.label])]

    @property
    def width(self) -> int:
        """The number of its sums."""
        return 1 if self.how == "sum" else 2

    @property
    def statistic(self) -> Statistic:
        return Statistic(self.name, self.name, "number")

    def meaning(self, tr: Language) -> str:
        """A sentence that defines it."""
        first, last = visible(self.columns[0]), visible(self.columns[-1])
        if self.label is not None:
            first = tr("{column} where the class is {label}", column=first, label=visible(self.label))
        return tr(_MEANINGS[self.how], name=visible(self.name), first=first, last=last)

    def values(self, sums: Floats) -> Floats:
        """The measure of each group, from its sums. NaN where there is nothing to divide by."""
        return sums[..., 0] if self.how == "sum" else sums[..., 0] / np.where(sums[..., 1] == 0, np.nan, sums[..., 1])


def measures_of(definitions: Any, outcome: Outcome) -> list[Measure]:
    """The measures that a graph's `measures` define."""
    if not isinstance(definitions or {}, Mapping):
        raise GraphtreeError(f"`measures` must be a dict, not {definitions!r:.60}.")
    return [Measure.checked(name, given, outcome) for name, given in (definitions or {}).items()]


def record_measures(graph: Any, nodes: Iterable[int], sums: Mapping[Measure, Floats]) -> None:
    """Make these a graph's measures, in place of any others. Each has a row of sums for each of `nodes`."""
    attributes, names = dict(graph.nodes.items()), [measure.name for measure in sums]
    if not sums:
        for each in (graph.graph, *attributes.values()):
            each.pop("measures", None)
        return
    graph.graph["measures"] = {measure.name: measure.definition for measure in sums}
    for node, *own in zip(nodes, *(each.tolist() for each in sums.values()), strict=True):
        attributes[node]["measures"] = dict(zip(names, own, strict=True))


def drop_measures(graph: Any, reason: str) -> None:
    """Remove the measures of a graph whose sums no longer hold, with a warning."""
    if names := list(graph.graph.get("measures", ())):
        warn(f"Dropped the measure {listing(names)}, as {reason}. To count it again, use edit() and measure().")
    record_measures(graph, list(graph), {})


def add_up(graph: Any, measures: list[Measure]) -> bool:
    """Whether every node has the sums of these measures, and a decision's are those of its branches together."""
    widths = {measure.name: measure.width for measure in measures}
    sums = {}
    for node, own in graph.nodes(data="measures", default={}):
        if {name: len(each) for name, each in own.items()} != widths:
            return False
        sums[node] = np.array([each for name in widths for each in own[name]], np.float64)
    parts = ((sums[node], np.array([sums[child] for child in below])) for node, below in graph.adjacency() if below)
    return all((np.abs(whole - each.sum(axis=0)) <= 1e-6 * np.abs(each).sum(axis=0)).all() for whole, each in parts)
