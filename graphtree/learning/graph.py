"""From a sapling to the graph, in the user's own names and categories."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphtree.kernels.compiling import Floats, Ints
from graphtree.kernels.routing import LEAF, Routes
from graphtree.learning.problem import Problem
from graphtree.learning.sapling import Sapling
from graphtree.table.schema import Feature
from graphtree.table.values import tidy_amounts
from graphtree.tree.conditions import edge_label, leaf_label
from graphtree.tree.decisions import TIE, least_costly
from graphtree.tree.model import Attributes, Graph


def graph_of(problem: Problem, sapling: Sapling, target: str, **more: Any) -> Graph:
    """Node ids run in reading order. `more` are further attributes of the graph."""
    nodes = sapling.in_reading_order(problem.compiled)
    costed = len(problem.costs) and (problem.costs != 1).any()
    graph = Graph(
        target=target,
        task="classification" if problem.classes else "regression",
        classes=list(problem.classes) or None,
        costs=dict(zip(problem.classes, problem.costs.tolist(), strict=True)) if costed else None,
        algorithm=problem.recipe.name,
        criterion=problem.recipe.criterion if problem.classes else "variance",
        features=[feature.to_attributes() for feature in problem.features],
        **more,
    )
    with _without_garbage_collection():
        graph.add_nodes_from(enumerate(node_attributes(problem, sapling, nodes)))
        graph.add_edges_from(_edges(problem, sapling.routes, nodes))
    return graph


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Making many dicts sets the collector off again and again, which takes longer than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def node_attributes(problem: Problem, sapling: Sapling, nodes: Ints) -> list[Attributes]:
    """For nodes in reading order. One without rows predicts as its parent does."""
    stats, classes = sapling.stats[nodes], problem.classes
    weights = problem.weights(stats)
    impurities, gains, split_infos = sapling.scores(problem, nodes)
    if problem.recipe.criterion == "gain_ratio":
        gains = np.divide(gains, split_infos, out=np.zeros(len(nodes)), where=split_infos > 0)

    if classes:
        probabilities = _probabilities(problem, sapling, nodes)
        predictions = [classes[position] for position in least_costly(probabilities, problem.costs.tolist()).tolist()]
    else:
        predictions = sapling.estimates(problem)[nodes, 0].tolist()
    names, described = [feature.name for feature in problem.features], []
    for column, prediction, rows, impurity, gain in zip(
        sapling.routes.column[nodes].tolist(),
        predictions,
        tidy_amounts(weights * problem.unit).tolist(),
        impurities.tolist(),
        gains.tolist(),
        strict=True,
    ):
        if column == LEAF:
            node: Attributes = {"kind": "leaf", "label": leaf_label(prediction, not classes)}
        else:
            node = {"kind": "decision", "label": names[column], "feature": names[column], "gain": gain}
        node["prediction"], node["rows"], node["impurity"] = prediction, rows, impurity
        described.append(node)
    if classes:
        amounts = tidy_amounts(stats * problem.unit).tolist()
        for node, counts, shares in zip(described, amounts, probabilities.tolist(), strict=True):
            node["counts"], node["probabilities"] = dict(zip(classes, counts)), dict(zip(classes, shares))  # noqa: B905
    return described


def _probabilities(problem: Problem, sapling: Sapling, nodes: Ints) -> Floats:
    """Smoothed as the recipe asks, but never so far that a node predicts against its own counts."""
    shares = sapling.estimates(problem)[nodes]
    if not problem.recipe.smoothing:
        return shares
    smoothed, stakes = sapling.estimates(problem, problem.recipe.smoothing)[nodes], shares * problem.costs
    agreeable = stakes >= stakes.max(axis=1, keepdims=True) * (1 - TIE)
    for kept in (0.5, 0.5, 0.5, 0.5, 0.0):
        against = ~agreeable[np.arange(len(nodes)), least_costly(smoothed, problem.costs.tolist())]
        smoothed[against] = kept * smoothed[against] + (1 - kept) * shares[against]
    return smoothed


def _edges(problem: Problem, routes: Routes, nodes: Ints) -> list[tuple[int, int, Attributes]]:
    id_of = np.empty(len(routes.column), np.int64)
    id_of[nodes] = np.arange(len(nodes))
    decisions = nodes[routes.column[nodes] != LEAF]
    ids, highs, shares, edges = id_of.tolist(), routes.high.tolist(), routes.share.tolist(), []
    for node, column, first, children in zip(
        decisions.tolist(), *(array[decisions].tolist() for array in routes[:3]), strict=True
    ):
        feature = problem.features[column]
        conditions = _groups(feature, routes, node) if feature.kind == "category" else _intervals(feature, highs[first])
        for child, edge in zip(range(first, first + children), conditions, strict=True):
            edge["missing_share"], edge["label"] = shares[child], edge_label(feature, edge)
            edges.append((ids[node], ids[child], edge))
    return edges


def _groups(feature: Feature, routes: Routes, node: int) -> list[Attributes]:
    groups: list[Attributes] = [{"values": []} for _ in range(routes.children[node])]
    listed = slice(routes.listed_from[node], routes.listed_to[node])
    for code, branch in zip(routes.listed_code[listed].tolist(), routes.listed_branch[listed].tolist(), strict=True):
        groups[branch]["values"].append(feature.categories[code])
    return groups


def _intervals(feature: Feature, threshold: float) -> list[Attributes]:
    """A threshold of infinity parts every value from the missing ones."""
    if feature.has_categories:
        cut = int(min(threshold, len(feature.categories))) + 1
        return [{"values": list(feature.categories[:cut])}, {"values": list(feature.categories[cut:])}]
    if threshold == math.inf:
        return [{"low": None, "high": None}, {"values": []}]
    value = feature.decode(threshold)
    return [{"low": None, "high": value}, {"low": value, "high": None}]
