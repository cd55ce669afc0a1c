"""One item: all that is known of it, and edits to its regions."""

from dataclasses import asdict
from typing import Any, cast

from flask import Blueprint

from curate.audit import editing
from curate.core.errors import CurateError
from curate.core.records import Region
from curate.review.api import shapes
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store.overview import describe, neighbours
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
        nothing = "The store has no items yet. `curate import` brings some in."
        raise CurateError(f"No item passes the filter {where!r}." if where else nothing)
    # The version comes first: if someone writes in between, an edit is refused, not built on what was never seen.
    version = store.version()
    details = describe(store, item_id)
    record, truth = details.record, shapes.truth_of(details.record)
    return shapes.item_of(record) | {
        "version": version,
        "regions": [shapes.region_of(region) for region in record.regions or ()],
        "sources": details.sources,
        "parts": details.parts,
        "views": details.views,
        "findings": [shapes.finding_of(finding, record) | {"listed": finding.listed} for finding in details.findings],
        "history": shapes.history_of(store, item_id),
        "predictions": [
            asdict(said) | {"pieces": shapes.marked("text", truth.get("text", ""), said.values.get("text", ""))}
            for said in predictions_of(store, item_id)
        ],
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


@routes.post("/regions")
def regions() -> Json:
    """Answers with the regions as saved, since a line's new text reaches its words."""
    parameters, store = Parameters.now(), app_state().store
    item_id, seen = parameters.text("id"), parameters.number("seen")
    change = editing.redraw(
        store, item_id, list(map(_region, parameters.objects("regions"))), seen, who=parameters.who()
    ).change
    saved = store.record(item_id, at=change or seen).regions or ()
    return {"change": change, "version": change or seen, "regions": [shapes.region_of(region) for region in saved]}


def _region(parameters: Parameters) -> Region:
    return Region(
        parameters.text("id"),
        cast(Any, parameters.text("kind")),
        parameters.points("polygon"),
        parameters.optional_text("text"),
        parameters.optional_text("parent"),
        parameters.points("baseline"),
        attributes={"ignore": True} if parameters.flag("ignore") else {},
    )
