"""The sum of single effects (Wang, Sarkar, Carbonetto and Stephens, 2020): a sparse Bayesian model of a faint signal.

Each of a few effects is one *shape* of one column: a step, a slope or a category. The fit averages over the shapes
that each might be, so it is smooth where the rows cannot tell, and sharp where they can.
"""

from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.outcomes.additive import dispersion
from graphtree.table import Table

_EFFECTS, _SWEEPS = 5, 6
_BINS = 100
_TAIL = 0.04  # A step needs this share of the weight on each side.
_ROWS_IN_A_TAIL = 500  # Or else this many observations.
# The prior. A shape's size is one of these, as a variance in standard errors of the overall mean.
_SIZES = np.array([16.0, 64, 1024])[:, None]
_SIZE_CHANCES = np.array([0.48, 0.48, 0.04])[:, None]
_NO_EFFECT = 0.2  # the chance that one of the effects is nothing
_SLOPE = 0.4  # the chance that a number's shape is a slope
_ON_ONE_SIDE = 0.25  # the chance that a shape holds on only one side of the leading effect


class SingleEffects(NamedTuple):
    fitted: Floats  # by row: the posterior mean
    evidence: float  # the log of the Bayes factor for one effect against none


class _Shapes:
    """Every shape of every column, centred within the rows `inside`, and 0 elsewhere."""

    def __init__(self, bins: list[tuple[Ints, Floats | None]], table: Table, inside: Flags, y: Floats) -> None:
        from scipy.sparse import block_diag, csr_array

        weights, rows = table.row_weights * inside, np.flatnonzero(inside)
        least = weights.sum() * min(_TAIL, _ROWS_IN_A_TAIL / table.observations)
        blocks, chances, cells, first = [], [], [], 0
        for codes, values in bins:
            sizes = np.bincount(codes, weights, 0 if values is None else len(values) + 1).astype(np.float64)
            shapes, prior = _shapes_of(sizes, values, least)
            blocks.append(shapes - sizes @ shapes / sizes.sum())
            chances.append(prior / len(bins))
            cells.append(codes[rows] + first)
            first += len(sizes)
        starts = np.append(0, np.cumsum(inside)) * len(bins)
        self._bins = csr_array((np.ones(starts[-1]), np.column_stack(cells).ravel(), starts), (len(table), first))
        self._shapes, self.chances = csr_array(block_diag(blocks)), np.concatenate(chances)
        squares = self._shapes.power(2).T
        self.sizes = squares @ (weights @ self._bins)
        # Where the noise is greater than elsewhere, chance makes greater effects.
        noise = squares @ (weights * y**2 @ self._bins) / np.maximum(self.sizes, 1e-300)
        self.noise = np.maximum(noise / np.average(y**2, weights=table.weights), 1)

    def sums(self, by_row: Floats) -> Floats:
        return np.asarray((by_row @ self._bins) @ self._shapes)

    def by_row(self, amounts: Floats) -> Floats:
        return np.asarray(self._bins @ (self._shapes @ amounts))


def _binned(table: Table, column: int) -> tuple[Ints, Floats | None]:
    """Each row's bin, and for a column that has an order each bin's value. Missing values have the last bin."""
    values = table.values[:, column]
    known = np.sort(values[np.isfinite(values)])
    if table.features[column].kind == "category" or not len(known):
        return np.unique(values, return_inverse=True)[1], None
    tops = np.unique(known[(np.arange(1, _BINS + 1) * len(known) - 1) // _BINS])
    codes = np.where(np.isnan(values), len(tops), tops[:-1].searchsorted(values))
    return codes, np.minimum(tops, known[len(known) * 99 // 100])


def _shapes_of(sizes: Floats, values: Floats | None, least: float) -> tuple[Floats, Floats]:
    """The shapes of a column whose bins have these weights, as bin by shape, and their prior chances."""
    if values is None:
        common = np.flatnonzero(np.minimum(sizes, sizes.sum() - sizes) >= least / 4)
        return 2.0 * (np.arange(len(sizes))[:, None] == common), np.full(len(common), 1 / max(len(common), 1))
    known, below = sizes[:-1], np.cumsum(sizes[:-1])
    cuts = np.flatnonzero(np.minimum(below, below[-1] - below) >= least)
    steps = 2.0 * (np.arange(len(known))[:, None] <= cuts)
    slopes = np.column_stack([values / (np.abs(values).max() or 1), (below - known / 2) / sizes.sum()])
    shapes = np.column_stack([slopes, steps])
    shapes -= known @ shapes / (below[-1] or 1)
    shapes[:, :2] /= np.maximum(np.sqrt(known @ shapes[:, :2] ** 2 / sizes.sum()), 1e-12)
    missing = np.append(np.zeros(len(known)), 2.0 * (sizes[-1] >= least))
    chances = [_SLOPE / 2] * 2 + [(1 - _SLOPE) / max(len(cuts), 1)] * len(cuts) + [0.2 * bool(missing[-1])]
    return np.column_stack([np.vstack([shapes, np.zeros(shapes.shape[1])]), missing]), np.array(chances)


def single_effects(table: Table, columns: Ints, y: Floats) -> SingleEffects:
    """The model of `y` on these columns of the table."""
    mean = float(np.average(y, weights=table.weights))
    y, bins = y - mean, [_binned(table, column) for column in columns.tolist()]
    if not bins or not (noise := dispersion(table, y)):
        return SingleEffects(np.full(len(y), mean), 0.0)
    whole = _Shapes(bins, table, np.ones(len(y), np.bool_), y)
    if not whole.chances.any():
        return SingleEffects(np.full(len(y), mean), 0.0)
    effects, evidence = _fit([(whole, 1.0)], table.row_weights, y, noise)
    side = effects[effects.var(axis=1).argmax()] > 0
    if side.any() and not side.all():
        halves = [(_Shapes(bins, table, inside, y), _ON_ONE_SIDE / 2) for inside in (side, ~side)]
        effects = (effects + _fit([(whole, 1 - _ON_ONE_SIDE), *halves], table.row_weights, y, noise)[0]) / 2
    return SingleEffects(mean + effects.sum(axis=0), evidence)


def _fit(sets: list[tuple[_Shapes, float]], weights: Floats, y: Floats, noise: float) -> tuple[Floats, float]:
    """Each effect by row, fitted in turn to what the others leave, and the evidence for the first alone."""
    sizes = np.concatenate([shapes.sizes for shapes, _ in sets]) + 1e-12 * weights.sum()
    noises = noise * np.concatenate([shapes.noise for shapes, _ in sets])
    chances = np.concatenate([shapes.chances * share for shapes, share in sets])
    ends = np.cumsum([len(shapes.sizes) for shapes, _ in sets])[:-1]
    signal = _SIZES * noise / weights.sum() * sizes
    kept = signal / (signal + noises)
    prior = np.log(np.maximum(_SIZE_CHANCES * chances / chances.sum(), 1e-300)) + np.log1p(-kept) / 2
    effects, evidence = np.zeros((_EFFECTS, len(y))), []
    for turn in np.tile(np.arange(_EFFECTS), _SWEEPS):
        pulls = weights * (y - effects.sum(axis=0) + effects[turn])
        sums = np.concatenate([shapes.sums(pulls) for shapes, _ in sets])
        odds = prior + kept * sums**2 / (2 * sizes * noises)
        evidence.append(odds.max() + np.log(np.exp(odds - odds.max()).sum()))
        posterior = np.exp(odds - np.logaddexp(evidence[-1], np.log(_NO_EFFECT / (1 - _NO_EFFECT))))
        amounts = np.split((posterior * kept).sum(axis=0) * sums / sizes, ends)
        effects[turn] = sum(shapes.by_row(own) for (shapes, _), own in zip(sets, amounts, strict=True))
    return effects, float(evidence[0])
