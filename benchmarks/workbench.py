"""How soon the workbench paints what a person asks for, in Chromium against the real command.

    python benchmarks/workbench.py

A time runs from the press, or the key, until every panel has its answer and the browser has drawn a frame.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

ROWS, COLUMNS, REPEATS = 100_000, 20, 7

WATCH = """() => {
  const root = document.querySelector(".graphtree-workbench").shadowRoot.querySelector(".workbench");
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  window.painted = new Promise((resolve) => {
    const watch = async ({ timeStamp }) => {
      do await frame(); while (root.hasAttribute("data-busy"));
      resolve(performance.now() - timeStamp);
    };
    for (const type of ["click", "input"]) root.addEventListener(type, watch, { once: true, capture: true });
  });
}"""

# A pointer that moves in every frame, as a hand's does. The test driver's own would wait for each move to be handled.
DRAG = """async () => {
  const root = document.querySelector(".graphtree-workbench").shadowRoot;
  const plot = root.querySelector(".histogram");
  const { left, top, width } = plot.getBoundingClientRect();
  const frames = [];
  let updates = 0;
  new MutationObserver(() => updates++).observe(root.querySelector(".branches"), { childList: true });
  for (let step = 0; step <= 120; step++) {
    plot.dispatchEvent(new PointerEvent("pointermove", { clientX: left + width * (0.2 + step / 200), clientY: top }));
    frames.push(await new Promise(requestAnimationFrame));
  }
  const seconds = (frames.at(-1) - frames[0]) / 1000;
  return [120 / seconds, updates / seconds];
}"""


def table(categories=0):
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS))
    signal = X[:, :8] @ np.linspace(1, 0.3, 8) + X[:, 0] * X[:, 1]
    rows = pd.DataFrame(X, columns=[f"x{column}" for column in range(COLUMNS)])
    if categories:
        codes = random.integers(0, categories, ROWS)
        rows = rows.drop(columns=rows.columns[-1]).assign(shop=[f"shop {code}" for code in codes])
        signal += random.normal(size=categories)[codes]
    return rows.assign(y=np.where(signal + random.logistic(size=ROWS) > 1, "yes", "no"))


@contextmanager
def workbench(browser, rows, *options):
    """A fifth as many rows again validate."""
    with tempfile.TemporaryDirectory() as folder:
        rows.to_parquet(Path(folder, "rows.parquet"))
        rows.sample(ROWS // 5, random_state=0).to_parquet(Path(folder, "more.parquet"))
        files = ["rows.parquet", "--validation", "more.parquet", "--save", "model.json"]
        command = [sys.executable, "-m", "graphtree", "edit", *files, "--positive", "yes", "--no-browser", *options]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                page = browser.new_page(viewport={"width": 1366, "height": 800})
                page.goto(server.stdout.readline())
                page.wait_for_selector(".workbench:not([data-busy]) .split h3")
                print(f"\nLeaves: {page.inner_text('[data-score=leaves]')}, from {' '.join(options) or 'the defaults'}")
                yield page
                page.close()
            finally:
                server.terminate()


def timed(page, action):
    page.evaluate(WATCH)
    action()
    return page.evaluate("painted") / 1000


def press(page, key):
    return timed(page, lambda: page.click(f"[data-key='{key}']"))


def report(name, times):
    print(f"  {name:<44} median {statistics.median(times):.3f} s, worst {max(times):.3f} s")


def choose(page, column):
    page.fill("[data-key=search-columns]", column)
    return timed(page, lambda: page.click(".columns [role=option]"))


def select_and_split(page):
    pairs = [[timed(page, lambda node=node: page.click(node)) for node in ("#n1", "#n0")] for _ in range(REPEATS)]
    report("Select a node, the first time", pairs[0][:1])
    report("Select the root", [pair[1] for pair in pairs])
    moves, splits, undos, selections = [], [], [], []
    for repeat in range(REPEATS):
        page.wait_for_selector(".columns [aria-selected=true] .tag")
        page.focus(".cut")
        page.keyboard.press("PageUp")
        page.wait_for_selector(".workbench:not([data-busy])")
        moves.append(press(page, "apply"))
        selections.append(timed(page, lambda: page.click("#n1")))
        timed(page, lambda: page.click("#n0"))
        undos.append(press(page, "undo"))
        choose(page, f"x1{repeat}")
        splits.append(press(page, "apply"))
        press(page, "undo")
    report("Select a node after an edit", selections)
    report("Move the root's cut, recounting every node", moves)
    report("Split the root on another column", splits)
    report("Undo", undos)


def drag(page):
    page.hover(".cut circle")
    page.mouse.down()
    frames, updates = page.evaluate(DRAG)
    page.mouse.up()
    print(f"  {'Drag a cut at the root':<44} {frames:.0f} frames and {updates:.0f} recounts a second")


def main():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"{ROWS:,} rows and {COLUMNS} columns")
        for options in ([], ["--algorithm", "cart", "--pruning", "none", "--max-leaf-nodes", "1000"]):
            with workbench(browser, table(), *options) as page:
                select_and_split(page)
                drag(page)
                report("Score against size", [press(page, "tab-sizes")])
                report("Unfold all", [press(page, "unfold")])
        with workbench(browser, table(5000), "--one-leaf") as page:
            choose(page, "x0")  # A press on the column that is shown does nothing.
            report("Open a column of 5,000 categories", [choose(page, "shop")])
            chips = [page.locator(".categories [role=option] button:nth-child(2)").nth(i) for i in range(REPEATS)]
            report("Move a category", [timed(page, chip.click) for chip in chips])
            report("Search them", [timed(page, lambda: page.fill("[data-key=search-categories]", "12"))])
            report("Find the best 4 groups", [press(page, "best-4")])
            report("Split", [press(page, "apply")])


if __name__ == "__main__":
    main()
