"""The files that the page offers. They go to it as downloads, so that it never names a place to write."""

import base64
from collections.abc import Mapping
from typing import Any

from graphtree.drawing.formats import picture_content
from graphtree.errors import unknown
from graphtree.export.code import to_code
from graphtree.export.model_file import model_content
from graphtree.export.sql import to_sql
from graphtree.io.writing import table_content
from graphtree.queries.summaries import rules
from graphtree.reporting import report_content
from graphtree.workbench.counted_tree import CountedTree, Json

EXPORTS = {
    "model": ["json"],
    "picture": ["png", "svg", "pdf", "html"],
    "report": ["xlsx", "pdf", "html"],
    "rules": ["csv", "xlsx"],
    "sql": ["sqlite", "duckdb", "postgres", "mysql", "tsql", "spark"],
    "code": ["python", "javascript", "excel", "excel_probability"],
}
_SUFFIXES = {"python": "py", "javascript": "js", "excel": "txt", "excel_probability": "probability.txt"}


def exports_of(counted: CountedTree) -> dict[str, list[str]]:
    """The forms of each export. Only a tree of two classes has an event to give the probability of."""
    return EXPORTS if counted.event is not None else EXPORTS | {"code": EXPORTS["code"][:-1]}


def exported(counted: CountedTree, parameters: Mapping[str, Any], kind: str, form: str, checks: Json) -> Json:
    offered = exports_of(counted)
    if form not in offered.get(kind, []):
        raise unknown("export", f"{kind} {form}", [f"{each} {way}" for each in offered for way in offered[each]])
    content = _content(counted, parameters, kind, form, checks)
    return {
        "name": f"tree_{form}.sql" if kind == "sql" else f"tree_{kind}.{_SUFFIXES.get(form, form)}",
        "content": base64.b64encode(content.encode() if isinstance(content, str) else content).decode(),
    }


def _content(counted: CountedTree, parameters: Mapping[str, Any], kind: str, form: str, checks: Json) -> str | bytes:
    if kind == "model":
        return model_content(counted.snapshot.tree.in_language(counted.tree.language.code), parameters)
    if kind == "picture":
        return picture_content(counted.tree, f".{form}", validation=counted.sample, stability=checks["stability"])
    if kind == "report":
        return report_content(counted.tree, parameters, f".{form}", validation=counted.sample, **checks)
    if kind == "rules":
        return table_content(rules(counted.tree).reset_index(), f".{form}")[0]
    if form == "excel_probability":
        return to_code(counted.tree, "excel", probability=counted.event)
    if kind == "sql":  # The prediction alone may be one constant, as for a rare event.
        return to_sql(counted.tree, "data", form, leaf=True, probabilities=bool(counted.tree.classes))
    return to_code(counted.tree, form)
