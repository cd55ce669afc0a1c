"""CVAT for images 1.1. Read only."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from curate.core import zips
from curate.core.geometry import box_polygon
from curate.core.records import TRUTH_FIELDS, Record, Region, RegionKind
from curate.formats import columns, markup, shapes
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.markup import Element
from curate.formats.source import Source


def parse(source: Source, path: Path) -> Iterator[Record]:
    root = markup.parse(source.whole(path))
    if markup.child(root, "track") is not None:
        raise Malformed("it has tracks, as a video does. Export it as CVAT for images")
    names = {str(attribute.get("name")) for attribute in root.iterfind("image/*/attribute")}
    free = {attribute.findtext("name") for attribute in root.iterfind("meta//attribute[input_type='text']")}
    text = columns.transcription_among(sorted(n for n in names if n in free or columns.role_of(n)), source.columns)
    for number, image in enumerate(root.iterchildren("image"), 1):
        with source.attempt(where := f"{path}, image {number}"):
            size = shapes.stated_size(image.get("width"), image.get("height"))
            record, regions = Record(file=image.attrib["name"].strip(), size=size, where=where), list[Region]()
            # A project's export has a folder of images for each subset, and names may repeat among them.
            if (subset := image.get("subset")) and zips.is_file(path.parent / "images" / subset / record.file):
                record.file = f"images/{subset}/{record.file}"
                record.extra |= {"subset": subset} if subset != "default" else {}
            for shape in image.iterchildren("*"):
                values = {str(own.get("name")): (own.text or "").strip() for own in shape.iterchildren("attribute")}
                if shape.tag == "tag":
                    _take_tag(record, shape.get("label", ""), values, text)
                elif shape.tag in ("box", "polygon"):
                    regions.append(_region(len(regions) + 1, shape, values.pop(text, None), values))
                else:
                    source.count(f"shapes of the kind {shape.tag}, which are not imported")
            if regions or not record.fields:
                record.regions = shapes.with_granularity(regions)
            yield record


def _take_tag(record: Record, label: str, values: dict[str, str], text: str) -> None:
    """A tag with no attributes is a class."""
    if not values:
        record.fields["label"] = "; ".join(filter(None, [record.fields.get("label"), label]))
    for name, value in values.items():
        role = "text" if name == text else columns.role_of(name) or ""
        held = record.fields if role in TRUTH_FIELDS else record.groups if role in columns.GROUPS else record.extra
        if value:
            held[name if held is record.extra else role] = value


def _region(number: int, shape: Element, text: str | None, values: dict[str, str]) -> Region:
    if shape.tag == "polygon":
        polygon = shapes.points(shape.attrib["points"].replace(";", " "))
    else:
        box = box_polygon(*shapes.numbers(shape.attrib[side] for side in ("xtl", "ytl", "xbr", "ybr")))
        polygon = shapes.rotated(box, shape.get("rotation"))
    region = shapes.listed_region(number, polygon, text)
    region.attributes |= {
        name: value == "true" or value for name, value in values.items() if value not in ("", "false")
    }
    if (label := shape.get("label", "text")) in get_args(RegionKind):
        region.kind = label
    elif label.lower() != "text":
        region.kind, region.attributes["type"] = "word" if text else "object", label
    return region


def _recognizes(head: Head) -> bool:
    return head.root == "annotations" and any(tag in head.text for tag in ("<version>", "<image "))


FORMATS = [Format("cvat", "CVAT for images", parse, "many images", Sign.SIGNATURE, _recognizes, None, (".xml",))]
