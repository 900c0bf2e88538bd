// Building elements. Every child that is not an element is set as text, so users' text stays text.

// How far each key moves a slider.
export const SLIDER_STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

const phrases = {};

export function setPhrases(given) {
  Object.assign(phrases, given);
}

export function say(key, names = {}) {
  return phrases[key].replace(/\{(\w+)\}/g, (_, name) => names[name]);
}

function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && typeof value === "boolean") element.setAttribute(name, String(value));
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(2).filter((child) => child || child === 0);
}

export function html(tag, attributes = {}, ...children) {
  return built(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// A button that is off keeps the focus and its tip, which a disabled one would lose.
export function button(key, text, onclick, attributes = {}) {
  const onPress = (event) => element.getAttribute("aria-disabled") !== "true" && onclick(element, event);
  const element = html("button", { type: "button", "data-key": key, onclick: onPress, ...attributes }, text);
  return element;
}

// Replaces an element's children. The focus goes to the new child with the same `data-key`, or else stays near.
export function fill(element, ...children) {
  const focused = element.getRootNode().activeElement;
  const hadFocus = focused !== element && element.contains(focused);
  element.replaceChildren(...present(children));
  if (!hadFocus) return;
  const controls = [...element.querySelectorAll("[data-key]")];
  const heir = controls.find((control) => control.dataset.key === focused.dataset.key) ?? controls[0];
  (heir ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
}

// A list that is one stop for Tab: up and down move the focus among its items, and `onMove` hears of it.
export function walkable(list, selector, onMove) {
  list.addEventListener("keydown", (event) => {
    const items = [...list.querySelectorAll(selector)];
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -8, PageDown: 8, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || !items.length || event.target.matches("input")) return;
    event.preventDefault();
    const next =
      items[Math.min(Math.max(items.indexOf(event.target.closest(selector)) + steps[event.key], 0), items.length - 1)];
    next.focus();
    onMove?.(next);
  });
  list.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    for (const item of list.querySelectorAll(`${selector}[tabindex="0"]`)) item.tabIndex = -1;
    target.tabIndex = 0;
  });
  return list;
}

// Within its own scrolling list. `scrollIntoView` would also move a notebook's page.
export function scrollWithin(list, item, above = 0) {
  if (!item) return;
  const [inner, outer] = [item, list].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(inner.top - outer.top - above, 0) || Math.max(inner.bottom - outer.bottom, 0);
}

// `parts` are colours, each with its share.
export function bar(parts, width = 1) {
  const pieces = parts.map(([colour, share]) => html("i", { style: `background:${colour};flex:${share * 1000}` }));
  return html("span", { class: "bar" }, html("span", { style: `width:${100 * width}%` }, pieces));
}

export function matching(items, query) {
  const words = query.toLowerCase().split(/\s+/);
  return items.filter((item) => words.every((word) => item.name.toLowerCase().includes(word)));
}

// A panel under or over `control`, inside `frame`.
export function placeBeside(panel, control, frame) {
  const [own, near, room] = [panel, control, frame].map((element) => element.getBoundingClientRect());
  const top = near.bottom + own.height + 12 < room.bottom ? near.bottom + 6 : near.top - own.height - 6;
  panel.style.left = `${Math.max(Math.min(near.left, room.right - own.width - 10) - room.left, 8)}px`;
  panel.style.top = `${Math.max(top - room.top, 4)}px`;
}
