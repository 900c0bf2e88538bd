"""The nodes that each row passes through."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from graphtree.tree import Routed, Tree


def decision_path(tree: Tree, X: Any) -> csr_matrix:
    """A matrix by row and node id, with 1 where the row, or a part of it, reaches the node."""
    parts = list(Routed(tree, X).parts())
    rows = np.concatenate([part.rows for part in parts])
    leaves, places = np.unique(np.concatenate([part.nodes for part in parts]), return_inverse=True)
    count = int(rows.max(initial=-1)) + 1
    reached = csr_matrix((np.ones(len(rows), np.int64), (rows, places)), (count, len(leaves)))

    # Ids may be far apart, so the product is taken over their ranks.
    ids = np.sort(tree.flat.ids)
    paths = [tree.path(leaf) for leaf in leaves.tolist()]
    ranks = np.searchsorted(ids, [node for path in paths for node in path])
    starts = np.cumsum([0, *map(len, paths)])
    passed = reached @ csr_matrix((np.ones(len(ranks), np.int64), ranks, starts), (len(leaves), len(ids)))
    passed.sort_indices()
    return csr_matrix((np.ones(passed.nnz, np.int64), ids[passed.indices], passed.indptr), (count, ids[-1] + 1))
