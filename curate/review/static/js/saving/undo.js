// Undo and redo of this tab's own changes, in any view. Each says what it did, and goes to where that was.

import { tell, warn } from "../core/notices.js";
import { follow } from "../core/route.js";
import { keep, recall, reviewer } from "../core/session.js";
import { REDO, refreshButtons, UNDO } from "../input/commands.js";
import { focusView } from "../input/focus.js";
import { describe } from "./describe.js";
import { drained, inState, isStalled, outbox, save } from "./outbox.js";

const DEPTH = 100;

const view = document.getElementById("view");
const stacks = {};
let turn = Promise.resolve();

const stack = (name) => (stacks[`${name} ${reviewer.name}`] ??= recall(`${name} ${reviewer.name}`, []));

function setStack(name, steps) {
  keep(`${name} ${reviewer.name}`, (stacks[`${name} ${reviewer.name}`] = steps.slice(-DEPTH)));
  refreshButtons(document.querySelector(".tools"));
}

const push = (name, step) => setStack(name, [...stack(name), step]);

function pop(name) {
  const step = stack(name).at(-1);
  setStack(name, stack(name).slice(0, -1));
  return step;
}

/** A change that was refused, or changed nothing, is a step too: undoing it must not take back the one before. */
function noteAnswer({ detail: entry }) {
  const { kind, action, shown, change, what, place, answer, role } = entry;
  for (const warning of answer.warnings) warn("Saved, but:", warning);
  if (role === "undo") return;
  const edits = answer.edits.length ? answer.edits : entry.edits;
  push("undo", { ...answer, edits: undefined, write: { kind, action, shown, change, what, place, edits } });
  if (role === "redo") return;
  setStack("redo", []);
  tell();
}

async function undoLast() {
  const step = pop("undo");
  if (!step) return tell("There is nothing to undo.");
  const { change, numbers, write } = step;
  if (!change && !numbers.length)
    return tell(
      `Nothing was undone. Your last change ${step.failed ? "was not saved" : "wrote nothing"}: `,
      describe(write),
    );
  if (!(await saving({ kind: "undo", role: "undo", change, numbers, edits: [], reverses: write }))) return;
  push("redo", write);
  await follow(write.place);
  tell("Undid ", describe(write));
}

/** The same write again, so it is refused if anyone has changed the value since. */
async function redoLast() {
  const write = pop("redo");
  if (!write) return tell("There is nothing to redo.");
  if (!(await saving({ ...write, role: "redo" }))) return;
  await follow(write.place);
  tell("Redid ", describe(write));
}

async function saving(write) {
  const entry = save(write);
  await drained();
  return !entry.answer.failed;
}

/** Until it is done the view takes no input, which would be meant for what is about to be shown. */
function inTurn(step) {
  if (isStalled()) return tell("Undo and redo need the store. Try again once your changes are saved.");
  view.inert = true;
  focusView();
  const own = (turn = turn
    .then(drained)
    .then(step)
    .catch((error) => warn("Something failed.", error.message))
    .then(() => {
      if (own !== turn) return;
      view.inert = false;
      focusView();
    }));
}

export const undo = {
  keys: UNDO,
  label: "Undo",
  does: "Undo your last change, and show it",
  whileTyping: true,
  enabled: () => stack("undo").length > 0 || inState("waiting", "typing").length > 0 || view.inert,
  run: () => inTurn(undoLast),
};

export const redo = {
  keys: REDO,
  label: "Redo",
  does: "Do it again",
  whileTyping: true,
  enabled: () => stack("redo").length > 0 || view.inert,
  run: () => inTurn(redoLast),
};

outbox.addEventListener("answer", noteAnswer);
outbox.addEventListener("change", () => refreshButtons(document.querySelector(".tools")));
