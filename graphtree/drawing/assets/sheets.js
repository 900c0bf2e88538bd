// A tree for paper: cut into parts that each fit a sheet at a size that can be read.

import { TreeView } from "./tree-view.js";

// At this zoom a node's figures are printed in 7 points, and in 6 if that keeps the tree on one sheet.
const PRINT_ZOOM = 0.8;
const LEAST_WHOLE_ZOOM = 0.67;
// In pixels, what A4 and Letter both leave on their side. The first sheet has the title and the legend too.
const SHEET_WIDTH = 975;
const SHEET_HEIGHT = 640;
const FIRST_SHEET_HEIGHT = 530;
const PART_MARGIN = 24;

// Returns each part's top node and its SVG, in reading order. `isOpen` says which decisions show their branches.
export function printedParts(drawing, nodes, isOpen) {
  const canvas = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const scratch = new TreeView(canvas, {});

  // A part is a list of nodes in reading order. Returns the zoom at which it would fill its sheet.
  function layOut(part) {
    const places = new Map(part.map((node, place) => [node, place]));
    const copies = part.map((node) => {
      const drawn = drawing.nodes[node.position];
      return { ...drawn, block: { ...drawn.block, parent: places.get(node.parent) ?? -1 } };
    });
    scratch.load({ ...drawing, nodes: copies }, () => true);
    const [width, height] = scratch.size.map((side) => side + PART_MARGIN);
    return Math.min(SHEET_WIDTH / width, (part[0].parent ? SHEET_HEIGHT : FIRST_SHEET_HEIGHT) / height);
  }

  const fits = (part) => layOut(part) >= PRINT_ZOOM;
  const shown = shownNodes(nodes, isOpen);
  const parts = layOut([...shown]) >= LEAST_WHOLE_ZOOM ? [[...shown]] : cutToFit(shown, fits);
  return parts.map((part) => {
    const zoom = Math.min(layOut(part), parts.length > 1 ? PRINT_ZOOM : 1.2);
    scratch.setPrinting(true);
    canvas.setAttribute("width", (scratch.size[0] + PART_MARGIN) * zoom);
    return { top: part[0], svg: canvas.cloneNode(true) };
  });
}

function shownNodes(nodes, isOpen) {
  const shown = new Set([nodes[0]]);
  for (const node of nodes) {
    if (shown.has(node.parent) && isOpen(node.parent)) shown.add(node);
  }
  return shown;
}

// From the leaves up, the largest branch of a decision is cut off and left folded, until the rest fits.
function cutToFit(shown, fits) {
  const [root] = shown;
  const parts = [];
  const uncut = new Map();
  for (const node of [...shown].reverse()) {
    const branches = node.children.filter((child) => shown.has(child)).map((child) => uncut.get(child));
    const joined = () => [node, ...branches.flat()];
    for (const branch of [...branches].sort((one, other) => other.length - one.length)) {
      if (branch.length === 1 || fits(joined())) break;
      parts.push([...branch]);
      branch.length = 1;
    }
    const isWhole = !branches.length || fits(joined());
    if (!isWhole) parts.push(...inRuns(node, node.children, fits));
    uncut.set(node, isWhole ? joined() : [node]);
  }
  if (!parts.some(([top]) => top === root)) parts.push(uncut.get(root));
  return parts.sort((one, other) => one[0].position - other[0].position);
}

// A decision of too many branches for one sheet is drawn several times, each with some of them.
function inRuns(decision, children, fits) {
  const runs = [];
  for (const child of children) {
    if (runs.length && fits([...runs.at(-1), child])) runs.at(-1).push(child);
    else runs.push([decision, child]);
  }
  return runs;
}
