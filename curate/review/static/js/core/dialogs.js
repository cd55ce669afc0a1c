// The page's two dialogs: the reviewer's name, and the keys.

import { keycap } from "../input/commands.js";
import { focusView } from "../input/focus.js";
import { h } from "./dom.js";
import { reviewer } from "./session.js";

const LABELS = { name: "Your name", help: "Keys", group: "Name a writer" };

export function askName() {
  const input = h("input", { id: "name", required: true, pattern: ".*\\S.*", maxlength: 80, autocomplete: "name" });
  input.value = reviewer.name ?? "";
  return new Promise((resolve) => {
    const onsubmit = (event) => {
      event.preventDefault();
      reviewer.name = input.value.trim().replace(/\s+/g, " ");
      localStorage.setItem("reviewer", reviewer.name);
      dialog.close();
    };
    const dialog = open(
      "name",
      () => resolve(reviewer.name ? undefined : askName()),
      h("h1", "Who is reviewing?"),
      h(
        "p",
        "Each decision goes into the history under this name. Reviewers with different names are given different findings.",
      ),
      h(
        "form",
        { onsubmit },
        h("label", { for: "name" }, "Your name"),
        input,
        h("button.primary", "Start", keycap("Enter")),
      ),
    );
    input.select();
  });
}

export function showHelp(title, commands, everywhere) {
  const list = (heading, own) =>
    own.length > 0 &&
    h(
      "section",
      h("h2", heading),
      h(
        "dl",
        own.map(({ keys, shown, does }) => [h("dt", (shown ?? keys).map(keycap)), h("dd", does)]),
      ),
    );
  const close = h("button.quiet", { onclick: () => dialog.close() }, "Close", keycap("Escape"));
  const dialog = open(
    "help",
    () => {},
    h("header", h("h1", "Keys"), close),
    list(title, commands),
    list("Everywhere", everywhere),
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
}

export function open(style, closed, ...children) {
  const onclose = () => {
    dialog.remove();
    focusView();
    closed();
  };
  const dialog = h(`dialog.${style}`, { onclose, "aria-label": LABELS[style] }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
