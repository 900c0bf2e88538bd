// Pan, zoom, folding and details. Markup comes escaped from graphtree; all other text is set as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [canvas, view, details] = ["canvas", "view", "details"].map(byId);
const nodes = data.nodes;
const READABLE_ZOOM = 0.55;
const camera = { x: 0, y: 0, zoom: 1 };
// In a tree of more boxes than this, only those near the screen are painted, and words only if they can be seen.
const MANY_BOXES = 500;
const WORDLESS_ZOOM = 0.12;
let boxes, size, chosen, painted, isUntouched;

nodes.forEach((node, position) => {
  Object.assign(node, { position, children: [], openAtFirst: node.open, parent: nodes[node.block.parent] });
  node.parent?.children.push(node);
});

const turned = (across, along) => (data.sideways ? [along, across] : [across, along]);
const centreOf = (node) => turned(node.box.across, node.box.along);

function layOut() {
  boxes = [];
  for (const node of nodes) {
    const up = node.parent?.box;
    node.box = null;
    if (node.parent && !(up && node.parent.open)) continue;
    const tag = node.open && node.children.length ? data.closer : node.tag;
    node.box = { ...node.block, node, tag, up, below: [] };
    if (tag) {
      node.box.tail = tag.length - data.tagOverlap;
      node.box.breadth = Math.max(node.box.breadth, tag.breadth);
    }
    up?.below.push(node.box);
    boxes.push(node.box);
  }
  size = turned(...arrange(boxes, data.gaps));
  painted = null;
}

function paint() {
  const room = [canvas.clientWidth, canvas.clientHeight].map((side) => side / camera.zoom);
  const middle = [camera.x, camera.y].map((shift, axis) => room[axis] / 2 - shift / camera.zoom);
  const isLarge = boxes.length > MANY_BOXES;
  const isWordless = isLarge && camera.zoom < WORDLESS_ZOOM;
  const isCovered = (axis) => Math.abs(middle[axis] - painted.middle[axis]) + room[axis] * 0.7 < painted.room[axis];
  if (painted?.isWordless === isWordless && (!isLarge || isWordless || [0, 1].every(isCovered))) return;
  painted = { middle, room: room.map((side) => 1.5 * side), isWordless };
  const isNear = (box) => centreOf(box.node).every((at, axis) => Math.abs(at - middle[axis]) < painted.room[axis]);
  const branches = boxes.slice(1).sort((one, other) => one.node.onPath - other.node.onPath || other.ribbon - one.ribbon);
  const near = isWordless ? [] : boxes.filter((box) => !isLarge || isNear(box));
  view.classList.toggle("wordless", isWordless);
  view.innerHTML = branches.map(ribbon).join("") + near.map(pieces).join("");
}

function ribbon(box) {
  const middle = (box.curveFrom + box.curveTo) / 2;
  const course = `M${turned(box.port, box.up.along)} L${turned(box.port, box.curveFrom)}
    C${turned(box.port, middle)} ${turned(box.across, middle)} ${turned(box.across, box.curveTo)}
    L${turned(box.across, box.along)}`;
  return `<path d="${course}" fill="none" stroke="${box.node.colour}" stroke-width="${box.ribbon}"/>`;
}

function pieces(box) {
  const { node, tag } = box;
  const at = (along, attributes, markup) =>
    `<g transform="translate(${turned(box.across, along)})" data-node="${node.position}" ${attributes}>${markup}</g>`;
  const button = 'tabindex="0" role="button"';
  const toggle = node.children.length ? `class="toggle" ${button} aria-expanded="${node.open}"` : "";
  return (
    (box.up ? at(box.labelAlong, "", node.label) : "") +
    at(box.along, `class="node${node === chosen ? " chosen" : ""}" ${button}`, node.card) +
    (tag ? at(box.along + (box.length + box.tail - data.tagOverlap) / 2, toggle, tag.markup) : "")
  );
}

function move(right, down) {
  camera.x += right;
  camera.y += down;
  view.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.zoom})`);
  isUntouched &&= !right && !down;
  paint();
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const least = Math.min(0.2, fittingZoom());
  factor = Math.min(Math.max(camera.zoom * factor, least), 6) / camera.zoom;
  camera.zoom *= factor;
  move((x - camera.x) * (1 - factor), (y - camera.y) * (1 - factor));
}

function fittingZoom() {
  const room = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(side - 48, 48));
  return Math.min(room[0] / size[0], room[1] / size[1], 1.4);
}

// Shows the whole tree or, if that would take less than `least` zoom, the part around one node.
function fit(least = 0, node = nodes[0]) {
  camera.zoom = Math.max(fittingZoom(), least);
  [camera.x, camera.y] = [canvas.clientWidth, canvas.clientHeight].map((room, axis) => {
    const spare = room - size[axis] * camera.zoom;
    const onNode = room / 2 - centreOf(node)[axis] * camera.zoom;
    return spare >= 48 ? spare / 2 : Math.min(Math.max(onNode, spare - 24), 24);
  });
  isUntouched = camera.zoom === fittingZoom() && camera.zoom >= READABLE_ZOOM;
  move(0, 0);
}

// The node stays where it is on the screen while the tree moves around it.
function toggle(node) {
  const [x, y] = centreOf(node);
  node.open = !node.open;
  isUntouched = false;
  layOut();
  const [newX, newY] = centreOf(node);
  move((x - newX) * camera.zoom, (y - newY) * camera.zoom);
  view.querySelector(`.toggle[data-node="${node.position}"]`)?.focus({ preventScroll: true });
}

function setFolds(isOpen, focus) {
  for (const node of nodes) node.open = isOpen(node);
  layOut();
  fit(READABLE_ZOOM, focus);
}

function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function choose(node) {
  chosen = node;
  view.querySelector(".chosen")?.classList.remove("chosen");
  details.hidden = !node;
  // Until the reader moves it, the tree keeps to the room that the panel leaves.
  if (isUntouched) fit(READABLE_ZOOM, node ?? nodes[0]);
  if (!node) return;
  const card = view.querySelector(`.node[data-node="${node.position}"]`);
  card.classList.add("chosen");
  details.querySelector("h2").textContent = node.heading;
  byId("facts").replaceChildren(...node.facts.map((fact) => withText("p", fact)));
  const rule = node.rule.length ? node.rule.map((position) => data.conditions[position]) : ["every row"];
  byId("rule").replaceChildren(...rule.map((condition) => withText("li", condition)));
  const table = details.querySelector("table");
  table.replaceChildren();
  for (const [colour, ...cells] of node.counts) {
    const row = table.insertRow();
    row.append(...cells.map((cell) => withText("td", cell)));
    row.cells[0].prepend(document.createElement("i"));
    row.cells[0].firstChild.style.background = colour;
  }
  // The panel may have opened over the node.
  move(Math.min(0, canvas.getBoundingClientRect().right - card.getBoundingClientRect().right - 16), 0);
}

function activate(target) {
  const part = target.closest("[data-node]");
  const node = part && nodes[part.dataset.node];
  if (part?.classList.contains("toggle")) toggle(node);
  else choose(node);
}

function onCanvas(event) {
  const corner = canvas.getBoundingClientRect();
  return [event.clientX - corner.left, event.clientY - corner.top];
}

// One pointer drags, and two pinch.
const pointers = new Map();
let dragged = 0;
canvas.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  pointers.set(event.pointerId, onCanvas(event));
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = onCanvas(event);
  const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
  pointers.set(event.pointerId, now);
  dragged += distance(now, before);
  const other = [...pointers.values()].find((point) => point !== now);
  if (other) zoom(distance(now, other) / distance(before, other) || 1, ...other);
  else move(now[0] - before[0], now[1] - before[1]);
});
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
canvas.addEventListener("click", (event) => dragged < 5 && activate(event.target));
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...onCanvas(event));
  },
  { passive: false },
);
canvas.addEventListener("keydown", (event) => {
  const action = {
    ArrowLeft: () => move(60, 0),
    ArrowRight: () => move(-60, 0),
    ArrowUp: () => move(0, 60),
    ArrowDown: () => move(0, -60),
    "+": () => zoom(1.25),
    "=": () => zoom(1.25),
    "-": () => zoom(0.8),
    Enter: () => activate(event.target),
    " ": () => activate(event.target),
    Escape: () => choose(null),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

const reset = () => setFolds((node) => node.openAtFirst);
byId("zoom-in").onclick = () => zoom(1.25);
byId("zoom-out").onclick = () => zoom(0.8);
byId("fit").onclick = () => fit();
byId("unfold").onclick = () => setFolds(() => true, nodes.slice(chosen?.position).find((node) => !node.children.length));
byId("reset").onclick = reset;
byId("close").onclick = () => choose(null);
reset();
