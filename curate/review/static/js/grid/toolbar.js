// The grid's toolbar: which items, which field, whole images or crops, and the page.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, href } from "../core/route.js";
import { project } from "../core/session.js";
import { capital, count, kindName, number, term } from "../core/words.js";
import { filterBox, menu } from "../parts/controls.js";

export const TRUTH = ["country", "label", "text"];

const CROPS = [
  ["line", "Lines"],
  ["word", "Words"],
  ["glyph", "Characters"],
  ["object", "Objects"],
];

export const cutsRegions = (crops) => CROPS.some(([kind]) => kind === crops);

export function toolbar(place, field) {
  const change = (changed) => go("grid", { ...place, offset: 0, at: null, ...changed });
  const fields = [...new Set([...project.truth, ...project.groups, ...TRUTH, "writer", "source"])];
  const crops = [["", "Images"], ["evidence", "Evidence"], ...(project.regions ? CROPS : [])];
  const unlabelled = term(field, "");
  const pager = h(".pager");
  const element = h(
    ".toolbar",
    !cutsRegions(place.crops) &&
      menu(
        "Field",
        fields.map((name) => [name, capital(name)]),
        field,
        (name) => change({ field: name }),
      ),
    menu("Show", crops, place.crops ?? "", (kind) => change({ crops: kind })),
    filterBox(place.where, (where) => change({ where }), "Filter: country=FR writer=7 finding=wrong part=val"),
    place.run
      ? h(
          "a.chip",
          { href: href("grid", { field, where: place.where }), title: "Show all items again" },
          `${place.run}: ${place.failure ? kindName(place.failure) : "All failures"} ×`,
        )
      : !place.where &&
          h(
            "a.button.quiet",
            { href: href("grid", { ...place, offset: 0, at: null, where: unlabelled }) },
            "Only unlabelled",
          ),
    pager,
  );

  /** Returns the links to the page before and the page after. */
  function paginate({ tiles, step, more }) {
    const offset = Number(place.offset) || 0;
    const link = (text, title, to, possible) =>
      h(
        "a.button.quiet.icon",
        { href: possible && href("grid", { ...place, at: null, offset: to }), title, "aria-label": possible && title },
        text,
      );
    const links = [
      link("‹", "Previous page", Math.max(0, offset - step), offset > 0),
      link("›", "Next page", offset + step, more),
    ];
    const shown = more ? step : new Set(tiles.map(({ id }) => id)).size;
    const range = (last) => `${number(offset + 1)}–${number(last)}`;
    const text = h("span.dim", more && range(offset + shown));
    pager.replaceChildren(text, ...links);
    const describe = ({ items }) => {
      text.textContent = items > offset ? `${range(Math.min(offset + step, items))} of ${count(items, "item")}` : "";
      text.dataset.count = items;
    };
    if (more || cutsRegions(place.crops)) get("count", { ...place, field }).then(describe, () => {});
    else describe({ items: offset + shown });
    return links;
  }

  return { element, paginate };
}
