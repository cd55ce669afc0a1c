// A chain of labels that slipped by a row, to accept whole.

import { fill, h } from "../core/dom.js";
import { ARROWS, keyButton } from "../core/keys.js";
import { count } from "../core/words.js";
import { clamp } from "../parts/geometry.js";
import { itemLink } from "../parts/facts.js";
import { thumbnail } from "../parts/pictures.js";
import { bothValues } from "../parts/values.js";

const LOADED_AHEAD = 10;

export function chainCard(deck) {
  const [why, body] = [h("p.reason"), h("tbody")];
  const head = h(
    "thead",
    h(
      "tr",
      ["Take", "Item", "Image", "Suggested", "Stored"].map((title) => h("th", title)),
    ),
  );
  const scroller = h(".links", h("table", head, body));
  const element = h(".card.chain", scroller, h(".verdict", why));
  let rows = [];
  let at = 0;

  const taken = () => rows.filter(({ box }) => box.checked).map(({ finding }) => finding);

  function decide(action, findings) {
    if (!deck().current || !findings.length) return;
    // What was left out would come straight back as a shorter chain. It stays open in the queue.
    deck().setAside(rows.filter(({ finding }) => !findings.includes(finding)).map(({ finding }) => finding.number));
    deck().decide(action, undefined, findings);
  }

  function point(index) {
    at = clamp(index, 0, rows.length - 1);
    rows.forEach(({ row }, own) => row.classList.toggle("here", own === at));
    rows[at]?.row.scrollIntoView({ block: "nearest" });
  }

  function recount() {
    const { length } = taken();
    acceptButton.firstChild.textContent =
      length === rows.length ? `Accept all ${length}` : `Accept ${length} of ${rows.length}`;
    acceptButton.disabled = !length;
  }

  function show(card) {
    element.dataset.item = card.findings[0].id;
    rows = card.findings.map((finding, index) => {
      const box = h("input", {
        type: "checkbox",
        checked: finding.acceptable,
        disabled: !finding.acceptable,
        "aria-label": `Take ${finding.id}`,
        onchange: recount,
      });
      box.addEventListener("click", (event) => event.detail && box.blur());
      const cells = [
        box,
        itemLink(finding.id, { region: finding.region }),
        h(".strip", card.thumbnails[index]),
        ...bothValues(finding).reverse(),
      ];
      return {
        finding,
        box,
        row: h(
          "tr",
          { title: finding.reason, onclick: () => point(index) },
          cells.map((cell) => h("td", cell)),
        ),
      };
    });
    fill(
      body,
      rows.map(({ row }) => row),
    );
    fill(
      why,
      h("span.kind", `Chain of ${count(rows.length, "label")}`),
      h("span.says", "Each image seems to show the text of another row."),
    );
    recount();
    point(0);
  }

  function prepare(card) {
    card.thumbnails = card.items.map((item, index) => {
      const { region, polygon } = card.findings[index];
      return thumbnail(item, 480, { polygon: region && polygon, lazy: index >= LOADED_AHEAD });
    });
    return Promise.allSettled(card.thumbnails.slice(0, LOADED_AHEAD).map((image) => image.decode?.()));
  }

  const accept = {
    keys: ["Enter"],
    label: "Accept",
    does: "Accept the ticked suggestions, as one change set",
    run: () => decide("accept", taken()),
  };
  const keep = {
    keys: ["Space"],
    label: "Keep all",
    does: "Keep every label as it is",
    run: () =>
      decide(
        "keep",
        rows.map(({ finding }) => finding),
      ),
  };
  const move = {
    keys: ["ArrowUp", "ArrowDown"],
    does: "Go along the chain",
    repeats: true,
    run: ({ key }) => point(at + ARROWS[key][1]),
  };
  const tick = {
    keys: ["x"],
    label: "Leave one out",
    does: "Leave this row out, or take it again",
    run: () => rows[at]?.box.click(),
  };
  const acceptButton = keyButton(accept, "primary");
  return {
    element,
    show,
    prepare,
    buttons: [acceptButton, keyButton(keep), keyButton(tick)],
    bindings: [accept, keep, move, tick],
  };
}
