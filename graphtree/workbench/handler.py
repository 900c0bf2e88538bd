"""The workbench's messages. Each is a JSON object with a `type`, and gets one in reply. No transport is known here."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from graphtree.editing import Editor
from graphtree.editing.history import History
from graphtree.editing.splitting import NoSplitError
from graphtree.errors import GraphtreeError
from graphtree.language import find_language
from graphtree.text import visible
from graphtree.tree import Tree
from graphtree.workbench import node_panel, overview
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.exports import exported, exports_of
from graphtree.workbench.messages import bad_field, check_message
from graphtree.workbench.phrases import Words
from graphtree.workbench.saving import ModelFile
from graphtree.workbench.segments import segments
from graphtree.workbench.size_plot import SizePlot
from graphtree.workbench.split_panel import SplitPanel
from graphtree.workbench.work import Cancelled, Work, gathering_warnings

_GROWING: dict[str, Json] = {
    "one": {"max_depth": 1, "pruning": "none"},
    "fit": {},
    "all": {"pruning": "none"},
    "validated": {},
}


class Workbench:
    """Holds nothing of any one page, so pages may come and go.

    A message about the tree carries the `version` that its page shows, and is refused as `stale` if that is not the
    present one. A reply has `error` for a refusal, and `warnings` for whatever graphtree warned of. Its `remarks`
    are warnings about the rows, which any tree would repeat. Its `ahead` are the messages that the page is about to
    send, each with its reply, so that the page paints once.
    """

    def __init__(
        self,
        editor: Editor,
        history: History,
        count: Callable[[], CountedTree],
        parameters: Mapping[str, Any],
        source: str,
        file: ModelFile | None,
    ) -> None:
        self._editor = editor
        self._history = history
        self._count = count
        self._parameters = parameters
        self.words = Words(find_language(parameters["language"]))
        self._source = source
        self._file = file
        self._lock = threading.Lock()
        self._work: Work | None = None
        self._last_counted: CountedTree | None = None
        self._last_panel: tuple[CountedTree, SplitPanel] | None = None
        # The plot of the first tree also serves the second, which was picked from it.
        self._sizes: tuple[Tree, Tree, SizePlot] | None = None
        self._scores: WeakKeyDictionary[Tree, overview.Scores] = WeakKeyDictionary()
        self.on_status: Callable[[], None] = lambda: None
        self.on_done: Callable[[], None] | None = None
        self._save()

    def status(self) -> Json:
        """What every page must hear of, whichever caused it."""
        work = self._work
        return {
            "version": self._history.version,
            "progress": work and work.percent,
            "saving": self._file and self._file.status(),
        }

    def listen(self, listener: Callable[[], None]) -> None:
        """Have it called whenever `status` changes, be it by an edit in Python."""
        self.on_status = listener
        self._history.listeners.append(listener)

    def cancel(self) -> None:
        if work := self._work:
            work.is_cancelled = True

    @staticmethod
    def may_be_long(message: Json) -> bool:
        """Whether a host must stay free to carry `cancel` while this message is handled."""
        return message.get("type") == "grow"

    def handle(self, message: Json) -> Json:
        if message.get("type") == "cancel":
            self.cancel()
            return {}
        if message.get("type") == "hello":
            return {
                "phrases": self.words.phrases,
                "language": self.words.language.tag,
                "canClose": self.on_done is not None,
            }
        while not self._lock.acquire(timeout=0.05):
            if self._work:
                return {"error": self.words.say("busy"), "isBusy": True}
        try:
            with gathering_warnings() as warnings:
                reply = self._reply(message)
            return reply | {"warnings": list(dict.fromkeys(warnings)), "status": self.status()}
        finally:
            self._lock.release()

    def _reply(self, message: Json) -> Json:
        given = {name: value for name, value in message.items() if name not in ("type", "version", "view")}
        kind = str(message.get("type"))
        try:
            check_message(message)
            if kind in ("state", "save", "done"):
                return getattr(self, f"_on_{kind}")(message.get("view", {}), **given)  # type: ignore[no-any-return]
            if message.get("version") != self._history.version:
                return {"error": self.words.say("stale"), "isStale": True}
            if kind in self._QUESTIONS:
                return self._QUESTIONS[kind](self, **given)
            note = self._EDITS[kind](self, **given)
            self._save()
            return self._on_state(message.get("view", {})) | {"note": note}
        except Cancelled:
            return {"error": self.words.say("cancelled"), "isCancelled": True}
        except NoSplitError:
            return {"error": self.words.say("no_best")}
        except GraphtreeError as error:
            return {"error": error.cause}
        except Exception as error:  # The page must get its answer, or it would wait for ever.
            return {"error": self.words.say("unexpected", kind=type(error).__name__, message=error)}

    @property
    def _counted(self) -> CountedTree:
        last = self._last_counted
        if last is not None and last.snapshot.tree is self._history.tree():
            return last
        self._last_counted = counted = self._count()
        if last is not None:
            counted.keep_colours(last)
        return counted

    def _save(self, replace: bool = False) -> None:
        if self._file:
            self._file.save(self._history.step.tree.in_language(self.words.language.code), self._parameters, replace)

    def _on_state(self, view: Json) -> Json:
        with gathering_warnings() as remarks:
            return self._state(view) | {"remarks": remarks}

    def _state(self, view: Json) -> Json:
        counted, history = self._counted, self._history
        if history.step.tree not in self._scores:
            self._scores[history.step.tree] = overview.scores(counted)
        scores = [self._scores.get(step.tree, {}) for step in history.steps]
        picture = overview.picture(counted, view)
        node = self._node(picture["selected"])
        ahead = [({"type": "node", "node": picture["selected"]}, node), *node.pop("ahead")]
        if view.get("tab") == "segments":
            ahead.append(({"type": "segments"}, self._segments()))
        return {
            "version": self._history.version,
            "ahead": ahead,
            **overview.heading(counted, self._source),
            **picture,
            **overview.steps(history, scores, self.words),
            "scores": overview.scoreboard(scores[: history.position + 1]),
            "exports": exports_of(counted),
            "script": self._editor.script(),
        }

    def _on_save(self, _: Json, replace: bool = False) -> Json:
        self._save(replace)
        return {}

    def _on_done(self, _: Json) -> Json:
        if self.on_done:
            self.on_done()
        return {}

    def _node(self, node: int) -> Json:
        details = node_panel.node_details(self._counted, self._counted.tree.check_node(node))
        first = sorted(details["columns"], key=lambda column: not column["isTested"])[:1]
        messages = [{"node": node, "column": column["position"]} for column in first]
        return details | {"ahead": [({"type": "column", **each}, self._column(**each)) for each in messages]}

    def _rows(self, node: int, start: int = 0) -> Json:
        return node_panel.node_rows(self._counted, self._counted.tree.check_node(node), start)

    def _panel(self, node: int, column: int) -> SplitPanel:
        counted = self._counted
        if column not in counted.columns.values():
            raise bad_field("column")
        feature = list(counted.snapshot.view.features.values())[column]
        last = self._last_panel
        if last is None or (last[0], last[1].node, last[1].feature.name) != (counted, node, feature.name):
            last = self._last_panel = counted, SplitPanel(counted, counted.tree.check_node(node), feature)
        return last[1]

    def _column(self, node: int, column: int) -> Json:
        return self._panel(node, column).opening()

    def _preview(self, node: int, column: int, draft: Json, **changes: Any) -> Json:
        return self._panel(node, column).revised(draft, **changes)

    def _segments(self) -> Json:
        return segments(self._counted)

    def _size_plot(self) -> tuple[Tree, Tree, SizePlot]:
        tree = self._history.tree()
        if self._sizes is None or tree not in self._sizes[:2]:
            self._sizes = tree, tree, SizePlot(self._counted)
        return self._sizes

    def _size_chart(self) -> Json:
        return self._size_plot()[2].chart() | {"size": len(self._history.tree().leaves)}

    def _export(self, kind: str, form: str) -> Json:
        return exported(self._counted, self._parameters, kind, form)

    def _split(self, node: int, column: int, draft: Json) -> None:
        panel = self._panel(node, column)
        self._editor.split(node, panel.feature.name, **panel.arguments(draft))

    def _collapse(self, node: int) -> None:
        self._editor.collapse(node)

    def _relabel(self, node: int, prediction: Any) -> None:
        """A class comes as its position, and a number as it was typed."""
        if not (classes := self._counted.tree.classes):
            self._editor.relabel(node, self._number(str(prediction)))
        elif prediction in range(len(classes)):
            self._editor.relabel(node, classes[prediction])
        else:
            raise bad_field("prediction")

    def _grow(self, node: int, how: str, **typed: str) -> str:
        limits: Json = _GROWING[how] | {name: self._number(text) for name, text in typed.items() if text.strip()}
        validation = self._validation() if how == "validated" else None
        before = self._history.tree()
        self._work = Work(self.on_status)
        self.on_status()
        try:
            with self._work:
                self._editor.grow(node, validation, **limits)
        finally:
            self._work = None
            self.on_status()
        if self._history.tree().is_leaf(node) and before.is_leaf(node):
            return self._change(before, self.words.say("nothing_grown"))
        return "" if how == "one" else self._change(before)

    def _merge(self) -> str:
        before = self._history.tree()
        if before.classes and len(before.leaves) > 1 and len({before.node(leaf).label for leaf in before.leaves}) == 1:
            raise GraphtreeError(self.words.say("all_merge", label=visible(before.node(before.leaves[0]).label)))
        self._editor.merge_leaves()
        return self._change(before, self.words.say("nothing_merged"))

    def _prune(self) -> str:
        before = self._history.tree()
        self._editor.prune(self._validation())
        return self._change(before, self.words.say("nothing_pruned"))

    def _resize(self, size: int) -> None:
        """A second pick takes the place of the first, so that a larger size can be picked again."""
        whole, _, plot = self._size_plot()
        nodes = plot.collapsed(size)
        if self._history.tree() is not whole:
            self._editor.undo()
        if nodes:
            self._editor.collapse(nodes)
        self._sizes = whole, self._history.tree(), plot

    def _go(self, position: int) -> None:
        self._history.go_to(position)

    def _undo(self) -> None:
        self._editor.undo()

    def _redo(self) -> None:
        self._editor.redo()

    def _number(self, text: str) -> float:
        try:
            number = float(text)
        except ValueError:
            raise GraphtreeError(self.words.say("not_a_number", text=repr(text))) from None
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def _validation(self) -> Any:
        if self._editor.validation is None:
            raise GraphtreeError(self.words.say("needs_validation"))
        return self._editor.validation

    def _change(self, before: Tree, if_none: str = "") -> str:
        """With `if_none`, an edit that leaves as many leaves has done nothing, and is no step of the history."""
        sizes = [self.words.count("n_leaves", len(tree.leaves)) for tree in (before, self._history.tree())]
        if sizes[0] != sizes[1]:
            return self.words.say("leaves_changed", before=sizes[0], after=sizes[1])
        if if_none:
            self._history.forget_last()
        return if_none

    _QUESTIONS: ClassVar[dict[str, Callable[..., Json]]] = {
        "node": _node,
        "rows": _rows,
        "column": _column,
        "preview": _preview,
        "segments": _segments,
        "sizes": _size_chart,
        "export": _export,
    }
    # Each may return a note on what it did.
    _EDITS: ClassVar[dict[str, Callable[..., str | None]]] = {
        "split": _split,
        "collapse": _collapse,
        "relabel": _relabel,
        "grow": _grow,
        "merge": _merge,
        "prune": _prune,
        "resize": _resize,
        "go": _go,
        "undo": _undo,
        "redo": _redo,
    }
