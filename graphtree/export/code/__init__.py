"""The tree as source text that needs no library. `walk.py` goes through the tree, and each language words it."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from graphtree.errors import GraphtreeError, unknown
from graphtree.export.code.excel import to_formula
from graphtree.export.code.javascript import JavaScript
from graphtree.export.code.python import Python
from graphtree.tree import Tree

CodeLanguage = Literal["python", "javascript", "excel"]
_PROGRAMS = {"python": Python, "javascript": JavaScript}


def to_code(tree: Tree, language: str, cells: Mapping[Any, str] | None = None, probability: Any = None) -> str:
    """The tree's source. A formula may take the `cells` of the columns, and give one class's `probability`."""
    name = str(language).lower()
    if name not in get_args(CodeLanguage):
        raise unknown("language", language, get_args(CodeLanguage))
    if name == "excel":
        return to_formula(tree, cells, probability)
    if cells is not None:
        raise GraphtreeError(f"cells would be ignored: it is for 'excel', and {name} finds columns by name.")
    if probability is not None:
        raise GraphtreeError(f"probability would be ignored: it is for 'excel', and {name} has predict_proba.")
    return _PROGRAMS[name](tree).source()
