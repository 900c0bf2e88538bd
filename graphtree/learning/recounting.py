"""Setting up the kernels that count a table's rows through a finished tree."""

import numpy as np

from graphtree.kernels.cells import cells_of
from graphtree.kernels.compiling import Floats
from graphtree.kernels.entries import SAMPLE_BITS, Samples
from graphtree.kernels.recounting import Counts, Walk, recount
from graphtree.kernels.routing import Routes
from graphtree.learning.problem import Problem
from graphtree.learning.sapling import Sapling
from graphtree.table.training import Table


def walk_of(problem: Problem, table: Table, weights: Floats | None, routes: Routes) -> Walk:
    """Ready to count every row from the root."""
    rows, nodes, parts = len(table), len(routes.column), int(routes.children.max()) + 1
    entries, weights = np.arange(rows), np.ones(rows) if weights is None else weights.copy()
    if problem.classes:
        entries |= table.y.astype(np.int64) << SAMPLE_BITS
        samples = Samples(weights, np.empty(0), np.empty(0))
    else:
        samples = Samples(weights, table.y, np.empty(rows))
    start, stop, size, unlisted, visiting, parent = np.zeros((6, nodes), np.int64)
    stop[0] = rows
    return Walk(
        cells=cells_of(table.values),
        entries=entries,
        samples=samples,
        divide_missing=np.full(nodes, problem.recipe.divide_missing),
        branch=np.zeros(rows, np.int32),
        spare=np.zeros(rows, np.int64),
        start=start,
        stop=stop,
        size=size,
        unlisted=unlisted,
        visiting=visiting,
        parent=parent,
        part_stats=np.empty((parts, problem.statistics)),
        part_size=np.empty(parts, np.int64),
    )


def recounted(problem: Problem, table: Table, weights: Floats | None, routes: Routes) -> Sapling:
    """The same decisions, with this table's statistics."""
    counts = empty_counts(problem, len(routes.column))
    recount[problem.compiled](walk_of(problem, table, weights, routes), routes, counts, 0)
    return Sapling(routes, Counts(counts.stats, counts.known if problem.recipe.divide_missing else counts.stats))


def empty_counts(problem: Problem, nodes: int) -> Counts:
    return Counts(*np.zeros((2, nodes, problem.statistics)))
