// Under the tree: the segments, the score against size, the node's rows, and the history.

import { gainsChart, sizeChart } from "./charts.js";
import { button, fill, html, say, scrollWithin, walkable } from "./dom.js";
import { PolicyTabs } from "./policy.js";

const TAB_NAMES = ["segments", "policy", "checks", "sizes", "rows", "history"];
// In a lower frame the tabs start closed, to leave the tree its room.
const LEAST_HEIGHT_FOR_TABS = 740;
// In letters: about three lines of the table's column.
const LONG_RULE = 120;

export class Tabs {
  // The tree's `legend` shares the bar, to leave the tree more room.
  constructor(app, legend) {
    Object.assign(this, { app, legend });
    this.policyTabs = new PolicyTabs(app);
    this.bar = html("div", { class: "row tab-bar" });
    this.body = html("div", { class: "tab-body", tabindex: -1 });
    this.element = html("section", { class: "tabs" }, this.bar, this.body);
    new ResizeObserver(() => this.name === "sizes" && this.sizes && this.#plotSizes()).observe(this.body);
  }

  show() {
    if (this.name === undefined) this.name = this.app.root.clientHeight >= LEAST_HEIGHT_FOR_TABS ? "segments" : null;
    const name = this.name;
    const tabs = TAB_NAMES.map((each) =>
      button(`tab-${each}`, say(`tab_${each}`), () => this.#open(each === name ? null : each), {
        "aria-expanded": each === name,
      }),
    );
    fill(
      this.bar,
      tabs,
      this.legend,
      name && button("hide", say("hide_tabs"), () => this.#open(null), { class: "plain" }),
    );
    this.body.hidden = !name;
    this.sizes = null;
    if (name === "segments") this.#showSegments();
    else if (name === "policy") this.#showPolicy();
    else if (name === "checks") this.#showChecks();
    else if (name === "sizes") this.#showSizes();
    else if (name === "rows") this.#showRows(0);
    else if (name === "history") this.#showHistory();
  }

  onSelect() {
    if (this.name === "rows") this.#showRows(0);
    if (this.name === "segments") this.#markSegment();
  }

  #open(name) {
    this.name = name;
    fill(this.body);
    this.show();
  }

  async #asked(message, control) {
    const reply = await this.app.ask("tab", message, control);
    return this.name === message.type ? reply : null;
  }

  async #showSegments() {
    const found = await this.#asked({ type: "segments" });
    if (!found) return;
    const rows = found.rows.map(({ node, colour, rule, cells }, i) =>
      html(
        "tr",
        {
          tabindex: i ? -1 : 0,
          "data-key": `segment-${node}`,
          onclick: () => this.app.select(node),
          onkeydown: (event) => event.key === "Enter" && this.app.select(node),
        },
        html("th", { scope: "row" }, html("i", { class: "swatch", style: `background:${colour}` }), `#${node}`),
        html("td", { class: "words", title: rule }, rule),
        cells.map((cell) => html("td", {}, cell)),
      ),
    );
    const isLong = found.rows.some(({ rule }) => rule.length > LONG_RULE);
    const headings = [say("leaf"), say("rule"), ...found.headings].map((text, i) =>
      html("th", { scope: "col", class: i < 2 && "left" }, text),
    );
    const table = html(
      "table",
      { class: `grid-table segments ${isLong ? "long" : ""}`, style: `--figures:${found.headings.length + 1}` },
      html("thead", {}, html("tr", {}, headings)),
      html("tbody", {}, rows),
    );
    const list = html(
      "div",
      { class: "scroller" },
      walkable(table, "tbody tr", (row) => row.click()),
      found.more && html("p", { class: "muted" }, found.more),
    );
    fill(this.body, list, found.gains && gainsChart(found.gains));
    this.#markSegment();
  }

  #markSegment() {
    for (const row of this.body.querySelectorAll("tbody tr"))
      row.setAttribute("aria-current", row.dataset.key === `segment-${this.app.selected}`);
    scrollWithin(this.body.querySelector(".scroller"), this.body.querySelector("[aria-current=true]"), 24);
  }

  async #showPolicy() {
    const found = await this.#asked({ type: "policy" });
    if (found) fill(this.body, this.policyTabs.policy(found));
  }

  async #showChecks(by, control) {
    const found = await this.#asked({ type: "checks", by }, control);
    if (found) fill(this.body, this.policyTabs.checks(found, this.#showChecks.bind(this)));
  }

  async #showSizes() {
    this.sizes = await this.#asked({ type: "sizes" });
    if (this.sizes) this.#plotSizes();
  }

  #plotSizes() {
    if (this.sizes.points.length < 2) return fill(this.body, html("p", { class: "muted" }, say("size_none")));
    const pick = (size, control) => this.app.edit({ type: "resize", size }, control);
    fill(this.body, sizeChart(this.sizes, [this.body.clientWidth, this.body.clientHeight], pick));
  }

  async #showRows(start) {
    const found = await this.#asked({ type: "rows", node: this.app.selected, start });
    if (!found) return;
    const turn = (way) =>
      button(way, say(way), () => this.#showRows(found[way]), { "aria-disabled": found[way] === null });
    const table = html(
      "table",
      { class: "grid-table" },
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          found.headings.map((text, i) => html("th", { scope: "col", class: found.isText[i] && "left" }, text)),
        ),
      ),
      html(
        "tbody",
        {},
        found.rows.map((cells) =>
          html(
            "tr",
            {},
            cells.map((cell, i) => html("td", { class: found.isText[i] && "left" }, cell)),
          ),
        ),
      ),
    );
    const paging = html(
      "div",
      { class: "row paging" },
      html("span", { class: "muted" }, found.title),
      turn("previous"),
      turn("next"),
    );
    fill(
      this.body,
      html(
        "div",
        { class: "stack" },
        html("div", { class: "scroller", tabindex: 0, "aria-label": found.title }, table),
        paging,
      ),
    );
  }

  #showHistory() {
    const { steps, position, script } = this.app.state;
    const words = ({ title, leaves, score }) => [
      html("span", { title }, title),
      html("span", { class: "muted" }, leaves),
      score && html("span", { class: score.sample, title: say(score.sample) }, score.text),
    ];
    const items = steps.map((step, i) =>
      button(`step-${i}`, words(step), (control) => this.app.edit({ type: "go", position: i }, control), {
        class: i > position ? "step undone" : "step",
        tabindex: i === position ? 0 : -1,
        "aria-current": i === position,
      }),
    );
    const list = walkable(html("div", { class: "scroller steps" }, items), ".step");
    const code = html("pre", { class: "scroller", tabindex: 0 }, script || say("script_none"));
    const copy = button("copy", say("copy"), (control) => this.app.popups.copy(script, code, control), {
      "aria-disabled": !script,
    });
    fill(this.body, list, html("div", { class: "stack script" }, code, copy));
    scrollWithin(list, items[position]);
  }
}
