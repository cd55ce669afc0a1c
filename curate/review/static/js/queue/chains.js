// A chain of labels that slipped by a row, to accept whole.

import { fill, h } from "../core/dom.js";
import { keep, recall } from "../core/session.js";
import { count } from "../core/words.js";
import { ARROWS, commandButton, refreshButtons } from "../input/commands.js";
import { itemLink } from "../parts/facts.js";
import { clamp } from "../parts/geometry.js";
import { thumbnail } from "../parts/pictures.js";
import { bothValues } from "../parts/values.js";
import { editOf } from "./frame.js";

const LOADED_AHEAD = 10;

/** `frame()` gives the `queueFrame` around it. */
export function chainPanel(frame) {
  const [why, body] = [h("p.reason"), h("tbody")];
  const titles = ["Take", "Item", "Image", "Suggested", "Stored"].map((title) => h("th", title));
  const element = h(".task.chain", h(".links", h("table", h("thead", h("tr", titles)), body)), h(".verdict", why));
  // These outlast the view, so that a row stays out after a look at an item, an undo or a reload.
  const unticked = new Set(recall("unticked", []));
  let rows = [];
  let at = 0;

  const all = () => rows.map(({ finding }) => finding);
  const taken = () => all().filter(({ acceptable, number }) => acceptable && !unticked.has(number));

  function decide(action, findings, side) {
    // What was left out would come straight back as a shorter chain. It stays open in the queue.
    frame().assignment.setAside(all().filter((finding) => !findings.includes(finding)));
    const edits = findings.map((finding) => editOf(finding, finding[side] || null));
    frame().decide(action, findings, edits);
  }

  function point(index) {
    at = clamp(index, 0, rows.length - 1);
    rows.forEach(({ row }, own) => row.classList.toggle("here", own === at));
    rows[at]?.row.scrollIntoView({ block: "nearest" });
  }

  function makeRow(finding, index, picture) {
    const onchange = () => {
      unticked[box.checked ? "delete" : "add"](finding.number);
      keep("unticked", [...unticked]);
      refreshButtons(element);
    };
    const box = h("input", {
      type: "checkbox",
      checked: finding.acceptable && !unticked.has(finding.number),
      disabled: !finding.acceptable,
      "aria-label": `Take ${finding.id}`,
      onchange,
    });
    const cells = [
      box,
      itemLink(finding.id, { region: finding.region }),
      h(".strip", picture),
      ...bothValues(finding.field, finding.given, finding.suggested).reverse(),
    ].map((cell) => h("td", cell));
    return { finding, box, row: h("tr", { title: finding.reason, onclick: () => point(index) }, cells) };
  }

  function show(task) {
    rows = task.findings.map((finding, index) => makeRow(finding, index, task.thumbnails[index]));
    body.replaceChildren(...rows.map(({ row }) => row));
    fill(
      why,
      h("span.kind", `Chain of ${count(rows.length, "label")}`),
      h("span.says", "Each image seems to show the text of another row."),
    );
    point(0);
  }

  function prepare(task) {
    task.thumbnails = task.items.map((item, index) => {
      const { region, polygon } = task.findings[index];
      return thumbnail(item, 480, { polygon: region && polygon, lazy: index >= LOADED_AHEAD });
    });
    return Promise.allSettled(task.thumbnails.slice(0, LOADED_AHEAD).map((image) => image.decode?.()));
  }

  const hasTask = () => rows.length > 0 && frame().hasTask();
  const accept = {
    keys: ["Enter"],
    label: () => `Accept ${taken().length === rows.length ? "all" : `${taken().length} of`} ${rows.length}`,
    does: "Accept the ticked suggestions, as one change set",
    enabled: () => hasTask() && taken().length > 0,
    run: () => decide("accept", taken(), "suggested"),
  };
  const keepAll = {
    keys: ["Space"],
    label: "Keep all",
    does: "Keep every label as it is",
    enabled: hasTask,
    run: () => decide("keep", all(), "given"),
  };
  const move = {
    keys: ["ArrowUp", "ArrowDown"],
    does: "Go along the chain",
    repeats: true,
    run: ({ key }) => point(at + ARROWS[key][1]),
  };
  const tick = {
    keys: ["Shift+Space"],
    label: "Leave one out",
    does: "Leave this row out, or include it again",
    enabled: hasTask,
    run: () => rows[at].box.click(),
  };
  const buttons = [commandButton(accept, "primary.wide"), commandButton(keepAll), commandButton(tick)];
  return { element, show, prepare, buttons, commands: [accept, keepAll, move, tick] };
}
