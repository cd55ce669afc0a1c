// Typing a value. Every view uses this one editor, so the same rules hold in all:
// - it stays with the target that it was opened on, whatever is selected meanwhile;
// - what is typed is kept in the browser at each key, and only Esc or Cancel throws it away;
// - a guess at a country is saved only once it has been seen.
//
// A target is `{ field, text, write(value) }`: the value to start from, and the write that a new one would make.
// It may have `candidates` to offer, and `after(step)`, which follows saving.

import { h } from "../core/dom.js";
import { project } from "../core/session.js";
import { named } from "../parts/values.js";
import { offerBack, save, setDraft } from "../saving/outbox.js";
import { comboOf, isComposing, keycap, REDO, UNDO } from "./commands.js";
import { Completions } from "./completions.js";
import { focusView, refocus, setIdle } from "./focus.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };
const CARET_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End", "Shift+Home", "Ctrl+a"];

export class Editor {
  target = null;
  isOpen = false;
  #next = null;
  #started = "";
  #touched = false;

  /**
   * With `inPlace` it shows the target's text while idle, and typing goes on from its end; ↑ and ↓ go to another line.
   * With `savesOnLeave`, a click elsewhere saves, and typing adds to a text. `onChange()` follows opening, typing and closing.
   */
  constructor(signal, { inPlace = false, savesOnLeave = inPlace, onChange = () => {} } = {}) {
    Object.assign(this, { inPlace, savesOnLeave, onChange });
    this.input = h("textarea", {
      rows: 1,
      dir: "auto",
      spellcheck: "false",
      autocapitalize: "off",
      autocorrect: "off",
      role: !inPlace && "combobox",
      oninput: () => this.#typed(),
      onkeydown: (event) => this.#key(event),
      onpointerdown: () => this.#open(),
    });
    this.completions = new Completions(this.input, (value) => this.submit(value));
    this.countries = h("select", { "aria-label": "All countries", onchange: () => this.#pickCountry() });
    const button = (style, text, key, onclick) => h(`button.${style}`, { onclick }, text, key && keycap(key));
    this.clearButton = button("quiet", "Clear", "", () => this.submit(null));
    const controls = h(
      ".editor-controls",
      // Pressing these must not take the focus, and so close the editor, before the click arrives.
      { onmousedown: (event) => event.target.closest("select") || event.preventDefault() },
      this.completions.element,
      h(
        ".editor-buttons",
        button("primary", "Save", "Enter", () => this.#enter(true)),
        button("", "Cancel", "Escape", () => this.close()),
        this.clearButton,
        this.countries,
      ),
    );
    this.field = h(".editor-field", this.input);
    this.element = h(
      inPlace ? ".editor.in-place" : ".editor",
      { onfocusout: (e) => this.#left(e) },
      this.field,
      controls,
    );
    setIdle(this.element, this.input, true);
    this.input.disabled = true;
    signal.addEventListener("abort", () => this.leave());
  }

  get isChanged() {
    return this.isOpen && this.input.value !== this.#started;
  }

  /** Say what typing is for from now on; null for nothing. Unless `armed`, it opens only by `begin`. */
  aim(target, armed = true) {
    this.#next = [target, armed];
    if (this.isOpen) return;
    this.target = target;
    this.input.disabled = !(target && armed);
    this.input.toggleAttribute("data-armed", !this.input.disabled);
    this.input.ariaLabel = target && (target.label ?? `New ${target.field}`);
    // A stray letter must not replace a whole text, where a click elsewhere would save that.
    this.#fill((this.savesOnLeave && target?.field === "text" && target.text) || "");
    refocus();
  }

  /** Open on a text, with the `[start, end]` of it selected. By default a class is selected whole. */
  begin(text = this.target?.text ?? "", selection) {
    if (!this.target || this.isOpen) return;
    this.#fill(text);
    this.#open();
    this.input.focus({ preventScroll: true });
    this.input.setSelectionRange(...(selection ?? [this.target.field === "text" ? text.length : 0, text.length]));
  }

  /** Save a value for the target, and close. Null clears. */
  submit(value, step = 1) {
    const { target } = this;
    if (!target) return;
    const write = target.write(value);
    this.close();
    save(write);
    target.after?.(step);
  }

  /** Close without losing what was typed: save it, or offer it back. */
  leave() {
    if (!this.isOpen) return;
    const write = this.isChanged && this.target.write(this.#value);
    this.close();
    if (write) (this.savesOnLeave ? save : offerBack)(write);
  }

  close() {
    if (!this.isOpen) return;
    this.isOpen = this.#touched = false;
    setDraft(this, null);
    setIdle(this.element, this.input, true);
    this.completions.clear();
    const hadFocus = this.element.contains(document.activeElement);
    this.aim(...this.#next);
    if (hadFocus) focusView();
    this.onChange();
  }

  get #value() {
    // A text that was only looked at is confirmed exactly as it is stored.
    if (!this.isChanged && this.input.value === this.target.text) return this.target.text || null;
    const typed = this.input.value.trim();
    return this.target.field === "text" ? typed : typed.normalize() || null;
  }

  #fill(text) {
    if (this.input.value !== text) this.input.value = text;
    if (text) this.input.setSelectionRange(text.length, text.length);
    // A text area gives its line breaks back in a form of its own.
    this.#started = this.input.value;
    this.resize();
  }

  #open() {
    if (this.isOpen || !this.target) return;
    const { field, text } = this.target;
    this.isOpen = true;
    this.input.disabled = false;
    setIdle(this.element, this.input, false);
    this.input.placeholder = field === "country" ? "A country, in any spelling" : "";
    this.clearButton.hidden = this.inPlace || !text;
    this.countries.hidden = field !== "country";
    if (field === "country") this.#listCountries();
    this.#refresh();
  }

  #typed() {
    if (!this.isOpen && !this.inPlace && !this.input.value.trim()) return this.#fill("");
    this.#touched = true;
    if (this.isOpen) this.#refresh();
    else this.#open();
    setDraft(this, this.isChanged ? this.target.write(this.#value) : null);
  }

  #refresh() {
    this.resize();
    // The value that was there is no search: offer the others.
    this.completions.update(this.target.field, this.#touched ? this.input.value.trim() : "", this.target.candidates);
    this.onChange();
  }

  resize() {
    if (!this.isOpen && !this.inPlace) return;
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight + 2}px`;
  }

  #key(event) {
    const combo = comboOf(event);
    // Whoever moves the caret is editing, and the Delete that follows is for a character.
    if (this.inPlace && CARET_KEYS.includes(combo)) this.#open();
    if (isComposing(event) || !this.isOpen) return;
    // Once something is typed, these keys are the browser's own, however often they are pressed.
    if (this.#touched && [...UNDO, ...REDO].includes(combo)) return event.stopPropagation();
    if (combo === "Escape") this.close();
    else if (combo === "Enter" || (event.key === "Enter" && this.target.field !== "text"))
      event.repeat || this.#enter();
    else if (STEPS[combo] && this.inPlace) this.#step(STEPS[combo]);
    else if (STEPS[combo] && this.completions.options.length) this.completions.step(STEPS[combo]);
    else return;
    event.preventDefault();
  }

  #step(by) {
    const { target } = this;
    this.leave();
    target.after(by);
  }

  #enter(clicked = false) {
    const { completions, target } = this;
    const typed = this.input.value.trim();
    const isCurrent = completions.answers === typed;
    const { highlighted } = completions;
    if (isCurrent && highlighted !== undefined) {
      if (completions.isSeen || clicked) return this.submit(highlighted);
      this.input.value = named(target.field, highlighted);
      this.#typed();
    } else if (!typed) {
      // An editor that was empty from the start has said nothing.
      if (this.#started) this.submit(this.#value);
      else if (this.inPlace) this.#step(1);
    } else if (target.field !== "country" || !isCurrent) {
      // The store takes an exact spelling only. It refuses any other, which is then offered back.
      this.submit(this.#value);
    }
  }

  #left({ relatedTarget }) {
    // The field is still the active one when it is the whole window that loses the focus.
    const stays = this.element.contains(relatedTarget) || this.element.contains(document.activeElement);
    if (this.savesOnLeave && !stays) this.leave();
  }

  #listCountries() {
    if (!this.countries.length) {
      const byName = Object.entries(project.countries).sort((a, b) => a[1].localeCompare(b[1]));
      this.countries.append(
        ...[["", "All countries…"], ...byName].map(([value, name]) => h("option", { value }, name)),
      );
    }
    this.countries.value = "";
  }

  /** It only fills the field: the arrow keys change a menu's value at each step. */
  #pickCountry() {
    this.input.value = named("country", this.countries.value);
    this.#typed();
  }
}
