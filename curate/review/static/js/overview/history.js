// Every change set, newest first, each with its undo.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { tell } from "../core/notices.js";
import { go, href } from "../core/route.js";
import { capital, count } from "../core/words.js";
import { itemLink } from "../parts/facts.js";
import { byline, eventList } from "../parts/history.js";
import { drained, save } from "../saving/outbox.js";

const FEW = 100;

export function historyPanel(signal) {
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

  /** Taking back an undo does the change again, and taking back that redo undoes it again. */
  async function takeBack({ number, origin, why, takes_back: isUndo }) {
    const subject = `change ${origin} (${why})`;
    const what = `${isUndo ? "redoing" : "undoing"} ${subject}`;
    const entry = save({ kind: "undo", change: number, edits: [], what, place: href("overview") });
    await drained();
    if (entry.answer.failed || signal.aborted) return;
    await go("overview");
    tell(`${isUndo ? "Redid" : "Undid"} ${subject}`);
  }

  function row(change) {
    const verb = change.takes_back ? "Redo" : "Undo";
    const [size, noun] = change.cells ? [change.cells, "value"] : [change.answers, "answer"];
    // Taking back more than a correction or two, such as a whole import, is worth a second press.
    const onclick = () => {
      if (size <= FEW || button.classList.contains("danger")) return takeBack(change);
      button.classList.add("danger");
      fill(button, `${verb} ${count(size, noun)}?`);
    };
    const button = h("button.quiet", { onclick, "aria-label": `${verb} change ${change.origin}` }, verb);
    const reversal = change.undoes && `${change.takes_back ? "Undo" : "Redo"} of ${change.origin}: `;
    const title = reversal ? reversal + change.why : capital(change.why);
    return h(
      change.undone ? "li.undone" : "li",
      h("span.number", `${change.number}`),
      h(
        "div",
        h("p.why", { title }, title),
        change.id && [
          h("p.first-write", itemLink(change.id), change.other_items > 0 && ` and ${change.other_items} more`),
          eventList(change.events),
        ],
        h(
          "p.dim",
          byline(change),
          size > 1 && ` · ${count(size, noun)}`,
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
