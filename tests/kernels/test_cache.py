"""Machine code is found wherever it was saved, and whatever is wrong with it, a kernel gives its answer."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest

from graphtree import DecisionTree, RegressionTree
from graphtree.kernels import cache, precompile
from graphtree.kernels.compiling import Kernel


def doubled(number: int) -> int:
    return 2 * number


@pytest.fixture
def plain_python_for_small_work():
    """Here the real rule decides."""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    folders = [tmp_path / "first", tmp_path / "second"]
    monkeypatch.setattr(cache, "folders", lambda: folders)
    return folders


def run(number):
    """As a new process would: the answer, and whether its code was loaded."""
    compiled = Kernel(doubled)[True]
    return compiled(number), bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("damage", [lambda code: b"", lambda code: code[:-9], lambda code: code[:99] + code[100:]])
def test_a_damaged_file_is_replaced(folders, damage):
    assert run(3) == (6, False)
    (file,) = folders[0].iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert run(3) == (6, False)
    assert run(3) == (6, True)
    assert run(0.25) == (0.5, False)


def test_a_full_disk_leaves_nothing_behind(folders, monkeypatch):
    def no_room(path, _):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", no_room)
    assert run(3) == (6, False)
    assert not any(folders[0].iterdir())


def changed(*_, **__):
    raise AttributeError("a later Numba has no such thing")


@pytest.mark.parametrize(
    "call",
    [
        "numba.core.compiler.CompileResult._reduce",
        "numba.core.compiler.CompileResult._rebuild",
        "numba.core.serialize.dumps",
        "graphtree.kernels.cache._target_processor",
        "graphtree.kernels.cache.portable_processor",
        "graphtree.kernels.cache.folders",
    ],
)
def test_whatever_fails_in_the_cache_numba_compiles(folders, monkeypatch, call):
    run(3)
    monkeypatch.setattr(call, changed)
    assert (run(3)[0], run(0.25)) == (6, (0.5, False))


def test_numba_may_ask_more_of_a_cache(folders):
    compiled = Kernel(doubled)[True]
    compiled(3)
    compiled.recompile()  # which flushes the cache
    assert compiled(4) == 8


def test_a_folder_that_cannot_be_written_is_still_read(folders, monkeypatch):
    run(3)
    monkeypatch.setattr(os, "access", lambda path, _: path != folders[0])
    assert run(3) == (6, True)
    assert run(0.25) == (0.5, False)
    assert [len(list(folder.iterdir())) for folder in folders] == [1, 1]


def test_small_jobs_add_up_to_one_that_is_worth_compiling(folders):
    kernel = Kernel(doubled)
    assert [kernel.is_worth_compiling(1) for _ in range(4)] == [False, False, False, True]
    kernel[True](3)
    assert Kernel(doubled).is_worth_compiling(1)


def test_other_processes_compile_what_this_one_loads(tmp_path):
    program = """
import numpy as np
from graphtree.kernels import precompile
precompile.precompile(["pack_sides"])
kernel, sides = precompile.KERNELS["pack_sides"].dispatcher(), np.zeros(1, np.int64)
kernel(np.array([1, 0, 1], np.int32), sides)
assert sides[0] == 5 and kernel.stats.cache_hits
"""
    shutil.copytree(cache.PACKAGED.parents[1], tmp_path / "graphtree", ignore=shutil.ignore_patterns("machine_code"))
    alone = os.environ | {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path, env=alone)
    assert len(list(tmp_path.rglob("*.code"))) == 1
    assert not (tmp_path / "graphtree" / "kernels" / "machine_code").exists()  # Uninstalling would leave it behind.


def test_kernels_are_called_only_with_the_types_that_are_compiled_ahead(example, monkeypatch):
    for kernel in precompile.KERNELS.values():
        monkeypatch.setattr(kernel, "_dispatcher", kernel.dispatcher())
    table = example("penguins").dropna(subset="body_mass_g").sample(5_000, replace=True, random_state=0)
    X, weights = table.drop(columns="body_mass_g"), np.linspace(1, 2, len(table))
    for estimator, y in ((DecisionTree, X.pop("species")), (RegressionTree, table["body_mass_g"])):
        tree = estimator(max_leaf_nodes=5).fit(X, y, weights)
        tree.edit(X, y, weights).split(0, "sex")
        tree.shap_values(X)
    DecisionTree("c4.5").fit(X, table["species"]).predict(X)
    DecisionTree(pruning="none", max_depth=2).fit(X, table["species"])
    lazy = dd.from_pandas(table.head(600), 2)
    DecisionTree("cart", max_depth=2).fit(lazy.drop(columns="species"), lazy["species"])
    used = [kernel for kernel in precompile.KERNELS.values() if kernel[True].signatures]
    assert len(used) > 15
    assert [kernel[True].signatures for kernel in used] == [precompile.signatures(kernel) for kernel in used]


def test_small_work_never_waits_for_the_compiler():
    program = """
import pathlib, sys, pandas, graphtree
from graphtree.kernels import cache
cache.folders = list
penguins = pandas.read_csv("docs/examples/penguins.csv")
X, y = penguins.drop(columns="species"), penguins["species"]
for algorithm in ["id3", "c4.5", "cart"]:
    tree = graphtree.DecisionTree(algorithm).fit(X, y)
assert len(tree.predict(pandas.concat([X] * 30))) > 10_000
for path in pathlib.Path("docs/examples").glob("[ltw]*.csv"):
    table = pandas.read_csv(path)
    for algorithm in ["auto", "id3", "c4.5", "cart"]:
        tree = graphtree.DecisionTree(algorithm)
        tree.createTree(table), tree.predict(table), tree.steps(table), tree.calcInfoGain(table, 0)
assert tree.getNumLeafs() and "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
