"""`graphtree edit`, as a process, driven in Chromium."""

import http.client
import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graphtree import load, read_table
from graphtree.cli import run
from graphtree.text import percent
from tests.editing.naive import contents
from tests.workbench.conftest import MARKUP


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-m", "graphtree", "edit", "--no-browser"]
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
    options = "--save model.json --algorithm cart --positive yes --one-leaf --validation test.parquet"
    with serving(folder, "train.parquet", *options.split()) as each:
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
        page.wait_for_selector(".split h3, footer")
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
        any_of(page, ".categories .chips button", random).click()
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
        press(page, "fit")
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
    subprocess.run([sys.executable, "-c", page.inner_text("pre") + "tree.save('again.json')"], cwd=folder, check=True)
    assert contents(load(folder / "again.json").getTree())[1:] == contents(tree.getTree())[1:]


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
    assert status(message, {"Host": "localhost:9", "Origin": "http://localhost:9"}, hello) == 200  # a forwarded port
    assert status(message, own | {"Content-Length": str(200_000_000)}, hello) == 413


def choose(page, key, label):
    page.select_option(f"[data-key='{key}']", label=label)
    settle(page)


def fill_in(page, key, text):
    page.fill(f"[data-key='{key}']", text)
    page.keyboard.press("Tab")
    settle(page)


def test_from_a_bare_file_to_a_tree_that_outlives_its_server_and_another_programs_file(loans, tmp_path, open_page):
    loans.to_excel(tmp_path / "loans.xlsx", index=False)
    saved = tmp_path / "loans.tree.json"

    def seen(page):
        press(page, "tab-history")
        return [page.inner_text(part) for part in ("header", ".tab-body", ".samples")], page.inner_html("#view")

    with serving(tmp_path, "loans.xlsx") as server:
        page = open_page(server.address)
        assert MARKUP in page.inner_text(".table-columns")
        assert page.locator("img").count() == 0
        choose(page, "positive", "yes (35%)")
        choose(page, "kind grade", "ordered")
        press(page, "use opened")
        choose(page, "algorithm", "CART")
        page.fill("[data-key=max_leaf_nodes]", "3")
        assert "loans.tree.json" in page.inner_text("[data-key=saving]")
        press(page, "start")
        page.wait_for_selector("[data-score=leaves]:text-is('3')")
        page.locator(".leaf").last.click()
        settle(page)
        press(page, "apply")
        press(page, "collapse")
        press(page, "undo")
        page.click("#n0")
        before = seen(page)
        assert "✓ Saved to loans.tree.json" in before[0][0]
        assert " validation rows" in before[0][0]
    page.wait_for_selector(".banner:has-text('lost')")

    with serving(tmp_path, "loans.xlsx") as server:
        page = open_page(server.address)
        assert seen(page) == before
        press(page, "settings")
        assert page.inner_text("footer code") == (
            "graphtree edit loans.xlsx --target bad --algorithm cart --max-leaf-nodes 3 --positive yes "
            "--ignore opened --order grade --holdout 0.3"
        )
        press(page, "back")
        page.wait_for_selector(".split h3")
        saved.write_text("another program's")
        page.wait_for_selector("dialog")
        press(page, "file_leave")
        press(page, "done")
        assert (server.poll(), saved.read_text()) == (None, "another program's")
        press(page, "file_replace")
        assert server.wait(30) == 0
        assert "Saved to loans.tree.json" in page.inner_text(".farewell")
    assert (load(saved).getNumLeafs(), (tmp_path / "loans.tree.1.json").read_text()) == (4, "another program's")


def test_a_split_in_the_making_is_kept_and_its_controls_stay_put(server, folder, open_page):
    page = open_page(server.address)
    start_over(page)
    press(page, "grow-one")

    def show(column):
        page.click(f"[data-key=column-{column}]")
        settle(page)

    def branches():
        return page.locator(".branches th[scope=row]").all_inner_texts()

    def places(*selectors):
        return [page.locator(each).first.bounding_box() for each in selectors]

    page.click("#n1")
    show(0)
    controls = ["[data-key=best-3]", "[data-key=add-cut]", "[data-key=missing]", ".histogram"]
    before = places(*controls)
    page.select_option("[data-key=missing]", label="to branch 1")
    for _ in range(7):
        press(page, "add-cut")
    assert (places(*controls), len(branches())) == (before, 9)
    assert page.input_value("[data-key=missing]") != "auto"
    fill_in(page, "cut-text-0", "plenty")
    assert page.inner_text(".fault") == "'plenty' is not a number."
    fill_in(page, "cut-text-0", "12,345")
    assert "not a number" not in page.inner_text(".fault")

    show(1)
    press(page, "sort-name")
    rows = page.locator(".categories [role=option]")
    assert rows.locator(".name").all_inner_texts()[1:7] == list("defghi")
    before, moves = places(".chips button", "[data-key=best-3]"), [branches()]
    for place in range(9):
        if rows.nth(place).locator("button").count():
            rows.nth(place).locator("button").last.click()
            settle(page)
            moves.append(branches())
            assert not rows.first.locator("button").count() or places(".chips button", "[data-key=best-3]") == before
    rows.nth(1).locator("input").focus()
    for key in ("Control+a", "9", "9", "Tab", "1", "Tab"):
        page.keyboard.press(key)
    settle(page)
    groups = [each.input_value() for each in rows.locator("input").all()]
    assert (groups[2], groups.count(groups[1])) == ("1", 1)
    grouped = branches()
    page.click("#n1")
    show(1)
    show(0)
    show(1)
    assert branches() == grouped
    while branches() != moves[1]:
        page.keyboard.press("Control+z")
        settle(page)
        assert page.inner_text("[data-score=leaves]") == "2"

    # The next node's panel is slow to come, as on a large table.
    held = []
    page.click("#n1")
    page.route("**/message", lambda route: held.append(route), times=1)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Control+Enter")
    page.wait_for_timeout(100)
    held[0].continue_()
    page.wait_for_selector("[data-score=leaves]:text-is('3')")
    assert load(folder / "model.json").tree_.is_leaf(1)


SMALLEST_TEXT = """() => {
  const root = document.querySelector(".graphtree-workbench").shadowRoot;
  const sizes = [...root.querySelectorAll(":not(style, title)")]
    .filter((each) => each.checkVisibility() && [...each.childNodes].some((child) => child.data?.trim()))
    .map((each) => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? each.currentCSSZoom));
  return Math.min(...sizes);
}"""


def test_on_a_laptop_no_text_is_under_11_px_and_a_small_tree_is_whole(loans, tmp_path, open_page):
    pd.concat([loans, loans.assign(bad=np.roll(loans["bad"], 1))[::3]]).to_parquet(tmp_path / "rows.parquet")
    options = "--algorithm cart --pruning none --positive yes --holdout 0.2 --max-leaf-nodes 8"
    with serving(tmp_path, "rows.parquet", *options.split()) as server:
        page = open_page(server.address)
        assert page.locator(".leaf").count() == 8
        for leaves in ("8", "87"):
            page.wait_for_selector(f".workbench:not([data-busy]) [data-score=leaves]:text-is('{leaves}')")
            for key in ("tab-segments", "tab-sizes", "tab-rows", "tab-history", "hide", "unfold", "help", "settings"):
                press(page, key)
                assert page.evaluate(SMALLEST_TEXT) >= 11, (leaves, key)
                assert not any(
                    each.evaluate("e => e.scrollWidth > e.clientWidth") for each in page.locator(".words").all()[:8]
                )
            fill_in(page, "max_leaf_nodes", "87")
            if leaves == "8":
                press(page, "start")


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
