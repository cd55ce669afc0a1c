// Every change set, newest first, each with its undo.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { save } from "../core/saving.js";
import { capital, count } from "../core/words.js";
import { byline, itemLink } from "../parts/facts.js";
import { named } from "../parts/values.js";

const FEW = 100;

/** `undone()` follows an undo. */
export function historyPanel(undone) {
  const [list, more] = [h("ol.changes"), h("div")];

  async function load(before) {
    const page = await get("history", { before });
    list.append(...page.changes.map(row));
    const older = () => load(page.changes.at(-1).number);
    fill(
      more,
      page.more && h("button.quiet", { onclick: older }, "Show older"),
      !list.childElementCount && h("p.dim", "Nothing has been written yet."),
    );
  }

  function row(change) {
    const verb = change.undoes ? "Redo" : "Undo";
    // Taking back more than a correction or two, such as a whole import, is worth a second press.
    const onclick = async ({ detail: clicks }) => {
      if (clicks > 1) return;
      if (change.cells > FEW && !button.classList.contains("danger")) {
        button.classList.add("danger");
        return fill(button, `${verb} ${count(change.cells, "value")}?`);
      }
      if (await save(() => post("undo", { change: change.number }), `the undo of change ${change.number}`)) undone();
    };
    const button = h("button.quiet", { onclick, "aria-label": `${verb} change ${change.number}` }, verb);
    return h(
      change.undone ? "li.undone" : "li",
      h("span.number", `${change.number}`),
      h(
        "div",
        h("p.why", { title: change.why }, capital(change.why)),
        change.first && change.cells <= FEW && firstWrite(change),
        h(
          "p.dim",
          byline(change),
          change.cells > 1 && ` · ${count(change.cells, "value")}`,
          change.source === "model" && " · a model's",
        ),
        change.tags.map((tag) => h("span.chip", tag)),
      ),
      change.undone ? h("span.dim", "Undone") : button,
    );
  }

  load();
  return h("aside", h("section.block", h("h2", "History"), list, more));
}

function firstWrite({ first: [id, field, value], cells }) {
  const own = { state: value ?? "restored", shape: "regions", order: "regions", file: "", image: "" };
  const shown = Object.hasOwn(own, field) ? own[field] : (named(field, value) ?? `no ${field}`);
  return h("p.first-write", itemLink(id), " ", h("bdi", shown), cells > 1 && " …");
}
