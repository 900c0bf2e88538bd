// The offline page's list of leaves, which can be ranked and searched.

// More would be slow to draw, and a search finds the rest.
const MOST_LISTED = 300;

export function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// `orders` has, for each option of the panel's menu, the leaves as positions among the nodes.
// `entryOf` gives a position's id, colour, heading, figures and rule.
export function leafList(panel, { orders, entryOf, count, words, onPick }) {
  const [search, menu, list, status] = ["input", "select", "ol", "p"].map((tag) => panel.querySelector(tag));

  // "#12" finds that node, even a decision. Other words must all stand in a leaf's heading or rule.
  function matching() {
    const query = search.value.trim().toLowerCase();
    if (/^#\d+$/.test(query)) return [...Array(count).keys()].filter((at) => `#${entryOf(at).id}` === query);
    return orders[menu.selectedIndex].filter((at) => {
      const { heading, rule } = entryOf(at);
      const text = `${heading} ${rule}`.toLowerCase();
      return query.split(/\s+/).every((word) => text.includes(word));
    });
  }

  function itemOf(position) {
    const { colour, heading, figures, rule } = entryOf(position);
    const button = document.createElement("button");
    button.append(withText("b", heading), withText("span", figures), withText("small", rule));
    button.style.borderLeftColor = colour;
    button.value = position;
    button.onclick = () => onPick(position);
    const item = document.createElement("li");
    item.append(button);
    return item;
  }

  function refresh() {
    const found = matching();
    list.replaceChildren(...found.slice(0, MOST_LISTED).map(itemOf));
    list.scrollTop = 0;
    const more = found.length > MOST_LISTED ? words.more.replace("{n}", found.length - MOST_LISTED) : "";
    status.textContent = found.length ? more : words.none;
  }

  search.oninput = refresh;
  menu.onchange = refresh;
  panel.onkeydown = (event) => {
    const stops = [search, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && event.target === search) stops[1]?.click();
    if (!step || event.target === menu) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  };

  return {
    open() {
      refresh();
      search.focus();
    },
    mark(position) {
      for (const button of list.querySelectorAll("button")) button.ariaCurrent = button.value === `${position}`;
    },
  };
}
