// The chosen column: a split in the making, and the branches that it would give.

import { CutsEditor } from "./cuts-editor.js";
import { bar, button, fill, html, say } from "./dom.js";
import { GroupsEditor } from "./groups-editor.js";

const BEST_COUNTS = [2, 3, 4, 5, 6];
// In a frame this high, a histogram has room to be taller.
const ROOMY_HEIGHT = 780;

// The drafts of one split, from the first to the latest, to undo and redo among.
class Drafts {
  #list;
  #position = 0;

  constructor(first) {
    this.#list = [first];
  }

  get present() {
    return this.#list[this.#position];
  }

  get isFirst() {
    return this.#position === 0;
  }

  // With `amends`, it is part of the last move, as each place is that a dragged cut passes.
  add(draft, amends) {
    if (JSON.stringify(draft) === JSON.stringify(this.present)) return;
    if (!amends || this.isFirst) this.#position++;
    this.#list.splice(this.#position, Infinity, draft);
  }

  amend(draft) {
    this.#list[this.#position] = draft;
  }

  can(way) {
    return way === "undo" ? !this.isFirst : this.#position < this.#list.length - 1;
  }

  step(way) {
    this.#position += way === "undo" ? -1 : 1;
  }
}

export class SplitPanel {
  // Those of the node and column that are shown. Null while another's are on their way.
  drafts = null;
  // By node and column, so that a look at another loses nothing. They last until the tree changes.
  #allDrafts = new Map();
  // Counts the columns asked for, so that a late reply about an earlier one is dropped.
  #turn = 0;
  #lastPreview = null;
  // The draft among whose branches the one for missing values was counted.
  #routed = null;

  constructor(app) {
    this.app = app;
    this.element = html("section", { class: "split" });
  }

  forgetDrafts() {
    this.#allDrafts.clear();
    this.drafts = null;
  }

  async show(node, column) {
    const key = `${node} ${column}`;
    if (this.drafts && this.drafts === this.#allDrafts.get(key)) return;
    const turn = ++this.#turn;
    this.drafts = null;
    if (column === undefined) return fill(this.element);
    const chart = await this.app.ask("column", { type: "column", node, column });
    if (!chart || turn !== this.#turn) return;
    if (!this.#allDrafts.has(key)) this.#allDrafts.set(key, new Drafts(chart.preview.draft));
    Object.assign(this, { subject: { node, column }, chart, drafts: this.#allDrafts.get(key) });
    this.#lastPreview = null;
    this.#build();
    this.#present(chart.preview, true);
    if (!this.drafts.isFirst) await this.#restore();
  }

  // As a press of the button would, which first takes the focus, and so a cut that is being typed.
  submit() {
    if (!this.drafts) return;
    this.apply.focus({ preventScroll: true });
    this.apply.click();
  }

  // Returns false if there is no move to undo, or to redo.
  step(way) {
    if (!this.drafts?.can(way)) return false;
    this.drafts.step(way);
    this.#restore();
    return true;
  }

  #build() {
    const { chart } = this;
    const isTall = this.app.root.clientHeight >= ROOMY_HEIGHT;
    const Editor = chart.categories ? GroupsEditor : CutsEditor;
    this.editor = new Editor(chart, (...change) => this.#change(...change), isTall);
    this.branches = html("table", { class: "branches" });
    this.fault = html("p", { class: "fault", role: "alert" });
    this.effect = html("span", { class: "muted effect" });
    this.route = html("select", { "data-key": "missing", onchange: () => this.#chooseRoute() });
    this.apply = button("apply", "", (control) => this.#apply(control), { class: "primary", title: say("apply_tip") });
    // A typed cut is previewed only once its field is left, which may be by a press of this very button.
    this.editor.inputs?.addEventListener("input", () => {
      if (this.isInPlace) this.apply.textContent = say("apply_move");
      this.apply.setAttribute("aria-disabled", false);
      this.fault.textContent = "";
    });
    fill(
      this.element,
      html("div", { class: "row" }, html("h3", { title: chart.name }, chart.name), this.#searches()),
      html(
        "div",
        { class: "body" },
        this.editor.element,
        html("div", { class: "outcome" }, this.fault, this.branches),
      ),
      html("div", { class: "row foot" }, html("label", {}, chart.missing, this.route), this.effect, this.apply),
    );
  }

  // The controls that find the best split into so many branches.
  #searches() {
    const parts = this.chart.categories ? "groups" : "bands";
    const named = (text) => ({ title: text, "aria-label": text });
    const find = (best, control) => this.#change({}, { request: { best }, control });
    const few = BEST_COUNTS.map((n) =>
      button(`best-${n}`, n, (control) => find(n, control), named(say(`best_${parts}`, { n }))),
    );
    const field = { type: "number", min: 2, placeholder: "…", "data-key": "best-many" };
    const many = html("input", { ...field, ...named(say("best_many")) });
    many.addEventListener("change", () => many.value && find(many.valueAsNumber, many));
    return [html("span", { class: "muted" }, say(`find_${parts}`)), html("div", { class: "joined" }, few, many)];
  }

  #chooseRoute() {
    const { value } = this.route;
    this.#routed = null;
    this.#change({ missing: /^\d+$/.test(value) ? Number(value) : value });
  }

  #restore() {
    this.#routed = null;
    return this.#change({});
  }

  // `request` asks Python for a draft of its own finding, in place of this one.
  async #change(changes, { request = null, control = null, amends = false } = {}) {
    const { drafts } = this;
    if (!drafts) return;
    const turn = this.#turn;
    drafts.add({ ...drafts.present, ...changes }, amends);
    const message = { type: "preview", ...this.subject, draft: drafts.present, active: this.editor.active ?? 0 };
    if (this.#routed && Number.isInteger(drafts.present.missing)) message.before = this.#routed;
    const asked = (this.#lastPreview = this.app.ask("preview", { ...message, ...request }, control));
    this.app.header.showSteps();
    const preview = await asked;
    if (!preview || turn !== this.#turn || drafts !== this.drafts) return;
    // While a cut is dragged, a reply is a little behind it, and must not pull it back.
    const isLatest = asked === this.#lastPreview;
    if (isLatest && request) drafts.add(preview.draft);
    else if (isLatest) drafts.amend(preview.draft);
    this.#present(preview, isLatest);
  }

  #present(preview, isLatest) {
    if (isLatest && !preview.fault) this.#routed = preview.draft;
    this.editor.show(preview, isLatest);
    this.fault.textContent = preview.fault ?? preview.caution ?? "";
    this.fault.className = `fault ${preview.fault ? "error" : "warning"}`;
    this.effect.textContent = this.effect.title = preview.effect ?? "";
    this.isInPlace = preview.isInPlace;
    this.apply.textContent = preview.action ?? say("apply");
    this.apply.setAttribute("aria-disabled", Boolean(preview.fault || preview.isInPlace));
    this.#showBranches(preview);
    if (!preview.fault || !this.route.length) this.#showRoutes(preview);
    this.app.header.showSteps();
  }

  #showBranches({ branches = [], gain, more }) {
    const { hasValidation } = this.app.state;
    const validation = (branch) => [branch.validation, ` (${branch.validationRows})`];
    const rows = branches.map((branch, i) =>
      html(
        "tr",
        {},
        html("th", { scope: "row", title: branch.label }, html("span", { class: "number" }, i + 1), branch.label),
        html("td", {}, bar(branch.parts, branch.width)),
        html("td", {}, branch.rows),
        branch.weight && html("td", {}, branch.weight),
        html("td", { class: "strong" }, branch.figure),
        hasValidation && html("td", { class: "validation" }, validation(branch)),
      ),
    );
    const weight = branches[0]?.weight && say("field_weight");
    const headings = [say("rows"), weight, this.chart.levelName, hasValidation && say("validation_column")];
    const head = html(
      "tr",
      {},
      html("th", { colspan: 2 }, `${this.app.nodePanel.details.gainName} ${gain}`, more && ` · ${more}`),
      headings.map((text) => text && html("th", { scope: "col" }, text)),
    );
    fill(this.branches, rows.length > 0 && head, rows);
  }

  // The ways that missing values may go.
  #showRoutes({ draft, branches = [], missingRoute }) {
    const listed = branches.filter((branch) => !branch.isOwn);
    const ways = [
      ["auto", (draft.missing === "auto" && missingRoute) || say("missing_auto")],
      ...listed.map((_, i) => [i, say("missing_branch", { n: i + 1 })]),
      ["own", say("missing_own")],
    ];
    const options = ways.map(([value, text]) => html("option", { value, selected: value === draft.missing }, text));
    fill(this.route, options);
  }

  async #apply(control) {
    const { drafts, subject } = this;
    // The draft may be about to give way to one that was asked for.
    await this.#lastPreview;
    if (!drafts || drafts !== this.drafts || subject.node !== this.app.selected) return;
    if (control.getAttribute("aria-disabled") === "true") return;
    this.app.edit({ type: "split", ...subject, draft: drafts.present }, control);
  }
}
