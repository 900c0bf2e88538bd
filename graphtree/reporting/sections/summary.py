"""The summary: the findings in a few sentences, and the scores."""

from collections.abc import Iterable, Iterator

import pandas as pd

from graphtree.language import Language, phrase
from graphtree.outcomes import TIE, Score, Statistic
from graphtree.queries.evaluation import Evaluation
from graphtree.queries.policy import Ledger
from graphtree.reporting.document import Block, Cell, Column, Format, Table, Text
from graphtree.reporting.sections.author import RATIO, SCORE, SHARE, Author, listed, prose_column, text_column
from graphtree.text import visible
from graphtree.tree import DIVIDED_NOTE, ROOT, recorded_tally

# The summary tells what the first segments capture, taking as many as come nearest to this share of the rows.
_TOP_SHARE = 0.25
_STABLE_PSI = 0.1
_PSI = Statistic(
    "psi",
    "PSI",
    "score",
    phrase("How far the segments' shares have moved. With many rows to a segment, under 0.1 is stable."),
)


class SummaryAuthor(Author):
    title = phrase("Summary")

    def blocks(self) -> Iterator[Block]:
        yield from map(Text, filter(None, self._points()))
        yield from self._scores()

    def _points(self) -> Iterator[str]:
        tr = self.tr
        yield self._spread()
        yield self._capture()
        yield self._actions()
        yield tr.sentences([*self.outcome.notes(self.tree.node(ROOT), tr), *self._design()])
        if self.evaluation is None:
            yield tr(
                "No validation rows were given. Figures from the training rows make a tree look better than it is."
            )
        else:
            yield from self._verdicts(self.evaluation)
        if self.findings.edited_nodes or self.tree.attribute("edits"):
            yield tr("The tree was changed by hand. Settings lists the changes.")
        if broken := [visible(name) for name, (_, is_kept) in self.findings.constraints.items() if not is_kept]:
            yield tr("It breaks the monotone constraint on {columns}.", columns=listed(broken, tr))

    def _spread(self) -> str:
        tr = self.tr
        names = dict.fromkeys([*self.findings.importances, *(feature.name for feature in self.tree.tested)])
        columns = listed([visible(name) for name in names], tr)
        if not columns:
            return tr("The tree makes no split, so every row is in one segment.")
        segments = tr.count(len(self.segments), "{n} segment", "{n} segments")
        opening = tr("The tree sorts rows into {segments}, by {columns}.", segments=segments, columns=columns)
        figures = self.segments[self.level].dropna()
        if not self.outcome.is_ranked or figures.empty:
            return opening
        root = recorded_tally(self.tree, [ROOT])
        low, high, overall = map(self.level_format.text, (figures.min(), figures.max(), self.findings.overall(root)))
        spread = tr(
            "In training, their {measure} runs from {low} to {high}, against {overall} overall.",
            measure=self.level_name,
            low=low,
            high=high,
            overall=overall,
        )
        return tr.sentences([opening, spread])

    def _actions(self) -> str:
        tr, sample, event = self.tr, self.findings.sample, self.findings.event
        ledger = Ledger.of_training(self.tree, event) if sample is None else Ledger.of_sample(sample, event)
        if (actions := ledger.actions()) is None or not (sample or self.findings.training_rows):
            return ""
        shares = [
            f"{name} {SHARE.text(share)}" for name, share in zip(actions.labels, actions.named("share"), strict=True)
        ]
        rows = tr("Training" if sample is None else "Validation")
        return tr("{rows}, by action: {shares}.", rows=rows, shares=listed(shares, tr))

    def _capture(self) -> str:
        gains = self.findings.validated if self.evaluation else self.segments
        if not self.outcome.is_ranked:
            return ""
        # There is no lift above the first segment that has rows, and none to tell of in all the rows.
        is_telling = gains["cumulative_lift"].notna() & (gains["cumulative_share"] < 1 - TIE)
        if not is_telling.any():
            return ""
        count = int((gains["cumulative_share"].where(is_telling) - _TOP_SHARE).abs().argmin()) + 1
        last = gains.iloc[count - 1]
        tr = self.tr
        rows = tr("the validation rows" if self.evaluation else "the training rows")
        return tr(
            "{top} {share} of {rows} and {capture} of {whole}: a lift of {lift}.",
            top=tr.count(count, "The top segment holds", "The top {n} segments hold"),
            share=SHARE.text(last["cumulative_share"]),
            rows=tr("{rows}, by weight,", rows=rows) if "weight" in gains else rows,
            capture=SHARE.text(last["cumulative_capture"]),
            whole=self.outcome.total_name(self.tree.target, tr),
            lift=RATIO.text(last["cumulative_lift"]),
        )

    def _design(self) -> Iterator[str]:
        """What weights, frequencies and groups do to the figures."""
        tr, roles, root = self.tr, self.tree.roles, self.tree.node(ROOT)
        if "frequency" in roles:
            yield tr("Each row of the table counts as many rows as its frequency says.")
        if (name := roles.get("sample_weight")) is not None:
            yield tr("Rows are weighted by {name}.", name=visible(name))
        if self.tree.is_weighted or (self.evaluation and self.evaluation.weight is not None):
            yield tr("Weights enter shares, figures and scores, but not counts of rows.")
        if self.evaluation and self.evaluation.lacks_weights:
            yield tr(
                "The validation rows have none, so the scores, charts and checks use training's unweighted figures."
            )
        if root.groups:
            yield tr(
                "The training rows come in {n:,.0f} groups, and intervals and tests allow for that.", n=root.groups
            )

    def _verdicts(self, evaluation: Evaluation) -> Iterator[str]:
        leaves, figure, tr = self.findings.validated, self.level_heading, self.tr
        if leaves["flagged"].any():
            yield tr(
                "In validation, the {figure} differs from training beyond chance in {segments}.",
                figure=figure,
                segments=_named(leaves, "flagged", tr),
            )
        elif leaves["p_value"].notna().any():
            yield tr("In validation, no segment's {figure} differs from training beyond chance.", figure=figure)
        if leaves["shifted"].any():
            moved = tr(
                "The share of the rows differs from training beyond chance in {segments}.",
                segments=_named(leaves, "shifted", tr),
            )
            yield tr.sentences([moved, self._psi_remark(evaluation)])
        elif evaluation.psi is not None:
            steady = tr("No segment's share of the rows differs from training beyond chance.")
            yield tr.sentences([steady, self._psi_remark(evaluation)])
        for name, column in evaluation.columns.iterrows():
            if column["gaps_flagged"]:
                yield tr(
                    "{name} is missing in {now} of the validation rows, against {before} in training.",
                    name=visible(name),
                    now=SHARE.text(column["gaps"]),
                    before=SHARE.text(column["training_gaps"]),
                )
            if column["new"] and not column["new_categories"]:  # They are many, and may be people's addresses.
                yield tr(
                    "{name} has categories that the tree does not name in {share} of those rows: {n:,} in all.",
                    name=visible(name),
                    share=SHARE.text(column["new"]),
                    n=column["new_count"],
                )
            elif column["new_flagged"]:
                new = listed([visible(category) for category in column["new_categories"]], tr)
                yield tr(
                    "{name} has new categories in {share} of those rows: {values}.",
                    name=visible(name),
                    share=SHARE.text(column["new"]),
                    values=new,
                )

    def _psi_remark(self, evaluation: Evaluation) -> str:
        """Why PSI and the tests of the segments' shares seem to disagree, where they do."""
        tr, psi = self.tr, evaluation.psi or 0
        if evaluation.leaves["shifted"].any():
            remark = tr("With a PSI of {psi}, the change is small, though real.", psi=SCORE.text(psi))
            return remark if psi < _STABLE_PSI else ""
        if psi < _STABLE_PSI:
            return ""
        limit = self.findings.chance_psi
        return tr(
            "PSI is {psi}, but with so few rows to a segment, chance alone can give up to {limit}."
            if psi <= limit
            else "Together, though, their small changes give a PSI of {psi}, where chance would give up to {limit}.",
            psi=SCORE.text(psi),
            limit=SCORE.text(limit),
        )

    def _scores(self) -> Iterator[Block]:
        tr, evaluation = self.tr, self.evaluation
        samples = {tr("Training"): self.findings.training_score}
        if evaluation:
            samples[tr("Validation")] = Score(evaluation.scores, psi=evaluation.psi)
        known = self.outcome.known_scores(*samples.values())
        if evaluation and evaluation.psi is not None:
            known.append(_PSI)
        if not known:
            return
        formats = [self._score_format(each, samples.values()) for each in known]
        columns = [
            Column(heading, [Cell(score.get(each.name), form) for each, form in zip(known, formats, strict=True)])
            for heading, score in samples.items()
        ]
        names, meanings = map(self.heading, known), map(self._score_meaning, known)
        yield Text(tr("Scores"), "heading")
        yield Table([text_column(tr("Score"), names), *columns, prose_column(tr("Meaning"), meanings)])
        if self.tree.divides_missing:
            parts = tr("The training scores count each of its parts by itself.")
            yield Text(tr.sentences([tr(DIVIDED_NOTE), parts]), "note")

    def _score_format(self, figure: Statistic, scores: Iterable[Score]) -> Format:
        values = [score.get(figure.name) or 0 for score in scores]
        return SHARE if figure.unit == "rate" else self.format_of(figure, values)

    def _score_meaning(self, figure: Statistic) -> str:
        tr, predictions = self.tr, self.segments["prediction"].unique()
        if figure.name != "accuracy" or len(predictions) > 1:
            return self.meaning(figure)
        warning = tr("Every segment predicts {label}, so this says little.", label=tr.class_name(predictions[0]))
        return tr.sentences([self.meaning(figure), warning])


def _named(leaves: pd.DataFrame, flag: str, tr: Language) -> str:
    ids = [f"#{leaf}" for leaf in leaves.index[leaves[flag]]]
    return tr.count(len(ids), "segment {ids}", "segments {ids}", ids=listed(ids, tr))
