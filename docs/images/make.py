"""Remakes the pictures in this folder: `python docs/images/make.py`."""

import contextlib
import copy
import re
from pathlib import Path

import networkx as nx

from graphtree import DecisionTree, RegressionTree, read_table

HERE = Path(__file__).parent


def example(name, target):
    table = read_table(HERE.parent / "examples" / f"{name}.csv").dropna(subset=target)
    return table.drop(columns=target), table[target]


def written_tree():
    graph = nx.DiGraph()
    graph.add_node(0, feature="raining")
    graph.add_node(2, feature="temperature")
    for node, plan in {1: "stay in", 3: "ski", 4: "walk", 5: "swim"}.items():
        graph.add_node(node, prediction=plan)
    graph.add_edge(0, 1, values=["yes"])
    graph.add_edge(0, 2, values=["no"])
    for node, (low, high) in {3: (None, 0), 4: (0, 25), 5: (25, None)}.items():
        graph.add_edge(2, node, low=low, high=high)
    return DecisionTree().setTree(graph)


def draw_first_split(tree, name, title):
    """One of the README's small pictures."""
    graph = tree.getTree()
    graph.remove_nodes_from([below for child in graph[0] for below in nx.descendants(graph, child)])
    copy.copy(tree).setTree(graph).draw(HERE / f"small-{name}.svg", title=title)


def main():
    X, y = example("penguins", "species")
    penguins = DecisionTree(max_leaf_nodes=4).fit(X, y)
    penguins.draw(HERE / "penguins.png")
    penguins.draw(HERE / "highlight.svg", direction="LR", highlight=X.iloc[-1])
    DecisionTree("id3", language="zh").fit(*example("watermelon3", "好瓜")).draw(
        HERE / "watermelon.svg", style="circles"
    )
    DecisionTree("id3", costs={"N": 3}, max_depth=1).fit(*example("tennis", "class")).draw(HERE / "costs.svg")
    mass = example("penguins", "body_mass_g")
    RegressionTree("cart").fit(*mass).draw(HERE / "regression.svg")
    RegressionTree("cart", pruning="none").fit(*mass).draw(HERE / "folded.svg", max_depth=2)
    fish = DecisionTree("id3")
    fish.createTree(fish.createDataSet())
    fish.draw(HERE / "fish.png", impurity=True)
    melons = DecisionTree("id3", language="zh").fit(*example("watermelon2", "好瓜"))
    melons.draw(HERE / "watermelon.zh.png", impurity=True)
    written_tree().draw(HERE / "written.svg", title="What shall we do?")
    draw_first_split(penguins, "class", "Which species?")
    draw_first_split(RegressionTree("cart").fit(*mass), "number", "How heavy?")
    for page, title in {"rates": "How often?", "survival": "How long?", "uplift": "Who responds?"}.items():
        names = {}
        with contextlib.chdir(HERE):  # Each page's example draws its own picture.
            exec(
                re.search(r"```python\n(.*?)```", (HERE.parent / f"{page}.md").read_text("utf-8"), re.DOTALL)[1], names
            )
        draw_first_split(names["tree"], page, title)


if __name__ == "__main__":
    main()
