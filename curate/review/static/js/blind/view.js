// The blind pass: a random share of the values is answered again from the image alone. Nothing here shows a stored
// value, an earlier answer or a suggestion, nor the id, which often gives the label away.

import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, href } from "../core/route.js";
import { project } from "../core/session.js";
import { count, number, plural } from "../core/words.js";
import { commandButton, refreshButtons } from "../input/commands.js";
import { Editor } from "../input/editor.js";
import { newScene } from "../input/pointer.js";
import { emptyState, failedState, filterBox, menu } from "../parts/controls.js";
import { loadPicture } from "../parts/pictures.js";
import { Stage, zoomCommand } from "../parts/stage.js";
import { inState, outbox } from "../saving/outbox.js";

const PERCENTS = ["1", "2", "5", "10", "20", "50", "100"];
// Each request goes through the whole sample, so it fetches many. Only the first few images are loaded.
const [BATCH, AHEAD] = [30, 4];

export function openBlind(root, place, signal) {
  const { field = project.truth[0], percent = "10", where = "", own = "" } = place;
  const scope = { field, percent, where, own };
  const move = (change) => go("blind", { ...scope, ...change });
  const stage = new Stage();
  const editor = new Editor(signal, { onChange: () => element.classList.toggle("editing", editor.isOpen) });
  const [buttons, tally, vacancy] = [h(".actions"), h("section.block.progress"), h(".vacancy", { hidden: true })];
  const values = h(
    "dl.values",
    h(".suggested", h("dt", "Your answer"), h("dd", h("span.hint", `Type the ${field} that you see`))),
    h(".typed", h("dt", "Your answer"), h("dd", editor.element)),
  );
  const element = h(".task", { hidden: true }, stage.element, h(".verdict", values), buttons);

  const tasks = [];
  const skipped = [];
  const answered = inState("waiting").flatMap(({ kind, edits }) => (kind === "answer" ? edits : []));
  let [current, counts, asking, turn] = [null, null, null, 0];

  // A count from the server may or may not have the answer that is being saved, so ours are counted apart.
  let doneHere = null;

  async function ask() {
    const passed = [...tasks, ...skipped, ...answered].map(({ id, region }) => ({ id, region }));
    const answer = await post("blind", { ...scope, passed, count: BATCH, fresh: !counts });
    tasks.push(...answer.tasks);
    counts = answer;
    doneHere ??= answer.done;
    showTally();
  }

  const refill = () => (asking ??= ask().finally(() => (asking = null)));

  async function present() {
    const mine = ++turn;
    current = null;
    newScene();
    try {
      if (!tasks[0]?.isReady) {
        element.ariaBusy = "true";
        editor.aim(null);
        if (!tasks.length) await refill();
      }
      for (const task of tasks.slice(0, AHEAD))
        task.ready ??= (task.picture = loadPicture(task)).ready.then(() => (task.isReady = true));
      if (tasks.length && !tasks[0].isReady) await tasks[0].ready;
    } catch (error) {
      return signal.aborted || vacate(failedState("Nothing can be shown", error, signal));
    }
    if (mine !== turn || signal.aborted) return;
    if (!tasks.length) return vacate(nothingLeft());
    show((current = tasks[0]));
    if (tasks.length === AHEAD) refill().catch(() => {});
  }

  function show(task) {
    element.hidden = false;
    element.ariaBusy = null;
    element.dataset.item = task.id;
    vacancy.hidden = true;
    task.picture.element?.setAttribute("alt", "The image to answer for");
    stage.show(task.picture, task.polygon);
    stage.outline(task.polygon);
    const edit = { id: task.id, region: task.region, field, old: null, where };
    editor.aim({
      field,
      text: "",
      label: "Your answer",
      write: (value) => ({ kind: "answer", edits: [{ ...edit, value }], place: href("blind", scope) }),
    });
    refreshButtons(element);
  }

  function vacate(shown) {
    element.hidden = true;
    vacancy.hidden = false;
    fill(vacancy, shown);
  }

  function nothingLeft() {
    const again = h("button.primary", { onclick: () => move({}) }, `Return to ${skipped.length} skipped`);
    if (skipped.length) return emptyState("Only skipped ones are left", "They count once someone answers them.", again);
    if (!counts.size)
      return emptyState(`No ${plural(field)} to check`, "The blind pass checks values that are stored.");
    const disputes = h("a.button", { href: href("queue", { kind: "disputed" }) }, "Decide the disagreements");
    const advice = "`curate agreement` estimates from this sample how much of the truth is still wrong.";
    if (!counts.own) return emptyState("The sample is done", advice, disputes);
    const include = h("button", { onclick: () => move({ own: "1" }) }, "Answer my own again");
    return emptyState(
      `The other ${count(counts.own, "value")} came from you`,
      "Leave them to someone else if you can.",
      include,
      disputes,
    );
  }

  function showTally() {
    const { size } = counts;
    const done = Math.min(size, Math.max(counts.done, doneHere));
    fill(
      tally,
      h(
        "p.tally",
        h("b", { "data-count": size - done }, number(size - done)),
        " left",
        h("span.dim", `${number(done)} answered`),
      ),
      h("progress", { max: size || 1, value: done, "aria-label": "Answered" }),
    );
  }

  function advance(list) {
    list.push(tasks.shift());
    editor.leave();
    present();
  }

  // An answer moves on at once, whether it was typed here or in the list of what was not saved.
  const isCurrent = ({ id, region }) => id === current?.id && region === current?.region;
  const isAnswered = () => inState("waiting").some(({ kind, edits }) => kind === "answer" && isCurrent(edits[0]));
  outbox.addEventListener("change", () => isAnswered() && advance(answered), { signal });
  const counted = ({ detail: { kind, answer } }) => {
    if (kind !== "answer" || !answer.change || !counts) return;
    doneHere++;
    showTally();
  };
  outbox.addEventListener("answer", counted, { signal });

  const hasTask = () => current !== null;
  const type = { keys: [], label: "Answer", does: "Type your answer", enabled: hasTask, run: () => editor.begin() };
  const skip = {
    keys: ["ArrowRight"],
    label: "Skip",
    does: "Skip it for now",
    enabled: hasTask,
    run: () => advance(skipped),
  };
  fill(buttons, commandButton(type, "primary"), h("span.gap"), commandButton(skip, "quiet"));

  const shares = [...new Set([...PERCENTS, percent])].map((value) => [value, `${value}%`]);
  const fields = project.truth.map((name) => [name, name]);
  fill(
    root,
    h(
      ".toolbar",
      fields.length > 1 && menu("Field", fields, field, (chosen) => move({ field: chosen })),
      menu("Share", shares, percent, (chosen) => move({ percent: chosen })),
      filterBox(where, (chosen) => move({ where: chosen })),
      tally,
    ),
    h(".work", element, vacancy),
  );
  if (!field)
    vacate(emptyState("Nothing to check", "The blind pass checks countries, labels and texts that are stored."));

  return {
    ready: field && present(),
    commands: [
      { keys: [], shown: ["A…Z"], does: "Type your answer; Enter saves it" },
      skip,
      zoomCommand([stage], true),
    ],
  };
}
