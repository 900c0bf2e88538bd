"""What the sections share: the findings, the report's terms, and its formats."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from graphtree.language import Language
from graphtree.outcomes import HIGH, LOW, Statistic
from graphtree.reporting.document import Block, Cell, Column, Format
from graphtree.reporting.findings import Findings
from graphtree.text import printable, visible

SHARE = Format(1, "%")
SCORE = Format(3)
RATIO = Format(2)
MOST_LISTED = 12


class Author:
    """Each subclass words one section. A section without blocks is left out."""

    title: ClassVar[str]  # a phrase

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.tree = tree = findings.tree
        self.tr = tr = tree.language
        self.outcome = outcome = findings.outcome
        self.segments = findings.segments
        self.evaluation = findings.evaluation
        self.target = visible(tree.target)
        self.event = "" if findings.event is None else tr.class_name(findings.event)
        self.level = outcome.LEVEL.name  # a column of the findings
        self.level_heading = tr(outcome.LEVEL.heading)  # as in `mean`
        self.level_name = outcome.level_name(tree.target, tr)  # as in `mean price`
        self.level_format = self.format_of(outcome.LEVEL, findings.outputs[:, 0])

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def format_of(self, figure: Statistic, numbers: Iterable[float]) -> Format:
        """One format for all these values of a figure."""
        if figure in (LOW, HIGH):
            return self.level_format
        if figure.unit == "amount":
            return Format.for_rows(numbers)
        fixed = {"rate": Format(max(self.outcome.decimals, 1), "%"), "score": SCORE, "ratio": RATIO}
        return fixed.get(figure.unit) or Format.for_amounts(numbers)

    def heading(self, figure: Statistic) -> str:
        return capitalised(self.tr(figure.heading))

    def meaning(self, figure: Statistic) -> str:
        return self.tr(figure.meaning, event=self.event, target=self.target)


def text_column(heading: str, texts: Iterable[str]) -> Column:
    return Column(heading, [Cell(printable(text)) for text in texts])


def prose_column(heading: str, texts: Iterable[str]) -> Column:
    return Column(heading, text_column(heading, texts).cells, wraps=True)


def listed(words: Sequence[str], tr: Language) -> str:
    """`a, b and c`, or the first few of many."""
    return tr.all_of(words) if len(words) <= MOST_LISTED else tr.first_few(words[:MOST_LISTED], len(words))


def capitalised(text: str) -> str:
    """A user's name within it keeps its case."""
    return text[:1].upper() + text[1:]
