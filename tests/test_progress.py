import re
import sys

import numpy as np

from graphtree import DecisionTree, progress


def fit_with_slow_clock(monkeypatch, capsys, terminal):
    ticks = iter(range(10**6))
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(ticks))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    X = np.random.default_rng(0).random((300, 3))
    DecisionTree(n_jobs=1).fit(X, X.sum(axis=1) > 1.5)
    return capsys.readouterr().err


def test_a_long_fit_counts_upward_and_clears_its_line(monkeypatch, capsys):
    shown = fit_with_slow_clock(monkeypatch, capsys, terminal=True)
    shares = [int(share) for share in re.findall(r"Searching for the best tree: (\d+)%", shown)]
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert re.search(r"\r +\r$", shown)


def test_nothing_is_written_to_a_file_or_a_pipe(monkeypatch, capsys):
    assert fit_with_slow_clock(monkeypatch, capsys, terminal=False) == ""
