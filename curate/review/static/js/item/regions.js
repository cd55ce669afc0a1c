// Edits to a list of regions, which is in reading order with each parent before its children.
// Each takes a list and returns a new one.

import { area, bounds, centre, clamp, corners, stretched } from "../parts/geometry.js";

const COARSER = { block: [], line: ["block"], word: ["line", "block"], glyph: ["word", "line"], object: [] };

/** The ids of a region and of all that is inside it. */
function family(regions, id) {
  const ids = new Set([id]);
  for (const region of regions) if (ids.has(region.parent)) ids.add(region.id);
  return ids;
}

export const changed = (regions, id, values) =>
  regions.map((region) => (region.id === id ? { ...region, ...values } : region));

export function removed(regions, id) {
  const gone = family(regions, id);
  return regions.filter((region) => !gone.has(region.id));
}

/** What is inside a region moves with it. It stops at the edge of an image of this `size`. */
export function moved(regions, id, shift, size) {
  const box = bounds(regions.find((region) => region.id === id)?.polygon ?? []);
  const [x, y] = shift.map((by, axis) => clamp(by, Math.min(0, -box[axis]), Math.max(0, size[axis] - box[axis + 2])));
  const moving = family(regions, id);
  return regions.map((region) =>
    moving.has(region.id) ? reshaped(region, [0, 0, 1, 1], [x, y, x + 1, y + 1]) : region,
  );
}

/** What is inside stays where it is: the ink has not moved. */
export const resized = (regions, id, box) =>
  regions.map((region) => (region.id === id ? reshaped(region, bounds(region.polygon), box) : region));

/** Put a region, with all inside it, just before or after another, and under that one's parent. */
export function placed(regions, id, besideId, after) {
  const moving = family(regions, id);
  const beside = regions.find((region) => region.id === besideId);
  if (!beside || moving.has(besideId)) return regions;
  const own = changed(
    regions.filter((region) => moving.has(region.id)),
    id,
    { parent: beside.parent },
  );
  const rest = regions.filter((region) => !moving.has(region.id));
  return rest.toSpliced(after ? endOf(rest, besideId) : rest.indexOf(beside), 0, ...own);
}

/** A new box goes into the smallest coarser region around it, and among its siblings by where it lies. */
export function added(regions, id, kind, box) {
  const [x, y] = centre(box);
  const drawn = regions
    .filter((region) => region.polygon.length)
    .map((region) => ({ ...region, box: bounds(region.polygon) }));
  const around = drawn.filter(
    ({ kind: own, box: [left, top, right, bottom] }) =>
      COARSER[kind].includes(own) && x >= left && x < right && y >= top && y < bottom,
  );
  const parent = around.sort((a, b) => area(a.box) - area(b.box))[0]?.id ?? null;
  const follows = ({ box: other }) =>
    y >= other[1] && y < other[3] && kind !== "line" ? centre(other)[0] > x : centre(other)[1] > y;
  const next = drawn.find((region) => region.parent === parent && region.kind === kind && follows(region));
  const at = next
    ? regions.findIndex((region) => region.id === next.id)
    : parent
      ? endOf(regions, parent)
      : regions.length;
  return regions.toSpliced(at, 0, { id, kind, polygon: corners(box), baseline: [], text: null, parent, ignore: false });
}

/** Random, since an id that a deleted region once had would bring that one's history and findings along. */
export const freshId = (kind) => `${kind}_${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;

/** As people count them: "line 3". */
export function nameOf(regions, { id, kind }) {
  const place = regions.filter((region) => region.kind === kind).findIndex((region) => region.id === id);
  return `${kind === "glyph" ? "character" : kind} ${place + 1}`;
}

/** The ids of `base`, with those that only `other` has, each after the one that it follows there. */
export function woven(base, other) {
  const [known, following] = [new Set(base), new Map()];
  let previous = null;
  for (const id of other) {
    if (known.has(id)) previous = id;
    else following.set(previous, [...(following.get(previous) ?? []), id]);
  }
  return [null, ...base].flatMap((id) => [id, ...(following.get(id) ?? [])]).slice(1);
}

/** A block's own text counts only while nothing inside it is transcribed. */
export const hasOwnText = (regions, region) => region.kind !== "block" || innerText(regions, region) === "";

/** A region's text as it is exported: its own, else that of what is inside it. */
export const textWithin = (regions, region) =>
  region.text !== null && hasOwnText(regions, region) ? region.text : innerText(regions, region);

/** The text of all the regions, or null if none has any. */
export const pageText = (regions) => innerText(regions, { id: null, kind: "block" }) || null;

function innerText(regions, { id, kind }) {
  const inner = regions.filter(({ parent, ignore }) => parent === id && !ignore).map((own) => textWithin(regions, own));
  return inner.filter(Boolean).join({ word: "", block: "\n" }[kind] ?? " ");
}

function endOf(regions, id) {
  const ids = family(regions, id);
  return regions.findLastIndex((region) => ids.has(region.id)) + 1;
}

const reshaped = (region, from, to) => ({
  ...region,
  polygon: stretched(region.polygon, from, to),
  baseline: stretched(region.baseline, from, to),
});
