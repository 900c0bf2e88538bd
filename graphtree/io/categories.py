"""Columns of text: their spellings made one, matched to the categories that a tree knows, or put in order."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.errors import GraphtreeError, listing
from graphtree.io.cells import ERRORS, MARKERS, Column, distinct, normalised, text_series, texts
from graphtree.io.dates import iso, read_dates
from graphtree.io.layout import Body
from graphtree.io.numbers import read_numbers
from graphtree.io.options import Options, keeping_text, option
from graphtree.io.spellings import alike, are_spelt_one_way, category_finder, tidy
from graphtree.table import Value
from graphtree.text import exact, first_few

_MAY_BE_REAL = {word for word in MARKERS if word.lower() in ("na", "none", "nan", "nat", "missing")} - {"NaN"}


def read_text(name: str, column: Column, notes: list[str], merge: bool) -> "pd.Series[Any]":
    if are_spelt_one_way(column.text):  # Spares a long column of identifiers the search for its distinct values.
        return text_series(column.text.take(pa.array(np.arange(len(column.text)), mask=column.absent)))
    values, positions = distinct(column.text)
    absent = Column(values).absent[positions]
    if (composed := normalised(values, "NFC")) is not values:
        values, moved = distinct(composed)
        positions = moved[positions]
    if merge:
        merged, apart = alike(values, np.bincount(positions))
        canonical = np.arange(len(values))
        for members in merged:
            canonical[list(members)] = next(iter(members))
        positions = canonical[positions]
        if pairs := [f"{' and '.join(map(repr, rest))} into {kept!r}" for kept, *rest in map(dict.values, merged)]:
            notes.append(f"Column {name!r}: merged {first_few(pairs[:5], len(pairs))}. {keeping_text(name)}")
        if groups := first_few([" and ".join(map(repr, group[:5])) for group in apart[:5]], len(apart)):
            notes.append(f"Column {name!r}: kept these apart, though they look alike: {groups}.")
    return text_series(values.take(pa.array(positions, mask=absent)))


def missing_words(column: Column, numbers: list[Column]) -> list[str]:
    """The markers in a column of text that mean missing. `NA` and `None` may be real, unless numbers have them too."""
    return [
        word
        for word in sorted(column.text.filter(column.holds(MARKERS)).unique().to_pylist())
        if word not in _MAY_BE_REAL or any(other.holds([word]).any() for other in numbers)
    ]


def read_known(
    name: str, column: Column, categories: Sequence[Value], options: Options, notes: list[str]
) -> "pd.Series[Any]":
    """Each cell as the tree's own category, in the tree's own type. What the tree never met stays text."""
    raw, positions = distinct(column.raw)
    cells: list[str] = raw.to_pylist()
    find, find_respelt = category_finder(categories)
    has_text = any(isinstance(category, str) for category in categories)
    found: list[Value | None] = [*map(find, cells)]
    unmatched = np.array([value is None for value in found])
    respelt = []
    for at, other in zip(np.flatnonzero(unmatched), _other_forms(Column(raw.filter(unmatched)), options), strict=True):
        cell = tidy(cells[at])
        if (category := find_respelt(cell)) is not None:
            found[at] = category
            respelt.append(f"{cell!r} as {category!r}")
        elif cell and cell not in ERRORS and (has_text or cell not in MARKERS):
            # Among text, 1.10 is not 1.1.
            matches = {each for each in map(find, other) if not isinstance(each, str) or "-" in each[1:]} - {None}
            found[at] = matches.pop() if len(matches) == 1 else cell
    if respelt:
        speller = "its order" if options.order.get(name) else "the tree"
        notes.append(f"Column {name!r}: read {first_few(respelt[:5], len(respelt))}, as {speller} spells it.")
    kinds = {type(value) for value in found if value is not None}
    if kinds <= {str}:
        return text_series(texts(found).take(positions))
    dtype = None if kinds <= {int} or kinds <= {float} or (kinds == {bool} and None not in found) else object
    return pd.Series(found, dtype=dtype).take(positions).reset_index(drop=True)


def _other_forms(column: Column, options: Options) -> list[list[str]]:
    """Each cell as the numbers and dates that it could be, spelt as a tree stores them."""
    numbers = [each for mark, each in read_numbers(column)[0].items() if options.decimal in (None, mark)]
    readings, _ = read_dates(column.text, year_first=options.year_first)
    dates = [each for order, each in readings.items() if options.day_first in (None, order)]
    return [
        [repr(float(each[at])) for each in numbers if np.isfinite(each[at])]
        + [iso(each[at]) for each in dates if not np.isnat(each[at])]
        for at in range(len(column.raw))
    ]


def ordered(name: str, column: "pd.Series[Any]", order: Sequence[Value] | None, body: Body) -> "pd.Series[Any]":
    """A column as an ordered category. With no `order`, it keeps the file's, or takes the natural sort order."""
    if column.dtype.kind == "M":
        raise GraphtreeError(f"Column {name!r} holds dates, which are in order already. Leave it out of order.")
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and not column.abs().max() >= 2**53:
        column = column.astype("Int64")  # A missing value had made floats of them.
    found = column.dropna().unique().tolist()
    if order is None and isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if order is None:
        order = sorted(found, key=_natural if any(isinstance(value, str) for value in found) else None)
    elif strays := [value for value in found if value not in order]:
        place = body.place(int(column.isin(strays).to_numpy().argmax()))
        raise GraphtreeError(
            f"Column {name!r} holds {listing(strays)}, first on {place}, which its order lacks. "
            f"Add it to the order, or read it as missing with {option('missing', strays[:3])}."
        )
    return pd.Series(pd.Categorical(column.astype(object), pd.Index(order), ordered=True))


def _natural(value: Value) -> tuple[list[Any], str]:
    """Numbers within text go by size, so that `A2` comes before `A10`, and letter case only settles ties."""
    text = exact(value)
    pieces = re.split(r"((?:^-)?\d+(?:\.\d+)?)", text.casefold())
    return [float(piece) if place % 2 else piece for place, piece in enumerate(pieces)], text
