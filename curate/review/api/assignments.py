"""The queue, pairs and chains: assigning findings, deciding them, and undoing."""

from dataclasses import asdict
from typing import get_args

from flask import Blueprint

from curate.audit import settling
from curate.audit.queue import Card
from curate.review.api import shapes
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import Store, queue
from curate.store.overview import describe
from curate.store.queue import Queue, Scope

routes = Blueprint("deck", __name__)

MAX_HAND = 20


@routes.post("/deal")
def assign() -> Json:
    parameters = Parameters.now()
    scope = _scope(parameters)
    assignment = app_state().assignments.assign(
        parameters.who(),
        scope,
        min(parameters.number("count"), MAX_HAND),
        holding=parameters.numbers("holding"),
        skipped=parameters.numbers("skipped"),
        first=parameters.optional_number("first"),
    )
    shape = {"findings": _finding_card, "pairs": _pair_card, "chains": _chain_card}[scope.deck]
    return {
        "cards": [shape(app_state().store, card) for card in assignment.cards],
        "lost": assignment.lost,
        "others": assignment.others,
    }


@routes.get("/progress")
def progress() -> Json:
    return asdict(queue.progress(app_state().store, _scope(Parameters.now())))


@routes.get("/waiting")
def waiting() -> Json:
    return asdict(queue.waiting(app_state().store))


@routes.post("/decide")
def decide() -> Json:
    parameters = Parameters.now()
    shown = [
        settling.Shown(own.number("number"), own.text("given"), own.text("suggested"), parameters.number("seen"))
        for own in parameters.objects("shown")
    ]
    action, value = parameters.choice("action", get_args(settling.Action)), parameters.optional_text("value")
    with app_state().deciding:
        return {"change": settling.settle(app_state().store, shown, action, value, who=parameters.who())}


@routes.post("/undo")
def undo() -> Json:
    parameters = Parameters.now()
    with app_state().deciding:
        settling.take_back(
            app_state().store, parameters.numbers("numbers"), parameters.optional_number("change"), who=parameters.who()
        )
    return {}


def _scope(parameters: Parameters) -> Scope:
    return Scope(parameters.choice("deck", get_args(Queue)), parameters.text("kind"), parameters.text("where"))


def _finding_card(store: Store, card: Card) -> Json:
    (finding,) = card
    details = describe(store, finding.id)
    related = store.records(ids=[finding.related], excluded=True, regions=False) if finding.related else ()
    texts = {region.id: region.text for region in details.record.regions or ()}
    truth = {"text": texts.get(finding.region)} if finding.region else details.record.fields
    return {
        "findings": [shapes.finding_of(finding, details.record)],
        "truth": None if finding.field else next(iter(truth.items()), None),
        "items": [shapes.item_of(details.record) | {"parts": details.parts}, *map(shapes.item_of, related)],
        "history": shapes.history_of(store, finding.id, finding.region),
    }


def _pair_card(store: Store, card: Card) -> Json:
    (finding,) = card
    version = store.version()
    known = [item for (item,) in store.rows(["id"], ids=[finding.id, finding.related], excluded=True)]
    sides = [describe(store, item) for item in known]
    disagree = settling.disagreements(sides[0].record, sides[-1].record)
    truths = [shapes.truth_of(side.record) for side in sides]
    return {
        "findings": [shapes.finding_of(finding, sides[0].record)],
        "items": [
            shapes.item_of(side.record) | {"parts": side.parts, "truth": truth}
            for side, truth in zip(sides, truths, strict=True)
        ],
        "version": version,
        "disagree": disagree,
        "corrected": bool(finding.evidence.get("disagree")) and truths[0] == truths[-1] and not disagree,
        "pieces": shapes.marked("text", truths[0].get("text", ""), truths[-1].get("text", "")),
    }


def _chain_card(store: Store, card: Card) -> Json:
    records = {record.id: record for record in store.records(ids={finding.id for finding in card}, excluded=True)}
    return {
        "findings": [shapes.finding_of(finding, records[finding.id]) for finding in card],
        "items": [shapes.item_of(records[finding.id]) for finding in card],
    }
