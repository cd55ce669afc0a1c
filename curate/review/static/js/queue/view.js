// The queue: one finding at a time, likeliest first, and a key for each decision.

import { differences, rangesOf } from "../core/differences.js";
import { fill, h } from "../core/dom.js";
import { go, href } from "../core/route.js";
import { capital, kindName, number, percent } from "../core/words.js";
import { ARROWS, arrows, commandButton, EDIT, EXCLUDE } from "../input/commands.js";
import { Editor } from "../input/editor.js";
import { filterBox, menu, section } from "../parts/controls.js";
import { factList, groupRows, itemLink, partRows } from "../parts/facts.js";
import { historyList } from "../parts/history.js";
import { loadPicture, thumbnail } from "../parts/pictures.js";
import { Stage, zoomCommand } from "../parts/stage.js";
import { bothValues, named, valueOf } from "../parts/values.js";
import { answersPanel } from "./answers.js";
import { editOf, queueFrame } from "./frame.js";

const PAN_PIXELS = 80;
const LONG_TEXT = 48;

export function openQueue(root, place, signal) {
  const scope = { queue: "findings", kind: place.kind ?? "", where: place.where ?? "" };
  const stage = new Stage();
  const [why, stored, suggested, about, buttons] = [h("p.reason"), h("dd"), h("dd"), h(".about"), h(".actions")];
  const editor = new Editor(signal, { onChange: () => element.classList.toggle("editing", editor.isOpen) });
  const values = h(
    "dl.values",
    h(".stored", h("dt", "Stored"), stored),
    h(".suggested", h("dt", "Suggested"), suggested),
    h(".typed", h("dt", "New"), h("dd", editor.element)),
  );
  const answers = answersPanel((value) => hasTask() && take(value === finding().given ? "keep" : "edit", value));
  const verdict = h(".verdict", { "aria-live": "polite" }, why, answers.element, values);
  const element = h(".task", stage.element, verdict, buttons);
  const kinds = kindMenu(scope);

  const panel = {
    element,
    show,
    prepare: (task) => (task.picture = loadPicture(task.items[0])).ready,
    leave(isNextReady) {
      editor.leave();
      // Moving the focus away and back would cost a good part of the time to the next image.
      if (!isNextReady) editor.aim(null);
    },
    clear: () => fill(about),
    counted: kinds.update,
  };
  const { assignment, decision, decide, hasTask, skip, back, ...frame } = queueFrame(
    "queue",
    place,
    scope,
    panel,
    signal,
  );
  const finding = () => assignment.current?.findings[0];

  function show(task) {
    const [found] = task.findings;
    fill(
      why,
      h("span.kind", kindName(found.kind)),
      h("span.says", found.kind === "disputed" && task.answers.length > 1 ? "Which is right?" : capital(found.reason)),
      h("span.score", { title: "How likely it is a real fault" }, percent(found.score)),
    );
    // A note on the image is judged beside what the image is said to show.
    const [field, value] = task.truth ?? [];
    const [given, offered] = found.editable
      ? bothValues(found.field, found.given || null, found.suggested)
      : [field && valueOf(field, value)];
    values.hidden = !given;
    values.classList.toggle("long", Math.max((value ?? found.given).length, found.suggested.length) > LONG_TEXT);
    fill(stored, given);
    fill(suggested, found.suggested ? offered : h("span.hint", `Nothing. Type the ${found.field}`));
    suggested.parentNode.hidden = !found.editable;
    for (const side of [stored, suggested]) revealDifference(side);
    stage.show(task.picture, found.polygon);
    stage.outline(found.polygon);
    answers.show(task);
    fill(about, aboutItem(task));
    const target = {
      field: found.field,
      text: found.given,
      candidates: found.candidates,
      write: (typed) => decision("edit", [found], [editOf(found, typed)]),
    };
    editor.aim(found.editable ? target : null);
  }

  /** Start from the stored value (side 0) or the suggested one, with the first difference selected. */
  function editFrom(side) {
    const { field, given, suggested: offered } = finding();
    const text = (side && offered) || given;
    if (field === "text") editor.begin(text, rangesOf(differences(given, offered), side)[0]);
    else editor.begin(named(field, text));
  }

  function take(action, value, verb) {
    const found = finding();
    if (found.editable) decide(action, [found], [editOf(found, value || null)]);
    else decide(action, [found], [], `${verb} “${kindName(found.kind)}” on ${found.id}`);
  }

  const isEditable = () => Boolean(finding()?.editable);
  const accept = {
    keys: ["Enter"],
    label: "Accept",
    does: "Accept the suggestion",
    enabled: () => Boolean(finding()?.acceptable),
    run: () => take("accept", finding().suggested, "accepting the fix for"),
  };
  const keep = {
    keys: ["Space"],
    label: "Keep",
    does: "Keep what is stored",
    enabled: hasTask,
    run: () => take("keep", finding().given, "dismissing"),
  };
  const edit = { keys: EDIT, label: "Edit", does: "Edit the suggestion", enabled: isEditable, run: () => editFrom(1) };
  const exclude = {
    keys: EXCLUDE,
    label: "Exclude",
    does: "Exclude the item from all use",
    enabled: hasTask,
    run: () => decide("exclude", [finding()], [{ id: finding().id, field: "state", old: null, value: "excluded" }]),
  };
  const open = {
    keys: ["Ctrl+Enter"],
    label: "Open",
    does: "Open the item",
    enabled: hasTask,
    run: () => go("item", { id: finding().id, region: finding().region }),
  };
  fill(
    buttons,
    commandButton(accept, "primary"),
    [keep, edit].map((command) => commandButton(command)),
    h("span.gap"),
    [back, skip, open, exclude].map((command) => commandButton(command, "quiet")),
  );

  const filter = filterBox(scope.where, (where) => go("queue", { kind: scope.kind, where }));
  fill(
    root,
    h(".toolbar", kinds.element, filter, frame.company),
    h(".work", element, frame.vacancy),
    h("aside", frame.progress, about),
  );

  return {
    ready: assignment.ready,
    commands: [
      accept,
      keep,
      { keys: [], shown: ["A…Z"], does: "Type or paste another value; Enter saves it" },
      answers.command,
      edit,
      { keys: ["Shift+Space"], does: "Edit what is stored", enabled: isEditable, run: () => editFrom(0) },
      skip,
      back,
      exclude,
      zoomCommand([stage], true),
      {
        keys: arrows("Shift+"),
        shown: ["Shift+arrows"],
        does: "Move the image",
        repeats: true,
        run: ({ key }) => stage.pan(...ARROWS[key].map((step) => -step * PAN_PIXELS)),
      },
      open,
      {
        keys: ["Alt+Enter"],
        does: "See the chain that it is part of",
        enabled: () => Boolean(finding()?.chain),
        run: () => go("pairs", { queue: "chains", at: finding().number }),
      },
    ],
  };
}

/** A long text scrolls, and its first difference may be far down. */
function revealDifference(side) {
  side.scrollTop = 0;
  side.querySelector("del, ins")?.scrollIntoView({ block: "nearest" });
}

function kindMenu({ kind, where }) {
  const everything = "All worth a look";
  const choices = [["", everything], ...(kind ? [[kind, kindName(kind)]] : [])];
  const element = menu("Kind", choices, kind, (chosen) => go("queue", { kind: chosen, where }));
  const select = element.querySelector("select");
  // Options are only ever added and renamed, so that a menu that is open keeps still.
  function update({ findings, kinds }) {
    for (const value of Object.keys(kinds))
      if (![...select.options].some((option) => option.value === value)) select.append(h("option", { value }));
    for (const option of select.options) {
      const [name, open] = option.value ? [kindName(option.value), kinds[option.value] ?? 0] : [everything, findings];
      option.textContent = `${name} (${number(open)})`;
    }
  }
  return { element, update };
}

function aboutItem({ findings: [found], items: [item, related], history }) {
  const facts = factList([
    ["Id", itemLink(item.id, { region: found.region })],
    found.region && ["Region", found.name ?? found.region],
    item.file && ["File", h("span", { title: item.file }, item.file)],
    ...groupRows(item),
    ...partRows(item),
    found.chain && ["Chain", h("a", { href: href("pairs", { queue: "chains", at: found.number }) }, "See it whole")],
  ]);
  const other =
    related && h("a.snapshot", { href: href("item", { id: related.id }) }, thumbnail(related, 260), related.id);
  return [section("Item", facts), other && section("Related", other), section("History", historyList(history))];
}
