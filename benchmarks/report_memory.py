"""The peak memory of a process that writes a report of 1,000 leaves, beside one that only loads the tree.

Run `python benchmarks/report_memory.py`, on Linux. It exits with 1 if the PDF passes its limit.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

from graphtree import RegressionTree

LIMIT_MB = 400

MEASURE = """
import re, sys
from pathlib import Path
from graphtree import load, read_table

folder = Path(sys.argv[1])
tree, validation = load(folder / "tree.json"), read_table(folder / "rows.csv")
for name in sys.argv[2:]:
    tree.report(folder / name, validation)
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def peak_mb(folder, *names):
    command = [sys.executable, "-c", MEASURE, folder, *names]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


def main():
    X, y = make_friedman1(25_000, noise=1, random_state=0)
    X = pd.DataFrame(X.round(3)).add_prefix("measurement_")
    tree = RegressionTree("cart", pruning="none", max_leaf_nodes=1000).fit(X[5000:], pd.Series(y[5000:], name="y"))
    with tempfile.TemporaryDirectory() as folder:
        tree.save(Path(folder, "tree.json"))
        X[:5000].assign(y=y[:5000]).to_csv(Path(folder, "rows.csv"), index=False)
        loaded = peak_mb(folder)
        peaks = {name: peak_mb(folder, name) for name in ("report.html", "report.xlsx", "report.pdf")}
    for name, peak in peaks.items():
        print(f"{name:<12} {peak:4.0f} MB, {peak / loaded:.2f} times that of loading")
    return int(peaks["report.pdf"] > LIMIT_MB)


if __name__ == "__main__":
    sys.exit(main())
