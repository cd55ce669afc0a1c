// Which tiles are chosen, and which one the keys are on.

import { clamp } from "../parts/geometry.js";

export class Selection {
  tiles = [];
  at = 0;
  #anchor = 0;

  constructor(sheet, changed) {
    Object.assign(this, { sheet, changed });
  }

  get current() {
    return this.tiles[this.at];
  }

  get selected() {
    return this.tiles.filter((tile) => tile.selected);
  }

  /** What an action applies to: the selection, or else the tile that the keys are on. */
  get targets() {
    return this.selected.length ? this.selected : this.tiles.slice(this.at, this.at + 1);
  }

  /** Take fresh tiles, of which some may have left the filter. Returns whether the targets are still the same items. */
  replace(tiles, name = this.current?.name) {
    const names = (own) => own.map((tile) => tile.name);
    const [targets, selected] = [names(this.targets), names(this.selected)];
    const onward = [name, ...names(this.tiles.slice(this.at))];
    const index = onward.map((own) => names(tiles).indexOf(own)).find((found) => found >= 0);
    this.tiles = tiles;
    for (const tile of tiles) tile.select(selected.includes(tile.name));
    this.point(index ?? 0);
    return names(this.targets).join("\n") === targets.join("\n");
  }

  /** With `extend`, everything from where the move began is selected. */
  point(index, extend = false) {
    if (!this.tiles.length) return;
    this.current?.element.classList.remove("here");
    const [before, now] = [this.at, clamp(index, 0, this.tiles.length - 1)];
    const within = (own, end) => own >= Math.min(this.#anchor, end) && own <= Math.max(this.#anchor, end);
    if (extend)
      this.tiles.forEach((tile, own) => (within(own, before) || within(own, now)) && tile.select(within(own, now)));
    else this.#anchor = now;
    this.at = now;
    this.current.element.classList.add("here");
    this.current.element.scrollIntoView({ block: "nearest" });
    this.sheet.setAttribute("aria-activedescendant", this.current.element.id);
    this.changed();
  }

  step([x, y], extend) {
    const columns = getComputedStyle(this.sheet).gridTemplateColumns.split(" ").length;
    this.point(this.at + x + y * columns, extend);
  }

  toggle() {
    this.current?.select(!this.current.selected);
    this.changed();
  }

  setAll(selected) {
    for (const tile of this.tiles) tile.select(selected);
    this.changed();
  }
}
