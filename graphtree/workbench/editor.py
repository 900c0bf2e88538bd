"""The editor that `edit` returns, which can show itself as the workbench."""

from __future__ import annotations

from dataclasses import asdict
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from graphtree.editing import Editor

if TYPE_CHECKING:
    from graphtree.workbench.counted_tree import CountedTree
    from graphtree.workbench.handler import Origin, Workbench
    from graphtree.workbench.widget import WorkbenchWidget


class InteractiveEditor(Editor):
    """An `Editor` that opens in a browser, and shows as the workbench when it ends a notebook's cell."""

    def open(self, port: int = 0, browser: bool = True) -> Self:
        """Open the workbench in a browser, and wait until its Done button, or Ctrl-C, is pressed.

        Parameters
        ----------
        port : int, optional
            The port to listen on, for this computer alone. By default, any free one.
        browser : bool, default True
            If False, the address is only printed.

        Returns
        -------
        self
            The editor, with the edits that were made there.
        """
        from graphtree.workbench.server import listening, serve

        with listening(port) as listener:
            serve(self.workbench(), listener, browser, lambda address: print(address, flush=True))
        return self

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if find_spec("anywidget") is not None:
            self._widget.show()
            return
        from graphtree.drawing import notebook_bundle

        workbench = self.workbench()
        advice = workbench.words.say("needs_anywidget")
        display({"text/plain": f"{self!r}\n{advice}", **notebook_bundle(workbench.tree)}, raw=True)

    @cached_property
    def _widget(self) -> WorkbenchWidget:
        from IPython import get_ipython

        from graphtree.workbench.widget import WorkbenchWidget

        return WorkbenchWidget(self.workbench(), get_ipython())

    def workbench(self, origin: Origin | None = None) -> Workbench:
        """Make what answers a page's messages, for a host."""
        from graphtree.workbench.handler import Origin, Workbench

        return Workbench(self, self._history, self._counted, asdict(self._settings), origin or Origin())

    def _counted(self) -> CountedTree:
        from graphtree.workbench.counted_tree import CountedTree

        snapshot = self._snapshot()
        # Until the first edit, a tree may hold the counts of other rows than those which the panels show.
        is_counted = self._counts_these_rows or self._history.position
        tree = snapshot.tree if is_counted else self._finish(self._next_draft())
        return CountedTree(snapshot, tree.in_language(self._settings.language), self.validation, self._measurer.cast)
