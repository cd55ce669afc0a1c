"""A model's readings of the items to be scored, and its readings with oracles."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.store import Store
from harness.evaluation.diagnosis.stages import STAGES
from harness.evaluation.runs.data import Run, Truth, predicted_fields
from harness.evaluation.runs.spool import Readings, values_of
from harness.mail.routing.failures import true_block
from harness.models import Model, find_model, kind_of, list_models, plug_in, read_pictures
from harness.models.plugins import trained_model
from harness.stages.function import ReadFunction, name_of
from harness.stages.protocols import InputKind, Reader


def model_for(
    store: Store, model: str | Reader | ReadFunction, kind: InputKind | None, stages: Mapping[str, str]
) -> tuple[Model, list[Model]]:
    """The model to run, and every trained one that has a part in it."""
    names = [name for name in (model, *stages.values()) if isinstance(name, str)]
    own = [name for name in names if name not in ("pretrained", "tesseract") and ":" not in name]
    trained = [trained_model(name, lambda: store) for name in own]
    if isinstance(model, Model):
        return model.for_kind(kind or model.kind), [model]
    if not kind and model not in own:
        kind = kind_of(store, [row[0] for row in store.rows(["id"])][:: max(1, store.count() // 500)])
    if not isinstance(model, str):
        return plug_in(model, kind or "page"), trained
    found = find_model(model, lambda: store, kind=kind, stages=stages)
    assert isinstance(found, Model)
    # The user's own object may be a model of ours.
    plugged = found.trained_on and not set(names) <= {*own, "pretrained", "tesseract"}
    return found, [*trained, found] if plugged else trained


def describe(store: Store, model: str | Reader | ReadFunction, stages: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    """A run's source, and which of the store's models it is, if any."""
    name = model if isinstance(model, str) else getattr(model, "details", {}).get("name", name_of(model))
    source = ", ".join([Path(name).name, *(f"{stage} from {Path(other).name}" for stage, other in stages.items())])
    stored = isinstance(model, str) and any(info.name == model for info in list_models(store))
    return source, {"model": model} if stored else {"untrained": True}


def read_items(store: Store, model: Model, truth: Truth, run: Run, *, oracles: bool) -> None:
    """Fill in the run's readings."""
    if model.mail:
        model = replace(model, mail=model.mail.configured(full_text=bool({"text", "regions"} & set(truth.known()))))
    images = {item: image for item, image in store.rows(["id", "image"], ids=truth.ids) if image}
    readings = Readings()
    found = track(read_pictures(model, store.pictures(images.values())), "Reading", len(images))
    for item, reading in zip(images, found, strict=True):
        readings.keep(item, values_of(reading))
    if model.mail:
        for record in store.records(ids=[item for item in truth.ids if item not in images], regions=False):
            if record.vector:
                readings.keep(record.id, values_of(model.mail.read_vector(record.vector)))
    if not readings:
        raise CurateError("None of these items has an image for the model to read. Score `predictions=` instead.")
    run.readings, run.info.predicts = readings, predicted_fields(readings.values())
    if model.mail and not model.mail.full_text:
        # It read only the lines that routing needed, which is no transcription to hold against a later truth.
        run.info.predicts = [name for name in run.info.predicts if name in ("country", "label")]
    if not oracles:
        run.info.details["unavailable"] = dict.fromkeys(STAGES, "oracles were turned off")
    elif boxed := {item: image for item, image in images.items() if truth.regions.get(item)}:
        _add_oracles(store, model, truth, boxed, run)
    else:
        run.info.details["unavailable"] = dict.fromkeys(STAGES, "the truth has no boxes")


def _add_oracles(store: Store, model: Model, truth: Truth, images: Mapping[str, str], run: Run) -> None:
    from harness.evaluation.diagnosis.oracles import read_with_oracles, unavailable

    picture = store.picture(next(iter(images.values())))
    missing = run.info.details["unavailable"] = unavailable(model, picture, map(truth.regions.__getitem__, images))
    stages = [stage for stage in STAGES if stage not in missing]
    if whole := [item for item in images if run.readings[item].stages.get("mail", {}).get("blocks")]:
        if any(true_block(truth.regions[item]) for item in whole):
            stages.insert(0, "layout")
        else:
            missing["layout"] = "the truth has no destination block"
    if stages:
        pages = map(truth.regions.__getitem__, images)
        pieces = zip(store.pictures(images.values()), pages, map(run.readings.__getitem__, images), strict=True)
        found = track(read_with_oracles(model, stages, truth.normalization, pieces), "Oracles", len(images))
        oracles: dict[str, Readings] = {}
        for item, readings in zip(images, found, strict=True):
            for name, reading in readings.items():
                if name not in oracles:
                    oracles[name] = Readings()
                    # An item with no boxes keeps the run's own reading.
                    oracles[name].update(run.readings)
                oracles[name].keep(item, values_of(reading))
        run.oracles = oracles
        if turned := sum(bool(run.readings[item].stages.get("mail", {}).get("turns")) for item in images):
            note = (
                f"The oracles' gains are understated: on rotated pieces, only the layout oracle applies ({turned:,})."
            )
            run.info.details.setdefault("notes", []).append(note)
