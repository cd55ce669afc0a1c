// What the queue, pairs and chains share around a card: the deck, progress, skipping, undo and running out.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { UNDO } from "../core/keys.js";
import { href, mark } from "../core/route.js";
import { count } from "../core/words.js";
import { emptyState } from "../parts/controls.js";
import { Deck } from "./deck.js";
import { Progress } from "./progress.js";

const NOUNS = { findings: "finding", pairs: "pair", chains: "chain" };

/** `card` has the `element` that holds a card, `prepare(card)` and `show(card)`, and may have `dealt(deck)`. */
export function deckFrame(view, place, scope, card) {
  const progress = new Progress(scope);
  const vacancy = h(".vacancy", { hidden: true });
  const company = h("p.company");
  card.element.hidden = true;

  const vacate = (shown) => {
    card.element.hidden = true;
    vacancy.hidden = false;
    // Polling must not take the focus off a button that is already there.
    if (vacancy.textContent !== shown.textContent) fill(vacancy, shown);
  };
  const deck = new Deck(scope, place.at, {
    prepare: card.prepare,
    leave: () => (card.element.ariaBusy = "true"),
    async show(dealt) {
      card.element.ariaBusy = null;
      mark(view, { ...place, at: dealt?.findings[0].number });
      if (dealt) {
        vacancy.hidden = true;
        card.element.hidden = false;
        return card.show(dealt);
      }
      card.element.hidden = true;
      card.clear?.();
      const waiting = await get("waiting").catch(() => null);
      if (waiting && !deck.current) vacate(nothingLeft(view, scope, deck, waiting));
    },
    dealt(afresh) {
      if (afresh) progress.refresh();
      company.textContent = deck.others.length ? `Also reviewing: ${deck.others.join(", ")}` : "";
      card.dealt?.(deck);
    },
    failed: (error) => vacate(emptyState("Nothing can be shown", error.message)),
  });

  const skip = { keys: ["ArrowRight"], label: "Skip", does: "Skip it for now", run: () => deck.skip() };
  const back = { keys: ["ArrowLeft"], does: "Return to the last one skipped", run: () => deck.back() };
  const undo = { keys: UNDO, label: "Undo", does: "Undo your last decision, and see it again", run: () => deck.undo() };
  return { deck, progress: progress.element, vacancy, company, skip, back, undo };
}

function nothingLeft(view, scope, deck, { kinds, notes, pairs, chains }) {
  const noun = NOUNS[scope.deck];
  const findings = Object.values(kinds).reduce((sum, more) => sum + more, 0);
  const narrowed = scope.where || scope.kind;
  const link = (text, ...to) => h("a.button", { href: href(...to) }, text);
  const choices = [
    deck.skipped.length > 0 &&
      h("button.primary", { onclick: () => deck.unskipAll() }, `Return to ${deck.skipped.length} skipped`),
    scope.where && link("Clear the filter", view, view === "pairs" ? { deck: scope.deck } : {}),
    findings > 0 && (scope.deck !== "findings" || scope.kind) && link(`Review ${count(findings, "finding")}`, "queue"),
    chains > 0 && scope.deck !== "chains" && link(`Check ${count(chains, "chain")}`, "pairs", { deck: "chains" }),
    pairs > 0 && scope.deck !== "pairs" && link(`Check ${count(pairs, "pair")}`, "pairs", { deck: "pairs" }),
    notes.faint > 0 &&
      scope.deck === "findings" &&
      !narrowed &&
      link(`See ${count(notes.faint, "faint doubt")}`, "queue", { kind: "faint" }),
  ].filter(Boolean);
  if (!choices.length) choices.push(link("Browse the items", "grid"));

  if (deck.skipped.length)
    return emptyState(`Only skipped ${noun}s are left`, "They stay open until someone decides them.", choices);
  if (deck.others.length) {
    return emptyState(
      `No ${noun} is free`,
      `Any that are left are with ${deck.others.join(" and ")}. They show here if they are let go.`,
      choices,
    );
  }
  if (narrowed) return emptyState(`No open ${noun} matches`, "Widen the filter, or choose another kind.", choices);
  const advice = {
    findings:
      "`curate audit` looks for wrong and missing labels, and what it finds shows here by itself. Once the truth is sound, `curate split make NAME` comes next.",
    pairs: "`curate audit --check duplicates` looks for the same piece scanned twice.",
    chains: "A chain is a run of labels that slipped by a row. `curate audit` looks for them in transcriptions.",
  };
  return emptyState(`No open ${noun}s`, advice[scope.deck], choices);
}
