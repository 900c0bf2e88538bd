"""The tree as one spreadsheet formula: nested IFs or, if it divides rows, a sum of its leaves by their shares."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing, prefixing_errors, warn
from graphtree.export.code.excel_cells import Cell, joined, literal, rounded
from graphtree.export.code.walk import Decision, Place, Way, written
from graphtree.export.leaf_values import LeafColumn, prediction_column, probability_columns
from graphtree.outcomes import TIE, find_class
from graphtree.tree import Tree

MOST_CHARACTERS = 8_192
MOST_LEVELS = 64
_LONGEST_CHAIN = 8  # Past this many branches one CHOOSE takes the place of an IF for each, which would nest.
_MOST_CHOICES = 30  # of LibreOffice's CHOOSE
_REFERENCE = re.compile(r"\$?[A-Z]{1,3}\$?[1-9][0-9]{0,6}")
_INSTEAD = "Prune the tree, or write it as Python, JavaScript or SQL."


def to_formula(tree: Tree, cells: Mapping[Any, str] | None, probability: Any) -> str:
    """The formula for the prediction or, if `probability` is a class, for its probability."""
    if probability is None:
        column = prediction_column(tree)
    else:
        column = probability_columns(tree)[tree.classes.index(find_class(probability, tree.classes))]
    places = _places_by_header(tree) if cells is None and not tree.positional else {}
    # INDEX over the row would include the formula's own cell.
    references = {name: f"OFFSET($A2,0,{place}-1)" for name, place in places.items()}
    references = references or (_in_order(tree) if cells is None else _as_given(tree, cells))
    formula = Excel(tree, column, references, list(places.values())).formula()
    # As in a tree that ranks rows by a rare event's rate.
    if column.output is None and len(tree.leaves) > 1 and len(set(column.values.values())) == 1:
        only = column.values[tree.leaves[0]]
        warn(f"Every leaf predicts {only!r}, so the formula gives only that. Ask for a class's probability.")
    return formula


class Excel:
    """Writes the formula for one of the leaves' values. `places` are the searches for headers in `references`."""

    def __init__(self, tree: Tree, column: LeafColumn, references: Mapping[str, str], places: Sequence[str] = ()):
        self._tree, self._column, self._places = tree, column, places
        self._cells = {feature.name: Cell(feature, references[feature.name]) for feature in tree.tested}
        self._weighs_classes = tree.divides_rows and column.output is None
        if self._weighs_classes and column.name != "prediction":
            raise GraphtreeError(f"This tree divides rows among its leaves, so no formula gives a row's {column.name}.")

    def formula(self) -> str:
        formula = written(self._tree, self)
        if self._weighs_classes:
            formula = self._least_costly(formula)
        # A header that is not found gives #N/A, which would otherwise pass for a missing value.
        if checks := [*self._places, *(check for cell in self._cells.values() if (check := cell.is_readable))]:
            formula = f"IF({joined('AND', checks)},{formula},NA())"
        formula = self._within_length(f"={formula}")
        if (levels := _levels(formula)) > MOST_LEVELS:
            raise GraphtreeError(f"The formula nests {levels} levels, and Excel allows {MOST_LEVELS}. {_INSTEAD}")
        return formula

    def leaf(self, place: Place) -> str:
        tree, value = self._tree, self._column.values[place.node]
        if value is None:
            return '""'
        if self._column.output is not None:
            return rounded(float(value))
        if not self._weighs_classes:
            with prefixing_errors(f"Node {place.node}"):
                return literal(value)
        costed = np.array(tree.outcome.votes(tree.node(place.node))) * tree.decision_costs / max(tree.decision_costs)
        if len(costed) == 2:  # The first class's lead is all that counts.
            return rounded(costed[0] - costed[1] * (1 - TIE))
        return f"{{{','.join(map(rounded, costed))}}}"

    def decision(self, decision: Decision, below: list[str]) -> str:
        with prefixing_errors(f"Node {decision.place.node}, on column {decision.feature.name!r}"):
            formula = self._divided(decision, below) if decision.divides else self._whole(decision, below)
        return self._within_length(formula)

    def _whole(self, decision: Decision, below: list[str]) -> str:
        first = decision.ways[0]
        if len(below) == 2 and first.is_interval:
            missing = int(first.missing_share)
            return f"IF(IF({self._unlisted(decision)},{missing},{self._lists(decision, first)}),{below[0]},{below[1]})"
        cases = [(way, text) for way, text in zip(decision.ways, below, strict=True) if not way.missing_share]
        [rest] = [text for way, text in zip(decision.ways, below, strict=True) if way.missing_share]
        cases = [(way, text) for way, text in cases if way.lists_values]
        tests = [self._lists(decision, way) for way, _ in cases]
        if not decision.feature.has_categories:
            tests = [f"IF({self._unlisted(decision)},0,{test})" for test in tests]
        size = 1 if len(cases) <= _LONGEST_CHAIN else _MOST_CHOICES - 1
        for start in reversed(range(0, len(cases), size)):
            texts = [text for _, text in cases[start : start + size]]
            if len(texts) == 1:
                rest = f"IF({tests[start]},{texts[0]},{rest})"
            else:
                position = "".join(f"+{number}*({test})" for number, test in enumerate(tests[start : start + size], 1))
                rest = f"CHOOSE(1{position},{rest},{','.join(texts)})"
            self._within_length(rest)
        return rest

    def _divided(self, decision: Decision, below: list[str]) -> str:
        unlisted = self._unlisted(decision)
        terms = []
        for way, text in zip(decision.ways, below, strict=True):
            terms.append(f"IF({unlisted},{rounded(way.missing_share)},{self._lists(decision, way)})*{text}")
            self._within_length("".join(terms))
        return f"({'+'.join(terms)})"

    def _lists(self, decision: Decision, way: Way) -> str:
        """Whether a way lists the cell's value. In a column without categories, the cell must not be missing."""
        cell = self._cells[decision.feature.name]
        if not way.is_interval:
            return cell.is_among(way.categories) if way.categories else "FALSE"
        tests = [] if way.low is None else [f"NOT({cell.is_at_most(way.low)})"]
        tests += [] if way.high is None else [cell.is_at_most(way.high)]
        return joined("AND", tests or ["TRUE"])

    def _unlisted(self, decision: Decision) -> str:
        cell = self._cells[decision.feature.name]
        return f"NOT({cell.is_among(decision.listed)})" if decision.feature.has_categories else cell.is_missing

    def _least_costly(self, blend: str) -> str:
        with prefixing_errors("The classes"):
            labels = [literal(label) for label in self._tree.classes]
        if len(labels) == 2:
            return f"IF({blend}>=0,{labels[0]},{labels[1]})"
        if len(labels) > _MOST_CHOICES:
            raise GraphtreeError(f"A formula can weigh {_MOST_CHOICES} classes, not {len(labels):,}. {_INSTEAD}")
        # Counting down, so that the highest number is the first class. SUMPRODUCT makes older versions use arrays.
        numbers = ",".join(map(str, range(len(labels), 0, -1)))
        best = f"SUMPRODUCT(MAX(({blend}>=MAX({blend})*{rounded(1 - TIE)})*{{{numbers}}}))"
        return f"CHOOSE({best},{','.join(reversed(labels))})"

    def _within_length(self, formula: str) -> str:
        if len(formula.encode("utf-16-le")) // 2 > MOST_CHARACTERS:
            shorter = " Saying which cell holds each column makes it much shorter." if self._places else ""
            raise GraphtreeError(
                f"The formula would pass Excel's limit of {MOST_CHARACTERS:,} characters.{shorter} {_INSTEAD}"
            )
        return formula


def _places_by_header(tree: Tree) -> dict[str, str]:
    """A model does not know where its table had the target, or columns that were left out, so the sheet is asked."""
    counts = Counter(name.lower() for name in {tree.target, *tree.features})
    places = {}
    for name in (feature.name for feature in tree.tested):
        # MATCH ignores case, and takes *, ? and ~ for wildcards.
        pattern = re.sub("[*?~]", r"~\g<0>", name)
        if counts[name.lower()] > 1 or not 0 < len(pattern) <= 255:
            raise GraphtreeError(
                f"A sheet cannot find column {name!r} by its header, as it ignores letter case and needs 1 to 255 "
                "characters. Say which cell holds each column."
            )
        with prefixing_errors(f"Column {name!r}"):
            # A header such as 2024 is a number in the sheet.
            place = f"MATCH({literal(pattern)},$1:$1,0)"
            if re.fullmatch(r"0|[1-9][0-9]{0,14}", name):
                place = f"IFERROR({place},MATCH({name},$1:$1,0))"
        places[name] = place
    return places


def _in_order(tree: Tree) -> dict[str, str]:
    from xlsxwriter.utility import xl_col_to_name

    return {name: f"{xl_col_to_name(position)}2" for position, name in enumerate(tree.features)}


def _as_given(tree: Tree, cells: Mapping[Any, str]) -> dict[str, str]:
    if not isinstance(cells, Mapping):
        raise GraphtreeTypeError(f"cells must be a dict such as {{'age': 'B2'}}, not {cells!r:.60}.")
    references = {}
    for column, cell in cells.items():
        name = tree.check_feature(column).name
        if not isinstance(cell, str) or not _REFERENCE.fullmatch(cell.upper()):
            raise GraphtreeError(f"The cell of column {name!r} must be one such as B2, not {cell!r}.")
        references[name] = cell.upper()
    if absent := [feature.name for feature in tree.tested if feature.name not in references]:
        raise GraphtreeError(f"No cell is given for column {listing(absent)}, which the tree tests.")
    return references


def _levels(formula: str) -> int:
    """How deep its functions nest. Brackets that only group do not count."""
    opened = [0]
    deepest = 0
    for token in re.findall(r'"[^"]*"|[A-Z]?\(|\)', formula):
        if token == ")":
            opened.pop()
        elif token.endswith("("):
            opened.append(opened[-1] + (token != "("))
            deepest = max(deepest, opened[-1])
    return deepest
