"""`fit` on Parquet files that need not fit in memory."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.cli.inputs import as_classes, choose_target, ignored_columns, task_of
from graphtree.cli.options import FileOptions, TargetOptions, given, refuse_unused
from graphtree.cli.process import tidying_up
from graphtree.cli.terminal import tell, working
from graphtree.distributed.partitions import Partitions, connected, require_dask
from graphtree.distributed.predicting import scored_on_dask
from graphtree.distributed.training import check_settings, fit_on_dask
from graphtree.errors import GraphtreeError, listing
from graphtree.files import expanded
from graphtree.io.declared import PARQUET_OPTIONS, with_plain_types
from graphtree.io.spellings import tidy
from graphtree.learning.held_out_score import Plan, Validation
from graphtree.learning.settings import Settings
from graphtree.limits import MAX_CLASSES
from graphtree.table import as_frame, find_column
from graphtree.text import counted, exact
from graphtree.tree import ROOT, Tree, recorded_tally

_PLAN = Plan(folds=5, rounds=1)
_PARTITION_BYTES = 64 * 2**20  # unpacked. A worker holds several partitions at once, and copies of each.


@dataclass(frozen=True)
class DaskTrainingData:
    table: Any  # a Dask DataFrame, with the target
    target: str
    task: str
    settings: Settings
    weight: str | None = None  # a column
    ignored: Sequence[str] = ()

    def fit(self) -> Tree:
        X, y = self.table.drop(columns=self.target), self.table[self.target]
        tree = fit_on_dask(X, y, {"sample_weight": self.weight}, self.task, self.settings)
        graph = tree.copy_graph()
        graph.graph |= {"ignored": list(self.ignored)} if self.ignored else {}
        return Tree.of(graph)

    def validate(self, tree: Tree) -> Validation | None:
        """Fit again without a fifth of the rows, and score on those. None if there are too few."""
        seed = self.settings.random_state or 0
        rest, held = (self.table.map_partitions(_share, seed, held, meta=self.table._meta) for held in (False, True))
        if not 0 < len(held) < (tree.node(ROOT).rows or 0):
            return None
        other = replace(self, table=rest).fit()
        scored = scored_on_dask(other, held, held[self.target], None if self.weight is None else held[self.weight])
        return Validation.of(_PLAN, other, scored, recorded_tally(other, [ROOT]).sums[0])


def _share(part: pd.DataFrame, seed: int, held: bool, partition_info: Any = None) -> pd.DataFrame:
    folds = np.random.default_rng([seed, partition_info["number"]]).integers(_PLAN.folds, size=len(part))
    return part.loc[(folds == 0) == held]  # type: ignore[no-any-return]


@contextmanager
def dask_training_data(
    path: str, goal: TargetOptions, settings: Settings, options: FileOptions, scheduler: str | None
) -> Iterator[DaskTrainingData]:
    """The files, with a cluster to learn them on."""
    refuse_unused("a single file, and no --scheduler", **given(replace(options, ignore=None)))
    refuse_unused(
        "a single file, and no --scheduler", **given(replace(goal, target=None, regression=None, weight=None))
    )
    check_settings(settings, "classification")
    require_dask()
    import dask.config

    try:
        # Dask would otherwise turn dates and decimals into text.
        with dask.config.set({"dataframe.convert-string": False}):
            table = _open(path)
            ignored = ignored_columns(goal, options)
            table = table.drop(columns=[find_column(name, list(table.columns)) for name in ignored])
            if len(names := list(table.columns)) < 2:
                raise GraphtreeError(f"A tree needs a target and another column, but has {listing(names) or 'none'}.")
            tell(f"Found {len(names) + len(ignored):,} columns in {path}.")
            target = choose_target(goal, names, ignored)
            with tidying_up(), connected(scheduler, settings.n_jobs):
                training = _training_data(table, target, goal.regression, settings)
                yield replace(training, weight=goal.weight and tidy(goal.weight), ignored=ignored)
    except (pa.ArrowException, OSError) as error:
        raise GraphtreeError(f"Cannot read {path!r} as Parquet: {error}") from error


def _open(path: str) -> Any:
    """Arrow reads each partition as `read_table` would. Dask's own reader cannot be told how to read INT96 times."""
    import dask.dataframe as dd
    from pyarrow import dataset

    try:
        system, files = _files(path)
        form = dataset.ParquetFileFormat(**PARQUET_OPTIONS)
        found = dataset.dataset(files, filesystem=system, format=form, partitioning="hive")
        pieces = [piece for file in found.get_fragments() for piece in _pieces(file)]
    except GraphtreeError:
        raise
    except (ValueError, ImportError) as error:
        raise GraphtreeError(f"Cannot read {path!r} as Parquet: {error.__cause__ or error}") from error
    names = [name for name in found.schema.names if not re.fullmatch(r"__(index_level_\d+|null_dask_index)__", name)]
    # Folders such as year=2024 are a column of categories.
    keys = [dataset.get_partition_keys(piece.partition_expression) for piece in pieces]
    folders = {name: sorted({each.get(name) for each in keys} - {None}) for name in keys[0]}
    meta = _partition(pieces[0].subset(row_group_ids=[]), folders, names)
    table = dd.from_map(_partition, pieces, args=[folders], columns=names, meta=meta, enforce_metadata=False)  # type: ignore[no-untyped-call]
    # As other commands will read the names.
    table = table.rename(columns={name: tidy(name) for name in names})
    frame = as_frame(table._meta)
    frame.check_distinct(frame.names)
    return table


def _files(path: str) -> tuple[Any, list[str]]:
    """The file system, and the Parquet files that a folder, a pattern or a file's name stands for."""
    import fsspec
    from dask.utils import natural_sort_key

    system, source = fsspec.url_to_fs(path if "://" in path else str(expanded(path).absolute()))
    if system.isfile(source):
        return system, [source]
    matches = [source] if system.isdir(source) else system.glob(source)
    files = {file for match in matches for file in system.find(match) if file.endswith((".parquet", ".parq", ".pq"))}
    if not files:
        raise GraphtreeError(f"Found no Parquet files in {path!r}. Their names must end in .parquet, .parq or .pq.")
    return system, sorted(files, key=natural_sort_key)


def _pieces(file: Any) -> list[Any]:
    """A file's row groups, in runs of about a partition's size."""
    runs: list[list[int]] = [[]]
    size = 0
    for group in file.row_groups:
        if size and size + group.total_byte_size > _PARTITION_BYTES:
            runs.append([])
            size = 0
        runs[-1].append(group.id)
        size += group.total_byte_size
    return [file.subset(row_group_ids=run) for run in runs]


def _partition(piece: Any, folders: dict[str, list[Any]], columns: list[str] | None = None) -> pd.DataFrame:
    """Dask passes the `columns` that a step needs."""
    from pyarrow import dataset

    assert columns is not None
    keys = dataset.get_partition_keys(piece.partition_expression)
    stored = [name for name in columns if name not in folders]
    if absent := [name for name in stored if name not in piece.physical_schema.names]:
        raise GraphtreeError(f"{piece.path!r} lacks column {listing(absent)}, which the first file has.")
    frame = with_plain_types(piece.to_table(columns=stored), piece.metadata.schema).to_pandas(ignore_metadata=True)
    for name, values in folders.items():
        frame[name] = pd.Categorical([keys.get(name)], values).repeat(len(frame))
    return pd.DataFrame(frame[columns])


def _training_data(table: Any, target: str, regression: bool | None, settings: Settings) -> DaskTrainingData:
    with working("Reading the target"):
        rows, known, values = Partitions[Any](table[target].to_delayed()).map(_targets).reduce(_merge_targets)
    if not known:
        raise GraphtreeError(f"The target {target!r} has no values.")
    tell(f"Read {counted(rows)} in {counted(table.npartitions, 'partition')}.")
    if known < rows:
        tell(f"Left out {counted(rows - known)} with no {target!r}.")
        table = table.dropna(subset=[target])
    if regression is None and len(values) > MAX_CLASSES and values.dtype.kind in "if":
        tell(f"{target!r} holds over {MAX_CLASSES:,} different numbers, so this is a regression tree.")
        regression = True
    task = task_of(values, known, regression)
    if task == "classification" and values.dtype.kind == "f":
        column = table[target]
        whole = as_classes(values).dtype.kind == "i"
        table = table.assign(**{target: column.astype("int64") if whole else column.map(exact, meta=(target, object))})
    features = [name for name in table.columns if name != target]
    categorical = [find_column(tidy(name), features) for name in settings.categorical_features or ()] or None
    return DaskTrainingData(table, target, task, replace(settings, categorical_features=categorical))


def _targets(y: "pd.Series[Any]") -> "tuple[int, int, pd.Series[Any]]":
    """How many rows there are, how many have a target, and its different values: all, or too many for classes."""
    return len(y), int(y.count()), y.dropna().drop_duplicates().iloc[: MAX_CLASSES + 1].copy()


def _merge_targets(parts: "list[tuple[int, int, pd.Series[Any]]]") -> "tuple[int, int, pd.Series[Any]]":
    rows, known, values = zip(*parts, strict=True)
    return sum(rows), sum(known), _targets(pd.concat([each for each in values if len(each)] or values))[2]
