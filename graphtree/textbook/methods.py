"""The methods of Harrington's *Machine Learning in Action*, under the book's own names."""

import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing, warn
from graphtree.kernels.criteria import ENTROPY, GINI
from graphtree.kernels.impurity import weighted_impurity
from graphtree.learning.candidates import candidates
from graphtree.learning.fitting import fit_tree
from graphtree.learning.frontier import Frontier
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import ID3, recipe_for
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.outcomes.accumulators import ClassWeights
from graphtree.table import Table, Value, as_column, as_frame, check_complete, class_target, is_missing
from graphtree.textbook.book_calls import OURS, instead_of
from graphtree.textbook.data_sets import data_set_frame, data_set_table, feature_position
from graphtree.tree import ROOT, Graph, Tree

# Marks a DataFrame that `splitDataSet` gave, in which the recursion may well ask for a value that only others have.
_IS_PART = "graphtree.is_part"
_ON_A_FINISHED_TREE = (
    "The tree is a lone leaf|Column .* all but gives the target away|.* will not carry over to new rows"
)


class TextbookMethods:
    """The textbook's methods that both estimators inherit. A data set has its target in the last column."""

    tree_: Tree
    getTree: Callable[[], Graph]
    _task: ClassVar[str]
    _settings: Callable[[], Settings]

    def splitDataSet(self, dataSet: Any, feature: Any, value: Any) -> Any:
        """Take the rows in which a column has a value.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the target in the last column.
        feature : str or int
            A column's name or position.
        value : object
            The value to match. None matches missing values. One that a whole table lacks draws a warning.

        Returns
        -------
        same type as `dataSet`
            The matching rows, without that column.

        Examples
        --------
        >>> from graphtree import DecisionTree
        >>> DecisionTree().splitDataSet([[1, 1, "yes"], [0, 1, "no"]], 0, 1)
        [[1, 'yes']]
        """
        if isinstance(dataSet, list | tuple) and not dataSet:
            return []
        frame = as_frame(dataSet)
        position = feature_position(frame, feature)
        column = frame.column(position)
        matches = (column.isna() if is_missing(value) else column == value).to_numpy(np.bool_, na_value=False)
        is_whole_table = len(column) and not getattr(dataSet, "attrs", {}).get(_IS_PART)
        if is_whole_table and not matches.any() and not is_missing(value):
            _warn_of_absent(frame.names[position] if frame.named else position, column, value)
        if isinstance(dataSet, list | tuple):
            return [[*row[:position], *row[position + 1 :]] for row in itertools.compress(dataSet, matches)]
        if isinstance(dataSet, np.ndarray):
            return np.delete(dataSet[matches], position, axis=1)
        rest = pd.DataFrame(frame.without(position).take(np.flatnonzero(matches)).data)
        if isinstance(dataSet, Mapping):
            return rest.to_dict("list")
        rest.attrs = {**getattr(dataSet, "attrs", {}), _IS_PART: True}
        return rest if isinstance(dataSet, pd.DataFrame) else type(dataSet)(rest)

    def chooseBestFeatureToSplit(self, dataSet: Any) -> Any:
        """Find the column that `createTree` would split these rows on, before any pruning.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the target in the last column.

        Returns
        -------
        str, int or None
            Its name if the columns have names, and otherwise its position. None if the rows would stay a leaf.
        """
        frame = data_set_frame(dataSet)
        if frame.shape[1] == 1:
            return None
        table = self._table(dataSet)
        if table.y.min() == table.y.max():
            return None
        settings = _for_part(self._settings(), table)
        recipe = recipe_for(settings, self._task, len(table))
        if not recipe.searches:
            # C4.5 takes back a split that lowers no errors, which only the levels below can tell.
            depth = settings.max_depth if recipe.quinlan or settings.max_depth == 0 else 1
            settings = replace(
                settings, max_depth=depth, pruning="none", cp=Settings.cp, confidence=Settings.confidence
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _ON_A_FINISHED_TREE)
            tree = fit_tree(table, settings)
        if tree.is_leaf(ROOT):
            return None
        position = list(tree.features).index(tree.split(ROOT).feature.name)
        return pd.DataFrame(frame.data).columns.tolist()[position] if frame.named else position

    @instead_of(
        "createTree(dataSet, leafType, errType, ops)",
        "RegressionTree('cart', min_samples_leaf=tolN, cp=...).createTree(dataSet)",
        "cp is tolS divided by the squared error of the whole table.",
    )
    def createTree(self, dataSet: Any, labels: Sequence[Any] | None = None) -> Graph:
        """Fit the tree to a data set.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the target in the last column.
        labels : list of str, optional
            The names of the feature columns of a list or array.

        Returns
        -------
        networkx.DiGraph
            What `getTree` returns.
        """
        settings = self._settings()
        self.tree_ = fit_tree(data_set_table(dataSet, self._task, settings.categorical_features, labels), settings)
        return self.getTree()

    def _table(self, dataSet: Any) -> Table:
        frame = data_set_frame(dataSet)
        categorical = self._settings().categorical_features
        return data_set_table(dataSet, self._task, _among(categorical, frame.names) if frame.named else categorical)

    if not TYPE_CHECKING:  # mypy would let any name pass.

        def __getattr__(self, name):
            if name in OURS:
                raise AttributeError(f"In place of the book's {name}, use {OURS[name]}.")
            return object.__getattribute__(self, name)  # for the error, which may be a property's own


class RegressionMethods(TextbookMethods):
    """The textbook's methods for `RegressionTree`."""

    def createDataSet(self) -> pd.DataFrame:
        """Make the ten points of exercise 5.2 in Li Hang's *Statistical Learning Methods*.

        Returns
        -------
        DataFrame
            `x`, from 1 to 10, and the target `y`.
        """
        return pd.DataFrame({"x": range(1, 11), "y": [4.50, 4.75, 4.91, 5.34, 5.80, 7.05, 7.90, 8.23, 8.70, 9.00]})


class ClassMethods(TextbookMethods):
    """The textbook's methods for `DecisionTree`.

    In a list of rows, an integer column of at most 10 values is category codes. The scores are those of the split
    that ID3 would make: a branch for each category, or the best threshold.
    """

    def createDataSet(self) -> pd.DataFrame:
        """Make the book's table of five sea animals.

        Returns
        -------
        DataFrame
            `canLiveInWater`, `hasFlipper`, and the class `isFish`.

        Examples
        --------
        >>> from graphtree import DecisionTree
        >>> tree = DecisionTree()
        >>> fish = tree.createDataSet()
        >>> round(tree.calcShannonEnt(fish), 3), round(tree.calcInfoGain(fish, "canLiveInWater"), 3)
        (0.971, 0.42)
        >>> tree.createTree(fish).number_of_nodes()
        5
        """
        return pd.DataFrame(
            {
                "canLiveInWater": ["yes", "yes", "yes", "no", "no"],
                "hasFlipper": ["yes", "yes", "no", "yes", "yes"],
                "isFish": ["yes", "yes", "no", "no", "no"],
            }
        )

    def calcShannonEnt(self, dataSet: Any) -> float:
        """Compute the entropy of the class column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.

        Returns
        -------
        float
            In bits.
        """
        return _impurity(ENTROPY, dataSet)

    def calcGini(self, dataSet: Any) -> float:
        """Compute the Gini impurity of the class column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.

        Returns
        -------
        float
            The chance that two rows drawn with replacement differ in class.
        """
        return _impurity(GINI, dataSet)

    def calcConditionalEnt(self, dataSet: Any, feature: Any) -> float:
        """Compute the entropy that is left after a split on a column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.
        feature : str or int
            A column's name or position.

        Returns
        -------
        float
            The branches' entropies in bits, weighted by their rows.
        """
        return self._scores(dataSet, feature)["conditional_entropy"]

    def calcInfoGain(self, dataSet: Any, feature: Any) -> float:
        """Compute the information gain of a split on a column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.
        feature : str or int
            A column's name or position.

        Returns
        -------
        float
            The entropy less the conditional entropy, in bits.
        """
        return self._scores(dataSet, feature)["gain"]

    def calcGainRatio(self, dataSet: Any, feature: Any) -> float:
        """Compute the gain ratio of a split on a column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.
        feature : str or int
            A column's name or position.

        Returns
        -------
        float
            The information gain over the split information.
        """
        return self._scores(dataSet, feature)["gain_ratio"]

    def calcGiniGain(self, dataSet: Any, feature: Any) -> float:
        """Compute the drop in Gini impurity from a split on a column.

        Parameters
        ----------
        dataSet : DataFrame, list of rows or 2-D array
            The rows, with the class in the last column.
        feature : str or int
            A column's name or position.

        Returns
        -------
        float
            The impurity less the branches' impurities, weighted by their rows.
        """
        return self._scores(dataSet, feature)["gini_gain"]

    def majorityCnt(self, classList: Any) -> Value:
        """Find the commonest class.

        Parameters
        ----------
        classList : array-like
            A class for each row.

        Returns
        -------
        class
            Of equals, the first in sorted order.
        """
        classes, counts = _class_counts(as_column(classList, "classList"))
        return classes[int(counts.argmax())]

    def _scores(self, dataSet: Any, feature: Any) -> dict[str, float]:
        position = feature_position(data_set_frame(dataSet), feature)
        table = self._table(dataSet)
        table = replace(table, features=[table.features[position]], values=table.values[:, [position]])
        counts = np.bincount(table.y).astype(np.float64)
        return _id3_scores(table).get(0) or ClassWeights(np.ones(len(counts))).split_scores(counts[None], counts)


def _among(columns: Any, names: Sequence[str]) -> Any:
    """The book's recursion drops each column that it has split on, so a parameter may name some that are gone."""
    if not isinstance(columns, list | tuple | Mapping):
        return columns
    kept = [name for name in columns if not isinstance(name, str) or name in names]
    return {name: columns[name] for name in kept} if isinstance(columns, Mapping) else kept


def _for_part(settings: Settings, table: Table) -> Settings:
    """The settings without the columns and classes that a part of the table lacks."""
    names, costs = [feature.name for feature in table.features], settings.costs
    if isinstance(costs, Mapping):
        present = {str(label) for label in table.classes}
        costs = {label: cost for label, cost in costs.items() if label in table.classes or str(label) in present}
    return replace(
        settings,
        costs=costs,
        keep_features=_among(settings.keep_features, names),
        monotonic_cst=_among(settings.monotonic_cst, names),
    )


def _warn_of_absent(feature: str | int, column: "pd.Series[Any]", value: Any) -> None:
    values = column.dropna().drop_duplicates().tolist()
    example = f" Give one of them, as in splitDataSet(dataSet, {feature!r}, {values[0]!r})." if values else ""
    warn(f"No row has {value!r} in column {feature!r}, which holds {listing(values) or 'no values'}.{example}")


def _id3_scores(table: Table) -> dict[int, dict[str, float]]:
    """The scores of each column that varies, by its position."""
    problem = make_problem(table, ID3, None, Workers(), [])
    found = candidates(Frontier.of_table(problem, table))[0]
    return {
        table.features.index(split.feature): problem.accumulator.split_scores(split.branches, split.node)
        for split in found
    }


def _class_counts(column: "pd.Series[Any]") -> tuple[list[Value], Floats]:
    if not len(column):
        raise GraphtreeError("The list of classes is empty.")
    name = "class" if column.name is None else str(column.name)
    check_complete(column, name)
    classes, positions = class_target(column, name)
    return classes, np.bincount(positions).astype(np.float64)


def _impurity(criterion: int, dataSet: Any) -> float:
    _, counts = _class_counts(data_set_frame(dataSet).column(-1))
    return float(max(weighted_impurity(criterion, counts, np.ones(len(counts))), 0.0) / counts.sum())
