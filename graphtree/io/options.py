"""The options that settle what a file leaves open, and how messages name them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from graphtree.arrays import Ints
from graphtree.errors import GraphtreeError, listing
from graphtree.io.missing import MissingCodes
from graphtree.io.spellings import tidy
from graphtree.table import Value, is_integer, is_missing, plain, spelling
from graphtree.text import counted, printable
from graphtree.tree import Tree

Kind = Literal["number", "date"]


@dataclass(frozen=True)
class Options:
    """The options of `read_table`, as `checked_options` gives them."""

    like: Tree | None
    skip_rows: frozenset[int]
    keep_rows: frozenset[int]
    ignore: frozenset[str]
    text_columns: frozenset[str]
    number_columns: frozenset[str]
    order: Mapping[str, tuple[Value, ...] | None]
    missing: MissingCodes
    sheet: str | int | None = None
    sep: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    year_first: bool | None = None

    def __post_init__(self) -> None:
        if self.sep is not None and (not isinstance(self.sep, str) or len(self.sep) != 1 or self.sep in '"\r\n'):
            raise GraphtreeError(f"sep is one character, such as ';', or 'tab' or 'space', not {self.sep!r}.")
        for name, (one, other) in {"decimal": ".,", "day_first": (True, False), "year_first": (True, False)}.items():
            if (value := getattr(self, name)) not in (None, one, other):
                raise GraphtreeError(f"{name} is {one!r} or {other!r}, not {value!r}.")
        if self.header_line is not None and not _is_line(self.header_line, 0):
            raise GraphtreeError(f"header_line counts from 1, or is 0 for none, not {self.header_line!r}.")
        for name in self.text_columns & self.number_columns:
            raise GraphtreeError(f"Column {name!r} is in both text_columns and number_columns.")

    def uses(self, name: str) -> bool:
        """Whether the caller needs this column, so that a doubt about it is worth a refusal."""
        return name not in self.ignore and (self.like is None or name in self.known)

    def kind(self, name: str) -> Kind | None:
        """What the tree or the user says that a column holds."""
        if self.like and (feature := self.like.features.get(name)):
            return "number" if feature.kind == "number" else "date" if feature.kind == "date" else None
        if self.like and name == self.like.target:
            return "number" if self.like.outcome.has_number_target else None
        return "number" if name in self.number_columns else None

    def categories(self, name: str) -> Sequence[Value]:
        """The categories that the user or the tree lists for a column."""
        if (order := self.order.get(name)) or self.like is None or name not in self.known:
            return order or ()
        return self.like.features[name].categories if name in self.like.features else self.like.classes

    def takes_numbers(self, name: str) -> bool:
        """Whether a column that looks like numbers is needed, and is to be read as such."""
        is_free = name not in self.text_columns and name not in self.known
        return self.uses(name) and name not in self.order and (is_free or self.kind(name) == "number")

    def counted_from_top(self, lines: Ints) -> "Options":
        """These options with -1 replaced by the last of `lines`, and so on."""
        if (lowest := min(self.skip_rows | self.keep_rows, default=0)) < -len(lines):
            raise GraphtreeError(f"Line {lowest} is counted from the end, but the file has {counted(len(lines))}.")
        skip_rows = frozenset(line if line > 0 else int(lines[line]) for line in self.skip_rows)
        keep_rows = frozenset(line if line > 0 else int(lines[line]) for line in self.keep_rows)
        return replace(self, skip_rows=skip_rows, keep_rows=keep_rows)

    @cached_property
    def known(self) -> dict[str, None]:
        """The names in the tree given as `like`: its columns in order, then its target."""
        return dict.fromkeys([*self.like.features, self.like.target]) if self.like else {}


def checked_options(like: Any = None, order: Any = None, missing: Any = None, **given: Any) -> Options:
    tree = getattr(like, "tree_", like)
    if tree is not None and not isinstance(tree, Tree):
        raise GraphtreeError(f"like takes a fitted graphtree tree, and this {type(like).__name__} is not one.")
    if order is not None and not isinstance(order, Mapping):
        raise GraphtreeError(f"order is a dict, as in {{'grade': ['A', 'B']}} or {{'grade': None}}, not {order!r:.60}.")
    for name in ("ignore", "text_columns", "number_columns"):
        given[name] = frozenset(tidy(str(value)) for value in several(given.get(name)))
    for name in ("skip_rows", "keep_rows"):
        lines = several(given.get(name))
        for line in (line for line in lines if not _is_line(line, -(2**62)) or line == 0):
            raise GraphtreeError(f"{name} takes line numbers, which count from 1, or from -1 at the end, not {line!r}.")
        given[name] = frozenset(map(int, lines))
    given["sep"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(given.get("sep")), given.get("sep"))
    known: dict[str | None, Any] = {}
    if tree:
        given["text_columns"] |= {name for name, feature in tree.features.items() if feature.kind == "text"}
        known = {None: several(tree.attribute("missing_markers"))}
        known |= {name: feature.missing_markers for name, feature in tree.features.items()}
        known[tree.target] = several(tree.attribute("target_markers"))
    missing = missing if isinstance(missing, Mapping) else {None: missing}
    codes = {None if name is None else tidy(str(name)): several(each) for name, each in missing.items()}
    orders = {tidy(str(name)): None if each is None else _order(name, each) for name, each in (order or {}).items()}
    return Options(like=tree, order=orders, missing=MissingCodes(known, codes), **given)


def several(values: Any) -> list[Any]:
    """One value, or any collection of them, as a list."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(values)
    return [] if values is None else [values]


def _order(name: str, given: Any) -> tuple[Value, ...]:
    values = [] if isinstance(given, str | Set | Mapping) else several(given)
    if not values or any(is_missing(value) or value == "" for value in values):
        raise GraphtreeError(f"The order of {name!r} must list its categories, with none empty, not {given!r:.60}.")
    order = tuple(tidy(value) if isinstance(value, str) else plain(value, name) for value in values)
    if twice := [text for text, count in Counter(map(spelling, order)).items() if count > 1]:
        raise GraphtreeError(f"The order of {name!r} lists {listing(twice)} twice.")
    return order


def _is_line(value: object, least: int) -> bool:
    return is_integer(value) and least <= int(value) < 2**63


def option(name: str, value: object) -> str:
    """An option as Python and the command line spell it: `skip_rows=[3] (--skip-rows 3)`."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    items = [f"{key}={each}" for key in value for each in value[key]] if isinstance(value, dict) else several(value)
    words = [printable(str(item)) for item in items]
    typed = " ".join(f"--{flag} " + (word if re.fullmatch(r"[\w.=-]+", word) else f'"{word}"') for word in words)
    return f"{name}={value!r} ({typed})"


def quoted(cell: str) -> str:
    """A cell for a message, cut short if it is long."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def keeping_text(name: str) -> str:
    return f"To keep the text as it is, pass {option('text_columns', [name])}."
