// Regions on the image: selecting, drawing, moving and resizing with the pointer.

import { fill, svg } from "../core/dom.js";
import { area, bounds, centre, clamp, corners, isBox } from "../parts/geometry.js";
import { changed, moved, resized } from "./regions.js";

const HANDLE_PIXELS = 8;
const CORNER_SPACING = 12;
// For each handle, the sides of the box that it drags.
const HANDLES = { nw: [0, 1], n: [1], ne: [2, 1], e: [2], se: [2, 3], s: [3], sw: [0, 3], w: [0] };

export class Canvas {
  /** `editor` has `regions`, `level`, `selected`, `drawing`, `select(id)`, `apply(edit, verb)` and `add(box)`. */
  constructor(stage, editor) {
    Object.assign(this, { stage, editor, shapes: svg("g"), handles: svg("g"), preview: null });
    stage.onPress = (event) => this.#press(event);
    stage.onZoom = () => this.#drawHandles();
  }

  draw() {
    const { stage, editor } = this;
    const drawn = this.#regions.filter(({ polygon }) => polygon.length);
    const shape = (region) => {
      const style = [
        region.id === editor.selected && "selected",
        region.ignore && "ignored",
        region.proposed && "proposed",
      ].filter(Boolean);
      return svg(["polygon.region", ...style].join("."), {
        points: region.polygon.join(" "),
        "data-region": region.id,
      });
    };
    // Smaller regions lie on top, so that each can be reached.
    const own = drawn
      .filter(({ kind }) => kind === editor.level)
      .sort((a, b) => area(bounds(b.polygon)) - area(bounds(a.polygon)));
    const baseline =
      this.#chosen?.baseline.length > 1 && svg("polyline.baseline", { points: this.#chosen.baseline.join(" ") });
    fill(this.shapes, own.map(shape), baseline);
    fill(stage.layer, stage.size && [this.shapes, this.handles]);
    stage.element.classList.toggle("drawing", editor.drawing);
    this.#drawHandles();
  }

  get #regions() {
    return this.preview ? this.preview(this.editor.regions) : this.editor.regions;
  }

  get #chosen() {
    return this.#regions.find(({ id, polygon }) => id === this.editor.selected && polygon.length);
  }

  #drawHandles() {
    const region = this.#chosen;
    // A new box often starts at the last one's corner, where a handle would take the drag.
    if (!region || !this.stage.size || this.editor.drawing) return fill(this.handles);
    const [box, side] = [bounds(region.polygon), HANDLE_PIXELS / this.stage.scale];
    const squares = Object.entries(HANDLES).map(([name, sides]) => {
      const [x, y] = centre(box).map((middle, axis) => box[sides.find((own) => own % 2 === axis)] ?? middle);
      return svg(`rect.handle.${name}`, {
        x: x - side / 2,
        y: y - side / 2,
        width: side,
        height: side,
        "data-handle": name,
      });
    });
    // Corners that would crowd each other wait for a closer zoom.
    const perimeter = 2 * (box[2] - box[0] + box[3] - box[1]) * this.stage.scale;
    const reshapable = !isBox(region.polygon) && perimeter / region.polygon.length > CORNER_SPACING;
    const dots =
      reshapable &&
      region.polygon.map(([cx, cy], index) => svg("circle.corner", { cx, cy, r: side * 0.4, "data-corner": index }));
    fill(this.handles, squares, dots);
  }

  #press(event) {
    const { editor, stage } = this;
    const { handle, corner, region } = event.target.dataset;
    const start = stage.pointOf(event);
    const inside = (point) => point.map((value, axis) => Math.round(clamp(value, 0, stage.size[axis])));
    // What was being typed is saved before the drag begins.
    editor.proofreader.editor.leave();
    const id = editor.selected;
    if (editor.drawing || event.shiftKey) return this.#rubberBand(inside(start), inside, region);
    if (handle) {
      const before = bounds(this.#chosen.polygon);
      return this.#drag("resizing", (point) => {
        const box = [...before];
        for (const side of HANDLES[handle]) {
          const wanted = inside(point)[side % 2];
          box[side] = side < 2 ? Math.min(wanted, box[side + 2] - 1) : Math.max(wanted, box[side - 2] + 1);
        }
        return (regions) => resized(regions, id, box);
      });
    }
    if (corner) {
      const { polygon } = this.#chosen;
      return this.#drag(
        "reshaping",
        (point) => (regions) => changed(regions, id, { polygon: polygon.with(Number(corner), inside(point)) }),
      );
    }
    if (region && region === id) {
      const shift = (point) => point.map((value, axis) => Math.round(value - start[axis]));
      return this.#drag("moving", (point) => (regions) => moved(regions, id, shift(point), stage.size));
    }
    return { end: (dragged) => dragged || editor.select(region ?? null) };
  }

  /** `editAt(point)` gives the edit that letting go there would make. */
  #drag(verb, editAt) {
    return {
      move: (point) => {
        this.preview = editAt(point);
        this.draw();
      },
      end: (dragged) => {
        const edit = this.preview;
        this.preview = null;
        if (dragged) this.editor.apply(edit, verb);
        else this.draw();
      },
    };
  }

  /** A click that draws nothing selects the `region` under it. */
  #rubberBand(start, inside, region) {
    const band = svg("polygon.region.selected");
    let box = null;
    return {
      move: (point) => {
        box = bounds([start, inside(point)]);
        band.setAttribute("points", corners(box).join(" "));
        this.shapes.append(band);
      },
      end: (dragged) => {
        band.remove();
        if (dragged && area(box) > 0) this.editor.add(box);
        else if (region && !dragged) this.editor.select(region);
      },
    };
  }
}
