"""What the file reader tidied, on its way from a DataFrame's `attrs` to the features of a tree fitted on it.

New files, raw DataFrames and databases hold cells as they were typed, so every way to predict must tidy them alike.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.table.float32 import decimals, is_float32
from graphtree.table.frames import Frame
from graphtree.table.schema import Feature, marked_numbers
from graphtree.table.values import Value
from graphtree.text import exact

_KEY = "graphtree"


def record_tidying(
    table: pd.DataFrame,
    cells: Mapping[str, "pd.Series[Any]"],
    missing: Mapping[str | None, Sequence[str]],
    usual_markers: Collection[str],
    ignored: Sequence[str],
) -> None:
    """Note in a table's `attrs` what its reader changed.

    `cells` are the columns that may have been tidied, as they were typed. `missing` has the codes of each column, and
    under None those of all. Any other cell that was read as missing is recorded only if it is one of `usual_markers`,
    as it may be private. `ignored` are the columns that were not read.
    """
    columns, everywhere = {}, list(missing.get(None, ()))
    for position, name in enumerate(table.columns.tolist()):
        codes = [*everywhere, *missing.get(name, ())]
        tidied: dict[str, Any] = {"spellings": {}, "missing_markers": codes, "float32": False}
        if name in cells:
            typed, read = cells[name], table.iloc[:, position]
            emptied = typed[read.isna().to_numpy()].dropna().unique() if read.hasnans else ()
            met = [cell for cell in emptied if isinstance(cell, str) and cell.strip() in {*usual_markers, *codes}]
            tidied["spellings"], tidied["float32"] = _respelt(typed, read), is_float32(typed.dtype)
            tidied["missing_markers"] = list(dict.fromkeys([*codes, *sorted(met)]))
        if any(tidied.values()):
            columns[name] = tidied
    if columns or ignored:  # As text, since pandas makes a deep copy of `attrs` at every step.
        table.attrs[_KEY] = json.dumps({"columns": columns, "missing_markers": everywhere, "ignored": ignored})


def _respelt(typed: "pd.Series[Any]", read: "pd.Series[Any]") -> dict[str, str]:
    if not isinstance(read.dtype, pd.StringDtype | pd.CategoricalDtype) or isinstance(typed.dtype, pd.ArrowDtype):
        return {}
    if typed.dtype != read.dtype:
        typed, read = typed.astype("string"), read.astype("string")
    changed = ((typed != read) & read.notna() & typed.notna()).to_numpy(bool, na_value=False)
    pairs = pd.DataFrame({"typed": typed[changed], "read": read[changed]}).drop_duplicates("typed")
    return dict(zip(pairs["typed"], pairs["read"], strict=True))


def recorded_tidying(frame: Frame) -> dict[str, Any]:
    return dict(json.loads(frame.data.attrs.get(_KEY, "{}"))) if isinstance(frame.data, pd.DataFrame) else {}


def with_tidying(features: list[Feature], values: Floats, tidying: Mapping[str, Any]) -> list[Feature]:
    columns = tidying.get("columns", {})
    return [
        _tidied(feature, values[:, place], **columns[feature.name]) if feature.name in columns else feature
        for place, feature in enumerate(features)
    ]


def _tidied(
    feature: Feature, column: Floats, spellings: dict[str, str], missing_markers: list[str], float32: bool
) -> Feature:
    """The table may have been changed since it was read. What it now holds is no marker or spelling."""

    def is_held(marker: str) -> bool:
        numbers = marked_numbers([marker], feature.kind)
        if feature.has_categories:
            return any(cell in feature.codes for cell in (marker, *numbers))
        return bool(numbers) and bool(np.isin(column, numbers).any())

    codes = feature.codes
    return replace(
        feature,
        spellings=tuple((cell, own) for cell, own in spellings.items() if own in codes and cell not in codes),
        missing_markers=tuple(marker for marker in missing_markers if not is_held(marker)),
        float32=feature.kind == "number" and (feature.float32 or (float32 and _are_decimals(column))),
    )


def _are_decimals(column: Floats) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(decimals(column.astype(np.float32)), column, equal_nan=True)


def tidying_attributes(tidying: dict[str, Any], target: str, classes: Sequence[Value]) -> dict[str, Any]:
    """The graph's record of the missing codes, of all columns and of the target alone, and of ignored columns."""
    everywhere = tidying.get("missing_markers", [])
    own = tidying.get("columns", {}).get(target, {}).get("missing_markers", [])
    others = {*everywhere, *map(exact, classes)}
    markers = {"missing_markers": everywhere, "target_markers": [marker for marker in own if marker not in others]}
    return {name: found for name, found in (markers | {"ignored": tidying.get("ignored")}).items() if found}
