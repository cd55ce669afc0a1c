"""Random use by three tabs over a bad network. The store must hold exactly what the pages showed as saved.

The model is the list of intents: for each gesture, the value that it means to give, and the one that was on screen
when it began. Every write must be one of them, and each of them must be written or offered back.
CURATE_RANDOM_SESSIONS=20 plays more seeds.
"""

import os
import random
import time
from typing import NamedTuple

import pytest

from curate.store.findings import Finding
from curate.store.history import item_log, log

STEPS = 60
SEEDS = range(1, 1 + int(os.environ.get("CURATE_RANDOM_SESSIONS", "1")))
COUNTRIES = "AR BE BR CA CH CL CN DE DK EG ES FI GR IE IN IT JP KE MX NL NO NZ PL PT SE TR US ZA"
READY = {
    "queue": "#view:not([inert]) :is(.task:not([aria-busy], [hidden]), .vacancy:not([hidden]))",
    "grid?field=writer": "#view:not([inert]) .tile.here",
    "item?id=page": "#view:not([inert]) .item[data-item]",
}
# Half of the saves meet with some fate. It is played in the page, since routing would turn the browser's cache off.
NETWORK = """(seed) => {
  const send = fetch;
  const fail = () => Promise.reject(new TypeError("Failed to fetch"));
  const fates = [
    (request) => new Promise((go) => late.push(go)).then(() => send(...request)),
    (request) => send(...request).then((answer) => new Promise((go) => late.push(() => go(answer)))),
    (request) => send(...request).then(fail),
    fail,
  ];
  window.late = [];
  window.fetch = (...request) => {
    if (request[0] !== "api/save") return send(...request);
    sessionStorage.seed = ((sessionStorage.seed ?? seed) * 48271) % 2147483647;
    return fates[sessionStorage.seed % 8]?.(request) ?? send(...request);
  };
}"""
# What is on screen as the next key or button goes down, and before the page hears of it.
WATCH = """() => {
  const text = (selector) => document.querySelector(selector)?.textContent;
  const look = () => (window.seen ??= {
    task: document.querySelector(".task:not([aria-busy], [hidden])")?.dataset.item,
    stored: text(".stored small"),
    tiles: [...document.querySelectorAll(".tile")].map((tile) => ({
      id: tile.dataset.item, value: tile.querySelector(".own").textContent, here: tile.matches(".here"),
    })),
    line: document.querySelector(".region-list .selected")?.dataset.region,
    text: document.querySelector(".proofreader textarea")?.value,
  });
  window.seen = null;
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, look, { capture: true, once: true });
}"""
OFFERED = """(sides) => sides.map((own) => {
  const value = (side) => (own.querySelector(`${side} small`) ?? own.querySelector(side))?.textContent;
  return [own.dataset.item, own.dataset.region ?? "", own.dataset.field, value(".theirs"), value(".yours")];
})"""


class Intent(NamedTuple):
    who: str
    id: str
    region: str
    field: str
    old: str
    value: str


class Session:
    def __init__(self, store, seed, visit, start_again):
        self.store, self.visit, self.start_again = store, visit, start_again
        self.random = random.Random(seed)
        self.intents, self.given_up, self.undos = [], [], 0
        self.who = {}
        ann = self.open("ann")
        self.open("ann", ann)
        self.open("bob")

    def open(self, who, beside=None):
        page = self.visit("#queue", who, beside)
        page.add_init_script(f"({NETWORK})({self.random.randrange(1, 10**6)})")
        page.reload()
        self.who[page] = who
        return page

    def wait(self, page, selector):
        """Late requests are let through only if the page cannot go on without them."""
        deadline = time.monotonic() + 60
        while not page.locator(selector).count():
            assert time.monotonic() < deadline, selector
            page.evaluate("late.splice(0).forEach((send) => send())")
            page.wait_for_timeout(20)

    def show(self, page, place):
        if not page.url.partition("#")[2].startswith(place):
            page.evaluate(
                "place => new Promise((moved) => { onhashchange = moved; location.hash = place }).then(() => 0)", place
            )
        self.wait(page, READY[place])
        # The list of what is not saved may lie over what is to be clicked.
        page.evaluate("document.querySelector('#unsaved').hidden || document.querySelector('#saving').click()")
        page.evaluate(WATCH)

    def mean(self, page, *intent):
        self.intents.append(Intent(self.who[page], *intent))

    def word(self):
        return f"v{len(self.intents)}"

    def finish_typing(self, page):
        if self.random.random() < 0.8:
            page.keyboard.press("Enter")
        else:
            self.reload(page)

    def decide(self, page):
        self.show(page, "queue")
        if not page.locator(".task:not([hidden])").count():
            return
        gesture = self.random.choice(["Enter", "Space", "Accept", "Keep", "double", "right", "type", "type"])
        value = self.random.choice(COUNTRIES.split())
        if gesture in ("Enter", "Space"):
            page.keyboard.press(gesture)
        elif gesture == "type":
            page.keyboard.type(value)
        else:
            target = page.get_by_role("button", name="Keep" if gesture == "Keep" else "Accept").first
            target.click(click_count=1 + (gesture == "double"), button="right" if gesture == "right" else "left")
        seen = page.evaluate("seen")
        if gesture != "right":
            value = {"Space": seen["stored"], "Keep": seen["stored"], "type": value}.get(gesture, "PE")
            self.mean(page, seen["task"], "", "country", seen["stored"], value)
        if gesture == "type":
            self.finish_typing(page)

    def label(self, page):
        self.show(page, "grid?field=writer")
        page.locator(".tile").nth(self.random.randrange(4)).click()
        page.evaluate(WATCH)
        page.keyboard.type(value := self.word())
        (tile,) = (tile for tile in page.evaluate("seen")["tiles"] if tile["here"])
        self.mean(page, tile["id"], "", "writer", tile["value"], value)
        if self.random.random() < 0.4:
            page.evaluate("document.querySelector('#unsaved').hidden || document.querySelector('#saving').click()")
            page.locator(".tile").nth(self.random.randrange(4)).click()
        self.finish_typing(page)

    def proofread(self, page):
        self.show(page, "item?id=page")
        page.locator(f"polygon[data-region=l{self.random.randint(2, 3)}]").click()
        for _ in range(self.random.randint(1, 2)):
            page.evaluate(WATCH)
            page.keyboard.type(word := f"-{self.word()}")
            seen = page.evaluate("seen")
            # With no line selected, what is typed goes to the field for stray text, and means no value.
            if seen["line"]:
                self.mean(page, "page", seen["line"], "text", seen["text"], seen["text"] + word)
            self.finish_typing(page)
            self.wait(page, READY["item?id=page"])

    def resolve(self, page):
        problem = page.locator(".problem[data-state=conflict]:has(.sides)").first
        if not problem.count():
            return
        ((*cell, theirs, mine),) = problem.locator(".sides").evaluate_all(OFFERED)
        self.given_up.append((self.who[page], *cell, mine))
        if keeps := self.random.random() < 0.6:
            self.mean(page, *cell, theirs, mine)
        page.evaluate("document.querySelector('#unsaved').hidden && document.querySelector('#saving').click()")
        problem.get_by_role("button", name="Save mine" if keeps else "Keep theirs").click()

    def undo(self, page):
        self.settle(page)
        page.keyboard.press("Escape")
        page.evaluate("document.querySelector('#note').replaceChildren()")
        page.keyboard.press("Control+z")
        self.wait(page, "#view:not([inert])")
        self.undos += page.locator("#note").text_content().startswith("Undid")

    def reload(self, page):
        page.reload()
        self.wait(page, ".view")

    def restart(self, _):
        address = self.start_again().address
        for page in {who: page for page, who in self.who.items()}.values():
            page.goto(f"{address}#queue")
            self.wait(page, ".view")
        for page in self.who:
            page.wait_for_function("address => location.href.startsWith(address)", arg=address)
            self.reload(page)

    def settle(self, page):
        self.wait(page, "#saving:not([data-state=saving], [data-state=offline], [data-state=busy])")

    def check(self, reviewers):
        """Every write was meant, and all that these reviewers meant is in the store or on their screens."""
        offered = [
            (who, *cell, mine)
            for page, who in self.who.items()
            for *cell, _, mine in page.locator(".sides").evaluate_all(OFFERED)
        ]
        unwritten, held = list(self.intents), set()
        for (item,) in self.store.rows(["id"]):
            for event in reversed(item_log(self.store, item)):
                held.add((item, event.region, event.field, event.new))
                if event.change.who != "importer" and not event.change.undoes:
                    write = Intent(event.change.who, item, event.region, event.field, event.old, event.new)
                    # A value that is there already may be confirmed by someone who had not seen it yet.
                    meant = [own for own in unwritten if write in (own, own._replace(old=own.value))]
                    assert meant, f"Nobody meant {write}"
                    unwritten.remove(meant[0])
        for who, *cell, _, value in unwritten:
            is_safe = (who, *cell, value) in offered + self.given_up or (*cell, value) in held
            assert is_safe or who not in reviewers, f"{who}'s {value} for {cell} is lost"

    def saying_saved(self):
        states = {page: page.locator("#saving").get_attribute("data-state") for page in self.who}
        return set(self.who.values()) - {
            self.who[page] for page, state in states.items() if state not in ("saved", "", None)
        }


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_holds_exactly_what_the_pages_showed_as_saved(store, add, doubt, letter, visit, start_again, seed):
    add(**{f"m{n}": {"country": "FR"} for n in range(24)})
    doubt(*(Finding(f"m{n}", "wrong", 0.99 - n / 100, "reads PERU", "country", "FR", "PE") for n in range(24)))
    session = Session(store, seed, visit, start_again)
    actions = [session.decide] * 5 + [session.label, session.proofread, session.resolve] * 3
    actions += [session.undo, session.undo, session.reload]
    for step in range(STEPS):
        action = session.restart if step == STEPS // 2 else session.random.choice(actions)
        action(session.random.choice(list(session.who)))
        if step % 3 == 0:
            session.check(session.saying_saved())
    for page in session.who:
        session.settle(page)
    session.check({"ann", "bob"})
    assert sum(change.undoes is not None for change in log(store)) == session.undos
    assert len(log(store)) > STEPS / 4
