import copy
import json
import pickle
import random
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, load
from graphtree.export import model_file
from graphtree.export.model_file import checksum
from graphtree.tree import Tree
from tests.export.samples import ALGORITHMS, fitted, flowchart, staircase

FORMAT_1 = Path(__file__).with_name("format_1.json")
FORMAT_2 = FORMAT_1.with_name("format_2.json")
FORMAT_3 = {file.stem: file for file in sorted(FORMAT_1.with_name("format_3").iterdir())}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tree.json"


def everything(tree):
    graph = tree.getTree()
    return repr([type(tree), tree.get_params(), graph.graph]), {
        node: repr(
            [sorted(graph.nodes[node].items()), [(to, sorted(edge.items())) for to, edge in graph[node].items()]]
        )
        for node in graph
    }


def write_signed(path, document):
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))


@pytest.mark.parametrize(("seed", "algorithm"), list(enumerate(ALGORITHMS)))
def test_a_tree_comes_back_with_every_type(path, algorithm, seed):
    tree = fitted(algorithm, seed)[0]
    tree.save(path)
    assert everything(load(path)) == everything(tree)


def test_classes_that_are_spelt_alike_and_extra_attributes(path):
    leaves = [1, "1", 2.5, {"prediction": "\ud800", "id": 4, "note": {"$pairs": 1, "in": {2: [None]}}}]
    edges = [{"values": [value], "source": "me"} for value in (True, "True", 2, "2")]
    tree = flowchart("x", zip(edges, leaves, strict=True), costs={1: 2, "1": 3})
    tree.save(path)
    assert everything(load(path)) == everything(tree)


def test_a_parameter_that_makes_no_sense_does_not_cost_the_tree(path):
    load(FORMAT_2).set_params(min_samples_leaf=[1], max_depth=7).save(path)
    with pytest.warns(GraphtreeWarning, match="min_samples_leaf must be"):
        tree = load(path)
    assert (tree.min_samples_leaf, tree.max_depth, tree.to_text()) == (None, 7, load(FORMAT_2).to_text())


def test_parameters_from_numpy_and_pandas(path):
    X = pd.DataFrame({"a": [1, 2], "b": [1, 1]})
    tree = DecisionTree(max_depth=np.int64(2), costs={np.int64(1): 5}, categorical_features=X.columns).fit(X, [0, 1])
    tree.save(path)
    loaded = load(path)
    assert (loaded.max_depth, loaded.costs, loaded.categorical_features) == (2, {1: 5}, ["a", "b"])
    assert nx.utils.graphs_equal(loaded.fit(X, [0, 1]).getTree(), tree.getTree())


def test_depth_1499(path):
    tree = staircase(1499)
    tree.save(path)
    assert everything(load(path)) == everything(tree)


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_a_file_of_format_1_still_loads():
    tree = load(FORMAT_1)
    rows = pd.DataFrame(
        {
            "城市": ["北京", "上海", "上海", "广州", "广州", None],
            "income": [1, 2500.5, 2501, 1, 1, 1],
            "joined": pd.to_datetime([None, None, None, "2024-01-31", "2024-02-01", "2024-01-01"]),
        }
    )
    assert tree.predict(rows).tolist() == [0, 1, 0, 0, 1, 1]
    assert (tree.costs, tree.getTree().graph["owner"], tree.getTree().nodes[7]["pinned"]) == ({1: 5}, "risk", True)


def test_the_file_is_readable_and_survives_reformatting(path):
    tree = load(FORMAT_1)
    tree.save(path)
    assert '  [0, 1, {"values": ["北京"], ' in path.read_text("utf-8")
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert nx.utils.graphs_equal(load(path).getTree(), tree.getTree())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "cut off"),
        (lambda data: data.replace(b"2500.5", b"2600.5"), "altered"),
        (lambda data: data.replace(b'"format": 1', b'"format": 4'), "format 4, from a newer"),
        (lambda data: data.replace(b'"format": 1', b'"format": "1"'), "damaged"),
        (lambda data: data.replace(b'"edges"', b'"links"'), "no 'edges'"),
        (lambda data: data.replace(b"2500.5", b"9" * 5000), "damaged"),
        (lambda data: b'{"learner": {}}', "not a graphtree model"),
        (lambda data: b"a,b\n1,2\n", "not a graphtree model"),
        (lambda data: pickle.dumps(DecisionTree()), "not a graphtree model"),
        (lambda data: b"[" * 200_000, "nested too deep"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(path, damage, message):
    path.write_bytes(damage(FORMAT_1.read_bytes()))
    with pytest.raises(GraphtreeError, match=rf"tree\.json': .*{message}"):
        load(path)


def test_what_is_no_file_or_too_large(path, monkeypatch):
    with pytest.raises(GraphtreeError, match="No such file"):
        load(path)
    with pytest.raises(GraphtreeError, match="folder"):
        load(path.parent)
    monkeypatch.setattr(model_file, "MAX_BYTES", 100)
    with pytest.raises(GraphtreeError, match="past the limit"):
        load(FORMAT_1)


def test_a_failed_save_leaves_the_old_file(path):
    tree = staircase(2)
    tree.save(path)
    before = path.read_bytes()
    with pytest.raises(GraphtreeError, match="'random_state' must be"):
        tree.set_params(random_state=np.random.default_rng()).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("listed", [True, False])
def test_a_small_file_cannot_ask_for_much_memory(path, listed):
    document, leaves = json.loads(FORMAT_1.read_bytes()), range(1, 2001)
    document["graph"] = {"classes": list(leaves)} if listed else {}
    document["nodes"] = [[0, {"feature": "c"}], *([leaf, {"prediction": leaf}] for leaf in leaves)]
    document["edges"] = [[0, leaf, {"values": [leaf]}] for leaf in leaves]
    write_signed(path, document)
    tracemalloc.start()
    try:
        with pytest.raises(GraphtreeError, match="damaged"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 50 * path.stat().st_size
    finally:
        tracemalloc.stop()


TRIALS = 400
ODD_VALUES = [
    *(None, True, 0, 1, -1, 3, 0.5, 1e308, -1e308, 5e-324, 10**400, 2**63, float("nan"), float("inf")),
    *("", "date", "number", "category", "regression", "income", "北京", "\ud800", "0001-01-01T00:00+23:00"),
    *([], {}, [[]], [None], [1, 1], ["a", 1], {"a": 1}, {"$pairs": 1}, {"$pairs": [[1, 1]]}, {"$pairs": [[[], 1]]}),
    json.loads("[" * 200 + "]" * 200),
]


def places(holders):
    found, stack = [], list(holders)
    while stack:
        holder = stack.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            found.append((holder, key))
            stack += [holder[key]] if isinstance(holder[key], list | dict) else []
    return found


def mutate(document, chance):
    found = places(document[name] for name in ("parameters", "graph", "nodes", "edges"))
    (holder, key), (other, other_key) = chance.choice(found), chance.choice(found)
    match chance.randrange(5):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.insert(key, copy.deepcopy(holder[key]))
        case 1 if isinstance(other, dict):
            holder[other_key] = copy.deepcopy(other[other_key])
        case 2:
            holder[key] = copy.deepcopy(other[other_key])
        case _:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))


def works_or_is_refused(path):
    try:
        tree = load(path)
    except GraphtreeError:
        return False
    check_usable(tree, path)
    return True


def check_usable(tree, path):
    row = [None] * tree.n_features_in_
    assert tree.predict([row]).tolist() == [pytest.approx(tree.classify(row))]
    assert len(tree.to_text().splitlines()) >= len(tree.getTree())
    tree.save(path)
    assert everything(load(path))[1] == everything(tree)[1]
    assert tree.compare(load(path)).empty
    assert len(tree.rules())
    compile(tree.to_code("python"), "tree", "exec")
    if random.Random(path.read_bytes()).random() < 0.03:  # A report, with its picture, is too slow for all.
        tree.report(path.with_suffix(".html"))


@pytest.mark.parametrize("kind", ["classes", "means", *FORMAT_3])
@pytest.mark.filterwarnings("ignore:Values are missing where", "ignore:The saved parameter", "ignore:Dropped the")
def test_mutated_content_with_a_true_checksum(path, kind, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    (fitted("cart regression", 1)[0] if kind == "means" else load(FORMAT_3.get(kind, FORMAT_2))).save(path)
    original, chance, worked = path.read_bytes(), random.Random(0), 0
    for _ in range(TRIALS // 2):
        document = json.loads(original)
        for _ in range(chance.randint(1, 3)):
            mutate(document, chance)
        write_signed(path, document)
        worked += works_or_is_refused(path)
    assert 0 < worked < TRIALS // 2


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_mutated_graphml(path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    load(FORMAT_2).to_graphml(path)
    # Every second part is the value of an attribute or an element.
    parts, chance, worked = re.split(r'((?<==")[^"<>]*|(?<=>)[^<>\n]+)', path.read_text("utf-8")), random.Random(0), 0
    for _ in range(TRIALS // 4):
        at, other = (chance.randrange(1, len(parts), 2) for _ in range(2))
        value = chance.choice([parts[other], json.dumps(chance.choice(ODD_VALUES)).strip('"')])
        path.write_text("".join([*parts[:at], value, *parts[at + 1 :]]), "utf-8")
        worked += works_or_is_refused(path)
    assert 0 < worked < TRIALS // 4


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_mutated_nested_dicts(path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    keys = [None, pd.NA, 1.5, (), ("a", 1), b"a", "", "any value", "> nan", "≤ 1e999", "> 1, ≤ 0", "> 2024-01-01"]
    original, chance, worked = load(FORMAT_2), random.Random(0), 0
    for _ in range(TRIALS // 4):
        nested = original.to_dict()
        holder, key = chance.choice(places([nested]))
        if chance.random() < 0.5:
            holder[chance.choice(keys)] = holder.pop(key)
        else:
            holder[key] = chance.choice(ODD_VALUES)
        try:
            tree = copy.copy(original).setTree(nested)
        except GraphtreeError:
            continue
        check_usable(tree, path)
        worked += 1
    assert 0 < worked < TRIALS // 4


def test_mutated_bytes_never_give_another_tree(path):
    original, chance, expected = FORMAT_1.read_bytes(), random.Random(0), everything(load(FORMAT_1))
    for _ in range(TRIALS):
        at = chance.randrange(len(original))
        path.write_bytes(original[:at] + chance.randbytes(chance.randrange(2)) + original[at + chance.randrange(3) :])
        try:
            tree = load(path)
        except GraphtreeError:
            continue
        assert everything(tree) == expected


def test_reading_a_model_does_not_import_scikit_learn():
    script = (
        "import sys, graphtree.export.model_file as m; m.read_model(sys.argv[1]); sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, FORMAT_1], check=True)


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_pickles_of_the_first_release_still_load(example):
    classifier, regressor, expected = pickle.loads(FORMAT_1.with_suffix(".pickle").read_bytes())
    penguins = example("penguins")
    assert [classifier.predict(penguins).tolist(), regressor.predict(penguins).tolist()] == expected
    assert classifier.get_params() == DecisionTree("c4.5", max_depth=2, costs={"Adelie": 2}).get_params()


def test_a_pickle_holds_the_versioned_model(monkeypatch):
    tree = fitted("c4.5", 1)[0]
    data = pickle.dumps(tree)
    assert everything(pickle.loads(data)) == everything(tree)
    assert b"networkx" not in data
    monkeypatch.setattr(model_file, "FORMAT", 1)
    with pytest.raises(GraphtreeError, match="from a newer graphtree"):
        pickle.loads(data)


class Released:
    """Pickles as release 0.1.0 did: a call, and perhaps a state."""

    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def from_format_1_file(document, path):
    write_signed(path, document)
    return load(path)


def from_format_1_pickle(document, path):
    graph = load(FORMAT_1).getTree()
    graph.graph.update({name: value for name, value in document["graph"].items() if name != "costs"})
    return pickle.loads(pickle.dumps(Released(DecisionTree, (), {"tree_": Released(Tree, (graph,))})))


@pytest.mark.parametrize("opened", [from_format_1_file, from_format_1_pickle])
def test_the_migration_keeps_a_users_own_attributes_under_other_names(path, opened):
    document = json.loads(FORMAT_1.read_bytes())
    own = {"positive": 0, "monotonic_cst": "up", "language": "fr", "cp": [1], "edits": 3}
    own_of_a_column = {"spellings": "British", "missing_markers": ["1"], "float32": True, "gap_share": "some"}
    document["graph"] |= own | {"user_cp": "taken"}
    for entry in document["graph"]["features"]:
        entry |= own_of_a_column
    tree = opened(document, path)
    graph = tree.getTree().graph
    assert own.keys().isdisjoint(graph)
    assert [
        graph[name] for name in ("user_positive", "user_monotonic_cst", "user_language", "user_cp_", "user_edits")
    ] == [*own.values()]
    assert graph["user_cp"] == "taken"
    for entry in graph["features"]:
        assert own_of_a_column.keys().isdisjoint(entry)
        assert {name: entry[f"user_{name}"] for name in own_of_a_column} == own_of_a_column
    assert tree.classify({"城市": "上海", "income": 1}) == 1
    tree.save(path)
    assert load(path).getTree().graph == graph


@pytest.mark.parametrize("opened", [from_format_1_file, from_format_1_pickle])
def test_the_migration_moves_spellings_and_markers_to_the_tested_columns(path, opened):
    document = json.loads(FORMAT_1.read_bytes())
    document["graph"] |= {"spellings": {"城市": {" 北京": "北京"}, "size": {"s": "S"}}, "missing_markers": ["-99", "5"]}
    tree = opened(document, path)
    graph = tree.getTree().graph
    city, income, _, size = graph["features"]
    assert (city["spellings"], city["missing_markers"]) == ({" 北京": "北京"}, ["-99", "5"])
    assert income["missing_markers"] == ["-99"]  # It had no gaps, so a 5 may have been a true value.
    assert size == {"name": "size", "kind": "ordered category"}
    assert "spellings" not in graph
    assert tree.classify({"城市": " 北京"}) == 0


def test_a_file_of_format_2_loads_whole(path):
    tree = load(FORMAT_2)
    rows = pd.DataFrame({"城市": [" 北京", "上海", "上海"], "income": [1, 2500.5, 2501], "joined": "2024-01-01"})
    assert tree.predict(rows).tolist() == [0, 1, 0]
    tree.save(path)
    saved, fixture = (json.loads(file.read_bytes()) for file in (path, FORMAT_2))
    assert {"positive", "monotonic_cst", "language", "cp", "edits"} <= fixture["graph"].keys()
    assert all("method" in call for call in saved["graph"].pop("edit_calls"))
    assert all(saved[key] == fixture[key] for key in ("graph", "nodes", "edges"))


def test_the_migration_from_format_2_keeps_a_users_own_attributes_under_other_names(path):
    document = json.loads(FORMAT_2.read_bytes())
    of_graph, of_node = {"roles": ["risk"], "outcome": "default"}, {"action": 3, "weight": "heavy", "curve": None}
    document["graph"] |= of_graph
    document["nodes"][-1][1] |= of_node
    write_signed(path, document)
    tree = load(path)
    graph, leaf = tree.getTree().graph, tree.getTree().nodes[document["nodes"][-1][0]]
    assert {name: graph[f"user_{name}"] for name in of_graph} == of_graph
    assert {name: leaf[f"user_{name}"] for name in of_node} == of_node
    assert tree.to_text() == load(FORMAT_2).to_text()


@pytest.mark.parametrize(
    ("kind", "estimator", "expected"),
    [
        ("chaid", "RegressionTree", pytest.approx(1.023, 1e-3)),
        ("poisson", "PoissonTree", pytest.approx(692 / 231.2)),
        ("policy", "DecisionTree", "good"),
        ("survival", "SurvivalTree", pytest.approx(152 / 131.1, 1e-3)),
        ("uplift", "UpliftTree", pytest.approx(37 / 92 - 18 / 103)),
    ],
)
def test_a_file_of_format_3_loads_whole(path, kind, estimator, expected):
    tree = load(FORMAT_3[kind])
    assert type(tree).__name__ == estimator
    assert tree.classify({"city": "北京", "income": 20}) == expected
    tree.save(path)
    saved, fixture = (json.loads(file.read_bytes()) for file in (path, FORMAT_3[kind]))
    assert all(saved[key] == fixture[key] for key in ("graph", "nodes", "edges"))


def test_parameters_that_a_file_lacks_get_their_defaults_and_unknown_ones_are_skipped(path):
    write_signed(path, json.loads(FORMAT_2.read_bytes()) | {"parameters": {"max_depth": 3, "of_a_later_release": 1}})
    assert load(path).get_params() == DecisionTree(max_depth=3, language="zh").get_params()  # as its graph says


@pytest.mark.parametrize(
    "attribute",
    [{"language": "fr"}, {"cp": -1}, {"edits": [1]}, {"monotonic_cst": {"x": 2}}, {"monotonic_cst": {"z": 1}}],
)
def test_the_attributes_of_format_2_are_checked(attribute):
    with pytest.raises(GraphtreeError, match=f"The graph: .*{next(iter(attribute))}"):
        flowchart("x", [({"high": 1}, "a"), ({"low": 1}, "b")], **attribute)
