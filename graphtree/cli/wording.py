"""What the commands say, in words and in tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphtree.cli.terminal import aligned
from graphtree.language import ENGLISH, Language, phrase
from graphtree.learning.held_out_score import Validation
from graphtree.learning.recipes import SMALL_TABLE
from graphtree.outcomes import HIGH, LOW
from graphtree.queries.summaries import chosen_class, rule_figures, shown_outcome
from graphtree.table import Feature, Table, is_missing, plain
from graphtree.text import amount, brief, counted, exact, percent, printable, rounded, visible
from graphtree.tree import Tree, classify, path_conditions, rule_text, threshold_text

_MOST_COLUMNS = 60
_MOST_VALUES = 5
_MOST_REGIONS = 30
# Of the columns of `rules` and `compare`.
_HEADINGS = {
    "leaf": phrase("leaf"),
    "prediction": phrase("prediction"),
    "other_prediction": phrase("other prediction"),
    "probability": phrase("probability"),
    "other_probability": phrase("other probability"),
    "difference": phrase("difference"),
    "rows": phrase("rows"),
    "share": phrase("share"),
    "weight": phrase("weight"),
    "action": phrase("action"),
    "other_action": phrase("other action"),
    "rule": phrase("rule"),
}


def columns_report(table: Table) -> list[str]:
    """Each column's kind, missing cells and values, as the tree will see them."""
    rows = [["column", "kind", "missing", "values"]]
    for place, feature in enumerate(table.features[:_MOST_COLUMNS]):
        missing = int(np.isnan(table.values[:, place]).sum())
        rows.append([feature.name, feature.kind, f"{missing:,}" if missing else "", values_of(feature)])
    lines = aligned(rows, right=[2])
    if rest := Counter(feature.kind for feature in table.features[_MOST_COLUMNS:]):
        lines.append(f"and {', '.join(counted(count, f'more {kind} column') for kind, count in rest.items())}")
    return [f"  {line}" for line in lines]


def values_of(feature: Feature, tr: Language = ENGLISH) -> str:
    """A column's first categories, or its range."""
    if feature.has_categories:
        return tr.first_few([brief(value) for value in feature.categories[:_MOST_VALUES]], len(feature.categories))
    ends = dict.fromkeys(map(feature.decode, feature.range or ()))
    texts = [f"{end:.10g}" if isinstance(end, float) else str(end) for end in ends]
    return tr("{low} to {high}", low=texts[0], high=texts[1]) if len(texts) == 2 else "".join(texts)


def target_report(table: Table) -> str:
    return f"Predicting {table.target!r}, {table.outcome.target_words(table)}."


def roles_report(table: Table) -> Iterator[str]:
    """What the rows are taken for, if not for equal and independent observations."""
    if table.frequency is not None:
        yield f"By {table.roles['frequency']!r}, the rows stand for {counted(table.observations, 'observation')}."
    if table.weights is not None and (each := table.sample_weight) is not None:
        kish = counted(round(table.weights.sum() ** 2 / (table.weights @ each)), "equal row")
        yield f"Weighted by {table.roles['sample_weight']!r}, the rows are worth about {kish}."
    if table.groups is not None:
        yield f"By {table.roles['groups']!r}, the rows are in {counted(int(table.groups.max()) + 1, 'group')}."


def tree_report(tree: Tree) -> str:
    leaves = counted(len(tree.leaves), "leaf", "leaves")
    return f"Grew a tree of {leaves} and depth {tree.depth} with algorithm {tree.algorithm!r}."


def score_report(validation: Validation, tr: Language) -> str:
    kind, basis = tr("Cross-validated"), tr("{n} folds", n=validation.plan.folds)
    if validation.plan.rounds == 1:
        kind, basis = tr("Held-out"), tr.rows(validation.rows)
    lines = validation.outcome.validation_lines(validation.score, validation.guesses, kind, basis, tr)
    if validation.rows < SMALL_TABLE:
        lines.append(tr("With only {rows}, this score is rough.", rows=tr.rows(validation.rows)))
    return "\n".join(map(printable, lines))


def rules_report(tree: Tree, rules: pd.DataFrame, positive: str | None) -> str:
    """The rule comes last, as it may be of any length."""
    tr = tree.language
    outcome = shown_outcome(tree, chosen_class(tree, positive))
    spellings: dict[str, Callable[[Any], str]] = {
        "leaf": str,
        "prediction": outcome.label,
        "action": visible,
        "rows": amount,
        "weight": rounded,
        "share": percent,
    }
    headings = {name: tr(_HEADINGS[name]) for name in [*spellings, "rule"]}
    for figure in rule_figures(tree, outcome):
        is_level = figure.name in (outcome.LEVEL.name, LOW.name, HIGH.name)
        spellings[figure.name] = outcome.spelt if is_level else partial(figure.text, decimals=outcome.decimals)
        headings[figure.name] = tr(figure.heading)
    for measure in tree.measures:
        spellings[measure.name], headings[measure.name] = measure.statistic.text, measure.name
    spellings["rule"] = str
    if (positive := positive if positive is not None or tree.positive is None else exact(tree.positive)) is not None:
        headings["rate"] = tr("rate of {label}", label=positive)
    table = rules.reset_index()
    names = [name for name in spellings if name in table]
    columns = [["-" if is_missing(cell) else spellings[name](cell) for cell in table[name].tolist()] for name in names]
    heading = [headings[name] for name in names]
    right = [place for place, name in enumerate(names) if name not in ("prediction", "action", "rule")]
    return "\n".join(aligned([heading, *zip(*columns, strict=True)], right))


def regions_report(regions: pd.DataFrame, rows: int | None, tree: Tree) -> str:
    """Where two trees differ. `rows` is the size of the table that was counted, if any."""
    tr = tree.language
    if regions.empty:
        return tr("The two trees predict alike everywhere.")
    where = tr.count(len(regions), "{n} region", "{n} regions")
    if rows is None:
        opening = tr("The two trees predict differently in {regions}.", regions=where)
    else:
        differing = int(regions["rows"].sum())
        opening = tr(
            "The two trees predict differently in {regions}, with {n:,} of the {rows} ({share}).",
            regions=where,
            n=differing,
            rows=tr.rows(rows),
            share=percent(differing / rows, 1),
        )
    has_event = "probability" in regions
    spellings: dict[str, Callable[[Any], str]] = {
        "rows": amount,
        "share": lambda share: percent(share, 1),
        "prediction": lambda prediction: visible(tree.outcome.label(prediction)),
        "other_prediction": lambda prediction: visible(tree.outcome.label(prediction)),
        "probability": lambda chance: percent(chance, 1),
        "other_probability": lambda chance: percent(chance, 1),
        "difference": (lambda change: f"{100 * change:+.3g}%") if has_event else rounded,
        "action": _action,
        "other_action": _action,
        "rule": str,
    }
    names = [name for name in spellings if name in regions]
    columns = [[tr(_HEADINGS[name]), *map(spellings[name], regions[name][:_MOST_REGIONS].tolist())] for name in names]
    right = [place for place, name in enumerate(names[:-1]) if "prediction" not in name or regions[name].dtype == float]
    lines = [opening, "", *aligned(list(zip(*columns, strict=True)), right)]
    if (rest := len(regions) - _MOST_REGIONS) > 0:
        place = tr("the file that --output writes")
        lines += ["", tr.count(rest, "{n} more region is in {place}.", "{n} more regions are in {place}.", place=place)]
    return "\n".join([*lines, *_swaps(regions, tr)])


def _action(action: str | None) -> str:
    return "-" if action is None else visible(action)


def _swaps(regions: pd.DataFrame, tr: Language) -> list[str]:
    """The swap sets: how many rows go from each action to each other."""
    if not {"action", "rows"} <= set(regions):
        return []
    own, other = regions["action"].map(_action), regions["other_action"].map(_action)
    moved = regions["rows"][(own != other) & (regions["rows"] > 0)].groupby([own, other]).sum()
    lines = [[*pair, amount(rows)] for pair, rows in zip(moved.index, moved, strict=True)]
    return ["", *aligned([[tr("action"), tr("other action"), tr("rows")], *lines], [2])] if lines else []


def steps_report(tree: Tree, steps: pd.DataFrame) -> Iterator[str]:
    """A paragraph for each decision."""
    tr, headings = tree.language, steps.attrs["headings"]
    by_node: dict[int, list[dict[Any, Any]]] = {}
    for step in steps.to_dict("records"):
        by_node.setdefault(step["node"], []).append(step)
    for node, conditions in path_conditions(tree):
        if not (own := by_node.get(node)):
            continue
        scores = _scores_shown(own, tree.attribute("criterion"))
        words = {
            "threshold": [_threshold(step["threshold"], tr) for step in own],
            "reason": [step["reason"] for step in own],
        }
        columns = [
            ["", *("*" * step["chosen"] for step in own)],
            [headings["feature"], *(step["feature"] for step in own)],
            *([headings[name], *(_score(name, step[name]) for step in own)] for name in scores),
            *([headings[name], *cells] for name, cells in words.items() if any(cells)),
        ]
        facts = [tr.rows(tree.node(node).rows or 0)]
        if "average_gain" in steps:
            facts.append(f"{tr('average gain')} {_score('average_gain', own[0]['average_gain'])}")
        title = tr(
            "Node {node}: {rule} ({facts})", node=node, rule=rule_text(conditions, tr), facts=tr.semicolon.join(facts)
        )
        yield "\n".join([printable(title), *aligned(list(zip(*columns, strict=True)), range(2, 2 + len(scores)))])
    yield tr("* marks the split that was chosen." if by_node else "The tree makes no decision, so there is no working.")


_SCORE_FORMATS = dict.fromkeys(["cuts", "df", "residual_df"], ".0f") | {"statistic": ".2f", "multiplier": "g"}
_SCORE_FORMATS |= dict.fromkeys(["unadjusted_p", "p_value"], ".3g")


def _scores_shown(steps: list[dict[Any, Any]], criterion: str | None) -> list[str]:
    """All would not fit a screen, so these are the ones that bear on the choice at this node."""
    hidden = {"node", "feature", "threshold", "chosen", "reason", "average_gain"}
    if criterion == "gini":
        hidden |= {"entropy", "conditional_entropy", "known_gain", "gain", "split_info", "gain_ratio"}
    else:
        hidden |= {"gini", "gini_index", *(["gini_gain"] if criterion == "gain_ratio" else [])}
    if all(step.get("known_share", 1) == 1 for step in steps):
        hidden |= {"known_gain", "known_share"}
    if not any(step.get("penalty") for step in steps):
        hidden |= {"cuts", "penalty", "net_gain", "net_gain_ratio"}
    return [name for name in steps[0] if name not in hidden]


def _score(name: str, score: float) -> str:
    return "-" if is_missing(score) else format(score, _SCORE_FORMATS.get(name, "z.4f"))


def _threshold(threshold: Any, tr: Language) -> str:
    if is_missing(threshold):
        return ""
    return tr("missing or not") if threshold == np.inf else threshold_text(threshold)


def changes_report(tree: Tree, row: Mapping[str, Any], changes: Mapping[str, Any] | None) -> str:
    tr = tree.language
    if not changes:
        return tr(
            "No change to the row gives such a prediction." if changes is None else "The row has that prediction."
        )
    label = tree.outcome.label(classify(tree, {**row, **changes}))
    one, many = "It would predict {label} with this change:", phrase("It would predict {label} with these changes:")
    lines = [tr.count(len(changes), one, many, label=label)]
    for name, value in changes.items():
        new = tr("any other") if value is None and tree.features[name].has_others else _cell(value, name, tr)
        lines.append(f"  {name}: {_cell(row[name], name, tr)} → {new}")
    return "\n".join(map(printable, lines))


def _cell(value: Any, column: str, tr: Language) -> str:
    return tr("missing") if is_missing(value) else visible(plain(value, column))
