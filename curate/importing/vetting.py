"""Which item each entry is, and whether it may come in. Nothing is written here."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from curate.errors import Problem
from curate.formats.locate import page_id, stem
from curate.importing.entries import ENTRIES_PER_BATCH, Entry, Spool
from curate.importing.merging import padded_ids
from curate.parallel import batched
from curate.store import Store
from curate.store.changes import MAX_CHARACTERS

MAX_ID_CHARACTERS = 1000


def image_of(entry: Entry) -> str | None:
    from curate.images import image_key

    return entry.image and image_key(*entry.image[:2])


class Vetting:
    def __init__(self, store: Store, problems: list[Problem], id_prefix: str, replace_images: bool) -> None:
        self.store = store
        self.problems = problems
        self.id_prefix = id_prefix
        self.replace_images = replace_images
        self.views: list[Entry] = []
        """Entries with a parent, which become views and not items."""
        self.base_version = store.stamp_reader()
        self._version = store.version()
        self._ids: set[str] = set()
        self._repeated: set[str] = set()
        self._disputed: set[str] = set()
        self._unnamed: dict[tuple[str, int | None], str | None] = {}
        """The image key at each path and page that came with no id."""

    def notice(self, entries: list[Entry]) -> None:
        """The first pass: an id can only be chosen, or known to be unique, once all have been seen."""
        for entry in entries:
            if not entry.id:
                if _place(entry) in self._unnamed:
                    self._repeated.add(entry.file)
                self._unnamed[_place(entry)] = image_of(entry)
            elif entry.id in self._ids:
                self._repeated.add(entry.id)
            else:
                self._ids.add(entry.id)

    def accepted(self, spool: Spool) -> Iterator[list[Entry]]:
        """The second pass: one entry for each item, under its final id."""
        names = self._name_unnamed()
        held: dict[str, Entry] = {}
        for batch in spool:
            single = []
            for entry in batch:
                repeated = (entry.id or entry.file) in self._repeated
                if not entry.id or self.id_prefix:
                    entry = self._named(entry, names)
                elif entry.stamp and entry.id.isdecimal() and self.base_version(entry.stamp) is not None:
                    entry = entry._replace(id=self._padded_ids.get(entry.id, entry.id))
                if not entry.id:
                    self._refuse(entry, "the row has neither an id nor an image")
                elif not repeated:
                    single.append(entry)
                else:
                    held[entry.id] = self._joined(held[entry.id], entry) if entry.id in held else entry
            yield self._vetted(single)
        yield from map(
            self._vetted,
            batched((entry for entry in held.values() if entry.id not in self._disputed), ENTRIES_PER_BATCH),
        )
        self._find_parents(names)

    @cached_property
    def _padded_ids(self) -> dict[str, str]:
        return padded_ids(self.store)

    def _named(self, entry: Entry, names: dict[tuple[str, int | None], str]) -> Entry:
        return entry._replace(
            id=self.id_prefix + entry.id if entry.id else names.get(_place(entry), ""),
            parent=entry.parent and self.id_prefix + entry.parent,
        )

    def _name_unnamed(self) -> dict[tuple[str, int | None], str]:
        """An item with the same path, else the shortest of stem, path and full name that is free."""
        if not self._unnamed:
            return {}
        stored = self.store.rows(["id", "file", "image"], excluded=True)
        known = {item: (file or "", image) for item, file, image in stored}
        by_file: dict[str, list[str]] = {}
        for item, (file, _) in known.items():
            if item.startswith(self.id_prefix):
                by_file.setdefault(file, []).append(item)
        choices = {place: _choices(*place) for place in self._unnamed if place[0]}
        wanted = Counter(choice for own in choices.values() for choice in set(own)) + Counter(self._ids)

        def fits(item: str, file: str, image: str | None) -> bool:
            """Whether an item is new, or is this very file seen from another folder."""
            old_file, old_image = known.get(item, ("", None))
            same_path = f"/{file}".endswith(f"/{old_file}") or f"/{old_file}".endswith(f"/{file}")
            return not (old_file and old_image) or (same_path and image in (old_image, None))

        names = {}
        for (file, page), own in choices.items():
            image = self._unnamed[file, page]
            there = by_file.get(file, [])
            same = [item for item in there if known[item][1] == image] or (there if page is None else [])
            free = (name for name in own if wanted[name] == 1 and fits(self.id_prefix + name, file, image))
            names[file, page] = same[0] if same else self.id_prefix + next(free, own[-1])
        # Two paths, or a path and an id, may have turned out to be one item.
        uses = Counter(names.values())
        for (file, _), name in names.items():
            if uses[name] > 1 or name.removeprefix(self.id_prefix) in self._ids:
                self._repeated |= {file, name.removeprefix(self.id_prefix)}
        return names

    def _joined(self, first: Entry, second: Entry) -> Entry:
        """Rows for one item may add to each other, but not disagree."""
        clashes = [cell[1] for cell, value in second.cells.items() if first.cells.get(cell, value) != value]
        if clashes:
            self._refuse(second, f"{second.id} is also at {first.where}, with another {' and '.join(clashes)}")
            self._disputed.add(first.id)
            return first
        return (first if first.path or first.picture else second)._replace(cells=first.cells | second.cells)

    def _vetted(self, entries: list[Entry]) -> list[Entry]:
        ids = [entry.id for entry in entries if entry.image or entry.fault or entry.stamp or entry.parent]
        stored = self.store.rows(["id", "file", "image"], ids=ids, excluded=True) if self._version and ids else []
        known = {item: (file or "", image) for item, file, image in stored}
        accepted = []
        for entry in entries:
            old_file, old_image = known.get(entry.id, ("", None))
            if old_image and self._keeps_its_image(entry, old_file, old_image):
                cells = {cell: value for cell, value in entry.cells.items() if cell != ("", "file")}
                entry = entry._replace(cells=cells, image=None, fault="")
            is_view = entry.parent not in ("", entry.id)
            if entry.fault:
                self._refuse(entry, f"{entry.file or entry.id}: {entry.fault}")
            elif len(entry.id) > MAX_ID_CHARACTERS or max(map(len, entry.cells.values()), default=0) > MAX_CHARACTERS:
                self._refuse(entry, f"an id may have {MAX_ID_CHARACTERS:,} characters, and a value {MAX_CHARACTERS:,}")
            elif old_image and entry.image and not self.replace_images:
                self._refuse(
                    entry,
                    f"{entry.id} is in the store with another image. If this is a new piece, give --id-prefix; "
                    "if it is a better scan, --replace-images",
                )
            elif is_view and (entry.id in known or not entry.image):
                self._refuse(
                    entry,
                    f"{entry.id} has a parent, but is {'an original' if entry.id in known else 'without an image'}",
                )
            elif is_view:
                self.views.append(entry)
            elif self._regions_exist(entry):
                accepted.append(entry)
        return accepted

    def _keeps_its_image(self, entry: Entry, old_file: str, old_image: str) -> bool:
        # An export may have been moved or re-encoded, and the scans need not outlive their import.
        if self.base_version(entry.stamp) is not None and not self.replace_images:
            return True
        gone = entry.fault == "no such image" and PurePosixPath(entry.file).name == PurePosixPath(old_file).name
        return gone or (not entry.fault and image_of(entry) == old_image)

    def _regions_exist(self, entry: Entry) -> bool:
        if ("", "order") in entry.cells or not (named := {region for region, _ in entry.cells if region}):
            return True
        stored = self.store.records(ids=[entry.id], at=self.base_version(entry.stamp), excluded=True)
        if absent := named - {region.id for record in stored for region in record.regions or ()}:
            self._refuse(entry, f"the store has no region {entry.id}#{min(absent)}")
        return not absent

    def _find_parents(self, names: dict[tuple[str, int | None], str]) -> None:
        """A parent is named by its id, or by its file where it has none."""
        if not self.views:
            return
        originals = {self.id_prefix + item: self.id_prefix + item for item in self._ids}
        for (file, _), item in names.items():
            originals |= {self.id_prefix + file: item, item: item}
        for item, file in self.store.rows(["id", "file"], excluded=True):
            originals |= {file: item, item: item}
        made = {view.id for view in self.views}
        views, self.views = self.views, []
        for view in views:
            parent = originals.get(view.parent)
            if parent is None or parent in made:
                self._refuse(view, f"its parent {view.parent} is {'a view itself' if parent else 'not known'}")
            else:
                self.views.append(view._replace(parent=parent))

    def _refuse(self, entry: Entry, cause: str) -> None:
        self.problems.append(Problem(entry.where, cause))


def _place(entry: Entry) -> tuple[str, int | None]:
    paged = entry.image is not None and ("", "document") in entry.cells
    return entry.file, entry.image[1] if entry.image and paged else None


def _choices(file: str, page: int | None) -> list[str]:
    folder, _, name = file.rpartition("/")
    names = [stem(name), f"{folder}/{stem(name)}".lstrip("/"), file]
    return names if page is None else [page_id(name, page) for name in names]
