"""Wrong and missing texts, as judged by the user's own model. Only its readings and their confidences are known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import gammaln, logit

from curate.audit.contract import LISTED, AuditContext, Finding
from curate.core.bidi import word_order
from curate.core.records import Record, Region, lines_of, text_of
from harness.checks.external import Prediction, confidences, note_unjudged
from harness.checks.texts.calibration import CEILING
from harness.checks.texts.chains import Pair, link
from harness.checks.texts.entries import conventions_of
from harness.checks.texts.error_model import error_between
from harness.checks.texts.wording import mended, reason_for
from harness.checks.unlabelled import lacking
from harness.learning.calibration import Prior, log_softmax
from harness.learning.label_noise import fit_label_noise, probability_wrong
from harness.stages.neural.extraction import share_out

# Chosen, not fitted. The model's log errors for each character, their fall with confidence, and their log dispersion;
# then the log odds that a wrong text has one error, and two, rather than any number.
PRIOR = Prior([-5, 0.5, 0, 0, -2], precision=[0.5, 2, 2, 0.3, 0.3], low=[-12, 0, -2, -8, -8], high=[0, 4, 3, 8, 8])
# A stated confidence is believed if the more confident half of the readings differ from their texts so many times as
# often as it admits, and yet no more than this share of them do.
UNEXPLAINED, MOST_DIFFERING = 2, 0.2
# Shifted rows can make most of a file wrong.
HIGHEST_RATE = 0.73
Said = tuple[str, float | None]
"""A reading and its confidence."""


def find(context: AuditContext) -> Iterator[Finding]:
    wanted = lacking(context, "text")
    found, said, silent = [], [], 0
    for record in context.records(regions=context.has_regions):
        stored: dict[str, str | None] = {region.id: text for region, text in lines_of(record.regions or ())}
        if not stored and "text" in record.fields:
            stored[""] = record.fields["text"]
        stored |= {name: None for name in ("", *(r.id for r in record.regions or ())) if (record.id, name) in wanted}
        readings = _readings(record, stored, context.predictions.get(record.id))
        for region, text in stored.items():
            if region not in readings:
                silent += text is not None
            else:
                found.append(
                    Finding(record.id, "missing" if text is None else "wrong", 0, "", "text", text or "", "", region)
                )
                said.append(readings[region])
    note_unjudged(context, "text", silent)
    if found:
        yield from _scored(context, found, said)


def _scored(context: AuditContext, found: list[Finding], said: list[Said]) -> list[Finding]:
    conventions, capitals = conventions_of(context, [finding.given for finding in found])
    texts, readings = [conventions(own.given) for own in found], [conventions(reading) for reading, _ in said]
    stated = confidences([confidence for _, confidence in said])
    confidence = logit(stated.clip(0.01, 0.999))
    confidence = np.nan_to_num(confidence - (0 if np.isnan(confidence).all() else np.nanmedian(confidence)))
    written = [row for row, finding in enumerate(found) if finding.kind == "wrong"]

    def measured(pairs: list[Pair]) -> _Differences:
        edits = [Levenshtein.distance(readings[row], texts[other]) for row, other in pairs]
        lengths = [max(len(readings[row]), len(texts[other]), 1) for row, other in pairs]
        return _Differences(np.array(edits, int), np.array(lengths), confidence[[row for row, _ in pairs]])

    judged, every = (measured([(row, row) for row in rows]) for rows in (written, range(len(found))))
    fitted = fit_label_noise(judged.likelihoods, _prior(stated[written], judged), HIGHEST_RATE)
    for finding, text, reading, (raw, _), wrong, right in zip(
        found, texts, readings, said, every.wrong(*fitted), every.misread(fitted[0], 0), strict=True
    ):
        if finding.kind == "missing":
            finding.score, finding.suggested = float(right), raw.strip()
            finding.reason = f"no text is given; {reason_for('', reading, 'your model reads')}"
        elif text == reading:
            finding.score, finding.listed, finding.reason = float(wrong), False, "your model agrees"
        else:
            finding.score, finding.listed = float(wrong), bool(wrong >= LISTED)
            finding.suggested = mended(finding.given, reading, conventions, capitals)
            finding.evidence = {"slip": error_between(reading, text)[0].name.lower()}
            finding.reason = reason_for(text, reading, "your model reads")
    link(
        [found[row] for row in written],
        [texts[row] for row in written],
        [readings[row] for row in written],
        lambda pairs: (measured([(written[a], written[b]) for a, b in pairs]).wrong(*fitted) < LISTED).tolist(),
    )
    return found


def _prior(stated: np.ndarray, found: "_Differences") -> Prior:
    """A small error in the text looks just like one in the reading. Only a stated confidence tells them apart."""
    mean, precision, low, high = PRIOR.columns()
    confident = ~np.isnan(stated) & (found.confidence >= 0)
    differing = np.count_nonzero(found.edits[confident])
    if UNEXPLAINED * (1 - stated[confident]).sum() < differing <= MOST_DIFFERING * confident.sum():
        mean[0] = np.log(np.nanmedian(-np.log(stated.clip(0.01, 0.9999)) / found.lengths))
    else:
        low[3:] = high[3:] = mean[3], low[4]
    return Prior(mean, precision, low, high)


@dataclass(frozen=True)
class _Differences:
    """Edits between readings and texts. A model's own are negative binomial, and fall with its confidence."""

    edits: np.ndarray
    lengths: np.ndarray
    confidence: np.ndarray

    def wrong(self, parameters: np.ndarray, rate: float) -> np.ndarray:
        return CEILING * probability_wrong(*self.likelihoods(parameters), rate)

    def misread(self, parameters: np.ndarray, edits: np.ndarray | int) -> np.ndarray:
        """The probability that the model makes just so many errors."""
        mean, shape = self.lengths * np.exp(parameters[0] - parameters[1] * self.confidence), np.exp(parameters[2])
        ways = gammaln(edits + shape) - gammaln(shape) - gammaln(np.add(edits, 1))
        return np.exp(ways - shape * np.log1p(mean / shape) - edits * np.log1p(shape / mean))

    def likelihoods(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        one, two, any_number = np.exp(log_softmax(np.append(parameters[3:], 0)))
        after_one, after_two = (self.misread(parameters, np.maximum(self.edits - own, 0)) for own in (1, 2))
        if_wrong = one * after_one + two * after_two * (self.edits > 1) + any_number / self.lengths
        return self.misread(parameters, self.edits), np.where(self.edits > 0, if_wrong, 0)


def _readings(record: Record, stored: dict[str, str | None], prediction: Prediction | None) -> dict[str, Said]:
    """The model's reading of each of these regions: by its name, else by its place, else as a share of the whole."""
    if prediction is None or prediction.reading.rejected:
        return {}
    reading, regions = prediction.reading, [region for region in record.regions or () if region.id in stored]
    whole = reading.text or text_of(Record(regions=reading.regions))
    if "" in stored:
        return {"": (whole, reading.confidence)} if whole else {}
    if prediction.named:
        return {name: (own.text, own.confidence) for name, own in prediction.named.items() if own.text}
    pieces = [(region, text) for region, text in lines_of(reading.regions) if region.polygon and text]
    if pieces and all(region.polygon for region in regions):
        return _by_place(regions, pieces)
    known = {name: text for name, text in stored.items() if text}
    if not (whole and whole.strip() and known):
        return {}
    shares = share_out([line for line in whole.splitlines() if line.strip()], list(known.values()))
    return {name: (share, reading.confidence) for name, share in zip(known, shares, strict=True) if share}


def _by_place(regions: list[Region], pieces: list[tuple[Region, str]]) -> dict[str, Said]:
    """A region that the model's lines do not fill, or overrun, tells of its detector and not of the text."""
    import shapely

    def shape(region: Region) -> shapely.Geometry:
        return shapely.MultiPoint(region.polygon).convex_hull

    shapes, held = [shape(region) for region in regions], defaultdict(list)
    for piece, text in pieces if regions else ():
        shared = shapely.area(shapely.intersection(shapes, own := shape(piece)))
        if shared.max() > own.area / 3:
            held[int(shared.argmax())].append((own.bounds[0], own.bounds[2], text, piece.confidence))
    found: dict[str, Said] = {}
    for at, parts in held.items():
        lefts, rights, texts, stated = zip(*sorted(parts, key=lambda part: part[0]), strict=True)
        left, top, right, bottom = shapes[at].bounds
        if max(abs(lefts[0] - left), abs(max(rights) - right)) < bottom - top:
            found[regions[at].id] = (
                " ".join(texts[part] for part in word_order(texts)),
                None if None in stated else min(stated),
            )
    return found
