"""One tree with the editor's rows counted through it, for every question that changes nothing."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any, TypeVar

from graphtree.editing.draft import Draft
from graphtree.learning.candidates import Candidate
from graphtree.learning.column_sums import ColumnSums
from graphtree.learning.node_stats import NodeStats
from graphtree.table import Feature
from graphtree.tree import Tree

T = TypeVar("T")
_ANSWERS_KEPT = 12  # Each may hold a column of the rows.


class Snapshot:
    """A tree, its `view` with all the columns and classes of the rows, and their `stats` in that.

    An answer about a node holds for as long as the decisions above it do, so those of `earlier` are carried over.
    """

    def __init__(self, tree: Tree, view: Draft, stats: NodeStats, earlier: "Snapshot | None" = None) -> None:
        self.tree = tree
        self.view = view
        self.stats = stats
        self._answers: dict[Hashable, Any] = earlier._answers if earlier else {}
        if earlier:
            stats.reuse_sort(earlier.stats)

    def candidates(self, node: int) -> list[Candidate]:
        return self._answer(node, None, lambda: self.stats.candidates([node])[0])

    def column_sums(self, node: int, feature: Feature) -> ColumnSums:
        return self._answer(node, feature.name, lambda: ColumnSums(self.stats, node, feature))

    def _answer(self, node: int, column: str | None, work_out: Callable[[], T]) -> T:
        view, answers = self.view, self._answers
        path = [(child, *view.split(parent).branches.items()) for parent, child in pairwise(view.path(node))]
        key = (column, *path)
        answer: T = answers.pop(key) if key in answers else work_out()
        answers[key] = answer
        if len(answers) > _ANSWERS_KEPT:
            del answers[next(iter(answers))]
        return answer
