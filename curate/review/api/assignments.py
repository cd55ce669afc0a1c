"""The queue, pairs and chains: assigning their findings to reviewers, and counting them."""

from dataclasses import asdict
from typing import get_args

from flask import Blueprint

from curate.audit.queue import Task
from curate.audit.settling import disagreements
from curate.review.api import shapes
from curate.review.api.history import history_of, region_names
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import Store, queue
from curate.store.overview import describe
from curate.store.queue import Queue, Scope

routes = Blueprint("assignments", __name__)

MAX_TASKS = 20


@routes.post("/assign")
def assign() -> Json:
    parameters = Parameters.now()
    scope = _scope(parameters)
    assignment = app_state().assignments.assign(
        parameters.who(),
        scope,
        min(parameters.number("count"), MAX_TASKS),
        holding=parameters.numbers("holding"),
        skipped=parameters.numbers("skipped"),
        first=parameters.optional_number("first"),
    )
    shape = {"findings": _finding_task, "pairs": _pair_task, "chains": _chain_task}[scope.queue]
    return {
        "tasks": [shape(app_state().store, task) for task in assignment.tasks],
        "lost": assignment.lost,
        "skipped": assignment.skipped,
        "others": assignment.others,
    }


@routes.get("/progress")
def progress() -> Json:
    store, scope = app_state().store, _scope(Parameters.now())
    return asdict(queue.progress(store, scope)) | {"waiting": asdict(queue.waiting(store, scope.where))}


def _scope(parameters: Parameters) -> Scope:
    return Scope(parameters.choice("queue", get_args(Queue)), parameters.text("kind"), parameters.text("where"))


def _finding_task(store: Store, task: Task) -> Json:
    (finding,) = task
    details = describe(store, finding.id)
    regions = details.record.regions or ()
    related = store.records(ids=[finding.related], excluded=True, regions=False) if finding.related else ()
    texts = {region.id: region.text for region in regions}
    truth = {"text": texts.get(finding.region)} if finding.region else details.record.fields
    return {
        "findings": [shapes.finding_of(finding, details.record) | {"name": region_names(regions).get(finding.region)}],
        "truth": None if finding.field else next(iter(truth.items()), None),
        "items": [shapes.item_of(details.record) | {"parts": details.parts}, *map(shapes.item_of, related)],
        "history": history_of(store, finding.id, finding.region),
        "answers": [asdict(answer) for answer in details.answers if answer.cell == finding.cell],
    }


def _pair_task(store: Store, task: Task) -> Json:
    (finding,) = task
    known = [item for (item,) in store.rows(["id"], ids=[finding.id, finding.related], excluded=True)]
    sides = [describe(store, item) for item in known]
    disagree = disagreements(sides[0].record, sides[-1].record)
    truths = [shapes.truth_of(side.record) for side in sides]
    return {
        "findings": [shapes.finding_of(finding, sides[0].record)],
        "items": [
            shapes.item_of(side.record) | {"parts": side.parts, "truth": truth}
            for side, truth in zip(sides, truths, strict=True)
        ],
        "disagree": disagree,
        "corrected": bool(finding.evidence.get("disagree")) and truths[0] == truths[-1] and not disagree,
    }


def _chain_task(store: Store, task: Task) -> Json:
    records = {record.id: record for record in store.records(ids={finding.id for finding in task}, excluded=True)}
    return {
        "findings": [shapes.finding_of(finding, records[finding.id]) for finding in task],
        "items": [shapes.item_of(records[finding.id]) for finding in task],
    }
