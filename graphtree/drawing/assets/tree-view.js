// The tree that the offline page and the workbench both show: pan, zoom, folds, selection and keyboard focus.
// Markup comes escaped from graphtree; all other text is set as text.

import { arrange, greatest } from "./layout.js";

// At this zoom a node's figures are 9 px high.
const READABLE_ZOOM = 0.75;
// Under this zoom no word can be read, and the tree is a map of its shapes and colours.
export const DISTANT_ZOOM = 0.5;
const MARGIN = 16;
// In a tree of more boxes than this, only those near the screen are painted, and words only if they can be seen.
const MANY_BOXES = 500;
const WORDLESS_ZOOM = 0.12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class TreeView {
  camera = { x: 0, y: 0, zoom: 1 };
  nodes = [];
  selected = null;
  // Until the reader moves it, the tree keeps to the room that it has.
  isUntouched = true;
  // Only the reader zooms out further than this.
  readableZoom = READABLE_ZOOM;
  #painted = null;
  #isPrinting = false;

  // `onMore` is asked for the nodes under a fold that came without them. `covered` is how much of the canvas's right
  // and bottom a panel hides. If the view `walks`, arrow keys go from node to node, and pan only with Shift.
  constructor(canvas, { onSelect, onMore, onFold, onResize, covered = () => [0, 0], walks = false }) {
    Object.assign(this, { canvas, onSelect, onMore, onFold, onResize, covered, walks });
    this.layer = canvas.appendChild(document.createElementNS(canvas.namespaceURI, "g"));
    this.layer.id = "view";
    canvas.classList.add("tree-view");
    this.room = this.#measured();
    this.#followPointers();
    canvas.addEventListener("keydown", (event) => this.#onKey(event));
    canvas.addEventListener("focusin", ({ target }) => {
      const node = this.#nodeOf(target);
      if (node && !this.isRefocusing && target.matches(":focus-visible")) this.reveal(node);
    });
    new ResizeObserver(() => this.#resized()).observe(canvas);
  }

  // Like a change of folds, this is painted at the next fit, reveal or move.
  // The node named `anchor` stays where it is on the screen, if both drawings have it.
  load(drawing, isOpen = (node) => node.openAtFirst, anchor = null) {
    const before = this.find(anchor);
    const place = before?.box && this.#centreOf(before);
    this.drawing = drawing;
    this.nodes = drawing.nodes.map((node, position) => ({ ...node, position, children: [] }));
    for (const node of this.nodes) {
      node.parent = this.nodes[node.block.parent];
      node.parent?.children.push(node);
      node.open = isOpen(node);
    }
    this.selected = this.find(this.selected?.name);
    this.#layOut();
    if (place && this.find(anchor)?.box) this.#keepAt(this.find(anchor), place);
  }

  find(name) {
    return this.nodes.find((node) => node.name === name) ?? null;
  }

  select(node) {
    this.selected = node;
    const above = [];
    for (let up = node?.parent; up; up = up.parent) above.push(up);
    if (above.some((up) => !up.open)) {
      for (const up of above) up.open = true;
      this.#layOut();
    }
    this.#markSelected();
  }

  focus(node = this.selected) {
    (this.#elementOf(node, "node") ?? this.canvas).focus({ preventScroll: true });
  }

  setFolds(isOpen) {
    for (const node of this.nodes) node.open = isOpen(node);
    this.#layOut();
  }

  // Unless the whole tree fits, closes the deepest folds, and then those of fewest rows, until the rest can be read.
  // The root, a highlighted path and the selected node stay open.
  foldToFit() {
    const mayClose = (box) =>
      box.up && !box.node.onPath && [box, ...box.below].every((each) => each.node !== this.selected);
    const isLast = (box) => box.below.length && mayClose(box) && box.below.every((child) => !child.below.length);
    if (this.fittingZoom() >= this.readableZoom || this.boxes.length > MANY_BOXES) return;
    const closed = [];
    while (this.fittingZoom() < this.readableZoom) {
      const axis = this.drawing.sideways ? 0 : 1;
      const isTooDeep = this.size[axis] * this.readableZoom > this.room[axis] - 2 * MARGIN;
      const deeper = (one, other) => other.depth - one.depth;
      const smaller = (one, other) => one.ribbon - other.ribbon;
      const [first, then] = isTooDeep ? [deeper, smaller] : [smaller, deeper];
      const last = this.boxes.filter(isLast).sort((one, other) => first(one, other) || then(one, other));
      if (!last.length) return;
      closed.unshift(last[0].node);
      this.#setOpen(last[0].node, false);
    }
    // Some of them were not in the way.
    for (const node of closed) {
      if (!node.box) continue;
      this.#setOpen(node, true);
      if (this.fittingZoom() < this.readableZoom) this.#setOpen(node, false);
    }
  }

  fittingZoom() {
    const zooms = this.room.map((side, axis) => Math.max(side - 2 * MARGIN, 48) / this.size[axis]);
    return Math.min(...zooms, 1.3);
  }

  fit() {
    this.#frame(this.fittingZoom(), this.nodes[0]);
    this.isUntouched = this.camera.zoom >= this.readableZoom;
  }

  // Shows the whole tree or, if that could not be read, the part around one node.
  fitReadably(node = this.selected?.box ? this.selected : this.nodes[0]) {
    const fitting = this.fittingZoom();
    this.#frame(Math.max(fitting, this.readableZoom), node);
    this.isUntouched = true;
  }

  // Pans no further than it must to show a node and, as far as they fit beside it, its branches.
  reveal(node, withBranches = false) {
    if (!node?.box) return this.move(0, 0);
    const covered = this.covered();
    const shifts = [0, 1].map((axis) => {
      const room = this.room[axis] - covered[axis];
      let shift = 0;
      for (const boxes of withBranches ? [[node.box, ...node.box.below], [node.box]] : [[node.box]]) {
        const ends = boxes.map((box) => this.#extentOf(box, axis));
        // To lean towards branches that are far out of sight would only push the node to an edge.
        if (boxes.length > 1 && greatest(ends, ([, high]) => high) + greatest(ends, ([low]) => -low) > 2 * room)
          continue;
        shift += Math.min(0, room - MARGIN - greatest(ends, ([, high]) => high) - shift);
        shift += Math.max(0, MARGIN + greatest(ends, ([low]) => -low) - shift);
      }
      return Math.abs(shift) < 1 ? 0 : shift;
    });
    this.move(...shifts);
  }

  move(right, down) {
    const { camera } = this;
    camera.x += right;
    camera.y += down;
    this.layer.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.zoom})`);
    // In coarse steps, as each change restyles every node.
    this.layer.classList.toggle("distant", camera.zoom < DISTANT_ZOOM);
    this.layer.style.setProperty("--zoom", Math.max(Math.floor(camera.zoom * 4) / 4, 0.25));
    this.#paint();
  }

  zoom(factor, x = this.room[0] / 2, y = this.room[1] / 2) {
    const { camera } = this;
    const least = Math.min(0.2, this.fittingZoom());
    factor = Math.min(Math.max(camera.zoom * factor, least), 6) / camera.zoom;
    camera.zoom *= factor;
    this.#pan((x - camera.x) * (1 - factor), (y - camera.y) * (1 - factor));
  }

  // On paper, the whole of what is unfolded is scaled to the sheet.
  setPrinting(isPrinting) {
    this.#isPrinting = isPrinting;
    if (isPrinting) this.canvas.setAttribute("viewBox", `-12 -12 ${this.size[0] + 24} ${this.size[1] + 24}`);
    else this.canvas.removeAttribute("viewBox");
    this.#painted = null;
    this.#paint();
  }

  #setOpen(node, isOpen) {
    node.open = isOpen;
    this.#layOut();
  }

  #pan(right, down) {
    this.isUntouched = false;
    this.move(right, down);
  }

  #measured() {
    const { width, height } = this.canvas.getBoundingClientRect();
    return [width, height];
  }

  #resized() {
    const [before, now] = [this.room, this.#measured()];
    if (this.#isPrinting || !now[0] || (before[0] === now[0] && before[1] === now[1])) return;
    this.room = now;
    if (!this.drawing) return;
    this.onResize?.();
    if (this.isUntouched) this.fitReadably();
    else this.move((now[0] - before[0]) / 2, (now[1] - before[1]) / 2);
    this.reveal(this.selected, this.walks);
  }

  #turned(across, along) {
    return this.drawing.sideways ? [along, across] : [across, along];
  }

  #centreOf(node) {
    return this.#turned(node.box.across, node.box.along);
  }

  // On the screen, with its tag.
  #extentOf(box, axis) {
    const centre = this.#centreOf(box.node)[axis];
    const half = this.#turned(box.breadth, box.length)[axis] / 2;
    const ends = [centre - half, centre + half + this.#turned(0, box.tail)[axis]];
    return ends.map((end) => end * this.camera.zoom + [this.camera.x, this.camera.y][axis]);
  }

  #frame(zoom, node) {
    const { camera } = this;
    camera.zoom = zoom;
    [camera.x, camera.y] = this.room.map((room, axis) => {
      const spare = room - this.size[axis] * zoom;
      const onNode = room / 2 - this.#centreOf(node)[axis] * zoom;
      return spare >= 0 ? spare / 2 : Math.min(Math.max(onNode, spare - MARGIN), MARGIN);
    });
    this.move(0, 0);
  }

  #keepAt(node, [x, y]) {
    const [newX, newY] = this.#centreOf(node);
    this.camera.x += (x - newX) * this.camera.zoom;
    this.camera.y += (y - newY) * this.camera.zoom;
  }

  #layOut() {
    const { closer, tagOverlap, gaps } = this.drawing;
    this.boxes = [];
    for (const node of this.nodes) {
      const up = node.parent?.box;
      node.box = null;
      if (node.parent && !(up && node.parent.open)) continue;
      const tag = node.open && node.children.length ? closer : node.tag;
      node.box = { ...node.block, node, tag, up, below: [] };
      if (tag) {
        node.box.tail = tag.length - tagOverlap;
        node.box.breadth = Math.max(node.box.breadth, tag.breadth);
      }
      up?.below.push(node.box);
      this.boxes.push(node.box);
    }
    this.size = this.#turned(...arrange(this.boxes, gaps));
    this.#painted = null;
  }

  #paint() {
    const { camera, boxes, layer } = this;
    const room = this.room.map((side) => side / camera.zoom);
    const middle = [camera.x, camera.y].map((shift, axis) => room[axis] / 2 - shift / camera.zoom);
    const isLarge = boxes.length > MANY_BOXES && !this.#isPrinting;
    const isWordless = isLarge && camera.zoom < WORDLESS_ZOOM;
    const old = this.#painted;
    const isCovered = (axis) => Math.abs(middle[axis] - old.middle[axis]) + room[axis] * 0.7 < old.room[axis];
    if (old?.isWordless === isWordless && (!isLarge || isWordless || [0, 1].every(isCovered))) return;
    this.#painted = { middle, room: room.map((side) => 1.5 * side), isWordless };

    // The node with the focus is painted wherever it is, and so are those that Tab goes to from it.
    const focused = layer.querySelector(":focus");
    const held = focused && this.find(focused.dataset.name);
    const heldAt = boxes.indexOf(held?.box);
    const isKept = (box, at) => box.node === this.selected || (heldAt >= 0 && Math.abs(at - heldAt) <= 1);
    const isNear = (box) =>
      this.#centreOf(box.node).every((at, axis) => Math.abs(at - middle[axis]) < 1.5 * room[axis]);
    const near = boxes.filter((box, at) => !isLarge || isKept(box, at) || (!isWordless && isNear(box)));
    const branches = boxes
      .slice(1)
      .sort((one, other) => one.node.onPath - other.node.onPath || other.ribbon - one.ribbon);
    layer.classList.toggle("wordless", isWordless);
    layer.innerHTML =
      branches.map((box) => this.#ribbon(box)).join("") + near.map((box) => this.#pieces(box)).join("");
    for (const element of layer.querySelectorAll("[role=button]")) {
      const node = this.nodes[element.dataset.node];
      const tagName = node.open && node.children.length ? node.foldName : node.unfoldName;
      element.dataset.name = node.name;
      element.setAttribute("aria-label", element.matches(".toggle") ? tagName : node.spoken);
    }
    this.#markSelected();
    if (!focused) return;
    this.isRefocusing = true;
    (this.#elementOf(held, focused.classList[0]) ?? this.canvas).focus({ preventScroll: true });
    this.isRefocusing = false;
  }

  #markSelected() {
    for (const element of this.layer.querySelectorAll(".chosen")) {
      element.classList.remove("chosen");
      element.removeAttribute("aria-current");
      if (this.walks) element.tabIndex = -1;
    }
    const element = this.#elementOf(this.selected, "node");
    element?.classList.add("chosen");
    element?.setAttribute("aria-current", "true");
    element?.setAttribute("tabindex", 0);
    if (this.walks) this.canvas.tabIndex = element ? -1 : 0;
  }

  #ribbon(box) {
    const middle = (box.curveFrom + box.curveTo) / 2;
    const at = (across, along) => this.#turned(across, along);
    const course = `M${at(box.port, box.up.along)} L${at(box.port, box.curveFrom)}
      C${at(box.port, middle)} ${at(box.across, middle)} ${at(box.across, box.curveTo)} L${at(box.across, box.along)}`;
    return `<path d="${course}" fill="none" stroke="${box.node.colour}" stroke-width="${box.ribbon}"/>`;
  }

  #pieces(box) {
    const { node, tag } = box;
    const at = (along, attributes, markup) => {
      const place = this.#turned(box.across, along);
      return `<g transform="translate(${place})" data-node="${node.position}" ${attributes}>${markup}</g>`;
    };
    const button = `tabindex="${this.walks ? -1 : 0}" role="button"`;
    const isOpen = Boolean(node.open && node.children.length);
    const toggle = node.children.length || this.onMore ? `class="toggle" ${button} aria-expanded="${isOpen}"` : "";
    const tagAlong = box.along + (box.length + box.tail - this.drawing.tagOverlap) / 2;
    return (
      (box.up ? at(box.labelAlong, "", node.label) : "") +
      at(
        box.along,
        `class="node${node.isFlagged ? " flagged" : ""}" style="--own:${node.colour}" ${button}`,
        node.card,
      ) +
      (tag ? at(tagAlong, toggle, `<circle class="reach" r="14"/>${tag.markup}`) : "")
    );
  }

  #elementOf(node, kind) {
    return node && this.layer.querySelector(`.${kind}[data-node="${node.position}"]`);
  }

  #nodeOf(target) {
    return this.nodes[target.closest("[data-node]")?.dataset.node] ?? null;
  }

  // The node stays where it is on the screen while the tree moves around it.
  #toggle(node) {
    if (!node.children.length) return node.tag && this.onMore?.(node);
    const place = this.#centreOf(node);
    this.isUntouched = false;
    this.#setOpen(node, !node.open);
    this.#keepAt(node, place);
    if (node.open) this.reveal(node, true);
    else this.move(0, 0);
    this.onFold?.(node);
  }

  #activate(target) {
    if (target.closest(".toggle")) this.#toggle(this.#nodeOf(target));
    else this.onSelect(this.#nodeOf(target));
  }

  #walk(node, [across, along]) {
    if (along > 0 && node.tag && !node.box.below.length) return this.#toggle(node);
    const level = this.boxes.filter((box) => box.depth === node.box.depth);
    const box = across ? level[level.indexOf(node.box) + across] : along > 0 ? node.box.below[0] : node.box.up;
    if (!box) return;
    this.reveal(box.node);
    this.focus(box.node);
    if (box.node.id !== null) this.onSelect(box.node);
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter")) return;
    const arrow = ARROWS[event.key];
    const node = this.#nodeOf(event.target) ?? (this.selected?.box ? this.selected : this.nodes[0]);
    if (arrow && this.walks && !event.shiftKey) this.#walk(node, this.#turned(...arrow));
    else if (arrow) this.#pan(-60 * arrow[0], -60 * arrow[1]);
    else if (event.key === "+" || event.key === "=") this.zoom(1.25);
    else if (event.key === "-") this.zoom(0.8);
    else if (event.key === " " && this.walks) this.#toggle(node);
    else if (event.key === " " || event.key === "Enter") this.#activate(event.target);
    else return;
    event.preventDefault();
  }

  // One pointer drags, and two pinch.
  #followPointers() {
    const { canvas } = this;
    const pointers = new Map();
    const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
    const placeOf = (event) => {
      const corner = canvas.getBoundingClientRect();
      return [event.clientX - corner.left, event.clientY - corner.top];
    };
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      if (event.isPrimary) pointers.clear();
      pointers.set(event.pointerId, placeOf(event));
      dragged = 0;
    });
    canvas.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before || !event.buttons) return;
      const now = placeOf(event);
      if (!dragged && distance(now, before) < 4) return;
      // Not sooner, as a captured pointer's click would miss the node under it.
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, now);
      dragged += distance(now, before);
      const other = [...pointers.values()].find((point) => point !== now);
      if (other) this.zoom(distance(now, other) / distance(before, other) || 1, ...other);
      else this.#pan(now[0] - before[0], now[1] - before[1]);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(type, (event) => pointers.delete(event.pointerId));
    }
    // The first click of a double click may have moved something else under the pointer.
    canvas.addEventListener("click", (event) => !dragged && event.detail < 2 && this.#activate(event.target));
    const onWheel = (event) => {
      // Inside a longer page, the wheel scrolls that page, and zooms only with Ctrl, as a pinch does.
      if (this.isEmbedded && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...placeOf(event));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }
}
