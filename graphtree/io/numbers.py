"""Numbers as people type them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphtree.arrays import Flags, Floats
from graphtree.io.cells import FIGURES, MARKERS, Column, Texts, among, distinct, joined, mask, matching, normalised

# Leading zeros, more digits than a float keeps, or a telephone's country prefix.
CODE = r"0\d+|-?\d{16,}|\+\d{10,}"
CURRENCY = r"[$€£¥₹₩₽]|[A-Z]{1,2}\$|USD|EUR|GBP|CNY|RMB|CHF"
_BARE = r"-?(?:0|[1-9]\d{0,8})(?:\.\d+)?(?:[eE][-+]?\d+)?"  # no code, and no unit
_BATCH_CELLS = 1_000_000
_UNIT = r"[%‰°\pL$€£¥₹₩₽][\pL°/.23]{0,11}"
_WITH_UNIT = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<number>[-+(]?[\d.,' ]*\d)"
    rf" ?(?P<after>{_UNIT})?(?P<end>[-)]?)$"
)


def _spelling(mark: str) -> str:
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:{each}\d{{3}})+" for each in (group, " ", "'"))
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}" if mark == "." else grouped
    return rf"[+-]?(?:(?:\d+|{grouped}|{lakhs})(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"


_SPELLINGS = {mark: _spelling(mark) + "|[+-]?(?i:inf|infinity)" for mark in ".,"}


def read_numbers(
    column: Column, skipped: Flags | None = None, mark: str | None = None
) -> tuple[dict[str, Floats], str]:
    """The cells read with each decimal mark, NaN where that gives no number, and the unit that they carry."""
    wanted = column.filled if skipped is None else column.filled & ~skipped
    known = np.full(len(wanted), np.nan)
    if column.numbers is not None:
        known = np.where(wanted, column.numbers, np.nan)
        wanted = wanted & np.isnan(known)
    cells = column.text if wanted.all() else column.text.filter(wanted)
    found, unit = _read_plain(column if cells is column.raw else Column(cells)), ""
    if not found or (mark and mark not in found):
        values, positions = distinct(cells)
        values, unit = _without_unit(normalised(values, "NFKC"), bare_too=not np.isnan(known).all())
        found = {mark: _read(values, mark)[positions] for mark in ".,"}
        if unit == "%":
            found = {mark: _hundredths(numbers) for mark, numbers in found.items()}
    if wanted.all():
        return found, unit
    readings = {mark: known.copy() for mark in found}
    for mark, numbers in found.items():
        readings[mark][wanted] = numbers
    return readings, unit


def any_numbers(column: Column) -> Floats:
    """The cells as numbers, by whichever decimal mark reads more of them."""
    return min(read_numbers(column)[0].values(), key=lambda numbers: np.isnan(numbers).sum())


def _read_plain(column: Column) -> dict[str, Floats]:
    """The usual column, with no thousands separators or units, at full speed. Nothing for any other."""
    cells = column.raw
    mark, other = ",." if ord(",") in column.alphabet else ".,"
    # Arrow is slow to fail, so a few cells go first.
    if not column.has_only(FIGURES.replace(other, "")) or not matching(cells[:50], _SPELLINGS[mark]).all():
        return {}
    try:
        numbers = _cast(pc.replace_substring(cells, ",", ".") if mark == "," else cells)
    except pa.ArrowInvalid:
        return {}
    if ord(mark) not in column.alphabet:
        return {".": numbers, ",": numbers}
    return {} if matching(cells[:50], _SPELLINGS[other]).all() else {mark: numbers}


class BareColumn(NamedTuple):
    """A column of numbers that raise no doubt."""

    values: Any
    has_point: bool
    markers: list[str]  # the likes of `NA` in it


def read_bare_columns(columns: Sequence[Column]) -> dict[int, BareColumn]:
    """The bare columns, by position. Their cells go through Arrow together, as a call for each would cost far more."""
    if len(columns) > (step := _BATCH_CELLS // len(columns[0].raw)):
        batches = {first: read_bare_columns(columns[first : first + step]) for first in range(0, len(columns), step)}
        return {first + at: column for first, batch in batches.items() for at, column in batch.items()}
    cells, shape = pa.concat_arrays([column.raw for column in columns]), (len(columns), len(columns[0].raw))
    is_number = matching(cells, _BARE)
    numbers = np.full(len(cells), np.nan)
    numbers[is_number] = _cast(cells if is_number.all() else cells.filter(is_number))
    others = cells.take(places := np.flatnonzero(~is_number))
    is_bare: Any = is_number.reshape(shape).any(axis=1)
    is_bare[places[~among(others, ["", *MARKERS])] // shape[1]] = False
    has_point: Any = (mask(pc.match_substring(cells, ".")) & is_number).reshape(shape).any(axis=1)
    heads = np.arange(len(cells)).reshape(shape)[:, :20]
    may_group = matching(cells.take(heads.ravel()), _SPELLINGS[","]).reshape(heads.shape) | ~is_number[heads]
    is_bare &= ~(has_point & may_group.all(axis=1))
    values = narrowest(numbers.reshape(shape))
    found = {at: BareColumn(values[at], has_point[at], []) for at in np.flatnonzero(is_bare).tolist()}
    for marker in sorted(MARKERS.intersection(others.unique().to_pylist())):
        for at in found.keys() & (places[among(others, [marker])] // shape[1]).tolist():
            found[at].markers.append(marker)
    return found


def narrowest(columns: Floats) -> list[Any]:
    """Each row of a 2-D array, as integers if its numbers are all whole."""
    are_whole = ((columns == np.floor(columns)) & (np.abs(columns) < 2**53)).all(axis=1)
    return [each.astype(np.int64) if is_whole else each for each, is_whole in zip(columns, are_whole, strict=True)]


def _without_unit(cells: Texts, bare_too: bool) -> tuple[Texts, str]:
    """Take off a currency sign, or a unit that every number has. `5k` among bare numbers is no unit."""
    for typed, meant in (("[−–]", "-"), ("’", "'"), ("∞", "inf")):
        cells = pc.replace_substring_regex(cells, typed, meant)
    cells = _signed(cells, bare_too)
    shaped = matching(cells, _WITH_UNIT)
    if not (shaped & ~matching(cells, r"[-+\d.,' ]*")).any():
        return cells, ""
    sign, before, number, after, end = pc.extract_regex(cells.filter(shaped), _WITH_UNIT).flatten()
    counts = Counter((units := joined(before, after)).to_pylist())
    unit = max(counts, key=lambda each: (each != "", counts[each]))
    if not re.fullmatch(CURRENCY, unit) and (bare_too or "" in counts):
        return cells, ""
    bare = pc.if_else(pc.equal(units, unit), joined(sign, number, end), cells.filter(shaped))
    return _signed(pc.replace_with_mask(cells, pa.array(shaped), bare), bare_too), unit


def _signed(cells: Texts, bare_too: bool) -> Texts:
    """Accountants' negatives, `(5)` and `5-`. On their own such cells may be labels, like `(1)` and `(2)`."""
    if not bare_too and not matching(cells, r"[\d.,' ]*\d").any():
        return cells
    return pc.replace_substring_regex(cells, r"^(?:\(([\d.,' ]+)\)|([\d.,' ]+)-)$", r"-\1\2")


def _read(cells: Texts, mark: str) -> Floats:
    valid = matching(cells, _SPELLINGS[mark])
    digits = pc.replace_substring_regex(cells.filter(valid), "[ ',]" if mark == "." else "[ '.]", "")
    numbers = np.full(len(cells), np.nan)
    numbers[valid] = _cast(pc.replace_substring(digits, ",", "."))
    return numbers


def _cast(cells: Texts) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()).to_numpy(), float)


def _hundredths(numbers: Floats) -> Floats:
    """Per cents as shares. By way of text, 0.7% is the float that `0.007` is; dividing would miss it by a bit."""
    with np.errstate(under="ignore"):
        values, positions = np.unique(numbers / 100, return_inverse=True)
    return np.array([float(f"{value:.15g}") for value in values])[positions]
