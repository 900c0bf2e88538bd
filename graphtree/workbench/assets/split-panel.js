// The chosen column: a split in the making, and the branches that it would give.

import { CutsEditor } from "./cuts-editor.js";
import { bar, button, fill, html, say } from "./dom.js";
import { GroupsEditor } from "./groups-editor.js";

const BEST_COUNTS = [2, 3, 4, 5, 6];
// In a frame this high, a histogram has room to be taller.
const ROOMY_HEIGHT = 780;

export class SplitPanel {
  #turn = 0;

  constructor(app) {
    this.app = app;
    this.element = html("section", { class: "split" });
  }

  async show(node, column) {
    const turn = ++this.#turn;
    this.isCurrent = false;
    if (column === undefined) return fill(this.element);
    const chart = await this.app.ask("column", { type: "column", node, column });
    if (!chart || turn !== this.#turn) return;
    Object.assign(this, { subject: { node, column }, chart, isCurrent: true, lastAsked: null });
    this.editor = new (chart.categories ? GroupsEditor : CutsEditor)(chart, (...change) => this.#change(...change), this.app.root.clientHeight >= ROOMY_HEIGHT);
    this.branches = html("table", { class: "branches" });
    this.fault = html("p", { class: "fault", role: "alert" });
    this.effect = html("span", { class: "muted effect" });
    this.route = html("select", { "data-key": "missing", onchange: () => this.#change({ missing: this.#chosenRoute() }) });
    this.apply = button("apply", "", (control) => this.#apply(control), { class: "primary", title: say("apply_tip") });
    // A typed cut is previewed only once its field is left, which may be by a press of this very button.
    this.editor.inputs?.addEventListener("input", () => {
      if (this.isInPlace) this.apply.textContent = say("apply_move");
      this.apply.setAttribute("aria-disabled", false);
    });
    const tip = chart.categories ? "best_groups" : "best_bands";
    const best = BEST_COUNTS.map((n) => button(`best-${n}`, n, (control) => this.#change({}, { best: n }, control), { title: say(tip, { n }), "aria-label": say(tip, { n }) }));
    const many = html("input", { type: "number", min: 2, placeholder: "…", "data-key": "best-many", title: say("best_many"), "aria-label": say("best_many") });
    many.addEventListener("change", () => many.value && this.#change({}, { best: many.valueAsNumber }, many));
    fill(
      this.element,
      html("div", { class: "row" }, html("h3", { title: chart.name }, chart.name), html("span", { class: "muted" }, say(chart.categories ? "find_groups" : "find_bands")), html("div", { class: "joined" }, best, many)),
      html("div", { class: "body" }, this.editor.element, this.fault, this.branches),
      html("div", { class: "row foot" }, html("label", {}, chart.missing, this.route), this.effect, this.apply),
    );
    this.#present(chart.preview, true);
  }

  // As a press of the button would, which first takes the focus, and so a cut that is being typed.
  submit() {
    if (!this.isCurrent) return;
    this.apply.focus({ preventScroll: true });
    this.apply.click();
  }

  #chosenRoute() {
    return /^\d+$/.test(this.route.value) ? Number(this.route.value) : this.route.value;
  }

  // `request` asks Python for a draft of its own finding, in place of this one.
  async #change(changes, request = {}, control = null) {
    if (!this.isCurrent) return;
    const turn = this.#turn;
    const size = (draft) => (draft.cuts ?? draft.groups).length;
    const draft = { ...this.draft, ...changes };
    if (Number.isInteger(draft.missing) && (size(draft) !== size(this.draft) || request.add)) draft.missing = "auto";
    this.draft = draft;
    const asked = this.app.ask("preview", { type: "preview", ...this.subject, draft, active: this.editor.active ?? 0, ...request }, control);
    this.lastAsked = asked;
    const preview = await asked;
    // While a cut is dragged, a reply is a little behind it, and must not pull it back.
    if (preview && turn === this.#turn) this.#present(preview, asked === this.lastAsked);
  }

  #present(preview, isLatest) {
    if (isLatest) this.draft = preview.draft;
    this.editor.show(preview, isLatest);
    this.fault.textContent = preview.fault ?? "";
    this.effect.textContent = this.effect.title = preview.effect ?? "";
    this.isInPlace = preview.isInPlace;
    this.apply.textContent = preview.action ?? say("apply");
    this.apply.setAttribute("aria-disabled", Boolean(preview.fault || preview.isInPlace));
    const branches = preview.branches ?? [];
    const { hasValidation } = this.app.state;
    const rows = branches.map((branch, i) =>
      html(
        "tr",
        {},
        html("th", { scope: "row", title: branch.label }, html("span", { class: "number" }, i + 1), branch.label),
        html("td", {}, bar(branch.parts, branch.width)),
        html("td", {}, branch.rows),
        html("td", { class: "strong" }, branch.figure),
        hasValidation && html("td", { class: "validation" }, branch.validation, html("small", {}, ` (${branch.validationRows})`)),
      ),
    );
    const gain = `${this.app.nodePanel.details.gainName} ${preview.gain}`;
    const headings = [say("rows"), this.chart.levelName, hasValidation && say("validation_column")].filter(Boolean);
    const head = html("tr", {}, html("th", { colspan: 2, class: "gain" }, gain, preview.more && ` · ${preview.more}`), headings.map((text) => html("th", { scope: "col" }, text)));
    fill(this.branches, rows.length > 0 && head, rows);
    const positions = branches.filter((branch) => !branch.isOwn).map((_, i) => [i, say("missing_branch", { n: i + 1 })]);
    const ways = [["auto", (this.draft.missing === "auto" && preview.missingRoute) || say("missing_auto")], ...positions, ["own", say("missing_own")]];
    fill(this.route, ways.map(([value, text]) => html("option", { value, selected: value === this.draft.missing }, text)));
  }

  async #apply(control) {
    // The draft may be about to give way to one that was asked for.
    await this.lastAsked;
    if (this.isCurrent && control.getAttribute("aria-disabled") !== "true") this.app.edit({ type: "split", ...this.subject, draft: this.draft }, control);
  }
}
