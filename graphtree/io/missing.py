"""Codes that mean a missing value, such as -999, in every column or in one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphtree.io.cells import Column
from graphtree.io.spellings import tidy
from graphtree.table import marked_numbers, spelling


class MissingCodes:
    """The codes of one reading, by column. Those under None hold for every column."""

    def __init__(self, known: Mapping[str | None, Iterable[Any]], given: Mapping[str | None, Iterable[Any]]) -> None:
        """A tree or a format has `known` codes, which a file need not hold. A `given` one that it lacks is a slip."""
        self.codes: dict[str | None, list[str]] = {}
        for name, codes in known.items():
            self.add(name, codes)
        self._given = [(name, code) for name, codes in given.items() for code in self.add(name, codes)]
        self.named = [name for name in given if name is not None]
        self._met: set[tuple[str | None, str]] = set()

    def add(self, name: str | None, codes: Iterable[Any]) -> list[str]:
        """Add codes to a column, and return those that are new to it."""
        new = [code for code in dict.fromkeys(tidy(str(code)) for code in codes) if code not in self.of(name)]
        self.codes[name] = self.codes.get(name, []) + new
        return new

    def of(self, name: str | None) -> list[str]:
        return self.codes.get(None, []) + self.codes.get(name, [])

    def among(self, name: str, values: Iterable[Any]) -> list[Any]:
        """The values that are codes of a column, where `9`, `9.0` and `"9"` are all one."""
        codes = set(map(spelling, self.of(name)))
        found = [value for value in values if spelling(value) in codes]
        self._met.update((owner, spelling(value)) for owner in (name, None) for value in found)
        return found

    def blanked(self, name: str, column: Column) -> Column:
        """A column with its codes emptied, so that they have no say in what kind of column it is."""
        forms = [form for code in self.of(name) for form in (code, spelling(code), f"{spelling(code)}.0")]
        if not forms or not (found := column.holds(forms)).any():
            return column
        self.add(name, cells := self.among(name, column.text.filter(found).unique().to_pylist()))
        return replace(column, raw=pc.if_else(column.holds(cells), "", column.raw))

    def masked(self, name: str, values: Any) -> Any:
        """A typed column without the numbers, dates or categories that equal a code, however they were written."""
        if isinstance(values.dtype, pd.CategoricalDtype):
            return values.cat.remove_categories(self.among(name, values.cat.categories.astype(str)))
        for code in self.of(name) if values.dtype.kind in "ifM" else ():
            is_date = values.dtype.kind == "M"
            numbers = values.to_numpy("datetime64[us]").view(np.int64) if is_date else values
            if (found := np.isin(numbers, marked_numbers([code], "date" if is_date else "number"))).any():
                self.among(name, [code])
                values = pd.Series(values).mask(found)
        return values

    def notes(self) -> list[str]:
        return [
            f"No cell {'' if name is None else f'of column {name!r} '}holds the missing code {code!r}."
            for name, code in self._given
            if (name, spelling(code)) not in self._met
        ]
