"""Whether new rows still look like those of training. Nothing here needs the target."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, ratio
from graphtree.outcomes import psi_of
from graphtree.outcomes.significance import holm_significant, rate_p_values
from graphtree.queries.sample import Sample
from graphtree.table import Feature, Value, encode_column, in_order, is_among
from graphtree.tree import Tally, find_columns


class Drift(NamedTuple):
    psi: float | None
    leaves: dict[str, np.ndarray]  # columns for the table of leaves
    columns: pd.DataFrame


def drift_of(sample: Sample) -> Drift:
    """The tests of leaves and of columns are one family, so that more columns bring no more false alarms."""
    now, before = sample.tally(sample.tree.leaves), sample.earlier(sample.tree.leaves)
    shares, earlier_shares = (ratio(each.weights, each.weights.sum()) for each in (now, before))
    p_values = _share_p_values(shares, now.effective_total, earlier_shares, before.effective_total)
    columns = _columns(sample, now, before)
    flags = holm_significant(np.concatenate([p_values, columns["gaps_p_value"], columns["new_p_value"]]))
    shifted, gaps_changed, new_changed = np.split(flags, [len(p_values), len(p_values) + len(columns)])
    leaves = {"share": shares, "training_share": earlier_shares, "share_p_value": p_values, "shifted": shifted}
    columns = columns.assign(gaps_flagged=gaps_changed, new_flagged=new_changed)
    return Drift(psi_of(shares * now.rows.sum(), earlier_shares * before.rows.sum()), leaves, columns)


def _share_p_values(shares: Floats, size: Floats | float, earlier: Floats, earlier_size: Floats | float) -> Floats:
    return rate_p_values(*np.broadcast_arrays(shares * size, size, earlier * earlier_size, earlier_size))


def _columns(sample: Sample, now: Tally, before: Tally) -> pd.DataFrame:
    """Shares are of observations, without their weights."""
    features = sample.tree.tested
    positions = find_columns(sample.tree, sample.frame, features)
    found = [_unlisted(sample, position, feature) for position, feature in zip(positions, features, strict=True)]
    missing = np.array([each.missing for each in found], np.float64)
    new = np.array([each.new for each in found], np.float64)
    earlier_missing = np.array([0.0 if each.was_complete else each.gap_share or np.nan for each in features])

    size, earlier_size = sample.observations, float(before.rows.sum())
    # A value may be missing, or new, for a whole group at once.
    if (groups := sample.tree.node(0).groups) is not None:
        size *= groups / earlier_size
        earlier_size = min(groups, before.effective_total.min())
    if sample.design.groups is not None:
        size = min(sample.design.groups.max() + 1, now.effective_total.min())
    # By Good and Turing, new categories are to be expected about as often as training met a category just once.
    # The tree does not know how often that was, so it is taken to be the most that it can be.
    expected = np.minimum(ratio(np.array([len(each.categories) for each in features], np.float64), earlier_size), 1)
    # A tree that does not name all its categories cannot tell which are new.
    is_tested = (expected > 0) & (new > expected) & np.array([not each.has_others for each in features], np.bool_)
    columns = {
        "gaps": missing,
        "training_gaps": earlier_missing,
        "gaps_p_value": _share_p_values(missing, size, earlier_missing, earlier_size),
        "new": new,
        "new_count": [len(each.categories) for each in found],
        # A column of many may hold people's addresses.
        "new_categories": [[] if own.has_many else each.categories for own, each in zip(features, found, strict=True)],
        "new_p_value": np.where(is_tested, _share_p_values(new, size, expected, earlier_size), np.nan),
    }
    return pd.DataFrame(columns, index=pd.Index([feature.name for feature in features], name="column"))


class _Unlisted(NamedTuple):
    """The shares of a column's cells that no branch lists."""

    missing: float
    new: float
    categories: list[Value]


def _unlisted(sample: Sample, position: int, feature: Feature) -> _Unlisted:
    column = sample.frame.column(position)
    values, unseen = encode_column(column, feature)
    is_new = is_among(column, feature.name, unseen)
    shares = np.average([np.isnan(values) & ~is_new, is_new], axis=1, weights=sample.design.frequency)
    return _Unlisted(float(shares[0]), float(shares[1]), in_order(set(unseen)))
