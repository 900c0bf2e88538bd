"""How a fit's time and the driver's memory grow with the rows, on a local Dask cluster of small workers.

Run `python benchmarks/cluster.py`. The largest table takes 4 GB of temporary files. It exits with 1 if a limit
is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

MOST_TIME_GROWTH = 1.5  # in seconds for each row, from the smallest table to the largest
MOST_MEMORY_GROWTH = 1.25
MOST_ACCURACY_LOST = 0.002
COMPARED_ROWS = 1_000_000


def table(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 10)), columns=list("abcdefghij"))
    return X.assign(y=X.a + X.b * X.c + np.sin(2 * X.d) + 0.5 * X.e + random.normal(size=rows) > 0)


def fit(files: list[str], options: argparse.Namespace):
    import dask.dataframe as dd

    from graphtree import DecisionTree

    lazy = dd.read_parquet(files, split_row_groups=False)
    return DecisionTree("cart", max_depth=options.depth, pruning="none").fit(lazy.drop(columns="y"), lazy.y)


def measure(files: list[str], options: argparse.Namespace) -> dict[str, float]:
    """In a process of its own, so that the memory is this fit's. The driver holds the scheduler too."""
    from distributed import Client, LocalCluster

    limits = {"n_workers": options.workers, "threads_per_worker": 1, "memory_limit": options.memory}
    with LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **limits) as cluster, Client(cluster):
        first = fit(files[: max(COMPARED_ROWS // options.file_rows, 1)], options)  # It also loads the kernels.
        processes = [psutil.Process(), *(psutil.Process(nanny.pid) for nanny in cluster.workers.values())]
        peaks, done = np.zeros(len(processes)), threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                np.maximum(peaks, [each.memory_info().rss if each.is_running() else 0 for each in processes], out=peaks)

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        tree = fit(files, options)
        seconds = time.perf_counter() - start
        done.set()
        restarts = sum(not process.is_running() for process in processes)
    new, few = table(COMPARED_ROWS, 2**32), pd.read_parquet(files[: max(COMPARED_ROWS // options.file_rows, 1)])
    on_dask = first.score(new, new.y)
    return {
        "rows": tree.getTree().nodes[0]["rows"],
        "seconds": seconds,
        "driver": peaks[0] / 1e6,
        "worker": peaks[1:].max() / 1e6,
        "restarts": restarts,
        "leaves": tree.getNumLeafs(),
        "accuracy": tree.score(new, new.y),
        "lost": first.fit(few.drop(columns="y"), few.y).score(new, new.y) - on_dask,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000, 25_000_000, 50_000_000])
    parser.add_argument("--file-rows", type=int, default=500_000)
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", default="1GB", help="each worker's limit")
    parser.add_argument("--measure", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure, options)))
        return 0
    print(f"10 columns, depth {options.depth}, {options.workers} workers of {options.memory}.\n")
    print("| Rows | Time | For a million rows | Driver | Largest worker | Restarts | Leaves | Accuracy |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    runs, files = [], []
    with tempfile.TemporaryDirectory() as folder:
        for rows in sorted(options.rows):
            while len(files) * options.file_rows < rows:
                files.append(str(Path(folder, f"{len(files):05}.parquet")))
                table(options.file_rows, len(files)).to_parquet(files[-1], use_dictionary=False)
            run = json.loads(subprocess.check_output([sys.executable, *sys.argv, "--measure", *files]))
            assert run["rows"] == len(files) * options.file_rows
            runs.append(run | {"pace": run["seconds"] / run["rows"] * 1e6})
            line = "| {rows:,} | {seconds:.1f} s | {pace:.2f} s | {driver:.0f} MB | {worker:.0f} MB | {restarts} "
            print((line + "| {leaves} | {accuracy:.4f} |").format(**runs[-1]), flush=True)
    least, most = runs[0], runs[-1]
    print(f"\nOn the first {COMPARED_ROWS:,} rows, accuracy is {-most['lost']:+.4f} beside the tree grown in memory.")
    return int(
        most["pace"] > MOST_TIME_GROWTH * least["pace"]
        or most["driver"] > MOST_MEMORY_GROWTH * least["driver"]
        or most["lost"] > MOST_ACCURACY_LOST
        or any(run["restarts"] for run in runs)
    )


if __name__ == "__main__":
    sys.exit(main())
