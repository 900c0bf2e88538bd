"""Which leaves rows arrive at, and with how much of their weight."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphtree.kernels.cells import Cells
from graphtree.kernels.compiling import Floats, Ints
from graphtree.kernels.routing import LEAF, Routes, descend

_BATCH = 1 << 20


class Arrivals(NamedTuple):
    rows: Ints
    nodes: Ints
    shares: Floats


def stops(cells: Cells, routes: Routes, rows: Ints, nodes: Ints, compiled: bool) -> Ints:
    """Move `nodes` down to each row's leaf, or to the decision that divides it."""
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        descend[compiled](cells, routes, rows[batch], nodes[batch])
    return nodes


def arrivals(cells: Cells, routes: Routes, rows: Ints, nodes: Ints, compiled: bool) -> Iterator[Arrivals]:
    """Every part of every row at its leaf, in batches, as a row of missing values may reach all the leaves."""
    waiting = [Arrivals(rows, nodes.copy(), np.ones(len(rows)))]
    while waiting:
        rows, nodes, shares = waiting.pop()
        stops(cells, routes, rows, nodes, compiled)
        landed = routes.column[nodes] == LEAF
        yield Arrivals(rows[landed], nodes[landed], shares[landed])
        divided = np.flatnonzero(~landed)
        if routes.children[nodes[divided]].sum() > _BATCH and len(divided) > 1:
            waiting += [Arrivals(rows[half], nodes[half], shares[half]) for half in np.array_split(divided, 2)]
        elif len(divided):
            parts, children = ranges(routes.first_child[nodes[divided]], routes.children[nodes[divided]])
            taken = routes.share[children] > 0
            parts, children = divided[parts[taken]], children[taken]
            waiting.append(Arrivals(rows[parts], children, shares[parts] * routes.share[children]))


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The ranges laid end to end: which range each number is from, and the numbers."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]
