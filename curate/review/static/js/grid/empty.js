// What the grid says when it has no tiles.

import { h } from "../core/dom.js";
import { href } from "../core/route.js";
import { emptyState } from "../parts/controls.js";
import { cutsRegions } from "./toolbar.js";

export function nothingHere(place, more) {
  const link = (text, to) => h("a.button", { href: href("grid", to) }, text);
  if (cutsRegions(place.crops)) {
    return emptyState(
      "No such regions here",
      `These items have none of this kind. ${more ? "Try the next page, or draw" : "Draw"} some in the Item view.`,
      link("Show whole images", { ...place, crops: "", offset: 0 }),
    );
  }
  if (Number(place.offset))
    return emptyState("No more items", "That was the last page.", link("Back to the first", { ...place, offset: 0 }));
  if (place.run && !place.where)
    return emptyState(
      "No such failures are left",
      "Against today's truth, the run has none in this category.",
      h("a.button", { href: href("overview") }, "Back to the overview"),
    );
  if (place.where)
    return emptyState(
      "No item matches this filter",
      "Every term must hold. `country=FR,DE` takes either, `text~stra` a part, and `label=` those with none.",
      link("Clear the filter", { field: place.field }),
    );
  return emptyState(
    "The store has no items yet",
    "`curate import truth.csv` brings in a truth file, and `curate import scans/` a folder of images to label here.",
  );
}
