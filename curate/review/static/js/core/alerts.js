// What went wrong. An alert stays until it is dismissed, so that a fast reviewer cannot miss one.

import { fill, focusView, h, prose } from "./dom.js";

const area = document.getElementById("alerts");

/** `link` is `{ text, href }`, for where the matter can be looked into. */
export function warn(title, message, link) {
  if ([...area.children].some((shown) => shown.dataset.says === title + message)) return;
  const close = () => {
    alert.remove();
    focusView();
  };
  const alert = h(
    ".alert",
    { role: "alert", "data-says": title + message },
    h("p", h("b", title), " ", prose(message)),
    link && h("a", { href: link.href, onclick: close }, link.text),
    h("button.quiet", { onclick: close }, "Dismiss", h("kbd", "Esc")),
  );
  area.append(alert);
}

/** Whether there were any. */
export function dismissAlerts() {
  const any = area.childElementCount > 0;
  fill(area);
  return any;
}
