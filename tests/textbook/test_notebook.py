"""The Chinese tutorial's notebook is the tutorial, and runs in Jupyter's kernel."""

import base64
import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
NOTEBOOK = EXAMPLES / "tutorial.zh.ipynb"


def values(cells):
    texts = [re.sub(r"^(NaN|None)$|\\", "", cell.strip()) for cell in cells]
    return [float(text) if re.fullmatch(r"[\d.]+", text) else text for text in texts]


def test_it_is_up_to_date():
    assert json.loads(NOTEBOOK.read_text("utf-8")) == runpy.run_path(EXAMPLES / "make_notebook.py")["notebook"]()


def test_it_runs_without_a_warning_and_shows_its_picture(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(NOTEBOOK, 4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("7 个叶结点，验证集精度 71.4%" in output.get("text", "") for output in outputs)
    page = (EXAMPLES.parent / "tutorial.zh.md").read_text("utf-8")
    printed = [re.split(r"(?<!\\)\|", line)[1:-1] for line in re.findall(r"^\| .*", page, re.MULTILINE)]
    tables = "".join(
        output.data["text/html"] for output in outputs if "<table" in output.get("data", {}).get("text/html", "")
    )
    rows = [re.findall("<t[hd]>(.*?)</t[hd]>", row)[1:] for row in re.findall("<tr.*?</tr>", tables, re.DOTALL)]
    assert [values(row) for row in rows if any(row)] == [values(row) for row in printed] != []
    (picture,) = [output.data for output in outputs if "image/svg+xml" in output.get("data", {})]
    assert "信息增益 0.381" in picture["image/svg+xml"]
    assert base64.b64decode(picture["image/png"]).startswith(b"\x89PNG")
