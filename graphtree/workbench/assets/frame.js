// The frame that a browser or a notebook is given. It shows the first screen or the workbench, and passes on events.

import { App } from "./app.js";
import { fill, html, say, setPhrases } from "./dom.js";
import { Link } from "./link.js";
import { Setup } from "./setup.js";

class Frame {
  #screen = null;
  #app = null;
  // Each start from the first screen is a new run, with a new tree and perhaps another language.
  #run = null;

  constructor(model, root) {
    Object.assign(this, { model, root, isPage: Boolean(model.get("isPage")) });
    this.link = new Link(model, (isBusy) => {
      root.toggleAttribute("data-busy", isBusy);
      this.#screen?.onBusy(isBusy);
    });
    model.on("change:status", this.#onStatus);
    model.on("comm_live_update", this.#onKernelGone);
    (this.isPage ? window : root).addEventListener("keydown", (event) => this.#screen?.onKey(event));
  }

  async start() {
    const hello = await this.link.ask("hello", () => ({ type: "hello" }));
    if (!hello || hello.isLost) return;
    this.#run = hello.run;
    // Until a busy kernel answers, a notebook goes on showing the picture that this attribute hides.
    const { host } = this.root.getRootNode();
    host.hidden = false;
    host.dataset.picture = this.model.get("picture") ?? "";
    this.#speak(hello);
    if (hello.isFirstScreen) return this.#setUp();
    const { root, link, isPage } = this;
    const [onSettings, onClosed] = [() => this.#setUp(), (saving) => this.#close(saving)];
    this.#app = new App({ root, link, hello, isPage, onSettings, onClosed });
    this.#present(this.#app);
  }

  stop() {
    this.link.close();
    this.model.off("change:status", this.#onStatus);
    this.model.off("comm_live_update", this.#onKernelGone);
    this.#screen = null;
  }

  #speak({ phrases, language }) {
    setPhrases(phrases);
    // It chooses the voice of a screen reader, and the shapes of Chinese characters.
    (this.isPage ? document.documentElement : this.root).lang = language;
  }

  #setUp() {
    const [onWords, onClosed] = [(words) => this.#speak(words), () => this.#close(null)];
    const onBack = this.#app && (() => this.start());
    this.#present(new Setup(this.link, { onWords, onBack, onClosed }));
  }

  #present(screen) {
    this.#screen?.onBusy(false);
    this.#screen = screen;
    fill(this.root, screen.element);
    screen.refresh();
  }

  #close(saving) {
    this.stop();
    const saved = saving?.isSaved && html("p", {}, say("saved", saving));
    fill(this.root, html("div", { class: "farewell" }, html("h1", {}, say("closed")), saved));
  }

  #onStatus = () => {
    const status = this.model.get("status");
    if (this.#screen && status.run > this.#run) {
      this.#run = status.run;
      this.start();
    } else this.#screen?.onStatus(status);
  };

  #onKernelGone = () => this.#screen?.onStatus({ isLost: true });
}

// Dark where the text around it is light, which holds for the system's theme and for any notebook's.
function followTheme(host, root) {
  const update = () => {
    if (!host.isConnected) return;
    const [red, green, blue] = getComputedStyle(host)
      .color.match(/[\d.]+/g)
      .map(Number);
    root.classList.toggle("dark", red + green + blue > 384);
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", update);
  // A notebook has no event for a change of theme that all of them share.
  const timer = setInterval(update, 500);
  update();
  return () => {
    system.removeEventListener("change", update);
    clearInterval(timer);
  };
}

// JupyterLab's shortcuts would take the workbench's keys. They keep only those that save, and that run a cell.
function shareKeys(host) {
  const share = ({ key, ctrlKey, metaKey, shiftKey }) => {
    const isNotebooks = key === "Enter" ? shiftKey : key === "s" && (ctrlKey || metaKey);
    host.toggleAttribute("data-lm-suppress-shortcuts", !isNotebooks);
  };
  window.addEventListener("keydown", share, true);
  return () => window.removeEventListener("keydown", share, true);
}

export function render({ model, el }) {
  const host = el.appendChild(html("div", { class: "graphtree-workbench", hidden: true }));
  const root = html("div", { class: "workbench", tabindex: -1 });
  host.attachShadow({ mode: "open" }).append(html("style", {}, STYLE), root);
  const frame = new Frame(model, root);
  const stops = [() => frame.stop(), followTheme(host, root), shareKeys(host)];
  frame.start();
  return () => stops.forEach((stop) => stop());
}

export default { render };
