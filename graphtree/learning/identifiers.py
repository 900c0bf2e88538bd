"""Columns that name rows rather than describe them."""

import re

import numpy as np

from graphtree.table.training import Table

_LEAST_ROWS = 10
_COUNTER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid|key)|id[\W_].*|#|no\.?|nr\.?|index|idx|serial|row ?_?(names?|no|num|number)?|unnamed: \d+)"
    r"|.*[a-z](Id|ID)|.*[^\x00-\x7f](?i:id)|.*(编号|編號|序号|序號|学号|學號|工号|单号|番号)"
)


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER_NAME.fullmatch(name.strip()))


def identifier_columns(table: Table) -> list[int]:
    """Columns of categories, or of whole numbers under a name such as `id`, that hardly ever repeat a value."""
    found = []
    for position, feature in enumerate(table.features):
        counter = feature.kind == "number" and feature.whole and is_counter_name(feature.name)
        if counter or (feature.kind == "category" and len(feature.categories) >= _LEAST_ROWS):
            known = table.values[:, position]
            known = known[~np.isnan(known)]
            different = len(np.unique(known)) if counter else len(feature.categories)
            if different >= max(0.95 * len(known), _LEAST_ROWS):
                found.append(position)
    return found
