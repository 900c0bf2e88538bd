"""Dates as people type them."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphtree.arrays import Flags, Ints
from graphtree.io.cells import Texts, distinct, mask, matching, normalised, texts
from graphtree.table import date_number, date_text

Dates = NDArray[np.datetime64]

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:size] for name in _MONTH_NAMES.split() for size in (3, 4, 9)]  # three spellings of each
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"(?P<year>[12]\d{3}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:t|,? +|, at )(?P<early>上午|下午)? ?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<ahead>[+-]\d\d?)(?::?(?P<and_minutes>\d\d))?)?)?"
)
_SPELLINGS = [
    rf"(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d){_TIME}",
    rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?) ?[日号일.]?{_TIME}",
    rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_ANY_YEAR}{_TIME}",
    rf"(?P<first>\d\d?)\. ?(?P<other>\d\d?)\. ?{_YEAR}{_TIME}",
    rf"(?P<first>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d){_TIME}",
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_ANY_YEAR}{_TIME}",
    rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
    rf"{_NAME},?[-/ ]{_YEAR}",
    rf"{_YEAR}[-/年](?P<month>0?[1-9]|1[0-2])月?",
]
# 20240131 is a number unless a tree knows the column as dates.
_COMPACT = rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d){_TIME}"
_YEAR_FIRST = rf"(?P<year>\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_ROUGHLY = r".{0,24}\d\d.{0,48}"
SHORT_YEAR = r"\d\d?[-/. ]?(?:\d\d?|\pL+)[-/. ]?\d\d(?: .*)?"


def read_dates(cells: Texts, compact: bool = False, year_first: bool | None = None) -> tuple[dict[bool, Dates], Flags]:
    """The cells read day first and month first, NaT where that gives no date, and which have a time zone."""
    if matching(cells[:50], _ISO).all() and not mask(pc.starts_with(cells, "0000")).any():
        with suppress(pa.ArrowInvalid):  # Another spelling, or a day such as 30 February: the general way finds which.
            dates = pc.cast(cells, pa.timestamp("us")).to_numpy()
            return {True: dates, False: dates}, np.zeros(len(cells), bool)
    values, positions = distinct(cells)
    values = pc.ascii_lower(normalised(values, "NFKC"))
    readings = {order: np.full(len(values), "NaT", "datetime64[us]") for order in (True, False)}
    zoned = np.zeros(len(values), bool)
    left = np.flatnonzero(matching(values, _ROUGHLY))
    for spelling in [_YEAR_FIRST] * bool(year_first) + _SPELLINGS + [_COMPACT] * compact:
        if len(left) and (fits := matching(values.take(left), spelling)).any():
            rows, left = left[fits], left[~fits]
            found = pc.extract_regex(values.take(rows), f"^{spelling}$")
            parts = {part.name: found.field(part.name) for part in found.type}
            for order, dates in readings.items():
                dates[rows] = _moments(parts, order)
            zoned[rows] = matching(parts["zone"], ".+") if "zone" in parts else False
    return {order: dates[positions] for order, dates in readings.items()}, zoned[positions]


def _moments(parts: dict[str, Texts], day_first: bool) -> Dates:
    year = _integers(parts["year"])
    year += np.where(matching(parts["year"], r"\d\d"), np.where(year < 50, 2000, 1900), 0)
    if "first" in parts:
        day, month = (_integers(parts[name]) for name in ("first", "other")[:: 1 if day_first else -1])
    else:
        day = _integers(parts["day"]) if "day" in parts else np.ones_like(year)
        named = pc.index_in(parts["name"], texts(_MONTHS)).to_numpy() // 3 + 1 if "name" in parts else None
        month = _integers(parts["month"]) if named is None else named
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    moments: Dates = days.astype("datetime64[us]")
    if "hour" in parts:
        microseconds, on_clock = _time_of_day(parts)
        moments, valid = moments + microseconds, valid & on_clock
    moments[~valid] = np.datetime64("NaT", "us")
    return moments


def _time_of_day(parts: dict[str, Texts]) -> tuple[Ints, Flags]:
    hour, minute, second = (_integers(parts[name]) for name in ("hour", "minute", "second"))
    valid = (hour < 24) & (minute < 60) & (second < 60)
    morning = matching(parts["half"], "am") | matching(parts["early"], "上午")
    afternoon = matching(parts["half"], "pm") | matching(parts["early"], "下午")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    behind = matching(parts["ahead"], "-.*")
    offset = _integers(pc.ascii_ltrim(parts["ahead"], "+-")) * 60 + _integers(parts["and_minutes"])
    seconds = (hour * 60 + minute + np.where(behind, offset, -offset)) * 60 + second
    return seconds * 1_000_000 + _integers(pc.ascii_rpad(parts["fraction"], 6, "0")), valid


def _integers(digits: Texts) -> Ints:
    """A part that was left out is 0."""
    return np.array(pc.cast(pc.ascii_lpad(digits, 1, "0"), pa.int64()).to_numpy(), np.int64)


def iso(date: np.datetime64) -> str:
    return date_text(date_number(date))
