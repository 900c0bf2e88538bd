"""Decision trees that people can read, question and change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphtree.errors import GraphtreeError, GraphtreeWarning

if TYPE_CHECKING:
    from graphtree.estimators import (
        DecisionTree,
        PoissonTree,
        RegressionTree,
        SurvivalTree,
        UpliftTree,
        from_sklearn,
        load,
    )
    from graphtree.io import read_table

__version__ = "0.3.0"
__all__ = [
    "DecisionTree",
    "GraphtreeError",
    "GraphtreeWarning",
    "PoissonTree",
    "RegressionTree",
    "SurvivalTree",
    "UpliftTree",
    "from_sklearn",
    "load",
    "read_table",
]


def __getattr__(name: str) -> Any:
    # Loaded at first use, so that `graphtree --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'graphtree' has no attribute {name!r}")
    return getattr(import_module("graphtree.io" if name == "read_table" else "graphtree.estimators"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
