"""Ranking the splits at a node, and making one."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.editing.cuts import at_of, conditions_at
from graphtree.editing.draft import Draft
from graphtree.editing.missing_values import best_branch
from graphtree.errors import GraphtreeError
from graphtree.learning.matching import is_learnt
from graphtree.learning.revisiting import Tally
from graphtree.table.schema import Feature
from graphtree.table.values import tidy_amounts
from graphtree.tree.model import Attributes


def ranked_splits(tally: Tally, node: int) -> pd.DataFrame:
    problem, splits = tally.problem, tally.candidates([node])[0]
    name = {"gini": "gini_gain", "gain_ratio": "gain_ratio"}.get(problem.recipe.criterion, "gain")
    scores = [tally.scores(split.branches, split.node) for split in splits]
    gains = np.array([score[name if problem.classes else "gain"] for score in scores], np.float64)
    sizes = [tidy_amounts(problem.weights(split.branches) * problem.unit).tolist() for split in splits]
    table = pd.DataFrame(
        {
            "feature": [split.feature.name for split in splits],
            "at": pd.Series([at_of(split) for split in splits], dtype=object),
            "gain": gains,
            "rows": pd.Series(sizes, dtype=object),
        }
    )
    # Rounded, so that of equal gains the first column leads, as in a fit.
    order = np.argsort(-np.round(gains / (gains.max(initial=0) or 1), 10), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def split(draft: Draft, node: int, feature: Feature, at: Any) -> None:
    conditions = _conditions(draft, node, feature, at)
    before = draft.view.branches(node) if draft.view.node(node).get("feature") == feature.name else []
    if not feature.has_categories and len(before) > 2 and "values" in before[-1][1]:
        conditions += [] if "values" in conditions[-1] else [{"values": []}]
    moved = _paired(before, conditions)
    if moved:
        for child, condition in moved.items():
            draft.set_edge(node, child, condition)
    else:
        draft.cut(node)
        draft.branch(node, feature.name, [edge | {"missing_share": 1 / len(conditions)} for edge in conditions])
    draft.view.node(node)["forced"] = True
    draft.renew(node)

    if moved and not is_learnt(draft.view):
        return  # Its writer chose where missing values go.
    listed = [edge.get("values") for _, edge in draft.view.branches(node)]
    if [] in listed:
        draft.send_missing(node, listed.index([]))
    elif not draft.recipe.divide_missing:
        draft.send_missing(node, best_branch(draft.tally(), node))


def _conditions(draft: Draft, node: int, feature: Feature, at: Any) -> list[Attributes]:
    tally, column = draft.tally(), draft.table.values[:, draft.table.features.index(feature)]
    if np.isnan(column).all():
        raise GraphtreeError(f"The editor's rows have no values of {feature.name!r} to split node {node} by.")
    if at is None:
        found = [split for split in tally.candidates([node])[0] if split.feature.name == feature.name]
        if not found:
            raise GraphtreeError(
                f"Column {feature.name!r} has no split at node {node}: its rows do not differ there, or a "
                "branch would be smaller than min_samples_leaf. Give `at` to split it all the same."
            )
        at = at_of(found[0])
    values = column[tally.members([node]).rows] if feature.has_categories else np.empty(0)
    return conditions_at(feature, at, np.unique(values[~np.isnan(values)]).astype(np.int64).tolist())


def _paired(before: list[tuple[int, Attributes]], conditions: list[Attributes]) -> dict[int, Attributes]:
    """Each child's new condition, if the split keeps its shape. A group goes to the child that shares most of it."""
    if sorted("values" in edge for _, edge in before) != sorted("values" in edge for edge in conditions):
        return {}
    # An empty group stands for the missing values.
    had = {value: old for old, (_, edge) in enumerate(before) for value in edge.get("values", ()) or [None]}
    shared: dict[tuple[int, int], int] = {}
    for new, edge in enumerate(conditions):
        for value in (edge["values"] or [None]) if "values" in edge else ():
            if value in had:
                shared[had[value], new] = shared.get((had[value], new), 0) + 1
    pairs: dict[int, int] = {}
    free = dict.fromkeys(range(len(conditions)))
    for old, new in sorted(shared, key=lambda pair: (-shared[pair], pair[0] != pair[1])):
        if old not in pairs and new in free:
            pairs[old] = new
            del free[new]
    pairs.update(zip([old for old in range(len(before)) if old not in pairs], free, strict=True))
    return {before[old][0]: conditions[new] for old, new in pairs.items()}
