"""The words of a report: its sections, in order."""

import datetime as dt

from graphtree import __version__
from graphtree.reporting.document import Document, Section
from graphtree.reporting.findings import Findings
from graphtree.reporting.sections.appendix import SettingsAuthor, SqlAuthor
from graphtree.reporting.sections.author import Author
from graphtree.reporting.sections.curves import ChartAuthor
from graphtree.reporting.sections.policy import CutoffAuthor, GroupAuthor, PolicyAuthor, StabilityAuthor
from graphtree.reporting.sections.summary import SummaryAuthor
from graphtree.reporting.sections.tables import ImportanceAuthor, SegmentAuthor, ValidationAuthor
from graphtree.reporting.sections.tree import OutlineAuthor, PictureAuthor
from graphtree.text import printable, visible

SECTIONS: tuple[type[Author], ...] = (
    SummaryAuthor,
    ChartAuthor,
    PictureAuthor,
    OutlineAuthor,
    SegmentAuthor,
    ValidationAuthor,
    PolicyAuthor,
    CutoffAuthor,
    GroupAuthor,
    StabilityAuthor,
    ImportanceAuthor,
    SettingsAuthor,
    SqlAuthor,
)


def document_of(findings: Findings) -> Document:
    tr, evaluation = findings.tree.language, findings.evaluation
    facts = [
        tr.count(findings.training_rows, "{n} training row", "{n} training rows") if findings.training_rows else "",
        tr.count(evaluation.rows, "{n} validation row", "{n} validation rows") if evaluation else "",
        tr.count(len(findings.leaves), "{n} segment", "{n} segments"),
        f"graphtree {__version__}, {dt.date.today()}",
    ]
    title = findings.title or tr("Segments for {target}", target=visible(findings.tree.target))
    sections = [Section(tr(author.title), list(author(findings).blocks())) for author in SECTIONS]
    return Document(printable(title), " · ".join(filter(None, facts)), [each for each in sections if each.blocks], tr)
