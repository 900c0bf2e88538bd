"""Text files: bytes to text, and text to a grid of cells."""

import codecs
import csv
import importlib.util
import io
import itertools
import re
import statistics
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.errors import GraphtreeError
from graphtree.io.cells import Column, Grid, check_shape, for_each, matching, texts
from graphtree.io.options import Options, option, quoted
from graphtree.io.spellings import tidy
from graphtree.limits import MAX_ROWS

# Each further encoding would cost wrong guesses on these, above all on GBK and Windows-1252.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp1252", "cp1251"),
)
NAME_IT = f"name the encoding, as in {option('encoding', 'gbk')}."
_SEPARATORS = ",;\t|，"
_SAMPLE = 8_000  # characters in which to look for the separator
_HEAD = 65_536  # bytes, enough for any title, that are parsed row by row
_BATCH = 20_000  # rows that are held as Python strings at once
_REGULAR = r'"(?:[^"\r\n]|"")*"|[^"ENDS]*'
_WRAPPED = r"'((?:[^'\r\n]|'')*)'"


def decode(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, which is what the parsers take."""
    encoding = encoding or detect_encoding(data, notes)
    try:
        text = data.decode(encoding)
        return (data if codecs.lookup(encoding).name == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8)
    except (LookupError, TypeError):
        raise GraphtreeError(f"Unknown encoding {encoding!r}. Please {NAME_IT}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise GraphtreeError(f"Line {line} is not {encoding} text. Correct it, or {NAME_IT}") from None


def detect_encoding(data: bytes, notes: list[str]) -> str:
    import chardet

    sample = _sample(data)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if encoding is None:
        raise GraphtreeError(f"The file is not text, or any format that graphtree knows. If it is text, {NAME_IT}")
    if not sample.isascii() and not encoding.lower().startswith("utf"):
        words = quoted(sample[:200].decode(encoding, "ignore"))
        notes.append(f"Read the text as {encoding}. If {words} looks wrong, {NAME_IT}")
    return encoding


def _sample(data: bytes) -> bytes:
    """The first words that are not ASCII: among a table's numbers, chardet takes a Chinese header for Western text."""
    if b"\0" in data[:_HEAD]:
        return data  # UTF-16, or not text: neither can be cut into words.
    first = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else len(data)
    words = re.findall(rb"[0-9@-\xff]+", data[start : data.find(b"\n", start + 8 * _HEAD) + 1 or None])
    return b" ".join(word for word in dict.fromkeys(words) if not word.isascii())


def read_grid(data: bytes, options: Options) -> Grid:
    sep = options.sep or _separator(data[:_HEAD].decode(errors="ignore"), options)
    # Only very short lines can pass the limit on rows before the one on bytes.
    if max(data.count(end, 0, _HEAD) for end in (b"\r", b"\n")) * len(data) > MAX_ROWS * _HEAD / 2:
        check_shape(max(data.count(b"\r"), data.count(b"\n")) - 1, 1)
    if b"'" in data and sep.isascii():
        data = _with_double_quotes(data, sep)
    if sep == " ":
        grid = _parse_rows(b"\n".join(map(bytes.strip, data.replace(b"\t", b" ").splitlines())), sep, options)
        widths = np.asarray(grid.widths)[grid.filled]
        is_ragged = (widths[1:] < widths.max(initial=0)).any()  # R's header alone is short.
        return (is_ragged and b"  " in data and b'"' not in data and _lined_up(data.decode().splitlines())) or grid
    # Arrow's cost for each column is worth it only past a few hundred rows.
    cut = head.end() if (head := re.compile(rb"(?:.*+\n){200}").match(data, _HEAD)) else 0
    # Where quotes only wrap whole cells, each on one line, Arrow and `csv` read alike.
    if 0 < cut < len(data) and sep.isascii() and (b'"' not in data or _is_made_of(data, _REGULAR, sep)):
        whole = _with_regular_rows(_parse_rows(data[:cut], sep, options), memoryview(data)[cut:], sep)
        return whole or _parse_rows(data, sep, options)
    return _parse_rows(data, sep, options)


def _separator(text: str, options: Options) -> str:
    # The sniffer's parser stops at a NUL or a bare carriage return, and comments mislead it.
    text = re.sub("\r\n?", "\n", text).replace("\0", "")
    text = re.sub(r"\A(?:#.*\n+)+(?=.)", "", text)
    sample = text[: text.find("\n", _SAMPLE) + 1 or None]
    lines = [line for line in re.sub(r""""[^"\n]*"|(?<!\S)'[^'\n]*'(?!\S)""", "x", sample).split("\n") if line.strip()]
    if lines and _has_only_spaces(lines) and tidy(lines[0]) not in options.known:
        return " "
    is_plain = len(found := set(_SEPARATORS) & set(sample)) == 1 and all(found & set(line) for line in lines)
    if is_plain or not importlib.util.find_spec("clevercsv"):
        # The sniffer is slow, and has no build for Windows on ARM. Commas come last, as they also occur inside cells.
        return next((sep for sep in "\t;|，" if 2 * sum(sep in line for line in lines) > len(lines)), ",")
    import clevercsv

    # Its time is quadratic in the length of a cell.
    inside = f'[^{_SEPARATORS}"\n]'
    sample = re.sub(f"({inside}{{80}}){inside}+", r"\1", sample)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(_SEPARATORS))
    if dialect is None:
        raise GraphtreeError(f"Cannot tell what separates the cells. Say which, as in {option('sep', ';')}.")
    return dialect.delimiter or ","


def _has_only_spaces(lines: list[str]) -> bool:
    """Whether spaces separate the cells, rather than the words of a single column."""
    if "," in lines[0] or re.search(f"[{_SEPARATORS}]", re.sub(r"(?<=\d),(?=\d)", "", "\n".join(lines))):
        return False
    rows = [line.split() for line in lines[len(lines) // 2 :]]
    width = statistics.mode(map(len, rows))
    has_numbers = all(any(re.fullmatch(r"[-+.]?\d[\d.,]*", cell) for cell in row) for row in rows)
    # One word on the first line is a title only if names follow it.
    has_names = " " in lines[0].strip() or (has_numbers and not re.search(r"\d", "".join(lines[1:2])))
    is_even = 4 * sum(len(row) == width for row in rows) >= 3 * len(rows) and width > 2 - has_numbers
    return has_names and (is_even or all("  " in line.strip() for line in lines[-5:]))


def _lined_up(lines: list[str]) -> Grid | None:
    """Columns found by position, so that a cell may be empty or hold a space. None if they do not line up."""
    frame = pd.read_fwf(io.StringIO("\n".join(lines)), header=None, dtype=str, na_filter=False, infer_nrows=len(lines))
    if frame.shape[1] < 2 or not frame.iloc[0, 1:].all() or frame.stack().str.contains("  ").any():
        return None
    numbers = np.flatnonzero([bool(line.strip()) for line in lines]) + 1
    columns = [Column(texts(cells.tolist())) for _, cells in frame.items()]
    return Grid(columns, numbers, np.full(len(frame), len(columns)), " ")


def _with_double_quotes(data: bytes, sep: str) -> bytes:
    """Apostrophes are quotes if they wrap some cells, and no other cell starts with either kind, as `'tis` does."""
    ends = rf"\x{ord(sep):02x}\r\n"
    opens_a_word = re.search(f"'(?<![^ {ends}]')".encode(), data)
    if not opens_a_word or not _is_made_of(data, f""" *{_WRAPPED} *| *[^'" ENDS][^ENDS]*| *""", sep):
        return data
    cell = re.compile(f"(?<![^{ends}]) *{_WRAPPED}".encode())
    return cell.sub(lambda found: b'"%s"' % found[1].replace(b"''", b"'").replace(b'"', b'""'), data)


def _is_made_of(data: bytes, cell: str, sep: str) -> bool:
    """Whether every cell matches a pattern, in which ENDS stands for the characters that end one."""
    pattern = f"(?:(?:{cell})[ENDS])*(?:{cell})".replace("ENDS", rf"\x{ord(sep):02x}\r\n")
    return bool(matching(pa.array([data], pa.large_binary()), pattern)[0])


def _with_regular_rows(head: Grid, rest: memoryview, sep: str) -> Grid | None:
    """The grid continued by Arrow's parser, which is many times faster but needs rows of one width."""
    from pyarrow import csv as arrow_csv

    names = [str(position) for position in range(len(head.columns))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(rest)),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 22),
            arrow_csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    rows = len(head.lines) + len(table)
    check_shape(rows - 1, len(names))
    parts = [[first.raw, *others.chunks] for first, others in zip(head.columns, table.columns, strict=True)]
    columns = [Column(cells) for cells in for_each(pa.concat_arrays, parts, rows)]
    widths = np.append(np.asarray(head.widths), np.full(len(table), len(names)))
    return Grid(columns, np.arange(1, rows + 1), widths, sep)


def _parse_rows(data: bytes, sep: str, options: Options) -> Grid:
    # No cell can be longer than the file, and the default limit is below what users' notes reach.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    records = _records(data.splitlines(keepends=True), sep, options)
    lines: list[int] = []
    widths: list[int] = []
    batches, widest = [], 0
    while batch := list(itertools.islice(records, _BATCH)):
        starts, rows = zip(*batch, strict=True)
        lines += starts
        widths += map(len, rows)
        widest = max(widest, *map(len, rows))
        check_shape(len(lines) - 1, widest)
        batches.append(texts(list(itertools.chain.from_iterable(rows))))
    cells = pa.concat_arrays([*batches, texts([""])])
    counts = np.array(widths, np.int64)
    places = np.arange(widest)[:, None]
    cells = cells.take(np.where(places < counts, np.cumsum(counts) - counts + places, len(cells) - 1).ravel())
    columns = [Column(cells.slice(at * len(lines), len(lines))) for at in range(widest)]
    return Grid(columns, np.array(lines, np.int64), counts, sep)


def _records(lines: list[bytes], sep: str, options: Options) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line. Parsing is strict, since a stray quote would swallow the rows after it."""
    done = 0
    remaining = iter(lines)
    while done < len(lines):
        start = done
        reader = csv.reader(map(bytes.decode, remaining), delimiter=sep, strict=True, skipinitialspace=sep == " ")
        try:
            for row in reader:
                # Spaces after a separator belong to the cell, unless they stand before its quotes.
                alone = start + reader.line_num == done + 1
                padded = alone and b' "' in lines[done] and any(cell.lstrip(" ")[:1] == '"' for cell in row)
                yield done + 1, (padded and _unpadded(lines[done].decode(), sep)) or row
                done = start + reader.line_num
        except csv.Error:
            line = lines[done].decode()
            if start + reader.line_num > done + 1:
                if done + 1 not in options.skip_rows:
                    raise GraphtreeError(
                        f'Line {done + 1} opens a quote (") that is not closed at the end of a cell. '
                        f"Correct it, or leave the line out with {option('skip_rows', [done + 1])}."
                    ) from None
                remaining = itertools.islice(lines, done + 1, None)
            # Quotes that do not wrap the cell are part of it, as in `"Big" Ben`.
            yield done + 1, _unpadded(line, sep) or line.rstrip("\r\n").split(sep)
            done += 1


def _unpadded(line: str, sep: str) -> list[str] | None:
    """The cells of a line that has spaces around its quotes, or None if that is not its only fault."""
    line = re.sub(rf'" +(?={re.escape(sep)}|\r|\n|$)', '"', line) if sep != " " else line
    try:
        return next(csv.reader([line], delimiter=sep, strict=True, skipinitialspace=True))
    except csv.Error:
        return None
