"""What the graph's own figures tell: each leaf's rule, rate and lift, and each column's importance."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, ratio
from graphtree.outcomes import Guesses, Outcome, Statistic, size_columns
from graphtree.queries.measuring import measure_values, recorded_measures
from graphtree.table import Value
from graphtree.text import rate_decimals
from graphtree.tree import ROOT, Node, Tree, path_conditions, recorded_tally, rule_text


def rules(tree: Tree, positive: Any = None) -> pd.DataFrame:
    """Each leaf's rule, prediction, size and share, and then its outcome's figures."""
    outcome = tree.outcome.about(chosen_class(tree, positive))
    leaves = recorded_tally(tree, tree.leaves)
    table = leaf_table(tree)
    table.insert(
        0, "rule", [rule_text(above, tree.language) for node, above in path_conditions(tree) if tree.is_leaf(node)]
    )
    return table.assign(
        **size_columns(leaves.sums, tree.is_weighted),
        share=ratio(leaves.weights, leaves.weights.sum()),
        **{figure.name: values for figure, values in rule_figures(tree, outcome).items()},
        **measure_values(recorded_measures(tree, tree.leaves)),
    )


def rule_figures(tree: Tree, outcome: Outcome) -> dict[Statistic, Floats]:
    """The columns of `rules` that depend on the outcome, by leaf."""
    leaves, root = recorded_tally(tree, tree.leaves), recorded_tally(tree, [ROOT])
    figures = outcome.rule_columns(*leaves.sample, leaf_guesses(tree), root.sums[0])
    return figures | outcome.curve_figures([tree.node(leaf).curve for leaf in tree.leaves])


def chosen_class(tree: Tree, positive: Any) -> Value | None:
    """The class that a method's `positive` names, or else the tree's own."""
    return tree.positive if positive is None else tree.outcome.find_event(positive)


def costlier_class(tree: Tree) -> Value | None:
    """The costlier of two classes with unequal costs, or else None."""
    return tree.classes[tree.costs.index(max(tree.costs))] if len(set(tree.costs)) == len(tree.costs) == 2 else None


def ranked_class(tree: Tree, positive: Value | None) -> Value | None:
    """The event to rank rows by: `positive`, or of two classes the costlier, then the rarer, then the last."""
    if positive is not None or len(tree.classes) != 2:
        return positive
    if (costlier := costlier_class(tree)) is not None:
        return costlier
    counts = tree.node(ROOT).counts or {}
    return min(reversed(tree.classes), key=lambda label: counts.get(label, 0))


def shown_outcome(tree: Tree, event: Value | None) -> Outcome:
    """The tree's outcome about an event, with the decimals that tell its leaves' rates apart."""
    return tree.outcome.about(event, event_decimals(tree, event))


def leaf_levels(tree: Tree, event: Value | None) -> Floats:
    """What ranks and colours each leaf: its training rate of the event, or else the output that it gives."""
    outcome = tree.outcome.about(event)
    outputs = outcome.ranked_output(leaf_outputs(tree))
    rates = outputs if event is None else outcome.levels(recorded_tally(tree, tree.leaves).sums)
    return np.where(np.isnan(rates), outputs, rates)


def event_decimals(tree: Tree, event: Value | None) -> int:
    """The decimals of a per cent that tell apart the leaves' rates of `event`, or else of their own classes."""
    if event is None:
        return tree.rate_decimals
    outcome, sums = tree.outcome.about(event), recorded_tally(tree, tree.leaves).sums
    return rate_decimals([outcome.levels(sums).tolist()], float(outcome.levels(sums.sum(axis=0))))


def leaf_table(tree: Tree) -> pd.DataFrame:
    """Each leaf's `prediction`, and its `action` if any has one, in preorder."""
    predictions = tree.outcome.predictions(leaf_guesses(tree))
    table = pd.DataFrame({"prediction": predictions}, index=pd.Index(tree.leaves, name="leaf"))
    if tree.has_actions:
        table["action"] = pd.Series([tree.node(leaf).action for leaf in tree.leaves], table.index, object)
    return table


def leaf_figure(tree: Tree, name: str) -> Floats:
    """One field of each leaf's `Node`, with NaN where it has none."""
    return np.array([getattr(tree.node(leaf), name) for leaf in tree.leaves], np.float64)


def leaf_outputs(tree: Tree) -> Floats:
    """Each leaf's probabilities, or its number as the only column."""
    return leaf_figure(tree, "outputs")


def leaf_guesses(tree: Tree) -> Guesses:
    return tree.outcome.guesses([tree.node(leaf).prediction for leaf in tree.leaves])


def importances(tree: Tree) -> Floats:
    """Each column's share of the impurity removed, in column order. All zero if the tree records none."""
    removed = dict.fromkeys(tree.features, 0.0)
    for node in tree:
        if not tree.is_leaf(node):
            before = _weighted_impurity(tree.node(node))
            after = sum(_weighted_impurity(tree.node(child)) for child in tree.children(node))
            # False for rounding error, and for the NaN of a node without figures.
            if before - after > 1e-12 * abs(before):
                removed[tree.split(node).feature.name] += before - after
    amounts = np.array(list(removed.values()), np.float64)
    return amounts / (amounts.sum() or 1.0)


def _weighted_impurity(node: Node) -> float:
    return np.nan if node.mass is None or node.impurity is None else float(node.mass * node.impurity)
