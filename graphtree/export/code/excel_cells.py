"""Values and tests on one cell, in a formula that gives the same in Excel and LibreOffice.

A sheet compares text without case, takes an empty cell for 0, keeps 15 digits of a typed number, and calls numbers
equal that agree that far. Each test here is written around those.
"""

import contextlib
import datetime as dt
import math
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from graphtree.errors import GraphtreeError
from graphtree.export.code.walk import aliases
from graphtree.table import Feature, Value, date_text
from graphtree.text import exact, printable

_MOST_ARGUMENTS = 254
_PIECE = 127  # A text in a formula may have 255 UTF-16 units, and a character takes up to two.
_FIRST_DATE = dt.datetime(1900, 3, 1)  # Before it Excel counts a leap day that never was.
_TRUTHS = ("true", "false")
# Where a file's writer or reader would take a piece of text for a function, a range or an escape.
_MISREAD = re.compile(r"(?<=[A-Z0-9])(?=\()|(?<=:)(?=\.)|(?<=\.)(?=:)|(?<=_x)(?=[0-9A-Fa-f]{4}_)")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What a sheet may take for money, a share, a date or a time: `$5`, `10%`, `1-4`, `Jan-24`, `3 PM`, `1月`.
_AMOUNT = re.compile(rf"(?i)(?:[-+.,:/%()' \d$€£¥￥年月日]|\de(?=[-+\d])|[ap]m\b|{_MONTH}){{1,40}}")


def rounded(number: float) -> str:
    """A number, to the 15 digits that a sheet keeps."""
    return f"{number:.15G}" if abs(number) > 1e-307 else "0"


def is_short(number: float) -> bool:
    return abs(number) < 1e308 and float(rounded(number)) == number


def literal(value: Value) -> str:
    """The only way by which a user's text gets into the formula."""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        if not is_short(value):
            raise GraphtreeError(f"a sheet keeps 15 digits of a number, too few for {value!r}. Make it text.")
        return rounded(value)
    if re.search("[\0\ud800-\udfff\ufffe\uffff]", value):
        raise GraphtreeError(f"a sheet cannot hold the text {value!r}.")
    pieces = []
    for is_seen, group in groupby(value, lambda char: printable(char) == char):
        run = "".join(group)
        if is_seen:
            parts = [part[at : at + _PIECE] for part in _MISREAD.split(run) for at in range(0, len(part), _PIECE)]
            pieces += ['"' + part.replace('"', '""') + '"' for part in parts]
        else:
            pieces += [f"{'CHAR' if char.isascii() else 'UNICHAR'}({ord(char)})" for char in run]
    return "&".join(pieces) or '""'


def joined(function: str, tests: Sequence[str]) -> str:
    """OR or AND of any number of tests."""
    while len(tests) > _MOST_ARGUMENTS:
        tests = [joined(function, tests[:_MOST_ARGUMENTS]), *tests[_MOST_ARGUMENTS:]]
    return tests[0] if len(tests) == 1 else f"{function}({','.join(tests)})"


class Cell:
    """The cell that holds a column."""

    def __init__(self, feature: Feature, reference: str) -> None:
        self._feature = feature
        self._cell = reference

    @cached_property
    def is_missing(self) -> str:
        """The test for a missing value, in a column that has no categories."""
        feature = self._feature
        tests = [f'{self._cell}=""', *self._is_text([marker for marker in feature.missing_markers if marker])]
        for number in feature.marked_numbers:
            if feature.kind == "date":
                tests += self._is_moment(_moment(number))
            elif not _reads_as(number, feature.missing_markers):
                tests.append(self._is_number(number))
        return f"IFNA({joined('OR', tests)},1)"

    @property
    def is_readable(self) -> str | None:
        """Text among numbers or dates must be of a form that every locale reads alike.

        A number among categories that a sheet may have retyped must stand for just one of them.
        """
        cell = self._cell
        if self._doubtful:
            meanings = self._meanings_of_number()
            return f"IF(ISNUMBER({cell}),{meanings}=1,TRUE)" if meanings else f"NOT(ISNUMBER({cell}))"
        if self._feature.kind == "number":
            form = f'{cell}+0&""={cell}'
        elif self._feature.kind == "date":
            form = f'AND(MID({cell},5,1)&MID({cell},8,1)="--",LEN({cell})<20)'
        else:
            return None
        return f"IF(OR(ISNONTEXT({cell}),{self.is_missing}),TRUE,{form})"

    def is_at_most(self, limit: float) -> str:
        """The test against a threshold, for a cell that is not missing."""
        if self._feature.kind == "date":
            moment = _moment(limit)
            if moment < _FIRST_DATE or moment.microsecond % 1000:
                raise GraphtreeError(
                    f"a sheet has dates from March 1900, to the millisecond, and the tree cuts at {date_text(limit)}."
                )
            return self._against(moment, "<=")
        if limit in (-sys.float_info.max, sys.float_info.max):  # These part off an infinity, which no cell holds.
            return literal(limit > 0)
        if not limit:
            return f"{self._cell}+0<=0"
        if not 1e-280 < abs(limit) < 1e307:
            raise GraphtreeError(f"the threshold {exact(limit)} is beyond the range of a sheet's numbers.")
        # Taking a number close by from both sides is exact, and brings the 16th and 17th digits within the 15.
        near = float(f"{limit:.3e}")
        if abs(near - limit) < 1e-9 * abs(limit):
            near = float(f"{limit * 0.9993:.3e}")
        less = f"{'-' if near > 0 else '+'}{rounded(abs(near))}"
        if is_short(limit):
            return f"{self._cell}{less}<={rounded(limit)}{less}"
        half_step = (math.nextafter(limit, math.inf) - limit) / 2
        return f"{self._cell}{less}<={rounded(limit - near + half_step)}"

    def is_among(self, categories: Sequence[Value]) -> str:
        cells = [cell for category in categories for cell in self._cells_of(category)]
        amounts = [category for category in categories if category in self._amounts]
        texts = [cell for cell in cells if isinstance(cell, str)]
        tests = []
        for truth in _TRUTHS:
            if truth in texts and all(text in texts for text in self._feature.by_text if text.lower() == truth):
                texts = [text for text in texts if text.lower() != truth]
                tests.append(f'LOWER({self._cell})="{truth}"')
        tests += self._is_text(texts)
        tests += [f"AND(ISLOGICAL({self._cell}),{self._cell}={literal(cell)})" for cell in cells if type(cell) is bool]
        tests += self._as_numbers([cell for cell in cells if isinstance(cell, str) or not _reads_as(cell, texts)])
        if amounts:
            tests.append(f"IF(ISNUMBER({self._cell}),{self._times_typed(amounts)}>0)")
        return f"IFNA({joined('OR', tests)},{int('#N/A' in texts)})"

    def _as_numbers(self, cells: Sequence[Value]) -> list[str]:
        """Tests for the numbers that these cells are, or become in every locale."""
        tests = []
        for cell in cells:
            if isinstance(cell, str):
                tests += self._is_retyped(cell)
            elif not isinstance(cell, bool) and abs(cell) < 1e15:
                tests.append(self._is_number(cell))
        return list(dict.fromkeys(tests))

    @cached_property
    def _doubtful(self) -> list[str]:
        """The categories that a sheet, in some locale, may turn into a number that is not known here."""
        return [
            category
            for category in self._feature.categories
            if isinstance(category, str)
            and re.search(r"\d", category)
            and not self._as_numbers([category, *self._aliases[category]])
        ]

    @cached_property
    def _amounts(self) -> list[str]:
        return list(filter(_AMOUNT.fullmatch, self._doubtful))

    def _times_typed(self, amounts: Sequence[Value]) -> str:
        """How many of these texts give the cell's number. COUNTIF reads each as the sheet reads what is typed."""
        criteria = ",".join(f'"={text}"' for text in amounts)
        if len(amounts) == 1:
            return f"COUNTIF({self._cell},{criteria})"
        return f"SUMPRODUCT(COUNTIF({self._cell},{{{criteria}}}))"

    def _meanings_of_number(self) -> str:
        """How many categories, or missing values, the cell's number could stand for."""
        feature = self._feature
        groups: list[Sequence[Value]] = [
            feature.marked_numbers,
            *([own, *self._aliases[own]] for own in feature.categories),
        ]
        counts = [f"({joined('OR', tests)})" for group in groups if (tests := self._as_numbers(group))]
        return "+".join([*counts, *([self._times_typed(self._amounts)] if self._amounts else [])])

    def _cells_of(self, category: Value) -> list[Value]:
        literal(category)  # It refuses one that no cell can hold.
        cells = [category, *self._aliases[category]]
        if "" in cells:
            raise GraphtreeError(
                "a sheet cannot tell the empty text from a gap, and the tree does. Name that category."
            )
        return cells

    @cached_property
    def _aliases(self) -> dict[Value, list[Value]]:
        found = defaultdict(list)
        widened = [f"{text}.0" for text in self._feature.by_text]
        for cell, category in aliases(self._feature, [*widened, "True", "TRUE", "False", "FALSE"]):
            found[category].append(cell)
        return found

    def _is_text(self, texts: Sequence[str]) -> list[str]:
        """An array holds only plain literals."""
        literals = [literal(text) for text in texts]
        plain = [each for each in literals if re.fullmatch('"(?:[^"]|"")*"', each)]
        tests = [f"EXACT({self._cell},{each})" for each in literals if each not in plain]
        if len(plain) > 1:
            tests.append(f"OR(EXACT({self._cell},{{{','.join(plain)}}}))")
        elif plain:
            tests.append(f"EXACT({self._cell},{plain[0]})")
        return tests

    def _is_number(self, number: float) -> str:
        if not is_short(number):
            return f"ABS(N({self._cell})/{rounded(number)}-1)<1E-14"
        return f"{self._cell}={rounded(number)}" if number else f"AND(ISNUMBER({self._cell}),{self._cell}=0)"

    def _is_retyped(self, text: str) -> list[str]:
        """A sheet turns `2024-01-31` and `08:30:00` into numbers as they are typed."""
        with contextlib.suppress(ValueError):
            if re.fullmatch(r"\d\d:\d\d:\d\d", text):
                seconds = _seconds(dt.time.fromisoformat(text))
                return [f"IF(ISNUMBER({self._cell}),ROUND({self._cell}*86400,3)={seconds})"]
            if re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d)?", text) and not text.endswith("T00:00:00"):
                return self._is_moment(dt.datetime.fromisoformat(text))
        return []

    def _is_moment(self, moment: dt.datetime) -> list[str]:
        return [f"IF(ISNUMBER({self._cell}),{self._against(moment, '=')})"] if moment >= _FIRST_DATE else []

    def _against(self, moment: dt.datetime, sign: str) -> str:
        """The cell, compared with a moment. DATE serves a workbook that counts from 1904 too."""
        day = f"DATE({moment.year},{moment.month},{moment.day})"
        return f"ROUND(({self._cell}-{day})*86400,3){sign}{_seconds(moment.time())}"


def _moment(encoded: float) -> dt.datetime:
    return dt.datetime.fromisoformat(date_text(encoded))


def _seconds(time: dt.time) -> str:
    return rounded(time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6)


def _reads_as(number: float, texts: Sequence[str]) -> bool:
    """Whether EXACT, which turns a number into text, matches it with one of these in every locale."""
    return abs(number) < 1e9 and number == int(number) and str(int(number)) in texts
