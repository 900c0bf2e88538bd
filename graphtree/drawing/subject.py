"""What was asked to be drawn, checked."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from graphtree.drawing.palette import Palette
from graphtree.errors import GraphtreeError, GraphtreeTypeError, prefixing_errors, unknown
from graphtree.learning.align_schema import with_targets
from graphtree.outcomes import Outcome
from graphtree.queries.evaluation import leaf_outcomes
from graphtree.queries.sample import Sample
from graphtree.queries.stability import SELDOM, checked_stability
from graphtree.queries.summaries import chosen_class, costlier_class, event_decimals, leaf_levels
from graphtree.table import Value, is_integer
from graphtree.tree import ROOT, ShownBranches, Tree, reach, row_cells

Style = Literal["flowchart", "circles"]
Direction = Literal["TB", "LR"]


class Subject:
    """The subject of a picture: a tree, or the part of it below `root`, with the user's options."""

    def __init__(
        self,
        tree: Tree,
        style: str = "flowchart",
        direction: str | None = None,
        max_depth: int | None = None,
        root: int = ROOT,
        highlight: Any = None,
        title: str | None = None,
        validation: Any = None,
        positive: Value | None = None,
        compact: bool = False,
        impurity: bool = False,
        stability: Any = None,
    ) -> None:
        if max_depth is not None and not (is_integer(max_depth) and max_depth >= 0):
            raise GraphtreeError(f"max_depth is a whole number from 0 up, or None, not {max_depth!r:.60}.")
        if title is not None and not isinstance(title, str):
            raise GraphtreeTypeError(f"title is text, or None, not {title!r:.60}.")
        if impurity and tree.node(ROOT).impurity is None:
            raise GraphtreeError(
                "This tree was written by hand, so it has no impurity to show. To count rows through it, edit it."
            )
        self.tree, self.title = tree, title
        self.language = tree.language
        # What each node's impurity and gain measure, if they are to be shown.
        self.criterion: str | None = (tree.attribute("criterion") or "") if impurity else None
        self.compact = compact  # a report's overview: small boxes, since an outline has every figure
        self.max_depth: int | None = max_depth
        self.style = _choice("style", style, get_args(Style))
        self.direction = None if direction is None else _choice("direction", direction, get_args(Direction))
        self.root = tree.check_node(root)
        self.positive = chosen_class(tree, positive)
        self.validation = None if validation is None else validation_sample(tree, validation)
        self.branches = ShownBranches(tree)
        # What `node_words` has found, by item: a card, its tooltip and its details each ask.
        self.worded: dict[Any, Any] = {}
        self.cells = {} if highlight is None else row_cells(tree, highlight)
        # The share of the highlighted row at each node that it reaches.
        self.reached = {} if highlight is None else reach(tree, self.cells)
        self.mark(stability)

    def mark(self, stability: Any) -> None:
        """Note the decisions that seldom come back in refits, each with how often it does."""
        self.stability = checked_stability(stability)
        shares = {} if self.stability is None else self.stability.shares_in(self.tree)
        self.seldom = {node: share for node, share in shares.items() if share < SELDOM}
        self.worded.clear()

    @cached_property
    def leaves_under(self) -> dict[int, int]:
        leaves: dict[int, int] = {}
        for node, _ in reversed(list(self.tree.walk(self.root))):
            leaves[node] = sum(leaves[child] for child in self.tree.children(node)) or 1
        return leaves

    @cached_property
    def event(self) -> Value | None:
        """The class whose rate every node shows: `positive`, or else the costlier of two."""
        return costlier_class(self.tree) if self.positive is None else self.positive

    @cached_property
    def rates(self) -> dict[int, float]:
        """Each leaf's rate of `positive`, which it leads with. Empty if there is no such class, or no counts."""
        if self.positive is None or not self.tree.node(ROOT).counts:
            return {}
        return dict(zip(self.tree.leaves, leaf_levels(self.tree, self.positive).tolist(), strict=True))

    @cached_property
    def sole_prediction(self) -> Value | None:
        """What every leaf predicts, if they lead with their rates and so need not each say it."""
        predictions = {self.tree.node(leaf).prediction for leaf in self.rates}
        return predictions.pop() if len(predictions) == 1 else None

    @cached_property
    def rate_decimals(self) -> int:
        return event_decimals(self.tree, self.positive)

    @cached_property
    def outcome(self) -> Outcome:
        """The tree's, as this picture words it."""
        return self.tree.outcome.about(self.event, self.rate_decimals)

    @cached_property
    def validation_levels(self) -> dict[int, tuple[float, float]]:
        """Each node's validation rows, and their level."""
        if self.validation is None:
            return {}
        nodes = list(self.tree)
        tally = self.validation.tally(nodes)
        guesses = self.outcome.shown_guesses([self.tree.node(node) for node in nodes])
        levels = self.outcome.levels(tally.sums, guesses)
        return dict(zip(nodes, zip(tally.rows.tolist(), levels.tolist(), strict=True), strict=True))

    @cached_property
    def flagged(self) -> set[int]:
        """The leaves whose validation rows differ from their training rows beyond chance."""
        if self.validation is None:
            return set()
        figures = leaf_outcomes(self.validation, self.event)
        return set(compress(self.tree.leaves, figures["flagged"]))

    @cached_property
    def cut_off(self) -> tuple[Value, float] | None:
        """The event and the share of it from which it is predicted, if there are two classes of unequal costs."""
        costs = self.tree.costs
        if self.event is None or len(costs) != 2 or costs[0] == costs[1]:
            return None
        return self.event, costs[1 - self.tree.classes.index(self.event)] / sum(costs)

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.tree, self.event, self.rates)

    def viewed(self, direction: str | None, max_depth: int | None) -> "Subject":
        other = copy.copy(self)
        other.direction, other.max_depth = direction, max_depth
        return other

    def is_faded(self, nodes: Sequence[int]) -> bool:
        """Whether these nodes are off a highlighted path that the picture shows."""
        return self.root in self.reached and not any(node in self.reached for node in nodes)

    def rows(self, nodes: Sequence[int]) -> float | None:
        rows = [self.tree.node(node).rows for node in nodes]
        return None if None in rows else sum(filter(None, rows))


def validation_sample(tree: Tree, validation: Any) -> Sample:
    """The validation rows, from a table that holds the target, or from a pair of a table and its targets."""
    if isinstance(validation, Sample):
        return validation
    is_pair = isinstance(validation, tuple | list) and len(validation) == 2 and not _is_row(validation[0])
    with prefixing_errors("The validation rows"):
        return Sample(tree, *with_targets(tree, *(validation if is_pair else (validation, None))))


def _is_row(given: Any) -> bool:
    """Whether it is a run of cells, or a single one, and so not a table."""
    if isinstance(given, Mapping | list | tuple | np.ndarray | pd.Series):
        given = next(iter(given.values() if isinstance(given, Mapping) else given), None)
    return bool(pd.api.types.is_scalar(given))


def _choice(what: str, given: Any, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if str(given).casefold() == choice.casefold():
            return choice
    raise unknown(what, given, choices)
