import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError
from tests.editing.naive import KINDS, contents, estimator, random_table
from tests.editing.test_editor import edit_at_random


def without_record(tree):
    graph = tree.getTree()
    graph.graph.pop("edits", None)
    graph.graph.pop("edit_calls", None)
    return contents(graph)


def test_redo_undoes_an_undo_until_the_next_edit():
    tree = DecisionTree("cart")
    editor = tree.edit(*random_table(0, "cart")).split(0, "count", 2).split(1, "size", "M")
    edited = contents(tree.getTree())
    assert editor.undo().script() == "editor.split(0, 'count', at=2.0)\n"
    editor.undo().redo().redo()
    assert contents(tree.getTree()) == edited
    with pytest.raises(GraphtreeError, match="no edit to redo"):
        editor.undo().collapse(0).redo()


@pytest.mark.parametrize("kind", KINDS)
def test_the_script_rebuilds_the_tree(kind):
    (X, y), (new_X, new_y) = random_table(0, kind, rows=80), random_table(1, kind, rows=80)
    tree, again = (estimator(kind, max_depth=3).fit(X, y) for _ in range(2))
    editor, random = tree.edit(X, y), np.random.default_rng(0)
    editor.split(0, "length", branches=np.int64(3), missing="own").grow(0, new_X.join(new_y), max_depth=3)
    for _ in range(20):
        try:
            edit_at_random(editor, tree.getTree(), random, X, y)
        except GraphtreeError:
            editor.undo()
    exec(editor.script(), {"tree": again, "editor": again.edit(X, y)})
    assert without_record(again) == without_record(tree)


def test_a_users_text_stays_text_in_the_script():
    name = "it's\n\"); raise SystemExit #"
    X = pd.DataFrame({name: [name, "b"] * 2, "day": pd.date_range("2024-01-01", periods=4), "n": [1, None, 2, 3]})
    tree, again, y = DecisionTree("cart"), DecisionTree("cart"), [name, "no"] * 2
    editor = tree.edit(X, y).split(0, name, name).split(1, "day", pd.Timestamp("2024-01-02")).split(2, "n", np.inf)
    exec(editor.relabel(3, name).script(), {"editor": again.edit(X, y)})
    assert without_record(again) == without_record(tree)
