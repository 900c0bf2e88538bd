"""The first pass: what the columns and the target hold, in a summary of bounded size."""

from collections import ChainMap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats
from graphtree.distributed.partitions import Piece
from graphtree.errors import GraphtreeError, Hint
from graphtree.learning.identifiers import is_identifier_name, may_be_identifier
from graphtree.limits import MAX_CLASSES, check_limit
from graphtree.outcomes import Mean, training_table
from graphtree.table import (
    Feature,
    Frame,
    Totals,
    as_column,
    as_frame,
    check_complete,
    class_target,
    distinct,
    encode_training,
    in_order,
    regression_target,
    target_column,
)

MAX_VALUES = 1_024  # of a number or date column that is cut exactly
MAX_CATEGORIES = 50_000  # so that a bin fits 16 bits
_HASHES = 16_384  # They give the number of different values to about 1%.


@dataclass(frozen=True)
class Profile:
    """A summary of one column."""

    feature: Feature  # without categories, if it is `too_many_categories`
    known: int  # cells that are not missing
    values: Floats | None  # the different numbers or dates, if there are few
    too_many_categories: bool  # has too many categories
    hashes: NDArray[np.uint64]  # the least of the different values' hashes, if it could be an identifier
    integers: NDArray[Any] | None  # some of its integers, if floats may not tell them apart

    @property
    def different(self) -> float:
        """How many values a possible identifier has: an estimate if they are very many, and 0 for other columns."""
        if self.feature.kind == "category" and not self.too_many_categories:
            return len(self.feature.categories)
        return len(self.hashes) if len(self.hashes) < _HASHES else (_HASHES - 1) * 2.0**64 / float(self.hashes[-1])


@dataclass(frozen=True)
class Survey:
    """A summary of the rows that have weight."""

    sizes: list[int]  # by partition
    weightless: int  # rows
    profiles: list[Profile]  # empty if there is no row
    totals: Totals

    @property
    def features(self) -> list[Feature]:
        return [profile.feature for profile in self.profiles]


def weighted_rows(piece: Piece) -> "tuple[Frame, pd.Series[Any], Floats | None]":
    """A partition's columns, target and weights, without the rows of weight 0."""
    frame = as_frame(piece.X)
    target = target_column(piece.y, frame)
    if piece.sample_weight is None:
        return frame, target, None
    given = np.full(len(target), piece.sample_weight) if np.isscalar(piece.sample_weight) else piece.sample_weight
    weights = pd.to_numeric(as_column(given, "sample_weight"), errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if len(weights) != len(target):
        raise GraphtreeError(f"X has {len(target):,} rows but sample_weight has {len(weights):,}.")
    kept = np.flatnonzero(weights)
    return frame.take(kept), target.iloc[kept], weights[kept]


def survey_of(task: str, name: str, categorical: list[str], piece: Piece) -> Survey:
    """The survey of one partition, which is checked as a table in memory is."""
    frame, target, weights = weighted_rows(piece)
    rows = len(target)
    if not rows:
        return Survey([0], len(piece.X), [], Totals(0, 0.0, 0.0, np.inf, 0.0, 0.0, {}))
    # The target stays out of it: its classes are known, and warned of, only when all partitions are in.
    table = training_table(
        piece.X, np.zeros(len(piece.X)), Mean(), {"sample_weight": piece.sample_weight}, categorical or None
    )
    check_complete(target, name)
    if task == "regression":
        totals = Totals.of([], regression_target(target, name), weights)
    else:
        if target.nunique() > MAX_CLASSES:
            class_target(target, name)  # It refuses, and says whether the target is continuous.
        positions, found = distinct(target, name)
        classes = list(dict.fromkeys(found))
        totals = Totals.of(classes, np.array([*map(classes.index, found)])[positions], weights)
    profiles = [
        _profile(feature, table.values[:, place], frame.column(place)) for place, feature in enumerate(table.features)
    ]
    return Survey([rows], len(piece.X) - rows, profiles, totals)


def _profile(feature: Feature, values: Floats, column: "pd.Series[Any]") -> Profile:
    known = values[~np.isnan(values)] if feature.has_missing else values
    hashes = np.empty(0, np.uint64)
    different = None
    integers = None
    if feature.kind == "category":
        hashes = pd.util.hash_array(np.array(list(map(repr, feature.categories)), object), categorize=False)
    elif may_be_identifier(feature) and (
        is_identifier_name(feature.name) or len(pd.unique(head := known[:MAX_VALUES])) > len(head) / 2
    ):
        hashes = pd.util.hash_array(known + 0.0)
    if not feature.has_categories and _few(known[: 4 * MAX_VALUES]) is not None:
        different = _few(known)
    if column.dtype.kind in "iu" and feature.range and max(map(abs, feature.range)) >= 2.0**53:
        integers = np.unique(column.dropna().to_numpy(getattr(column.dtype, "numpy_dtype", None)))[: MAX_VALUES + 1]
    too_many_categories = len(feature.categories) > MAX_CATEGORIES
    feature = replace(feature, categories=()) if too_many_categories else feature
    return Profile(feature, len(known), different, too_many_categories, _least(hashes), integers)


def _few(values: Floats) -> Floats | None:
    different = pd.unique(values + 0.0)
    return np.sort(different) if len(different) <= MAX_VALUES else None


def _least(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.sort(pd.unique(hashes))[:_HASHES].copy()


def merge_surveys(surveys: list[Survey]) -> Survey:
    filled = [survey.profiles for survey in surveys if survey.profiles]
    if len({tuple(profile.feature.name for profile in profiles) for profiles in filled}) > 1:
        raise GraphtreeError("The partitions do not all have the same columns, in the same order.")
    rows, observations, weights, lightest, heaviest, squares, by_class = zip(
        *(survey.totals for survey in surveys), strict=True
    )
    class_weights = {label: sum(part.get(label, 0) for part in by_class) for label in dict(ChainMap(*by_class))}
    check_limit(len(class_weights), MAX_CLASSES, "classes", Hint.USE_REGRESSION)
    return Survey(
        [size for survey in surveys for size in survey.sizes],
        sum(survey.weightless for survey in surveys),
        [_merge_profiles(profiles, sum(rows)) for profiles in zip(*filled, strict=True)],
        Totals(sum(rows), sum(observations), sum(weights), min(lightest), max(heaviest), sum(squares), class_weights),
    )


def _merge_profiles(profiles: tuple[Profile, ...], rows: int) -> Profile:
    has_missing = any(profile.feature.has_missing for profile in profiles)
    # Where a column is empty, its type tells nothing.
    parts = [profile for profile in profiles if profile.known] or [profiles[0]]
    features = [part.feature for part in parts]
    first = features[0]
    if len(kinds := sorted({feature.kind for feature in features})) > 1:
        raise GraphtreeError(
            f"Column {first.name!r} is of the kind {kinds[0]!r} in one partition and {kinds[1]!r} in another. "
            "Give it one type, or name it in categorical_features."
        )
    categories = first.categories
    if any(feature.categories != categories for feature in features):
        if first.kind == "ordered category":
            raise GraphtreeError(
                f"The ordered categories of column {first.name!r} differ between partitions. "
                "Give it one CategoricalDtype that lists them all."
            )
        categories = tuple(in_order({category for feature in features for category in feature.categories}))
    too_many_categories = len(categories) > MAX_CATEGORIES or any(part.too_many_categories for part in parts)
    ends = [end for feature in features for end in feature.range or ()]
    feature = replace(
        first,
        categories=() if too_many_categories else categories,
        range=(min(ends), max(ends)) if ends else None,
        has_missing=has_missing,
        gap_share=(rows - sum(profile.known for profile in profiles)) / rows,
        whole=all(feature.whole for feature in features),
        float32=all(feature.float32 for feature in features),
        spellings=tuple(dict(pair for feature in features for pair in feature.spellings).items()),
        # A partition drops a marker that is one of its values.
        missing_markers=tuple(
            marker for marker in first.missing_markers if all(marker in each.missing_markers for each in features)
        ),
    )
    few = [part.values for part in parts if part.values is not None]
    values = _few(np.concatenate(few)) if len(few) == len(parts) else None
    integers = None
    if large := [part.integers for part in parts if part.integers is not None]:
        integers = np.unique(np.concatenate(large))
        encode_training(as_frame(pd.DataFrame({first.name: integers})))  # It refuses two that are one float.
        integers = integers[: MAX_VALUES + 1]
    hashes = _least(np.concatenate([part.hashes for part in parts]))
    return Profile(feature, sum(part.known for part in parts), values, too_many_categories, hashes, integers)
