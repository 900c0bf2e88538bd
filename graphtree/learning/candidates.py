"""Every column's best split of some rows, scored by each criterion: for the textbook, `steps` and the editor."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats
from graphtree.learning.chaid.crosstabs import SplitTest
from graphtree.learning.frontier import Branches, Choice, Frontier
from graphtree.learning.thresholds import thresholds_between
from graphtree.table import Feature, Value
from graphtree.tree import Branch


class Merged(NamedTuple):
    """CHAID's split of a column, which may have any number of branches."""

    branches: list[Branch]
    test: SplitTest


@dataclass(frozen=True)
class Candidate:
    """One column's split at one node. Scores are before any MDL penalty for the choice of threshold."""

    feature: Feature
    threshold: float | None  # encoded; infinity parts the missing values from the rest
    groups: list[list[Value]] | None  # of a split into two subsets
    branches: Floats  # each branch's statistics, without the rows to divide
    node: Floats  # the node's statistics
    merged: Merged | None = None  # in place of `threshold` and `groups`


def candidates(frontier: Frontier) -> list[list[Candidate]]:
    """Each node's best split on each column that has one, in column order."""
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
        feature = problem.features[column]
        tables = np.split(branches.known, np.cumsum(branches.children)[:-1])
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
