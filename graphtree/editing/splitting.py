"""Ranking the splits at a node, and making one from the `at` that a user gives."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from graphtree.arrays import Floats
from graphtree.editing.banding import MOST_BRANCHES, best_bands
from graphtree.editing.draft import Draft, largest
from graphtree.editing.snapshot import Snapshot
from graphtree.errors import GraphtreeError, unknown
from graphtree.learning.candidates import Candidate
from graphtree.learning.column_sums import ColumnSums
from graphtree.learning.graph import needs_census
from graphtree.outcomes import ROWS, WEIGHT
from graphtree.table import Feature, Value, is_integer, tidy_amounts
from graphtree.tree import TEST_FIGURES, Branch, branches_at

Missing = int | Literal["own", "auto"] | None


class NoSplitError(GraphtreeError):
    """The search found no split on a column."""


class Plan(NamedTuple):
    """A split that has been checked, and not made yet."""

    node: int
    at: Any  # in plain values
    branches: list[Branch]  # in the order given, with their shares of missing values
    kept: dict[int, int]  # if the node keeps its subtrees: each child's position in `branches`
    forced_missing: bool

    @property
    def at_to_record(self) -> Any:
        """`at`, without those of a column's many categories that go with the missing values, as a model has it."""
        if not self.branches[0].feature.has_many or any(branch.is_for_missing for branch in self.branches):
            return self.at
        return [[] if branch.missing_share == 1 else list(branch.categories) for branch in self.branches]


def ranked_splits(snapshot: Snapshot, node: int) -> pd.DataFrame:
    node_stats = snapshot.stats
    problem = node_stats.problem
    splits = snapshot.candidates(node)
    scores = [problem.accumulator.split_scores(each.branches, each.node) for each in splits]
    gains = np.array([each[problem.recipe.criterion.score] for each in scores])
    sizes = [tidy_amounts(_rows_by_branch(snapshot, node, split)).tolist() for split in splits]
    table = pd.DataFrame(
        {
            "feature": [split.feature.name for split in splits],
            "at": pd.Series([at_of(split) for split in splits], dtype=object),
            "gain": gains,
            "rows": pd.Series(sizes, dtype=object),
        }
    )
    merits = gains
    if problem.recipe.merges:
        tests = [split.merged.test for split in splits if split.merged]
        merits = np.array([-test.log_adjusted for test in tests])
        table = table.assign(**{name: [test.attributes()[name] for test in tests] for name in TEST_FIGURES[:3]})
    # Rounded, so that of equal gains the first column leads, as in a fit.
    order = np.argsort(-np.round(merits / (np.abs(merits).max(initial=0) or 1), 10), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def _rows_by_branch(snapshot: Snapshot, node: int, split: Candidate) -> Floats:
    """The observations, without those that are divided. The search itself knows only weights."""
    problem = snapshot.stats.problem
    if not needs_census(snapshot.stats.given):
        return problem.weights(split.branches)
    column = snapshot.column_sums(node, split.feature)
    branches = split.merged.branches if split.merged else _branches_for(split.feature, at_of(split), ())
    sums = column.by_branch(branches)
    if problem.recipe.divide_missing:
        return sums[:-1, ROWS]
    branches = branches if split.merged else _with_shares(column, branches, None, False)
    shares = np.array([branch.missing_share for branch in branches])
    return np.asarray(sums[:-1, ROWS] + shares * sums[-1, ROWS])


def plan(
    snapshot: Snapshot, node: Any, feature: Any, at: Any = None, most: int | None = None, missing: Missing = None
) -> Plan:
    """What `Editor.split` would do."""
    tree = snapshot.view
    node, feature = tree.check_node(node), tree.check_feature(feature)
    if feature.name in tree.left_out:
        raise GraphtreeError(
            f"The fit left out {feature.name!r} as an identifier. To split on it, fit 'id3', 'c4.5' or 'cart'."
        )
    column = snapshot.column_sums(node, feature)
    if column.is_absent:
        raise GraphtreeError(f"The editor's rows have no values of {feature.name!r} to split node {node} by.")
    if most is not None and at is not None:
        raise GraphtreeError("Give `at` or `branches`, not both: `branches` finds where to split.")
    if at is None:
        at = _best_at(snapshot, node, feature) if most is None else _banded_at(snapshot, node, feature, most)
    present = column.values.astype(np.int64).tolist() if feature.has_categories else []
    branches = _branches_for(feature, at, present)
    at = _whole_at(branches)

    before = {} if tree.is_leaf(node) or tree.split(node).feature.name != feature.name else tree.split(node).branches
    was_forced = missing is None and bool(before) and tree.is_missing_forced(node)
    had_own = any(branch.is_for_missing for branch in before.values())
    keeps_own = missing is None and had_own and (was_forced or (not feature.has_categories and len(before) > 2))
    if (keeps_own or missing == "own") and not any(branch.is_for_missing for branch in branches):
        branches.append(Branch(feature))
    kept = _paired(before, branches)
    taker = _taker(feature, branches, missing)
    divides = tree.recipe.divide_missing
    # In a tree written by hand, its writer chose where missing values go.
    if taker is None and kept and (was_forced or (missing is None and tree.algorithm is None)):
        takers = [kept[child] for child, branch in before.items() if branch.missing_share]
        taker = takers[0] if len(takers) == 1 else None
        divides = True
    if taker is None and tree.recipe.merges:
        taker = _merged_taker(snapshot, node, branches)
    forced = missing not in (None, "auto") or (was_forced and taker is not None)
    return Plan(node, at, _with_shares(column, branches, taker, divides), kept, forced)


def carry_out(draft: Draft, split: Plan) -> None:
    for child, position in split.kept.items():
        draft.set_branch(split.node, child, split.branches[position])
    if not split.kept:
        draft.cut(split.node)
        draft.add_branches(split.node, split.branches)
    draft.force(split.node, split.forced_missing)
    draft.renew(split.node)


def _best_at(snapshot: Snapshot, node: int, feature: Feature) -> Any:
    for candidate in snapshot.candidates(node):
        if candidate.feature.name == feature.name:
            return at_of(candidate)
    raise _no_split(feature, node)


def _banded_at(snapshot: Snapshot, node: int, feature: Feature, most: int) -> Any:
    if not is_integer(most) or not 2 <= most <= MOST_BRANCHES:
        raise GraphtreeError(f"`branches` must be a whole number from 2 to {MOST_BRANCHES}, not {most!r:.60}.")
    if snapshot.view.recipe.merges:
        for candidate in snapshot.stats.merged_splits(node, feature, int(most)):
            return at_of(candidate)
        raise _no_split(feature, node)
    direction = (snapshot.view.attribute("monotonic_cst") or {}).get(feature.name, 0)
    if at := best_bands(snapshot.column_sums(node, feature), int(most), direction):
        return at
    raise _no_split(feature, node)


def _merged_taker(snapshot: Snapshot, node: int, branches: list[Branch]) -> int | None:
    """The position of the branch that missing values join, if CHAID's merging gives these branches."""
    for candidate in snapshot.stats.merged_splits(node, branches[0].feature, len(branches)):
        shares = {each[1:3]: each.missing_share for each in candidate.merged.branches} if candidate.merged else {}
        if shares.keys() == {each[1:3] for each in branches}:
            return [shares[each[1:3]] for each in branches].index(1)
    return None


def _no_split(feature: Feature, node: int) -> GraphtreeError:
    return NoSplitError(
        f"Column {feature.name!r} has no split at node {node}: its rows do not differ there, or a "
        "branch would be smaller than min_samples_leaf. Give `at` to split it all the same."
    )


def _taker(feature: Feature, branches: list[Branch], missing: Any) -> int | None:
    """The position of the branch that must take missing values, if one must."""
    own = next((position for position, branch in enumerate(branches) if branch.is_for_missing), None)
    if missing is None or (isinstance(missing, str) and missing in ("own", "auto")):
        return own
    if not is_integer(missing) or not -len(branches) <= missing < len(branches):
        raise GraphtreeError(
            f"`missing` must be 'own', 'auto' or a branch's position, from 0 to {len(branches) - 1}, "
            f"not {missing!r:.60}."
        )
    position = int(missing) % len(branches)
    if own not in (None, position):
        raise GraphtreeError(f"Branch {own} is for the missing values of {feature.name!r}, so no other can take them.")
    return position


def _with_shares(column: ColumnSums, branches: list[Branch], taker: int | None, divides: bool) -> list[Branch]:
    """The branches with their shares of missing values: with no `taker`, by size or where they add least impurity."""
    sums = column.by_branch(branches)
    listed, unlisted = sums[:-1], sums[-1]
    weights = listed[:, WEIGHT] / column.problem.unit
    if taker is None and divides:
        shares = weights / weights.sum() if weights.any() else np.full(len(branches), 1 / len(branches))
    else:
        if taker is None and unlisted[WEIGHT]:
            added = column.impurities(listed + unlisted) - column.impurities(listed)
            taker = int(np.flatnonzero(added <= added.min() + 1e-10 * np.abs(added).max())[-1])  # as in a fit
        shares = 1.0 * (np.arange(len(branches)) == (largest(weights) if taker is None else taker))
    return [branch._replace(missing_share=share) for branch, share in zip(branches, shares.tolist(), strict=True)]


def _paired(before: Mapping[int, Branch], branches: list[Branch]) -> dict[int, int]:
    """Each child's new position, if the split keeps its shape. A group goes to the child that shares most of it."""
    if sorted(not old.interval for old in before.values()) != sorted(not new.interval for new in branches):
        return {}

    def members(branch: Branch) -> Iterable[Value | None]:
        return [None] if branch.is_for_missing else branch.categories

    had = {value: old for old, branch in enumerate(before.values()) for value in members(branch)}
    shared = Counter((had[value], new) for new, each in enumerate(branches) for value in members(each) if value in had)
    pairs: dict[int, int] = {}
    free = dict.fromkeys(range(len(branches)))
    for old, new in sorted(shared, key=lambda pair: (-shared[pair], pair[0] != pair[1])):
        if old not in pairs and new in free:
            pairs[old] = new
            del free[new]
    pairs.update(zip([old for old in range(len(before)) if old not in pairs], free, strict=True))
    return {child: pairs[old] for old, child in enumerate(before)}


def at_of(candidate: Candidate) -> Any:
    """A candidate's split as a user would give it. None is a branch for each category."""
    feature, threshold = candidate.feature, candidate.threshold
    if candidate.merged:
        return _whole_at(candidate.merged.branches)
    if threshold is None:
        return candidate.groups
    if threshold == math.inf:
        return [list(feature.categories), []] if feature.has_categories else math.inf
    return feature.decode(threshold)


def _whole_at(branches: list[Branch]) -> Any:
    """The `at` of these branches, with infinity for a branch of missing values after several intervals."""
    at, last = at_of_branches(branches), branches[-1]
    is_left_out = last.is_for_missing and not last.feature.has_categories and len(branches) > 2
    return [*(at if is_list_like(at) else [at]), math.inf] if is_left_out else at


def at_of_branches(branches: list[Branch]) -> Any:
    """The `at` that gives these branches. Among several intervals, it leaves out one of missing values."""
    feature = branches[0].feature
    if feature.has_categories:
        groups = [list(branch.categories) for branch in branches]
        in_order = all(groups) and tuple(value for group in groups for value in group) == feature.categories
        if feature.kind == "category" or not in_order:
            return groups
        cuts: list[Any] = [group[-1] for group in groups[:-1]]
    else:
        cuts = [branch.ends[1] for branch in branches if branch.interval][:-1] or [math.inf]
    return cuts[0] if len(cuts) == 1 else cuts


def _branches_for(feature: Feature, at: Any, present: Iterable[int]) -> list[Branch]:
    """The branches that `at` describes. `present` are the codes of the categories that the node's rows have."""
    parts = list(at) if is_list_like(at) else [at]
    if not parts:
        raise GraphtreeError(f"`at` is empty. Leave it out for the best split on {feature.name!r}.")
    if not feature.has_categories:
        return _intervals(feature, parts)
    if at is None:
        groups = [[code] for code in range(len(feature.categories))]
    elif feature.kind == "ordered category" and not any(map(is_list_like, parts)):
        ends = [0, *_upward(feature, [_code(feature, part) + 1 for part in parts]), len(feature.categories)]
        groups = [list(range(*pair)) for pair in pairwise(ends) if pair[0] < pair[1]]
    else:
        groups = _groups(feature, parts, present)
    if len(groups) < 2:
        raise GraphtreeError(f"Splitting {feature.name!r} at {at!r:.80} leaves all the node's rows on one branch.")
    return [Branch(feature, tuple(feature.categories[code] for code in group)) for group in groups]


def _intervals(feature: Feature, thresholds: list[Any]) -> list[Branch]:
    """A last threshold of infinity gives the missing values a branch of their own."""
    own = [math.inf] if isinstance(thresholds[-1], float) and thresholds[-1] == math.inf else []
    thresholds = thresholds[: len(thresholds) - len(own)]
    numbers = [math.nan if isinstance(given, bool | np.bool_) else feature.encode(given) for given in thresholds]
    for given, number in zip(thresholds, numbers, strict=True):
        if not math.isfinite(number):
            raise GraphtreeError(f"A threshold of {feature.name!r} must be a finite {feature.kind}, not {given!r}.")
    return branches_at(feature, _upward(feature, numbers) + own)


def _upward(feature: Feature, thresholds: list[Any]) -> list[Any]:
    if len(set(thresholds)) < len(thresholds):
        raise GraphtreeError(f"`at` has the same threshold of {feature.name!r} twice.")
    return sorted(thresholds)


def _code(feature: Feature, category: Any) -> int:
    if type(category) is str and category in feature.codes:  # The quick way, for thousands of them.
        return feature.codes[category]
    if math.isnan(code := feature.encode(category)) or feature.is_skipped(category):
        raise unknown(f"{feature.name!r} category", category, feature.categories)
    return int(code)


def _groups(feature: Feature, parts: list[Any], present: Iterable[int]) -> list[list[int]]:
    if len(parts) > 1 and not any(map(is_list_like, parts)):
        raise GraphtreeError(
            f"Give the categories of {feature.name!r} in groups: at={[parts]!r:.80} for one branch, "
            f"or at={[[part] for part in parts]!r:.80} for a branch each."
        )
    groups = [sorted({_code(feature, value) for value in (part if is_list_like(part) else [part])}) for part in parts]
    listed: set[int] = set()
    for group in groups:
        if twice := listed.intersection(group):
            raise GraphtreeError(f"The category {feature.decode(min(twice))!r} of {feature.name!r} is in two groups.")
        listed.update(group)
    if groups.count([]) > 1:
        raise GraphtreeError(f"Only one group of {feature.name!r} may be empty: it takes missing and other values.")
    rest = [code for code in range(len(feature.categories)) if code not in listed]
    needed = len(groups) == 1 or not listed.issuperset(present)
    return [*groups, rest] if rest and needed and [] not in groups else groups
