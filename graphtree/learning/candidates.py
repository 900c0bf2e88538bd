"""Every column's best split of some rows, scored by each criterion: for the textbook, `steps` and the editor."""

from dataclasses import dataclass, replace

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.kernels.impurity import ENTROPY, GINI, disorder, score_branches
from graphtree.kernels.partition import SQUARES, WEIGHT
from graphtree.learning.cut_points import thresholds_between
from graphtree.learning.frontier import Branches, Choice, Frontier
from graphtree.table.schema import Feature
from graphtree.table.values import Value


@dataclass(frozen=True)
class Candidate:
    """One column's split at one node. Scores are before any charge for the choice of threshold."""

    feature: Feature
    threshold: float | None  # encoded; infinity parts the missing values from the rest
    groups: list[list[Value]] | None  # of a split into two subsets
    branches: Floats  # each branch's statistics, without the rows to divide
    node: Floats  # the node's statistics


def candidates(frontier: Frontier) -> list[list[Candidate]]:
    """For each node, the best split on each column that has one, in column order."""
    problem = frontier.problem
    frontier = replace(frontier, problem=replace(problem, every_column=True))
    scores = frontier.search()
    found: list[list[Candidate]] = [[] for _ in frontier.start]
    scaled = frontier.samples.scaled.copy()
    for place, column in enumerate(problem.columns.tolist()):
        nodes = np.flatnonzero(scores.gain[:, place] > -np.inf)
        if not len(nodes):
            continue
        branches, _ = frontier.split(Choice(nodes, np.full(len(nodes), place), scores.cut[nodes, place]))
        frontier.samples.scaled[:] = scaled  # A split rescales the targets to its branches.
        feature, tables = (problem.features[column], np.split(branches.known, np.cumsum(branches.children)[:-1]))
        if feature.kind == "category":
            thresholds = [None] * len(nodes)
        else:
            columns = np.full(len(nodes), column)
            thresholds = thresholds_between(problem, frontier.values, columns, branches.neighbours).tolist()
        for node, threshold, groups, table in zip(nodes, thresholds, _groups(feature, branches), tables, strict=True):
            found[node].append(Candidate(feature, threshold, groups, table, frontier.stats[node]))
    return found


def _groups(feature: Feature, branches: Branches) -> list[list[list[Value]] | None]:
    listed = np.split(np.column_stack([branches.listed_code, branches.listed_branch]), np.cumsum(branches.listed)[:-1])
    return [
        [[feature.categories[code] for code, branch in pairs.tolist() if branch == side] for side in (0, 1)]
        if len(pairs)
        else None
        for pairs in listed
    ]


def class_scores(branches: Floats, node: Floats, emphasis: Floats | None = None) -> dict[str, float]:
    """The textbook's scores of a branch-by-class table.

    With missing values, gain is that among the known rows times their share, and the conditional entropy
    is that of the known rows.
    """
    emphasis, known = np.ones(len(node)) if emphasis is None else emphasis, np.empty(len(node))
    weight = float(node @ emphasis)
    gini_gain, _ = score_branches(GINI, branches, node, emphasis, known)
    gain, split_info = score_branches(ENTROPY, branches, node, emphasis, known)
    remaining = max(disorder(ENTROPY, known, emphasis) - gain, 0.0)
    gain, gini_gain = (score if score > 1e-12 * weight else 0.0 for score in (gain, gini_gain))
    return {
        "entropy": float(max(disorder(ENTROPY, node, emphasis), 0.0) / weight),
        "conditional_entropy": float(remaining / (known @ emphasis)),
        "gain": float(gain / weight),
        "split_info": float(max(split_info, 0.0) / weight),
        "gain_ratio": float(gain / split_info) if gain else 0.0,
        "gini_gain": float(gini_gain / weight),
    }


def variance_scores(branches: Floats, node: Floats) -> dict[str, float]:
    variance, remaining = (float(node[SQUARES] / node[WEIGHT]), float(branches[:, SQUARES].sum() / node[WEIGHT]))
    return {"variance": variance, "conditional_variance": remaining, "gain": max(variance - remaining, 0.0)}
