"""A damaged file gives a table or a refusal: never another error, a crash, a hang or a huge allocation."""

import gzip
import io
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from tests.io.test_other_tools import SAME, TABLE, TOLD

ROWS = [
    ["city", "joined", "income", "code", "class"],
    ["北京", "31/01/2024", 1234.5, "007", "yes"],
    ["Zürich, CH", "2 Feb 2024 10:30", -2, "012", "Yes"],
    ["Oslo", "2024-03-01", 5, "120", "no"],
    ["Oslo", "2024-03-02", 7.25, "121", "no"],
]
ARFF = "@relation r\n@attribute 'a b' {x,'y z'}\n@attribute n real\n@attribute d date\n@data\nx,1,2024-01-02\n{1 2}\n"
PIECES = [
    *"\"',;\t\n\r\0 %-.(){}\\?",
    "\ufeff",
    "Total",
    "1e999",
    "9" * 30,
    "99999999",
    "NA",
    "1,234",
    "é",
    "+08:00",
]
ROUNDS = 60
READER = """
import faulthandler, os, pathlib, pickle, signal, sys, warnings
import pyreadstat
from graphtree import GraphtreeError
from graphtree.io import csv_text, read_file, readstat_process, statistical

def forked(request):
    # A stand-in for the reader's own process, which is slow to start.
    source, sink = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(3)
            with open(sink, "wb") as pipe:
                pickle.dump(readstat_process.parse(*request), pipe)
        finally:
            os._exit(0)
    os.close(sink)
    with open(source, "rb") as pipe:
        answer = pipe.read()
    if os.waitpid(child, 0)[1]:
        print("The reader died.", file=sys.stderr)
    return pickle.loads(answer)

statistical._parsed_apart = forked
warnings.simplefilter("error", RuntimeWarning)
tables = 0
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    print(path, file=sys.stderr, flush=True)
    faulthandler.dump_traceback_later(30, exit=True)
    try:
        reading = read_file(path)
    except GraphtreeError:
        continue
    assert len(reading.frame) == len(reading.cells) == len(reading.lines) > 0
    csv_text(reading.cells)
    tables += 1
status = pathlib.Path("/proc/self/status")
peak = int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else 0
print(tables, peak // 1000)
"""


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(data) + 1)
        span = slice(at, at + chance.choice([1, 2, 8, 60]))
        match chance.randrange(6):
            case 0:
                del data[span]
            case 1:
                data[at:at] = data[span] * chance.choice([1, 30])
            case 2 | 3:
                data[span] = chance.randbytes(len(data[span][:2])) + data[span][2:]
            case _:
                data[at:at] = chance.choice(PIECES).encode()
    return bytes(data)


def overwritten(data, chance):
    """Damage that moves no byte, and so gets further into a binary file."""
    data = bytearray(data)
    filled = [at for at, byte in enumerate(data[:-4]) if byte not in b"\0 "]
    for at in chance.sample(filled, chance.choice([1, 2, 5])):
        data[at + chance.randrange(4)] = chance.choice([0, 1, 127, 128, 255, chance.randrange(256)])
    return bytes(data)


def mutated_inside(data, chance):
    """Damage that the archive's checksums do not show."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        chosen = chance.choice([name for name in old.namelist() if "sheet" in name or "content" in name])
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), chance) if name == chosen else old.read(name))
    return file.getvalue()


def test_damaged_files(tmp_path, xlsx, ods):
    table = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    files = [
        (mutated, table.to_csv(index=False).encode()),
        (mutated, table.to_csv(sep=";", decimal=",").encode("gbk")),
        (mutated, table.to_csv(sep="\t").encode("utf-16")),
        (mutated, ARFF.encode()),
        (mutated, table.to_parquet()),
        (mutated, table.to_json(orient="records", lines=True).encode()),
        (mutated, table.to_string().encode()),
        (mutated, gzip.compress(table.to_csv().encode(), mtime=0)),
        (mutated, Path(__file__).with_name("cities.xls").read_bytes()),
        (mutated, xlsx(Data=ROWS)),
        (mutated_inside, xlsx(Data=ROWS)),
        (mutated_inside, ods(ROWS)),
        (mutated, TOLD["Orange"][0].encode()),
        (mutated, TOLD["R with ' '"][0].encode()),
        (mutated, SAME["zstd"]),
    ]
    survive(files, tmp_path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_damaged_files_of_statistical_packages(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "file"
    table = TABLE.assign(day=pd.Timestamp("2024-01-02"), risk=[1, 2, 9, 1, 2, 2])
    labels = {"variable_value_labels": {"risk": {1: "低", 2: "高", 9: "no answer"}}}
    survey = labels | {"missing_ranges": {"risk": [9]}, "variable_measure": {"risk": "ordinal"}}
    files = [gzip.decompress(Path(__file__).with_name("plants.sas7bdat.gz").read_bytes())]
    for write, options in [
        (pyreadstat.write_xport, {}),
        (pyreadstat.write_dta, labels | {"version": 12}),
        (pyreadstat.write_dta, labels),
        (pyreadstat.write_sav, survey | {"row_compress": True}),
        (pyreadstat.write_sav, survey | {"compress": True}),
    ]:
        write(table, path, **options)
        files.append(path.read_bytes())
    survive([(overwritten, data) for data in files], tmp_path_factory.mktemp("damaged"), ROUNDS // 3)


def survive(files, folder, rounds=ROUNDS):
    for kind, (mutate, data) in enumerate(files):
        for number in range(rounds):
            (folder / f"{kind}-{number}").write_bytes(mutate(data, random.Random(f"{kind} {number}")))
    # In a process of its own, since a parser that is not Python may abort.
    done = subprocess.run([sys.executable, "-c", READER, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    tables, megabytes = map(int, done.stdout.split()[-2:])
    assert rounds < tables < rounds * len(files)
    assert megabytes < 1000
