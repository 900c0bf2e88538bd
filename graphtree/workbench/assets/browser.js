// In a browser, this stands in for the model that anywidget gives the front end in a notebook.

import { render } from "./frame.js";

class ServerModel {
  #listeners = {};
  #values = { isPage: true, status: {} };
  #timer = null;
  #isClosed = false;

  get(name) {
    return this.#values[name];
  }

  on(event, listener) {
    (this.#listeners[event] ??= new Set()).add(listener);
  }

  off(event, listener) {
    this.#listeners[event].delete(listener);
  }

  async send({ id, message }) {
    if (message.type === "grow") this.watch(150);
    const reply = await this.#fetched("message", { method: "POST", body: JSON.stringify(message) });
    this.#isClosed ||= reply?.isClosed;
    if (!reply || reply.isNewRun) this.#setStatus(reply?.status);
    this.#emit("msg:custom", { id, reply: reply ?? { isLost: true } });
  }

  // By asking, since a browser allows a server only six open streams, whatever the number of tabs.
  watch(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      if (this.#isClosed) return;
      const status = await this.#fetched("status", { signal: AbortSignal.timeout(8000) });
      this.#setStatus(status);
      this.watch(Number.isInteger(status?.progress) ? 200 : 1000);
    }, delay);
  }

  async #fetched(path, options) {
    try {
      const response = await fetch(path, options);
      return response.ok ? await response.json() : null;
    } catch {
      return null;
    }
  }

  // With none, the server is gone.
  #setStatus(status) {
    this.#values.status = status ?? { ...this.#values.status, isLost: true };
    this.#emit("change:status");
  }

  #emit(event, detail) {
    for (const listener of this.#listeners[event] ?? []) listener(detail);
  }
}

const serverModel = new ServerModel();
serverModel.watch(1000);
render({ model: serverModel, el: document.body });
