"""The figures that the graph shows of a finished tree."""

from graphtree.kernels.compiling import Floats, Ints, Kernel
from graphtree.kernels.impurity import disorder, emphasised, score_branches, total
from graphtree.kernels.recounting import Counts
from graphtree.kernels.routing import LEAF, Routes


@Kernel
def reading_order(routes: Routes, order: Ints, stack: Ints) -> int:
    """List the nodes from 0 down, each before its branches. Returns their number."""
    count, waiting, stack[0] = 0, 1, 0
    while waiting:
        waiting -= 1
        node = order[count] = stack[waiting]
        for branch in range(routes.children[node] - 1 if routes.column[node] != LEAF else -1, -1, -1):
            stack[waiting] = routes.first_child[node] + branch
            waiting += 1
        count += 1
    return count


@Kernel
def score_nodes(
    routes: Routes, counts: Counts, nodes: Ints, criterion: int, emphasis: Floats, scratch: Floats, scores: Floats
) -> None:
    """The impurity, gain and split information of each of `nodes`, as the columns of `scores`."""
    for i in range(len(nodes)):
        node = nodes[i]
        stats, first = counts.stats[node], routes.first_child[node]
        if total(stats) > 0:
            for label in range(len(scratch)):
                scratch[label] = 1.0  # Impurity is the data's own, whatever the costs.
            scores[i, 0] = max(disorder(criterion, stats, scratch) / total(stats), 0.0)
            if routes.column[node] != LEAF:
                branches = counts.known[first : first + routes.children[node]]
                gain, info = score_branches(criterion, branches, stats, emphasis, scratch)
                scores[i, 1] = max(gain, 0.0) / emphasised(stats, emphasis)
                scores[i, 2] = info / emphasised(stats, emphasis)
