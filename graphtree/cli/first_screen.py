"""The first screen of `graphtree edit`: the table's columns as they were read, and the options as fields."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphtree.cli.edit_options import Options, command_line, flag_of, group_of, options_in
from graphtree.cli.inputs import as_classes, outcome_asked, task_of
from graphtree.cli.options import FileOptions, RoleOptions, TargetOptions
from graphtree.cli.wording import values_of
from graphtree.errors import GraphtreeError, unknown
from graphtree.io import Reading, read_file
from graphtree.io.sources import sheet_names
from graphtree.language import find_language
from graphtree.learning.identifiers import identifier_columns
from graphtree.outcomes import Classes, Mean, Outcome, training_table
from graphtree.table import Feature, in_order
from graphtree.text import amount, exact, percent, printable, visible
from graphtree.workbench.counted_tree import Json
from graphtree.workbench.messages import bad_field
from graphtree.workbench.phrases import Words
from graphtree.workbench.typed import typed_count, typed_number, typed_rows

_USUAL_HOLDOUT = 0.3
_ROWS_TO_HOLD_OUT = 100  # Of fewer, a score on three in ten would be mostly noise.
_MOST_COLUMNS, _MOST_ORDERED = 1000, 100
# The option that makes a column each kind.
_KINDS = {"number": "number_columns", "category": "categorical_features", "ordered": "order", "text": "text_columns"}
# A role is a field whose choices are columns. A new option of `RoleOptions` is one, and needs only its phrases.
ROLES = tuple(vars(RoleOptions()))
_OF_THE_TASK = ("positive", "costs", "criterion", "confidence")
_OF_THE_KIND = ("exposure", "event", "treatment", "poisson")  # One of these at most chooses the outcome.
_OF_CHAID = ("alpha", "alpha_merge")
_OF_THE_TARGET = ("regression", *_OF_THE_TASK)
_OF_THE_COLUMNS = (
    "target",
    *_OF_THE_TARGET,
    *ROLES,
    "control",
    "ignore",
    "keep_features",
    "monotonic_cst",
    "missing",
    *_KINDS.values(),
)
# The options that mean nothing once another has changed.
_STALE_AFTER = {
    "sheet": (*_OF_THE_COLUMNS, "header_line", "skip_rows", "keep_rows"),
    **dict.fromkeys(("header_line", "sep", "encoding"), _OF_THE_COLUMNS),
    "target": _OF_THE_TARGET,
    "regression": _OF_THE_TASK,
    "holdout": ("validation",),
    **dict.fromkeys(_OF_THE_KIND, (*_OF_THE_KIND, *_OF_THE_TARGET, "control")),
    "algorithm": _OF_CHAID,
}

Choices = dict[Any, str]  # each value's text. None leaves the option out.


class Found(NamedTuple):
    """One reading of the file."""

    reading: Reading
    features: dict[str, Feature]
    missing: dict[str, int]
    identifiers: list[str]


class Field(NamedTuple):
    """An option on the screen: a list of `choices`, or else text to `read`. One with no choices is not shown."""

    section: str
    choices: Callable[["FirstScreen"], Choices] | None = None
    read: Callable[[str, Words], Any] = lambda text, _: text


def _share(text: str, words: Words) -> float | None:
    if not 0 <= (share := typed_number(text, words)) < 1:
        raise GraphtreeError(words.say("not_a_share", text=repr(text)))
    return share or None


def _lines(text: str, words: Words) -> list[float]:
    return [typed_count(each, words, least=-(2**31)) for each in _cells(text)]


def _levels(name: str, screen: "FirstScreen") -> Choices:
    """The usual significance levels, and any other that the command gave. Only CHAID has them."""
    levels = {None: "0.05"} | {each: f"{each:g}" for each in (0.1, 0.01, 0.001, screen.options.get(name)) if each}
    return levels if str(screen.options.get("algorithm")).lower() == "chaid" else {}


def _worded(name: str, *values: Any) -> Callable[["FirstScreen"], Choices]:
    """Choices that each have a phrase, after the one that leaves it to graphtree."""
    return lambda screen: {
        each: screen.words.say(f"{name}_{each}" if each is not None else "as_found") for each in values
    }


# A field's label is the phrase `field_<name>`, and it may have a `hint_<name>`.
FIELDS: dict[str, Field] = {
    "sheet": Field("file", lambda screen: screen.sheets()),
    "target": Field("target", lambda screen: screen.columns()),
    "regression": Field("target", lambda screen: screen.tasks()),
    "poisson": Field("target", lambda screen: screen.counts()),
    "positive": Field("target", lambda screen: screen.events()),
    **dict.fromkeys(ROLES, Field("rows", lambda screen: screen.columns("none"))),
    "control": Field("rows", lambda screen: screen.arms()),
    "holdout": Field("rows", read=_share),
    "algorithm": Field("tree", lambda screen: screen.algorithms()),
    **{name: Field("tree", partial(_levels, name)) for name in _OF_CHAID},
    "one_leaf": Field("tree", lambda screen: {None: screen.words.say("grown"), True: screen.words.say("one_leaf")}),
    "max_leaf_nodes": Field("tree", read=typed_count),
    "max_depth": Field("tree", read=typed_count),
    "min_samples_leaf": Field("tree", read=typed_rows),
    "missing": Field("reading", read=lambda text, _: _cells(text)),
    "header_line": Field("reading", read=partial(typed_count, least=0)),
    "skip_rows": Field("reading", read=_lines),
    "keep_rows": Field("reading", read=_lines),
    "sep": Field("reading"),
    "encoding": Field("reading"),
    "decimal": Field("reading", lambda screen: {None: screen.words.say("as_found"), ".": "1.5", ",": "1,5"}),
    "day_first": Field("reading", _worded("day_first", None, True, False)),
    "language": Field("language", lambda _: {None: "English", "zh": "中文"}),
}


class FirstScreen:
    """Holds the options while a person chooses them. The page only shows `state`, and sends back each `change`."""

    def __init__(self, data: str, options: Options, is_new: bool) -> None:
        """Read the table. With `is_new`, suggest a hold-out."""
        self._data = data
        self.options = dict(options)
        self._suggests_holdout = is_new
        self._sheets = sheet_names(data)
        self._faults: dict[str, tuple[str, str]] = {}  # by field: what was typed, and why it will not do
        self._last_read: tuple[Any, Found] | None = None
        self._found: Found | None = None
        self._error = ""
        self._read()
        if any("sheet" in fix for fix in self._fixes().values()):  # Several hold data: show one, and offer the others.
            self.change("fix", "0")

    @property
    def words(self) -> Words:
        return Words(find_language(self.options.get("language", "en")))

    @property
    def _outcome(self) -> Outcome:
        """The kind that the options ask for."""
        return self._asked or (Mean() if self.options.get("regression") else Classes())

    @property
    def _asked(self) -> Outcome | None:
        return outcome_asked(group_of(TargetOptions, self.options))

    def check(self) -> None:
        """Refuse to start from a field that still holds a slip."""
        for fault in (self._error, *(fault for _, fault in self._faults.values())):
            if fault:
                raise GraphtreeError(fault)

    def change(self, field: str, value: str = "", column: str | None = None) -> None:
        """Take one change. A choice comes as its position, and a `column` as its name in the table."""
        if field == "fix":
            for name, given in _chosen(list(self._fixes().values()), value).items():
                self._set(name, [*self.options.get(name, []), *given] if isinstance(given, list) else given)
        elif column is not None:
            self._change_column(field, value, column)
        elif field not in FIELDS:
            raise unknown("field", field, FIELDS)
        elif choices := FIELDS[field].choices:
            self._set(field, _chosen(list(choices(self)), value))
        else:
            self._type(field, value)
        self._read()

    def _type(self, field: str, text: str) -> None:
        self._faults.pop(field, None)
        try:
            value = FIELDS[field].read(text.strip(), self.words) if text.strip() else None
        except GraphtreeError as error:
            self._faults[field] = text, error.cause
            return
        # The codes of single columns are typed beside those.
        own = [each for each in self.options.get(field, []) if "=" in each] if field == "missing" else None
        self._set(field, value if own is None else [*(value or []), *own])

    def _set(self, name: str, value: Any) -> None:
        """Set an option, and drop those that then make no sense."""
        options = self.options
        if value == options.get(name):
            return
        stale = [name, *_STALE_AFTER.get(name, ())]
        if name in ("target", *ROLES) and value is not None:
            stale += [role for role in ROLES if options.get(role) == value]
            for option in ("ignore", "categorical_features", "keep_features", "monotonic_cst"):
                self._list(option, value, None)
        for each in stale:
            options.pop(each, None)
        if value is not None and value != []:
            options[name] = value

    def _change_column(self, field: str, value: str, column: str) -> None:
        if self._found is None or column not in self._found.reading.names:
            raise bad_field("column")
        if field == "use" and column in self._identifiers():
            self._list("ignore", column, None)
            self._list("keep_features", column, [column] if value else None)
        elif field == "use":
            self._list("ignore", column, None if value else [column])
            for option in () if value else ("categorical_features", "keep_features", "monotonic_cst"):
                self._list(option, column, None)
        elif field == "kind":
            kind = _chosen(list(self._kinds(column)), value)
            for each, option in _KINDS.items():
                self._list(option, column, [column] if each == kind else None)
        elif field == "order":
            self._list("order", column, [f"{column}={value.strip()}" if value.strip() else column])
        elif field == "missing":
            self._list("missing", column, [f"{column}={code}" for code in _cells(value)])
        else:
            raise bad_field("field")

    def _entries(self, option: str, column: str) -> list[str]:
        """The entries of a repeatable option that are about one column."""
        bare = None if option == "missing" else column
        return [each for each in self.options.get(option, []) if each == bare or each.startswith(f"{column}=")]

    def _list(self, option: str, column: str, entries: list[str] | None) -> None:
        """Put `entries` in the place of a column's own."""
        own = self._entries(option, column)
        if listed := [each for each in self.options.pop(option, []) if each not in own] + (entries or []):
            self.options[option] = listed

    def _read(self) -> None:
        """Read the file as the options say, and fill in those that the command would guess.

        A column that is left out is read too if it can be, so that it can be seen, and ticking it takes no time.
        """
        self._error = ""
        for ignored in dict.fromkeys([(), tuple(self.options.get("ignore", ()))]):
            try:
                self._found = self._reading(ignored)
                break
            except GraphtreeError as error:
                refusal = error.cause
        else:
            self._error = refusal  # The columns stay, as one of their fields may be what is wrong.
            return
        options, frame = self.options, self._found.reading.frame
        if (weights := self._found.reading.weights) in frame and not self._role_of(str(weights)):
            options.setdefault("weight", weights)  # The file itself says so.
        if options.get("target") not in frame:
            self._set("target", next((name for name in reversed(frame.columns) if not self._role_of(name)), None))
        if "regression" not in options and self.tasks():
            options["regression"] = task_of(frame[options["target"]].dropna(), len(frame), None) == Mean.task
        if (algorithm := options.pop("algorithm", "").lower()) in self.algorithms():
            options["algorithm"] = algorithm
        if self._suggests_holdout and len(frame) >= _ROWS_TO_HOLD_OUT:
            options.setdefault("holdout", _USUAL_HOLDOUT)
        self._suggests_holdout = False

    def _reading(self, ignored: Sequence[str]) -> Found:
        given = group_of(FileOptions, self.options | {"ignore": list(ignored)}).parameters()
        categorical = self.options.get("categorical_features", [])
        key = given, categorical
        if self._last_read is None or self._last_read[0] != key:
            reading = read_file(self._data, **given)
            frame = reading.frame
            coded = [name for name in categorical if name in frame]
            table = training_table(frame, np.zeros(len(frame)), Mean(), categorical=coded or None)
            features = {feature.name: feature for feature in table.features}
            missing = dict(zip(features, np.isnan(table.values).sum(axis=0).tolist(), strict=True))
            identifiers = [table.features[place].name for place in identifier_columns(table)]
            self._last_read = key, Found(reading, features, missing, identifiers)
        return self._last_read[1]

    def sheets(self) -> Choices:
        names = {name: visible(name) for name in self._sheets}
        found = {} if "sheet" in self.options else {None: self.words.say("as_found")}
        return {**found, **names} if len(names) > 1 else {}

    def columns(self, none: str = "") -> Choices:
        """The columns that may be the target or, with a phrase for `none`, that may have another role."""
        if self._found is None:
            return {}
        names = {name: visible(name) for name in self._found.features if not none or name != self.options.get("target")}
        return {None: self.words.say(none), **names} if none else dict(names)

    def tasks(self) -> Choices:
        target = self._found and self._found.reading.frame.get(self.options.get("target"))
        if target is None or target.dtype.kind not in "if" or self._asked:
            return {}
        return {False: self.words.say("task_classes"), True: self.words.say("task_number")}

    def events(self) -> Choices:
        name = self.options.get("event") or self.options.get("target")
        target = self._found and self._found.reading.frame.get(name)
        if target is None or "positive" in self._outcome.unused_settings or target.nunique() != 2:
            return {}
        shares = as_classes(target.dropna()).value_counts(normalize=True)
        named = {exact(label): f"{visible(label)} ({percent(shares.loc[label])})" for label in in_order(shares.index)}
        return {None: self.words.say("no_event"), **named}

    def arms(self) -> Choices:
        column = self._found and self._found.reading.frame.get(self.options.get("treatment"))
        arms = (
            [] if column is None or column.nunique() != 2 else in_order(as_classes(column.dropna()).unique().tolist())
        )
        return {None: self.words.say("as_found"), **{exact(arm): visible(arm) for arm in arms}} if arms else {}

    def counts(self) -> Choices:
        is_open = self.options.get("poisson") or (self.options.get("regression") and not self._asked)
        return {None: self.words.say("not_counts"), True: self.words.say("are_counts")} if is_open else {}

    def algorithms(self) -> Choices:
        names = self._outcome.algorithms[1:]
        return {None: self.words.say("algorithm_auto"), **{name: name.upper() for name in names}}

    def _kinds(self, name: str) -> Choices:
        """What a column may be read as, starting with what the reader finds."""
        assert self._found is not None
        say, feature = self.words.say, self._found.features.get(name)
        if feature is None:
            return {}
        own = self._kind_of(name)
        others = {"number": ["category", "ordered", "text"], "date": ["text"]}.get(feature.kind)
        kinds = _KINDS if own else others or ["ordered", "number", "text"]
        found = say("as_found") if own else say(f"kind_{feature.kind.replace(' ', '_')}")
        return {None: found, **{kind: say(f"as_{kind}") for kind in kinds}}

    def _kind_of(self, name: str) -> str | None:
        return next((kind for kind, option in _KINDS.items() if self._entries(option, name)), None)

    def _role_of(self, name: str) -> str | None:
        return next((role for role in ("target", *ROLES) if self.options.get(role) == name), None)

    def _identifiers(self) -> list[str]:
        """The columns that the fit would leave out unasked."""
        return self._found.identifiers if self._found and self.options.get("algorithm", "auto") == "auto" else []

    def _fixes(self) -> dict[str, Options]:
        """The options that the reader's refusal offers, as in `day_first=True (--day-first)`."""
        offered = {text: options_in(text) for text in re.findall(r'\((--(?:"[^"]*"|[^"()])+)\)', self._error)}
        allowed = vars(FileOptions()).keys()
        return {text: options for text, options in offered.items() if options and options.keys() <= allowed}

    def state(self, more: Options) -> Json:
        """All that the page shows. The command that skips it has `more` options too."""
        words, found = self.words, self._found
        names = found.reading.names if found else []
        notes = [printable(note) for note in found.reading.notes] if found else []
        columns = [self._column(name, notes) for name in names[:_MOST_COLUMNS]]
        size = found and words.say("table_size", rows=amount(len(found.reading.frame)), columns=amount(len(names)))
        if len(names) > len(columns):
            notes.append(words.say("more_columns", n=amount(len(columns))))
        placed = {note for column in columns for note in column["notes"]}
        return {
            "table": visible(Path(self._data).name),
            "size": size,
            "refusal": printable(self._error),
            "fixes": list(self._fixes()),
            "notes": [note for note in notes if note not in placed],
            "columns": columns,
            "fields": [shown for name in FIELDS if (shown := self._field(name))],
            "command": command_line(self._data, self.options | more),
        }

    def _field(self, name: str) -> Json | None:
        field, phrases, value = FIELDS[name], self.words.phrases, self.options.get(name)
        shown = {"name": name, "section": field.section, "flag": flag_of(name), "hint": phrases.get(f"hint_{name}")}
        shown["label"] = phrases.get(f"field_{name}", flag_of(name))
        if field.choices:
            return shown | _select(choices, value) if (choices := field.choices(self)) else None
        if name == "holdout" and value:
            value = f"{100 * value:.10g}%"
        elif isinstance(value, list):
            value = _line([each for each in value if name != "missing" or "=" not in each])
        text, fault = self._faults.get(name, ("" if value is None else str(value), None))
        return shown | {"text": text, "fault": fault}

    def _column(self, name: str, notes: list[str]) -> Json:
        assert self._found is not None
        words, feature, role = self.words, self._found.features.get(name), self._role_of(name)
        is_identifier = name in self._identifiers() and not role
        is_used = not self._entries("ignore", name) and (not is_identifier or self._entries("keep_features", name))
        missing = self._found.missing.get(name)
        order = None
        if feature and feature.kind == "ordered category" and len(feature.categories) <= _MOST_ORDERED:
            order = "".join(self._entries("order", name)).partition("=")[2] or _line(feature.categories)
        return {
            "name": name,
            "title": visible(name),
            "isUsed": bool(is_used),
            "role": role and words.phrases.get(f"field_{role}", role),
            "tag": words.say("identifier") if is_identifier else None,
            "kind": _select(self._kinds(name), self._kind_of(name)),
            "order": order,
            "missing": f"{amount(missing)} ({percent(missing / len(self._found.reading.frame))})" if missing else "",
            "codes": _line([each.rpartition("=")[2] for each in self._entries("missing", name)]),
            "values": printable(values_of(feature, words.language)) if feature else "",
            "notes": [note for note in notes if f"olumn {name!r}" in note],
        }


def _select(choices: Choices, value: Any) -> Json:
    return {"choices": list(choices.values()), "chosen": list(choices).index(value) if value in choices else 0}


def _chosen(values: list[Any], position: str) -> Any:
    with suppress(ValueError, IndexError):
        return values[int(position)]
    raise bad_field("value")


def _cells(line: str) -> list[str]:
    """A typed list, in which a cell that holds a comma goes in double quotes."""
    cells = next(csv.reader([" ".join(line.replace("，", ",").splitlines())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def _line(cells: Sequence[Any]) -> str:
    return ", ".join('"{}"'.format(text.replace('"', '""')) if "," in text else text for text in map(exact, cells))
