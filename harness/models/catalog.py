"""The models in a store."""

import dataclasses
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func, select

from curate.core.errors import CurateError
from curate.store import Store, now
from curate.store.schema import models, runs, trained_on
from harness.models.files import from_bytes, to_bytes
from harness.models.model import Model

RESERVED = ("pretrained", "tesseract")


@dataclasses.dataclass(frozen=True)
class ModelInfo:
    name: str
    at: str
    version: int
    megabytes: float
    details: dict[str, Any]


def list_models(store: Store) -> list[ModelInfo]:
    """The models in the store, without loading them."""
    query = select(models.c.name, models.c.at, models.c.version, func.length(models.c.data) / 1e6, models.c.details)
    with store.read() as connection:
        return [ModelInfo(*row) for row in connection.execute(query.order_by(models.c.id))]


def load_model(store: Store, name: str) -> Model:
    """A model of the store, ready to read."""
    with store.read() as connection:
        data = connection.scalar(select(models.c.data).where(models.c.id == _existing(connection, name)))
    return from_bytes(data, f"The model {name}")


def add_model(store: Store, name: str, model: Model, *, split_id: int | None = None, replace: bool = False) -> None:
    """Keep a model, with what it was trained on, so that it is never scored on the same."""
    if "name" in model.details:
        model = dataclasses.replace(model, details=model.details | {"name": name})
    data, version = to_bytes(model), store.version()
    if model.details.get("store") == store.setting("identity"):
        version = model.details["version"]
    with store.write() as connection:
        if (old := _displaced(connection, name, replace)) is not None:
            connection.execute(models.delete().where(models.c.id == old))
        row = {"name": name, "at": now(), "split": split_id, "version": version, "details": model.details, "data": data}
        key = connection.scalar(models.insert().returning(models.c.id), row)
        seen = [(kind, value) for kind, values in model.trained_on.items() for value in set(values)]
        if seen:
            connection.execute(trained_on.insert(), [{"model": key, "kind": a, "value": b} for a, b in seen])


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
            raise CurateError(f"There is already a model {name}. Choose another name, or give --replace.")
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
        raise CurateError(f"The model {name} stays for as long as its runs do: {', '.join(used)}.")
