"""Finding where a tree breaks a monotone constraint. It compares just the leaves that one row can move between."""

import itertools
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.table import Feature
from graphtree.tree.model import Tree

# Rates that are equal on paper differ in their last digits.
_ROUNDING = 1e-12
# A set of a column's values is the bits of an integer: missing, then each category or interval between thresholds.
_MISSING, _ANY = 1, -1


class Violation(NamedTuple):
    """Raising `column` alone can move a row from the leaf `lower` to the leaf `upper`, which moves the wrong way."""

    column: int
    lower: int
    upper: int


def violations(
    arrays: NodeArrays, features: Sequence[Feature], outputs: Sequence[float], directions: Mapping[int, int]
) -> Iterator[Violation]:
    """Each pair of leaves out of order. `outputs` are by node, and `directions` 1 or -1 by a feature's position."""
    columns, children = arrays.column.tolist(), {}
    nodes = [0]
    for node in nodes:  # It grows during the loop.
        first = int(arrays.first_child[node])
        children[node] = range(first, first + (0 if columns[node] == LEAF else int(arrays.children[node])))
        nodes += children[node]
    regions = _regions(arrays, features, children)
    lowest, highest = list(outputs), list(outputs)
    for node in reversed(nodes):
        if children[node]:
            lowest[node] = min(lowest[child] for child in children[node])
            highest[node] = max(highest[child] for child in children[node])

    def moves_wrongly(lower: int, upper: int, direction: int) -> bool:
        above, below = (highest[lower], lowest[upper]) if direction > 0 else (highest[upper], lowest[lower])
        return above - below > _ROUNDING * max(abs(above), abs(below))

    for node in nodes:
        if (column := columns[node]) not in directions:
            continue
        pairs = [(lower, upper, column) for lower, upper in itertools.permutations(children[node], 2)]
        while pairs:
            lower, upper, narrowed = pairs.pop()
            one, other = regions[lower].get(narrowed, _ANY), regions[upper].get(narrowed, _ANY)
            if narrowed == column:  # Some value of the one must lie below some value of the other.
                one, other = one & ~_MISSING, other & ~_MISSING
                can_meet = 0 < (one & -one).bit_length() < other.bit_length()
            else:
                can_meet = bool(one & other)
            if not can_meet or not moves_wrongly(lower, upper, directions[column]):
                continue
            if children[lower]:
                pairs += [(child, upper, columns[lower]) for child in children[lower]]
            elif children[upper]:
                pairs += [(lower, child, columns[upper]) for child in children[upper]]
            else:
                yield Violation(column, lower, upper)


def crossed_leaves(tree: Tree) -> dict[str, list[int]]:
    """One pair of leaves between which each column's constraint is broken, if it is."""
    if not (constraints := tree.attribute("monotonic_cst")) or len(tree.classes) > 2:
        return {}
    names, flat = list(tree.features), tree.flat
    directions = {position: constraints[name] for position, name in enumerate(names) if name in constraints}
    # A relabelled leaf can put the predicted classes out of order, though the probabilities stay in order.
    tables = [*([np.eye(tree.outcome.width)[flat.guesses]] if tree.overruled else []), flat.outputs]
    levels = (tree.outcome.ranked_output(table).tolist() for table in tables)
    found = [each for own in levels for each in violations(flat.arrays, [*tree.features.values()], own, directions)]
    return {names[each.column]: flat.ids[[each.lower, each.upper]].tolist() for each in found}


def _regions(
    arrays: NodeArrays, features: Sequence[Feature], children: Mapping[int, range]
) -> dict[int, dict[int, int]]:
    """The set of values that reach each node, by column. `children` has parents first."""
    highs, cuts = arrays.high.tolist(), defaultdict[int, set[float]](set)
    for node, below in children.items():
        cuts[int(arrays.column[node])].update(highs[child] for child in below if not math.isnan(highs[child]))
    # Each category is its own interval.
    ends = {
        column: list(range(len(features[column].categories))) if features[column].has_categories else sorted(found)
        for column, found in cuts.items()
        if column != LEAF
    }
    regions: dict[int, dict[int, int]] = {0: {}}
    for node, below in children.items():
        if not below:
            continue
        column = int(arrays.column[node])
        every = (2 << len(ends[column])) - 1
        listed, taken = [0] * len(below), _MISSING
        for place in range(arrays.listed_from[node], arrays.listed_to[node]):
            listed[arrays.listed_branch[place]] |= 2 << int(arrays.listed_code[place])
        for branch, child in enumerate(below):
            if not math.isnan(highs[child]):
                listed[branch] = every & ((2 << bisect_right(ends[column], highs[child])) - 1) & ~taken
            taken |= listed[branch]
        unlisted = _MISSING | (every & ~taken)
        for child, values in zip(below, listed, strict=True):
            own = values | unlisted if arrays.share[child] else values
            regions[child] = regions[node] | {column: own & regions[node].get(column, every)}
    return regions
