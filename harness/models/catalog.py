"""Loading a store's models, and adding to them."""

import dataclasses

from curate.store import Store
from curate.store.models import ModelInfo, add_model_file, delete_model, list_models, model_file
from harness.models.files import from_bytes, to_bytes
from harness.models.model import Model

__all__ = ["ModelInfo", "add_model", "delete_model", "list_models", "load_model"]


def load_model(store: Store, name: str) -> Model:
    """A model of the store, ready to read."""
    return from_bytes(model_file(store, name), f"The model {name}", store.path.absolute())


def add_model(store: Store, name: str, model: Model, *, split_id: int | None = None, replace: bool = False) -> None:
    """Keep a model, with what it was trained on, so that it is never scored on the same."""
    if "name" in model.details:
        model = dataclasses.replace(model, details=model.details | {"name": name})
    data, version = to_bytes(model), store.version()
    if model.details.get("store") == store.setting("identity"):
        version = model.details["version"]
    add_model_file(store, name, data, model.details, model.trained_on, split=split_id, version=version, replace=replace)
