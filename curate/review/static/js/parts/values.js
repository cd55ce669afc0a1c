// Showing a value: a country by name, a text with its differences marked, and characters that would not be seen.

import { h } from "../core/dom.js";
import { project } from "../core/session.js";

const UNSEEN = /([\p{Cf}\p{Co}\u0000-\u0008\u000b-\u001f\u007f-\u009f])/u;

export const isCountry = (code) => Object.hasOwn(project.countries, code);

/** As plain text. */
export const named = (field, value) => (field === "country" && isCountry(value) ? project.countries[value] : value);

/** `typed` is how a country was spelt where that names none. */
export function valueOf(field, value, typed) {
  if (field === "country" && isCountry(value)) return h("span.value", named(field, value), " ", h("small", value));
  if (value || (field === "country" && typed)) return h("span.value", { dir: "auto" }, visible(value || typed));
  return h("span.value.none", value === "" && field === "text" ? "empty" : `no ${field}`);
}

/** One side, 0 or 1, of two aligned texts. A gap shows where only the other has something. */
export function markedSide(pieces, side) {
  const mark = (piece) => h(side ? "ins" : "del", visible(piece[side]));
  const parts = pieces.map((piece) => (piece[0] === piece[1] ? visible(piece[side]) : mark(piece)));
  return h("span.value", { dir: "auto" }, parts);
}

/** Both values of a finding, with the difference marked. */
export function bothValues({ kind, field, given, suggested, pieces }) {
  if (pieces) return [0, 1].map((side) => markedSide(pieces, side));
  const [stored, offered] = [
    valueOf(field, given || null),
    suggested ? valueOf(field, suggested) : h("span.value.none", "nothing"),
  ];
  if (suggested) offered.classList.add("new");
  if (kind === "missing") stored.classList.add("none");
  else if (suggested && given) stored.classList.add("old");
  return [stored, offered];
}

function visible(text) {
  const code = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(UNSEEN).map((part, index) => (index % 2 ? h("span.unseen", code(part)) : part));
}
