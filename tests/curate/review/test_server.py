"""The guards, the images and the command, over HTTP on the test's own loopback server."""

import io
import json
import signal
import subprocess
import sys
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from PIL import Image

from curate.imaging.decode import encode
from curate.review import ReviewServer
from curate.review.app import create_app
from curate.truth.corrections import correct

EDIT = {"who": "ann", "kind": "edit", "edits": [{"id": "m0", "field": "country", "old": "FR", "value": "PE"}]}


@pytest.mark.parametrize("path", ["", "static/js/main.js", "api/store", "api/image?id=m0"])
def test_everything_needs_the_token_and_a_loopback_host(mail, server, ask, path):
    assert ask(path).status == 200
    assert ask(path, Host="localhost:9000").status == 200
    for refused in (
        ask(f"/{path}"),
        ask(f"/{'0' * 32}/{path}"),
        ask(f"/%C3%A9/{path}"),
        ask(path, Host=f"pages.invalid:{server.port}"),
        ask(path, Host="localhost.pages.invalid"),
    ):
        assert refused.status == 403
        assert urlsplit(server.address).path.strip("/").encode() not in refused.data


def test_only_the_page_itself_can_write(mail, server, ask):
    for origin in ("http://pages.invalid", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert ask("api/save", EDIT, Origin=origin).status == 403
    assert ask("/api/save", EDIT).status == 403
    assert ask("api/save", EDIT, **{"Content-Type": "text/plain"}).status == 415
    assert mail.version() == 1
    assert ask("api/save", EDIT, Origin=f"http://127.0.0.1:{server.port}").status == 200
    assert mail.record("m0").fields == {"country": "PE"}


def test_the_guards_hold_in_a_browser(mail, server, browser):
    with browser.new_context() as context:
        page = context.new_page()
        assert page.goto(f"http://localhost:{server.port}/").status == 403
        assert "address that `curate review` printed" in page.content()
        # The same server under its other name is another origin, with no policy of its own to stop the request.
        page.route("**/other", lambda route: route.fulfill(body="<p>", content_type="text/html"))
        page.goto(f"http://localhost:{server.port}/other")
        attempt = """([address, edit]) => Promise.allSettled([
            fetch(address + "api/save", {method: "POST", headers: {"Content-Type": "application/json"}, body: edit}),
            Object.assign(new Image(), {src: address + "api/image?id=m0"}).decode(),
        ]).then(all => all.map(one => one.status))"""
        assert page.evaluate(attempt, [server.address, json.dumps(EDIT)]) == ["rejected", "rejected"]
    assert mail.version() == 1


def test_an_invitation_works_once(server, ask):
    path = urlsplit(server.invitation()).path
    assert ask(path).getheader("Location") == urlsplit(server.address).path
    assert ask(path).status == 403


def test_no_get_writes(mail, ask):
    before = mail.path.read_bytes()
    for rule in create_app(mail).url_map.iter_rules():
        if rule.rule.startswith("/api"):
            status = ask(f"{rule.rule[1:]}?id=m0&who=ann&queue=findings&field=country&change=1&name=none").status
            assert status in ((200, 400) if "GET" in rule.methods else (405,)), rule
    assert mail.path.read_bytes() == before


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("api/save", [], "JSON object"),
        ("api/save", EDIT | {"who": " "}, "reviewer's name"),
        ("api/save", EDIT | {"who": "\ud800"}, "Unicode"),
        ("api/save", EDIT | {"edits": [{"id": "m0", "field": "shape_of", "value": "x"}]}, "no field 'shape_of'"),
        ("api/save", EDIT | {"kind": "decide", "action": "keep", "shown": [{"number": 1e30}]}, "whole number"),
        (
            "api/save",
            EDIT | {"edits": [{"id": "m0", "region": "r", "field": "shape", "value": {"kind": "line"}}]},
            "corners",
        ),
        ("api/save", EDIT | {"edits": [{"id": "m0", "field": "order", "value": [1]}]}, "list of texts"),
        ("api/line?id=m0&polygon=[[0,0],[9,0],[NaN,9]]", None, "three corners"),
        ("api/line?id=m0&polygon=[", None, "pairs of numbers"),
        ("api/sheet?where=country", None, "not a filter term"),
        ("api/image?id=truth.csv", None, "no image of"),
    ],
)
def test_bad_requests_name_their_cause(mail, ask, path, body, cause):
    response = ask(path, body)
    assert (response.status, mail.version()) == (400, 1)
    assert cause in json.loads(response.data)["error"]


def test_tiff_16_bit_and_turned_scans_come_upright_as_browsers_show_them(add, ask):
    ink = np.zeros((20, 40), bool)
    ink[:5, :10] = True
    turn = Image.Exif()
    turn[0x0112] = 6
    deep = np.where(ink, 5_000, 60_000).astype(np.uint16)
    add(
        fax={"picture": encode(~ink, "TIFF", compression="group4")},
        deep={"picture": encode(deep, "TIFF")},
        deep_png={"picture": encode(deep)},
        turned={"picture": encode(np.uint8(~ink) * 255, "JPEG", exif=turn)},
    )

    def dark(query):
        response = ask(f"api/image?id={query}")
        assert (response.getheader("Content-Type"), response.getheader("Cache-Control")) == ("image/png", "no-store")
        return np.asarray(Image.open(io.BytesIO(response.data))) < 128

    for item in ("fax", "deep", "deep_png"):
        assert np.array_equal(dark(item), ink)
    assert np.array_equal(dark("turned"), np.rot90(ink, -1))
    assert np.array_equal(dark("fax&left=5&top=0&right=900&bottom=10"), ink[:10, 5:])
    assert dark("fax&fit=10").shape == (5, 10)


def test_an_exact_spelling_beats_any_completion(add, ask):
    add(a={"country": "DE"}, b={"country": "GB"}, c={"country": "NZ"}, d={"country": "CH"}, e={"country": "NL"})
    exact = {"fr": "FR", "us": "US", "es": "ES", "no": "NO", "ne": "NE", "Niger": "NE", "n/a": None}
    for typed, taken in (exact | {"gre": "GR", "neth": "NL", "Congo": "none", "Austrlia": "none"}).items():
        answer = json.loads(ask(f"api/complete?field=country&typed={typed}").data)
        assert (dict(enumerate(answer["options"])).get(answer["chosen"], "none"), answer["exact"]) == (
            taken,
            typed in exact,
        )


def test_a_request_that_is_sent_again_is_applied_once_even_by_another_server(mail):
    stale = {"id": "m1", "field": "country", "old": "CL", "value": "PE"}
    request = EDIT | {"request": "r1", "edits": [*EDIT["edits"], stale]}

    def send(body):
        return create_app(mail).test_client().post("/api/save", json=body).json

    first = send(request)
    assert (first["change"], first["conflicts"]) == (2, {"1": {"theirs": "FR", "by": "importer", "gone": False}})
    correct(mail, "m0", {"country": "FR"}, who="bob")
    assert send(request) == first | {"version": 3}
    undoing = {"who": "bob", "kind": "undo", "change": 3}
    assert [send(undoing)["change"] for _ in range(2)] == [4, 4]
    assert (mail.version(), mail.record("m0").fields) == (4, {"country": "PE"})


def test_the_filter_box_takes_the_ids_and_file_names_that_the_page_shows(add, letter, cli, ask):
    add(**{"a=b ~c": {"file": "scans/my scan.png", "writer": "021"}})
    cli("split", "make", "main", "--parts", "train=50,val=50")

    def found(text):
        return json.loads(ask(f"api/filter?text={quote(text)}").data)

    assert {found(text)["id"] for text in ("a=b ~c", "scans/my scan.png", "my scan.png")} == {"a=b ~c"}
    assert found("page#l2") == {"id": "page", "region": "l2", "advice": []}
    assert found("writer=21 part=validation,train")["advice"] == [
        "No item has writer=21. Did you mean 021?",
        "No item has part=validation. Did you mean val?",
    ]


def test_a_restart_keeps_the_port_and_so_what_the_browser_has_kept(store):
    ports = set()
    for _ in range(2):
        with ReviewServer(store.path, 0) as running:
            ports.add(running.port)
    assert len(ports) == 1


def test_the_command_prints_its_address_at_once_and_stops_cleanly(store):
    command = [sys.executable, "-m", "curate", "--db", store.path, "review", "--port", "0", "--no-browser"]
    # A shell has its background jobs ignore the interrupt.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **listening) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(address, timeout=20) as response:
                assert "script-src 'self'" in response.headers["Content-Security-Policy"]
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_a_port_in_use_or_a_missing_store_is_explained(server, cli):
    assert "it is in use" in cli("review", "--port", server.port, "--no-browser", status=2).output
    assert "no store" in cli("--db", "none.db", "review", "--port", 0, "--no-browser", status=2).output


def test_decisions_on_the_page_reorder_its_queue(mail, ask, monkeypatch):
    # On a busy machine, reordering would count as slow and be put off.
    monkeypatch.setattr("curate.audit.queue.QUICK", float("inf"))
    for number, action in enumerate(["keep", "accept"] * 3, 1):
        shown = [{"number": number, "given": "FR", "suggested": "PE"}]
        assert ask("api/save", {"who": "ann", "kind": "decide", "action": action, "shown": shown}).status == 200
    tasks = json.loads(ask("api/assign", {"who": "ann", "queue": "findings", "count": 6}).data)["tasks"]
    # The first writer's findings were all false, and the second's all real.
    assert [task["items"][0]["id"] for task in tasks] == ["m7", "m9", "m11", "m6", "m8", "m10"]
