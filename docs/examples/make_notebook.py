"""Remakes tutorial.zh.ipynb from the Chinese tutorial: `python docs/examples/make_notebook.py`."""

import json
import re
from pathlib import Path

HERE = Path(__file__).parent


def cells(page):
    """The notebook sits beside the tables, and shows its own outputs, tables and pictures."""
    page = re.sub(r"^```text\n.*?^```\n|^(!\[|\|)[^\n]*\n", "", page, flags=re.MULTILINE | re.DOTALL)
    page = re.sub(r"^本教程的代码.*\n", "", page, flags=re.MULTILINE).replace("docs/examples/", "")
    for place, text in enumerate(re.split(r"^```python\n(.*?)^```\n", page, flags=re.MULTILINE | re.DOTALL)):
        if place % 2:
            cell = {"cell_type": "code", "execution_count": None, "outputs": []}
            text = re.sub(r'\.draw\("[^"]*"(, )?', ".draw(", text)
        else:
            cell = {"cell_type": "markdown"}
            text = re.sub(r"\n{3,}", "\n\n", re.sub(r"\]\((?!https?:)", "](../", text))
        if text.strip():
            yield cell | {"id": f"cell-{place}", "metadata": {}, "source": text.strip().splitlines(keepends=True)}


def notebook():
    return {
        "cells": list(cells((HERE.parent / "tutorial.zh.md").read_text("utf-8"))),
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


if __name__ == "__main__":
    (HERE / "tutorial.zh.ipynb").write_text(json.dumps(notebook(), ensure_ascii=False, indent=1) + "\n", "utf-8")
