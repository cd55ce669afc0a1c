"""Runs scored against today's truth. The harness is loaded only once a run is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from curate.review.api.shapes import Json
from curate.review.api.state import app_state

if TYPE_CHECKING:
    from harness.evaluation.diagnosis.digest import Digest


def digest_of(name: str, *, outdated: bool = False) -> Digest:
    from harness.evaluation.diagnosis.digest import digest
    from harness.evaluation.runs.catalog import run_info

    store = app_state().store
    return app_state().remembered((name, run_info(store, name).at), lambda: digest(store, name), outdated=outdated)


def summary_of(name: str) -> Json:
    from harness.evaluation.diagnosis.failing import TITLES
    from harness.evaluation.metrics.rates import METRICS, percent

    run = digest_of(name)
    items: dict[tuple[str, str], set[str]] = {}
    for failure in run.failures:
        items.setdefault((failure.shown_as, failure.field), set()).add(failure.id)
    return {
        "source": run.info.source,
        "split": run.info.split,
        "part": run.info.part,
        "items": run.items,
        "rates": [
            {"title": METRICS[key].title, "rate": rate, "shown": percent(rate)} for key, rate in run.rates.items()
        ],
        "failures": [
            {"category": category, "title": TITLES.get(category, category), "field": field, "items": len(ids)}
            for (category, field), ids in sorted(items.items(), key=lambda entry: -len(entry[1]))
        ],
    }
