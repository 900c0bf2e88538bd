// A histogram with cuts to drag, and under it the gain that the active cut would have at each place.

import { button, fill, html, say, SLIDER_STEPS, svg } from "./dom.js";

// As wide as the narrowest panel, so that its text is never scaled down.
const PLOT = { width: 372, left: 6, right: 366, top: 24 };
const LOW_PLOT = { base: 76, gainTop: 94, gainBase: 112 };
const TALL_PLOT = { base: 125, gainTop: 144, gainBase: 175 };
const across = (place) => PLOT.left + place * (PLOT.right - PLOT.left);

export class CutsEditor {
  active = 0;
  #cuts = [];
  #places = [];

  constructor(chart, onChange, isTall) {
    Object.assign(this, { chart, onChange }, isTall ? TALL_PLOT : LOW_PLOT);
    this.curve = svg("path", { class: "gain-curve" });
    this.handles = svg("g");
    this.plot = svg(
      "svg",
      {
        class: "histogram",
        viewBox: `0 0 ${PLOT.width} ${this.gainBase + 2}`,
        role: "group",
        "aria-label": chart.name,
      },
      chart.bins.map((bin) => this.#bin(bin)),
      this.#levels(),
      svg("path", {
        class: "axis",
        d: `M${PLOT.left},${this.base}H${PLOT.right}M${PLOT.left},${this.gainBase}H${PLOT.right}`,
      }),
      chart.ticks.map(([place, text]) => this.#tick(place, text)),
      this.curve,
      svg("text", { class: "caption gain", x: PLOT.right, y: 10, "text-anchor": "end" }, `◢ ${say("gain_curve")}`),
      this.handles,
    );
    this.inputs = html("div", { class: "row wrap cuts" });
    this.element = html("div", {}, this.plot, this.inputs);
    this.#followPointer();
  }

  show(preview, isLatest) {
    if (preview.curve) {
      const points = preview.curve.map((gain, i) => [
        across(this.chart.stops[i][0]),
        this.gainBase - gain * (this.gainBase - this.gainTop),
      ]);
      this.curve.setAttribute(
        "d",
        points.length ? `M${points[0][0]},${this.gainBase}L${points.join("L")}V${this.gainBase}` : "",
      );
    }
    if (!isLatest) return;
    this.#cuts = [...preview.draft.cuts];
    this.#places = preview.places ?? this.#places;
    this.active = preview.active ?? this.active;
    this.#draw();
  }

  #bin({ from, to, height, parts, tip }) {
    const [x, width] = [across(from) + 0.4, Math.max(across(to) - across(from) - 0.8, 0.5)];
    const whole = height && Math.max(height * (this.base - PLOT.top), 1);
    let y = this.base;
    const pieces = parts.map(([colour, share]) => {
      y -= share * whole;
      return svg("rect", { x, width, y, height: share * whole, style: `fill:${colour}` });
    });
    return svg("g", { class: "bin" }, svg("title", {}, tip), pieces);
  }

  #levels() {
    const { line } = this.chart;
    if (!line) return null;
    const points = line.points.map(([place, level]) => [across(place), this.base - level * (this.base - PLOT.top)]);
    return svg(
      "g",
      { class: "levels" },
      svg("path", { d: `M${points.join("L")}` }),
      points.map(([cx, cy]) => svg("circle", { cx, cy, r: 1.7 })),
      svg("text", { class: "caption", x: PLOT.left, y: 10 }, `● ${line.caption}`),
    );
  }

  #tick(place, text) {
    const room = (text.length * 3.1) / PLOT.width;
    const anchor = place < room ? "start" : place > 1 - room ? "end" : "middle";
    return [
      svg("path", { class: "axis", d: `M${across(place)},${this.base}v3` }),
      svg("text", { class: "tick", x: across(place), y: this.base + 13, "text-anchor": anchor }, text),
    ];
  }

  // The elements stay while their number does, so that dragging and typing go on undisturbed.
  #draw() {
    if (this.handles.children.length !== this.#cuts.length || !this.inputs.children.length) {
      fill(
        this.handles,
        this.#cuts.map((_, i) => this.#handle(i)),
      );
      const addCut = (control) => this.onChange({}, { request: { add: true }, control });
      const add = button("add-cut", say("add_cut"), addCut, { title: say("add_cut_tip") });
      const fields = this.#cuts.map((_, i) => this.#input(i));
      // The style puts the button first, where more cuts do not move it.
      fill(this.inputs, fields, add);
    }
    this.#cuts.forEach((text, i) => {
      const [handle, field] = [this.handles.children[i], this.inputs.children[i]];
      const place = this.#places[i] ?? 0;
      handle.setAttribute("transform", `translate(${across(place)} 0)`);
      handle.setAttribute("aria-valuenow", Math.round(100 * place));
      handle.setAttribute("aria-valuetext", text);
      for (const element of [handle, field]) element.classList.toggle("active", i === this.active);
      field.style.order = Math.round(1000 * place) - 1001;
      const input = field.querySelector("input");
      if (input.dataset.shown !== text) input.value = input.dataset.shown = text;
      input.style.width = `${Math.min(Math.max(text.length, 4), 22) + 1.5}ch`;
    });
  }

  #handle(i) {
    const onkeydown = (event) => {
      const step = SLIDER_STEPS[event.key];
      if (step) this.#step(i, event.shiftKey ? 10 * step : step);
      else if (event.key === "Delete" || event.key === "Backspace") this.#remove(i);
      else return;
      event.preventDefault();
    };
    return svg(
      "g",
      {
        class: "cut",
        role: "slider",
        tabindex: 0,
        "data-key": `cut-${i}`,
        "aria-label": say("cut", { n: i + 1 }),
        onkeydown,
        onfocus: () => this.#activate(i),
      },
      svg("title", {}, say("cut_tip")),
      svg("rect", { class: "grip", x: -7, width: 14, y: 10, height: this.gainBase - 10 }),
      svg("path", { d: `M0,18V${this.base}M0,${this.gainTop - 2}V${this.gainBase}` }),
      svg("circle", { cy: 17, r: 5.5 }),
    );
  }

  #input(i) {
    const onchange = ({ target }) => {
      this.active = i;
      target.dataset.shown = target.value;
      this.onChange({ cuts: this.#cuts.with(i, target.value.trim()) });
    };
    return html(
      "span",
      { class: "joined" },
      html("input", {
        "data-key": `cut-text-${i}`,
        "aria-label": say("cut", { n: i + 1 }),
        autocomplete: "off",
        spellcheck: "false",
        onchange,
      }),
      button(`remove-${i}`, "×", () => this.#remove(i), { "aria-label": say("remove_cut", { n: i + 1 }) }),
    );
  }

  #activate(i) {
    if (i === this.active) return;
    this.active = i;
    this.onChange({});
  }

  #remove(i) {
    this.active = 0;
    this.#cuts = this.#cuts.toSpliced(i, 1);
    this.#places = this.#places.toSpliced(i, 1);
    if (!this.#cuts.length) this.inputs.lastChild.focus();
    this.#draw();
    this.onChange({ cuts: [...this.#cuts] });
  }

  // The stops that no other cut is at.
  #freeStops(i) {
    return this.chart.stops.filter(([, text]) => this.#cuts.every((cut, other) => other === i || cut !== text));
  }

  #step(i, steps) {
    const beyond = this.#freeStops(i).filter(([place]) => (place - this.#places[i]) * Math.sign(steps) > 1e-9);
    if (steps < 0) beyond.reverse();
    this.#moveTo(i, beyond[Math.min(Math.abs(steps), beyond.length) - 1]);
  }

  // Returns whether the cut moved. With `amends`, that is part of the move before.
  #moveTo(i, stop, amends = false) {
    if (!stop || stop[1] === this.#cuts[i]) return false;
    [this.#places[i], this.#cuts[i]] = stop;
    this.active = i;
    this.#draw();
    this.onChange({ cuts: [...this.#cuts] }, { amends });
    return true;
  }

  // A press takes the nearest cut there. On a handle, the cut stays put until it is dragged.
  #followPointer() {
    const { plot } = this;
    const placeOf = (event) => {
      const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
      return (x - PLOT.left) / (PLOT.right - PLOT.left);
    };
    const nearest = (places, place) =>
      places.reduce((best, each, i) => (Math.abs(each - place) < Math.abs(places[best] - place) ? i : best), 0);
    const follow = (event) => {
      const stops = this.#freeStops(held);
      const places = stops.map(([place]) => place);
      if (this.#moveTo(held, stops[nearest(places, placeOf(event))], hasMoved)) hasMoved = true;
    };
    let [held, hasMoved] = [null, false];
    plot.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      event.preventDefault();
      [held, hasMoved] = [nearest(this.#places, placeOf(event)), false];
      plot.setPointerCapture(event.pointerId);
      if (!event.target.closest(".cut")) follow(event);
      this.handles.children[held]?.focus({ preventScroll: true });
    });
    plot.addEventListener("pointermove", (event) => held !== null && follow(event));
    plot.addEventListener("lostpointercapture", () => (held = null));
  }
}
