"""Judging splits on held-out rows: after growing, which is reduced-error pruning, or from the top, as pre-pruning."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.editing.draft import Draft
from graphtree.outcomes import Mean, Outcome, explained
from graphtree.table import Cast
from graphtree.tree import Node, Routed

Ties = Literal["collapse", "keep"]
_ROUNDING = 1e-12  # Losses that are equal on paper differ in their last digits.


class Verdict(NamedTuple):
    """The whole tree's score before and after the change that was tried at a node, and whether its split stays."""

    node: int
    before: float
    after: float
    kept: bool


class _Part(NamedTuple):
    """The held-out rows at a node, the share of each, and what the leaves below add to its output."""

    rows: Ints
    shares: Floats
    outputs: Floats


class _Loss:
    """The outcome's own loss or, in a tree that is grown to rank, the squared error of the event's probability."""

    def __init__(self, tree: Draft, rows: Cast) -> None:
        self._outcome: Outcome
        self._outcome, self._actual = tree.outcome.encode_rows(rows, tree.target)
        self._outcome.warn_of_unknown(tree.target)
        self._judged: Any = slice(None)  # of the outputs
        if tree.ranks and tree.positive is not None:
            self._judged = [tree.classes.index(tree.positive)]
            self._outcome, self._actual = Mean(), 1.0 * (self._actual == self._judged[0])
        size, weights = len(self._actual), rows.design.weights
        self._weights = np.ones(size) if weights is None else weights
        whole = self._outcome.sums(self._actual, np.zeros(size, np.int64), 1, rows.design.frequency, weights)
        self._baseline = self._outcome.baseline_loss(whole[0])

    def __call__(self, rows: Ints, outputs: Floats) -> float:
        return float(self._weights[rows] @ self._outcome.row_losses(self._actual[rows], outputs[:, self._judged]))

    def score(self, loss: float) -> float:
        """R², or the accuracy with each row weighed by its class's cost."""
        return explained(max(loss, 0), self._baseline)


class HeldOut:
    """A divided row is judged by its whole prediction, so the loss on these rows never rises."""

    def __init__(self, tree: Draft, routed: Routed, rows: Cast) -> None:
        self._tree = tree
        self._loss = _Loss(tree, rows)
        self._as_leaf = tree.count().attributes()
        self._parts = _at_leaves(tree, routed)
        self._outputs = np.zeros((rows.frame.shape[0], tree.outcome.width))
        for part in self._parts.values():
            self._outputs[part.rows] += part.outputs
        self._total = self._loss(np.arange(len(self._outputs)), self._outputs)

    def prune(self, ties: Ties) -> list[Verdict]:
        """Judge each split, from the bottom up. A pinned leaf stays, with the decisions that lead to it."""
        tree = self._tree
        verdicts = []
        held = tree.leading_to(lambda node: node.pinned)
        for node, _ in reversed(list(tree.walk())):
            children = tree.children(node)
            if children and node not in held:
                self._parts[node] = _joined([self._parts.pop(child) for child in children])
                before, after, made = self._try(node, self._alone(node), if_tied=ties == "collapse")
                verdicts.append(Verdict(node, before, after, not made))
        return verdicts

    def pre_prune(self, tops: Iterable[int]) -> list[Verdict]:
        """Judge splits from `tops` down. Each is tried with leaves for its branches, and stays if it does better."""
        tree = self._tree
        waiting = [top for top in tops if not tree.is_leaf(top)][::-1]
        for top in waiting:
            for node, _ in reversed(list(tree.walk(top))):
                if children := tree.children(node):
                    self._parts[node] = _joined([self._parts[child] for child in children])
            self._try(top, self._alone(top), if_tied=True, if_worse=True)
        verdicts = []
        while waiting:
            children = tree.children(node := waiting.pop())
            for child in children:
                self._parts[child] = self._alone(child)
            verdicts.append(Verdict(node, *self._try(node, _joined([self._parts[child] for child in children]))))
            if verdicts[-1].kept:
                waiting += [child for child in reversed(children) if not tree.is_leaf(child)]
        return verdicts

    def _alone(self, node: int) -> _Part:
        """The node's part if it were a leaf."""
        rows, shares, _ = self._parts[node]
        return _Part(rows, shares, shares[:, None] * Node.of(self._as_leaf[node]).outputs)

    def _try(self, node: int, part: _Part, if_tied: bool = False, if_worse: bool = False) -> tuple[float, float, bool]:
        """The score as it is, the score with this part in the node's place, and whether the change was made."""
        rows = part.rows
        outputs = self._outputs[rows] - self._parts[node].outputs + part.outputs
        old, new = self._loss(rows, self._outputs[rows]), self._loss(rows, outputs)
        before, after = self._total, self._total - old + new
        made = if_worse or (new <= old * (1 + _ROUNDING) if if_tied else new < old * (1 - _ROUNDING))
        if made:
            self._outputs[rows] = outputs
            self._parts[node] = part
            self._total = after
        return self._loss.score(before), self._loss.score(after), made


def trace_of(verdicts: list[Verdict]) -> pd.DataFrame:
    return pd.DataFrame(verdicts, columns=list(Verdict._fields)).astype(Verdict.__annotations__)


def _at_leaves(tree: Draft, routed: Routed) -> dict[int, _Part]:
    rows, leaves, shares = map(np.concatenate, zip(*routed.parts(), strict=True))
    order = np.argsort(leaves, kind="stable")
    parts = {}
    in_order = leaves[order]
    for leaf in filter(tree.is_leaf, tree):
        own = order[slice(*np.searchsorted(in_order, [leaf, leaf + 1]))]
        outputs = tree.node(leaf).outputs if tree.ranks else tree.outcome.votes(tree.node(leaf))
        parts[leaf] = _Part(rows[own], shares[own], shares[own, None] * outputs)
    return parts


def _joined(parts: list[_Part]) -> _Part:
    rows, shares, outputs = map(np.concatenate, zip(*parts, strict=True))
    rows, places = np.unique(rows, return_inverse=True)
    summed = np.zeros((len(rows), outputs.shape[1]))
    np.add.at(summed, places, outputs)
    return _Part(rows, np.bincount(places, shares, len(rows)).astype(np.float64), summed)
