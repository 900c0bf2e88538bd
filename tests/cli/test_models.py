import csv
import io
import sqlite3
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree, load


@pytest.fixture
def penguins(example):
    return example("penguins")


@pytest.fixture
def tree(folder, penguins):
    tree = DecisionTree("cart", max_depth=2).fit(penguins.drop(columns="species"), penguins["species"])
    tree.save("model.json")
    return tree


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_predict_adds_the_estimators_answers(command, tree, penguins):
    table = pd.read_csv(io.StringIO(command("predict model.json penguins.csv --probabilities --leaf").out))
    assert table["prediction"].tolist() == tree.predict(penguins).tolist()
    assert table["leaf"].tolist() == tree.apply(penguins).tolist()
    np.testing.assert_allclose(table[[f"probability {name}" for name in tree.classes_]], tree.predict_proba(penguins))


def test_predict_reads_as_the_model_knows_and_changes_no_cell(command):
    Path("train.csv").write_text("branch,n\n007,1\n007,1\n120,2\n")
    command("fit train.csv --save m.json")
    given = [["id", "branch", "n", "note"], ["123456789012345678", "7", "soon", " 晴, \n1.10"], ["02", "120", "", "NA"]]
    with Path("new.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(given)
    found = rows_of(command("predict m.json new.csv").out)
    assert found == [[*row, added] for row, added in zip(given, ["prediction", "1", "2"], strict=True)]


def test_predict_writes_no_formula(command):
    Path("t.csv").write_text("x,note,y\n-1,=1+1,+\n2,b,-\n3,c,@A1\n")
    command("fit t.csv --ignore note --save m.json")
    _, out, err = command("predict m.json t.csv")
    assert rows_of(out)[1:] == [["-1", "'=1+1", "+", "+"], ["2", "b", "-", "-"], ["3", "c", "'@A1", "'@A1"]]
    assert "apostrophe before 3 cells" in err
    assert command("predict m.json t.csv --output out.xlsx").out == ""
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert [cell.value for cell in cells[4:8]] == [-1, "=1+1", "+", "+"]
    assert "f" not in {cell.data_type for cell in cells}


def test_predict_keeps_a_column_named_prediction(command, tree):
    command("predict model.json penguins.csv --output once.csv")
    _, out, err = command("predict model.json once.csv")
    assert rows_of(out)[0][-2:] == ["prediction", "prediction_"]
    assert "'prediction_'" in err


def test_a_regression_tree_fitted_without_names(command, refusal):
    RegressionTree("cart").fit([[1], [2], [3], [4]], [10, 10, 30.5, 30.5]).save("m.json")
    Path("t.csv").write_text("size\n1\n4\n")
    assert command("predict m.json t.csv").out == "size,prediction\n1,10\n4,30.5\n"
    assert "x0: 1 → 3" in command("explain m.json x0=1 --to 20").out
    assert "takes a number" in refusal("explain m.json x0=1 --to high")
    assert "regression" in refusal("predict m.json t.csv --probabilities")


def test_every_command_takes_a_tree_written_by_hand(command):
    graph = nx.DiGraph(target="go")
    graph.add_nodes_from([(0, {"feature": "a=b"}), (1, {"prediction": "yes"}), (2, {"prediction": "no"})])
    graph.add_edges_from([(0, 1, {"values": ["sun"]}), (0, 2, {"values": ["rain"]})])
    DecisionTree().setTree(graph).save("m.json")
    Path("t.csv").write_text("a=b,go\nsun,yes\nrain,yes\n")
    assert command("predict m.json t.csv").out.endswith("rain,yes,no\n")
    assert command("evaluate m.json t.csv").out.startswith("Accuracy 50.0%")
    assert command("explain m.json a=b=rain").out.startswith("The tree predicts go = no.")
    assert command("show m.json --format rules").out.endswith("-  a=b is rain\n")


def test_evaluate_leaves_out_rows_without_a_target(command, tree, penguins):
    penguins.loc[0, "species"] = None
    penguins.to_csv("t.csv", index=False)
    _, out, err = command("evaluate model.json t.csv --output leaves.csv")
    assert out == f"{tree.evaluate(penguins[1:])}\n"
    assert "Left out 1 row with no 'species': line 2." in err
    assert pd.read_csv("leaves.csv")["rows"].sum() == 343


def test_evaluate_checks_the_population_without_a_target(command, tree, penguins):
    penguins.assign(species=None).to_csv("t.csv", index=False)
    expected = f"{tree.evaluate(penguins.drop(columns='species'))}\n"
    _, out, err = command("evaluate model.json penguins.csv --ignore species")
    assert out == command("evaluate model.json t.csv").out == expected
    assert "PSI 0.000" in out
    assert "no column 'species', the target to score against" in err


def test_evaluate_writes_the_gains_of_a_class(command, tree, penguins):
    assert "rate of Gentoo" in command("evaluate model.json penguins.csv --positive Gentoo --output g.csv").out
    gains = tree.evaluate(penguins, positive="Gentoo").gains
    assert pd.read_csv("g.csv")["cumulative_capture"].tolist() == pytest.approx(gains["cumulative_capture"].tolist())


def test_evaluate_says_where_the_other_leaves_are(command):
    command("fit penguins.csv --target year --algorithm cart --pruning none --folds 0 --save m.json")
    assert "leaves are in the file that --output writes." in command("evaluate m.json penguins.csv").out


def test_explain_reads_values_as_a_file_would(command, tree):
    row = {"flipper_length_mm": 210.5, "island": "Dream", "bill_length_mm": None}
    _, out, err = command("explain model.json 'Flipper length mm=210,5' island=DREAM bill_length_mm=")
    assert out == f"{tree.explain(row)}\n"
    assert "read 'DREAM' as 'Dream'" in err


def test_explain_finds_changes(command, tree):
    line = "explain model.json flipper_length_mm=190 island=Biscoe bill_length_mm=40"
    assert command(f"{line} --to Gentoo").out.endswith("Gentoo with this change:\n  flipper_length_mm: 190 → 207\n")
    assert "No change" in command(f"{line} --to Gentoo --fixed flipper_length_mm").out
    assert "It would predict" in command(f"{line} --counterfactual").out


def test_explain_asks_about_a_doubtful_date(command, refusal):
    Path("t.csv").write_text("day,y\n2024-01-01,early\n2024-02-10,late\n")
    command("fit t.csv --save m.json")
    assert "on the command line could be" in refusal("explain m.json day=01/02/2024")
    assert "y = late" in command("explain m.json day=01/02/2024 --day-first").out
    assert "y = early" in command("explain m.json day=01/02/2024 --no-day-first").out


def test_show_prints_each_format(command, tree, penguins):
    assert command("show model.json").out == f"{tree}\n"
    assert command("show model.json --format dot --style circles").out.strip() == tree.to_dot("circles").strip()
    assert command("show model.json --format sql --table b --dialect tsql").out == f"{tree.to_sql('b', 'tsql')}\n"
    database = sqlite3.connect(":memory:")
    penguins.to_sql("data", database)
    found = pd.read_sql(command("show model.json --format sql").out, database)
    assert found["prediction"].tolist() == tree.predict(penguins).tolist()


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_sql_predicts_on_the_untidy_table_that_was_fitted(command, algorithm):
    cells = ["yes", "yes", "Yes", "YES", " yes ", "no", "no", "no", "no", "No", "NO", "true", "True"]
    table = pd.DataFrame({"note": "-", " paid": cells, "y": ["a"] * 5 + ["b"] * 6 + ["c"] * 2})
    table.to_csv("t.csv", index=False)
    command(f"fit t.csv --ignore note --algorithm {algorithm} --save m.json")
    database = sqlite3.connect(":memory:")
    table.rename(columns=str.strip).to_sql("data", database)
    found = pd.read_sql(command("show m.json --format sql").out, database)
    assert found["prediction"].tolist() == table["y"].tolist()


def test_advice_is_reworded_but_not_the_users_text(refusal, tree):
    assert "'use RegressionTree.'" in refusal("explain model.json 'use RegressionTree.=1'")


def test_parquet_bools_stay_bools(command):
    table = pd.DataFrame({"paid": [True, False, None, True], "y": [True, False, False, True]})
    table.to_parquet("t.parquet")
    command("fit t.parquet --algorithm cart --missing -99 --save m.json")
    model = load("m.json")
    assert model.getTree().graph["features"][0]["categories"] == model.classes_.tolist() == [False, True]
    assert "100.0%" in command("evaluate m.json t.parquet").out
    assert "y = True" in command("explain m.json paid=true").out


def test_show_rules(command, tree):
    rules = tree.rules("Gentoo")
    heading, *lines = command("show model.json --format rules --positive Gentoo").out.splitlines()
    assert "rate of Gentoo" in heading
    assert [line.split(maxsplit=6)[5:] for line in lines] == [[f"{r.lift:.2f}", r.rule] for r in rules.itertuples()]
    command("show model.json --format rules --positive Gentoo --output rules.parquet")
    assert pd.read_parquet("rules.parquet").set_index("leaf").to_dict() == rules.to_dict()


def test_draw_hands_on_its_options(command, tree):
    command(
        "draw model.json a.svg --style circles --direction LR --max-depth 1 --root 1 --title T "
        "--highlight flipper_length_mm=190 --highlight bill_length_mm=40"
    )
    row = {"flipper_length_mm": 190, "bill_length_mm": 40}
    tree.draw("b.svg", style="circles", direction="LR", max_depth=1, root=1, title="T", highlight=row)
    assert Path("a.svg").read_text() == Path("b.svg").read_text()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("predict penguins.csv model.json", "not a graphtree model"),
        ("predict absent.json penguins.csv", "No such file"),
        ("predict model.json absent.csv", "No such file"),
        ("predict model.json tennis.csv", "which the tree needs. It has 'outlook'"),
        ("predict model.json penguins.csv --ignore island", "cannot be ignored"),
        ("predict model.json penguins.csv --output penguins.csv", "the command reads it"),
        ("predict model.json penguins.csv --output model.json", "the command reads it"),
        ("predict model.json penguins.csv --output out.txt", "must end in"),
        ("explain model.json", "Give it as COLUMN=VALUE"),
        ("explain model.json island", "Expected COLUMN=VALUE"),
        ("explain model.json iland=Dream", "Did you mean 'island'?"),
        ("explain model.json sex=male sex=female", "twice"),
        ("explain model.json year=soon", "holds numbers, and 'soon' is not one."),
        ("explain model.json sex=\udcff", "not valid Unicode"),
        ("show model.json --dialect duckdb", "needs --format sql"),
        ("show model.json --format sql --dialect postgress", "Did you mean 'postgres'?"),
        ("show model.json --format rules --positive gento", "Did you mean 'Gentoo'?"),
        ("draw model.json model.json", "the command reads it"),
        ("draw model.json a.svg --root 99", "'graphtree show' prints"),
    ],
)
def test_a_mistake_is_one_message(refusal, tree, line, said):
    assert said in refusal(line)


def test_a_model_remembers_what_was_missing_in_its_training_file(command, folder):
    (folder / "train.csv").write_text("x,y\n1,low\n2,low\n8,high\n9,high\n-99,high\n")
    (folder / "new.csv").write_text("x\n-99\n-98\n")
    command("fit train.csv --algorithm cart --missing -99 --save model.json")
    assert command("predict model.json new.csv").out.split() == ["x,prediction", "-99,high", "-98,low"]
