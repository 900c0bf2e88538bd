import networkx as nx
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning
from tests.editing.naive import KINDS, assert_recounted, estimator, random_table, shape


@pytest.mark.parametrize("kind", ["id3", "cart", "regression"])
def test_a_collapsed_branch_grows_back_as_it_was(kind):
    X, y = random_table(4, kind)
    tree = estimator(kind, max_depth=4).fit(X, y)
    editor, before = tree.edit(X, y), tree.getTree()
    for node in [node for node in before if before[node]][:6]:
        editor.collapse(node).grow(node)
        assert shape(tree.getTree()) == shape(before)
        editor.undo().undo()


@pytest.mark.parametrize("kind", KINDS)
def test_growing_keeps_what_was_set_by_hand_and_shares_out_the_trees_leaves(kind):
    X, y = random_table(0, kind, rows=300)
    tree = estimator(kind, max_leaf_nodes=8, pruning="none")
    tree.edit(X, y).split(0, "count", [0, 3]).relabel(1, y[0]).grow(0)
    graph = tree.getTree()
    assert [edge["high"] for edge in graph[0].values()] == [0, 3, None]
    assert graph.nodes[1]["pinned"]
    assert graph[2]
    assert graph[3]
    assert 7 <= tree.getNumLeafs() <= 8
    assert sorted(graph) == list(range(len(graph)))
    assert_recounted(graph, X, y)


def test_limits_given_count_from_the_node_and_replace_the_trees():
    X, y = random_table(0, "cart", rows=300)
    tree = DecisionTree("cart", max_depth=1, pruning="none").fit(X, y)
    editor = tree.edit(X, y)
    with pytest.warns(GraphtreeWarning, match="no room"):
        editor.grow(1)
    editor.grow(1, max_depth=2)
    assert tree.getTreeDepth() == 3
    editor.grow(1, max_leaf_nodes=5)
    assert tree.getNumLeafs() == 6
    editor.grow(0, max_depth=None, min_samples_leaf=30)
    assert tree.getTreeDepth() > 1
    assert tree.rules()["rows"].min() >= 30


def test_a_limit_below_what_was_set_by_hand_is_refused():
    editor = DecisionTree("cart").edit(*random_table(0, "cart")).split(0, "count", [1, 2, 3])
    with pytest.raises(GraphtreeError, match="already has 4 leaves"):
        editor.grow(0, max_leaf_nodes=3)


def test_a_tree_grows_by_its_own_algorithm_criterion_and_costs():
    X, y = random_table(0, "cart")
    fitted = DecisionTree("cart", criterion="entropy", costs={"a": 4}).fit(X, y).getTree()
    tree = DecisionTree("id3").setTree(fitted)
    tree.edit(X, y).collapse(0).grow(0)
    assert shape(tree.getTree()) == shape(fitted)


def test_a_forced_split_is_still_known_after_the_graph_is_copied():
    X, y = random_table(0, "cart")
    tree = DecisionTree("cart")
    tree.edit(X, y).split(0, "count", 0)
    copy = DecisionTree().setTree(tree.getTree())
    copy.edit(X, y).grow(0)
    assert nx.get_node_attributes(copy.getTree(), "forced") == {0: True}
    assert copy.getTree().edges[0, 1]["high"] == 0
