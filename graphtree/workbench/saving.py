"""The files that every edit is saved to: the model, and beside it what is needed to go on another day."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from graphtree.editing.history import History
from graphtree.errors import GraphtreeError
from graphtree.export.model_file import model_content
from graphtree.files import expanded, real_path, why_not_replaceable, write_atomically
from graphtree.text import visible
from graphtree.tree import Edit, Tree

_KIND, _FORMAT = "graphtree work", 1
FILE_OPTIONS = ("model", "validation")
# A bit for each row, in base 64, as `rows`, and a digest of the table's `targets`.
HeldOut = dict[str, str]


class SavedWork(NamedTuple):
    """What makes a model's history again from its table.

    It has a file of its own, as an edit that was undone names values which the model must not hand on.
    """

    table: str  # the file's name
    options: dict[str, Any]  # the command's
    start: str | None = None  # the name of a model beside this file, if the history starts there and not from `options`
    held_out: HeldOut | None = None  # if the tree is known never to have seen those rows
    steps: list[list[Edit]] = []  # noqa: RUF012 (never changed). The edits of each, undone or not.
    position: int = 0


def work_path(model: str | Path) -> Path:
    """`loans.tree.work.json` for `loans.tree.json`."""
    return real_path(model).with_suffix(".work.json")


def read_work(model: str) -> SavedWork | None:
    """The work that is saved with a model, if there is any that this version can read."""
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        saved = json.loads(work_path(model).read_bytes())
        work = SavedWork(*(saved[name] for name in SavedWork._fields))
        types = (str, dict, str | None, dict | None, list, int)
        if (saved["kind"], saved["format"]) == (_KIND, _FORMAT) and all(map(isinstance, work, types)):
            options = _moved(work.options, work_path(model).parent, Path.cwd())
            return work._replace(options=options) if all(isinstance(edits, list) for edits in work.steps) else None
    return None


def seen_from(folder: Path, file: Path) -> str:
    """A file's name from a folder that it is in or below, so that the two can move together. Otherwise in full."""
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)


def _moved(options: dict[str, Any], old: Path, new: Path) -> dict[str, Any]:
    """The options, with the files that they name from one folder named from another."""
    files = {name: options[name] for name in FILE_OPTIONS if options.get(name, "-") != "-"}
    return options | {name: seen_from(new, real_path(old / expanded(file))) for name, file in files.items()}


def copy_path(model: str) -> Path:
    """The first free name beside a model: `loans.tree.1.json`, `loans.tree.2.json` and so on."""
    path = real_path(model)
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists() and not work_path(name).exists())


def keep_copy(model: str) -> Path:
    """Copy a model and its work to a free name, and return that."""
    copy = copy_path(model)
    for old, new in ((real_path(model), copy), (work_path(model), work_path(copy))):
        try:
            write_atomically(new, old.read_bytes(), like=old)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise GraphtreeError(f"Cannot keep a copy of {str(old)!r}: {error.strerror}.") from error
    return copy


class ModelFile:
    """A model's file, which is replaced unasked only if it is as this workbench last wrote or opened it."""

    def __init__(self, path: str, work: SavedWork, is_opened: bool = False) -> None:
        self.path = path
        self.work = work
        self._known = self._stamp() if is_opened else None
        self._saved: tuple[Tree, int] | None = None  # the tree in the file, and the history's version then
        self._error = ""
        # `status` is asked from another thread, and must not take half a save for another program's doing.
        self._lock = threading.Lock()

    def adopt(self) -> None:
        """Take the file as it is now for this workbench's own."""
        self._known = self._stamp()

    def save(self, history: History, parameters: Mapping[str, Any], replace: bool = False) -> None:
        """Write the files, unless they are up to date. A failure is kept for `status`, as the edit itself stands.

        With `replace`, another's file gives way, and a copy of it is kept.
        """
        with self._lock:
            stamp, present = self._stamp(), (history.step.tree, history.version)
            is_foreign = stamp not in (None, self._known)
            self._error = ""
            if (is_foreign and not replace) or (stamp and not is_foreign and present == self._saved):
                return
            steps = [list(step.edits) for step in history.steps[1:]]
            options = _moved(self.work.options, Path.cwd(), work_path(self.path).parent)
            work = self.work._replace(options=options, steps=steps, position=history.position)
            try:
                if fault := why_not_replaceable(real_path(self.path)):
                    raise GraphtreeError(f"Cannot write {self.path!r}: {fault}.")
                model = model_content(history.step.tree.in_language(parameters["language"]), parameters)
                if is_foreign or (not stamp and not self._known and work_path(self.path).exists()):
                    keep_copy(self.path)
                # The work goes first: if the model is then not written, its tree is still one of the steps.
                text = json.dumps({"kind": _KIND, "format": _FORMAT, **work._asdict()}, ensure_ascii=False)
                write_atomically(work_path(self.path), text.encode(errors="backslashreplace"), like=self.path)
                write_atomically(self.path, model)
            except GraphtreeError as error:
                self._error = error.cause
            else:
                self._saved, self._known = present, self._stamp()

    def status(self) -> dict[str, Any]:
        """Whether the file holds the tree at this moment, and if not, why."""
        with self._lock:
            stamp = self._stamp()
            is_foreign = stamp not in (None, self._known)
            return {
                "file": visible(Path(self.path).name),
                "path": visible(str(real_path(self.path))),
                "isSaved": bool(stamp and not is_foreign and not self._error),
                "isInTheWay": is_foreign,
                "copy": visible(copy_path(self.path).name) if is_foreign else "",
                "error": self._error,
            }

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = real_path(self.path).stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
