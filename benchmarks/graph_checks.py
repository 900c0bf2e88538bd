"""Time setTree, save and load on a large tree, as ratios to networkx's copy of the same graph.

python benchmarks/graph_checks.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from graphtree import DecisionTree, load


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main(rows=200_000):
    random = np.random.default_rng(0)
    tree = DecisionTree("cart", pruning="none").fit(random.random((rows, 8)), random.integers(0, 2, rows))
    graph = tree.getTree()
    copying = seconds(graph.copy)
    print(f"{len(graph):,} nodes; networkx copies them in {copying:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tree.json"
        for name, action in {
            "setTree": lambda: DecisionTree().setTree(graph),
            "save": lambda: tree.save(path),
            "load": lambda: load(path),
            "to_text": tree.to_text,
            "to_sql": lambda: tree.to_sql("rows"),
        }.items():
            taken = seconds(action)
            print(f"{name:8} {taken:6.2f} s {taken / copying:6.1f} × the copy")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
