// One tile of the grid: an image or crop, its value, and what is offered in its place.

import { fill, h } from "../core/dom.js";
import { kindName, percent } from "../core/words.js";
import { cropBox, thumbnail } from "../parts/pictures.js";
import { markedSide, valueOf } from "../parts/values.js";

const UNSURE = 0.8;

/** The least width and the height of a tile's picture, to suit what the sheet mostly holds. */
export function tileShape(tiles) {
  const boxes = tiles
    .filter(({ size }) => size)
    .map(({ size, polygon }) => (polygon ? cropBox(polygon, size) : [0, 0, ...size]));
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  const aspect = median(boxes.map(([left, top, right, bottom]) => (right - left) / (bottom - top || 1))) ?? 3;
  const height = median(boxes.map((box) => box[3] - box[1])) ?? 100;
  if (aspect > 8) return [560, 56];
  if (aspect > 2.8) return [230, 68];
  if (aspect > 1.2) return [200, height > 100 ? 132 : 72];
  return height > 300 ? [200, 260] : [92, 72];
}

export class Tile {
  constructor(data, index, field, [width, height], version) {
    Object.assign(this, data, { field, seen: version, stateSeen: version, selected: false, guess: null });
    this.name = data.region ? `${data.id}#${data.region}` : data.id;
    this.caption = h("figcaption");
    const picture = h(
      ".picture",
      thumbnail(data, Math.round(1.25 * Math.max(width, height)), { polygon: data.polygon }),
    );
    this.element = h(
      "figure.tile",
      { role: "option", id: `tile-${index}`, "data-index": index, "data-item": data.id },
      picture,
      this.caption,
    );
    this.render();
  }

  /** What Enter would write: a run's prediction, the audit's suggestion, or the reader's guess. */
  get offer() {
    const offer = this.predicted || this.finding?.suggested || (this.value === null && this.guess?.value);
    return offer && offer !== this.value && !this.in_regions ? offer : null;
  }

  get wantsGuess() {
    return this.value === null && this.size && !this.offer && !this.in_regions;
  }

  render() {
    const { field, name, offer, value } = this;
    const pieces = offer && this.pieces;
    const prefilled = offer && value === null && !this.typed_country;
    const source = this.predicted
      ? "The run's prediction"
      : this.finding?.suggested
        ? this.finding.reason
        : this.guess && `Read by ${this.guess.model}`;
    const confidence = !this.finding?.suggested && !this.predicted ? this.guess?.confidence : null;
    const offered =
      offer &&
      h(
        "p.offer",
        { title: source },
        pieces ? markedSide(pieces, 1) : valueOf(field, offer),
        confidence != null && h(confidence < UNSURE ? "small.unsure" : "small", percent(confidence)),
      );
    const words =
      !offer &&
      this.failures
        ?.slice(0, 3)
        .map((failure) =>
          h("p.failure", valueOf(field, failure.true || null), " → ", valueOf(field, failure.predicted || null)),
        );
    const flag = this.excluded ? "Excluded" : this.finding && kindName(this.finding.kind);
    fill(
      this.caption,
      !prefilled &&
        !(words && this.in_regions) &&
        h("p.own", { title: value }, pieces ? markedSide(pieces, 0) : valueOf(field, value, this.typed_country)),
      offered,
      words,
      h("p.name", h("span", { title: name }, name), flag && h("b", flag)),
    );
    this.element.classList.toggle("excluded", this.excluded);
    this.element.ariaSelected = `${this.selected}`;
  }

  select(selected) {
    this.selected = selected;
    this.element.ariaSelected = `${selected}`;
  }
}
