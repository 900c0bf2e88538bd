"""The manual's examples run, and print what the manual shows."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

from graphtree.estimators import classifier, regressor

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block, and the output shown straight after it.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)


def trimmed(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.filterwarnings("default::graphtree.GraphtreeWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block, shown in EXAMPLE.findall(page.read_text("utf-8")):
        exec(block, names)
        printed = capsys.readouterr().out
        if shown:
            assert trimmed(printed) == trimmed(shown), block


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_names_all_that_is_public():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    ours = [kind for kind in classifier.DecisionTree.__mro__ if kind.__module__.startswith("graphtree")]
    names = [name for kind in ours for name in vars(kind) if not name.startswith(("_", "set_"))]
    names += classifier.DecisionTree().get_params()
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


@pytest.mark.parametrize("module", [classifier, regressor])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
