"""Setting the truth from the answers, and sending what stays in doubt to the queue."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curate.audit.contract import AuditContext
from curate.audit.disputes import dispute
from curate.core.errors import CurateError
from curate.core.text import Normalization
from curate.store import Store
from curate.store.answers import CellName, cells_written_by_consensus, truth_histories
from curate.store.cells import NOTHING, Fact
from curate.store.disputes import replace_disputes
from curate.store.findings import Finding
from curate.truth.corrections import loaded
from harness.annotators.estimation import Estimate, as_typed, from_answers, with_model
from harness.annotators.questions import IMPORTED, Answered, answered_values
from harness.annotators.reporting import NO_ANSWERS

DOUBT = 0.05
# A stored value stays unless another is this many times as likely.
ODDS_TO_REPLACE = 2.0


@dataclass
class Consensus:
    """Of the `answered` values, `written` were given a new one, and `disputed` are in the queue.

    `by_model` of those written are a model's, which no annotator gave. `kept` were set by a person, and left.
    `restored` values had lost their answers, and went back to what they were before. `expected_wrong` is how many of
    the answered values are probably wrong now.
    """

    change: int | None = None
    answered: int = 0
    written: int = 0
    by_model: int = 0
    kept: int = 0
    restored: int = 0
    disputed: int = 0
    expected_wrong: float = 0.0
    notes: list[str] = field(default_factory=list)


def consensus(
    store: Store,
    *,
    where: str = "",
    model: bool = True,
    doubt: float = DOUBT,
    dry_run: bool = False,
    seed: int = 0,
    why: str = "",
    who: str | None = None,
) -> Consensus:
    """Set the truth from the answers as one change set, weighing annotators by their estimated error rates.

    With `model`, an out-of-fold model is consulted too. A value that a person set is never changed. Values that are
    wrong with a probability of `doubt` or more go to the queue. All answers are learnt from, whatever `where` chooses.
    """
    if not 0 <= doubt <= 1:
        raise CurateError("`doubt=` is a probability, from 0 to 1.")
    context = AuditContext(store, store.version(), seed)
    chosen = {item for (item,) in context.rows("id", where=where)}
    by_field = answered_values(store, context.version)
    still_answered = {value.cell for values in by_field.values() for value in values}
    writes = dict(_restorations(store, still_answered, chosen, context.version))
    if not (by_field or writes):
        raise CurateError(NO_ANSWERS)
    result = Consensus(restored=len(writes), notes=context.notes)
    disputes: list[Finding] = []
    for name, values in by_field.items():
        estimate = from_answers(name, values)
        if model and any(_needs_model(value) for value in values if value.cell[0] in chosen):
            estimate = with_model(context, name, estimate)
        disputes += _decide(estimate, chosen, store.normalization(), doubt, writes, result)
    result.disputed = len(disputes)
    if not dry_run:
        result.change = _write(store, context.version, writes, disputes, chosen if where else None, why, who)
    return result


def _needs_model(value: Answered) -> bool:
    return not value.adjudicated and (len(value.votes) == 1 or len({vote.normal for vote in value.votes}) > 1)


def _decide(
    estimate: Estimate,
    chosen: set[str],
    conventions: Normalization,
    doubt: float,
    writes: dict[CellName, Fact],
    result: Consensus,
) -> Iterator[Finding]:
    """Adds to `writes` and `result`, and yields the disputes."""
    for value, probabilities in zip(estimate.values, estimate.probabilities, strict=True):
        if value.cell[0] not in chosen:
            continue
        result.answered += 1
        result.kept += value.protected
        if value.adjudicated:
            continue
        seen = estimate.seen.get(value.cell)
        spelt = {normal: own for normal in probabilities if (own := _spelling(value, normal, conventions)) is not None}
        taken = value.normal_truth if value.protected else _choice(value, {own: probabilities[own] for own in spelt})
        answered = {vote.normal for vote in value.votes}
        stored = value.truth.shown
        if taken is not None and not value.protected:
            source = "consensus" if taken in answered or _is_mixture(value, taken) else "model"
            # A model's value that people have now given is theirs.
            if taken != value.normal_truth or (value.truth.source, source) == ("model", "consensus"):
                stored = spelt[taken]
                writes[value.cell] = Fact(stored, source=source)
                result.written += 1
                result.by_model += source == "model"
        wrong = 1 - (0.0 if taken is None else probabilities.get(taken, 0.0))
        result.expected_wrong += wrong
        others = [normal for normal in spelt if normal != taken]
        has_alternative = bool(others) and (bool(answered - {taken}) or probabilities[others[0]] >= doubt)
        overruled = len(value.votes) > 1 == len(answered) and taken not in answered and not value.protected
        if value.failed_blind or overruled or (wrong >= doubt and has_alternative):
            says = [("the file" if vote.annotator == IMPORTED else vote.annotator, vote.value) for vote in value.votes]
            yield dispute(value.cell, stored, [spelt[normal] for normal in others], wrong, says, seen)


def _choice(value: Answered, probabilities: dict[str, float]) -> str:
    """The likeliest value, unless it is a toss-up with the stored one, or with the only one that was answered."""
    answered = {vote.normal for vote in value.votes}
    best = next(iter(probabilities))
    if len(answered) == 1:
        (standing,) = answered
        # On old or odd writing a reader is often sure and wrong, so it never rewrites a text that nobody doubts.
        if value.cell[2] == "text":
            return standing
    else:
        standing = value.normal_truth if value.normal_truth in answered else best
    return best if probabilities[best] > ODDS_TO_REPLACE * probabilities[standing] else standing


def _is_mixture(value: Answered, text: str) -> bool:
    """Whether each stretch of a text is some annotator's."""
    from harness.annotators.texts import merged_texts

    return value.cell[2] == "text" and text in merged_texts([vote.normal for vote in value.votes])


def _spelling(value: Answered, normal: str, conventions: Normalization) -> str | None:
    """A text that nobody typed keeps the nearest answer's markup, case and line breaks. None if it cannot."""
    if (typed := as_typed(value, normal)) is not None or value.cell[2] != "text":
        return normal if typed is None else typed
    from rapidfuzz.distance import Levenshtein

    from harness.checks.texts.wording import mended

    nearest = min(value.votes, key=lambda vote: Levenshtein.distance(vote.normal, normal))
    return mended(nearest.value, normal, conventions, conventions.casefold and nearest.value.isupper()) or None


def _restorations(
    store: Store, answered: set[CellName], chosen: set[str], version: int
) -> Iterator[tuple[CellName, Fact]]:
    """What each value was before the consensus that still holds it, where its answers have since been undone."""
    cells = [cell for cell in cells_written_by_consensus(store) if cell not in answered and cell[0] in chosen]
    for cell, history in truth_histories(store, cells, version).items():
        if history and history[-1].by_consensus:
            before = next((own.fact for own in reversed(history) if not own.by_consensus), NOTHING)
            if before.value != history[-1].fact.value:
                yield cell, before


def _write(
    store: Store,
    version: int,
    writes: dict[CellName, Fact],
    disputes: list[Finding],
    chosen: set[str] | None,
    why: str,
    who: str | None,
) -> int | None:
    by_item: dict[str, list[CellName]] = {}
    for cell in writes:
        by_item.setdefault(cell[0], []).append(cell)
    with store.change(why or "consensus", "consensus", who) as change:
        for item_id in loaded(change, by_item):
            for _, region, name in by_item[item_id]:
                fact = writes[item_id, region, name]
                # Someone may have corrected it while the model was learning.
                if change.current(item_id, name, region).change <= version:
                    change.set(item_id, name, fact.value, region, confirm=True, source=fact.source)
        change.afterwards(lambda: replace_disputes(change, disputes, version, chosen))
    return change.id
