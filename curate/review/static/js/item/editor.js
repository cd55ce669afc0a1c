// The region editor: which level and region are selected, and the commands. The canvas, the list and the
// proofreader all show it.

import { fill, h } from "../core/dom.js";
import { ARROWS, arrows, commandButton, EDIT, refreshButtons } from "../input/commands.js";
import { focusView } from "../input/focus.js";
import { bounds, clipped } from "../parts/geometry.js";
import { Canvas } from "./canvas.js";
import { RegionList } from "./list.js";
import { Proofreader } from "./proofreader.js";
import { readerPanel } from "./reader.js";
import { added, changed, freshId, moved, placed, removed, resized } from "./regions.js";

const LEVELS = { block: "Blocks", line: "Lines", word: "Words", glyph: "Characters", object: "Objects" };
const NUDGE_PIXELS = 2;

export class RegionEditor {
  page = null;
  level = "line";
  selected = null;
  drawing = false;

  /** `onSelect(id)` follows each change of the selection. `turn(by, typing)` goes to another item. */
  constructor(stage, signal, { onSelect, turn }) {
    Object.assign(this, { stage, onSelect, turn, canvas: new Canvas(stage, this), list: new RegionList(this) });
    this.proofreader = new Proofreader(this, signal);
    this.reader = readerPanel(this, signal);
    this.tabs = Object.entries(LEVELS).map(([kind, title]) =>
      h("button", { "data-level": kind, onclick: () => this.#setLevel(kind) }, title, h("small")),
    );
    this.advice = h("p.advice");
    this.tally = h("p.dim.checked-count");
    const { draw, earlier, later, ignore, remove, ...others } = this.#commands();
    this.commands = [
      ...Object.values(others),
      this.proofreader.take,
      this.reader.command,
      draw,
      earlier,
      later,
      ignore,
      remove,
    ];
    this.drawButton = commandButton(draw);
    this.element = h(
      "aside.regions",
      h("header", h(".segments", { role: "group", "aria-label": "Level" }, this.tabs), this.reader.element, this.tally),
      this.advice,
      this.list.element,
      h(
        ".actions",
        this.drawButton,
        [earlier, later, ignore, remove].map((command) => commandButton(command, "quiet")),
      ),
    );
  }

  get regions() {
    return this.page?.regions ?? [];
  }

  get shown() {
    return this.regions.filter(({ kind }) => kind === this.level);
  }

  get chosen() {
    return this.regions.find(({ id }) => id === this.selected);
  }

  /** What the proofreader shows. */
  get current() {
    return this.chosen ?? this.page.wholeLine;
  }

  /** On a piece of mail with no regions, a block is what is worth drawing: it marks the destination address. */
  open(page, selected, isMail) {
    Object.assign(this, { page, isMail });
    const kinds = new Set(this.regions.map(({ kind }) => kind));
    this.level =
      ["line", "word", "object", "block", "glyph"].find((kind) => kinds.has(kind)) ?? (isMail ? "block" : "line");
    this.draw();
    this.select(selected ?? (isMail ? null : this.shown[0]?.id) ?? null);
  }

  draw() {
    const { shown, level, page } = this;
    if (this.selected && !this.chosen) return this.select(null);
    for (const tab of this.tabs) {
      const { length } = this.regions.filter(({ kind }) => kind === tab.dataset.level);
      tab.hidden = !length && tab.dataset.level === "object";
      tab.ariaPressed = `${tab.dataset.level === level}`;
      tab.lastChild.textContent = length || "";
    }
    const purpose =
      this.isMail && level === "block" ? " A block around the destination address tells curate where to read." : "";
    fill(
      this.advice,
      !shown.length && `No ${LEVELS[level].toLowerCase()} yet. Press Draw, and drag on the image.${purpose}`,
    );
    const checked = shown.filter(({ id }) => page.checked.has(id)).length;
    fill(this.tally, shown.length > 0 && level !== "block" && `${checked} of ${shown.length} checked`);
    this.drawButton.ariaPressed = `${this.drawing}`;
    this.canvas.draw();
    this.list.draw();
    this.reader.draw();
    this.proofreader.draw();
    refreshButtons(this.element);
  }

  select(id) {
    const region = this.regions.find((own) => own.id === id);
    this.selected = region?.id ?? null;
    this.level = region?.kind ?? this.level;
    this.stage.subject = region?.polygon.length ? bounds(region.polygon) : null;
    // While regions are being drawn, the page must keep still.
    if (this.stage.subject && !this.drawing) this.stage.reveal(this.stage.subject);
    this.onSelect(this.selected);
    this.draw();
    this.list.reveal(id);
  }

  transcribe(id) {
    this.select(id);
    if (this.stage.subject && !this.drawing) this.stage.makeLegible(this.stage.subject);
    this.proofreader.begin();
  }

  /** Select the region before or after one; with `typing`, go on typing there. */
  step(by, from = this.chosen, typing = false) {
    if (this.page.wholeLine) return this.turn(by, typing);
    const next = this.#neighbour(by, from);
    if (next && typing && !this.drawing) this.transcribe(next.id);
    else if (next && !typing) this.select(next.id);
  }

  /** As `Page.change`, for the region with this id. */
  apply(edit, verb, id = this.selected, merge = false) {
    const region = [...this.regions, ...edit(this.regions)].find((own) => own.id === id);
    if (region) this.page.change(edit, verb, region, merge);
  }

  add(box) {
    const [id, kind] = [freshId(this.level), this.level];
    this.apply((regions) => added(regions, id, kind, box), "drawing", id);
    this.select(id);
  }

  /** Whether there was anything to leave. */
  escape() {
    const [drawing, selected] = [this.drawing, this.selected];
    this.drawing = false;
    this.select(drawing ? selected : null);
    return drawing || selected !== null;
  }

  #neighbour(by, from = this.chosen) {
    const { shown } = this;
    return from ? shown[shown.findIndex(({ id }) => id === from.id) + by] : shown.at(by > 0 ? 0 : -1);
  }

  #setLevel(kind) {
    this.level = kind;
    this.select(null);
    focusView();
  }

  /** A new region just after the selected one and of its size, or else in the middle. */
  #addByKey() {
    const { size } = this.stage;
    let box = [0.25, 0.42, 0.75, 0.58].map((share, side) => share * size[side % 2]);
    if (this.chosen?.polygon.length) {
      const own = bounds(this.chosen.polygon);
      const axis = ["word", "glyph"].includes(this.level) ? 0 : 1;
      const shift = Math.min(own[axis + 2] - own[axis], size[axis] - own[axis + 2]);
      box = own.map((value, side) => value + (side % 2 === axis ? shift : 0));
    }
    this.add(clipped(box, size).map(Math.round));
  }

  #nudge({ key, altKey }) {
    const { chosen, selected: id, stage } = this;
    const [x, y] = ARROWS[key].map((step) => step * Math.max(1, Math.round(NUDGE_PIXELS / stage.scale)));
    const [left, top, right, bottom] = bounds(chosen.polygon);
    const [width, height] = stage.size;
    const box = [
      left,
      top,
      Math.max(left + 1, Math.min(right + x, width)),
      Math.max(top + 1, Math.min(bottom + y, height)),
    ];
    if (altKey) this.apply((regions) => resized(regions, id, box), "resizing", id, true);
    else this.apply((regions) => moved(regions, id, [x, y], stage.size), "moving", id, true);
  }

  #reorder(by) {
    const [own, other] = [this.chosen, this.#neighbour(by)];
    // At the edge of its block or line, a region first crosses into the next.
    const after = by > 0 === (other.parent === own.parent);
    this.apply((regions) => placed(regions, own.id, other.id, after), "reordering", own.id, true);
    this.list.reveal(own.id);
  }

  #remove() {
    const [id, next] = [this.selected, this.#neighbour(1) ?? this.#neighbour(-1)];
    this.apply((regions) => removed(regions, id), "deleting");
    this.select(next?.id ?? null);
  }

  #commands() {
    const hasImage = () => Boolean(this.stage.size);
    const isChosen = () => Boolean(this.chosen);
    const nudge = (prefix, does) => ({
      keys: arrows(prefix),
      shown: [`${prefix}arrows`],
      does,
      repeats: true,
      enabled: () => hasImage() && this.chosen?.polygon.length > 0,
      run: (event) => this.#nudge(event),
    });
    const reorder = (by, key, label) => ({
      keys: [`Alt+${key}`],
      label,
      does: `Read it ${label.toLowerCase()}`,
      repeats: true,
      enabled: () => isChosen() && Boolean(this.#neighbour(by)),
      run: () => this.#reorder(by),
    });
    return {
      type: { keys: [], shown: ["A…Z"], does: "Type on from the end of the selected region's text" },
      transcribe: {
        keys: ["Enter", ...EDIT.filter((key) => key !== "Backspace")],
        does: "Edit its text. There Enter saves it as checked and goes on; ↑ and ↓ go on without checking",
        enabled: () => this.shown.length > 0 || this.page.wholeLine !== null,
        run: () => this.transcribe(this.selected ?? this.shown[0]?.id),
      },
      step: {
        keys: ["ArrowUp", "ArrowDown"],
        does: "Select the region before, or after",
        repeats: true,
        run: ({ key }) => this.step(ARROWS[key][1]),
      },
      level: {
        keys: ["Ctrl+ArrowLeft", "Ctrl+ArrowRight"],
        does: "Work on blocks, lines, words or characters",
        run: ({ key }) => {
          const kinds = this.tabs.filter(({ hidden }) => !hidden).map(({ dataset }) => dataset.level);
          this.#setLevel(kinds[kinds.indexOf(this.level) + ARROWS[key][0]] ?? this.level);
        },
      },
      add: {
        keys: ["Ctrl+b", "Insert"],
        does: "Add a box after this one",
        enabled: hasImage,
        run: () => this.#addByKey(),
      },
      move: nudge("Shift+", "Move it"),
      resize: nudge("Alt+Shift+", "Resize it"),
      draw: {
        keys: ["Ctrl+d"],
        label: "Draw",
        does: "Draw by dragging; so does Shift with a drag",
        enabled: hasImage,
        run: () => {
          this.drawing = !this.drawing;
          this.draw();
        },
      },
      earlier: reorder(-1, "ArrowUp", "Earlier"),
      later: reorder(1, "ArrowDown", "Later"),
      ignore: {
        keys: ["Ctrl+i"],
        label: () => (this.chosen?.ignore ? "Score" : "Ignore"),
        does: "Leave it out of scoring, or include it again",
        enabled: isChosen,
        run: () => {
          const { id, ignore } = this.chosen;
          this.apply((regions) => changed(regions, id, { ignore: !ignore }), ignore ? "scoring" : "ignoring");
        },
      },
      remove: {
        keys: ["Delete"],
        label: "Delete",
        does: "Delete it, with what is inside",
        enabled: isChosen,
        run: () => this.#remove(),
      },
    };
  }
}
