"""What runs predicted for single items."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from curate.core.records import TRUTH_FIELDS
from curate.store.cells import among
from curate.store.schema import items, predictions, runs
from curate.store.store import Store


@dataclass(frozen=True)
class Prediction:
    run: str
    values: dict[str, str]
    confidence: float | None
    rejected: bool


def predictions_of(store: Store, item_id: str) -> list[Prediction]:
    """What each run made of an item, the latest run first."""
    said = [predictions.c[name] for name in ("country", "label", "text")]
    query = select(runs.c.name, predictions.c.confidence, predictions.c.rejected, *said)
    query = query.select_from(predictions.join(runs).join(items))
    query = query.where(items.c.id == item_id, predictions.c.oracle == "").order_by(runs.c.id.desc())
    return [
        Prediction(run, {c.name: v for c, v in zip(said, values, strict=True) if v is not None}, confidence, rejected)
        for run, confidence, rejected, *values in store.fetch(query)
    ]


def predicted_by(store: Store, run: str, field: str, ids: Iterable[str]) -> dict[str, str | None]:
    """One run's value of a field for each of these items that it read."""
    if field not in TRUTH_FIELDS:
        return {}
    query = select(items.c.id, predictions.c[field]).select_from(predictions.join(runs).join(items))
    query = query.where(runs.c.name == run, predictions.c.oracle == "", among(items.c.id, ids))
    return dict(store.fetch(query))


def predicted_pages(store: Store, item_id: str) -> list[tuple[str, str, list[Any]]]:
    """The name, the text and the regions as JSON values, of each run that read an item's text. The latest first."""
    query = select(runs.c.name, predictions.c.text, predictions.c.details).select_from(
        predictions.join(runs).join(items)
    )
    query = query.where(items.c.id == item_id, predictions.c.oracle == "", predictions.c.text.is_not(None))
    rows = store.fetch(query.order_by(runs.c.id.desc()))
    return [(run, text, (details or {}).get("regions", [])) for run, text, details in rows]
