"""What a tree knows of its columns."""

import contextlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np

from graphtree.errors import GraphtreeError, unknown
from graphtree.language import ENGLISH, Language
from graphtree.table import float32
from graphtree.table.grades import skipped_grades
from graphtree.table.retyping import retyped
from graphtree.table.values import Value, date_number, date_text, is_integer, is_missing, plain, spelling
from graphtree.text import exact, is_plain, quoted

Kind = Literal["number", "date", "category", "ordered category", "text"]

# What a condition is itself written with, so that a category that holds it needs quotes.
_CONDITION_WORDS = re.compile(
    r'[,，]|^"(?![^"]+"$)| (or|and) |% of |^(missing|any other|no possible value)$|^anything but '
)
_SHORTEST_RUN = 4  # of ordered categories that is written as `C1 to G5`
_MOST_ROWS_OF_AN_EXERCISE = 50
# With fewer rows for each, the next sample has new categories anyway. A year has 53 weeks, and the US 56 state codes.
_ROWS_OF_A_CATEGORY, _ALWAYS_FEW, _MOST_IN_A_LIST = 20, 20, 60


@dataclass(frozen=True)
class Feature:
    """One column. Each cell is encoded as a float: the number, the date in microseconds, or the
    category's position. NaN is a missing cell or an unseen category. Free text is 0 whatever it says.
    """

    name: str
    kind: Kind
    categories: tuple[Value, ...] = ()
    range: tuple[float, float] | None = None  # the finite training values, encoded
    has_missing: bool = False  # in training
    whole: bool = False  # training held whole numbers, or whole days, only
    utc: bool = False  # training dates had a time zone
    float32: bool = False  # training numbers had single precision; they are encoded as they come, widened or not
    spellings: tuple[tuple[str, Value], ...] = ()  # cells as they were typed, each with the category that it means
    missing_markers: tuple[str, ...] = ()  # cells that mean a missing value
    gap_share: float = 0.0  # of the training rows; 0 also where it is not known
    has_others: bool = False  # training had more categories, which go where new ones go and are not named
    rows: float = field(default=math.inf, compare=False)  # in training; the tree knows them, and not the column's entry

    @property
    def has_categories(self) -> bool:
        return self.kind in ("category", "ordered category")

    @property
    def has_many(self) -> bool:
        """Whether the categories are too many, or too thinly met, to be a fixed list such as a country's states."""
        most = min(max(self.rows / _ROWS_OF_A_CATEGORY, _ALWAYS_FEW), _MOST_IN_A_LIST)
        return self.kind == "category" and (self.has_others or len(self.categories) > most)

    @property
    def is_flag(self) -> bool:
        """Whether training held just 0 and 1."""
        return self.kind == "number" and self.whole and self.range == (0, 1)

    @property
    def is_discrete(self) -> bool:
        """Whether the column holds only whole numbers. A book's x from 1 to 10 is too few to show that."""
        return self.kind == "number" and self.whole and self.rows > _MOST_ROWS_OF_AN_EXERCISE

    @property
    def was_complete(self) -> bool:
        """Whether training is known to have had no missing values, which takes a profile of the column."""
        return not self.has_missing and bool(self.range or self.categories)

    @cached_property
    def codes(self) -> dict[Value, int]:
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def retyped(self) -> dict[str, list[Value]]:
        """The texts that the categories turn into in a column of another type, each with those that do."""
        return retyped(self.categories)

    @cached_property
    def skipped_grades(self) -> dict[str, Value]:
        return skipped_grades(self.categories) if self.kind == "ordered category" else {}

    @cached_property
    def by_text(self) -> dict[str, Value]:
        """The category that each text stands for: its own, its spellings, and the retyped ones that it alone has.

        A grade that an order skips stands for the one before it.
        """
        skipped = self.skipped_grades
        meanings = {text: skipped[str(grades[0])] for text, grades in retyped(list(skipped)).items()}
        meanings |= {text: sources[0] for text, sources in self.retyped.items() if len(sources) == 1}
        meanings |= dict(self.spellings) | {exact(category): category for category in self.categories}
        return {text: category for text, category in meanings.items() if text not in self.missing_markers}

    @cached_property
    def marked_numbers(self) -> list[float]:
        """The numbers, such as -99, or the encoded dates, that mean a missing value."""
        numbers = marked_numbers(self.missing_markers, self.kind)
        return list(dict.fromkeys([*numbers, *map(float32.widened, numbers)])) if self.float32 else numbers

    def means_missing(self, value: Any) -> bool:
        """Whether a cell is missing, or marked so. Only among categories is the empty text a value."""
        if isinstance(value, str):
            return value in self.missing_markers or not (value or self.has_categories)
        return is_missing(value) or (bool(self.marked_numbers) and np.isscalar(value) and value in self.marked_numbers)

    def limit(self, threshold: float) -> float:
        """What to compare an encoded value with, to tell whether it is at most `threshold`."""
        return float32.limit(threshold) if self.float32 else threshold

    def encode(self, value: Any) -> float:
        """One cell as a float."""
        if type(value) is float and self.kind == "number" and not self.missing_markers:
            return value
        if isinstance(value, np.float32) and not self.float32:
            value = float32.decimal(float(value))
        if self.means_missing(value):
            return math.nan
        if self.kind == "text":
            return 0.0
        if self.has_categories:
            category = plain(value, self.name)
            if category in self.codes:
                return self.codes[category]
            for text in (exact(category), spelling(category)):
                if text in self.by_text:
                    return self.codes[self.by_text[text]]
            return math.nan
        try:
            number = date_number(value) if self.kind == "date" else float(value)
        except (TypeError, ValueError, OverflowError):
            wanted = "dates (as text: 2024-01-31)" if self.kind == "date" else "numbers"
            raise GraphtreeError(f"Column {self.name!r} should hold {wanted}, and {value!r} is not one.") from None
        return math.nan if number in self.marked_numbers else number

    def is_skipped(self, value: Any) -> bool:
        """Whether a cell is a grade that only goes with the category that it is encoded as."""
        return bool(self.skipped_grades) and spelling(plain(value, self.name)) in self.skipped_grades

    def decode(self, number: float) -> Value:
        """An encoded value as the graph stores it."""
        if self.has_categories:
            return self.categories[int(number)]
        if self.kind == "text":
            return "filled in"
        if self.kind == "date":
            try:
                return date_text(number, self.utc)
            except OverflowError:
                raise GraphtreeError(
                    f"Column {self.name!r} holds a date outside the years 1 to 9999. Correct it, or make it missing."
                ) from None
        return float32.narrowed(number) if self.float32 else float(number)

    def word(self, category: Value, tr: Language = ENGLISH) -> str:
        """A category as a condition names it: in quotes if it could be misread, or not seen."""
        if not isinstance(category, str):
            return exact(category)
        if (key := (category, tr.code)) not in self._words:  # A tree names each again and again.
            self._words[key] = self._word(category, tr)
        return self._words[key]

    @cached_property
    def _words(self) -> dict[tuple[str, str], str]:
        return {}

    def _word(self, text: str, tr: Language) -> str:
        like_a_run = self.kind == "ordered category" and " to " in text
        like_another = text.startswith('"') and text[1:-1] in self.codes
        misread = like_a_run or like_another or text in self._texts_of_numbers or _CONDITION_WORDS.search(text)
        return quoted(text) if misread or not is_plain(text) or tr.reads_as_condition(text) else text

    def words(self, categories: Iterable[Value], tr: Language = ENGLISH) -> list[str]:
        """Some of the categories, with a long run of ordered ones given by its two ends."""
        if self.kind != "ordered category":
            return [self.word(category, tr) for category in categories]
        codes = sorted(self.codes[category] for category in categories)
        words = []
        for _, members in groupby(enumerate(codes), key=lambda pair: pair[1] - pair[0]):
            run = [self.word(self.categories[code], tr) for _, code in members]
            words += [tr("{low} to {high}", low=run[0], high=run[-1])] if len(run) >= _SHORTEST_RUN else run
        return words

    @cached_property
    def _texts_of_numbers(self) -> set[str]:
        return {exact(category) for category in self.categories if not isinstance(category, str)}

    def to_attributes(self) -> dict[str, Any]:
        """This column's entry in the graph's `features`."""
        attributes: dict[str, Any] = {"name": self.name, "kind": self.kind}
        if self.has_categories:
            attributes["categories"] = list(self.categories)
        else:
            attributes["range"] = self.range and [self.decode(end) for end in self.range]
        if self.gap_share:
            attributes["gap_share"] = self.gap_share
        if self.spellings:
            attributes["spellings"] = dict(self.spellings)
        if self.missing_markers:
            attributes["missing_markers"] = list(self.missing_markers)
        return attributes | {flag: True for flag in FLAGS if getattr(self, flag)}

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], rows: float | None = None) -> "Feature":
        ends = attributes.get("range")
        encode = date_number if attributes["kind"] == "date" else float
        return cls(
            attributes["name"],
            attributes["kind"],
            tuple(attributes.get("categories", ())),
            (encode(ends[0]), encode(ends[1])) if ends else None,
            spellings=tuple(attributes.get("spellings", {}).items()),
            missing_markers=tuple(attributes.get("missing_markers", ())),
            gap_share=attributes.get("gap_share", 0.0),
            rows=rows or math.inf,
            **{flag: bool(attributes.get(flag)) for flag in FLAGS},
        )


FLAGS = ("has_missing", "whole", "utc", "float32", "has_others")
# The keys of a column's entry that tell of its training values.
PROFILE = frozenset({"categories", "range", "spellings", "missing_markers", "gap_share", *FLAGS})


def marked_numbers(markers: Iterable[str], kind: Kind = "number") -> list[float]:
    """The finite numbers among some cells, or for a date column the ISO dates, encoded."""
    numbers = []
    for marker in markers:
        with contextlib.suppress(ValueError, OverflowError):
            numbers.append(date_number(marker) if kind == "date" else float(marker))
    return [number for number in dict.fromkeys(numbers) if math.isfinite(number)]


def find_column(column: Any, names: Sequence[str]) -> str:
    """The name of a column that a user gave by name or position."""
    if str(column) in names:
        return str(column)
    if is_integer(column) and -len(names) <= column < len(names):
        return names[column]
    raise unknown("column", column, names)
