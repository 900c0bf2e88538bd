"""What the file reader tidied, on its way from a DataFrame's `attrs` to the graph of a tree fitted on it.

New files and databases hold cells as they were typed, so `read_table(like=tree)` and SQL must tidy them alike.
"""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from graphtree.table.frames import Frame
from graphtree.table.schema import Feature

_KEY = "graphtree"


def record_tidying(table: pd.DataFrame, cells: dict[str, "pd.Series[Any]"], missing: Sequence[str]) -> None:
    """`cells` are the table's columns as they were typed."""
    spellings = {}
    for name, read in table.items():
        typed = cells[str(name)]
        if isinstance(read.dtype, pd.StringDtype) and isinstance(typed.dtype, pd.StringDtype):
            changed = ((typed != read) & read.notna()).to_numpy(bool, na_value=False)
            if changed.any():
                pairs = pd.DataFrame({"typed": typed[changed], "read": read[changed]}).drop_duplicates("typed")
                spellings[name] = dict(zip(pairs["typed"], pairs["read"], strict=True))
    if spellings or missing:  # As text, since pandas makes a deep copy of `attrs` at every step.
        table.attrs[_KEY] = json.dumps({"spellings": spellings, "missing_markers": list(missing)})


def recorded_tidying(frame: Frame) -> dict[str, Any]:
    return dict(json.loads(frame.data.attrs.get(_KEY, "{}"))) if isinstance(frame.data, pd.DataFrame) else {}


def tidying_attributes(tidying: dict[str, Any], features: Sequence[Feature]) -> dict[str, Any]:
    """For the graph, which keeps no cell of a column whose categories it does not keep."""
    spellings = {
        feature.name: {cell: own for cell, own in cells.items() if own in feature.codes}
        for feature in features
        if feature.categories and (cells := tidying.get("spellings", {}).get(feature.name))
    }
    return {name: found for name, found in (tidying | {"spellings": spellings}).items() if found}
