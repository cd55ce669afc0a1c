// Pairs and chains: two scans side by side, to confirm or part. Chains have a panel of their own.

import { fill, h } from "../core/dom.js";
import { go, href } from "../core/route.js";
import { capital, number, percent } from "../core/words.js";
import { commandButton, refreshButtons } from "../input/commands.js";
import { filterBox } from "../parts/controls.js";
import { factList, groupRows, itemLink, partRows } from "../parts/facts.js";
import { loadPicture } from "../parts/pictures.js";
import { Stage, zoomCommand } from "../parts/stage.js";
import { bothValues, valueOf } from "../parts/values.js";
import { chainPanel } from "./chains.js";
import { queueFrame } from "./frame.js";

const SIDES = ["left", "right"];

export function openPairs(root, place, signal) {
  const scope = { queue: place.queue === "chains" ? "chains" : "pairs", where: place.where ?? "" };
  const panel = (scope.queue === "chains" ? chainPanel : pairPanel)(() => frame);
  const tab = (queue, title) =>
    h(
      "a",
      { href: href("pairs", { queue, where: scope.where }), "aria-current": queue === scope.queue && "true" },
      title,
      h("small"),
    );
  const tabs = { pairs: tab("pairs", "Duplicates"), chains: tab("chains", "Chains") };
  let isFirstCount = true;
  panel.counted = (waiting) => {
    if (isFirstCount && !place.queue && !waiting.pairs && waiting.chains) location.replace(tabs.chains.hash);
    isFirstCount = false;
    for (const queue in tabs) tabs[queue].lastChild.textContent = number(waiting[queue]);
  };
  const frame = queueFrame("pairs", { ...place, queue: scope.queue }, scope, panel, signal);
  const { skip, back } = frame;
  const quiet = [back, skip].map((command) => commandButton(command, "quiet"));
  panel.element.append(h(".actions", panel.buttons, h("span.gap"), quiet));

  const toolbar = h(
    ".toolbar",
    h("nav.segments", { "aria-label": "Pairs or chains" }, Object.values(tabs)),
    filterBox(scope.where, (where) => go("pairs", { queue: scope.queue, where })),
    frame.company,
    frame.progress,
  );
  fill(root, toolbar, h(".work", panel.element, frame.vacancy));

  const other = {
    keys: ["PageUp", "PageDown"],
    does: "Switch between duplicates and chains",
    run: () => go("pairs", { queue: scope.queue === "pairs" ? "chains" : "pairs", where: scope.where }),
  };
  return { ready: frame.assignment.ready, commands: [...panel.commands, skip, back, other] };
}

function pairPanel(frame) {
  const why = h("p.reason");
  const sides = SIDES.map(() => ({ stage: new Stage(), facts: h(".side-facts") }));
  const halves = sides.map(({ stage, facts }) => h(".side", stage.element, facts));
  const element = h(".task.pair", h(".halves", halves), h(".verdict", why));
  let task = null;
  /** The side whose values both are to get, or -1. */
  let trusted = -1;

  function trust(side) {
    trusted = side;
    halves.forEach((half, at) => half.classList.toggle("trusted", at === side));
    refreshButtons(element);
  }

  function decide(action) {
    const names = task.items.map(({ id }) => id).join(" and ");
    if (action === "different") return frame().decide(action, task.findings, [], `parting ${names}`);
    const [from, to] = trusted < 0 ? [] : [task.items[trusted], task.items[1 - trusted]];
    const value = (item, field) => item.fields[field] ?? item.groups[field];
    const edits = (from ? task.disagree : []).map((field) => ({
      id: to.id,
      field,
      old: value(to, field),
      value: value(from, field),
    }));
    frame().decide(action, task.findings, edits, `joining ${names}${from ? `, with the values of ${from.id}` : ""}`);
  }

  const hasTask = () => task !== null && frame().hasTask();
  const same = {
    keys: ["Enter"],
    label: "Same piece",
    does: "Confirm that they are one piece",
    enabled: hasTask,
    run: () => decide("same"),
  };
  const different = {
    keys: ["Space"],
    label: "Different",
    does: "Mark them as different pieces",
    enabled: hasTask,
    run: () => decide("different"),
  };
  const choose = {
    keys: ["Shift+Space"],
    label: () => (trusted < 0 ? "Values: each keeps its own" : `Values: both as on the ${SIDES[trusted]}`),
    does: "Where their values differ, choose the side whose values Same piece gives to both",
    enabled: () => hasTask() && task.disagree.length > 0,
    repeats: true,
    run: () => trust(trusted < 1 ? trusted + 1 : -1),
  };

  function show(next) {
    task = next;
    const [found] = task.findings;
    fill(
      why,
      h("span.kind", "Duplicate"),
      h("span.says", task.corrected ? "They look like one piece. Their values now agree." : capital(found.reason)),
      h("span.score", percent(found.score)),
    );
    trust(-1);
    sides.forEach(({ facts }, at) => fill(facts, task.items[at] && describe(task, at)));
    sides.forEach(({ stage }, at) =>
      stage.show(task.pictures[at] ?? { problem: "This item is no longer in the store." }),
    );
  }

  return {
    element,
    show,
    prepare: (own) => Promise.all((own.pictures = own.items.map(loadPicture)).map(({ ready }) => ready)),
    buttons: [commandButton(same, "primary"), commandButton(different), commandButton(choose)],
    commands: [
      same,
      different,
      choose,
      zoomCommand(
        sides.map(({ stage }) => stage),
        true,
      ),
    ],
  };
}

function describe({ items, disagree }, at) {
  const item = items[at];
  const fields = [...new Set(items.flatMap(({ truth }) => Object.keys(truth)))];
  const row = (field) => {
    const values = items.map(({ truth }) => truth[field]);
    if (field === "text") return h("p.truth", bothValues(field, values[0], values.at(-1))[at]);
    return h(disagree.includes(field) ? "p.truth.differs" : "p.truth", valueOf(field, values[at], item.typed_country));
  };
  return [h("div", fields.map(row)), factList([["Id", itemLink(item.id)], ...groupRows(item), ...partRows(item)])];
}
