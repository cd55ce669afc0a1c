// The list of values under an editor, and which of them Enter would take.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { clamp } from "../parts/geometry.js";
import { valueOf } from "../parts/values.js";

/** A guess that has been highlighted for less than this was not read before Enter was pressed. */
const SEEN_MILLISECONDS = 250;

let made = 0;

export class Completions {
  element = h("ul.options", { role: "listbox", id: `options-${made++}`, "aria-label": "Completions" });
  /** Null stands for "no country". */
  options = [];
  /** The text that the options are for, once the server has answered. */
  answers = null;
  /** Whether the highlighted option is what was typed, or chosen, or has been on screen long enough to be read. */
  isSeen = false;
  #at = -1;
  #asked = 0;
  #timer = null;

  constructor(input, onPick) {
    Object.assign(this, { input, onPick });
    input.setAttribute("aria-controls", this.element.id);
  }

  /** Undefined if there is none. */
  get highlighted() {
    return this.options[this.#at];
  }

  /** `candidates` lead while nothing is typed. */
  async update(field, typed, candidates = []) {
    const turn = ++this.#asked;
    this.field = field;
    this.answers = null;
    this.element.ariaBusy = "true";
    const none = { options: [], chosen: -1 };
    const answer = field === "text" ? none : await get("complete", { field, typed }).catch(() => null);
    if (turn !== this.#asked) return;
    const { options, chosen, exact } = answer ?? none;
    const before = this.highlighted;
    this.answers = answer && typed;
    this.options = typed ? options : [...new Set([...candidates, ...options])];
    this.#at = chosen;
    if (exact || this.highlighted !== before) this.#see(Boolean(exact));
    this.#draw(typed && answer && field === "country" && !options.length && "No country matches");
  }

  clear() {
    this.#asked++;
    Object.assign(this, { options: [], answers: null });
    this.#at = -1;
    this.#draw();
  }

  step(by) {
    // An answer that is on its way would replace the list that was chosen from.
    this.#asked++;
    this.answers = this.input.value.trim();
    this.#at = clamp(this.#at + by, 0, this.options.length - 1);
    this.#see(true);
    this.#draw();
  }

  #see(seen) {
    clearTimeout(this.#timer);
    this.isSeen = seen;
    this.element.toggleAttribute("data-seen", seen);
    if (!seen) this.#timer = setTimeout(() => this.#see(true), SEEN_MILLISECONDS);
  }

  #draw(remark) {
    const { element, input, field } = this;
    element.ariaBusy = null;
    const row = (value, index) =>
      h(
        "li",
        {
          role: "option",
          id: `${element.id}-${index}`,
          "aria-selected": `${index === this.#at}`,
          onclick: () => this.onPick(value),
        },
        valueOf(field, value),
      );
    fill(element, this.options.map(row), remark && h("li.nothing", { role: "presentation" }, remark));
    element.children[this.#at]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    input.ariaExpanded = `${this.options.length > 0}`;
    input.setAttribute("aria-activedescendant", this.#at < 0 ? "" : `${element.id}-${this.#at}`);
  }
}
