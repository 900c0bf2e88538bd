// The selected node: its rule and figures, what can be done to it, and its columns by gain.

import { bar, button, fill, html, matching, say, scrollWithin, walkable } from "./dom.js";
import { suggesting } from "./policy.js";
import { SplitPanel } from "./split-panel.js";

const MOST_COLUMNS_LISTED = 300;

export class NodePanel {
  details = null;
  #column = null;
  // Resolves once the panel shows what was last chosen.
  #shown = null;

  constructor(app) {
    this.app = app;
    this.splitPanel = new SplitPanel(app);
    this.summary = html("div", { class: "summary" });
    this.actions = html("div", { class: "row wrap actions" });
    this.gainName = html("span", { class: "muted" });
    this.search = html("input", { type: "search", "data-key": "search-columns" });
    this.list = html("div", { class: "columns", role: "listbox", "aria-label": say("columns") });
    walkable(this.list, "[role=option]", (item) => item.click());
    this.search.addEventListener("input", () => this.#listColumns());
    this.search.addEventListener("keydown", (event) => {
      const first = this.list.querySelector("[role=option]");
      if (!first || event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      first.focus();
      first.click();
    });
    const finder = html("div", { class: "row finder" }, this.search, this.gainName);
    this.element = html(
      "aside",
      { "aria-label": say("node") },
      this.summary,
      this.actions,
      finder,
      this.list,
      this.splitPanel.element,
    );
  }

  show(node) {
    return (this.#shown = this.#load(node));
  }

  // Makes the split of the selected node, which the panel may not be showing yet.
  async submit() {
    const node = this.app.selected;
    await this.#shown;
    if (node === this.app.selected && node === this.details?.node) this.splitPanel.submit();
  }

  async #load(node) {
    this.element.classList.toggle("passing", node !== this.details?.node);
    const details = await this.app.ask("node", { type: "node", node });
    if (!details || node !== this.app.selected) return;
    const tested = (each) => each.columns.find((column) => column.isTested)?.position;
    // The chosen column stays through an edit that leaves the node testing what it did.
    if (node !== this.details?.node || tested(details) !== tested(this.details)) {
      this.search.value = "";
      this.#column = tested(details) ?? details.columns[0]?.position;
    }
    this.details = details;
    this.#summarise();
    this.#offerActions();
    this.search.placeholder = this.search.ariaLabel = say("search_columns", { n: details.columns.length });
    this.list.style.setProperty("--count", details.columns.length);
    this.gainName.textContent = details.gainName;
    this.#listColumns();
    await this.splitPanel.show(node, this.#column);
    this.element.classList.remove("passing");
    scrollWithin(this.list, this.list.querySelector("[aria-selected=true]"));
  }

  #summarise() {
    const { details } = this;
    const rule = details.rule.map((condition, i) => [
      i > 0 && html("em", {}, ` ${say("and")} `),
      html("span", {}, condition),
    ]);
    const samples = details.samples.map(({ name, sizes, figure, parts }) =>
      html(
        "tr",
        { class: name },
        html("th", { scope: "row" }, say(name)),
        html("td", {}, sizes),
        html("td", { class: "wide" }, parts.length > 0 && bar(parts)),
        html("td", {}, figure, name === "validation" && details.isFlagged && html("b", { class: "flag" }, " *")),
      ),
    );
    const tags = [
      details.action && html("span", { class: "tag" }, details.action),
      details.isByHand && html("span", { class: "tag" }, say("set_by_hand")),
      details.isFlagged && html("span", { class: "tag flag" }, say("flagged")),
    ];
    const curve = html("div", { class: "curve" });
    curve.innerHTML = details.curve;
    fill(
      this.summary,
      html("div", { class: "row" }, html("h2", { title: details.heading }, details.heading), tags),
      html("p", { class: "rule" }, rule.length ? rule : say("every_row")),
      html("table", { class: "samples" }, samples),
      details.samples.map(({ name, measures }) => measures && html("p", { class: `measures ${name}` }, measures)),
      details.curve && curve,
    );
  }

  #offerActions() {
    const { node, isLeaf, isByHand } = this.details;
    const edit = (message) => (control) => node === this.app.selected && this.app.edit({ ...message, node }, control);
    const collapse = isLeaf ? "free_label" : "collapse";
    fill(
      this.actions,
      isLeaf &&
        button("grow-one", say("grow_one"), edit({ type: "grow", how: "one" }), { title: say("grow_one_tip") }),
      button("grow", say(isLeaf ? "grow" : "regrow"), (control) => this.#offerGrowing(control), {
        "aria-expanded": false,
      }),
      isLeaf && button("relabel", say("relabel"), (control) => this.#offerLabels(control), { "aria-expanded": false }),
      button("action", say("action"), (control) => this.#offerAction(control), { "aria-expanded": false }),
      (!isLeaf || isByHand) &&
        button("collapse", say(collapse), edit({ type: "collapse" }), { title: say(`${collapse}_tip`) }),
    );
  }

  #openForm(control, fields, action, compose) {
    const submit = html("button", { class: "primary", "data-key": "submit" }, say(action));
    const onsubmit = (event) => {
      event.preventDefault();
      this.app.edit({ ...compose(Object.fromEntries(new FormData(event.target))), node: this.details.node }, submit);
    };
    this.app.popups.openMenu(control, html("form", { onsubmit }, fields, submit));
  }

  #offerGrowing(control) {
    const ways = ["fit", ...(this.app.state.hasValidation ? ["validated"] : []), "all"];
    const way = (how) =>
      html(
        "label",
        {},
        html("input", { type: "radio", name: "how", value: how, checked: how === "fit" }),
        say(`grow_${how}`),
      );
    const limit = (name, phrase) =>
      html(
        "label",
        { class: "field" },
        say(phrase),
        html("input", { name, inputmode: "decimal", autocomplete: "off" }),
      );
    const fields = [
      ways.map(way),
      limit("max_depth", "grow_most_levels"),
      limit("max_leaf_nodes", "grow_most_leaves"),
      limit("min_samples_leaf", "grow_least_rows"),
      !this.details.isLeaf && html("p", { class: "muted" }, say("grow_keeps")),
    ];
    this.#openForm(control, fields, "grow_go", (typed) => ({ type: "grow", ...typed }));
  }

  #offerLabels(control) {
    const { classes, prediction } = this.details;
    const options = classes.map((name, value) => html("option", { value, selected: value === prediction }, name));
    const input = classes.length
      ? html("select", { name: "label" }, options)
      : html("input", { name: "label", value: prediction, autocomplete: "off" });
    const compose = ({ label }) => ({ type: "relabel", prediction: classes.length ? Number(label) : label });
    this.#openForm(control, html("label", { class: "field" }, say("relabel_to"), input), "relabel_go", compose);
  }

  #offerAction(control) {
    const input = suggesting("assigned", this.details.actions, { value: this.details.action });
    const fields = [
      html("label", { class: "field" }, say("action_name"), input),
      html("p", { class: "muted" }, say("action_hint")),
    ];
    this.#openForm(control, fields, "action_go", ({ assigned }) => ({ type: "assign", action: assigned }));
  }

  #listColumns() {
    const found = matching(this.details?.columns ?? [], this.search.value);
    const listed = found.filter((column, i) => i < MOST_COLUMNS_LISTED || column.position === this.#column);
    const stop = listed.find((column) => column.position === this.#column) ?? listed[0];
    const items = listed.map((column) =>
      html(
        "div",
        {
          role: "option",
          tabindex: column === stop ? 0 : -1,
          "data-key": `column-${column.position}`,
          "aria-selected": column.position === this.#column,
          onclick: (event) => this.#choose(column, event.currentTarget),
        },
        html("b", { title: column.name }, column.name),
        column.isTested && html("span", { class: "tag" }, say("in_use")),
        html("span", { class: "at", title: column.at }, column.at),
        bar([["var(--accent)", 1]], column.share),
        html("span", { class: "figure" }, column.gain),
      ),
    );
    fill(
      this.list,
      items.length ? items : html("p", { class: "muted" }, say(this.search.value ? "no_match" : "no_columns")),
    );
  }

  #choose(column, item) {
    this.#column = column.position;
    for (const each of this.list.children) each.setAttribute("aria-selected", each === item);
    this.#shown = this.splitPanel.show(this.details.node, column.position);
  }
}
