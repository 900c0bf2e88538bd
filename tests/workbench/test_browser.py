"""`graphtree edit`, as a process, driven in Chromium."""

import http.client
import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from graphtree import DecisionTree, load, read_table
from graphtree.cli import run
from graphtree.text import percent
from tests.editing.naive import contents
from tests.workbench.conftest import MARKUP


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-m", "graphtree", "edit", "train.parquet", "--save", "model.json", "--no-browser"]
    with subprocess.Popen([*command, *options], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def folder(loans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    loans[:400].to_parquet(folder / "train.parquet")
    loans[400:].to_parquet(folder / "test.parquet")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving(
        folder, "--algorithm", "cart", "--positive", "yes", "--one-leaf", "--validation", "test.parquet"
    ) as each:
        yield each


@pytest.fixture
def open_page(browser):
    """Fails the test on any error, dialog or request to another place."""
    context, trouble = browser.new_context(viewport={"width": 1366, "height": 650}), []
    context.set_default_timeout(60_000)

    def open_at(address):
        page = context.new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
        page.goto(address)
        page.wait_for_selector(".split h3")
        return page

    yield open_at
    context.close()
    assert trouble == []


def settle(page):
    page.wait_for_selector(".workbench:not([data-busy])")


def press(page, key):
    page.click(f"[data-key='{key}']")
    settle(page)


def press_if_on(page, key):
    if page.locator(f"[data-key='{key}']:not([aria-disabled=true])").count():
        press(page, key)


def start_over(page):
    press(page, "tab-history")
    press(page, "step-0")
    press(page, "hide")


def any_of(page, selector, random):
    found = page.locator(selector)
    return found.nth(int(random.integers(found.count())))


def split_at_random(page, random):
    any_of(page, ".columns [role=option]", random).click()
    settle(page)
    if random.random() < 0.4:
        press(page, "best-3")
    if page.locator(".histogram").count():
        box = page.locator(".histogram").bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * random.uniform(0.1, 0.7), box["y"] + 50, steps=2)
        page.mouse.up()
    elif page.locator(".categories button").count():
        any_of(page, ".categories button", random).click()
    settle(page)
    page.select_option(
        "[data-key=missing]", index=int(random.integers(page.locator("[data-key=missing] option").count()))
    )
    settle(page)
    press_if_on(page, "apply")


def test_after_random_clicks_the_figures_are_a_recount_and_the_script_rebuilds_the_tree(server, folder, open_page):
    page, random = open_page(server.address), np.random.default_rng(1)
    start_over(page)
    for action in [
        "split",
        "split",
        "grow-one",
        *random.permutation(["split"] * 3 + ["undo", "prune", "collapse"]),
        "split",
        "relabel",
    ]:
        press(page, "unfold")
        any_of(page, ".decision" if action == "collapse" else ".leaf", random).click()
        settle(page)
        if action == "split":
            split_at_random(page, random)
        else:
            press(page, action)
        if action == "relabel":
            page.select_option("[name=label]", label="yes")
            press(page, "submit")
    tree = load(folder / "model.json")
    samples = {"training": read_table(folder / "train.parquet"), "validation": read_table(folder / "test.parquet")}
    assert int(page.inner_text("[data-score=leaves]")) == tree.getNumLeafs() > 3
    press(page, "unfold")
    for name, rows in samples.items():
        auc, accuracy = (
            roc_auc_score(rows["bad"], tree.predict_proba(rows)[:, 1]),
            np.mean(tree.predict(rows) == rows["bad"]),
        )
        assert page.inner_text(f"[data-score='{name} auc']") == f"{auc:.3f}"
        assert page.inner_text(f"[data-score='{name} accuracy']") == f"{accuracy:.1%}"
        for leaf, own in rows.groupby(tree.apply(rows))["bad"]:
            lines = page.locator(f"#n{leaf} text").all_text_contents()
            assert percent((own == "yes").mean(), 1) in lines
            assert name == "validation" or f"{len(own)} row" + "s" * (len(own) != 1) in lines

    press(page, "tab-history")
    again = DecisionTree("cart", positive="yes")
    exec(page.inner_text("pre"), {"editor": again.edit(samples["training"], validation=samples["validation"])})
    assert contents(again.getTree())[1:] == contents(tree.getTree())[1:]


def test_the_keyboard_alone_will_do_and_markup_stays_text(server, folder, open_page):
    page = open_page(server.address)
    start_over(page)

    def keys(*names):
        for name in names:
            page.keyboard.press(name)
            settle(page)

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    keys("/", *"img", "Enter")
    tab_to(".cut")
    keys("Home", "ArrowRight", "ArrowRight", "?")
    assert "Ctrl+Enter" in page.inner_text(".help")
    keys("Escape")
    tab_to("[data-key=apply]")
    keys("Enter")
    tab_to("[data-key=cut-text-0]")
    keys(*"1.5", "Control+Enter")
    tab_to(".node")
    keys("ArrowDown", "ArrowRight", "/")
    page.keyboard.insert_text("城市")
    keys("Enter")
    tab_to(".categories [role=option]")
    first = page.inner_text(".categories :focus .name")
    keys("3")
    tab_to("[data-key=apply]")
    keys("Enter", "Control+z", "Control+Shift+z")
    graph = load(folder / "model.json").getTree()
    assert (graph.nodes[0]["feature"], graph.edges[0, 1]["high"]) == (MARKUP, 1.5)
    assert [edge["values"] for edge in graph[2].values()][2] == [first]
    assert page.inner_text(".rule") == f"{MARKUP} > 1"
    for tab in ("segments", "rows", "history"):
        press(page, f"tab-{tab}")
        assert MARKUP in page.inner_text(".tab-body")
        assert page.locator("img").count() == 0


def test_a_stale_tab_is_refused_and_catches_up(server, open_page):
    first = open_page(server.address)
    start_over(first)
    second = open_page(server.address)
    held = []
    second.route("**/status", lambda route: held.append(route))
    second.wait_for_event("request")
    press(first, "grow-one")
    press(second, "grow-one")
    assert "changed elsewhere" in second.inner_text(".notice")
    assert second.inner_text("[data-score=leaves]") == "2"
    press(second, "undo")
    first.wait_for_selector("[data-score=leaves]:text-is('1')")
    press(first, "grow")
    first.fill("[name=max_leaf_nodes]", "many")
    press(first, "submit")
    callout, control = (first.locator(each).bounding_box() for each in (".callout", "[data-key=submit]"))
    assert first.inner_text(".callout") == "'many' is not a number."
    assert 0 < callout["y"] - control["y"] < 50
    second.unroute_all(behavior="ignoreErrors")


def test_the_server_answers_only_its_own_page(server):
    address = urlsplit(server.address)
    own = {"Host": address.netloc, "Origin": f"http://{address.netloc}"}

    def status(path, headers, body=None):
        connection = http.client.HTTPConnection(address.hostname, address.port)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    message, hello = f"{address.path}message", json.dumps({"type": "hello"})
    assert address.hostname == "127.0.0.1"
    assert status(message, own, hello) == status(address.path, {}) == 200
    assert status("/", own) == status("/wrong/", own) == status("/wrong/message", own, hello) == 403
    assert status(address.path, {"Host": f"elsewhere.invalid:{address.port}"}) == 403
    assert status(message, own | {"Origin": "http://elsewhere.invalid"}, hello) == status(message, {}, hello) == 403
    assert status(f"{address.path}model.json", own) == 404
    assert status(message, own, "not JSON") == 400


def test_a_killed_server_loses_nothing(loans, tmp_path, open_page):
    loans.to_parquet(tmp_path / "train.parquet")
    (tmp_path / "model.json").write_text("mine")
    with serving(tmp_path, "--algorithm", "cart", "--one-leaf", "--holdout", "0.3") as server:
        page = open_page(server.address)
        assert (tmp_path / "model.json").read_text() == "mine"
        press(page, "file_replace")
        press(page, "apply")
        assert page.inner_text(".saving") == "✓ Saved to model.json"
        scores = page.locator("[data-score]").all_inner_texts()
    page.wait_for_selector(".banner:has-text('lost')")
    with serving(tmp_path, "--model", "model.json", "--holdout", "0.3") as server:
        page = open_page(server.address)
        assert (page.locator("[data-score]").all_inner_texts(), page.locator("dialog").count()) == (scores, 0)
        press(page, "done")
        assert server.wait(30) == 0
    assert len(load(tmp_path / "model.json").getTree().graph["edits"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save train.parquet", "the command reads it"),
        ("--save new.json --port PORT", "Cannot listen on port"),
        ("--save new.json --model model.json --one-leaf", "not both"),
        ("--save new.json --model model.json --target income", "predicts 'bad'"),
        ("--save new.json --model model.json --algorithm id3", "--algorithm would be ignored"),
    ],
)
def test_the_commands_refusals(server, folder, options, message, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert run(["edit", "train.parquet", *options.replace("PORT", str(urlsplit(server.address).port)).split()])
    assert message in capsys.readouterr().err
