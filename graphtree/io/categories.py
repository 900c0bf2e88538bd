"""Columns of text: their spellings made one, matched to the categories that a tree knows, or put in order."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.errors import GraphtreeError, listing
from graphtree.io.cells import ERRORS, MARKERS, Column, distinct, normalised, text_series, texts
from graphtree.io.dates import read_dates
from graphtree.io.layout import Body
from graphtree.io.numbers import read_numbers
from graphtree.io.options import Options, option
from graphtree.io.spellings import KnownCategories, alike, are_spelt_one_way, has_word, tidy
from graphtree.table import Value, date_number, date_text
from graphtree.text import exact

_SHOWN = 5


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
            canonical[members] = members[0]
        positions = canonical[positions]
        if merged:
            pairs = [f"{_words(values, each[1:])} into {_words(values, each[:1])}" for each in merged[:_SHOWN]]
            advice = f"To keep them apart, pass {option('text_columns', [name])}."
            notes.append(f"Column {name!r}: merged {_some(pairs, len(merged))}. {advice}")
        if apart:
            groups = _some([_words(values, members) for members in apart[:_SHOWN]], len(apart))
            notes.append(f"Column {name!r}: kept these apart, though they look alike: {groups}.")
    return text_series(values.take(pa.array(positions, mask=absent)))


def _words(values: Any, positions: list[int]) -> str:
    return listing(values.take(positions).to_pylist())


def _some(groups: list[str], count: int) -> str:
    return "; ".join(groups) + (f"; and {count - len(groups):,} more" if count > len(groups) else "")


def note_kept_markers(text: dict[str, Column], numbers: list[Column], notes: list[str]) -> None:
    """`NA` among text stays a category. That is worth saying if it means missing elsewhere in the file."""
    kept = {name: set(each.text.filter(each.holds(MARKERS)).unique().to_pylist()) for name, each in text.items()}
    doubtful = {
        marker
        for marker in set().union(*kept.values())
        if marker.lower() not in ("na", "none", "nan", "nat", "missing")
        or marker == "NaN"
        or any(column.holds([marker]).any() for column in numbers)
    }
    if names := [name for name, found in kept.items() if found & doubtful]:
        notes.append(
            f"Kept {listing(sorted(doubtful))} as a category in column {listing(names)}. "
            f"If it means missing, pass {option('missing', sorted(doubtful))}."
        )


def read_known(
    name: str, column: Column, categories: Sequence[Value], options: Options, notes: list[str]
) -> "pd.Series[Any]":
    """Each cell as the tree's own category, in the tree's own type. What the tree never met stays text."""
    raw, positions = distinct(column.raw)
    cells: list[str] = raw.to_pylist()
    words = texts([category for category in categories if isinstance(category, str)])
    known = KnownCategories(categories, any_case=has_word(words))
    found: list[Value | None] = [known.find(cell) for cell in cells]
    unmatched = np.array([value is None for value in found])
    respelt = {}
    for at, other in zip(np.flatnonzero(unmatched), _other_forms(Column(raw.filter(unmatched)), options), strict=True):
        cell = tidy(cells[at])
        if (category := known.find_respelt(cell)) is not None:
            found[at] = respelt[cell] = category
        elif cell and cell not in ERRORS and (len(words) or cell not in MARKERS):
            # Among text, 1.10 is not 1.1.
            forms = [known.find(form) for form in other]
            matches = {each for each in forms if each is not None and (not isinstance(each, str) or "-" in each[1:])}
            found[at] = matches.pop() if len(matches) == 1 else cell
    if respelt:
        pairs = [f"{cell!r} as {category!r}" for cell, category in list(respelt.items())[:_SHOWN]]
        speller = "its order" if options.order.get(name) else "the tree"
        notes.append(f"Column {name!r}: read {_some(pairs, len(respelt))}, as {speller} spells it.")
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
        + [date_text(date_number(each[at])) for each in dates if not np.isnat(each[at])]
        for at in range(len(column.raw))
    ]


def ordered(name: str, column: "pd.Series[Any]", order: Sequence[Value] | None, body: Body) -> "pd.Series[Any]":
    """A column as an ordered category. With no `order`, it keeps the file's, or takes the natural sort order."""
    if column.dtype.kind == "M":
        raise GraphtreeError(f"Column {name!r} holds dates, which are in order already. Leave it out of order.")
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and not column.abs().max() >= 2**53:
        column = column.astype("Int64")  # A gap had made floats of them.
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
