"""The one table of splitting criteria. docs/architecture.md says how to add one."""

from typing import Literal, NamedTuple

# The impurities that kernels/impurity.py computes.
# The last two are one, the Poisson deviance. Under the last, a threshold must also leave events on both sides.
GINI, ENTROPY, ERRORS, RATES, POSITIVE_RATES = range(5)


class Criterion(NamedTuple):
    name: str
    impurity: int
    score: str  # the name of its column in `steps`
    is_ratio: bool = False  # the drop in impurity is divided by the split information


CriterionName = Literal["entropy", "gain_ratio", "gini"]
CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("entropy", ENTROPY, "gain"),
        Criterion("gain_ratio", ENTROPY, "gain_ratio", is_ratio=True),
        Criterion("gini", GINI, "gini_gain"),
    )
}

# Users do not choose these. On scaled targets, Gini gain is the drop in variance: see `entries.Samples`.
VARIANCE = Criterion("variance", GINI, "gain")
MISCLASSIFICATION = Criterion("errors", ERRORS, "gain")
DEVIANCE = Criterion("deviance", RATES, "gain")
POISSON = Criterion("poisson", POSITIVE_RATES, "gain")  # scikit-learn's
