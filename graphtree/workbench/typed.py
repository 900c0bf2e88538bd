"""Numbers, dates and cuts as a person types them, read by the rules that read a file's cells."""

import math
from functools import lru_cache

import numpy as np

from graphtree.errors import GraphtreeError
from graphtree.io.cells import Column, texts
from graphtree.io.dates import read_dates
from graphtree.io.numbers import read_numbers
from graphtree.learning.column_sums import ColumnSums
from graphtree.table import DAY, SECOND
from graphtree.text import exact, printable
from graphtree.workbench.phrases import Words


def typed_number(text: str, words: Words) -> float:
    """A finite number, such as `50,000`, `$20,000` or `20%`. Where either mark will do, the point is the decimal."""
    readings, _ = read_numbers(Column(texts([printable(text.strip())])))
    for mark in ".,":
        if mark in readings and math.isfinite(number := float(readings[mark][0])):
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    raise GraphtreeError(words.say("not_a_number", text=repr(text)))


def typed_count(text: str, words: Words, least: int = 1) -> int:
    """A whole number of at least `least`."""
    number = typed_number(text, words)
    if not isinstance(number, int) or number < least:
        raise GraphtreeError(words.say("not_a_count", text=repr(text), least=least))
    return number


def typed_rows(text: str, words: Words) -> float:
    """A number of rows, or a share of them."""
    if (number := typed_number(text, words)) <= 1e-12:
        raise GraphtreeError(words.say("not_rows", text=repr(text)))
    return number


class CutSpelling:
    """Turns a column's encoded thresholds into text and back.

    In a column of times, a date alone stands for the end of that day, as people mean by "up to 5 March".
    """

    def __init__(self, column: ColumnSums, words: Words) -> None:
        self._feature = feature = column.feature
        self._values = column.values
        self._words = words
        # One preview asks for each cut several times.
        self.threshold = lru_cache(256)(self.threshold)  # type: ignore[method-assign]
        self._rest_of_day = 0  # from midnight to the last moment that the column can hold
        if feature.kind == "date" and not feature.whole:
            self._rest_of_day = DAY - (1 if (column.values % SECOND).any() else SECOND)

    def text(self, threshold: float) -> str:
        feature = self._feature
        if not self._rest_of_day:
            return exact(feature.decode(threshold))
        day, _, time = str(feature.decode(threshold)).partition("T")
        return day if threshold % DAY == self._rest_of_day else f"{day} {time or '00:00:00'}"

    def rounded(self, threshold: float) -> str:
        """The text of a round threshold. Midnight is put as the end of the day before, if a row is that early."""
        is_midnight = self._rest_of_day and not threshold % DAY and threshold > self._values[0]
        return self.text(threshold - DAY + self._rest_of_day if is_midnight else threshold)

    def threshold(self, text: str) -> float:
        feature = self._feature
        if feature.has_categories:
            cut = feature.encode(text)
        else:
            cut = self._date(text) if feature.kind == "date" else self._number(text)
        if not math.isfinite(cut) or cut in feature.marked_numbers:
            raise GraphtreeError(self._words.say("no_cut", text=repr(text), column=repr(feature.name)))
        return cut

    def _number(self, text: str) -> float:
        """`20%` is 0.2, as in a file, unless the column itself counts in per cent."""
        number = typed_number(text, self._words)
        low, high = self._feature.range or (0, 0)
        if text.strip().endswith(("%", "％")):
            points = typed_number(text.strip()[:-1], self._words)
            if high > 1 and low <= points <= high:
                number = points
        return float(number)

    def _date(self, text: str) -> float:
        readings, _ = read_dates(texts([printable(text.strip())]), compact=True)
        dates = {int(dates[0].astype(np.int64)) for dates in readings.values() if not np.isnat(dates[0])}
        if len(dates) != 1:
            raise GraphtreeError(self._words.say("two_dates" if dates else "not_a_date", text=repr(text)))
        return float(dates.pop() + (0 if ":" in text or "：" in text else self._rest_of_day))
