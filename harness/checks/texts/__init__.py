"""Wrong, missing and illegible texts, on crops and on regions, as judged by readers that did not learn from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from harness.checks import orientation
from harness.checks.legibility import is_latin
from harness.checks.texts.calibration import USUAL
from harness.checks.texts.chains import Pair, link
from harness.checks.texts.conventions import conventions_of, note_spelling
from harness.checks.texts.entries import Entry, entries_of, hands_of
from harness.checks.texts.evidence import Evidence
from harness.checks.texts.findings import Verdicts, illegible
from harness.checks.texts.fold_models import fold_models_for
from harness.checks.texts.judging import Judgement
from harness.checks.texts.out_of_fold import OutOfFoldScorer
from harness.checks.texts.placeholders import mark_placeholders
from harness.checks.texts.wording import reason_for
from harness.checks.texts.words import Words
from harness.learning.calibration import log_odds, probability_of
from harness.learning.label_noise import fit_curve

# A text in a script that was not learnt is judged only where its reading is this likely.
CONFIDENT = 0.5
MARKS = frozenset("<>[]{}⟦⟧")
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
    readings = [" ".join(judgement.reading.split()) for judgement in judged]
    evidence = Evidence.of(judged, hands_of(context, written))
    verdicts = Verdicts(evidence, USUAL.fitted(evidence).scores(evidence), conventions, capitals)
    found = [verdicts.of(line, *own) for line, own in enumerate(zip(written, judged, strict=True))]
    _link(scorer, written, texts, readings, judged, found)
    mark_placeholders(context, found, readings)
    note_spelling(context, texts, readings, Words((), scorer.models.word_list))
    if (
        sum(
            own.listed and bool(own.suggested and MARKS.intersection(own.given).difference(own.suggested))
            for own in found
        )
        >= 3
    ):
        context.note("Some suspected texts hold brackets. If those are markup, declare it with `curate conventions`.")

    turned, foreign = _upside_down(context, written, found, judged), 0
    for entry, finding, text, judgement in zip(written, found, texts, judged, strict=True):
        if not (
            is_latin(text) or judgement.confidence >= np.log(CONFIDENT) or scorer.reader_of(finding.id).has_learnt(text)
        ):
            foreign += 1
            yield illegible(finding, judgement, "there are too few texts in its script to learn it")
        elif entry.has_baseline or finding.id not in turned:
            if judgement.is_far and not finding.listed:
                yield illegible(finding, judgement)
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


def _link(
    scorer: OutOfFoldScorer,
    written: list[Entry],
    texts: list[str],
    readings: list[str],
    judged: list[Judgement],
    found: list[Finding],
) -> None:
    usual = [own.gap / len(text) for own, text, f in zip(judged, texts, found, strict=True) if text and not f.listed]
    slack = float(np.quantile(usual or [0], 0.9))

    def fit(pairs: list[Pair]) -> list[bool]:
        trials = scorer.judged([replace(written[row], text=written[other].text) for row, other in pairs])
        limits = (min(FITTING_GAP + slack * len(texts[other]), judged[row].gap) for row, other in pairs)
        return [trial.gap < limit for trial, limit in zip(trials, limits, strict=True)]

    link(found, texts, readings, fit)


def _confidences(judged: list[Judgement]) -> np.ndarray:
    return log_odds(np.exp([[judgement.confidence] for judgement in judged]))


def _upside_down(
    context: AuditContext, entries: list[Entry], found: list[Finding], judged: list[Judgement]
) -> set[str]:
    """The items that read so unlike their texts because their image is at fault."""
    rows = zip(entries, found, judged, strict=True)
    # A chain or an edit that explains the reading shows that the line was the right way up.
    explained = {own.cell for own in found if own.chain or (own.listed and own.evidence.get("slip") != "unrelated")}
    suspected = {e.item: e.image for e, own, judgement in rows if judgement.is_far and own.cell not in explained}
    foreign = {entry.item for entry in entries if not is_latin(entry.text or "")}
    suspected = {item: image for item, image in suspected.items() if item not in foreign}
    probabilities = orientation.probabilities(context.store, list(suspected.values()))
    return {item for item, probability in zip(suspected, probabilities, strict=True) if probability >= LISTED}
