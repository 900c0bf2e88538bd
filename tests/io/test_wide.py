"""A table of many short columns is read in bulk, with the result of reading each column alone."""

import numpy as np
import pandas as pd
import pytest

from graphtree.io import frames, numbers, read_file

KINDS = [
    ["1", "-20", "0"],
    ["0.5", "1.25", "-3e-2", ""],
    ["1.234", "12.500"],
    ["1.234", "0.125", "NA"],
    ["007", "12"],
    ["12345678901234567", "1"],
    ["1", "2", "-99"],
    [" 4", "5 "],
    ["red", "green", "NA"],
    ["NA", ""],
    ["5%", "7.5%"],
    ["1", "#N/A"],
    ["2024-01-31", "2024-02-01"],
]


@pytest.mark.parametrize("seed", range(12))
def test_bulk_reading_changes_nothing(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"c{at}": rng.choice(KINDS[at % len(KINDS)], 30) for at in rng.permutation(108)})
    table.to_csv(path := tmp_path / "wide.csv", index=False, sep=",;"[seed % 2])
    options = [{}, {"missing": ["-99"]}, {"text_columns": ["c0", "c1"], "ignore": ["c2"]}][seed % 3]
    monkeypatch.setattr(numbers, "_BATCH_CELLS", 300)
    bulk = read_file(path, **options)
    monkeypatch.setattr(frames, "_MANY_COLUMNS", 1_000)
    alone = read_file(path, **options)
    pd.testing.assert_frame_equal(bulk.frame, alone.frame)
    assert (bulk.notes, bulk.frame.attrs) == (alone.notes, alone.frame.attrs)
