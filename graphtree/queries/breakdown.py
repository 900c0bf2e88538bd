"""A small table of figures, which can be read as a DataFrame or as text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray

from graphtree.language import Language, phrase
from graphtree.outcomes import Statistic, size_columns
from graphtree.text import printable

SHARE = Statistic("share", phrase("share"), "rate")
_SIZES = {
    "rows": Statistic("rows", phrase("rows"), "amount"),
    "weight": Statistic("weight", phrase("weight"), "number"),
}
Figures = dict[Statistic, NDArray[Any]]


class Breakdown(NamedTuple):
    """A table of figures by key. Its headings, and those of its figures, are in the reader's language already."""

    keys: "pd.Index[Any]"
    heading: str
    labels: Sequence[str]  # the keys, as they read
    figures: Figures

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({figure.name: values for figure, values in self.figures.items()}, self.keys)

    def named(self, name: str) -> NDArray[Any]:
        return next(values for figure, values in self.figures.items() if figure.name == name)

    def without(self, *names: str) -> "Breakdown":
        return self._replace(figures={each: own for each, own in self.figures.items() if each.name not in names})

    def words(self) -> list[list[str]]:
        """The headings, and then each row."""
        columns = [[figure.heading, *map(figure.text, own.tolist())] for figure, own in self.figures.items()]
        return [[*map(printable, row)] for row in zip([self.heading, *self.labels], *columns, strict=True)]

    def text(self) -> str:
        headings, *rows = self.words()
        return table_text(pd.DataFrame(rows, columns=headings), index=False)


def size_figures(sums: NDArray[Any], is_weighted: bool, tr: Language) -> Figures:
    return {worded(_SIZES[name], tr): sizes for name, sizes in size_columns(sums, is_weighted).items()}


def worded(figure: Statistic, tr: Language) -> Statistic:
    return figure._replace(heading=tr(figure.heading))


def table_text(table: pd.DataFrame, index: bool = True) -> str:
    with pd.option_context("display.unicode.east_asian_width", True):
        return "\n".join(line.rstrip() for line in table.to_string(index=index).splitlines())
