"""How fast `read_table` reads a CSV beside `pandas.read_csv`, and how its cost grows.

Run `python benchmarks/reading.py`. It exits with 1 if a limit is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

MOST_TIMES_PANDAS = 5
MOST_TIMES_PANDAS_IF_WIDE = 4
WIDE = (120, 6_000)
MOST_GROWTH = 13  # for ten times the rows

# Each reading has a fresh process, so that the peak memory is its own. A small file loads the libraries first.
MEASURE = """
import json, resource, sys, time, warnings
import pandas as pd
from graphtree import read_table

def peak():
    if sys.platform == "linux":  # There, ru_maxrss starts from the parent's peak.
        return next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

reader, small, path, options = sys.argv[1:]
read = read_table if reader == "graphtree" else lambda path: pd.read_csv(path, **json.loads(options))
warnings.simplefilter("ignore")
start = time.perf_counter()
read(small)
first = time.perf_counter() - start
before, start = peak(), time.perf_counter()
rows = len(read(path))
print(json.dumps([time.perf_counter() - start, peak() - before, first, rows]))
"""


def table(rows: int, mixed: bool) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 10)).round(4), columns=list("abcdefghij"))
    if mixed:
        frame["a"] = random.integers(0, 100_000, rows)
        frame["b"] = frame["b"].mask(random.random(rows) < 0.1)
        frame["c"] = np.datetime64("2020-01-01") + random.integers(0, 2_000, rows)
        frame["d"] = random.choice(["north", "south, coastal", "east", "西部"], rows)
        frame["e"] = [f"T{number:07d}" for number in random.permutation(rows)]
        frame["j"] = random.choice(["yes", "no"], rows)
    return frame


def wide_tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    decimals = pd.DataFrame(random.normal(size=WIDE).round(4)).add_prefix("gene")
    return {
        "decimals": decimals,
        "decimals, with NA": decimals.mask(random.random(WIDE) < 0.02),
        "counts": pd.DataFrame(random.integers(0, 500, WIDE)).add_prefix("gene"),
    }


def measure(reader: str, small: Path, path: Path, options: dict[str, str], rows: int) -> np.ndarray:
    """Seconds, megabytes, and seconds for a first small file: the least of three runs."""
    command = [sys.executable, "-c", MEASURE, reader, str(small), str(path), json.dumps(options)]
    runs = np.array([json.loads(subprocess.check_output(command)) for _ in range(3)])
    assert (runs[:, 3] == rows).all()
    return runs.min(axis=0)[:3]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    cases = {
        "numbers": (False, {}),
        "numbers, dates and text": (True, {}),
        "the same, with ; and decimal commas": (True, {"sep": ";", "decimal": ","}),
    }
    missed = False
    print(f"{rows:,} rows by 10 columns. Growth is from a tenth of the rows.\n")
    print("| Table | read_table | read_csv | Ratio | Memory | Time growth | Memory growth | 20 rows, cold |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        small, tenth, whole = (Path(folder, f"{name}.csv") for name in ("small", "tenth", "whole"))
        for name, (mixed, options) in cases.items():
            frame = table(rows, mixed)
            for path, count in ((small, 20), (tenth, rows // 10), (whole, rows)):
                frame.head(count).to_csv(path, index=False, **options)
            ours = measure("graphtree", small, whole, options, rows)
            ratio = ours[0] / (peer := measure("pandas", small, whole, options, rows)[0])
            growth = ours[:2] / measure("graphtree", small, tenth, options, rows // 10)[:2]
            missed |= ratio > MOST_TIMES_PANDAS or growth.max() > MOST_GROWTH
            print(
                f"| {name} | {ours[0]:.2f} s | {peer:.2f} s | {ratio:.1f} | {ours[1]:,.0f} MB "
                f"| {growth[0]:.1f} | {growth[1]:.1f} | {ours[2]:.2f} s |"
            )
        print(
            f"\n{WIDE[0]} rows by {WIDE[1]:,} columns.\n\n| Table | read_table | read_csv | Ratio |\n|---|---|---|---|"
        )
        for name, frame in wide_tables().items():
            frame.to_csv(whole, index=False, na_rep="NA")
            frame.iloc[:20, :10].to_csv(small, index=False)
            seconds, peer = (measure(reader, small, whole, {}, WIDE[0])[0] for reader in ("graphtree", "pandas"))
            missed |= seconds / peer > MOST_TIMES_PANDAS_IF_WIDE
            print(f"| {name} | {seconds:.2f} s | {peer:.2f} s | {seconds / peer:.1f} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
