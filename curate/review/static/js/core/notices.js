// What the page has to say: a note that the next change replaces, and warnings that stay until they are dismissed.

import { fill, h, prose } from "./dom.js";

const [note, warnings] = ["note", "warnings"].map((id) => document.getElementById(id));

export function tell(...children) {
  fill(note, children.length > 0 && [h("p", children), dismissButton(() => tell())]);
}

export function warn(title, message) {
  if ([...warnings.children].some((shown) => shown.dataset.says === title + message)) return;
  const warning = h(
    ".warning",
    { role: "alert", "data-says": title + message },
    h("p", h("b", title), " ", prose(message)),
    dismissButton(() => warning.remove()),
  );
  warnings.append(warning);
}

/** Whether there were any. */
export function dismissNotices() {
  const any = note.childElementCount + warnings.childElementCount > 0;
  fill(note);
  fill(warnings);
  return any;
}

const dismissButton = (onclick) => h("button.quiet.icon", { onclick, "aria-label": "Dismiss", title: "Dismiss" }, "×");
