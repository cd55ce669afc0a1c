"""Setting values, excluding items, and completing what is being typed."""

from flask import Blueprint

from curate.audit import editing
from curate.countries import codes, complete, resolve
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state

routes = Blueprint("values", __name__)

OPTIONS = 5
CODE_LETTERS = 3


@routes.post("/set")
def set_values() -> Json:
    parameters = Parameters.now()
    edits = [
        editing.Edit(e.text("id"), e.text("field"), e.optional_text("value"), e.number("seen"), e.text("region"))
        for e in parameters.objects("edits")
    ]
    return {"change": editing.set_values(app_state().store, edits, who=parameters.who()).change}


@routes.post("/exclude")
def exclude() -> Json:
    parameters = Parameters.now()
    seen = {item.text("id"): item.number("seen") for item in parameters.objects("items")}
    return {
        "change": editing.set_excluded(
            app_state().store, seen, not parameters.flag("restore"), who=parameters.who()
        ).change
    }


@routes.get("/complete")
def completions() -> Json:
    """What the store holds most of comes first. `chosen` is the option that Enter takes, or -1 for none."""
    parameters, store = Parameters.now(), app_state().store
    field, typed = parameters.text("field"), parameters.text("typed").strip()
    if field != "country":
        known = [value for value in store.tally(field) if value and value.casefold().startswith(typed.casefold())]
        return {"options": known[:OPTIONS], "chosen": -1}
    found, counts = resolve(typed, store.setting("aliases", {})), store.tally("country")
    # A few small letters are as likely the start of a name as a code: `ne` is seldom Niger.
    whole = len(typed) > CODE_LETTERS or typed.isupper()
    begun = sorted(complete(typed, len(codes())), key=lambda code: (-counts.get(code, 0), code != found.code))
    near = found.status == "misspelt" or (found.code is not None and not whole and found.code in begun)
    options = list(dict.fromkeys([*begun, *found.candidates] if near else [*found.candidates, *begun]))
    # A quick typist presses Enter unseen, so `Congo`, or `Austrlia` between two countries, needs a choice.
    sure = len(options) == 1 or found.code or (begun and not (whole and found.status == "ambiguous"))
    return {"options": options[:OPTIONS], "chosen": 0 if sure else -1}
