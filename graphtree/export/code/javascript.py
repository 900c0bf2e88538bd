"""The tree as a JavaScript file for Node.js or a browser."""

import json
import re
from typing import ClassVar

from graphtree.errors import GraphtreeError
from graphtree.export.code.program import Program
from graphtree.table import Feature, Value
from graphtree.text import exact

_HEADER = """
// A decision tree, written by graphtree. A row is an object or a Map of values by column name, with null for a gap.
"use strict";
"""

_CLASSIFIER = """
// The class. For a row that is divided among leaves, the first of the highest probability * cost.
function predict(row) {
  const reached = leaves(row);
  if (reached.length === 1) return reached[0].prediction;
  const costed = blend(reached.map(voting)).map((probability, place) => probability * COSTS[place]);
  const enough = Math.max(...costed) * (1 - TIE);
  return CLASSES[costed.findIndex((own) => own >= enough)];
}

// An object with each class's probability.
function predict_proba(row) {
  return Object.fromEntries(blend(leaves(row)).map((probability, place) => [CLASSES[place], probability]));
}

// A leaf that was relabelled against its probabilities counts wholly for its label.
function voting(each) {
  if (!RELABELLED.includes(each.id)) return each;
  return { ...each, probabilities: CLASSES.map((label) => Number(label === each.prediction)) };
}

function blend(reached) {
  return CLASSES.map((_, place) => reached.reduce((sum, each) => sum + each.share * each.probabilities[place], 0));
}
"""

_REGRESSOR = """
// The number that the row's leaf predicts, or the mean of its leaves by their shares.
function predict(row) {
  return leaves(row).reduce((sum, each) => sum + each.share * each.prediction, 0);
}
"""

_LABEL = """
const {table} = new Map([{pairs}]);

// The {name} of the row's leaf, or null.
function {name}(row) {{
  return {table}.get(leaf(row)) ?? null;
}}
"""

_FOOTER = """
// The id of the row's leaf. For a row that is divided, the heaviest.
function leaf(row) {
  const reached = leaves(row);
  const enough = reached.reduce((most, each) => Math.max(most, each.share), 0) * (1 - TIE);
  return reached.reduce((first, each) => (each.share >= enough ? Math.min(first, each.id) : first), Infinity);
}

function Leaf(id, prediction, probabilities = null, share = 1) {
  return { id, prediction, probabilities, share };
}

function leaves(row) {
  const cells = row instanceof Map ? row : new Map(Object.entries(row));
  const reached = [];
  const waiting = [tree(Object.fromEntries(COLUMNS.map((column) => [column[0], read(cells, ...column)])))];
  while (waiting.length) {
    for (const found of waiting.pop()) ("id" in found ? reached : waiting).push(found);
  }
  return reached;
}

function read(cells, name, reader, gaps) {
  if (!cells.has(name)) throw new Error(`The row has no column "${name}". Give null if it is unknown.`);
  const cell = cells.get(name);
  if (cell == null || Number.isNaN(cell.valueOf()) || gaps.includes(cell)) return null;
  const isScale = ["number", "date", "day"].includes(reader.name);
  if (isScale && cell === "") return null; // as a CSV file or a form gives a gap
  const value = reader(cell);
  if (value === undefined) throw new Error(`Column "${name}" cannot hold "${cell}".`);
  return Number.isNaN(value) || (isScale && gaps.includes(value)) ? null : value;
}
"""

_NUMBER = r"""
// Number() alone would take "" and [] for 0.
function number(cell) {
  if (typeof cell !== "string") return typeof cell === "object" ? undefined : Number(cell);
  const digits = cell.replace(/[\uff10-\uff19]/g, (wide) => wide.normalize("NFKC")).replace(/(\d)_(?=\d)/g, "$1");
  const typed = digits.trim().toLowerCase().replace(/inf(inity)?$/, "Infinity");
  return /^[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|Infinity|nan)$/.test(typed) ? Number(typed) : undefined;
}
"""

_DATE = r"""
const ISO = /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?(Z|[-+]\d\d(?::?\d\d)?)?)?$/;

// A Date, or ISO text, in microseconds since 1970. Text without a time zone is in UTC, whatever the local one.
function date(cell) {
  if (cell instanceof Date) return cell.getTime() * 1000;
  const parts = typeof cell === "string" && ISO.exec(cell);
  if (!parts) return undefined;
  const [, year, month, day, hour = "00", minute = "00", second = "00", fraction = "", zone = "Z"] = parts;
  const clock = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
  // Date takes 30 February for a day in March.
  if (!new Date(`${clock}Z`).toJSON()?.startsWith(clock)) return undefined;
  const offset = zone === "Z" ? zone : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}`;
  const moment = Date.parse(clock + offset);
  return Number.isNaN(moment) ? undefined : moment * 1000 + Number(fraction.padEnd(6, "0").slice(0, 6));
}
"""

_DAY = """
// In a column of days, `new Date(2024, 0, 31)` is that day, though it is midnight only in the local time zone.
function day(cell) {
  if (!(cell instanceof Date) || cell.getTime() !== new Date(cell).setHours(0, 0, 0, 0)) return date(cell);
  return Date.UTC(cell.getFullYear(), cell.getMonth(), cell.getDate()) * 1000;
}
"""

_CATEGORY = r"""
// Reads a cell as its category, or as null if the tree never met it.
function category(categories, aliases) {
  const key = (cell) => (Number.isInteger(cell) ? BigInt(cell) : cell);
  const pairs = [...categories.map((own) => [own, own]), ...aliases];
  const meanings = new Map(pairs.map(([cell, meaning]) => [key(cell), meaning]));
  return (cell) => {
    if (cell instanceof Date) cell = cell.toISOString().replace(/(T00:00:00)?\.000Z/, "").replace("Z", "000");
    if (cell === Infinity || cell === -Infinity) cell = cell > 0 ? "inf" : "-inf";
    if (typeof cell === "string" && !meanings.has(cell)) {
      cell = /^(true|false)$/i.test(cell) ? cell.toLowerCase() : cell.replace(/^(-?\p{Nd}+)\.0$/u, "$1");
    }
    return meanings.get(key(cell)) ?? null;
  };
}
"""

_TEXT = """
// Free text is only filled in, or not.
function text(cell) {
  return cell === "" ? null : cell;
}
"""


class JavaScript(Program):
    indent = "  "
    words: ClassVar = {
        "function": "function* {} {{",
        "if": "if ({}) {{",
        "else": "} else {",
        "end": "}",
        "let": "const {} = {};",
        "yield": "yield {};",
        "comment": "// {}",
        "between": "\n\n",
        "exports": 'if (typeof module === "object") module.exports = {{ {} }};',
        "none": "null",
        "missing": "{} === null",
        "known": "{} !== null",
        "equals": "{} === {}",
        "among": "[{1}].includes({0})",
        "not among": "![{1}].includes({0})",
        "and": " && ",
        "or": "{} || {}",
        "either": "({} ? {} : {})",
    }
    header = _HEADER
    readers: ClassVar = {"number": _NUMBER, "date": _DATE, "day": _DAY, "category": _CATEGORY, "text": _TEXT}
    classifier = _CLASSIFIER
    regressor = _REGRESSOR
    label = _LABEL
    footer = _FOOTER

    def source(self) -> str:
        texts = {label for label in self.tree.classes if isinstance(label, str)}
        for label in self.tree.classes:
            if not isinstance(label, str) and (key := exact(label).lower()) in texts:
                raise GraphtreeError(f"A JavaScript object cannot tell the class {label!r} from {key!r}. Rename one.")
        return super().source()

    def reader(self, feature: Feature) -> str:
        return "day" if feature.kind == "date" and feature.whole and not feature.utc else super().reader(feature)

    def literal(self, value: Value) -> str:
        if type(value) is int and abs(value) >= 2**53:
            return f"{value}n"
        quoted = json.dumps(value, ensure_ascii=False)
        seen = "".join(char if char.isprintable() else f"\\u{{{ord(char):x}}}" for char in quoted)
        # In a page, these would end the script element or change how it is parsed.
        return re.sub("<(?=[/!])", r"\\x3c", seen)
