"""From a stored picture to the image files of an export: itself, a view, or its lines or words."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from curate.core.records import Record, Region, lines_of
from curate.formats.levels import children_of
from curate.imaging.decode import decode, encode, orientation, pdf_page_file, suffix_of
from curate.imaging.picture import Picture


@dataclass(slots=True)
class Piece:
    record: Record
    data: bytes = b""
    suffix: str = ".png"
    orientation: int = 1
    region: str = ""
    """The region that it was cut from."""


@dataclass(slots=True)
class Job:
    record: Record
    picture: Picture | None
    crops: str | None
    keep_file: bool
    lost: Counter[str] = field(default_factory=Counter)


def pieces_of(job: Job) -> tuple[list[Piece], Counter[str]]:
    """An image that other programs would show otherwise than curate does is written again, as a plain PNG."""
    record, picture = job.record, job.picture
    if picture is None:
        return [Piece(record)], job.lost
    if job.crops and record.regions is not None:
        return _crops(job, picture), job.lost
    suffix, plain = suffix_of(picture.data)
    if suffix == ".pdf" and not picture.recipe:
        data = pdf_page_file(picture.data, picture.page)
        return [Piece(replace(record, page=None), data, suffix_of(data)[0])], job.lost
    turn = orientation(picture.data) if job.keep_file else 1
    if (plain or job.keep_file) and not picture.recipe:
        return [Piece(record, picture.data, suffix, turn)], job.lost
    pixels = picture.gray() if picture.recipe else decode(picture.data, picture.page)
    return [Piece(replace(record, page=None), png(pixels))], job.lost


def png(pixels: Any) -> bytes:
    # Scans are noisy, so harder compression takes three times as long and saves little.
    return encode(pixels, compress_level=1)


def _crops(job: Job, picture: Picture) -> list[Piece]:
    import numpy as np

    from curate.imaging.crops import baselines_of, cut_out

    record = job.record
    wanted = _transcribed(record.regions or [], str(job.crops), job.lost)
    if not wanted:
        job.lost[f"items with no transcribed {job.crops}"] += 1
        return []
    pixels = picture.gray() if picture.recipe else np.asarray(decode(picture.data, picture.page))
    pieces, baselines = [], baselines_of(record.regions or [])
    for region, text in wanted:
        crop = cut_out(pixels, region.polygon, baselines[region.id])
        groups = {"document": record.id} | record.groups
        # A crop is an item of its own, which must never be merged into the one that it came from.
        cut = Record(record.id, fields={"text": text}, groups=groups, parent=record.parent, size=crop.shape[1::-1])
        pieces.append(Piece(cut, png(crop), region=region.id))
    return pieces


def _transcribed(regions: list[Region], kind: str, lost: Counter[str]) -> list[tuple[Region, str]]:
    texts = {region.id: text for region, text in lines_of(regions)}
    if kind == "word":
        children = children_of(regions)
        for line in regions:
            if line.kind == "line" and line.id in texts:
                words = [word for word in children.get(line.id, ()) if not word.attributes.get("ignore")]
                spelt = {word.id: word.text or "" for word in words}
                # Where the two disagree, one of them was corrected and the other is wrong.
                if "".join("".join(spelt.values()).split()) == "".join(texts[line.id].split()):
                    texts |= spelt
    of_kind = [region for region in regions if region.kind == kind]
    usable = [(region, texts[region.id]) for region in of_kind if texts.get(region.id) and len(region.polygon) > 2]
    lost[f"{kind}s that are ignored, or lack an outline or a sure text"] += len(of_kind) - len(usable)
    return usable
