"""The estimators' parameters, and their checks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from graphtree.errors import GraphtreeError, unknown
from graphtree.kernels.criteria import CRITERIA
from graphtree.language import find_language

Algorithm = Literal["auto", "id3", "c4.5", "cart", "chaid"]
Pruning = Literal["default", "none", "pessimistic", "cost-complexity", "cv"]
ALGORITHMS, PRUNINGS = get_args(Algorithm), get_args(Pruning)


@dataclass(frozen=True)
class Settings:
    """A fit's parameters. None leaves a choice to the algorithm. `DecisionTree` documents each one."""

    algorithm: str = "auto"
    criterion: str | None = None
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    pruning: str = "default"
    confidence: float = 0.25
    cp: float = 0.01
    alpha: float = 0.05
    alpha_merge: float = 0.05
    costs: Mapping[Any, float] | str | None = None
    positive: Any = None
    monotonic_cst: Any = None
    categorical_features: Any = None
    keep_features: Any = None
    random_state: int | None = 0
    n_jobs: int | None = -1
    language: str = "en"

    def __post_init__(self) -> None:
        for name, choices in (("algorithm", ALGORITHMS), ("criterion", CRITERIA), ("pruning", PRUNINGS)):
            given = getattr(self, name)
            if given is not None and str(given).lower() not in choices:
                raise unknown(name, given, choices)
            object.__setattr__(self, name, getattr(Settings, name) if given is None else given.lower())
        for name, least in (("max_depth", 0), ("max_leaf_nodes", 1), ("random_state", 0)):
            self._require(name, f"a whole number of at least {least}", Integral, least, optional=True)
        for name in ("min_samples_split", "min_samples_leaf"):
            self._require(name, "a number of rows, or a share of them under 1", Real, 1e-12, optional=True)
        self._require("confidence", "above 0 and at most 0.5", Real, 1e-12, 0.5)
        self._require("cp", "a share of the root's risk, from 0 to 1", Real, 0, 1)
        for name in ("alpha", "alpha_merge"):
            self._require(name, "a significance level, above 0 and at most 1", Real, 1e-300, 1)
        self._require("n_jobs", "a number of threads, or -1 for all", Integral, -math.inf, optional=True)
        if self.n_jobs == 0:
            raise GraphtreeError("n_jobs must be a number of threads, or -1 for all, not 0.")
        self._check_costs()
        object.__setattr__(self, "language", find_language(self.language).code)

    def _require(
        self, name: str, wanted: str, kind: type, least: float, most: float = 1e300, optional: bool = False
    ) -> None:
        given = getattr(self, name)
        if not (optional and given is None) and not _is_between(given, kind, least, most):
            raise GraphtreeError(f"{name} must be {wanted}, not {given!r}.")

    def _check_costs(self) -> None:
        if isinstance(self.costs, Mapping):
            for label, cost in self.costs.items():
                if not _is_between(cost, Real, 1e-12, 1e12):
                    raise GraphtreeError(f"The cost of class {label!r} must be a positive number, not {cost!r}.")
        elif self.costs is not None and not (isinstance(self.costs, str) and self.costs == "balanced"):
            raise GraphtreeError(f"costs must be 'balanced' or a dict such as {{'bad': 5}}, not {self.costs!r}.")


def _is_between(given: Any, kind: type, least: float, most: float) -> bool:
    return bool(isinstance(given, kind) and not isinstance(given, bool) and least <= given <= most)  # type: ignore[operator]
