"""The words of a report: its sections, in order."""

import datetime as dt

from graphtree import __version__
from graphtree.reporting.document import (
    Block,
    Document,
    Section,
)
from graphtree.reporting.findings import Findings
from graphtree.reporting.sections.appendix import AppendixAuthor
from graphtree.reporting.sections.curves import ChartAuthor
from graphtree.reporting.sections.summary import SummaryAuthor
from graphtree.reporting.sections.tables import TableAuthor
from graphtree.reporting.sections.tree import outline, picture
from graphtree.text import printable


def document_of(findings: Findings) -> Document:
    tr, evaluation = findings.tree.language, findings.evaluation
    tables, appendix = TableAuthor(findings), AppendixAuthor(findings)
    target = tables.target
    facts = [
        tr.count(findings.training_rows, "{n} training row", "{n} training rows") if findings.training_rows else "",
        tr.count(evaluation.rows, "{n} validation row", "{n} validation rows") if evaluation else "",
        tables.counted_segments(),
        f"graphtree {__version__}, {dt.date.today()}",
    ]
    sections: dict[str, list[Block]] = {
        tr("Summary"): SummaryAuthor(findings).summary(),
        tr("Charts"): list(ChartAuthor(findings).charts()),
        tr("Tree"): list(picture(findings)),
        tr("Outline"): list(outline(findings)),
        tr("Segments"): list(tables.training()),
        tr("Validation"): list(tables.validation(evaluation)) if evaluation else [],
        tr("Importance"): list(tables.importances()),
        tr("Settings"): [*appendix.settings(), *appendix.edits()],
        "SQL": list(appendix.sql()),
    }
    return Document(
        printable(findings.title) if findings.title else tr("Segments for {target}", target=target),
        " · ".join(filter(None, facts)),
        [Section(title, blocks) for title, blocks in sections.items() if blocks],
        tr,
    )
