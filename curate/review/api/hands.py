"""An item's nearest hands, and the group of like handwriting that it is in."""

from flask import Blueprint

from curate.review.api import shapes
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state

routes = Blueprint("hands", __name__)

NEAREST, MOST_IN_GROUP = 6, 300


@routes.get("/hands")
def hands() -> Json:
    """Comparing every image is slow the first time, so it waits for `find`. Until then `ready` is false."""
    parameters, state = Parameters.now(), app_state()
    item_id = state.store.record(parameters.text("id")).id
    if parameters.flag("find"):
        from curate.style.likeness import likeness

        with state.computing:
            state.likeness = likeness(state.store)
    alike = state.likeness
    if alike is None or item_id not in alike.places:
        return {"ready": parameters.flag("find"), "nearest": [], "group": [], "size": 0}

    def shown(ids: list[str]) -> list[Json]:
        records = state.store.records(ids=ids, regions=False)
        return [shapes.picture_of(record) | {"writer": record.groups.get("writer")} for record in records]

    nearest, group = dict(alike.nearest(item_id, NEAREST)), alike.group_of(item_id)
    # A large group is named a batch at a time, so those that have this item's writer already come last.
    writers = dict(state.store.rows(["id", "writer"], ids=group))
    named = writers.get(item_id)
    done = {own for own, writer in writers.items() if named is not None and writer == named} - {item_id}
    listed = sorted(writers, key=lambda own: len(group) > MOST_IN_GROUP and own in done)
    return {
        "ready": True,
        "nearest": [own | {"probability": nearest[own["id"]]} for own in shown(list(nearest))],
        "group": shown(listed[:MOST_IN_GROUP]),
        "size": len(writers),
    }
