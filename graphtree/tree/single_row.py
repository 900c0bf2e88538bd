"""One row's way through the graph, without the set-up that a table needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError, GraphtreeTypeError, Hint, listing
from graphtree.outcomes import TIE
from graphtree.table import Feature, Value, check_same_type, is_float32, plain, warn_of_missing, warn_of_unseen
from graphtree.tree.model import ROOT, Tree


def row_cells(tree: Tree, row: Any) -> Mapping[str, Any]:
    """A mapping, a Series, a table of one row, or values in column order, by column name."""
    if not isinstance(row, dict | list | np.ndarray):
        row = row.to_pandas() if hasattr(row, "to_pandas") else row
        if isinstance(row, pd.DataFrame):
            if len(row) != 1:
                raise GraphtreeError(f"Expected one row, but the table has {len(row):,}. Use predict() for a table.")
            row = pd.Series([_cells(column)[0] for _, column in row.items()], row.columns, object)
        if isinstance(row, pd.Series):
            by_name = not isinstance(row.index, pd.RangeIndex)
            row = dict(zip(row.index.tolist(), _cells(row), strict=True)) if by_name else _cells(row)
    if isinstance(row, Mapping):
        cells = {str(name): value for name, value in row.items()}
        if not tree.positional or len(cells) != len(tree.features) or not cells.keys().isdisjoint(tree.features):
            return cells
        row = list(cells.values())
    if isinstance(row, np.ndarray) and row.ndim == 2 and len(row) == 1:  # as a row of an np.matrix is
        row = np.asarray(row)[0]
    if isinstance(row, np.ndarray) and row.ndim == 1:
        row = list(row) if row.dtype.kind == "M" or row.dtype == np.float32 else row.tolist()
    if not isinstance(row, list | tuple):
        raise GraphtreeTypeError(f"A row is a mapping, a Series or a list of values, not {row!r:.60}.")
    if len(row) != len(tree.features):
        raise GraphtreeError(
            f"The row has {len(row)} values, but the tree has {len(tree.features)} columns: {listing(tree.features)}."
        )
    return dict(zip(tree.features, row, strict=True))


def _cells(values: "pd.Series[Any]") -> list[Any]:
    """`tolist` would widen a float32, which then passes for another number."""
    return list(values.to_numpy(np.float32, na_value=np.nan)) if is_float32(values.dtype) else values.tolist()


def encode_cell(feature: Feature, cells: Mapping[str, Any]) -> float:
    if feature.name not in cells:
        raise GraphtreeError(f"The row has no column {feature.name!r}, which the tree tests.", Hint.GIVE_UNKNOWN_CELL)
    return feature.encode(cells[feature.name])


def reach(tree: Tree, cells: Mapping[str, Any]) -> dict[int, float]:
    """The share of a row that reaches each node on its way, in preorder. Only the columns asked are read."""
    reached: dict[int, float] = {}
    unseen = {}
    missing = {}
    stack = [(ROOT, 1.0)]
    while stack:
        node, share = stack.pop()
        reached[node] = share
        if node not in tree.decisions:
            continue
        split = tree.split(node)
        feature = split.feature
        value = encode_cell(feature, cells)
        for child, part in split.route(value)[::-1]:
            stack.append((child, share * part))
        if value != value and feature.has_categories and not feature.means_missing(cells[feature.name]):
            unseen[feature.name] = (feature, [plain(cells[feature.name], feature.name)])
            check_same_type(*unseen[feature.name])
        elif value != value and feature.was_complete and tree.algorithm is not None:
            missing[feature.name] = (feature, 1)
    warn_of_unseen(list(unseen.values()))
    warn_of_missing(list(missing.values()))
    return reached


def leaves_reached(tree: Tree, reached: Mapping[int, float]) -> dict[int, float]:
    return {node: share for node, share in reached.items() if node not in tree.decisions}


def heaviest_leaf(leaves: Mapping[int, float]) -> int:
    """The leaf that has most of a row. Of equals, the lowest id."""
    enough = max(leaves.values()) * (1 - TIE)
    return min(leaf for leaf, share in leaves.items() if share >= enough)


def blended_outputs(tree: Tree, leaves: Mapping[int, float]) -> list[float]:
    """The class probabilities, or the mean alone, of a row that has these shares in these leaves."""
    return _blend(leaves, [tree.node(leaf).outputs for leaf in leaves])


def _blend(leaves: Mapping[int, float], by_leaf: list[list[float]]) -> list[float]:
    parts = ([share * output for output in own] for share, own in zip(leaves.values(), by_leaf, strict=True))
    return [sum(outputs) for outputs in zip(*parts, strict=True)]


def prediction_from(tree: Tree, leaves: Mapping[int, float]) -> Value:
    if len(leaves) == 1:
        return tree.node(next(iter(leaves))).prediction  # type: ignore[no-any-return]
    votes = _blend(leaves, [tree.outcome.votes(tree.node(leaf)) for leaf in leaves])
    guesses = tree.outcome.decide(np.array([votes]))
    return tree.outcome.predictions(guesses).tolist()[0]  # type: ignore[no-any-return]


def classify(tree: Tree, row: Any) -> Value:
    return prediction_from(tree, leaves_reached(tree, reach(tree, row_cells(tree, row))))
