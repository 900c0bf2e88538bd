// The gains chart, and the plot of score against size.

import { html, say, SLIDER_STEPS, svg } from "./dom.js";

function sampleKey(hasValidation) {
  return html(
    "span",
    { class: "sample-key" },
    html("span", { class: "training" }, say("training")),
    hasValidation && html("span", { class: "validation" }, say("validation")),
  );
}

export function gainsChart({ title, training, validation }) {
  const [left, top, width, height] = [36, 6, 130, 92];
  const at = ([share, captured]) => [left + share * width, top + (1 - captured) * height];
  const line = (points, name) =>
    points && svg("polyline", { class: `line ${name}`, points: points.map(at).join(" ") });
  const marks = [0, 0.5, 1].map((share) => [
    svg("path", { class: "grid", d: `M${at([0, share])}h${width}M${at([share, 1])}v${height}` }),
    svg("text", { class: "tick", x: left - 4, y: at([0, share])[1] + 3, "text-anchor": "end" }, `${100 * share}%`),
    share > 0 &&
      svg(
        "text",
        { class: "tick", x: at([share, 0])[0], y: top + height + 12, "text-anchor": "middle" },
        `${100 * share}%`,
      ),
  ]);
  const plot = svg(
    "svg",
    { width: left + width + 18, height: top + height + 16, role: "img", "aria-label": title },
    marks,
    svg("path", { class: "chance", d: `M${at([0, 0])}L${at([1, 1])}` }),
    line(training, "training"),
    line(validation, "validation"),
  );
  return html("figure", { class: "gains" }, html("figcaption", { title }, title), plot, sampleKey(validation));
}

// `size` is the present tree's. `onPick` is given another.
export function sizeChart({ name, points, levels, best, bestText, size }, [width, height], onPick) {
  const [left, right, top, base] = [52, width - 20, 10, height - 50];
  const [fewest, most] = [points[0].size, points.at(-1).size];
  const scaled = most > 40 ? Math.log : (leaves) => leaves;
  const x = (leaves) =>
    left + 10 + ((scaled(leaves) - scaled(fewest)) / (scaled(most) - scaled(fewest))) * (right - left - 10);
  const [low, high] = [levels[0][0], levels.at(-1)[0]];
  const y = (score) => base - ((score - low) / (high - low || 1)) * (base - top);
  const series = (sample) => {
    const known = points.filter((point) => point[sample] !== null);
    return [
      svg("polyline", {
        class: `line ${sample}`,
        points: known.map((point) => [x(point.size), y(point[sample])]).join(" "),
      }),
      known.map((point) =>
        svg("circle", {
          class: `dot ${sample}`,
          cx: x(point.size),
          cy: y(point[sample]),
          r: points.length > 60 ? 1.6 : 2.6,
        }),
      ),
    ];
  };
  let lastTick = -Infinity;
  const ticks = points.map((point) => {
    if (x(point.size) - lastTick < 34) return null;
    lastTick = x(point.size);
    return svg("text", { class: "tick", x: lastTick, y: base + 17, "text-anchor": "middle" }, point.size);
  });
  const bestPoint = points.find((point) => point.size === best);
  const cursor = svg("path", { class: "cursor", d: `M0,${top - 6}V${base + 4}` });
  const reading = html("span", { class: "reading" });
  let chosen;
  const choose = (position) => {
    chosen = Math.min(Math.max(position, 0), points.length - 1);
    cursor.setAttribute("transform", `translate(${x(points[chosen].size)} 0)`);
    reading.textContent = `${name} · ${points[chosen].text}`;
    plot.setAttribute("aria-valuenow", points[chosen].size);
    plot.setAttribute("aria-valuetext", points[chosen].text);
  };
  const point = (event) => {
    const distances = points.map((each) => Math.abs(x(each.size) - event.clientX + plot.getBoundingClientRect().left));
    choose(distances.indexOf(Math.min(...distances)));
  };
  const pick = () => points[chosen].size !== size && onPick(points[chosen].size, reading);
  const present = () => choose(points.findIndex((each) => each.size === size));
  const onkeydown = (event) => {
    const step = SLIDER_STEPS[event.key];
    if (step) choose(chosen + step);
    else if (event.key === "Enter" || event.key === " ") pick();
    else return;
    event.preventDefault();
  };
  const onclick = (event) => {
    point(event);
    pick();
  };
  const plot = svg(
    "svg",
    {
      width,
      height: base + 22,
      role: "slider",
      tabindex: 0,
      "data-key": "sizes",
      "aria-label": say("size_chart"),
      onkeydown,
      onclick,
      onpointermove: point,
      onpointerleave: present,
    },
    svg("rect", { class: "present", x: x(size) - 5, width: 10, y: top - 6, height: base - top + 10, rx: 4 }),
    levels.map(([level, text]) => [
      svg("path", { class: "grid", d: `M${left},${y(level)}H${right}` }),
      svg("text", { class: "tick", x: left - 5, y: y(level) + 3, "text-anchor": "end" }, text),
    ]),
    svg("text", { class: "tick", x: left - 5, y: base + 17, "text-anchor": "end" }, say("size_axis")),
    ticks,
    // A score that is off the scale is cut off.
    svg("svg", { width, height: base + 5 }, series("training"), series("validation")),
    bestPoint && svg("circle", { class: "best", cx: x(best), cy: y(bestPoint.validation), r: 6 }),
    cursor,
  );
  present();
  const hint = html("span", { class: "muted" }, `${bestText} ${say("size_hint")}`);
  return html(
    "div",
    { class: "sizes" },
    html("div", { class: "row" }, reading, html("span", { class: "spacer" }), hint, sampleKey(bestPoint)),
    plot,
  );
}
