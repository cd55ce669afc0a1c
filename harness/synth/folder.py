"""A synthetic set on disk: its images, the faulty truth, the key, and the regions as PAGE XML."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.records import Record
from curate.core.temporary import temporary_folder
from curate.formats.page import to_xml
from curate.formats.table import write_table
from curate.imaging.picture import Picture
from harness.synth.plans import Piece

KEY_COLUMNS = (
    "id",
    "country",
    "writer",
    "fault",
    "written",
    "place",
    "mark",
    "duplicate_of",
    "turns",
    "address",
    "form",
)


@dataclass(frozen=True)
class Synthesis:
    truth: Path
    items: int
    writers: int
    classes: int
    faults: dict[str, int]
    """How many items show each kind."""


def write_mail(
    folder: str | Path, pieces: Iterable[Piece], count: int | None = None, *, page: bool = True
) -> Synthesis:
    """Fill a new or empty folder with `images/`, `truth.csv`, `key.csv` and, with `page`, `page/`."""
    truth, key = [], []
    faults: Counter[str] = Counter()
    with _filled_aside(Path(folder)) as draft:
        for piece in track(pieces, "Writing addresses", count):
            record, picture = piece.sample()
            (draft / "images" / record.file).write_bytes(picture.data)
            if page:
                (draft / "page").mkdir(exist_ok=True)
                regions_alone = Record(record.id, record.file, regions=record.regions, size=record.size)
                (draft / "page" / f"{record.id}.xml").write_bytes(to_xml(regions_alone))
            writer, address = piece.writer.name, piece.address
            # Whoever scans a piece again seldom knows that it has been seen before.
            truth.append([piece.id, f"images/{record.file}", "" if piece.duplicate_of else writer, piece.typed])
            shown = [
                address.written,
                address.place,
                piece.mark,
                piece.duplicate_of,
                piece.turns,
                " / ".join(address.lines),
                piece.form,
            ]
            key.append([piece.id, piece.country, writer, piece.fault, *shown])
            faults.update(_faults(piece))
        write_table(draft / "truth.csv", ["id", "file", "writer", "country"], truth)
        write_table(draft / "key.csv", KEY_COLUMNS, key)
    writers, countries = {row[2] for row in key}, {row[1] for row in key if row[1]}
    return Synthesis(Path(folder, "truth.csv"), len(key), len(writers), len(countries), dict(faults.most_common()))


def write_characters(
    folder: str | Path, samples: Iterable[tuple[Record, Picture]], count: int | None = None
) -> Synthesis:
    """Fill a new or empty folder with `images/` and a faultless `truth.csv`."""
    rows = []
    with _filled_aside(Path(folder)) as draft:
        for record, picture in track(samples, "Writing characters", count):
            (draft / "images" / record.file).write_bytes(picture.data)
            rows.append([record.id, f"images/{record.file}", record.groups["writer"], record.fields["label"]])
        write_table(draft / "truth.csv", ["id", "file", "writer", "label"], rows)
    writers, labels = {row[2] for row in rows}, {row[3] for row in rows}
    return Synthesis(Path(folder, "truth.csv"), len(rows), len(writers), len(labels), {})


def _faults(piece: Piece) -> list[str]:
    shown = {
        "wrong country": piece.fault == "wrong",
        "missing country": piece.fault == "missing",
        "misspelt country": piece.fault == "typo",
        "no name on the piece": piece.address.place == "absent",
        "name on another line": piece.address.place == "earlier line",
        "name with other text": piece.address.place == "shared line",
        "name with noise": piece.mark and piece.address.written,
        "rescan": piece.duplicate_of,
    }
    return [fault for fault, there in shown.items() if there]


@contextmanager
def _filled_aside(folder: Path) -> Iterator[Path]:
    """Nothing appears in the folder until all is written, and nothing of the user's is written over."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CurateError(f"{folder} already holds something. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with temporary_folder(folder, inside=True) as draft:
        Path(draft, "images").mkdir()
        yield Path(draft)
        for made in sorted(Path(draft).iterdir()):
            made.rename(folder / made.name)
