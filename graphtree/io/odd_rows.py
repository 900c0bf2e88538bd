"""Rows that may not be data: units, totals, footnotes and a second header."""

import functools
from collections.abc import Iterator

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, listing
from graphtree.io.cells import ERRORS, FIGURES, MARKERS, Column, among, matching, texts
from graphtree.io.layout import Body
from graphtree.io.numbers import any_numbers
from graphtree.io.options import Options, option, quoted

_SURE_TOTAL = r"(?i:grand total|sub[- ]?total|gesamtsumme|[合总總小共] *[计計])[:：]?"
_TOTAL = rf"{_SURE_TOTAL}|(?i:totals?|totale|sum|summe|gesamt|总和|汇总|합계|итого)[:：]?"
# These are also ordinary categories, so only the arithmetic gives them away.
_SUMMARY = rf"{_TOTAL}|(?i:average|avg|mean|平均值?|均值|total .*|.* total|.*汇总)[:：]?"
_FOOTNOTE = r"(?i:sources?|notes?|注|备注|说明|数据来源|资料来源|制表人?) ?[:：].*|```"
_ENDS = 5  # how many rows at the bottom may be summaries


def check_rows(body: Body, options: Options) -> None:
    _check_for_later_header(body, options)
    for finder in (_second_headers, _units, _footnotes, _totals):
        found = [(row, what) for row, what in finder(body, options) if body.lines[row] not in options.keep_rows]
        if found:
            row, what = found[0]
            lines = [int(body.lines[each]) for each, _ in found[:20]]
            cells = [quoted(cell) for column in body.columns if (cell := column.cell(row))]
            raise GraphtreeError(
                f"{body.place(row).capitalize()} looks like {what}: {', '.join(cells[:5])}. "
                f"Leave it out with {option('skip_rows', lines)}. "
                f"If it is data, pass {option('keep_rows', lines)}."
            )


def _used(body: Body, options: Options) -> list[Column]:
    return [column for name, column in zip(body.names, body.columns, strict=True) if options.uses(name)]


def _second_headers(body: Body, options: Options) -> Iterator[tuple[int, str]]:
    """Rows that repeat the header, as joining two files leaves them."""
    rows = np.arange(len(body.lines) if len(body.columns) > 1 else 0)
    for cell, column in zip(body.header, body.columns, strict=True):
        rows = rows[column.take(rows).holds([cell.strip()])] if len(rows) else rows
    return ((row, "the header again") for row in rows.tolist())


def _check_for_later_header(body: Body, options: Options) -> None:
    """Notes as wide as the table pass for its header. The true one is the last row of words above the numbers."""
    top = [] if options.header_line is not None else _top(body, options)
    for column in top:
        if matching(column.text, r".*\d.*")[2:].any() and not column.cell(0)[:1].isdigit():
            is_number = ~np.isnan(any_numbers(column))
            row = int(is_number.argmax()) - 1
            heads_numbers = 0 < row < is_number.sum() > 0.8 * column.filled[row + 1 :].sum()
            names = [each.cell(row) for each in top if heads_numbers and each.holds([each.cell(row)]).sum() == 1]
            if sum(name[:1].isalpha() and name not in MARKERS for name in names) == len(top):
                raise GraphtreeError(
                    f"{body.place(row).capitalize()} looks like the column names: {listing(names, 5)}. "
                    f"Say where they are, as in {option('header_line', int(body.lines[row]))}."
                )


def _top(body: Body, options: Options) -> list[Column]:
    """The first rows of each column. Nothing if one starts with a bare number, as then its first row is data."""
    if any(not np.isnan(bare.values[0]) for bare in body.bare.values()):
        return []
    return [column.take(np.arange(min(30, len(body.lines)))) for column in _used(body, options)]


def _units(body: Body, options: Options) -> Iterator[tuple[int, str]]:
    """A first row with words above the columns of numbers, or with nothing but words in brackets."""
    top = _top(body, options)
    if len(body.lines) < 3 or not top:
        return
    first = texts([column.cell(0) for column in top])
    said = matching(first, "(?s:.+)") & ~among(first, [*ERRORS, *MARKERS])
    in_brackets = matching(first, r"[(\[（][^\d].*[)\]）]")
    words = 0
    for column, is_said in zip(top, said, strict=True):
        if is_said and matching(column.text[1:], r".*\d.*").any():
            is_number = ~np.isnan(any_numbers(column))
            if is_number[0]:
                return
            recurs = among(column.text[1:], [column.cell(0)]).any()
            words += not recurs and is_number[1:].sum() > 0.8 * column.filled[1:].sum()
    only_these = words == said.sum() and 2 * said.sum() <= len(top) + 1 and len(top) > 1
    bracketed = said.sum() > 1 and in_brackets[said].all()
    bracketed = bracketed and not any(matching(column.text[1:], r"[(\[（].*").any() for column in top)
    if words > 1 or (words and (only_these or in_brackets.any())) or bracketed:
        line = int(body.lines[0])
        yield 0, f"a row of units, or of column names (for which pass {option('header_line', line)})"


def _footnotes(body: Body, options: Options) -> Iterator[tuple[int, str]]:
    """Last rows with a first cell alone, which are set apart or say what they are."""
    start = end = len(body.lines)
    while start > max(end - 2 * _ENDS, 1) and not any(column.cell(start - 1) for column in body.columns[1:]):
        start -= 1
    if start == end or len(body.columns) == 1 or not any(column.cell(start - 1) for column in body.columns[1:]):
        return
    first = body.columns[0]
    apart = False
    for row in range(start, end):
        is_new = first.holds([first.cell(row)]).sum() == 1 and not matching(first.text[row : row + 1], r"[-+\d.,]+")[0]
        after_gap = body.lines[row] > body.lines[row - 1] + 1 and len(body.columns) > 2
        apart = apart or matching(first.text[row : row + 1], _FOOTNOTE)[0] or (after_gap and is_new)
        if apart:
            yield row, "a note below the table"


def _totals(body: Body, options: Options) -> Iterator[tuple[int, str]]:
    count = len(body.lines)
    if count < 3:
        return
    columns = _used(body, options)
    numbers = functools.cache(lambda at: any_numbers(columns[at]))  # A column is read only when a row is in doubt.
    ends = np.unique([0, *range(max(count - _ENDS, 0), count)])
    found: set[int] = set()
    for at, (name, column) in enumerate(zip(body.names, body.columns, strict=True)):
        if at in body.bare:
            continue
        # Subtotals are labelled in the first column.
        rows = np.arange(count) if at == 0 and not column.has_only(FIGURES) else ends
        if not len(rows := rows[matching(column.take(rows).text, _SUMMARY)]):
            continue
        sure, likely = (matching(column.take(rows).text, label) for label in (_SURE_TOTAL, _TOTAL))
        is_alone = column.holds([column.cell(rows[-1])]).sum() == 1
        for place, row in enumerate(rows[:200].tolist()):
            with_digits = [numbers(k) for k, each in enumerate(columns) if any(map(str.isdigit, each.cell(row)))]
            figures = [each for each in with_digits if np.isfinite(each[row])]
            closes = is_alone and likely[place] and row == count - 1 and figures
            by_label = options.uses(name) and (closes or (sure[place] and at == 0))
            if by_label or ((likely[place] or is_alone) and _adds_up(figures, row, rows)):
                found.add(row)
    for row in sorted(found) or [count - 1] * _is_bare_total(columns, count - 1):
        yield row, "a totals row"


def _adds_up(columns: list[Floats], row: int, labelled: Ints) -> bool:
    """Whether most of a row's numbers are the sum or mean of the others, or the sum since the last label."""
    start = max(labelled[labelled < row], default=-1) + 1
    hits = 0
    for numbers in columns:
        own, others = numbers[row], np.delete(numbers, labelled)
        hits += _is_close(own, others) or _is_close(own, others, mean=True) or _is_close(own, numbers[start:row])
    return 2 * hits > len(columns)


def _is_bare_total(columns: list[Column], row: int) -> bool:
    """Whether a row has no label, and its every cell is the sum of those above."""
    sums = 0
    for column in (column for column in columns if row >= 4 and column.cell(row)):
        if not column.cell(row)[-1].isdigit() or not _is_close((numbers := any_numbers(column))[row], numbers[:row]):
            return False
        sums += 1
    return len(columns) > 1 and sums > (row < 10)


def _is_close(number: float, others: Floats, mean: bool = False) -> bool:
    others = others[np.isfinite(others)]
    if np.count_nonzero(others) < 2 or not number or others.min() == others.max() == number:
        return False
    with np.errstate(all="ignore"):
        return bool(np.isclose(number, others.mean() if mean else others.sum(), rtol=1e-3, atol=0))
