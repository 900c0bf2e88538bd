// What appears over the page for a while: notices, a message beside a control, a menu and a question.

import { button, fill, html, placeBeside, say } from "./dom.js";

const NOTE_MILLISECONDS = 9000;

export class Popups {
  #menuControl = null;

  constructor(root) {
    this.root = root;
    // A note passes, and may float over the tree. A notice stays, in a place of its own where it hides no node.
    this.notes = html("div", { class: "notes", "aria-live": "polite" });
    this.notices = html("div", { class: "notices", "aria-live": "polite" });
    this.menu = html("div", { class: "menu", role: "dialog", hidden: true });
    this.callout = html("div", { role: "alert", hidden: true });
    root.append(this.menu, this.callout);
    const leaveMenu = ({ target }) => !this.menu.contains(target) && target !== this.#menuControl && this.closeMenu();
    for (const type of ["pointerdown", "focusin"]) root.addEventListener(type, leaveMenu);
    // A refusal is about what was there before the press, or the typing.
    for (const type of ["pointerdown", "input"]) root.addEventListener(type, () => (this.callout.hidden = true));
  }

  notify(text, kind) {
    const close = button("dismiss", "×", () => notice.remove(), { "aria-label": say("close"), class: "plain" });
    const notice = html("div", { class: `notice ${kind}` }, html("span", {}, text), close);
    (kind === "note" ? this.notes : this.notices).append(notice);
    if (kind === "note") setTimeout(() => notice.remove(), NOTE_MILLISECONDS);
  }

  clearNotices() {
    this.callout.hidden = true;
    this.notes.replaceChildren();
    this.notices.replaceChildren();
  }

  tellBeside(control, text, kind = "error") {
    if (!control?.isConnected || !control.getClientRects().length) return this.notify(text, kind);
    this.callout.textContent = text;
    this.callout.className = `callout ${kind}`;
    this.callout.hidden = false;
    placeBeside(this.callout, control, this.root);
  }

  // A second press of the same control closes its menu.
  openMenu(control, ...content) {
    const wasOpen = this.#menuControl === control;
    this.closeMenu();
    if (wasOpen) return;
    this.#menuControl = control;
    control.setAttribute("aria-expanded", "true");
    this.menu.setAttribute("aria-label", control.textContent);
    fill(this.menu, content);
    this.menu.hidden = false;
    placeBeside(this.menu, control, this.root);
    const chosen = this.menu.querySelector(":checked:not(option)");
    (chosen ?? this.menu.querySelector("button, input, select, [tabindex]"))?.focus();
  }

  closeMenu() {
    if (this.menu.matches(":focus-within")) this.#menuControl.focus();
    this.#menuControl?.setAttribute("aria-expanded", "false");
    this.#menuControl = null;
    this.menu.hidden = true;
  }

  dismiss() {
    this.callout.hidden = true;
    this.closeMenu();
  }

  // `answers` has what to do for each phrase. The first has the focus, so it must be the one that changes nothing.
  question(title, detail, answers) {
    this.root.querySelector("dialog")?.remove();
    const buttons = Object.entries(answers).map(([key, act]) =>
      button(key, say(key), () => {
        dialog.close();
        act?.();
      }),
    );
    const content = [html("h2", {}, title), html("p", {}, detail), html("div", { class: "row wrap" }, buttons)];
    const dialog = html("dialog", { onclose: () => dialog.remove(), "aria-label": title }, content);
    this.root.append(dialog);
    dialog.showModal();
  }

  // `shown` is the element that holds the text.
  async copy(text, shown, control) {
    try {
      await navigator.clipboard.writeText(text);
      this.tellBeside(control, say("copied"), "note");
    } catch {
      // A notebook that is served without HTTPS has no clipboard.
      getSelection().selectAllChildren(shown);
      this.tellBeside(control, say("copy_by_hand"), "note");
    }
  }
}
