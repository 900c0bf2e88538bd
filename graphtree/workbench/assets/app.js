// The workbench: it holds the tree's present state, and joins the header, the tree and the panels to Python.

import { html } from "./dom.js";
import { Header } from "./header.js";
import { NodePanel } from "./node-panel.js";
import { Popups } from "./popups.js";
import { Tabs } from "./tabs.js";
import { TreePane } from "./tree-pane.js";
import { Waiting } from "./waiting.js";

// An edit is ignored while another is under way, as it would be meant for a tree that is about to go. These are not.
const REPEATABLE = ["undo", "redo", "go"];

export class App {
  state = null;
  status = {};
  selected = 0;
  #editsUnderWay = 0;
  // Whether Python was too busy to answer a question, which must then be asked again.
  #isBehind = false;
  // A warning about the rows comes with every tree, and is shown only once.
  #warned = new Set();
  // Python foresees the questions that follow a reply, and sends their answers along, so that the page paints once.
  // Each is used at most once, and kept under its question as JSON.
  #prefetched = new Map();

  // `onSettings` opens the first screen, and `onClosed` follows Done.
  constructor({ root, link, hello, isPage, onSettings, onClosed }) {
    Object.assign(this, { root, link, hello, isPage, onSettings, onClosed });
    this.element = html("div", { class: "screen", tabindex: -1 });
    this.popups = new Popups(this.element);
    this.waiting = new Waiting(this);
    this.header = new Header(this);
    this.tree = new TreePane(this);
    this.nodePanel = new NodePanel(this);
    this.tabs = new Tabs(this, this.tree.legend);
    const main = html("main", {}, this.tree.element, this.nodePanel.element, this.tabs.element);
    this.element.prepend(this.header.element, this.waiting.banner, main);
  }

  get isEditing() {
    return this.#editsUnderWay > 0;
  }

  // Resolves to the reply, or to null if there is none to act on. A refusal is shown beside `control`.
  // A question has a `key`, by which a later one takes its place while it waits. An edit has none.
  async ask(key, message, control = null) {
    const question = JSON.stringify(message);
    const ready = this.#prefetched.get(question);
    if (this.#prefetched.delete(question)) return ready;
    const reply = await this.link.ask(key, () => ({ ...message, version: this.state?.version, view: this.#view() }));
    if (!reply || reply.isLost) return null;
    if (reply.prefetched) {
      this.#prefetched = new Map(reply.prefetched.map(([next, answer]) => [JSON.stringify(next), answer]));
    }
    const isEdit = key === null;
    if (reply.isStale) {
      if (isEdit) this.popups.notify(reply.error, "warning");
      this.refresh();
    } else if (reply.isBusy && !isEdit) this.#isBehind = true;
    else if (reply.error) this.popups.tellBeside(control, reply.error, reply.isCancelled ? "note" : "error");
    this.#warn(reply, isEdit);
    if (reply.status) this.#showStatus(reply.status);
    return reply.error ? null : reply;
  }

  async edit(message, control) {
    if ((this.isEditing && !REPEATABLE.includes(message.type)) || this.status.isLost) return;
    this.#editsUnderWay++;
    this.popups.clearNotices();
    const reply = await this.ask(null, message, control);
    if (reply) {
      this.popups.closeMenu();
      await this.#show(reply);
    }
    this.#editsUnderWay--;
  }

  // Undo or redo: a move in the split that is being shaped, if it has one, and otherwise an edit of the tree.
  step(way, control) {
    if (!this.nodePanel.splitPanel.step(way)) this.edit({ type: way }, control);
  }

  async refresh() {
    this.#isBehind = false;
    const state = await this.ask("state", { type: "state" });
    if (state) await this.#show(state);
  }

  select(id) {
    this.selected = id;
    this.popups.dismiss();
    if (!this.tree.select(id)) return this.refresh();
    this.nodePanel.show(id);
    this.tabs.onSelect();
  }

  onBusy(isBusy) {
    this.waiting.setBusy(isBusy);
  }

  onStatus(status) {
    const isBehind = this.status.isLost || this.#isBehind || status.version > this.state?.version;
    this.#showStatus(status);
    if (isBehind && !status.isLost && !this.isEditing && !Number.isInteger(status.progress)) this.refresh();
  }

  onKey(event) {
    const key = event.key.toLowerCase();
    const [target] = event.composedPath();
    const isCommand = event.ctrlKey || event.metaKey;
    // A field with nothing typed in it has nothing of its own to undo.
    const isTyping =
      target.matches?.("input:not([type=radio])") && !(isCommand && target.dataset.shown === target.value);
    if (key === "escape") this.popups.dismiss();
    else if (key === "enter" && isCommand && this.popups.menu.hidden) this.nodePanel.submit();
    else if (isTyping) return;
    else if (isCommand && key === "z" && !event.shiftKey) this.header.undo.click();
    else if (isCommand && (key === "z" || key === "y")) this.header.redo.click();
    else if (key === "/") this.nodePanel.search.focus();
    else if (key === "?") this.header.help.click();
    else return;
    event.preventDefault();
  }

  #view() {
    return { selected: this.selected, opened: this.tree.opened, direction: this.tree.direction, tab: this.tabs.name };
  }

  #warn({ warnings = [], remarks = [] }, isEdit) {
    for (const warning of new Set([...warnings, ...remarks])) {
      const isOfThisEdit = isEdit && !remarks.includes(warning);
      if (isOfThisEdit || !this.#warned.has(warning)) this.popups.notify(warning, "warning");
      this.#warned.add(warning);
    }
  }

  async #show(state) {
    const isNewTree = state.version !== this.state?.version;
    if (state.selected !== this.selected) {
      this.selected = this.tree.heirOf(this.selected, state.drawing) ?? state.selected;
    }
    this.state = state;
    if (state.note) this.popups.notify(state.note, "note");
    if (isNewTree) this.nodePanel.splitPanel.forgetDrafts();
    this.header.show(state);
    this.tabs.show();
    this.tree.show(state, this.selected, isNewTree);
    if (isNewTree || this.nodePanel.details?.node !== this.selected) await this.nodePanel.show(this.selected);
  }

  #showStatus(status) {
    this.status = status;
    this.element.classList.toggle("lost", Boolean(status.isLost || status.isReplaced));
    this.waiting.show();
    this.header.showSaving(status.saving);
  }
}
