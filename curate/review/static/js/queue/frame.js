// What the queue, pairs and chains share around a task: deciding, skipping, progress and running out.

import { fill, h } from "../core/dom.js";
import { href, mark } from "../core/route.js";
import { count } from "../core/words.js";
import { refreshButtons } from "../input/commands.js";
import { emptyState } from "../parts/controls.js";
import { save } from "../saving/outbox.js";
import { Assignment } from "./assignment.js";
import { Progress } from "./progress.js";

const NOUNS = { findings: "finding", pairs: "pair", chains: "chain" };

/** The edit that gives a finding's field a value. */
export const editOf = ({ id, region, name, field, given }, value) => ({
  id,
  region,
  name,
  field,
  old: given || null,
  value,
});

/**
 * `panel` has the `element` that holds a task, `prepare(task)` and `show(task)`, and may have `leave()`, `clear()`
 * and `counted(waiting)`.
 */
export function queueFrame(view, place, scope, panel, signal) {
  const vacancy = h(".vacancy", { hidden: true });
  const company = h("p.company");
  let isEmpty = false;
  panel.element.hidden = true;

  const vacate = (shown) => {
    panel.element.hidden = true;
    vacancy.hidden = false;
    // Polling must not take the focus off a button that is already there.
    if (vacancy.textContent !== shown.textContent) fill(vacancy, shown);
  };
  const progress = new Progress(scope, (counts) => {
    panel.counted?.(counts.waiting);
    if (isEmpty) vacate(nothingLeft(view, scope, assignment, counts));
  });
  const listener = {
    prepare: panel.prepare,
    leave(isNextReady) {
      isEmpty = false;
      if (!isNextReady) panel.element.ariaBusy = "true";
      panel.leave?.(isNextReady);
    },
    show(task) {
      isEmpty = !task;
      panel.element.ariaBusy = null;
      panel.element.hidden = !task;
      mark(view, { ...place, at: task?.findings[0].number });
      if (!task) return panel.clear?.();
      vacancy.hidden = true;
      panel.element.dataset.item = task.findings[0].id;
      panel.show(task);
      refreshButtons(panel.element);
    },
    update() {
      progress.refresh();
      company.textContent = assignment.others.length ? `Also reviewing: ${assignment.others.join(", ")}` : "";
      if (assignment.current) refreshButtons(panel.element);
    },
    failed: (error) => vacate(emptyState("Nothing can be shown", error.message)),
  };
  const assignment = new Assignment(scope, place.at, listener, signal);

  /** The write for a decision on findings. `what` says what its `edits` cannot. */
  const decision = (action, findings, edits, what) => ({
    kind: "decide",
    action,
    shown: findings.map(({ number, given, suggested }) => ({ number, given, suggested })),
    edits,
    what,
    place: href(view, { ...place, at: findings[0].number }),
  });
  const decide = (...details) => save(decision(...details));
  const hasTask = () => assignment.current !== null;
  const skip = {
    keys: ["ArrowRight"],
    label: "Skip",
    does: "Skip it for now",
    enabled: hasTask,
    run: () => assignment.skip(),
  };
  const back = {
    keys: ["ArrowLeft"],
    label: "Back",
    does: "Return to the last one skipped",
    enabled: () => assignment.returnable.length > 0,
    run: () => assignment.back(),
  };
  return { assignment, progress: progress.element, vacancy, company, decision, decide, hasTask, skip, back };
}

function nothingLeft(view, scope, assignment, { decided, waiting: { findings, kinds, pairs, chains } }) {
  const { queue, where, kind } = scope;
  const noun = NOUNS[queue];
  const skipped = assignment.returnable.length;
  const link = (text, to, place) => h("a.button", { href: href(to, { where, ...place }) }, text);
  const choices = [
    skipped > 0 && h("button.primary", { onclick: () => assignment.unskipAll() }, `Return to ${skipped} skipped`),
    where && link("Clear the filter", view, { where: "", queue: view === "pairs" && queue }),
    findings > 0 && (queue !== "findings" || kind) && link(`Review ${count(findings, "finding")}`, "queue"),
    chains > 0 && queue !== "chains" && link(`Check ${count(chains, "chain")}`, "pairs", { queue: "chains" }),
    pairs > 0 && queue !== "pairs" && link(`Check ${count(pairs, "pair")}`, "pairs", { queue: "pairs" }),
    kinds.faint > 0 &&
      queue === "findings" &&
      !kind &&
      link(`See ${count(kinds.faint, "faint doubt")}`, "queue", { kind: "faint" }),
  ].filter(Boolean);
  if (!choices.length) choices.push(link("Browse the items", "grid"));

  if (skipped)
    return emptyState(`Only skipped ${noun}s are left`, "They stay open until someone decides them.", choices);
  if (assignment.others.length) {
    const advice = `Any that are left are with ${assignment.others.join(" and ")}. They show here if they are let go.`;
    return emptyState(`No ${noun} is free`, advice, choices);
  }
  if ((where || kind) && decided)
    return emptyState("All done here", `${count(decided, noun)} matched, and none is still open.`, choices);
  if (where || kind) return emptyState(`No ${noun} matches`, "Widen the filter, or choose another kind.", choices);
  const advice = {
    findings:
      "`curate audit` looks for wrong and missing labels, and what it finds shows here by itself. Once the truth is sound, `curate split make NAME` comes next.",
    pairs: "`curate audit --check duplicates` looks for the same piece scanned twice.",
    chains: "A chain is a run of labels that are shifted by one row. `curate audit` looks for them in transcriptions.",
  };
  return emptyState(`No open ${noun}s`, advice[queue], choices);
}
