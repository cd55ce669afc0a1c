"""Runs scored against today's truth. The harness is loaded only once a run is asked for."""

from __future__ import annotations

from collections import Counter
from operator import itemgetter
from typing import TYPE_CHECKING

from curate.core.records import Record
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import Store
from curate.store.predictions import predicted_pages

if TYPE_CHECKING:
    from harness.evaluation.diagnosis.digest import Digest


def digest_of(name: str, *, outdated: bool = False) -> Digest:
    from harness.evaluation.diagnosis.digest import digest
    from harness.evaluation.runs.catalog import run_info

    store = app_state().store
    return app_state().remembered((name, run_info(store, name).at), lambda: digest(store, name), outdated=outdated)


def summary_of(name: str, most: int) -> Json:
    """Failures are counted in items, as the grid lists them. Those of a text are counted in words too."""
    from harness.evaluation.diagnosis.failing import TITLES
    from harness.evaluation.metrics.rates import METRICS, percent

    run, store = digest_of(name), app_state().store
    ids: dict[tuple[str, str], list[str]] = {}
    for failure in run.failures:
        ids.setdefault((failure.shown_as, failure.field), []).append(failure.id)
    fields = breakdown_fields(store)
    rows = store.rows(["key", *fields], ids=dict.fromkeys(failure.id for failure in run.failures))
    causes = [
        {"category": category, "title": TITLES.get(category, category), "field": field}
        | {"items": len(set(own)), "words": len(own) if field == "text" else None}
        for (category, field), own in ids.items()
    ]
    return {
        "source": run.info.source,
        "split": run.info.split,
        "part": run.info.part,
        "items": run.items,
        "rates": [
            {"title": METRICS[key].title, "rate": rate, "shown": percent(rate)} for key, rate in run.rates.items()
        ],
        "failures": sorted(causes, key=itemgetter("items"), reverse=True),
        "by": {field: Counter(row[at] for row in rows).most_common(most) for at, field in enumerate(fields, start=1)},
    }


def breakdown_fields(store: Store) -> list[str]:
    return [name for name in (*store.fields("truth"), *store.fields("group")) if name != "text"]


def lines_by_run(record: Record) -> dict[str, dict[str, str]]:
    """What each run that read an item made of each of its lines."""
    read = predicted_pages(app_state().store, record.id) if record.regions else []
    if not read:
        return {}
    from harness.evaluation.diagnosis.lines import predicted_lines
    from harness.stages.encoding import regions_from_json

    return {run: predicted_lines(record.regions or (), text, regions_from_json(own)) for run, text, own in read}
