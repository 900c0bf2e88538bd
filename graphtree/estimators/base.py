"""What every estimator shares: fitting, predicting and questioning a tree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, column_or_1d

from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.estimators.exports import ExportMethods
from graphtree.export import model_file
from graphtree.language import LanguageCode
from graphtree.learning.align_schema import aligned_table
from graphtree.learning.fitting import fit_tree
from graphtree.learning.pruning_path import pruning_path
from graphtree.learning.settings import Algorithm, Pruning, Settings
from graphtree.outcomes import Outcome, kind_of, training_table
from graphtree.queries.comparison import compare
from graphtree.queries.counterfactual import counterfactual
from graphtree.queries.decision_path import decision_path
from graphtree.queries.evaluation import Evaluation, evaluate
from graphtree.queries.explanation import Explanation, explain
from graphtree.queries.sample import cast_like
from graphtree.queries.shap_values import expected_value, shap_values
from graphtree.queries.stability import Stability
from graphtree.queries.summaries import importances, rules
from graphtree.table import ROLES, Roles, Value, is_lazy
from graphtree.textbook.book_calls import instead_of
from graphtree.textbook.steps import steps
from graphtree.tree import Graph, Routed, Tree, classify, given_tree, labelled_rows, lend_graph
from graphtree.workbench import InteractiveEditor

if TYPE_CHECKING:
    from graphtree.distributed.predicting import Answer


ESTIMATORS: dict[str, type[BaseTree]] = {}  # by task


class TreeNotFittedError(GraphtreeError, NotFittedError):  # type: ignore[misc]
    """The tree was asked for before there was one."""


@dataclass(eq=False, repr=False)
class Parameters:
    """The parameters of every estimator. scikit-learn finds them in the constructor that `dataclass` writes."""

    algorithm: Algorithm = "auto"
    _: KW_ONLY
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    pruning: Pruning = "default"
    cp: float = 0.01
    alpha: float = 0.05
    alpha_merge: float = 0.05
    monotonic_cst: Any = None
    categorical_features: Any = None
    keep_features: Any = None
    random_state: int | None = 0
    n_jobs: int | None = -1
    language: LanguageCode = "en"


class BaseTree(Parameters, ExportMethods, BaseEstimator):  # type: ignore[misc]
    """A fitted estimator's whole state is `tree_`, which is replaced in one step and never changed."""

    _task: ClassVar[str]
    tree_: Tree

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_task" in vars(cls):
            ESTIMATORS[cls._task] = cls

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None, groups: Any = None) -> Self:
        """Learn a tree from a table. If that fails, the earlier tree stays.

        Parameters
        ----------
        X : table
            A pandas or polars DataFrame, an Arrow table, a 2-D array, a list of rows, or a Dask DataFrame. Text,
            dates and missing values need no preparation.
        y : array-like
            Each row's class, or number.
        sample_weight : array-like or column name, optional
            How much each row matters: a survey weight, or an amount. It is still one observation.
        frequency : array-like or column name, optional
            How many observations each row stands for.
        groups : array-like or column name, optional
            Each row's group, such as its customer. Rows of one group are not independent.

        Returns
        -------
        self
            The estimator.

        Examples
        --------
        >>> from graphtree import DecisionTree
        >>> DecisionTree().fit([["sun"], ["rain"], ["sun"]], ["walk", "bus", "walk"]).to_dict()
        {'x0': {'rain': 'bus', 'sun': 'walk'}}
        """
        return self._fit(X, *self._with_roles(y, sample_weight, frequency, groups))

    def _fit(self, X: Any, y: Any, roles: Roles) -> Self:
        settings = self._settings()
        if is_lazy(X):
            from graphtree.distributed.training import fit_on_dask

            self.tree_ = fit_on_dask(X, y, roles, self._task, settings)
            return self
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1 and not hasattr(y, "columns"):
            y = column_or_1d(y, warn=True)
        self.tree_ = fit_tree(training_table(X, y, self._outcome(), roles, settings.categorical_features), settings)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's class, or number.

        Parameters
        ----------
        X : table
            A pandas or polars DataFrame, an Arrow table, a 2-D array, a list of rows, or a Dask DataFrame. Named
            columns are matched by name, and extra ones ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
            A lazy Series if `X` is on Dask.
        """
        return self._lazily("prediction", X) if is_lazy(X) else Routed(self._tree, X).predictions()

    def decide(self, X: Any) -> NDArray[np.object_]:
        """Give each row the action that the editor assigned to its leaf.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.

        Returns
        -------
        ndarray of shape (n_rows,)
            Text, or None where the leaf has no action. A row that is divided among leaves gets that of its heaviest.
        """
        return Routed(self._tree, X).actions()

    def apply(self, X: Any) -> NDArray[np.int64]:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : table
            As in `predict`.

        Returns
        -------
        ndarray of int, of shape (n_rows,)
            Node ids. A row that is divided among leaves gets its heaviest.
        """
        return self._lazily("leaf", X) if is_lazy(X) else Routed(self._tree, X).leaves()

    def decision_path(self, X: Any) -> csr_matrix:
        """Find the nodes that each row passes through.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.

        Returns
        -------
        sparse matrix of shape (n_rows, highest node id + 1)
            1 where the row reaches the node of that id. A row that is divided has 1 on each of its paths.
        """
        return decision_path(self._tree, X)

    def shap_values(self, X: Any) -> NDArray[np.float64]:
        """Share out each prediction among the columns, as exact path-dependent SHAP values.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns. Text and missing values need no preparation.

        Returns
        -------
        ndarray of shape (n_rows, n_features_in_, n_classes), or for regression (n_rows, n_features_in_)
            Columns are in training order. A row's values and `expected_value_` add up to its `predict_proba`, or
            for regression its `predict`.

        Examples
        --------
        >>> from graphtree import RegressionTree
        >>> tree = RegressionTree().fit([["sun"], ["rain"]], [30, 10])
        >>> tree.expected_value_, tree.shap_values([["rain"]]).tolist()
        (20.0, [[-10.0]])
        """
        return shap_values(self._tree, X)

    def cost_complexity_pruning_path(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        frequency: Any = None,
        groups: Any = None,
        **roles: Any,
    ) -> Bunch:
        """List the trees that `pruning="cost-complexity"` can give with these parameters. This tree stays as it is.

        Parameters
        ----------
        X : table
            Rows in memory.
        y : array-like
            Each row's class, or number.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `fit`.
        **roles
            Likewise any `exposure`, `event` or `treatment` that `fit` takes.

        Returns
        -------
        Bunch
            Arrays from the largest tree to a lone leaf: `cp`, the least that gives the tree; its `leaves`;
            `impurities`, its risk per row, which is the costed error rate or the mean squared error; and
            `ccp_alphas`, which is `cp` in that unit.
        """
        settings = self._settings()
        y, given = self._with_roles(y, sample_weight, frequency, groups, **roles)
        table = training_table(X, y, self._outcome(), given, settings.categorical_features)
        return Bunch(**pruning_path(table, settings)._asdict())

    @instead_of("classify(myTree, labels, row)", "tree.classify(dict(zip(labels, row)))")
    def classify(self, row: Any) -> Value:
        """Predict one row. Only the columns on its path are read.

        Parameters
        ----------
        row : mapping, Series or list
            Values by column name, or in column order. None is a missing value.

        Returns
        -------
        class or float
            The prediction.
        """
        return classify(self._tree, row)

    @property
    def algorithm_(self) -> str | None:
        """The algorithm that ran; None for a tree written by hand."""
        return self._tree.algorithm

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the training table."""
        return len(self._tree.features)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the training columns. Absent if they had none."""
        if self._tree.positional:
            raise AttributeError("A tree fitted without column names has no feature_names_in_.")
        return np.array(list(self._tree.features), dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Any) -> None:
        # shap clears this so that an array draws no warning. None does here, so there is nothing to clear.
        if names is not None and list(names) != list(self._tree.features):
            raise GraphtreeError("The names of the columns are part of the tree. Rename them in X, and fit again.")

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the impurity that the tree's splits remove."""
        return importances(self._tree)

    @property
    def expected_value_(self) -> NDArray[np.float64] | float:
        """The base of `shap_values`: each class's probability, or the mean, averaged over the training rows."""
        return expected_value(self._tree)

    @property
    def cp_(self) -> float | None:
        """The `cp` that pruning was given, or chose. None under any other pruning, such as that of "auto"."""
        return self._tree.attribute("cp")  # type: ignore[no-any-return]

    def getTree(self) -> Graph:
        """Get the tree as a graph, with the attributes that docs/graph.md lists.

        Returns
        -------
        networkx.DiGraph
            A copy, which the caller may change. Empty before a fit.
        """
        return lend_graph(self._tree) if self.__sklearn_is_fitted__() else Graph()

    def setTree(self, graph: Graph | Mapping[Any, Any] | Value) -> Self:
        """Check a graph, and make a copy of it this tree. A fault is refused with its node named.

        Parameters
        ----------
        graph : networkx.DiGraph or dict
            A graph needs only `feature` on decisions, `prediction` on leaves and a condition on each edge. A dict
            is nested as `to_dict` gives it. A tree that is written by hand takes the estimator's `positive`
            and `control`.

        Returns
        -------
        self
            The estimator.
        """
        chosen = {name: value for name in ("positive", "control") if (value := getattr(self, name, None)) is not None}
        self.tree_ = given_tree(graph, self._task, getattr(self, "tree_", None), chosen)
        self.language = self.tree_.attribute("language") or self.language
        return self

    @instead_of("getNumLeafs(myTree)", "tree.getNumLeafs()")
    def getNumLeafs(self) -> int:
        """Count the leaves.

        Returns
        -------
        int
            At least 1.
        """
        return len(self._tree.leaves)

    @instead_of("getTreeDepth(myTree)", "tree.getTreeDepth()")
    def getTreeDepth(self) -> int:
        """Count the decisions on the longest path.

        Returns
        -------
        int
            0 for a lone leaf.
        """
        return self._tree.depth

    def steps(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        every_cut: bool = False,
        *,
        frequency: Any = None,
        groups: Any = None,
        **roles: Any,
    ) -> pd.DataFrame:
        """Show the working: how each column scores at each decision, and why one was chosen.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.
        y : array-like, optional
            Each row's target. By default, the target column of `X`.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `fit`. By default, the columns of `X` that had those roles in training.
        **roles
            Likewise any `exposure`, `event` or `treatment` that `fit` takes.
        every_cut : bool, default False
            Give a row to each threshold or subset of a column, and not only to its best.

        Returns
        -------
        DataFrame
            A row for each decision and candidate column: `node`, `feature`, `threshold`, the scores, `chosen` and
            `reason`. Its `attrs["headings"]` has the columns' names in the tree's language, for `rename`.
        """
        y, given = self._with_roles(y, sample_weight, frequency, groups, **roles)
        return steps(self._tree, self._settings(), X, y, given, every_cut)

    def rules(self, positive: Any = None) -> pd.DataFrame:
        """List the leaves as rules.

        Parameters
        ----------
        positive : class, optional
            The class whose rate and lift to give. By default the tree's `positive`, or each leaf's own.

        Returns
        -------
        DataFrame
            By leaf: `rule`, `prediction`, `rows`, `share`, `rate` and `lift`. Regression has no `rate`. Any
            `action` and measures are columns too.
        """
        return rules(self._tree, positive)

    def explain(self, row: Any) -> Explanation:
        """Say why one row gets its prediction.

        Parameters
        ----------
        row : mapping, Series or list
            Values by column name, or in column order. None is a missing value.

        Returns
        -------
        Explanation
            Its `prediction`, `probabilities`, `path` and `leaves`. It prints as sentences.
        """
        return explain(self._tree, row)

    def counterfactual(self, row: Any, to: Any = None, fixed: Iterable[Any] = ()) -> dict[str, Any] | None:
        """Find the fewest, then smallest, changes to a row that change its prediction.

        Parameters
        ----------
        row : mapping, Series or list
            Values by column name, or in column order. None is a missing value.
        to : class, number or (low, high), optional
            The prediction to reach. By default, any other.
        fixed : list of columns, optional
            Columns that may not change.

        Returns
        -------
        dict or None
            `{column: new value}`; empty if the row gets `to` already, and None if no change gives it.
        """
        return counterfactual(self._tree, row, to, fixed)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        positive: Any = None,
        *,
        by: Any = None,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        **roles: Any,
    ) -> Evaluation:
        """Score the tree on some rows, as a whole and leaf by leaf, and check that they still look like training's.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.
        y : array-like, optional
            Each row's target. By default, the target column of `X`. With neither, there are no scores, but the
            population is still checked.
        positive : class, optional
            The class whose rate, gains and AUC to give. By default, the tree's `positive`.
        by : column name or array-like, optional
            Also give the figures for each of its values, or each month of a date. It need not be a feature.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `fit`. By default, the columns of `X` that had those roles in training.
        **roles
            Likewise any `exposure`, `event` or `treatment` that `fit` takes.

        Returns
        -------
        Evaluation
            The scores, the gains, the PSI, and each leaf's figures beside those of training. It prints as a report.
        """
        y, given = self._with_roles(y, sample_weight, frequency, groups, **roles)
        return evaluate(self._tree, X, y, positive, given, by)

    def stability(
        self,
        X: Any,
        y: Any = None,
        resamples: int = 50,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        **roles: Any,
    ) -> Stability:
        """Fit again on random halves of the rows, and count how often each split comes back. This tree stays as it is.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns: usually those of training.
        y : array-like, optional
            Each row's target. By default, the target column of `X`.
        resamples : int, default 50
            The number of refits. `random_state` seeds them.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `fit`. By default, the columns of `X` that had those roles in training. A group is never parted.
        **roles
            Likewise any `exposure`, `event` or `treatment` that `fit` takes.

        Returns
        -------
        Stability
            Its `nodes`, `columns` and `agreement`. It prints as a report, and `draw` and `report` take it.
        """
        from graphtree.editing.stability import stability

        tree, settings = self._tree, self._settings()
        y, given = self._with_roles(y, sample_weight, frequency, groups, **roles)
        return stability(tree, aligned_table(tree, X, y, given, settings.categorical_features), settings, resamples)

    def compare(self, other: BaseTree, X: Any = None) -> pd.DataFrame:
        """Find exactly where this tree and another predict differently.

        Parameters
        ----------
        other : DecisionTree or RegressionTree
            A fitted tree of the same kind.
        X : table, optional
            Rows in memory, to count in each region.

        Returns
        -------
        DataFrame
            A row for each region: `rule`, `prediction`, `other_prediction`, and for regression their `difference`.
            If either tree has `positive`, a region in which only the event's probability differs counts too, and
            `difference` is `other_probability` less `probability`.
            With `X`, also its `rows` and `share`, largest first. Empty if the trees agree everywhere.

        Examples
        --------
        >>> from graphtree import DecisionTree
        >>> tree, stump = DecisionTree("id3"), DecisionTree("id3", max_depth=1)
        >>> fish = tree.createDataSet()
        >>> graphs = tree.createTree(fish), stump.createTree(fish)
        >>> tree.compare(stump, fish)[["rule", "rows"]].values.tolist()
        [['canLiveInWater is yes and hasFlipper is no', 1]]
        """
        if not isinstance(other, BaseTree):
            raise GraphtreeTypeError(
                f"compare takes another graphtree tree, not a {type(other).__name__}. "
                "Open a file with load, or convert scikit-learn's with from_sklearn."
            )
        return compare(self._tree, other._tree, X)

    def edit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        validation: Any = None,
        *,
        frequency: Any = None,
        groups: Any = None,
        **roles: Any,
    ) -> InteractiveEditor:
        """Start changing this tree by hand. Before a fit, it starts from one leaf.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.
        y : array-like, optional
            Each row's target. By default, the target column of `X`.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `fit`. By default, the columns of `X` that had those roles in training.
        **roles
            Likewise any `exposure`, `event` or `treatment` that `fit` takes.
        validation : table, optional
            Held-out rows with the target, which the workbench shows beside the others.

        Returns
        -------
        Editor
            It holds the rows, and counts them again after each edit. In a notebook it shows as the workbench.
        """
        return self._edit(X, *self._with_roles(y, sample_weight, frequency, groups, **roles), validation)

    def _edit(self, X: Any, y: Any, roles: Roles, validation: Any) -> InteractiveEditor:
        return InteractiveEditor(
            lambda: getattr(self, "tree_", None),
            lambda tree: setattr(self, "tree_", tree),
            self._settings(),
            self._outcome(),
            X,
            y,
            roles,
            validation,
        )

    def __str__(self) -> str:
        return self.to_text() if self.__sklearn_is_fitted__() else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**options))
        from graphtree.drawing import notebook_bundle

        return {"text/plain": self.to_text(), **notebook_bundle(self._tree)}

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the versioned model, so that a later release can migrate it as it does a file."""
        state = dict(vars(self))
        if tree := state.pop("tree_", None):
            state["model"] = model_file.to_pickled(tree)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle lacks the newer parameters, and one of release 0.1.0 holds `tree_` itself.
        self.__dict__.update(vars(type(self)()) | state)
        if model := self.__dict__.pop("model", None):
            self.tree_ = model_file.from_pickled(model)
        elif "tree_" in state:
            self.tree_ = model_file.from_format_1_pickle(state["tree_"])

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
        return self.tree_.in_language(self.language)

    def _lazily(self, answer: Answer, X: Any) -> NDArray[Any]:
        """A Dask table gets a Dask result, which stands in for the array."""
        from graphtree.distributed.predicting import lazily

        return lazily(answer, self._tree, X)  # type: ignore[no-any-return]

    def _score(self, X: Any, y: Any, roles: Roles) -> float:
        """The outcome's own `score`. As in scikit-learn, rows have only the weights that are given."""
        tree = self._tree
        if is_lazy(X):
            from graphtree.distributed.predicting import score_on_dask
            from graphtree.distributed.training import check_task, weights_of

            check_task(tree.task)
            X, weights = weights_of(X, y, roles)
            return score_on_dask(tree, X, y, weights)
        rows = cast_like(tree, *labelled_rows(tree, X, y), roles, tree.outcome.roles)
        outcome, actual = tree.outcome.encode_rows(rows, tree.target)
        return Routed(tree, rows.frame).score(outcome, actual, rows.design)[outcome.SCORE] or 0.0

    def _outcome(self) -> Outcome:
        """What to learn, with any settings of its own."""
        return kind_of(self._task)()

    def _settings(self) -> Settings:
        # Not by get_params, whose look at the signature would be a tenth of a small fit.
        return Settings(**{name: value for name, value in vars(self).items() if name in Settings.__dataclass_fields__})

    def _with_roles(self, y: Any, *usual: Any, **own: Any) -> tuple[Any, Roles]:
        """The target, and the roles by name. The `usual` ones come in the order of `ROLES`."""
        for role in own.keys() - kind_of(self._task).roles:
            raise GraphtreeTypeError(f"{type(self).__name__} takes no argument {role!r}.")
        return y, dict(zip(ROLES, usual, strict=False)) | own
