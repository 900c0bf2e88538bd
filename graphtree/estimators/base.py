"""What the classifier and the regressor share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from graphtree.errors import GraphtreeError
from graphtree.files import PathLike
from graphtree.learning.fitting import fit_tree
from graphtree.learning.settings import Settings
from graphtree.table.frames import is_lazy
from graphtree.table.schema import Task
from graphtree.table.training import training_table
from graphtree.table.values import Value
from graphtree.tree.model import Graph, Tree
from graphtree.tree.predicting import Routed
from graphtree.tree.single_row import classify

if TYPE_CHECKING:
    from graphtree.cluster.predicting import Answer
    from graphtree.editing import Editor
    from graphtree.queries.evaluation import Evaluation
    from graphtree.queries.explanation import Explanation


class TreeNotFittedError(GraphtreeError, NotFittedError):  # type: ignore[misc]
    """The tree was asked for before there was one."""


class BaseTree(BaseEstimator):  # type: ignore[misc]
    """A fitted estimator's whole state is `tree_`, which is replaced in one step and never changed."""

    _task: ClassVar[Task]
    tree_: Tree

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree from the table `X` and the targets `y`. If that fails, the earlier tree stays."""
        settings = self._settings()
        if is_lazy(X):
            from graphtree.cluster.fitting import fit_on_dask

            self.tree_ = fit_on_dask(X, y, sample_weight, self._task, settings)
            return self
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1 and not hasattr(y, "columns"):
            from sklearn.utils import column_or_1d

            y = column_or_1d(y, warn=True)
        self.tree_ = fit_tree(training_table(X, y, self._task, sample_weight, settings.categorical_features), settings)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, or number. Named columns are matched by name, and extra ones ignored."""
        return self._lazily("prediction", X) if is_lazy(X) else Routed(self._tree, X).predictions()

    def apply(self, X: Any) -> NDArray[np.int64]:
        """The id of each row's leaf; for a row that is divided, its heaviest leaf."""
        return self._lazily("leaf", X) if is_lazy(X) else Routed(self._tree, X).leaves()

    def classify(self, row: Any) -> Value:
        """The prediction for one row: a mapping, a Series, or values in column order."""
        return classify(self._tree, row)

    @property
    def algorithm_(self) -> str | None:
        """The algorithm that ran; None for a tree written by hand."""
        algorithm: str | None = self._tree.graph.graph["algorithm"]
        return algorithm

    @property
    def n_features_in_(self) -> int:
        return len(self._tree.features)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if self._tree.positional:
            raise AttributeError("A tree fitted without column names has no feature_names_in_.")
        return np.array(list(self._tree.features), dtype=object)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the impurity that the tree's splits remove."""
        from graphtree.queries.importances import importances

        return importances(self._tree)

    def getTree(self) -> Graph:
        """The tree as a networkx DiGraph that is the caller's own; empty before a fit."""
        return self.tree_.copy_graph() if self.__sklearn_is_fitted__() else Graph()

    def setTree(self, graph: Graph) -> Self:
        """Check a graph and make it this tree.

        It needs only `feature` on decisions, `prediction` on leaves and a condition on each edge.
        """
        from graphtree.tree.checks import checked_tree

        self.tree_ = checked_tree(graph, self._task)
        return self

    def getNumLeafs(self) -> int:
        """The number of leaves."""
        return len(self._tree.leaves)

    def getTreeDepth(self) -> int:
        """The number of decisions on the longest path. A lone leaf has depth 0."""
        return self._tree.depth

    def steps(self, X: Any, y: Any = None, sample_weight: Any = None) -> pd.DataFrame:
        """The working: each decision node's scores for each candidate column, with the choice marked."""
        from graphtree.textbook.steps import steps

        return steps(self._tree, self._settings(), X, y, sample_weight)

    def rules(self, positive: Any = None) -> pd.DataFrame:
        """Each leaf's rule, prediction, rows and share, with the rate and lift of `positive` or of its own class."""
        from graphtree.queries.rules import rules

        return rules(self._tree, positive)

    def explain(self, row: Any) -> Explanation:
        """One row's prediction, probabilities and path. It prints as sentences."""
        from graphtree.queries.explanation import explain

        return explain(self._tree, row)

    def counterfactual(self, row: Any, to: Any = None, fixed: Iterable[Any] = ()) -> dict[str, Any] | None:
        """The fewest, then smallest, changes that give another prediction, or `to`; None if there are none."""
        from graphtree.queries.counterfactual import counterfactual

        return counterfactual(self._tree, row, to, fixed)

    def evaluate(self, X: Any, y: Any = None) -> Evaluation:
        """The score on these rows, and each leaf's figures now beside those of training."""
        from graphtree.queries.evaluation import evaluate

        return evaluate(self._tree, X, y)

    def edit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Editor:
        """An editor that holds these rows and changes this tree. Before a fit it starts from one leaf."""
        from graphtree.editing import Editor

        return Editor(
            lambda: getattr(self, "tree_", None),
            lambda tree: setattr(self, "tree_", tree),
            self._settings(),
            self._task,
            X,
            y,
            sample_weight,
        )

    def to_text(self) -> str:
        """The tree as indented text."""
        from graphtree.export.text import to_text

        return to_text(self._tree)

    def to_dict(self) -> Any:
        """The textbook's nested dict; for a lone leaf, its prediction."""
        from graphtree.export.nested import to_dict

        return to_dict(self._tree)

    def to_dot(self, style: str = "flowchart") -> str:
        """Plain DOT that any Graphviz lays out. `style` is "flowchart" or "circles"."""
        from graphtree.drawing import to_dot

        return to_dot(self._tree, style)

    def draw(
        self,
        path: PathLike,
        *,
        style: str = "flowchart",
        direction: str | None = None,
        max_depth: int | None = None,
        root: int = 0,
        highlight: Any = None,
        title: str | None = None,
    ) -> None:
        """Write a picture as .png, .svg, .pdf, .html, .dot or .mmd. `highlight` is a row whose path stands out."""
        from graphtree.drawing import draw

        draw(
            self._tree,
            path,
            style=style,
            direction=direction,
            max_depth=max_depth,
            root=root,
            highlight=highlight,
            title=title,
        )

    def to_sql(self, table: str, dialect: str = "sqlite", column: str | None = None) -> str:
        """One SELECT that returns the table's columns and `prediction`, or the name given as `column`."""
        from graphtree.export.sql import to_sql

        return to_sql(self._tree, table, dialect, column)

    def to_graphml(self, path: PathLike) -> None:
        """Write the graph for Gephi, yEd or igraph."""
        from graphtree.export.graphml import write_graphml

        write_graphml(self._tree, path)

    def save(self, path: PathLike) -> None:
        """Write the model as versioned JSON, for `graphtree.load`."""
        from graphtree.export.model_file import write_model

        write_model(self._tree, self.get_params(), path)

    def __str__(self) -> str:
        return self.to_text() if self.__sklearn_is_fitted__() else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**options))
        from graphtree.drawing import notebook_bundle

        return {"text/plain": self.to_text(), **notebook_bundle(self._tree)}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _tree(self) -> Tree:
        if not self.__sklearn_is_fitted__():
            raise TreeNotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit, createTree or setTree first."
            )
        return self.tree_

    def _lazily(self, answer: Answer, X: Any) -> NDArray[Any]:
        """A Dask table gets a Dask result, which stands in for the array."""
        from graphtree.cluster.predicting import lazily

        return lazily(answer, self._tree, X)  # type: ignore[no-any-return]

    def _score_lazily(self, X: Any, y: Any, sample_weight: Any) -> float:
        from graphtree.cluster.predicting import score_on_dask

        return score_on_dask(self._tree, X, y, sample_weight)

    def _settings(self) -> Settings:
        # Not by get_params, whose look at the signature would be a tenth of a small fit.
        return Settings(**{name: value for name, value in vars(self).items() if name in Settings.__dataclass_fields__})
