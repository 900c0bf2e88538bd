"""A tree's report for a committee, as a workbook, a page or a PDF.

`findings` holds the figures, `sections` makes a `Document` of them, and each file type has a module that lays it out.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.files import PathLike, write_atomically
from graphtree.reporting.document import Document
from graphtree.reporting.findings import Findings, Sources
from graphtree.reporting.page import page_text
from graphtree.reporting.pdf import pdf_bytes
from graphtree.reporting.sections import document_of
from graphtree.reporting.workbook import workbook_bytes
from graphtree.text import either
from graphtree.tree import Tree

__all__ = ["Sources", "check_report_path", "report_content", "write_report"]

_WRITERS: dict[str, Callable[[Document], str | bytes]] = {
    ".xlsx": workbook_bytes,
    ".html": page_text,
    ".pdf": pdf_bytes,
}


def check_report_path(path: PathLike) -> str:
    """Refuse a file that cannot be a report, before any work is done. Returns its type, such as `.pdf`."""
    if not isinstance(path, str | os.PathLike):
        raise GraphtreeTypeError(f"A report's path is text or a Path, such as 'report.xlsx', not {path!r:.60}.")
    if (suffix := Path(path).suffix.lower()) not in _WRITERS:
        raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: a report's name must end in {either([*_WRITERS])}.")
    return suffix


def write_report(tree: Tree, parameters: Mapping[str, Any], path: PathLike, **options: Any) -> None:
    """Write a report, with the estimator's `parameters`. The options are those of `Findings`."""
    write_atomically(path, report_content(tree, parameters, check_report_path(path), **options))


def report_content(tree: Tree, parameters: Mapping[str, Any], suffix: str, **options: Any) -> str | bytes:
    return _WRITERS[suffix](document_of(Findings(tree, parameters, **options)))
