"""The leaves as a table of segments."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.queries.figures import class_counts, leaf_figure, leaf_table, ratio
from graphtree.table.values import tidy_amounts
from graphtree.tree.conditions import path_conditions, rule_text
from graphtree.tree.model import ROOT, Tree


def rules(tree: Tree, positive: Any = None) -> pd.DataFrame:
    """Each leaf's rule, prediction, rows and share, and the rate and lift of `positive` or of its own class.

    A regression leaf has no rate, and its lift is its prediction over the mean of all rows.
    """
    if positive is not None and not tree.classes:
        raise GraphtreeError(f"A regression tree has no classes, so positive={positive!r} has no meaning.")
    table, rows = leaf_table(tree), leaf_figure(tree, "rows")
    table.insert(0, "rule", [rule_text(above) for node, above in path_conditions(tree) if tree.is_leaf(node)])
    table["rows"], table["share"] = tidy_amounts(rows), ratio(rows, rows.sum())
    if not tree.classes:
        overall = tree.node(ROOT).get("prediction") if rows.sum() > 0 else None
        table["lift"] = ratio(leaf_figure(tree, "prediction"), np.nan if overall is None else overall)
        return table
    labels = table["prediction"].tolist() if positive is None else [tree.check_class(positive)] * len(table)
    rates = ratio(class_counts(tree, tree.leaves, labels), rows)
    overall = ratio(class_counts(tree, [ROOT] * len(table), labels), rows.sum())
    return table.assign(rate=rates, lift=ratio(rates, overall))
