// An image that can be zoomed and moved, with a layer for outlines in the image's own coordinates.

import { fill, h, svg } from "../core/dom.js";
import { area, bounds, centre, clamp, grown } from "./geometry.js";

const MARGIN = 24;
const STEP = 1.6;
const MOST_ZOOM = 40;
const LEGIBLE_PIXELS = 44;

export class Stage {
  /** Called with each press on the image. It returns `{ move, end }` to take the drag, or nothing to let it pan. */
  onPress = null;
  onZoom = null;

  constructor() {
    this.layer = svg("g");
    this.paper = h(".paper");
    this.note = h("p.stage-note");
    this.level = h("button.quiet", { title: "Fit the image", tabindex: -1, onclick: () => this.fit() });
    const zoom = (text, title, steps) =>
      h(
        "button.quiet.icon",
        { title, "aria-label": title, tabindex: -1, "data-repeats": true, onclick: () => this.zoom(steps) },
        text,
      );
    const controls = h(".zoom", zoom("−", "Zoom out", -1), this.level, zoom("+", "Zoom in", 1));
    this.element = h(".stage", this.paper, svg("svg", { "aria-hidden": "true" }, this.layer), this.note, controls);
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    this.size = null;
    // The box that was last fitted. It is fitted again when the window changes, until the user moves the image.
    this.framed = null;
    new ResizeObserver(() => this.framed && this.frame(this.framed)).observe(this.element);
  }

  /** `subject` is a polygon that the keys zoom towards. A small one on a large page starts enlarged. */
  show(picture, subject) {
    this.size = picture.problem ? null : picture.item.size;
    this.subject = subject?.length ? bounds(subject) : null;
    this.element.classList.toggle("vacant", !this.size);
    this.note.textContent = picture.problem;
    fill(this.paper, this.size && picture.element);
    fill(this.layer);
    if (!this.size) return;
    this.fit();
    if (this.subject && this.scale < 0.7 && area(this.subject) < area([0, 0, ...this.size]) / 4)
      this.closeUp(this.subject);
  }

  outline(polygon) {
    if (!polygon?.length || !this.size) return;
    // An outline around everything points at nothing.
    if (area(bounds(polygon)) > 0.85 * area([0, 0, ...this.size])) return;
    const shown = polygon.length === 4 ? spaced(polygon, 6 / this.scale, this.size) : polygon;
    this.layer.append(svg("polygon.evidence", { points: shown.join(" ") }));
  }

  fit() {
    if (this.size) this.frame([0, 0, ...this.size]);
  }

  closeUp(box) {
    this.frame(grown(box, 0.4 * Math.min(box[2] - box[0], box[3] - box[1])));
  }

  /** Enlarge a box that is too small to read, as far as it still fits, and bring it into sight. */
  makeLegible(box) {
    if (!this.size) return;
    const legible = LEGIBLE_PIXELS / Math.max(1, Math.min(box[2] - box[0], box[3] - box[1]));
    const scale = Math.min(Math.max(this.scale, legible), this.#scaleFor(box));
    if (scale > this.scale * 1.2) this.#place(scale, centre(box), this.#middle);
    else this.reveal(box);
  }

  frame(box) {
    if (!this.size) return;
    this.#place(this.#scaleFor(box), centre(box), this.#middle);
    this.framed = box;
  }

  /** Bring a box into sight, moving as little as that takes. */
  reveal(box) {
    if (!this.size) return;
    const shift = [0, 1].map((axis) => {
      const [start, end] = [axis, axis + 2].map((side) => box[side] * this.scale + this.offset[axis]);
      return start < 0 ? MARGIN - start : Math.min(0, Math.max(-start, 2 * this.#middle[axis] - MARGIN - end));
    });
    if (shift.some((distance) => Math.abs(distance) > 1)) this.pan(...shift);
  }

  zoom(steps, around) {
    if (!this.size) return;
    const whole = this.#scaleFor([0, 0, ...this.size]);
    const scale = Math.min(this.scale * STEP ** steps, MOST_ZOOM);
    if (scale <= whole * 1.001) return this.fit();
    const point = !around && this.subject && steps > 0 ? centre(this.subject) : this.#toImage(around ?? this.#middle);
    this.#place(scale, point, around ?? this.#middle);
  }

  pan(x, y) {
    if (this.size) this.#place(this.scale, [0, 0], [this.offset[0] + x, this.offset[1] + y]);
  }

  /** Where on the image a pointer event is. */
  pointOf(event) {
    return this.#toImage(this.#within(event));
  }

  get #middle() {
    return [this.element.clientWidth / 2, this.element.clientHeight / 2];
  }

  #scaleFor(box) {
    const room = this.#middle.map((half) => Math.max(2 * (half - MARGIN), 1));
    // Past this a small scan is only blur.
    const most = Math.max(3.5, 300 / Math.max(...this.size));
    return Math.min(room[0] / (box[2] - box[0]), room[1] / (box[3] - box[1]), most);
  }

  #within(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #toImage(point) {
    return point.map((value, axis) => (value - this.offset[axis]) / this.scale);
  }

  /** Put a point of the image at a point of the stage, as nearly as that leaves no more than a margin empty. */
  #place(scale, point, at) {
    this.scale = scale;
    this.framed = null;
    const middle = this.#middle;
    this.offset = at.map((value, axis) => {
      const spare = 2 * (middle[axis] - MARGIN) - this.size[axis] * scale;
      return clamp(value - point[axis] * scale, MARGIN + Math.min(0, spare), MARGIN + Math.max(0, spare));
    });
    const [x, y] = this.offset;
    const [width, height] = this.size.map((side) => `${side * scale}px`);
    Object.assign(this.paper.style, { width, height, transform: `translate(${x}px, ${y}px)` });
    this.layer.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.level.textContent = `${Math.round(100 * scale)}%`;
    this.onZoom?.();
  }

  #wheel(event) {
    event.preventDefault();
    this.zoom(-clamp(event.deltaY, -60, 60) / (event.ctrlKey ? 40 : 120), this.#within(event));
  }

  #press(event) {
    if (!this.size || event.target.closest(".zoom") || event.button > 1) return;
    let last = event;
    let moved = false;
    const taken = event.button === 0 && this.onPress?.(event);
    const listening = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    listen("pointermove", (now) => {
      moved ||= Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) > 3;
      if (!moved) return;
      if (taken?.move) taken.move(this.pointOf(now));
      else this.pan(now.clientX - last.clientX, now.clientY - last.clientY);
      last = now;
    });
    for (const type of ["pointerup", "pointercancel"]) {
      listen(type, () => {
        listening.abort();
        taken?.end?.(moved && type === "pointerup");
      });
    }
  }
}

/** The keys that zoom. Where no list takes the plain arrows, `alsoPlain` lets them zoom too. */
export const zoomCommand = (stages, alsoPlain) => ({
  keys: [...(alsoPlain ? ["ArrowUp", "ArrowDown"] : []), "Ctrl+ArrowUp", "Ctrl+ArrowDown"],
  does: "Zoom in, and out",
  repeats: true,
  run: ({ key }) => stages.forEach((stage) => stage.zoom(key === "ArrowUp" ? 1 : -1)),
});

/** A quadrilateral moved outwards a little, so that its line does not cover the ink. */
function spaced(polygon, gap, size) {
  const middle = centre(bounds(polygon));
  const outwards = (value, axis) => value + Math.sign(value - middle[axis]) * gap;
  const within = (value, axis) => clamp(outwards(value, axis), Math.min(0, value), Math.max(size[axis], value));
  return polygon.map((point) => point.map(within));
}
