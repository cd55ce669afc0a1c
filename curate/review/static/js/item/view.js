// The item view: one image with its regions to proofread and edit, and everything that is known of it.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { follow, go, href, mark } from "../core/route.js";
import { project } from "../core/session.js";
import { commandButton, refreshButtons } from "../input/commands.js";
import { openField } from "../input/focus.js";
import { failedState, filterBox } from "../parts/controls.js";
import { loadPicture } from "../parts/pictures.js";
import { Stage, zoomCommand } from "../parts/stage.js";
import { inState, outbox, save } from "../saving/outbox.js";
import { details } from "./details.js";
import { RegionEditor } from "./editor.js";
import { Fields } from "./fields.js";
import { Page } from "./page.js";

let goesOnTyping = false;

export function openItem(root, place, signal) {
  const beginsTyping = goesOnTyping;
  goesOnTyping = false;
  const stage = new Stage();
  const editor = new RegionEditor(stage, signal, {
    onSelect(region) {
      mark("item", { where: place.where, id: page.id, region });
      fields.draw(!region);
    },
    turn: turnPage,
  });
  const [title, pager, buttons] = [h("h1.title"), h(".pager"), h("span.buttons")];
  let [page, fields, about] = [null, null, null];
  let turn = 0;

  async function start() {
    const item = await get("item", place);
    const picture = loadPicture(item);
    await picture.ready;
    if (signal.aborted) return;
    page = new Page(item, place.where, draw);
    fields = new Fields(page, signal);
    about = details(page, (id) => editor.select(id));
    root.dataset.item = item.id;
    const link = (text, label, id) =>
      h(
        "a.button.quiet.icon",
        { href: id && href("item", { id, where: place.where }), title: label, "aria-label": id && label },
        text,
      );
    fill(pager, link("‹", "Previous item", item.neighbours[0]), link("›", "Next item", item.neighbours[1]));
    root.append(
      h("aside.details", fields.element, about.elements),
      stage.element,
      editor.element,
      editor.proofreader.element,
    );
    editor.proofreader.element.hidden = !page.regions.length && !page.wholeLine;
    stage.show(picture, item.regions.find(({ id }) => id === place.region)?.polygon);
    editor.open(page, place.region, project.truth.includes("country"));
    about.draw();
    draw();
    if (beginsTyping && page.wholeLine && !openField()) editor.proofreader.begin();
    outbox.addEventListener("change", overlay, { signal });
    outbox.addEventListener("answer", () => inState("waiting").length || reload().catch(() => {}), { signal });
  }

  /** After a save: for the history, for what a line's text did to its words, and for other people's work. */
  async function reload() {
    const own = ++turn;
    const item = await get("item", { id: page.id, where: place.where });
    if (signal.aborted || item.version < page.stored.version) return;
    page.refresh(item);
    if (own === turn) about.draw();
    draw();
  }

  let waiting = "";

  /** Most changes of the outbox are keys in an editor, which leave the page as it is. */
  function overlay() {
    const now = JSON.stringify(inState("waiting").map(({ request, due }) => [request, due]));
    if (now === waiting) return;
    waiting = now;
    page.refresh();
    draw();
  }

  function draw() {
    if (signal.aborted) return;
    const excluded = page.values.state && h("span.kind", { title: page.stored.excluded }, "Excluded");
    fill(title, h("bdi", { title: page.id }, page.id), excluded);
    refreshButtons(buttons);
    editor.draw();
    fields.draw(!editor.selected);
  }

  /** With `typing`, the next item's line opens for editing, as the next line of a page would. */
  function turnPage(by, typing = false) {
    const { hash } = pager.children[by < 0 ? 0 : 1];
    if (!hash) return;
    goesOnTyping = typing;
    follow(hash);
  }

  const exclude = {
    keys: ["Ctrl+Delete"],
    label: () => (page?.values.state ? "Restore" : "Exclude"),
    does: "Exclude the item, or restore it",
    enabled: () => page !== null,
    run: () => save(page.valueWrite("state", page.values.state, page.values.state ? null : "excluded")),
  };
  fill(buttons, commandButton(exclude, "quiet"));
  fill(
    root,
    h(
      ".toolbar",
      title,
      pager,
      filterBox(place.where, (where) => go("item", { where })),
      buttons,
    ),
  );

  const commands = [
    ...editor.commands,
    { keys: ["Ctrl+e"], does: "Edit the item's own value; Tab reaches the others", run: () => fields.editFirst() },
    zoomCommand([stage]),
    {
      keys: ["PageUp", "PageDown"],
      does: "The item before, and after",
      whileTyping: true,
      run: ({ key }) => turnPage(key === "PageUp" ? -1 : 1),
    },
    exclude,
  ];
  const browse = h("a.button", { href: href("grid") }, "Browse the grid");
  return {
    ready: start().catch((error) => root.append(failedState("No item to show", error, signal, browse))),
    commands: commands.map((command) => ({
      ...command,
      enabled: () => page !== null && command.enabled?.() !== false,
    })),
    escape: () => page && editor.escape(),
    // An undo returns here, and the image should stay as it was zoomed.
    revisit({ id, region, where }) {
      if (!page || id !== page.id || where !== place.where) return null;
      editor.proofreader.editor.leave();
      return reload().then(() => editor.select(region));
    },
  };
}
