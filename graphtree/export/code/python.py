"""The tree as a Python module that imports only the standard library."""

from typing import ClassVar

from graphtree.export.code.program import Program
from graphtree.table import Value

_HEADER = '''
"""A decision tree, written by graphtree. A row is a mapping from column names to values, with None for a gap."""

import datetime
import decimal
from collections import namedtuple

Leaf = namedtuple("Leaf", "id prediction probabilities share", defaults=[None, 1])
'''

_CLASSIFIER = '''
def predict(row):
    """The class. For a row that is divided among leaves, the first of the highest probability * cost."""
    reached = leaves(row)
    if len(reached) == 1:
        return reached[0].prediction
    costed = [probability * cost for probability, cost in zip(blend([*map(voting, reached)]), COSTS)]
    enough = max(costed) * (1 - TIE)
    return next(label for label, own in zip(CLASSES, costed) if own >= enough)


def predict_proba(row):
    """A dict of each class's probability."""
    return dict(zip(CLASSES, blend(leaves(row))))


def voting(each):
    """A leaf that was relabelled against its probabilities counts wholly for its label."""
    if each.id not in RELABELLED:
        return each
    return each._replace(probabilities=[float(label == each.prediction) for label in CLASSES])


def blend(reached):
    return [sum(each.share * each.probabilities[place] for each in reached) for place in range(len(CLASSES))]
'''

_REGRESSOR = '''
def predict(row):
    """The number that the row's leaf predicts, or the mean of its leaves by their shares."""
    return sum(each.share * each.prediction for each in leaves(row))
'''

_LABEL = '''
{table} = dict([{pairs}])


def {name}(row):
    """The {name} of the row's leaf, or None."""
    return {table}.get(leaf(row))
'''

_FOOTER = '''
def leaf(row):
    """The id of the row's leaf. For a row that is divided, the heaviest."""
    reached = leaves(row)
    enough = max(each.share for each in reached) * (1 - TIE)
    return min(each.id for each in reached if each.share >= enough)


def leaves(row):
    cells = {str(name): cell for name, cell in row.items()}
    reached = []
    waiting = [tree({name: read(cells, name, reader, gaps) for name, reader, gaps in COLUMNS})]
    while waiting:
        for found in waiting.pop():
            (reached if isinstance(found, Leaf) else waiting).append(found)
    return reached


def read(cells, name, reader, gaps):
    if name not in cells:
        raise ValueError(f"The row has no column {name!r}. Give None if it is unknown.")
    cell = cells[name]
    kind = type(cell).__name__
    if kind in ("float16", "float32"):  # NumPy's, which stand for their shortest decimals
        cell = float(str(cell))
    elif hasattr(cell, "item"):
        cell = (cell.astype("datetime64[us]") if kind == "datetime64" else cell).item()
    if cell is None or kind == "NAType" or cell != cell or cell in gaps:
        return None
    is_scale = reader.__name__ in ("number", "date")
    if is_scale and cell == "":  # as a CSV file or a form gives a gap
        return None
    try:
        value = reader(cell)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"Column {name!r} cannot hold {cell!r}.") from None
    return None if value != value or (is_scale and value in gaps) else value


def in_utc(moment):
    if not isinstance(moment, datetime.date):
        raise TypeError
    if not isinstance(moment, datetime.datetime):
        return datetime.datetime(moment.year, moment.month, moment.day)
    return datetime.datetime.combine(moment.date(), moment.time()) - (moment.utcoffset() or datetime.timedelta())
'''

_NUMBER = """
def number(cell):
    return float(cell)
"""

_DATE = '''
def date(cell):
    """A date, or ISO text, in microseconds since 1970."""
    moment = in_utc(datetime.datetime.fromisoformat(cell) if isinstance(cell, str) else cell)
    return float((moment - datetime.datetime(1970, 1, 1)) // datetime.timedelta(microseconds=1))
'''

_CATEGORY = '''
def category(categories, aliases):
    """Reads a cell as its category, or as None if the tree never met it."""
    pairs = [*zip(categories, categories), *aliases]
    meanings = {(isinstance(cell, bool), cell): meaning for cell, meaning in pairs}

    def reader(cell):
        if isinstance(cell, datetime.date):
            cell = in_utc(cell).isoformat().removesuffix("T00:00:00")
        elif isinstance(cell, decimal.Decimal):
            cell = float(cell)
        if not isinstance(cell, (int, float)) or abs(cell) == float("inf"):
            cell = str.__str__(cell) if isinstance(cell, str) else str(cell)
        if isinstance(cell, str) and (False, cell) not in meanings:
            if cell.lower() in ("true", "false"):
                cell = cell.lower()
            elif cell.removesuffix(".0").removeprefix("-").isdigit():
                cell = cell.removesuffix(".0")
        return meanings.get((isinstance(cell, bool), cell))

    return reader
'''

_TEXT = '''
def text(cell):
    """Free text is only filled in, or not."""
    return None if cell == "" else cell
'''


class Python(Program):
    indent = "    "
    words: ClassVar = {
        "function": "def {}:",
        "if": "if {}:",
        "else": "else:",
        "end": "",
        "let": "{} = {}",
        "yield": "yield {}",
        "comment": "# {}",
        "between": "\n\n\n",
        "exports": "",
        "none": "None",
        "missing": "{} is None",
        "known": "{} is not None",
        "equals": "{} == {}",
        "among": "{} in {{{}}}",
        "not among": "{} not in [{}]",
        "and": " and ",
        "or": "{} or {}",
        "either": "({1} if {0} else {2})",
    }
    header = _HEADER
    readers: ClassVar = {"number": _NUMBER, "date": _DATE, "category": _CATEGORY, "text": _TEXT}
    classifier = _CLASSIFIER
    regressor = _REGRESSOR
    label = _LABEL
    footer = _FOOTER

    def literal(self, value: Value) -> str:
        if isinstance(value, str) and '"' not in value:
            return f'"{repr(value)[1:-1]}"'
        return repr(value)
