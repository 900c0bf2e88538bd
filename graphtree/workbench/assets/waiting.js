// What the page says while it waits for Python: the progress of long work, or a banner if no answer can come.

import { button, fill, html, say } from "./dom.js";

const TICK_SECONDS = 0.5;
// A notebook does not tell of a kernel that is busy with a cell.
const SILENT_SECONDS = 10;

export class Waiting {
  #seconds = 0;
  #timer = null;

  constructor(app) {
    this.app = app;
    this.banner = html("div", { class: "banner", role: "alert", hidden: true });
    this.progress = html("div", { class: "progress", hidden: true });
  }

  setBusy(isBusy) {
    clearInterval(this.#timer);
    this.#seconds = 0;
    const tick = () => {
      this.#seconds += TICK_SECONDS;
      this.show();
    };
    if (isBusy) this.#timer = setInterval(tick, 1000 * TICK_SECONDS);
    this.show();
  }

  show() {
    const { app, banner, progress } = this;
    const percent = app.status.progress;
    // This page's own work gets a moment to finish unannounced.
    const isGrowing = Number.isInteger(percent) && (this.#seconds > 0 || !app.isEditing);
    banner.textContent = this.#trouble(isGrowing);
    banner.hidden = !banner.textContent;
    progress.hidden = !banner.hidden || !(isGrowing || this.#seconds);
    const kind = progress.hidden ? "" : isGrowing ? "growing" : app.state ? "working" : "loading";
    if (kind !== progress.dataset.kind) {
      const stop = () => app.link.tell({ type: "cancel" });
      const cancel = kind === "growing" && app.hello.canCancel && button("cancel", say("cancel"), stop);
      const text = kind && say(kind === "growing" ? app.status.task : kind);
      fill(progress, kind && [text, html("progress", { max: 100, "aria-label": text }), cancel]);
      progress.dataset.kind = kind;
      if (cancel && app.isEditing) cancel.focus({ preventScroll: true });
    }
    if (kind === "growing" && percent) progress.querySelector("progress").value = percent;
  }

  #trouble(isGrowing) {
    const { status, isPage } = this.app;
    if (status.isReplaced) return say("replaced");
    if (status.isLost && !isPage) return say("lost_kernel");
    if (status.isLost) return status.saving?.isSaved ? say("lost_saved", status.saving) : say("lost");
    return !isPage && !isGrowing && this.#seconds >= SILENT_SECONDS ? say("waiting") : "";
  }
}
