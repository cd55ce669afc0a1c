"""The store as a whole: what the page needs to start, and the overview."""

from dataclasses import asdict

from flask import Blueprint

from curate.countries import codes, name_of
from curate.review.api import runs
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state, store_key
from curate.store import queue
from curate.store.counts import counts
from curate.store.runs import run_rows

routes = Blueprint("overview", __name__)

BARS = 300


@routes.get("/store")
def about() -> Json:
    store = app_state().store
    return {
        "name": store.path.name,
        "key": store_key(store),
        "version": store.version(),
        "truth": store.fields("truth"),
        "groups": store.fields("group"),
        "regions": "shape" in store.fields("system"),
        "countries": {code: name_of(code) for code in codes()},
    }


@routes.get("/overview")
def overview() -> Json:
    store = app_state().store
    found = counts(store)
    return {
        "items": found.items,
        "excluded": found.excluded,
        "views": found.views,
        "lacking": found.lacking,
        "values": [{"field": name, "distinct": len(own), "counts": own[:BARS]} for name, own in found.values.items()],
        "parts": list(found.parts.items()),
        "waiting": asdict(queue.waiting(store)),
        "runs": [{"name": run.name, "at": run.at} for run in reversed(run_rows(store))],
    }


@routes.get("/findings")
def findings() -> Json:
    """Apart from the overview, which need not wait for it."""
    store = app_state().store
    return {"by": {name: queue.open_by(store, name)[:BARS] for name in runs.breakdown_fields(store)}}


@routes.get("/run")
def run() -> Json:
    return runs.summary_of(Parameters.now().text("name"), BARS)
