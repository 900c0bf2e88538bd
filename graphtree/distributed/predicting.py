"""Passes of a Dask DataFrame through a finished tree: lazy predictions, scores, and counts of its observations."""

from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.distributed.partitions import Partitions, Piece, check_frame, pieces_of
from graphtree.distributed.survey import weighted_rows
from graphtree.errors import GraphtreeError
from graphtree.learning.graph import add_figures
from graphtree.outcomes import Outcome, Targets
from graphtree.table import Design, check_complete
from graphtree.tree import Census, Routed, Scatter, Scored, Tally, Tree, design_attributes, recorded_tally

Answer = Literal["prediction", "probabilities", "leaf"]


def lazily(answer: Answer, tree: Tree, X: Any) -> Any:
    """A Dask Series, or a DataFrame with a column for each class, that has the index and partitions of `X`."""
    check_frame(X)
    task = partial(_answer, answer, tree)
    # On the empty table, this also refuses at once an `X` that lacks a column.
    return X.map_partitions(task, meta=task(X._meta))


def _answer(answer: Answer, tree: Tree, X: pd.DataFrame) -> "pd.DataFrame | pd.Series[Any]":
    routed = Routed(tree, X)
    if answer == "probabilities":
        return pd.DataFrame(routed.outputs(), X.index, tree.classes)
    values = routed.leaves() if answer == "leaf" else routed.predictions()
    return pd.Series(values, X.index, values.dtype, answer)


def scored_on_dask(tree: Tree, X: Any, y: Any, sample_weight: Any = None) -> Scored:
    return pieces_of(X, y, sample_weight).map(partial(_scored, tree)).reduce(Scored.joined)


def score_on_dask(tree: Tree, X: Any, y: Any, sample_weight: Any = None) -> float:
    """What the estimator's `score` gives."""
    scored = scored_on_dask(tree, X, y, sample_weight)
    if not scored.sums.any():
        raise GraphtreeError("The table has no rows to score.")
    return scored.score(tree.outcome)[tree.outcome.SCORE] or 0.0


def _routed(tree: Tree, piece: Piece) -> tuple[Routed, Outcome, Targets, Design]:
    frame, target, weights = weighted_rows(piece)
    if weights is not None and not (np.isfinite(weights) & (weights > 0)).all():
        raise GraphtreeError("sample_weight must be finite and not negative.")
    check_complete(target, tree.target)
    return Routed(tree, frame), *tree.outcome.encode_like(target, {}, tree.target), Design(weights)


def _scored(tree: Tree, piece: Piece) -> Scored:
    routed, *rows = _routed(tree, piece)
    return routed.scored(*rows)  # type: ignore[arg-type]


def with_observations(tree: Tree, pieces: Partitions[Piece]) -> Tree:
    """One more pass, for a tree that has counted its weights as rows."""
    nodes = tree.flat.ids.tolist()
    task = partial(_census, tree, recorded_tally(tree, nodes).sums)
    sums, unweighted, scatter = pieces.map(task).reduce(_added)
    figures = design_attributes(tree.outcome, Scatter(*scatter).tally(sums), Tally.of_equals(unweighted))
    graph = tree.copy_graph()
    add_figures((graph.nodes[node] for node in nodes), figures)
    return Tree.of(graph)


def _census(tree: Tree, whole: Floats, piece: Piece) -> list[Floats]:
    """A partition's sums with and without weights, and its scatter about the `whole` table's levels."""
    routed, *rows = _routed(tree, piece)
    census = Census(*rows, routed.arrays, routed.all_parts(), True)  # type: ignore[call-arg,arg-type]
    return [census.sums(), census.unweighted.sums(), np.array(census.scatter(whole))]


def _added(parts: list[list[Floats]]) -> list[Floats]:
    return [np.sum(arrays, axis=0) for arrays in zip(*parts, strict=True)]
