// The word "Saved", and the list of all that is not. An entry leaves that list only by being saved or discarded.

import { busy } from "../core/api.js";
import { fill, h, prose } from "../core/dom.js";
import { follow, href } from "../core/route.js";
import { capital, count } from "../core/words.js";
import { Editor } from "../input/editor.js";
import { focusView } from "../input/focus.js";
import { bothValues, named, valueOf } from "../parts/values.js";
import { describe, subjectOf, valueEdits } from "./describe.js";
import { discard, inState, outbox, save } from "./outbox.js";

const VALUES_SHOWN = 5;
const TITLES = { conflict: "Conflict", refused: "Not saved", unsent: "Typed, not saved" };

const [indicator, panel] = ["saving", "unsaved"].map((id) => document.getElementById(id));
const rows = new Map();
const outage = h(".problem", { role: "alert" });
const hide = h("button.quiet", { onclick: foldUnsaved, title: "Click the save status at the top to show this again" }, "Hide");
const title = panel.appendChild(h(".unsaved-title", h("b", "Not in the store yet"), hide));
let folded = false;

/** Put the list out of the way, until the next entry comes. Returns whether it was showing. */
export function foldUnsaved() {
  const showing = !panel.hidden;
  folded = true;
  draw();
  return showing;
}

function draw() {
  const [problems, waiting] = [inState(...Object.keys(TITLES)), inState("waiting")];
  const [state, text] = summary(problems.length, waiting.length);
  indicator.dataset.state = state;
  if (indicator.textContent !== text) indicator.textContent = text;
  for (const [entry, row] of rows) {
    if (problems.includes(entry)) continue;
    rows.delete(entry);
    row.remove();
  }
  for (const entry of problems.filter((own) => !rows.has(own))) {
    rows.set(entry, panel.appendChild(problemRow(entry)));
    folded = false;
  }
  if (outbox.trouble) {
    const list = waiting.slice(-VALUES_SHOWN).map((entry) => h("li", summaryOf(entry)));
    const promise = `${count(waiting.length, "change")} will be sent when it is back, even after a reload.`;
    title.after(fill(outage, h("p", prose(outbox.trouble), " ", promise), h("ul.dim", list)));
  } else outage.remove();
  panel.hidden = folded || (!rows.size && !outbox.trouble);
}

function summary(problems, waiting) {
  if (outbox.trouble) return ["offline", `Not saved: ${waiting} waiting`];
  if (busy.requests) return ["busy", waiting ? `Store busy: ${waiting} waiting` : "Store busy"];
  if (waiting) return ["saving", problems ? `Not saved: ${problems}` : "Saving…"];
  if (problems) return ["failed", `Not saved: ${problems}`];
  if (inState("typing").length) return ["typing", "Not saved yet"];
  return outbox.hasSaved ? ["saved", "Saved"] : ["", ""];
}

const summaryOf = (entry) => (entry.reverses ? ["undoing ", describe(entry.reverses)] : describe(entry));

function problemRow(entry) {
  const { state, edits } = entry;
  const values = valueEdits(edits);
  const conflict = state === "conflict";
  const resolve = (write) => {
    if (write) save(write);
    discard(entry);
    focusView();
  };
  const button = (text, onclick, style = "") => h(`button.${style}`, { onclick }, text);
  const editor = values.length > 0 && values.every(({ value }) => value === values[0].value) && editorFor(entry);
  const lost = conflict && (!edits.length || edits.some(({ gone }) => gone));
  return h(
    ".problem",
    { role: "alert", "data-state": state },
    h("p", h("b", `${TITLES[state]}: `), entry.what || !values.length ? summaryOf(entry) : subjectOf(values)),
    entry.message && h("p.dim", prose(capital(entry.message))),
    values.slice(0, VALUES_SHOWN).map((edit) => bothSides(edit, conflict, values.length > 1)),
    values.length > VALUES_SHOWN && h("p.dim", `and ${values.length - VALUES_SHOWN} more`),
    editor && editor.element,
    h(
      ".buttons",
      !lost && button(conflict ? "Save mine" : state === "unsent" ? "Save" : "Try again", () => resolve(again(entry))),
      !lost && editor && button("Edit", () => editor.begin()),
      button(conflict && !lost ? "Keep theirs" : "Discard", () => resolve(null)),
      edits.length > 0 &&
        button("See the item", () => follow(href("item", { id: edits[0].id, region: edits[0].region })), "quiet"),
    ),
  );
}

function bothSides({ id, region, field, theirs, value, by }, conflict, several) {
  const [stored, mine] = conflict ? bothValues(field, theirs, value) : [null, valueOf(field, value)];
  return h(
    "dl.sides",
    { "data-item": id, "data-region": region, "data-field": field },
    several && h("dt.whose", id),
    stored && [h("dt", by ? `Theirs (${by})` : "Stored"), h("dd.theirs", stored)],
    h("dt", "Yours"),
    h("dd.yours", mine),
  );
}

/** The write once more. After a conflict it replaces the value that is now on show, and no other. */
function again({ kind, action, shown, change, numbers, role, reverses, what, place, state, edits }) {
  if (state !== "conflict") return { kind, action, shown, change, numbers, role, reverses, what, place, edits };
  return { kind: "edit", what, place, edits: edits.map(({ theirs, by, ...edit }) => ({ ...edit, old: theirs })) };
}

function editorFor(entry) {
  const [{ field, value: typed }] = valueEdits(entry.edits);
  const editor = new Editor(new AbortController().signal);
  const write = (value) => {
    const own = again(entry);
    const edits = own.edits.map((edit) => (edit.field === field ? { ...edit, value } : edit));
    return { ...own, action: own.action === "accept" || own.action === "keep" ? "edit" : own.action, edits };
  };
  editor.aim({ field, text: named(field, typed) ?? "", write, after: () => discard(entry) }, false);
  return editor;
}

outbox.addEventListener("change", draw);
indicator.addEventListener("click", () => {
  folded = !panel.hidden;
  draw();
});
