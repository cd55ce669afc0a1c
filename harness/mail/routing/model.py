"""The mail classifier: from an image or a vector to a country, a calibrated confidence, and accept or reject."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.countries import codes, resolve
from curate.imaging.picture import Picture
from harness.learning.folds import Unit, Units, folds_of, unit_of
from harness.learning.rejection import LEAST_CONFIDENCE, LEAST_FOR_THRESHOLD, require_error_rate, threshold_for
from harness.mail.bayes.classifier import M, Tables, Vocabulary, parse_m
from harness.mail.parsing.choice import TRAINED_FEATURES, Layout
from harness.mail.parsing.gazetteer import NAME
from harness.mail.parsing.grammar import WITHOUT
from harness.mail.parsing.piece import Locator
from harness.mail.routing import combination
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.extraction import evidence_for, evidence_of, extract_evidence
from harness.mail.routing.fitting import Learned, Pieces, labels_of, learn
from harness.mail.routing.layout_training import train_layout
from harness.mail.routing.reasons import why_rejected
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import Reading, Sample, Samples

# With m = k, the hundreds of trigrams would drown the few pieces that most countries have.
DEFAULT_M: M = 2.0
ERROR_RATE = 0.01
TOP = 5
# Where mail is sorted into domestic and foreign: the least share that is domestic, and how much of it has no country.
DOMESTIC, DOMESTIC_WITHOUT_NAME = 0.5, 0.9


@dataclass(frozen=True)
class MailModel:
    learned: Learned = field(default_factory=Learned)
    error_rate: float = ERROR_RATE
    """The share of accepted pieces that may be wrong."""
    home: str | None = None
    full_text: bool = True
    """Whether to transcribe the lines that routing does not need."""
    layout: Layout | Locator = field(default_factory=Layout)

    def configured(
        self, *, home: str | None = None, error_rate: float | None = None, full_text: bool | None = None
    ) -> MailModel:
        """A copy with other settings. None leaves one as it is."""
        if home and not resolve(home).code:
            raise CurateError(
                f"The home country {home!r} does not identify a single country. Give its ISO code, such as US."
            )
        require_error_rate(error_rate)
        return replace(
            self,
            home=resolve(home).code if home else self.home,
            error_rate=error_rate or self.error_rate,
            full_text=self.full_text if full_text is None else full_text,
        )

    @property
    def counts(self) -> dict[str, int]:
        """Each country's training samples, less those that were judged mislabelled."""
        sizes = self.learned.tables.sizes if self.learned.tables else ()
        return {codes()[country]: int(size) for country, size in zip(self.learned.known, sizes, strict=False)}

    @cached_property
    def threshold(self) -> float:
        """The lowest confidence at which the expected error among accepted training pieces is within the rate."""
        confidences = self.learned.confidences
        if len(confidences) < LEAST_FOR_THRESHOLD:
            return max(LEAST_CONFIDENCE, 1 - 10 * self.error_rate)
        return threshold_for(self.error_rate, confidences)

    def read(self, image: np.ndarray, pipeline: Pipeline) -> Reading:
        return self.decide(extract_evidence(image, pipeline, self.full_text, self.layout))

    def read_pictures(self, pictures: Iterable[Picture], pipeline: Pipeline) -> Iterator[Reading]:
        """Like `read`, on every core, and without reading again what an audit or a training run has read."""
        return map(self.decide, evidence_of(pictures, pipeline, full_text=self.full_text, layout=self.layout))

    def read_vector(self, vector: Iterable[str]) -> Reading:
        return self.decide(Evidence.of_vector(vector))

    def terms(self, evidence: Evidence) -> np.ndarray:
        """`combination.TERMS` by countries, unweighted."""
        terms = self.learned.terms(self.learned.encode(evidence))[0]
        if self.home:
            home = codes().index(self.home)
            share = self.learned.priors[home]
            terms[0, home] += max(0, np.log(DOMESTIC / (1 - DOMESTIC) * (1 - share) / share))
            # That no name was read speaks for domestic mail only where one could have been.
            if evidence.found.get("lines") and evidence.features.get("other_alphabet") != "1":
                named = np.expm1(float(terms[1, home])) * (1 - DOMESTIC_WITHOUT_NAME) / (1 - WITHOUT[NAME])
                terms[1, home] = np.log(DOMESTIC_WITHOUT_NAME / WITHOUT[NAME] + named)
            if home not in self.learned.known:
                # Trained on foreign mail alone, Naive Bayes has nothing to hold against the home country.
                terms[4:, home] = 0
        return terms

    def decide(self, evidence: Evidence) -> Reading:
        probabilities = np.exp(combination.log_probabilities(self.terms(evidence), self.learned.weights), dtype=float)
        best = np.argsort(-probabilities, kind="stable")[:TOP]
        reading = evidence.reading()
        reading.country = codes()[best[0]]
        placed = evidence.found.get("block_confidence", 1.0)
        reading.confidence = float(probabilities[best[0]]) * placed
        # On a piece with nothing to read, the prior alone must not carry it.
        reading.rejected = not evidence.found.get("lines", evidence.features) or reading.confidence < self.threshold
        reading.stages["mail"] = evidence.found | {
            "top": [[codes()[country], round(float(probabilities[country]), 6)] for country in best],
            "reader": evidence.reader,
            "bayes": self._bayes_alone(evidence),
        }
        if reading.rejected:
            reading.stages["mail"]["rejection"] = why_rejected(evidence, float(probabilities[best[0]]))
        if self.home:
            reading.stages["mail"]["sort"] = "domestic" if probabilities[codes().index(self.home)] > 0.5 else "foreign"
        return reading

    def _bayes_alone(self, evidence: Evidence) -> str | None:
        if not self.learned.tables:
            return None
        return codes()[self.learned.known[self.learned.bayes_alone(self.learned.encode(evidence)).argmax()]]

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        learned, tables = self.learned, self.learned.tables
        arrays = {"weights": learned.weights, "confidences": learned.confidences}
        if not isinstance(self.layout, Layout):
            raise CurateError("A model with a plugged-in layout cannot be saved. Plug it in after loading the model.")
        if self.layout.weights.any():
            arrays["layout"] = self.layout.weights
        meta = {"error_rate": self.error_rate, "faults": learned.noise_rate}
        if not tables:
            return arrays, meta
        values = dict(zip(learned.names, map(list, tables.vocabulary.numbers), strict=True))
        arrays |= {"counts": tables.counts.astype(np.int32), "sizes": tables.sizes.astype(np.int32)}
        return arrays, meta | {"countries": list(self.counts), "m": tables.m, "values": list(values.items())}

    @classmethod
    def from_state(cls, arrays: Mapping[str, np.ndarray], meta: Mapping[str, Any]) -> MailModel:
        """Raises ValueError or KeyError if the parts do not fit together."""
        learned = Learned(
            weights=arrays["weights"], noise_rate=float(meta["faults"]), confidences=arrays["confidences"]
        )
        if learned.weights.shape != combination.START.shape:
            raise ValueError("the mail model's weights are of the wrong shape")
        if "counts" in arrays:
            known = labels_of(meta["countries"])
            vocabulary = Vocabulary.of(values for _, values in meta["values"])
            counts, sizes = arrays["counts"], arrays["sizes"]
            shape = len(vocabulary.features), len(known) + 1
            if counts.shape != shape or sizes.shape != shape[1:] or min(known.min(), counts.min(initial=0)) < 0:
                raise ValueError("the mail model's counts do not match its countries and features")
            tables = Tables(vocabulary, counts, sizes, parse_m(meta["m"]))
            learned = replace(learned, names=tuple(name for name, _ in meta["values"]), tables=tables, known=known)
        layout = Layout(arrays["layout"]) if "layout" in arrays else Layout()
        if layout.weights.shape != (TRAINED_FEATURES,):
            raise ValueError("the layout's weights are of the wrong shape")
        return cls(learned, layout=layout).configured(error_rate=meta["error_rate"])


def train_mail(
    samples: Samples,
    pipeline: Pipeline,
    seed: int = 0,
    *,
    features: str = "all",
    m: M = DEFAULT_M,
    error_rate: float = ERROR_RATE,
    units: Units | None = None,
) -> MailModel:
    """Train on the samples that have a country, and a picture or a vector. Wrong labels among them do little harm."""
    model = MailModel().configured(error_rate=error_rate)
    m = parse_m(m)
    seen: list[tuple[str, Unit, bool]] = []

    def usable() -> Iterator[Sample]:
        for record, picture in samples():
            if record.fields.get("country") and (picture or record.vector):
                seen.append(
                    (record.fields["country"], unit_of(record, picture, units), not (picture and picture.recipe))
                )
                yield record, picture

    layout = train_layout(samples)
    pieces = Pieces.of(track(evidence_for(usable(), pipeline, layout), "Reading mail"), features)
    if not len(pieces):
        raise CurateError("No training item has both a country and an image or a feature vector.")
    countries, own_units, originals = zip(*seen, strict=True)
    folds, grouped = folds_of(own_units, seed), np.array([unit.grouped for unit in own_units])
    if grouped.mean() > 0.5:
        # A piece with no writer may be anyone's, so it is neither judged nor used to judge.
        folds[~grouped] = -1
    return replace(model, layout=layout, learned=learn(pieces, labels_of(countries), folds, m, np.array(originals)))
