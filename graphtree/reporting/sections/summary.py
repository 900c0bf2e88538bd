"""The summary: the findings in a few sentences, and the scores."""

from collections.abc import Iterator

import pandas as pd

from graphtree.language import Language
from graphtree.queries.evaluation import Evaluation
from graphtree.reporting.document import (
    Block,
    Cell,
    Column,
    Table,
    Text,
)
from graphtree.reporting.sections.author import LIFT, SCORE, SHARE, Author, listed, prose_column, text_column
from graphtree.text import visible
from graphtree.tree import DIVIDED_NOTE, ROOT, TIE

# The summary tells what the first segments capture, taking as many as come nearest to this share of the rows.
_TOP_SHARE = 0.25
_STABLE_PSI = 0.1


class SummaryAuthor(Author):
    def summary(self) -> list[Block]:
        return [*map(Text, self._points()), *self._scores()]

    def _points(self) -> Iterator[str]:
        tr = self.tr
        yield self._spread()
        if capture := self._capture():
            yield capture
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
        opening = tr(
            "The tree sorts rows into {segments}, by {columns}.", segments=self.counted_segments(), columns=columns
        )
        figures = self.segments[self.figure].dropna()
        if not self.findings.is_ranked or figures.empty:
            return opening
        # A leaf that was set by hand records no mean, but the root does.
        mean = self.overall(self.segments) if self.tree.classes else self.tree.node(ROOT).prediction
        low, high, overall = map(self.format.text, (figures.min(), figures.max(), mean or 0))
        spread = tr(
            "In training, their {measure} runs from {low} to {high}, against {overall} overall.",
            measure=self.measure,
            low=low,
            high=high,
            overall=overall,
        )
        return tr.sentences([opening, spread])

    def _capture(self) -> str:
        gains = self.findings.validated if self.evaluation else self.segments
        if not self.findings.is_ranked:
            return ""
        # There is no lift above the first segment that has rows, and none to tell of in all the rows.
        is_telling = gains["cumulative_lift"].notna() & (gains["cumulative_share"] < 1 - TIE)
        if not is_telling.any():
            return ""
        count = int((gains["cumulative_share"].where(is_telling) - _TOP_SHARE).abs().argmin()) + 1
        last = gains.iloc[count - 1]
        tr = self.tr
        return tr(
            "{top} {share} of {rows} and {capture} of {whole}: a lift of {lift}.",
            top=tr.count(count, "The top segment holds", "The top {n} segments hold"),
            share=SHARE.text(last["cumulative_share"]),
            rows=tr("the validation rows" if self.evaluation else "the training rows"),
            capture=SHARE.text(last["cumulative_capture"]),
            whole=tr(
                "those that are {event}" if self.event else "their total {target}",
                event=self.event,
                target=self.target,
            ),
            lift=LIFT.text(last["cumulative_lift"]),
        )

    def _verdicts(self, evaluation: Evaluation) -> Iterator[str]:
        leaves, figure, tr = self.findings.validated, self.figure_name, self.tr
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
            if column["new_flagged"]:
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
        event, tr = self.event, self.tr
        measures = [
            (
                "auc",
                "AUC",
                SCORE,
                tr("How often a row that is {event} ranks above one that is not. 0.5 is chance.", event=event),
            ),
            (
                "ks",
                "KS",
                SCORE,
                tr("The widest gap between the shares of {event} and of other rows above a cut-off.", event=event),
            ),
            (
                "log_loss",
                tr("Log loss"),
                SCORE,
                tr("How far the probabilities are from what happened. Lower is better."),
            ),
            ("accuracy", tr("Accuracy"), SHARE, self._accuracy_meaning()),
            ("cost", tr("Cost per row"), SCORE, tr("The mean cost of the wrong predictions.")),
            (
                "r2",
                "R²",
                SCORE,
                tr("The share of the variance of {target} that the segments explain.", target=self.target),
            ),
            ("rmse", "RMSE", self.format, tr("The root mean squared error.")),
            ("mae", "MAE", self.format, tr("The mean absolute error. It is known only for validation rows.")),
            (
                "psi",
                "PSI",
                SCORE,
                tr("How far the segments' shares have moved. With many rows to a segment, under 0.1 is stable."),
            ),
        ]
        samples = {tr("Training"): self.findings.training_score, tr("Validation"): self.evaluation}
        known = [row for row in measures if any(getattr(each, row[0], None) is not None for each in samples.values())]
        if not known:
            return
        scores = [
            Column(heading, [Cell(getattr(score, name, None), form) for name, _, form, _ in known])
            for heading, score in samples.items()
            if score is not None
        ]
        yield Text(tr("Scores"), "heading")
        yield Table(
            [
                text_column(tr("Score"), (row[1] for row in known)),
                *scores,
                prose_column(tr("Meaning"), (row[3] for row in known)),
            ]
        )
        if self.tree.classes and any(map(self.tree.is_leaf, self.findings.edited_nodes)):
            note = tr(
                "A class that was set by hand has probability 1, which affects every score that uses probabilities."
            )
            yield Text(note, "note")
        if self.tree.divides_gaps:
            parts = tr("The training scores count each of its parts by itself.")
            yield Text(tr.sentences([tr(DIVIDED_NOTE), parts]), "note")

    def _accuracy_meaning(self) -> str:
        tr = self.tr
        meaning = [tr("The share of rows whose class is predicted right.")]
        predictions = self.segments["prediction"].unique()
        if self.tree.classes and len(predictions) == 1:
            meaning.append(
                tr("Every segment predicts {label}, so this says little.", label=tr.class_name(predictions[0]))
            )
        return tr.sentences(meaning)


def _named(leaves: pd.DataFrame, flag: str, tr: Language) -> str:
    ids = [f"#{leaf}" for leaf in leaves.index[leaves[flag]]]
    return tr.count(len(ids), "segment {ids}", "segments {ids}", ids=listed(ids, tr))
