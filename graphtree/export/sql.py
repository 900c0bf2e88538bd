"""The tree as one SELECT.

Each tested column is converted once, and a flat CASE has a line for each leaf, as engines limit how deep one may
nest. Rows that no line takes are divided among leaves, and its ELSE blends those.

For several results the CASE gives the leaf, and each result is looked up by it. A join would do that too, but
engines then return the rows in another order.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeVar

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing
from graphtree.export.leaf_values import LeafColumn, label_columns, prediction_column, probability_columns
from graphtree.export.sql_conditions import KNOWN, Column
from graphtree.export.sql_dialects import Dialect, Named, chained, find_dialect
from graphtree.outcomes import TIE
from graphtree.table import Value
from graphtree.text import exact
from graphtree.tree import Tree, path_conditions

Key = TypeVar("Key")
# A subquery may have only so many columns: 1,600 in PostgreSQL. More values are written out at each use.
_MOST_NAMED = 500


def to_sql(
    tree: Tree,
    table: str,
    dialect: str = "sqlite",
    column: str | None = None,
    leaf: bool = False,
    probabilities: bool = False,
) -> str:
    """The table's columns, then the prediction, under the name `column` if one is given, then a leaf's other values."""
    if not isinstance(table, str):
        raise GraphtreeTypeError(f"Expected the name of a table, not a {type(table).__name__}.")
    others = [*(probability_columns(tree) if probabilities else ()), *label_columns(tree)]
    engine = find_dialect(dialect)
    source = engine.table(table)
    _check_names(tree, engine)
    writer = _Writer(tree, engine)
    taken = {name.lower() for name in (tree.target, *tree.features)}
    first = _free_name("prediction", taken) if column is None else str(column)
    taken.add(first.lower())
    reached = writer.reached() if others or leaf else None
    results = {first: writer.prediction_alone() if reached is None else writer.prediction()}
    results |= {_free_name(each.name, taken): writer.looked_up(each) for each in others}
    if leaf:
        results[_free_name("leaf", taken)] = writer.leaf
    named = [Named(engine.identifier(name), sql) for name, sql in results.items()]
    return engine.select(source, writer.readings, named, reached, writer.blended)


def _free_name(name: str, taken: set[str]) -> str:
    """A second column of one name would be mistaken for the first. The name that is found becomes `taken`."""
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def _check_names(tree: Tree, dialect: Dialect) -> None:
    folded = {name: name.encode(errors="replace").lower() for name in tree.features}
    counts = Counter(folded.values())
    alike = [feature.name for feature in tree.tested if counts[folded[feature.name]] > 1]
    if alike and dialect.name != "postgres":
        raise GraphtreeError(
            f"Names in {dialect.name} SQL ignore letter case, so it cannot tell column {listing(alike)} from "
            "another. Rename one, and fit again."
        )


class _Writer:
    def __init__(self, tree: Tree, dialect: Dialect) -> None:
        self._tree, self._dialect = tree, dialect
        self._columns = {
            feature.name: Column(feature, position, dialect) for position, feature in enumerate(tree.tested)
        }
        self.readings = [column.reading for column in self._columns.values()]
        # Leaving out the leaves that no row can reach.
        self._paths = {
            node: list(conditions.values())
            for node, conditions in path_conditions(tree)
            if tree.is_leaf(node) and all(each.admits_values or each.missing for each in conditions.values())
        }
        self._predictions = prediction_column(tree)
        self._votes = {leaf: tree.outcome.votes(tree.node(leaf)) for leaf in self._paths}
        # A divided row blends its leaves' outputs and, where those do not decide its class, their votes.
        self._numbers = {
            leaf: tree.node(leaf).outputs + own * bool(tree.overruled) for leaf, own in self._votes.items()
        }
        self.blended = len(next(iter(self._numbers.values()))) if tree.divides_rows else 0
        self.leaf = dialect.reached_leaf(tree.divides_rows)
        # Only SQLite lets a column hold several types.
        kinds = {isinstance(label, str) + 2 * isinstance(label, bool) for label in tree.classes}
        self._as_text = len(kinds) > 1 and dialect.name != "sqlite"

    def prediction_alone(self) -> str:
        """The rules, each of which ends in its prediction."""
        column = self._predictions

        def of_divided_row(shares: Mapping[int, str]) -> str:
            blends = self._blends(self._votes, shares)
            return self._naming("output", blends, self._least_costly) if column.output is None else blends[0]

        return self._typed(column, self._rules(lambda leaf: self._literal(column, column.values[leaf]), of_divided_row))

    def reached(self) -> str:
        """The rules, each of which ends in its leaf. A divided row gets a list: its heaviest leaf, then its blends."""
        packed = self._dialect.packed

        def of_divided_row(shares: Mapping[int, str]) -> str:
            heaviest = self._first_largest({str(leaf): shares[leaf] for leaf in sorted(shares)})
            return packed([heaviest, *self._blends(self._numbers, shares).values()])

        return self._rules(lambda leaf: packed([str(leaf)]) if self.blended else str(leaf), of_divided_row)

    def prediction(self) -> str:
        """The prediction, from what `reached` gave."""
        of_leaf = self.looked_up(self._predictions)
        if not self.blended or self._predictions.output is not None:
            return of_leaf
        blends = dict(enumerate(map(self._dialect.reached_blend, range(self.blended)[-self._tree.outcome.width :])))
        return f"CASE WHEN {blends[0]} IS NULL THEN {of_leaf} ELSE {self._least_costly(blends)} END"

    def looked_up(self, column: LeafColumn) -> str:
        """A value of the leaf that `reached` gave, or the row's blend of it."""
        leaves: dict[str, list[str]] = {}
        for leaf in self._paths:
            leaves.setdefault(self._literal(column, column.values[leaf]), []).append(str(leaf))
        if column.output is None:
            cases = [(f"{self.leaf} IN ({', '.join(group)})", value) for value, group in leaves.items()]
            return _case("", cases[:-1], cases[-1][1])
        cases = [(leaf, value) for value, group in leaves.items() for leaf in group]
        of_leaf = _case(f" {self.leaf}", sorted(cases, key=lambda case: int(case[0])))
        blend = self._dialect.reached_blend(column.output)
        return self._typed(column, f"COALESCE({blend}, {of_leaf})" if self.blended else of_leaf)

    def _rules(self, of_leaf: Callable[[int], str], of_divided_row: Callable[[Mapping[int, str]], str]) -> str:
        cases = []
        for leaf, conditions in self._paths.items():
            tests = [self._columns[each.feature.name].passes_whole(each) for each in conditions]
            if all(tests):
                test = chained([test for test in tests if isinstance(test, str)], " AND ") or "1 = 1"
                cases.append((test, of_leaf(leaf)))
        if not self._tree.divides_rows:
            return _case("", cases[:-1], cases[-1][1])
        shares = {
            leaf: chained([self._columns[each.feature.name].share(each) for each in conditions], " * ")
            for leaf, conditions in self._paths.items()
        }
        blend = self._naming("share", shares, of_divided_row)
        flags = [column.flag() for column in self._columns.values() if column.needs_flag]
        return _case("", cases, self._dialect.named(KNOWN, flags, blend) if flags else blend)

    def _literal(self, column: LeafColumn, value: Value | None) -> str:
        if value is None:
            return "NULL"
        if column.output is not None:
            return self._dialect.real(float(value))
        return self._dialect.literal(value if column is self._predictions and not self._as_text else exact(value))

    def _typed(self, column: LeafColumn, sql: str) -> str:
        """PostgreSQL would make decimals of the numbers."""
        is_number = column.output is not None
        return f"CAST({sql} AS DOUBLE PRECISION)" if is_number and self._dialect.name == "postgres" else sql

    def _naming(self, noun: str, values: Mapping[Key, str], body: Callable[[Mapping[Key, str]], str]) -> str:
        """The expression that `body` makes of some values, in which each is computed once."""
        if len(values) > _MOST_NAMED:
            return body(values)
        named = [Named(f"{noun}_{key}", sql) for key, sql in values.items()]
        return self._dialect.named(f"{noun}s_", named, body({key: f"{noun}s_.{noun}_{key}" for key in values}))

    def _blends(self, numbers: Mapping[int, list[float]], shares: Mapping[int, str]) -> dict[int, str]:
        """The sum of each of the leaves' numbers, by a divided row's share in each leaf."""
        real = self._dialect.real
        blends = {}
        for position, column in enumerate(zip(*numbers.values(), strict=True)):
            terms = [f"{real(own)} * {shares[leaf]}" for leaf, own in zip(numbers, column, strict=True) if own]
            blends[position] = f"({chained(terms, ' + ')})" if terms else real(0.0)
        return blends

    def _least_costly(self, probabilities: Mapping[int, str]) -> str:
        """The class of a divided row, by probability × cost."""
        tree, real = self._tree, self._dialect.real
        stakes = {
            self._literal(self._predictions, label): probability if cost == 1 else f"{real(cost)} * {probability}"
            for label, cost, probability in zip(tree.classes, tree.decision_costs, probabilities.values(), strict=True)
        }
        return self._first_largest(stakes)

    def _first_largest(self, amounts: dict[str, str]) -> str:
        """The first of the keys whose amount is within `TIE` of the most."""
        *others, last = amounts

        def first_near(most: str) -> str:
            bar = f"{self._dialect.real(1 - TIE)} * {most}"
            return _case("", [(f"{amounts[key]} >= {bar}", key) for key in others], last)

        if len(others) < 2:
            return first_near(amounts[last])
        highest = Named("amount", self._dialect.largest(list(amounts.values())))
        return self._dialect.named("highest_", [highest], first_near("highest_.amount"))


def _case(subject: str, cases: list[tuple[str, str]], otherwise: str | None = None) -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in cases]
    if otherwise is not None:
        if not cases:
            return otherwise
        lines.append(f"ELSE {otherwise}")
    return f"CASE{subject}" + "".join(f"\n    {line}" for line in lines) + "\n  END"
