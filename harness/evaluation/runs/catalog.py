"""A store's runs as the harness uses them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import uuid4

from curate.core.errors import CurateError
from curate.store import Store, now
from curate.store.runs import ABSENT, RunRow, add_run, prediction_details, prediction_rows, remove_run, run_rows
from harness.evaluation.runs.data import Run, RunInfo
from harness.evaluation.runs.spool import Readings, Spool, SpooledReading, values_of


def list_runs(store: Store) -> list[RunInfo]:
    """Oldest first."""
    return list(map(_info, run_rows(store)))


def run_info(store: Store, name: str) -> RunInfo:
    return _info(_named(store, name))


def load_run(store: Store, name: str, *, stages: bool = True) -> Run:
    """Without `stages`, the oracles' readings are left out. Boxes and stages are fetched when first asked for."""
    run = _named(store, name)
    rows, key = prediction_rows(store, run.number, stages), run.details.get("key")
    found: dict[str, Readings] = {}
    for oracle, own in groupby(rows, itemgetter(0)):
        spool = Spool(partial(prediction_details, store, run.number, oracle))
        found[oracle] = Readings(spool, f"{key}{oracle}" if key else "")
        found[oracle].update((row[1], SpooledReading(row[2:7], spool, row[1])) for row in own if not row[7])
    return Run(_info(run), [row[1] for row in rows if not row[0]], found.pop("", {}), found)


def keep_run(store: Store, run: Run) -> tuple[Run, str | None]:
    """Save a run. An earlier one of its name is kept too, under the new name that is returned beside it."""
    info, key = replace(run.info, at=now()), getattr(run.readings, "key", "") or uuid4().hex
    details = {"source": info.source, "predicts": info.predicts, "key": key, **info.details}
    row = RunRow(info.name, info.at, info.split, info.part, info.version, details)
    return replace(run, info=info), add_run(store, row, run.ids, partial(_rows, run), run.trained_on)


def delete_run(store: Store, name: str) -> None:
    """Remove a run with its predictions."""
    remove_run(store, _named(store, name).number)


def _named(store: Store, name: str) -> RunRow:
    rows = {row.name: row for row in run_rows(store)}
    if name not in rows:
        known = f"This store has: {', '.join(rows)}." if rows else "`curate eval` makes one."
        raise CurateError(f"There is no run {name!r}. {known}")
    return rows[name]


def _info(row: RunRow) -> RunInfo:
    details = {name: value for name, value in row.details.items() if name != "key"}
    source, predicts = details.pop("source"), details.pop("predicts")
    return RunInfo(row.name, row.at, source, row.split, row.part, row.version, predicts, details)


def _rows(run: Run, keys: Mapping[str, int]) -> Iterator[tuple[Any, ...]]:
    in_order = sorted(keys.items(), key=itemgetter(1))
    for oracle, readings in {"": run.readings, **run.oracles}.items():
        for item, key in in_order:
            values = values_of(readings[item]) if item in readings else (None, None, None, None, False, ABSENT)
            yield oracle, key, *values
