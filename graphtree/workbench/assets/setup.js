// The first screen: the table's columns as they were read, and the options with which to grow a tree from them.

import { button, fill, html, matching, say } from "./dom.js";
import { Popups } from "./popups.js";

const SECTIONS = ["file", "target", "rows", "tree", "reading"];
const COLUMN_HEADINGS = ["use", "name", "kind", "missing", "values", "codes"];
const FEW_COLUMNS = 15;

// Shows an element for each item, and keeps those whose items are as before, with their focus and what is being typed.
function patch(holder, items, build) {
  const known = new Map([...holder.children].map((child) => [child.item, child]));
  const focused = holder.getRootNode().activeElement;
  const wanted = items.map((each) => {
    const item = JSON.stringify(each);
    return known.get(item) ?? Object.assign(build(each), { item });
  });
  for (const child of known.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, i) => holder.children[i] !== child && holder.insertBefore(child, holder.children[i] ?? null));
  if (!focused || focused.isConnected) return;
  [...holder.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused.dataset.key)?.focus();
}

export class Setup {
  #state = null;

  // `onWords` is given the phrases, whose language may be changed here. `onBack` returns to the tree, if there is one.
  constructor(link, { onWords, onBack, onClosed }) {
    Object.assign(this, { link, onWords, onBack, onClosed });
    this.element = html(
      "div",
      { class: "screen setup", tabindex: -1 },
      html("p", { class: "farewell" }, say("reading")),
    );
  }

  refresh() {
    return this.#change({});
  }

  onBusy(isBusy) {
    this.element.classList.toggle("busy", isBusy);
  }

  onStatus({ isLost }) {
    if (this.banner) this.banner.hidden = !isLost;
  }

  onKey({ key, ctrlKey, metaKey }) {
    if (key === "Escape") this.popups?.dismiss();
    if (key !== "Enter" || !(ctrlKey || metaKey) || !this.start) return;
    // The focus first, for the field that is being typed in.
    this.start.focus();
    this.start.click();
  }

  async #ask(message, control) {
    const reply = await this.link.ask(null, () => message);
    if (reply.error && this.popups) this.popups.tellBeside(control, reply.error);
    else if (reply.error) fill(this.element, html("p", { class: "notice error" }, reply.error));
    return reply.error || reply.isLost ? null : reply;
  }

  async #change(change, control = null) {
    const state = await this.#ask({ type: "setup", ...change }, control);
    if (!state) return;
    const isNewLanguage = state.words.language !== this.#state?.words.language;
    this.#state = state;
    if (isNewLanguage) {
      this.onWords(state.words);
      this.#build();
    }
    this.#show();
  }

  #build() {
    document.title = `${this.#state.table} · ${say("workbench")}`;
    this.title = html("div", { class: "title" });
    this.language = html("div", { class: "language" });
    this.banner = html("div", { class: "banner", role: "alert", hidden: true }, say("lost"));
    this.notes = html("div", { class: "reader" });
    const hint = say("search_table");
    this.search = html("input", {
      type: "search",
      placeholder: hint,
      "aria-label": hint,
      oninput: () => this.#show(),
    });
    this.rows = html("tbody");
    const headings = COLUMN_HEADINGS.map((name) => html("th", { scope: "col", class: name }, say(`heading_${name}`)));
    this.table = html("table", { class: "table-columns" }, html("thead", {}, html("tr", {}, headings)), this.rows);
    this.fields = Object.fromEntries(SECTIONS.map((name) => [name, html("div")]));
    this.sections = SECTIONS.map((name) =>
      name === "reading"
        ? html("details", {}, html("summary", {}, say("section_reading")), this.fields[name])
        : html("section", {}, name !== "file" && html("h2", {}, say(`section_${name}`)), this.fields[name]),
    );
    const leave = this.onBack
      ? button("back", say("back"), this.onBack)
      : button(
          "quit",
          say("close"),
          async (control) => (await this.#ask({ type: "quit" }, control)) && this.onClosed(),
        );
    const list = html("div", { class: "scroller" }, this.notes, this.table);
    fill(
      this.element,
      html("header", {}, this.title, html("span", { class: "spacer" }), this.search, this.language, leave),
      this.banner,
      html("div", { class: "choices" }, list, html("div", { class: "fields" }, this.sections)),
      this.#footer(),
    );
    this.popups = new Popups(this.element);
    this.notes.before(this.popups.notices);
  }

  #footer() {
    this.command = html("code", { tabindex: 0 });
    this.saving = html("p", { "data-key": "saving" });
    this.start = button("start", say("start"), () => this.#begin(), { class: "primary" });
    const copy = (control) => this.popups.copy(this.command.textContent, this.command, control);
    const label = html("span", { class: "muted" }, say("command_label"));
    const command = html("div", { class: "row" }, label, this.command, button("copy", say("copy_command"), copy));
    return html("footer", {}, html("div", {}, this.saving, command), this.start);
  }

  async #begin() {
    this.start.setAttribute("aria-disabled", true);
    this.start.textContent = say("growing");
    // On success the frame hears of a new run, and shows its tree.
    if (await this.#ask({ type: "begin" }, this.start)) return;
    this.start.setAttribute("aria-disabled", false);
    this.start.textContent = say("start");
  }

  #show() {
    const { table, size, refusal, fixes, notes, columns, fields, command, saving, path } = this.#state;
    fill(this.title, html("h1", { title: table }, table), html("p", {}, size));
    const fix = (text, i) =>
      button(`fix-${i}`, text, (control) => this.#change({ field: "fix", value: `${i}` }, control));
    const remedies = html("div", { class: "row wrap" }, fixes.map(fix));
    fill(
      this.notes,
      refusal && html("div", { class: "error", role: "alert" }, refusal, remedies),
      notes.map((note) => html("div", { class: "warning" }, note)),
    );
    this.table.hidden = !columns.length;
    this.search.hidden = columns.length <= FEW_COLUMNS;
    patch(this.rows, matching(columns, this.search.value), (column) => this.#row(column));
    for (const [name, holder] of Object.entries({ ...this.fields, language: this.language })) {
      const own = fields.filter((field) => field.section === name);
      patch(holder, own, (field) => this.#field(field));
    }
    for (const section of this.sections) section.hidden = !section.lastChild.children.length;
    if (refusal && !fixes.length) this.sections.at(-1).open = true;
    this.command.textContent = command;
    Object.assign(this.saving, { textContent: saving, title: path });
  }

  // A list of `choices`, or else a box of `text`.
  #control(change, { choices, chosen, text }, attributes) {
    const key = [change.field, change.column].filter(Boolean).join(" ");
    const onchange = ({ target }) => this.#change({ ...change, value: target.value }, target);
    const common = { "data-key": key, onchange, ...attributes };
    if (!choices) return html("input", { value: text, autocomplete: "off", spellcheck: "false", ...common });
    const options = choices.map((name, value) => html("option", { value, selected: value === chosen }, name));
    return html("select", common, options);
  }

  #field(field) {
    const { name, label, flag, hint, fault } = field;
    const control = this.#control({ field: name }, field, { placeholder: hint, "aria-invalid": Boolean(fault) });
    const title = [field.choices && hint, flag].filter(Boolean).join("\n");
    return html("label", { title }, html("span", {}, label), control, fault && html("p", { role: "alert" }, fault));
  }

  #row({ name, title, isUsed, role, tag, kind, order, missing, codes, values, notes }) {
    const named = (field) => ({ "aria-label": `${title}: ${say(`heading_${field}`)}` });
    const control = (field, content, heading) =>
      this.#control({ field, column: name }, content, named(heading ?? field));
    const onchange = ({ target }) => this.#change({ field: "use", column: name, value: target.checked ? "yes" : "" });
    const box = { type: "checkbox", checked: isUsed, disabled: Boolean(role), "data-key": `use ${name}`, onchange };
    const tags = [role && html("span", { class: "tag role" }, role), tag && html("span", { class: "tag" }, tag)];
    const content = order === null ? values : control("order", { text: order }, "order");
    const warnings = notes.map((note) => html("p", { class: "warning" }, note));
    return html(
      "tr",
      { class: !isUsed && "unused" },
      html("td", {}, html("input", { ...box, ...named("use") })),
      html("th", { scope: "row" }, html("b", {}, title), tags),
      html("td", { class: "kind" }, kind.choices.length > 0 && control("kind", kind)),
      html("td", { class: "missing" }, missing),
      html("td", { class: "values" }, content, warnings),
      html("td", { class: "codes" }, control("missing", { text: codes }, "codes")),
    );
  }
}
