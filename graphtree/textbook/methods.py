"""The methods of Harrington's *Machine Learning in Action*, under the book's own names."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.kernels.compiling import Floats
from graphtree.kernels.impurity import ENTROPY, GINI, disorder
from graphtree.learning.candidates import candidates, class_scores
from graphtree.learning.fitting import fit_tree, pose
from graphtree.learning.frontier import Frontier
from graphtree.learning.recipes import ID3, RECIPES
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.table.frames import as_column, as_frame
from graphtree.table.training import Table, check_complete, class_target
from graphtree.table.values import Value, is_missing
from graphtree.textbook.data_sets import data_set_frame, data_set_table, feature_position
from graphtree.tree.model import Graph, Tree

_SCORE_OF = {"entropy": "gain", "gain_ratio": "gain_ratio", "gini": "gini_gain"}


class TextbookMethods:
    """`dataSet` is a DataFrame, a list of rows or a 2-D array, with the class last. `feature` is a column's name
    or position. In a list of rows, an integer column of at most 10 values is category codes.
    """

    tree_: Tree
    getTree: Callable[[], Graph]
    _settings: Callable[[], Settings]

    def createDataSet(self) -> pd.DataFrame:
        """The book's five sea animals."""
        return pd.DataFrame(
            {
                "canLiveInWater": ["yes", "yes", "yes", "no", "no"],
                "hasFlipper": ["yes", "yes", "no", "yes", "yes"],
                "isFish": ["yes", "yes", "no", "no", "no"],
            }
        )

    def calcShannonEnt(self, dataSet: Any) -> float:
        """The entropy of the class column, in bits."""
        return _impurity(ENTROPY, dataSet)

    def calcGini(self, dataSet: Any) -> float:
        """The Gini impurity of the class column."""
        return _impurity(GINI, dataSet)

    def calcConditionalEnt(self, dataSet: Any, feature: Any) -> float:
        """The entropy left by ID3's split on a column: a branch for each category, or the best threshold."""
        return self._scores(dataSet, feature)["conditional_entropy"]

    def calcInfoGain(self, dataSet: Any, feature: Any) -> float:
        """The information gain of ID3's split on a column."""
        return self._scores(dataSet, feature)["gain"]

    def calcGainRatio(self, dataSet: Any, feature: Any) -> float:
        """The information gain of ID3's split on a column, over its split information."""
        return self._scores(dataSet, feature)["gain_ratio"]

    def calcGiniGain(self, dataSet: Any, feature: Any) -> float:
        """The drop in Gini impurity from ID3's split on a column."""
        return self._scores(dataSet, feature)["gini_gain"]

    def splitDataSet(self, dataSet: Any, feature: Any, value: Any) -> Any:
        """The rows where a column has this value, without that column, in the form given."""
        if isinstance(dataSet, list | tuple) and not dataSet:
            return []
        frame = as_frame(dataSet)
        position = feature_position(frame, feature)
        column = frame.column(position)
        matches = (column.isna() if is_missing(value) else column == value).to_numpy(np.bool_, na_value=False)
        if isinstance(dataSet, list | tuple):
            return [[*row[:position], *row[position + 1 :]] for row in itertools.compress(dataSet, matches)]
        if isinstance(dataSet, np.ndarray):
            return np.delete(dataSet[matches], position, axis=1)
        rest = frame.without(position).take(np.flatnonzero(matches)).data
        return rest if isinstance(dataSet, pd.DataFrame) else type(dataSet)(rest)

    def chooseBestFeatureToSplit(self, dataSet: Any) -> Any:
        """The best column by this tree's criterion: its name for a DataFrame, else its position.

        None if no column varies.
        """
        if data_set_frame(dataSet).shape[1] == 1:
            return None
        settings = self._settings()
        score = _SCORE_OF[settings.criterion or RECIPES.get(settings.algorithm, ID3).criterion]
        merits = {position: scores[score] for position, scores in _id3_scores(self._table(dataSet)).items()}
        if not merits:
            return None
        best = next(position for position, merit in merits.items() if merit >= max(merits.values()) - ID3.tie)
        return list(dataSet.columns)[best] if hasattr(dataSet, "columns") else best

    def majorityCnt(self, classList: Any) -> Value:
        """The commonest class; of equals, the first in sorted order."""
        classes, counts = _class_counts(as_column(classList, "classList"))
        return classes[int(counts.argmax())]

    def createTree(self, dataSet: Any, labels: Sequence[Any] | None = None) -> Graph:
        """Fit, and return `getTree()`. `labels` names the feature columns of a list or array."""
        settings = self._settings()
        self.tree_ = fit_tree(data_set_table(dataSet, settings.categorical_features, labels), settings)
        return self.getTree()

    def _table(self, dataSet: Any) -> Table:
        categorical = self._settings().categorical_features
        if hasattr(dataSet, "columns") and isinstance(categorical, list | tuple):
            # The book's recursion drops each column that it has split on.
            categorical = [name for name in categorical if not isinstance(name, str) or name in dataSet.columns]
        return data_set_table(dataSet, categorical)

    def _scores(self, dataSet: Any, feature: Any) -> dict[str, float]:
        position, table = feature_position(data_set_frame(dataSet), feature), self._table(dataSet)
        table = replace(table, features=[table.features[position]], values=table.values[:, [position]])
        counts = np.bincount(table.y).astype(np.float64)
        return _id3_scores(table).get(0) or class_scores(counts[None], counts)


def _id3_scores(table: Table) -> dict[int, dict[str, float]]:
    """By position, for each column that varies."""
    problem, weights = pose(table, ID3, Settings(), Workers(), [])
    found = candidates(Frontier.of_table(problem, table, weights))[0]
    return {table.features.index(split.feature): class_scores(split.branches, split.node) for split in found}


def _class_counts(column: "pd.Series[Any]") -> tuple[list[Value], Floats]:
    if not len(column):
        raise GraphtreeError("The list of classes is empty.")
    name = "class" if column.name is None else str(column.name)
    check_complete(column, name)
    classes, positions = class_target(column, name)
    return classes, np.bincount(positions).astype(np.float64)


def _impurity(criterion: int, dataSet: Any) -> float:
    _, counts = _class_counts(data_set_frame(dataSet).column(-1))
    return float(max(disorder(criterion, counts, np.ones(len(counts))), 0.0) / counts.sum())
