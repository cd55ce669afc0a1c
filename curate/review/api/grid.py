"""The grid: sheets of tiles, by a filter or by a run's failures, and the reader's guesses for unlabelled ones."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import get_args

from flask import Blueprint

from curate.core.records import Record, RegionKind, lines_of
from curate.review.api import runs, shapes
from curate.review.api.history import region_names
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store.predictions import predicted_by
from curate.truth import browsing

routes = Blueprint("grid", __name__)


@routes.get("/sheet")
def sheet() -> Json:
    parameters, store = Parameters.now(), app_state().store
    failed = _failed(parameters)
    crops = parameters.choice("crops", ("", browsing.EVIDENCE, *get_args(RegionKind)))
    field, where, offset = parameters.text("field"), parameters.text("where"), parameters.number("offset")
    by_line = failed and field == "text" and not crops
    # A page's failures take a tile for each line.
    tiles_each = sum(len({word["region"] for word in own}) for own in failed.values()) / len(failed) if failed else 1
    step = max(1, round(browsing.TILES / tiles_each)) if by_line else browsing.TILES
    ids = None if failed is None else list(failed)
    found = browsing.sheet(store, field, where, ids=ids, crops=crops, offset=offset, step=step)
    names = {tile.record.id: tile.record for tile in found.tiles if tile.region}
    numbered = {item: region_names(record.regions or ()) for item, record in names.items()}
    tiles = [_tile(tile) | {"name": tile.region and numbered[tile.record.id][tile.region]} for tile in found.tiles]
    if failed:
        run = parameters.text("run")
        predicted = predicted_by(store, run, field, {tile["id"] for tile in tiles})
        compared: list[Json] = []
        for tile, own in zip(tiles, found.tiles, strict=True):
            words = [word for word in failed[tile["id"]] if word["field"] == field == "text"]
            lines = list(_failed_lines(own.record, run, words)) if by_line and own.in_regions else []
            whole = {} if own.region else {"predicted": predicted.get(tile["id"]), "words": words, "failed": True}
            compared += [tile | line for line in lines] or [tile | whole]
        tiles = compared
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
    """Each item's failures, if the grid is on a run: all, or those of one `failure` category and one field, `of`.

    They are as the overview last scored them, so that correcting one does not move the others.
    """
    if not parameters.text("run"):
        return None
    found: dict[str, list[Json]] = {}
    for failure in runs.digest_of(parameters.text("run"), outdated=True).failures:
        if parameters.text("failure") in ("", failure.shown_as) and parameters.text("of") in ("", failure.field):
            own = {name: getattr(failure, name) for name in ("field", "true", "predicted", "region")}
            found.setdefault(failure.id, []).append(own)
    return found


def _failed_lines(record: Record, run: str, words: list[Json]) -> Iterator[Json]:
    """What makes a page's tile into one for each line that has a failed word."""
    regions = record.regions or ()
    predicted = runs.lines_by_run(record).get(run, {})
    names, parents = region_names(regions), {region.id: region.parent for region in regions}
    for line, text in lines_of(regions):
        read = predicted.get(line.id, "")
        if own := [word for word in words if _is_on(word, (line.id, text, read), parents)]:
            place = {"region": line.id, "name": names[line.id], "polygon": line.polygon or None, "in_regions": False}
            yield place | {"value": text, "predicted": read, "words": own, "failed": True, "finding": None}


def _is_on(word: Json, line: tuple[str, str, str], parents: dict[str, str | None]) -> bool:
    """`line` is the id, the truth and the prediction. A word with no region is on a line where only one side has it."""
    name, true, read = line
    if word["region"]:
        return name in (word["region"], parents.get(word["region"]))
    own, other, wanted = (true, read, word["true"]) if word["true"] else (read, true, word["predicted"])
    return own.split().count(wanted) > other.split().count(wanted)


def _tile(tile: browsing.Tile) -> Json:
    record, finding = tile.record, tile.finding
    return shapes.picture_of(record) | {
        "region": tile.region,
        "polygon": tile.polygon or None,
        "value": tile.value,
        "typed_country": record.typed_country,
        "in_regions": tile.in_regions,
        "excluded": record.excluded is not None,
        "finding": finding and {"kind": finding.kind, "reason": finding.reason, "suggested": finding.suggested},
    }
