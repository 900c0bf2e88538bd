"""The columns of `steps`: each figure that the books work out for a split, and its name."""

import math

from graphtree.arrays import Floats
from graphtree.kernels.criteria import CRITERIA, ENTROPY, GINI
from graphtree.kernels.impurity import weighted_impurity
from graphtree.kernels.partition import MEAN, SQUARES, WEIGHT
from graphtree.language import Language, phrase
from graphtree.learning.problem import Problem
from graphtree.outcomes import Classes, Mean, Rates

Scores = dict[str, float]

# These are there only where rows with a missing value are divided, and the next only under C4.5.
KNOWN_ROW_SCORES = ("known_gain", "known_share")
QUINLAN_SCORES = ("cuts", "penalty", "net_gain", "average_gain", "net_gain_ratio")
_ENTROPY_SCORES = ("entropy", "conditional_entropy", *KNOWN_ROW_SCORES, "gain", "split_info", "gain_ratio")
_CLASS_SCORES = tuple(
    dict.fromkeys([*_ENTROPY_SCORES, "gini", "gini_index", *(each.score for each in CRITERIA.values())])
)
SCORES: dict[type, tuple[str, ...]] = {
    Rates: ("left_rate", "right_rate", "deviance", "conditional_deviance", "gain"),
    Classes: _CLASS_SCORES,
    Mean: ("left_mean", "right_mean", "squared_error", "variance", "conditional_variance", "gain"),
}

# In English a column goes by its own name.
_HEADINGS = {
    "node": phrase("node"),
    "feature": phrase("feature"),
    "threshold": phrase("threshold"),
    "entropy": phrase("entropy"),
    "conditional_entropy": phrase("conditional entropy"),
    "known_gain": phrase("gain of the known rows"),
    "known_share": phrase("share of known rows"),
    "gain": phrase("gain"),
    "split_info": phrase("split information"),
    "gain_ratio": phrase("gain ratio"),
    "gini": phrase("Gini"),
    "gini_index": phrase("Gini index"),
    "gini_gain": phrase("Gini gain"),
    "cuts": phrase("thresholds allowed"),
    "penalty": phrase("penalty"),
    "net_gain": phrase("net gain"),
    "average_gain": phrase("average gain"),
    "net_gain_ratio": phrase("net gain ratio"),
    "left_mean": phrase("left mean"),
    "right_mean": phrase("right mean"),
    "squared_error": phrase("squared error"),
    "variance": phrase("variance"),
    "conditional_variance": phrase("conditional variance"),
    "statistic": phrase("statistic"),
    "df": phrase("df"),
    "residual_df": phrase("residual df"),
    "unadjusted_p": phrase("unadjusted p"),
    "multiplier": phrase("Bonferroni multiplier"),
    "p_value": phrase("adjusted p"),
    "left_rate": phrase("left rate"),
    "right_rate": phrase("right rate"),
    "deviance": phrase("deviance"),
    "conditional_deviance": phrase("conditional deviance"),
    "chosen": phrase("chosen"),
    "reason": phrase("reason"),
}


def headings(columns: list[str], tr: Language) -> dict[str, str]:
    """What to call each column for a reader of that language."""
    names = _HEADINGS | ({"gain": phrase("variance drop")} if "variance" in columns else {})
    return {name: name if tr.code == "en" else tr(names.get(name, name)) for name in columns}


def scores_of(problem: Problem, branches: Floats, node: Floats) -> Scores:
    """The books' figures of one split. `branches` lack the rows that are divided, and so do its impurities."""
    scores = problem.accumulator.split_scores(branches, node)
    if not problem.classes:
        is_pair = len(branches) == 2
        left, right = (float(each[MEAN]) if is_pair and each[WEIGHT] else math.nan for each in branches[[0, -1]])
        error = float(branches[:, SQUARES].sum()) * problem.unit
        level = problem.outcome.LEVEL.name
        return scores | {f"left_{level}": left, f"right_{level}": right, "squared_error": error}
    costs = problem.class_costs
    known = branches.sum(axis=0)
    weight = float(known @ costs)
    share = weight / float(node @ costs)
    share = 1.0 if share > 1 - 1e-12 else share
    entropy, gini = (max(float(weighted_impurity(kind, known, costs)), 0.0) / weight for kind in (ENTROPY, GINI))
    return scores | {
        "entropy": entropy,
        "known_share": share,
        "known_gain": scores["gain"] / share,
        "gini": gini,
        "gini_index": max(gini - scores["gini_gain"] / share, 0.0),
    }
