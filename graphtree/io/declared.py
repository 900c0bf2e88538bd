"""Parquet and JSON Lines, and the columns of any Arrow table whose file declares their types."""

import datetime as dt
import json
import re
import struct
import uuid
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types  # without which Arrow reads pandas' periods as bare numbers
import pyarrow as pa
import pyarrow.compute as pc

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError
from graphtree.io.cells import MAX_BYTES, MAX_SHEET_CELLS, Column, check_shape, refusing_damage, text_series, texts
from graphtree.limits import check_limit
from graphtree.table import is_missing
from graphtree.text import counted, exact

# Arrow's default is nanoseconds, in which Spark's and Hive's 9999-12-31 wraps round to 1816.
PARQUET_OPTIONS = {"coerce_int96_timestamp_unit": "us"}
_JSON_KEY = re.compile(rb'"(?<!\\")((?:[^"\\]|\\.)*+)"\s*+:')


def read_parquet(data: bytes, notes: list[str]) -> Any:
    from pyarrow import parquet

    with refusing_damage("Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data), **PARQUET_OPTIONS)
        facts = file.metadata
        check_shape(facts.num_rows, facts.num_columns)
        size = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        check_limit(size, 2 * MAX_BYTES, "bytes in the unpacked file", "Take a sample of its rows.")
        table = file.read()
        table.validate(full=True)
        if labels := [name for name in table.column_names if re.fullmatch(r"__index_level_\d+__", name)]:
            notes.append("Left out the row labels that pandas saved with the table.")
        return with_plain_types(table.drop_columns(labels), file.schema)


def with_plain_types(table: Any, parquet_schema: Any) -> Any:
    """UUIDs, intervals and periods as text, and any other extension type as what it stores."""
    stored_as = {column.path: column.converted_type + str(column.logical_type) for column in parquet_schema}
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if (extension := getattr(cells.type, "extension_name", "")).startswith("pandas."):
            cells = texts([None if pd.isna(cell) else str(cell) for cell in cells.to_pandas()])
        elif extension:
            cells = cells.combine_chunks().storage
        if pa.types.is_fixed_size_binary(cells.type) and "UUID" in stored_as[name]:
            cells = texts([cell and str(uuid.UUID(bytes=cell)) for cell in cells.to_pylist()])
        elif pa.types.is_fixed_size_binary(cells.type) and "INTERVAL" in stored_as[name]:
            spans = (cell and struct.unpack("<3I", cell) for cell in cells.to_pylist())
            cells = texts([span and f"P{span[0]}M{span[1]}DT{span[2] / 1000:.10g}S" for span in spans])  # ISO 8601
        elif pa.types.is_binary(cells.type) and "JSON" in stored_as[name]:  # as older versions of Arrow give it
            cells = cells.cast(pa.string())
        if cells.type != table.field(at).type:
            table = table.set_column(at, name, cells)
    return table


def read_json_lines(text: bytes, notes: list[str]) -> Any:
    from pyarrow import json as arrow_json

    if text.startswith((b"#", b"//")) or b"\n#" in text or b"\n//" in text:
        text, comments = re.subn(rb"(?m)^(?:#|//).*", b"", text)
        notes.append(f"Skipped {counted(comments, 'comment')}.")
    # Each line may bring keys of its own, and every key becomes a column of all the rows.
    keys = {key for start in range(0, len(text), 1 << 20) for key in _JSON_KEY.findall(text, start, start + (1 << 20))}
    check_shape(text.count(b"\n"), len(keys))
    with refusing_damage("JSON Lines file"):
        read = partial(arrow_json.read_json, read_options=arrow_json.ReadOptions(block_size=1 << 24))
        try:
            table = read(pa.BufferReader(text))
            # Arrow's own reading of times drops their zones.
            if times := [(field.name, pa.string()) for field in table.schema if pa.types.is_timestamp(field.type)]:
                as_text = arrow_json.ParseOptions(pa.schema(times))
                table = read(pa.BufferReader(text), parse_options=as_text).select(table.column_names)
        except pa.ArrowException:
            table = _loose_json_lines(text)
    return table


def _loose_json_lines(text: bytes) -> Any:
    """Slowly, what Arrow refuses: the NaN that Python writes, a long integer, or "NA" among numbers."""
    records = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            records += [{**json.loads(line, object_pairs_hook=_record)}] if line.strip() else []
        except (ValueError, TypeError):
            raise GraphtreeError(f"Line {number} is not one JSON object with each key once.") from None
    keys = dict.fromkeys(key for record in records for key in record)
    check_shape(len(records), len(keys), MAX_SHEET_CELLS)
    columns = {}
    for key in keys:
        cells = [None if is_missing(cell := record.get(key)) else cell for record in records]
        try:
            columns[key] = pa.array(cells)
        except (pa.ArrowException, OverflowError):
            columns[key] = pa.array([cell if cell is None else exact(cell) for cell in cells], pa.string())
    return pa.table(columns)


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("A key is there twice.")
    return record


def native(cells: Any) -> "pd.Series[Any] | None":
    """A column of numbers, dates, bools or ordered categories as pandas holds it. None for any other type."""
    kind = cells.type
    if pa.types.is_boolean(kind) or getattr(kind, "ordered", False):
        return pd.Series(cells.to_pandas())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        zone = "UTC" if getattr(kind, "tz", None) else None
        return pd.Series(pc.cast(cells, pa.timestamp("us", zone), safe=False).to_pandas())
    if (numbers := _floats(cells)) is None:
        return None
    # Whole numbers too long for a float to tell apart are identifiers.
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        if (np.abs(numbers) >= 1e15).any():
            return None
        return pd.Series(numbers if cells.null_count else numbers.astype(np.int64))
    return pd.Series(numbers)


def as_column(cells: Any) -> Column:
    """Any column as text, beside its numbers if it has them."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_nested(cells.type) or "binary" in str(cells.type) or pa.types.is_duration(cells.type):
        text = texts([None if cell is None else str(cell) for cell in cells.to_pylist()])
    else:
        text = pc.cast(cells, pa.large_string())
    return Column(text.fill_null(""), numbers=_floats(cells))


def original(cells: Any) -> "pd.Series[Any]":
    """A column as the file has it. Arrow's own dtypes keep long integers whole beside missing cells."""
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return text_series(cells)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        moments = cells.to_numpy(zero_copy_only=False)
        years = moments[~np.isnat(moments)].astype("datetime64[Y]").astype(np.int64) + 1970
        if ((years < dt.MINYEAR) | (years > dt.MAXYEAR)).any():  # Python has no such dates.
            return text_series(texts(np.where(np.isnat(moments), "", moments.astype(str)).tolist()))
    return pd.Series(pd.arrays.ArrowExtensionArray(cells))


def _floats(cells: Any) -> Floats | None:
    if pa.types.is_decimal(cells.type) or pa.types.is_float32(cells.type):
        cells = pc.cast(cells, pa.string())  # By way of its text, a float32 0.1 stays 0.1.
    elif not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return None
    return np.array(pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False), float)
