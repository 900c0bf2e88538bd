"""Each column, sorted once, as 64-bit entries: rank, then class, then sample.

A sample is a row, or the part of one that went down a branch. A node's entries stay contiguous and in
rank order in every column, so the search for a split reads memory in order and never the table.
"""

from typing import NamedTuple

import numpy as np

from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Flags, Floats, Ints, Kernel, helper, inlined

SAMPLE_BITS = 26
SAMPLE_MASK = (1 << SAMPLE_BITS) - 1
CLASS_MASK = (1 << 11) - 1
RANK_SHIFT = SAMPLE_BITS + 11
MISSING = (1 << 26) - 1  # the highest rank

_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52


class Samples(NamedTuple):
    """What the entries leave out, by sample. An array that does not apply is empty."""

    weight: Floats  # empty if every weight is 1
    target: Floats  # regression
    # The target scaled to run from 0 to 1 in its node. As the share of a sample that belongs to the first of
    # two classes, it makes Gini gain proportional to the drop in variance: regression needs no search of its own.
    scaled: Floats


@inlined
def rank_of(entry: int) -> int:
    return entry >> RANK_SHIFT


@inlined
def class_of(entry: int) -> int:
    return (entry >> SAMPLE_BITS) & CLASS_MASK


@inlined
def sample_of(entry: int) -> int:
    return entry & SAMPLE_MASK


@inlined
def weight_of(samples: Samples, entry: int) -> float:
    return samples.weight[sample_of(entry)] if len(samples.weight) else 1.0


@inlined
def first_of_rank(entries: Ints, start: int, stop: int, rank: int) -> int:
    """The first position in `start:stop` with this rank or a higher one."""
    while start < stop:
        middle = (start + stop) >> 1
        if rank_of(entries[middle]) < rank:
            start = middle + 1
        else:
            stop = middle
    return start


@inlined
def end_of_run(entries: Ints, start: int, stop: int) -> int:
    """The position after the entries that share the rank at `start`, in time that follows their number."""
    rank, step = rank_of(entries[start]), 1
    while start + step < stop and rank_of(entries[start + step]) == rank:
        step *= 2
    return first_of_rank(entries, start + step // 2 + 1, min(start + step, stop), rank + 1)


@inlined
def tally(entries: Ints, samples: Samples, counts: Floats, classes: int) -> None:
    """Add the entries' weights to `counts`, by class."""
    if classes > 2 or classes == 1:
        for i in range(len(entries)):
            counts[class_of(entries[i])] += weight_of(samples, entries[i])
        return
    # Two classes add up in registers, and whole counts in vectors.
    total, first = float(len(entries)), 0.0
    if len(samples.weight) or len(samples.scaled):
        total = 0.0
        for i in range(len(entries)):
            entry = entries[i]
            weight = weight_of(samples, entry)
            total += weight
            first += weight * (samples.scaled[sample_of(entry)] if len(samples.scaled) else 1 - class_of(entry))
    else:
        second = 0
        for i in range(len(entries)):
            second += class_of(entries[i])
        first = total - second
    counts[0] += first
    counts[1] += total - first


@inlined
def _sort_key(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does, with one zero, and NaN last."""
    magnitude = bits & _MAGNITUDE
    if magnitude > _INFINITY:
        return _INFINITY + (1 << 51)
    return -magnitude if bits < 0 else magnitude


@Kernel
def pack_keys(
    cells: Cells, bits: Ints, columns: Ints, start: int, stop: int, row_bits: int, keys: Ints, cut_short: Flags
) -> None:
    """Write each cell's sort key with its row in place of the lowest bits, for rows `start:stop`.

    Sorting these integers is several times faster than an argsort. `cut_short` marks the columns that lost bits.
    """
    row_mask = (1 << row_bits) - 1
    for block in range(start, stop, 256):  # A block of a row-major table stays in cache across the columns.
        for place, column in enumerate(columns):
            lost, packed = 0, keys[place, block : min(block + 256, stop)]
            for i in range(len(packed)):
                key = _sort_key(bits[np.uint64((block + i) * cells.row_step + column * cells.column_step)])
                lost |= key & row_mask
                packed[i] = (key & ~row_mask) | (block + i)
            if lost:
                cut_short[place] = True


@Kernel
def rank_keys(
    cells: Cells, bits: Ints, column: int, row_bits: int, keys: Ints, cut_short: bool, coded: bool, labels: Ints
) -> None:
    """Turn one column's sorted keys into entries. The rank of a `coded` column is its category's code."""
    row_mask = (1 << row_bits) - 1
    rank, start = -1, 0
    while start < len(keys):
        head, stop = keys[start] >> row_bits, start + 1
        while stop < len(keys) and keys[stop] >> row_bits == head:
            stop += 1
        missing = head > _INFINITY >> row_bits
        run = keys[start:stop]
        if cut_short and len(run) > 1:  # The bits that were dropped order this run.
            for i in range(len(run)):
                row = run[i] & row_mask
                key = _sort_key(bits[row * cells.row_step + column * cells.column_step])
                run[i] = (key & row_mask) << row_bits | row
            sort_in_place(run)
        previous = ~run[0] >> row_bits
        for i in range(len(run)):
            row = run[i] & row_mask
            if run[i] >> row_bits != previous:
                previous = run[i] >> row_bits
                rank = MISSING if missing else int(cell(cells, row, column)) if coded else rank + 1
            run[i] = rank << RANK_SHIFT | int(labels[row]) << SAMPLE_BITS | row
        start = stop


@helper
def sort_in_place(keys: Ints) -> None:
    """Heapsort: Numba's own sort allocates, and takes seconds to compile."""
    ordered = 1
    while ordered < len(keys) and keys[ordered - 1] <= keys[ordered]:
        ordered += 1
    unheaped, size = len(keys) // 2, len(keys)
    while ordered < len(keys) and size > 1:
        if unheaped:
            unheaped -= 1
        else:
            size -= 1
            keys[0], keys[size] = keys[size], keys[0]
        parent = unheaped
        while 2 * parent + 1 < size:
            child = 2 * parent + 1
            child += child + 1 < size and keys[child + 1] > keys[child]
            if keys[parent] >= keys[child]:
                break
            keys[parent], keys[child] = keys[child], keys[parent]
            parent = child
