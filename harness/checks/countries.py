"""Wrong, missing and misspelt countries, as judged by mail classifiers that never saw the item's unit.

Also notes on the image: where its country name stands, and whether it is clean.
"""

import json
from collections.abc import Iterator

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.core.records import Record
from curate.core.text import some
from curate.countries import Resolution, codes, name_of, resolve
from harness.learning.label_noise import class_likelihoods, probability_wrong
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.fitting import Learned, Pieces, labels_of, learn
from harness.mail.routing.model import DEFAULT_M
from harness.mail.routing.reasons import line_name, reason_for
from harness.mail.routing.stored import evidence_in, mail_records

# A weaker guess is offered as a candidate, but not as the value to take.
SUGGESTED = 0.3
CANDIDATES = 3
# How often a misspelling means none of the countries that it resembles.
UNRELATED = 0.05
# Characters: fewer beside or below a name are a blot or a full stop.
OTHER_TEXT = 2
LEGIBLE = 0.85
SURE_BLOCK = 0.9
NAMED_COUNTRIES = 8
# From features alone, a country needs so many pieces in other folds before its labels are judged.
FEWEST = 5


def find(context: AuditContext) -> Iterator[Finding]:
    records = mail_records(context.records())
    if not records:
        raise NotApplicable("no item with a country has an image or a feature vector")
    # As JSON, what was found takes a fifth of the memory.
    found: list[str] = []
    placed: list[bool] = []

    def noted() -> Iterator[Evidence]:
        for piece in evidence_in(context.store, records):
            found.append(json.dumps(piece.found))
            placed.append(piece.found.get("block_confidence", 1) >= SURE_BLOCK)
            yield piece

    pieces = Pieces.of(noted())
    labels = labels_of([record.fields.get("country") for record in records])
    folds = np.array([context.folds.fold[record.id] for record in records])
    # A piece whose destination block is uncertain is neither learnt from nor judged.
    readable = np.logical_and(pieces.coded.any(1), placed)
    too_few = set()

    for fold in np.unique(folds):
        rest = np.flatnonzero((folds != fold) & (labels >= 0) & readable)
        learned = learn(pieces[rest], labels[rest], folds[rest], DEFAULT_M)
        counts = np.bincount(labels[rest], minlength=len(codes()))
        own = np.flatnonzero((folds == fold) & readable)
        for at, probabilities in zip(own, learned.probabilities(pieces[own]), strict=True):
            record, piece, label = records[at], Evidence(pieces.ratios[at], {}, json.loads(found[at])), labels[at]
            if label < 0:
                yield from _unresolved(record, piece, probabilities, resolve(record.typed_country, context.aliases))
            elif piece.found or counts[label] >= FEWEST:
                yield _scored(record, piece, probabilities, label, learned)
            else:
                too_few.add(codes()[label])
            yield from _notes(record.id, piece)

    if too_few:
        context.note(f"Too few to judge from vectors alone: {some(sorted(too_few), NAMED_COUNTRIES)}.")
    if unplaced := placed.count(False):
        context.note(f"Countries not judged, since the destination block could not be told from others: {unplaced:,}.")


def spelling_fault(typed: str, spelling: Resolution, shown: str) -> tuple[str, str]:
    """The kind of finding, and the start of its reason, for a value that gave no code where the image shows one."""
    if spelling.status == "missing":
        return "missing", "no country is given"
    if spelling.status == "misspelt":
        return "misspelt" if shown in spelling.candidates else "wrong", f"{typed} is misspelt"
    return "unknown", f"{typed} {'no longer exists' if spelling.status == 'former' else 'names no one country'}"


def _scored(record: Record, piece: Evidence, probabilities: np.ndarray, label: int, learned: Learned) -> Finding:
    wrong = float(
        probability_wrong(*class_likelihoods(probabilities[label], learned.priors[label]), learned.noise_rate)
    )
    others = probabilities.astype(float)
    others[label] = 0
    given = codes()[label]
    if probabilities[label] > 0.5:
        # Scores this low only rank the rest of the list.
        reason, polygon = reason_for(piece, given)
        evidence = {"polygon": polygon} if polygon else {}
        return Finding(record.id, "wrong", round(wrong, 5), reason, "country", given, evidence=evidence, listed=False)
    finding = _suggesting(record, piece, others / others.sum(), "wrong")
    finding.score, finding.listed = wrong, wrong >= LISTED
    finding.reason = f"not {name_of(given)}: {finding.reason}" if finding.listed else finding.reason
    return finding


def _unresolved(record: Record, piece: Evidence, probabilities: np.ndarray, typed: Resolution) -> Iterator[Finding]:
    """The score is that of the suggestion: that the value needs mending is certain."""
    if typed.candidates:
        meant = labels_of(typed.candidates)
        hint = np.full(len(codes()), UNRELATED / len(codes()))
        hint[meant] += (1 - UNRELATED) / len(meant)
        probabilities = probabilities * hint / (probabilities @ hint)
    if probabilities.max() < SUGGESTED:
        return
    kind, opening = spelling_fault(record.typed_country, typed, codes()[probabilities.argmax()])
    finding = _suggesting(record, piece, probabilities, kind)
    finding.reason = f"{opening}; {finding.reason}"
    yield finding


def _suggesting(record: Record, piece: Evidence, probabilities: np.ndarray, kind: str) -> Finding:
    leading = np.argsort(-probabilities)[:CANDIDATES]
    best, probability = codes()[leading[0]], float(probabilities[leading[0]])
    reason, polygon = reason_for(piece, best)
    evidence: dict = {"candidates": [codes()[country] for country in leading if probabilities[country] > 0.01]}
    if polygon:
        evidence["polygon"] = polygon
    given = record.fields.get("country") or record.typed_country
    return Finding(
        record.id, kind, probability, reason, "country", given, best * (probability >= SUGGESTED), evidence=evidence
    )


def _notes(item: str, piece: Evidence) -> Iterator[Finding]:
    found = piece.found
    if not (name := found.get("name")):
        if found.get("legibility", 0) >= LEGIBLE:
            yield Finding(item, "no_name", found["legibility"], "no country name on the piece", listed=False)
        return
    notes = {
        "other_line": name["below"] >= OTHER_TEXT and f"the name is on {line_name(name['line'], found['lines'])}",
        "other_text": name["beside"] >= OTHER_TEXT and "the name shares its line with other text",
        "noisy": name["noise"] > 1 and "specks, an underline or a postmark are on the name",
    }
    for kind, reason in notes.items():
        if reason:
            yield Finding(item, kind, name["chance"], reason, evidence={"polygon": name["polygon"]}, listed=False)
