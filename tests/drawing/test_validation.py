from xml.etree import ElementTree

import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, RegressionTree

X = pd.DataFrame({"shop": ["north"] * 100 + ["south"] * 100})
Y = pd.Series(["bad"] * 30 + ["good"] * 160 + ["bad"] * 10, name="loan")
LATER = X.assign(loan=["bad"] * 70 + ["good"] * 118 + ["bad"] * 12)[:190]


def cards(picture):
    """Each node's lines, and its fill."""
    groups = ElementTree.fromstring(picture._repr_svg_()).findall(".//{*}g[@id]")
    return {
        group.get("id"): ([text.text for text in group.findall(".//{*}text")][:-1], group[1].get("fill"))
        for group in groups
    }


def test_a_leaf_leads_with_the_events_rate_and_is_darker_for_a_higher_one():
    picture = DecisionTree("id3", positive="bad").fit(X, Y).draw()
    drawn = cards(picture)
    assert drawn["n1"][0] == ["30% bad", "30 of 100 rows"]
    assert "every leaf predicts good" in picture._repr_svg_()
    assert cards(DecisionTree("id3", positive="bad", costs={"bad": 4}).fit(X, Y).draw())["n1"][0][-1] == "predicts bad"
    assert drawn["n2"][0][0] == "10% bad"
    assert sum(bytes.fromhex(drawn["n1"][1][1:])) < sum(bytes.fromhex(drawn["n2"][1][1:]))


def test_every_node_shows_validation_and_a_changed_leaf_is_marked():
    tree = DecisionTree("id3", positive="bad").fit(X, Y)
    picture = tree.draw(validation=LATER, direction="LR")
    assert [cards(picture)[node][0][-1] for node in ("n0", "n1", "n2")] == [
        "validation: 38% of 190 rows",
        "validation: 70% * of 100 rows",
        "validation: 2% of 90 rows",
    ]
    assert "* Validation differs from training beyond chance." in picture._repr_svg_()
    assert picture._repr_png_().startswith(b"\x89PNG")
    assert cards(tree.draw(validation=LATER[:5]))["n2"][0][-1] == "validation: no rows"


@pytest.mark.parametrize("suffix", ["dot", "mmd", "html"])
def test_a_regression_shows_the_validation_mean_in_every_file_type(tmp_path, suffix):
    tree = RegressionTree("cart").fit(X, pd.Series([1.0] * 100 + [5.0] * 100, name="spend"))
    tree.draw(tmp_path / f"t.{suffix}", validation=X.assign(spend=[2.0] * 100 + [7.0] * 100))
    assert " 4.5 over 200 rows" in (tmp_path / f"t.{suffix}").read_text("utf-8")


def test_the_page_says_which_class_its_leaves_predict(tmp_path):
    DecisionTree("id3", positive="bad").fit(X, Y).draw(tmp_path / "t.html")
    assert "every leaf predicts good" in (tmp_path / "t.html").read_text("utf-8")


def test_validation_rows_need_the_target():
    with pytest.raises(GraphtreeError, match="The validation rows: The table has no target column 'loan'"):
        DecisionTree("id3").fit(X, Y).draw(validation=X)


def test_a_leaf_without_rows_has_no_rate_to_lead_with(fitted):
    drawn = cards(fitted("watermelon2", positive="是").draw())
    assert ["是", "no rows"] in [lines for lines, _ in drawn.values()]
