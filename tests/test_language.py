"""The catalogue has every phrase, and nothing English is left in what a Chinese tree shows."""

import ast
import html
import json
import pickle
import re
import tomllib
from pathlib import Path
from string import Formatter

import numpy as np
import openpyxl
import pandas as pd
import pytest

import graphtree
from graphtree import DecisionTree, GraphtreeError, RegressionTree
from graphtree.cli import run
from graphtree.language import find_language
from graphtree.workbench.phrases import PHRASES

CATALOGUE = find_language("zh").catalogue
# Names that Chinese books print as they are.
KEPT = {"AUC", "KS", "PSI", "ROC", "RMSE", "MAE", "SQL", "SQLite", "ID", "CART", "Wilson", "graphtree", "JavaScript"}


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    assert not isinstance(node, ast.JoinedStr), f"an f-string cannot be translated: {ast.unparse(node)}"
    return [node.value] if isinstance(node, ast.Constant) else []


def phrases_in_the_code():
    for path in Path(graphtree.__file__).parent.rglob("*.py"):
        source = path.read_text("utf-8")
        for call in ast.walk(ast.parse(source)) if re.search(r"language|\btr\b", source) else ():
            if isinstance(call, ast.Call) and call.args:
                name = re.sub(r".*\.(?!count$)", "", ast.unparse(call.func))
                if name in ("tr", "_tr", "language", "phrase", "self"):
                    yield from literals(call.args[0])
                elif name.endswith(".count") and len(call.args) == 3:
                    yield from literals(call.args[2])


def test_no_phrase_lacks_its_chinese_and_none_is_left_over():
    in_context = {f"{key}|{english}" for key, english in PHRASES.items()}
    assert {*phrases_in_the_code(), *PHRASES.values()} == CATALOGUE.keys() - in_context


def test_a_translation_keeps_its_phrases_names_and_formats():
    def fields(text):
        return {field[1:] for field in Formatter().parse(text) if field[1] is not None}

    assert [english for english, chinese in CATALOGUE.items() if fields(english) != fields(chinese)] == []


def english_in(text):
    return set(re.findall("[A-Za-z]{2,}", text)) - KEPT


def shown_in(markup):
    """The text of an SVG or HTML file, with what is read aloud."""
    markup = re.sub(r"<(style|script|pre)\b.*?</\1>", "", markup, flags=re.DOTALL)
    return html.unescape(" ".join([re.sub("<[^>]*>", " ", markup), *re.findall('aria-label="([^"]*)"', markup)]))


@pytest.fixture
def melons(example):
    return example("watermelon2a").assign(密度=example("watermelon3")["密度"]).iloc[:, [0, 1, 2, 3, 4, 5, 7, 6]]


def test_the_books_terms(example):
    tree = DecisionTree("id3", language="zh")
    tree.createTree(example("loan"))
    assert str(tree).splitlines()[:2] == [
        "[0] 类别  (15 个样本；否: 6, 是: 9)",
        "├─ [1] 有自己的房子 = 否  (9 个样本；否: 6, 是: 3)",
    ]
    assert tree.rules()["rule"][3] == "有自己的房子 = 否 且 有工作 = 是"
    assert tree.explain({"有自己的房子": "是"}).sentences == [
        "决策树预测 类别 = 是。",
        "结点 0：有自己的房子 = 是。",
        "叶结点 4 预测为“是”，包含 6 个训练样本：“是”占 100%。",
    ]


@pytest.mark.parametrize(
    "tree",
    [
        DecisionTree("id3", costs={"是": 2}, language="zh"),
        DecisionTree("cart", positive="是", language="zh"),
        RegressionTree("cart", language="zh"),
    ],
    ids=["divided", "event", "regression"],
)
def test_nothing_shown_is_english(tree, melons, tmp_path):
    X = melons.copy()
    y = X.pop("好瓜" if isinstance(tree, DecisionTree) else "密度")
    tree.fit(X, y)
    tree.edit(X, y).relabel(tree.tree_.leaves[0], y[0])
    other = type(tree)("cart", max_depth=1).fit(X, y)
    texts = [tree, tree.evaluate(melons), tree.evaluate(X), *tree.rules()["rule"], *tree.compare(other)["rule"]]
    texts += [tree.explain(row) for _, row in X.iterrows()]
    texts += tree.steps(X, y, every_cut=True).select_dtypes(exclude=["number", "bool"]).stack().dropna().tolist()
    tree.draw(tmp_path / "tree.svg", validation=melons, highlight=X.iloc[7], impurity=True, max_depth=2)
    tree.draw(tmp_path / "tree.html", root=tree.tree_.children(0)[-1])
    tree.report(tmp_path / "report.html", melons)
    files = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    data = json.loads(re.search('type="application/json">(.*?)</script>', files["tree.html"])[1])
    texts += [
        *data["conditions"],
        data["words"]["everyRow"],
        *(node["spoken"] for node in data["drawings"][0]["nodes"]),
    ]
    texts += [[each["heading"], *each["facts"]] for each in data["details"]]
    assert english_in(" ".join(map(str, [*texts, *map(shown_in, files.values())]))) == {"data", "leaf"}  # of the SQL
    assert all('<html lang="zh-CN">' in files[name] for name in ("tree.html", "report.html"))


@pytest.mark.filterwarnings("ignore:.* extension is not supported")
def test_a_workbook_and_a_pdf(melons, tmp_path):
    tree = DecisionTree("c4.5", language="zh")
    tree.createTree(melons)
    tree.report(tmp_path / "report.xlsx", melons)
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert book.sheetnames[:5] == ["摘要", "图表", "决策树", "结点一览", "分群"]
    cells = [cell for sheet in book if sheet.title != "SQL" for row in sheet.values for cell in row if cell]
    assert english_in(" ".join(map(str, cells))) == set()
    tree.report(tmp_path / "report.pdf", melons)  # It would warn of a character without a font.
    assert re.search(rb"/Lang ?\(zh\)", (tmp_path / "report.pdf").read_bytes())


def test_the_language_is_saved_and_can_be_changed_after_a_fit(melons, tmp_path):
    tree = DecisionTree("id3")
    tree.createTree(melons)
    english, editor = str(tree), tree.edit(melons)
    tree.set_params(language="zh").save(tmp_path / "tree.json")
    assert "17 个样本" in str(tree)
    copies = [
        graphtree.load(tmp_path / "tree.json"),
        pickle.loads(pickle.dumps(tree)),
        DecisionTree().setTree(tree.getTree()),
    ]
    for copy in copies:
        assert (copy.language, str(copy), copy.to_dict()) == ("zh", str(tree), tree.to_dict())
        assert str(copy.set_params(language="en")) == english
        assert "language" not in copy.getTree().graph
    editor.collapse(0)
    assert tree.rules()["rule"].tolist() == ["全部样本"]


def test_errors_stay_english(melons):
    with pytest.raises(GraphtreeError, match=r"Unknown language 'cn'.*'en', 'zh'"):
        DecisionTree(language="cn").createTree(melons)
    with pytest.raises(GraphtreeError, match="not fitted"):
        DecisionTree(language="zh").rules()


def test_a_category_is_never_taken_for_a_condition_or_a_template():
    names = ["甲、乙", "缺失", "{name}", "丙 或 丁"]
    tree = DecisionTree("id3", language="zh").fit(pd.DataFrame({"{0}": names}), np.arange(4))
    assert set(tree.rules()["rule"]) == {'{0} = "甲、乙"', '{0} = "缺失"', "{0} = {name}", '{0} = "丙 或 丁"'}


def test_the_command_keeps_the_models_language_or_takes_another(melons, tmp_path, monkeypatch, capsys):
    def out(line):
        assert run(line.split()) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    melons.to_csv("melons.csv", index=False)
    out("fit melons.csv --max-depth 0 --folds 0 --save leaf.json")
    assert "交叉验证精度" in (fitted := out("fit melons.csv --algorithm cart --folds 2 --language zh --save zh.json"))
    assert not english_in(fitted + out("steps melons.csv --algorithm c4.5 --language zh --every-cut"))
    row = " ".join(f"{name}={cell}" for name, cell in melons.iloc[1, :-1].fillna("").items())
    for line in (
        "show zh.json",
        "show zh.json --format rules",
        "evaluate zh.json melons.csv",
        f"explain zh.json {row} --counterfactual",
        "compare zh.json leaf.json melons.csv",
    ):
        assert not english_in(out(line))
        assert english_in(out(f"{line} --language en"))
    out("draw leaf.json leaf.svg --language zh --impurity")
    assert "信息熵 0.998" in Path("leaf.svg").read_text("utf-8")
    out("report leaf.json leaf.html --language zh")
    assert "摘要" in Path("leaf.html").read_text("utf-8")


def test_no_phrase_stands_in_two_parts_of_the_catalogue():
    parts = (Path(graphtree.__file__).parent / "language" / "zh").iterdir()
    assert sum(len(tomllib.loads(part.read_text("utf-8"))) for part in parts) == len(CATALOGUE)
