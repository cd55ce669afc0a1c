"""The queue, pairs and chains: dealing cards, deciding them, and undoing."""

from dataclasses import asdict
from typing import get_args

from flask import Blueprint

from curate.audit import queue, settling
from curate.audit.queue import Card, Deck, Scope
from curate.overview import describe
from curate.review.api import shapes
from curate.review.api.asked import Asked
from curate.review.api.desk import desk
from curate.review.api.shapes import Json
from curate.store import Store

routes = Blueprint("deck", __name__)

MAX_HAND = 20


@routes.post("/deal")
def deal() -> Json:
    asked = Asked.now()
    scope = _scope(asked)
    hand = desk().dealer.deal(
        asked.who(),
        scope,
        min(asked.number("count"), MAX_HAND),
        holding=asked.numbers("holding"),
        skipped=asked.numbers("skipped"),
        first=asked.optional_number("first"),
    )
    shape = {"findings": _finding_card, "pairs": _pair_card, "chains": _chain_card}[scope.deck]
    return {"cards": [shape(desk().store, card) for card in hand.cards], "lost": hand.lost, "others": hand.others}


@routes.get("/progress")
def progress() -> Json:
    return asdict(queue.progress(desk().store, _scope(Asked.now())))


@routes.get("/waiting")
def waiting() -> Json:
    return asdict(queue.waiting(desk().store))


@routes.post("/decide")
def decide() -> Json:
    asked = Asked.now()
    shown = [
        settling.Shown(own.number("number"), own.text("given"), own.text("suggested"), asked.number("seen"))
        for own in asked.objects("shown")
    ]
    action, value = asked.choice("action", get_args(settling.Action)), asked.optional_text("value")
    with desk().deciding:
        return {"change": settling.settle(desk().store, shown, action, value, who=asked.who())}


@routes.post("/undo")
def undo() -> Json:
    asked = Asked.now()
    with desk().deciding:
        settling.take_back(desk().store, asked.numbers("numbers"), asked.optional_number("change"), who=asked.who())
    return {}


def _scope(asked: Asked) -> Scope:
    return Scope(asked.choice("deck", get_args(Deck)), asked.text("kind"), asked.text("where"))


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
