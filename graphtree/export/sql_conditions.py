"""A path's condition on one column, as SQL."""

import datetime as dt
import math
from collections.abc import Iterable
from functools import cached_property

from graphtree.export.sql_dialects import Dialect, Named
from graphtree.export.sql_readings import Reading
from graphtree.table import Feature, Value, date_text
from graphtree.tree import Condition

KNOWN = "known_"
_LONGEST_REPEATED_LIST = 30


class Column:
    """Writes the tests of one column."""

    def __init__(self, feature: Feature, position: int, dialect: Dialect) -> None:
        self._feature = feature
        self._dialect = dialect
        self._flag = f"column_{position}"
        self.needs_flag = False
        self._reading = Reading(feature, dialect)
        name = dialect.identifier(feature.name)
        self._value = f"{dialect.values}.{name}"
        self.reading = Named(name, str(self._reading), self._reading.type)

    def passes_whole(self, condition: Condition) -> str | bool:
        """The test that all of a row passes; True or False if every row does, or none."""
        value = self._value
        with_missing = condition.missing == 1
        if self._feature.has_categories:
            whole = [category for category, share in condition.categories.items() if share == 1]
            if not with_missing:
                return bool(whole) and self._among(whole)
            others = self._feature.codes.keys() - whole
            return not others or f"({self._among(others, negated=True)} OR {value} IS NULL)"
        if not condition.admits_values:
            return with_missing and f"{value} IS NULL"
        if not (interval := self._interval(condition)):
            return with_missing or f"{value} IS NOT NULL"
        return f"({interval} OR {value} IS NULL)" if with_missing else interval

    def share(self, condition: Condition) -> str:
        """How much of a row passes."""
        if self._feature.has_categories:
            cases, otherwise = self._category_shares(condition)
        else:
            cases, otherwise = [(f"{self._value} IS NULL", condition.missing)], 0.0
            if condition.admits_values and (interval := self._interval(condition)):
                cases = [*(cases if condition.missing else []), (interval, 1.0)]
            elif condition.admits_values:
                otherwise = 1.0
        whens = "".join(f" WHEN {test} THEN {self._share(share)}" for test, share in cases)
        return f"CASE{whens} ELSE {self._share(otherwise)} END" if cases else self._share(otherwise)

    def flag(self) -> Named:
        """Whether the value is a category that the tree knows, for the subquery `KNOWN`."""
        return Named(self._flag, f"CASE WHEN {self._among(self._feature.categories)} THEN 1 ELSE 0 END")

    def _category_shares(self, condition: Condition) -> tuple[list[tuple[str, float]], float]:
        groups: dict[float, list[Value]] = {}
        for category, share in condition.categories.items():
            groups.setdefault(share, []).append(category)
        stopped = len(self._feature.categories) - len(condition.categories)
        missing = condition.missing
        # Listing the other categories at each branch would take the square of their number.
        if missing and stopped > len(groups.get(missing, ())) + _LONGEST_REPEATED_LIST:
            self.needs_flag = True
            cases = [(self._among(group), share) for share, group in groups.items()]
            return [*cases, (f"{KNOWN}.{self._flag} = 1", 0.0)], missing
        if missing and stopped:
            groups.setdefault(0.0, []).extend(self._feature.codes.keys() - condition.categories.keys())
        return [(self._among(group), share) for share, group in groups.items() if share != missing], missing

    def _share(self, share: float) -> str:
        # Some engines refuse a literal too near zero.
        return "1" if share == 1 else "0" if share < 1e-300 else self._dialect.real(share)

    def _interval(self, condition: Condition) -> str:
        ends = ((">", condition.low), ("<=", condition.high))
        return " AND ".join(f"{self._value} {sign} {self._bound(end)}" for sign, end in ends if math.isfinite(end))

    def _bound(self, end: float) -> str:
        if self._feature.kind == "number":
            return self._dialect.real(self._feature.limit(end))
        moment = dt.datetime.fromisoformat(date_text(end))
        if self._dialect.name == "sqlite":
            return f"'{moment.isoformat(' ', 'microseconds')}'"
        if self._feature.utc and self._dialect.name != "mysql":
            return f"CAST('{moment.isoformat(' ')}+00:00' AS {self._dialect.zoned_type})"
        return self._dialect.date.format(f"'{moment.isoformat(' ')}'")

    def _among(self, categories: Iterable[Value], negated: bool = False) -> str:
        codes = sorted(self._feature.codes[category] for category in categories)
        literals = [literal for code in codes for literal in self._literals[code]]
        if len(literals) == 1:
            return f"{self._value} {'<>' if negated else '='} {literals[0]}"
        return f"{self._value} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"

    @cached_property
    def _literals(self) -> list[list[str]]:
        return [self._reading.literals(category) for category in self._feature.categories]
