// The answers for a value, side by side. A click or Alt and a number takes one.

import { differences } from "../core/differences.js";
import { fill, h } from "../core/dom.js";
import { comboOf, commandButton } from "../input/commands.js";
import { markedSide, valueOf } from "../parts/values.js";

const KEYED = 9;
const KINDS = { blind: " (blind)", review: " (review)" };

/** `take(value)` decides the finding with that value. */
export function answersPanel(take) {
  const element = h("ul.answers", { "aria-label": "Answers", hidden: true });
  let sides = [];

  const keys = Array.from({ length: KEYED }, (_, at) => `Alt+${at + 1}`);
  const takeSide = (at) => at < sides.length && take(sides[at][0]);
  const does = "Take one of the answers";
  const command = { keys, shown: ["Alt+1…9"], does, run: (event) => takeSide(keys.indexOf(comboOf(event))) };

  function show({ findings: [found], answers = [] }) {
    const byValue = new Map();
    const add = (value, name) => byValue.set(value, [...(byValue.get(value) ?? []), name]);
    for (const { annotator, kind, value } of answers) add(value, annotator + (KINDS[kind] ?? ""));
    if (answers.length && found.reading) add(found.reading, "the model");
    sides = found.editable ? [...byValue] : [];
    element.hidden = !sides.length;
    // Each text is marked where it differs from the stored one, and the stored one where it differs from the next.
    const marked = (value) => {
      const other = value === found.given ? found.suggested : found.given;
      const pieces = found.field === "text" && other && other !== value && differences(other, value);
      return pieces ? markedSide(pieces, 1) : valueOf(found.field, value);
    };
    const side = ([value, names], at) =>
      h(
        value === found.given ? "li.is-stored" : "li",
        h("p.dim", names.join(", "), value === found.given && h("span.chip", "stored")),
        h(".compared-value", marked(value)),
        commandButton({ keys: keys.slice(at, at + 1), label: "Take", does, run: () => takeSide(at) }, "quiet"),
      );
    fill(element, sides.map(side));
  }

  return { element, show, command };
}
