"""The grid: sheets of tiles, by a filter or by a run's failure, and the reader's guesses for unlabelled ones."""

from dataclasses import asdict
from typing import get_args

from flask import Blueprint

from curate.core.records import RegionKind
from curate.review.api import shapes
from curate.review.api.parameters import Parameters
from curate.review.api.runs import digest_of
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store.predictions import predicted_by
from curate.truth import browsing

routes = Blueprint("grid", __name__)


@routes.get("/sheet")
def sheet() -> Json:
    parameters = Parameters.now()
    failed = _failed(parameters)
    crops = parameters.choice("crops", ("", browsing.EVIDENCE, *get_args(RegionKind)))
    field, where, offset = parameters.text("field"), parameters.text("where"), parameters.number("offset")
    ids = None if failed is None else list(failed)
    found = browsing.sheet(app_state().store, field, where, ids=ids, crops=crops, offset=offset)
    tiles = [_tile(tile) for tile in found.tiles]
    if failed:
        predicted = predicted_by(app_state().store, parameters.text("run"), field, {tile["id"] for tile in tiles})
        for tile in tiles:
            tile["predicted"] = None if tile["region"] else predicted.get(tile["id"])
            still_wrong = not tile["region"] and (tile["predicted"] is None or tile["predicted"] != tile["value"])
            tile["pieces"] = shapes.marked(field, tile["value"] or "", tile["predicted"] or "")
            tile["failures"] = failed[tile["id"]] if still_wrong else None
    return {"tiles": tiles, "version": found.version, "step": found.step, "more": found.more}


@routes.get("/count")
def count() -> Json:
    """Apart from the sheet, since counting looks at every item."""
    parameters, store = Parameters.now(), app_state().store
    failed = _failed(parameters)
    where = browsing.item_filter(parameters.text("where"), parameters.text("crops"))
    return {"items": store.count(where) if failed is None else len(store.rows(["key"], where, failed))}


@routes.post("/guess")
def guess() -> Json:
    parameters = Parameters.now()
    targets = [(tile.text("id"), tile.text("region")) for tile in parameters.objects("tiles")[: browsing.TILES]]
    with app_state().computing:
        return {"guesses": [asdict(guess) for guess in app_state().guesser.guess(parameters.text("field"), targets)]}


def _failed(parameters: Parameters) -> dict[str, list[Json]] | None:
    """Each item's failures of the chosen category, if the grid is on a run.

    They are as the overview last scored them, so that correcting one does not move the others.
    """
    if not parameters.text("run"):
        return None
    found: dict[str, list[Json]] = {}
    for failure in digest_of(parameters.text("run"), outdated=True).failures:
        if failure.shown_as == parameters.text("failure") and parameters.text("field") in ("", failure.field):
            own = {"true": failure.true, "predicted": failure.predicted, "region": failure.region}
            found.setdefault(failure.id, []).append(own)
    return found


def _tile(tile: browsing.Tile) -> Json:
    record, finding = tile.record, tile.finding
    return shapes.picture_of(record) | {
        "region": tile.region,
        "polygon": tile.polygon or None,
        "value": tile.value,
        "typed_country": record.typed_country,
        "in_regions": tile.in_regions,
        "excluded": record.excluded is not None,
        "pieces": finding and shapes.marked(finding.field, tile.value or "", finding.suggested),
        "finding": finding and {"kind": finding.kind, "reason": finding.reason, "suggested": finding.suggested},
    }
