"""`predict --formula` writes a workbook that any locale calculates as `predict` does."""

import openpyxl
import pandas as pd
import pytest

from tests.export.runtimes import calculated

ROWS = """note,price,day,plan,y
=1+1,10%,31/01/2024,$5,a
x,10%,31/01/2024,1/2,b
x,12.5%,31/01/2024,$5,c
x,10%,01/02/2024,$5,d
x,NA,31/01/2024,SORT(x),e
x,10%,31/01/2024,007,f
"""


@pytest.fixture
def predict(command, folder):
    (folder / "rows.csv").write_text(ROWS)
    command("fit rows.csv --ignore note --text-columns plan --algorithm cart --pruning none --save tree.json")
    return "predict tree.json rows.csv"


def test_the_formulas_follow_the_cells_in_a_german_sheet(command, predict, folder):
    command(f"{predict} --probabilities --leaf --output values.xlsx")
    command(f"{predict} --probabilities --leaf --output live.xlsx --formula")
    values = pd.read_excel("values.xlsx", engine="openpyxl").iloc[:, 5:]
    assert values["prediction"].tolist() == list("abcdef")
    assert pd.read_excel("live.xlsx", engine="openpyxl").iloc[:, 5:].equals(values)

    book = openpyxl.load_workbook("live.xlsx")  # Saving drops the stored results.
    book.active["B2"] = book.active["B4"].value
    book.active["B9"] = '=0.5&""'
    book.save("changed.xlsx")
    [done] = calculated(folder, ["changed.xlsx"], "de-DE")
    rows = list(done.active.values)
    assert (rows[8][1], rows[1][0]) == ("0,5", "=1+1")
    assert [list(row[5:]) for row in rows[1:7]] == values.iloc[[2, 1, 2, 3, 4, 5]].to_numpy().tolist()


def test_refusals(command, refusal, predict):
    assert "needs --output" in refusal(f"{predict} --formula")
    assert "ends in .xlsx" in refusal(f"{predict} --formula --output out.csv")
    assert "SHAP" in refusal(f"{predict} --formula --output out.xlsx --shap-values")
    command("fit penguins.csv --target species --algorithm c4.5 --max-depth 2 --save divides.json")
    assert "divides rows" in refusal("predict divides.json penguins.csv --formula --leaf --output out.xlsx")
