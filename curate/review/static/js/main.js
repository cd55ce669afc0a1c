// Starts the page, opens the view that the address names, and hands it the keys.
//
// A view is `open(root, place)`, which returns `{ bindings, ready?, type?, escape?, close? }`.
// Keys wait for `ready`, as `holdKeys` describes.

import { dismissAlerts, warn } from "./core/alerts.js";
import { get } from "./core/api.js";
import { askName, showHelp } from "./core/dialogs.js";
import { fill, focusView, h } from "./core/dom.js";
import { comboOf, isTyping } from "./core/keys.js";
import { arrive, follow, go, here, href, lastPlace, mark } from "./core/route.js";
import { settled } from "./core/saving.js";
import { project, reviewer } from "./core/session.js";
import { heldBack, holdKeys } from "./core/typeahead.js";
import { openGrid } from "./grid/view.js";
import { openItem } from "./item/view.js";
import { openOverview } from "./overview/view.js";
import { openPairs } from "./queue/pairs.js";
import { openQueue } from "./queue/view.js";

const VIEWS = {
  queue: { title: "Queue", open: openQueue },
  grid: { title: "Grid", open: openGrid },
  item: { title: "Item", open: openItem },
  pairs: { title: "Pairs and chains", open: openPairs },
  overview: { title: "Overview", open: openOverview },
};

const FIELDS = "input:not([type=checkbox]), textarea, select";
const CONTROLS = `${FIELDS}, a, button, summary, input`;

const byId = (id) => document.getElementById(id);
let active = { bindings: [] };

function route() {
  const { view, place } = here();
  if (!Object.hasOwn(VIEWS, view)) return location.replace(href("queue"));
  active.close?.();
  arrive();
  mark(view, place);
  document.title = `${VIEWS[view].title} · ${project.name} · curate`;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  const root = h(`.view.${view}`);
  fill(byId("view"), root);
  focusView();
  active = VIEWS[view].open(root, place);
  holdKeys(active.ready ?? true);
}

function makeTab([view, { title }], index) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (here().view === view) focusView();
    else follow(lastPlace(view));
  };
  return h(
    "a",
    { href: href(view), "data-view": view, onclick },
    title,
    h("kbd", { "aria-hidden": "true" }, `${index + 1}`),
  );
}

function onKey(event) {
  if (event.defaultPrevented || !event.key || document.querySelector("dialog[open]")) return;
  const combo = comboOf(event);
  const run = actionFor(combo, event);
  const types = isTyping(event) && !event.target.closest(`${FIELDS}, #tabs`);
  if ((run || types || combo === "Space") && !event.target.matches(CONTROLS) && heldBack(event)) return;
  if (run) {
    event.preventDefault();
    run(event);
  } else if (types) active.type?.(event);
}

/** After a click on the image, Enter must still save what is being typed, and not accept the suggestion. */
function keepTyping({ target }) {
  if (!target.matches(CONTROLS)) document.querySelector(".editor:not([hidden]) textarea")?.focus();
}

function actionFor(combo, { target, repeat }) {
  // A key that is held down must not decide a run of findings that nobody saw, nor press a button twice.
  const ignored = repeat && (() => {});
  if (target.matches(FIELDS)) return combo === "Escape" && focusView;
  if (combo === "?") return help;
  if (target.closest("#tabs")) return combo === "Escape" ? focusView : tabKey(combo, target);
  if (target.matches(CONTROLS) && ["Enter", "Space"].includes(combo)) return ignored;
  if (combo === "Escape") return () => dismissAlerts() || active.escape?.() || focusTabs();
  if (combo === "/") return () => document.querySelector(".filter input")?.select();
  const binding = active.bindings.find(({ keys }) => keys.includes(combo));
  return binding && ((!binding.repeats && ignored) || binding.run);
}

function tabKey(combo, tab) {
  const beside = { ArrowLeft: tab.previousElementSibling, ArrowRight: tab.nextElementSibling }[combo];
  const numbered = /^\d$/.test(combo) && byId("tabs").children[combo - 1];
  return numbered ? () => numbered.click() : beside && (() => beside.focus());
}

const focusTabs = () => byId("tabs").querySelector("[aria-current]").focus();

const help = () => showHelp(VIEWS[here().view].title, active.bindings);

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
  focusView();
}

async function changeName() {
  active.close?.();
  await settled();
  await askName();
  byId("reviewer").textContent = reviewer.name;
  go(here().view, here().place);
}

async function start() {
  if (localStorage.getItem("theme")) document.documentElement.dataset.theme = localStorage.getItem("theme");
  fill(byId("tabs"), Object.entries(VIEWS).map(makeTab));
  Object.assign(project, await get("store"));
  byId("store").textContent = project.name;
  if (!reviewer.name) await askName();
  byId("reviewer").textContent = reviewer.name;
  byId("reviewer").onclick = changeName;
  byId("theme").onclick = switchTheme;
  byId("help").onclick = help;
  addEventListener("keydown", onKey);
  addEventListener("focusin", keepTyping);
  addEventListener("hashchange", route);
  route();
}

addEventListener("unhandledrejection", ({ reason }) => warn("Something failed.", reason?.message ?? ""));
start();
