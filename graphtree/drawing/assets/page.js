// The offline page: the tree view, a list of its leaves, and a panel with the chosen node's rule.

import { leafList, withText } from "./leaf-list.js";
import { printedParts } from "./sheets.js";
import { TreeView } from "./tree-view.js";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [canvas, details, leaves] = ["canvas", "details", "leaves"].map(byId);
let isAsOpened;

const view = new TreeView(canvas, {
  walks: true,
  onSelect: choose,
  onFold() {
    isAsOpened = false;
    if (view.selected && !view.selected.box) choose(null);
  },
  onResize: () => isAsOpened && view.isUntouched && !view.selected && openToFit(),
  covered() {
    if (details.hidden) return [0, 0];
    const [panel, room] = [details, canvas].map((element) => element.getBoundingClientRect());
    return panel.width < room.width - 1 ? [panel.width, 0] : [0, panel.height];
  },
});

// Takes the direction that shows the most nodes at a size that can be read, and then the one that shows them larger.
function openToFit() {
  const merits = data.drawings.map((drawing) => {
    view.load(drawing);
    if (data.mayFold) view.foldToFit();
    return view.boxes.length + view.fittingZoom() / 2 + (drawing.sideways ? 0 : 0.05);
  });
  view.load(data.drawings[merits.indexOf(Math.max(...merits))]);
  if (data.mayFold) view.foldToFit();
  view.fitReadably();
  isAsOpened = true;
}

function conditionsOf(position) {
  const { rule } = data.details[position];
  return rule.length ? rule.map((place) => data.conditions[place]) : [data.words.everyRow];
}

const ruleOf = (position) => conditionsOf(position).join(` ${data.words.and} `);

const list = leafList(leaves, {
  orders: data.orders,
  count: data.details.length,
  words: data.words,
  entryOf(position) {
    const { id, colour } = view.nodes[position];
    const { heading, figures } = data.details[position];
    return { id, colour, heading, figures, rule: ruleOf(position) };
  },
  onPick(position) {
    const node = view.nodes[position];
    // On a phone the list covers the tree.
    const isCovering = getComputedStyle(leaves).position === "absolute";
    if (isCovering) showList(false);
    isAsOpened = false;
    view.select(node);
    view.fitReadably(node);
    choose(node);
    if (isCovering) view.focus();
  },
});

function showList(isShown) {
  if (leaves.contains(document.activeElement)) byId("find").focus();
  leaves.hidden = !isShown;
  byId("find").ariaExpanded = isShown;
  if (isShown) list.open();
}

function choose(node) {
  if (!node && details.contains(document.activeElement)) view.focus();
  view.select(node);
  details.hidden = !node;
  list.mark(node?.position);
  if (!node) return;
  const { heading, facts, counts } = data.details[node.position];
  details.querySelector("h2").textContent = heading;
  byId("facts").replaceChildren(...facts.map((fact) => withText("p", fact)));
  byId("rule").replaceChildren(...conditionsOf(node.position).map((condition) => withText("li", condition)));
  for (const item of byId("rule").children) item.dataset.and = data.words.and;
  const table = details.querySelector("table");
  table.replaceChildren();
  for (const [colour, ...cells] of counts) {
    const row = table.insertRow();
    row.append(...cells.map((cell) => withText("td", cell)));
    row.cells[0].prepend(document.createElement("i"));
    row.cells[0].firstChild.style.background = colour;
  }
  view.reveal(node);
}

byId("find").onclick = () => showList(leaves.hidden);
byId("zoom-in").onclick = () => view.zoom(1.25);
byId("zoom-out").onclick = () => view.zoom(0.8);
byId("fit").onclick = () => view.fit();
byId("unfold").onclick = () => {
  isAsOpened = false;
  view.setFolds(() => true);
  view.fitReadably(view.nodes.slice(view.selected?.position).find((node) => !node.children.length));
};
byId("reset").onclick = () => {
  choose(null);
  openToFit();
};
// The panel may have opened under the second click of a double click.
byId("close").onclick = (event) => event.detail < 2 && choose(null);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && details.hidden) showList(false);
  else if (event.key === "Escape") choose(null);
  else if (event.key === "/" && !event.target.matches("input")) showList(true);
  else return;
  event.preventDefault();
});

function fillSheets() {
  // Paper is not held to the folds that a small screen needed.
  const isOpen = (node) => (isAsOpened ? node.openAtFirst : node.open);
  const choices = data.drawings.map((drawing) => printedParts(drawing, view.nodes, isOpen));
  const [parts] = choices.sort((one, other) => one.length - other.length);
  const figures = parts.map(({ top, svg }) => {
    const figure = document.createElement("figure");
    const caption = data.words.part.replace("{node}", top.id).replace("{rule}", () => ruleOf(top.position));
    figure.append(withText("figcaption", top.parent ? caption : ""), svg);
    return figure;
  });
  byId("sheets").replaceChildren(...figures);
}
addEventListener("beforeprint", fillSheets);
addEventListener("afterprint", () => byId("sheets").replaceChildren());
matchMedia("print").addEventListener("change", (event) => event.matches && fillSheets());
openToFit();
