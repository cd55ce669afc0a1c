"""The review page in Chromium, on a store of 100,000 items: keystroke to next image, and opening each view.

The store is composed: the mail set's images over and over, with made-up findings, pairs, history and a run.
For the peer, install label-studio in an environment of its own, and set LABEL_STUDIO_PYTHON to that Python.
"""

import base64
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import review_peer
from benchmarks.measure import Row
from curate.core.records import Record
from curate.countries import codes, resolve
from curate.duplicates.search import METHOD
from curate.formats import read_truth
from curate.splits import adopt_split
from curate.store import Store
from curate.store.findings import Finding, note_findings
from curate.store.listing import list_findings
from curate.truth.corrections import correct, exclude
from curate.truth.importing import import_records
from harness.evaluation import evaluate
from harness.stages.protocols import Reading

ITEMS = 100_000
ITEMS_A_WRITER = 50
CORRECTIONS = 2_000
KEYSTROKES = 200
PACE_MILLISECONDS = 200
REPEATS = 5
REST_MILLISECONDS = 300
PEER_KEYSTROKES = 30
PEER_IMAGE = 'img[alt=image][src^="blob:"]'
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

# Each view's place, and an element that is there once it has its contents.
VIEWS = {
    "Queue": ("queue", ".task[data-item]"),
    "Grid": ("grid", ".tile"),
    "Grid of one writer": ("grid?where=writer%3Dw1999", ".tile"),
    "Item": ("item?id=M099990", ".item[data-item]"),
    "Pairs": ("pairs?queue=pairs", ".pair[data-item]"),
    "Chains": ("pairs?queue=chains", ".chain[data-item]"),
    "Overview": ("overview", ".figures"),
    "Grid of a run's failures": ("grid?run=base&failure=classifier_wrong&field=country", ".tile"),
}

# The page's own clock, read after the frame in which the element, and every image in sight, has been painted.
PAINTED = """
window.painted = (selector) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`Never shown: ${selector}`)), 30_000);
  const loaded = (image) => image.complete || image.getBoundingClientRect().top > innerHeight;
  const look = () => {
    if (document.querySelector(selector) && [...document.images].every(loaded)) {
      setTimeout(() => resolve(performance.now()));
    } else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
});
"""
AT_NEXT_KEY = """(selectors) => {
  window.times = new Promise((resolve) => addEventListener("keydown", function time({ key, timeStamp }) {
    if (key === "Control") return;
    removeEventListener("keydown", time, true);
    resolve(Promise.all(selectors.map(async (selector) => (await painted(selector)) - timeStamp)));
  }, true));
}"""
SWITCH = """async ([place, selector]) => {
  const start = performance.now();
  location.hash = place;
  return (await painted(selector)) - start;
}"""


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from measure(large_store(data / "mail", work / "large.db"), work)


def measure(path: Path, work: Path) -> Iterator[Row]:
    program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    options = {"executable_path": program, "args": [ONLY_LOOPBACK, "--no-proxy-server"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:  # type: ignore[arg-type]
        with _serving(path) as address:
            yield from _views(browser, address)
            shown, saved = _keystrokes(browser, address)
        peer = ""
        if python := os.environ.get("LABEL_STUDIO_PYTHON"):
            peer = f"{_percentiles(_peer_keystrokes(browser, python, path, work / 'peer'))} Label Studio"
    yield Row("Keystroke to next image: median, 95th percentile", _percentiles(shown), peer)
    yield Row("Keystroke to Saved: median, 95th percentile", _percentiles(saved))


def large_store(mail: Path, path: Path) -> Path:
    pieces = [
        (Path(str(record.path)).read_bytes(), resolve(record.fields.get("country", "")).code or "FR")
        for record in read_truth(mail / "truth.csv").records
    ]

    def record(number: int, png: bytes, country: str) -> Record:
        name, groups = f"M{number:06d}", {"writer": f"w{number // ITEMS_A_WRITER}"}
        # Bytes after a PNG's end make it another file.
        return Record(name, f"{name}.png", None, {"country": country}, groups, picture=png + name.encode())

    with Store(path, create=True) as store:
        import_records(store, (record(number, *piece) for number, piece in enumerate(islice(cycle(pieces), ITEMS))))
        exclude(store, [item for (item,) in store.rows(["id"], limit=100, offset=1)], "torn")
        for item, country in store.rows(["id", "country"], limit=CORRECTIONS):
            correct(store, item, {"country": country})
        _make_up_findings(store)
        _make_up_run(store)
    return path


def _make_up_findings(store: Store) -> None:
    rng, rows = random.Random(0), store.rows(["id", "country", "image"], offset=CORRECTIONS)
    outline = {"polygon": [[20, 150], [200, 150], [200, 190], [20, 190]]}
    found = [
        Finding(item, "wrong", rng.uniform(0.5, 1), "made up", "country", country, "TV", evidence=outline)
        for item, country, _ in rng.sample(rows, ITEMS // 10)
    ]
    for number, finding in enumerate(found[:1000]):
        finding.chain = f"chain {number // 10}"
    twins = [(rows[at], rows[at + 1]) for at in range(10, len(rows) - 1, ITEMS_A_WRITER)]
    found += [Finding(first[0], "duplicate", 1, "made up", related=second[0]) for first, second in twins]
    pairs = [(*sorted([first[2], second[2]]), 1.0, True, None, "{}") for first, second in twins]
    version = store.version()
    with store.write() as connection:
        note_findings(connection, "benchmark", found, version)
        connection.exec_driver_sql("INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?)", pairs)
        # A real search would see through the repeats, and join the whole store into one unit.
        connection.exec_driver_sql("INSERT OR IGNORE INTO searched SELECT key, ? FROM images", (METHOD,))


def _make_up_run(store: Store) -> None:
    rng = random.Random(0)
    parts = {item: "val" if int(writer[1:]) % 20 < 3 else "train" for item, writer in store.rows(["id", "writer"])}
    adopt_split(store, "main", parts)
    readings = {
        item: Reading(country=rng.choice(codes()) if rng.random() < 0.03 else country)
        for item, country in store.rows(["id", "country"], "part=val")
    }
    evaluate(store, "base", predictions=readings)


@contextmanager
def _serving(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "curate", "--db", str(path), "review", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def _tab(browser: Browser) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script("localStorage.setItem('reviewer', 'benchmark');" + PAINTED)
        yield context.new_page()


def _views(browser: Browser, address: str) -> Iterator[Row]:
    switched: dict[str, list[float]] = {name: [] for name in VIEWS}
    reloaded: dict[str, list[float]] = {name: [] for name in VIEWS}
    with _tab(browser) as page:
        page.goto(f"{address}#item?id=M000000")
        first = page.evaluate("painted('.item[data-item]')")
        page.wait_for_timeout(REST_MILLISECONDS)
        unscored = page.evaluate(SWITCH, VIEWS["Grid of a run's failures"])
        for _ in range(REPEATS):
            for name, (place, selector) in VIEWS.items():
                page.evaluate(SWITCH, ["item?id=none", ".item .empty"])
                page.wait_for_timeout(REST_MILLISECONDS)
                switched[name].append(page.evaluate(SWITCH, [place, selector]))
                page.wait_for_timeout(REST_MILLISECONDS)
                page.reload(wait_until="commit")
                reloaded[name].append(page.evaluate("selector => painted(selector)", selector))
        page.goto(f"{address}#queue")
        page.wait_for_selector(VIEWS["Queue"][1])
        page.keyboard.press("Space")
        page.wait_for_selector("#saving[data-state=saved]")
        scored = page.evaluate(SWITCH, ["overview", ".rates"])
    for name in VIEWS:
        yield Row(
            f"Open {name}: median and slowest of {REPEATS}; median of a reload",
            f"{statistics.median(switched[name]):.0f} ms, {max(switched[name]):.0f} ms; "
            f"{statistics.median(reloaded[name]):.0f} ms",
        )
    yield Row("The very first load, with nothing cached", f"{first:.0f} ms")
    yield Row("Open Grid of a run's failures just after a start, with the run yet to score", f"{unscored:.0f} ms")
    yield Row("A run of 15,000 items, scored again in the open Overview after a decision", f"{scored:.0f} ms")


def _keystrokes(browser: Browser, address: str) -> tuple[list[float], list[float]]:
    """Milliseconds to the next image, and to the word Saved."""
    times = []
    with _tab(browser) as page:
        page.goto(f"{address}#queue")
        for key in islice(cycle(["Enter", "Enter", "Space"]), KEYSTROKES):
            item = page.locator(".task[data-item]").get_attribute("data-item")
            times.append(_press(page, key, f'.task[data-item]:not([data-item="{item}"])', "#saving[data-state=saved]"))
    return [own[0] for own in times], [own[1] for own in times]


def _peer_keystrokes(browser: Browser, python: str, path: Path, folder: Path) -> list[float]:
    """Label Studio has only the doubted items, each with its image inline and its suggestion filled in."""
    folder.mkdir(exist_ok=True)
    with Store(path) as store:
        found = list_findings(store, kinds=["wrong"])
        images = store.pictures(image for (image,) in store.rows(["image"], ids=[finding.id for finding in found]))
        tasks = [[f"data:image/png;base64,{base64.b64encode(image.data).decode()}", "TV"] for image in images]
    (folder / "tasks.json").write_text(json.dumps(tasks))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, "-u", review_peer.__file__, str(folder), str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            if not any("Quit the server" in line for line in server.stdout or ()):
                raise RuntimeError(f"Label Studio did not start: {command}")
            threading.Thread(target=list, args=[server.stdout], daemon=True).start()
            with _tab(browser) as page:
                page.goto(f"http://127.0.0.1:{port}/user/login/")
                page.fill("#email", review_peer.EMAIL)
                page.fill("#password", review_peer.PASSWORD)
                page.keyboard.press("Enter")
                page.wait_for_url(lambda url: "login" not in url)
                page.goto(f"http://127.0.0.1:{port}/projects/1/data?labeling=1")
                times = []
                for _ in range(PEER_KEYSTROKES):
                    shown = page.locator(PEER_IMAGE).get_attribute("src")
                    # It takes no key until it has settled.
                    page.wait_for_timeout(1000)
                    times += _press(page, "Control+Enter", f'{PEER_IMAGE}:not([src="{shown}"])')
                return times
        finally:
            server.terminate()


def _press(page: Page, key: str, *selectors: str) -> list[float]:
    page.wait_for_timeout(PACE_MILLISECONDS)
    page.evaluate(AT_NEXT_KEY, selectors)
    page.keyboard.press(key)
    return page.evaluate("times")


def _percentiles(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ms, {statistics.quantiles(times, n=20)[-1]:.0f} ms"
