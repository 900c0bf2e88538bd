// The tabs Policy and Checks: measures, actions and cut-offs, and the figures by group and on resamples.

import { button, html, say, SLIDER_STEPS, svg } from "./dom.js";

const PAYOFF_LINES = 3;

// The first of `rows` has the headings. `attributesOf` gives those of each further one.
function figureTable({ rows: [headings, ...rows], sample }, attributesOf = () => ({})) {
  const line = (cells, i) =>
    html(
      "tr",
      attributesOf(i),
      html("th", { scope: "row", class: "left" }, cells[0]),
      cells.slice(1).map((cell) => html("td", {}, cell)),
    );
  const head = headings.map((text, i) => html("th", { scope: "col", class: !i && "left" }, text));
  return html(
    "table",
    { class: `grid-table figures of-${sample}` },
    html("thead", {}, html("tr", {}, head)),
    html("tbody", {}, rows.map(line)),
  );
}

function field(phrase, control) {
  return html("label", { class: "field" }, say(phrase), control);
}

function choices(name, texts, values = texts) {
  return html(
    "select",
    { name },
    texts.map((text, i) => html("option", { value: values[i] }, text)),
  );
}

// A field of free text, with the list of what it suggests.
export function suggesting(name, suggestions, attributes = {}) {
  const list = html(
    "datalist",
    { id: `${name}-list` },
    suggestions.map((value) => html("option", { value })),
  );
  return html(
    "span",
    {},
    html("input", { name, list: list.id, autocomplete: "off", "data-key": name, ...attributes }),
    list,
  );
}

export class PolicyTabs {
  // What was typed for the two sides of a cut-off, and its place, stay from edit to edit.
  #lastCut = 0;
  #sides = { above: "", below: "" };

  constructor(app) {
    this.app = app;
  }

  policy(found) {
    const { totals, cutoffs } = found;
    const opens = (key, offer) => button(key, say(key), offer, { "aria-expanded": false });
    const tools = html(
      "div",
      { class: "row tools" },
      opens("measures", (control) => this.#offerMeasures(control, found)),
      opens("best_action", (control) => this.#offerPayoffs(control, found)),
      !totals.length && html("span", { class: "muted" }, say("no_actions")),
    );
    const cut = (place, control) => {
      this.#lastCut = place;
      this.app.edit({ type: "cutoff", leaf: cutoffs.leaves[place], ...this.#sides }, control);
    };
    const lineOf = (place) => ({ class: "choice", onclick: (event) => cut(place, event.target) });
    const list = cutoffs && [html("p", { class: "muted" }, cutoffs.note), figureTable(cutoffs, lineOf)];
    const tables = html(
      "div",
      { class: "scroller", tabindex: 0, "aria-label": say("tab_policy") },
      tools,
      totals.map((each) => figureTable(each)),
      list,
    );
    return [tables, cutoffs && this.#chart(found, cut)];
  }

  // `ask` shows the tab again, for another column.
  checks({ columns, by, blocks }, ask) {
    const column = choices("by", ["–", ...columns], ["", ...columns]);
    column.value = by ?? "";
    column.dataset.key = "by";
    column.addEventListener("change", () => ask(column.value, column));
    const resample = button("stability", say("check_stability"), (control) =>
      this.app.edit({ type: "stability" }, control),
    );
    const tools = html(
      "div",
      { class: "row tools" },
      html("label", { class: "row" }, say("group_by"), column),
      resample,
    );
    const shown = blocks.map((block) =>
      block.rows ? figureTable(block) : block.text && html("p", { class: "muted" }, block.text),
    );
    return html("div", { class: "scroller", tabindex: 0, "aria-label": say("tab_checks") }, tools, shown);
  }

  #chart({ cutoffs: { shares, curves, ends, rows }, actions }, cut) {
    const [left, top, width, height] = [46, 6, 270, 70];
    const x = (share) => left + share * width;
    const lines = curves.map(({ heights }, i) => {
      const points = heights.flatMap((y, place) => (y === null ? [] : [[x(shares[place]), top + (1 - y) * height]]));
      const dots = points.map(([cx, cy]) => svg("circle", { class: "dot", cx, cy, r: points.length > 30 ? 1 : 2.4 }));
      return svg("g", { class: `curve-${i}` }, svg("polyline", { class: "line", points: points.join(" ") }), dots);
    });
    const tick = (text, at, y, anchor) => svg("text", { class: "tick", x: at, y, "text-anchor": anchor }, text);
    const cursor = svg("path", { class: "cursor", d: `M0,0V${top + height}` });
    const reading = html("div", { class: "row wrap cutoff-reading" });
    let chosen;
    const choose = (place) => {
      chosen = Math.min(Math.max(place, 0), shares.length - 1);
      cursor.setAttribute("transform", `translate(${x(shares[chosen])} 0)`);
      const figures = curves.map(({ name, texts }, i) =>
        html("span", { class: `curve-${i}` }, `${name} ${texts[chosen]} `),
      );
      reading.replaceChildren(html("b", {}, `${rows[chosen + 1][0]} `), ...figures);
      plot.setAttribute("aria-valuenow", chosen);
      plot.setAttribute("aria-valuetext", reading.textContent);
    };
    const point = (event) => {
      const distances = shares.map((share) => Math.abs(x(share) - event.clientX + plot.getBoundingClientRect().left));
      choose(distances.indexOf(Math.min(...distances)));
    };
    const onkeydown = (event) => {
      if (SLIDER_STEPS[event.key]) choose(chosen + SLIDER_STEPS[event.key]);
      else if (event.key === "Enter" || event.key === " ") cut(chosen, reading);
      else return;
      event.preventDefault();
    };
    const onclick = (event) => {
      point(event);
      cut(chosen, reading);
    };
    const plot = svg(
      "svg",
      {
        width: left + width + 16,
        height: top + height + 15,
        role: "slider",
        tabindex: 0,
        "data-key": "cutoffs",
        "aria-label": say("cutoff_chart"),
        onkeydown,
        onclick,
        onpointermove: point,
      },
      svg("path", { class: "grid", d: `M${left},${top}h${width}v${height}h${-width}z` }),
      ends.map((text, i) => tick(text, left - 4, top + (1 - i) * height + 3, "end")),
      tick("0%", left, top + height + 13, "middle"),
      tick(say("cutoff_axis"), x(0.5), top + height + 13, "middle"),
      tick("100%", x(1), top + height + 13, "middle"),
      lines,
      cursor,
    );
    choose(this.#lastCut);
    const side = (name) => {
      const oninput = (event) => (this.#sides[name] = event.target.value);
      return field(`cutoff_${name}`, suggesting(name, actions, { value: this.#sides[name], oninput }));
    };
    const sides = html("div", { class: "row" }, side("above"), side("below"));
    return html(
      "div",
      { class: "cutoff" },
      sides,
      html("span", { class: "muted" }, say("cutoff_hint")),
      plot,
      reading,
    );
  }

  #openForm(control, before, fields, action, compose) {
    const submit = html("button", { class: "primary", "data-key": "submit" }, say(action));
    const onsubmit = (event) => {
      event.preventDefault();
      this.app.edit(compose(new FormData(event.target)), submit);
    };
    this.app.popups.openMenu(control, html("form", { onsubmit }, before, fields, submit));
  }

  #offerMeasures(control, { measures, numbers, classes }) {
    const listed = measures.map(({ name, meaning }, i) => {
      const remove = (pressed) => this.app.edit({ type: "measure", name }, pressed);
      const cross = button(`remove-measure-${i}`, "×", remove, {
        "aria-label": say("measure_remove", { name }),
        class: "plain",
      });
      return html("div", { class: "row field" }, meaning, cross);
    });
    const ways = ["sum", "mean", "ratio"];
    const how = choices(
      "how",
      ways.map((each) => say(`measure_${each}`)),
      ways,
    );
    const divisor = choices("columns", numbers);
    // A field that is off is left out of the form's data.
    divisor.disabled = true;
    how.addEventListener("change", () => (divisor.disabled = how.value !== "ratio"));
    const fields = [
      field("measure_how", how),
      field("measure_column", choices("columns", numbers)),
      field("measure_divisor", divisor),
      classes.length > 0 &&
        field("measure_rows", choices("label", [say("every_row"), ...classes], ["", ...classes.keys()])),
      field("measure_name", html("input", { name: "name", autocomplete: "off" })),
    ];
    this.#openForm(control, listed, fields, "measure_go", (typed) => ({
      type: "measure",
      name: typed.get("name"),
      how: typed.get("how"),
      columns: typed.getAll("columns"),
      ...(typed.get("label") && { label: Number(typed.get("label")) }),
    }));
  }

  #offerPayoffs(control, { actions, numbers }) {
    const places = [...Array(PAYOFF_LINES).keys()];
    const lines = places.map((i) =>
      html(
        "div",
        { class: "row" },
        field("action_name", suggesting(`action-${i}`, actions)),
        field("best_payoff", suggesting(`payoff-${i}`, numbers)),
      ),
    );
    this.#openForm(control, html("p", { class: "muted" }, say("best_hint")), lines, "action_go", (typed) => ({
      type: "best",
      actions: places.map((i) => typed.get(`action-${i}`)),
      payoffs: places.map((i) => typed.get(`payoff-${i}`)),
    }));
  }
}
