"""Runs in the store. A run keeps what was predicted and never a score, so today's truth can score it again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count, groupby
from operator import itemgetter
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, select

from curate.core.errors import CurateError
from curate.parallel import batched
from curate.store import Store, now, schema
from curate.store.cells import item_keys
from curate.store.connection import read_setting, write_setting
from harness.evaluation.runs.data import Run, RunInfo
from harness.evaluation.runs.spool import Readings, Spool, SpooledReading, values_of

FINAL_USES = "final_uses"
"""A setting, so that deleting a run does not make the test part look fresh again."""
ABSENT = '{"absent":true}'


def list_runs(store: Store) -> list[RunInfo]:
    """Oldest first."""
    runs, splits = schema.runs, schema.splits
    query = select(runs, splits.c.name.label("split_name")).outerjoin_from(runs, splits).order_by(runs.c.id)
    with store.read() as connection:
        rows = connection.execute(query).all()
    infos = []
    for row in rows:
        details = dict(row.details)
        source, predicts = details.pop("source"), details.pop("predicts")
        details.pop("key", None)
        infos.append(RunInfo(row.name, row.at, source, row.split_name, row.part, row.version, predicts, details))
    return infos


def run_info(store: Store, name: str) -> RunInfo:
    infos = {info.name: info for info in list_runs(store)}
    if name not in infos:
        known = f"This store has: {', '.join(infos)}." if infos else "`curate eval` makes one."
        raise CurateError(f"There is no run {name!r}. {known}")
    return infos[name]


def load_run(store: Store, name: str, *, stages: bool = True) -> Run:
    """Without `stages`, the oracles' readings are left out. Boxes and stages are fetched when first asked for."""
    info, runs = run_info(store, name), schema.runs
    query = f"""SELECT oracle, items.id, text, country, label, confidence, rejected,
        CASE WHEN coalesce(text, country, label) IS NULL THEN details = ? END
        FROM predictions JOIN items ON items.key = item
        WHERE run = ? {"" if stages else "AND oracle = ''"} ORDER BY oracle, item"""
    with store.read() as connection:
        number, details = connection.execute(select(runs.c.id, runs.c.details).where(runs.c.name == name)).one()
        with connection.exec_driver_sql(query, (ABSENT, number)) as result:
            rows = result.cursor.fetchall()
    found: dict[str, Readings] = {}
    for oracle, own in groupby(rows, itemgetter(0)):
        spool = Spool(partial(_details, store, number, oracle))
        found[oracle] = Readings(spool, f"{details['key']}{oracle}" if details.get("key") else "")
        found[oracle].update((row[1], SpooledReading(row[2:7], spool, row[1])) for row in own if not row[7])
    return Run(info, [row[1] for row in rows if not row[0]], found.pop("", {}), found)


def _details(store: Store, number: int, oracle: str) -> Iterator[tuple[str, str]]:
    query = """SELECT item, items.id, details FROM predictions JOIN items ON items.key = item
        WHERE run = ? AND oracle = ? AND item > ? AND details IS NOT NULL ORDER BY item LIMIT 1000"""
    last = -1
    while True:
        with store.read() as connection:
            rows = connection.exec_driver_sql(query, (number, oracle, last)).all()
        if not rows:
            return
        last = rows[-1][0]
        yield from ((item, details) for _, item, details in rows)


def keep_run(store: Store, run: Run) -> tuple[Run, str | None]:
    """Save a run. An earlier one of its name is kept too, under the new name that is returned beside it."""
    info, runs = replace(run.info, at=now()), schema.runs
    key = getattr(run.readings, "key", "") or uuid4().hex
    with store.write() as connection:
        taken = set(connection.scalars(select(runs.c.name)))
        earlier = free_name(info.name, taken) if info.name in taken else None
        if earlier:
            connection.execute(runs.update().where(runs.c.name == info.name).values(name=earlier))
        row = {
            "name": info.name,
            "at": info.at,
            "model": _id(connection, schema.models, info.details.get("model")),
            "split": _id(connection, schema.splits, info.split),
            "part": info.part,
            "version": info.version,
            "details": {"source": info.source, "predicts": info.predicts, "key": key, **info.details},
        }
        number = connection.execute(runs.insert().values(row).returning(runs.c.id)).scalar_one()
        for batch in batched(_rows(run, number, item_keys(connection, run.ids)), 1000):
            connection.exec_driver_sql(
                "INSERT INTO predictions (run, oracle, item, text, country, label, confidence, rejected, details) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                batch,
            )
        if info.details.get("final"):
            count_final_use(connection, info.split)
    return replace(run, info=info), earlier


def delete_run(store: Store, name: str) -> None:
    """Remove a run with its predictions."""
    run_info(store, name)
    with store.write() as connection:
        connection.execute(schema.runs.delete().where(schema.runs.c.name == name))


def count_final_use(connection: Connection, split: str | None) -> None:
    uses = read_setting(connection, FINAL_USES, {})
    write_setting(connection, FINAL_USES, uses | {split: uses.get(split, 0) + 1})


def free_name(name: str, taken: set[str]) -> str:
    return next(candidate for number in count(1) if (candidate := f"{name}.{number}") not in taken)


def _id(connection: Connection, table: Any, name: str | None) -> int | None:
    return connection.scalar(select(table.c.id).where(table.c.name == name))


def _rows(run: Run, number: int, keys: Mapping[str, int]) -> Iterator[tuple[Any, ...]]:
    in_order = sorted(keys.items(), key=itemgetter(1))
    for oracle, readings in {"": run.readings, **run.oracles}.items():
        for item, key in in_order:
            values = values_of(readings[item]) if item in readings else (None, None, None, None, False, ABSENT)
            yield number, oracle, key, *values
