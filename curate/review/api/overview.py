"""The store as a whole: what the page needs to start, the overview, and the history."""

from dataclasses import asdict

from flask import Blueprint

from curate.countries import codes, name_of
from curate.review.api import runs, shapes
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import history
from curate.store.history import first_writes
from curate.store.overview import part_sizes, status

routes = Blueprint("overview", __name__)

BARS = 300
CHANGES = 30
LABELS_TO_TELL = 30
"""Fewer could all be one character long by chance, and then typing `10` would label two items."""


@routes.get("/store")
def about() -> Json:
    store = app_state().store
    truth = store.fields("truth")
    labels = store.tally("label")
    one_key = sum(labels.values()) >= LABELS_TO_TELL and all(len(label) == 1 for label in labels)
    return {
        "name": store.path.name,
        "identity": store.setting("identity"),
        "truth": truth,
        "groups": store.fields("group"),
        "regions": "shape" in store.fields("system"),
        "countries": {code: name_of(code) for code in codes()},
        "one_key_labels": list(labels) if one_key else [],
    }


@routes.get("/overview")
def overview() -> Json:
    store = app_state().store
    found = status(store)
    return asdict(found) | {
        "tallies": {name: list(store.tally(name).items())[:BARS] for name in (*found.classes, *found.groups)},
        "parts": [{"name": name, "sizes": list(sizes.items())} for name, sizes in part_sizes(store).items()],
    }


@routes.get("/run")
def run() -> Json:
    return runs.summary_of(Parameters.now().text("name"))


@routes.get("/history")
def log() -> Json:
    before = Parameters.now().optional_number("before")
    changes = [change for change in history.log(app_state().store) if before is None or change.number < before]
    writes = first_writes(app_state().store, [change.number for change in changes[:CHANGES]])
    return {
        "changes": [shapes.change_of(change) | {"first": writes.get(change.number)} for change in changes[:CHANGES]],
        "more": len(changes) > CHANGES,
    }
