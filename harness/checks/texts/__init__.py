"""Wrong and missing texts, on crops and on regions, as judged by readers that never saw the item's unit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.core.text import Normalization
from harness.checks import orientation
from harness.checks.legibility import is_latin
from harness.checks.texts.calibration import USUAL, Calibration
from harness.checks.texts.candidates import Judgement
from harness.checks.texts.chains import Pair, link
from harness.checks.texts.entries import Entry, conventions_of, entries_of
from harness.checks.texts.error_model import ErrorKind
from harness.checks.texts.fold_models import fold_models_for
from harness.checks.texts.out_of_fold import OutOfFoldScorer
from harness.checks.texts.wording import mended, reason_for
from harness.learning.calibration import log_odds, probability_of
from harness.learning.label_noise import fit_curve

CANDIDATES = 3
# A reading under this share of the text's length is suggested only if its confidence is this high.
SCRAP, CONFIDENT = 0.35, 0.5
MARKS = frozenset("<>[]{}⟦⟧")
READ_AS_STORED = 0.02
# Another row's text fits an image if the reading beats it by fewer nats than this, beyond what is usual.
FITTING_GAP = 8.0


def find(context: AuditContext) -> Iterator[Finding]:
    if "text" not in context.fields:
        raise NotApplicable("no item has a text")
    entries = entries_of(context)
    if not any(entry.text for entry in entries):
        raise NotApplicable("no image with writing on it has a text that can be judged")
    conventions, capitals = conventions_of(context, [entry.text for entry in entries if entry.text])
    scorer = OutOfFoldScorer(context, *fold_models_for(context, entries, conventions))
    written = [entry for entry in entries if entry.text is not None]
    texts = [conventions(entry.text or "") for entry in written]

    judged = scorer.judged(written)
    calibration = USUAL.fitted(judged)
    found = [_scored(*own, calibration, conventions, capitals) for own in zip(written, texts, judged, strict=True)]
    readings = [" ".join(judgement.reading.split()) for judgement in judged]

    usual = [own.gap / len(text) for own, text, f in zip(judged, texts, found, strict=True) if text and not f.listed]
    slack = float(np.quantile(usual or [0], 0.9))

    def fit(pairs: list[Pair]) -> list[bool]:
        trials = scorer.judged([replace(written[row], text=written[other].text) for row, other in pairs])
        limits = (min(FITTING_GAP + slack * len(texts[other]), judged[row].gap) for row, other in pairs)
        return [trial.gap < limit for trial, limit in zip(trials, limits, strict=True)]

    link(found, texts, readings, fit)
    if sum(own.listed and bool(MARKS.intersection(own.given).difference(own.suggested)) for own in found) >= 3:
        context.note("Some suspected texts hold brackets. If those are markup, declare it with `curate conventions`.")
    turned = _upside_down(context, written, found)
    foreign = 0
    for entry, finding, text, judgement in zip(written, found, texts, judged, strict=True):
        if not (
            is_latin(text) or judgement.confidence >= np.log(CONFIDENT) or scorer.reader_of(finding.id).has_learnt(text)
        ):
            foreign += 1
        elif entry.has_baseline or finding.id not in turned:
            yield finding
    if foreign:
        context.note(f"Texts not judged, since there are too few in their script to learn it: {foreign:,}.")

    lacking = [entry for entry in entries if entry.text is None]
    guesses = scorer.judged(lacking)
    if not guesses:
        return
    trusted = [not finding.listed for finding in found]
    curve = fit_curve(_confidences(judged)[trusted], np.array(list(map(str.__eq__, readings, texts)))[trusted])
    for entry, guess, probability in zip(
        lacking, guesses, probability_of(_confidences(guesses), curve).tolist(), strict=True
    ):
        if reading := guess.reading.upper() if capitals else guess.reading:
            reason = f"no text is given; {reason_for('', ' '.join(reading.split()))}"
            yield Finding(entry.item, "missing", probability, reason, "text", "", reading, entry.region)


def _confidences(judged: list[Judgement]) -> np.ndarray:
    return log_odds(np.exp([[judgement.confidence] for judgement in judged]))


def _scored(
    entry: Entry, text: str, judgement: Judgement, calibration: Calibration, conventions: Normalization, capitals: bool
) -> Finding:
    probability, shares = calibration.score(judgement)
    stored = entry.text or ""
    finding = Finding(
        entry.item, "wrong", probability, "it reads as given", "text", stored, "", entry.region, listed=False
    )
    if not judgement.candidates:
        return finding
    ranks = np.argsort(-shares, kind="stable")[:CANDIDATES]
    # The reading keeps its line breaks.
    broken = {" ".join(judgement.reading.split()): judgement.reading}
    candidates = [judgement.candidates[at] for at in ranks if at == ranks[0] or shares[at] > 0.02]
    values = [mended(stored, broken.get(candidate, candidate), conventions, capitals) for candidate in candidates]
    best = judgement.candidates[ranks[0]]
    finding.listed, finding.suggested = probability >= LISTED, values[0]
    cased = str.upper if capitals and text.upper() != best.upper() else str
    finding.reason = reason_for(cased(text), cased(best), "the image reads" if finding.listed else "the image may read")
    if len(best) < SCRAP * len(text) and judgement.confidence < np.log(CONFIDENT):
        # Such as faint writing. Taking the few letters that were made out would lose the rest.
        finding.suggested, finding.reason = "", "too little of it can be read there"
    if probability > READ_AS_STORED:
        finding.evidence = {
            "candidates": [value for value in values if value],
            "slip": ErrorKind(judgement.errors[0, ranks[0]]).name.lower(),
        }
        if ranks[0] < len(judgement.places):
            finding.evidence["polygon"] = judgement.places[ranks[0]]
    return finding


def _upside_down(context: AuditContext, entries: list[Entry], found: list[Finding]) -> set[str]:
    """The suspected items whose image is at fault, and not their text."""
    suspected = {e.item: e.image for e, own in zip(entries, found, strict=True) if own.listed and not own.chain}
    foreign = {entry.item for entry in entries if not is_latin(entry.text or "")}
    suspected = {item: image for item, image in suspected.items() if item not in foreign}
    probabilities = orientation.probabilities(context.store, list(suspected.values()))
    return {item for item, probability in zip(suspected, probabilities, strict=True) if probability >= LISTED}
