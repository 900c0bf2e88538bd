"""One row's way through the graph, without the set-up that a table needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing
from graphtree.table.columns import check_same_type, warn_of_unseen
from graphtree.table.schema import Feature
from graphtree.table.values import Value, is_missing, plain
from graphtree.tree.decisions import least_costly
from graphtree.tree.model import ROOT, Tree


def row_cells(tree: Tree, row: Any) -> Mapping[str, Any]:
    """A mapping, a Series, a table of one row, or values in column order, by column name."""
    if not isinstance(row, dict | list | np.ndarray):
        row = row.to_pandas() if hasattr(row, "to_pandas") else row
        if isinstance(row, pd.DataFrame):
            if len(row) != 1:
                raise GraphtreeError(f"Expected one row, but the table has {len(row):,}. Use predict() for a table.")
            row = row.astype(object).iloc[0]
        if isinstance(row, pd.Series):
            by_name = not isinstance(row.index, pd.RangeIndex)
            row = dict(zip(row.index.tolist(), row.tolist(), strict=True)) if by_name else row.tolist()
    if isinstance(row, Mapping):
        cells = {str(name): value for name, value in row.items()}
        if not tree.positional or len(cells) != len(tree.features) or not cells.keys().isdisjoint(tree.features):
            return cells
        row = list(cells.values())
    if isinstance(row, np.ndarray) and row.ndim == 1:
        row = list(row) if row.dtype.kind == "M" else row.tolist()
    if not isinstance(row, list | tuple):
        raise GraphtreeTypeError(f"A row is a mapping, a Series or a list of values, not {row!r:.60}.")
    if len(row) != len(tree.features):
        raise GraphtreeError(
            f"The row has {len(row)} values, but the tree has {len(tree.features)} columns: {listing(tree.features)}."
        )
    return dict(zip(tree.features, row, strict=True))


def encode_cell(feature: Feature, cells: Mapping[str, Any]) -> float:
    if feature.name not in cells:
        raise GraphtreeError(
            f"The row has no column {feature.name!r}, which the tree tests. Give None if it is unknown."
        )
    return feature.encode(cells[feature.name])


def reach(tree: Tree, cells: Mapping[str, Any]) -> dict[int, float]:
    """The share of a row that reaches each node on its way, in reading order. Only the columns asked are read."""
    reached, stack, unseen = {}, [(ROOT, 1.0)], {}
    while stack:
        node, share = stack.pop()
        reached[node] = share
        if not (test := _test(tree, node)):
            continue
        feature, listed, highs, shares = test
        value = encode_cell(feature, cells)
        child = listed.get(value)
        for high, below in highs:
            if value <= high:
                child = below
                break
        if child is not None:
            stack.append((child, share))
            continue
        stack += [(below, share * part) for below, part in reversed(shares)]
        if value != value and feature.has_categories and not is_missing(cells[feature.name]):
            unseen[feature.name] = (feature, [plain(cells[feature.name], feature.name)])
            check_same_type(*unseen[feature.name])
    warn_of_unseen(list(unseen.values()))
    return reached


_Test = tuple[Feature, dict[float, int], list[tuple[float, int]], list[tuple[int, float]]]


def _test(tree: Tree, node: int) -> _Test | None:
    """A decision's edges, encoded at its first use: by category, by interval's top, and by share."""
    tests: dict[int, _Test | None] = tree.derived.setdefault("tests", {})
    if node not in tests:
        if not (branches := tree.branches(node)):
            return tests.setdefault(node, None)
        feature = tree.feature_at(node)
        tests[node] = (
            feature,
            {feature.codes[value]: child for child, edge in branches for value in edge.get("values", ())},
            [
                (np.inf if edge["high"] is None else feature.encode(edge["high"]), child)
                for child, edge in branches
                if "values" not in edge
            ],
            [(child, edge["missing_share"]) for child, edge in branches if edge["missing_share"]],
        )
    return tests[node]


def leaves_reached(tree: Tree, reached: Mapping[int, float]) -> dict[int, float]:
    return {node: share for node, share in reached.items() if _test(tree, node) is None}


def blended_probabilities(tree: Tree, leaves: Mapping[int, float]) -> dict[Value, float]:
    return {
        label: sum(share * tree.node(leaf)["probabilities"][label] for leaf, share in leaves.items())
        for label in tree.classes
    }


def prediction_from(tree: Tree, leaves: Mapping[int, float]) -> Value:
    if len(leaves) == 1:
        prediction: Value = tree.node(next(iter(leaves)))["prediction"]
        return prediction
    if not tree.classes:
        return float(sum(share * tree.node(leaf)["prediction"] for leaf, share in leaves.items()))
    probabilities = np.array(list(blended_probabilities(tree, leaves).values()))
    return tree.classes[int(least_costly(probabilities, tree.costs))]


def classify(tree: Tree, row: Any) -> Value:
    return prediction_from(tree, leaves_reached(tree, reach(tree, row_cells(tree, row))))
