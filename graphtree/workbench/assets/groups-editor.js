// A column's categories, each with its rows and its rate, and the group that it is in.

import { bar, button, fill, html, matching, say, walkable } from "./dom.js";

const CATEGORIES_AT_ONCE = 100;
// The room of so many is kept free, so that none moves as groups are added. Past them, a group's number is typed.
const MOST_CHIPS = 6;
const FEW_CATEGORIES = 8;
const NAME_ORDER = new Intl.Collator(undefined, { numeric: true });
// Python sends the categories by rising rate or mean, and the sort is stable.
const ORDERS = {
  name: (one, other) => NAME_ORDER.compare(one.name, other.name),
  rows: (one, other) => other.size - one.size,
  level: () => 0,
};

// In digits. A Chinese character is as wide as two.
const widthOf = (text) => text.length + (text.match(/[\u2e80-\uffef]/g)?.length ?? 0) + 0.5;

export class GroupsEditor {
  // It holds from column to column.
  static order = "level";
  #groups = [];
  #groupOf = new Map();
  // Once the groups' numbers are typed they stay so, or a field would go from under the hand.
  #areTyped = false;
  #listed = CATEGORIES_AT_ONCE;
  // The categories that match the search, in order, and the one from which a Shift-click moves a run of them.
  #found = [];
  #anchor = null;

  constructor(chart, onChange) {
    Object.assign(this, { chart, onChange });
    const { categories } = chart;
    const hint = say("search_categories", { n: categories.length.toLocaleString("en") });
    const field = { type: "search", placeholder: hint, "aria-label": hint, "data-key": "search-categories" };
    this.search = html("input", { ...field, oninput: () => this.#list() });
    this.bulk = html("span", { class: "row" });
    this.list = html("div", { class: "categories", role: "listbox", "aria-label": say("categories") });
    walkable(this.list, "[role=option]");
    const finder = categories.length > FEW_CATEGORIES && html("div", { class: "row" }, this.search, this.bulk);
    this.element = html("div", { class: "groups" }, finder, this.list);
    const widths = categories.slice(0, CATEGORIES_AT_ONCE).map(({ figure }) => widthOf(figure));
    this.list.style.setProperty("--level", `${Math.min(Math.max(...widths, 7), 16)}ch`);
    this.element.style.setProperty("--chips", MOST_CHIPS + 1);
    this.#list();
  }

  show({ draft }, isLatest) {
    if (isLatest && JSON.stringify(draft.groups) !== JSON.stringify(this.#groups)) this.#take(draft.groups);
  }

  #take(groups) {
    this.#groups = groups;
    this.#groupOf = new Map(groups.flatMap((codes, group) => codes.map((code) => [code, group])));
    this.#showGroups();
  }

  #move(categories, group) {
    const count = this.#groups.length;
    for (const { code } of categories) this.#groupOf.set(code, Math.min(Math.max(group, 0), count));
    const groups = Array.from({ length: count + 1 }, () => []);
    for (const [code, each] of this.#groupOf) groups[each].push(code);
    this.#take(groups.filter((codes) => codes.length));
    this.onChange({ groups: this.#groups });
  }

  #list() {
    this.#found = matching(this.chart.categories, this.search.value).sort(ORDERS[GroupsEditor.order]);
    const left = this.#found.length - this.#listed;
    const more = () => {
      this.#listed += 5 * CATEGORIES_AT_ONCE;
      this.#list();
    };
    this.rows = this.#found.slice(0, this.#listed).map((category, i) => this.#row(category, i));
    fill(
      this.list,
      this.#headings(),
      this.rows,
      left > 0 && button("more", say("more_categories", { n: left.toLocaleString("en") }), more, { class: "plain" }),
      !this.#found.length && html("p", { class: "muted" }, say("no_match")),
    );
    const isSearch = this.search.value.trim() && this.#found.length > 0;
    const label = html("span", { class: "muted" }, say("move_found", { n: this.#found.length }));
    fill(this.bulk, isSearch && [label, html("span", { class: "chips" })]);
    this.#showGroups();
  }

  #headings() {
    const heading = (order, text, kind) => {
      const sort = () => {
        GroupsEditor.order = order;
        this.#list();
      };
      const look = { class: kind, title: say("sort_tip"), "aria-pressed": order === GroupsEditor.order };
      return button(`sort-${order}`, text, sort, look);
    };
    return html(
      "div",
      { class: "headings" },
      heading("name", say("category"), "name"),
      heading("rows", say("rows"), "figure"),
      heading("level", this.chart.levelName, "figure level"),
      html("span", { class: "chips" }, say("group")),
    );
  }

  #row(category, i) {
    const onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.target.matches("input") || event.ctrlKey || event.metaKey) return;
      if (!step && !/^[1-9]$/.test(event.key)) return;
      event.preventDefault();
      this.#move([category], step ? (this.#groupOf.get(category.code) ?? 0) + step : event.key - 1);
    };
    return html(
      "div",
      { role: "option", tabindex: i ? -1 : 0, "data-key": `category-${category.code}`, onkeydown },
      html("span", { class: "name", title: category.name }, category.name),
      bar(category.parts, category.width),
      html("span", { class: "figure muted" }, category.rows),
      html("span", { class: "figure level", title: category.figure }, category.figure),
      html("span", { class: "chips" }),
    );
  }

  // The rows and their fields stay, so that typing and the focus go on undisturbed.
  #showGroups() {
    this.rows.forEach((row, i) => {
      const category = this.#found[i];
      const own = this.#groupOf.get(category.code);
      const pick = (group, event) => {
        const from = event.shiftKey ? this.#found.indexOf(this.#anchor) : -1;
        this.#anchor = category;
        if (event.type === "click") row.focus();
        this.#move(from < 0 ? [category] : this.#found.slice(Math.min(from, i), Math.max(from, i) + 1), group);
      };
      row.ariaLabel = say("group_of", { name: category.name, n: own === undefined ? "–" : own + 1 });
      this.#offerGroups(row.lastChild, own, pick, null);
    });
    if (this.bulk.lastChild) this.#offerGroups(this.bulk.lastChild, null, (to) => this.#move(this.#found, to), "all");
  }

  // In a row, which has no `key`, the chips are for the pointer: the keys work on the row itself.
  #offerGroups(holder, own, pick, key) {
    const count = this.#groups.length;
    if ((this.#areTyped ||= count > MOST_CHIPS)) {
      const onchange = (event) => event.target.value && pick(Math.round(event.target.valueAsNumber) - 1, event);
      if (!holder.querySelector("input")) {
        fill(holder, html("input", { type: "number", min: 1, "aria-label": say("group"), onchange }));
      }
      const field = holder.firstChild;
      const text = Number.isInteger(own) ? String(own + 1) : "";
      // What is half typed stays, unless it is this very change.
      if (field.dataset.shown !== text || !field.matches(":focus")) field.value = field.dataset.shown = text;
      return;
    }
    const chips = Array.from({ length: count + 1 }, (_, group) => {
      const isNew = group === count;
      const title = isNew ? say("new_group") : say("move_to", { n: group + 1 });
      const look = { tabindex: key ? 0 : -1, title, "aria-pressed": group === own };
      return button(`${key}-${group}`, isNew ? "+" : group + 1, (control, event) => pick(group, event), look);
    });
    fill(holder, chips);
  }
}
