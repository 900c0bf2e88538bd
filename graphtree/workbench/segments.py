"""The leaves as a table, with the gains chart."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.queries.gains import sample_gains, training_gains
from graphtree.queries.policy import action_words
from graphtree.text import amount, percent, printable, shortened, visible
from graphtree.tree import ROOT, path_conditions, rule_text
from graphtree.workbench.counted_tree import CountedTree, Json

_MOST_SEGMENTS = 100


def segments(counted: CountedTree) -> Json:
    """The leaves, by falling rate or prediction. More than two classes have no such order, and no gains."""
    tree = counted.tree
    gains = training_gains(tree, counted.event) if counted.outcome.is_ranked else None
    leaves = (tree.leaves if gains is None else gains.index.tolist())[:_MOST_SEGMENTS]
    listed = set(leaves)
    texts = {
        node: shortened(printable(rule_text(above, tree.language)))
        for node, above in path_conditions(tree)
        if node in listed
    }
    say, training = counted.words.say, counted.training(leaves)
    sizes, [whole] = training.sizes(), counted.training([ROOT]).weights
    labels = [visible(tree.node(leaf).label) for leaf in leaves]
    # A prediction that is the level itself would only be said twice.
    shows_labels = any(tree.node(leaf).pinned for leaf in leaves) or (
        len(set(labels)) > 1 and labels != training.figures()
    )
    level = counted.level_heading if counted.event is None else say("rate", label=counted.level_heading)
    columns = {
        say("predicts"): labels if shows_labels else None,
        say("rows"): [each["rows"] for each in sizes],
        say("field_weight"): [each["weight"] for each in sizes] if training.is_weighted else None,
        say("share"): [percent(each / whole, 1) for each in training.weights],
        level: training.figures(),
    }
    if validation := counted.validation(leaves):
        figures = zip(leaves, validation.figures(training), strict=True)
        columns[say("validation_column")] = [text + " *" * (leaf in counted.subject.flagged) for leaf, text in figures]
    if gains is not None and gains["lift"].notna().any():
        columns[say("lift")] = ["–" if np.isnan(lift) else f"{lift:.2f}" for lift in gains["lift"][: len(leaves)]]
        captures = gains["cumulative_capture"].ffill().fillna(0)[: len(leaves)]
        columns[counted.words.say("captured")] = [percent(capture) for capture in captures]
    filled = [(name, cells) for name, cells in columns.items() if cells is not None]
    if tree.has_actions:
        filled.insert(0, (say("action_name"), [action_words(tree.node(leaf).action, tree) for leaf in leaves]))
    for measure, sums in counted.measures(leaves)["training"].items():
        filled.append((visible(measure.name), [*map(measure.statistic.text, measure.values(sums).tolist())]))
    more = len(tree.leaves) - len(leaves)
    return {
        "headings": [name for name, _ in filled],
        "rows": [
            {"node": leaf, "colour": counted.subject.palette.leaf_colour(leaf), "rule": texts[leaf], "cells": cells}
            for leaf, *cells in zip(leaves, *(cells for _, cells in filled), strict=True)
        ],
        "more": counted.words.say("more_segments", n=amount(more)) if more else "",
        "gains": None if gains is None else _chart(counted, gains),
    }


def _chart(counted: CountedTree, gains: pd.DataFrame) -> Json | None:
    if (training := _curve(gains)) is None:
        return None
    label = visible(counted.tree.target) if counted.event is None else counted.level_heading
    return {
        "title": counted.words.say("gains_y", label=label),
        "training": training,
        "validation": counted.sample and _curve(sample_gains(counted.sample, counted.event)),
    }


def _curve(gains: pd.DataFrame) -> list[Any] | None:
    points = gains[["cumulative_share", "cumulative_capture"]].dropna().round(4).to_numpy().tolist()
    return [[0, 0], *points] if points else None
