"""Bringing truth into the store: all of it or none, and never at the cost of a correction."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

from curate.core.errors import BadRows, Problem
from curate.core.garbage_collection import rarely_collected
from curate.core.progress import step
from curate.core.records import Record
from curate.store import Store
from curate.store.creation import import_turn, store_for_import
from curate.store.files import staged
from curate.truth.importing.commit import Committer, Edit, ImportResult
from curate.truth.importing.entries import EntryMaker, Spool
from curate.truth.importing.grouping import Grouping
from curate.truth.importing.staging import loads
from curate.truth.importing.validation import Validation

__all__ = ["Edit", "ImportResult", "import_records", "import_truth", "store_for_import"]


def import_truth(
    store: Store,
    path: str | Path,
    *,
    images: str | Path | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    constants: Mapping[str, str] | None = None,
    patterns: Mapping[str, str] | None = None,
    groups_table: str | Path | None = None,
    why: str = "",
    **options: Any,
) -> ImportResult:
    """Import a truth file, or a folder of images or annotation files.

    `constants` gives every item a group or field; `patterns` takes a group from the image's path by a regular
    expression; `groups_table` takes groups from a second table. `options` are those of `import_records`.
    """
    from curate.formats import read_truth
    from curate.truth.importing.resaving import Resaving

    grouping = Grouping(constants or {}, patterns or {}, groups_table, encoding)
    source = read_truth(
        path,
        images=images,
        format=format,
        columns=columns,
        encoding=encoding,
        sheet=sheet,
        grouped=bool(patterns),
    )
    is_item = store.item_test()
    source.is_item = lambda name: is_item(options.get("id_prefix", "") + name)

    resaving = Resaving(store, source)

    def grouped() -> Iterator[Record]:
        records = resaving.records(source.records) if store.version() else source.records
        if source.format != "table" and store.version():
            from curate.truth.importing.round_trip import round_trip_edits

            records = round_trip_edits(store, records)
        for record in records:
            grouping.apply(record)
            yield record

    why = why or f"import {Path(path).absolute().name}"
    unnamed = source.format not in ("table", "whitespace", "parquet")
    result = import_records(store, grouped(), why=why, problems=source.problems, ids_from_paths=unnamed, **options)
    if not (result.new or result.updated or result.unchanged or result.views or result.notes):
        raise BadRows(result.skipped, f"{path} holds nothing to import.")
    result.format = source.format
    result.notes |= source.notes | resaving.notes | grouping.notes
    result.notes |= {f"not matched by {what}": count for what, count in grouping.unmatched.items()}
    return result


def import_records(
    store: Store,
    records: Iterable[Record],
    *,
    link: bool = False,
    skip_bad: bool = False,
    dry_run: bool = False,
    id_prefix: str = "",
    replace_images: bool = False,
    why: str = "import",
    who: str | None = None,
    problems: list[Problem] | None = None,
    ids_from_paths: bool = False,
) -> ImportResult:
    """Merge records into the store as one change set. Raises BadRows, with all of them, before anything is written.

    `problems` are those that the records' reader reports as it goes. `ids_from_paths` says that the reader
    named the records after their images, so that one which the store has under another id joins that item.
    """
    problems = [] if problems is None else problems
    with ExitStack() as stack:
        stack.enter_context(import_turn(store.path))
        stack.enter_context(rarely_collected())
        read, accepted = stack.enter_context(closing(Spool())), stack.enter_context(closing(Spool()))
        maker, validation = EntryMaker(problems), Validation(store, problems, id_prefix, replace_images, ids_from_paths)
        with step("Reading") as advance:
            for entries in maker.batches(records):
                read.add(validation.notice(entries))
                advance(len(entries))
        has_files = False
        for entries in validation.accepted(read):
            accepted.add(entries)
            has_files = has_files or any(entry.image or entry.annotation for entry in entries)
        if problems and not skip_bad:
            raise BadRows(problems, "Nothing was imported. Fix these rows, or import the others with `skip_bad=True`.")

        committer = Committer(store.setting("aliases", {}), validation.base_version, replace_images)
        committer.result.skipped = problems
        committer.result.new_groups = [name for name in store.fields("extra") if maker.kinds.get(name) == "group"]
        committer.result.copied = 0 if link else validation.linked
        if validation.views:
            committer.result.notes["rows with a parent"] = len(validation.views)
        if dry_run:
            for entries in accepted:
                with store.read() as connection:
                    committer.merge(connection, entries, None)
            with store.read() as connection:
                committer.add_views(connection, validation.views, None)
            return committer.result

        with_files = chain(chain.from_iterable(accepted if has_files else ()), validation.views)
        with step("Copying images"):
            stack.enter_context(staged(store, loads(with_files, link)))
        with store.change(why, "file", who) as change, step("Merging", accepted.count) as advance:
            for name, kind in maker.kinds.items():
                change.declare(name, kind)
            for entries in accepted:
                committer.merge(change.connection, entries, change)
                advance(len(entries))
            committer.add_views(change.connection, validation.views, change)
        committer.result.change, committer.result.answers = change.id, change.answers
        return committer.result
