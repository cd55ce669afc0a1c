// All that is known of an item beside its regions. Its fields and groups can be edited in place.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/route.js";
import { project } from "../core/session.js";
import { capital, kindName, percent } from "../core/words.js";
import { section } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { factList, historyList, partRows } from "../parts/facts.js";
import { thumbnail } from "../parts/pictures.js";
import { markedSide, named, valueOf } from "../parts/values.js";

const VIEWS_SHOWN = 12;

export class Details {
  #fields = h("section.block.fields");
  #known = h("div");
  #pictures = h("div");
  #history = h("div");
  element = h("aside.details", this.#fields, this.#known, this.#pictures, this.#history);

  /** `onSave` is as for an `Editor`. */
  constructor(onSave) {
    this.editor = new Editor({ onSave, onClose: () => this.#drawFields() });
  }

  show(item) {
    if (!this.item) this.#drawPictures(item);
    this.item = item;
    if (!this.editor.isOpen) this.#drawFields();
    const facts = [
      item.file && ["File", h("span", { title: item.file }, item.file)],
      item.size && ["Size", item.size.join(" × ")],
      ...partRows(item),
      ...Object.entries(item.extra),
    ];
    fill(
      this.#known,
      h("section.block", factList(facts)),
      item.findings.length > 0 && section("Findings", item.findings.map(findingRow)),
      item.predictions.length > 0 &&
        section(
          "Predictions",
          item.predictions.map((said) => predictionRow(said, item)),
        ),
    );
    fill(this.#history, section("History", historyList(item.history)));
  }

  editFirst() {
    this.#fields.querySelector("button")?.click();
  }

  #drawFields() {
    const { item } = this;
    // A page's text is in its regions; a second one on the item would hide theirs.
    const truth = (project.truth.length ? project.truth : ["text"]).filter(
      (field) => field !== "text" || field in item.fields || !item.regions.length,
    );
    const values = { ...item.groups, ...item.fields };
    const row = (field) => {
      const edit = () => {
        this.editor.close();
        this.#fields.querySelectorAll("button")[fields.indexOf(field)].replaceWith(this.editor.element);
        this.editor.open(field, { text: named(field, values[field] ?? "") });
      };
      const unreviewed = item.sources[field] === "model" && h("span.dim", " · a model's, not reviewed");
      const button = h(
        "button.field",
        { onclick: edit, title: `Edit the ${field}`, "data-field": field },
        valueOf(field, values[field], item.typed_country),
      );
      return h(truth.includes(field) ? ".truth" : ".group", h("h2", capital(field), unreviewed), button);
    };
    const fields = [...truth, ...new Set(["writer", ...project.groups])];
    fill(this.#fields, fields.map(row));
  }

  #drawPictures(item) {
    const views = Array.from({ length: Math.min(item.views, VIEWS_SHOWN) }, (_, index) =>
      h("span.snapshot", thumbnail(item, 260, { view: index + 1 })),
    );
    const duplicates = h("div");
    fill(this.#pictures, duplicates, views.length > 0 && section(`Views (${item.views})`, h(".snapshots", views)));
    const link = (other) =>
      h(
        "a.snapshot",
        { href: href("item", { id: other.id }), title: other.how },
        thumbnail(other, 260),
        other.id + (other.decided_by ? " ✓" : ""),
      );
    const show = (found) =>
      fill(
        duplicates,
        found.duplicates.length > 0 && section("Duplicates", h(".snapshots", found.duplicates.map(link))),
      );
    if (item.size) get("duplicates", { id: item.id }).then(show, () => {});
  }
}

function findingRow(finding) {
  const place =
    finding.kind === "duplicate"
      ? href("pairs", { deck: "pairs", at: finding.number })
      : href("queue", { kind: !finding.listed && finding.kind, at: finding.number });
  return h("p.noted", h("a", { href: place }, kindName(finding.kind)), capital(finding.reason));
}

function predictionRow({ run, values, confidence, rejected, pieces }, item) {
  const shown = Object.entries(values).map(([field, value]) => {
    const wrong = !(field === "text" && pieces) && field in item.fields && item.fields[field] !== value;
    return h(
      wrong ? "p.said.differs" : "p.said",
      field === "text" && pieces ? markedSide(pieces, 1) : valueOf(field, value),
    );
  });
  const notes = [confidence !== null && percent(confidence), rejected && "rejected"].filter(Boolean).join(" · ");
  return h(
    ".prediction",
    h("p.run", h("b", run), h("span.dim", notes)),
    shown.length ? shown : h("p.dim", "No prediction"),
  );
}
