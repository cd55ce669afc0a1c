// The selected region, enlarged, directly above its text; the characters in doubt; and what others read there.

import { fill, h } from "../core/dom.js";
import { capital, kindName } from "../core/words.js";
import { commandButton, refreshButtons } from "../input/commands.js";
import { Editor } from "../input/editor.js";
import { lineImage } from "../parts/pictures.js";
import { bothValues, doubted } from "../parts/values.js";
import { doubtsOf, readingsOf } from "./readings.js";
import { hasOwnText, nameOf, textWithin } from "./regions.js";

const FONT_PIXELS = [20, 40];
const READINGS_SHOWN = 2;

export class Proofreader {
  #region = null;
  #images = new Map();
  #title = h("p.line-title");
  #picture = h(".line-image");
  #marks = h(".marks-layer", { "aria-hidden": "true", dir: "auto" });
  #readings = h("ul.readings");

  /** `regions` is the `RegionEditor`. */
  constructor(regions, signal) {
    this.regions = regions;
    this.editor = new Editor(signal, { inPlace: true, onChange: () => this.#drawText() });
    this.editor.field.prepend(this.#marks);
    const step = (by, label, key) => ({
      keys: [key],
      label,
      does: `The ${label.toLowerCase()} line or region`,
      repeats: true,
      run: () => regions.step(by),
    });
    this.take = {
      keys: ["Alt+Enter"],
      does: "Take the first other reading of this line",
      whileTyping: true,
      enabled: () => this.#others().some(({ text }) => text),
      run: () => this.editor.submit(this.#others().find(({ text }) => text).text),
    };
    const steps = [step(-1, "Previous", "ArrowUp"), step(1, "Next", "ArrowDown")];
    this.element = h(
      "section.proofreader",
      { "aria-label": "The selected region" },
      h(
        "header",
        this.#title,
        steps.map((command) => commandButton(command, "quiet")),
      ),
      this.#picture,
      this.editor.element,
      this.#readings,
    );
    new ResizeObserver(() => this.#fitText()).observe(this.#picture);
  }

  /** Start typing, at the first doubt if there is one. */
  begin() {
    const { page, current: chosen } = this.regions;
    const text = this.editor.target?.text ?? "";
    const [first] = chosen ? doubtsOf(page, chosen, text) : [];
    this.editor.begin(text, first && [first[1], first[1]]);
  }

  draw() {
    const { page, current: chosen, shown, drawing } = this.regions;
    this.element.hidden = !page.regions.length && !page.wholeLine && !drawing;
    // An open editor stays with its region, and so does all that is around it.
    if (!this.editor.isOpen) this.#region = chosen;
    const region = this.#region;
    const image = region && this.#imageOf(region);
    if (!image || image.parentNode !== this.#picture)
      fill(this.#picture, image || h("p.dim", region ? "It has no outline." : "Select a region to see it enlarged."));
    const next = shown[shown.indexOf(chosen) + 1];
    if (next) this.#imageOf(next);
    const state = region?.proposed ? "Proposed, not saved" : page.checked.has(region?.id) && "Checked";
    fill(
      this.#title,
      region && h("b", region.id ? capital(nameOf(page.regions, region)) : "Text"),
      region?.id && h("span.dim", ` of ${shown.length}`),
      state && h(region.proposed ? "span.kind" : "span.checked", state),
    );
    const target = chosen &&
      hasOwnText(page.regions, chosen) && {
        field: "text",
        label: `Text of ${chosen.id ? nameOf(page.regions, chosen) : page.id}`,
        text: textWithin(page.regions, chosen),
        write: (value) => page.textWrite(chosen, value),
        after: (by) => this.regions.step(by, chosen, true),
      };
    this.editor.aim(target || null);
    this.#drawText();
    refreshButtons(this.element);
  }

  /** The readings that differ from what is in the field. */
  #others() {
    if (!this.#region || !this.editor.target) return [];
    const typed = this.editor.input.value;
    return readingsOf(this.regions.page, this.#region).filter(({ text }) => text !== typed);
  }

  #drawText() {
    const { page } = this.regions;
    const { input, target, isOpen } = this.editor;
    if (!isOpen && this.#region !== this.regions.current) return this.draw();
    input.placeholder = target ? "No text yet" : this.#region ? "Its text is that of the lines inside it." : "";
    fill(this.#marks, target && doubted(input.value, doubtsOf(page, this.#region, input.value)));
    const row = ({ source, kind, reason, text }) =>
      h(
        kind ? "li" : "li.compared-value",
        h("span.dim", { title: reason }, kind ? kindName(kind) : source),
        text ? bothValues("text", input.value, text)[1] : h("span", capital(reason)),
        // The press must not take the focus, which would save what is in the field first.
        text &&
          h(
            "button.quiet",
            { onmousedown: (event) => event.preventDefault(), onclick: () => this.editor.submit(text) },
            "Take",
          ),
      );
    const rows = this.#others().slice(0, READINGS_SHOWN).map(row);
    // A button that is being pressed must stay in the page.
    const holder = h("ul", rows);
    if (holder.innerHTML !== this.#readings.innerHTML) fill(this.#readings, rows);
    if (!this.editor.isChanged) this.#fitText();
  }

  #imageOf({ polygon, baseline }) {
    const { id, stored } = this.regions.page;
    if (polygon.length < 3 || !stored.size) return null;
    const key = JSON.stringify([polygon, baseline]);
    if (!this.#images.has(key)) {
      const image = lineImage(id, { polygon, baseline });
      image.addEventListener("load", () => this.#fitText());
      this.#images.set(key, image);
    }
    return this.#images.get(key);
  }

  /** Make the text about as wide as its ink, so that each word lies under its own image. */
  #fitText() {
    const { input, field } = this.editor;
    const image = this.#picture.querySelector("img");
    if (!image?.naturalWidth || this.editor.isChanged) return;
    const width = Math.min(this.#picture.clientWidth, (image.clientHeight * image.naturalWidth) / image.naturalHeight);
    RULER.font = `100px ${getComputedStyle(input).fontFamily}`;
    const size = (97 * (width - 20)) / (RULER.measureText(input.value).width || Infinity);
    field.style.fontSize = `${Math.min(Math.max(size, FONT_PIXELS[0]), FONT_PIXELS[1])}px`;
    this.editor.resize();
    this.#picture.dir = input.matches(":dir(rtl)") ? "rtl" : "ltr";
  }
}

const RULER = document.createElement("canvas").getContext("2d");
