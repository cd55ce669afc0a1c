"""Exporting to a format that is a folder: the images, the format's own files, and the manifest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from curate.core.progress import track
from curate.exporting.choosing import Choice
from curate.exporting.losses import count_losses
from curate.exporting.pieces import Job, Piece, pieces_of, png
from curate.formats.writing import Entry, Writer, safe_stem
from curate.imaging.decode import decode
from curate.parallel import parallel_map


def entries(choice: Choice, writer: Writer, crops: str | None) -> Iterator[Entry]:
    """Writes each piece's image, and hands it to the writer."""
    lost = writer.lost
    samples = choice.samples(lost, annotations="hierarchy" in writer.HOLDS and not crops)
    jobs = (Job(record, picture, crops, writer.keeps_image_file(record)) for record, picture in samples)
    # Copying a file is quicker than sending it to a worker.
    results = (
        parallel_map(pieces_of, jobs, batch=4 if crops else 16) if crops or choice.training else map(pieces_of, jobs)
    )
    names = _Names()
    total = None if choice.training else choice.store.count(choice.where)
    for pieces, uncut in track(results, "Exporting", total):
        lost.update(uncut)
        view = names.next_view(pieces[0].record.id) if pieces and pieces[0].record.parent else ""
        for piece in pieces:
            refusal = writer.refusal(piece.record) or (
                "items with no image" if writer.NEEDS_IMAGE and not piece.data else ""
            )
            if refusal:
                lost[refusal] += 1
                continue
            count_losses(piece.record, writer.HOLDS, lost)
            entry = _placed(piece, view, choice.part(piece.record), writer, names)
            writer.add(entry)
            yield entry


class _Names:
    """Names that stay apart on disks that ignore letter case too."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()
        self._views: Counter[str] = Counter()
        self.count = 0

    def claim(self, name: str) -> bool:
        free = name.casefold() not in self._taken
        self._taken.add(name.casefold())
        return free

    def stem(self, wanted: str) -> str:
        self.count += 1
        stem = wanted
        while not self.claim(stem):
            self._tries[wanted.casefold()] += 1
            stem = f"{wanted}-{self._tries[wanted.casefold()] + 1}"
        return stem

    def next_view(self, parent: str) -> str:
        self._views[parent] += 1
        return f"_view{self._views[parent]}"


def _placed(piece: Piece, view: str, part: str, writer: Writer, names: _Names) -> Entry:
    original = piece.record.id + (f"_{piece.region}" if piece.region else "")
    record = replace(piece.record, id=original + view, parent=original if view else "")
    part = part and safe_stem(part)
    stem = names.stem(f"{names.count + 1:06d}" if writer.NEUTRAL_NAMES else safe_stem(record.id))
    if not piece.data:
        return Entry(record, part, stem, "")
    name, data = writer.image_name(record, stem + piece.suffix), piece.data
    if name == f"{stem}.png" and piece.suffix != ".png":
        data = png(decode(data))
    # A name that a kept file states may be another item's.
    stated = PurePosixPath(name).stem
    if stated != stem and not names.claim(stated):
        name = stem + piece.suffix
    return Entry(record, part, stem, writer.save(writer.image_folder(record, part), name, data), piece.orientation)
