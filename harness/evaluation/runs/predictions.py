"""Another engine's output, in any format that `import` reads, as readings of our items."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.core import zips
from curate.core.errors import BadRows, CurateError, Problem, as_sentences
from curate.core.geometry import bounds, box_iou
from curate.core.progress import track
from curate.core.records import TRUTH_FIELDS, Record, Region, lines_of
from curate.core.temporary import temporary_folder
from curate.core.text import some
from curate.formats import Source, read_truth
from curate.formats.columns import simplified
from curate.formats.frames import Frame, Size, frames_for, inside
from curate.formats.locate import stem
from curate.formats.outputs import is_named_as_truth
from curate.formats.recognize import Ambiguous
from curate.truth.item_names import ItemNames
from harness.evaluation.runs.data import Archive, Candidate, Truth, page_text, predicted_fields
from harness.evaluation.runs.granularity import FlatBoxes, flat_counts
from harness.evaluation.runs.spool import Readings, values_of
from harness.models.provenance import TRAINED_ON
from harness.stages.protocols import Reading

if TYPE_CHECKING:
    import pandas as pd

NO_COUNTRY = "?"
"""An answer that names no one country. The words themselves are kept with the stages."""
CONFIDENCE = re.compile(r"0\.\d+|1\.0+")
NUMBER = re.compile(r"\d+([.,]\d+)?(E\+\d+)?")
BOXES_TRIED = 50
PREDICTED_COLUMN = re.compile(
    r"(?:pred|predicted|predictions?|hyp|hypothesis|ocr|htr)(text|label|country)?|(text|label|country)pred(?:icted|iction)?"
)
YES, NO = {"true", "yes", "y", "1", "1.0", "x"}, {"false", "no", "n", "0", "0.0", ""}


@dataclass
class Predictions:
    readings: Readings
    unknown: list[str]
    """The names of those that match no item."""
    fields: list[str]
    notes: list[str] = field(default_factory=list)
    """The files and cells that gave no prediction."""
    marks: dict[str, str] = field(default_factory=dict)
    """What one of our own models says that it was trained on, by item, whether or not that is to be scored."""


def read_predictions(
    path: str | Path,
    archive: Archive,
    truth: Truth,
    each: Callable[[str, Record], None] = lambda item, record: None,
    **options: Any,
) -> Predictions:
    """Readings of the truth's items, matched by id, else by image name. `options` are those of `read_truth`.

    `each` is shown every matched record with its item's id, for what a Reading has no place for.
    """
    _refuse_empty(Path(path))
    candidates, aliases = archive.candidates(), archive.aliases
    orientations = cache(lambda: archive.orientations(list(truth.regions)))
    known = {name for candidate in candidates for name in (candidate.id, stem(candidate.file or candidate.id))}
    try:
        source = read_truth(path, find_images=False, predicted=known, **options)
    except Ambiguous as error:
        # Following the advice for truth would import the predictions as truth.
        raise CurateError(str(error).replace("curate import ", "`predictions=` ").replace(" && ", " or ")) from None
    by_id = {candidate.id: candidate for candidate in candidates}
    names = ItemNames((candidate.id, candidate.file or candidate.id) for candidate in candidates)
    found, empty = Predictions(Readings(), [], []), _without_empty_files(source)
    source.is_item = lambda name: _item_of(Record(name), names)
    flat = FlatBoxes()
    problems: list[Problem] = []
    laid_out, headings = False, set[str]()
    for record in track(source.records, "Reading predictions"):
        try:
            item = by_id.get(_item_of(record, names) or "")
            headings.update(record.extra)
            if marks := record.extra.get(TRAINED_ON):
                found.marks[item.id if item else f" {len(found.marks)}"] = marks
            if item is None:
                found.unknown.append(record.id or record.file)
            elif item.id in truth.row:
                reading = _reading(record, item, truth, aliases)
                if reading.regions and item.size:
                    orientation = orientations().get(item.id, 1)
                    reading.regions = _fitted(record, item.size, orientation, truth.regions, item.id)
                values = values_of(reading)
                if item.id in found.readings and values_of(found.readings[item.id]) != values:
                    raise CurateError(f"a second, different prediction for {item.id}")
                found.readings.keep(item.id, values)
                if record.regions is not None:
                    laid_out = True
                    flat.add(item.id, *flat_counts(reading.regions))
                each(item.id, record)
        except CurateError as error:
            problems.append(Problem(record.where or str(path), str(error)))
    if source.problems or problems:
        raise BadRows([*source.problems, *problems], "Nothing was scored.")
    if not found.readings:
        theirs = (
            f"It names {', '.join(found.unknown[:3])}" if found.unknown else "It has only other parts' items, or none"
        )
        raise CurateError(
            f"{path} predicts none of the {len(truth.ids):,} items to be scored, by id or by image name. "
            f"{theirs}; the items to be scored include {', '.join(truth.ids[:3])}."
        )
    if empty:
        found.notes.append(f"Empty files count as no prediction ({len(empty):,}): {some(empty)}")
    if unused := source.notes.get("files not used"):
        found.notes.append(f"Files not used: {', '.join(unused)}.")
    if zips.is_folder(source.path) and source.files and all(map(is_named_as_truth, source.files)):
        found.notes.append(
            f"Every file that was scored has the name of a truth file, as {source.files[0].name} is. Did the engine "
            "run?"
        )
    found.notes += as_sentences(source.unread_cells)
    if laid_out:
        _settle_boxes(found.readings, source.format, flat)
    found.fields = predicted_fields(found.readings.values())
    if not options.get("columns"):
        _refuse_truth_columns(path, headings, found.fields)
    if not found.fields:
        # An engine that gave nothing at all has failed on every item, which is a result and not a mistake.
        roles = source.notes.get("columns", ())
        found.fields = [name for name in TRUTH_FIELDS if name in roles] or ["text", "regions"] * laid_out
    return found


def read_frame(frame: "pd.DataFrame", *arguments: Any, **options: Any) -> Predictions:
    """Like `read_predictions`, for a table that is already in memory."""
    with temporary_folder() as folder:
        frame.to_csv(Path(folder, "predictions.csv"), index=frame.index.name is not None)
        return read_predictions(Path(folder, "predictions.csv"), *arguments, **options)


def _refuse_empty(path: Path) -> None:
    files = [file for file in path.glob("*") if file.exists() and not file.name.startswith(".")]
    if files and not any(file.suffix.lower() == ".txt" or file.is_dir() or file.stat().st_size for file in files):
        raise CurateError(f"Every file in {path} is empty, such as {min(files).name}. Did the engine run?")


def _refuse_truth_columns(path: str | Path, others: Iterable[str], fields: Sequence[str]) -> None:
    """In a table with `text` and `prediction`, the column that would be scored is most likely the truth."""
    for heading in sorted(others):
        named = PREDICTED_COLUMN.fullmatch(simplified(heading))
        if named and fields and (name := named[1] or named[2] or fields[0]) in fields:
            raise CurateError(
                f"{path} has a column {heading!r} beside its {name}, which may be the truth. Keep only predictions, "
                f"under the heading {name}, or say which they are, as in `columns={{{name!r}: {heading!r}}}`."
            )


def _without_empty_files(source: Source) -> list[str]:
    """Takes them out of the source and names them. In ICDAR and plain text, an empty file is an answer."""
    if source.format not in ("page", "alto", "hocr", "tesseract"):
        return []
    empty = {file for file in source.files if not zips.size_of(file)}
    source.files = [file for file in source.files if file not in empty]
    return sorted(file.name for file in empty)


def _settle_boxes(readings: Readings, format: str, flat: FlatBoxes) -> None:
    """What no single file of boxes can show: whether they are words or lines, and whether they hold texts at all."""

    def redraw(item: str, regions: list[Region]) -> None:
        old = readings[item]
        text = old.text if page_text(regions) else None
        new = Reading(text, old.country, old.label, old.confidence, old.rejected, regions, old.stages)
        readings.keep(item, values_of(new))

    # A detector's ICDAR file may end each row with a confidence, where a reader's has the text.
    if format.startswith("icdar") and all(
        CONFIDENCE.fullmatch(region.text or "") for reading in readings.values() for region in reading.regions
    ):
        for item, reading in readings.items():
            redraw(item, [replace(box, text=None, confidence=float(box.text or 0)) for box in reading.regions])
    for item in flat.odd():
        redraw(item, flat.as_usual(readings[item].regions))


def _item_of(record: Record, names: ItemNames) -> str | None:
    found = names.closest(record.id, record.file, record.page)
    # A table that has been through a spreadsheet says 7 for 007.
    found = found or (names.with_id(record.id, record.file) if NUMBER.fullmatch(record.id) else [])
    if len(found) > 1:
        raise CurateError(f"{record.file or record.id} could be {found[0]} or {found[1]}. Give ids, or fuller paths")
    return next(iter(found), None)


def _reading(record: Record, item: Candidate, truth: Truth, aliases: Mapping[str, str]) -> Reading:
    reading = Reading(record.fields.get("text"), label=record.fields.get("label"))
    reading.label = reading.label and unicodedata.normalize("NFC", reading.label.strip())
    if typed := record.fields.get("country"):
        from curate.countries import resolve

        reading.country = resolve(typed, aliases).code or NO_COUNTRY
        if reading.country == NO_COUNTRY:
            reading.stages["country"] = typed
    if record.extra:
        extra = {name.casefold(): value for name, value in record.extra.items()}
        reading.confidence = _confidence(extra.get("confidence", ""))
        if (rejected := extra.get("rejected", "").casefold()) not in YES | NO:
            raise CurateError(f"rejected is {rejected!r}, and not true or false")
        reading.rejected = rejected in YES
    if record.regions and record.regions[0].attributes.get("partial"):
        reading.text = _text_of_named(record.regions, truth.regions.get(item.id, []))
    elif record.regions is not None:
        reading.regions = record.regions
    return reading


def _fitted(record: Record, size: Size, orientation: int, truth: Mapping[str, list[Region]], item: str) -> list[Region]:
    """In the upright image's pixels, as for the truth. Some engines obey a photo's EXIF turn, and some do not."""
    regions = record.regions or []
    frames = frames_for(record.size, regions, size, orientation)
    if record.size not in (None, frames[0].size) and not inside(regions, size):
        sizes = [f"{width} x {height}" for width, height in filter(None, (record.size, size))]
        raise CurateError(f"its regions are drawn on an image of {sizes[0]}, and that of {item} is {sizes[1]}")
    if len(frames) > 1:
        # A pack has no pixels, so the true boxes stand for the ink.
        true = [bounds(region.polygon) for region in truth.get(item, ()) if region.polygon][:BOXES_TRIED]

        def overlap(frame: Frame) -> float:
            boxes = [bounds(frame.to_image(region.polygon)) for region in regions if region.polygon]
            return sum(max((box_iou(box, other) for other in boxes), default=0) for box in true)

        frames = [max(frames, key=overlap)]
    return regions if frames[0] == Frame(size, size) else frames[0].fitted(regions)


def _confidence(cell: str) -> float | None:
    if not cell:
        return None
    try:
        value = float(cell.rstrip("% ").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        raise CurateError(f"confidence is {cell!r}, and not a number") from None
    return value if math.isfinite(value) else None


def _text_of_named(named: list[Region], true: list[Region]) -> str:
    """Rows that name the truth's own regions were read on true crops: they say nothing of boxes or order."""
    texts = {region.id: region.text or "" for region in named}
    if unknown := texts.keys() - {region.id for region in true}:
        raise CurateError(f"the truth has no region {min(unknown)!r} there")
    read = [Region(r.id, r.kind, (), texts.get(r.id), r.parent, attributes=r.attributes) for r in true]
    return "\n".join(text for _, text in lines_of(read))
