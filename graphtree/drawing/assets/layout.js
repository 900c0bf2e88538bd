// The tidy tree of layout.py, which explains it. A test holds the two to the same places.

// `boxes` are in reading order, each with `up`, `below` and the sizes of a Block. Sets each one's place.
export function arrange(boxes, gaps) {
  const breadth = spread(boxes, gaps);
  const levels = [];
  for (const box of boxes) {
    box.depth = box.up ? box.up.depth + 1 : 0;
    (levels[box.depth] ??= []).push(box);
    const total = box.below.reduce((sum, child) => sum + child.ribbon, 0);
    let edge = -total / 2;
    for (const child of box.below) {
      child.port = box.across + (edge + child.ribbon / 2) * Math.min(1, box.port_room / total);
      edge += child.ribbon;
    }
  }
  boxes[0].along = boxes[0].length / 2;
  let end = boxes[0].length + boxes[0].tail;
  for (const level of levels.slice(1)) {
    const swing = greatest(level, (box) => Math.abs(box.across - box.up.across));
    const curveTo = end + Math.min((gaps.curve ?? 28) + swing / 8, 130);
    const nearSide = curveTo + greatest(level, (box) => box.label_length) + gaps.stem;
    for (const box of level) {
      box.along = nearSide + box.length / 2;
      box.labelAlong = nearSide - gaps.stem - box.label_length / 2;
      [box.curveFrom, box.curveTo] = [end, curveTo];
    }
    end = nearSide + greatest(level, (box) => box.length + box.tail);
  }
  return [breadth, end];
}

export function greatest(list, measure) {
  return list.reduce((most, each) => Math.max(most, measure(each)), -Infinity);
}

function spread(boxes, gaps) {
  for (const box of [...boxes].reverse()) {
    const contours = box.below.map((child) => child.contour);
    const merged = [];
    if (contours.length) {
      const mirrored = contours.map((contour) => contour.map(([low, high]) => [-high, -low])).reverse();
      const backward = packed(mirrored, gaps).reverse();
      const offsets = packed(contours, gaps).map((offset, i) => (offset - backward[i]) / 2);
      const middle = (offsets[0] + offsets.at(-1)) / 2;
      box.below.forEach((child, i) => {
        child.across = offsets[i] - middle;
        extend(merged, child.contour, child.across);
        child.contour = null;
      });
    }
    box.contour = [[-box.breadth / 2, box.breadth / 2]].concat(merged);
  }
  const root = boxes[0];
  root.across = greatest(root.contour, ([low]) => -low);
  for (const box of boxes.slice(1)) box.across += box.up.across;
  return root.across + greatest(root.contour, ([, high]) => high);
}

function packed(contours, gaps) {
  const merged = [];
  return contours.map((contour, i) => {
    let offset = i ? -Infinity : 0;
    for (let depth = 0; depth < Math.min(merged.length, contour.length); depth++) {
      offset = Math.max(offset, merged[depth][1] - contour[depth][0] + (depth ? gaps.cousin : gaps.sibling));
    }
    extend(merged, contour, offset);
    return offset;
  });
}

function extend(merged, contour, offset) {
  contour.forEach(([low, high], depth) => {
    merged[depth] = [depth < merged.length ? merged[depth][0] : low + offset, high + offset];
  });
}

