"""What a report is made of, whatever its file type."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphtree.drawing.figures import Figure
from graphtree.language import Language
from graphtree.outcomes.charts import Chart


class Format(NamedTuple):
    """How a number is shown, in text and by a spreadsheet alike."""

    decimals: int = 0
    notation: Literal["f", "%", "e"] = "f"

    @classmethod
    def for_amounts(cls, numbers: Iterable[float]) -> "Format":
        """The largest of them gets four significant digits, and all its whole ones."""
        largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0.0) or 1.0
        return cls(max(3 - math.floor(math.log10(largest)), 0)) if 1e-5 < largest < 1e15 else cls(3, "e")

    @classmethod
    def for_rows(cls, numbers: Iterable[float]) -> "Format":
        """Counts are fractional where rows were divided."""
        return cls(2 if any(number % 1 > 0 for number in numbers) else 0)

    def text(self, number: float) -> str:
        return format(number, f"z,.{self.decimals}{self.notation}")

    def rounded(self, number: float) -> float:
        """The number that `text` shows."""
        return float(self.text(number).replace(",", "").replace("%", "e-2")) if math.isfinite(number) else number

    @property
    def code(self) -> str:
        """Excel's."""
        fraction = "." + "0" * self.decimals if self.decimals else ""
        return {"f": f"#,##0{fraction}", "%": f"0{fraction}%", "e": f"0{fraction}E+00"}[self.notation]


@dataclass(frozen=True)
class Cell:
    """Text, or a number with its format. A number that is not known is a dash."""

    value: str | float | None
    format: Format | None = None
    fill: str | None = None
    depth: int = 0  # how far it is indented, in an outline

    @property
    def is_number(self) -> bool:
        return self.format is not None and isinstance(self.value, int | float) and math.isfinite(self.value)

    def __str__(self) -> str:
        if self.format is None:
            return str(self.value)
        return self.format.text(float(self.value or 0)) if self.is_number else "–"


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Cell]
    wraps: bool = False  # it takes the width that the other columns leave
    has_bars: bool = False  # each cell, a share, is also drawn as a bar

    @property
    def heading_pieces(self) -> list[str]:
        """The lines into which it may be wrapped, to keep the column narrow."""
        return textwrap.wrap(self.heading, 8, break_long_words=False)

    @property
    def holds_numbers(self) -> bool:
        return any(cell.format for cell in self.cells)


@dataclass(frozen=True)
class Table:
    """The first column names the rows, and stays in sight however many follow."""

    columns: Sequence[Column]
    has_total: bool = False  # its last row

    @property
    def deepest(self) -> int:
        """The greatest indent, which is 0 unless the table is an outline."""
        return max(cell.depth for column in self.columns for cell in column.cells)

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Charts:
    """Charts that stand side by side."""

    charts: Sequence[Chart]


@dataclass(frozen=True)
class Text:
    text: str
    role: Literal["point", "note", "heading", "code"] = "point"


@dataclass(frozen=True)
class Picture:
    figure: Figure
    description: str
    is_upright: bool = False  # it needs a sheet that is taller than wide


Block = Text | Table | Charts | Picture


@dataclass(frozen=True)
class Section:
    """A part of a report, which in a workbook is a sheet. Its title is never a user's text."""

    title: str
    blocks: Sequence[Block] = field(default_factory=list)

    @property
    def is_upright(self) -> bool:
        return any(isinstance(block, Picture) and block.is_upright for block in self.blocks)


@dataclass(frozen=True)
class Document:
    """A whole report. Its text holds no control characters but the line breaks of code."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    language: Language
