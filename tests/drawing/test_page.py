"""The HTML page and the SVG, in a real browser."""

import sys

import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree
from graphtree.drawing.layout import Block, arrange


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a drawing offline, and fails the test on any error, dialog or request for another file."""
    page, trouble = browser.new_page(viewport={"width": 1300, "height": 800}, offline=True), []
    page.set_default_timeout(15_000)
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda happening: trouble.append(happening))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_drawing(tree, suffix=".html", **options):
        tree.draw(tmp_path / f"tree{suffix}", **options)
        page.goto((tmp_path / f"tree{suffix}").as_uri())
        return page

    yield open_drawing
    page.close()
    assert trouble == []


def test_a_click_shows_the_rule_and_counts(opened, fish):
    page = opened(fish)
    page.click("#n3")
    assert page.inner_text("h2") == "#3 predicts no"
    assert page.locator("#rule li").all_inner_texts() == ["canLiveInWater is yes", "hasFlipper is no"]
    page.click("#n2")
    assert page.locator("td").all_inner_texts() == ["yes", "2", "67%", "no", "1", "33%"]
    page.keyboard.press("Escape")
    assert not page.is_visible("aside")


def test_a_fold_closes_and_opens_in_place(opened, fish):
    page = opened(fish)
    before, toggle = page.locator("#n2").bounding_box(), page.locator(".toggle").nth(1)
    toggle.click()
    assert page.locator(".node").count() == 3
    assert toggle.text_content().strip() == "+ 2 leaves"
    assert page.locator("#n2").bounding_box() == pytest.approx(before, abs=0.5)
    page.keyboard.press("Enter")
    assert page.locator(".node").count() == 5


def test_pan_and_zoom(opened, fish):
    page = opened(fish)
    root = page.locator("#n0")
    before = root.bounding_box()
    page.mouse.move(before["x"] + 40, before["y"] + 40)
    page.mouse.down()
    page.mouse.move(before["x"] + 140, before["y"] + 70, steps=3)
    page.mouse.up()
    assert root.bounding_box() == pytest.approx(before | {"x": before["x"] + 100, "y": before["y"] + 30}, abs=1)
    assert not page.is_visible("aside")
    page.mouse.wheel(0, -300)
    page.wait_for_function(
        f"() => document.getElementById('n0').getBoundingClientRect().width > {1.5 * before['width']}"
    )
    page.click("#fit")
    assert root.bounding_box() == pytest.approx(before, abs=1)


def is_in_sight(page, selector):
    box, room = page.locator(selector).bounding_box(), page.locator("#canvas").bounding_box()
    return all(
        room[start] <= box[start] and box[start] + box[size] <= room[start] + room[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_a_small_window_opens_on_a_readable_whole_and_paper_gets_it_all(opened, large_tree):
    page = opened(large_tree)
    for width, height in ((1366, 650), (390, 800), (800, 390)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("() => view.room[0] === canvas.getBoundingClientRect().width")
        assert 12 * page.evaluate("view.camera.zoom") >= 9
        assert is_in_sight(page, "#view")
        tag = page.locator(".toggle").first
        assert min(tag.bounding_box()[side] for side in ("width", "height")) >= 24
    names = page.locator(".toggle").evaluate_all("tags => tags.map(tag => tag.ariaLabel)")
    assert len(set(names)) == len(names) > 1
    assert names[0].startswith("Fold #0 ")
    on_screen = page.locator(".node").count()
    page.click("#zoom-in")
    page.emulate_media(media="print")
    page.wait_for_selector("#sheets svg")
    assert page.locator("#sheets .node").count() > on_screen


@pytest.mark.parametrize("parents", [[(child - 1) // 2 for child in range(1, 199)], [0] * 40], ids=["deep", "wide"])
def test_a_whole_large_tree_prints_in_parts_that_can_be_read(opened, written_tree, parents):
    page = opened(written_tree(parents))
    page.click("#unfold")
    page.emulate_media(media="print")
    page.wait_for_selector("#sheets svg")
    parts = page.locator("#sheets svg").evaluate_all(
        "parts => parts.map(svg => [svg.getScreenCTM().a, svg.clientWidth, svg.clientHeight])"
    )
    assert len(parts) > 1
    # A4 on its side has room for 1,047 by 718 pixels, and a pixel is three quarters of a point.
    assert all(12 * zoom * 0.75 >= 7 and width <= 1047 and height <= 718 for zoom, width, height in parts)
    names = page.locator("#sheets .node").evaluate_all("nodes => nodes.map(node => node.dataset.name)")
    assert set(names) == {f"n{node}" for node in range(len(parents) + 1)}


def test_the_list_leads_to_the_highest_leaf_and_can_be_searched(opened):
    rows = pd.DataFrame({"town": ["Hull", "York"] * 100, "street": [number // 2 for number in range(200)]})
    sales = pd.Series([number // 2 * 37 % 100 + 100 * (number % 2) for number in range(200)], name="sales")
    tree = RegressionTree("cart", pruning="none").fit(pd.concat([rows] * 5), pd.concat([sales] * 5))
    leaves = tree.apply(rows)
    page = opened(tree)
    page.keyboard.press("/")
    page.keyboard.press("Enter")
    assert page.inner_text("h2") == f"#{leaves[sales.argmax()]} predicts 199"
    assert is_in_sight(page, ".chosen")
    page.select_option("select", "Lowest first")
    assert page.locator("#leaves b").all_inner_texts()[:2] == [f"#{leaves[sales == n][0]} predicts {n}" for n in (0, 1)]
    page.fill("input", "HULL street")
    found = {heading.split()[0] for heading in page.locator("#leaves b").all_inner_texts()}
    assert found == {f"#{leaf}" for leaf in leaves[rows["town"] == "Hull"]}
    page.fill("input", "#0")
    assert page.locator("#leaves b").all_inner_texts() == ["#0 tests town"]
    page.fill("input", "nowhere")
    assert page.inner_text("#leaves p") == "No leaf matches."


def test_a_double_click_is_one_choice_and_reset_closes_it(opened, fish):
    page = opened(fish)
    for node in range(5):
        page.dblclick(f"#n{node}")
        assert page.inner_text("h2").startswith(f"#{node} ")
        page.click("#reset")
        assert not page.is_visible("aside")


def test_the_view_follows_the_focus_and_keeps_it(opened, large_tree):
    page = opened(large_tree)
    folded = page.locator(".toggle[aria-expanded=false]").last
    position = int(folded.get_attribute("data-node"))
    folded.click()
    assert is_in_sight(page, f".node[data-node='{position + 1}']")
    page.click("#unfold")
    page.focus("#canvas")
    children = large_tree.tree_.children
    first = children(0)[0]
    for key, node in (("Right", first), ("Right", children(first)[0]), ("Down", children(first)[1]), ("Left", first)):
        page.keyboard.press(f"Arrow{key}")
        assert page.inner_text("h2").startswith(f"#{node} ")
        assert is_in_sight(page, ":focus")
    name = page.get_attribute(":focus", "aria-label")
    for _ in range(30):
        page.keyboard.press("Shift+ArrowDown")
    assert page.get_attribute(":focus", "aria-label") == name
    for close in (lambda: page.keyboard.press("Escape"), lambda: page.click("#close")):
        page.keyboard.press("Enter")
        close()
        assert not page.is_visible("aside")
        assert page.get_attribute(":focus", "aria-label") == name


def test_markup_in_the_data_stays_text(opened):
    script, image = "<script>", "</script><img src=x onerror=alert(1)>"
    tree = DecisionTree("id3").fit(pd.DataFrame({"<!--$x": [script, image]}), pd.Series([script, image], name="<b>"))
    page = opened(tree, title=image, highlight=[script])
    assert page.title() == page.inner_text("h1") == image
    assert page.locator("#to-n2 text").text_content() == script
    page.click("#n2")
    assert page.inner_text("#rule") == f"<!--$x is {script}"
    assert page.locator("td").first.inner_text() == script
    assert (page.locator("script").count(), page.locator("img, b").count()) == (2, 0)


def test_a_large_tree_opens_folded_and_holds_every_node(opened, large_tree):
    page = opened(large_tree)
    assert 10 < page.locator(".node").count() < 100
    page.click("#unfold")
    assert page.locator("#view > path").count() == 998
    assert page.locator("#n511").bounding_box()["y"] < 800
    # The last leaf is painted once it is brought into view.
    assert page.locator("#n510").count() == 0
    page.evaluate("view.move(0, 600 - view.camera.y - view.size[1] * view.camera.zoom)")
    page.click("#n510")
    assert page.inner_text("h2") == "#510 predicts a"


def test_max_depth_only_sets_the_first_folds(opened, fish):
    page = opened(fish, max_depth=1)
    assert page.locator(".node").count() == 3
    page.click("#unfold")
    assert page.locator(".node").count() == 5


def test_depth_1499_unfolds(opened, written_tree):
    page = opened(written_tree([child - child % 2 for child in range(2998)]))
    page.click("#unfold")
    assert page.locator("#view > path").count() == 2998


def test_the_browser_lays_out_as_python_does(opened, random_tree):
    for seed in range(3):
        page = opened(random_tree(seed))
        page.click("#unfold")
        boxes = page.evaluate("view.boxes.map(({node, up, below, tag, contour, ...numbers}) => numbers)")
        places, _, _ = arrange([Block(*(box[name] for name in Block.__annotations__)) for box in boxes])
        for box, place in zip(boxes[1:], places[1:], strict=True):
            in_browser = [box[name] for name in ("across", "along", "labelAlong", "port", "curveTo")]
            assert in_browser == pytest.approx(
                [place.across, place.along, place.label_along, place.port, place.curve_to]
            )


def test_text_keeps_its_width_in_another_font(opened, fitted):
    page = opened(fitted("lenses"), ".svg")
    page.evaluate("document.documentElement.style.fontFamily = 'monospace'")
    widths = page.evaluate(
        "[...document.querySelectorAll('text')].map(t => [t.getBBox().width, +t.getAttribute('textLength')])"
    )
    assert len(widths) > 50
    assert all(drawn < measured + 4 for drawn, measured in widths)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the font to embed")
def test_chinese_travels_with_the_page(opened, fitted):
    page = opened(fitted("watermelon3"))
    page.evaluate("document.fonts.ready")
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable")
    tools.send("CSS.enable")
    document = tools.send("DOM.getDocument")["root"]["nodeId"]
    for selector in ("h1", "#n0 text"):
        element = tools.send("DOM.querySelector", {"nodeId": document, "selector": selector})
        fonts = tools.send("CSS.getPlatformFontsForNode", element)["fonts"]
        assert [font["glyphCount"] for font in fonts if font["isCustomFont"]] == [2]


def test_the_panel_gives_the_rates_of_the_picture(opened):
    rows = pd.DataFrame({"group": ["a"] * 1000 + ["b"] * 1000, "y": ["good"] * 2000})
    rows.loc[[*range(121), *range(1000, 1124)], "y"] = "bad"
    tree = DecisionTree("cart", pruning="none", positive="bad").fit(rows[["group"]], rows["y"])
    page = opened(tree, validation=rows[:500])
    page.get_by_role("button", name="#1 12.1% bad, 121 of 1,000 rows").click()
    panel = page.locator("#details").inner_text()
    assert "#1 12.1% bad" in panel
    assert "predicts" not in panel
    assert "validation: 24.2% * of 500 rows" in panel
