"""The working behind a tree, for checking by hand."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.language import Language
from graphtree.learning.align_schema import aligned_graph, aligned_table
from graphtree.learning.candidates import Candidate
from graphtree.learning.chaid.splits import decision_tests
from graphtree.learning.node_stats import NodeStats
from graphtree.learning.recipes import recipe_of
from graphtree.learning.settings import Settings
from graphtree.limits import check_limit
from graphtree.table import Feature, Roles, Value
from graphtree.textbook.chaid_steps import TEST_SCORES, merging_lines
from graphtree.textbook.cuts import Cut, NodeRows, Obstacle
from graphtree.textbook.scores import KNOWN_ROW_SCORES, QUINLAN_SCORES, SCORES, Scores, headings, scores_of
from graphtree.textbook.selection import AttributeSelection
from graphtree.tree import Tree, TreeView

# Each cut is scored in Python.
MAX_CUTS = 200_000


def steps(
    tree: Tree, settings: Settings, X: Any, y: Any = None, roles: Roles | None = None, every_cut: bool = False
) -> pd.DataFrame:
    """A row for each decision that rows reach and each column that could split it, by the tree's algorithm.

    The chosen row scores the split that is in the tree, even where the column has a better one.
    """
    table = aligned_table(tree, X, y, roles, settings.categorical_features)
    node_stats = NodeStats(TreeView(aligned_graph(tree, table)), table, recipe_of(tree, settings, table.observations))
    lines, scores = (_by_tests if node_stats.problem.recipe.merges else _by_gains)(node_stats, every_cut)
    columns = ["node", "feature", "threshold", *scores, "chosen", "reason"]
    working = pd.DataFrame(lines, columns=columns).astype({"node": "int64", "chosen": bool})
    working.attrs["headings"] = headings(columns, tree.language)
    return working


def _by_tests(node_stats: NodeStats, every_cut: bool) -> tuple[list[dict[str, Any]], list[str]]:
    """CHAID's lines, and the names of their scores."""
    tests = decision_tests(node_stats.problem, node_stats.table, node_stats.array_tree)
    lines = [
        line
        for place, test in tests.items()
        for line in merging_lines(node_stats, int(node_stats.ids[place]), test, every_cut)
    ]
    return lines, [name for name in TEST_SCORES if all(name in line for line in lines)]


def _by_gains(node_stats: NodeStats, every_cut: bool) -> tuple[list[dict[str, Any]], list[str]]:
    """The other algorithms' lines, and the names of their scores."""
    tree = node_stats.tree
    decisions = {node: depth for node, depth in tree.walk() if not tree.is_leaf(node)}
    levels = defaultdict(list)
    for node, depth in decisions.items():
        levels[depth].append(node)
    found: dict[int, list[dict[str, Any]]] = {}
    listed = 0
    for nodes in levels.values():
        for node, rows, candidates in zip(
            nodes, _rows_at(node_stats, nodes), node_stats.candidates(nodes), strict=True
        ):
            if rows is None:
                continue
            if every_cut:
                listed += sum(map(rows.count_values, node_stats.problem.columns.tolist()))
                check_limit(
                    listed, MAX_CUTS, "cuts", "List every cut of fewer rows, or of a tree with a small max_depth."
                )
            found[node] = list(_Decision(node_stats, node, rows, candidates).lines(every_cut))
    lines = [line for node in decisions for line in found.get(node, ())]

    scores = [*(SCORES[type(node_stats.problem.outcome)])]
    scores += QUINLAN_SCORES if node_stats.problem.recipe.quinlan else ()
    if all(line.get("known_share", 1) == 1 for line in lines):
        scores = [name for name in scores if name not in KNOWN_ROW_SCORES]
    return lines, scores


def _rows_at(node_stats: NodeStats, nodes: list[int]) -> Iterator[NodeRows | None]:
    rows, owners, weights = node_stats.members(nodes)
    parts = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, minlength=len(nodes)))[:-1])
    for node, own in zip(nodes, parts, strict=True):
        is_reached = weights[own].sum() > 0
        yield (
            NodeRows(node_stats.problem, node_stats.table, rows[own], weights[own], node_stats.stats(node))
            if is_reached
            else None
        )


class _Split(NamedTuple):
    threshold: Any  # as it is shown
    scores: Scores
    obstacle: Obstacle | None = None


class _Decision:
    """The working at one decision. `candidates` are the grower's best split of each column."""

    def __init__(self, node_stats: NodeStats, node: int, rows: NodeRows, candidates: list[Candidate]) -> None:
        self._node_stats = node_stats
        self._node = node
        self._rows = rows
        self._problem = problem = node_stats.problem
        self._tr = node_stats.tree.language
        positions = {feature.name: column for column, feature in enumerate(problem.features)}
        self._best = {positions[each.feature.name]: self._scored(each) for each in candidates}
        scores = {column: split.scores for column, split in self._best.items()}
        self._selection = AttributeSelection(problem, rows, node_stats.stats(node), scores)
        self._column = column = positions[node_stats.tree.split(node).feature.name]
        self._made = self._split_in_tree()
        self._has_won = self._selection.leads(column) and self._selection.is_as_good(column, self._made.scores)

    def lines(self, every_cut: bool) -> Iterator[dict[str, Any]]:
        for column in sorted({*self._problem.columns.tolist(), self._column}):
            for split in self._every_split(column) if every_cut else self._one_split(column):
                yield {
                    "node": self._node,
                    "feature": self._problem.features[column].name,
                    "threshold": split.threshold,
                    **split.scores,
                    **self._selection.extra_scores(column, split.scores),
                    "chosen": split is self._made,
                    "reason": self._reason(column, split),
                }

    def _one_split(self, column: int) -> list[_Split]:
        if column == self._column:
            return [self._made]
        if column in self._best:
            return [self._best[column]]
        forbidden = self._rows.forbidden_cuts(column)
        return [max(map(self._better_way, forbidden), key=self._preference)] if forbidden else []

    def _every_split(self, column: int) -> list[_Split]:
        """A column's splits. The tree's own takes the place of the cut that parts the rows as it does."""
        splits = [self._better_way(cut) for cut in self._rows.cuts(column)]
        if column != self._column:
            return splits
        same = [place for place, split in enumerate(splits) if _is_equal(split.threshold, self._made.threshold)]
        if not same and self._problem.features[column].kind != "category":
            same = [place for place, split in enumerate(splits) if _score_alike(split.scores, self._made.scores)]
        place = same[0] if same else len(splits)
        return [*splits[:place], self._made, *splits[place + 1 :]]

    def _better_way(self, cut: Cut) -> _Split:
        return max((self._scored(*way) for way in cut), key=self._preference)

    def _preference(self, split: _Split) -> tuple[bool, float]:
        return split.obstacle is None, split.scores[self._selection.gain_name]

    def _reason(self, column: int, split: _Split) -> str:
        tr, tree, recipe = self._tr, self._node_stats.tree, self._problem.recipe
        if split.obstacle:
            return tr(split.obstacle.value)
        if split is not self._made:
            if self._selection.is_as_good(column, split.scores):
                return self._selection.why_lost(column, self._has_won, tr)
            is_better = column not in self._best or self._preference(split) > self._preference(self._best[column])
            return tr("not among the subsets searched") if is_better else ""
        if tree.node(self._node).forced or tree.algorithm is None:
            return tr("set by hand")
        if self._has_won:
            return self._selection.why_won(column, tr)
        if recipe.searches:
            return tr("found by the search, which judges whole trees")
        if recipe.pruning == "pessimistic":
            return tr("raised by pruning, or grown on other rows")
        return tr("not the best on these rows")

    def _scored(self, split: Candidate, obstacle: Obstacle | None = None) -> _Split:
        if split.threshold is None:
            threshold: Any = math.nan if split.groups is None else _subsets(split.feature, split.groups, self._tr)
        else:
            threshold = split.threshold if split.threshold == math.inf else split.feature.decode(split.threshold)
        return _Split(threshold, scores_of(self._problem, split.branches, split.node), obstacle)

    def _split_in_tree(self) -> _Split:
        node_stats = self._node_stats
        stats, children = node_stats.stats(self._node), node_stats.children(self._node)
        branches = node_stats.array_tree.counts.known[children]
        if not self._problem.classes:
            branches = node_stats.array_tree.stats[children]  # The variance that is left is that of all their rows.
        elif not branches.any():  # Every row is divided, which gains nothing.
            branches = stats[None]
        return _Split(self._threshold_in_tree(), scores_of(self._problem, branches, stats))

    def _threshold_in_tree(self) -> Any:
        split = self._node_stats.tree.split(self._node)
        feature = split.feature
        if not feature.has_categories:
            highs = [branch.ends[1] for branch in split.branches.values() if branch.interval]
            cuts = [high for high in highs if high is not None] or [math.inf]
            return cuts if len(cuts) > 1 else cuts[0]
        groups = [branch.categories for branch in split.branches.values()]
        in_order = [value for group in groups for value in group] == list(feature.categories)
        if feature.kind == "ordered category" and len(groups) == 2 and in_order and groups[0]:
            return groups[0][-1] if groups[1] else math.inf
        each = all(len(group) == 1 for group in groups) and not self._problem.recipe.subsets
        return math.nan if each else _subsets(feature, groups, self._tr)


def _subsets(feature: Feature, groups: Sequence[Sequence[Value]], tr: Language) -> str:
    return " | ".join(tr.comma.join(feature.words(group, tr)) or tr("missing") for group in groups)


def _is_equal(one: Any, other: Any) -> bool:
    return bool(one == other or (one != one and other != other))


def _score_alike(one: Scores, other: Scores) -> bool:
    return all(math.isclose(score, other[name], rel_tol=1e-9, abs_tol=1e-12) for name, score in one.items())
