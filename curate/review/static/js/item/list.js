// The regions of one level in reading order, with their texts. Rows can be dragged to reorder.

import { fill, h } from "../core/dom.js";
import { doubted } from "../parts/values.js";
import { doubtsOf, readingsOf } from "./readings.js";
import { placed, textWithin } from "./regions.js";

export class RegionList {
  element = h("ol.region-list", { "aria-label": "Regions in reading order" });
  #rows = new Map();
  #dragged = null;

  constructor(editor) {
    this.editor = editor;
  }

  /** Rows are kept and moved, never made again, so that a save in the background cannot spoil a click or a drag. */
  draw() {
    const { shown, page, selected } = this.editor;
    const ids = new Set(shown.map(({ id }) => id));
    for (const [id, row] of this.#rows) {
      if (ids.has(id)) continue;
      this.#rows.delete(id);
      row.element.remove();
    }
    shown.forEach((region, index) => {
      if (!this.#rows.has(region.id)) this.#rows.set(region.id, this.#makeRow(region.id));
      const row = this.#rows.get(region.id);
      const { element } = row;
      if (this.element.children[index] !== element)
        this.element.insertBefore(element, this.element.children[index] ?? null);
      const styles = {
        selected: region.id === selected,
        first: index > 0 && shown[index - 1].parent !== region.parent,
        ignored: region.ignore,
        proposed: region.proposed,
        checked: page.checked.has(region.id),
        flagged: readingsOf(page, region).some(({ kind }) => kind),
      };
      for (const [style, holds] of Object.entries(styles)) element.classList.toggle(style, Boolean(holds));
      row.place.textContent = index + 1;
      const text = textWithin(page.regions, region);
      const doubts = doubtsOf(page, region, text);
      const state = JSON.stringify([text, doubts, region.ignore]);
      if (state !== row.state)
        fill(row.text, text ? doubted(text, doubts) : h("i.dim", region.ignore ? "Not scored" : "No text yet"));
      row.state = state;
    });
  }

  reveal(id) {
    this.#rows.get(id)?.element.scrollIntoView({ block: "nearest" });
  }

  #makeRow(id) {
    const { editor } = this;
    const ondragstart = (event) => {
      this.#dragged = id;
      event.dataTransfer.setData("text/plain", "");
      event.dataTransfer.setDragImage(element, 0, 0);
    };
    const place = h("span.place", {
      draggable: "true",
      title: `${id}: drag to reorder`,
      ondragstart,
      onclick: () => editor.select(id),
    });
    const text = h("span.text", { dir: "auto", onclick: () => editor.transcribe(id) });
    const isBelow = (event) => event.clientY > element.getBoundingClientRect().top + element.offsetHeight / 2;
    const element = h("li", { "data-region": id }, place, text);
    element.addEventListener("dragover", (event) => {
      event.preventDefault();
      element.dataset.drop = isBelow(event) ? "below" : "above";
    });
    element.addEventListener("dragleave", () => delete element.dataset.drop);
    element.addEventListener("dragend", () => (this.#dragged = null));
    element.addEventListener("drop", (event) => {
      event.preventDefault();
      delete element.dataset.drop;
      const [moving, after] = [this.#dragged, isBelow(event)];
      if (moving && moving !== id) editor.apply((regions) => placed(regions, moving, id, after), "reordering", moving);
    });
    return { element, place, text };
  }
}
