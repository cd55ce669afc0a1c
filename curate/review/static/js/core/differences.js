// Where two texts differ, by the fewest edits of whole characters.

const CHARACTERS = new Intl.Segmenter();
const MOST_CELLS = 4_000_000;
const UNRELATED_SHARE = 0.3;

/**
 * Both texts as stretches `[first, second]` that are in turn alike and different.
 * Null for texts with little in common: they share letters by chance, and marking around those helps nobody.
 */
export function differences(first, second) {
  if (!first || !second) return null;
  const pieces = aligned(first, second);
  const changed = pieces.reduce((sum, [a, b]) => sum + (a === b ? 0 : Math.min(a.length, b.length)), 0);
  return changed > Math.max(2, UNRELATED_SHARE * Math.min(first.length, second.length)) ? null : pieces;
}

/** The `[start, end]` of each difference in one side, 0 or 1. It is empty where only the other side has something. */
export function rangesOf(pieces, side) {
  let end = 0;
  return (pieces ?? []).flatMap((piece) => {
    end += piece[side].length;
    return piece[0] === piece[1] ? [] : [[end - piece[side].length, end]];
  });
}

function aligned(first, second) {
  const [a, b] = [first, second].map((text) => Array.from(CHARACTERS.segment(text), ({ segment }) => segment));
  let [head, tail] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, end] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  const steps = [[start, start], ...edits(a.slice(head, a.length - tail), b.slice(head, b.length - tail)), [end, end]];
  const pieces = [];
  let wasAlike = null;
  for (const [left, right] of steps.filter((step) => step[0] || step[1])) {
    const [before, other] = wasAlike === (left === right) ? pieces.pop() : ["", ""];
    pieces.push([before + left, other + right]);
    wasAlike = left === right;
  }
  return pieces;
}

/** Levenshtein's alignment, a character a step. */
function edits(a, b) {
  if (a.length * b.length > MOST_CELLS) return [[a.join(""), b.join("")]];
  const cost = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
  const paired = (i, j) => cost[i + 1][j + 1] + (a[i] !== b[j]);
  for (let i = a.length; i >= 0; i--)
    for (let j = b.length; j >= 0; j--)
      cost[i][j] =
        i < a.length && j < b.length
          ? Math.min(paired(i, j), cost[i + 1][j] + 1, cost[i][j + 1] + 1)
          : a.length - i + b.length - j;
  const steps = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (i < a.length && j < b.length && cost[i][j] === paired(i, j)) steps.push([a[i++], b[j++]]);
    else if (i < a.length && cost[i][j] === cost[i + 1][j] + 1) steps.push([a[i++], ""]);
    else steps.push(["", b[j++]]);
  }
  return steps;
}
