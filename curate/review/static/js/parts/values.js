// Showing a value: a country by name, a text with its differences marked, and characters that would not be seen.

import { differences } from "../core/differences.js";
import { h } from "../core/dom.js";
import { project } from "../core/session.js";

const UNSEEN = /([\p{Cf}\p{Co}\u0000-\u0008\u000b-\u001f\u007f-\u009f])/u;
const CONTEXT = 24;

const isCountry = (code) => Object.hasOwn(project.countries, code);

/** As plain text. */
export const named = (field, value) => (field === "country" && isCountry(value) ? project.countries[value] : value);

/** `typed` is how a country was spelt where that names none. */
export function valueOf(field, value, typed) {
  if (field === "country" && isCountry(value)) return h("span.value", named(field, value), " ", h("small", value));
  if (value || (field === "country" && typed)) return h("span.value", { dir: "auto" }, visible(value || typed));
  return h("span.value.none", value === "" && field === "text" ? "empty" : `no ${field}`);
}

/** Two values of a field, with their differences marked. Classes, and unrelated texts, differ as wholes. */
export function bothValues(field, first, second) {
  const pieces = field === "text" && differences(first, second);
  if (pieces) return [0, 1].map((side) => markedSide(pieces, side));
  const sides = [first, second].map((value) => valueOf(field, value));
  if (first && second && first !== second) sides[0].classList.add("old");
  if (second && first !== second) sides[1].classList.add("new");
  return sides;
}

/** One change in little room: of a text, each difference with the words around it. */
export function changeOf(field, old, value) {
  const pieces = field === "text" && differences(old, value);
  if (!pieces) return h("span.change", old && [h("s", valueOf(field, old)), " → "], valueOf(field, value));
  const alike = (text, at) => {
    const characters = [...text];
    const [head, tail] = [at > 0 ? CONTEXT : 0, at < pieces.length - 1 ? CONTEXT : 0];
    if (characters.length <= head + tail + CONTEXT) return text;
    return `${characters.slice(0, head).join("")}…${characters.slice(characters.length - tail).join("")}`;
  };
  const piece = ([was, now], at) =>
    was === now ? visible(alike(was, at)) : [was && h("del", visible(was)), now && h("ins", visible(now))];
  return h("span.change.value", { dir: "auto" }, pieces.map(piece));
}

/** A text with some `[start, end]` ranges of it marked as doubted. */
export function doubted(text, ranges) {
  let from = 0;
  const parts = ranges.map(([start, end]) => [text.slice(from, start), h("mark", text.slice(start, (from = end)))]);
  return [parts, text.slice(from)];
}

/** One side, 0 or 1, of two aligned texts. A gap shows where only the other has something. */
export function markedSide(pieces, side) {
  const mark = (piece) => h(side ? "ins" : "del", visible(piece[side]));
  const parts = pieces.map((piece) => (piece[0] === piece[1] ? visible(piece[side]) : mark(piece)));
  return h("span.value", { dir: "auto" }, parts);
}

function visible(text) {
  const code = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(UNSEEN).map((part, index) => (index % 2 ? h("span.unseen", { dir: "ltr" }, code(part)) : part));
}
