"""Making a run: choosing its items, guarding them, and reading them or taking another engine's predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from curate.core.errors import CurateError
from curate.store import Store
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.summary import summarize
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.runs.data import Archive, Run, RunInfo, Truth, predicted_fields
from harness.evaluation.runs.packs import Pack
from harness.evaluation.runs.spool import Readings, values_of
from harness.evaluation.runs.stored import archive_of
from harness.models.provenance import TRAINED_ON
from harness.stages.function import ReadFunction
from harness.stages.protocols import InputKind, Reader, Reading

if TYPE_CHECKING:
    import pandas as pd

MAX_NAME = 80


def evaluate(
    source: Store | Pack,
    name: str,
    *,
    model: str | Reader | ReadFunction | None = None,
    predictions: str | Path | pd.DataFrame | Mapping[str, Reading] | None = None,
    split: str | None = None,
    part: str | None = None,
    fold: int | None = None,
    final: bool = False,
    oracles: bool = True,
    kind: InputKind | None = None,
    stages: Mapping[str, str] | None = None,
    error_rate: float | None = None,
    redact: bool = False,
    **reading: Any,
) -> Scores:
    """Score a model, or predictions from elsewhere, on a part (default: `val`), and keep the run.

    `model`, `kind`, `stages` and `error_rate` are as for `find_model`, or `model` is anything that `plug_in` takes.
    `reading` goes to `read_truth`.
    Raises CheckFailed if the split leaks, or if the model was trained on a unit of these items.
    """
    if (model is None) == (predictions is None):
        raise CurateError("Give `model=` or `predictions=`. `model='pretrained'` scores the untrained pipeline.")
    if not name.strip() or name != name.strip() or not name.isprintable() or len(name.encode()) > MAX_NAME:
        raise CurateError(f"{name!r} cannot name a run. Use up to {MAX_NAME} characters, with no space at either end.")
    if model is None and (kind or stages or error_rate):
        raise CurateError("`kind=`, `stages=` and `error_rate=` can be used only with `model=`.")
    archive = archive_of(source)
    if isinstance(source, Pack):
        if model is not None or split or part or fold:
            raise CurateError(
                "A pack has no images and a fixed list of items, so give only `predictions=`. Use `curate read` to "
                "get a model's predictions."
            )
        base = source.baseline
        info = RunInfo(name, split=base.info.split, part=base.info.part, details={"baseline": base.info.name})
        run, truth = _start(archive, info, base.ids, final)
    elif model is None:
        run, truth = _select(source, name, split, part, fold, final)
    else:
        from curate.splits.contamination import in_this_store, joined, require_unseen
        from harness.evaluation.reading import describe, model_for, read_items

        reader, trained = model_for(source, model, kind, stages or {})
        if reader.details.get("store") == source.setting("identity") and split in (None, reader.details["split"]):
            split, fold = reader.details["split"], fold or reader.details.get("fold")
        run, truth = _select(source, name, split, part, fold, final)
        footprints = [in_this_store(source, one.trained_on, one.details.get("store")) for one in trained]
        for footprint in footprints:
            require_unseen(source, footprint, truth.ids)
        run.info.source, details = describe(source, model, stages or {})
        run.info.details |= details
        # The store holds the footprint of its own model, which comes first.
        run.trained_on = joined(footprints[1:] if "model" in details else footprints)
        read_items(source, reader.with_error_rate(error_rate), truth, run, oracles=oracles)
    unknown = [] if predictions is None else _take(predictions, archive, truth, run, reading)

    if isinstance(source, Store) and isinstance(run.readings, Readings):
        run.readings.key = uuid4().hex
    scoring = _scoring(truth, run)
    scores = summarize(scoring, run, archive.training(run.info, truth.normalization), redact=redact)
    saved, earlier = archive.keep(run)
    scores.run = saved.info
    if unknown and not isinstance(source, Pack):
        scores.notes.append(f"Predictions that match no item are left out: {len(unknown):,}, such as {unknown[0]}.")
    if earlier:
        scores.notes.append(f"The earlier run of this name is kept as {earlier}.")
    if run.info.details.get("final"):
        scores.final_uses = archive.final_uses(run.info.split)
    return scores


def _select(
    store: Store, name: str, split: str | None, part: str | None, fold: int | None, final: bool
) -> tuple[Run, Truth]:
    from curate.splits import select

    chosen = select(store, split, part or "val", fold)
    if part and chosen.split is None:
        raise CurateError(f"This store has no split, and so no part {part}. Leave out `part=` to score every item.")
    info = RunInfo(name, split=chosen.split, part=chosen.part)
    if chosen.unplaced:
        info.details["notes"] = [f"Items that were in no part, which `split extend` would place: {chosen.unplaced:,}."]
    return _start(archive_of(store), info, chosen.ids, final)


def _start(archive: Archive, info: RunInfo, ids: Sequence[str], final: bool) -> tuple[Run, Truth]:
    if (info.part or "").casefold() == "test":
        if not final:
            raise CurateError(
                "The test part is for the final figure, and each use of it biases later estimates. Choose on `val`, "
                "or give "
                f"`final=True`. Times scored so far: {archive.final_uses(info.split)}."
            )
        info.details["final"] = True
    truth = archive.truth(info, ids)
    if not truth.known():
        where = f"The part {info.part} of {info.split}" if info.split else "The store"
        raise CurateError(f"{where} has no item with a country, label, text or boxes to score against.")
    info.version, info.details["normalization"] = truth.version, str(truth.normalization)
    return Run(info, truth.ids, {}), truth


def _take(given: Any, archive: Archive, truth: Truth, run: Run, options: Mapping[str, Any]) -> list[str]:
    """Fill in the run's readings. Returns the names of predictions that match no item."""
    if isinstance(given, Mapping):
        run.info.source = "predictions"
        if marks := {item: own for item, reading in given.items() if (own := reading.stages.get(TRAINED_ON))}:
            archive.require_unseen(run, marks)
        run.readings = readings = Readings()
        for item in filter(given.__contains__, truth.ids):
            readings.keep(item, values_of(given[item]))
        run.info.predicts = predicted_fields(run.readings.values())
        return []
    from harness.evaluation.runs.predictions import read_frame, read_predictions

    on_disk = isinstance(given, str | Path)
    run.info.source = Path(given).absolute().name if on_disk else "predictions"
    found = (read_predictions if on_disk else read_frame)(given, archive, truth, **options)
    if found.marks:
        archive.require_unseen(run, found.marks)
    run.readings = found.readings
    run.info.predicts = found.fields
    if found.notes:
        run.info.details.setdefault("notes", []).extend(found.notes)
    return found.unknown


def _scoring(truth: Truth, run: Run) -> Scoring:
    known, given = truth.known(), run.info.predicts
    if "label" in known and "text" not in known and "label" not in given and "text" in given:
        # An OCR engine calls the digit that it read a text.
        for reading in run.readings.values():
            reading.label = truth.normalization(reading.text or "")
        run.info.predicts = ["label", *given]
    scoring = Scoring(truth, run.readings, run.info.predicts)
    if not scoring.fields:
        raise CurateError(
            f"{run.info.source} predicts {' and '.join(given) or 'nothing'}, but the truth has {' and '.join(known)}. "
            "In a table, name the column, as in `columns={'text': 'HEADING'}`."
        )
    return scoring
