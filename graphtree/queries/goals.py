"""The predictions that a counterfactual aims for."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from graphtree.errors import GraphtreeError
from graphtree.kernels.compiling import Floats
from graphtree.table.values import Value
from graphtree.tree.model import Tree

# Bounds are running sums, so they rule a goal out only by more than their rounding.
_MARGIN = 1e-7


class ClassGoal:
    def __init__(self, tree: Tree, wanted: list[Value]) -> None:
        self._wanted, self._costs = set(wanted), np.array(tree.costs)
        self._flags = np.array([label in self._wanted for label in tree.classes])

    def met_by(self, prediction: Any) -> bool:
        return prediction in self._wanted

    def promise(self, lowest: Floats, highest: Floats) -> float:
        """Negative if no probabilities within these bounds meet the goal; else higher as that is likelier."""
        best = (highest * self._costs)[self._flags].max(initial=-np.inf)
        rival = (lowest * self._costs)[~self._flags].max(initial=0.0)
        return float(best - rival + _MARGIN * self._costs.max())


@dataclass(frozen=True)
class NumberGoal:
    intervals: list[tuple[float, float]]

    def met_by(self, prediction: Any) -> bool:
        return any(low <= prediction <= high for low, high in self.intervals)

    def promise(self, lowest: Floats, highest: Floats) -> float:
        overlap = max(min(highest[0] - low, high - lowest[0]) for low, high in self.intervals)
        return float(overlap + _MARGIN * max(abs(lowest[0]), abs(highest[0])))


def goal_of(tree: Tree, now: Value, to: Any) -> ClassGoal | NumberGoal:
    """What `to` asks of a row whose prediction is `now`."""
    if tree.classes:
        others = [label for label in tree.classes if label != now]
        return ClassGoal(tree, others if to is None else [tree.check_class(to)])
    mean = float(now)
    if to is None:
        noise = max(1e-12 * abs(mean), math.ulp(mean))
        return NumberGoal([(-math.inf, mean - noise), (mean + noise, math.inf)])
    ends = to
    if isinstance(to, Real):
        ends = (to if float(to) >= mean else None, None if float(to) > mean else to)
    if isinstance(ends, tuple | list) and len(ends) == 2:
        low, high = -math.inf if ends[0] is None else ends[0], math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return NumberGoal([(float(low), float(high))])
    raise GraphtreeError(
        f"In regression, `to` is a number to reach or an interval such as (20, 30) or (20, None), not {to!r}."
    )
