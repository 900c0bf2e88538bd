"""What the outcomes' scores are made of, and the index of a population's stability."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats


class Score(dict[str, float | None]):
    """Scores by name, which are also attributes. One that does not apply, or is not known, is None."""

    def __getattr__(self, name: str) -> float | None:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.get(name)


def explained(loss: float, baseline: float) -> float:
    """The share of a loss that is explained. As in scikit-learn, of a constant target it is 1 if hit and 0 if not."""
    return 1 - loss / baseline if baseline else float(not loss)


def roc_curve(
    chances: Floats, events: Floats | NDArray[Any], others: Floats | NDArray[Any]
) -> tuple[Floats, Floats] | None:
    """The shares of the other rows, and of the events, at or above each falling chance, from 0 to 1.

    `events` and `others` are the weights of the two kinds that were given each of `chances`. None if either is absent.
    """
    _, levels = np.unique(-chances, return_inverse=True)
    passed, caught = (np.append(0.0, np.cumsum(np.bincount(levels, weights))) for weights in (others, events))
    return (passed / passed[-1], caught / caught[-1]) if passed[-1] and caught[-1] else None


def auc_of(chances: Floats, events: Floats | NDArray[Any], others: Floats | NDArray[Any]) -> float | None:
    """The chance that an event is ranked above another row, with ties as half: the area under `roc_curve`."""
    curve = roc_curve(chances, events, others)
    return None if curve is None else float(np.trapezoid(curve[1], curve[0]))


def ks_of(chances: Floats, events: Floats | NDArray[Any], others: Floats | NDArray[Any]) -> float | None:
    """The Kolmogorov-Smirnov statistic: the widest gap between the two shares of `roc_curve`."""
    curve = roc_curve(chances, events, others)
    return None if curve is None else float(np.abs(curve[1] - curve[0]).max())


def psi_of(rows: Floats, earlier_rows: Floats) -> float | None:
    """The population stability index of two samples' rows in each leaf. None if the earlier ones are not known."""
    found = weights_of_evidence(rows, earlier_rows)
    return None if found is None else found[1]


def weights_of_evidence(rows: Floats, other_rows: Floats) -> tuple[Floats, float] | None:
    """By leaf, the log of its share of `rows` over its share of `other_rows`, and their information value.

    A leaf that has neither has NaN. None if there are no rows of one kind.
    """
    counts = np.array([rows, other_rows])
    if not ((sizes := counts.sum(axis=1, keepdims=True)) > 0).all():
        return None
    shares = np.where(counts.any(axis=0), counts / sizes, np.nan)
    # An empty leaf would make it infinite, so it counts as half a row, or as the other sample's share if that is less.
    now, before = np.where(shares > 0, shares, np.minimum(0.5 / np.maximum(sizes, 0.5), shares[::-1]))
    weights = np.log(now) - np.log(before)
    return weights, float(np.nansum((now - before) * weights))
