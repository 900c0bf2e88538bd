"""How long pictures take, with Graphviz's `dot` on the same tree beside the PNG.

Run `python benchmarks/drawing.py`. It exits with 1 if a limit is missed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.datasets import make_classification

from graphtree import DecisionTree

# Leaves, file, and the most seconds allowed.
CASES = [(30, "tree.png", 1), (30, "tree.pdf", 1), (30, "tree.svg", 1), (2000, "tree.png", 2), (2000, "tree.html", 10)]
REPEATS = 3

# Each picture is the first of a fresh process, so its time includes loading the drawing code and the fonts.
MEASURE = """
import sys, time
from graphtree import load

tree, drawer, path = load(sys.argv[1]), sys.argv[2], sys.argv[3]
start = time.perf_counter()
if drawer == "graphtree":
    tree.draw(path)
else:
    import pygraphviz
    pygraphviz.AGraph(string=tree.to_dot()).draw(path, prog="dot", args="-Gdpi=144")
print(time.perf_counter() - start)
"""


def seconds(model, drawer, path):
    command = [sys.executable, "-c", MEASURE, model, drawer, path]
    return min(float(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(REPEATS))


def main():
    X, y = make_classification(20_000, 12, n_informative=8, n_classes=3, flip_y=0.2, random_state=0)
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "tree.json")
        for leaves, name, limit in CASES:
            tree = DecisionTree("cart", max_leaf_nodes=leaves, pruning="none").fit(X.round(2), y)
            tree.save(model)
            path = Path(folder, name)
            taken = seconds(model, "graphtree", path)
            line = f"{tree.getNumLeafs():>5,} leaves  {path.suffix:<5} {taken:5.2f} s (limit {limit:>2} s)"
            line += f"  {path.stat().st_size / 1e6:5.2f} MB"
            if (leaves, name) == CASES[0][:2]:
                line += f"  {taken / seconds(model, 'dot', path):.2f} times dot's time"
            print(line)
            missed |= taken > limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
