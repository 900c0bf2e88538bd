"""The command that opens the workbench: `edit`."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from graphtree.cli.edit_opening import new_work, resumed_work, work_from_file
from graphtree.cli.edit_options import Options, are_options
from graphtree.cli.first_screen import FirstScreen
from graphtree.cli.fit_commands import check_validation
from graphtree.cli.outputs import check_outputs, is_same_file
from graphtree.cli.process import tidying_up
from graphtree.cli.terminal import say, tell
from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.files import expanded, real_path
from graphtree.text import counted, visible
from graphtree.workbench.counted_tree import Json
from graphtree.workbench.handler import Workbench
from graphtree.workbench.messages import COMMAND_FIELDS, check_message
from graphtree.workbench.phrases import Words
from graphtree.workbench.saving import FILE_OPTIONS, ModelFile, SavedWork, copy_path, read_work, work_path
from graphtree.workbench.server import listening, serve
from graphtree.workbench.work import gathering_warnings

# These change no tree, so they neither skip the first screen nor make saved work another's.
_HARMLESS = ("language", "n_jobs")


def edit(data: str, options: Options, save: str | None, port: int, browser: bool) -> None:
    """Serve the workbench until it is closed. `options` are those given, but for the last three parameters."""
    if data != "-" and not expanded(data).exists():
        raise GraphtreeError(f"Cannot read {data!r}: there is no such file.")
    if save is None and not _is_file(data):
        raise GraphtreeError(f"{data!r} is not a file to save the work beside. Name a model's file with --save.")
    path = save or str(Path(data).with_name(f"{Path(data).stem}.tree.json"))
    inputs = [data, options.get("validation")]
    with prefixing_errors("Name another file with --save") if save is None else nullcontext():
        check_outputs(inputs, model=path)
    check_outputs([*inputs, options.get("model")], model=str(work_path(path)))
    check_validation(data, options.get("validation"))
    with listening(port) as listener:
        session = Session(data, path, options, names_file=save is not None)

        def announce(address: str) -> None:
            tell("The workbench is at this address. To close it, press Done there, or Ctrl-C here.")
            say(address)

        with tidying_up():
            serve(session, listener, browser, announce)
    session.finish()


def _is_file(data: str) -> bool:
    """Whether the table can be read more than once, as a pipe cannot."""
    return data != "-" and expanded(data).is_file()


def _is_same(option: str, given: Any, saved: Any) -> bool:
    return saved is not None and (is_same_file(given, saved) if option in FILE_OPTIONS else given == saved)


class Session:
    """One run of the command. It answers the first screen itself, and hands other messages to its workbench."""

    def __init__(self, data: str, save: str, options: Options, names_file: bool) -> None:
        self._data, self._save, self._names_file = data, save, names_file
        self._options = options
        self._workbench: Workbench | None = None
        self._screen: FirstScreen | None = None
        self._run = 0  # counts the workbenches, so that a page can tell when it shows an earlier one
        self._lock = threading.Lock()
        self.on_done: Callable[[], None] | None = None
        self._start()

    def _start(self) -> None:
        """Go on with the saved work if the options say nothing else. With no work and no options, ask."""
        data, save, options = self._data, self._save, dict(self._options)
        is_own_model = "model" in options and is_same_file(options["model"], save)
        if is_own_model:
            del options["model"]
        deciding = {name: value for name, value in options.items() if name not in _HARMLESS}
        work = self._saved_work()
        if work and all(_is_same(name, value, work.options.get(name)) for name, value in deciding.items()):
            try:
                self._open(resumed_work(data, save, work._replace(options=work.options | options)))
                return
            except GraphtreeError as error:  # The file is no longer that work's model, or the table has changed.
                tell(f"Cannot go on from {save}: {error.cause}")
                self._options = work.options | options
        if is_own_model:
            self._open(work_from_file(data, save, options))
        elif deciding or self._names_file:
            self._open(new_work(data, save, options))
        else:
            self._screen = FirstScreen(data, self._new_options(), is_new=not work)

    def _saved_work(self) -> SavedWork | None:
        """The work that goes with the model's file, if it was done on this table."""
        work = read_work(self._save) if real_path(self._save).exists() else None
        return work if work and work.table == Path(self._data).name and are_options(work.options) else None

    def _open(self, workbench: Workbench, replace: bool = False) -> None:
        if self._workbench:
            self._workbench.cancel()
            workbench.history.version += self._workbench.history.version + 1  # so a page of the old one is stale
        workbench.on_done = self._close
        workbench.save(replace)
        self._workbench, self._screen = workbench, None
        self._options = self._file.work.options
        self._run += 1

    @property
    def _file(self) -> ModelFile:
        assert self._workbench
        assert self._workbench.origin.file
        return self._workbench.origin.file

    def _close(self) -> None:
        if self.on_done:
            self.on_done()

    def _new_options(self) -> Options:
        """The options to offer for a new tree."""
        return {name: value for name, value in self._options.items() if name != "model"}

    @property
    def words(self) -> Words:
        return (self._workbench or self._first_screen).words

    @property
    def _first_screen(self) -> FirstScreen:
        self._screen = self._screen or FirstScreen(self._data, self._new_options(), is_new=False)
        return self._screen

    def status(self) -> Json:
        return {"run": self._run, **(self._workbench.status() if self._workbench else {})}

    def cancel(self) -> None:
        if self._workbench:
            self._workbench.cancel()

    def handle(self, message: Json) -> Json:
        kind, workbench = message.get("type"), self._workbench
        can_read_again = _is_file(self._data)
        if kind == "hello":
            own = workbench.handle(message) if workbench else self.words.for_page() | {"isFirstScreen": True}
            return own | {"run": self._run, "canSetUp": can_read_again, "canResume": can_read_again}
        if workbench and not (can_read_again and str(kind) in COMMAND_FIELDS):
            return workbench.handle(message)
        given = {name: value for name, value in message.items() if name not in ("type", "version", "view")}
        with self._lock:
            try:
                check_message(message, COMMAND_FIELDS)
                return getattr(self, f"_on_{kind}")(**given) | {"status": self.status()}  # type: ignore[no-any-return]
            except GraphtreeError as error:
                return {"error": error.cause}
            except Exception as error:  # The page must get its answer, or it would wait for ever.
                return {"error": self.words.say("unexpected", kind=type(error).__name__, message=error)}

    def _on_setup(self, **change: Any) -> Json:
        with gathering_warnings():  # The reader's notes are in the state.
            screen = self._first_screen
            if "field" in change:
                screen.change(**change)
        words, name = screen.words, visible(Path(self._save).name)
        saving = words.say("will_save", file=name)
        if self._is_worth_a_copy():
            saving = words.say("will_copy", file=name, copy=visible(copy_path(self._save).name))
        state = screen.state({"save": self._save} if self._names_file else {})
        return state | {"words": words.for_page(), "saving": saving, "path": visible(str(real_path(self._save)))}

    def _is_worth_a_copy(self) -> bool:
        """Whether the file holds more than a tree that this run grew, and the same settings would grow again."""
        workbench = self._workbench
        is_fresh = workbench and not (workbench.is_edited or self._file.work.start) and self._file.status()["isSaved"]
        return real_path(self._save).exists() and not is_fresh

    def _on_begin(self) -> Json:
        """Start afresh with the first screen's options. That screen has said what becomes of the file."""
        screen = self._first_screen
        screen.check()
        workbench = new_work(self._data, self._save, dict(screen.options))
        if not self._is_worth_a_copy() and workbench.origin.file:
            workbench.origin.file.adopt()
        self._open(workbench, replace=True)
        return {"isNewRun": True}

    def _on_resume(self) -> Json:
        """Go on from the file that is in the way, and leave the tree that the page shows."""
        if work := self._saved_work():
            workbench = resumed_work(self._data, self._save, work)
        else:
            workbench = work_from_file(self._data, self._save, self._options)
        self._rescue()
        self._open(workbench)
        return {"isNewRun": True}

    def _on_quit(self) -> Json:
        self._close()
        return {"isClosed": True}

    def _rescue(self) -> None:
        """If the file was taken meanwhile, save the edits that nobody chose to drop under another name."""
        workbench = self._workbench
        if workbench and self._file.status()["isInTheWay"] and workbench.is_edited and not workbench.is_discarded:
            self._file.path = str(Path(self._save).with_name(copy_path(self._save).name))
            workbench.save()
            tell(f"{self._save} holds something else, so the edits go to {self._file.path}.")

    def finish(self) -> None:
        """See that the tree is saved, and say where."""
        if self._workbench is None:
            return
        self._workbench.save()
        self._rescue()
        if not (status := self._file.status())["isSaved"]:
            raise GraphtreeError(status["error"] or f"The tree was not saved, and {self._save!r} is as it was.")
        tell(f"{self._file.path} holds the tree, with {counted(len(self._workbench.tree.leaves), 'leaf', 'leaves')}.")
