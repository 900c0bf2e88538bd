"""The manual's examples run, and print what the manual shows."""

import doctest
import inspect
import re
import shutil
from pathlib import Path
from typing import get_args

import pytest

from graphtree import estimators, io
from graphtree.editing import editor
from graphtree.estimators import base, classifier, exports, regressor
from graphtree.kernels.criteria import CRITERIA, CriterionName
from graphtree.textbook import methods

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
    names += [*(name for name in vars(editor.Editor) if not name.startswith("_")), "open", "validation", "trace"]
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


@pytest.mark.parametrize("module", [estimators, base, classifier, regressor, methods, editor, io])
def test_docstring_examples(module, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


def public_callables():
    yield from (
        estimators.load,
        estimators.from_sklearn,
        io.read_table,
        classifier.DecisionTree,
        regressor.RegressionTree,
    )
    for kind in (
        base.BaseTree,
        exports.ExportMethods,
        classifier.DecisionTree,
        regressor.RegressionTree,
        methods.TextbookMethods,
        methods.ClassMethods,
        methods.RegressionMethods,
        editor.Editor,
    ):
        yield from (
            each
            for name, each in vars(kind).items()
            if inspect.isfunction(each) and name[0] != "_" and name[:4] != "set_"
        )


@pytest.mark.parametrize("function", list(public_callables()), ids=lambda function: function.__qualname__)
def test_a_public_docstring_gives_every_parameter_and_the_result(function):
    signature = inspect.signature(function)
    described = re.findall(r"^\**([\w, ]+?)(?: : .*)?$", inspect.getdoc(function), re.MULTILINE)
    assert set(signature.parameters) - {"self"} <= {name for line in described for name in line.split(", ")}
    assert ("Returns" in described) == (signature.return_annotation not in (None, "None"))


def test_the_type_of_criterion_lists_every_one():
    assert get_args(CriterionName) == tuple(CRITERIA)
