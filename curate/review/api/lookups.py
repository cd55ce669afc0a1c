"""Looking up what is being typed: a value's completions, and what a filter stands for."""

from flask import Blueprint

from curate.countries import codes, complete, name_of, resolve
from curate.countries.spelling import fold
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store.filter_help import item_named, unknown_values

routes = Blueprint("lookups", __name__)

OPTIONS = 6
CLASSES = 12


@routes.get("/complete")
def completions() -> Json:
    """`chosen` is the option to highlight, or -1. It is `exact` if the importer would read the text so too."""
    parameters, store = Parameters.now(), app_state().store
    field, typed = parameters.text("field"), parameters.text("typed").strip()
    counts = store.tally(field)
    if field != "country" or not typed:
        known = [value for value in counts if value and value.casefold().startswith(typed.casefold())]
        options = sorted(known) if len(counts) <= CLASSES and field != "country" else known[:OPTIONS]
        return {"options": options, "chosen": -1, "exact": False}
    found, start = resolve(typed, store.setting("aliases", {})), fold(typed)
    # A name that starts so in English comes before one that does in some other language, however common.
    begun = sorted(
        complete(typed, len(codes())),
        key=lambda code: (not fold(name_of(code)).startswith(start), -counts.get(code, 0)),
    )
    exact = found.status in ("known", "missing")
    leading = [found.code] if exact else [] if found.status == "misspelt" else found.candidates
    countries = list(dict.fromkeys([*leading, *begun, *found.candidates]))[:OPTIONS]
    # `Congo`, or `Austrlia` between two countries, needs a choice.
    sure = exact or len(countries) == 1 or (bool(begun) and not leading)
    return {"options": countries, "chosen": 0 if sure else -1, "exact": exact}


@routes.get("/filter")
def look_up() -> Json:
    store, text = app_state().store, Parameters.now().text("text")
    item_id, region = item_named(store, text) or (None, None)
    return {"id": item_id, "region": region, "advice": [] if item_id else unknown_values(store, text)}
