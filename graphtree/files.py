"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from pathlib import Path

from graphtree.errors import GraphtreeError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one step, keeping its permissions. Text is written as UTF-8."""
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".graphtree-{uuid.uuid4().hex}"
    try:
        data = content.encode() if isinstance(content, str) else content
        if target.exists() and not target.is_file():
            raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: it is a folder or a device.")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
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
