"""Each column's part in each prediction: exact, path-dependent SHAP values. kernels/shapley.py has the method."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError
from graphtree.kernels.cells import cells_of
from graphtree.kernels.routing import LEAF
from graphtree.kernels.shapley import Game, Path, add_shap_values
from graphtree.limits import MAX_CELLS, check_limit
from graphtree.table import as_frame, encode_like
from graphtree.tree import Tree, find_columns

_BLOCK_ROWS = 128  # Enough to vectorise, and few enough for a path to stay in the cache.
_PATH_CELLS = 4_000_000  # A deep tree of many classes takes fewer rows at a time, to stay within this.
_STEPS_BETWEEN_SIGNALS = 200_000_000  # Ctrl-C is heard only between calls of the kernel.


def shap_values(tree: Tree, X: Any) -> Floats:
    """The values by row, column and class; for regression, by row and column."""
    cover = _cover(tree)
    frame = as_frame(X)
    rows = frame.shape[0]
    outputs = tree.outcome.width
    check_limit(rows * len(tree.features) * outputs, MAX_CELLS, "SHAP values", "Pass fewer rows at a time.")
    positions = find_columns(tree, frame, tree.tested)
    encoded, places = encode_like(frame, positions, tree.tested, learnt=tree.algorithm is not None)
    values = np.zeros((rows, len(tree.features), outputs))
    if tree.tested and rows:
        tested = np.unique(tree.flat.arrays.column[tree.flat.arrays.column != LEAF])
        by_column = _by_column(_game(tree, cover, tested), tree.depth, encoded[:, places])
        values[:, tested] = by_column.transpose(2, 0, 1)
    return values if tree.classes else values[:, :, 0]


def expected_value(tree: Tree) -> Floats | float:
    """The leaves' probabilities, or means, averaged over the training rows."""
    arrays = tree.flat.arrays
    shares = _cover(tree)
    for node in np.flatnonzero(arrays.column != LEAF).tolist():
        shares[arrays.first_child[node] :][: arrays.children[node]] *= shares[node]
    average = shares @ tree.flat.outputs
    return average if tree.classes else float(average[0])


def _cover(tree: Tree) -> Floats:
    """Each flat node's share of its parent's training weight. Where there were none, it is that of a missing value."""
    flat = tree.flat
    rows = np.array([tree.node(node).mass for node in flat.ids[1:].tolist()], np.float64)
    if np.isnan(rows).any():
        raise GraphtreeError(
            f"SHAP values need to know how many rows reach each node, and node {flat.ids[1:][np.isnan(rows)][0]} has "
            "no `rows`. Give each node its `rows`, or make any edit with edit(X, y), which counts them."
        )
    parents = np.repeat(np.arange(len(flat.ids)), flat.arrays.children)
    totals = np.bincount(parents, rows)[parents]
    cover = flat.arrays.share.copy()
    np.divide(rows, totals, out=cover[1:], where=totals > 0)
    return cover


def _game(tree: Tree, cover: Floats, tested: Ints) -> Game:
    """The tree as the kernel takes it. Its columns are positions among the `tested` ones."""
    arrays = tree.flat.arrays
    columns = np.where(arrays.column == LEAF, LEAF, np.searchsorted(tested, arrays.column))
    # With d columns on a path the polynomial has degree d - 1, and n points are exact up to degree 2n - 1.
    points, weights = _quadrature((_most_columns_on_a_path(tree) + 1) // 2)
    return Game(arrays._replace(column=columns), cover, tree.flat.outputs, points, weights)


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(count)
    points = (points + 1) / 2
    return points, weights / 2 / (points * (1 - points))


def _most_columns_on_a_path(tree: Tree) -> int:
    columns, first_children, children = (array.tolist() for array in tree.flat.arrays[:3])
    on_path = Counter[int]()
    most = 0
    stack = [(0, True)]
    while stack:
        node, arriving = stack.pop()
        column = columns[node]
        on_path[column] += 1 if arriving else -1
        if arriving:
            most = max(most, len(on_path))
            below = range(first_children[node], first_children[node] + children[node])
            stack += [(node, False), *((child, True) for child in below if columns[child] != LEAF)]
        elif not on_path[column]:
            del on_path[column]
    return most


def _by_column(game: Game, depth: int, encoded: Floats) -> Floats:
    rows, columns = encoded.shape
    nodes, outputs = game.outputs.shape
    points = len(game.points)
    block = max(min(_BLOCK_ROWS, rows, _PATH_CELLS // (depth * points * outputs)), 1)
    path = Path(
        nodes=np.empty(depth, np.int64),
        visited=np.empty(depth, np.int64),
        branch=np.empty((depth, block), np.int64),
        share=np.empty((depth, block)),
        followed=np.ones((columns, block)),
        covered=np.ones(columns),
        followed_above=np.empty((depth, block)),
        covered_above=np.empty(depth),
        reach=np.ones((depth, points, block)),
        known=np.empty((depth, points, block)),
        expected=np.empty((depth, outputs, points, block)),
        factors=np.empty((2, block)),
    )
    values = np.zeros((columns, outputs, rows))
    cells = cells_of(encoded)
    steps = nodes * points * outputs
    kernel = add_shap_values[add_shap_values.is_worth_compiling(3e-6 * rows * steps)]
    batch = block * (_STEPS_BETWEEN_SIGNALS // (block * steps) + 1)
    for first in range(0, rows, batch):
        kernel(cells, game, path, first, min(first + batch, rows), values)
    return values
