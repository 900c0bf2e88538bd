"""Getting a file's bytes, unpacked, and handing them to the reader of its format."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa

from graphtree.errors import GraphtreeError, listing
from graphtree.files import expanded
from graphtree.io import arff, declared, delimited, statistical
from graphtree.io.cells import Reading, check_size, refusing_damage
from graphtree.io.frames import from_declared, from_grid
from graphtree.io.options import Options, checked_options

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
# After a few other lines too, so that a title or a comment does not make a CSV of it.
_JSON_LINES = re.compile(rb'(?:\s*+(?:#|//).*+)*+(?:\s*+[^{[\s].*+){0,3}\s*+\{ *+"[^"].*\}[ \r]*+(?:\n|$)')
_NESTED_JSON = re.compile(rb'\{"[^"]*+": ?[{[].*[]}]\}\s*+\Z')  # a whole table, as pandas' to_json() writes it
_JSON = re.compile(rb'\s*+(?:\[?\s*+\{\s*+"|\[\s*+\[)')
_MARKUP = re.compile(rb"\s*+<(?:!doctype|html|table|\?xml|meta)\b", re.IGNORECASE)
# Python takes a damaged stream after the first for padding, and stops. So one more is added, which must be reached.
_LAST = b"the last stream"
_STREAMS: dict[bytes, tuple[Callable[[Any], Any], Callable[[bytes], bytes]]] = {
    rb"\x1f\x8b\x08": (gzip.open, gzip.compress),
    rb"BZh[1-9]1AY&SY": (bz2.open, bz2.compress),
    rb"\xfd7zXZ\0": (lzma.open, lambda data: lzma.compress(data, preset=0)),
    rb"\x28\xb5\x2f\xfd": (lambda file: pa.input_stream(file, "zstd"), lambda data: pa.compress(data, "zstd", True)),
}
_UNREAD = {
    "an SPSS portable file": rb".{40}ASCII SPSS PORT",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "a MATLAB or HDF5 file": rb"MATLAB \d\.\d MAT-file|\x89HDF\r",
    "a Feather, ORC or Avro file": rb"ARROW1\0|FEA1\0|ORC[\0-\x08\n\x11].{0,99}\0|Obj\x01",
    "a NumPy array or a Python pickle": rb"\x93NUMPY|\x80[\x02-\x05]",
    "a database": rb"SQLite format 3\0|.{8}DUCK..\0\0|\0\x01\0\0Standard (?:Jet|ACE)",
    "a PDF or a picture": rb"%PDF-\d|\x89PNG|\xff\xd8\xff",
    "a tar, 7z or RAR archive": rb".{257}ustar *\0|7z\xbc\xaf|Rar!\x1a",
}


def read_file(path: Any, **given: Any) -> Reading:
    """Read as `read_table` does, with its options, but return the notes and the original cells too."""
    options = checked_options(**given)
    # The content decides the format, since standard input has no name and exports often have a wrong one.
    data = _unpacked(_load(path))
    notes: list[str] = []
    if data.startswith(_WORKBOOK):
        from graphtree.io import workbooks

        _refuse_unused(options, "a workbook", "sep", "encoding")
        return from_grid(workbooks.read_grid(data, options.sheet, notes), options, notes)
    if data.startswith(b"PAR1") and b"\0" in data:
        _refuse_unused(options, "a Parquet file", "sheet", "sep", "encoding", "header_line")
        return from_declared(declared.read_parquet(data, notes), options, notes)
    if mark := next((mark for mark in statistical.FORMATS if re.match(mark, data)), None):
        _refuse_unused(options, "a SAS, Stata or SPSS file", "sheet", "sep", "header_line")
        return from_declared(*statistical.read_statistical(data, mark, options, notes), notes)
    for kind, mark in _UNREAD.items():
        if re.match(mark, data, re.DOTALL):
            raise GraphtreeError(f"The file is {kind}, which graphtree does not read. Save the table as CSV.")
    text = delimited.decode(data, options.encoding, notes)
    del data
    if not text or text.isspace():
        raise GraphtreeError("The file is empty.")
    if _ARFF.match(text):
        _refuse_unused(options, "an ARFF file", "sheet", "sep", "header_line")
        table, lines, weights = arff.read_arff(text.decode())
        return replace(from_declared(table, options, notes, lines), weights=weights)
    if _JSON_LINES.match(text) and not _NESTED_JSON.match(text):
        _refuse_unused(options, "JSON Lines", "sheet", "sep", "header_line")
        return from_declared(declared.read_json_lines(text, notes), options, notes, as_csv=True)
    if _JSON.match(text):
        advice = 'From pandas, save it with to_json(path, orient="records", lines=True).'
        raise GraphtreeError(f"The file holds JSON, but not JSON Lines, which has a line for each row. {advice}")
    if _MARKUP.match(text):
        raise GraphtreeError("The file holds HTML or XML. Save the table as CSV or a workbook.")
    _refuse_unused(options, "a text file", "sheet")
    grid = delimited.read_grid(text, options)
    del text
    return from_grid(grid, options, notes)


def sheet_names(path: Any) -> list[str]:
    """The visible sheets of a workbook. Any other file, and one that cannot be read, has none."""
    from graphtree.io.workbooks import opened, visible_sheets

    with suppress(GraphtreeError), refusing_damage("workbook"):
        return visible_sheets(opened(io.BytesIO(_unpacked(_load(path)))))
    return []


def _refuse_unused(options: Options, kind: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise GraphtreeError(f"{name} (--{name.replace('_', '-')}) does not apply to {kind}.")


def _load(path: Any) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise GraphtreeError(f"Give a file's path, or '-' for standard input, not a {type(path).__name__}.")
    if path == "-" and sys.stdin is None:
        raise GraphtreeError("Standard input is closed.")
    try:
        if (name := os.fspath(path)) == "-":
            return b"".join(_blocks(getattr(sys.stdin, "buffer", sys.stdin)))
        with expanded(name).open("rb") as file:
            check_size(size := os.fstat(file.fileno()).st_size)
            return file.read() if size else b"".join(_blocks(file))
    except GraphtreeError:
        raise
    except (OSError, ValueError) as error:
        raise GraphtreeError(f"Cannot read {name!r}: {getattr(error, 'strerror', None) or error}.") from error


def _blocks(file: IO[Any], what: str = "bytes") -> Iterator[bytes]:
    """A pipe does not tell its size, and may never end."""
    size = 0
    while block := file.read(1 << 20):
        check_size(size := size + len(block), what)
        yield block.encode() if isinstance(block, str) else block


def _unpacked(data: bytes, depth: int = 2) -> bytes:
    """The one file in an archive, or in an archive inside it. A workbook, which is an archive too, is only checked."""
    for mark, (opener, compress) in _STREAMS.items():
        if re.match(mark, data) and depth:
            with refusing_damage("compressed file"):
                data += compress(_LAST)
                # A stream does not state its size, so a first pass counts its bytes and keeps none.
                size = sum(map(len, _blocks(opener(io.BytesIO(data)), "bytes in the unpacked file")))
                if not (data := opener(io.BytesIO(data)).read(size)).endswith(_LAST):
                    raise EOFError("it cannot be unpacked to its end")
            return _unpacked(data.removesuffix(_LAST), depth - 1)
    if not data.startswith(b"PK\x03\x04"):
        return data
    with refusing_damage("workbook or zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(size := sum(part.file_size for part in archive.infolist()), "bytes in the unpacked file")
        if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            if part := archive.testzip():  # This also finds a part that is larger than it claims.
                raise zipfile.BadZipFile(f"{part} is corrupt")
            return data
        # Folders, and the hidden files that macOS adds, are not what the user packed.
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
        if len(names) != 1 or not depth:
            raise GraphtreeError(f"The archive holds {listing(names) or 'no file'}. Unpack the one with the table.")
        return _unpacked(archive.open(names[0]).read(size), depth - 1)
