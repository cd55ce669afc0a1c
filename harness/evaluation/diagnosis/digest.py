"""A run at a glance: its main rates and its failures, from one scoring against today's truth."""

from dataclasses import dataclass

from curate.store import Store
from harness.evaluation.diagnosis.failing import Failed, failed
from harness.evaluation.metrics.scoring import score_today
from harness.evaluation.runs.data import RunInfo
from harness.evaluation.runs.stored import archive_of


@dataclass(frozen=True)
class Digest:
    info: RunInfo
    items: int
    rates: dict[str, float | None]
    failures: list[Failed]


def digest(store: Store, name: str) -> Digest:
    archive = archive_of(store)
    run = archive.run(name, stages=False)
    scoring = score_today(archive, run)
    return Digest(run.info, len(scoring.truth.ids), scoring.headlines, failed(scoring))
