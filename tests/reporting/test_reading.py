"""Whether a report can be read: on a laptop, a phone and A4, with a small tree and a large one."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from graphtree import RegressionTree
from graphtree.language import ENGLISH
from graphtree.reporting import pdf
from graphtree.reporting.document import Cell, Column, Document, Format, Section, Table
from tests.drawing.conftest import browser  # noqa: F401
from tests.reporting.test_report import text_of

SMALLEST_TEXT = """() => {
  const texts = [...document.querySelectorAll("h1, h2, h3, p, a, th, td, pre, text")];
  const sizeOf = (text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM?.().a ?? 1);
  return Math.min(...texts.filter((text) => text.checkVisibility()).map(sizeOf));
}"""


def houses(seed, rows=1500):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.integers(0, 3000, rows) for name in ("living_area", "garage_area", "garden")})
    return table.assign(price=np.exp(11 + table.sum(axis=1) / 5000 + random.normal(0, 0.1, rows)))


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """By number of leaves: the tree, and its reports' path without a suffix."""
    made, rows = {}, houses(0)
    for leaves in (8, 25, 87):
        tree = RegressionTree("cart", pruning="none", max_leaf_nodes=leaves).fit(rows.iloc[:, :-1], rows["price"])
        made[leaves] = tree, tmp_path_factory.mktemp("reports") / "report"
        for suffix in (".html", ".pdf"):
            tree.report(made[leaves][1].with_suffix(suffix), houses(1, 300))
    return made


def pages_of(path):
    """Each page's texts, with their sizes in points."""
    if not shutil.which("pdftohtml"):
        pytest.skip("pdftohtml is not installed")
    xml = subprocess.run(["pdftohtml", "-xml", "-i", "-zoom", "3", "-stdout", path], capture_output=True, check=True)
    document = ElementTree.fromstring(xml.stdout)
    sizes = {font.get("id"): int(font.get("size")) / 3 for font in document.iter("fontspec")}
    pages = document.iter("page")
    return [[("".join(text.itertext()), sizes[text.get("font")]) for text in page.iter("text")] for page in pages]


@pytest.mark.parametrize("leaves", [8, 87])
@pytest.mark.parametrize(("width", "height"), [(1366, 650), (360, 740)])
def test_on_a_screen(browser, reports, leaves, width, height):  # noqa: F811
    tree, path = reports[leaves]
    with browser.new_page(viewport={"width": width, "height": height}, offline=True) as page:
        page.goto(path.with_suffix(".html").as_uri())
        assert page.evaluate(SMALLEST_TEXT) >= 10
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".outline td:first-child").all_inner_texts() == [f"#{node}" for node in tree.getTree()]
        assert page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
        page.get_by_role("link", name="Validation").click()
        table = page.locator(":target .table")
        table.evaluate("table => table.scroll(9999, 200)")
        assert 0 <= table.locator("td").first.bounding_box()["x"] <= table.bounding_box()["x"]
        assert 0 < table.locator("th").last.bounding_box()["y"] < 150


@pytest.mark.parametrize("leaves", [8, 87])
def test_on_paper(reports, leaves):
    tree, path = reports[leaves]
    pages = pages_of(path.with_suffix(".pdf"))
    assert min(size for page in pages for _, size in page) >= 6.9
    named = [set(re.findall(r"#\d+", " ".join(text for text, _ in page))) for page in pages]
    nodes = {f"#{node}" for node in tree.getTree()}
    assert set().union(*named) == nodes
    if leaves == 8:
        picture = next(at for at, page in enumerate(pages) if ("Tree", 14) in page)
        assert named[picture] == nodes


def test_every_bar_is_named(reports):
    tree, path = reports[25]
    chart = re.search('aria-label="Mean price by segment".*?</svg>', path.with_suffix(".html").read_text("utf-8"), re.S)
    assert set(re.findall(r">#(\d+)<", chart.group())) == set(map(str, tree.rules().index))


def test_a_long_table_reads_as_a_short_one_does(reports, tmp_path, monkeypatch):
    tree, path = reports[25]
    monkeypatch.setattr(pdf, "_MOST_CELLS", 0)
    tree.report(tmp_path / "strips.pdf", houses(1, 300))
    in_strips, in_cells = (text_of(each).split() for each in (tmp_path / "strips.pdf", path.with_suffix(".pdf")))
    assert sorted(in_strips) == sorted(in_cells)


def test_columns_that_overflow_a_page_follow_with_their_rows_names(tmp_path):
    sums = [Column(f"sum{place}", [Cell(1e9 + place, Format())]) for place in range(20)]
    table = Table([Column("Segment", [Cell("#7")]), *sums])
    (tmp_path / "wide.pdf").write_bytes(pdf.pdf_bytes(Document("", "", [Section("Sums", [table])], ENGLISH)))
    text = text_of(tmp_path / "wide.pdf")
    assert text.count("#7") == 2
    assert all(f"1,000,000,{place:03}" in text for place in range(20))


def test_a_rule_longer_than_a_page_is_printed_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "_MOST_CELLS", 0)
    towns = [f"town{number}" for number in range(2000)]
    rules = Column("Rule", [Cell("first"), Cell(" ".join(towns)), Cell("last")], wraps=True)
    table = Table([Column("Segment", [Cell("#1"), Cell("#2"), Cell("#3")]), rules])
    (tmp_path / "tall.pdf").write_bytes(pdf.pdf_bytes(Document("", "", [Section("Towns", [table])], ENGLISH)))
    assert re.findall(r"first|town\d+|last", text_of(tmp_path / "tall.pdf")) == ["first", *towns, "last"]
