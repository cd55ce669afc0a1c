// Everything that the reviewer has done and the store does not have yet. It is kept in the browser's storage, so it
// outlives a reload, a dropped request and a restart of the server.
//
// A write is `{ kind, edits, place }`, and may have `what`, which says in words what its edits cannot.
// An edit is `{ id, region, field, old, value }`. The server refuses it unless the store still holds `old`.
// An entry is a write in one of these states:
//   typing     an open editor's text
//   waiting    to be sent. These go one at a time, in order, until the server answers. It applies each only once
//   unsent     typed, but never saved
//   conflict   someone else changed the value. Each edit has `theirs`
//   refused    the store gave a reason, in `message`

import { busy, pause, post } from "../core/api.js";
import { keep, project, recall, reviewer, storageKey } from "../core/session.js";

const RETRY_MILLISECONDS = [100, 250, 500, 1000, 2000];
const MERGE_MILLISECONDS = 500;
const RELOAD_MILLISECONDS = 2000;
const SAVED_KEPT = 1000;

/** Fires `change` at every change of an entry, and `answer` when the server has dealt with one. */
export const outbox = Object.assign(new EventTarget(), { entries: [], trouble: "", hasSaved: false });

const owner = crypto.randomUUID();
const drafts = new Map();
let saved = [];
let made = 0;
let sending = false;

export const inState = (...states) => outbox.entries.filter(({ state }) => states.includes(state));

export const cellOf = ({ id, region, field }) => JSON.stringify([id, region ?? "", field]);

/** Writes with the same `merge` that follow each other closely, as a held key's do, are saved as one. */
export function save(write, merge) {
  const last = inState("waiting").at(-1);
  const due = merge ? Date.now() + MERGE_MILLISECONDS : 0;
  if (merge && last?.merge === merge && last.due > Date.now()) {
    const cells = new Map(last.edits.map((edit) => [cellOf(edit), edit]));
    for (const edit of write.edits) cells.set(cellOf(edit), { ...edit, old: (cells.get(cellOf(edit)) ?? edit).old });
    return update(last, { edits: [...cells.values()], due });
  }
  const entry = add({ ...write, merge, due }, "waiting");
  send();
  return entry;
}

export const offerBack = (write) => add(write, "unsent");

/** Note what an editor holds, or with null that it holds nothing. */
export function setDraft(editor, write) {
  if (write && drafts.has(editor)) update(drafts.get(editor), write);
  else if (write) drafts.set(editor, add(write, "typing"));
  else if (drafts.has(editor)) {
    discard(drafts.get(editor));
    drafts.delete(editor);
  }
}

export function discard(entry) {
  outbox.entries = outbox.entries.filter((other) => other !== entry);
  localStorage.removeItem(storageKey(`outbox ${entry.request}`));
  changed();
}

/** The edits that an answer of this version lacks, oldest first. A view shows what it loaded with these laid over. */
export function editsSince(version) {
  const entries = [...saved.filter((entry) => entry.version > version), ...inState("waiting")];
  return entries.flatMap(({ edits, state }) => edits.map((edit) => ({ ...edit, waiting: state === "waiting" })));
}

export const isStalled = () => busy.requests > 0 || outbox.trouble !== "";

/** Resolves once nothing waits to be sent. */
export const drained = () => until(() => !inState("waiting").length);

/** As `drained`, or once it is clear that this will take a while. */
export const settled = () => until(() => !inState("waiting").length || isStalled());

/** Take over what closed or reloaded tabs left. Each tab holds a lock for as long as it lives. */
export async function resume() {
  const previous = recall("owner");
  keep("owner", owner);
  await new Promise((held) => navigator.locks.request(owner, () => new Promise(held)));
  for (const other of new Set(stored().map((entry) => entry.owner))) {
    // The page that a reload replaces may take a moment to go.
    const options = other === previous ? { signal: AbortSignal.timeout(RELOAD_MILLISECONDS) } : { ifAvailable: true };
    await navigator.locks.request(other, options, (lock) => lock && adopt(other)).catch(() => {});
  }
  outbox.entries.sort((a, b) => a.made - b.made);
  send();
}

function stored() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(storageKey("outbox ")));
  return keys
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .filter(Boolean)
    .sort((a, b) => a.made - b.made);
}

function adopt(other) {
  for (const entry of stored().filter((own) => own.owner === other)) {
    outbox.entries.push(entry);
    update(entry, { owner, state: entry.state === "typing" ? "unsent" : entry.state });
  }
}

function add(write, state) {
  made = Math.max(made + 1, Date.now());
  const entry = { ...write, request: crypto.randomUUID(), who: reviewer.name, since: project.version, made, owner };
  outbox.entries.push(entry);
  return update(entry, { state });
}

function update(entry, values) {
  keep(`outbox ${entry.request}`, Object.assign(entry, values), localStorage);
  changed();
  return entry;
}

async function send() {
  if (sending) return;
  sending = true;
  for (let entry, failures = 0; (entry = inState("waiting")[0]);) {
    while (entry.due > Date.now()) await pause(entry.due - Date.now());
    const answer = await post("save", entry).catch((error) => ({ error }));
    if (answer.error?.passing) {
      outbox.trouble = answer.error.message;
      changed();
      await pause(RETRY_MILLISECONDS[failures++] ?? RETRY_MILLISECONDS.at(-1));
    } else {
      failures = 0;
      outbox.trouble = "";
      finish(entry, answer);
    }
  }
  sending = false;
}

/** An item's edits stand or fall together, but each item's by themselves. */
function finish(
  entry,
  { error, change = null, version, numbers = [], values, conflicts = {}, message, warnings = [] },
) {
  const edits = entry.edits.map((edit, at) => ({ ...edit, value: values ? values[at] : edit.value, ...conflicts[at] }));
  const taken = error ? [] : edits.filter((_, at) => !(at in conflicts));
  const left = error ? edits : edits.filter((_, at) => at in conflicts);
  entry.answer = { change, numbers, warnings, edits: taken, failed: Boolean(error || message) };
  if (!error) {
    project.version = version;
    saved = [...saved.slice(-SAVED_KEPT), { version: change ?? version, edits: taken }];
    outbox.hasSaved = true;
  }
  if (entry.answer.failed)
    update(entry, { state: error ? "refused" : "conflict", edits: left, message: error?.message ?? message });
  else discard(entry);
  outbox.dispatchEvent(new CustomEvent("answer", { detail: entry }));
}

function changed() {
  outbox.dispatchEvent(new Event("change"));
}

function until(holds) {
  return new Promise((resolve) => {
    const check = () => {
      if (!holds()) return;
      outbox.removeEventListener("change", check);
      resolve();
    };
    outbox.addEventListener("change", check);
    check();
  });
}

busy.addEventListener("change", changed);
addEventListener("beforeunload", (event) => inState("waiting").length && event.preventDefault());
