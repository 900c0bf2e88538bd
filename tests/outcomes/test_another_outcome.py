"""An outcome that the package knows nothing of works wherever the others do."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean
from sklearn.metrics import r2_score

from graphtree import load
from tests.export.engines import ENGINES
from tests.outcomes.geometric import GeometricTree
from tests.workbench.test_messages import asker


@pytest.fixture(params=["cart", "auto"])
def fit(request):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"rooms": random.integers(1, 6, 400), "town": random.choice(["Lima", "Oslo"], 400)})
    price = np.exp(table["rooms"] / 2 + (table["town"] == "Oslo") + random.normal(0, 0.3, 400))
    table = table.assign(w=random.uniform(1, 3, 400), price=price)
    tree = GeometricTree(request.param, max_leaf_nodes=4).fit(
        table[:300].drop(columns="price"), price[:300].rename("price"), "w"
    )
    return tree, table[:300], table[300:]


def assert_geometric(tree, rows):
    expected = [gmean(own["price"], weights=own["w"]) for _, own in rows.groupby(tree.apply(rows))]
    assert tree.rules()["prediction"].sort_index().tolist() == pytest.approx(expected)


def test_it_is_fitted_evaluated_saved_and_deployed(fit, tmp_path):
    tree, training, new = fit
    assert_geometric(tree, training)
    assert tree.getNumLeafs() == 4
    assert "geometric mean" in str(tree)
    found = tree.evaluate(new)
    assert found.log_r2 == pytest.approx(
        r2_score(np.log(new["price"]), np.log(tree.predict(new)), sample_weight=new["w"])
    )
    assert "R² of the logarithm" in str(found)
    tree.save(tmp_path / "tree.json")
    assert str(load(tmp_path / "tree.json").evaluate(new)) == str(found)
    with ENGINES[0]() as engine:
        engine.store(new.astype({"town": object}))
        assert engine.predictions(tree) == pytest.approx(tree.predict(new))


def test_it_is_drawn_reported_and_edited(fit, tmp_path):
    tree, training, new = fit
    tree.draw(tmp_path / "tree.svg", validation=new)
    tree.report(tmp_path / "report.html", new)
    assert all("geometric mean" in (tmp_path / name).read_text("utf-8") for name in ("tree.svg", "report.html"))
    editor = tree.edit(training, validation=new).split(0, "rooms", branches=3).grow(0, max_depth=2).prune(new)
    assert_geometric(tree, training)
    ask = asker(editor)
    replies = [
        ask("state", view={"tab": "segments"}),
        ask("node", node=0),
        ask("column", node=0, column=1),
        ask("sizes"),
    ]
    assert not any("error" in reply for reply in replies)
    assert "R² of the logarithm" in json.dumps(replies, ensure_ascii=False)
