"""The editor that `edit` returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from graphtree.editing import actions, merging, regrowing, splitting
from graphtree.editing.constraints import warn_of_crossed_leaves, warn_of_small_leaves
from graphtree.editing.draft import Draft
from graphtree.editing.history import History, Step
from graphtree.editing.measures import Measurer, changed_measures
from graphtree.editing.reduced_error_pruning import HeldOut, Ties, trace_of
from graphtree.editing.snapshot import Snapshot
from graphtree.editing.splitting import Missing
from graphtree.errors import GraphtreeError, prefixing_errors, unknown, warn
from graphtree.learning.align_schema import aligned_table, with_targets
from graphtree.learning.fitting import fit_tree
from graphtree.learning.problem import cost_of_each
from graphtree.learning.recipes import recipe_of
from graphtree.learning.settings import Settings
from graphtree.outcomes import Task, training_table
from graphtree.queries.sample import cast_like
from graphtree.queries.summaries import chosen_class
from graphtree.table import Roles, as_frame
from graphtree.text import counted
from graphtree.tree import (
    OWN_VALIDATION,
    ROOT,
    Edit,
    Routed,
    Tree,
    arguments_of,
    checked_action,
    edit_of,
    find_columns,
    is_edit,
    line_of,
    recorded_tally,
)

_EDITS = (
    "split",
    "collapse",
    "grow",
    "relabel",
    "merge_leaves",
    "prune",
    "measure",
    "assign",
    "assign_best",
    "assign_cutoff",
)


class Editor:
    """Holds rows, and changes a tree. Get one from `tree.edit(X, y)`.

    An edit counts the rows again through everything below it, and changes no prediction elsewhere. Each is one
    step to undo, and a refused one changes nothing. Edits return the editor, so they can be chained.

    Attributes
    ----------
    validation : table or None
        The held-out rows that `edit` was given.

    Examples
    --------
    >>> from graphtree import DecisionTree
    >>> tree = DecisionTree()
    >>> fish = tree.createDataSet()
    >>> graph = tree.createTree(fish)
    >>> editor = tree.edit(fish).split(0, "hasFlipper").grow(0)
    >>> next(iter(tree.to_dict()))
    'hasFlipper'
    """

    def __init__(
        self,
        get_tree: Callable[[], Tree | None],
        set_tree: Callable[[Tree], None],
        settings: Settings,
        task: Task,
        X: Any,
        y: Any = None,
        roles: Roles | None = None,
        validation: Any = None,
    ) -> None:
        fitted = get_tree()
        tree = fitted or _lone_leaf(settings, task, X, y, roles)
        self.validation = validation
        self._settings = settings
        self._table = aligned_table(tree, X, y, roles, settings.categorical_features)
        self._measurer = Measurer(tree, X, y, roles)
        self._recipe = recipe_of(tree, settings, self._table.observations)
        self._history = History(tree, get_tree, set_tree)
        view = self._draft(tree)
        self._seen = Snapshot(tree, view, view.count())
        self._counts_these_rows = self._check_counts(tree)
        if validation is not None:
            self._check_validation(tree)
        if fitted is None:
            set_tree(tree)

    def __repr__(self) -> str:
        leaves = counted(len(self._history.step.tree.leaves), "leaf", "leaves")
        return f"<Editor: {leaves}, {counted(self._table.observations)}, {counted(self._history.position, 'edit')}>"

    @property
    def trace(self) -> pd.DataFrame | None:
        """The splits that the last edit judged on held-out rows, in the order judged. None if it judged none.

        `before` and `after` are the whole tree's score on those rows without and with the change that was tried at
        `node`: its split in pre-pruning, and its collapse in `prune`. `kept` is whether the split stays.
        """
        trace = self._history.step.trace
        return None if trace is None else trace.copy()

    def candidates(self, node: int) -> pd.DataFrame:
        """Rank the columns by their best split at a node.

        Parameters
        ----------
        node : int
            A node's id, as `to_text` shows it.

        Returns
        -------
        DataFrame
            Best first: `feature`, `at` as `split` takes it, `gain`, and each branch's `rows`. CHAID ranks by its
            test, and adds `statistic`, `df` and `p_value`.
        """
        snapshot = self._snapshot()
        return splitting.ranked_splits(snapshot, snapshot.tree.check_node(node))

    def split(
        self, node: int, feature: Any, at: Any = None, branches: int | None = None, missing: Missing = None
    ) -> Self:
        """Split a node on a column.

        A node that already tests the column with as many branches keeps its subtrees. Any other gets new leaves.

        Parameters
        ----------
        node : int
            A node's id, as `to_text` shows it.
        feature : str or int
            A column's name or position.
        at : threshold, list of thresholds or list of groups of categories, optional
            Where to split. By default, where the column does best.
        branches : int, optional
            In place of `at`: find the best bands, or groups of categories, and at most this many.
        missing : int, "own" or "auto", optional
            The position of the branch that takes missing values, from 0, or "own" for one more branch. The choice
            stays through later edits, until "auto" hands it back to the algorithm.

        Returns
        -------
        self
            The editor.
        """
        plan = splitting.plan(self._snapshot(), node, feature, at, branches, missing)
        draft = self._next_draft()
        splitting.carry_out(draft, plan)
        draft.order_branches(plan.node, sorted(plan.kept, key=plan.kept.__getitem__))
        options = {"at": None if at is None else plan.at_to_record, "branches": branches, "missing": missing}
        given = {name: value for name, value in options.items() if value is not None}
        return self._commit(
            draft, [edit_of("split", plan.node, plan.branches[0].feature.name, **given)], check_sizes=True
        )

    def collapse(self, node: int | Iterable[int]) -> Self:
        """Make a node a leaf that predicts what its rows give. This also frees a relabelled leaf.

        Parameters
        ----------
        node : int or list of int
            A node's id, as `to_text` shows it, or those of several to collapse in one step.

        Returns
        -------
        self
            The editor.
        """
        draft = self._next_draft()
        nodes: Any = node if is_list_like(node) else [node]
        return self._commit(draft, [_collapsing(draft.cut_all(map(draft.check_node, nodes)))])

    def grow(self, node: int, validation: Any = None, **limits: Any) -> Self:
        """Grow everything from a node down anew, except for splits and labels that were set by hand.

        Parameters
        ----------
        node : int
            A node's id, as `to_text` shows it.
        validation : table, optional
            Held-out rows with the target, for pre-pruning: a split is made only if the tree then does better on
            them. It takes the place of the tree's own pruning. `trace` has the working.
        **limits
            `max_depth` and `max_leaf_nodes` count from this node; with neither, the tree's own hold for the whole
            tree. `min_samples_split`, `min_samples_leaf`, `pruning`, `confidence`, `cp`, `alpha` and `alpha_merge`
            mean what they mean in a fit, and default to the tree's.

        Returns
        -------
        self
            The editor.
        """
        draft = self._next_draft()
        node = draft.check_node(node)
        if validation is None:
            regrowing.regrow(draft, node, self._settings, limits)
            return self._commit(draft, [edit_of("grow", node, **limits)])

        # A greedy split does not depend on those below it, so to stop early is to grow on and cut from the top.
        unpruned = limits if {"pruning", "cp", "confidence"} & set(limits) else limits | {"pruning": "none"}
        with_targets(self._history.tree(), validation, None)
        regrowing.regrow(draft, node, self._settings, unpruned)
        grown = self._finish(draft)
        draft = self._draft(grown)
        verdicts = _held_out(grown, draft, validation).pre_prune(regrowing.open_nodes(draft, node))
        cut = draft.cut_all(verdict.node for verdict in verdicts if not verdict.kept)
        if validation is self.validation:
            edits = [edit_of("grow", node, validation=OWN_VALIDATION, **limits)]
        else:
            edits = [edit_of("grow", node, **unpruned), _collapsing(cut) | {"note": "pre-pruned on held-out rows"}]
        return self._commit(draft, edits, trace_of(verdicts))

    def relabel(self, node: int, prediction: Any) -> Self:
        """Set a leaf's prediction, which stays through later edits above. Its probabilities remain those of its rows.

        Parameters
        ----------
        node : int
            A node's id, as `to_text` shows it.
        prediction : class or float
            One of the tree's classes, or a number for regression.

        Returns
        -------
        self
            The editor.
        """
        draft = self._next_draft()
        if not draft.is_leaf(node := draft.check_node(node)):
            raise GraphtreeError(f"Node {node} is a decision, and only a leaf has a label. Collapse it first.")
        with prefixing_errors(f"Node {node}"):
            draft.pin(node, draft.outcome.checked_prediction(prediction))
        return self._commit(draft, [edit_of("relabel", node, draft.node(node).prediction)])

    def merge_leaves(self) -> Self:
        """Join sibling leaves of the same prediction and action, and remove the decisions that then have one branch.

        Returns
        -------
        self
            The editor.
        """
        draft = self._next_draft()
        merging.merge_leaves(draft)
        return self._commit(draft, [edit_of("merge_leaves")])

    def prune(self, X: Any, y: Any = None, ties: Ties = "collapse") -> Self:
        """Collapse each decision that does no better than a leaf on held-out rows: reduced-error pruning.

        Errors count by the tree's costs. A tree that `"auto"` grew to rank rows is judged by its probabilities.
        Leaves that were set by hand stay, with the decisions that lead to them. `trace` has the working.

        Parameters
        ----------
        X : table
            The held-out rows.
        y : array-like, optional
            Each row's target. By default, the target column of `X`.
        ties : {"collapse", "keep"}, default "collapse"
            What becomes of a decision that does just as well as a leaf.

        Returns
        -------
        self
            The editor.
        """
        if ties not in get_args(Ties):
            raise unknown("ties", ties, get_args(Ties))
        draft = self._next_draft()
        verdicts = _held_out(self._history.tree(), draft, X, y).prune(ties)
        cut = draft.cut_all(verdict.node for verdict in verdicts if not verdict.kept)
        if X is self.validation and y is None:
            edit = edit_of("prune", OWN_VALIDATION, **({} if ties == "collapse" else {"ties": ties}))
        else:
            edit = _collapsing(cut) | {"note": "pruned on held-out rows"}
        return self._commit(draft, [edit], trace_of(verdicts))

    def measure(self, /, **measures: Any) -> Self:
        """Add figures of your own to every node, such as a balance. Later edits count them again.

        The column need not be a feature. Missing values are skipped, and weights and frequencies apply.

        Parameters
        ----------
        **measures : tuple or None
            By name, `(column, "sum")`, `(column, "mean")` or `((column, column), "ratio")`, which divides two sums.
            With a class as a third item, only that class's rows count, in all but a ratio's divisor. None removes one.

        Returns
        -------
        self
            The editor.
        """
        changes, draft = changed_measures(self._history.tree(), measures), self._next_draft()
        for each in filter(None, changes.values()):
            self._measurer.rows.terms(each)  # A column that is absent is refused here, and not dropped later.
        draft.measures = [*filter(None, ({each.name: each for each in draft.measures} | changes).values())]
        draft.is_measured = False
        given = {name: each and each.definition for name, each in changes.items()}
        return self._commit(draft, [edit_of("measure", **given)])

    def assign(self, node: int | Iterable[int], action: str | None) -> Self:
        """Give every leaf from a node down an action. Predictions and probabilities stay.

        A leaf that is split hands its action on. Growing, pruning and merging keep different actions apart.

        Parameters
        ----------
        node : int or list of int
            A node's id, as `to_text` shows it, or those of several.
        action : str or None
            Any text, such as "accept". None takes the action away.

        Returns
        -------
        self
            The editor.
        """
        tree, action = self._history.tree(), checked_action(action)
        given: Any = node if is_list_like(node) else [node]
        nodes = [*map(tree.check_node, given)]
        edit = edit_of("assign", nodes if is_list_like(node) else nodes[0], action)
        return self._assign(dict.fromkeys(actions.leaves_below(tree, nodes), action), edit)

    def assign_cutoff(
        self, leaf: int, above: str | None = None, below: str | None = None, positive: Any = None
    ) -> Self:
        """Cut the leaves, ranked as in `evaluate().cutoffs`, and give each side an action.

        Parameters
        ----------
        leaf : int
            The last leaf above the cut.
        above, below : str, optional
            The action of the leaves with the higher rates or means, and that of the rest. None leaves a side as it is.
        positive : class, optional
            The class whose rate ranks them. By default the tree's `positive`, or the costlier or rarer of two.

        Returns
        -------
        self
            The editor.
        """
        tree = self._history.tree()
        leaf, above, below = tree.check_node(leaf), checked_action(above), checked_action(below)
        chosen = actions.at_cutoff(tree, leaf, above, below, positive)
        options = {
            "above": above,
            "below": below,
            "positive": positive if positive is None else chosen_class(tree, positive),
        }
        given = {name: value for name, value in options.items() if value is not None}
        return self._assign(chosen, edit_of("assign_cutoff", leaf, **given))

    def assign_best(self, payoffs: Mapping[str, str | float]) -> Self:
        """Give each leaf the action that pays most on its rows, or of equals the first.

        Parameters
        ----------
        payoffs : dict
            By action, the column of its payoffs, or one number for every row: `{"accept": "profit", "decline": 0}`.

        Returns
        -------
        self
            The editor.
        """
        snapshot, payoffs = self._snapshot(), actions.checked_payoffs(payoffs)
        best = actions.best_actions(snapshot.tree, snapshot.stats, self._measurer, payoffs)
        return self._assign(best, edit_of("assign_best", payoffs))

    def undo(self) -> Self:
        """Take back the last edit.

        Returns
        -------
        self
            The editor.
        """
        self._history.go_to(self._history.position - 1)
        return self

    def redo(self) -> Self:
        """Make again the edit that was last taken back. A new edit leaves none to redo.

        Returns
        -------
        self
            The editor.
        """
        self._history.go_to(self._history.position + 1)
        return self

    def script(self) -> str:
        """Write the edits so far as Python.

        Returns
        -------
        str
            Source that replays them, given an `editor` that was made as this one was. Pruning on rows other than
            `editor.validation` is written as its outcome.
        """
        return "".join(f"{line_of(edit)}\n" for edit in self._history.edits)

    def replay(self, edits: Iterable[Edit]) -> Self:
        """Make edits that were kept as data.

        Parameters
        ----------
        edits : list of dict
            As in a graph's `edit_calls`. Each is one step to undo. If one is refused, those before it stay.

        Returns
        -------
        self
            The editor.
        """
        for edit in edits:
            if not is_edit(edit) or edit.get("method") not in _EDITS:
                raise GraphtreeError(f"This is no edit that can be made again: {edit!r:.80}.")
            with prefixing_errors(f"Cannot replay {line_of(edit):.80}"):
                args, options = arguments_of(edit, self.validation)
                try:
                    signature(method := getattr(self, edit["method"])).bind(*args, **options)
                except TypeError as error:
                    raise GraphtreeError(f"{error}.") from None
                method(*args, **options)
        return self

    def _assign(self, chosen: Mapping[int, str | None], edit: Edit) -> Self:
        draft = self._next_draft()
        draft.actions.shared.update(chosen)
        return self._commit(draft, [edit])

    def _snapshot(self) -> Snapshot:
        if (tree := self._history.tree()) is not self._seen.tree:
            view = self._draft(tree)
            self._seen = Snapshot(tree, view, view.count(), self._seen)
        return self._seen

    def _next_draft(self) -> Draft:
        draft = self._draft(self._history.tree())
        draft.is_measured = self._history.position > 0
        return draft

    def _draft(self, tree: Tree) -> Draft:
        draft = Draft(tree, self._table, self._recipe)
        costs = self._settings.costs
        if costs is not None and tree.algorithm is None and not tree.attribute("costs"):
            classes = self._table.classes
            weights = np.bincount(self._table.y, self._table.weights, len(classes)).astype(np.float64)
            draft.set_costs(cost_of_each(costs, classes, np.where(weights, weights, weights.mean())).tolist())
        return draft

    def _finish(self, draft: Draft) -> Tree:
        return draft.finish(not self._history.position and not self._counts_these_rows, self._measurer)

    def _commit(
        self, draft: Draft, edits: list[Edit], trace: pd.DataFrame | None = None, check_sizes: bool = False
    ) -> Self:
        draft.record([*(self._history.steps[0].tree.attribute("edit_calls") or []), *self._history.edits, *edits])
        before, after = self._history.tree(), self._finish(draft)
        warn_of_crossed_leaves(before, after)
        if check_sizes and self._settings.min_samples_leaf:
            warn_of_small_leaves(before, after, self._snapshot().stats.problem.recipe.min_leaf)
        if draft.final_count:
            self._seen = Snapshot(after, draft, draft.final_count, self._seen)
        self._history.add(Step(after, tuple(edits), trace))
        return self

    def _check_validation(self, tree: Tree) -> None:
        """An edit may come to test any column that the rows have."""
        table = self._table
        present = [
            feature
            for feature, column in zip(table.features, table.values.T, strict=True)
            if not np.isnan(column).all()
        ]
        with prefixing_errors("The validation rows"):
            find_columns(tree, with_targets(tree, self.validation, None)[0], present)

    def _check_counts(self, tree: Tree) -> bool:
        """Whether the tree's figures are those of the editor's rows. Warns if they are of other rows."""
        if any(node.rows is None or node.impurity is None for node in map(tree.node, tree)):
            return False
        nodes, view = [node for node, _ in tree.walk()], self._seen.view
        before, now = recorded_tally(view, nodes), self._seen.stats.tally(nodes)
        estimates, earlier = view.outcome.estimates(now.sums), view.outcome.estimates(before.sums)
        noise = 1e-9 * (np.nanmax(estimates) - np.nanmin(estimates) + abs(tree.node(ROOT).impurity or 0) ** 0.5)
        is_same = np.isclose(estimates, earlier, rtol=1e-6, atol=noise) | np.isnan(estimates + earlier)
        is_same = is_same.all(axis=1) & np.isclose(now.weights, before.weights, rtol=1e-6, atol=0)
        if not is_same.all():
            warn(
                "These are not the rows, or the weights, that the tree has counted: they differ at node "
                f"{nodes[is_same.argmin()]}. From the first edit on, its counts will be those of these "
                f"{counted(now.rows[0])}."
            )
            return False
        return bool(tree.attribute("criterion") == self._recipe.criterion.name and tree.roles == self._table.roles)


def _collapsing(nodes: list[int]) -> Edit:
    return edit_of("collapse", nodes[0] if len(nodes) == 1 else nodes)


def _held_out(tree: Tree, draft: Draft, X: Any, y: Any = None) -> HeldOut:
    rows = cast_like(tree, *with_targets(tree, X, y))
    return HeldOut(draft, Routed(tree, rows.frame), rows)


def _lone_leaf(settings: Settings, task: Task, X: Any, y: Any, roles: Roles | None) -> Tree:
    """A tree of one leaf. Without `y` the last column is the target, as there is no tree to name another."""
    frame = as_frame(X)
    if y is None and frame.shape[1]:
        y = frame.column(-1) if frame.named else frame.column(-1).rename(None)
        frame = frame.without(frame.shape[1] - 1)
    table = training_table(frame, y, task, roles, settings.categorical_features)
    return fit_tree(table, replace(settings, max_depth=0))
