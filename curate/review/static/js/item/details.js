// All that is known of an item beside its values and regions.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/route.js";
import { capital, kindName, percent } from "../core/words.js";
import { section } from "../parts/controls.js";
import { factList, partRows } from "../parts/facts.js";
import { historyList } from "../parts/history.js";
import { thumbnail } from "../parts/pictures.js";
import { bothValues } from "../parts/values.js";
import { save } from "../saving/outbox.js";
import { likeHands } from "./hands.js";
import { nameOf } from "./regions.js";

const VIEWS_SHOWN = 12;

/** `select(id)` selects a region. The result's `draw()` follows each load of the item. */
export function details(page, select) {
  const [known, history] = [h("div"), h("div")];

  function findingRow(finding) {
    const region = page.regions.find(({ id }) => id === finding.region);
    const place =
      finding.kind === "duplicate"
        ? href("pairs", { queue: "pairs", at: finding.number })
        : href("queue", {
            kind: !finding.listed && (finding.kind === "wrong" ? "faint" : finding.kind),
            at: finding.number,
          });
    const where = region && h("button.quiet.more", { onclick: () => select(region.id) }, nameOf(page.regions, region));
    return h("p.noted", h("span", h("a", { href: place }, kindName(finding.kind)), where), capital(finding.reason));
  }

  function predictionRow({ run, values, confidence, rejected, lines }) {
    const byLine = Object.keys(lines).length > 0;
    const row = ([field, value]) => {
      if (field === "text" && byLine) return h("p.dim", "Its text is under each line where it differs.");
      const old = page.values[field] ?? null;
      const take = h("button.quiet.more", { onclick: () => save(page.valueWrite(field, old, value)) }, "Take");
      return h("p.said.compared-value", bothValues(field, old, value)[1], value && value !== old && take);
    };
    const notes = [confidence !== null && percent(confidence), rejected && "rejected"].filter(Boolean).join(" · ");
    const rows = Object.entries(values).map(row);
    return h(
      ".prediction",
      h("p.run", h("b", run), h("span.dim", notes)),
      rows.length ? rows : h("p.dim", "No prediction"),
    );
  }

  function draw() {
    const item = page.stored;
    const facts = [
      item.file && ["File", h("span", { title: item.file }, item.file)],
      item.size && ["Size", item.size.join(" × ")],
      ...partRows(item),
      ...Object.entries(item.extra),
    ];
    fill(
      known,
      h("section.block", factList(facts)),
      item.findings.length > 0 && section("Findings", item.findings.map(findingRow)),
      item.predictions.length > 0 && section("Predictions", item.predictions.map(predictionRow)),
    );
    fill(history, section("History", historyList(item.history)));
  }

  return { elements: [known, pictures(page.stored), likeHands(page.stored), history], draw };
}

function pictures(item) {
  const views = Array.from({ length: Math.min(item.views, VIEWS_SHOWN) }, (_, index) =>
    h("span.snapshot", thumbnail(item, 260, { view: index + 1 })),
  );
  const duplicates = h("div");
  const link = (other) =>
    h(
      "a.snapshot",
      { href: href("item", { id: other.id }), title: other.how },
      thumbnail(other, 260),
      other.id + (other.decided_by ? " ✓" : ""),
    );
  const show = (found) =>
    fill(duplicates, found.duplicates.length > 0 && section("Duplicates", h(".snapshots", found.duplicates.map(link))));
  if (item.size) get("duplicates", { id: item.id }).then(show, () => {});
  return h("div", duplicates, views.length > 0 && section(`Views (${item.views})`, h(".snapshots", views)));
}
