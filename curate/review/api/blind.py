"""The blind second pass. Nothing here sends a stored value, an answer or a suggestion."""

from flask import Blueprint

from curate.audit.blind import blind_sample, next_turn
from curate.review.api import shapes
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state

routes = Blueprint("blind", __name__)

MAX_TASKS = 50


@routes.post("/blind")
def tasks() -> Json:
    """The next values to answer, apart from those `passed`. The sample is drawn again only where it is `fresh`."""
    parameters, store = Parameters.now(), app_state().store
    field, share, where = parameters.text("field"), parameters.number("percent") / 100, parameters.text("where")
    sample = app_state().remembered(
        ("blind", field, share, where),
        lambda: blind_sample(store, field, share, where),
        outdated=not parameters.flag("fresh"),
    )
    passed = {(own.text("id"), own.text("region"), field) for own in parameters.objects("passed")}
    count = min(parameters.number("count"), MAX_TASKS)
    turn = next_turn(store, sample, parameters.who(), count, passed, parameters.flag("own"))
    records = {record.id: record for record in store.records(ids={cell[0] for cell in turn.cells})}
    found = []
    for item, region, _ in turn.cells:
        if record := records.get(item):
            polygon = next((own.polygon for own in record.regions or () if own.id == region), None)
            found.append(shapes.picture_of(record) | {"region": region, "polygon": polygon})
    return {"tasks": found, "size": len(sample), "done": turn.done, "own": turn.own}
