"""Summing measures over a table's rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats, Ints
from graphtree.errors import GraphtreeError, prefixing_errors, unknown
from graphtree.kernels.routing import NodeArrays
from graphtree.kernels.traversal import sum_upward
from graphtree.language import Language
from graphtree.table import Cast, Feature, Value, encode_column
from graphtree.text import exact, visible
from graphtree.tree import Measure, RowParts, TreeView

_LARGEST = 1e140  # Times any weight and any count of rows, it is still a float.


class Measured:
    """Rows with all their columns, features or not, and what each row adds to a measure."""

    def __init__(self, tree: TreeView, rows: Cast) -> None:
        self._tree, self._rows = tree, rows
        self._terms: dict[Measure, list[Floats]] = {}
        self._stacked: tuple[tuple[Measure, ...], Floats] = (), np.empty(0)  # the terms that were last summed
        frame = rows.frame
        in_order = not frame.named and frame.shape[1] == len(tree.features)
        self._positions = {name: place for place, name in enumerate(tree.features if in_order else frame.names)}
        self._others = {str(cells.name): cells for cells in rows.columns.values() if cells.name is not None}
        if rows.target is not None:
            self._others[tree.target] = rows.target

    @property
    def names(self) -> list[str]:
        return list({**self._positions, **self._others})

    def has(self, measure: Measure) -> bool:
        return set(measure.columns) <= set(self.names) and (measure.label is None or self._rows.target is not None)

    def cells(self, name: str) -> "pd.Series[Any]":
        if name not in self.names:
            raise unknown("column", name, self.names)
        self._rows.frame.check_distinct([name])
        return self._rows.frame.column(self._positions[name]) if name in self._positions else self._others[name]

    def numbers(self, name: str) -> Floats:
        """A column, with NaN where it is missing."""
        cells, known = self.cells(name), self._tree.features.get(name)
        for role in ("sample_weight", "frequency"):
            if self._rows.design.names.get(role) == name:
                raise GraphtreeError(f"Column {name!r} is the {role}, so it would count twice. Nodes have its total.")
        numbers, _ = encode_column(cells, known if known and known.kind == "number" else Feature(name, "number"))
        if (wild := np.abs(numbers) >= _LARGEST).any():
            raise GraphtreeError(
                f"Column {name!r} is infinity, or too large, in row {cells.index[wild].tolist()[0]!r}."
            )
        return numbers

    def terms(self, measure: Measure) -> list[Floats]:
        """What each row adds to each of a measure's sums. As in pandas, a missing value adds nothing."""
        if measure not in self._terms:
            with prefixing_errors(f"Measure {measure.name!r}"):
                # With no column, it counts the rows.
                terms = [self.numbers(name) for name in measure.columns] or [np.ones(self._rows.frame.shape[0])]
                if measure.label is not None:
                    terms[0] = np.where(self._is_of(measure.label), terms[0], np.nan)
            if measure.how == "mean":
                terms.append(1.0 - np.isnan(terms[0]))
            weights = self._rows.design.weights
            self._terms[measure] = [np.nan_to_num(term) * (1 if weights is None else weights) for term in terms]
        return self._terms[measure]

    def by_group(self, measures: Iterable[Measure], groups: Ints, count: int) -> dict[Measure, Floats]:
        """Each measure's sums in each of `count` groups of whole rows."""
        return {each: np.column_stack([np.bincount(groups, t, count) for t in self.terms(each)]) for each in measures}

    def by_node(
        self, measures: Iterable[Measure], arrays: NodeArrays, batches: Iterable[RowParts], compiled: bool
    ) -> dict[Measure, Floats]:
        """Each measure's sums at each place in `arrays`, from the parts of the rows at its leaves."""
        from scipy.sparse import csc_array

        if not (measures := tuple(measures)):
            return {}
        if measures != self._stacked[0]:
            self._stacked = measures, np.column_stack([term for each in measures for term in self.terms(each)])
        terms = self._stacked[1]
        sums = np.zeros((len(arrays.column), terms.shape[1]))
        for rows, leaves, shares in batches:
            # One pass for all the sums, which takes a third of the time of a bincount for each.
            at_leaves = csc_array((shares, leaves, np.arange(len(rows) + 1)), (len(sums), len(rows)))
            sums += at_leaves @ (terms if np.array_equal(rows, np.arange(len(terms))) else terms[rows])
        sum_upward[compiled](arrays, sums)
        return dict(
            zip(measures, np.split(sums, np.cumsum([each.width for each in measures])[:-1], axis=1), strict=True)
        )

    def _is_of(self, label: Value) -> Flags:
        tree = self._tree
        classes = Feature(tree.target, "category", tuple(dict.fromkeys([label, *tree.classes])))
        return np.asarray(encode_column(self.cells(tree.target), classes)[0] == 0)


def recorded_measures(tree: TreeView, nodes: Iterable[int]) -> dict[Measure, Floats]:
    """Training's sums, as the nodes hold them."""
    own = [tree.node(node).measures or {} for node in nodes] if tree.measures else []
    return {measure: np.array([each[measure.name] for each in own], np.float64) for measure in tree.measures}


def default_name(measure: Measure, tr: Language) -> str:
    """The name of a measure that a person did not name."""
    first = measure.columns[0] if measure.label is None else f"{measure.columns[0]} ({exact(measure.label)})"
    if measure.how == "ratio":
        return f"{first}/{measure.columns[1]}"
    return tr("total {column}" if measure.how == "sum" else "mean {column}", column=first)


def measure_values(sums: Mapping[Measure, Floats], prefix: str = "") -> dict[str, Floats]:
    """The measures' values, as the columns of a table."""
    return {prefix + measure.name: measure.values(own) for measure, own in sums.items()}


def measure_words(sums: Mapping[Measure, Floats]) -> list[str]:
    """One group's measures, as in `balance 1,200`."""
    return [f"{visible(each.name)} {each.statistic.text(float(each.values(own[0])))}" for each, own in sums.items()]
