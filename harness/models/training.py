"""`train`: fitting whatever the truth in a store calls for."""

import platform
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from typing import Any

from curate import splits, views
from curate.core.cache_keys import library_versions
from curate.core.errors import CurateError
from curate.core.records import lines_of, text_of
from curate.store import Store
from curate.store.models import require_free
from curate.store.views import view_rows
from harness.learning.folds import Unit
from harness.learning.rejection import require_error_rate
from harness.models.catalog import add_model
from harness.models.kinds import guess_kind
from harness.models.model import KINDS, Model
from harness.stages.backbones.protocol import Backbone
from harness.stages.heads.choice import LOOKED_AT, backbone_for
from harness.stages.heads.fitting import EFFORTS, Effort
from harness.stages.neural import pipeline_for, pretrained
from harness.stages.neural.training import train_recognizer
from harness.stages.protocols import InputKind, Sample

PIPELINES = ("neural", "classic")
KIND_SAMPLE = 15


def train(
    store: Store,
    name: str,
    split: str | None = None,
    fold: int | None = None,
    pipeline: str = "neural",
    *,
    seed: int = 0,
    kind: InputKind | None = None,
    effort: str | Effort = "normal",
    fine_tune: bool = False,
    classifier: str | None = None,
    window: tuple[int, int] | None = None,
    mail: Mapping[str, Any] | None = None,
    error_rate: float | None = None,
    replace: bool = False,
) -> Model:
    """Train on a split's `train` part and its views, or on every item if the store has no split, and keep the model.

    Texts train the recognizer, labels the image classifier, and countries the country model, which takes `mail` as
    its options. With no texts the neural recognizer stays as it was pretrained. `error_rate` is as for
    `Model.with_error_rate`, and is kept with the model. `fine_tune` trains the whole handwriting network, and needs
    PyTorch.
    """
    _require_choice("pipeline", pipeline, PIPELINES)
    _require_choice("kind of input", kind or KINDS[0], KINDS)
    if isinstance(effort, str):
        _require_choice("effort", effort, tuple(EFFORTS))
    elif pipeline == "classic":
        raise CurateError(f"The classic pipeline takes an effort by name: {', '.join(EFFORTS)}.")
    if window and pipeline != "classic":
        raise CurateError("Only the classic pipeline has a sliding window. Add `pipeline='classic'`.")
    if fine_tune and pipeline != "neural":
        raise CurateError("Only the neural pipeline has a network to fine-tune. Leave out `fine_tune=True`.")
    require_error_rate(error_rate)
    require_free(store, name, replace)
    truth_version = store.version()
    selection = splits.select(store, split, "train", fold)
    seen = splits.footprint(store, selection)
    truth = count_truth(store, selection.ids)
    if not (truth.keys() & {"text", "label", "country"} or (pipeline == "classic" and truth["regions"])):
        where = f"the train part of {selection.split}" if selection.split else "the store"
        raise CurateError(
            f"There is nothing to learn: no item in {where} has an image with a text, a label or a known country. "
            "Excluded items do not count."
        )
    if mail and not truth["country"]:
        raise CurateError(
            "No training item has a country, so options for mail, such as `features=` and `m=`, do not apply."
        )
    if fine_tune and not truth["text"]:
        raise CurateError("No training item has a text to fine-tune the network on. Leave out `fine_tune=True`.")
    kind = kind or kind_of(store, selection.ids, truth)

    every = splits.units(store, selection.by, search=False)
    at = every.positions(selection.ids)
    columns = (column[at].tolist() for column in (every.unit, every.piece, every.grouped))
    units = dict(zip(selection.ids, map(Unit, *columns), strict=True))

    def samples() -> Iterator[Sample]:
        return views.samples(store, selection)

    details: dict[str, Any] = {
        "name": name,
        "kind": kind,
        "pipeline": pipeline,
        "split": selection.split,
        "fold": selection.fold,
        "store": store.setting("identity"),
        "version": truth_version,
        "seed": seed,
        "items": len(selection.ids),
        "unplaced": selection.unplaced,
        "truth": {field: truth[field] for field in ("text", "label", "country") if truth[field]},
        "libraries": {"python": platform.python_version(), **library_versions()},
    }
    learner = {"learner": classifier} if classifier else {}
    reads_text = bool(truth["text"] or truth["country"] or not truth["label"])
    stages = pretrained(kind)
    if pipeline == "classic" and reads_text:
        from harness.stages.classic import train_classic

        options: dict[str, Any] = learner | ({"window": window} if window else {})
        options["effort"] = effort
        stages = train_classic(samples, seed, kind=kind, normalization=store.normalization(), units=units, **options)
        details["classic"] = stages.left_out
    elif truth["text"]:
        recognizer, outcome = train_recognizer(
            samples,
            seed,
            kind=kind,
            normalization=store.normalization(),
            units=units,
            effort=EFFORTS[effort] if isinstance(effort, str) else effort,
            total=truth["text"] + sum(1 for _ in view_rows(store, selection.ids, [selection.split_id])),
            backbone=None if fine_tune else backbone_of(store, selection.ids, kind),
            fine_tune=fine_tune,
        )
        if outcome.held_back_by == "unit":
            outcome.held_back_by = selection.by[0] if selection.by else "item"
        stages, details["recognizer"] = pipeline_for(kind, recognizer), asdict(outcome)

    labeller = router = None
    if truth["label"]:
        from harness.stages.classifier import train_classifier

        labeller = train_classifier(samples, seed, learner=classifier or "kernel", units=units)
        details["classifier"] = {"labels": len(labeller.labels), "distrusted": labeller.distrusted}
    if truth["country"]:
        from harness.mail import train_mail

        router = train_mail(samples, stages, seed, units=units, **(mail or {}))
        details["mail"] = {"countries": len(router.counts)}

    model = Model(
        kind,
        stages,
        labeller,
        router,
        reads_text=reads_text,
        details=details,
        trained_on=seen,
        origin=store.path.absolute(),
    )
    model = model.with_error_rate(error_rate)
    if error_rate:
        details["rejection"] = {"error_rate": error_rate, "threshold": model.threshold}
    add_model(store, name, model, split_id=selection.split_id, replace=replace)
    return model


def count_truth(store: Store, ids: list[str] | None = None) -> Counter[str]:
    """How many items have a `text`, `label` or `country` to learn from; `regions`; and `lines`, more than one."""
    counts: Counter[str] = Counter()
    for record in store.records(ids=ids):
        text = (text_of(record) or "").strip()
        has = {
            "text": record.image and text,
            "label": record.image and record.fields.get("label"),
            "country": (record.image or record.vector) and record.fields.get("country"),
            "regions": record.image and record.regions,
            "lines": "\n" in text or len(lines_of(record.regions or ())) > 1,
        }
        counts.update(name for name, value in has.items() if value)
    return counts


def kind_of(store: Store, ids: list[str] | None = None, truth: Counter[str] | None = None) -> InputKind:
    """What these items' images are, going by their truth, and by a sample of them where that does not say."""
    truth = truth or count_truth(store, ids)
    if truth["country"]:
        return "address"
    if truth["lines"] > truth["text"] / 10:
        return "page"
    if truth["label"] and not truth["text"]:
        return "character"
    images = [image for (image,) in store.rows(["image"], ids=ids) if image]
    sample = store.pictures(images[:: max(1, len(images) // KIND_SAMPLE)])
    votes = Counter(guess_kind(picture.gray()) for picture in sample)
    return "line" if votes["line"] + votes["character"] > votes["address"] + votes["page"] else "page"


def backbone_of(store: Store, ids: list[str], kind: InputKind) -> Backbone:
    """The backbone that suits these items, going by a sample of those that have a text."""
    # In an order that a new or corrected item hardly changes.
    records = store.records(ids=sorted(ids, key=lambda item: zlib.crc32(item.encode())))
    shown = list(islice((record for record in records if record.image and text_of(record)), LOOKED_AT))
    pictures = store.pictures(record.image or "" for record in shown)
    return backbone_for(zip(shown, pictures, strict=True), kind)


def _require_choice(what: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise CurateError(f"There is no {what} {given!r}. Choose from: {', '.join(choices)}.")
