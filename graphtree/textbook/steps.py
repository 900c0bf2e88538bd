"""The working behind a tree, for checking by hand."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from graphtree.learning.candidates import Candidate
from graphtree.learning.matching import graph_for, table_for
from graphtree.learning.revisiting import Tally, recipe_of
from graphtree.learning.settings import Settings
from graphtree.table.values import Value
from graphtree.text import exact
from graphtree.tree.model import Tree

_CLASS_SCORES = ("entropy", "conditional_entropy", "gain", "split_info", "gain_ratio", "gini_gain")
_VARIANCE_SCORES = ("variance", "conditional_variance", "gain")


def steps(tree: Tree, settings: Settings, X: Any, y: Any = None, sample_weight: Any = None) -> pd.DataFrame:
    """A row for each decision that rows reach and each column that could split it, by the tree's algorithm.

    The chosen row scores the split that is in the tree, even where the column has a better one.
    """
    table = table_for(tree, X, y, sample_weight, settings.categorical_features)
    tally = Tally(Tree(graph_for(tree, table)), table, recipe_of(tree, settings, len(table)))
    decisions = {node: depth for node, depth in tree.walk() if not tree.is_leaf(node)}
    levels, found = defaultdict(list), dict[int, list[Candidate]]()
    for node, depth in decisions.items():
        levels[depth].append(node)
    for nodes in levels.values():
        found.update(zip(nodes, tally.candidates(nodes), strict=True))
    columns = ["node", "feature", "threshold", *(_CLASS_SCORES if tree.classes else _VARIANCE_SCORES), "chosen"]
    lines = [line for node in decisions for line in _lines(tally, node, found[node])]
    return pd.DataFrame(lines, columns=columns).astype({"node": "int64", "chosen": bool})


def _lines(tally: Tally, node: int, candidates: list[Candidate]) -> Iterator[dict[str, Any]]:
    tree, stats = tally.tree, tally.stats(node)
    if not tally.problem.weights(stats[None])[0]:
        return
    chosen, branches = tree.node(node)["feature"], tally.sapling.counts.known[tally.children(node)]
    if not tree.classes:  # The variance that is left is that of the children, with every row in them.
        branches = tally.sapling.stats[tally.children(node)]
    elif not branches.any():  # Every row is divided, which gains nothing.
        branches = stats[None]
    splits = {split.feature.name: (_proposed(split), split.branches) for split in candidates}
    splits[chosen] = _made(tally, node), branches
    for name in tree.features:
        if name in splits:
            threshold, branches = splits[name]
            line = {"node": node, "feature": name, "threshold": threshold, "chosen": name == chosen}
            yield line | tally.scores(branches, stats)


def _proposed(split: Candidate) -> Any:
    if split.threshold is None:
        return math.nan if split.groups is None else _subsets(split.groups)
    return split.threshold if split.threshold == math.inf else split.feature.decode(split.threshold)


def _made(tally: Tally, node: int) -> Any:
    feature, edges = tally.tree.feature_at(node), [edge for _, edge in tally.tree.branches(node)]
    if not feature.has_categories:
        cuts = [edge["high"] for edge in edges if edge.get("high") is not None] or [math.inf]
        return cuts if len(cuts) > 1 else cuts[0]
    groups = [edge["values"] for edge in edges]
    in_order = [value for group in groups for value in group] == list(feature.categories)
    if feature.kind == "ordered category" and len(groups) == 2 and in_order and groups[0]:
        return groups[0][-1] if groups[1] else math.inf
    each = all(len(group) == 1 for group in groups) and not tally.problem.recipe.subsets
    return math.nan if each else _subsets(groups)


def _subsets(groups: list[list[Value]]) -> str:
    return " | ".join(", ".join(map(exact, group)) or "missing" for group in groups)
