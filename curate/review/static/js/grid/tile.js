// One tile of the grid: an image or crop, its value, and what is offered in its place.

import { fill, h } from "../core/dom.js";
import { kindName, percent } from "../core/words.js";
import { cropBox, thumbnail } from "../parts/pictures.js";
import { bothValues, valueOf } from "../parts/values.js";
import { TRUTH } from "./toolbar.js";

const UNSURE = 0.8;
const WORDS_SHOWN = 3;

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
  guess = null;
  #edits = {};

  constructor(data, index, field, [width, height]) {
    Object.assign(this, { data, field, key: data.region ? `${data.id}#${data.region}` : data.id });
    this.caption = h("figcaption");
    const picture = thumbnail(data, Math.round(1.25 * Math.max(width, height)), { polygon: data.polygon });
    this.element = h(
      "figure.tile",
      { role: "option", "data-index": index, "data-item": data.id, "data-region": data.region },
      h(".picture", picture),
      h("span.tick", { title: "Select" }),
      this.caption,
    );
    this.render();
  }

  get value() {
    return this.#edits.value ? this.#edits.value.value : this.data.value;
  }

  /** What Enter would write: a run's prediction, the audit's suggestion, or the reader's guess. */
  get offer() {
    const { predicted, failed, finding, in_regions: inRegions } = this.data;
    const offer = failed ? predicted : finding?.suggested || (this.value === null && this.guess?.value);
    return offer && offer !== this.value && !inRegions && !this.#edits.value ? offer : null;
  }

  /** All that a command needs to know of it. */
  get shown() {
    const { id, region, name, in_regions: inRegions, excluded } = this.data;
    const { key, value, offer } = this;
    const state = this.#edits.state;
    return { key, id, region, name, inRegions, value, offer, excluded: state ? state.value !== null : excluded };
  }

  get wantsGuess() {
    return this.value === null && this.data.size && !this.offer && !this.data.in_regions && !this.data.failed;
  }

  /** Show the reviewer's own latest edits of its `value` and `state`, if any. Returns whether that changed anything. */
  overlay(edits) {
    if (JSON.stringify(edits) === JSON.stringify(this.#edits)) return false;
    this.#edits = edits;
    this.render();
    return true;
  }

  render() {
    const { data, key, shown } = this;
    const own = Object.values(this.#edits).filter(Boolean);
    const flag = shown.excluded ? "Excluded" : !this.#edits.value && data.finding && kindName(data.finding.kind);
    fill(
      this.caption,
      data.failed && !this.#edits.value ? this.#comparison() : this.#values(),
      h("p.name", h("span", { title: key }, data.id, data.name && ` · ${data.name}`), flag && h("b", flag)),
    );
    this.element.classList.toggle("excluded", shown.excluded);
    this.element.classList.toggle(
      "unsaved",
      own.some(({ waiting }) => waiting),
    );
    this.element.classList.toggle("written", own.length > 0 && !own.some(({ waiting }) => waiting));
  }

  #values() {
    const { data, field, offer, value, guess } = this;
    const typed = !this.#edits.value && data.typed_country;
    const [stored, offered] =
      offer && value ? bothValues(field, value, offer) : [valueOf(field, value, typed), valueOf(field, offer)];
    const guessed = !data.finding?.suggested && guess;
    const confidence = guessed?.confidence != null && guessed.confidence;
    return [
      (!offer || value !== null || typed) && h("p.own", { title: value }, stored),
      offer &&
        h(
          "p.offer",
          { title: guessed ? `Read by ${guessed.model}` : data.finding.reason },
          offered,
          confidence !== false && h(confidence < UNSURE ? "small.unsure" : "small", percent(confidence)),
        ),
    ];
  }

  /** The truth and a run's prediction, each named, and the words that failed if a text has more. */
  #comparison() {
    const { field, value, data } = this;
    const row = (style, label, shown) => h(`p.compared.compared-value.${style}`, h("span.dim", label), shown);
    const word = (own) => h("span.word", own.true || "∅", " → ", own.predicted || "∅");
    const { words } = data;
    const listed =
      words.length > 0 &&
      words[0].true !== value &&
      h(
        "p.failure",
        words.slice(0, WORDS_SHOWN).map(word),
        words.length > WORDS_SHOWN && `+${words.length - WORDS_SHOWN}`,
      );
    if (data.in_regions) return listed || this.#values();
    if (data.predicted === null && !TRUTH.includes(field)) return this.#values();
    const [stored, predicted] = bothValues(field, value, data.predicted);
    return [row("own", "Truth", stored), row("offer", "Run", predicted), listed];
  }
}
