"""Turning a parser's failure on a damaged file into a refusal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from graphtree.errors import GraphtreeError
from graphtree.reading.cells import MAX_SHEET_CELLS
from graphtree.text import printable


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except GraphtreeError:
        raise
    except BaseException as error:
        # Parsers raise all manner of errors on bad bytes, and a Rust panic is not even an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if span := re.match(r"Cell limit exceeded \((\d+)", str(error)):
            raise GraphtreeError(
                f"A sheet spans {int(span[1]):,} cells, past the limit of {MAX_SHEET_CELLS:,}. "
                "Delete any stray cell far from the table: Ctrl+End goes to it."
            ) from None
        cause = printable(str(error).strip()[:200].rstrip(".")) or type(error).__name__
        raise GraphtreeError(f"Cannot read the {kind}: {cause}. It may be damaged or protected.") from error
