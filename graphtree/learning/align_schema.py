"""A table to learn from, encoded as an existing tree knows its columns and classes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing
from graphtree.outcomes import Classes, training_table
from graphtree.table import (
    Feature,
    Frame,
    Roles,
    Table,
    Value,
    as_frame,
    categorical_names,
    check_same_type,
    encode_column,
    in_order,
    is_float32,
    recast_roles,
    warn_of_unseen,
)
from graphtree.tree import ROOT, Graph, Tree, find_columns, labelled_rows, list_others, number


def with_targets(tree: Tree, X: Any, y: Any) -> "tuple[Frame, pd.Series[Any]]":
    """A table and its targets. A tree whose target never had a name takes a last column that is new to it."""
    frame = as_frame(X)
    nameless = tree.target in ("y", "class") and tree.target not in frame.names
    wider = frame.named and frame.shape[1] > len(tree.features)
    if y is None and nameless and wider and frame.names[-1] not in tree.features:
        frame, y = frame.without(frame.shape[1] - 1), frame.column(-1)
    return labelled_rows(tree, frame, y)


def aligned_table(tree: Tree, X: Any, y: Any, roles: Roles | None = None, categorical: Any = None) -> Table:
    """The tree's columns and classes, with whatever categories and classes are new in these rows.

    A column that the rows lack, or that the fit left out, is all missing. A tree written by hand also gets
    the table's other columns. A learnt one does not, as they may have been kept from it on purpose.
    A column that had a role in training has it here too, unless `roles` gives another.
    """
    frame, target = with_targets(tree, X, y)
    cast = recast_roles(frame, target, roles or {}, tree.roles, tree.features)
    tree.check_roles(cast.columns)
    frame, target = cast.frame, target if cast.target is None else cast.target
    by_name = frame.named and not tree.positional
    tested = {feature.name for feature in tree.tested}
    offered = tested.union(frame.names)
    known = [feature for name, feature in tree.features.items() if name in offered or not by_name]
    positions = dict(zip((f.name for f in known), find_columns(tree, frame, known), strict=True))
    coded = {feature.name for feature in known if feature.has_categories}
    if by_name and tree.algorithm is None:
        frame.check_distinct(frame.names)
        taken = {*tree.features, tree.target, str(target.name)}
        positions |= {name: position for position, name in enumerate(frame.names) if name not in taken}
        coded |= categorical_names(categorical, frame) - taken
    columns = pd.DataFrame(frame.data).iloc[:, list(positions.values())].set_axis(list(positions), axis=1)
    columns.attrs = getattr(frame.data, "attrs", {})
    for feature in known:
        cells = columns[feature.name]
        # A float32 is encoded by the column that the tree knows, which may have had double precision.
        is_narrower = feature.name in tested and is_float32(cells.dtype) and not feature.float32
        if (feature.missing_markers or is_narrower) and not feature.has_categories:
            numbers, _ = encode_column(cells, feature)
            columns[feature.name] = numbers if feature.kind == "number" else cells.mask(np.isnan(numbers))
    fresh = training_table(columns, target, tree.outcome, {**cast.columns, "groups": cast.design.groups}, list(coded))

    features = tree.features | {f.name: f for f in fresh.features if f.name not in tree.features}
    place_of = {name: place for place, name in enumerate(features)}
    values = np.full((len(fresh), len(features)), np.nan, order="F")
    left_out = set(tree.left_out) - tested
    for found, column in zip(fresh.features, fresh.values.T, strict=True):
        if (name := found.name) not in left_out:
            features[name], values[:, place_of[name]] = _matched(features[name], found, column, name in tested)
    table = replace(fresh, features=list(features.values()), values=values, target=tree.target, roles=cast.design.names)
    if tree.classes:
        return _class_weighted(tree, _with_classes_of(tree, table))
    outcome, encoded = tree.outcome.encode_like(target, cast.columns, tree.target)
    usable = np.array([place for name, place in place_of.items() if name not in left_out], np.int64)
    return outcome.fitted(replace(table, outcome=outcome, y=encoded), usable, tree.algorithm == "auto")


def _matched(known: Feature, found: Feature, column: Floats, tested: bool) -> tuple[Feature, Floats]:
    """The known feature widened by what was found, and the found column in its encoding."""
    if not tested and known.has_categories and found.has_categories:
        # The model keeps no order of a column that it does not test, so only the rows can give one.
        return replace(found, kind="category" if known.kind == "category" else found.kind), column
    known = replace(
        known,
        has_missing=known.has_missing or found.has_missing or any(map(known.means_missing, found.categories)),
        gap_share=known.gap_share if tested else found.gap_share,
        missing_markers=known.missing_markers if tested else found.missing_markers,
    )
    if found.has_categories:
        unseen = _unseen(known, found.categories) if known.has_categories else []
        if known.kind == "category":
            known = _widened(known, unseen)
        elif unseen:  # They have no place in the order.
            warn_of_unseen([(known, unseen)])
        spellings = {cell: own for cell, own in found.spellings if own in known.codes and cell not in known.codes}
        known = replace(known, spellings=tuple((spellings | dict(known.spellings)).items()))
        codes = np.array([*map(known.encode, found.categories), np.nan])
        return known, codes[np.where(np.isnan(column), -1, column).astype(np.int64)]
    if found.range is None:
        return known, column
    if found.kind != known.kind:
        raise GraphtreeError(f"Column {known.name!r} holds {found.kind}s, but the tree knows it as {known.kind}s.")
    if not tested:
        known = replace(known, utc=found.utc, float32=found.float32)
    ends = [*found.range, *(known.range or ())]
    whole = found.whole and (known.whole or known.range is None)
    return replace(known, range=(min(ends), max(ends)), whole=whole), column


def _unseen(known: Feature, found: tuple[Value, ...]) -> list[Value]:
    unseen = [value for value in found if np.isnan(known.encode(value)) and not known.means_missing(value)]
    if unseen and len(unseen) == len(found):
        check_same_type(known, unseen)
    return unseen


def _widened(known: Feature, new: list[Value]) -> Feature:
    """Categories that were in sorted order stay so."""
    every = [*known.categories, *new]
    is_sorted = list(known.categories) == in_order(known.categories)
    return replace(known, categories=tuple(in_order(every) if is_sorted else every))


def _with_classes_of(tree: Tree, table: Table) -> Table:
    known = Feature(tree.target, "category", tuple(tree.classes))
    unseen = _unseen(known, tuple(table.classes))
    if len(unseen) == len(table.classes):
        raise GraphtreeError(
            f"The rows have the classes {listing(unseen)}, and none of the tree's: {listing(tree.classes)}."
        )
    every = _widened(known, unseen)
    codes = np.array([every.encode(label) for label in table.classes], np.int16)
    return replace(table, outcome=Classes(list(every.categories), [1.0] * len(every.categories)), y=codes[table.y])


def _class_weighted(tree: Tree, table: Table) -> Table:
    """The rows as scikit-learn weighed them, if the tree is one that it fitted with `class_weight`."""
    given = tree.attribute("class_weight")
    if given == "balanced":
        counts = np.bincount(table.y)
        by_class = len(table) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    elif isinstance(given, dict):
        by_class = np.array([number(given.get(label, 1), "`class_weight`", 0) for label in table.classes], np.float64)
    else:
        return table
    weights = by_class[table.y] * (1 if table.weights is None else table.weights)
    if not weights.any():
        raise GraphtreeError("The tree's class_weight is zero for every one of these rows.")
    return replace(table, weights=weights, roles={"sample_weight": None, **table.roles}).take(np.flatnonzero(weights))


def aligned_graph(tree: Tree, table: Table) -> Graph:
    """A copy of the tree's graph with the table's columns and classes."""
    graph = tree.copy_graph()
    described = {entry["name"]: entry for entry in graph.graph["features"]}
    graph.graph["features"] = [described.get(f.name, {}) | f.to_attributes() for f in table.features]
    list_others(graph, tree.features)
    if not tree.outcome.is_native and not tree.node(ROOT).sums:  # A tree that was written by hand learns it now.
        graph.graph |= table.outcome.graph_attributes()
    if table.classes != tree.classes:
        graph.graph["classes"] = list(table.classes)
        filled = [(graph.graph, "costs", 1.0)]
        for _, node in graph.nodes(data=True):
            filled += [(node, "counts", 0), (node, "probabilities", 0.0), (node.get("unweighted", {}), "counts", 0)]
        for attributes, name, absent in filled:
            if attributes.get(name):
                attributes[name] = {label: attributes[name].get(label, absent) for label in table.classes}
    return graph
