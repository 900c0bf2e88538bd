// The header: the whole tree's scores, whether the work is saved, and what acts on all of it.

import { button, fill, html, say } from "./dom.js";
import { helpSheet } from "./help.js";

export class Header {
  #shownSaving = null;

  constructor(app) {
    this.app = app;
    this.title = html("div", { class: "title" });
    this.scores = html("table", { class: "scores" });
    this.saving = html("span", { class: "saving", role: "status" });
    const action = (key, onPress) => button(key, say(key), onPress, { title: say(`${key}_tip`) });
    const menu = (key, text, content) =>
      button(key, text, (control) => app.popups.openMenu(control, content()), { "aria-expanded": false });
    this.undo = action("undo", (control) => app.step("undo", control));
    this.redo = action("redo", (control) => app.step("redo", control));
    this.help = menu("help", say("help"), helpSheet);
    const actions = html(
      "div",
      { class: "row" },
      this.undo,
      this.redo,
      app.hello.canSetUp && action("settings", () => app.onSettings()),
      menu("export", `${say("export")} ▾`, () => this.#exports()),
      this.help,
      app.hello.canClose && action("done", (control) => this.#finish(control)),
    );
    this.element = html("header", {}, this.title, this.scores, this.saving, actions);
  }

  show({ target, source, scores, leaves, hasValidation }) {
    if (this.app.isPage) document.title = `${target} · ${say("workbench")}`;
    fill(this.title, html("h1", { title: target }, target), html("p", { title: source }, source));
    const cells = (sample, name, { text, change }) => {
      const way = change?.isBetter ? "better" : "worse";
      return [
        html("td", { "data-score": `${sample} ${name}` }, text),
        html("td", { class: `change ${way}`, title: change && say("change_tip") }, change?.text),
      ];
    };
    const row = (sample) =>
      html(
        "tr",
        { class: sample },
        html("th", { scope: "row" }, say(sample)),
        scores.map((score) => cells(sample, score.name, score[sample])),
        sample === "training" && html("td", { class: "leaves", rowspan: 2, "data-score": "leaves" }, leaves),
      );
    const heading = (text) => html("th", { scope: "col" }, text);
    const headings = scores.map(({ title }) => [heading(title), html("td")]);
    const top = html("tr", {}, html("td"), headings, heading(say("leaves")));
    fill(this.scores, top, row("training"), hasValidation && row("validation"));
    this.showSteps();
    if (!this.app.status.saving) this.#offerCode();
  }

  showSteps() {
    const { state, nodePanel } = this.app;
    const { drafts } = nodePanel.splitPanel;
    this.undo.setAttribute("aria-disabled", state.position === 0 && !drafts?.can("undo"));
    this.redo.setAttribute("aria-disabled", state.position === state.steps.length - 1 && !drafts?.can("redo"));
  }

  showSaving(saving) {
    if (!saving || JSON.stringify(saving) === this.#shownSaving) return;
    this.#shownSaving = JSON.stringify(saving);
    const retry = () => (saving.isInTheWay ? this.#askAboutFile(saving) : this.app.ask("save", { type: "save" }));
    this.saving.classList.toggle("unsaved", !saving.isSaved);
    this.saving.title = saving.error || saving.path;
    if (saving.isSaved) fill(this.saving, html("span", {}, `✓ ${say("saved", saving)}`));
    else fill(this.saving, say("not_saved"), button("save", say("save_now"), retry));
    if (saving.error) this.app.popups.notify(saving.error, "error");
    if (saving.isInTheWay) this.#askAboutFile(saving);
  }

  // Opened from Python, the workbench writes no file.
  #offerCode() {
    const { state, popups } = this.app;
    const open = (control) => {
      const code = html("pre", { class: "scroller", tabindex: 0 }, state.script);
      const copy = button("copy-code", say("copy"), (pressed) => popups.copy(state.script, code, pressed));
      popups.openMenu(control, html("div", { class: "keeping" }, html("p", {}, say("keep_detail")), code, copy));
    };
    const keep = button("keep-edits", say("keep_edits"), open, { "aria-expanded": false });
    this.saving.classList.add("unsaved");
    fill(this.saving, state.position > 0 && [html("span", {}, say("in_memory")), keep]);
  }

  #askAboutFile(saving) {
    const { app } = this;
    app.popups.question(say("file_question", saving), say("file_detail", saving), {
      file_leave: null,
      ...(app.hello.canResume && { file_resume: () => app.ask("save", { type: "resume" }) }),
      file_replace: () => app.ask("save", { type: "save", replace: true }),
    });
  }

  async #finish(control, discard = false) {
    const { app } = this;
    const reply = await app.ask("done", { type: "done", discard }, control);
    if (!reply) return;
    const { saving } = reply.status;
    if (reply.isClosed) return app.onClosed(saving);
    app.popups.question(say("not_saved"), saving.error || say("file_detail", saving), {
      cancel: null,
      done_discard: () => this.#finish(control, true),
      ...(saving.isInTheWay && {
        file_replace: () => app.ask("save", { type: "save", replace: true }).then(() => this.#finish(control)),
      }),
    });
  }

  #exports() {
    const offer = (kind, form) => {
      const text = ["sql", "code"].includes(kind) ? say(`form_${form}`) : `.${form}`;
      return button(`${kind}-${form}`, text, (control) => this.#download(kind, form, control));
    };
    const rows = Object.entries(this.app.state?.exports ?? {}).map(([kind, forms]) => {
      const buttons = forms.map((form) => offer(kind, form));
      const name = say(`export_${kind}`);
      return [html("b", {}, name), html("div", { class: "row wrap", role: "group", "aria-label": name }, buttons)];
    });
    return html("div", { class: "exports" }, rows);
  }

  async #download(kind, form, control) {
    const file = await this.app.ask(`export-${kind}-${form}`, { type: "export", kind, form }, control);
    if (!file) return;
    const bytes = Uint8Array.from(atob(file.content), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes]));
    html("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
