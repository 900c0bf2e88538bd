"""`graphtree edit` with no transport: its first screen, and work that is saved and taken up again."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphtree import GraphtreeError, GraphtreeWarning, load
from graphtree.cli import edit_command, run
from tests.editing.naive import contents


@pytest.fixture
def command(loans, tmp_path, monkeypatch):
    """Runs `graphtree edit`, with `visit` in the place of a person at the page, and returns what that does."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    roles = {"w": random.integers(1, 9, 600) * 1000, "n": random.integers(1, 4, 600), "shop": np.arange(600) // 6}
    pd.DataFrame(roles).join(loans).to_csv("loans.csv", index=False)

    def edit(line, visit=lambda ask: ask("state"), status=0):
        seen = []

        def serve(session, *_):
            def ask(kind, /, **given):
                reply = session.handle({"type": kind, "version": session.status().get("version", 0), **given})
                return json.loads(json.dumps(reply, allow_nan=False))

            seen.append(visit(ask))

        monkeypatch.setattr(edit_command, "serve", serve)
        assert run(["edit", *shlex.split(line)]) == status
        return seen and seen[0]

    return edit


def choose(ask, field, text, column=None):
    """As the page would: a choice by its position, and anything else as typed."""
    state = ask("setup")
    if column:
        control = next(each for each in state["columns"] if each["name"] == column).get(field)
    else:
        control = next(each for each in state["fields"] if each["name"] == field)
    if isinstance(control, dict) and "choices" in control:
        text = str(next(place for place, choice in enumerate(control["choices"]) if choice.startswith(text)))
    return ask("setup", field=field, value=text, **({"column": column} if column else {}))


def edit_a_little(ask):
    """Three edits, the last of them undone."""
    ask("state")
    column = next(each["position"] for each in ask("node", node=0)["columns"] if each["name"] == "income")
    state = ask("split", node=0, column=column, draft={"cuts": ["$20,000", "30,000"], "missing": "own"})
    ask("grow", node=state["drawing"]["nodes"][1]["id"], how="all", max_leaf_nodes="3")
    ask("collapse", node=0)
    return ask("undo")


def shown(state):
    return [state[key] for key in ("steps", "position", "scores", "source", "script", "drawing")]


CART = "loans.csv --algorithm cart --max-depth 2"


@pytest.mark.parametrize(
    "options",
    [
        "--positive yes --holdout 0.3 --min-samples-leaf 40 --order grade --ignore w --missing income=-1",
        "--holdout 0.25 --weight w --frequency n --groups shop --one-leaf --random-state 3",
        "--target n --regression --validation more.csv --weight w",
        "--target n --categorical-features w --cost 1=2 --holdout 0.2",
        "--model start.json --holdout 0.3 --min-samples-leaf 5",
    ],
)
def test_the_same_command_goes_on_and_the_script_rebuilds_the_tree(command, options):
    pd.read_csv("loans.csv")[:100].to_csv("more.csv", index=False)
    assert run(f"fit {CART} --holdout 0.3 --weight w --save start.json".split()) == 0
    before = command(f"{CART} {options}", edit_a_little)
    after, redone = command(f"{CART} {options}", lambda ask: (ask("state"), ask("redo"), ask("undo"))[:2])
    assert shown(after) == shown(before)
    assert (after["hasValidation"], len(after["steps"]), redone["leaves"]) == (True, 4, "1")
    assert not any("flatter" in remark for remark in before["remarks"])
    assert shown(command("loans.csv")) == shown(before)
    assert sorted(path.name for path in Path().glob("loans.tree*")) == ["loans.tree.json", "loans.tree.work.json"]
    names = {}
    exec(after["script"], names)
    assert contents(names["tree"].getTree())[1:] == contents(load("loans.tree.json").getTree())[1:]
    scores = names["tree"].evaluate(names["editor"].validation).scores
    leading = after["scores"][0]
    assert float(leading["validation"]["text"].rstrip("%")) == pytest.approx(scores[leading["name"]], abs=6e-4)


def test_the_script_takes_the_groups_that_an_identifier_gives_in_a_new_process(command):
    rows = pd.read_csv("loans.csv").drop(columns=["w", "n"]).rename(columns={"shop": "customer_id"})
    rows.sample(frac=1, random_state=0).to_csv("loans.csv", index=False)
    state = command("loans.csv --holdout 0.3 --pruning none --max-leaf-nodes 4", edit_a_little)
    subprocess.run([sys.executable, "-c", state["script"] + "tree.save('again.json')"], check=True)
    assert contents(load("again.json").getTree())[1:] == contents(load("loans.tree.json").getTree())[1:]


def test_the_work_goes_on_from_another_folder(command, tmp_path, monkeypatch):
    pd.read_csv("loans.csv")[:100].to_csv("more.csv", index=False)
    edited = command(f"{CART} --validation ./more.csv", edit_a_little)
    monkeypatch.chdir(tmp_path.parent)
    for options in ("", f"--validation {tmp_path}/more.csv"):
        assert command(f"{tmp_path.name}/loans.csv {options}")["steps"] == edited["steps"]


def test_no_row_is_saved_and_the_model_keeps_nothing_of_an_undone_edit(command):
    def visit(ask):
        column = next(each["position"] for each in ask("node", node=0)["columns"] if each["name"] == "城市")
        ask("split", node=0, column=column, draft=ask("column", node=0, column=column)["preview"]["draft"])
        ask("undo")

    command(f"{CART} --one-leaf --holdout 0.3", visit)
    assert "北京" not in Path("loans.tree.json").read_text("utf-8")
    assert len(Path("loans.tree.work.json").read_bytes()) < 900


def test_the_first_screen_shows_the_table_and_its_command_skips_it(command):
    rows = pd.read_csv("loans.csv").assign(income=lambda rows: rows["income"].fillna(-99))
    with pd.ExcelWriter("book.xlsx") as book:
        rows[:50].to_excel(book, sheet_name="old", index=False)
        rows.to_excel(book, sheet_name="new year", index=False)

    def visit(ask):
        assert (ask("hello")["isFirstScreen"], ask("setup")["size"]) == (True, "50 rows, 9 columns")
        choose(ask, "sheet", "new")
        choose(ask, "missing", "-99", "income")
        choose(ask, "kind", "ordered", "grade")
        assert "lacks" in choose(ask, "order", "E, D", "grade")["refusal"]
        choose(ask, "order", "E, D, C, B, A", "grade")
        choose(ask, "use", "", "opened")
        choose(ask, "frequency", "w")
        for field, text in {"weight": "w", "groups": "shop", "positive": "yes", "algorithm": "CART"}.items():
            choose(ask, field, text)
        choose(ask, "holdout", "25%")
        choose(ask, "max_leaf_nodes", "a few")
        assert ask("begin")["error"] == "'a few' is not a number."
        screen = choose(ask, "max_leaf_nodes", "4")
        assert not list(Path().glob("*.json"))
        assert ask("begin")["isNewRun"]
        return screen, ask("state")

    screen, state = command("book.xlsx", visit)
    columns = {column["name"]: column for column in screen["columns"]}
    assert columns["income"]["missing"].startswith(f"{(rows['income'] == -99).sum()} (")
    assert [columns[name]["role"] for name in ("bad", "w", "shop", "n")] == ["Target", "Weight", "Groups", None]
    assert screen["saving"] == "Every edit will be saved to book.tree.json."
    graph = load("book.tree.json").getTree().graph
    assert (graph["positive"], graph["roles"]) == ("yes", {"sample_weight": "w", "groups": "shop"})
    assert {each["name"]: each["kind"] for each in graph["features"]}["grade"] == "ordered category"
    assert "opened" not in [each["name"] for each in graph["features"]]
    skipped = command(screen["command"].removeprefix("graphtree edit") + " --save other.json")
    assert [skipped[key] for key in ("scores", "source", "drawing")] == [
        state[key] for key in ("scores", "source", "drawing")
    ]


def test_a_file_that_reads_in_two_ways_is_asked_about_and_in_chinese(command):
    Path("days.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")

    def visit(ask):
        state = ask("setup")
        assert "error" in ask("begin")
        return state, ask("setup", field="fix", value=str(state["fixes"].index("--day-first")))

    asked, settled = command("days.csv --language zh", visit)
    assert (asked["columns"], settled["refusal"]) == ([], "")
    assert settled["columns"][0]["values"] == "2024-02-01 至 2024-04-03"
    assert [field["label"] for field in settled["fields"] if field["label"].isascii()] == []


def test_any_change_on_the_first_screen_gets_a_state_or_a_refusal(command):
    def visit(ask):
        random, state = np.random.default_rng(0), ask("setup")
        fields = [each["name"] for each in state["fields"]] + ["regression", "fix", "save", "validation"]
        for _ in range(50):
            change = {"field": random.choice(fields), "value": random.choice(["", "", "0", "1", "2", "-1", '"', "\0"])}
            if random.random() < 0.4:
                column = random.choice(state["columns"])["name"]
                change |= {"field": random.choice(["use", "kind", "order", "missing"]), "column": column}
            reply = ask("setup", **{name: str(value) for name, value in change.items()})
            assert not reply.get("error", "").startswith("Unexpected"), change
            if reply.get("refusal") and "column" not in change:
                ask("setup", field=str(change["field"]), value="")

    command("loans.csv", visit)


def test_starting_afresh_keeps_a_copy_of_edits_but_not_of_an_untouched_tree(command):
    def visit(ask):
        choose(ask, "max_depth", "1")
        ask("begin")
        assert not Path("loans.tree.1.json").exists()
        edited, version = edit_a_little(ask), ask("state")["version"]
        assert "kept as loans.tree.1.json" in choose(ask, "max_depth", "3")["saving"]
        ask("begin")
        assert ask("collapse", node=0, version=version)["isStale"]
        return edited

    edited = command(CART, visit)
    assert shown(command("loans.csv --save loans.tree.1.json")) == shown(edited)
    assert len(command("loans.csv")["steps"]) == 1


def test_other_options_ask_before_they_replace_the_work(command):
    edited = command(f"{CART} --holdout 0.3", edit_a_little)
    saved = Path("loans.tree.json").read_bytes()
    assert command(f"{CART} --holdout 0.5", status=1)["status"]["saving"]["isInTheWay"]
    assert Path("loans.tree.json").read_bytes() == saved
    assert shown(command(f"{CART} --holdout 0.5", lambda ask: ask("resume") and ask("state"))) == shown(edited)
    command(f"{CART} --holdout 0.5", lambda ask: ask("save", replace=True))
    assert Path("loans.tree.1.json").read_bytes() == saved != Path("loans.tree.json").read_bytes()
    left = command(f"{CART} --holdout 0.4", lambda ask: (edit_a_little(ask), ask("resume"))[0])
    assert shown(command("loans.csv --save loans.tree.2.json")) == shown(left)


def test_done_saves_a_deleted_file_again_and_asks_about_a_replaced_one(command):
    path = Path("loans.tree.json")

    def visit(ask):
        leaves = edit_a_little(ask)["leaves"]
        path.unlink()
        assert ask("done")["status"]["saving"]["isSaved"]
        assert load(path).getNumLeafs() == int(leaves)
        path.write_text("another program's")
        reply = ask("done")
        assert ("isClosed" in reply, reply["status"]["saving"]["isSaved"]) == (False, False)
        return leaves  # As if by Ctrl-C.

    leaves = command(CART, visit)
    assert (path.read_text(), load("loans.tree.1.json").getNumLeafs()) == ("another program's", int(leaves))
    assert command("loans.csv", lambda ask: ask("setup"))["saving"].endswith("kept as loans.tree.2.json.")


def test_a_corrected_cell_keeps_the_held_out_rows_and_new_rows_end_them(command):
    edited = command(f"{CART} --holdout 0.3 --positive yes", edit_a_little)
    original, rows = pd.read_csv("loans.csv"), pd.read_csv("loans.csv")
    rows.loc[:20, "income"] = 1
    rows.to_csv("loans.csv", index=False)
    state = command(f"{CART} --holdout 0.3 --positive yes")
    assert (state["leaves"], state["source"], len(state["steps"])) == (edited["leaves"], edited["source"], 1)
    assert "kept as loans.tree.1.json" in state["remarks"][0]
    assert command("loans.csv")["script"] == state["script"]
    before, after = {}, {}
    with pytest.warns(GraphtreeWarning, match="not the rows"):
        exec(state["script"], after)
    original.to_csv("loans.csv", index=False)
    exec(edited["script"], before)
    assert list(after["validation"].index) == list(before["validation"].index)
    assert after["tree"].to_text() == before["tree"].to_text()
    pd.concat([rows, rows[:50].assign(income=5)]).to_csv("loans.csv", index=False)
    assert not command("loans.csv")["hasValidation"]


@pytest.mark.parametrize(
    ("fitted_on", "is_validated", "remark"),
    [
        ("loans.csv", False, "grown on rows of this table"),
        ("loans.csv --holdout 0.1", False, "grown on rows of this table"),
        ("loans.csv --holdout 0.3", True, None),
        ("last_year.csv", True, "If any held-out row"),
    ],
)
def test_rows_that_a_model_has_seen_are_not_called_validation(command, fitted_on, is_validated, remark):
    pd.read_csv("loans.csv").sample(900, replace=True, random_state=0).to_csv("last_year.csv", index=False)
    assert run(f"fit {fitted_on} --algorithm cart --positive yes --folds 0 --save m.json".split()) == 0
    for _ in range(2):
        state = command("loans.csv --model m.json --save m.json --holdout 0.3 --positive yes")
        assert state["hasValidation"] == is_validated
        assert [remark in each for each in state["remarks"] if "flatter" in each] == [True] * bool(remark)


def test_damaged_work_never_costs_the_model(command):
    edited = command(CART, edit_a_little)
    work = Path("loans.tree.work.json")
    saved = json.loads(work.read_text("utf-8"))
    for damage in ({"steps": [[{"method": "open"}]]}, {"steps": [3]}, {"options": {"max_depth": [], "sheet": 5}}):
        work.write_text(json.dumps(saved | damage))
        command("loans.csv", lambda ask: ask("hello"))
        assert load("loans.tree.json").getNumLeafs() == int(edited["leaves"])


def test_read_rows_refuses_an_unknown_option(command):
    from graphtree.cli import read_rows

    with pytest.raises(GraphtreeError, match="Did you mean 'holdout'"):
        read_rows("loans.csv", hold_out=0.3)
