// A write in words, for undo and for what is not saved.

import { h } from "../core/dom.js";
import { count } from "../core/words.js";
import { changeOf, valueOf } from "../parts/values.js";

const REGION_FIELDS = ["shape", "order"];

/** The edits that give a value that can be typed. */
export const valueEdits = (edits) => edits.filter(({ field }) => ![...REGION_FIELDS, "state"].includes(field));

/** As in "the country of m0". */
export function subjectOf(edits) {
  const [{ id, region, name, field }] = edits;
  const own = region ? `${name ?? region} of ${id}` : id;
  const whose = edits.length > 1 ? count(edits.length, region ? "region" : "item") : own;
  return field === "state" ? whose : `the ${field} of ${whose}`;
}

/** As in "the country of m0, France → Peru". */
export function describe({ what, edits }) {
  if (what || !edits.length) return what ?? "";
  const [{ field, old, value }] = edits;
  if (field === "state") return `${value ? "excluding" : "restoring"} ${subjectOf(edits)}`;
  if (edits.every((edit) => edit.old === edit.value)) return `confirming ${subjectOf(edits)}`;
  const shown =
    edits.length === 1
      ? [!old && [valueOf(field, old), " → "], changeOf(field, old, value)]
      : edits.every((edit) => edit.value === value) && h("span", "→ ", valueOf(field, value));
  return [subjectOf(edits), shown && [", ", shown]];
}
