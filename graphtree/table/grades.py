"""The grades that ordered categories skip, such as G4 between G3 and G5.

They are listed, and not placed as they come, so that SQL, code and formulas can read them as any other spelling.
"""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby, product

from graphtree.table.values import Value
from graphtree.text import exact

# What counts upward in a grade: a number, or a letter by itself.
_COUNTER = re.compile(r"((?:^-)?[0-9]{1,15}(?:\.[0-9]{1,6})?|(?<![A-Za-z])[A-Za-z](?![A-Za-z]))")


def skipped_grades(categories: Sequence[Value]) -> dict[str, Value]:
    """Each grade that is not among the categories but has a place in their order, with the category before it."""
    skipped: dict[str, Value] = {}
    for _, run in groupby(categories, _pattern):
        skipped |= _skipped(list(run))
    return skipped


def _pieces(category: Value) -> list[str]:
    """Fixed text and counters, by turns."""
    return _COUNTER.split(exact(category))


def _pattern(category: Value) -> list[object]:
    pieces = _pieces(category)
    return [(piece.isupper(), piece.islower()) if place % 2 else piece for place, piece in enumerate(pieces)]


def _count(counter: str) -> Decimal:
    return Decimal(ord(counter) if counter.isalpha() else counter)


def _skipped(grades: list[Value]) -> dict[str, Value]:
    """The grades that are skipped among some that share a pattern.

    They must run upward or downward, and fill over half of their scale. S, M and L run downward by chance, and P has
    no place among them.
    """
    counters = [_pieces(grade)[1::2] for grade in grades]
    seen = {tuple(map(_count, own)): grade for own, grade in zip(counters, grades, strict=True)}
    falls = list(seen) != sorted(seen)
    if len(seen) < len(grades) or list(seen) != sorted(seen, reverse=falls):
        return {}
    columns = [*zip(*seen, strict=True)]
    for steps in ([_unit(column) for column in columns], [_common_step(column) for column in columns]):
        sizes = [int((max(column) - min(column)) / step) + 1 for column, step in zip(columns, steps, strict=True)]
        if math.prod(sizes) < 2 * len(grades):
            break
    else:
        return {}
    scales = [[min(own) + step * n for n in range(size)] for own, step, size in zip(columns, steps, sizes, strict=True)]
    spellings = [set(column) for column in zip(*counters, strict=True)]
    skipped, before, pieces = {}, grades[0], _pieces(grades[0])
    for counts in sorted(product(*scales), reverse=falls):
        if counts in seen:
            before = seen[counts]
        else:
            pieces[1::2] = map(_written, counts, spellings)
            skipped["".join(pieces)] = before
    return skipped


def _unit(counts: Sequence[Decimal]) -> Decimal:
    """1 for whole numbers, 0.1 for those of one decimal."""
    return Decimal(1).scaleb(min(int(count.as_tuple().exponent) for count in counts))


def _common_step(counts: Sequence[Decimal]) -> Decimal:
    """12 for 12, 24 and 60."""
    unit = _unit(counts)
    return unit * (math.gcd(*(int((count - counts[0]) / unit) for count in counts)) or 1)


def _written(count: Decimal, others: set[str]) -> str:
    """A counter as the others in its place are written: `04` between `03` and `05`, and `2` between `1` and `2.5`."""
    if next(iter(others)).isalpha():
        return chr(int(count))
    places = {len(other.partition(".")[2]) for other in others}
    text = f"{count:.{places.pop()}f}" if len(places) == 1 else f"{count.normalize():f}"
    return text.zfill(max((len(other) for other in others if re.match("0[0-9]", other)), default=0))
