// The grid: many items at once. Select some, and give them a value as one change set.

import { warn } from "../core/alerts.js";
import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { ARROWS, arrows, keyButton, UNDO } from "../core/keys.js";
import { follow, go, href, mark } from "../core/route.js";
import { settled, Undos } from "../core/saving.js";
import { project } from "../core/session.js";
import { holdKeys } from "../core/typeahead.js";
import { count } from "../core/words.js";
import { emptyState } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { named } from "../parts/values.js";
import { Selection } from "./selection.js";
import { Tile, tileShape } from "./tile.js";
import { cutsRegions, toolbar, TRUTH } from "./toolbar.js";

const GUESSES_AT_ONCE = 4;

export function openGrid(root, place) {
  const field = cutsRegions(place.crops) ? "text" : (place.field ?? project.truth[0] ?? "text");
  const bar = toolbar(place, field);
  const sheet = h(".sheet", { role: "listbox", tabindex: 0, "aria-multiselectable": "true", "aria-label": "Items" });
  const [summary, buttons, scroller] = [h("span.summary"), h("span.buttons"), h(".scroller", sheet)];
  const editor = new Editor({
    onSave: ({ value, shown }) =>
      write(
        selection.targets.map((tile) => [tile, shown]),
        value,
      ),
    onClose: () => (buttons.hidden = false),
  });
  const footer = h(".actions", { hidden: true }, summary, editor.element, buttons);
  const selection = new Selection(sheet, describeSelection);
  const undos = new Undos("grid");
  let pages = [];
  let writes = 0;

  /** `at` names the tile to start on. */
  async function load(at) {
    const before = writes;
    await settled();
    const answer = await get("sheet", { ...place, field });
    if (!root.isConnected) return;
    if (writes !== before) return load(at);
    const shape = tileShape(answer.tiles);
    sheet.style.setProperty("--width", `${shape[0]}px`);
    sheet.style.setProperty("--height", `${shape[1]}px`);
    const tiles = answer.tiles.map((data, index) => new Tile(data, index, field, shape, answer.version));
    pages = bar.paginate(answer);
    footer.hidden = !tiles.length;
    fill(
      sheet,
      tiles.map(({ element }) => element),
    );
    fill(scroller, tiles.length ? sheet : nothingHere(place, answer.more));
    if (!selection.replace(tiles, at)) editor.close();
    prefill(tiles).catch((error) => warn("The reader could not fill these in.", error.message));
  }

  async function prefill(tiles) {
    const wanting = TRUTH.includes(field) ? tiles.filter((tile) => tile.wantsGuess) : [];
    for (const tile of wanting) tile.element.classList.add("reading");
    while (wanting.length && root.isConnected && selection.tiles === tiles) {
      const batch = wanting.splice(0, wanting[0].region ? 3 * GUESSES_AT_ONCE : GUESSES_AT_ONCE);
      const { guesses } = await post("guess", { field, tiles: batch.map(({ id, region }) => ({ id, region })) });
      batch.forEach((tile, index) => {
        tile.guess = guesses[index];
        tile.element.classList.remove("reading");
        tile.render();
      });
      describeSelection();
    }
  }

  function describeSelection() {
    const { selected, targets, current } = selection;
    if (!current || !root.isConnected) return;
    mark("grid", { ...place, at: current.name });
    fill(summary, selected.length ? h("b", `${selected.length} selected`) : h("span", current.id));
    const offers = targets.filter((tile) => tile.offer).length;
    acceptButton.firstChild.textContent = offers
      ? `Accept ${offers > 1 ? count(offers, "suggestion") : "suggestion"}`
      : "Confirm";
    acceptButton.disabled = !accepted().length;
    excludeButton.firstChild.textContent = targets.every((tile) => tile.excluded) ? "Restore" : "Exclude";
  }

  /** Only suggestions are taken where there are any; otherwise the values are confirmed as they stand. */
  function accepted() {
    const offered = selection.targets.filter((tile) => tile.offer).map((tile) => [tile, tile.offer]);
    return offered.length
      ? offered
      : selection.targets.filter((tile) => tile.value !== null && !tile.in_regions).map((tile) => [tile, tile.value]);
  }

  /** `edits` are [tile, value]. Where that value is still being completed, `completed` is what it comes to. */
  function write(edits, completed) {
    if (!edits.length) return;
    const stored = (value) => (field === "text" ? value : value || null);
    const send = async () => {
      const chosen = await completed;
      const { change } = await post("set", {
        edits: edits.map(([{ id, region, seen }, value]) => ({ id, region, field, value: chosen ?? value, seen })),
      });
      for (const [tile, value] of edits) {
        tile.seen = change ?? tile.seen;
        if (chosen && tile.value === value) Object.assign(tile, { value: chosen }).render();
      }
      return { change };
    };
    const answered = { typed_country: "", finding: null, predicted: null, failures: null };
    const updates = edits.map(([tile, value]) => [tile, { ...answered, value: stored(value) }]);
    commit(updates, send, `the ${field}`);
  }

  function exclude() {
    const ids = new Set(selection.targets.map(({ id }) => id));
    if (!ids.size) return;
    const restore = selection.targets.every((tile) => tile.excluded);
    const tiles = selection.tiles.filter(({ id }) => ids.has(id));
    const send = async () => {
      const { change } = await post("exclude", {
        items: tiles.map(({ id, stateSeen }) => ({ id, seen: stateSeen })),
        restore,
      });
      for (const tile of tiles) tile.stateSeen = change ?? tile.stateSeen;
      return { change };
    };
    commit(
      tiles.map((tile) => [tile, { excluded: !restore }]),
      send,
      "the exclusion",
    );
  }

  /** Show the tiles as they will be, move on, and load them afresh if the store refuses. */
  async function commit(updates, send, what) {
    for (const [tile, now] of updates) {
      Object.assign(tile, now).render();
      tile.element.classList.add("unsaved");
    }
    writes++;
    const from = { ...place, at: selection.current.name };
    if (selection.selected.length) selection.setAll(false);
    else selection.point(selection.at + 1);
    const subject = updates.length > 1 ? count(updates.length, "item") : updates[0][0].id;
    if (await undos.save(from, send, `${what} of ${subject}`))
      for (const [tile] of updates) tile.element.classList.replace("unsaved", "written");
    else if (root.isConnected) load().catch(() => {});
  }

  async function undo() {
    const step = await undos.undo();
    if (step && root.isConnected) go("grid", step.place);
  }

  function edit(text) {
    if (!selection.current) return;
    if (selection.targets.some((tile) => tile.in_regions)) {
      return warn("This text is in regions.", "Edit it line by line.", {
        text: "Show lines",
        href: href("grid", { ...place, crops: "line", offset: 0, at: null }),
      });
    }
    buttons.hidden = true;
    editor.open(field, { text, selection: field === "text" ? [text.length, text.length] : undefined });
  }

  function type(event) {
    if (field !== "label" || !project.one_key_labels.includes(event.key)) return edit("");
    event.preventDefault();
    if (!event.repeat) write(selection.targets.map((tile) => [tile, event.key]));
  }

  /** Items that were written may have left the filter, and those after them moved up. */
  async function nextPage() {
    await settled();
    const [known, offset] = [new Set(selection.tiles.map(({ id }) => id)), Number(place.offset) || 0];
    const { tiles } = await get("sheet", { ...place, field });
    const stayed = new Set(tiles.map(({ id }) => id).filter((id) => known.has(id))).size;
    if (root.isConnected) go("grid", { ...place, at: null, offset: offset + stayed });
  }

  function turnPage({ key }) {
    if (key === "PageUp" && pages[0]?.hash) follow(pages[0].hash);
    else if (key === "PageDown" && pages[1]?.hash) writes ? holdKeys(nextPage()) : follow(pages[1].hash);
  }

  const open = (tile) =>
    tile && go("item", { id: tile.id, region: tile.region || tile.failures?.[0].region, where: place.where });
  const indexOf = (event) => Number(event.target.closest(".tile")?.dataset.index ?? NaN);
  sheet.addEventListener("click", (event) => {
    if (Number.isNaN(indexOf(event))) return;
    selection.point(indexOf(event), event.shiftKey);
    if (!event.shiftKey) selection.toggle();
  });
  sheet.addEventListener("dblclick", (event) => open(selection.tiles[indexOf(event)]));
  bar.element.addEventListener("click", (event) => {
    if (!writes || event.target !== pages[1]) return;
    event.preventDefault();
    nextPage();
  });

  const keys = {
    accept: {
      keys: ["Enter"],
      label: "Accept",
      does: "Accept what is suggested or pre-filled; else confirm the value",
      run: () => write(accepted()),
    },
    edit: {
      keys: ["Shift+Enter"],
      label: `Set ${field}`,
      does: "Edit the value, starting from what is shown",
      run: () => edit(named(field, selection.targets[0]?.offer ?? selection.targets[0]?.value ?? "")),
    },
    toggle: { keys: ["Space"], label: "Select", does: "Select this one, or let it go", run: () => selection.toggle() },
    all: {
      keys: ["Ctrl+a"],
      label: "All",
      does: "Select the whole page",
      run: () => selection.setAll(selection.selected.length < selection.tiles.length),
    },
    open: { keys: ["Ctrl+Enter"], label: "Open", does: "Open the item", run: () => open(selection.current) },
    exclude: { keys: ["Delete"], label: "Exclude", does: "Exclude, or restore", run: exclude },
    undo: { keys: UNDO, label: "Undo", does: "Undo your last change in the grid", run: () => holdKeys(undo()) },
  };
  const [acceptButton, excludeButton] = [keyButton(keys.accept, "primary"), keyButton(keys.exclude, "quiet")];
  const quiet = (...own) => own.map((key) => keyButton(key, "quiet"));
  fill(
    buttons,
    acceptButton,
    keyButton(keys.edit),
    h("span.gap"),
    quiet(keys.toggle, keys.all, keys.open),
    excludeButton,
    quiet(keys.undo),
  );
  fill(root, bar.element, scroller, footer);
  const ready = load(place.at).then(
    () => !place.at || selection.current?.name === place.at,
    (error) => void fill(scroller, emptyState("Nothing can be shown", error.message)),
  );

  return {
    ready,
    type,
    escape() {
      const any = selection.selected.length > 0;
      selection.setAll(false);
      return any;
    },
    bindings: [
      {
        keys: [...arrows(), ...arrows("Shift+")],
        shown: ["arrows"],
        does: "Move; with Shift, select",
        repeats: true,
        run: ({ key, shiftKey }) => selection.step(ARROWS[key], shiftKey),
      },
      { keys: [], shown: ["A…Z"], does: `Type a ${field} for the selection; Enter saves it as one change set` },
      ...Object.values(keys),
      { keys: ["PageUp", "PageDown"], does: "The page before, and after", run: turnPage },
    ],
  };
}

function nothingHere(place, more) {
  const link = (text, to) => h("a.button", { href: href("grid", to) }, text);
  if (cutsRegions(place.crops)) {
    return emptyState(
      "No such regions here",
      `These items have none of this kind. ${more ? "Try the next page, or draw" : "Draw"} some in the Item view.`,
      link("Show whole images", { ...place, crops: "", offset: 0 }),
    );
  }
  if (Number(place.offset))
    return emptyState("No more items", "That was the last page.", link("Back to the first", { ...place, offset: 0 }));
  if (place.run)
    return emptyState(
      "No such failures are left",
      "Against today's truth, the run has none in this category.",
      h("a.button", { href: href("overview") }, "Back to the overview"),
    );
  if (place.where)
    return emptyState(
      "No item passes this filter",
      "Every term must hold. `country=FR,DE` takes either, `text~stra` a part, and `label=` those with none.",
      link("Clear the filter", { field: place.field }),
    );
  return emptyState(
    "The store has no items yet",
    "`curate import truth.csv` brings in a truth file, and `curate import scans/` a folder of images to label here.",
  );
}
