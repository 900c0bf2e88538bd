"""What commands read: tables, models, and rows typed as arguments."""

from collections.abc import Sequence
from contextlib import nullcontext

import pandas as pd

from graphtree.cli.options import CellOptions, FileOptions, given
from graphtree.cli.terminal import tell, working
from graphtree.errors import GraphtreeError, listing
from graphtree.reading import Reading, read_file, read_row
from graphtree.text import counted
from graphtree.tree.model import Tree


def read_data(path: str, options: FileOptions, like: Tree | None = None, unused: Sequence[str] = ()) -> Reading:
    """`unused` are columns that the command has no need of, whatever the user ignores."""
    # Someone may be typing the table, or another command may be showing its own progress.
    with nullcontext() if path == "-" else working("Reading"):
        reading = read_file(path, **given(options) | {"ignore": [*(options.ignore or ()), *unused]}, like=like)
    tell(*reading.notes)
    return reading


def with_target(reading: Reading, target: str) -> pd.DataFrame:
    """The rows that have a target. The others are told of."""
    known = reading.frame[target].notna().to_numpy()
    if not known.any():
        raise GraphtreeError(f"The target {target!r} has no values.")
    # Labelled by line, so that a later refusal names a row as the user's editor does.
    frame = reading.frame.set_axis(pd.Index(reading.lines))
    if known.all():
        return frame
    lines = reading.lines[~known].tolist()
    where = f"{'line' if len(lines) == 1 else 'lines'} {listing(lines)}"
    tell(f"Left out {counted(len(lines))} with no {target!r}: {where}.")
    return frame[known]


def open_model(path: str) -> Tree:
    from graphtree.export.model_file import read_model

    with working("Loading"):
        return read_model(path)[0]


def typed_row(tree: Tree, words: Sequence[str], options: CellOptions) -> dict[str, object]:
    """`COLUMN=VALUE` arguments, with each value read as it would be in a file."""
    cells: dict[str, str] = {}
    for word in words:
        if "=" not in word:
            raise GraphtreeError(f"Expected COLUMN=VALUE, not {word!r}. Put quotes around one that has spaces.")
        # A name may hold the sign too.
        names = [name for name in tree.features if word.startswith(f"{name}=")]
        name = max(names, key=len, default=word.partition("=")[0])
        if name in cells:
            raise GraphtreeError(f"Column {name!r} is given twice.")
        cells[name] = word[len(name) + 1 :]
    if not cells:
        return {}
    reading = read_row(cells, like=tree, **given(options))
    tell(*reading.notes)
    return {str(name): column.tolist()[0] for name, column in reading.frame.items()}
