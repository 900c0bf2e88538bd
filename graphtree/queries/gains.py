"""The gains table: leaves in the order that training ranks them, and how much of the target the first ones hold."""

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints, ratio
from graphtree.outcomes import WEIGHT, Outcome, size_columns
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import leaf_levels, leaf_outputs
from graphtree.table import Value, tidy_amounts
from graphtree.tree import Tree, recorded_tally


def sample_gains(sample: Sample, event: Value | None) -> pd.DataFrame:
    """The gains on a sample's rows. `event` is None unless the tree predicts classes."""
    sums = sample.tally(sample.tree.leaves).sums
    return _gains(sample.tree, event, sample.outcome.about(event), sums, sample.is_weighted)


def training_gains(tree: Tree, event: Value | None) -> pd.DataFrame:
    return _gains(tree, event, tree.outcome.about(event), recorded_tally(tree, tree.leaves).sums, tree.is_weighted)


def ranking(tree: Tree, event: Value | None) -> Ints:
    """The leaves' places in preorder, by falling training rate or prediction. Probability settles equal rates."""
    outputs = tree.outcome.about(event).ranked_output(leaf_outputs(tree))
    return np.lexsort((-outputs, -leaf_levels(tree, event)))


def _gains(tree: Tree, event: Value | None, outcome: Outcome, sums: Floats, is_weighted: bool) -> pd.DataFrame:
    order = ranking(tree, event)
    sums = sums[order]
    totals = outcome.totals(sums)
    # A share of a sum means nothing if some of its terms are negative.
    captures = ratio(totals, np.nan if (totals < 0).any() else totals.sum())
    shares = ratio(sums[:, WEIGHT], sums[:, WEIGHT].sum())
    columns = size_columns(sums, is_weighted) | {"share": shares}
    if outcome.TOTAL is not None:
        columns[outcome.TOTAL.name] = tidy_amounts(totals) if outcome.TOTAL.unit == "amount" else totals
    columns |= {
        outcome.LEVEL.name: outcome.levels(sums),
        "lift": ratio(captures, shares),
        "cumulative_share": np.cumsum(shares),
        "cumulative_capture": np.cumsum(captures),
        "cumulative_lift": ratio(np.cumsum(captures), np.cumsum(shares)),
    }
    return pd.DataFrame(
        columns | outcome.cumulative_figures(sums), index=pd.Index(np.array(tree.leaves)[order], name="leaf")
    )
