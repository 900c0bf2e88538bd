"""The graph as the flat arrays that the routing kernel runs on."""

import math
from dataclasses import dataclass

import numpy as np

from graphtree.kernels.compiling import Floats, Ints
from graphtree.kernels.routing import LEAF, Routes
from graphtree.tree.model import ROOT, Tree


@dataclass(frozen=True)
class FlatTree:
    """Nodes in breadth-first order. Columns are positions in `tree.features`."""

    routes: Routes
    ids: Ints
    outputs: Floats  # class probabilities, or the mean; zero at decisions
    predictions: Ints  # the position of a leaf's class


def flat_tree(tree: Tree) -> FlatTree:
    if "flat" not in tree.derived:
        tree.derived["flat"] = _flatten(tree)
    flat: FlatTree = tree.derived["flat"]
    return flat


def _flatten(tree: Tree) -> FlatTree:
    size = len(tree.graph)
    column_of = {name: position for position, name in enumerate(tree.features)}
    class_of = {label: position for position, label in enumerate(tree.classes)}
    column, first_child, children, listed_from, listed_to, predictions = np.zeros((6, size), np.int64)
    outputs = np.zeros((size, len(tree.classes) or 1))
    ids, high, share = [ROOT], [math.nan], [1.0]
    listed: list[tuple[int, int]] = []
    for place, node in enumerate(ids):  # grows as it goes
        attributes, branches = tree.node(node), tree.branches(node)
        if not branches:
            column[place] = LEAF
            if tree.classes:
                outputs[place] = [attributes["probabilities"][label] for label in tree.classes]
                predictions[place] = class_of[attributes["prediction"]]
            else:
                outputs[place] = attributes["prediction"]
            continue
        feature = tree.features[attributes["feature"]]
        column[place], first_child[place], children[place] = column_of[feature.name], len(ids), len(branches)
        here = []
        for branch, (child, edge) in enumerate(branches):
            ids.append(child)
            share.append(edge["missing_share"])
            if "values" in edge:
                high.append(math.nan)
                here += [(feature.codes[value], branch) for value in edge["values"]]
            else:
                high.append(math.inf if edge["high"] is None else feature.encode(edge["high"]))
        listed_from[place], listed_to[place] = len(listed), len(listed) + len(here)
        listed += sorted(here)
    codes, branches_listed = np.array(listed, np.int64).reshape(-1, 2).T.copy()
    routes = Routes(
        column, first_child, children, np.array(high), np.array(share), listed_from, listed_to, codes, branches_listed
    )
    return FlatTree(routes, np.array(ids, np.int64), outputs, predictions)
