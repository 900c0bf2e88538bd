"""The program that runs pyreadstat, apart from the user's interpreter: a damaged file can crash or hang its C."""

import io
import pickle
import sys
from typing import Any


def parse(function: str, data: bytes, encoding: str | None, most_cells: int) -> Any:
    """The file's DataFrame and metadata. A file that declares too many cells gives its metadata alone."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options = {"encoding": encoding} | ({"user_missing": True} if function == "read_sav" else {})
    frame, facts = read(io.BytesIO(data), metadataonly=True, **options)
    most_rows = most_cells // max(facts.number_columns, 1)
    if (facts.number_rows or 0) > most_rows:
        return frame, facts
    return read(io.BytesIO(data), disable_datetime_conversion=True, row_limit=most_rows + 1, **options)


if __name__ == "__main__":
    pickle.dump(parse(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
