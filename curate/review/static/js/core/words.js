// Numbers, times and the store's terms, in words.

const KINDS = {
  faint: "Faint doubts",
  no_name: "No country name",
  other_line: "Name on another line",
  other_text: "Name beside other text",
  odd_corners: "Odd corner order",
  outside: "Outside the image",
  crossed: "Crossed outline",
  doubled: "Drawn twice",
  stray: "Stray character",
  lookalike: "Look-alike letter",
  uncovered: "Text outside any region",
  same_writer: "One hand, two names",
  rare: "Rare class",
  conflict: "Import conflict",
};

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const kindName = (kind) => KINDS[kind] ?? capital(kind.replaceAll("_", " "));

/** Never rounded up to certainty. */
export const percent = (share) => (share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`);

export const plural = (field) => (field === "country" ? "countries" : `${field}s`);

export const dated = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });
}

/** A term of the shared filter, quoted as a shell would need it. */
export function term(name, value) {
  const quoted = (text) => (/^[^\s'"\\]*$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`);
  return `${quoted(name)}=${quoted(value)}`;
}
