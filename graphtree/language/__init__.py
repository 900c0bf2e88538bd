"""The language of what people read. Errors, warnings and the names of a DataFrame's columns are always English.

As with gettext, the code holds each phrase in English, and a catalogue beside this file holds its translation:

    tr = tree.language
    tr("Leaf {leaf} predicts {label}", leaf=3, label="yes")
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Literal, get_args

from graphtree import text
from graphtree.errors import unknown

LanguageCode = Literal["en", "zh"]
LANGUAGES = get_args(LanguageCode)


def phrase(english: str) -> str:
    """Marks a phrase in a table of constants, which is translated where it is used."""
    return english


class Language:
    """English. Another language overrides the catalogue and the punctuation."""

    code = "en"
    tag = "en"  # for HTML
    comma = ", "  # between the items of a list
    semicolon = "; "
    space = " "  # between sentences

    def __call__(self, english: str, /, **values: object) -> str:
        """A phrase, with its `{names}` filled in."""
        return english.format_map(values) if values else english

    def count(self, number: float, one: str, many: str, /, **values: object) -> str:
        """A phrase in which `{n}` is that number."""
        n = text.amount(number)
        return (one if n == "1" else many).format(n=n, **values)

    def within(self, context: str, english: str) -> str:
        """A phrase, not filled in, whose translation may depend on where it stands."""
        return english

    def rows(self, weight: float) -> str:
        return self.count(weight, "{n} row", "{n} rows")

    def leaves(self, leaves: int) -> str:
        return self.count(leaves, "{n} leaf", "{n} leaves")

    def class_name(self, label: object) -> str:
        """A class's name beside figures, where a bare number would be one more figure."""
        name = text.visible(label)
        return name if any(letter.isalpha() for letter in name) else self("class {name}", name=name)

    def either(self, words: Sequence[str]) -> str:
        """`a, b or c`."""
        if len(words) < 2:
            return "".join(words)
        return self("{some} or {last}", some=self.comma.join(words[:-1]), last=words[-1])

    def all_of(self, words: Sequence[str]) -> str:
        """`a, b and c`."""
        if len(words) < 2:
            return "".join(words)
        return self("{some} and {last}", some=self.comma.join(words[:-1]), last=words[-1])

    def first_few(self, words: Sequence[str], count: int) -> str:
        """`a, b and 3 more`, from the first words of `count`."""
        some = self.comma.join(words)
        return self("{some} and {n:,} more", some=some, n=count - len(words)) if count > len(words) else some

    def sentences(self, sentences: Iterable[str]) -> str:
        return self.space.join(filter(None, sentences))

    def reads_as_condition(self, category: str) -> bool:
        """Whether a category holds what this language, beyond English, writes conditions with."""
        return False


class _Chinese(Language):
    """The terms are those of Zhou Zhihua's 《机器学习》 and Li Hang's 《统计学习方法》.

    In the folder `zh`, each phrase stands under its English, or its English plural, and keeps its {names}.
    """

    code = "zh"
    tag = "zh-CN"
    comma = "、"
    semicolon = "；"
    space = ""

    @cached_property
    def catalogue(self) -> Mapping[str, str]:
        import tomllib
        from importlib.resources import files

        parts = (tomllib.loads(part.read_text(encoding="utf-8")) for part in files(__name__).joinpath("zh").iterdir())
        return {english: chinese for part in parts for english, chinese in part.items()}

    def __call__(self, english: str, /, **values: object) -> str:
        return super().__call__(self.catalogue.get(english, english), **values)

    def count(self, number: float, one: str, many: str, /, **values: object) -> str:
        return self(many, n=text.amount(number), **values)

    def within(self, context: str, english: str) -> str:
        return self.catalogue.get(f"{context}|{english}") or self(english)

    def reads_as_condition(self, category: str) -> bool:
        return bool(re.search("、| [或且至的] |^(缺失|其他取值|缺失或其他取值|无可能的取值)$|^除 ", category))


ENGLISH = Language()


def find_language(code: object) -> Language:
    """The language that a user named."""
    if not isinstance(code, str) or code.lower() not in LANGUAGES:
        raise unknown("language", code, LANGUAGES)
    return _language(code.lower())


@cache
def _language(code: str) -> Language:
    return _Chinese() if code == "zh" else ENGLISH
