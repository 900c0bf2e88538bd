"""The front end as one JavaScript module for either host, and the files that go with it in a browser."""

import json
from pathlib import Path

import fontpkg_arimo

from graphtree.drawing import palette
from graphtree.drawing.fonts import cjk_font
from graphtree.drawing.tree_view import asset, joined_modules, view_style

# The pictures' fixed colours, and the variables of workbench.css that stand for them in a dark theme too.
_THEMED = {
    "text[fill='{}']{{fill:var(--{})}}": {palette.INK: "ink", palette.MUTED: "muted", palette.VALIDATION: "validation"},
    ":is(rect,ellipse,circle)[fill='{}']{{fill:var(--{})}}": {
        palette.WHITE: "card",
        palette.TRACK: "line",
        palette.INK: "ink",
    },
    "[stroke='{}']{{stroke:var(--{})}}": {palette.BRANCH: "branch"},
}


def front_end(entry: str) -> str:
    """The page's script. It holds the style too, for a shadow root that keeps a notebook's own rules out."""
    themed = "".join(rule.format(*pair) for rule, colours in _THEMED.items() for pair in colours.items())
    style = view_style() + themed + asset("workbench/assets/workbench.css")
    return f"const STYLE = {json.dumps(style)};\n{joined_modules(f'workbench/assets/{entry}')}"


def browser_files() -> dict[str, tuple[bytes, str]]:
    """All that the server hands out, by name, with each one's media type. The fonts are those of the pictures."""
    arimo = Path(fontpkg_arimo.ROOT, "files")
    fonts = {
        "font-family:Arimo;font-weight:400 700": arimo / "Arimo[wght].ttf",
        "font-family:Arimo;font-weight:400 700;font-style:italic": arimo / "Arimo-Italic[wght].ttf",
        "font-family:'graphtree CJK';unicode-range:U+2E80-FFEF": cjk_font(),
    }
    faces = [(face, path) for face, path in fonts.items() if path is not None]
    rules = "".join(f"@font-face{{{face};font-display:swap;src:url(font{i})}}" for i, (face, _) in enumerate(faces))
    return {
        "": (asset("workbench/assets/index.html").encode(), "text/html"),
        "app.js": (front_end("browser.js").encode(), "text/javascript"),
        "fonts.css": (rules.encode(), "text/css"),
        **{f"font{i}": (path.read_bytes(), "font/sfnt") for i, (_, path) in enumerate(faces)},
    }
