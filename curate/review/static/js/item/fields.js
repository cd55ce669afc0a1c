// An item's own values and groups, each edited in place.

import { fill, h } from "../core/dom.js";
import { project } from "../core/session.js";
import { capital } from "../core/words.js";
import { Editor } from "../input/editor.js";
import { named, valueOf } from "../parts/values.js";
import { save } from "../saving/outbox.js";
import { pageText } from "./regions.js";

export class Fields {
  element = h("section.block.fields");
  #rows = [];

  constructor(page, signal) {
    this.page = page;
    const truth = project.truth.length ? project.truth : ["text"];
    for (const field of [...truth, ...new Set(["writer", ...project.groups])]) {
      const editor = new Editor(signal, { savesOnLeave: true });
      const begin = () => editor.begin(named(field, editor.target.text));
      const button = h("button.field", { onclick: begin, title: `Edit the ${field}`, "data-field": field });
      const [title, remark] = [h("h2"), h("p.remark")];
      const element = h(truth.includes(field) ? ".truth" : ".group", title, h("div", button, editor.element), remark);
      this.element.append(element);
      this.#rows.push({ field, editor, begin, button, title, remark, element });
    }
  }

  editFirst() {
    this.#rows.find(({ element }) => !element.hidden).begin();
  }

  /** Unless a region takes it, typing goes to the item's first kind of truth. */
  draw(takesTyping) {
    const { page } = this;
    const inLines = pageText(page.regions.filter(({ proposed }) => !proposed));
    for (const { field, editor, button, title, remark, element } of this.#rows) {
      const old = page.values[field] ?? null;
      // A page's text is in its lines, unless it was given one of its own. A lone line's is under its image.
      const isElsewhere = page.wholeLine !== null || (old === null && inLines !== null);
      element.hidden = field === "text" && isElsewhere && !editor.isOpen;
      const armed = takesTyping && !element.hidden && element.matches(".truth");
      takesTyping &&= !armed;
      editor.aim({ field, text: old ?? "", write: (value) => page.valueWrite(field, old, value) }, armed);
      const unreviewed = page.stored.sources[field] === "model" && h("span.dim", " · a model's, not reviewed");
      fill(title, capital(field), unreviewed);
      const shown = valueOf(field, old, old === (page.stored.fields[field] ?? null) && page.stored.typed_country);
      // A button whose contents are replaced under the pointer loses the click.
      if (!shown.isEqualNode(button.firstChild)) fill(button, shown);
      const words = (text) => text.split(/\s+/).join(" ");
      const differs = field === "text" && old !== null && inLines !== null && words(old) !== words(inLines);
      if (differs === remark.hasChildNodes()) continue;
      const useLines = () => save(page.valueWrite(field, page.values.text, null));
      fill(
        remark,
        differs && [
          "This text is the one that is exported and scored. ",
          h("button", { onclick: useLines }, "Use the lines' instead"),
        ],
      );
    }
  }
}
