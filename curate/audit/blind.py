"""The blind second pass: a random share of the truth is answered again, by someone who is shown only the image."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from curate.audit.disputes import dispute
from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS, lines_of
from curate.store import Store
from curate.store.answers import Answer, CellName, blind_filters, items_worked_on, list_answers, truth_histories
from curate.store.disputes import note_disputes
from curate.store.requests import note_request
from curate.truth.error_estimates import ErrorEstimate, estimate_error, keep_estimate, kept_estimates

# Nothing yet says which of the two is wrong.
EVEN = 0.5


class Turn(NamedTuple):
    cells: list[CellName]
    done: int
    """How many of the sample have a blind answer."""
    own: int
    """How many of the rest were passed over, because this reviewer gave their value."""


@dataclass(frozen=True)
class BlindCheck:
    """What the blind pass says of the values that pass the filter `where`.

    The `undecided` disagreements count as errors of the truth until someone decides them in the queue.
    """

    where: str
    estimate: ErrorEstimate
    undecided: int


def checkable(store: Store, field: str, where: str = "") -> list[CellName]:
    """The values of a field that have an image to be answered from. Those of a page are its lines."""
    if field not in TRUTH_FIELDS:
        raise CurateError(f"The blind pass is for a country, label or text, not {field!r}.")
    if field != "text" or "shape" not in store.fields("system"):
        rows = store.rows(["id", "image", field], where)
        return [(item, "", field) for item, image, value in rows if image and value]
    found: list[CellName] = []
    for record in store.records(where):
        lines = [
            region.id for region, text in lines_of(record.regions or ()) if region.polygon and text and region.text
        ]
        if record.image:
            found += [(record.id, region, field) for region in lines or [""] * bool(record.fields.get(field))]
    return found


def blind_sample(store: Store, field: str, share: float, where: str = "") -> list[CellName]:
    """A random share of the values. It is the same for everyone, and a larger share takes in a smaller one."""
    if not 0 < share <= 1:
        raise CurateError("The share must be above 0 and at most 100%.")
    cells = _shuffled(checkable(store, field, where), store.setting("identity"))
    return cells[: max(1, round(share * len(cells)))]


def next_turn(
    store: Store, sample: Sequence[CellName], who: str, count: int, passed: Collection[CellName] = (), own: bool = False
) -> Turn:
    """Values of the sample with no blind answer yet. Unless `own`, not those that this reviewer gave themselves.

    Each reviewer has an order of their own, so that two seldom meet, and stopping early still leaves a random sample.
    """
    done = {answer.cell for answer in list_answers(store, kind="blind")}
    left = [cell for cell in sample if cell not in done]
    theirs: set[CellName] = set()
    if not own:
        name, touched = who.casefold(), items_worked_on(store, who)
        cells = [cell for cell in left if cell[0] in touched]
        answers = list_answers(store, ids={cell[0] for cell in cells})
        theirs = {answer.cell for answer in answers if answer.annotator.casefold() == name}
        for cell, history in truth_histories(store, cells, store.version()).items():
            if history and history[-1].fact.source == "person" and history[-1].who.casefold() == name:
                theirs.add(cell)
    free = _shuffled([cell for cell in left if cell not in theirs and cell not in passed], who)
    return Turn(free[:count], len(sample) - len(left), len(theirs.intersection(left)))


def answer_blind(
    store: Store, cell: CellName, value: str, *, who: str, where: str = "", request: str = ""
) -> int | None:
    """Keep a blind answer, and leave the truth. If the two differ, the value goes to the queue.

    `where` is the filter that the sample was drawn with. Returns the change set's number.
    """
    item, region, field = cell
    normal = store.normalization() if field == "text" else str
    with store.change("blind pass", who=who) as change:
        note_request(change, request)
        change.details["sampled"] = where.strip()
        answer = change.answer(item, field, value, region, annotator=who, kind="blind")
        stored = change.current(item, field, region).value or ""
        if answer is not None and normal(answer) != normal(stored):
            found = dispute(cell, stored, [answer], EVEN, [("the store", stored), (f"{who}, blind", answer)])
            change.afterwards(lambda: note_disputes(change, [found]))
    return change.id


def blind_checks(store: Store, since: int = 0) -> list[BlindCheck]:
    """An estimate for each field and filter with blind answers after a version. One for a whole field is kept."""
    first: dict[CellName, Answer] = {}
    for answer in sorted(list_answers(store, kind="blind"), key=lambda answer: answer.change):
        if answer.change > since:
            first.setdefault(answer.cell, answer)
    if not first:
        return []
    version, filters, conventions = store.version(), blind_filters(store), store.normalization()
    outcomes: dict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for cell, history in truth_histories(store, first, version).items():
        answer, normal = first[cell], conventions if cell[2] == "text" else str
        then = normal(next((own.fact.value for own in reversed(history) if own.fact.change < answer.change), "") or "")
        decisions = [own.fact for own in history if own.fact.change > answer.change and own.fact.source == "person"]
        wrong = normal((decisions[-1].value or "") if decisions else answer.value) != then
        outcomes[cell[2], filters.get(answer.change, "")].append((wrong, wrong and not decisions))
    found = []
    for (field, where), own in sorted(outcomes.items()):
        try:
            population = max(len(own), len(checkable(store, field, where)))
        except CurateError:  # The filter names a split that has since been deleted.
            continue
        errors, undecided = map(sum, zip(*own, strict=True))
        last = max(answer.change for cell, answer in first.items() if cell[2] == field)
        estimate = estimate_error(errors, len(own), population, field=field, version=last)
        newer = any(kept.field == field and (kept.version > last or kept == estimate) for kept in kept_estimates(store))
        if not (where or undecided or newer):
            with suppress(CurateError):  # The store may be read-only.
                keep_estimate(store, estimate)
        found.append(BlindCheck(where, estimate, undecided))
    return found


def _shuffled(cells: list[CellName], salt: str) -> list[CellName]:
    """In an order that looks random, and that no other cell's coming or going changes."""
    return sorted(cells, key=lambda cell: hashlib.blake2b("\0".join((salt, *cell)).encode(), digest_size=8).digest())
