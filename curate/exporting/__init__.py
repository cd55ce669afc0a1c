"""Truth out of the store, in the form that a trainer or a colleague reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from curate.core.errors import CurateError
from curate.core.files import as_private_as, written_aside
from curate.core.progress import track
from curate.core.records import Record
from curate.core.temporary import temporary_folder
from curate.exporting import tables, target
from curate.exporting.choosing import Choice, choose
from curate.exporting.losses import count_losses
from curate.formats import manifest, parquet, registry, whitespace
from curate.formats.catalogue import format_named
from curate.formats.table import SUFFIXES
from curate.formats.writing import Entry, Writer
from curate.store import Store, Version

__all__ = ["Exported", "export"]

_FILES = ("table", "whitespace")


@dataclass
class Exported:
    path: Path
    format: str
    version: int
    count: int = 0
    """Rows or images, views and crops included."""
    views: int = 0
    parts: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    """What the format could not hold, and how much of each."""

    def note(self, record: Record, part: str) -> None:
        self.count += 1
        self.views += bool(record.parent)
        if part:
            self.parts[part] = self.parts.get(part, 0) + 1


def export(
    store: Store,
    out: str | Path,
    *,
    format: str | None = None,
    split: str | None = None,
    fold: int | None = None,
    at: Version = None,
    where: str = "",
    views: bool = False,
    crops: str | None = None,
    regions: bool = False,
    with_images: bool = False,
    force: bool = False,
) -> Exported:
    """Write the truth, as of the tag or version `at`, to a table or to a folder with its images.

    `crops` is `line` or `word`. `regions` gives a table a row for each line. `with_images` puts a table's images in
    a folder beside it, as views and crops do. `force` lets files that may be the user's be replaced.
    """
    out = Path(out)
    name = _format_for(store, out, format)
    if crops not in (None, "line", "word"):
        raise CurateError(f"`crops=` must be line or word, not {crops!r}.")
    with_images = with_images or views or bool(crops)
    if regions and (name != "table" or with_images):
        raise CurateError("`regions=True` writes a table of texts alone. For their images, use `crops='line'`.")
    if name == "whitespace" and (with_images or split or fold):
        raise CurateError("A whitespace file has no images or parts. For one part, add `where='part=SPLIT:train'`.")
    choice = choose(store, store.version(at), where, split, fold, views)
    result, lost = Exported(out, name, choice.version), Counter[str]()
    with as_private_as(store.path):
        if name == "parquet" and out.suffix.lower() == parquet.SUFFIX:
            with target.new_file(out, force), written_aside(out) as draft, temporary_folder(out) as images:
                _fill(result, choice, crops, writer := parquet.FileWriter(images, lost), [])
                writer.write(draft)
        elif name not in _FILES:
            _write_folder(result, choice, crops, lost, force)
        else:
            with target.new_file(out, force):
                if name == "whitespace":
                    records = (
                        record
                        for record, _ in _originals(result, choice, {"country", "typed countries", "vector"}, lost)
                    )
                    result.count = whitespace.write(out, records, lost)
                elif regions:
                    result.count = tables.write_regions(out, choice, lost)
                elif with_images:
                    _write_table_and_images(result, choice, crops, lost, force)
                else:
                    tables.write_items(
                        out, choice, _originals(result, choice, tables.HOLDS, lost), lost, beside=False, crops=False
                    )
    result.left_out = dict((+lost).most_common())
    return result


def _originals(
    result: Exported, choice: Choice, holds: set[str] | frozenset[str], lost: Counter[str]
) -> Iterator[tuple[Record, str]]:
    for record in track(choice.records(), "Exporting"):
        part = choice.part(record)
        result.note(record, part)
        count_losses(record, holds, lost)
        if "groups" not in holds:
            lost["groups, such as writers"] += len(record.groups)
        yield record, part


def _write_folder(result: Exported, choice: Choice, crops: str | None, lost: Counter[str], force: bool) -> None:
    format = registry()[result.format]
    assert format.writer
    kinds = list(dict.fromkeys([*choice.store.fields("group"), *["document"] * bool(crops)]))
    with target.new_folder(result.path, force) as folder:
        writer = format.writer(folder, lost)
        listed = _fill(result, choice, crops, writer, kinds)
        writer.close()
        if writer.MANIFEST:
            manifest.write(folder, kinds, listed)


def _fill(result: Exported, choice: Choice, crops: str | None, writer: Writer, kinds: list[str]) -> list[list[str]]:
    """Hands every entry to the writer, and returns the manifest's rows."""
    from curate.exporting.folders import entries

    listed = []
    for entry in entries(choice, writer, crops):
        result.note(entry.record, entry.part)
        listed.append(manifest.row_of(entry, kinds, writer.digests.get(entry.stem, "")))
    if not listed:
        causes = "".join(f"\n  {count:,} {what}" for what, count in (+writer.lost).most_common())
        title = registry()[result.format].title
        raise CurateError(f"There is nothing to export as {title}." + (causes and f" Left out:{causes}"))
    return listed


def _write_table_and_images(
    result: Exported, choice: Choice, crops: str | None, lost: Counter[str], force: bool
) -> None:
    from curate.exporting.folders import entries

    images = result.path.with_name(f"{result.path.stem}-images")

    def row(entry: Entry) -> tuple[Record, str]:
        result.note(entry.record, entry.part)
        return replace(entry.record, file=entry.file and f"{images.name}/{entry.file}"), entry.part

    with target.new_folder(images, force) as folder:
        rows = map(row, entries(choice, tables.ImageWriter(folder, lost), crops))
        tables.write_items(result.path, choice, rows, lost, beside=True, crops=bool(crops))


def _format_for(store: Store, out: Path, format: str | None) -> str:
    suffix = out.suffix.lower()
    writable = ", ".join(name for name, about in sorted(registry().items()) if about.writer or name in _FILES)
    if format is None:
        by_suffix = dict.fromkeys(SUFFIXES, "table") | {".txt": "whitespace", parquet.SUFFIX: "parquet"}
        name = by_suffix.get(suffix) or kept_format(store)
        if name is None:
            raise CurateError(f"Name a table, such as {out.stem or 'truth'}.csv, or choose a `format=`: {writable}.")
    else:
        name = format_named(format)
        if name == "table" and format.lower() not in ("table", suffix[1:] or "csv"):
            raise CurateError(
                f"A table's format is taken from its extension. Name the file {out.stem}.{format.lower()}."
            )
    if name not in _FILES and not registry()[name].writer:
        raise CurateError(f"curate reads {registry()[name].title}, but does not write that. Choose from: {writable}.")
    if name not in _FILES and suffix in (*SUFFIXES, ".txt", ".xml", ".zip", *[parquet.SUFFIX] * (name != "parquet")):
        raise CurateError(f"{name} is written as a folder, with the images. Name one, such as {out.with_suffix('')}.")
    return name


def kept_format(store: Store) -> str | None:
    """PAGE or ALTO, if that is what the first item was imported from."""
    from curate.formats import markup

    kept = next((store.annotation(id) for (id,) in store.rows(["id"], limit=1)), None)
    return (kept and {"PcGts": "page", "alto": "alto"}.get(markup.name(markup.parse(kept)))) or None
