// The region editor: which level and region are chosen, and the keys. The canvas and the list both show it.

import { fill, focusView, h } from "../core/dom.js";
import { ARROWS, arrows, keyButton } from "../core/keys.js";
import { bounds, clipped } from "../parts/geometry.js";
import { Canvas } from "./canvas.js";
import { RegionList } from "./list.js";
import { added, changed, freshId, moved, placed, removed, resized } from "./regions.js";

const LEVELS = { block: "Blocks", line: "Lines", word: "Words", glyph: "Characters", object: "Objects" };
const NUDGE_PIXELS = 2;

export class RegionEditor {
  draft = null;
  level = "line";
  selected = null;
  drawing = false;

  /** `onSelect(id)` follows each change of the selection. */
  constructor(stage, onSelect) {
    Object.assign(this, { stage, onSelect, canvas: new Canvas(stage, this), list: new RegionList(this) });
    this.levels = h(".segments", { role: "group", "aria-label": "Level" });
    this.advice = h("p.advice");
    this.bindings = this.#bindings();
    const [draw, remove] = ["d", "Delete"].map((key) => this.bindings.find(({ keys }) => keys[0] === key));
    this.buttons = [keyButton(draw), keyButton(remove, "quiet")];
    this.element = h(
      "aside.regions",
      h("header", this.levels),
      this.advice,
      this.list.element,
      h(".actions", this.buttons),
    );
  }

  get regions() {
    return this.draft?.regions ?? [];
  }

  get shown() {
    return this.regions.filter(({ kind }) => kind === this.level);
  }

  get chosen() {
    return this.regions.find(({ id }) => id === this.selected);
  }

  open(draft, selected) {
    const first = !this.draft;
    Object.assign(this, { draft, selected });
    const kinds = new Set(this.regions.map(({ kind }) => kind));
    if (this.chosen) this.level = this.chosen.kind;
    else if (first) this.level = ["line", "word", "object", "block", "glyph"].find((kind) => kinds.has(kind)) ?? "line";
    this.draw();
    this.list.reveal(selected);
  }

  draw() {
    if (!this.chosen) this.selected = null;
    const tab = ([kind, title]) => {
      const { length } = this.regions.filter((region) => region.kind === kind);
      const pressed = `${kind === this.level}`;
      return (
        (length || kind !== "object") &&
        h(
          "button",
          { "aria-pressed": pressed, onclick: () => this.#setLevel(kind) },
          title,
          length > 0 && h("small", `${length}`),
        )
      );
    };
    fill(this.levels, Object.entries(LEVELS).map(tab));
    this.advice.textContent = this.shown.length
      ? ""
      : `No ${LEVELS[this.level].toLowerCase()} yet. Press D and drag on the image to draw one, or N to place one with the keys.`;
    this.buttons[0].ariaPressed = `${this.drawing}`;
    this.buttons[1].disabled = !this.selected;
    this.canvas.draw();
    this.list.draw();
  }

  select(id) {
    if (id === this.selected) return;
    this.selected = id;
    const polygon = this.chosen?.polygon;
    this.stage.subject = polygon?.length ? bounds(polygon) : null;
    if (this.stage.subject) this.stage.reveal(this.stage.subject);
    this.draw();
    this.list.reveal(id);
    this.onSelect(id);
  }

  beginTranscribing(id, text) {
    this.select(id);
    // While regions are being drawn, the page must keep still.
    if (this.chosen.polygon.length && !this.drawing) this.stage.makeLegible(bounds(this.chosen.polygon));
    this.canvas.echo(text);
  }

  neighbour(step) {
    const { shown } = this;
    return this.selected
      ? shown[shown.findIndex(({ id }) => id === this.selected) + step]
      : shown.at(step > 0 ? 0 : -1);
  }

  apply(edit, options) {
    this.draft.apply(edit, options);
  }

  add(box, transcribe = true) {
    const [id, kind] = [freshId(this.level), this.level];
    this.apply((regions) => added(regions, id, kind, box));
    this.select(id);
    if (transcribe && kind !== "block") this.list.transcribe(id);
  }

  /** Whether there was anything to leave. */
  escape() {
    const [drawing, selected] = [this.drawing, this.selected];
    this.drawing = false;
    if (!drawing) this.select(null);
    this.draw();
    return drawing || selected !== null;
  }

  #setLevel(kind) {
    focusView();
    this.level = kind;
    this.select(null);
    this.draw();
  }

  /** A new region just after the chosen one and of its size, or else in the middle. */
  #addByKey() {
    const { size } = this.stage;
    if (!size) return;
    let box = [0.25, 0.42, 0.75, 0.58].map((share, side) => share * size[side % 2]);
    if (this.chosen?.polygon.length) {
      const own = bounds(this.chosen.polygon);
      const axis = ["word", "glyph"].includes(this.level) ? 0 : 1;
      const shift = Math.min(own[axis + 2] - own[axis], size[axis] - own[axis + 2]);
      box = own.map((value, side) => value + (side % 2 === axis ? shift : 0));
    }
    this.add(clipped(box, size).map(Math.round), false);
  }

  #nudge({ key, altKey }) {
    const { chosen, selected: id } = this;
    if (!chosen?.polygon.length) return;
    const [x, y] = ARROWS[key].map((step) => step * Math.max(1, Math.round(NUDGE_PIXELS / this.stage.scale)));
    const [left, top, right, bottom] = bounds(chosen.polygon);
    const box = [left, top, Math.max(left + 1, right + x), Math.max(top + 1, bottom + y)];
    this.apply((regions) => (altKey ? resized(regions, id, box) : moved(regions, id, [x, y])), { wait: true });
  }

  #reorder(step) {
    const [own, other] = [this.chosen, this.neighbour(step)];
    if (!own || !other) return;
    // At the edge of its block or line, a region first crosses into the next.
    const after = step > 0 === (other.parent === own.parent);
    this.apply((regions) => placed(regions, own.id, other.id, after), { wait: true });
    this.list.reveal(own.id);
  }

  #remove() {
    const [id, next] = [this.selected, this.neighbour(1) ?? this.neighbour(-1)];
    if (!id) return;
    this.apply((regions) => removed(regions, id));
    this.select(next?.id ?? null);
  }

  #bindings() {
    const step = ({ key }) => this.select(this.neighbour(ARROWS[key][1])?.id ?? this.selected);
    const level = ({ key }) => {
      const kinds = Object.keys(LEVELS).slice(0, this.levels.childElementCount);
      this.#setLevel(kinds[kinds.indexOf(this.level) + ARROWS[key][0]] ?? this.level);
    };
    const toggleDrawing = () => {
      this.drawing = !this.drawing;
      this.draw();
    };
    const toggleIgnored = () => {
      const { id, ignore } = this.chosen ?? {};
      if (id) this.apply((regions) => changed(regions, id, { ignore: !ignore }));
    };
    return [
      { keys: ["ArrowUp", "ArrowDown"], does: "Select the region before, or after", repeats: true, run: step },
      { keys: ["ArrowLeft", "ArrowRight"], does: "Work on blocks, lines, words or characters", run: level },
      {
        keys: ["Enter"],
        does: "Transcribe; Enter again saves and goes to the next",
        run: () => this.list.transcribe(this.selected ?? this.shown[0]?.id),
      },
      {
        keys: ["d"],
        label: "Draw",
        does: "Draw by dragging; so does Shift with a drag",
        run: toggleDrawing,
      },
      { keys: ["n"], does: "Add a region after this one", run: () => this.#addByKey() },
      {
        keys: arrows("Shift+"),
        shown: ["Shift+arrows"],
        does: "Move it",
        repeats: true,
        run: (event) => this.#nudge(event),
      },
      {
        keys: arrows("Alt+Shift+"),
        shown: ["Alt+Shift+arrows"],
        does: "Resize it",
        repeats: true,
        run: (event) => this.#nudge(event),
      },
      {
        keys: ["Alt+ArrowUp", "Alt+ArrowDown"],
        does: "Read it earlier, or later",
        repeats: true,
        run: ({ key }) => this.#reorder(ARROWS[key][1]),
      },
      { keys: ["i"], does: "Leave it out of scoring, or take it in", run: toggleIgnored },
      { keys: ["Delete"], label: "Delete", does: "Delete it, with what is inside", run: () => this.#remove() },
    ];
  }
}
