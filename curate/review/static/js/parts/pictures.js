// Images of items, by id.

import { address, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { bounds, clipped, grown } from "./geometry.js";

/** An image that is ready to paint by the time that `ready` resolves. If it cannot be had, `problem` says why. */
export function loadPicture(item) {
  const picture = { item, element: null, problem: item.size ? "" : "This item has no image." };
  picture.ready = item.size ? decode(picture) : Promise.resolve();
  return picture;
}

async function decode(picture) {
  const query = { id: picture.item.id };
  for (const last of [false, true]) {
    picture.element = h("img", { src: address("image", query), alt: `The image of ${query.id}`, draggable: "false" });
    try {
      return await picture.element.decode();
    } catch {
      picture.problem = last ? "The image cannot be shown." : await causeOfFailure(query);
      if (picture.problem) return;
    }
  }
}

/** An `img` cannot tell why it failed. Asking again does, and waits out a busy store; then there is no cause. */
function causeOfFailure(query) {
  return get("image", { ...query, probe: 1 }).then(
    () => "",
    (error) => error.message,
  );
}

/** A region cut out along its baseline and made level, as the reader sees it. */
export function lineImage(id, { polygon, baseline }) {
  const query = { id, polygon: JSON.stringify(polygon), baseline: JSON.stringify(baseline) };
  return h("img", { src: address("line", query), alt: "The selected region, enlarged", draggable: "false" });
}

/** The box to show for a polygon: with a little of what is around it. */
export function cropBox(polygon, size) {
  const box = bounds(polygon);
  const margin = 2 + 0.1 * Math.min(box[2] - box[0], box[3] - box[1]);
  return clipped(grown(box, margin), size).map(Math.round);
}

export function thumbnail(item, fit, { polygon, view, lazy = true } = {}) {
  if (!item.size) return h("span.no-picture", "No image");
  const [left, top, right, bottom] = polygon?.length ? cropBox(polygon, item.size) : [];
  const query = { id: item.id, fit: Math.round(fit * Math.min(devicePixelRatio, 2)), view, left, top, right, bottom };
  const image = h("img", { loading: lazy && "lazy", src: address("image", query), alt: "", draggable: "false" });
  const onError = async () => {
    const cause = await causeOfFailure(query);
    if (cause) image.replaceWith(h("span.no-picture", { title: cause }, "Cannot be shown"));
    else image.src += "&again";
  };
  image.addEventListener("error", onError, { once: true });
  return image;
}
