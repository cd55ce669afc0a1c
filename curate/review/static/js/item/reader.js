// Asking the reader about a page: for lines and texts where it has none, or for a second opinion on those that it has.

import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { warn } from "../core/notices.js";
import { count } from "../core/words.js";
import { commandButton, refreshButtons } from "../input/commands.js";
import { freshId, hasOwnText } from "./regions.js";

const LINES_AT_ONCE = 6;

/** `regions` is the `RegionEditor`. */
export function readerPanel(regions, signal) {
  let isReading = false;
  const note = h("p.dim");
  const proposed = () => regions.page.regions.filter((region) => region.proposed);
  const isBare = () => !regions.page.wholeLine && regions.page.regions.every(({ kind }) => kind === "block");
  const unread = () => {
    const { page, shown } = regions;
    if (page.wholeLine) return page.read.has("") ? [] : [page.wholeLine];
    const stored = new Set(page.stored.regions.map(({ id }) => id));
    return shown.filter(
      (own) => stored.has(own.id) && own.polygon.length && hasOwnText(page.regions, own) && !page.read.has(own.id),
    );
  };

  async function reading(work) {
    isReading = true;
    draw();
    await work(regions.page).catch((error) => warn("The reader could not read this.", error.message));
    isReading = false;
    if (!signal.aborted) regions.draw();
  }

  async function proposeLines(page) {
    const { lines } = await post("propose", { id: page.id });
    if (!lines.length) return warn("The reader found no text here.", "Draw the lines yourself.");
    page.propose(lines.map((line) => ({ ...line, id: freshId(line.kind), proposed: true })));
    // The selection may change only while nothing is being typed.
    if (!signal.aborted && !regions.selected) regions.select(proposed()[0].id);
  }

  async function compareLines(page) {
    for (const lines = unread(); lines.length && !signal.aborted;) {
      const batch = lines.splice(0, LINES_AT_ONCE);
      const { guesses } = await post("guess", {
        field: "text",
        tiles: batch.map(({ id }) => ({ id: page.id, region: id })),
      });
      batch.forEach(({ id }, at) => page.read.set(id, guesses[at].value));
      if (!signal.aborted) regions.draw();
    }
  }

  const ask = {
    keys: ["Ctrl+Shift+Enter"],
    label: () =>
      isReading ? "Reading…" : regions.page && !isBare() ? "Compare with the reader" : "Propose lines and texts",
    does: "Have the reader propose a bare page's lines and texts, or mark where it reads the lines otherwise",
    enabled: () => Boolean(regions.page?.stored.size) && !isReading && (isBare() || unread().length > 0),
    run: () => reading(isBare() ? proposeLines : compareLines),
  };
  const saveAll = {
    keys: [],
    label: "Save all",
    does: "Save every proposed line as it is listed",
    run: () =>
      regions.page.change((all) => all.map((own) => (own.proposed ? { ...own, proposed: false } : own)), "adding"),
  };
  const discard = { keys: [], label: "Discard", does: "Drop the proposed lines", run: () => regions.page.propose([]) };
  const askButton = commandButton(ask);
  askButton.querySelector("kbd").remove();
  const proposalButtons = h(
    ".buttons",
    [saveAll, discard].map((command) => commandButton(command)),
  );
  const element = h(".reader", note, askButton, proposalButtons);

  function draw() {
    const { length } = proposed();
    fill(note, length > 0 && `${count(length, "line")} proposed. Enter saves each as you check it.`);
    proposalButtons.hidden = !length;
    askButton.hidden = length > 0;
    askButton.classList.toggle("primary", isBare() && !Object.keys(regions.page.stored.fields).length);
    refreshButtons(element);
  }

  return { element, draw, command: ask };
}
