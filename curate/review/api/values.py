"""Setting values, excluding items, and completing what is being typed."""

from flask import Blueprint

from curate import editing
from curate.countries import codes, complete, resolve
from curate.review.api.asked import Asked
from curate.review.api.desk import desk
from curate.review.api.shapes import Json

routes = Blueprint("values", __name__)

OPTIONS = 5
CODE_LETTERS = 3


@routes.post("/set")
def set_values() -> Json:
    asked = Asked.now()
    edits = [
        editing.Edit(e.text("id"), e.text("field"), e.optional_text("value"), e.number("seen"), e.text("region"))
        for e in asked.objects("edits")
    ]
    return {"change": editing.set_values(desk().store, edits, who=asked.who()).change}


@routes.post("/exclude")
def exclude() -> Json:
    asked = Asked.now()
    seen = {item.text("id"): item.number("seen") for item in asked.objects("items")}
    return {"change": editing.set_excluded(desk().store, seen, not asked.flag("restore"), who=asked.who()).change}


@routes.get("/complete")
def completions() -> Json:
    """What the store holds most of comes first. `chosen` is the option that Enter takes, or -1 for none."""
    asked, store = Asked.now(), desk().store
    field, typed = asked.text("field"), asked.text("typed").strip()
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
