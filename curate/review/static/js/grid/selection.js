// Which tiles are selected, and which one the keys are on. The selection outlasts the sheet: it is still there on
// another page of the same list, and after a look at an item.

import { keep, recall } from "../core/session.js";
import { clamp } from "../parts/geometry.js";

export class Selection {
  tiles = [];
  at = 0;
  #anchor = 0;
  /** By key, what `Tile.shown` gave when each was last on screen. */
  #chosen;

  /** `list` names the list that the sheet is a page of. */
  constructor(sheet, list, changed) {
    Object.assign(this, { sheet, list, changed });
    const kept = recall("selection");
    this.#chosen = new Map(kept?.list === list ? kept.chosen : []);
  }

  get current() {
    return this.tiles[this.at];
  }

  get size() {
    return this.#chosen.size;
  }

  get elsewhere() {
    return this.size - this.tiles.filter(({ key }) => this.#chosen.has(key)).length;
  }

  get keys() {
    return [...this.#chosen];
  }

  /** What a command applies to, as it is shown: the selection, or else the tile that the keys are on. */
  get targets() {
    return this.size ? [...this.#chosen.values()] : this.tiles.slice(this.at, this.at + 1).map((tile) => tile.shown);
  }

  /** Take fresh tiles, of which some may have left the filter, and stay on `key` or the next that is left. */
  replace(tiles, key = this.current?.key) {
    const keys = tiles.map((tile) => tile.key);
    const onward = [key, ...this.tiles.slice(this.at).map((tile) => tile.key)];
    this.tiles = tiles;
    this.point(onward.map((own) => keys.indexOf(own)).find((found) => found >= 0) ?? 0);
  }

  /** With `extend`, everything from where the move began is selected. */
  point(index, extend = false) {
    this.current?.element.classList.remove("here");
    const [before, now] = [this.at, clamp(index, 0, Math.max(0, this.tiles.length - 1))];
    const within = (own, end) => own >= Math.min(this.#anchor, end) && own <= Math.max(this.#anchor, end);
    if (extend)
      this.tiles.forEach((tile, own) => (within(own, before) || within(own, now)) && this.#set(tile, within(own, now)));
    else this.#anchor = now;
    this.at = now;
    this.current?.element.classList.add("here");
    this.current?.element.scrollIntoView({ block: "nearest" });
    this.refresh();
  }

  step([x, y], extend) {
    const columns = getComputedStyle(this.sheet).gridTemplateColumns.split(" ").length;
    this.point(this.at + x + y * columns, extend);
  }

  toggle() {
    this.#set(this.current, !this.#chosen.has(this.current.key));
    this.refresh();
  }

  /** Select this page whole, or let it go if it is. */
  toggleAll() {
    const all = this.size - this.elsewhere === this.tiles.length;
    for (const tile of this.tiles) this.#set(tile, !all);
    this.refresh();
  }

  /** `keys` is what the property of that name gave. */
  reset(keys = []) {
    this.#chosen = new Map(keys);
    this.refresh();
  }

  /** After a tile has changed. */
  refresh() {
    for (const tile of this.tiles) {
      tile.element.ariaSelected = `${this.#chosen.has(tile.key)}`;
      if (this.#chosen.has(tile.key)) this.#set(tile, true);
    }
    keep("selection", { list: this.list, chosen: this.keys });
    this.changed();
  }

  #set(tile, selected) {
    if (selected) this.#chosen.set(tile.key, tile.shown);
    else this.#chosen.delete(tile.key);
  }
}
