// The grid: many items at once. Select some, and give them a value as one change set.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { warn } from "../core/notices.js";
import { follow, go, href, mark } from "../core/route.js";
import { project } from "../core/session.js";
import { count } from "../core/words.js";
import { ARROWS, arrows, commandButton, EDIT, EXCLUDE, refreshButtons } from "../input/commands.js";
import { Editor } from "../input/editor.js";
import { failedState } from "../parts/controls.js";
import { named } from "../parts/values.js";
import { cellOf, editsSince, outbox, save, settled } from "../saving/outbox.js";
import { nothingHere } from "./empty.js";
import { Selection } from "./selection.js";
import { Tile, tileShape } from "./tile.js";
import { cutsRegions, toolbar, TRUTH } from "./toolbar.js";

const GUESSES_AT_ONCE = 4;

export function openGrid(root, place, signal) {
  const field = cutsRegions(place.crops) ? "text" : (place.field ?? project.truth[0] ?? "text");
  const bar = toolbar(place, field);
  const sheet = h(".sheet", { role: "listbox", "aria-multiselectable": "true", "aria-label": "Items" });
  const [summary, buttons, scroller] = [
    h("span.summary", { role: "status" }),
    h("span.buttons"),
    h(".scroller", sheet),
  ];
  const editor = new Editor(signal, { onChange: describe });
  const footer = h(".actions", { hidden: true }, summary, editor.element, buttons);
  const selection = new Selection(sheet, href("grid", { ...place, field, at: null, offset: null }), aim);
  let [pages, version, turn, hasWritten, isLeaving] = [[], 0, 0, false, false];

  /** `at` is the key of the tile to start on. */
  async function load(at) {
    const own = ++turn;
    await settled();
    const answer = await get("sheet", { ...place, field });
    if (signal.aborted || own !== turn) return;
    const shape = tileShape(answer.tiles);
    sheet.style.setProperty("--width", `${shape[0]}px`);
    sheet.style.setProperty("--height", `${shape[1]}px`);
    const tiles = answer.tiles.map((data, index) => new Tile(data, index, field, shape));
    [pages, version] = [bar.paginate(answer), answer.version];
    footer.hidden = !tiles.length && !editor.isOpen;
    sheet.replaceChildren(...tiles.map(({ element }) => element));
    fill(scroller, tiles.length ? sheet : nothingHere(place, answer.more));
    overlay(tiles);
    selection.replace(tiles, at);
    prefill(tiles).catch((error) => warn("The reader could not fill these in.", error.message));
  }

  /** Returns whether any tile changed. */
  function overlay(tiles) {
    const edits = new Map(editsSince(version).map((edit) => [cellOf(edit), edit]));
    const changed = tiles.filter((tile) => {
      const { id, region } = tile.data;
      const [value, state] = [cellOf({ id, region, field }), cellOf({ id, field: "state" })].map((cell) =>
        edits.get(cell),
      );
      return tile.overlay({ value, state });
    });
    return changed.length > 0;
  }

  async function prefill(tiles) {
    const wanting = TRUTH.includes(field) ? tiles.filter((tile) => tile.wantsGuess) : [];
    for (const tile of wanting) tile.element.classList.add("reading");
    while (wanting.length && !signal.aborted && selection.tiles === tiles) {
      const batch = wanting.splice(0, wanting[0].data.region ? 3 * GUESSES_AT_ONCE : GUESSES_AT_ONCE);
      const { guesses } = await post("guess", {
        field,
        tiles: batch.map(({ data: { id, region } }) => ({ id, region })),
      });
      batch.forEach((tile, index) => {
        tile.guess = guesses[index];
        tile.element.classList.remove("reading");
        tile.render();
      });
      if (!signal.aborted) selection.refresh();
    }
  }

  /** Typing is for the tiles that are selected when it begins. */
  function aim() {
    const { targets, current } = selection;
    if (current) mark("grid", { ...place, at: current.key });
    const target = {
      field,
      targets,
      text: targets[0]?.value ?? "",
      write: (value) => writeOf(targets, () => value),
      after: () => moveOn(targets),
    };
    editor.aim(canEdit() ? target : null);
    describe();
  }

  function describe() {
    const editing = editor.isOpen ? editor.target.targets : [];
    for (const { element, key } of selection.tiles)
      element.classList.toggle(
        "editing",
        editing.some((own) => own.key === key),
      );
    const { size, elsewhere, current } = selection;
    if (editing.length) fill(summary, h("b", editing.length > 1 ? count(editing.length, "tile") : editing[0].id));
    else if (size)
      fill(summary, h("b", `${size} selected`), elsewhere > 0 && h("small", `${elsewhere} on other pages`));
    else fill(summary, current?.data.id);
    refreshButtons(buttons);
  }

  const from = (targets) => href("grid", { ...place, at: targets[0].key });

  function writeOf(targets, valueFor) {
    const edits = targets.map((own) => ({
      id: own.id,
      region: own.region,
      name: own.name,
      field,
      old: own.value,
      value: valueFor(own),
    }));
    return { kind: "edit", edits, place: from(targets) };
  }

  /** On to the tile after those that were written, unless the reviewer has gone elsewhere meanwhile. */
  function moveOn(targets) {
    hasWritten = true;
    const isTarget = (key) => targets.some((own) => own.key === key);
    const wasSelection = selection.targets.every(({ key }) => isTarget(key));
    selection.reset(selection.keys.filter(([key]) => !isTarget(key)));
    const last = selection.tiles.findLastIndex(({ key }) => isTarget(key));
    if (wasSelection && last >= 0) selection.point(last + 1);
  }

  const hasTargets = () => !isLeaving && Boolean(selection.current);
  const canEdit = () => hasTargets() && !selection.targets.some(({ inRegions }) => inRegions);
  const offered = () => selection.targets.filter(({ offer }) => offer);

  /** Only suggestions are taken where there are any; otherwise the values are confirmed as they stand. */
  const accepted = () =>
    offered().length ? offered() : selection.targets.filter(({ value, inRegions }) => value !== null && !inRegions);

  function accept() {
    const { targets } = selection;
    save(writeOf(accepted(), ({ offer, value }) => offer ?? value));
    moveOn(targets);
  }

  function exclude() {
    const { targets } = selection;
    const value = targets.every(({ excluded }) => excluded) ? null : "excluded";
    const items = new Map(targets.map(({ id, excluded }) => [id, excluded ? "excluded" : null]));
    save({
      kind: "edit",
      edits: [...items].map(([id, old]) => ({ id, field: "state", old, value })),
      place: from(targets),
    });
    moveOn(targets);
  }

  /** Items that were written may have left the filter, and those after them moved up. */
  async function nextPage() {
    if (!hasWritten) return follow(pages[1].hash);
    isLeaving = true;
    aim();
    try {
      await settled();
      const [known, offset] = [new Set(selection.tiles.map(({ data }) => data.id)), Number(place.offset) || 0];
      const { tiles } = await get("sheet", { ...place, field });
      const stayed = new Set(tiles.map(({ id }) => id).filter((id) => known.has(id))).size;
      if (!signal.aborted) go("grid", { ...place, at: null, offset: offset + stayed });
    } finally {
      isLeaving = false;
      if (!signal.aborted) aim();
    }
  }

  function turnPage({ key }) {
    if (key === "PageUp" && pages[0]?.hash) follow(pages[0].hash);
    else if (key === "PageDown" && pages[1]?.hash) nextPage();
  }

  const open = ({ data }) =>
    go("item", { id: data.id, region: data.region || data.words?.[0]?.region, where: place.where });
  let beforeClick = [];
  sheet.addEventListener("click", (event) => {
    const tile = event.target.closest(".tile");
    if (!tile) return;
    const ticks = event.ctrlKey || event.metaKey || event.target.matches(".tick");
    if (event.detail === 2 && !ticks && !event.shiftKey) {
      // The first click of a double click must not cost the selection.
      selection.reset(beforeClick);
      return open(selection.current);
    }
    beforeClick = selection.keys;
    if (!ticks && !event.shiftKey) selection.reset();
    selection.point(Number(tile.dataset.index), event.shiftKey);
    if (ticks) selection.toggle();
  });
  bar.element.addEventListener("click", (event) => {
    if (event.target !== pages[1]) return;
    event.preventDefault();
    nextPage();
  });
  outbox.addEventListener("change", () => overlay(selection.tiles) && selection.refresh(), { signal });
  outbox.addEventListener("answer", ({ detail }) => detail.answer.failed && load().catch(() => {}), { signal });

  const commands = {
    accept: {
      keys: ["Enter"],
      label: () =>
        !offered().length
          ? "Confirm"
          : place.run
            ? "Take the run's"
            : `Accept ${count(offered().length, "suggestion")}`,
      does: "Accept what is suggested or pre-filled; else confirm the value",
      enabled: () => hasTargets() && accepted().length > 0,
      run: accept,
    },
    edit: {
      keys: EDIT,
      label: `Set ${field}`,
      does: "Edit the value, starting from what is shown. A page's text is edited line by line, in its item",
      enabled: hasTargets,
      run() {
        const [{ offer, value }] = selection.targets;
        if (canEdit()) editor.begin(named(field, offer ?? value ?? ""));
        else open(selection.current);
      },
    },
    toggle: {
      keys: ["Space", "Shift+Space"],
      label: "Select",
      does: "Select or deselect this one",
      enabled: hasTargets,
      run: () => selection.toggle(),
    },
    all: { keys: ["Ctrl+a"], label: "All", does: "Select the whole page", run: () => selection.toggleAll() },
    open: {
      keys: ["Ctrl+Enter"],
      label: "Open",
      does: "Open the item",
      enabled: hasTargets,
      run: () => open(selection.current),
    },
    exclude: {
      keys: EXCLUDE,
      label: () => (hasTargets() && selection.targets.every(({ excluded }) => excluded) ? "Restore" : "Exclude"),
      does: "Exclude, or restore",
      enabled: hasTargets,
      run: exclude,
    },
  };
  fill(
    buttons,
    commandButton(commands.accept, "primary.wide"),
    commandButton(commands.edit),
    h("span.gap"),
    [commands.toggle, commands.all, commands.open, commands.exclude].map((command) => commandButton(command, "quiet")),
  );
  fill(root, bar.element, scroller, footer);

  return {
    ready: load(place.at).catch((error) => fill(scroller, failedState("Nothing can be shown", error, signal))),
    escape() {
      const any = selection.size > 0;
      selection.reset();
      return any;
    },
    commands: [
      {
        keys: [...arrows(), ...arrows("Shift+")],
        shown: ["arrows"],
        does: "Move; with Shift, select",
        repeats: true,
        run: ({ key, shiftKey }) => selection.step(ARROWS[key], shiftKey),
      },
      { keys: [], shown: ["A…Z"], does: `Type a ${field} for the selection; Enter saves it as one change set` },
      ...Object.values(commands),
      { keys: ["PageUp", "PageDown"], does: "The page before, and after", run: turnPage },
    ],
  };
}
