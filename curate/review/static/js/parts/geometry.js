// Polygons are lists of [x, y] on the upright image. Boxes are [left, top, right, bottom].

export function bounds(polygon) {
  const [xs, ys] = [0, 1].map((axis) => polygon.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const corners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

export const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

export const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const grown = ([left, top, right, bottom], by) => [left - by, top - by, right + by, bottom + by];

export const clipped = (box, size) => box.map((value, side) => clamp(value, 0, size[side % 2]));

/** The points as they lie once the box `from` has been stretched to `to`. */
export function stretched(points, from, to) {
  const along = (value, axis) => {
    const length = from[axis + 2] - from[axis];
    const moved = to[axis] + (value - from[axis]) * (length ? (to[axis + 2] - to[axis]) / length : 1);
    return Math.round(moved * 100) / 100;
  };
  return points.map((point) => point.map(along));
}

export function isBox(polygon) {
  const box = bounds(polygon);
  return (
    polygon.length === 4 && polygon.every(([x, y]) => [box[0], box[2]].includes(x) && [box[1], box[3]].includes(y))
  );
}
