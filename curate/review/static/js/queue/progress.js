// How far the review has come, and whether it is still finding real faults.

import { get, pause } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { number, percent } from "../core/words.js";

const RECENT = 50;
const ENOUGH = 20;
const STOP_BELOW = 0.2;
const PAUSE_MILLISECONDS = 500;

export class Progress {
  element = h("section.block.progress");
  #asking = false;
  #stale = false;

  /** `counted(counts)` follows each count. */
  constructor(scope, counted) {
    Object.assign(this, { scope, counted });
  }

  /** Counting looks at every finding, so a burst of decisions shares a few counts. */
  async refresh() {
    this.#stale = true;
    if (this.#asking) return;
    this.#asking = true;
    while (this.#stale && this.element.isConnected) {
      this.#stale = false;
      await get("progress", this.scope).then(
        (counts) => {
          if (!this.element.isConnected) return;
          this.#show(counts);
          this.counted(counts);
        },
        () => {},
      );
      await pause(PAUSE_MILLISECONDS);
    }
    this.#asking = false;
  }

  #show({ open, decided, expected, recent }) {
    const real = recent.filter(Boolean).length;
    const marks = Array.from({ length: RECENT }, (_, at) =>
      h(at >= recent.length ? "i" : recent[at] ? "i.real" : "i.false"),
    );
    const fading = open > 0 && recent.length >= ENOUGH && real / recent.length < STOP_BELOW;
    fill(
      this.element,
      h("p.tally", h("b", { "data-count": open }, number(open)), " left", h("span.dim", `${number(decided)} decided`)),
      h("progress", { max: open + decided || 1, value: decided, "aria-label": "Decided" }),
      this.scope.queue === "findings" && [
        h(
          "p.share",
          recent.length
            ? [h("b", percent(real / recent.length)), ` of the last ${recent.length} were real`]
            : h("span.dim", "No decisions yet"),
        ),
        h(".marks", { "aria-hidden": "true" }, marks),
        open > 0 &&
          h(
            "p.dim",
            fading
              ? "Few findings are real errors now, so you can stop here."
              : `About ${number(Math.round(expected))} of the rest should be real.`,
          ),
      ],
    );
  }
}
