"""The noise of a regression's target: slips, heavy tails, and parts of the table that are noisier than the rest."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.partition import MEAN, WEIGHT
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.problem import Problem
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.teacher import Teacher
from graphtree.table import Table


@dataclass(frozen=True)
class Noise:
    """What a teacher could not predict."""

    usual: float  # its mean squared error, but for the few largest
    errors: Table  # its rows, with each one's squared error as the target
    excess: Table | None  # all the rows, with what winsorising took off as the target

    @classmethod
    def of(cls, teacher: Teacher, excess: Table | None) -> "Noise":
        family, sample = teacher.family, teacher.sample
        errors = family.losses(teacher.held_out)
        usual = np.average(np.minimum(errors, np.quantile(errors, CONFIG.usual_share)), weights=sample.weights)
        # A leaf must explain something, even of a target without noise.
        usual = max(usual, 1e-4 * family.mean_loss(family.guess), 1e-300)
        return cls(float(f"{usual:.6g}"), replace(sample, y=errors), excess)

    def risks(self, problem: Problem, tree: ArrayTree, alpha: float) -> Floats:
        """What each node costs as a leaf, beyond its squared errors and `alpha`."""
        # Where there is more noise, chance gains more.
        local = recounted(problem, self.errors, tree.arrays).stats[:, MEAN] / self.usual
        return CONFIG.noise_price * alpha * np.maximum(local - CONFIG.usual_noise, 0) + outlier_damage(
            problem, self.excess, tree
        )


def outlier_damage(problem: Problem, excess: Table | None, tree: ArrayTree) -> Floats | float:
    """By node, the squared error that outliers add by pulling at its mean. A larger leaf dilutes them.

    The target of `excess` is what winsorising took off.
    """
    if excess is None:
        return 0.0
    stats = recounted(problem, excess, tree.arrays).stats
    return stats[:, WEIGHT] * stats[:, MEAN] ** 2


def winsorised(y: Floats) -> Floats:
    """The targets with each outlier at the nearest other. One is twice as far from the median as all but a few."""
    few = min(CONFIG.outliers, len(y) // 30)
    low, middle, high = np.partition(y, places := [few, len(y) // 2, len(y) - 1 - few])[places].tolist()
    inside = np.abs(y - middle) <= 2 * (max(high - middle, middle - low) or np.inf)
    return y if inside.all() else y.clip(y[inside].min(), y[inside].max())


def with_slips_capped(y: Floats, leaves: Ints) -> Floats:
    """The targets, winsorised only where an outlier is alone in its leaf. Those that lie together are a real tail."""
    capped = winsorised(y)
    outliers = capped != y
    alone = outliers & (np.bincount(leaves, outliers)[leaves] == 1)
    return np.where(alone, capped, y) if alone.any() else y


def has_heavy_tails(y: Floats) -> bool:
    squares = ((y - y.mean()) / (y.std() or 1)) ** 2
    return bool(squares @ squares > CONFIG.heavy_tails * len(y))


def normal_scores(y: Floats) -> Floats:
    _, places, counts = np.unique(y, return_inverse=True, return_counts=True)
    shares = (np.cumsum(counts) - counts / 2) / len(y)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))[places]
