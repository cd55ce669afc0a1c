// Pairs and chains: two scans side by side, to confirm or part. Chains have a card of their own.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { ARROWS, keyButton } from "../core/keys.js";
import { go, href } from "../core/route.js";
import { capital, number, percent } from "../core/words.js";
import { filterBox } from "../parts/controls.js";
import { factList, groupRows, itemLink, partRows } from "../parts/facts.js";
import { loadPicture } from "../parts/pictures.js";
import { Stage } from "../parts/stage.js";
import { markedSide, valueOf } from "../parts/values.js";
import { chainCard } from "./chains.js";
import { deckFrame } from "./frame.js";

export function openPairs(root, place) {
  const scope = { deck: place.deck === "chains" ? "chains" : "pairs", where: place.where ?? "" };
  const card = (scope.deck === "chains" ? chainCard : pairCard)(() => frame.deck);
  const frame = deckFrame("pairs", place, scope, card);
  const { skip, back, undo } = frame;
  card.element.append(
    h(
      ".actions",
      card.buttons,
      h("span.gap"),
      [skip, undo].map((key) => keyButton(key, "quiet")),
    ),
  );

  const tab = (deck, title) =>
    h(
      "a",
      { href: href("pairs", { deck, where: scope.where }), "aria-current": deck === scope.deck && "true" },
      title,
      h("small"),
    );
  const tabs = { pairs: tab("pairs", "Duplicates"), chains: tab("chains", "Chains") };
  get("waiting").then(
    (waiting) => {
      if (!place.deck && !waiting.pairs && waiting.chains && root.isConnected) location.replace(tabs.chains.hash);
      for (const deck in tabs) tabs[deck].lastChild.textContent = deck === scope.deck ? "" : number(waiting[deck]);
    },
    () => {},
  );

  const filter = filterBox(scope.where, (where) => go("pairs", { deck: scope.deck, where }));
  const toolbar = h(
    ".toolbar",
    h("nav.segments", { "aria-label": "Pairs or chains" }, Object.values(tabs)),
    filter,
    frame.company,
    frame.progress,
  );
  fill(root, toolbar, h(".work", card.element, frame.vacancy));

  const other = {
    keys: ["c"],
    does: "Switch between duplicates and chains",
    run: () => tabs[scope.deck === "pairs" ? "chains" : "pairs"].click(),
  };
  return { close: () => frame.deck.close(), bindings: [...card.bindings, skip, back, undo, other] };
}

function pairCard(deck) {
  const why = h("p.reason");
  const sides = [0, 1].map(() => ({ stage: new Stage(), facts: h(".side-facts") }));
  const element = h(
    ".card.pair",
    h(
      ".sides",
      sides.map(({ stage, facts }) => h(".side", stage.element, facts)),
    ),
    h(".verdict", why),
  );

  const same = {
    keys: ["Enter"],
    label: "Same piece",
    does: "Confirm that they are one piece",
    run: () => deck().decide("same"),
  };
  const different = {
    keys: ["Space"],
    label: "Different",
    does: "Part them: they are different pieces",
    run: () => deck().decide("different"),
  };
  const trust = ["left", "right"].map((side, at) => ({
    keys: [`${at + 1}`],
    label: `Same, both as on the ${side}`,
    does: `One piece, and the ${side} one's values go to both`,
    run: () => deck().current?.disagree.length && deck().decide("same", deck().current.items[at].id),
  }));
  const zoom = {
    keys: ["ArrowUp", "ArrowDown"],
    does: "Zoom both",
    repeats: true,
    run: ({ key }) => sides.forEach(({ stage }) => stage.zoom(-ARROWS[key][1])),
  };
  const trustButtons = trust.map((key) => keyButton(key));

  function show(card) {
    const [found] = card.findings;
    element.dataset.item = found.id;
    fill(
      why,
      h("span.kind", "Duplicate"),
      h("span.says", card.corrected ? "They look like one piece. Their values now agree." : capital(found.reason)),
      h("span.score", percent(found.score)),
    );
    for (const button of trustButtons) button.hidden = !card.disagree.length;
    sides.forEach(({ facts }, at) => fill(facts, card.items[at] && describe(card, at)));
    sides.forEach(({ stage }, at) =>
      stage.show(card.pictures[at] ?? { problem: "This item is no longer in the store." }),
    );
  }

  return {
    element,
    show,
    prepare: (card) => Promise.all((card.pictures = card.items.map(loadPicture)).map(({ ready }) => ready)),
    buttons: [keyButton(same, "primary"), keyButton(different), trustButtons],
    bindings: [same, different, ...trust, zoom],
  };
}

function describe({ items, disagree, pieces }, at) {
  const item = items[at];
  const fields = [...new Set(items.flatMap(({ truth }) => Object.keys(truth)))];
  const row = (field) => {
    const differs = disagree.includes(field) || (field === "text" && Boolean(pieces));
    const value =
      differs && field === "text" && pieces
        ? markedSide(pieces, at)
        : valueOf(field, item.truth[field], item.typed_country);
    return h(differs && !(field === "text" && pieces) ? "p.truth.differs" : "p.truth", value);
  };
  return [h("div", fields.map(row)), factList([["Id", itemLink(item.id)], ...groupRows(item), ...partRows(item)])];
}
