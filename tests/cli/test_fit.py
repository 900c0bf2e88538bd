import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphtree
from graphtree import DecisionTree, RegressionTree


def test_prints_the_estimators_tree_and_says_what_it_read(command, example):
    penguins = example("penguins")
    tree = DecisionTree("cart").fit(penguins.drop(columns=["species", "year"]), penguins["species"])
    _, out, err = command("fit penguins.csv --algorithm cart --ignore year")
    printed, score = out.split("\n\n")
    assert printed == tree.to_text()
    assert score.startswith("Cross-validated accuracy: 9")
    assert score.endswith(f"(10 folds)\nAlways guessing Adelie: {152 / 344:.1%}\n")
    assert "344 rows and 8 columns" in err
    assert "Left out 'year', as --ignore asks" in err
    assert ["sex", "category", "11", "female,", "male"] in [line.split() for line in err.splitlines()]
    assert "Adelie (152), Gentoo (124), Chinstrap (68)" in err


@pytest.mark.parametrize(
    ("options", "target", "expected"),
    [
        ("--algorithm C4.5 --confidence 0.1 --min-samples-leaf 4", "species",
         DecisionTree("c4.5", confidence=0.1, min_samples_leaf=4)),
        ("--algorithm cart --criterion entropy --cp 0.02 --cost Chinstrap=3 --cost Gentoo=0.5 --n-jobs 1", "species",
         DecisionTree("cart", criterion="entropy", cp=0.02, costs={"Chinstrap": 3, "Gentoo": 0.5}, n_jobs=1)),
        ("--algorithm id3 --max-depth 2 --categorical-features year --cost balanced", "species",
         DecisionTree("id3", max_depth=2, categorical_features=["year"], costs="balanced")),
        ("--algorithm cart --cost 2008=2 --max-leaf-nodes 4", "year",
         DecisionTree("cart", costs={2008: 2}, max_leaf_nodes=4)),
        ("--regression --algorithm cart --pruning cv --random-state 3 --min-samples-split 40", "year",
         RegressionTree("cart", pruning="cv", random_state=3, min_samples_split=40)),
    ],
)  # fmt: skip
def test_a_saved_model_is_the_estimator_with_those_parameters(command, example, options, target, expected):
    command(f"fit penguins.csv --target {target} {options} --folds 0 --save model.json")
    penguins, loaded = example("penguins"), graphtree.load("model.json")
    assert type(loaded) is type(expected)
    assert loaded.get_params() == expected.get_params()
    assert json.loads(Path("model.json").read_text())["parameters"].keys() == expected.get_params().keys()
    assert loaded.to_text() == expected.fit(penguins.drop(columns=target), penguins[target]).to_text()


@pytest.mark.parametrize(
    ("values", "option", "classes"),
    [
        (range(20), "", list(range(20))),
        (range(21), "", None),
        (range(21), "--no-regression", list(range(21))),
        ([1, 2], "--regression", None),
        ([0.5, 1.5], "", None),
        ([0.5, 1], "--no-regression", ["0.5", "1"]),
        ([0, 1, ""], "", [0, 1]),
    ],
)
def test_the_target_decides_the_task(command, values, option, classes):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate(values)))
    err = command(f"fit t.csv {option} --save m.json --folds 0").err
    assert repr(graphtree.load("m.json").getTree().graph["classes"]) == repr(classes)
    assert ("so this is a regression tree" in err) == (classes is None and not option)


def test_rows_without_a_target_are_left_out_and_named(command):
    _, out, err = command("fit penguins.csv --target body_mass_g --algorithm cart")
    assert "Left out 2 rows with no 'body_mass_g': lines 5, 273." in err
    assert out.startswith("[0] body_mass_g  (342 rows")
    assert "Cross-validated R²: 0.8" in out
    assert "Always guessing the mean, 4,202: R² 0.000" in out


def test_an_identifier_is_told_of_once(command, example):
    example("tennis").assign(ticket=[f"T{n}x" for n in range(14)]).to_csv("t.csv", index=False)
    _, out, err = command("fit t.csv --target class")
    assert err.count("Warning: Left out 'ticket'") == err.count("Warning") == 1
    assert "ticket" not in out


def test_costs_add_the_mean_cost_and_the_cheapest_guess(command):
    out = command("fit penguins.csv --algorithm cart --cost Chinstrap=5").out
    assert "Cross-validated cost of errors: " in out
    assert f"Always guessing Chinstrap: {276 / 344:.4g} a row" in out


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("1,a", "too few to cross-validate"),
        ("1,a\n2,b", "accuracy: 0.0% (2 folds)"),
        ("1,a\n2,a\n3,a", "accuracy: 100.0% (3 folds)"),
        ("1,0.5\n2,0.5", "R²: 1.000"),
    ],
)
def test_tiny_tables(command, rows, said):
    Path("t.csv").write_text(f"x,y\n{rows}\n")
    assert said in "".join(command("fit t.csv")[1:])


def test_a_large_table_is_scored_on_a_held_out_share(command):
    x = np.arange(50_000) % 7
    pd.DataFrame({"x": x, "y": x > 2}).to_parquet("t.parquet")
    _, out, err = command("fit t.parquet --algorithm cart")
    assert "Held-out accuracy: 100.0% (10,000 rows)" in out
    assert "a fifth held out" in err


def test_draws_each_picture_with_the_options(command):
    command("fit tennis.csv --draw a.png --draw b.dot --style circles --direction lr --title Play --folds 0")
    tree = DecisionTree()
    tree.createTree(graphtree.read_table("tennis.csv"))
    tree.draw("c.dot", style="circles", direction="LR", title="Play")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert Path("b.dot").read_text() == Path("c.dot").read_text()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--target clas", "Did you mean 'class'?"),
        ("--ignore outlok", "Did you mean 'outlook'?"),
        ("--categorical-features outlok", "Did you mean 'outlook'?"),
        ("--target class --ignore class", "is the target"),
        ("--algorithm c45", "Did you mean 'c4.5'?"),
        ("--max-depth -1", "max_depth must be"),
        ("--algorithm id3 --cp 0.1", "would be ignored"),
        ("--cost N", "as in bad=5"),
        ("--cost N=x", "as in bad=5"),
        ("--cost N=2 --cost balanced", "'balanced' alone"),
        ("--cost N=2 --cost N=2", "twice"),
        ("--cost N=nan", "positive number"),
        ("--cost Q=2", "Unknown class 'Q'"),
        ("--regression", "needs a target of numbers"),
        ("--title Play", "needs --draw"),
        ("--sep ;", "--sep"),
    ],
)
def test_a_mistake_is_one_message(refusal, options, said):
    assert said in refusal(f"fit tennis.csv {options}")


@pytest.mark.parametrize("line", ["fit", "fitt a", "fit a --max-depth x", "fit a --folds 1", "fit a --style x"])
def test_a_malformed_command_has_status_2(command, line):
    assert "--help" in command(line, 2).err


def test_advice_names_options_of_the_command(command):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n % 3},{n}\n" for n in range(100)))
    err = command("fit t.csv --no-regression --algorithm cart --folds 0").err
    assert "pass --regression" in err
    assert "Is it the right --target?" in err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--save data.svg", "the command reads it"),
        ("--draw ./folder/../data.svg", "the command reads it"),
        ("--draw soft.svg", "the command reads it"),
        ("--draw hard.svg", "the command reads it"),
        ("--save a.dot --draw a.dot", "another result"),
        ("--save ahead.json --draw new.dot", "another result"),
        ("--save nowhere/m.json", "no folder"),
        ("--save folder", "a folder"),
        ("--save fresh/", "a folder"),
        ("--save ''", "a file's name"),
        ("--save tree.png", "use --draw"),
        ("--save " + "x" * 300, "too long"),
        ("--save m.json --draw tree.gif", "unknown file type"),
    ],
)
def test_outputs_are_checked_before_the_data_is_read(command, folder, options, said):
    Path("tennis.csv").rename("data.svg")
    Path("folder").mkdir()
    Path("soft.svg").symlink_to("data.svg")
    Path("ahead.json").symlink_to("new.dot")
    os.link("data.svg", "hard.svg")
    before = {path: path.is_file() and path.read_bytes() for path in folder.iterdir()}
    (message,) = command(f"fit data.svg {options}", 1).err.splitlines()
    assert said in message
    assert {path: path.is_file() and path.read_bytes() for path in folder.iterdir()} == before


def test_every_option_of_the_reader_settles_a_file(command):
    clean = "day,code,price,size,plan\n2024-02-01,1,1234,,a\n2024-02-03,2,2345,3,b\n2024-02-05,1,,4,c\n"
    messy = "x;y;z;a;b;c\nday;code;price;size;é;plan\n01/02/2024;1;1.234;big;;a\nunits;;;;;\n03/02/2024;2;2.345;3;;b\n"
    Path("clean.csv").write_text(clean)
    Path("messy.csv").write_bytes(f"{messy}05/02/2024;1;-99;4;;c\n".encode("cp1250"))
    command("fit clean.csv --text-columns code --save clean.json")
    command(
        "fit messy.csv --sep ; --encoding cp1250 --header-line 2 --skip-rows 4 --keep-rows 6 --day-first --decimal , "
        "--ignore é --text-columns code --number-columns size --missing -99 --save messy.json"
    )
    messy, clean = (json.loads(Path(name).read_text()) for name in ("messy.json", "clean.json"))
    assert messy["graph"].pop("missing_markers")
    assert messy["graph"].pop("ignored") == ["é"]
    for feature in messy["graph"]["features"]:
        feature.pop("missing_markers", None)
    assert messy | {"checksum": None} == clean | {"checksum": None}


def test_two_sheets_need_the_option(command, refusal, example):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in ("lenses", "loan"):
            example(name).to_excel(book, sheet_name=name, index=False)
    assert "--sheet" in refusal("fit book.xlsx")
    assert command("fit book.xlsx --sheet loan").out == command("fit loan.csv").out


def test_steps_gives_the_books_figures_in_aligned_columns(command):
    table = command("steps loan.csv").out.split("\n\n")[1].splitlines()[1:]
    assert [line[1:].split()[3] for line in table] == ["gain", "0.0830", "0.3237", "0.4200", "0.3630"]
    assert [line.split()[1] for line in table if line.startswith("*")] == ["有自己的房子"]
    # In GBK a letter takes as many bytes as it does columns.
    assert len({len(line.partition("  highest gain")[0].removesuffix("  reason").encode("gbk")) for line in table}) == 1


def test_steps_writes_a_table_and_takes_regression_and_a_lone_leaf(command):
    command("steps watermelon3.csv --output steps.csv")
    root = pd.read_csv("steps.csv").query("node == 0").set_index("feature")
    assert root.loc["密度", ["threshold", "gain"]].astype(float).round(4).tolist() == [0.3815, 0.2624]
    assert "conditional_variance" in command("steps watermelon3.csv --target 密度").out
    assert "makes no decision" in command("steps loan.csv --max-depth 0").out
