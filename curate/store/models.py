"""Models' files, and what each was trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func, select

from curate.core.errors import CurateError
from curate.store.cells import insert_rows
from curate.store.database import now
from curate.store.schema import models, runs, trained_on
from curate.store.store import Store

RESERVED = ("pretrained", "tesseract")


@dataclass(frozen=True)
class ModelInfo:
    name: str
    at: str
    version: int
    megabytes: float
    details: dict[str, Any]


def list_models(store: Store) -> list[ModelInfo]:
    """The models in the store, without loading them."""
    query = select(models.c.name, models.c.at, models.c.version, func.length(models.c.data) / 1e6, models.c.details)
    return [ModelInfo(*row) for row in store.fetch(query.order_by(models.c.id))]


def model_file(store: Store, name: str) -> bytes:
    with store.read() as connection:
        return connection.execute(select(models.c.data).where(models.c.id == _existing(connection, name))).scalar_one()


def stored_footprint(store: Store, names: Iterable[str]) -> dict[str, list[str]]:
    """All that these models were trained on, by kind."""
    seen: dict[str, list[str]] = {}
    with store.read() as connection:
        own = trained_on.c.model.in_([_existing(connection, name) for name in sorted(names)])
        for kind, value in connection.execute(select(trained_on.c.kind, trained_on.c.value).where(own).distinct()):
            seen.setdefault(kind, []).append(value)
    return seen


def add_model_file(
    store: Store,
    name: str,
    data: bytes,
    details: dict[str, Any],
    footprint: Mapping[str, Iterable[str]],
    *,
    split: int | None,
    version: int,
    replace: bool,
) -> None:
    with store.write() as connection:
        if (old := _displaced(connection, name, replace)) is not None:
            connection.execute(models.delete().where(models.c.id == old))
        row = {"name": name, "at": now(), "split": split, "version": version, "details": details, "data": data}
        key = connection.scalar(models.insert().returning(models.c.id), row)
        seen = [(key, kind, value) for kind, values in footprint.items() for value in set(values)]
        insert_rows(connection, "INSERT INTO trained_on", "(?, ?, ?)", seen)


def delete_model(store: Store, name: str) -> None:
    """Remove a model from the store."""
    with store.write() as connection:
        key = _existing(connection, name)
        _require_unused(connection, key, name)
        connection.execute(models.delete().where(models.c.id == key))


def require_free(store: Store, name: str, replace: bool = False) -> None:
    with store.read() as connection:
        _displaced(connection, name, replace)


def _displaced(connection: Connection, name: str, replace: bool) -> int | None:
    """The model that a new one of this name would take the place of."""
    if not name.strip() or name in RESERVED or ":" in name or Path(name).name != name or not name.isprintable():
        raise CurateError(f"{name!r} cannot name a model. Avoid slashes, colons, `pretrained` and `tesseract`.")
    key = connection.scalar(select(models.c.id).where(models.c.name == name))
    if key is not None:
        if not replace:
            raise CurateError(f"There is already a model {name}. Choose another name, or give `replace=True`.")
        _require_unused(connection, key, name)
    return key


def _existing(connection: Connection, name: str) -> int:
    keys = {row.name: row.id for row in connection.execute(select(models.c.name, models.c.id))}
    if name not in keys:
        known = f"Models: {', '.join(keys)}." if keys else "`curate train NAME` makes one."
        raise CurateError(f"There is no model {name!r} in the store. {known}")
    return keys[name]


def _require_unused(connection: Connection, key: int, name: str) -> None:
    if used := connection.scalars(select(runs.c.name).where(runs.c.model == key)).all():
        raise CurateError(f"The model {name} cannot be deleted or replaced while these runs use it: {', '.join(used)}.")
