"""The one route that writes: edits, decisions on findings, blind answers and undos.

The page sends a request again until it gets an answer, so each is applied only once.
"""

from typing import Any, cast, get_args

from flask import Blueprint

from curate.audit import settling
from curate.audit.blind import answer_blind
from curate.audit.editing import Edit, apply_edits, as_stored
from curate.audit.region_edits import Outline, outline_of, text_within
from curate.core.errors import Conflict, CurateError
from curate.core.records import TRUTH_FIELDS
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import Store
from curate.store.cells import EXCLUDED
from curate.store.counts import parts_of_group
from curate.store.history import item_log
from curate.store.requests import applied_request

routes = Blueprint("saving", __name__)

VERDICTS = ("same", "different")


@routes.post("/save")
def save() -> Json:
    """`values` are the edits' as stored. `conflicts` has the other side of each refused edit, by its place."""
    parameters, store = Parameters.now(), app_state().store
    kind = parameters.choice("kind", ("edit", "decide", "answer", "undo"))
    edits = list(map(_edit, parameters.objects("edits")))
    numbers = [own.number("number") for own in parameters.objects("shown")]
    message = ""
    with app_state().deciding:
        try:
            done = applied_request(store, parameters.text("request"), parameters.number("since"))
            change, refused = done or _apply(store, kind, parameters, edits)
        except Conflict as error:
            if kind == "undo":
                raise
            change, refused, numbers, message = None, list(range(len(edits))), [], str(error)
    app_state().assignments.reorder()
    aliases = store.setting("aliases", {}) if any(edit.field == "country" for edit in edits) else {}
    values = [as_stored(aliases, edit.field, edit.value) for edit in edits]
    conflicts = {at: _other_side(store, edits[at], edits) for at in refused}
    if message and edits and all(side["theirs"] == values[at] for at, side in conflicts.items()):
        # Someone else made the same decision first.
        conflicts, message = {}, ""
    return {
        "change": change,
        "version": store.version(),
        "numbers": numbers,
        "values": list(map(_as_json, values)),
        "conflicts": {at: side | {"theirs": _as_json(side["theirs"])} for at, side in conflicts.items()},
        "message": message or ("Someone else has changed this value since you loaded it." if conflicts else ""),
        "warnings": _leaks(store, [edit for at, edit in enumerate(edits) if at not in conflicts]) if change else [],
    }


def _apply(store: Store, kind: str, parameters: Parameters, edits: list[Edit]) -> tuple[int | None, list[int]]:
    who, request = parameters.who(), parameters.text("request")
    if kind == "undo":
        return settling.take_back(
            store, parameters.numbers("numbers"), parameters.optional_number("change"), who=who
        ), []
    if kind == "answer":
        if len(edits) != 1 or edits[0].value is None:
            raise CurateError("An answer needs a value.")
        (edit,), where = edits, parameters.objects("edits")[0].text("where")
        return answer_blind(
            store, (edit.id, edit.region, edit.field), edit.value, who=who, where=where, request=request
        ), []
    if kind == "decide":
        action = parameters.choice("action", (*get_args(settling.Action), *VERDICTS))
        shown = [
            settling.Shown(own.number("number"), own.text("given"), own.text("suggested"))
            for own in parameters.objects("shown")
        ]
        if action not in VERDICTS:
            if action == "edit" and not edits:
                raise CurateError("An edit needs a value.")
            value = edits[0].value if action == "edit" else None
            return settling.settle(store, shown, cast(settling.Action, action), value, who=who, request=request), []
        for pair in shown:
            settling.settle_pair(store, pair, action == "same", who=who)
    edited = apply_edits(store, edits, who=who, request=request)
    return edited.change, edited.conflicts


def _edit(parameters: Parameters) -> Edit:
    field = parameters.text("field")
    old: Any
    value: Any
    if field == "shape":
        old, value = (_outline(parameters.optional_object(side)) for side in ("old", "value"))
    elif field == "order":
        old, value = parameters.texts("old"), parameters.texts("value")
    else:
        old, value = parameters.optional_text("old"), parameters.optional_text("value")
        # Confirming a value leaves it exactly as it is.
        value = value.strip() if value and value != old else value
    return Edit(parameters.text("id"), field, old, value, parameters.text("region"))


def _outline(parameters: Parameters | None) -> Outline | None:
    if parameters is None:
        return None
    points = parameters.points("polygon"), parameters.points("baseline")
    kind = cast(Any, parameters.text("kind"))
    return Outline(kind, *points, parameters.optional_text("parent"), parameters.flag("ignore"))


def _as_json(value: Any) -> Any:
    return value._asdict() if isinstance(value, Outline) else value


def _other_side(store: Store, edit: Edit, edits: list[Edit]) -> Json:
    """What the store has in an edit's place, and who wrote it. It is `gone` if its region was deleted."""
    record = store.record(edit.id)
    regions = record.regions or []
    region = next((region for region in regions if region.id == edit.region), None)
    theirs: Any
    if edit.region:
        theirs = region and (outline_of(region) if edit.field == "shape" else text_within(regions, region))
    elif edit.field == "order":
        theirs = [region.id for region in regions]
    elif edit.field == "state":
        theirs = None if record.excluded is None else EXCLUDED
    else:
        theirs = (record.extra | record.groups | record.fields).get(edit.field)
    redrawn = any(other.field == "shape" and other.region == edit.region for other in edits)
    events = (event for event in item_log(store, edit.id) if (event.region, event.field) == (edit.region, edit.field))
    by = next((event.change.who for event in events if not event.annotator), None)
    return {"theirs": theirs, "by": by, "gone": bool(edit.region) and region is None and not redrawn}


def _leaks(store: Store, edits: list[Edit]) -> list[str]:
    """A sentence for each group that these edits have put on two sides of a split."""
    kinds = store.fields("group") if any(edit.field not in TRUTH_FIELDS for edit in edits) else []
    moved = {(edit.field, edit.value) for edit in edits if edit.field in kinds and edit.value not in (None, edit.old)}
    if not moved:
        return []
    from curate.splits import list_splits

    return [
        f"the {kind} {name} is now in {' and '.join(f'{part} ({size:,})' for part, size in parts.items())} of the "
        f"split {split.name}. That is a leak, so the split cannot be used until you undo this or run "
        f"`curate split repair {split.name}`."
        for split in list_splits(store)
        for kind, name in sorted(moved)
        if kind in split.groups(store) and len(parts := parts_of_group(store, split.id, kind, name)) > 1
    ]
