"""Writing a file so that a failure leaves the old one whole."""

import os
import stat
import uuid
from contextlib import suppress
from pathlib import Path

from graphtree.errors import GraphtreeError

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """The path with `~` as the home folder. In `~tree.json`, which names no user, the sign is part of the name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown ~user)


def real_path(path: PathLike) -> Path:
    """The file that a path leads to, through any links."""
    return Path(os.path.realpath(expanded(path)))


def why_not_replaceable(file: Path) -> str | None:
    """A rename needs no permission on the file that it replaces, and root needs none at all, so this must be asked."""
    try:
        mode = file.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(mode):
        return "it is a folder or a device"
    return None if mode & 0o222 and os.access(file, os.W_OK) else "it is read-only"


def write_atomically(path: PathLike, content: str | bytes, like: PathLike | None = None) -> None:
    """Replace the file in one step, with its own owner and permissions or those of `like`. Text is written as UTF-8."""
    target = real_path(path)
    example = target if like is None else real_path(like)
    draft = target.parent / f".graphtree-{uuid.uuid4().hex}"
    try:
        data = content.encode() if isinstance(content, str) else content
        if fault := why_not_replaceable(target):
            raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: {fault}.")
        try:
            with draft.open("xb") as file:
                if example.exists():
                    _copy_access(example.stat(), draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from error
    except UnicodeEncodeError as error:
        raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: some text is not valid Unicode.") from error


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        # Any member of a group may give a file to it, but only root may give one to another user.
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
    draft.chmod(stat.S_IMODE(old.st_mode))
