// Typing a value, with completion. Enter never waits for the completions, and saves the same however late they come.

import { get } from "../core/api.js";
import { fill, focusView, h } from "../core/dom.js";
import { clamp } from "./geometry.js";
import { valueOf } from "./values.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

let made = 0;

export class Editor {
  /**
   * Enter calls `onSave({ field, value, shown })`. `value` may be a promise, and `shown` stands for it meanwhile.
   * `onClose()` follows Enter or Esc.
   */
  constructor({ onSave, onClose }) {
    Object.assign(this, { onSave, onClose, field: null, offer: null, lookup: null });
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
    this.input.value = "";
    this.#show({ options: [], chosen: -1 });
    this.input.value = text;
    this.input.focus();
    this.input.setSelectionRange(...(selection ?? [0, text.length]));
    this.#changed();
  }

  close() {
    if (!this.isOpen) return;
    this.field = this.lookup = null;
    const focused = document.activeElement === this.input;
    this.element.hidden = true;
    if (focused) focusView();
    this.onClose?.();
  }

  #changed() {
    const typed = this.input.value.trim();
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight + 2}px`;
    if (this.field === "text" || (!typed && (this.field === "country" || this.candidates.length)))
      this.#show({ options: typed ? [] : this.candidates, chosen: -1 });
    else this.#expect(get("complete", { field: this.field, typed }));
  }

  #expect(lookup) {
    this.lookup = lookup;
    // A failure is told of when it matters, at Enter.
    lookup.then((offer) => lookup === this.lookup && this.#show(offer)).catch(() => {});
  }

  #show(offer) {
    Object.assign(this, { offer, lookup: null });
    const { options, chosen } = offer;
    const row = (value, index) => {
      const onpointerdown = (event) => {
        event.preventDefault();
        this.#save(value);
      };
      const attributes = { role: "option", id: `${this.list.id}-${index}`, "aria-selected": `${index === chosen}` };
      return h("li", { ...attributes, onpointerdown }, valueOf(this.field, value));
    };
    const advice = this.#advice;
    fill(this.list, options.map(row), advice && h("li.nothing", { role: "presentation" }, advice));
    this.list.children[chosen]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.input.ariaExpanded = `${options.length > 0}`;
    this.input.setAttribute("aria-activedescendant", chosen < 0 ? "" : `${this.list.id}-${chosen}`);
  }

  get #advice() {
    const typed = this.input.value.trim();
    if (this.offer.options.length) return this.field === "country" && this.offer.chosen < 0 && "↓ chooses";
    if (typed && this.field === "country") return "No country is spelt so";
    if (!typed && this.clearable) return "Enter clears it · Esc cancels";
    return "Enter saves · Esc cancels";
  }

  #key(event) {
    if (event.isComposing) return;
    const step = (this.lookup || this.offer.options.length) && STEPS[event.key];
    if (event.key === "Escape") this.close();
    else if (step && this.lookup) this.#expect(this.lookup.then((offer) => stepped(offer, step)));
    else if (step) this.#show(stepped(this.offer, step));
    else if (event.key !== "Enter" || (event.shiftKey && this.field === "text" && !event.repeat)) return;
    else if (!event.repeat) this.#enter();
    event.preventDefault();
  }

  #enter() {
    const { field, lookup, offer } = this;
    const typed = this.input.value;
    // Where no completion is chosen, the store takes the text as it is, or says why not.
    const choice = ({ options, chosen }) => options[chosen] ?? typed;
    if (lookup && typed.trim()) this.#save(lookup.then(choice), typed);
    else if (!lookup && offer.chosen >= 0) this.#save(choice(offer));
    else if (!typed.trim()) this.clearable && this.#save("");
    else if (field !== "country") this.#save(typed);
  }

  #save(value, shown = value) {
    const { field } = this;
    this.close();
    this.onSave({ field, value, shown });
  }
}

const stepped = ({ options, chosen }, step) => ({ options, chosen: clamp(chosen + step, 0, options.length - 1) });
