"""From the file to the printed tree. tests/io covers the reader's rules one by one."""

from pathlib import Path

import pytest

from graphtree import load, read_table

ROWS = "{0},AA,007,1.5,yes\n{0},Aa,012,2.5,no\n{1},aa,007,NA,None\n{1},AA,012,4.5,no\n{0},aa,012,3.5,yes\n"
WESTERN = "città,gene,code,größe,y\n" + ROWS.format("Zürich", "Málaga")
CHINESE = "所在城市,基因类型,部门代码,体重,是否购买\n" + ROWS.format("北京市", "上海市")


@pytest.mark.parametrize(
    ("clean", "encoding"),
    [(WESTERN, "utf-8-sig"), (WESTERN, "utf-16"), (WESTERN, "cp1252"), (CHINESE, "gbk")],
    ids=lambda text: text[:9],
)
def test_a_spreadsheets_export_gives_the_clean_files_tree(command, clean, encoding):
    saved = "Report\n\n" + clean.replace(",", " ;").replace(".", ",").replace("NA", "?").replace("yes", "YES", 1)
    Path("clean.csv").write_text(clean + clean.partition("\n")[2], encoding="utf-8")
    Path("saved.csv").write_text(saved + saved.split("\n", 3)[3].replace("YES", "yes"), encoding, newline="\r\n")
    _, out, err = command("fit saved.csv")
    assert out == command("fit clean.csv").out
    assert all(kept in err for kept in ("AA, Aa, aa", "007, 012", "None (2)", "merged 'YES' into 'yes'"))


@pytest.mark.parametrize(
    ("text", "place", "option"),
    [
        ("day,y\n01/02/2024,a\n03/04/2024,b\n", "'day'", "--day-first"),
        ("x,y\n1,a\n2,b,c\n3,a\n4,b\n", "ine 3", "--skip-rows 3"),
        ("x,y\n1,a\n2,b\nsoon,a\n4,b\n5,a\n", "line 4", "--missing soon"),
        ("n,x,y\na,1,1\nb,2,0\nc,4,1\nTotal,7,2\n", "ine 5", "--skip-rows 5"),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(command, refusal, text, place, option):
    Path("t.csv").write_text(text)
    message = refusal("fit t.csv")
    assert place in message
    assert option in message
    command(f"fit t.csv {option}")


def test_missing_codes_for_one_column_and_for_all(command):
    Path("t.csv").write_text("income,visits,y\n" + "-1,99,a\n99,-1,b\n5,=NA(),b\n" * 2)
    command("fit t.csv --algorithm cart --missing income=-1 --missing visits=99 --missing '=NA()' --save m.json")
    rows = read_table("t.csv", like=load("m.json"), ignore=["visits"])
    assert rows["income"].isna().tolist() == [True, False, False] * 2
    assert "income is missing" in command("explain m.json income=-1.0 visits=3").out


def test_a_files_own_weights_are_used(command):
    Path("t.arff").write_text("@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n1,a\n1,b,{5}\n2,a\n")
    command("fit t.arff --algorithm cart --pruning none --min-samples-leaf 1 --min-samples-split 2 --save m.json")
    assert load("m.json").classify({"x": 1}) == "b"
