"""Outcomes, CHAID, roles, measures, actions and stability, against everything else. `REFUSED` lists what cannot work.

Every name in the table is Chinese, so any English word that a tree shows is its own. Every table has dates and gaps.
"""

import itertools
import pickle
import re
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import dask
import dask.dataframe as dd
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import graphtree
from graphtree import DecisionTree, GraphtreeError, PoissonTree, RegressionTree, SurvivalTree, UpliftTree
from tests import recounts
from tests.export.engines import ENGINES

pytestmark = pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning", "ignore:.*extension is not supported")

FEATURES = ["利率", "日期", "等级", "城市"]
ROLES = {"sample_weight": "权", "frequency": "次", "groups": "户"}
# Each kind's estimator, parameters, target and own role.
KINDS = {
    "classes": (DecisionTree, {"positive": "坏"}, "结果", {}),
    "means": (RegressionTree, {}, "收益", {}),
    "rates": (PoissonTree, {}, "索赔", {"exposure": "年数"}),
    "survival": (SurvivalTree, {}, "天数", {"event": "死亡"}),
    "uplift": (UpliftTree, {"control": "无"}, "收益", {"treatment": "优惠"}),
}
SETTINGS = {
    "monotone": {"monotonic_cst": {"利率": 1, "日期": -1}},  # The second is against the rows.
    "costs": {"costs": {"坏": 3}},
    "cv": {"pruning": "cv"},
    "pessimistic": {"pruning": "pessimistic"},
}

ALGORITHMS = ["auto", "id3", "c4.5", "cart", "chaid"]
NEW = "rates survival uplift"

# Any word on the left, with any in the middle, is refused in the words on the right. Every other pair must work.
REFUSED = [
    (f"means {NEW}", "id3 c4.5", "Algorithm '(id3|c4.5)' predicts classes. For "),
    (NEW, "chaid", "Algorithm 'chaid' predicts classes or a mean. For "),
    ("id3 c4.5 chaid", "monotone", "monotonic_cst is for 'auto' and 'cart', not for algorithm"),
    (f"means {NEW}", "costs", "Invalid parameter 'costs'"),  # by scikit-learn's set_params
    (f"means {NEW}", "pessimistic", "pessimistic pruning are for classes"),
    ("chaid", "cv pessimistic", "Algorithm 'chaid' has no (cv|pessimistic) pruning"),
    ("on_dask", NEW, "(Poisson|Survival|Uplift)Tree needs a table in memory"),
    ("on_dask", "id3 c4.5 chaid", "algorithm='(id3|c4.5|chaid)' needs a table in memory"),
    ("on_dask", "frequency groups", "(frequency|groups) needs a table in memory"),
    ("from_sklearn", NEW, "it is a regression tree. Give it to a RegressionTree"),
]


@cache
def table(rows=400):
    random = np.random.default_rng(0)
    signals = random.normal(size=(4, rows))
    risk = (signals[[0, 1, 3]] > 0).sum(axis=0) - 1.5
    years, treated = random.uniform(0.5, 2, rows).round(1), random.random(rows) < 0.5
    life = np.ceil(random.exponential(20 * np.exp(-risk)))
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta((signals[1] * 9).round(), "D")
    return pd.DataFrame(
        {
            "利率": np.where(random.random(rows) < 0.1, np.nan, signals[0].round(1)),
            "日期": days.where(random.random(rows) > 0.1),
            "等级": pd.cut(signals[2], [-9, -0.5, 0.5, 9], labels=list("丙乙甲")),
            "城市": np.array(["北京", "上海", None])[np.digitize(signals[3], [0, 1])],
            "权": random.uniform(1, 3, rows).round(1),
            "次": random.integers(1, 4, rows),
            "户": random.integers(0, rows // 2, rows),
            "金额": np.where(random.random(rows) < 0.1, np.nan, random.integers(1, 99, rows)),
            "利润": random.normal(size=rows) - risk,
            "年数": years,
            "死亡": life <= 60,
            "优惠": np.where(treated, "有", "无"),
            "结果": np.where(random.logistic(size=rows) < 3 * risk, "坏", "好"),
            "收益": random.normal(size=rows) + 4 * risk * treated,
            "索赔": random.poisson(np.exp(risk) * years),
            "天数": np.minimum(life, 60),
        }
    )


class Case(NamedTuple):
    """A tree, and the rows and roles of its fit."""

    tree: Any
    rows: pd.DataFrame
    target: str
    roles: dict

    @property
    def X(self):
        return self.rows[list(self.tree.tree_.features)]

    @property
    def counts(self):
        return self.rows["次"] if "frequency" in self.roles else pd.Series(1, self.rows.index)

    @property
    def weights(self):
        return self.counts * (self.rows["权"] if "sample_weight" in self.roles else 1)

    def fit(self, rows):
        return clone(self.tree).fit(rows[[*FEATURES, *self.roles.values()]], rows[self.target], **self.roles)

    def call(self, method, **more):
        """With the roles named, as a tree from elsewhere does not know them."""
        return getattr(self.tree, method)(self.rows, **self.roles, **more)


def fitted(case, folder):
    return case.fit(case.rows)


def loaded(case, folder):
    fitted(case, folder).save(folder / "tree.json")
    return graphtree.load(folder / "tree.json")


def on_dask(case, folder):
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        return case.fit(dd.from_pandas(case.rows, npartitions=2))


def written(case, folder):
    low, high = ("好", "坏") if is_classifier(case.tree) else (0.5, 2.0)
    graph = nx.DiGraph(
        [(0, 1, {"high": 0}), (0, 2, {"low": 0}), (2, 3, {"values": ["北京"]}), (2, 4, {"values": ["上海"]})]
    )
    nx.set_node_attributes(graph, {0: "利率", 2: "城市"}, "feature")
    nx.set_node_attributes(graph, {1: low, 3: low, 4: high}, "prediction")
    graph.graph |= {"target": case.target, "roles": case.roles}
    return clone(case.tree).setTree(graph)


def from_sklearn(case, folder):
    peer = DecisionTreeClassifier if is_classifier(case.tree) else DecisionTreeRegressor
    tree = graphtree.from_sklearn(peer(max_leaf_nodes=3).fit(case.rows[["利率"]], case.rows[case.target]))
    graph = tree.getTree()
    graph.graph["target"] = case.target
    return clone(case.tree).setTree(graph)


def edited(case, folder):
    tree, rows = clone(case.tree), case.rows
    editor = tree.edit(rows[[*FEATURES, *case.roles.values()]], rows[case.target], **case.roles)
    editor.split(0, "日期", at="2024-03-01", missing="own").grow(1, max_depth=2).split(2, "城市")
    editor.relabel(3, "坏" if is_classifier(tree) else 1.5)
    return tree


ORIGINS = {each.__name__: each for each in (fitted, loaded, on_dask, written, from_sklearn, edited)}


def case_of(words, folder):
    kind, algorithm, origin, *others = words.split()
    estimator, parameters, target, own = KINDS[kind]
    for word in SETTINGS.keys() & others:
        parameters = parameters | SETTINGS[word]
    tree = estimator(algorithm, max_leaf_nodes=4, n_jobs=1, language="zh").set_params(**parameters)
    case = Case(tree, table(), target, own | {role: ROLES[role] for role in ROLES if role in others})
    return case._replace(tree=ORIGINS[origin](case, folder))


def shares_of(case):
    """Each row's share at each node, by the graph alone."""
    graph = case.tree.getTree()
    return pd.DataFrame(
        [recounts.reached(graph, row) for row in recounts.rows_of(case.tree, case.X)], columns=list(graph)
    ).fillna(0)


def check_rows(case):
    expected = case.counts @ shares_of(case)
    if (trained := case.tree.rules()["rows"]).notna().all():
        recounts.assert_close(trained, expected[trained.index])
    leaves = case.call("evaluate").leaves
    recounts.assert_close(leaves["rows"], expected[leaves.index])


def check_policy(case, folder):
    tree, rows = case.tree, case.rows
    editor = case.call("edit", validation=rows[::2])
    editor.measure(余额=("金额", "sum"), 均值=("金额", "mean")).assign_best({"接受": "利润", "拒绝": 0})
    rules = tree.rules()
    weights = shares_of(case)[rules.index].mul(case.weights, axis=0)
    recounts.assert_close(rules["余额"], rows["金额"].fillna(0) @ weights)
    held = weights.sum() > 0
    assert rules["action"][held].tolist() == np.where(rows["利润"] @ weights > 0, "接受", "拒绝")[held].tolist()
    actions = tree.decide(rows)
    assert actions.tolist() == rules["action"][tree.apply(rows)].tolist()
    evaluation = tree.evaluate(rows, by="等级")
    assert evaluation.actions["余额"].to_dict() == pytest.approx(
        (rows["金额"] * case.weights).groupby(actions).sum().to_dict()
    )
    assert evaluation.by_group["rows"].to_dict() == case.counts.groupby(rows["等级"], observed=True).sum().to_dict()
    recounts.check_workbench(tree, editor, np.random.default_rng(0), folder)


def check_predictors(case):
    tree, X = case.tree, case.X
    recounts.check_routes(tree, X[:40])
    recounts.check_shap_values(tree, X[:40], 0)
    recounts.check_python(tree, X[:40])
    exec(tree.to_code("python"), code := {})
    with ENGINES[0]() as engine:
        engine.store(X.astype(dict.fromkeys(X.select_dtypes("category"), object)))
        answers = pd.DataFrame(engine.run(tree.to_sql("rows")), columns=engine.names).sort_values("place")
    assert answers["prediction"].tolist() == pytest.approx(tree.predict(X).tolist())
    if "action" in tree.rules():
        assert answers["action"].tolist() == [*map(code["action"], recounts.rows_of(tree, X))] == [*tree.decide(X)]


def check_copies(case, folder):
    tree = case.tree
    tree.save(folder / "tree.json")
    tree.to_graphml(folder / "tree.graphml")
    copies = [graphtree.load(folder / name) for name in ("tree.json", "tree.graphml")]
    for each in [*copies, pickle.loads(pickle.dumps(tree)), clone(tree).setTree(tree.getTree())]:
        assert str(each) == str(tree)
        assert str(case._replace(tree=each).call("evaluate")) == str(case.call("evaluate"))
        assert tree.compare(each).empty


def check_constraints(case):
    for column, direction in (case.tree.monotonic_cst or {}).items():
        recounts.check_constraint(case.tree, case.X, column, direction)


def check_stability(case):
    found = case.call("stability", resamples=2)
    assert dict(found.nodes["feature"]) == nx.get_node_attributes(case.tree.getTree(), "feature")
    assert found.nodes["share"].between(0, 1).all()
    assert np.isfinite(found.agreement)
    assert english(str(found)) == set()


def english(text):
    """The Latin words, but for abbreviations and names."""
    names = {"graphtree", "Bonferroni", "Garwood", "Kaplan", "Meier", "Qini", "Wilson"}
    return set(re.findall(r"[A-Za-z][a-z]+", text)) - names


def words_in(picture):
    return " ".join("".join(each.itertext()) for each in ElementTree.parse(picture).iterfind(".//{*}text"))


def check_words(case, folder):
    tree, row = case.tree, case.rows.iloc[0]
    tree.draw(folder / "tree.svg", validation=case.rows, highlight=row)
    texts = {
        "text": str(tree),
        "rules": " ".join(tree.rules()["rule"]),
        "explain": str(tree.explain(row)),
        "evaluate": str(case.call("evaluate", by="日期")),
        "svg": words_in(folder / "tree.svg"),
        "dot": " ".join(re.findall(r'label="([^"]*)"', tree.to_dot().replace("\\n", " "))),
    }
    assert {name: english(text) for name, text in texts.items() if english(text)} == {}


def check_steps(case):
    assert english(" ".join(case.call("steps")["reason"].dropna())) == set()


def check_report(case, folder):
    case.tree.report(folder / "report.xlsx", case.rows, by="等级")
    of_code = ("SQL", "设置")  # The settings name their parameters.
    sheets = [sheet for sheet in openpyxl.load_workbook(folder / "report.xlsx") if sheet.title not in of_code]
    cells = (cell for sheet in sheets for row in sheet.values for cell in row if isinstance(cell, str))
    assert english(" ".join(cells)) == set()


def pairs():
    """Each kind and algorithm; with every setting and role if the two go together."""
    for kind, algorithm in itertools.product(KINDS, ALGORITHMS):
        yield f"{kind} {algorithm} fitted"
        if not refusals(f"{kind} {algorithm}"):
            yield from (f"{kind} {algorithm} fitted {word}" for word in (*SETTINGS, *ROLES))
            yield f"{kind} {algorithm} on_dask"
    yield from (f"means cart on_dask {role}" for role in ROLES)
    yield from (f"{kind} cart from_sklearn" for kind in KINDS)


def refusals(words):
    return [text for *sides, text in REFUSED if all(set(side.split()) & set(words.split()) for side in sides)]


@pytest.mark.parametrize("words", list(pairs()))
def test_a_pair_is_refused_by_name_or_counts_its_rows_and_keeps_its_constraints(words, tmp_path):
    if refused := refusals(words):
        with pytest.raises(ValueError, match="|".join(refused)):
            case_of(words, tmp_path)
        return
    case = case_of(words, tmp_path)
    assert 2 <= case.tree.getNumLeafs() <= 4
    check_rows(case)
    check_constraints(case)


@pytest.mark.parametrize(
    "words",
    [
        "classes chaid loaded sample_weight frequency groups costs",
        "classes c4.5 edited frequency costs",
        "classes auto on_dask sample_weight monotone",
        "means chaid from_sklearn groups",
        "rates cart edited sample_weight groups",
        "rates auto written frequency",
        "survival auto loaded sample_weight frequency groups monotone",
        "survival cart written",
        "uplift auto fitted sample_weight groups monotone",
        "uplift cart written sample_weight",
    ],
)
def test_a_tree_of_any_origin_takes_a_policy_and_shows_it_in_chinese(words, tmp_path):
    case = case_of(words, tmp_path)
    if "written" in words:  # Until it is edited, it has no figures of its own.
        check_report(case, tmp_path)
    check_stability(case)
    check_steps(case)
    check_policy(case, tmp_path)
    check_rows(case)
    check_predictors(case)
    check_copies(case, tmp_path)
    check_words(case, tmp_path)
    check_report(case, tmp_path)


@pytest.mark.parametrize(
    "words",
    [
        *(f"classes {each} fitted costs" for each in ALGORITHMS[1:]),
        "means chaid fitted",
        "survival cart fitted monotone",
    ],
)
def test_a_frequency_gives_the_tree_of_the_rows_written_out(words, tmp_path):
    case = case_of(words, tmp_path)
    written_out = case.fit(case.rows.loc[case.rows.index.repeat(case.rows["次"])])
    assert str(case_of(f"{words} frequency", tmp_path).tree) == str(written_out)


@pytest.mark.parametrize("method", ["decide", "stability", "evaluate", "steps", "edit"])
def test_a_question_about_rows_on_dask_is_refused(method, tmp_path):
    with pytest.raises(GraphtreeError, match="needs a table in memory"):
        getattr(case_of("classes chaid fitted", tmp_path).tree, method)(dd.from_pandas(table(), npartitions=2))


@pytest.mark.parametrize("chosen", [{"control": 1}, {"positive": 0}])
def test_an_uplift_tree_keeps_its_control_and_event_when_written_by_hand_or_read_from_graphml(chosen, tmp_path):
    rows = pd.DataFrame({"x": ["a", "b"] * 100, "arm": [0, 0, 1, 1] * 50, "y": [0, 0, 1, 1] * 50})
    tree = UpliftTree("cart", **chosen).setTree({"x": {"a": 0.1, "b": 0.2}})
    assert tree.evaluate(rows, treatment="arm").leaves["effect"].tolist() == pytest.approx([-1, -1])
    tree.edit(rows, treatment="arm").collapse(0)
    tree.to_graphml(tmp_path / "tree.graphml")
    again = graphtree.load(tmp_path / "tree.graphml")
    assert again.predict(rows[:1]) == pytest.approx(-1)
    assert again.fit(rows[["x", "arm"]], rows["y"], treatment="arm").predict(rows[:1]) == pytest.approx(-1)


@pytest.mark.parametrize("estimator", [PoissonTree, SurvivalTree])
def test_a_negative_rate_written_by_hand_is_refused(estimator):
    with pytest.raises(GraphtreeError, match=r"Node .* above 0, not -1"):
        estimator().setTree({"x": {"a": -1.0, "b": 2.0}})
