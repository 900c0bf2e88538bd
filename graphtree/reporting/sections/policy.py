"""The sections that turn segments into a policy: actions and measures, cut-offs, groups and stability."""

from collections.abc import Iterator

from graphtree.drawing.palette import CURVES
from graphtree.language import phrase
from graphtree.outcomes.charts import Axis, Chart, Series
from graphtree.queries.breakdown import Breakdown
from graphtree.queries.by_group import by_group, group_tables
from graphtree.queries.measuring import recorded_measures
from graphtree.queries.policy import Ledger, action_words, charted, evidence, thinned
from graphtree.reporting.document import Block, Cell, Charts, Column, Table, Text
from graphtree.reporting.sections.author import SCORE, SHARE, Author, capitalised, prose_column, text_column
from graphtree.reporting.sections.tables import SegmentTableAuthor, number_column
from graphtree.text import visible

_MOST_CUTOFFS = 30


class BreakdownAuthor(SegmentTableAuthor):
    def ledgers(self) -> dict[str, Ledger]:
        """The ledgers by the name of their rows: training's if the tree has their figures, and then validation's."""
        findings, tr = self.findings, self.tr
        found = {tr("Training"): Ledger.of_training(self.tree, findings.event)} if findings.training_rows else {}
        sample = findings.sample
        return found if sample is None else found | {tr("Validation"): Ledger.of_sample(sample, findings.event)}

    def table(self, breakdown: Breakdown) -> Table:
        columns = [text_column(breakdown.heading, breakdown.labels)]
        for figure, values in breakdown.figures.items():
            heading, form = visible(figure.heading), self.format_of(figure, values)
            is_users = any(heading.startswith(measure.name) for measure in self.tree.measures)
            cells = [Cell(float(value), form) for value in values]
            columns.append(
                Column(heading if is_users or figure.name.startswith("share ") else capitalised(heading), cells)
            )
        return Table(columns)

    def divided_note(self) -> str:
        note = self.tr(
            "A row with a missing value may be divided among segments. Training counts its shares. "
            "Here validation counts it wholly in its heaviest segment, which gives its action."
        )
        return note if self.tree.divides_missing else ""


class PolicyAuthor(BreakdownAuthor):
    title = phrase("Policy")

    def blocks(self) -> Iterator[Block]:
        tr = self.tr
        if self.tree.has_actions:
            for name, ledger in self.ledgers().items():
                if actions := ledger.actions():
                    yield Text(tr("{rows}, by action", rows=name), "heading")
                    yield self.table(actions.without("specificity", "precision")._replace(heading=tr("Action")))
            if note := self.divided_note():
                yield Text(note, "note")
        if self.tree.has_actions or self.tree.measures:
            sizes = self.sizes(self.segments) if self.findings.training_rows else []
            yield Text(tr("By segment"), "heading")
            yield Table([self.ids(), *self._actions(), *sizes, *self._measures()], has_total=True)
        if self.tree.measures:
            yield Text(tr.sentences(measure.meaning(tr) for measure in self.tree.measures), "note")

    def _actions(self) -> list[Column]:
        columns = [prose_column(self.tr("Rule"), [*self.segments["rule"], ""])]
        if self.tree.has_actions:
            words = [action_words(action, self.tree) for action in self.segments["action"]]
            columns.append(text_column(self.tr("Action"), [*words, ""]))
        return columns

    def _measures(self) -> Iterator[Column]:
        leaves, sample = self.findings.leaves, self.findings.sample
        validation = {} if sample is None else sample.measure_sums(leaves)
        for measure, sums in recorded_measures(self.tree, leaves).items():
            name = visible(measure.name)
            samples = {name: sums, self.tr("{name}, validation", name=name): validation.get(measure)}
            for heading, own in samples.items():
                if own is not None:
                    values, total = measure.values(own), float(measure.values(own.sum(axis=0)))
                    yield number_column(heading, values, self.format_of(measure.statistic, values), total)


class CutoffAuthor(BreakdownAuthor):
    """The cut-offs, on the validation rows if there are any: one looks better on the rows that were learnt from."""

    title = phrase("Cut-offs")

    def blocks(self) -> Iterator[Block]:
        if len(self.findings.leaves) < 2 or not (ledgers := self.ledgers()):
            return
        tr, (name, ledger) = self.tr, ledgers.popitem()
        if (cutoffs := ledger.cutoffs()) is None:
            return
        yield Charts([self._chart(cutoffs, name)])
        shown = thinned(cutoffs, _MOST_CUTOFFS)
        yield Text(name, "heading")
        labels = [f"#{leaf}" for leaf in shown.labels]
        yield self.table(shown._replace(labels=labels, heading=tr("Down to segment")))
        notes = [tr("Each line cuts under its segment. Rows and shares are those above the cut.")]
        if len(labels) < len(cutoffs.labels):
            notes.append(tr("These are {n} of the cuts, evenly spread.", n=len(labels)))
        if self.outcome.has_event:
            meanings = tr(
                "Sensitivity is the share of {event} that is above the cut, specificity the share of the other rows "
                "that is below it, and precision the rate above it.",
                event=self.event,
            )
            notes.append(meanings)
        yield Text(tr.sentences([*notes, self.divided_note()]), "note")
        yield from self._evidence()

    def _evidence(self) -> Iterator[Block]:
        findings, tr = self.findings, self.tr
        tallies = {tr("Training"): findings.training}
        if findings.sample is not None:
            tallies[tr("Validation")] = findings.sample.tally(findings.leaves)
        found = {name: own for name, tally in tallies.items() if (own := evidence(self.outcome, tally.sums))}
        if found:
            ids = Column(tr("Segment"), [*self.ids().cells[:-1], Cell(tr("Information value"))])
            yield Text(tr("Weight of evidence"), "heading")
            columns = [number_column(name, weights, SCORE, value) for name, (weights, value) in found.items()]
            yield Table([ids, *columns], has_total=True)
            note = tr("The log of a segment's share of the other rows, over its share of {event}.", event=self.event)
            yield Text(note, "note")

    def _chart(self, cutoffs: Breakdown, rows: str) -> Chart:
        shares, curves = charted(cutoffs)
        series = [
            Series(each.heading, "line", colour, shares, own)
            for (each, own), colour in zip(curves.items(), CURVES, strict=False)
        ]
        is_share = all(each.unit == "rate" for each in curves)
        y = Axis(rows if self.outcome.has_event else capitalised(self.level_name), is_share)
        return Chart(
            self.tr("Either side of a cut-off"), Axis(self.tr("Share of rows, top segments first"), True), y, series
        )


class GroupAuthor(BreakdownAuthor):
    title = phrase("By group")

    def blocks(self) -> Iterator[Block]:
        findings, tr = self.findings, self.tr
        if findings.by is None or (sample := findings.sample or findings.training_sample) is None:
            return
        rows = tr("Training") if findings.sample is None else tr("Validation")
        yield Text(tr("{rows}, by {column}", rows=rows, column=visible(findings.by)), "heading")
        for table, note in group_tables(by_group(sample, findings.by, findings.event), tr):
            yield self.table(table)
            yield Text(note or tr("PSI sets each group's shares of the segments against training's."), "note")


class StabilityAuthor(Author):
    title = phrase("Stability")

    def blocks(self) -> Iterator[Block]:
        if (stability := self.findings.stability) is None:
            return
        tr = self.tr
        yield from map(Text, stability.sentences(self.tree))
        if len(words := stability.words(self.tree)):
            yield Table([text_column(capitalised(str(heading)), cells) for heading, cells in words.items()])
            yield Text(stability.note(tr), "note")
        if len(used := stability.columns["share"].loc[lambda shares: shares > 0]):
            bars = Column(tr("Used anywhere"), [Cell(share, SHARE) for share in used], has_bars=True)
            yield Table([text_column(tr("Column"), map(visible, used.index)), bars])
