"""Label Studio's OCR tasks, in its full JSON and in JSON-MIN. Positions are percentages of the image."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from curate.core.records import TRUTH_FIELDS, Polygon, Record, Region
from curate.formats import columns, inputs, markup, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.locate import is_image_name
from curate.formats.source import Source
from curate.formats.writing import Entry

_LOCAL = "/data/local-files/?d="
_UPLOADED = re.compile(r"^/data/upload/(\d+/)?([0-9a-f]{8}-)?")
_PLAIN, _IGNORE = "Text", "Ignore"


def parse(source: Source, path: Path) -> Iterator[Record]:
    document = inputs.parse_json(inputs.read_text(path, source.encoding))
    for number, task in enumerate([document] if isinstance(document, dict) else document, 1):
        with source.attempt(where := f"{path}, task {number}"):
            data = task.get("data", task)
            record = Record(file=_image(source, path, data), where=where)
            if columns.STAMP in data:
                record.id, record.stamp = str(data.get("item_id", "")), str(data[columns.STAMP])
            if "data" in task:
                _take_data(record, data)
            _take_results(record, _results(source, task) if "data" in task else _unfolded(task))
            yield record


def _image(source: Source, path: Path, data: dict[str, Any]) -> str:
    """Addresses are only ever matched with files on disk; nothing is fetched."""
    values = [data.get("ocr"), data.get("image"), *data.values()]
    names = [_file_of(value) for value in values if isinstance(value, str)]
    name = next(filter(is_image_name, names), None)
    if name is None:
        raise Malformed("the task names no image")
    # Label Studio puts a random prefix on an uploaded file's name. Users may have either copy.
    if _UPLOADED.match(name) and not (source.find_images and source.finder(path).named(name)):
        return _UPLOADED.sub("", name)
    return name


def _file_of(address: str) -> str:
    return unquote(address.rpartition(_LOCAL)[2].partition("?")[0])


def _take_data(record: Record, data: dict[str, Any]) -> None:
    for name, value in data.items():
        if isinstance(value, str | int | float) and value != "" and not is_image_name(_file_of(str(value))):
            role = columns.role_of(name)
            if role in columns.GROUPS or name.startswith(columns.GROUP_PREFIX):
                record.groups[role or name.removeprefix(columns.GROUP_PREFIX)] = str(value)
            elif role in TRUTH_FIELDS:
                record.fields[role] = str(value)
            elif role is None:
                record.extra[name] = str(value)


def _results(source: Source, task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Those of the annotation that is marked as the truth, else of the latest, else of the latest prediction."""
    done = [one for one in task.get("annotations") or task.get("completions") or () if not one.get("was_cancelled")]
    if len(done) > 1:
        source.count("tasks with several annotations, of which one was taken")
    if done:
        return max(reversed(done), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))[
            "result"
        ]
    predictions = [one for one in task.get("predictions") or () if isinstance(one, dict)]
    if predictions:
        source.count("tasks with only a prediction, which was taken")
    return predictions[-1]["result"] if predictions else None


def _unfolded(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """JSON-MIN has no ids: a box's label repeats its position, and the nth text belongs to the nth box."""
    results: list[dict[str, Any]] = []
    texts = task.get("transcription", task.get("text"))
    texts = [] if texts is None else texts if isinstance(texts, list) else [texts]
    places: dict[str, int] = {}
    for name, values in task.items():
        if isinstance(values, str) and (role := columns.role_of(name) or name) in ("country", "label", "choice"):
            results.append({"from_name": role, "value": {"choices": [values]}})
        for value in values if isinstance(values, list) else ():
            if isinstance(value, dict) and value.keys() & {"x", "points"}:
                place = repr([value.get(key) for key in ("x", "y", "width", "height", "points")])
                results.append(value | {"id": f"r{places.setdefault(place, len(places) + 1)}", "value": value})
    if places and texts and len(texts) != len(places):
        raise Malformed(f"{len(places)} boxes have {len(texts)} texts, and JSON-MIN does not pair them. Export as JSON")
    for number, text in enumerate(texts, 1):
        results.append({"id": f"r{number}", "value": text if isinstance(text, dict) else {"text": text}})
    return results or None


def _take_results(record: Record, results: list[dict[str, Any]] | None) -> None:
    regions: dict[str, Region] = {}
    for number, result in enumerate(results or (), 1):
        value, id = result.get("value") or {}, str(result.get("id") or f"r{number}")
        if value.keys() & {"width", "points"} and id not in regions:
            size = shapes.stated_size(result.get("original_width"), result.get("original_height"))
            record.size = size or record.size
            if record.size is None:
                raise Malformed("a region lacks original_width and original_height, which its percentages refer to")
            regions[id] = Region(
                id, "word", _polygon(value, record.size), confidence=shapes.confidence(result.get("score"))
            )
    for number, result in enumerate(results or (), 1):
        value, region = result.get("value") or {}, regions.get(str(result.get("id") or f"r{number}"))
        text = "\n".join(value["text"]) if isinstance(value.get("text"), list) else value.get("text")
        label = next((str(value[key][0]) for key in value if key.endswith(("labels", "choices")) and value[key]), None)
        if region is None:
            named = columns.role_of(result.get("from_name", ""))
            if text or label:
                record.fields[named if named in TRUTH_FIELDS else "text" if text else "label"] = str(text or label)
        elif label == _IGNORE or text == shapes.DONT_CARE:
            region.attributes["ignore"] = True
        else:
            region.text = str(text) if text else region.text
            region.attributes |= {"type": label} if label not in (None, _PLAIN) else {}
    if regions or results == []:
        record.regions = shapes.with_granularity(list(regions.values()))


def _polygon(value: dict[str, Any], size: tuple[int, int]) -> Polygon:
    across, down = size[0] / 100, size[1] / 100
    if "points" in value:
        corners = [(x * across, y * down) for x, y in shapes.pairs(value["points"])]
    else:
        # The turn is about the top left corner, and in pixels: percentages are not square.
        x, y, width, height, degrees = shapes.numbers(
            [*map(value.__getitem__, ("x", "y", "width", "height")), value.get("rotation") or 0]
        )
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        box = shapes.sized_box([0, 0, width * across, height * down])
        corners = [(x * across + u * cos - v * sin, y * down + u * sin + v * cos) for u, v in box]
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
        for region in self.boxes(record) if record.regions else ():
            results += self._region_results(region, shapes.size_of(record))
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
    has_data = head.keys and re.search(r'"data"\s*:\s*\{', head.text)
    return bool(has_data or head.keys & {"from_name", "original_width", "annotation_id"})


FORMATS = [Format("label-studio", "Label Studio tasks", parse, "many images", Sign.SIGNATURE, _recognizes, Writer)]
