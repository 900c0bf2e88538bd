// The tree, with its tools and its legend.

import { DISTANT_ZOOM, TreeView } from "../../drawing/assets/tree-view.js";
import { button, html, say, svg } from "./dom.js";

// The smallest text of a drawing is 11.5 px, which this keeps at 11.
const LEAST_ZOOM = 0.96;
// A tree of so few nodes is never folded unasked: what does not fit is a short drag away.
const FEW_NODES = 24;

export class TreePane {
  // What Python must know to draw the tree: the decisions whose folds the user opened, or "all", and its direction.
  opened = [];
  direction = null;
  // Until the user folds or unfolds, the folds are those that let the tree fit.
  #foldsToFit = true;
  // The name of the node whose fold waits for a drawing with more nodes.
  #unfolding = null;

  constructor(app) {
    this.app = app;
    const canvas = svg("svg", { id: "canvas", tabindex: 0, role: "group", "aria-label": say("tree") });
    const tool = (key, onPress) => button(key, say(key), onPress, { title: say(`${key}_tip`) });
    const edit = (type) => tool(type, (control) => app.edit({ type }, control));
    const tools = html(
      "div",
      { class: "tools" },
      edit("merge"),
      edit("prune"),
      html("span", { class: "spacer" }),
      button("unfold", say("unfold_all"), () => this.#unfoldAll()),
      tool("fold", () => this.#foldAgain()),
      tool("turn", () => this.#turn()),
      button("fit", say("fit"), () => this.view.fit()),
      button("zoom-out", "−", () => this.view.zoom(0.8), { "aria-label": say("zoom_out") }),
      button("zoom-in", "+", () => this.view.zoom(1.25), { "aria-label": say("zoom_in") }),
    );
    this.hint = html("p", { class: "hint", hidden: true }, say("first_hint"));
    this.legend = html("div", { class: "legend" });
    const overlays = [app.popups.notices, app.popups.notes, app.waiting.progress];
    this.element = html("div", { class: "stage" }, tools, canvas, this.hint, overlays);
    this.view = new TreeView(canvas, {
      walks: true,
      onSelect: (node) => node && (node.id === null ? this.#unfold(node) : app.select(node.id)),
      onMore: (node) => this.#unfold(node),
      onFold: () => (this.#foldsToFit = false),
      onResize: () => this.#refold(),
    });
    Object.assign(this.view, { readableZoom: LEAST_ZOOM, isEmbedded: !app.isPage });
  }

  // Returns false if the node is not drawn.
  select(id) {
    const node = this.view.find(`n${id}`);
    if (!node) return false;
    this.view.select(node);
    if (this.view.camera.zoom < DISTANT_ZOOM) this.view.fitReadably(node);
    this.view.reveal(node);
    return true;
  }

  // The node itself or, if the drawing lacks it, the nearest one above it that is left.
  heirOf(id, drawing) {
    let heir = this.view.find(`n${id}`);
    while (heir && !drawing.nodes.some((node) => node.name === heir.name)) heir = heir.parent;
    return heir?.id;
  }

  show({ drawing, direction, legend, flagKey }, selected, isNewTree) {
    const { view } = this;
    const isFirst = !view.drawing;
    const name = `n${selected}`;
    const anchor = this.#unfolding ?? name;
    this.direction = direction;
    this.hint.hidden = drawing.nodes.length > 1;
    // The legend is markup from graphtree, escaped there like that of the nodes.
    this.legend.innerHTML = legend;
    this.legend.append(html("span", { class: "flag" }, flagKey));
    const closed = new Set(view.nodes.filter((node) => node.children.length && !node.open).map((node) => node.name));
    if (this.#unfolding || isNewTree) closed.delete(anchor);
    view.load(drawing, (node) => node.openAtFirst && !closed.has(node.name), anchor);
    view.select(view.find(name));
    this.#refold();
    if (view.isUntouched) view.fitReadably();
    view.reveal(view.find(anchor), !isFirst);
    this.#unfolding = null;
  }

  #refold() {
    const { view } = this;
    if (!this.#foldsToFit || !view.isUntouched) return;
    view.setFolds((node) => node.openAtFirst);
    if (view.nodes.length > FEW_NODES) view.foldToFit();
  }

  #unfold(node) {
    const decision = node.id === null ? node.parent : node;
    if (this.opened !== "all") this.opened.push(decision.id);
    this.#foldsToFit = false;
    this.#unfolding = decision.name;
    this.view.isUntouched = false;
    this.app.refresh();
  }

  async #unfoldAll() {
    this.opened = "all";
    this.#foldsToFit = false;
    this.view.setFolds(() => true);
    this.view.isUntouched = true;
    await this.app.refresh();
    // Close up, a very wide tree would show its root and nothing else.
    if (this.view.fittingZoom() < DISTANT_ZOOM) this.view.fit();
  }

  #foldAgain() {
    this.opened = [];
    this.#foldsToFit = true;
    this.view.isUntouched = true;
    this.app.refresh();
  }

  #turn() {
    this.view.isUntouched = true;
    this.direction = this.direction === "TB" ? "LR" : "TB";
    this.app.refresh();
  }
}
