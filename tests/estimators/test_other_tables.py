"""Other libraries' tables and queries, and cells that Python can hold but not write."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from graphtree import DecisionTree, GraphtreeError

TABLE = pd.DataFrame({"size": [1.5, 2.5, None, 4.0] * 5, "city": ["北京", "Oslo", "Oslo", None] * 5})
Y = pd.Series(["a", "b", "c", "d"] * 5, name="y")
QUERIES = {
    "DuckDB": duckdb.from_df,
    "LazyFrame": lambda table: pl.from_pandas(table).lazy(),
    "Arrow stream": lambda table: pa.table(table).to_reader(),
}


@pytest.mark.parametrize("kind", QUERIES)
def test_a_query_gives_the_tree_of_its_rows(kind):
    query = QUERIES[kind]
    tree = DecisionTree("cart").fit(query(TABLE), query(Y.to_frame()))
    assert tree.to_text() == DecisionTree("cart").fit(TABLE, Y).to_text()
    assert tree.predict(query(TABLE)).tolist() == Y.tolist()
    assert tree.evaluate(query(TABLE.assign(y=Y))).accuracy == 1


def test_a_column_may_be_named_like_a_method():
    assert DecisionTree("cart").fit(TABLE.set_axis(["to_pandas", "collect"], axis=1), Y).score(TABLE.to_numpy(), Y) == 1


USES = {
    "category": lambda odd: DecisionTree().fit(pd.DataFrame({"c": pd.Series([odd, "b"], dtype=object)}), [0, 1]),
    "row": lambda odd: DecisionTree().fit([[odd], ["b"]], [0, 1]),
    "record": lambda odd: DecisionTree().fit([{"c": odd}, {"c": "b"}], [0, 1]),
    "class": lambda odd: DecisionTree().fit({"c": ["a", "b"]}, [odd, "b"]),
    "name": lambda odd: DecisionTree().fit({odd: ["a", "b"]}, [0, 1]),
    "target's name": lambda odd: DecisionTree().fit({"c": ["a", "b"]}, pd.Series([0, 1], name=odd)),
    "new row": lambda odd: DecisionTree().fit({"c": ["a", "b"]}, [0, 1]).classify({"c": odd}),
    "nested column": lambda odd: DecisionTree().setTree({odd: {"a": "yes", "b": "no"}}),
    "nested branch": lambda odd: DecisionTree().setTree({"c": {odd: "yes", "b": "no"}}),
    "nested leaf": lambda odd: DecisionTree().setTree({"c": {"a": odd, "b": "no"}}),
    "nested wrongly": lambda odd: DecisionTree().setTree({"c": {"a": {"d": odd}}}),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("odd", ["caf\udce9", 10**5000], ids=["a lone surrogate", "5,000 digits"])
def test_what_cannot_be_written_is_refused(use, odd):
    with pytest.raises(GraphtreeError, match=r"not valid Unicode|too large|In a nested dict") as refusal:
        USES[use](odd)
    assert str(refusal.value).encode()
