"""The one record type that every format, the store and the models exchange."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Point = tuple[float, float]
Polygon = tuple[Point, ...]
Box = tuple[float, float, float, float]
Outline = tuple[Polygon, Polygon]
"""A polygon and its baseline, which together say what is cut out for a region."""
RegionKind = Literal["block", "line", "word", "glyph", "object"]

TRUTH_FIELDS = ("country", "label", "text")
# The `type` of the block that a piece of mail is addressed to.
DESTINATION = "destination"


@dataclass(slots=True)
class Region:
    """Part of an image. A list of regions is in reading order, with each parent before its children.

    Points are (x, y) in pixel-edge coordinates on the upright image, so boxes are half-open.
    `polygon` is empty where a format gives none. `text` is None where it is unknown.
    `attributes` holds JSON values: `ignore` (don't care), `difficult`, `unordered`, `type`, `unspaced` (a word with no
    space before it), or a format's own.
    """

    id: str
    kind: RegionKind
    polygon: Polygon
    text: str | None = None
    parent: str | None = None
    baseline: Polygon = ()
    confidence: float | None = None
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def outline(self) -> Outline:
        return self.polygon, self.baseline


class FileAnswer(NamedTuple):
    """One annotator's value, in a file that holds several people's. `is_truth` says that the file marks it so."""

    annotator: str
    region: str
    field: str
    value: str
    is_truth: bool = False


@dataclass(slots=True)
class Record:
    """One original: where its image is, and what is said about it.

    A key that is absent from `fields` says nothing; `fields["text"] == ""` says that the image has no text.
    From a file, `fields["country"]` is as typed. From the store it is an ISO 3166 alpha-2 code, absent where the
    spelling names no one country, and `typed_country` is the spelling.
    """

    id: str = ""
    file: str = ""
    """The image's path as the truth file gave it."""
    page: int | None = None
    """The page of a multi-page image, from 0. None stands for the whole file."""
    fields: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    extra: dict[str, str] = field(default_factory=dict)
    """Columns that curate keeps without interpreting them."""
    regions: list[Region] | None = None
    vector: tuple[str, ...] = ()
    """Imported feature values."""
    annotation: bytes | None = None
    """The PAGE or ALTO file that this came from, kept so that export can patch it."""

    # Given by a format's reader.
    path: str | None = None
    """Where the image is, or should be, on disk. None if the truth names no image."""
    picture: bytes | None = None
    """The image file's bytes, for a record that is made in memory."""
    where: str = ""
    """For messages: `truth.csv, row 12`."""
    parent: str = ""
    """The original's id, if this is a view that was made elsewhere."""
    stamp: str = ""
    """The store and version that an exported row came from."""
    unedited: bool = False
    """Whether its annotation file is, byte for byte, the one that was exported."""

    # Given by the store.
    image: str | None = None
    """The key of the picture in the store."""
    size: tuple[int, int] | None = None
    """Upright width and height. A format gives it too where its file states one."""
    typed_country: str = ""
    excluded: str | None = None
    """Why the item is left out, if it is."""

    answers: tuple[FileAnswer, ...] = ()
    """Given by a format's reader, where the file has several annotators."""


def lines_of(regions: Sequence[Region]) -> list[tuple[Region, str]]:
    """The outermost transcribed regions below block level, in reading order, each with its text.

    A line with no text of its own takes its words'. A block counts only if nothing inside it is transcribed.
    """
    children: dict[str | None, list[Region]] = {}
    known = {region.id for region in regions}
    for region in regions:
        children.setdefault(region.parent if region.parent in known else None, []).append(region)

    def walk(region: Region) -> list[tuple[Region, str]]:
        if region.attributes.get("ignore"):
            return []
        if region.text is not None and region.kind != "block":
            return [(region, region.text)]
        inner = [found for child in children.get(region.id, ()) for found in walk(child)]
        if inner and region.kind != "block":
            return [(region, "".join(text for _, text in inner) if region.kind == "word" else joined_words(inner))]
        return inner or ([] if region.text is None else [(region, region.text)])

    return [found for region in children.get(None, ()) for found in walk(region)]


def joined_words(words: Sequence[tuple[Region, str]]) -> str:
    return "".join(" " * (n > 0 and not word.attributes.get("unspaced")) + text for n, (word, text) in enumerate(words))


def text_of(record: Record) -> str | None:
    """The record's whole text: its own, else its regions' with a line break after each, else None."""
    if "text" in record.fields:
        return record.fields["text"]
    lines = lines_of(record.regions or ())
    return "\n".join(text for _, text in lines) if lines else None


def split_name(name: str, is_item: Callable[[str], object]) -> tuple[str, str]:
    """`ITEM#REGION` as the two ids, either of which may hold `#`. Any other name is an item's, with no region."""
    if "#" in name and not is_item(name):
        for at in reversed(range(1, len(name) - 1)):
            if name[at] == "#" and is_item(name[:at]):
                return name[:at], name[at + 1 :]
    return name, ""
