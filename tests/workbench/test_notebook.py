"""The widget in a real JupyterLab, and the other ways in from Python."""

import json
import os
import re
import subprocess
import sys
import urllib.request
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from graphtree import DecisionTree
from graphtree.workbench import editor

CELLS = [
    "import pandas as pd, graphtree\n"
    "tree = graphtree.DecisionTree('cart')\n"
    "rows = pd.read_parquet('loans.parquet')\n"
    "editor = tree.edit(rows)\n"
    "editor",
    "print('has', tree.getNumLeafs(), 'leaves')\neditor.undo()",
    "tree.fit(rows.iloc[:, :-1], rows['bad']);",
]


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab of its own, which asks nothing of the network."""
    pytest.importorskip("jupyterlab")
    pytest.importorskip("anywidget")
    homes = {f"JUPYTER{name}_DIR": str(tmp_path / name) for name in ("_CONFIG", "_DATA", "_RUNTIME")}
    settings = tmp_path / "_CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.port=0"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = os.environ | homes | {"IPYTHONDIR": str(tmp_path / "ipython")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://127\S+token=\w+", line)))
        finally:
            process.kill()  # Its kernel ends by itself once it has no parent.


def test_a_cell_shows_the_workbench_while_it_can_and_then_its_picture_and_its_edits(browser, lab, loans, tmp_path):
    loans.to_parquet(tmp_path / "loans.parquet")
    cells = [
        {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
        for source in CELLS
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": kernel, "cells": cells}
    (tmp_path / "tree.ipynb").write_text(json.dumps(notebook))
    page = browser.new_page(viewport={"width": 1500, "height": 1100})
    page.set_default_timeout(30_000)
    page.goto(lab.replace("/lab?", "/lab/tree/tree.ipynb?"))
    page.wait_for_selector(".jp-StatusBar-TextItem:has-text('(ipykernel) | Idle')")

    def run_cell(position):
        page.locator(".jp-Cell .cm-content").nth(position).click()
        page.keyboard.press("Control+Enter")

    run_cell(0)
    page.click("#n0")
    page.keyboard.press("Shift+Enter")
    page.wait_for_selector(".jp-InputPrompt:text-is('[2]:')")
    page.click("[data-key=grow-one]")
    page.wait_for_selector(".workbench:not([data-busy]) [data-score=leaves]:text-is('2')")
    # To JupyterLab, outside the workbench, these keys would move to the next cell and add one.
    page.click("#n0")
    for key in ("ArrowDown", "a"):
        page.keyboard.press(key)
    page.wait_for_selector(".workbench:not([data-busy]) h2:has-text('#1')")
    page.click("[data-key=search-columns]")
    page.keyboard.type("grad\n")
    page.wait_for_selector(".workbench:not([data-busy]) h3:text-is('grade')")
    page.click("[data-key=apply]")
    page.wait_for_selector("[data-score=leaves]:text-is('3')")
    assert page.locator(".jp-Cell").count() == 3
    assert not page.locator(".jp-RenderedHTML img").is_visible()
    tree = page.get_attribute("#view", "transform")
    page.hover("#n0")
    page.mouse.wheel(0, 100)
    page.wait_for_function("document.querySelector('.jp-WindowedPanel-outer').scrollTop > 0")
    assert page.get_attribute("#view", "transform") == tree
    page.click("[data-key=keep-edits]")
    assert page.inner_text(".keeping pre").count("editor.") == 2
    run_cell(1)
    page.wait_for_selector(".jp-OutputArea-output:has-text('has 3 leaves')")
    page.wait_for_selector("[data-score=leaves]:text-is('2')")
    page.wait_for_selector(".jp-OutputArea-output:has-text('Grow #0: 2 leaves.')")
    assert page.locator(".graphtree-workbench").count() == 1
    run_cell(2)
    page.wait_for_selector(".banner:has-text('call edit() again')")

    page.click("[data-key=help]")
    with page.expect_response(lambda response: response.request.method == "PUT" and "tree.ipynb" in response.url):
        page.keyboard.press("Control+s")
    page.get_by_role("button", name="Restart the kernel").first.click()
    page.click(".jp-Dialog .jp-mod-accept")
    page.wait_for_selector(".banner:has-text('Run the cell again')")
    page.wait_for_selector(".jp-StatusBar-TextItem:has-text('(ipykernel) | Idle')")
    page.reload()
    page.wait_for_selector(".jp-RenderedHTML img")
    page.wait_for_selector(".jp-OutputArea-output:has-text('Error displaying widget')", state="attached")
    shown = page.locator(".jp-OutputArea").first.inner_text()
    assert "editor.grow(0" in shown
    assert "Error" not in shown
    page.close()


def test_without_anywidget_an_editor_shows_as_its_picture(loans, monkeypatch):
    monkeypatch.setattr(editor, "find_spec", lambda name: None)
    shown = {}
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.update(bundle))
    DecisionTree("cart").edit(loans)._ipython_display_()
    assert "pip install anywidget" in shown["text/plain"]
    assert "600 rows" in shown["image/svg+xml"]


def test_open_waits_until_done(loans, monkeypatch, capsys):
    def visit(page):
        assert Path(urlsplit(page).path).parent.stat().st_mode & 0o077 == 0
        address = re.search(r'url=([^"]+)', urllib.request.urlopen(page).read().decode())[1]
        assert address.split("/")[-2] not in page
        for message in ({"type": "grow", "node": 0, "how": "one", "version": 0}, {"type": "done"}):
            headers = {"Origin": address.rsplit("/", 2)[0]}
            request = urllib.request.Request(f"{address}message", json.dumps(message).encode(), headers)
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    monkeypatch.setattr(webbrowser, "open", visit)
    tree = DecisionTree("cart")
    tree.edit(loans).open()
    assert tree.getNumLeafs() == 2
    assert capsys.readouterr().out.startswith("http://127.0.0.1:")
