"""A figure that people read: its names, and how it is spelt."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from graphtree.language import Language, phrase
from graphtree.text import amount, percent, rounded

# A share as a per cent; a number in the target's unit; a count or a sum; a score to three places; a ratio to two.
Unit = Literal["rate", "number", "amount", "score", "ratio"]
_SPELLINGS: dict[Unit, Callable[[float], str]] = {
    "number": rounded,
    "amount": amount,
    "score": "{:z.3f}".format,
    "ratio": "{:.2f}".format,
}


class Statistic(NamedTuple):
    name: str  # of its column in a DataFrame, or of its attribute
    heading: str  # a phrase
    unit: Unit
    meaning: str = ""  # a phrase, which may hold {event} and {target}
    lower_is_better: bool = False

    def text(self, value: float | None, decimals: int = 1) -> str:
        """A value as it reads. `decimals` are those of a per cent."""
        if value is None or value != value:
            return "-"
        if self.unit == "rate":
            return percent(value, decimals)
        return _SPELLINGS[self.unit](value)

    def words(self, value: float | None, tr: Language, decimals: int = 1) -> str:
        """A value with its name, as in `mean 3.2`."""
        return f"{tr(self.heading)} {self.text(value, decimals)}"


LOW, HIGH = Statistic("low", phrase("95% low"), "number"), Statistic("high", phrase("95% high"), "number")
LIFT = Statistic("lift", phrase("lift"), "ratio")


def size_words(rows: float | None, weight: float | None, tr: Language) -> list[str]:
    """A group's observations and, beside them, its weight if there are weights."""
    words = [] if rows is None else [tr.rows(rows)]
    return [*words, tr("weight {weight}", weight=rounded(weight))] if weight else words
