"""Label Studio's tasks, in its full JSON, JSON-MIN and CSV. Positions are percentages of the image."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from curate.core.records import TRUTH_FIELDS, FileAnswer, Polygon, Record, Region
from curate.formats import columns, markup, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.label_studio_tasks import Annotation, Result, Task, tasks_in
from curate.formats.locate import is_raster_name
from curate.formats.region_matching import matched_ids
from curate.formats.source import Source
from curate.formats.writing import Entry

_LOCAL = "/data/local-files/?d="
_UPLOADED = re.compile(r"^/data/upload/(\d+/)?([0-9a-f]{8}-)?")
_PLAIN, _IGNORE = "Text", "Ignore"


@dataclass(frozen=True)
class _Controls:
    """What a project's controls hold. Those that are not named here are kept as columns, or as regions' attributes."""

    roles: Mapping[str, str]
    """The field or group of each control on a whole image."""
    region_text: str
    region_type: str


def parse(source: Source, path: Path) -> Iterator[Record]:
    tasks = tasks_in(source, path)
    controls = _controls(tasks, source.columns)
    for task in tasks:
        with source.attempt(task.where):
            pages = _pages(source, path, task)
            others = [(one, _pages(source, path, replace(task, results=one.task.results))) for one in task.annotations]
            for file, results in pages:
                record = Record(file=file, where=task.where)
                if columns.STAMP in task.data:
                    record.id, record.stamp = str(task.data.get("item_id", "")), str(task.data[columns.STAMP])
                for name, value in task.data.items():
                    if isinstance(value, str | int | float) and not is_raster_name(_file_of(str(value))):
                        _take(record, name, columns.role_of(name), str(value))
                if len(pages) > 1:
                    record.groups.setdefault("document", pages[0][0])
                _take_results(record, results, controls)
                for annotation, own in others:
                    record.answers += tuple(_answers(source, record, annotation, dict(own).get(file), controls))
                yield record


def _answers(
    source: Source, truth: Record, annotation: Annotation, results: list[Result] | None, controls: _Controls
) -> Iterator[FileAnswer]:
    """One annotator's values for an image. Their boxes answer for those of the truth in the same place."""
    own = Record()
    for name, value in annotation.task.data.items():
        if isinstance(value, str | int | float):
            _take(own, name, columns.role_of(name), str(value))
    _take_results(own, results, controls)
    for field, value in own.fields.items():
        yield FileAnswer(annotation.annotator, "", field, value, annotation.is_truth)
    ids = matched_ids(own.regions or (), truth.regions or ())
    for region in own.regions or ():
        if region.text and region.id in ids:
            yield FileAnswer(annotation.annotator, ids[region.id], "text", region.text, annotation.is_truth)
        elif region.text:
            source.count("answers not kept, since the annotation that was taken has no box in their place")


def _controls(tasks: list[Task], mapped: Mapping[str, str]) -> _Controls:
    """Settled for the whole file, so that a task with only a note does not take that for its text."""
    kinds: dict[tuple[bool, str], dict[str, None]] = {}
    for task in (*tasks, *(one.task for own in tasks for one in own.annotations)):
        placed = {result.id for result in task.results or () if result.is_placed}
        for result in task.results or ():
            kinds.setdefault((result.id in placed, result.kind), {})[result.control] = None
    texts, choices, region_texts = (
        list(kinds.get(key, ())) for key in ((False, "text"), (False, "choices"), (True, "text"))
    )
    roles = {name: role for name in (*texts, *choices) if (role := columns.role_of(name)) and role != "text"}
    if text := columns.transcription_among(texts, {} if mapped.get("text") in region_texts else mapped):
        roles[text] = "text"
    unnamed = [name for name in choices if name not in roles]
    if len(unnamed) == 1 and "label" not in roles.values():
        roles[unnamed[0]] = "label"
    chosen = {name: columns.role_of(meaning) or meaning for meaning, name in mapped.items()}
    if absent := chosen.keys() - {name for names in kinds.values() for name in names}:
        raise Malformed(f"no control is called {min(absent)!r}")
    roles = {name: role for name, role in roles.items() if role not in chosen.values()} | chosen
    region_text = columns.transcription_among(region_texts, mapped if mapped.get("text") in region_texts else {})
    return _Controls(roles, region_text, next(iter(kinds.get((True, "choices"), ())), ""))


def _pages(source: Source, path: Path, task: Task) -> list[tuple[str, list[Result] | None]]:
    """Each image of a task with its results. A list of images is indexed, and separate ones go by their names."""
    images: dict[str, list[str]] = {}
    for key, value in task.data.items():
        names = [_file_of(name) for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
        if names and all(map(is_raster_name, names)) and names not in images.values():
            images[key] = [_on_disk(source, path, name) for name in names]
    if not images:
        raise Malformed("the task names no image")
    targets = {result.target for result in task.results or ()}
    if len(images) == 1 or (len(targets) < 2 and images.keys() & {"ocr", "image"} and not targets & images.keys()):
        key = next(key for key in ("ocr", "image", *images) if key in images)
        images, keys = {key: images[key]}, dict.fromkeys(targets, key)
    else:
        keys = {target: _key_of(target, list(images)) for target in targets}
    pages: dict[tuple[str, int], list[Result]] = {(key, n): [] for key in images for n in range(len(images[key]))}
    indexes = {result.id: result.index for result in task.results or () if result.index is not None}
    for result in task.results or ():
        key = keys[result.target]
        index = indexes.get(result.id, 0 if len(images[key]) == 1 else None)
        if index is None and (
            result.is_placed or (result.kind == "text" and columns.role_of(result.control) == "text")
        ):
            raise Malformed(
                f"the task has {len(images[key])} images, and does not say which a result is on. Export as JSON"
            )
        if index is not None and (key, index) not in pages:
            raise Malformed(f"a result is on image {index + 1}, and the task has {len(images[key])}")
        for number in range(len(images[key])) if index is None else [index]:
            pages[key, number].append(result)
    said = task.results is not None and (len(pages) == 1 or not task.results)
    return [(images[key][number], results if results or said else None) for (key, number), results in pages.items()]


def _key_of(target: str, keys: list[str]) -> str:
    """The export leaves out which key an image tag shows, but the two are usually named alike."""
    own = columns.simplified(target)
    alike = [key for key in keys if own and (own in columns.simplified(key) or columns.simplified(key) in own)]
    if target not in keys and len(alike) != 1:
        raise Malformed(
            f"the task has the images {' and '.join(map(repr, keys))}, and does not say which of them "
            f"{repr(target) if target else 'a result'} is on. In the full JSON, give that key the name of its image tag"
        )
    return target if target in keys else alike[0]


def _on_disk(source: Source, path: Path, name: str) -> str:
    """Label Studio puts a random prefix on an uploaded file's name. Users may have either copy."""
    if _UPLOADED.match(name) and not (source.find_images and source.finder(path).named(name)):
        return _UPLOADED.sub("", name)
    return name


def _file_of(address: str) -> str:
    """Addresses are only ever matched with files on disk; nothing is fetched."""
    return unquote(address.rpartition(_LOCAL)[2].partition("?")[0])


def _take(record: Record, name: str, role: str | None, value: str) -> None:
    value, heading = value.strip(), role or name
    if not value:
        return
    if heading in columns.GROUPS or heading.startswith(columns.GROUP_PREFIX):
        record.groups[heading.removeprefix(columns.GROUP_PREFIX)] = value
    elif role in TRUTH_FIELDS:
        record.fields[heading] = value
    elif role is None:
        record.extra[name] = value


def _take_results(record: Record, results: list[Result] | None, controls: _Controls) -> None:
    regions: dict[str, Region] = {}
    for result in results or ():
        if result.is_placed and result.id not in regions:
            record.size = result.size or record.size
            if record.size is None:
                raise Malformed("a region lacks original_width and original_height, which its percentages refer to")
            regions[result.id] = Region(result.id, "word", _polygon(result.value, record.size), confidence=result.score)
    for result in results or ():
        region, said = regions.get(result.id), result.said
        if region is None:
            _take(record, result.control, controls.roles.get(result.control), said)
            continue
        is_text = result.kind == "text" and result.control == controls.region_text
        is_type = result.kind == "labels" or (
            result.control == controls.region_type and "type" not in region.attributes
        )
        if said == (shapes.DONT_CARE if is_text else _IGNORE if is_type else None):
            region.attributes["ignore"] = True
        elif said and is_text:
            region.text = said
        elif said and not (is_type and said == _PLAIN):
            region.attributes["type" if is_type else result.control] = said
    if regions or results == []:
        record.regions = shapes.with_granularity(list(regions.values()))


def _polygon(value: dict[str, Any], size: tuple[int, int]) -> Polygon:
    across, down = size[0] / 100, size[1] / 100
    if "points" in value:
        corners = tuple((x * across, y * down) for x, y in shapes.pairs(value["points"]))
    else:
        # The turn is about the top left corner, and in pixels: percentages are not square.
        x, y, width, height = shapes.numbers(map(value.__getitem__, ("x", "y", "width", "height")))
        box = shapes.sized_box([x * across, y * down, width * across, height * down])
        corners = shapes.rotated(box, value.get("rotation"), box[0])
    return tuple((round(x, 3), round(y, 3)) for x, y in corners)


class Writer(writing.BoxWriter):
    HOLDS = frozenset({"regions", "region types", "ignore", "groups", *TRUTH_FIELDS})

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tasks: dict[str, list[Any]] = {}
        self._labels = {_PLAIN: None, _IGNORE: None}

    def refusal(self, record: Record) -> str:
        return ""

    def image_folder(self, record: Record, part: str) -> str:
        return "images"

    def add(self, entry: Entry) -> None:
        record = entry.record
        results = [
            {"from_name": field, "to_name": "image", "type": "textarea", "value": {"text": [value]}}
            for field, value in record.fields.items()
        ]
        size = shapes.size_of(record)
        for region in self.boxes(record) if record.regions else ():
            results += self._region_results(region, size)
        groups = {columns.group_heading(kind): value for kind, value in record.groups.items()}
        # Label Studio's own export will lie elsewhere, with no manifest beside it.
        origin = {"item_id": record.id, columns.STAMP: record.stamp} if record.stamp else {}
        task: dict[str, Any] = {"data": {"ocr": _LOCAL + quote(entry.file), **groups, **origin}}
        if results or record.regions is not None:
            task["annotations"] = [{"result": results}]
        self._tasks.setdefault(entry.part or "tasks", []).append(task)

    def _region_results(self, region: Region, size: tuple[int, int]) -> list[dict[str, Any]]:
        across, down = 100 / size[0], 100 / size[1]
        place: dict[str, Any]
        if shapes.clockwise(region.polygon) == shapes.around([region]):
            x, y, width, height = shapes.xywh(region.polygon)
            shape = "bbox", "rectangle"
            place = {"x": x * across, "y": y * down, "width": width * across, "height": height * down, "rotation": 0}
        else:
            shape, place = ("poly", "polygon"), {"points": [[x * across, y * down] for x, y in region.polygon]}
        label = _IGNORE if region.attributes.get("ignore") else str(region.attributes.get("type", _PLAIN))
        self._labels[label] = None
        parts = [(shape, {}), (("type", "labels"), {"labels": [label]})]
        parts += [(("transcription", "textarea"), {"text": [region.text]})] if region.text else []
        shared = {"id": region.id, "to_name": "image", "original_width": size[0], "original_height": size[1]}
        return [shared | {"from_name": name, "type": kind, "value": place | value} for (name, kind), value in parts]

    def close(self) -> None:
        for part, tasks in self._tasks.items():
            self.save_json(f"{part}.json", tasks)
        view = [
            '<Image name="image" value="$ocr"/>',
            '<Labels name="type" toName="image">',
            *(f'  <Label value="{label.translate(markup.IN_ATTRIBUTES)}"/>' for label in self._labels),
            "</Labels>",
            '<Rectangle name="bbox" toName="image"/>',
            '<Polygon name="poly" toName="image"/>',
            '<TextArea name="transcription" toName="image" editable="true" perRegion="true" maxSubmissions="1"/>',
            *(
                f'<TextArea name="{field}" toName="image" editable="true" placeholder="{field}" maxSubmissions="1"/>'
                for field in TRUTH_FIELDS
            ),
        ]
        self.save("", "labeling-config.xml", "<View>\n" + "".join(f"  {line}\n" for line in view) + "</View>\n")


def _recognizes(head: Head) -> bool:
    if head.suffix in (".csv", ".tsv"):
        rows = (set(map(columns.simplified, re.split(r"[,;\t|]", line))) for line in head.text.split("\n", 10)[:10])
        return any({"annotationid", "annotator"} <= row and row & {"leadtime", "updatedat"} for row in rows)
    has_data = head.keys and re.search(r'"data"\s*:\s*\{', head.text)
    return bool(has_data or head.keys & {"from_name", "original_width", "annotation_id"})


FORMATS = [Format("label-studio", "Label Studio tasks", parse, "many images", Sign.SIGNATURE, _recognizes, Writer)]
