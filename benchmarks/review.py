"""The review page in Chromium, on a store of 100,000 items: keystroke to next image, and opening each view.

The store is composed: the mail set's images over and over, with made-up findings, pairs, history and a run.
"""

import random
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import Row
from curate.corrections import correct, exclude
from curate.countries import codes, resolve
from curate.formats import read_truth
from curate.importing import import_records
from curate.records import Record
from curate.splits import adopt_split
from curate.store import Store
from curate.store.findings import Finding, note_findings
from harness.evaluation import evaluate
from harness.stages.protocols import Reading

ITEMS = 100_000
WRITERS = 2_000
KEYSTROKES = 300
PACE_MILLISECONDS = 200
REPEATS = 5

# Each view's place, and an element that is there once it has its contents.
VIEWS = {
    "Queue": ("queue", ".card[data-item]"),
    "Grid": ("grid", ".tile"),
    "Grid of one writer": ("grid?where=writer%3Dw1999", ".tile"),
    "Grid of a run's failures": ("grid?run=base&failure=classifier_wrong&field=country", ".tile"),
    "Item": ("item?id=M099990", ".item[data-item]"),
    "Pairs": ("pairs?deck=pairs", ".pair[data-item]"),
    "Chains": ("pairs?deck=chains", ".chain[data-item]"),
    "Overview": ("overview", ".figures"),
}

# The page's own clock, read after the frame in which the element, and every image in sight, has been painted.
PAINTED = """
window.painted = (selector) => new Promise((resolve) => {
  const loaded = (image) => image.complete || image.getBoundingClientRect().top > innerHeight;
  const look = () => {
    if (document.querySelector(selector) && [...document.images].every(loaded)) {
      setTimeout(() => resolve(performance.now()));
    } else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
});
"""
AT_NEXT_KEY = """([before, after]) => {
  window.times = new Promise((resolve) => addEventListener("keydown", async ({ timeStamp }) => {
    const ends = await Promise.all([painted(before), after && painted(after)]);
    resolve(ends.map((end) => end - timeStamp));
  }, { once: true, capture: true }));
}"""
SWITCH = """async ([place, selector]) => {
  const start = performance.now();
  location.hash = place;
  return (await painted(selector)) - start;
}"""


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from measure(large_store(data / "mail", work / "large.db"))


def measure(path: Path) -> Iterator[Row]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        _serving(path) as address,
    ):
        yield from _views(browser, address)
        yield from _keystrokes(browser, address)


def large_store(mail: Path, path: Path) -> Path:
    chance = random.Random(0)
    pieces = [
        (Path(str(record.path)).read_bytes(), resolve(record.fields.get("country", "")).code or "FR")
        for record in read_truth(mail / "truth.csv").records
    ]
    truth = {f"M{number:06d}": piece for number, piece in enumerate(islice(cycle(pieces), ITEMS))}
    ids, writer = list(truth), {item: number * WRITERS // ITEMS for number, item in enumerate(truth)}
    with Store(path, create=True) as store:
        # Bytes after a PNG's end make it another file, and the same picture.
        records = (
            Record(
                item,
                f"{item}.png",
                None,
                {"country": country},
                {"writer": f"w{writer[item]}"},
                picture=png + item.encode(),
            )
            for item, (png, country) in truth.items()
        )
        import_records(store, records)
        exclude(store, ids[1:100], "torn")
        for item in ids[100:2100]:
            correct(store, item, {"country": truth[item][1]})
        parts = {item: "val" if writer[item] % 20 < 3 else "train" for item in ids[100:]}
        adopt_split(store, "main", parts)
        readings = {
            item: Reading(country=chance.choice(codes()) if chance.random() < 0.03 else truth[item][1])
            for item in parts
            if parts[item] == "val"
        }
        evaluate(store, "base", predictions=readings)

        outline = {"polygon": [[20, 150], [200, 150], [200, 190], [20, 190]]}
        found = [
            Finding(item, "wrong", chance.uniform(0.5, 1), "made up", "country", truth[item][1], "TV", evidence=outline)
            for item in chance.sample(ids[2100:], ITEMS // 10)
        ]
        for number, finding in enumerate(found[:1000]):
            finding.chain = f"chain {number // 10}"
        found += [
            Finding(item, "duplicate", 1, "made up", related=ids[n + len(pieces)]) for n, item in enumerate(ids[:4000])
        ]
        version = store.version()
        with store.write() as connection:
            note_findings(connection, "benchmark", found, version)
    return path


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
        for _ in range(REPEATS):
            for name, (place, selector) in VIEWS.items():
                page.evaluate(SWITCH, ["item?id=none", ".item .empty"])
                page.wait_for_timeout(1000)
                switched[name].append(page.evaluate(SWITCH, [place, selector]))
                page.wait_for_timeout(1000)
                page.reload(wait_until="commit")
                reloaded[name].append(page.evaluate("selector => painted(selector)", selector))
    for name in VIEWS:
        yield Row(
            f"Open {name}: median and slowest of {REPEATS}; median of a reload",
            f"{statistics.median(switched[name]):.0f} ms, {max(switched[name]):.0f} ms; "
            f"{statistics.median(reloaded[name]):.0f} ms",
        )
    yield Row("The very first load, with nothing cached", f"{first:.0f} ms")


def _keystrokes(browser: Browser, address: str) -> Iterator[Row]:
    shown, saved = [], []
    with _tab(browser) as page:
        page.goto(f"{address}#queue")
        for key in islice(cycle(["Enter", "Enter", "Space"]), KEYSTROKES):
            item = page.locator(".card[data-item]").get_attribute("data-item")
            page.wait_for_timeout(PACE_MILLISECONDS)
            page.evaluate(AT_NEXT_KEY, [f'.card[data-item]:not([data-item="{item}"])', "#saving[data-state=saved]"])
            page.keyboard.press(key)
            to_image, to_saved = page.evaluate("times")
            shown.append(to_image)
            saved.append(to_saved)
    yield Row("Keystroke to next image: median, 95th percentile", percentiles(shown))
    yield Row("Keystroke to committed: median, 95th percentile", percentiles(saved))


def percentiles(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ms, {statistics.quantiles(times, n=20)[-1]:.0f} ms"
