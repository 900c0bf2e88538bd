"""A column as SQL reads it, once for each row: the value that `Feature.encode` sees, NULL if missing, or an error."""

from functools import cached_property

from graphtree.export.sql_dialects import ROW, Dialect, ValueType
from graphtree.table import Feature, Value, retyped
from graphtree.text import exact

# A loader that knows no NULL leaves these, whatever the training file had.
_USUAL_MARKERS = ("", "NA")
# Past this, testing a row against each other spelling in turn is slower than listing them in the conditions.
_MOST_RESPELT = 24
_LINE = "\n        "


class Reading:
    def __init__(self, feature: Feature, dialect: Dialect) -> None:
        self._feature = feature
        self._dialect = dialect
        self._cell = f"{ROW}.{dialect.identifier(feature.name)}"
        self.type: ValueType = "date" if feature.kind == "date" else "number"
        if any(isinstance(category, str | bool) or abs(category) >= 2**53 for category in feature.categories):
            self.type = "text"

    def __str__(self) -> str:
        if self._feature.kind == "text":  # Only whether it is filled in counts.
            empty = ", ".join(map(self._dialect.string, dict.fromkeys(["", *self._feature.missing_markers])))
            return f"CASE WHEN {self._dialect.as_text.format(self._cell)} NOT IN ({empty}) THEN 0 END"
        return {"number": self._number, "text": self._text, "date": self._date}[self.type]()

    def literals(self, category: Value) -> list[str]:
        """What the reading can be, where the cell stands for this category."""
        if self.type == "text":
            listed = () if self._is_respelt else self._other_texts.get(category, ())
            return [self._string(text) for text in (exact(category), *listed)]
        widened = [number for text in self._other_texts.get(category, ()) if (number := float(text)) != category]
        return [self._dialect.literal(number) for number in dict.fromkeys([category, *widened])]

    def _number(self) -> str:
        dialect, feature = self._dialect, self._feature
        number = dialect.number.format(self._cell)
        codes = ", ".join(map(dialect.real, feature.marked_numbers))
        if len(feature.marked_numbers) == 1:
            number = f"NULLIF({number}, {codes})"
        elif codes:
            number = f"CASE WHEN {number} NOT IN ({codes}) THEN {number} END"
        if dialect.is_number:
            return self._guarded(dialect.is_number.format(self._cell), number, "a number")
        if feature.missing_markers or dialect.name == "tsql":  # It casts '' to 0.
            return f"CASE WHEN {self._is_unmarked()} THEN {number} END"
        return number

    def _date(self) -> str:
        """The cell as a date. Only ISO text is taken, as an engine would guess the order in `01/02/2024`."""
        dialect = self._dialect
        template = dialect.zoned_date if self._feature.utc else dialect.date
        test = dialect.is_date.format(self._cell)
        if self._feature.missing_markers:  # One may be a date, such as 9999-12-31.
            test += f" AND {self._is_unmarked()}"
        return self._guarded(test, template.format(self._cell), "an ISO date")

    def _guarded(self, test: str, value: str, wanted: str) -> str:
        refusal = self._refusal(f"Not {wanted}: ", self._dialect.date_type)
        return f"CASE WHEN {test} THEN {value}{_LINE}WHEN {self._is_unmarked()} THEN {refusal} END"

    def _is_unmarked(self) -> str:
        markers = dict.fromkeys([*_USUAL_MARKERS, *self._feature.missing_markers])
        if self.type == "date":  # In a column of times, a day has midnight after it.
            markers |= dict.fromkeys(retyped(self._feature.missing_markers))
        return f"{self._dialect.as_text.format(self._cell)} NOT IN ({', '.join(map(self._dialect.string, markers))})"

    def _refusal(self, cause: str, sql_type: str) -> str:
        cell = self._dialect.as_text.format(self._cell)
        return self._dialect.refusal.format(cause=self._dialect.string(cause), cell=cell, type=sql_type)

    def _text(self) -> str:
        category = self._category()
        if self._dialect.name != "mysql":
            return category
        # It compares bytes, but they reach its JSON_TABLE as text.
        is_unchanged = category == self._dialect.text.format(self._cell)
        return f"CONVERT({self._cell if is_unchanged else category} USING utf8mb4)"

    def _category(self) -> str:
        dialect, feature = self._dialect, self._feature
        text = value = dialect.text.format(self._cell)
        if dialect.name == "spark" and any(":" in exact(category)[:3] for category in feature.categories):
            # Its CSV reader takes 08:30 for that time today.
            text = value = f"IF(TYPEOF({self._cell}) = 'timestamp', SUBSTR({text}, 12), {text})"
        if self._is_respelt and self._other_texts:
            whens = (
                _LINE + " ".join(f"WHEN {self._string(other)} THEN {self._string(exact(category))}" for other in others)
                for category, others in self._other_texts.items()
            )
            value = f"CASE {text}{''.join(whens)}{_LINE}ELSE {text} END"
        # Such as true, where both `yes` and `Yes` are categories, or the number 7 where `7` and `007` are.
        shared = [self._string(form) for form, sources in feature.retyped.items() if len(sources) > 1]
        if not shared or not dialect.is_typed:
            return value
        refusal = dialect.text.format(self._refusal("Could be more than one category: ", "INTEGER"))
        test = f"{dialect.is_typed.format(self._cell)} AND {text} IN ({', '.join(shared)})"
        return f"CASE WHEN {test}{_LINE}THEN {refusal}{_LINE}ELSE {value} END"

    def _string(self, text: str) -> str:
        return self._dialect.string(text + self._dialect.text_end)

    @cached_property
    def _other_texts(self) -> dict[Value, list[str]]:
        others: dict[Value, list[str]] = {}
        for text, category in self._feature.by_text.items():
            if text != exact(category):
                others.setdefault(category, []).append(text)
        if self._dialect.name == "mysql" and self.type == "text":  # BIT(1) reads as one byte.
            for digit in (0, 1):
                if (meant := self._feature.by_text.get(str(digit))) is not None:
                    others.setdefault(meant, []).append(chr(digit))
        return others

    @cached_property
    def _is_respelt(self) -> bool:
        return sum(map(len, self._other_texts.values())) <= _MOST_RESPELT
