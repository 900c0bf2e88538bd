"""How groups of rows read on the page, whatever the tree predicts: their sizes, their levels and their bars."""

import math
from collections import defaultdict
from functools import cached_property

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.drawing.palette import Palette
from graphtree.language import Language
from graphtree.outcomes import ROWS, WEIGHT, Outcome
from graphtree.text import amount, rounded

Bar = list[tuple[str, float]]  # colours, each with its share
_NONE = "–"


class Groups:
    """Some groups of rows, known by their sums. Each list has an entry for each group."""

    def __init__(self, sums: Floats, outcome: Outcome, is_weighted: bool, palette: Palette, tr: Language) -> None:
        self.sums = sums
        self._outcome = outcome
        self.is_weighted = is_weighted
        self._palette = palette
        self._tr = tr
        self.rows: list[float] = sums[:, ROWS].tolist()
        self.weights: list[float] = sums[:, WEIGHT].tolist()

    def sizes(self) -> list[dict[str, str]]:
        """The observations, and beside them the weight if there are weights."""
        return [
            {"rows": amount(rows), **({"weight": rounded(weight)} if self.is_weighted else {})}
            for rows, weight in zip(self.rows, self.weights, strict=True)
        ]

    def levels(self, classes: Ints | None = None) -> list[str]:
        """The outcome's level. Where it has no one event, that is the share of one of `classes`."""
        levels = self._outcome.levels(self.sums, classes).tolist()
        return [_NONE if math.isnan(level) else self._outcome.spelt(level) for level in levels]

    def figures(self, like: "Groups | None" = None, named: bool = False) -> list[str]:
        """The level or, among unranked classes, the share of the one that is commonest in `like`.

        A figure is `named` if no heading says what it is.
        """
        outcome, tr = self._outcome, self._tr
        if outcome.is_ranked and not named:
            return self.levels()
        if outcome.is_ranked:
            levels = outcome.levels(self.sums).tolist()
            return [_NONE if math.isnan(level) else outcome.level_words(level, tr) for level in levels]
        commonest = (like or self)._shares.argmax(axis=1)
        if like and not named:  # It stands beside the figure of `like`, which names the class.
            return self.levels(commonest)
        names = (tr.class_name(outcome.classes[place]) for place in commonest.tolist())
        shares = zip(self.levels(commonest), names, strict=True)
        return [share if share == _NONE else tr("{share} {label}", share=share, label=name) for share, name in shares]

    def class_bars(self) -> list[Bar]:
        """The classes' shares. Empty where there are no classes."""
        order = [self._outcome.classes.index(label) for label in self._palette.classes]
        colours = [self._palette.colour(label) for label in self._palette.classes]
        bars = []
        for shares in self._shares[:, order].round(4).tolist():
            bar: dict[str, float] = defaultdict(float)  # Rare classes have one colour between them.
            for colour, share in zip(colours, shares, strict=True):
                bar[colour] += share
            bars.append([(colour, share) for colour, share in bar.items() if share])
        return bars

    def bars(self) -> list[Bar]:
        """What fills a bar of each group's size."""
        return [
            bar or [("var(--bar)", 1.0)] * bool(rows) for bar, rows in zip(self.class_bars(), self.rows, strict=True)
        ]

    def widths(self) -> list[float]:
        """Each group's weight, as a share of the heaviest's."""
        most = max(self.weights, default=0) or 1
        return [round(weight / most, 4) for weight in self.weights]

    @cached_property
    def _shares(self) -> Floats:
        return np.nan_to_num(self._outcome.estimates(self.sums))
