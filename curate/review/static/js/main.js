// Starts the page, and opens the view that the address names.
//
// A view is `open(root, place, signal)`, where the signal aborts as it closes. It returns its `commands`, and may return
// `ready`, a promise; `escape()`, which says whether it had anything to let go of; and `revisit(place)`, which returns
// a promise if it can show that place without being opened again.

import { openBlind } from "./blind/view.js";
import { get, shareAddress } from "./core/api.js";
import { askName, showHelp } from "./core/dialogs.js";
import { fill, h } from "./core/dom.js";
import { dismissNotices, tell, warn } from "./core/notices.js";
import { arrive, follow, here, href, lastPlace, mark, onMove } from "./core/route.js";
import { project, reviewer } from "./core/session.js";
import { openGrid } from "./grid/view.js";
import { commandButton, dispatch } from "./input/commands.js";
import { focusView } from "./input/focus.js";
import { newScene } from "./input/pointer.js";
import { openItem } from "./item/view.js";
import { openOverview } from "./overview/view.js";
import { openPairs } from "./queue/pairs.js";
import { openQueue } from "./queue/view.js";
import { resume } from "./saving/outbox.js";
import { redo, undo } from "./saving/undo.js";
import { foldUnsaved } from "./saving/unsaved.js";

const VIEWS = {
  queue: { title: "Queue", open: openQueue },
  grid: { title: "Grid", open: openGrid },
  item: { title: "Item", open: openItem },
  pairs: { title: "Pairs and chains", open: openPairs },
  blind: { title: "Blind", open: openBlind },
  overview: { title: "Overview", open: openOverview },
};

const byId = (id) => document.getElementById(id);
let active = { commands: [] };

const help = {
  keys: ["F1", "Ctrl+/", "Ctrl+Shift+/"],
  shown: ["F1", "Ctrl+/"],
  does: "Show the keys",
  whileTyping: true,
  run: () => showHelp(VIEWS[active.name].title, active.commands, EVERYWHERE),
};

const EVERYWHERE = [
  undo,
  redo,
  {
    keys: ["Ctrl+k"],
    does: "Filter, as in country=FR writer!=7 text~stra finding=wrong part=val, or go to an id",
    run: () => document.querySelector(".filter input")?.select(),
  },
  {
    keys: ["Escape"],
    does: "Cancel typing, dismiss notices, clear the selection; then go to the views, where Tab and Enter open one",
    run: () => dismissNotices() || foldUnsaved() || active.escape?.() || switchToTabs(),
  },
  help,
];

function route() {
  if (!Object.hasOwn(VIEWS, here().view)) history.replaceState(null, "", lastPlace());
  const { view, place } = here();
  const revisited = active.name === view && active.revisit?.(place);
  if (!revisited) active.closing?.abort();
  arrive();
  mark(view, place);
  newScene();
  tell();
  if (revisited) return revisited;
  document.title = `${VIEWS[view].title} · ${project.name} · curate`;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  const [root, closing] = [h(`.view.${view}`), new AbortController()];
  fill(byId("view"), root);
  active = { ...VIEWS[view].open(root, place, closing.signal), name: view, closing };
  focusView();
  return active.ready;
}

function makeTab([view, { title }]) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (here().view === view) focusView();
    else follow(lastPlace(view));
  };
  return h("a", { href: href(view), "data-view": view, onclick }, title);
}

function switchToTabs() {
  if (document.activeElement.closest("#tabs")) focusView();
  else byId("tabs").querySelector("[aria-current]").focus();
}

function onKey(event) {
  const outside = byId("view").inert || event.target.closest("#tabs, #unsaved");
  dispatch(event, outside ? EVERYWHERE : [...active.commands, ...EVERYWHERE]);
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
  focusView();
}

async function changeName() {
  active.closing.abort();
  active = { commands: [] };
  await askName();
  byId("reviewer").textContent = reviewer.name;
  route();
}

async function start() {
  if (localStorage.getItem("theme")) document.documentElement.dataset.theme = localStorage.getItem("theme");
  fill(byId("tabs"), Object.entries(VIEWS).map(makeTab));
  Object.assign(project, await get("store"));
  byId("store").textContent = project.name;
  shareAddress();
  if (!reviewer.name) await askName();
  await resume();
  byId("reviewer").textContent = reviewer.name;
  byId("reviewer").onclick = changeName;
  byId("theme").onclick = switchTheme;
  byId("help").onclick = help.run;
  byId("saving").after(...[undo, redo].map((command) => commandButton(command, "quiet")));
  addEventListener("keydown", onKey);
  onMove(route);
  route();
}

addEventListener("unhandledrejection", ({ reason }) => warn("Something failed.", reason?.message ?? ""));
start();
