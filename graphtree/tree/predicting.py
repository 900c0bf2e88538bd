"""Predictions for a table of rows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, listing
from graphtree.kernels.cells import cells_of
from graphtree.kernels.routing import LEAF, descend
from graphtree.outcomes import TIE, Guesses, Outcome, Score, Targets
from graphtree.table import Design, Feature, Frame, as_frame, check_complete, encode_like, target_column
from graphtree.tree.model import Tree
from graphtree.tree.routing import RowParts, route_to_leaves, route_undivided

_PLAIN_SECONDS = 3e-6  # for one row and one decision


class Routed:
    """A table's rows, sent down a tree."""

    def __init__(self, tree: Tree, X: Any) -> None:
        self._tree, self._flat = tree, tree.flat
        frame = as_frame(X)
        positions = find_columns(tree, frame, tree.tested)
        values, places = encode_like(frame, positions, tree.tested, learnt=tree.algorithm is not None)
        place_of = dict(zip((feature.name for feature in tree.tested), places, strict=True))
        columns = np.array([*(place_of.get(name, 0) for name in tree.features), LEAF], np.int64)
        self.arrays = self._flat.arrays._replace(column=columns[self._flat.arrays.column])
        self._cells = cells_of(values)
        rows = len(values)
        self.compiled = descend.is_worth_compiling(_PLAIN_SECONDS * rows * len(tree).bit_length())
        self._stops = route_undivided(
            self._cells, self.arrays, np.arange(rows), np.zeros(rows, np.int64), self.compiled
        )
        self._divided = np.flatnonzero((self.arrays.column != LEAF)[self._stops])

    def predictions(self) -> NDArray[Any]:
        """Each row's class, or number."""
        return self._tree.outcome.predictions(self.guesses())

    def guesses(self) -> Guesses:
        guesses = self._flat.guesses[self._stops]
        guesses[self._divided] = self._tree.outcome.decide(self._blend(self._flat.votes))
        return guesses

    @cached_property
    def groups(self) -> tuple[Ints, Floats, Guesses]:
        """The rows in groups that are predicted alike: each row's group, and each group's outputs and guess."""
        blends = self._blend(self._flat.outputs)
        decided = self._tree.outcome.decide(self._blend(self._flat.votes) if self._tree.overruled else blends)
        _, firsts, alike = np.unique(np.column_stack([blends, decided]), True, True, axis=0)
        places = self._stops.copy()
        places[self._divided] = len(self._flat.ids) + alike.ravel()
        outputs = np.concatenate([self._flat.outputs, blends[firsts]])
        guesses = np.concatenate([self._flat.guesses, decided[firsts]])
        is_occupied = np.bincount(places, minlength=len(outputs)) > 0
        return (np.cumsum(is_occupied) - 1)[places], outputs[is_occupied], guesses[is_occupied]

    def scored(self, outcome: Outcome, y: Targets, design: Design) -> "Scored":
        """The sums of each group that is predicted alike, from the rows' targets as `outcome` encodes them."""
        groups, outputs, guesses = self.groups
        return Scored(outcome.sums(y, groups, len(outputs), design.frequency, design.weights), outputs, guesses)

    def score(self, outcome: Outcome, y: Targets, design: Design, rows: Ints | None = None) -> Score:
        """The score of all the rows, or of some. A divided row is scored by its one prediction."""
        groups, outputs, guesses = self.groups
        if rows is not None:
            present, groups = np.unique(groups[rows], return_inverse=True)
            outputs, guesses, y, design = outputs[present], guesses[present], y[rows], design.take(rows)
        sums = outcome.sums(y, groups, len(outputs), design.frequency, design.weights)
        return Score(outcome.scores(sums, outputs, guesses) | outcome.row_scores(y, design.weights, groups, outputs))

    def outputs(self) -> Floats:
        """Each row's class probabilities, or its number as the only column."""
        outputs = self._flat.outputs.take(self._stops, axis=0)
        outputs[self._divided] = self._blend(self._flat.outputs)
        return outputs

    def leaves(self) -> Ints:
        """The id of each row's leaf: for a divided row the heaviest, and of equals the lowest id."""
        ids = self._flat.ids[self._stops]
        heaviest = np.zeros(len(ids))
        for rows, _, shares in self._parts_of(self._divided):
            np.maximum.at(heaviest, rows, shares)
        ids[self._divided] = np.iinfo(np.int64).max
        for rows, nodes, shares in self._parts_of(self._divided):
            best = shares >= heaviest[rows] * (1 - TIE)
            np.minimum.at(ids, rows[best], self._flat.ids[nodes[best]])
        return ids

    def actions(self) -> NDArray[np.object_]:
        """Each row's action, or None. A divided row gets that of its heaviest leaf."""
        leaves, rows = np.unique(self.leaves(), return_inverse=True)
        return np.array([self._tree.node(leaf).action for leaf in leaves.tolist()], object)[rows]

    def parts(self) -> Iterator[RowParts]:
        """Every part of every row with the id of its leaf, in batches."""
        for rows, nodes, shares in self._parts_of(np.arange(len(self._stops))):
            yield RowParts(rows, self._flat.ids[nodes], shares)

    def all_parts(self) -> RowParts:
        """Every part of every row, with its leaf as a place in `arrays`."""
        return RowParts.joined(self._parts_of(np.arange(len(self._stops))))

    def _parts_of(self, rows: Ints) -> Iterator[RowParts]:
        return route_to_leaves(self._cells, self.arrays, rows, self._stops[rows], self.compiled)

    def _blend(self, outputs: Floats) -> Floats:
        """The sum of each divided row's leaves' `outputs`, by its share in each."""
        blend = np.zeros((len(self._divided), outputs.shape[1]))
        for rows, nodes, shares in self._parts_of(self._divided) if len(self._divided) else ():
            places = np.searchsorted(self._divided, rows)
            for output, by_node in enumerate(outputs.T):
                np.add.at(blend[:, output], places, shares * by_node[nodes])
        return blend


class Scored(NamedTuple):
    """Rows in groups that are predicted alike, which is all that a score needs of them."""

    sums: Floats
    outputs: Floats
    guesses: Guesses

    @classmethod
    def joined(cls, parts: Iterable["Scored"]) -> "Scored":
        sums, outputs, guesses = map(np.concatenate, zip(*parts, strict=True))
        _, firsts, alike = np.unique(np.column_stack([outputs, guesses]), True, True, axis=0)
        joined = np.zeros((len(firsts), sums.shape[1]))
        np.add.at(joined, alike.ravel(), sums)
        return cls(joined, outputs[firsts], guesses[firsts])

    def score(self, outcome: Outcome) -> Score:
        return outcome.scores(*self)


def find_columns(tree: Tree, frame: Frame, features: Sequence[Feature]) -> list[int]:
    """Where a table has these features: by name, or in training order if either side has no names."""
    names = [feature.name for feature in features]
    position_of = {name: position for position, name in enumerate(frame.names)}
    absent = [name for name in names if name not in position_of]
    if frame.named and not (absent and tree.positional):
        if absent:
            raise GraphtreeError(f"The table has no column {listing(absent)}, which the tree needs.")
        frame.check_distinct(names)
        return [position_of[name] for name in names]
    if frame.shape[1] != len(tree.features):
        raise GraphtreeError(
            f"X has {frame.shape[1]} features, but {tree.outcome.estimator} is expecting {len(tree.features)} "
            f"features as input: {listing(tree.features)}."
        )
    position_of = {name: position for position, name in enumerate(tree.features)}
    return [position_of[name] for name in names]


def labelled_rows(tree: Tree, X: Any, y: Any = None) -> "tuple[Frame, pd.Series[Any]]":
    """A table and its targets, which are its own target column if `y` is None."""
    frame = as_frame(X)
    if y is None:
        frame, y = _take_target(tree, frame)
    target = target_column(y, frame)
    if not len(target):
        raise GraphtreeError("The table has no rows.")
    check_complete(target, tree.target)
    return frame, target


def _take_target(tree: Tree, frame: Frame) -> "tuple[Frame, pd.Series[Any]]":
    if frame.named and tree.target in frame.names:
        frame.check_distinct([tree.target])
        position = frame.names.index(tree.target)
    elif not frame.named and frame.shape[1] == len(tree.features) + 1:
        position = len(tree.features)
    else:
        raise GraphtreeError(f"The table has no target column {tree.target!r}. Add it, or pass y.")
    return frame.without(position), frame.column(position)
