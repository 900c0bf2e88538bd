"""The fields of each message that a page may send. One that does not fit is refused before any work."""

from collections.abc import Callable, Mapping
from typing import Any

from graphtree.errors import GraphtreeError, unknown
from graphtree.workbench.counted_tree import Json

Check = Callable[[Any], bool]


def _is(*kinds: type) -> Check:
    return lambda value: type(value) in kinds


def _position(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _one_of(*words: str | None) -> Check:
    return lambda value: value in words


def _either(*checks: Check) -> Check:
    return lambda value: any(check(value) for check in checks)


def _list_of(check: Check) -> Check:
    return lambda value: type(value) is list and all(map(check, value))


def _object(fields: Mapping[str, Check]) -> Check:
    return lambda value: type(value) is dict and _misfit(value, fields) is None


def _misfit(given: Json, fields: Mapping[str, Check]) -> str | None:
    """The first field that is unknown, wrong or absent. A name that ends in `?` may be absent."""
    checks = {name.removesuffix("?"): check for name, check in fields.items()}
    wrong = [name for name, value in given.items() if name not in checks or not checks[name](value)]
    absent = [name for name in fields if not name.endswith("?") and name not in given]
    return next(iter(wrong + absent), None)


_MISSING = _either(_position, _one_of("auto", "own"))
_DRAFT = _either(
    _object({"cuts": _list_of(_is(str)), "missing": _MISSING}),
    _object({"groups": _list_of(_list_of(_position)), "missing": _MISSING}),
)
_VIEW = {
    "selected?": _position,
    "opened?": _either(_list_of(_position), _one_of("all")),
    "direction?": _one_of("TB", "LR", None),
    "tab?": _is(str, type(None)),
}
_COMMON = {"type": _is(str), "version?": _is(int), "view?": _object(_VIEW)}
_COLUMN: dict[str, Check] = {"node": _position, "column": _position}
_FIELDS: dict[str, dict[str, Check]] = {
    "state": {},
    "save": {"replace?": _is(bool)},
    "done": {"discard?": _is(bool)},
    "node": {"node": _position},
    "rows": {"node": _position, "start?": _position},
    "column": _COLUMN,
    "preview": {
        **_COLUMN,
        "draft": _DRAFT,
        "before?": _DRAFT,
        "active?": _position,
        "add?": _is(bool),
        "best?": _is(int, float),
    },
    "segments": {},
    "sizes": {},
    "policy": {},
    "checks": {"by?": _is(str)},
    "stability": {},
    "measure": {"name": _is(str), "how?": _is(str), "columns?": _list_of(_is(str)), "label?": _position},
    "assign": {"node": _position, "action": _is(str)},
    "cutoff": {"leaf": _position, "above": _is(str), "below": _is(str)},
    "best": {"actions": _list_of(_is(str)), "payoffs": _list_of(_is(str))},
    "export": {"kind": _is(str), "form": _is(str)},
    "split": {**_COLUMN, "draft": _DRAFT},
    "collapse": {"node": _position},
    "relabel": {"node": _position, "prediction": _either(_position, _is(str))},
    "grow": {
        "node": _position,
        "how": _one_of("one", "fit", "all", "validated"),
        "max_depth?": _is(str),
        "max_leaf_nodes?": _is(str),
        "min_samples_leaf?": _is(str),
    },
    "merge": {},
    "prune": {},
    "resize": {"size": _position},
    "go": {"position": _position},
    "undo": {},
    "redo": {},
}


# These are for the command alone, which has a table to set up and files to go on from.
COMMAND_FIELDS: dict[str, dict[str, Check]] = {
    "setup": {"field?": _is(str), "value?": _is(str), "column?": _is(str)},
    "begin": {},
    "resume": {},
    "quit": {},
}


def check_message(message: Json, fields: Mapping[str, Mapping[str, Check]] = _FIELDS) -> None:
    """Refuse a message of the wrong form. Whether the tree has such a node or column is for the handler."""
    kind = str(message.get("type"))
    if kind not in fields:
        raise unknown("message", kind, fields)
    if (field := _misfit(message, {**_COMMON, **fields[kind]})) is not None:
        raise bad_field(field)


def bad_field(name: str) -> GraphtreeError:
    return GraphtreeError(f"The page sent a message whose {name!r:.60} does not fit. Reload the page.")
