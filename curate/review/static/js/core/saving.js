// Writes go one at a time, in the order made. "Saved" shows only once the store has committed every one.

import { warn } from "./alerts.js";
import { busy, post } from "./api.js";
import { keep, recall, reviewer } from "./session.js";
import { capital, count } from "./words.js";

const UNDO_DEPTH = 200;

const indicator = document.getElementById("saving");
let lane = Promise.resolve();
let pending = 0;
let failed = false;
let outcome = "";

/** Resolves to whether `write` succeeded. If not, an alert says why, naming `what` and offering `link`. */
export function save(write, what, link) {
  if (!pending++) failed = false;
  show();
  lane = lane
    .then(write)
    .then(
      () => true,
      (error) => {
        failed = true;
        warn(capital(`${error.conflict ? "conflict: " : ""}${what} was not saved.`), error.message, link);
        return false;
      },
    )
    .finally(() => {
      pending--;
      outcome = failed ? "failed" : "saved";
      show();
    });
  return lane;
}

/** Resolves once all that was asked for so far has been written or refused. */
export const settled = () => lane;

/** A view's own decisions in this tab, so that undo never takes back someone else's. */
export class Undos {
  constructor(name) {
    this.name = `undo ${reviewer.name} ${name}`;
  }

  /**
   * As `save`, where `write` resolves to the `change` that was made and the `numbers` of the findings that it decided.
   * A decision that is refused or changes nothing is a step too: undoing it must not take back the one before.
   */
  save(place, write, what, link) {
    const noting = async () => {
      const step = { place };
      try {
        Object.assign(step, await write());
      } finally {
        this.push(step);
      }
    };
    return save(noting, what, link);
  }

  push(step) {
    keep(this.name, [...recall(this.name, []), step].slice(-UNDO_DEPTH));
  }

  /** Resolves to the step that was taken back, if there was one and it could be. */
  async undo() {
    await settled();
    const steps = recall(this.name, []);
    const step = steps.pop();
    keep(this.name, steps);
    if (!step?.change && !step?.numbers) return step;
    const takeBack = () =>
      post("undo", step).catch((error) => {
        if (!error.answered) this.push(step);
        throw error;
      });
    return (await save(takeBack, "the undo")) ? step : null;
  }
}

function show() {
  const state = busy.requests ? "busy" : pending ? "saving" : outcome;
  indicator.dataset.state = state;
  indicator.textContent = {
    busy: pending ? `Store busy: ${count(pending, "decision")} waiting` : "Store busy",
    saving: "Saving…",
    saved: "Saved",
    failed: "Not saved",
  }[state];
}

busy.addEventListener("change", show);
addEventListener("beforeunload", (event) => {
  // Leaving a region's text saves it.
  document.activeElement?.blur();
  if (pending) event.preventDefault();
});
