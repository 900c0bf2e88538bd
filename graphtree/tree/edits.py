"""A tree's edits as data, and the Python that is written from them.

An edit is a dict: the editor's `method`, its `args` and its `options`, and perhaps a `note`. One that came only as a
line of text has just that `line`.
"""

import math
from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from graphtree.errors import GraphtreeError

Edit = dict[str, Any]

# What JSON cannot hold is {"$": how Python writes it}.
OWN_VALIDATION, WITHHELD = {"$": "editor.validation"}, {"$": "..."}
_INFINITIES = {math.inf: {"$": "float('inf')"}, -math.inf: {"$": "float('-inf')"}}
_SYMBOLS = [OWN_VALIDATION, WITHHELD, *_INFINITIES.values()]


def edit_of(method: str, /, *args: Any, **options: Any) -> Edit:
    return {"method": method, "args": _plain(args), "options": _plain(options)}


def line_of(edit: Edit) -> str:
    """One line of a script."""
    if "line" in edit:
        return str(edit["line"])
    given = [*map(_source, edit["args"])]
    if all(name.isidentifier() for name in edit["options"]):
        given += [f"{name}={_source(value)}" for name, value in edit["options"].items()]
    else:
        given.append(f"**{_source(edit['options'])}")
    return f"editor.{edit['method']}({', '.join(given)})" + (f"  # {edit['note']}" if edit.get("note") else "")


def arguments_of(edit: Edit, validation: Any) -> tuple[list[Any], dict[str, Any]]:
    """What to call the editor's method with, to make the edit again."""

    def value(given: Any) -> Any:
        if given == WITHHELD:
            raise GraphtreeError("its values were not kept, as the tree no longer tests that column.")
        if given in _SYMBOLS:
            return validation if given == OWN_VALIDATION else next(x for x in _INFINITIES if _INFINITIES[x] == given)
        return [*map(value, given)] if isinstance(given, list) else given

    return value(edit["args"]), {name: value(given) for name, given in edit["options"].items()}


def without_untested_values(edits: Iterable[Edit], tested: Container[Any]) -> list[Edit]:
    """The edits, less the values of columns that are no longer tested. Only a split's `at` holds any."""
    return [
        edit | {"options": edit["options"] | {"at": WITHHELD}}
        if edit.get("method") == "split" and "at" in edit["options"] and str(edit["args"][1:][0]) not in tested
        else edit
        for edit in edits
    ]


def is_edit(given: Any) -> bool:
    """Whether plain values from outside are an edit whose line can only be a call of the editor."""
    if not isinstance(given, dict) or "line" in given:
        return isinstance(given, dict) and isinstance(given["line"], str)
    method, args, options, note = (given.get(name) for name in ("method", "args", "options", "note"))
    if not (isinstance(method, str) and isinstance(args, list) and isinstance(options, dict)):
        return False
    is_call = method.isidentifier() and all(isinstance(name, str) for name in options)
    return is_call and (method != "split" or len(args) > 1) and (note is None or str(note).isprintable())


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    return _INFINITIES.get(value, value) if isinstance(value, float) else value


def _source(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if value in _SYMBOLS:
        return str(value["$"])
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name!r}: {_source(item)}' for name, item in value.items())}}}"
    return repr(value)
