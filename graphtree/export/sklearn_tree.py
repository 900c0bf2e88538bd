"""A fitted scikit-learn tree as one of ours."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.outcomes import TIE, least_costly
from graphtree.table import Feature, Value, is_missing, plain
from graphtree.tree import Attributes, Branch, Graph, Node, Tree, branches_at, checked_tree

_NO_CHILD = -1  # scikit-learn's TREE_LEAF
_BY_BITSET = 1  # the `split_kind` of a split that lists its categories
_CRITERIA = {"log_loss": "entropy", "squared_error": "variance", "friedman_mse": "variance"}


def tree_from_sklearn(fitted: Any) -> Tree:
    """Node ids stay scikit-learn's, so `apply` agrees too."""
    if len(getattr(fitted, "named_steps", ())) == 1:  # a pipeline of nothing else
        fitted = fitted[-1]
    _check_convertible(fitted)
    inner = fitted.tree_
    features = _with_missing(inner, _features(fitted))
    classes = [plain(label, "class") for label in getattr(fitted, "classes_", ())]
    graph = Graph(
        **({"task": "classification", "classes": classes} if classes else {"task": "regression"}),
        algorithm="cart",
        criterion=_CRITERIA.get(fitted.criterion, fitted.criterion) if isinstance(fitted.criterion, str) else None,
        features=[feature.to_attributes() for feature in features],
        positional=not hasattr(fitted, "feature_names_in_"),
    )
    if fitted.class_weight is not None:
        graph.graph["class_weight"] = fitted.class_weight
    if fitted.monotonic_cst is not None and any(fitted.monotonic_cst):
        directions = zip(features, fitted.monotonic_cst, strict=True)
        graph.graph["monotonic_cst"] = {feature.name: direction for feature, direction in directions if direction}
    nodes = _nodes(inner, classes)
    if "weight" in nodes[0]:
        graph.graph["roles"] = {"sample_weight": None}
    lefts, rights = inner.children_left, inner.children_right
    for node in np.flatnonzero(lefts != _NO_CHILD).tolist():
        feature = features[inner.feature[node]]
        children = (int(lefts[node]), int(rights[node]))
        parent, *below = (nodes[each] for each in (node, *children))
        left_over = sum(child["impurity"] * Node.of(child).mass for child in below) / (Node.of(parent).mass or 1)
        parent.update(feature=feature.name, gain=max(parent["impurity"] - left_over, 0.0))
        if feature.has_categories:
            branches = _groups(inner, node, feature)
        else:
            branches = branches_at(feature, [last_to_the_left(float(inner.threshold[node]))])
        takes_missing = children[0 if inner.missing_go_to_left[node] else 1]
        for child, branch in zip(children, branches, strict=True):
            graph.add_edge(node, child, **branch._replace(missing_share=float(child == takes_missing)).to_edge())
    graph.add_nodes_from(enumerate(nodes))
    return checked_tree(graph)


def _check_convertible(fitted: Any) -> None:
    from sklearn.tree import BaseDecisionTree

    name = type(fitted).__name__
    if not isinstance(fitted, BaseDecisionTree):
        hints = {
            "estimators_": " It holds many trees: pass one of its estimators_.",
            "best_estimator_": " Pass its best_estimator_.",
            "named_steps": (
                " Its tree tests the columns as the earlier steps leave them, so alone it would get raw rows wrong. "
                "A tree needs no scaling or encoding: fit a DecisionTree or RegressionTree on the raw table."
            ),
        }
        hint = next((hint for attribute, hint in hints.items() if hasattr(fitted, attribute)), "")
        raise GraphtreeTypeError(f"from_sklearn takes one of scikit-learn's decision trees, not a {name}.{hint}")
    if not hasattr(fitted, "tree_"):
        raise GraphtreeError(f"This {name} is not fitted yet. Call its fit first.")
    if fitted.n_outputs_ != 1:
        raise GraphtreeError(
            f"This {name} predicts {fitted.n_outputs_} outputs, and a graphtree predicts one. Fit a tree for each."
        )


def _features(fitted: Any) -> list[Feature]:
    names = getattr(fitted, "feature_names_in_", [f"x{position}" for position in range(fitted.n_features_in_)])
    features = [Feature(str(name), "number") for name in names]
    if (categorical := getattr(fitted, "is_categorical_", None)) is not None:
        known = getattr(getattr(fitted, "_categorical_encoder", None), "categories_", None)
        if known is None:
            raise GraphtreeError("This tree splits categories without their names, which only its forest holds.")
        for position, found in zip(np.flatnonzero(categorical).tolist(), known, strict=True):
            name = features[position].name
            if any(value is None for value in found):
                raise GraphtreeError(
                    f"This tree takes None in column {name!r} for a category, apart from NaN. A graphtree "
                    "takes both for missing: replace None with NaN, and fit again."
                )
            categories = tuple(plain(value, name) for value in found if not is_missing(value))
            features[position] = Feature(name, "category", categories, has_missing=len(categories) < len(found))
    return features


def _with_missing(inner: Any, features: list[Feature]) -> list[Feature]:
    """scikit-learn records no missing values, but without any it sends them to the branch of more rows."""
    decisions = np.flatnonzero(inner.children_left != _NO_CHILD)
    left, right = (inner.n_node_samples[side[decisions]] for side in (inner.children_left, inner.children_right))
    learnt = (inner.missing_go_to_left[decisions] != (left > right)) | (inner.threshold[decisions] == np.inf)
    incomplete = set(inner.feature[decisions[learnt]].tolist())
    return [replace(each, has_missing=True) if at in incomplete else each for at, each in enumerate(features)]


def _nodes(inner: Any, classes: list[Value]) -> list[Attributes]:
    """scikit-learn keeps no figures without the sample and class weights, and none of their spread."""
    weights = inner.weighted_n_node_samples
    values = inner.value[:, 0, :]
    nodes: list[Attributes] = [
        {"rows": rows, "impurity": max(impurity, 0.0)}
        for rows, impurity in zip(inner.n_node_samples.tolist(), inner.impurity.tolist(), strict=True)
    ]
    if (weights != inner.n_node_samples).any():
        nodes = [node | {"weight": weight} for node, weight in zip(nodes, _tidied(weights), strict=True)]
    if not classes:
        return [node | {"prediction": mean} for node, mean in zip(nodes, values[:, 0].tolist(), strict=True)]
    best = values.argmax(axis=1)
    # scikit-learn lets the last digit decide a tie. Widening its winner's lead keeps its prediction.
    close = np.flatnonzero(least_costly(values, [1.0] * len(classes)) != best)
    shares = values.copy()
    shares[close, best[close]] *= 1 + 2 * TIE
    shares[close] /= shares[close].sum(axis=1, keepdims=True)
    for node, position, counts, probabilities in zip(
        nodes, best.tolist(), _tidied(values * weights[:, None]), shares.clip(0, 1).tolist(), strict=True
    ):
        node["prediction"], node["counts"] = classes[position], dict(zip(classes, counts, strict=True))
        node["probabilities"] = dict(zip(classes, probabilities, strict=True))
    return nodes


def _tidied(weights: NDArray[np.float64]) -> list[Any]:
    """The weights, as integers if all are whole but for rounding."""
    nearest = np.rint(weights)
    whole = np.allclose(weights, nearest, rtol=1e-12, atol=0) and nearest.max() < 2**53
    return (nearest.astype(np.int64) if whole else weights.clip(0)).tolist()  # type: ignore[no-any-return]


def last_to_the_left(threshold: float) -> float:
    """The largest float64 that is at most `threshold` once it is rounded to float32."""
    if threshold == math.inf:  # It parts every value from the missing ones.
        return threshold
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    half_way = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return half_way if np.float32(half_way) == below else math.nextafter(half_way, -math.inf)


def _groups(inner: Any, node: int, feature: Feature) -> list[Branch]:
    if inner.split_kind[node] != _BY_BITSET:
        raise GraphtreeError(
            f"Node {node} parts the categories of {feature.name!r} at random, as splitter='random' does. "
            "Only trees of splitter='best' can be converted with their categories."
        )
    words = inner._left_cat_bitset[node].tolist()
    goes_left = {category: words[code // 32] >> code % 32 & 1 for category, code in feature.codes.items()}
    return [Branch(feature, tuple(value for value, left in goes_left.items() if left == side)) for side in (1, 0)]
