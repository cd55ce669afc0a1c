"""How often each annotator is wrong, in what ways, and how well they agree with each other."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from curate.audit.blind import BlindCheck, blind_checks
from curate.audit.contract import AuditContext
from curate.core.errors import CurateError
from curate.core.text import graphemes
from curate.store import Store, Version
from harness.annotators.alpha import Coincidences
from harness.annotators.estimation import Estimate, from_answers, with_model
from harness.annotators.questions import IMPORTED, Answered, answered_values
from harness.annotators.texts import error_spans
from harness.learning.dawid_skene import Z_95, rate_interval

CONFUSIONS = 5
LONGEST_CONFUSION = 4
# A model is consulted where not knowing the truth would widen an interval by more than this on each side.
TOO_WIDE = 0.03
NO_ANSWERS = "There are no answers to compare. Add each person's with `curate apply` and `annotator=`."


@dataclass(frozen=True)
class Confusion:
    """A class, or a few characters of a text, and what was answered in its place."""

    field: str
    true: str
    answered: str
    count: int


@dataclass(frozen=True)
class Annotator:
    """`error_rate` is the estimated share of their answers that are wrong, and `low` to `high` its 95% interval.

    It rests on the `checked` answers: those that another answer, a model or an adjudication bears on. With none, it is
    None. With several fields, `fields` has the same figures for each.
    """

    answers: int
    checked: int
    error_rate: float | None
    low: float | None
    high: float | None
    character_error_rate: float | None
    confusions: list[Confusion]
    fields: dict[str, "Annotator"] = field(default_factory=dict)


@dataclass(frozen=True)
class PairAgreement:
    """Of the `shared` values that both answered, the share that they answered the `same`, and Krippendorff's alpha."""

    field: str
    first: str
    second: str
    shared: int
    same: float
    alpha: float | None


@dataclass(frozen=True)
class Agreement:
    """`imported` is the truth file, where it counts as one more annotator. `alpha` is everyone's, by field.

    `blind` has what the blind pass says of the truth's remaining error.
    """

    annotators: dict[str, Annotator]
    imported: Annotator | None
    alpha: dict[str, float | None]
    pairs: list[PairAgreement]
    blind: list[BlindCheck]
    notes: list[str]


def agreement(store: Store, *, model: bool = True, since: Version = 0, seed: int = 0) -> Agreement:
    """Estimate each annotator's error rate and typical confusions, and measure how well each pair agrees.

    With `model`, an out-of-fold model is consulted where the answers alone cannot say who is wrong. Only the blind
    answers after the version `since` estimate the truth's remaining error.
    """
    context = AuditContext(store, store.version(), seed)
    start = store.version(since)
    if not (by_field := answered_values(store, context.version)):
        raise CurateError(NO_ANSWERS)
    tallies: dict[str, dict[str, _Tally]] = defaultdict(dict)
    alpha, pairs = {}, []
    for name, values in sorted(by_field.items()):
        estimate = from_answers(name, values)
        if model and _is_vague(estimate):
            estimate = with_model(context, name, estimate)
        for annotator, tally in _tallies(name, estimate).items():
            tallies[annotator][name] = tally
        alpha[name], own = _pairs(name, values)
        pairs += own
    found = {annotator: _summary(own) for annotator, own in sorted(tallies.items())}
    imported = found.pop(IMPORTED, None)
    return Agreement(found, imported, alpha, pairs, blind_checks(store, start), context.notes)


@dataclass
class _Tally:
    """One annotator on one field."""

    checked: int
    wrong: float
    excess_variance: float
    answers: int = 0
    characters: int = 0
    edits: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)


def _is_vague(estimate: Estimate) -> bool:
    """Whether more than a few of the answers are by people whose rate the other answers hardly pin down."""
    answers = Counter(vote.annotator for value in estimate.values for vote in value.votes)
    is_vague = (estimate.fit.checked == 0) | (Z_95 * estimate.fit.excess_variance**0.5 > TOO_WIDE)
    vague = [size for name, size in answers.items() if is_vague[estimate.annotators[name]]]
    return sum(vague) > answers.total() / 20


def _tallies(name: str, estimate: Estimate) -> dict[str, _Tally]:
    fit = estimate.fit
    found = {
        annotator: _Tally(int(fit.checked[at]), float(fit.wrong[at]), float(fit.excess_variance[at]))
        for annotator, at in estimate.annotators.items()
    }
    for value, best in estimate.likeliest():
        is_checked = len(value.votes) > 1 or value.adjudicated or value.cell in estimate.seen
        for annotator, _, answer in value.votes:
            tally = found[annotator]
            tally.answers += 1
            if name == "text" and is_checked:
                tally.characters += len(graphemes(best))
            if answer != best and name == "text":
                tally.edits += Levenshtein.distance(graphemes(best), graphemes(answer))
                pieces = error_spans(best, answer)
                if max(len(side) for piece in pieces for side in piece) <= LONGEST_CONFUSION:
                    tally.confusions.update(pieces)
            elif answer != best:
                tally.confusions[best, answer] += 1
    return found


def _summary(by_field: dict[str, _Tally]) -> Annotator:
    tallies = by_field.values()
    checked, characters = sum(own.checked for own in tallies), sum(own.characters for own in tallies)
    rate = low = high = None
    if checked:
        rate = min(1.0, sum(own.wrong for own in tallies) / checked)
        low, high = rate_interval(
            rate, checked, sum((own.checked / checked) ** 2 * own.excess_variance for own in tallies)
        )
    confusions = [
        Confusion(name, *pair, count)
        for name, own in by_field.items()
        for pair, count in own.confusions.most_common(CONFUSIONS)
        if count > 1
    ]
    return Annotator(
        sum(own.answers for own in tallies),
        checked,
        rate,
        low,
        high,
        sum(own.edits for own in tallies) / characters if characters else None,
        sorted(confusions, key=lambda confusion: -confusion.count)[:CONFUSIONS],
        {name: _summary({name: own}) for name, own in by_field.items()} if len(by_field) > 1 else {},
    )


def _pairs(name: str, values: Sequence[Answered]) -> tuple[float | None, list[PairAgreement]]:
    """Everyone's alpha, and each pair's. Someone who answered for a value twice is paired with themselves."""
    everyone = Coincidences(name == "text")
    by_pair: dict[tuple[str, str], Coincidences] = defaultdict(lambda: Coincidences(name == "text"))
    for value in values:
        votes = sorted(vote for vote in value.votes if vote.annotator != IMPORTED)
        for first, second in combinations(votes, 2):
            everyone.add(first.normal, second.normal, 1 / (len(votes) - 1))
            by_pair[first.annotator, second.annotator].add(first.normal, second.normal)
    pairs = [
        PairAgreement(name, *who, own.pairs, own.same / own.pairs, own.alpha()) for who, own in sorted(by_pair.items())
    ]
    return everyone.alpha(), pairs
