// The hands that are most like an item's, and naming its group as a writer.

import { get } from "../core/api.js";
import { open } from "../core/dialogs.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/route.js";
import { count, number, percent } from "../core/words.js";
import { section } from "../parts/controls.js";
import { thumbnail } from "../parts/pictures.js";
import { save, settled } from "../saving/outbox.js";

export function likeHands(item) {
  const element = h(".like-hands");
  const show = (...children) => fill(element, section("Nearest hands", children));
  const failed = (error) => show(h("p.dim", error.message), findButton());
  const load = (query) => get("hands", { id: item.id, ...query }).then(draw, failed);
  const findButton = () => h("button", { onclick: find }, "Find like hands");

  function find() {
    show(h("p.dim", { role: "status" }, "Comparing the images. The first time takes a second for every hundred."));
    load({ find: 1 });
  }

  function draw({ ready, nearest, size }) {
    if (!ready) return show(findButton());
    if (!nearest.length) return show(h("p.dim", "There is too little writing to compare."));
    const link = (other) =>
      h(
        "a.snapshot",
        { href: href("item", { id: other.id }), title: `${other.id}: the probability of one hand` },
        thumbnail(other, 260),
        h("span", h("bdi", other.writer ?? "No writer"), ` · ${percent(other.probability)}`),
      );
    const name = () => get("hands", { id: item.id }).then((found) => askWriter(item, found, load), failed);
    show(
      h(item.size[0] > 3 * item.size[1] ? ".snapshots.of-lines" : ".snapshots", nearest.map(link)),
      size > 1 && h("button", { onclick: name }, `Name this group of ${number(size)}…`),
    );
  }

  if (item.size) load();
  return element;
}

/** Items that have another writer start unticked, so that naming a group overwrites nobody by accident. */
function askWriter(item, { group, size }, reload) {
  const own = group.find(({ id }) => id === item.id)?.writer ?? null;
  const input = h("input", { id: "writer", required: true, pattern: ".*\\S.*", autocomplete: "off" });
  input.value = own ?? "";
  const boxes = group.map(({ writer }) => h("input", { type: "checkbox", checked: writer === null || writer === own }));
  const ticked = () => group.filter((_, at) => boxes[at].checked);
  const submit = h("button.primary");
  const recount = () => (fill(submit, `Name ${count(ticked().length, "item")}`).disabled = !ticked().length);
  const tile = (other, at) =>
    h("label.snapshot", thumbnail(other, 260), h("span", boxes[at], h("bdi", other.writer ?? "No writer")));
  const onsubmit = (event) => {
    event.preventDefault();
    const value = input.value.trim();
    const changed = ticked().filter(({ writer }) => writer !== value);
    const edits = changed.map(({ id, writer }) => ({ id, field: "writer", old: writer, value }));
    if (edits.length) save({ kind: "edit", edits, place: href("item", { id: item.id }) });
    dialog.close();
    settled().then(() => reload());
  };
  const rest = size > group.length ? ` These are ${number(group.length)} of ${number(size)}.` : "";
  const dialog = open(
    "group",
    () => {},
    h("h1", "Name a writer"),
    h("p.dim", `The group is a guess from the images, the most alike first. Untick what is in another hand.${rest}`),
    h(".snapshots", { onchange: recount }, group.map(tile)),
    h("form", { onsubmit }, h("label", { for: "writer" }, "Writer"), input, submit),
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  recount();
  input.select();
}
