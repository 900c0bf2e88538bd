// How to use the workbench, and its keys.

import { html, say } from "./dom.js";

const HELP_STEPS = ["select", "column", "split", "judge"];
const HELP_KEYS = [
  [["←", "↑", "↓", "→"], "walk"],
  [["Space"], "fold"],
  [["/"], "search"],
  [["←", "→", "Del"], "cut"],
  [["1", "…", "9"], "group"],
  [["Ctrl+Enter"], "apply"],
  [["Ctrl+Z", "Ctrl+Y"], "undo"],
  [["Tab"], "tab"],
];

export function helpSheet() {
  const keys = HELP_KEYS.map(([names, action]) => [
    html(
      "dt",
      {},
      names.map((name) => html("kbd", {}, name)),
    ),
    html("dd", {}, say(`key_${action}`)),
  ]);
  const steps = HELP_STEPS.map((step) => html("li", {}, say(`help_${step}`)));
  return html("div", { class: "help", tabindex: 0 }, html("ol", {}, steps), html("dl", {}, keys));
}
