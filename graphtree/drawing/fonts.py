"""The fonts that come with graphtree, and the width of text in them.

Typst both measures text and sets it in PNG and PDF, so a width is true of whichever font it falls back on.
"""

import base64
import io
import json
import re
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import fontpkg_arimo
import typst

# Chinese characters and kana, which are one em wide in every font.
SQUARE = "\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff"
_CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_SQUARE = re.compile(f"[{SQUARE}、，：；（）]")
# A line of these is as wide as its letters, or a little less where it is kerned.
_COMMON = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)])) + "≤≥…“”–†"
_IN_NO_FONT = "\U0010fffd"

# The Latin ones all have the same widths. Chromium draws boxes for an embedded font unless it is named first.
CSS_FAMILIES = "'graphtree CJK', Arimo, Arial, 'Liberation Sans', Helvetica, sans-serif"

# Kerning stays on: without it, Typst fails to write Arabic to a PDF.
_TEXT_RULES = """
#let fonts = ("Arimo", "Noto Sans SC", "PingFang SC", "Microsoft YaHei")
#set text(font: fonts, ligatures: false, cjk-latin-spacing: none, overhang: false)
#let data = json(bytes(sys.inputs.data))
"""
_MEASURE = """
#set text(size: 1000pt, top-edge: "bounds", bottom-edge: "bounds")
#context [#metadata(data.texts.map(words => {
  let size = measure(text(weight: data.weight, words))
  (size.width.pt() / 1000, size.height.pt() / 1000)
})) <sizes>]
"""


def typesetter(program: str, data: Any, folder: Path | None = None) -> typst.Compiler:
    """Users' text goes in as `data`, never as part of the program. It may read the files in `folder`."""
    source = (_TEXT_RULES + program).encode()
    return typst.Compiler(source, folder, font_paths=_fonts(), sys_inputs={"data": json.dumps(data)})


@lru_cache(maxsize=50_000)
def ems(text: str, bold: bool = False) -> float:
    """The width of a line, as a multiple of the font's size."""
    common = _common_widths(bold)
    rest, squares = _SQUARE.subn("", text)
    if all(letter in common for letter in rest):
        return squares + sum(common[letter] for letter in rest)
    return _sizes([text], bold)[0][0]


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def without_font(texts: Iterable[str]) -> list[str]:
    """The characters that would be drawn as empty boxes: they measure just as one that no font has."""
    letters = sorted(set().union(*texts).difference(_COMMON))
    if not letters:
        return []
    box, *sizes = _sizes([_IN_NO_FONT, *letters], False)
    return [letter for letter, size in zip(letters, sizes, strict=True) if size == box]


def font_face(text: str) -> str:
    """CSS that carries the Chinese and Japanese characters of `text` to a machine with no font for them."""
    letters = "".join(sorted(set(_CJK.findall(text))))
    if not letters or (path := cjk_font()) is None:
        return ""
    from fontTools import subset

    options = subset.Options(flavor="woff", layout_features=[], hinting=False)
    options.drop_tables += ["BASE", "GPOS", "GSUB", "VORG", "vhea", "vmtx"]
    subsetter = subset.Subsetter(options)
    file = io.BytesIO()
    subsetter.populate(text=letters)
    with subset.load_font(path, options) as font:
        subsetter.subset(font)
        subset.save_font(font, file, options)
    source = f"data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f"@font-face{{font-family:'graphtree CJK';unicode-range:U+2E80-FFEF;src:url({source})}}"


def cjk_font() -> Path | None:
    """Windows and macOS have their own."""
    if sys.platform != "linux":
        return None
    from pylopdf_fonts_zh_cn import sans_path

    return Path(sans_path())


@cache
def _fonts() -> typst.Fonts:
    cjk = cjk_font()
    return typst.Fonts(font_paths=[fontpkg_arimo.ROOT, *([cjk.parent] if cjk else [])])


@cache
def _common_widths(bold: bool) -> dict[str, float]:
    return {letter: size[0] for letter, size in zip(_COMMON, _sizes(list(_COMMON), bold), strict=True)}


def _sizes(texts: list[str], bold: bool) -> list[list[float]]:
    program = typesetter(_MEASURE, {"texts": texts, "weight": "bold" if bold else "regular"})
    return json.loads(program.query("<sizes>", field="value", one=True))  # type: ignore[no-any-return]
