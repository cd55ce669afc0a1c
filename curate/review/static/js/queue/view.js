// The queue: one finding at a time, likeliest first, and a key for each decision.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { ARROWS, arrows, keyButton } from "../core/keys.js";
import { go, href } from "../core/route.js";
import { project } from "../core/session.js";
import { capital, kindName, number, percent } from "../core/words.js";
import { filterBox, menu, section } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { factList, groupRows, historyList, itemLink, partRows } from "../parts/facts.js";
import { loadPicture, thumbnail } from "../parts/pictures.js";
import { Stage } from "../parts/stage.js";
import { bothValues, named, valueOf } from "../parts/values.js";
import { deckFrame } from "./frame.js";

const PAN_PIXELS = 80;
const LONG_TEXT = 48;

export function openQueue(root, place) {
  const scope = { deck: "findings", kind: place.kind ?? "", where: place.where ?? "" };
  const stage = new Stage();
  const [why, stored, suggested, about, buttons] = [h("p.reason"), h("dd"), h("dd"), h(".about"), h(".actions")];
  const editor = new Editor({
    onSave: ({ value }) => deck.decide("edit", value),
    onClose: () => values.classList.remove("editing"),
  });
  const values = h(
    "dl.values",
    h(".stored", h("dt", "Stored"), stored),
    h(".suggested", h("dt", "Suggested"), suggested),
    h(".typed", h("dt", "New"), h("dd", editor.element)),
  );
  const element = h(".card", stage.element, h(".verdict", { "aria-live": "polite" }, why, values), buttons);

  const prepare = (card) => (card.picture = loadPicture(card.items[0])).ready;
  const clear = () => {
    editor.close();
    fill(about);
  };
  const { deck, progress, vacancy, company, skip, back, undo } = deckFrame("queue", place, scope, {
    element,
    prepare,
    show,
    clear,
  });
  const finding = () => deck.current?.findings[0];

  function show(card) {
    const [found] = card.findings;
    editor.close();
    element.dataset.item = found.id;
    fill(
      why,
      h("span.kind", kindName(found.kind)),
      h("span.says", capital(found.reason)),
      h("span.score", { title: "How likely it is a real fault" }, percent(found.score)),
    );
    // A note on the image is judged beside what the image is said to show.
    const [field, value] = card.truth ?? [];
    const [given, offered] = found.editable ? bothValues(found) : [field && valueOf(field, value)];
    values.hidden = !given;
    values.classList.toggle("long", Math.max((value ?? found.given).length, found.suggested.length) > LONG_TEXT);
    fill(stored, given);
    fill(suggested, offered, !found.suggested && h("span.hint", `Type the ${found.field}`));
    suggested.parentNode.hidden = editButton.hidden = !found.editable;
    for (const side of [stored, suggested]) revealDifference(side);
    acceptButton.hidden = !found.acceptable;
    openButton.hidden = found.editable;
    chainButton.hidden = !found.chain;
    stage.show(card.picture, found.polygon);
    stage.outline(found.polygon);
    fill(about, aboutItem(card));
  }

  function edit(text, selection) {
    if (!finding()?.editable) return;
    values.classList.add("editing");
    editor.open(finding().field, { text, selection, candidates: finding().candidates });
  }

  /** Start from the stored value (side 0) or the suggested one, with the first difference selected. */
  function editFrom(side) {
    if (!finding()) return;
    const { field, given, suggested: offered, pieces } = finding();
    const text = (side && offered) || given;
    if (field !== "text") return edit(finding().candidates.length ? "" : named(field, text));
    const alike = pieces && pieces[0][0] === pieces[0][1] ? pieces[0][side].length : 0;
    const differing = pieces?.find((piece) => piece[0] !== piece[1])?.[side].length ?? 0;
    edit(text, pieces ? [alike, alike + differing] : [text.length, text.length]);
  }

  function type(event) {
    // Where every label is one character, its key is the whole decision.
    if (finding()?.field !== "label" || !project.one_key_labels.includes(event.key)) return edit("");
    event.preventDefault();
    if (!event.repeat) deck.decide("edit", event.key);
  }

  const accept = {
    keys: ["Enter"],
    label: "Accept",
    does: "Accept the suggestion",
    run: () => (finding()?.acceptable ? deck.decide("accept") : editFrom(0)),
  };
  const keep = { keys: ["Space"], label: "Keep", does: "Keep what is stored", run: () => deck.decide("keep") };
  const exclude = {
    keys: ["Delete"],
    label: "Exclude",
    does: "Exclude the item from all use",
    run: () => deck.decide("exclude"),
  };
  const amend = { keys: ["Shift+Enter"], label: "Edit", does: "Edit the suggestion", run: () => editFrom(1) };
  const open = {
    keys: ["Ctrl+Enter"],
    label: "Open the item",
    does: "Open the item",
    run: () => finding() && go("item", { id: finding().id, region: finding().region }),
  };
  const chain = {
    keys: ["Alt+Enter"],
    label: "Whole chain",
    does: "See the chain that it is part of",
    run: () => finding()?.chain && go("pairs", { deck: "chains", at: finding().number }),
  };
  const acceptButton = keyButton(accept, "primary");
  const [editButton, openButton, chainButton] = [amend, open, chain].map((key) => keyButton(key));
  fill(
    buttons,
    acceptButton,
    keyButton(keep),
    editButton,
    openButton,
    chainButton,
    h("span.gap"),
    [skip, exclude, undo].map((key) => keyButton(key, "quiet")),
  );

  const kinds = h("span");
  const chooseKind = (waiting) => fill(kinds, kindMenu(scope, waiting));
  chooseKind({ kinds: {}, notes: {} });
  get("waiting").then(chooseKind, () => {});
  const filter = filterBox(scope.where, (where) => go("queue", { kind: scope.kind, where }));
  fill(root, h(".toolbar", kinds, filter, company), h(".work", element, vacancy), h("aside", progress, about));

  return {
    type,
    close: () => deck.close(),
    bindings: [
      accept,
      keep,
      { keys: [], shown: ["A…Z"], does: "Type another value; Enter saves it" },
      amend,
      { keys: ["Shift+Space"], does: "Edit what is stored", run: () => editFrom(0) },
      skip,
      back,
      exclude,
      undo,
      {
        keys: ["ArrowUp", "ArrowDown"],
        does: "Zoom in on the evidence, and out",
        repeats: true,
        run: ({ key }) => stage.zoom(-ARROWS[key][1]),
      },
      {
        keys: arrows("Shift+"),
        shown: ["Shift+arrows"],
        does: "Move the image",
        repeats: true,
        run: ({ key }) => stage.pan(...ARROWS[key].map((step) => -step * PAN_PIXELS)),
      },
      open,
      chain,
    ],
  };
}

/** A long text scrolls, and its first difference may be far down. */
function revealDifference(side) {
  side.scrollTop = 0;
  side.querySelector("del, ins")?.scrollIntoView({ block: "nearest" });
}

function kindMenu(scope, { kinds, notes }) {
  const counts = { ...(scope.kind && { [scope.kind]: 0 }), ...kinds };
  for (const [kind, more] of Object.entries(notes)) counts[kind] = (counts[kind] ?? 0) + more;
  const choices = Object.entries(counts).map(([kind, open]) => [kind, `${kindName(kind)} (${number(open)})`]);
  return menu("Kind", [["", "All worth a look"], ...choices], scope.kind, (kind) =>
    go("queue", { kind, where: scope.where }),
  );
}

function aboutItem({ findings: [found], items: [item, related], history }) {
  const place = { region: found.region };
  const facts = factList([
    ["Id", itemLink(item.id, place)],
    found.region && ["Region", found.region],
    item.file && ["File", h("span", { title: item.file }, item.file)],
    ...groupRows(item),
    ...partRows(item),
  ]);
  const other =
    related && h("a.snapshot", { href: href("item", { id: related.id }) }, thumbnail(related, 260), related.id);
  return [section("Item", facts), other && section("Related", other), section("History", historyList(history))];
}
