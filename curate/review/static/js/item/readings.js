// What the audit, the reader and the runs make of a region's text, and so which of its characters are in doubt.

import { differences, rangesOf } from "../core/differences.js";

/** The audit's first, then the reader's, then each run's. One with no `text` gives only a reason. */
export function readingsOf(page, region) {
  const readings = [
    ...page.findingsOn(region).map(({ kind, reason, field, suggested }) => ({
      kind,
      reason,
      text: field === "text" && suggested,
      doubts: true,
    })),
    page.read.has(region.id) && { source: "Reader", text: page.read.get(region.id), doubts: true },
    ...page.stored.predictions.map(({ run, lines, values }) => ({
      source: `Run ${run}`,
      text: region.id ? lines[region.id] : values.text,
    })),
  ].filter((reading) => reading.text || reading.reason);
  return readings.filter(({ text }, at) => !text || readings.findIndex((other) => other.text === text) === at);
}

/** The `[start, end]` ranges in doubt, where the region now reads `text`. A run's errors are its own, and mark nothing. */
export function doubtsOf(page, region, text) {
  if (region.proposed) return stillThere(region.unsure, region.text, text);
  const reading = readingsOf(page, region).find((own) => own.doubts && own.text);
  return reading ? rangesOf(differences(text, reading.text), 0) : [];
}

/** Where the characters at some places of a text are after it was edited, if they are still there. */
function stillThere(places, original, text) {
  const [ranges, unsure] = [[], new Set(places)];
  let [place, offset] = [0, 0];
  for (const [was, now] of differences(original, text) ?? []) {
    let at = offset;
    for (const character of was) {
      if (unsure.has(place++) && was === now) ranges.push([at, at + character.length]);
      at += character.length;
    }
    offset += now.length;
  }
  return ranges;
}
