"""Generated code reads a cell as `predict` does. tests/test_agreement.py runs it on generated trees."""

import datetime as dt
import json
import math
import os
import subprocess
import sys
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree
from graphtree.table.float32 import widened
from tests.export.runtimes import Entered, in_libreoffice, in_node, in_python, installed
from tests.export.samples import ACTED_ROWS, AWKWARD, acting, actions, flowchart, staircase

pytestmark = pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")

LIKE_CODE = [
    *('"); throw 1; ("', "'); raise SystemExit; ('", '"""', '"&1/0&"', "=1/0", "${1}", "`", "*/", "{}", "a*", "~?"),
    *("</script>", "<!--", "\u2028", "\u202e", "\t", "__proto__", "constructor", "row", "long" * 70),
    *("SORT(x)", "IFNA(", "A1:.B2"),
]
TEXTS = [text for text in AWKWARD if text] + LIKE_CODE


def listing(categories, name="c", **entry):
    """Each category is a class, and so are all other cells."""
    branches = [({"values": [category]}, f"is {category}") for category in categories]
    features = [{"name": name, "kind": "category", "categories": categories, **entry}]
    return flowchart(name, [*branches, ({"values": []}, "other")], features=features)


def cutting(thresholds, kind="number", **entry):
    ends = zip([None, *thresholds], [*thresholds, None], strict=True)
    branches = [({"low": low, "high": high}, f"band {place}") for place, (low, high) in enumerate(ends)]
    return flowchart("c", [*branches, ({"values": []}, "gap")], features=[{"name": "c", "kind": kind, **entry}])


def around(numbers):
    return [math.nextafter(number, side) for number in numbers for side in (-math.inf, number, math.inf)]


def tie(**attributes):
    halves = [({"high": 0, "missing_share": 0.5}, "a"), ({"low": 0, "missing_share": 0.5}, "b")]
    return flowchart("c", halves, **attributes)


def thirds(**attributes):
    return flowchart("c", [({"values": [label]}, label) for label in "abc"], **attributes)


CUTS = [-1e200, -43.35, -1e-30, 0.0, 0.3, 0.1 + 0.2, 1 / 3, 1.0, 9.999, 1000.0, 16777216.999999996, 2.0**70]
DAY = dt.datetime(2024, 1, 31)
# A tree, and the cells to try in its column.
READINGS = {
    "thresholds": (cutting(CUTS), [*around([cut for cut in CUTS if cut]), 0, 1e-290, -1e-290, True, "1000", "0.3"]),
    "markers": (cutting([-100, 0], missing_markers=["NA", "-99", "0.5", ""]), ["NA", -99, "-99", 0.5, "", 0, -98]),
    "zero for a gap": (cutting([-1, 1], missing_markers=["0.0"]), [0, "0.0", 1, 2]),
    "float32": (
        cutting([0.1, 0.3, 0.7], float32=True, missing_markers=["0.9"]),
        [0.1, 0.3, 0.7, 0.9, *map(widened, [0.1, 0.3, 0.7, 0.9, 0.30000004])],
    ),
    "dates": (
        cutting(["2024-01-31", "2024-01-31T08:30:00"], "date", missing_markers=["9999-12-31", "?"]),
        [
            *(DAY + dt.timedelta(seconds=step) for step in (-0.001, 0, 0.001, 30600, 30600.001)),
            *(DAY.date(), "2024-01-31", "2024-01-31 08:30:01", "?", "9999-12-31", dt.date(9999, 12, 31)),
        ],
    ),
    "free text": (cutting([], "text", missing_markers=["-", "-99"]), ["words", "", " ", "-", 0, -99, False]),
    "spellings": (
        listing(["red", "blue"], spellings={"RED": "red", " blue": "blue"}, missing_markers=["?"]),
        ["red", "RED", "Red", " blue", "blue ", "?", "r*"],
    ),
    "yes and no": (listing(["no", "yes"]), ["yes", "no", "Yes", True, False, 1, 0, "tRuE", "FALSE", "1", "0.0"]),
    "yes, no and more": (listing(["maybe", "no", "yes"]), ["maybe", True, False, 1, 0]),
    "bools": (listing([False, True]), [True, False, 1, 0, "true", "False", "1"]),
    "codes": (listing(["007", "012", "0"]), ["007", 7, 7.0, "7", "7.0", "007.0", "07", 12, 0, 5]),
    "codes that read alike": (listing(["007", "7"]), ["007", "7", 7]),
    "numbers": (listing([0, 1, 2.5, 10**12]), [0, 1.0, 2.5, "2.5", "1", "1.0", 10**12, True, 3]),
    "decimals": (listing(["0.00001", "0.30"]), [1e-5, 0.3, "0.3", widened(0.3), 0.31]),
    "days": (
        listing(["2024-01-31", "2024-02-01 08:30"]),
        [
            "2024-01-31",
            DAY.replace(tzinfo=dt.UTC),
            DAY.date(),
            dt.datetime(2024, 2, 1, 8, 30, tzinfo=dt.UTC),
            "2024-02-01",
        ],
    ),
    "times": (listing(["08:30", "00:00"]), ["08:30", dt.time(8, 30), dt.time(0), dt.time(9)]),
    "awkward text": (listing(TEXTS), [*TEXTS, "ab", "Node"]),
    "a tie": (tie(), [0, 1]),
    "a tie that the event wins": (tie(positive="b"), [0, 1]),
    "costs": (tie(costs={"b": 1.001}), [0, 1]),
    "a tie of three": (thirds(), ["a", "b", "c", "d"]),
    "costs of three": (thirds(costs={"b": 2, "c": 2}), ["a", "b", "c", "d"]),
    "a lone leaf": (DecisionTree(max_depth=0).fit(pd.DataFrame({"c": [1]}), ["=1/0"]), [1]),
    "no names": (RegressionTree("cart").fit([[1], [2]], [-1.5, 2]), [1, 2]),
}
for header in [*(text for text in TEXTS if len(text) < 255), "2024"]:
    READINGS[f"the name {header!r}"] = (listing(["x"], header), ["x"])


def job(tree, cells):
    """A tree, rows that end with a gap, and what `predict` gives for them."""
    [name] = tree.tree_.features
    rows = [{name: cell} for cell in [*cells, None]]
    # Beside a known category, a cell of another type is a new category and not a wrong column.
    known = [{name: category} for category in tree.tree_.features[name].categories[:1]]
    known = known if known and not isinstance(known[0][name], bool | int) else []
    return tree, rows, [tree.predict(pd.DataFrame([row, *known], dtype=object)).tolist()[0] for row in rows]


@pytest.fixture(scope="module")
def readings():
    return {name: job(*each) for name, each in READINGS.items()}


def predictions(answers):
    return [answer if isinstance(answer, str) else answer[0] for answer in answers]


def test_python_reads_cells_as_predict_does(readings):
    for name, (tree, rows, expected) in readings.items():
        assert predictions(in_python(tree, rows)) == expected, name


def test_javascript_reads_cells_as_predict_does(readings):
    jobs = [(tree, rows) for tree, rows, _ in readings.values()]
    for (name, (tree, _, expected)), answers in zip(readings.items(), in_node(jobs), strict=True):
        assert predictions(answers) == expected, name
        assert "</" not in tree.to_code("javascript")
        assert "<!" not in tree.to_code("javascript")


def typed(text):
    """What the sheet makes of text that is typed into it."""
    return Entered(f'=VALUE("{text}")')


NOT_AVAILABLE = Entered("=NA()")
# A tree, and pairs of a cell and the formula's result.
RETYPED = {
    "amounts": (
        listing(["$5", "10%", "1,200", "1/2", "Jan-24", "3 PM", "1e3", "free"], missing_markers=["-99"]),
        [
            *((5, "is $5"), (0.1, "is 10%"), (1200, "is 1,200"), (dt.time(15), "is 3 PM"), (1000, "is 1e3")),
            *((typed("1/2"), "is 1/2"), (typed("Jan-24"), "is Jan-24"), ("1/2", "is 1/2"), ("JAN-24", "other")),
            *((-99, "other"), (None, "other"), (6, "#N/A")),
        ],
    ),
    # LibreOffice leaves these as text, so it cannot say which of them a date from Excel was.
    "bands": (listing(["1-4", "5-9"]), [("1-4", "is 1-4"), (dt.date(2024, 1, 4), "#N/A")]),
    "a month in another language": (listing(["Okt 24", "x"]), [(dt.date(2024, 10, 1), "#N/A")]),
    "one number for two categories": (listing(["$5", "5", "6"]), [(5, "#N/A"), (6, "is 6"), ("$5", "is $5")]),
    "#N/A among numbers": (cutting([1]), [(NOT_AVAILABLE, "gap"), (Entered("=1/0"), "#DIV/0!")]),
    "#N/A among dates": (cutting(["2024-01-31"], "date"), [(NOT_AVAILABLE, "gap")]),
    "#N/A in free text": (cutting([], "text"), [(NOT_AVAILABLE, "gap")]),
    "#N/A among categories": (listing(["$5", "b"]), [(NOT_AVAILABLE, "other"), (Entered("=1/0"), "#DIV/0!")]),
    "#N/A as a category": (listing(["#N/A", "b"]), [(NOT_AVAILABLE, "is #N/A")]),
    "#N/A in a row to divide": (thirds(costs={"b": 2}), [(NOT_AVAILABLE, "b")]),
}


def test_a_formula_reads_cells_as_predict_does(readings, tmp_path):
    jobs = {name: (tree.to_code("excel"), rows) for name, (tree, rows, _) in readings.items()}
    expected = {name: answers for name, (_, _, answers) in readings.items()}
    expected["codes that read alike"][2] = "#N/A"  # In a sheet, 7 may have been typed as 007.
    # What a locale would have to guess is an error, and so is a column that is not there.
    jobs["unreadable"] = (cutting([1]).to_code("excel"), [{"c": cell} for cell in ("NA", "10%", "1,200")])
    jobs["no ISO date"] = (cutting(["2024-01-31"], "date").to_code("excel"), [{"c": "01/02/2024"}])
    jobs["no such header"] = (listing(["x"]).to_code("excel"), [{"d": "x"}])
    jobs["a header like a pattern"] = (listing(["x"], "a*").to_code("excel"), [{"ab": "y", "a*": "x"}])
    expected["a header like a pattern"] = ["is x"]
    jobs["a number for a header"] = (listing(["x"], "2024").to_code("excel"), [{2024: "x"}])
    expected["a number for a header"] = ["is x"]
    jobs["no such header for numbers"] = (cutting([1]).to_code("excel"), [{"d": 1}])
    for name, (tree, cells) in RETYPED.items():
        jobs[name] = (tree.to_code("excel"), [{"c": cell} for cell, _ in cells])
        expected[name] = [result for _, result in cells]
    jobs["deep"] = (undivided(60).to_code("excel", {"x": "a2"}), [{"x": 58.5}, {"x": 60}])
    expected["deep"] = [1, 0]
    for name, results in zip(jobs, in_libreoffice(list(jobs.values()), tmp_path), strict=True):
        if name in expected:
            assert results == expected[name], name
        else:
            assert set(results) <= {"#N/A", "#VALUE!"}, name


def test_python_takes_the_cells_of_numpy_and_pandas():
    for tree, cells in [
        (cutting([0.3]), [np.float32(0.3), np.float64(0.31), np.int8(0), Decimal("0.3"), pd.NA, np.nan, "nan"]),
        (listing([0.3, 1]), [np.float32(0.3), np.int64(1), Decimal("0.3"), np.True_]),
        (listing(["a", "inf"]), [np.str_("a"), math.inf]),
        (
            cutting(["2024-01-31"], "date"),
            [np.datetime64("2024-01-31T00:00:00.000001000"), np.datetime64("NaT"), pd.NaT, pd.Timestamp(DAY, tz="EST")],
        ),
    ]:
        rows = [{"c": cell} for cell in cells]
        assert predictions(in_python(tree, rows)) == [tree.classify(row) for row in rows]


def test_text_for_numbers_and_dates_is_read_or_refused_as_by_predict():
    numbers = [" 1 ", "1.", ".5e1", "+inf", "-Infinity", "NaN", "1_000", "１２", "", " ", "0x10", "1,200", "10%", "NA"]
    dates = ["20240131", "2024-01-31T08:00+08:00", "2024-01-31T00:00:00.000001Z", "2024-01-30 23:00-0130"]
    dates += ["0001-01-01", "2024-02-30", "01/02/2024", "2024-01-31T25:00", "", 5]
    jobs = [
        (tree, [*({"c": cell} for cell in cells), {"C": None}])
        for tree, cells in [(cutting([0, 2]), numbers), (cutting(["2024-01-31"], "date"), dates)]
    ]
    for (tree, rows), from_node in zip(jobs, in_node(jobs), strict=True):
        for row, *answers in zip(rows, from_node, in_python(tree, rows), strict=True):
            try:
                expected = tree.classify(row)
            except GraphtreeError:
                assert all(isinstance(answer, str) and "olumn" in answer for answer in answers), row
            else:
                assert predictions(answers) == [expected] * 2, row


def test_a_formula_of_one_class_is_warned_of():
    tree = flowchart("c", [({"high": 0}, "good"), ({"low": 0}, "good")])
    with pytest.warns(GraphtreeWarning, match="Every leaf predicts 'good'"):
        tree.to_code("excel")


def undivided(depth):
    graph = staircase(depth).getTree()
    for _, child, edge in graph.edges(data=True):
        edge["missing_share"] = child % 2
    return DecisionTree().setTree(graph)


def test_any_depth_and_any_number_of_branches():
    wide = flowchart("c", [({"values": [code]}, code % 7) for code in range(3000)])
    cells = [0, 31.5, 32.5, 1100.5, 5000]
    jobs = [job(staircase(1200), cells), job(undivided(1200), cells), job(wide, [0, 2999])]
    for (tree, rows, expected), answers in zip(jobs, in_node([each[:2] for each in jobs]), strict=True):
        assert predictions(answers) == predictions(in_python(tree, rows)) == expected


def test_python_needs_no_package(tmp_path):
    (tmp_path / "model.py").write_text(listing(["晴"]).to_code("python"), "utf-8")
    check = "import model; assert model.predict({'c': '\\u6674'}) == 'is \\u6674'"
    subprocess.run([sys.executable, "-S", "-E", "-c", check], cwd=tmp_path, check=True)


@pytest.mark.parametrize("share", [1, 0.25])
def test_an_action_is_one_more_function(share):
    tree, module = acting(share), {}
    exec(tree.to_code("python"), module)
    assert [module["action"](row) for row in ACTED_ROWS.to_dict("records")] == actions(share)
    call = f"console.log(JSON.stringify({ACTED_ROWS.to_json(orient='records')}.map(module.exports.action)))"
    printed = subprocess.check_output([installed("node"), "-e", tree.to_code("javascript") + call])
    assert json.loads(printed) == actions(share)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Shanghai"])
def test_a_javascript_date_at_local_midnight_is_that_day(zone):
    source = cutting(["2024-01-30T18:00", "2024-01-31"], "date", whole=True).to_code("javascript")
    days = '[new Date(2024, 0, 31), new Date("2024-01-31"), "2024-01-31", new Date(2024, 1, 1), ""]'
    call = f"console.log(JSON.stringify({days}.map((c) => predict({{ c }}))))"
    printed = subprocess.check_output([installed("node"), "-e", source + call], env=os.environ | {"TZ": zone})
    assert json.loads(printed) == ["band 1"] * 3 + ["band 2", "gap"]


def test_large_integers_stay_whole_in_javascript():
    tree = flowchart("c", [({"values": [code]}, code) for code in (2**60, 2**60 + 1)])
    [answers] = in_node([(tree, [{"c": 2**60}, {"c": 2**60 + 1}, {"c": str(2**60 + 1)}])])
    assert predictions(answers) == [2**60, 2**60 + 1, 2**60 + 1]


def two_columns(first, second):
    graph = nx.DiGraph(listing(["x"], first).getTree())
    graph.graph["features"].append({"name": second})
    return DecisionTree().setTree(graph)


@pytest.mark.parametrize(
    ("tree", "arguments", "message"),
    [
        (undivided(70), ("excel", {"x": "A2"}), "levels, and Excel allows 64"),
        (staircase(1200), ("excel",), "limit of 8,192 characters. Saying which cell"),
        (listing(["", "a"]), ("excel",), "Node 0, on column 'c': a sheet cannot tell the empty text from a gap"),
        (listing([2**60 + 1]), ("excel",), "column 'c': a sheet keeps 15 digits"),
        (listing(["\0"]), ("excel",), "cannot hold the text"),
        (cutting([1e-300]), ("excel",), "beyond the range"),
        (cutting(["1899-01-01"], "date"), ("excel",), "from March 1900"),
        (cutting(["2024-01-01T00:00:00.000001"], "date"), ("excel",), "to the millisecond"),
        (two_columns("a", "A"), ("excel",), "cannot find column 'a' by its header"),
        (two_columns("a", "b"), ("excel", {"b": "B2"}), "No cell is given for column 'a'"),
        (tie(), ("excel", {"d": "A2"}), "Unknown column 'd'"),
        (tie(), ("excel", {"c": "A2+1"}), "such as B2"),
        (tie(), ("excel", ["A2"]), "must be a dict"),
        (tie(), ("python", {"c": "A2"}), "would be ignored"),
        (tie(), ("python", None, "a"), "probability would be ignored"),
        (tie(), ("excel", None, "neither"), "Unknown class 'neither'"),
        (tie(), ("java",), "Unknown language 'java'"),
        (flowchart("c", [({"high": 0}, 1), ({"low": 0}, "1")]), ("javascript",), "cannot tell the class 1 from '1'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tree, arguments, message):
    with pytest.raises(GraphtreeError, match=message):
        tree.to_code(*arguments)
