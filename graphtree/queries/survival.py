"""Each row's survival curve."""

from typing import Any, cast

import numpy as np

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError
from graphtree.outcomes import Survival
from graphtree.tree import Routed, Tree


def survival_function(tree: Tree, X: Any, times: Any) -> Floats:
    """The share surviving, as row by time. A leaf without training rows has the curve of the nearest node above."""
    asked = np.atleast_1d(times)
    if asked.ndim != 1 or asked.dtype.kind not in "iuf" or not (asked >= 0).all():
        raise GraphtreeError(f"times must be a list of numbers, none negative or missing, not {times!r:.60}.")
    curves = np.empty((len(tree.flat.ids), len(asked)))
    rows, places, shares = Routed(tree, X).all_parts()
    for place in np.unique(places).tolist():
        path = tree.path(leaf := int(tree.flat.ids[place]))
        if not (curve := next(filter(None, (tree.node(node).curve for node in reversed(path))), None)):
            raise GraphtreeError(f"Leaf {leaf} has no curve, as it was written by hand. Count rows with `edit`.")
        curves[place] = cast(Survival, tree.outcome).survival(curve, asked)
    survival = np.zeros((rows.max(initial=-1) + 1, len(asked)))
    np.add.at(survival, rows, shares[:, None] * curves[places])
    return survival
