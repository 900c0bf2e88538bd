"""The workbench's messages. Each is a JSON object with a `type`, and gets one in reply. No transport is known here."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from graphtree.editing import Editor
from graphtree.editing.history import History
from graphtree.editing.splitting import NoSplitError
from graphtree.errors import GraphtreeError
from graphtree.language import find_language
from graphtree.text import visible
from graphtree.tree import Edit, Tree
from graphtree.workbench import node_panel, overview
from graphtree.workbench.counted_tree import CountedTree, Json
from graphtree.workbench.exports import exported, exports_of
from graphtree.workbench.messages import bad_field, check_message
from graphtree.workbench.phrases import Words
from graphtree.workbench.policy import PolicyPanels
from graphtree.workbench.saving import ModelFile
from graphtree.workbench.segments import segments
from graphtree.workbench.size_plot import SizePlot
from graphtree.workbench.split_panel import SplitPanel
from graphtree.workbench.typed import typed_count, typed_number, typed_rows
from graphtree.workbench.work import Cancelled, Work, gathering_warnings

_GROWING: dict[str, Json] = {
    "one": {"max_depth": 1, "pruning": "none"},
    "fit": {},
    "all": {"pruning": "none"},
    "validated": {},
}
# Each limit that may be typed, with what reads it.
_LIMITS: dict[str, Callable[[str, Words], float]] = {
    "max_depth": typed_count,
    "max_leaf_nodes": typed_count,
    "min_samples_leaf": typed_rows,
}


@dataclass(frozen=True)
class Origin:
    """What the command knows of an editor's rows, and Python's `edit` does not."""

    table: str = ""  # the name of their file
    file: ModelFile | None = None  # where each edit is saved
    preamble: str = ""  # the Python that makes the editor
    note: str = ""  # to show once, when a page first opens
    remarks: Sequence[str] = ()  # warnings that hold for as long as the work does


def _of_policy(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda workbench, **given: method(workbench._panels, workbench._counted, **given)


class Workbench:
    """Answers the messages about one editor. It holds nothing of any one page, so pages may come and go.

    A message about the tree carries the `version` that its page shows, and is refused as `stale` if that is not the
    present one. A reply has `error` for a refusal, and `warnings` for whatever graphtree warned of. Its `remarks`
    are warnings about the rows, which any tree would repeat. Its `prefetched` are the messages that the page is about
    to send, each with its reply, so that the page paints once.
    """

    def __init__(
        self,
        editor: Editor,
        history: History,
        count: Callable[[], CountedTree],
        parameters: Mapping[str, Any],
        origin: Origin,
    ) -> None:
        self._editor = editor
        self.history = history
        self._count = count
        self.parameters = parameters
        self.words = Words(find_language(parameters["language"]))
        self.origin = origin
        self._note = origin.note
        self._lock = threading.Lock()
        self._work: Work | None = None
        self._last_counted: CountedTree | None = None
        self._last_panel: tuple[CountedTree, SplitPanel] | None = None
        # The plot of the first tree also serves the second, which was picked from it.
        self._sizes: tuple[Tree, Tree, SizePlot] | None = None
        self._scores: WeakKeyDictionary[Tree, overview.Scores] = WeakKeyDictionary()
        self._panels = PolicyPanels(editor, parameters)
        self._task = "growing"  # the phrase for the long work in hand
        self.can_cancel = True
        self.is_discarded = False  # whether the person chose to leave without saving
        self.on_status: Callable[[], None] = lambda: None
        self.on_done: Callable[[], None] | None = None

    @property
    def tree(self) -> Tree:
        """The present step's tree, in the page's language."""
        return self.history.step.tree.in_language(self.words.language.code)

    @property
    def is_edited(self) -> bool:
        return len(self.history.steps) > 1

    def script(self) -> str:
        return self.origin.preamble + self._editor.script()

    def last_step(self) -> str:
        """A line on the present step, for a notebook that shows the workbench in another cell."""
        leaves = self.words.count("n_leaves", len(self.history.step.tree.leaves))
        return self.words.say("shown_above", step=overview.step_title(self.history.step, self.words), leaves=leaves)

    def status(self) -> Json:
        """What every page must hear of, whichever caused it."""
        work, file = self._work, self.origin.file
        return {
            "version": self.history.version,
            "progress": work and work.percent,
            "task": self._task,
            "saving": file and file.status(),
            "isReplaced": self.history.is_replaced,
        }

    def save(self, replace: bool = False) -> None:
        """See that the file, if there is one, holds the tree. `status` tells whether it does."""
        if self.origin.file:
            self.origin.file.save(self.history, self.parameters, replace)

    def replay(self, steps: Iterable[Iterable[Edit]]) -> None:
        """Make saved steps again, each with the scores that the history shows."""
        with gathering_warnings():  # They were shown when the edits were first made.
            self._counted_scores()
            for edits in steps:
                self._editor.replay(edits)
                self._counted_scores()

    def listen(self, listener: Callable[[], None]) -> None:
        """Have it called whenever `status` changes, be it by an edit in Python."""
        self.on_status = listener
        self.history.listeners.append(listener)

    def cancel(self) -> None:
        if work := self._work:
            work.is_cancelled = True

    def may_be_long(self, message: Json) -> bool:
        """Whether a host must stay free to carry `cancel` while this message is handled."""
        return self.can_cancel and message.get("type") in ("grow", "stability")

    def handle(self, message: Json) -> Json:
        if message.get("type") == "cancel":
            self.cancel()
            return {}
        if message.get("type") == "hello":
            return self.words.for_page() | {"canClose": self.on_done is not None, "canCancel": self.can_cancel}
        while not self._lock.acquire(timeout=0.05):
            if self._work:
                return {"error": self.words.say("busy"), "isBusy": True}
        try:
            with gathering_warnings() as warnings:
                reply = self._reply(message)
            return reply | {
                "warnings": list(map(self.words.reworded, dict.fromkeys(warnings))),
                "status": self.status(),
            }
        finally:
            self._lock.release()

    def _reply(self, message: Json) -> Json:
        given = {name: value for name, value in message.items() if name not in ("type", "version", "view")}
        kind = str(message.get("type"))
        try:
            check_message(message)
            if self.history.is_replaced:
                return {"error": self.words.say("replaced")}
            if kind in ("state", "save", "done"):
                return getattr(self, f"_on_{kind}")(message.get("view", {}), **given)  # type: ignore[no-any-return]
            if message.get("version") != self.history.version:
                return {"error": self.words.say("stale"), "isStale": True}
            if kind in self._QUESTIONS:
                return self._QUESTIONS[kind](self, **given)
            note = self._EDITS[kind](self, **given)
            self.save()
            return self._on_state(message.get("view", {})) | {"note": note}
        except Cancelled:
            return {"error": self.words.say("cancelled"), "isCancelled": True}
        except NoSplitError:
            return {"error": self.words.say("no_best")}
        except GraphtreeError as error:
            return {"error": self.words.reworded(error.cause)}
        except Exception as error:  # The page must get its answer, or it would wait for ever.
            return {"error": self.words.say("unexpected", kind=type(error).__name__, message=error)}

    @property
    def _counted(self) -> CountedTree:
        last = self._last_counted
        if last is not None and last.snapshot.tree is self.history.tree():
            return last
        self._last_counted = counted = self._count()
        counted.subject.mark(self._panels.stability)
        if last is not None:
            counted.keep_colours(last)
        return counted

    def _counted_scores(self) -> overview.Scores:
        counted, tree = self._counted, self.history.step.tree
        if tree not in self._scores:
            self._scores[tree] = overview.scores(counted)
        return self._scores[tree]

    def _on_state(self, view: Json) -> Json:
        with gathering_warnings() as remarks:
            state = self._state(view)
        if self._counted.sample and self._counted.sample.lacks_weights:
            remarks.append(self.words.say("lacks_weights"))
        note, self._note = self._note, ""
        return state | {"remarks": [*self.origin.remarks, *remarks], "note": note}

    def _state(self, view: Json) -> Json:
        counted, history = self._counted, self.history
        self._counted_scores()
        scores = [self._scores.get(step.tree, {}) for step in history.steps]
        picture = overview.picture(counted, view)
        node = self._node(picture["selected"])
        prefetched = [({"type": "node", "node": picture["selected"]}, node), *node.pop("prefetched")]
        if view.get("tab") == "segments":
            prefetched.append(({"type": "segments"}, self._segments()))
        return {
            "version": self.history.version,
            "prefetched": prefetched,
            **overview.heading(counted, self.origin.table),
            **picture,
            **overview.steps(history, scores, self.words),
            "scores": overview.scoreboard(scores[: history.position + 1], self.words),
            "exports": exports_of(counted),
            "script": self.script(),
        }

    def _on_save(self, _: Json, replace: bool = False) -> Json:
        self.save(replace)
        return {}

    def _on_done(self, _: Json, discard: bool = False) -> Json:
        """Close the workbench, unless the tree cannot be saved and the person has not said to leave without it."""
        self.save()
        saving = self.status()["saving"]
        if self.on_done is None or (saving and not saving["isSaved"] and not discard):
            return {}
        self.is_discarded = discard
        self.on_done()
        return {"isClosed": True}

    def _node(self, node: int) -> Json:
        details = node_panel.node_details(self._counted, self._counted.tree.check_node(node))
        first = sorted(details["columns"], key=lambda column: not column["isTested"])[:1]
        messages = [{"node": node, "column": column["position"]} for column in first]
        return details | {"prefetched": [({"type": "column", **each}, self._column(**each)) for each in messages]}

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
        tree = self.history.tree()
        if self._sizes is None or tree not in self._sizes[:2]:
            self._sizes = tree, tree, SizePlot(self._counted)
        return self._sizes

    def _size_chart(self) -> Json:
        return self._size_plot()[2].chart() | {"size": len(self.history.tree().leaves)}

    def _export(self, kind: str, form: str) -> Json:
        return exported(self._counted, self.parameters, kind, form, self._panels.report_options(self._counted))

    def _split(self, node: int, column: int, draft: Json) -> str:
        panel = self._panel(node, column)
        was_labelled = self.history.tree().node(node).pinned
        self._editor.split(node, panel.feature.name, **panel.arguments(draft))
        return self.words.say("label_freed", node=node) if was_labelled else ""

    def _collapse(self, node: int) -> None:
        self._editor.collapse(node)

    def _relabel(self, node: int, prediction: Any) -> None:
        """A class comes as its position, and a number as it was typed."""
        classes = self._counted.tree.classes
        if isinstance(prediction, str):
            self._editor.relabel(node, typed_number(prediction, self.words))
        elif prediction in range(len(classes)):
            self._editor.relabel(node, classes[prediction])
        else:
            raise bad_field("prediction")

    def _grow(self, node: int, how: str, **typed: str) -> str:
        limits: Json = _GROWING[how] | {
            name: _LIMITS[name](text, self.words) for name, text in typed.items() if text.strip()
        }
        validation = self._validation() if how == "validated" else None
        before = self.history.tree()
        with self._working("growing"), self.history.held():
            self._editor.grow(node, validation, **limits)
        if self.history.tree().is_leaf(node) and before.is_leaf(node):
            return self._change(before, self.words.say("nothing_grown"))
        freed = self.words.say("label_freed", node=node) if before.node(node).pinned else ""
        return self.words.language.sentences(["" if how == "one" else self._change(before), freed])

    def _resample(self) -> None:
        with self._working("resampling"):
            self._panels.resample(self._counted)

    @contextmanager
    def _working(self, task: str) -> Iterator[None]:
        """Long work, which shows its progress and may be cancelled."""
        self._work, self._task = Work(self.on_status), task
        self.on_status()
        try:
            with self._work:
                yield
        finally:
            self._work = None
            self.on_status()

    def _merge(self) -> str:
        before = self.history.tree()
        if len(before.leaves) > 1 and len({(each.label, each.action) for each in map(before.node, before.leaves)}) == 1:
            raise GraphtreeError(self.words.say("all_merge", label=visible(before.node(before.leaves[0]).label)))
        self._editor.merge_leaves()
        return self._change(before, self.words.say("nothing_merged"), "merged")

    def _prune(self) -> str:
        before = self.history.tree()
        self._editor.prune(self._validation())
        return self._change(before, self.words.say("nothing_pruned"))

    def _resize(self, size: int) -> None:
        """A second pick takes the place of the first, so that a larger size can be picked again."""
        whole, _, plot = self._size_plot()
        nodes = plot.collapsed(size)
        if self.history.tree() is not whole:
            self._editor.undo()
        if nodes:
            self._editor.collapse(nodes)
        self._sizes = whole, self.history.tree(), plot

    def _go(self, position: int) -> None:
        self.history.go_to(position)

    def _undo(self) -> None:
        self._editor.undo()

    def _redo(self) -> None:
        self._editor.redo()

    def _validation(self) -> Any:
        if self._editor.validation is None:
            raise GraphtreeError(self.words.say("needs_validation"))
        return self._editor.validation

    def _change(self, before: Tree, if_none: str = "", key: str = "leaves_changed") -> str:
        """What an edit did. With `if_none`, one that leaves as many leaves did nothing, and is no step."""
        words = self.words
        sizes = [words.count("n_leaves", len(tree.leaves)) for tree in (before, self.history.tree())]
        if sizes[0] == sizes[1]:
            if if_none:
                self.history.forget_last()
            return if_none
        with gathering_warnings():  # They come again with the state.
            now = self._counted_scores()
        score = overview.change_text(self._scores[before], now, words) if before in self._scores else ""
        return words.language.sentences([words.say(key, before=sizes[0], after=sizes[1]), score])

    _QUESTIONS: ClassVar[dict[str, Callable[..., Json]]] = {
        "node": _node,
        "rows": _rows,
        "column": _column,
        "preview": _preview,
        "segments": _segments,
        "sizes": _size_chart,
        "export": _export,
        "policy": _of_policy(PolicyPanels.policy),
        "checks": _of_policy(PolicyPanels.checks),
    }
    # Each may return a note on what it did.
    _EDITS: ClassVar[dict[str, Callable[..., str | None]]] = {
        "split": _split,
        "collapse": _collapse,
        "relabel": _relabel,
        "grow": _grow,
        "measure": _of_policy(PolicyPanels.measure),
        "assign": _of_policy(PolicyPanels.assign),
        "cutoff": _of_policy(PolicyPanels.cutoff),
        "best": _of_policy(PolicyPanels.best),
        "stability": _resample,
        "merge": _merge,
        "prune": _prune,
        "resize": _resize,
        "go": _go,
        "undo": _undo,
        "redo": _redo,
    }
