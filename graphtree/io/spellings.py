"""Which spellings are one category, in a file and between a file and a tree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphtree.arrays import Ints
from graphtree.io.cells import PADDING, Texts, as_bytes, distinct, matching, normalised, texts
from graphtree.table import Value, spelling

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width letters, digits and signs
# Spaces, a hyphen inside a word and a closing full stop. Signs stay: `A+` is not nearly `A-`.
_SLIGHT = r"(\pL)[-_ ]+(\pL)|(\pL)[.。]$|( ) +"


def are_spelt_one_way(values: Texts) -> bool:
    """Whether no two could be alike, being ASCII letters of one case and digits."""
    letters = as_bytes(values)
    return letters.isalnum() and (letters.isupper() or letters.islower() or letters.isdigit())


def alike(values: Texts, counts: Ints) -> tuple[list[dict[int, str]], list[list[str]]]:
    """The groups of values to merge, by position and the commonest first, and near-duplicates to keep apart."""
    keys = pc.utf8_lower(normalised(values, "NFKC"))
    _, groups = distinct(pc.replace_substring_regex(keys, _SLIGHT, r"\1\2\3\4"))
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(-counts[shared], kind="stable")]
    any_case = len(shared) > 0 and _has_word(values)
    same: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    for at, word in zip(shared.tolist(), values.take(shared).to_pylist(), strict=True):
        same[groups[at], _key(word, any_case)][at] = word
    near: dict[int, list[str]] = defaultdict(list)
    for (group, _), members in same.items():
        near[group].append(next(iter(members.values())))
    return [each for each in same.values() if len(each) > 1], [each for each in near.values() if len(each) > 1]


def _has_word(values: Texts) -> bool:
    """Whether case is likely to be a slip. In a column of short codes it tends to carry meaning."""
    return bool(matching(values, r"(?s:.*\pL{3}.*)").any())


def _key(word: str, any_case: bool) -> str:
    """What a category's spellings share. They differ in spaces or in width, or are its lower, upper or title case."""
    word = " ".join(word.translate(_NARROW).split())
    lower = word.lower()
    is_usual = word in (lower.upper(), lower.capitalize(), lower.title())
    # Doubled letters are genotypes, even beside a longer word such as `unknown`.
    return lower if any_case and is_usual and not re.fullmatch(r"(?:([a-z])\1)+", lower) else word


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING))


def loosely(name: str) -> str:
    """What `Body Mass` and `body_mass` have in common."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def category_finder(categories: Sequence[Value]) -> tuple[Callable[[str], Any], Callable[[str], Any]]:
    """Two functions that find a cell's category: as it is typed, and as another spelling that only one of them has."""
    words = {category: category for category in categories if isinstance(category, str)}
    tidied = {tidy(spelling(category)): category for category in categories}
    any_case = _has_word(texts(list(words)))
    respelt: dict[str, list[str]] = defaultdict(list)
    for word in words:
        # A spreadsheet takes the zeros off `007`.
        zeros = len(word) - len(word.lstrip("0")) if word.isdecimal() else 0
        for form in {_key(tidy(word[start:]), any_case) for start in range(zeros + 1)} - {""}:
            respelt[form].append(word)
    unique = {form: found[0] for form, found in respelt.items() if len(found) == 1}
    return lambda cell: words.get(cell, tidied.get(spelling(tidy(cell)))), lambda cell: unique.get(_key(cell, any_case))
