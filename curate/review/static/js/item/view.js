// The item view: one image with its regions to edit, and everything that is known of it.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { keyButton, UNDO } from "../core/keys.js";
import { follow, go, href, mark } from "../core/route.js";
import { settled, Undos } from "../core/saving.js";
import { holdKeys } from "../core/typeahead.js";
import { emptyState, filterBox } from "../parts/controls.js";
import { loadPicture } from "../parts/pictures.js";
import { Stage } from "../parts/stage.js";
import { Details } from "./details.js";
import { Draft } from "./draft.js";
import { RegionEditor } from "./editor.js";

export function openItem(root, place) {
  const stage = new Stage();
  const details = new Details(setValue);
  const editor = new RegionEditor(
    stage,
    (region) => root.isConnected && mark("item", { ...place, id: item.id, region }),
  );
  const [title, pager, buttons] = [h("h1.title"), h(".pager"), h("span.buttons")];
  let item = null;
  let undos = null;
  let asked = 0;
  // A field's edit is checked against the version in which that value was first shown, or last written here.
  let seen = {};

  async function load({ regionsToo }) {
    const turn = ++asked;
    await settled();
    const fresh = await get("item", { id: item?.id ?? place.id, where: place.where });
    const picture = item ? null : loadPicture(fresh);
    await picture?.ready;
    if (!root.isConnected || (turn !== asked && !regionsToo)) return;
    item = fresh;
    if (!details.editor.isOpen) seen = { since: item.version };
    describe();
    if (picture) start(picture);
    if (regionsToo) {
      const draft = new Draft(item, {
        change: () => editor.draw(),
        saved: wrote,
        refused: () => load({ regionsToo: true }),
      });
      editor.open(draft, picture ? (place.region ?? null) : editor.selected);
    }
  }

  function describe() {
    const excluded = item.excluded !== null && h("span.kind", { title: item.excluded }, "Excluded");
    fill(title, h("bdi", { title: item.id }, item.id), excluded);
    excludeButton.firstChild.textContent = excluded ? "Restore" : "Exclude";
    details.show(item);
  }

  function start(picture) {
    undos = new Undos(`item ${item.id}`);
    root.dataset.item = item.id;
    mark("item", { ...place, id: item.id });
    const link = (text, label, id) =>
      h(
        "a.button.quiet.icon",
        { href: id && href("item", { id, where: place.where }), title: label, "aria-label": id && label },
        text,
      );
    fill(pager, link("‹", "Previous item", item.neighbours[0]), link("›", "Next item", item.neighbours[1]));
    root.append(details.element, stage.element, editor.element);
    buttons.hidden = false;
    stage.show(picture, item.regions.find(({ id }) => id === place.region)?.polygon);
  }

  function wrote(change) {
    if (change) undos.push({ change });
    load({ regionsToo: false });
  }

  /** Show the item as it will be, and then as the store has it. `send(seen)` writes the field. */
  async function write(field, send, what) {
    asked++;
    describe();
    const noting = async () => {
      const { change } = await send(seen[field] ?? seen.since);
      if (change) seen[field] = change;
      return { change };
    };
    await undos.save(null, noting, `${what} of ${item.id}`);
    await load({ regionsToo: false });
  }

  function setValue({ field, value, shown }) {
    item.fields[field] = shown;
    const send = async (seen) => post("set", { edits: [{ id: item.id, field, value: await value, seen }] });
    write(field, send, `the ${field}`);
  }

  function toggleExcluded() {
    const restore = item.excluded !== null;
    item.excluded = restore ? null : "";
    write("state", (seen) => post("exclude", { items: [{ id: item.id, seen }], restore }), "the exclusion");
  }

  async function takeBack() {
    const step = await undos.undo();
    if (step) await load({ regionsToo: true });
    return Boolean(step);
  }

  function turnPage({ key }) {
    const { hash } = pager.children[key === "PageUp" ? 0 : 1];
    if (hash) follow(hash);
  }

  const zoom = ({ key }) => (key === "0" ? stage.fit() : stage.zoom(key === "-" ? -1 : 1));
  const exclude = {
    keys: ["x"],
    label: "Exclude",
    does: "Exclude the item, or restore it",
    run: toggleExcluded,
  };
  const undo = {
    keys: UNDO,
    label: "Undo",
    does: "Undo your last change to this item",
    run: () => holdKeys(takeBack()),
  };
  const excludeButton = keyButton(exclude, "quiet");
  fill(buttons, excludeButton, keyButton(undo, "quiet")).hidden = true;

  // What has an operator in it is a filter; anything else is an id.
  const find = (text) => go("item", /[=~]/.test(text) ? { where: text } : { id: text });
  fill(root, h(".toolbar", title, pager, filterBox(place.where, find, "Go to an id, or filter"), buttons));
  const browse = h("a.button", { href: href("grid") }, "Browse the grid");
  const ready = load({ regionsToo: true }).then(
    () => true,
    (error) => root.append(emptyState("No item to show", error.message, browse)),
  );

  const bindings = [
    ...editor.bindings,
    {
      keys: ["e"],
      does: "Edit the item's own value; Tab reaches the others",
      run: () => details.editFirst(),
    },
    { keys: ["+", "=", "-", "0"], shown: ["+", "-", "0"], does: "Zoom in, out, and to fit", repeats: true, run: zoom },
    { keys: ["PageUp", "PageDown"], does: "The item before, and after", run: turnPage },
    exclude,
    undo,
  ];
  return {
    ready,
    bindings: bindings.map((binding) => ({ ...binding, run: (event) => item && binding.run(event) })),
    escape: () => item && editor.escape(),
    // Leaving a text field saves it, and a field that is merely removed is not left.
    close: () => root.contains(document.activeElement) && document.activeElement.blur(),
  };
}
