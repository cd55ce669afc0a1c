"""COCO. It has no field for text: COCO-Text's `utf8_string` is written, and the other usual ones are read."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from curate.core.records import Record, Region, RegionKind
from curate.formats import columns, inputs, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.source import Source
from curate.formats.writing import Entry


def parse(source: Source, path: Path) -> Iterator[Record]:
    document = inputs.parse_json(inputs.read_text(path, source.encoding))
    if not (isinstance(document, dict) and isinstance(document.get("images"), list)):
        raise Malformed("not COCO: it has no list of images")
    categories = {str(category["id"]): str(category["name"]) for category in document.get("categories") or ()}
    boxes: dict[str, list[Any]] = {}
    for number, annotation in enumerate(document.get("annotations") or (), 1):
        with source.attempt(f"{path}, annotation {number}"):
            boxes.setdefault(str(annotation["image_id"]), []).append(annotation)
    seen = set()
    for number, image in enumerate(document["images"], 1):
        with source.attempt(where := f"{path}, image {number}"):
            if (id := str(image["id"])) in seen:
                raise Malformed(f"another image has the id {id} too, so their annotations cannot be told apart")
            seen.add(id)
            regions = [_region(index, box, categories) for index, box in enumerate(boxes.pop(id, ()), 1)]
            if not {"word", "line"} & set(categories.values()):
                shapes.with_granularity(regions)
            size = shapes.stated_size(image.get("width"), image.get("height"))
            yield Record(file=image["file_name"].strip(), regions=regions, size=size, where=where)
    for id in boxes:
        with source.attempt(path):
            raise Malformed(f"annotations name the image {id}, which is not listed")


@lru_cache(maxsize=256)
def _is_text(key: str) -> bool:
    return key == "utf8_string" or columns.role_of(key) == "text"


def _region(number: int, box: dict[str, Any], categories: dict[str, str]) -> Region:
    own = box["attributes"] if isinstance(box.get("attributes"), dict) else {}
    text = next(
        (str(held[key]) for held in (box, own) for key in held if _is_text(key) and held[key] is not None), None
    )
    outline: Any = box.get("segmentation")
    if isinstance(outline, list) and len(outline) == 1 and len(outline[0]) >= 6:
        polygon = shapes.points(outline[0])
    else:
        # CVAT gives a turned box as it was before its turn about the centre.
        polygon = shapes.rotated(shapes.sized_box(box["bbox"]), own.get("rotation", box.get("rotation")))
    ignore = box.get("iscrowd") in (1, "1") or box.get("ignore") in (1, "1")
    region = shapes.listed_region(number, polygon, text, ignore=ignore, difficult=own.get("difficult") is True)
    region.confidence = shapes.confidence(box.get("score"))
    category = categories.get(str(box.get("category_id")), "text")
    if category in get_args(RegionKind):
        region.kind = category  # type: ignore[assignment]
    elif category != "text":
        region.kind, region.attributes["type"] = "word" if text else "object", category
    if own.get("type"):
        region.attributes["type"] = str(own["type"])
    return region


class Writer(writing.BoxWriter):
    HOLDS = frozenset({"regions", "region types", "ignore", "difficult"})

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._parts: dict[str, tuple[list[Any], list[Any]]] = {}
        self._categories: dict[str, int] = {}

    def image_folder(self, record: Record, part: str) -> str:
        return "images"

    def add(self, entry: Entry) -> None:
        images, annotations = self._parts.setdefault(entry.part or "annotations", ([], []))
        width, height = shapes.size_of(entry.record)
        images.append({"id": len(images) + 1, "file_name": entry.file, "width": width, "height": height})
        for region in self.boxes(entry.record):
            marks = {name: region.attributes[name] for name in ("type", "difficult") if region.attributes.get(name)}
            category = str(marks.pop("type", "object")) if region.kind == "object" else region.kind
            polygon = shapes.clockwise(region.polygon) if len(region.polygon) > 2 else shapes.around([region])
            annotation = {
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": self._categories.setdefault(category, len(self._categories) + 1),
                "bbox": shapes.xywh(polygon),
                "area": shapes.plain(shapes.signed_area(polygon)),
                "segmentation": [[shapes.plain(value) for point in polygon for value in point]],
                "iscrowd": int(bool(region.attributes.get("ignore"))),
            }
            optional = {"utf8_string": region.text, "attributes": marks}
            annotations.append(annotation | {key: value for key, value in optional.items() if value})

    def close(self) -> None:
        shared = {
            "info": {"description": "Exported by curate"},
            "licenses": [],
            "categories": [{"id": id, "name": name} for name, id in self._categories.items()],
        }
        for part, (images, annotations) in self._parts.items():
            self.save_json(f"{part}.json", shared | {"images": images, "annotations": annotations})


def _recognizes(head: Head) -> bool:
    one_object = head.text.lstrip().startswith("{") and not re.search(r"\}\s*\n\s*\{", head.text)
    return one_object and "data" not in head.keys and bool(head.keys & {"images", "categories", "image_id"})


FORMATS = [Format("coco", "COCO", parse, "many images", Sign.SIGNATURE, _recognizes, Writer, (".json",))]
