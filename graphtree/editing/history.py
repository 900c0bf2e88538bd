"""The trees that an editor has made, and the edits that make each from the one before."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.tree import Edit, Tree


class Step(NamedTuple):
    tree: Tree
    edits: tuple[Edit, ...] = ()
    trace: pd.DataFrame | None = None


class History:
    """The first step is the tree as it came. Those past `position` were undone, and the next edit drops them."""

    def __init__(self, first: Tree, get_tree: Callable[[], Tree | None], set_tree: Callable[[Tree], None]) -> None:
        self._get_tree = get_tree
        self._set_tree = set_tree
        self.steps = [Step(first)]
        self.position = 0
        self.version = 0  # rises with every change, so that a page can tell whether it shows the present tree
        self.listeners: list[Callable[[], None]] = []
        self._dropped: list[Step] = []
        self._holder: int | None = None

    @property
    def step(self) -> Step:
        return self.steps[self.position]

    @property
    def edits(self) -> list[Edit]:
        return [edit for step in self.steps[: self.position + 1] for edit in step.edits]

    @property
    def is_replaced(self) -> bool:
        """Whether the estimator has come to hold a tree that this history did not make."""
        return self._get_tree() is not self.step.tree

    @contextmanager
    def held(self) -> Iterator[None]:
        """Refuse other threads while this one makes a long edit, which would take the place of theirs."""
        self._holder = threading.get_ident()
        try:
            yield
        finally:
            self._holder = None

    def tree(self) -> Tree:
        """The present tree, if it is still the estimator's."""
        if self._holder not in (None, threading.get_ident()):
            raise GraphtreeError("The workbench is growing this tree. Wait for it, or press Cancel there.")
        if self.is_replaced:
            raise GraphtreeError(
                "The tree was replaced since this editor last saw it: by a fit, setTree or another editor. "
                "Call edit() again."
            )
        return self.step.tree

    def add(self, step: Step) -> None:
        self.tree()
        self._dropped = self.steps[self.position + 1 :]
        self.steps[self.position + 1 :] = [step]
        self.go_to(self.position + 1)

    def forget_last(self) -> None:
        """Drop an edit that came to nothing. What could be redone before it still can."""
        self.steps[self.position :] = self._dropped
        self.position -= 1
        self._show()

    def go_to(self, position: int) -> None:
        self.tree()
        if not 0 <= position < len(self.steps):
            raise GraphtreeError(f"There is no edit to {'undo' if position < 0 else 'redo'}.")
        self.position = position
        self._show()

    def _show(self) -> None:
        self._set_tree(self.step.tree)
        self.version += 1
        for listener in self.listeners:
            listener()
