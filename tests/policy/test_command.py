import io
from pathlib import Path

import pandas as pd
import pytest

import graphtree
from graphtree.cli import run
from tests.policy.loans import FEATURES, fitted, loans

IGNORED = ["--ignore", "amount", "--ignore", "loss", "--ignore", "sex"]
FIT = ["fit", "loans.csv", "--algorithm", "cart", "--pruning", "none", "--max-leaf-nodes", "4", "--positive", "bad"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans()[[*FEATURES, "amount", "loss", "sex", "outcome"]]
    table.to_csv("loans.csv", index=False)
    return table


def test_fit_measures_ignored_columns_and_never_splits_on_them(table, capsys):
    measures = ["--sum", "amount", "--sum", "owed=amount:bad", "--mean", "years", "--ratio", "loss/amount"]
    checks = ["--by", "sex", "--stability", "--cutoffs", "--folds", "2", "--report", "r.html"]
    assert run([*FIT, *IGNORED, *measures, *checks, "--save", "m.json"]) == 0
    out, err = capsys.readouterr()
    tree = graphtree.load("m.json")
    assert list(tree.feature_names_in_) == FEATURES
    leaves = table.assign(owed=table["amount"] * (table["outcome"] == "bad")).groupby(tree.apply(table))
    expected = leaves.agg({"amount": "sum", "owed": "sum", "years": "mean", "loss": "sum"}).eval("loss = loss / amount")
    found = tree.rules()[["total amount", "owed", "mean years", "loss/amount"]]
    assert found.to_numpy() == pytest.approx(expected.to_numpy())
    assert "may also split on 'years'" in err
    assert all(words in out for words in ("On the training rows", "sensitivity", "predicts bad", "comes back"))
    assert all(words in Path("r.html").read_text("utf-8") for words in ("Training, by sex", "Usual other"))


@pytest.mark.parametrize("held", [["--holdout", "0.5"], ["--validation", "later.csv"]])
def test_validation_rows_are_measured_and_grouped_though_the_columns_are_ignored(table, capsys, held):
    loans(100, 1)[table.columns].to_csv("later.csv", index=False)
    assert run([*FIT, *IGNORED, "--sum", "amount", "--by", "sex", *held, "--save", "m.json"]) == 0
    groups = [
        line.split() for line in capsys.readouterr().out.splitlines() if line.split()[:1] in (["f"], ["m"], ["missing"])
    ]
    rest = table["amount"].sum() - graphtree.load("m.json").rules()["total amount"].sum()
    assert sum(float(cells[4].replace(",", "")) for cells in groups[:3]) == (rest or loans(100, 1)["amount"].sum())


def test_a_saved_policy_is_predicted_evaluated_shown_and_compared(table, capsys):
    tree, editor = fitted()
    editor.measure(balance=("amount", "sum")).assign(0, "accept")
    tree.save("old.json")
    editor.assign_best({"accept": "profit", "decline": 0})
    tree.save("new.json")
    declined = int((tree.decide(table) == "decline").sum())

    def output(*words):
        assert run(words) == 0
        return capsys.readouterr().out

    predicted = pd.read_csv(io.StringIO(output("predict", "new.json", "loans.csv")))
    assert predicted["action"].tolist() == tree.decide(table).tolist()
    output("evaluate", "new.json", "loans.csv", "--by", "sex", "--mean", "debt", "--output", "groups.csv")
    groups = pd.read_csv("groups.csv", index_col="sex")
    assert groups.loc["f", "mean debt"] == pytest.approx(table.query("sex == 'f'")["debt"].mean())
    assert groups["ratio accept"].tolist() == pytest.approx(
        tree.evaluate(table, by="sex").by_group["ratio accept"].tolist()
    )
    assert "comes back" in output("evaluate", "new.json", "loans.csv", "--stability")
    assert output("show", "new.json", "--format", "rules").split()[:9] == [
        *("leaf", "prediction", "action", "rows", "share", "rate", "of", "bad", "lift")
    ]
    assert output("compare", "old.json", "new.json", "loans.csv").split()[-3:] == ["accept", "decline", str(declined)]
    output("report", "new.json", "r.xlsx", "--validation", "loans.csv", "--by", "sex")
    assert {"Policy", "Cut-offs", "By group"} <= set(pd.ExcelFile("r.xlsx", engine="openpyxl").sheet_names)


def test_a_name_may_hold_the_signs(table):
    table.rename(columns={"amount": "a/b=c:d"}).to_csv("loans.csv", index=False)
    assert run([*FIT, "--ratio", "x=loss/a/b=c:d", "--sum", "a/b=c:d", "--folds", "0", "--save", "m.json"]) == 0
    assert graphtree.load("m.json").getTree().graph["measures"] == {
        "total a/b=c:d": ["a/b=c:d", "sum"],
        "x": [["loss", "a/b=c:d"], "ratio"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sum", "amont"], "--sum amont: Unknown column 'amont'. Did you mean 'amount'?"),
        (["--ratio", "loss"], "give two columns"),
        (["--sum", "amount:worse"], "'worse'"),
        (["--sum", "x=amount", "--mean", "x=amount"], "another measure is named 'x'"),
        (["--by", "gender"], "--by: Unknown column 'gender'"),
        (["--sum", "grade"], "'grade'"),
    ],
)
def test_a_measure_that_cannot_be_counted_is_refused(table, capsys, options, message):
    assert run([*FIT, *options]) == 1
    assert message in capsys.readouterr().err
