// The regions of one level in reading order, each with its text to type into. Rows can be dragged to reorder.

import { focusView, h } from "../core/dom.js";
import { changed, placed, textWithin } from "./regions.js";

export class RegionList {
  element = h("ol.region-list", { "aria-label": "Regions in reading order" });
  #rows = new Map();

  constructor(editor) {
    this.editor = editor;
  }

  /** Rows are kept and moved, never made again, so that a save in the background cannot disturb typing. */
  draw() {
    const { shown, regions, selected } = this.editor;
    const ids = new Set(shown.map(({ id }) => id));
    for (const [id, row] of this.#rows) {
      if (ids.has(id)) continue;
      this.#rows.delete(id);
      row.dirty = false;
      row.element.remove();
    }
    shown.forEach((region, index) => {
      if (!this.#rows.has(region.id)) this.#rows.set(region.id, this.#makeRow(region.id));
      const { element, place, input, dirty } = this.#rows.get(region.id);
      if (this.element.children[index] !== element)
        this.element.insertBefore(element, this.element.children[index] ?? null);
      element.classList.toggle("selected", region.id === selected);
      element.classList.toggle("first", index > 0 && shown[index - 1].parent !== region.parent);
      place.textContent = index + 1;
      input.ariaLabel = `Text of ${region.kind} ${index + 1}`;
      input.tabIndex = region.id === (selected ?? shown[0].id) ? 0 : -1;
      input.placeholder = region.ignore ? "Not scored" : "No text yet";
      element.classList.toggle("ignored", region.ignore);
      const text = textWithin(regions, region);
      if (!dirty && input.value !== text) input.value = text;
    });
  }

  reveal(id) {
    this.#rows.get(id)?.element.scrollIntoView({ block: "nearest" });
  }

  transcribe(id) {
    const input = this.#rows.get(id)?.input;
    input?.focus();
    input?.setSelectionRange(input.value.length, input.value.length);
  }

  #makeRow(id) {
    const { editor } = this;
    const commit = () => {
      if (!row.dirty) return;
      row.dirty = false;
      const text = input.value;
      editor.apply((regions) => changed(regions, id, { text }));
    };
    const onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") {
        row.dirty = false;
        return this.draw();
      }
      const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.shiftKey || event.altKey) return;
      event.preventDefault();
      commit();
      const next = editor.neighbour(step);
      if (next) this.transcribe(next.id);
      else if (event.key === "Enter") focusView();
    };
    const input = h("textarea", { rows: 1, dir: "auto", spellcheck: "false", onkeydown });
    input.addEventListener("input", () => {
      row.dirty = true;
      editor.canvas.echo(input.value);
    });
    input.addEventListener("focus", () => editor.beginTranscribing(id, input.value));
    input.addEventListener("blur", () => {
      editor.canvas.echo(null);
      commit();
    });
    const ondragstart = (event) => {
      this.dragged = id;
      event.dataTransfer.setData("text/plain", "");
      event.dataTransfer.setDragImage(element, 0, 0);
    };
    const place = h("span.place", {
      draggable: "true",
      title: `${id}: drag to reorder`,
      ondragstart,
      onclick: () => editor.select(id),
    });
    const isBelow = (event) => event.clientY > element.getBoundingClientRect().top + element.offsetHeight / 2;
    const element = h("li", { "data-region": id }, place, input);
    element.addEventListener("dragover", (event) => {
      event.preventDefault();
      element.dataset.drop = isBelow(event) ? "below" : "above";
    });
    element.addEventListener("dragleave", () => delete element.dataset.drop);
    element.addEventListener("dragend", () => (this.dragged = null));
    element.addEventListener("drop", (event) => {
      event.preventDefault();
      delete element.dataset.drop;
      const [moving, after] = [this.dragged, isBelow(event)];
      if (moving && moving !== id) editor.apply((regions) => placed(regions, moving, id, after));
    });
    const row = { element, place, input, dirty: false };
    return row;
  }
}
