"""How an `Evaluation` prints."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphtree.language import Language, find_language
from graphtree.queries.breakdown import table_text, worded
from graphtree.queries.by_group import group_tables
from graphtree.queries.policy import WOE, thinned
from graphtree.text import amount, percent, printable, rate_decimals, rounded, visible

if TYPE_CHECKING:
    from graphtree.queries.evaluation import Evaluation

_MOST_SHOWN = 30
_share = partial(percent, decimals=1)


def evaluation_text(evaluation: "Evaluation", rest: str, cutoffs: bool) -> str:
    """The printed report. `rest` names the place that has the leaves for which there is no room."""
    tr = find_language(evaluation.language)
    if "flagged" in evaluation.leaves:
        paragraphs = [*_scores(evaluation, tr), *_outcomes(evaluation, rest, tr)]
    else:
        unscored = tr(
            "{rows}, with no {target!r} to score against.", rows=tr.rows(evaluation.rows), target=evaluation.target
        )
        paragraphs = [printable(unscored)]
    if evaluation.lacks_weights:
        paragraphs.append(tr("These rows have no weights, so they are compared with training's unweighted figures."))
    paragraphs += [*_population(evaluation, rest, tr), *filter(None, [_columns(evaluation, tr)])]
    return "\n\n".join([*paragraphs, *_measures(evaluation, rest, tr), *policy_text(evaluation, cutoffs)])


def _measures(evaluation: "Evaluation", rest: str, tr: Language) -> Iterator[str]:
    if evaluation.measures:
        shown = _most_telling(evaluation.leaves, "shifted")
        words = (
            {tr("action"): shown["action"].map(visible, na_action="ignore").fillna("-")} if "action" in shown else {}
        )
        words |= _size_words(shown, tr)
        words |= {visible(each.name): _spelt(shown[each.name], each.text) for each in evaluation.measures}
        yield from _leaf_table(words, len(evaluation.leaves), rest, tr)


def policy_text(evaluation: "Evaluation", with_cutoffs: bool) -> Iterator[str]:
    """The paragraphs on cut-offs, actions and groups."""
    tr = find_language(evaluation.language)
    if with_cutoffs and (cutoffs := evaluation.breakdowns.get("cutoffs")):
        shown = thinned(cutoffs, _MOST_SHOWN)
        if evaluation.information_value is None:
            yield shown.text()
        else:
            weights = evaluation.leaves[WOE.name][shown.keys].to_numpy()
            yield shown._replace(figures={worded(WOE, tr): weights} | shown.figures).text()
            yield tr("Information value {value:.3f}.", value=evaluation.information_value)
    if actions := evaluation.breakdowns.get("actions"):
        yield actions.without("specificity", "precision").text()
    if groups := evaluation.breakdowns.get("by_group"):
        for table, note in group_tables(groups, tr):
            yield from filter(None, [table.text(), note])


def _scores(evaluation: "Evaluation", tr: Language) -> Iterator[str]:
    rows = tr.rows(evaluation.rows)
    if evaluation.weight is not None:
        rows = tr("{rows} of weight {weight}", rows=rows, weight=rounded(evaluation.weight))
    yield evaluation.outcome.score_sentences(evaluation.scores, rows, tr)
    if (confusion := evaluation.confusion) is not None and len(confusion) <= _MOST_SHOWN:
        confusion = confusion.rename(index=visible, columns=visible)
        confusion = confusion if evaluation.weight is None else confusion.map(rounded)
        yield table_text(confusion.rename_axis(index=tr("actual"), columns=tr("predicted")))


def _outcomes(evaluation: "Evaluation", rest: str, tr: Language) -> Iterator[str]:
    leaves = evaluation.leaves
    if evaluation.positive is not None and evaluation.gains is not None:
        leaves = evaluation.gains[["lift", "cumulative_capture"]].join(leaves)
    shown = _most_telling(leaves, "flagged")
    words = _figure_words(evaluation, shown, tr)
    yield from _leaf_table(words | {"": shown["flagged"].map({True: "*", False: ""})}, len(leaves), rest, tr)
    if flagged := leaves.index[leaves["flagged"]].tolist():
        yield tr.count(
            len(flagged),
            "* {n} leaf differs from training beyond chance: {ids}.",
            "* {n} leaves differ from training beyond chance: {ids}.",
            ids=_listing(flagged, 8, tr),
        )
    elif leaves["p_value"].notna().any():
        level = tr(evaluation.outcome.LEVEL.heading)
        yield tr("No leaf's {level} differs from training beyond chance.", level=level)


def _figure_words(evaluation: "Evaluation", leaves: pd.DataFrame, tr: Language) -> dict[str, Any]:
    outcome, level = evaluation.outcome, evaluation.outcome.LEVEL
    spell = outcome.about(evaluation.positive, _decimals(evaluation, leaves)).spelt
    heading = tr(level.heading)
    named = heading if evaluation.positive is None else tr("rate of {label}", label=visible(evaluation.positive))
    words = {
        tr("prediction"): leaves["prediction"].map(lambda prediction: visible(outcome.label(prediction))),
        **_size_words(leaves, tr),
        named: _spelt(leaves[level.name], spell),
        tr("95% interval"): _span(leaves["low"], leaves["high"], spell, tr),
    }
    for figure in evaluation.further:
        if figure.name == "upper_quartile":
            words[tr("quartiles")] = _span(leaves["lower_quartile"], leaves[figure.name], figure.text, tr)
        elif figure.name != "lower_quartile":
            words[tr(figure.heading)] = _spelt(leaves[figure.name], figure.text)
    words[tr("training rows")] = _spelt(leaves["training_rows"], amount)
    words[tr("training {level}", level=heading)] = _spelt(leaves[f"training_{level.name}"], spell)
    if "lift" in leaves:
        words[tr("lift")] = _spelt(leaves["lift"], "{:.2f}".format)
        words[tr("captured")] = _spelt(leaves["cumulative_capture"], percent)
    return words


def _size_words(leaves: pd.DataFrame, tr: Language) -> dict[str, Any]:
    weights = {tr("weight"): _spelt(leaves["weight"], rounded)} if "weight" in leaves else {}
    return {tr("rows"): _spelt(leaves["rows"], amount), **weights}


def _decimals(evaluation: "Evaluation", leaves: pd.DataFrame) -> int:
    """The decimals of a per cent that tell apart the rates of one class."""
    if (confusion := evaluation.confusion) is None:
        return evaluation.outcome.decimals
    alike = (
        [group for _, group in leaves.groupby("prediction", sort=False)] if evaluation.positive is None else [leaves]
    )
    groups = [group[name].tolist() for group in alike for name in ("rate", "training_rate")]
    return rate_decimals(groups, confusion.sum(axis=1).max() / confusion.to_numpy().sum())


def _population(evaluation: "Evaluation", rest: str, tr: Language) -> Iterator[str]:
    """The paragraphs on the leaves' shares. Beside scores, the shares are listed only if some have moved."""
    leaves = evaluation.leaves
    moved = int(leaves["shifted"].sum())
    if evaluation.psi is not None:
        verdict = tr("No leaf's share of the rows differs from training beyond chance.")
        if moved:
            verdict = tr.count(
                moved, "{n} leaf has grown or shrunk beyond chance.", "{n} leaves have grown or shrunk beyond chance."
            )
        yield tr.sentences([tr("PSI {psi:.3f}.", psi=evaluation.psi), verdict])
    if moved or "flagged" not in leaves:
        shown = _most_telling(leaves, "shifted")
        changes = {True: tr("grew"), False: tr("shrank")}
        change = "* " + (shown["share"] > shown["training_share"]).map(changes)
        words = {
            **_size_words(shown, tr),
            tr("share"): _spelt(shown["share"], _share),
            tr("training share"): _spelt(shown["training_share"], _share),
            "": change.where(shown["shifted"], "").str.ljust(8),
        }
        yield from _leaf_table(words, len(leaves), rest, tr)


def _columns(evaluation: "Evaluation", tr: Language) -> str:
    lines = []
    for name, column in evaluation.columns.iterrows():
        if column["gaps_flagged"] or (column["gaps"] and not column["training_gaps"]):
            change = tr(
                "Column {name!r} is missing in {now} of rows, against {before} in training.",
                name=name,
                now=_share(column["gaps"]),
                before=_share(column["training_gaps"]),
            )
            lines.append("* " * column["gaps_flagged"] + change)
        if column["new"]:
            share, count = _share(column["new"]), column["new_count"]
            if column["new_categories"]:
                values = _listing(column["new_categories"], 5, tr)
                change = tr(
                    "Column {name!r} has new categories in {share} of rows: {values}.",
                    name=name,
                    share=share,
                    values=values,
                )
            else:
                change = tr(
                    "Column {name!r} has categories that the tree does not name in {share} of rows: {n:,} in all.",
                    name=name,
                    share=share,
                    n=count,
                )
            lines.append("* " * column["new_flagged"] + change)
    return "\n".join(map(printable, lines))


def _listing(values: list[Any], most: int, tr: Language) -> str:
    return tr.first_few([repr(value) for value in values[:most]], len(values))


def _most_telling(leaves: pd.DataFrame, flag: str) -> pd.DataFrame:
    """The flagged and then the largest leaves that there is room for, in their own order."""
    first = leaves.sort_values([flag, "rows"], ascending=False, kind="stable").index[:_MOST_SHOWN]
    return leaves[leaves.index.isin(first)]


def _leaf_table(words: dict[str, Any], leaves: int, rest: str, tr: Language) -> Iterator[str]:
    table = pd.DataFrame(words)
    table.insert(0, tr("leaf"), table.index)
    yield table_text(table, index=False)
    if len(table) < leaves:
        yield tr.count(
            leaves - len(table), "{n} more leaf is in {place}.", "{n} more leaves are in {place}.", place=rest
        )


def _spelt(numbers: "pd.Series[Any]", spell: Callable[[float], str]) -> "pd.Series[Any]":
    return pd.Series([spell(number) if number == number else "-" for number in numbers], numbers.index)


def _span(
    low: "pd.Series[Any]", high: "pd.Series[Any]", spell: Callable[[float], str], tr: Language
) -> "pd.Series[Any]":
    ends = zip(_spelt(low, spell), _spelt(high, spell), strict=True)
    spans = [" " + tr("{low} to {high}", low=first, high=last) for first, last in ends]
    return pd.Series(spans, low.index).where(low.notna(), "-")
