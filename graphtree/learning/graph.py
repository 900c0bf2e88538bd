"""From an `ArrayTree` to the graph, in the user's own names and categories."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphtree.arrays import Floats, Ints, ratio
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.traversal import shrink_to_ancestors
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.chaid.splits import decision_tests
from graphtree.learning.identifiers import with_free_text
from graphtree.learning.problem import Problem
from graphtree.outcomes import TIE, WEIGHT, least_costly
from graphtree.outcomes.accumulators import drops_at_splits
from graphtree.table import Feature, Table, Value, tidy_amounts, tidying_attributes
from graphtree.tree import Attributes, Branch, Census, Graph, Tree, branches_at

_HALVINGS = 4  # A sixteenth of the smoothing is next to none.


def tree_of(problem: Problem, tree: ArrayTree, table: Table) -> Tree:
    """The model of a table, which is as the user gave it, from the tree that was grown for it."""
    more = table.outcome.graph_attributes() | tidying_attributes(table.tidying, table.target, table.classes)
    more |= {"roles": dict(table.roles)} if table.roles else {}
    graph = graph_of(problem, tree, table.target, table.positional, **more)
    graph.graph.update(task=table.task, classes=list(table.classes) or None)
    if needs_census(table):
        nodes = tree.preorder(problem.compiled)
        texts = {at: each for at, each in enumerate(problem.features) if each.kind != table.features[at].kind}
        rows = with_free_text(table, texts)
        census = Census.of_table(table.outcome, rows, tree.arrays, problem.compiled)
        add_census(list(graph.nodes.values()), census, problem, nodes)
    if problem.recipe.merges:
        add_tests(list(graph.nodes.values()), problem, problem.in_units(table), tree)
    return Tree.of(graph, is_shared=False)


def graph_of(problem: Problem, tree: ArrayTree, target: str, positional: bool = False, **more: Any) -> Graph:
    """The tree as the kernels know it. Node ids run in preorder. `more` are further attributes of the graph."""
    nodes = tree.preorder(problem.compiled)
    testable = set(problem.columns.tolist())
    if problem.positive is not None:
        more["positive"] = problem.positive
    if problem.directions:
        more["monotonic_cst"] = {problem.features[column].name: way for column, way in problem.directions.items()}
    if tree.cp is not None:
        more["cp"] = tree.cp
    costed = (problem.costs != 1).any()
    graph = Graph(
        target=target,
        task=problem.outcome.task,
        classes=list(problem.classes) or None,
        costs=dict(zip(problem.classes, problem.costs.tolist(), strict=True)) if costed else None,
        algorithm=problem.recipe.name,
        criterion=problem.recipe.criterion.name,
        features=[feature.to_attributes() for feature in problem.features],
        positional=positional,
        left_out=[feature.name for place, feature in enumerate(problem.features) if place not in testable],
        **more,
    )
    with _without_garbage_collection():
        graph.add_nodes_from(enumerate(node_attributes(problem, tree, nodes)))
        graph.add_edges_from(_edges(problem, tree.arrays, nodes))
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


def node_attributes(problem: Problem, tree: ArrayTree, nodes: Ints) -> list[Attributes]:
    """The attributes of nodes that are in preorder. One without rows predicts as its parent does."""
    stats = tree.stats[nodes]
    outcome = problem.outcome
    weights = problem.weights(stats)
    impurities, gains, split_infos = tree.scores(problem, nodes)
    if problem.recipe.criterion.is_ratio:
        gains = np.divide(gains, split_infos, out=np.zeros(len(nodes)), where=split_infos > 0)

    outputs = leaf_outputs(problem, tree, nodes)
    predictions = outcome.predictions(outcome.decide(outputs)).tolist()
    names = [feature.name for feature in problem.features]
    described = []
    figures = tree.arrays.column[nodes], tidy_amounts(weights * problem.unit), impurities, gains
    for prediction, column, rows, impurity, gain in zip(predictions, *(each.tolist() for each in figures), strict=True):
        if column == LEAF:
            node: Attributes = {"kind": "leaf", "label": outcome.label(prediction)}
        else:
            node = {"kind": "decision", "label": names[column], "feature": names[column], "gain": gain}
        node["prediction"], node["rows"], node["impurity"] = prediction, rows, impurity
        described.append(node)
    for node, own in zip(described, outcome.described(stats * problem.unit, outputs), strict=True):
        node.update(own)
    return described


def needs_census(table: Table) -> bool:
    """Whether a node has more to record of the table than the kernels sum."""
    return not (table.outcome.is_native and table.design.is_simple)


def add_census(described: list[Attributes], census: Census, problem: Problem, nodes: Ints) -> None:
    """Give `nodes`, which are in preorder, their observations and effective sizes, and any outcome's own estimates."""
    outcome, arrays = census.outcome, census.arrays
    add_figures(described, census.attributes(nodes))
    if outcome.is_native:
        return
    sums = census.tally.sums
    estimates = np.ascontiguousarray(np.nan_to_num(outcome.estimates(sums)))
    shrink_to_ancestors[problem.compiled](arrays, sums[:, WEIGHT].copy(), estimates, 0.0)  # for nodes without rows
    losses = outcome.impurities(sums, problem.rules, problem.compiled)
    totals = np.array([losses[nodes], drops_at_splits(arrays, losses, nodes)])
    impurities, gains = np.nan_to_num(ratio(totals, sums[nodes, WEIGHT])).tolist()
    for node, estimate, impurity, gain in zip(described, estimates[nodes, 0].tolist(), impurities, gains, strict=True):
        for name in ("counts", "probabilities"):  # those of a pseudo-outcome
            node.pop(name, None)
        node.update(
            outcome.leaf_attributes(estimate) if node["kind"] == "leaf" else {"prediction": estimate, "gain": gain}
        )
        node["impurity"] = impurity


def add_tests(described: list[Attributes], problem: Problem, table: Table, tree: ArrayTree) -> None:
    """Give the decisions among the nodes, which are in preorder, CHAID's test of their splits."""
    tests = decision_tests(problem, table, tree)
    for node, place in zip(described, tree.preorder(problem.compiled).tolist(), strict=True):
        node.update(tests[place].attributes() if place in tests and "feature" in node else {})


def add_figures(described: Iterable[Attributes], figures: Iterable[Attributes]) -> None:
    """The kernels' own mean and impurity have more digits than sums give."""
    for node, own in zip(described, figures, strict=True):
        node.update({name: value for name, value in own.items() if name not in ("mean", "impurity")})


def leaf_outputs(problem: Problem, tree: ArrayTree, nodes: Ints) -> Floats:
    """The nodes' means, or their probabilities: smoothed as the recipe asks, but never against their own counts."""
    shares = tree.estimates(problem)[nodes]
    if problem.outcome.width < 2 or not problem.recipe.smoothing:
        return shares
    smoothed = tree.estimates(problem, problem.recipe.smoothing)[nodes]
    costed_counts = shares * problem.costs
    agreeable = costed_counts >= costed_counts.max(axis=1, keepdims=True) * (1 - TIE)
    # Where smoothing overturns the counts it is halved, a few times, and at last given up.
    for kept in [0.5] * _HALVINGS + [0.0]:
        against = ~agreeable[np.arange(len(nodes)), least_costly(smoothed, problem.decision_costs)]
        smoothed[against] = kept * smoothed[against] + (1 - kept) * shares[against]
    return smoothed


def _edges(problem: Problem, arrays: NodeArrays, nodes: Ints) -> list[tuple[int, int, Attributes]]:
    id_of = np.empty(len(arrays.column), np.int64)
    id_of[nodes] = np.arange(len(nodes))
    decisions = nodes[arrays.column[nodes] != LEAF]
    ids = id_of.tolist()
    highs = arrays.high.tolist()
    shares = arrays.share.tolist()
    edges = []
    for node, column, first, children in zip(
        decisions.tolist(), *(array[decisions].tolist() for array in arrays[:3]), strict=True
    ):
        feature, thresholds = problem.features[column], highs[first : first + children - 1]
        branches = _groups(feature, arrays, node) if feature.kind == "category" else branches_at(feature, thresholds)
        for child, branch in enumerate(branches, first):
            edges.append((ids[node], ids[child], Branch(*branch[:3], shares[child]).to_edge()))
    return edges


def _groups(feature: Feature, arrays: NodeArrays, node: int) -> list[Branch]:
    groups: list[list[Value]] = [[] for _ in range(arrays.children[node])]
    listed = slice(arrays.listed_from[node], arrays.listed_to[node])
    for code, branch in zip(arrays.listed_code[listed].tolist(), arrays.listed_branch[listed].tolist(), strict=True):
        groups[branch].append(feature.categories[code])
    return [Branch(feature, tuple(group)) for group in groups]
