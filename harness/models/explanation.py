"""Why a piece goes where it goes: each feature's value, and its weight for the leading countries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from curate.core.errors import CurateError
from curate.countries import codes
from harness.mail.bayes.features import DESCRIPTIONS
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.extraction import evidence_for
from harness.mail.routing.model import MailModel
from harness.mail.routing.reasons import reason_for

if TYPE_CHECKING:
    from curate.store import Store

LEADING = 3


@dataclass(frozen=True)
class Weight:
    name: str
    description: str
    value: str | None
    weights: list[float] | None
    """For each of the countries, in nats. None where this has no say: missing, unseen or not in the model."""


@dataclass(frozen=True)
class Explanation:
    country: str
    confidence: float
    rejected: bool
    reason: str
    countries: list[str]
    """The leading ones, and then the given one if it is not among them."""
    chances: list[float]
    terms: list[Weight]
    """What adds up to each country's log odds, already weighted."""
    features: list[Weight]
    """Naive Bayes's log of P(value | country) over P(value)."""
    text: str | None
    stages: dict[str, Any]
    """On a whole piece, `mail` has the `blocks`, the chosen one first."""
    rejection: str = ""
    """Why it is rejected, if it is."""


@dataclass(frozen=True)
class ItemExplanation:
    id: str
    given: str
    model: str
    seen: str
    """Why the model's opinion is not independent of this item, if it is not."""
    explanation: Explanation


def explain(model: MailModel, evidence: Evidence, given: str | None = None) -> Explanation:
    reading = model.decide(evidence)
    assert reading.country and reading.confidence is not None
    countries = [code for code, _ in reading.stages["mail"]["top"][:LEADING]]
    countries += [given] if given and given not in countries else []
    shown = [codes().index(code) for code in countries]
    weighted = model.terms(evidence) * model.learned.weights[:, None]
    odds = weighted.sum(0)
    probabilities = np.exp(odds - np.logaddexp.reduce(odds))[shown]
    found = evidence.found
    place = next((place for place in found.get("places", ()) if place["country"] == reading.country), None)
    rows = [
        ("prior", "share of mail", None, weighted[0]),
        ("name", "country name", found.get("name"), weighted[1]),
        ("place", "city or state", place, weighted[2]),
        ("code", "postal code", found.get("code"), weighted[3]),
        ("bayes", "Naive Bayes", None, weighted[4:].sum(0)),
    ]
    terms = [
        Weight(name, description, part and part["read"], own[shown].tolist() if own.any() else None)
        for name, description, part, own in rows
    ]
    return Explanation(
        reading.country,
        reading.confidence,
        reading.rejected,
        reason_for(evidence, reading.country)[0],
        countries,
        probabilities.tolist(),
        terms,
        _features(model, evidence, shown),
        reading.text,
        {name: reading.stages[name] for name in ("parse", "mail") if name in reading.stages},
        reading.stages["mail"].get("rejection", ""),
    )


def explain_item(store: Store, item_id: str, model: str | None = None) -> ItemExplanation:
    """Why a piece is routed where it is. `model` defaults to the newest that knows countries, else `pretrained`."""
    from curate.splits import already_seen
    from harness.models import list_models, load_model, pretrained_model

    record = store.record(item_id)
    if not (record.image or record.vector):
        raise CurateError(f"{item_id} has neither an image nor a feature vector, so there is nothing to explain.")
    model = model or next((info.name for info in reversed(list_models(store)) if "mail" in info.details), "pretrained")
    loaded = pretrained_model("address") if model == "pretrained" else load_model(store, model)
    if not loaded.mail:
        raise CurateError(f"The model {model} was not trained on countries.")
    picture = store.picture(record.image) if record.image else None
    evidence = next(evidence_for([(record, picture)], loaded.pipeline, loaded.mail.layout))
    seen = "" if model == "pretrained" else already_seen(store, model, [item_id]).get(item_id, "")
    given = record.fields.get("country")
    return ItemExplanation(item_id, given or record.typed_country, model, seen, explain(loaded.mail, evidence, given))


def _features(model: MailModel, evidence: Evidence, shown: list[int]) -> list[Weight]:
    learned = model.learned
    weights = {}
    if learned.tables:
        for name, number in zip(learned.names, learned.encode(evidence).coded[0], strict=True):
            logs = learned.tables.logs[number]
            if logs.any():
                usual = np.logaddexp.reduce(logs + learned.tables.log_priors)
                weights[name] = (logs[learned.columns[shown]] - usual).tolist()
    names = learned.names or [name for name in (*DESCRIPTIONS, *evidence.features) if name in evidence.features]
    return [
        Weight(name, DESCRIPTIONS.get(name, name), evidence.features.get(name), weights.get(name))
        for name in dict.fromkeys(names)
    ]
