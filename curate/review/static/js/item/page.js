// An item as the reviewer sees it: what the store gave, their own edits laid over that, and the reader's proposals.
// A change to its regions is worked out here as edits to single values, so that two people's changes can both stand.

import { href } from "../core/route.js";
import { keep, project, recall } from "../core/session.js";
import { corners } from "../parts/geometry.js";
import { editsSince, save } from "../saving/outbox.js";
import { nameOf, woven } from "./regions.js";

const LINE_ASPECT = 2.5;

const outlineOf = (region) =>
  region
    ? Object.fromEntries(["kind", "polygon", "baseline", "parent", "ignore"].map((key) => [key, region[key]]))
    : null;

const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);
const idsOf = (regions) => regions.map(({ id }) => id);
const real = (regions) => regions.filter(({ proposed }) => !proposed);

export class Page {
  /** In reading order. Those that are only `proposed` are among them. */
  regions = [];
  /** For an image of one line with no regions, the whole of it as a region with no id. Else null. */
  wholeLine = null;
  /** What the reader made of regions, by id, where it was asked. */
  read = new Map();

  /** `changed()` follows a change that the outbox does not tell of. */
  constructor(stored, where, changed) {
    Object.assign(this, { id: stored.id, where, changed });
    this.proposal = recall(`proposal ${this.id}`, { lines: [], order: [] });
    this.refresh(stored);
  }

  refresh(stored = this.stored) {
    this.stored = stored;
    this.values = { ...stored.groups, ...stored.fields, state: stored.excluded === null ? null : "excluded" };
    this.checked = new Set(stored.checked);
    const regions = new Map(stored.regions.map((region) => [region.id, region]));
    let order = idsOf(stored.regions);
    for (const { id, region, field, value } of editsSince(stored.version)) {
      if (id !== this.id) continue;
      if (field === "order") order = woven(value, order);
      else if (!region) this.values[field] = value;
      else if (field === "shape" && !value) regions.delete(region);
      else if (field === "shape") regions.set(region, { id: region, text: null, ...regions.get(region), ...value });
      else if (regions.has(region)) regions.set(region, { ...regions.get(region), text: value });
      if (field === "text") this.checked.add(region ?? "");
    }
    for (const line of this.proposal.lines) if (!regions.has(line.id)) regions.set(line.id, line);
    this.regions = woven(woven(order, this.proposal.order), [...regions.keys()]).flatMap((id) => regions.get(id) ?? []);
    const [{ size }, text] = [stored, this.values.text ?? null];
    const isLine = size && size[0] > LINE_ASPECT * size[1] && !text?.includes("\n");
    const isWhole = isLine && !this.regions.length && project.truth.every((field) => field === "text");
    this.wholeLine = isWhole ? { id: "", kind: "line", polygon: corners([0, 0, ...size]), baseline: [], text } : null;
  }

  /** The open findings on a region. They are about its text as that was loaded, and saving it again settles them. */
  findingsOn({ id, text }) {
    const { findings, regions, fields } = this.stored;
    const own = findings.filter(({ region, field }) => region === id && (id || field === "text"));
    return own.length && text === (id ? regions.find((region) => region.id === id)?.text : (fields.text ?? null))
      ? own
      : [];
  }

  /** The write that gives one of the item's own fields a value. */
  valueWrite(field, old, value) {
    return { kind: "edit", edits: [{ id: this.id, field, old, value }], place: this.#placeOf() };
  }

  /** The write that gives a region a text. A proposed line is saved with it. */
  textWrite(region, value) {
    const edit = {
      id: this.id,
      region: region.id,
      name: region.id && nameOf(this.regions, region),
      field: "text",
      value,
    };
    const write = { kind: "edit", edits: [{ ...edit, old: region.text }], place: this.#placeOf(region.id) };
    // Confirming a text that is a person's already writes nothing, and so would leave its findings open.
    const doubts = value === region.text ? this.findingsOn(region).filter(({ field }) => field === "text") : [];
    const shown = doubts.map(({ number, given, suggested }) => ({ number, given, suggested }));
    if (shown.length) return { ...write, kind: "decide", action: "keep", shown };
    if (!region.proposed) return write;
    const now = this.regions.map((own) => (own.id === region.id ? { ...own, proposed: false, text: value } : own));
    return { ...write, edits: this.#editsTo(now), what: `adding ${edit.name} of ${this.id}` };
  }

  /** `edit` takes the regions and returns others. `verb` says what it does to `region`, as in "moving". */
  change(edit, verb, region, merge) {
    const now = edit(this.regions);
    const edits = this.#editsTo(now);
    const name = region ? nameOf(now.some(({ id }) => id === region.id) ? now : this.regions, region) : "the lines";
    // A line that was proposed is so again if saving it is undone, but not once it has been deleted.
    const kept = new Map(now.map((own) => [own.id, own]));
    const lines = this.proposal.lines.filter(({ id }) => kept.has(id));
    this.#setProposal(
      lines.map((line) => (kept.get(line.id).proposed ? kept.get(line.id) : line)),
      now,
    );
    const write = { kind: "edit", edits, what: `${verb} ${name} of ${this.id}`, place: this.#placeOf(region?.id) };
    if (edits.length) save(write, merge && `${verb} ${this.id} ${region.id}`);
    this.refresh();
    this.changed();
  }

  propose(lines) {
    this.#setProposal(lines, [...real(this.regions), ...lines]);
    this.refresh();
    this.changed();
  }

  #setProposal(lines, regions) {
    this.proposal = { lines, order: lines.length ? idsOf(regions) : [] };
    keep(`proposal ${this.id}`, this.proposal);
  }

  #editsTo(regions) {
    const [before, after] = [this.regions, regions].map(
      (own) => new Map(real(own).map((region) => [region.id, region])),
    );
    const edits = [];
    for (const region of new Set([...before.keys(), ...after.keys()])) {
      const [was, now] = [before.get(region), after.get(region)];
      if (was === now) continue;
      const pairs = { shape: [was, now].map(outlineOf), text: [was, now].map((own) => own?.text ?? null) };
      // The text of a word that goes with its line is the line's. The store may have respelt it since it was loaded.
      if (!now && was.kind !== "line" && before.has(was.parent) && !after.has(was.parent)) delete pairs.text;
      for (const [field, [old, value]] of Object.entries(pairs))
        if (!same(old, value)) edits.push({ id: this.id, region, field, old, value });
    }
    const [old, value] = [before, after].map((own) => [...own.keys()]);
    return same(old, value) ? edits : [...edits, { id: this.id, field: "order", old, value }];
  }

  #placeOf(region) {
    return href("item", { id: this.id, region, where: this.where });
  }
}
