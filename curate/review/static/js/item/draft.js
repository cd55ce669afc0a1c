// An item's regions as the store has them, and the edits that are on their way there.

import { post } from "../core/api.js";
import { save } from "../core/saving.js";

const PAUSE_MILLISECONDS = 500;

export class Draft {
  #edits = [];
  #sent = 0;
  #timer = null;

  /** `on.change()` follows whatever alters `regions`; `on.saved(change)` and `on.refused()` follow each save. */
  constructor(item, on) {
    Object.assign(this, { id: item.id, regions: item.regions, seen: item.version, on });
  }

  /** `edit` takes a list of regions and returns another. Key presses that come in runs `wait`, to be saved as one. */
  apply(edit, { wait = false } = {}) {
    this.#edits.push(edit);
    this.regions = edit(this.regions);
    this.on.change();
    clearTimeout(this.#timer);
    // The save is announced at once, so that the page never says "Saved" over an edit that is waiting.
    const paused = new Promise((resolve) => {
      this.resume?.();
      this.resume = resolve;
      this.#timer = setTimeout(resolve, wait ? PAUSE_MILLISECONDS : 0);
    });
    const mine = this.#sent + this.#edits.length;
    save(
      () => paused.then(() => (wait && mine < this.#sent + this.#edits.length ? null : this.#send())),
      `the change to the regions of ${this.id}`,
    );
  }

  /** Edits are played again on what the store answered, since saving a line's text may respell its words. */
  async #send() {
    const { length } = this.#edits;
    if (!length) return;
    let answer;
    try {
      answer = await post("regions", { id: this.id, seen: this.seen, regions: this.regions });
    } catch (error) {
      this.#sent += this.#edits.splice(0).length;
      this.on.refused();
      throw error;
    }
    this.#sent += this.#edits.splice(0, length).length;
    this.seen = answer.version;
    this.regions = this.#edits.reduce((regions, edit) => edit(regions), answer.regions);
    this.on.change();
    this.on.saved(answer.change);
  }
}
