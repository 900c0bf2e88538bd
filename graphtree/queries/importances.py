"""How much each column's splits purify the training rows."""

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.tree.model import Tree


def importances(tree: Tree) -> Floats:
    """Each column's share of the impurity removed, in column order. All zero if the tree records none."""
    removed = dict.fromkeys(tree.features, 0.0)
    for node, children in tree.graph.succ.items():
        if children:
            before, after = _disorder(tree, node), sum(_disorder(tree, child) for child in children)
            # False for rounding error, and for the NaN of a node without figures.
            if before - after > 1e-12 * before:
                removed[tree.node(node)["feature"]] += before - after
    amounts = np.array(list(removed.values()), np.float64)
    return amounts / (amounts.sum() or 1.0)


def _disorder(tree: Tree, node: int) -> float:
    rows, impurity = (tree.node(node).get(name) for name in ("rows", "impurity"))
    return np.nan if rows is None or impurity is None else float(rows * impurity)
