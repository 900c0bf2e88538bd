"""How a tree treats each group of some rows, such as each sex or each month."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints, ratio
from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.language import Language
from graphtree.limits import check_limit
from graphtree.outcomes import ROWS, WEIGHT, Statistic, psi_of
from graphtree.queries.breakdown import Breakdown, Figures, worded
from graphtree.queries.policy import Ledger, action_words, ordered_actions
from graphtree.queries.sample import Sample
from graphtree.table import Value
from graphtree.text import exact, visible

MAX_BY_GROUPS = 1_000  # Each is scored by itself.


def by_group(sample: Sample, by: "pd.Series[Any] | str", event: Value | None) -> Breakdown:
    """Each group's figures. `by` has each row's group, or names its column. Rows without one are a group too."""
    design, tr = sample.design, sample.tree.language
    with prefixing_errors("by"):
        groups, index = _grouped(sample.measured.cells(by).rename(by) if isinstance(by, str) else by)
    ledger = Ledger.of_groups(sample, event, groups, len(index))
    sums, outcome = ledger.sums, ledger.outcome
    figures = ledger.sizes(ledger) | ledger.contents()
    if outcome is not None:
        members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
        scores = [sample.routed.score(outcome, sample.actual, design, rows) for rows in members]
        for each in outcome.known_scores(*scores):
            figures[worded(each, tr)] = np.array([score.get(each.name) for score in scores], np.float64)
    figures[Statistic("psi", "PSI", "score")] = _psi(sample, groups, sums)
    figures |= _treatment(sample, groups, sums)
    labels = [tr("missing") if pd.isna(value) else visible(value) for value in index.tolist()]
    return Breakdown(index, visible(index.name), labels, figures)


def group_tables(groups: Breakdown, tr: Language) -> list[tuple[Breakdown, str]]:
    """The table in two that fit a page, each with its note: the scores, and the treatment."""
    treatment = [each.name for each in groups.figures if each.name.startswith(("share ", "ratio "))]
    others = [each.name for each in groups.figures if each.name not in ("rows", *treatment)]
    note = tr("Each ratio is the share beside it over that of the group which gets it most often.")
    return [(groups.without(*treatment), ""), *([(groups.without(*others), note)] if treatment else [])]


def _grouped(cells: "pd.Series[Any]") -> "tuple[Ints, pd.Index[Any]]":
    name = "group" if cells.name is None else str(cells.name)
    if pd.api.types.infer_dtype(cells) in ("date", "datetime", "datetime64"):
        cells = pd.to_datetime(cells).dt.tz_localize(None).dt.to_period("M")
    try:
        groups, found = pd.factorize(cells, sort=True, use_na_sentinel=False)
    except TypeError:
        raise GraphtreeError(f"Column {name!r} must hold text, numbers or dates to group by.") from None
    check_limit(len(found), MAX_BY_GROUPS, f"values in {name!r} to group by", "Put them in bands first.")
    return groups, pd.Index(found, name=name)


def _psi(sample: Sample, groups: Ints, sums: Floats) -> Floats:
    """Each group's shares of the leaves, against training's."""
    tree, (rows, nodes, shares) = sample.tree, sample.census.parts
    weights = _crossed(groups[rows], len(sums), nodes, len(tree), sample.design.amounts(rows, shares)[1])
    now = weights[:, sample.places(tree.leaves)] * (sums[:, [ROWS]] / sums[:, [WEIGHT]])
    before = sample.earlier(tree.leaves)
    earlier = ratio(before.weights, before.weights.sum()) * before.rows.sum()
    return np.array([psi_of(own, earlier) for own in now], np.float64)


def _treatment(sample: Sample, groups: Ints, sums: Floats) -> Figures:
    """The share that gets each action or, without actions, each class, and its ratio to the highest group's."""
    tree, tr = sample.tree, sample.tree.language
    if actions := ordered_actions(tree):
        places = np.array([actions.index(tree.node(leaf).action) for leaf in tree.leaves])
        given, count = places[sample.heaviest_leaves], len(actions)
        choices = [(action, action_words(action, tree)) for action in actions if action is not None]
    elif choices := [(exact(each), tr("predicts {label}", label=tr.class_name(each))) for each in tree.classes]:
        given, count = sample.routed.guesses(), len(choices)
    else:
        return {}
    shares = _crossed(groups, len(sums), given, count, sample.design.weights) / sums[:, [WEIGHT]]
    figures: Figures = {}
    for (name, words), own in zip(choices, shares.T, strict=False):
        figures[Statistic(f"share {name}", words, "rate")] = own
        figures[Statistic(f"ratio {name}", tr("ratio"), "ratio")] = ratio(own, own.max())
    return figures


def _crossed(groups: Ints, count: int, others: Ints, other_count: int, weights: Floats | None) -> Floats:
    cells = np.bincount(groups * other_count + others, weights, count * other_count)
    return cells.reshape(count, -1).astype(np.float64)
