"""Values as people read them. Every printout, rule and picture spells them this way."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def exact(value: object) -> str:
    """A threshold, category or class in full: the text reads back as the value used."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def quoted(text: str) -> str:
    """Text in double quotes, as in a CSV file, with the characters that leave no mark spelt out."""
    seen = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    return '"' + seen.replace('"', '""') + '"'


def is_plain(text: str) -> bool:
    """Whether a reader can see where this text starts and ends."""
    return bool(text) and text == text.strip().strip("\u200b\u200c\u200d\u2060\ufeff")


def visible(value: object) -> str:
    """A user's value, in quotes if it would otherwise be unseen or look like its neighbour."""
    text = printable(exact(value))
    return text if is_plain(text) else quoted(text)


def shortened(text: str, most: int = 400) -> str:
    """Text cut to so many characters: by default, about as many as a picture's label can hold."""
    return text if len(text) <= most else text[: most - 1] + "…"


def brief(value: object) -> str:
    """A user's value, short enough for a list of several."""
    return shortened(visible(value), 20)


def rounded(number: float) -> str:
    """A mean or score to four significant digits, keeping all the whole ones."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def amount(weight: float) -> str:
    """A number of rows, which is fractional where rows were weighted or divided."""
    return f"{weight:.2g}" if weight < 0.1 else f"{weight:,.2f}".rstrip("0").rstrip(".")


def counted(weight: float, noun: str = "row", plural: str | None = None) -> str:
    """`1 row`, `2.5 rows`, `8 leaves`."""
    number = amount(weight)
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """A share that reads 0% or 100% only when it is."""
    if share <= 0 or share >= 1 - 1e-12:
        return f"{share:.0%}"
    finest = max(decimals, 1)
    step = 10 ** -(finest + 2)
    if share < step:
        return f"<{step:.{finest}%}"
    if share > 1 - step:
        return f">{1 - step:.{finest}%}"
    return f"{share:.{decimals if 0.01 <= share <= 0.99 else finest}%}"


def rate_decimals(groups: Iterable[Iterable[float]], overall: float) -> int:
    """The decimals of a per cent that tell apart the rates within each group. `overall` is the event's own rate.

    A rare event starts with more. At most two are added to that, as among many leaves some rates are always close.
    """
    rarity = min(overall, 1 - overall)
    least = 0 if not 0 < rarity < 0.1 else 1 if rarity >= 0.01 else 2
    different = [{round(rate, 9) for rate in group if rate == rate} for group in groups]
    for decimals in (least, least + 1):
        if all(len({percent(rate, decimals) for rate in rates}) == len(rates) for rates in different):
            return decimals
    return least + 2


def with_article(noun: str) -> str:
    """One of our own nouns, after "a" or "an"."""
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


def either(words: Sequence[str]) -> str:
    """`a, b or c`."""
    return f"{', '.join(words[:-1])} or {words[-1]}" if len(words) > 1 else "".join(words)


def first_few(words: Sequence[str], count: int) -> str:
    """`a, b and 3 more`, from the first words of `count`."""
    return ", ".join(words) + (f" and {count - len(words):,} more" if count > len(words) else "")


def printable(text: str) -> str:
    """Spell out control characters, which would steer a terminal or break a markup file."""
    return _CONTROL.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def p_text(p_value: float) -> str:
    """`p = 0.004` or `p < 0.001`."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
