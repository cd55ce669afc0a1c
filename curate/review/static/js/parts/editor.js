// Typing a value, with completion. A country is saved only as a code that the typist meant or could see.

import { get } from "../core/api.js";
import { fill, focusView, h } from "../core/dom.js";
import { valueOf } from "./values.js";

let made = 0;

export class Editor {
  /** `onSave(value)` follows Enter; `onClose()` follows that, or Esc. */
  constructor({ onSave, onClose }) {
    Object.assign(this, { onSave, onClose, field: null, options: [], chosen: -1 });
    this.list = h("ul.options", { role: "listbox", id: `options-${made++}`, "aria-label": "Completions" });
    this.input = h("textarea", {
      rows: 1,
      dir: "auto",
      spellcheck: "false",
      autocapitalize: "off",
      role: "combobox",
      "aria-controls": this.list.id,
      oninput: () => this.#changed(),
      onkeydown: (event) => this.#key(event),
    });
    this.element = h(".editor", { hidden: true }, this.input, this.list);
  }

  get isOpen() {
    return this.field !== null;
  }

  /**
   * `selection` is the [start, end] to select in `text`. `candidates` are offered while nothing is typed.
   * Nothing is saved as a value only by deleting a `text` that was there.
   */
  open(field, { text = "", selection, candidates = [] } = {}) {
    Object.assign(this, { field, candidates, clearable: text !== "" });
    this.element.hidden = false;
    this.input.ariaLabel = `New ${field}`;
    this.input.placeholder = field === "country" ? "A country, in any spelling" : `The ${field}`;
    this.input.value = text;
    this.input.focus();
    this.input.setSelectionRange(...(selection ?? [0, text.length]));
    this.#changed();
  }

  close() {
    if (!this.isOpen) return;
    this.field = this.lookup = null;
    if (document.activeElement === this.input) focusView();
    this.element.hidden = true;
    this.onClose?.();
  }

  #changed() {
    const typed = this.input.value.trim();
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight + 2}px`;
    this.chosen = -1;
    if (this.field === "text" || (!typed && (this.field === "country" || this.candidates.length))) {
      this.lookup = null;
      return this.#offer(typed ? [] : this.candidates, -1);
    }
    const lookup = (this.lookup = get("complete", { field: this.field, typed }));
    lookup.then(({ options }) => {
      if (lookup !== this.lookup) return;
      this.lookup = null;
      this.#offer(options, this.field === "country" ? 0 : -1);
    });
  }

  #offer(options, chosen) {
    Object.assign(this, { options, chosen: options.length ? chosen : -1 });
    const row = (value, index) => {
      const onpointerdown = (event) => {
        event.preventDefault();
        this.#save(value);
      };
      const attributes = { role: "option", id: `${this.list.id}-${index}`, "aria-selected": `${index === chosen}` };
      return h("li", { ...attributes, onpointerdown }, valueOf(this.field, value));
    };
    fill(this.list, options.length ? options.map(row) : h("li.nothing", { role: "presentation" }, this.#advice));
    this.list.children[this.chosen]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.input.ariaExpanded = `${options.length > 0}`;
    this.input.setAttribute("aria-activedescendant", this.chosen < 0 ? "" : `${this.list.id}-${chosen}`);
  }

  get #advice() {
    const typed = this.input.value.trim();
    if (typed && this.field === "country") return "No country is spelt so";
    if (!typed && this.clearable) return "Enter clears it · Esc cancels";
    return "Enter saves · Esc cancels";
  }

  #key(event) {
    if (event.isComposing) return;
    const step = this.options.length && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.close();
    else if (step)
      this.#offer(this.options, (Math.max(this.chosen, -step) + step + this.options.length) % this.options.length);
    else if (event.key !== "Enter" || (event.shiftKey && this.field === "text" && !event.repeat)) return;
    else if (!event.repeat) this.#enter();
    event.preventDefault();
  }

  async #enter() {
    const { field, lookup, input } = this;
    if (this.chosen >= 0) return this.#save(this.options[this.chosen]);
    if (!input.value.trim()) return this.clearable && this.#save("");
    if (field !== "country") return this.#save(input.value);
    if (!lookup) return;
    // Enter came before the completions did. Only an answer that leaves no choice can be taken unseen.
    const typed = input.value;
    const { exact, options } = await lookup;
    const only = exact ?? (options.length === 1 && options[0]);
    if (only && this.isOpen && input.value === typed) this.#save(only);
  }

  #save(value) {
    const { field } = this;
    this.close();
    this.onSave(value, field);
  }
}
