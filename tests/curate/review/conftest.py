import http.client
import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.imaging.decode import encode
from curate.review import ReviewServer
from curate.store.findings import Finding, note_findings
from curate.truth.importing import import_records

WIDE = {"width": 1366, "height": 768}
TIMEOUT = 60_000


# By module, since Playwright keeps an event loop running on this thread, which other tests must not meet.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        programs = (
            # The headless shell has no window to draw, and takes a third of the time.
            *map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")),
            playwright.chromium.executable_path,
        )
        program = next((found for found in programs if found and Path(found).exists()), None)
        if program is None:
            why = "No browser is installed: put Chromium on PATH, or run `playwright install chromium`."
            (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
        with playwright.chromium.launch(executable_path=program) as opened:
            yield opened


@pytest.fixture
def busy_seconds():
    return 20


@pytest.fixture
def serving():
    with ExitStack() as running:
        yield running


@pytest.fixture
def server(store, busy_seconds, serving):
    return serving.enter_context(ReviewServer(store.path, 0, busy_seconds=busy_seconds))


@pytest.fixture
def start_again(store, server, serving):
    """Stops the server if it runs, and gives another on the same port."""

    def start():
        serving.close()
        return serving.enter_context(ReviewServer(store.path, server.port))

    return start


@pytest.fixture
def visit(browser, server):
    """Opens the page as a reviewer, in a browser of their own. A script error or a request elsewhere fails the test."""
    contexts, errors = [], []

    def open_page(place="", who="ann", beside=None, at=server, **options):
        """`beside` is a page in whose browser this is another tab. `at` is the server."""
        context = beside.context if beside else browser.new_context(**{"viewport": WIDE} | options)
        if not beside:
            contexts.append(context)
            context.set_default_timeout(TIMEOUT)
        if who and not beside:
            context.add_init_script(f"localStorage.setItem('reviewer', {json.dumps(who)})")
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urlsplit(request.url).port == server.port or errors.append(request.url))
        page.goto(at.address + place)
        return page

    from playwright.sync_api import expect

    expect.set_options(timeout=TIMEOUT)
    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def ask(server):
    """One HTTP request to the server: a POST if there is a body. A path with no leading slash gets the token."""

    def send(path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
        target = path if path.startswith("/") else urlsplit(server.address).path + path
        if body is None:
            connection.request("GET", target, headers=headers)
        else:
            connection.request("POST", target, json.dumps(body), {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    return send


@pytest.fixture
def add(store, scan):
    """Imports items, given as id=dict(fields), each with a picture of its own."""

    def add_items(**items):
        records = []
        for number, (name, given) in enumerate(items.items()):
            fields = dict(given)
            own = {key: fields.pop(key) for key in ("regions", "file") if key in fields}
            picture = fields.pop("picture", None) or scan(f"{number}.png", seed=[*name.encode()]).read_bytes()
            groups = {kind: fields.pop(kind) for kind in ("writer", "source") if kind in fields} or {"writer": "w1"}
            records.append(Record(name, fields=fields, groups=groups, picture=picture, **{"file": f"{name}.png"} | own))
        import_records(store, records, who="importer")

    return add_items


@pytest.fixture
def doubt(store):
    """Notes findings, as an audit would."""

    def note(*findings):
        version = store.version()
        with store.write() as connection:
            note_findings(connection, "test", findings, version)

    return note


@pytest.fixture
def mail(store, add, doubt):
    """Twelve pieces, m0 to m11, all said to go to France and doubted in that order."""
    add(**{f"m{n}": {"country": "FR", "writer": f"w{n % 2}"} for n in range(12)})
    evidence = {"polygon": [[2, 2], [20, 2], [20, 12], [2, 12]]}
    doubt(
        *(
            Finding(f"m{n}", "wrong", 0.99 - n / 100, "last line reads PERU", "country", "FR", "PE", evidence=evidence)
            for n in range(12)
        )
    )
    return store


@pytest.fixture
def letter(store, add):
    """A page of three lines, of which the first has words. Calling it gives its regions by id."""
    regions = [
        Region("l1", "line", box_polygon(20, 20, 220, 60), "Dear Sir", baseline=((20, 55), (220, 55))),
        Region("w1", "word", box_polygon(20, 20, 110, 60), "Dear", "l1", attributes={"slant": 1.0}),
        Region("w2", "word", box_polygon(130, 20, 220, 60), "Sir", "l1"),
        Region("l2", "line", box_polygon(20, 80, 220, 120), "Thank you"),
        Region("l3", "line", box_polygon(20, 140, 220, 180), "Yours"),
    ]
    add(page={"regions": regions, "picture": encode(np.full((300, 400), 255, np.uint8))})
    return lambda: {region.id: region for region in store.record("page").regions}
