"""One item: all that is known of it, and the reader's proposal for its lines."""

from dataclasses import asdict

from flask import Blueprint

from curate.core.errors import CurateError
from curate.review.api import runs, shapes
from curate.review.api.history import history_of
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store.overview import checked_regions, describe, neighbours
from curate.store.predictions import predictions_of

routes = Blueprint("item", __name__)

MOST_SHOWN = 24


@routes.get("/item")
def item() -> Json:
    """With no id, the first that passes the filter."""
    parameters, store = Parameters.now(), app_state().store
    where = parameters.text("where")
    item_id = parameters.text("id") or next((found for (found,) in store.rows(["id"], where, limit=1)), None)
    if item_id is None:
        nothing = "The store has no items yet. Add some with `curate import`."
        raise CurateError(f"No item matches the filter {where!r}." if where else nothing)
    # The version comes first: the page lays its own later edits over the answer.
    version = store.version()
    details = describe(store, item_id)
    record = details.record
    lines = runs.lines_by_run(record)
    return shapes.item_of(record) | {
        "version": version,
        "regions": [shapes.region_of(region) for region in record.regions or ()],
        "checked": checked_regions(store, item_id),
        "sources": details.sources,
        "parts": details.parts,
        "views": details.views,
        "findings": [shapes.finding_of(finding, record) | {"listed": finding.listed} for finding in details.findings],
        "history": history_of(store, item_id),
        "predictions": [asdict(said) | {"lines": lines.get(said.run, {})} for said in predictions_of(store, item_id)],
        "neighbours": neighbours(store, item_id, where),
    }


@routes.get("/duplicates")
def duplicates() -> Json:
    """Apart from the item, since finding them looks at every picture's key."""
    from curate.duplicates.pairs import duplicate_pairs

    store, item_id = app_state().store, Parameters.now().text("id")
    pairs = app_state().remembered("pairs", lambda: duplicate_pairs(store))
    own = {
        pair.second if pair.first == item_id else pair.first: pair
        for pair in pairs
        if item_id in (pair.first, pair.second)
    }
    records = store.records(ids=list(own)[:MOST_SHOWN], regions=False)
    return {
        "duplicates": [
            shapes.picture_of(record) | {"how": own[record.id].how, "decided_by": own[record.id].decided_by}
            for record in records
        ]
    }


@routes.post("/propose")
def propose() -> Json:
    """Writes nothing. The page saves each line as the reviewer confirms it."""
    with app_state().computing:
        model, lines = app_state().guesser.propose(Parameters.now().text("id"))
    return {"model": model, "lines": [shapes.region_of(line.region) | {"unsure": line.unsure} for line in lines]}
