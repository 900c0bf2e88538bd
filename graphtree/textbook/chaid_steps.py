"""The working at one of CHAID's decisions: each column's merged groups, and their test."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from graphtree.language import Language
from graphtree.learning.chaid.crosstabs import SplitTest
from graphtree.learning.chaid.splits import merged_splits
from graphtree.learning.node_stats import NodeStats
from graphtree.tree import Branch, ShownBranch

TEST_SCORES = ("statistic", "df", "residual_df", "unadjusted_p", "multiplier", "p_value")
_LARGEST_LOG = 700  # of a float


def merging_lines(node_stats: NodeStats, node: int, made: SplitTest, every_stage: bool) -> Iterator[dict[str, Any]]:
    """A line for each column, or for each stage of its merging. `made` is the test of the split in the tree."""
    tree, problem, crosstabs = node_stats.tree, node_stats.problem, node_stats.crosstabs(node)
    tr, split = tree.language, tree.split(node)
    stages = {
        problem.features[column]: [each.merged for each in merged_splits(crosstabs, column, every_stage) if each.merged]
        for column in problem.columns.tolist()
    }
    least = min((own[-1].test.log_adjusted for own in stages.values() if own), default=0.0)
    if tree.node(node).forced or tree.algorithm is None:
        reason = tr("set by hand")
    elif math.isclose(made.log_adjusted, least, rel_tol=1e-8, abs_tol=1e-8):
        reason = tr("least adjusted p")
    else:
        reason = tr("not the best on these rows")
    chosen = _line(node, [*split.branches.values()], made, tr) | {"chosen": True, "reason": reason}
    for feature, own in stages.items():
        lines = [_line(node, *stage, tr) for stage in own]
        if feature.name == split.feature.name:
            lines = [*(line for line in lines if every_stage and line["threshold"] != chosen["threshold"]), chosen]
        yield from lines


def _by_top(branch: Branch) -> Branch:
    """A branch known by its top alone, as in a row of intervals each starts where the last one ends."""
    top = branch.interval[1] if branch.interval else math.inf
    return branch._replace(interval=(-math.inf, top)) if top < math.inf else branch


def _line(node: int, branches: Sequence[Branch], test: SplitTest, tr: Language) -> dict[str, Any]:
    shown = (ShownBranch(_by_top(branch), False, tr) for branch in branches)
    return {
        "node": node,
        "feature": branches[0].feature.name,
        "threshold": " | ".join(f"{tr.comma.join(each.values)} {each.note}".strip() for each in shown),
        **test.attributes(),
        "unadjusted_p": math.exp(test.log_p),
        "multiplier": float(round(math.exp(test.log_multiplier))) if test.log_multiplier < _LARGEST_LOG else math.inf,
        "chosen": False,
        "reason": "",
    }
