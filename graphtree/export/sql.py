"""The tree as one SELECT.

A flat CASE has a line for each leaf, as engines limit how deep one may nest. Rows that no line takes are
divided among leaves, and its ELSE blends those.
"""

from collections import Counter

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing
from graphtree.export.sql_conditions import KNOWN, ROW, Column
from graphtree.export.sql_dialects import Dialect, chained, find_dialect
from graphtree.table.values import Value
from graphtree.text import exact
from graphtree.tree.conditions import Condition, divides_rows, path_conditions
from graphtree.tree.decisions import TIE
from graphtree.tree.model import Tree

Paths = dict[int, list[Condition]]


def to_sql(tree: Tree, table: str, dialect: str = "sqlite", column: str | None = None) -> str:
    """The table's columns, then the prediction, under the name `column` if one is given."""
    if not isinstance(table, str):
        raise GraphtreeTypeError(f"Expected the name of a table, not a {type(table).__name__}.")
    engine = find_dialect(dialect)
    source = engine.table(table)
    _check_names(tree, engine)
    prediction = _Writer(tree, engine).prediction()
    if not tree.classes and engine.name == "postgres":
        prediction = f"CAST({prediction} AS DOUBLE PRECISION)"
    output = engine.identifier(_output_name(tree) if column is None else str(column))
    return f"SELECT\n  {ROW}.*,\n  {prediction} AS {output}\nFROM {source} AS {ROW}"


def _output_name(tree: Tree) -> str:
    """A second column of one name would be mistaken for the first."""
    taken, name = {name.lower() for name in (tree.target, *tree.features)}, "prediction"
    while name in taken:
        name += "_"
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
        # Leaving out the leaves that no row can reach.
        self._paths: Paths = {
            node: list(conditions.values())
            for node, conditions in path_conditions(tree)
            if tree.is_leaf(node) and all(each.admits_values or each.missing for each in conditions.values())
        }
        # Only SQLite lets a column hold several types.
        kinds = {isinstance(label, str) + 2 * isinstance(label, bool) for label in tree.classes}
        self._as_text = len(kinds) > 1 and dialect.name != "sqlite"

    def prediction(self) -> str:
        cases = []
        for leaf, conditions in self._paths.items():
            tests = [self._columns[each.feature.name].passes_whole(each) for each in conditions]
            if all(tests):
                test = chained([test for test in tests if isinstance(test, str)], " AND ") or "1 = 1"
                cases.append((test, self._result(self._tree.node(leaf)["prediction"])))
        otherwise = self._blend() if divides_rows(self._tree) else cases.pop()[1]
        whens = "".join(f"\n    WHEN {test} THEN {result}" for test, result in cases)
        return f"CASE{whens}\n    ELSE {otherwise}\n  END" if cases else otherwise

    def _result(self, prediction: Value) -> str:
        return self._dialect.literal(exact(prediction) if self._as_text else prediction)

    def _blend(self) -> str:
        """The prediction for a row that is divided."""
        tree, dialect = self._tree, self._dialect
        shares = {
            leaf: [self._columns[each.feature.name].share(each) for each in conditions]
            for leaf, conditions in self._paths.items()
        }
        flags = ", ".join(column.flag() for column in self._columns.values() if column.needs_flag)
        source = f"\n      FROM (SELECT {flags}{dialect.fence}) AS {KNOWN}" if flags else ""

        def total(values: dict[int, float]) -> str:
            terms = [
                "\n        " + chained([dialect.real(value), *shares[leaf]], " * ")
                for leaf, value in values.items()
                if value
            ]
            return f"({chained(terms, ' +')}\n      )" if terms else ""

        if not tree.classes:
            blend = total({leaf: tree.node(leaf)["prediction"] for leaf in shares}) or dialect.real(0.0)
            return f"(SELECT {blend}{source})" if source else blend
        stakes = [
            (label, stake)
            for label, cost in zip(tree.classes, tree.costs, strict=True)
            if (stake := total({leaf: tree.node(leaf)["probabilities"][label] * cost for leaf in shares}))
        ]
        if len(stakes) > dialect.most_classes_inline:
            return self._least_costly_by_name(stakes, source)
        bars = [dialect.largest([stake for _, stake in stakes[later:]]) for later in range(1, len(stakes))]
        blend = self._least_costly(stakes, bars)
        return f"(SELECT {blend}{source})" if source else blend

    def _least_costly(self, stakes: list[tuple[Value, str]], bars: list[str]) -> str:
        """The first class whose stake is within `TIE` of its bar, which is the most of those still left."""
        nearly = self._dialect.real(1 - TIE)
        whens = "".join(
            f"\n      WHEN {stake} >= {nearly} * {bar} THEN {self._result(label)}"
            for (label, stake), bar in zip(stakes, bars, strict=False)
        )
        last = self._result(stakes[-1][0])
        return f"CASE{whens}\n      ELSE {last}\n    END" if whens else last

    def _least_costly_by_name(self, stakes: list[tuple[Value, str]], source: str) -> str:
        """Subqueries name the sums, so that each is written once."""
        names, fence = [f"stake_{position}" for position in range(len(stakes))], self._dialect.fence
        sums = ", ".join(f"{stake} AS {name}" for (_, stake), name in zip(stakes, names, strict=True))
        named = [(label, f"ranked.{name}") for (label, _), name in zip(stakes, names, strict=True)]
        most = self._dialect.largest([f"stakes.{name}" for name in names])
        return (
            f"(SELECT {self._least_costly(named, ['ranked.most'] * (len(stakes) - 1))}\n"
            f"    FROM (SELECT stakes.*, {most} AS most\n"
            f"      FROM (SELECT {sums}{source}{fence}) AS stakes{fence}) AS ranked)"
        )
