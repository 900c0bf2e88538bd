"""Runs generated code as a user would: in a Python without packages, in Node.js, and in LibreOffice."""

import datetime as dt
import json
import math
import os
import shutil
import subprocess
from typing import NamedTuple

import openpyxl
import pandas as pd
import pytest

from graphtree.export.code.sheet import as_stored

_NODE = """
const revive = (_, value) =>
  value?.$big ? BigInt(value.$big) : value?.$number ? Number(value.$number)
  : value?.$date ? new Date(value.$date) : value;
const answers = JSON.parse(require("fs").readFileSync(0, "utf8"), revive).map(([source, rows]) => {
  const module = {};
  new Function("module", source)(module);
  const { predict, predict_proba, leaf } = module.exports;
  return rows.map((row) => {
    try {
      return [predict(row), predict_proba?.(row), leaf(row)];
    } catch (error) {
      return error.message;
    }
  });
});
console.log(JSON.stringify(answers, (_, value) => (typeof value === "bigint" ? { $big: `${value}` } : value)));
"""
_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale"><value>{locale}</value></prop></item></oor:items>"""


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def in_python(tree, rows):
    """For each row its prediction, probabilities and leaf, or the message of its error."""
    module = {}
    exec(tree.to_code("python"), module)

    def answer(row):
        try:
            probabilities = module["predict_proba"](row) if "predict_proba" in module else None
            return [module["predict"](row), probabilities, module["leaf"](row)]
        except ValueError as error:
            return str(error)

    return [answer(row) for row in rows]


def in_node(jobs):
    """The same, for each pair of a tree and its rows."""
    sent = [
        [tree.to_code("javascript"), [{name: _json(row[name]) for name in row} for row in rows]] for tree, rows in jobs
    ]
    run = subprocess.run(
        [installed("node"), "-e", _NODE],
        input=json.dumps(sent).encode(),
        capture_output=True,
        env=os.environ | {"TZ": "Asia/Shanghai"},
    )
    assert not run.returncode, run.stderr.decode()
    return json.loads(run.stdout, object_hook=lambda value: int(value["$big"]) if "$big" in value else value)


def _json(cell):
    if pd.isna(cell):
        return None
    if isinstance(cell, dt.datetime) and cell.tzinfo and not cell.microsecond % 1000:
        return {"$date": cell.isoformat(timespec="milliseconds")}
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    if isinstance(cell, float) and math.isinf(cell):
        return {"$number": json.dumps(cell)}
    return {"$big": str(cell)} if type(cell) is int and abs(cell) >= 2**53 else cell


def in_libreoffice(jobs, folder):
    """For each pair of a formula for row 2 and its rows, the results of filling it down. One start serves all."""
    import xlsxwriter
    from openpyxl.formula.translate import Translator

    with xlsxwriter.Workbook(folder / "book.xlsx", {"strings_to_formulas": False, "remove_timezone": True}) as book:
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for formula, rows in jobs:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, rows[0])
            filled = Translator(as_stored(formula), "A2")
            for line, row in enumerate(rows, 1):
                for place, cell in enumerate(row.values()):
                    if isinstance(cell, Entered):
                        sheet.write_formula(line, place, cell.formula, None, "")
                    elif isinstance(cell, str):
                        sheet.write_string(line, place, cell)
                    elif isinstance(cell, dt.date | dt.time) and not pd.isna(cell):
                        sheet.write_datetime(line, place, cell, moment)
                    elif not pd.isna(cell):
                        sheet.write(line, place, _InFull(cell) if isinstance(cell, float) else cell)
                # With no stored result, LibreOffice has to calculate.
                sheet.write_formula(line, len(row), filled.translate_formula(f"A{line + 1}"), None, "")
    [done] = calculated(folder, ["book.xlsx"])
    return [
        [_result(sheet.cell(line + 2, len(rows[0]) + 1).value) for line in range(len(rows))]
        for sheet, (_, rows) in zip(done, jobs, strict=True)
    ]


def calculated(folder, names, locale="en-US"):
    """Each workbook's values, once LibreOffice has opened it in that locale."""
    settings = folder / locale / "user" / "registrymodifications.xcu"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(_SETTINGS.format(locale=locale))
    profile = f"-env:UserInstallation={(folder / locale).as_uri()}"
    arguments = [installed("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *names]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True, timeout=300)
    return [openpyxl.load_workbook(folder / "done" / name, data_only=True) for name in names]


class Entered(NamedTuple):
    """A cell that holds a formula."""

    formula: str


def _result(cell):
    from openpyxl.utils.escape import unescape

    return unescape(cell) if isinstance(cell, str) else "" if cell is None else cell


class _InFull(float):
    """XlsxWriter would keep 16 digits, too few to tell a number from the next."""

    def __format__(self, _):
        return repr(float(self))
