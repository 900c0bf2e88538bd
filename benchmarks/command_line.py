"""Time a warm `graphtree fit` on penguins, cross-validation included, beside importing pandas and sklearn.tree."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

PENGUINS = Path(__file__).parent.parent / "docs" / "examples" / "penguins.csv"
PEER = "import pandas, sklearn.tree"
RUNS = {
    PEER: ["-c", PEER],
    "graphtree fit": ["-m", "graphtree", "fit", str(PENGUINS)],
    "graphtree fit --algorithm cart": ["-m", "graphtree", "fit", str(PENGUINS), "--algorithm", "cart"],
    "graphtree --help": ["-m", "graphtree", "--help"],
}
ROUNDS = 7
TARGET = 1.5


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    # The first round compiles, and is not counted.
    rounds = [{name: seconds(arguments) for name, arguments in RUNS.items()} for _ in range(ROUNDS + 1)][1:]
    medians = {name: statistics.median(times[name] for times in rounds) for name in RUNS}
    for name, median in medians.items():
        print(f"{name:32} {median:5.2f} s  {median / medians[PEER]:4.2f} x")
    print(f"The target for `graphtree fit` is at most {TARGET} x.")


if __name__ == "__main__":
    main()
