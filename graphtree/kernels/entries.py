"""Each column, sorted once, as 64-bit entries: rank, then class, then sample.

A sample is a row, or the part of one that went down a branch. A node's entries stay contiguous and in
rank order in every column, so the search for a split reads memory in order and never the table.
"""

from typing import Annotated, NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Int16s, Ints, Ints2D, Layout
from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Kernel, helper, inlined

SAMPLE_BITS = 26
SAMPLE_MASK = (1 << SAMPLE_BITS) - 1
CLASS_MASK = (1 << 11) - 1
RANK_SHIFT = SAMPLE_BITS + 11
MISSING = (1 << 26) - 1  # the highest rank

_BLOCK = 256  # keys
_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52


class Samples(NamedTuple):
    """What the entries leave out, by sample. An array that does not apply is empty."""

    weight: Floats  # empty if every weight is 1
    target: Floats  # regression
    # The target scaled to run from 0 to 1 in its node. As the share of a sample that belongs to the first of
    # two classes, it makes Gini gain proportional to the drop in variance: regression needs no search of its own.
    # Without a target, it is a soft label: that share itself.
    scaled: Floats
    observations: Floats = np.empty(0)  # what the least size of a leaf counts, if that is not the weight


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
def size_of(samples: Samples, entry: int) -> float:
    """What an entry counts toward the least size of a leaf."""
    return samples.observations[sample_of(entry)] if len(samples.observations) else weight_of(samples, entry)


@helper
def total_size(samples: Samples, entries: Ints) -> float:
    size = 0.0
    for i in range(len(entries)):
        size += size_of(samples, entries[i])
    return size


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
    rank = rank_of(entries[start])
    step = 1
    while start + step < stop and rank_of(entries[start + step]) == rank:
        step *= 2
    return first_of_rank(entries, start + step // 2 + 1, min(start + step, stop), rank + 1)


@inlined
def add_class_weights(entries: Ints, samples: Samples, counts: Floats, classes: int) -> None:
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


class KeyLayout(NamedTuple):
    """Sorting integers is several times faster than an argsort, so a cell's key carries its class and row.

    They take the place of its lowest bits.
    """

    bits: Annotated[Ints, Layout("int64", readonly=True)]  # the table's floats, read as integers
    labels: Int16s  # by row
    row_bits: int
    low_bits: int  # of class and row together


@Kernel
def pack_keys(
    cells: Cells, layout: KeyLayout, columns: Ints, places: Ints, rows: tuple[int, int], keys: Ints2D, cut_short: Flags
) -> None:
    """Write the keys of a range of rows, in these `places` of `columns`. `cut_short` marks those that lost bits."""
    low_mask = (1 << layout.low_bits) - 1
    for block in range(rows[0], rows[1], _BLOCK):  # A block of a row-major table stays in cache across the columns.
        for place in places:
            column = columns[place]
            lost = 0
            packed = keys[place, block : min(block + _BLOCK, rows[1])]
            labels = layout.labels[block:]
            for i in range(len(packed)):  # Gathered first, so that the rest runs in vectors.
                packed[i] = layout.bits[np.uint64((block + i) * cells.row_step + column * cells.column_step)]
            for i in range(len(packed)):
                key = _sort_key(packed[i])
                lost |= key & low_mask
                packed[i] = (key & ~low_mask) | int(labels[i]) << layout.row_bits | (block + i)
            if lost:
                cut_short[place] = True


@Kernel
def rank_keys(cells: Cells, layout: KeyLayout, column: int, keys: Ints, cut_short: bool, coded: bool) -> None:
    """Turn one column's sorted keys into entries. The rank of a `coded` column is its category's code."""
    row_bits, low_bits = layout.row_bits, layout.low_bits
    row_mask, low_mask = (1 << row_bits) - 1, (1 << low_bits) - 1
    rank, previous, done = -1, ~keys[0] >> low_bits, 0
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK + 1]  # with the key after it
        if not coded and done <= start and block[0] >> low_bits != previous and _all_differ(block, low_bits):
            previous, done = block[-2] >> low_bits, start + len(block) - 1
            for i in range(len(block) - 1):
                label = (block[i] & low_mask) >> row_bits
                block[i] = (rank + 1 + i) << RANK_SHIFT | label << SAMPLE_BITS | block[i] & row_mask
            rank += len(block) - 1
        for i in range(max(start, done), min(start + _BLOCK, len(keys))):
            if i < done:
                continue
            head, row, label = keys[i] >> low_bits, keys[i] & row_mask, (keys[i] & low_mask) >> row_bits
            if head > _INFINITY >> low_bits:
                rank = MISSING
            elif cut_short and i + 1 < len(keys) and keys[i + 1] >> low_bits == head:
                done = i + 2
                while done < len(keys) and keys[done] >> low_bits == head:
                    done += 1
                rank = _rank_by_lost_bits(cells, layout, column, keys[i:done], coded, rank)
                continue
            elif head != previous:
                rank, previous = int(cell(cells, row, column)) if coded else rank + 1, head
            keys[i] = rank << RANK_SHIFT | label << SAMPLE_BITS | row


@inlined
def _all_differ(keys: Ints, low_bits: int) -> bool:
    """Whether sorted keys have no value missing or met twice, so that their ranks can be written in vectors."""
    equal = 0
    for i in range(len(keys) - 1):
        equal += keys[i] >> low_bits == keys[1:][i] >> low_bits
    return len(keys) > 1 and not equal and keys[-1] >> low_bits <= _INFINITY >> low_bits


@Kernel
def sort_by_counting(
    cells: Cells, labels: Int16s, column: int, lowest: float, coded: bool, places: Ints2D, entries: Ints
) -> bool:
    """The same entries as keys would give, for whole numbers from `lowest` up. Returns False if it meets another.

    `places` are zeros, by value and class, with one more row for the missing ones.
    """
    missing = len(places) - 1
    for row in range(len(entries)):
        value = cell(cells, row, column)
        step = value - lowest
        if value == value and not (0 <= step < missing and lowest + int(step) == value):
            return False
        places[np.uint64(int(step) if value == value else missing), np.uint64(labels[row])] += 1
    # Each count becomes the entry's rank and class, with the position to write at in place of the sample.
    rank = position = 0
    for step in range(len(places)):
        first = position
        for label in range(places.shape[1]):
            count = places[step, label]
            given = MISSING if step == missing else step if coded else rank
            places[step, label] = given << RANK_SHIFT | label << SAMPLE_BITS | position
            position += count
        rank += position > first
    for row in range(len(entries)):
        value = cell(cells, row, column)
        at = np.uint64(int(value - lowest) if value == value else missing), np.uint64(labels[row])
        entries[np.uint64(sample_of(places[at]))] = places[at] & ~SAMPLE_MASK | row
        places[at] += 1
    return True


@helper
def _rank_by_lost_bits(cells: Cells, layout: KeyLayout, column: int, keys: Ints, coded: bool, rank: int) -> int:
    """Rank keys that agree in all the bits they kept. Returns the last rank given."""
    row_bits = layout.row_bits
    row_mask = (1 << layout.row_bits) - 1
    previous = -1
    for i in range(len(keys)):
        row = keys[i] & row_mask
        key = _sort_key(layout.bits[row * cells.row_step + column * cells.column_step])
        keys[i] = (key & ((1 << layout.low_bits) - 1)) << row_bits | row
    lost = 0
    for i in range(len(keys)):
        lost |= (keys[i] ^ keys[0]) >> row_bits
    if lost:
        sort_in_place(keys)
    for i in range(len(keys)):
        row = keys[i] & row_mask
        if keys[i] >> row_bits != previous:
            rank, previous = int(cell(cells, row, column)) if coded else rank + 1, keys[i] >> row_bits
        keys[i] = rank << RANK_SHIFT | int(layout.labels[row]) << SAMPLE_BITS | row
    return rank


@helper
def sort_in_place(keys: Ints) -> None:
    """Heapsort: Numba's own sort allocates, and takes seconds to compile."""
    unheaped, size = len(keys) // 2, len(keys)
    while size > 1:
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
