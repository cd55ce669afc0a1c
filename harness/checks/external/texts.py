"""An outside model's readings of texts, and how likely each difference from the truth is to be its own error."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import gammaln, logit

from curate.audit.contract import AuditContext
from curate.core.bidi import word_order
from curate.core.records import Record, Region, lines_of, text_of
from curate.core.text import Normalization
from harness.checks.external import OutsideModel, Prediction, confidences
from harness.checks.external.pooling import ModelOutput, Value
from harness.checks.unlabelled import lacking
from harness.learning.calibration import Prior, log_softmax
from harness.stages.heads.extraction import share_out

# Chosen, not fitted. The model's log errors for each character, their fall with confidence, and their log dispersion;
# then the log odds that a wrong text has one error, and two, rather than any number.
PRIOR = Prior([-5, 0.5, 0, 0, -2], precision=[0.5, 2, 2, 0.3, 0.3], low=[-12, 0, -2, -8, -8], high=[0, 4, 3, 8, 8])
# A stated confidence is believed if the more confident half of the readings differ from their texts so many times as
# often as it admits, and yet no more than this share of them do.
UNEXPLAINED, MOST_DIFFERING = 2, 0.2
Said = tuple[str, float | None]
"""A reading and its confidence."""


def text_values(context: AuditContext) -> list[Value]:
    """Every stored text, and every place that lacks one, in the order of the truth."""
    wanted, values = lacking(context, "text"), []
    for record in context.records(regions=context.has_regions):
        stored: dict[str, str | None] = {region.id: text for region, text in lines_of(record.regions or ())}
        if not stored and "text" in record.fields:
            stored[""] = record.fields["text"]
        stored |= {name: None for name in ("", *(r.id for r in record.regions or ())) if (record.id, name) in wanted}
        values += [Value(record.id, region, text) for region, text in stored.items()]
    return values


def text_output(
    context: AuditContext, model: OutsideModel, values: Sequence[Value], conventions: Normalization
) -> ModelOutput:
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for row, value in enumerate(values):
        places[value.item][value.region] = row
    said: dict[int, Said] = {}
    for record in context.records(regions=True) if context.has_regions else map(Record, places):
        if rows := places.get(record.id):
            stored = {region: values[row].given for region, row in rows.items()}
            found = _readings(record, stored, model.predictions.get(record.id))
            said |= {rows[region]: own for region, own in found.items() if region in rows}
    answers = [reading.strip() for reading, _ in said.values()]
    stated = confidences([confidence for _, confidence in said.values()])
    confidence = logit(stated.clip(0.01, 0.999))
    confidence = np.nan_to_num(confidence - (0 if np.isnan(confidence).all() else np.nanmedian(confidence)))
    pairs = [(conventions(own), conventions(values[row].given or "")) for row, own in zip(said, answers, strict=True)]
    errors = Differences.between(pairs, confidence)
    written = np.array([values[row].given is not None for row in said], bool)
    return ModelOutput(
        model.name, np.array(list(said), int), answers, stated, errors, _prior(stated[written], errors[written])
    )


def _prior(stated: np.ndarray, found: "Differences") -> Prior:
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
class Differences:
    """Edits between readings and texts. A model's own are negative binomial, and fall with its confidence."""

    edits: np.ndarray
    lengths: np.ndarray
    confidence: np.ndarray

    @classmethod
    def between(cls, pairs: Sequence[tuple[str, str]], confidence: np.ndarray) -> "Differences":
        edits = np.array([Levenshtein.distance(*pair) for pair in pairs], int)
        return cls(edits, np.array([max(1, *map(len, pair)) for pair in pairs], int), confidence)

    def __getitem__(self, rows: np.ndarray) -> "Differences":
        return Differences(self.edits[rows], self.lengths[rows], self.confidence[rows])

    def right(self, parameters: np.ndarray) -> np.ndarray:
        return self.misread(parameters, 0)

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
