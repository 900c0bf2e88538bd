"""What the graph records of its leaves, as arrays with NaN where it records nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphtree.kernels.compiling import Floats
from graphtree.table.values import Value
from graphtree.tree.model import Tree
from graphtree.tree.predicting import class_array


def leaf_table(tree: Tree) -> pd.DataFrame:
    """Each leaf's `prediction`, in reading order."""
    predictions = [tree.node(leaf)["prediction"] for leaf in tree.leaves]
    column = class_array(predictions) if tree.classes else np.array(predictions, np.float64)
    return pd.DataFrame({"prediction": column}, index=pd.Index(tree.leaves, name="leaf"))


def leaf_figure(tree: Tree, name: str) -> Floats:
    return np.array([tree.node(leaf).get(name) for leaf in tree.leaves], np.float64)


def class_counts(tree: Tree, nodes: Sequence[int], labels: Sequence[Value]) -> Floats:
    """Each node's training weight of its own one of `labels`."""
    counts = (tree.node(node).get("counts") or {} for node in nodes)
    return np.array([own.get(label) for own, label in zip(counts, labels, strict=True)], np.float64)


def ratio(above: Floats, below: Floats | float) -> Floats:
    """NaN unless the divisor is positive, and the result within the range of a float."""
    with np.errstate(over="ignore"):
        ratios = above / np.where(np.asarray(below) > 0, below, np.nan)
    return np.where(np.isinf(ratios), np.nan, ratios)
