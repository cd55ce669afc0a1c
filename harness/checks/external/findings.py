"""Adding outside models' answers to the findings of curate's own check on a field."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.audit.contract import LISTED, AuditContext, Finding
from curate.audit.running import VALUE_KINDS
from harness.checks.external import OutsideModel
from harness.checks.external.classes import class_output, class_values
from harness.checks.external.pooling import SURE, ModelOutput, Pooled, Value, pool
from harness.checks.external.texts import Differences, text_output, text_values
from harness.learning.label_noise import USUAL_RATE, probability_wrong

# With fewer stored values than this to calibrate a model, its confidence is taken as stated, and none as a half.
FEWEST_TO_CALIBRATE, UNKNOWN = 10, 0.5
# A reading that is probably not exact is suggested only if it changes no more than this share of the text.
LOCAL_EDIT = 0.3
# curate's suggestion is taken to be right at most so often.
OWN_TEXT, OWN_CLASS = 0.9, 0.995
# A model is not sure of anything if curate, with a score under the first, contradicts this share of its sure answers.
# Nor is it if most of those differ from the truth.
CONTRADICTED, MOST_CONTRADICTED = 0.01, 0.03


class _Vote(NamedTuple):
    model: str
    answer: str
    right: float
    """The probability that the answer is right."""
    sure: bool
    stated: bool


@dataclass(frozen=True)
class _Field:
    """How a field's values are compared, mended and spoken of."""

    name: str
    plain: Callable[[str], str] = str
    mended: Callable[[str, str], str] = lambda _, answer: answer
    shown: Callable[[str], str] = str


def combined(context: AuditContext, name: str, own: list[Finding], *, models: Sequence[OutsideModel]) -> list[Finding]:
    """`own` are the findings of curate's check on the field `name`, if it has any."""
    models = [model for model in models if name in model.fields]
    if not models:
        return own
    field, values, outputs = _gathered(context, name, models)
    by_cell = {(found.id, found.region): found for found in own if found.field == name and found.kind in VALUE_KINDS}
    ours = [by_cell.get((value.item, value.region)) for value in values]
    stored = [value.given for value in values]
    scores = np.array([found.score if found and found.kind == "wrong" else np.nan for found in ours])
    illegible = {(found.id, found.region) for found in own if found.kind == "illegible"}
    # curate's score says nothing of a line that it cannot read.
    scores[[value[:2] in illegible and value.given is not None for value in values]] = USUAL_RATE
    # The order in which the models were named makes no difference.
    outputs.sort(key=lambda output: (-_agreeing(field, stored, output).sum(), output.name))
    pooled = pool(stored, scores, [found.suggested if found else "" for found in ours], outputs, field.plain)

    said: dict[int, list[_Vote]] = defaultdict(list)
    for output, parameters in zip(outputs, pooled.parameters, strict=True):
        for row, answer in zip(output.rows, _weighed(context, field, stored, scores, output, parameters), strict=True):
            said[row].append(answer)
    made: dict[int, Finding] = {}
    for row in sorted(said):
        value, found = values[row], ours[row]
        if value.given is None:
            made[row] = _lacking(context, field, value, found, said[row])
        # What curate cannot read is judged only by a model that can. A chain's findings stand or fall together.
        elif not (found and found.chain) and (value[:2] not in illegible or any(s.right >= LISTED for s in said[row])):
            made[row] = _judged(field, value, found, said[row], float(pooled.wrong[row]))
    if name == "text":
        _link(field, {row: found for row, found in made.items() if ours[row] is None}, outputs[0], pooled)

    replaced = {values[row][:2] for row in made}
    kept = [f for f in own if f.kind not in (*VALUE_KINDS, "illegible") or (f.id, f.region) not in replaced]
    return [*kept, *made.values()]


def _gathered(
    context: AuditContext, name: str, models: list[OutsideModel]
) -> tuple[_Field, list[Value], list[ModelOutput]]:
    if name == "text":
        from harness.checks.texts.conventions import conventions_of
        from harness.checks.texts.wording import mended

        values = text_values(context)
        conventions, capitals = conventions_of(context, [value.given for value in values if value.given])
        field = _Field(name, conventions, lambda text, answer: mended(text, conventions(answer), conventions, capitals))
        return field, values, [text_output(context, model, values, conventions) for model in models]
    from curate.countries import name_of

    values, field = class_values(context, name), _Field(name, shown=name_of if name == "country" else str)
    return field, values, [class_output(context, model, values, name) for model in models]


def _agreeing(field: _Field, stored: Sequence[str | None], output: ModelOutput) -> np.ndarray:
    pairs = zip(output.answers, (stored[row] for row in output.rows), strict=True)
    return np.array([given is not None and field.plain(answer) == field.plain(given) for answer, given in pairs], bool)


def _weighed(
    context: AuditContext,
    field: _Field,
    stored: Sequence[str | None],
    scores: np.ndarray,
    output: ModelOutput,
    parameters: np.ndarray,
) -> list[_Vote]:
    """The model's answers, and a note on how well it does here."""
    written = np.array([stored[row] is not None for row in output.rows], bool)
    agrees, sure, right = _agreeing(field, stored, output), output.stated >= SURE, output.errors.right(parameters)
    if written.any():
        context.note(
            f"{output.name} agrees with {agrees[written].mean():.1%} of {written.sum():,} {field.name} values."
        )
    if silent := sum(value is not None for value in stored) - written.sum():
        context.note(f"{output.name} has no usable prediction for {silent:,} {field.name} values.")
    if written.sum() < FEWEST_TO_CALIBRATE and not written.all():
        right = np.nan_to_num(output.stated, nan=UNKNOWN)
        context.note(
            f"There is too little truth to test {output.name} on, so its suggestions are scored by its own "
            f"confidence, or {UNKNOWN} where it gives none."
        )
    differing = sure & written & ~agrees
    contradicted = differing & (scores[output.rows] < CONTRADICTED)
    if contradicted.sum() > 2 + MOST_CONTRADICTED * sure.sum() or differing.sum() > 2 + (sure & agrees).sum():
        sure[:] = False
    columns = output.answers, right.tolist(), sure.tolist(), (~np.isnan(output.stated)).tolist()
    return [_Vote(output.name, *own) for own in zip(*columns, strict=True)]


def _vote(field: _Field, said: Sequence[_Vote]) -> list[tuple[float, list[_Vote]]]:
    """Each distinct answer's probability and supporters, likeliest first. Odds add, since models err together."""
    sides: dict[str, list[_Vote]] = defaultdict(list)
    for own in said:
        sides[field.plain(own.answer)].append(own)
    odds = [sum(own.right / (1.0001 - own.right) for own in side) for side in sides.values()]
    shares = [(own / (1 + sum(odds)), side) for own, side in zip(odds, sides.values(), strict=True)]
    return sorted(shares, key=lambda pair: -pair[0])


def _lacking(context: AuditContext, field: _Field, value: Value, own: Finding | None, said: list[_Vote]) -> Finding:
    ours = [_Vote("", own.suggested, own.score, False, True)] if own and own.suggested else []
    probability, side = (sides := _vote(field, [*ours, *said]))[0]
    best, kind, opening = side[0].answer, "missing", f"no {field.name} is given"
    if field.name == "country":
        from curate.countries import resolve
        from harness.checks.countries import spelling_fault

        kind, opening = spelling_fault(value.typed, resolve(value.typed, context.aliases), best)
    reason = "; ".join([own.reason if own and not side[0].model else opening, *_clauses(field, "", said)])
    evidence = {"candidates": [side[0].answer for _, side in sides]} if len(sides) > 1 else {}
    return Finding(
        value.item, kind, probability, reason, field.name, value.typed, best, value.region, evidence=evidence
    )


def _judged(field: _Field, value: Value, own: Finding | None, said: list[_Vote], wrong: float) -> Finding:
    given = value.given or ""
    against = [one for one in said if field.plain(one.answer) != field.plain(given)]
    finding = replace(own) if own else Finding(value.item, "wrong", 0, "", field.name, given, "", value.region)
    # No language vouches for a digit. And a lone model with no confidences has nothing to rank its disagreements by.
    insists = any(one.sure and _differs_in_a_digit(field.plain(given), field.plain(one.answer)) for one in against)
    unranked = (
        own is None and field.name != "text" and len(against) == len(said) and not any(one.stated for one in said)
    )
    finding.score, finding.listed = wrong, wrong >= LISTED or insists or unranked
    most = OWN_TEXT if field.name == "text" else OWN_CLASS
    ours = [_Vote("", own.suggested, min(own.score, most), False, True)] if own and own.suggested else []
    sides = _vote(field, [*ours, *(one for one in against if _is_safe(field, given, one))])
    stands = bool(own) and not (sides and sides[0][1][0].model)
    if against:
        values = [side[0].answer if not side[0].model else field.mended(given, side[0].answer) for _, side in sides]
        others = finding.evidence.get("candidates", ())
        finding.evidence = (finding.evidence if stands else {}) | {
            "candidates": [one for one in dict.fromkeys([*values, *others]) if one]
        }
        if not stands:
            finding.suggested, finding.related = (values or [""])[0], ""
    speaks = stands and own is not None and (own.listed or not against or bool(sides and len(sides[0][1]) > 1))
    finding.reason = "; ".join([finding.reason] * speaks + _clauses(field, given, said))
    return finding


def _is_safe(field: _Field, given: str, said: _Vote) -> bool:
    if field.name != "text" or said.right >= LISTED:
        return True
    return Levenshtein.normalized_distance(field.plain(given), field.plain(said.answer)) <= LOCAL_EDIT


def _differs_in_a_digit(given: str, answer: str) -> bool:
    edits = [own for own in Levenshtein.opcodes(given, answer) if own.tag != "equal"]
    changed = "".join(given[own.src_start : own.src_end] + answer[own.dest_start : own.dest_end] for own in edits)
    return changed.isdecimal() and Levenshtein.distance(given, answer) == 1


def _clauses(field: _Field, given: str, said: Sequence[_Vote]) -> list[str]:
    def clause(own: _Vote) -> str:
        if given and field.plain(own.answer) == field.plain(given):
            return f"{own.model} agrees with the {field.name}"
        if field.name != "text":
            return f"{own.model} says {field.shown(own.answer)} ({own.right:.0%})"
        from harness.checks.texts.wording import reason_for

        return reason_for(field.plain(given), field.plain(own.answer), f"{own.model} reads")

    return list(map(clause, said))


def _link(field: _Field, made: dict[int, Finding], output: ModelOutput, pooled: Pooled) -> None:
    """Find shifted rows among the texts that only outside models judged, by the readings of the best of those."""
    from harness.checks.texts.chains import Pair, link
    from harness.checks.texts.error_model import error_between

    places = [at for at, row in enumerate(output.rows) if row in made and made[row].kind == "wrong"]
    found = [made[output.rows[at]] for at in places]
    texts, readings = [field.plain(own.given) for own in found], [field.plain(output.answers[at]) for at in places]
    for finding, text, reading in zip(found, texts, readings, strict=True):
        if text != reading:
            finding.evidence = finding.evidence | {"slip": error_between(reading, text)[0].name.lower()}
    assert isinstance(output.errors, Differences)
    confidence = output.errors.confidence[places]

    def fits(pairs: list[Pair]) -> list[bool]:
        tried = Differences.between([(readings[a], texts[b]) for a, b in pairs], confidence[[a for a, _ in pairs]])
        return (probability_wrong(*tried.likelihoods(pooled.parameters[0]), pooled.rate) < LISTED).tolist()

    link(found, texts, readings, fits)
