"""Which item each entry is, and whether it may come in. Nothing is written here."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from curate.core.errors import Problem
from curate.formats.locate import page_id, stem
from curate.formats.paths import same_path
from curate.imaging.picture import image_key
from curate.parallel import batched
from curate.store import Store
from curate.store.changes import MAX_CHARACTERS
from curate.store.files import linked_pictures
from curate.store.views import imported_views
from curate.truth.importing.entries import ENTRIES_PER_BATCH, Entry, Spool
from curate.truth.item_names import ItemNames

MAX_ID_CHARACTERS = 1000


def image_of(entry: Entry) -> str | None:
    return entry.image and image_key(*entry.image[:2])


class Validation:
    def __init__(
        self, store: Store, problems: list[Problem], id_prefix: str, replace_images: bool, ids_from_paths: bool
    ) -> None:
        self.store = store
        self.problems = problems
        self.id_prefix = id_prefix
        self.replace_images = replace_images
        self.ids_from_paths = ids_from_paths
        self.linked = 0
        """How many known items came again with an image that the store only links to."""
        self.views: list[Entry] = []
        """Entries with a parent, which become views and not items."""
        self.base_version = store.stamp_reader()
        self._version = store.version()
        self._ids: set[str] = set()
        self._repeated: set[str] = set()
        self._disputed: set[str] = set()
        self._unnamed: dict[tuple[str, int | None], str | None] = {}
        """The image key at each path and page that came with no id."""
        self._numbers: dict[tuple[str, int | None], int] = {}

    def notice(self, entries: list[Entry]) -> list[Entry]:
        """The first pass: an id can only be chosen, or known to be unique, once all have been seen."""
        if self._version:
            # The views in an export are this store's already.
            entries = [self._recognized(entry) for entry in entries if not (entry.parent and self._is_ours(entry))]
        for entry in entries:
            if not entry.id:
                if _place(entry) in self._unnamed:
                    self._repeated.add(entry.file)
                self._unnamed[_place(entry)] = image_of(entry)
                if _place(entry)[1] is not None:
                    self._numbers[_place(entry)] = entry.page
            elif entry.id in self._ids:
                self._repeated.add(entry.id)
            else:
                self._ids.add(entry.id)
        return entries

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
                if not entry.id:
                    self._refuse(entry, "the row has neither an id nor an image")
                elif not repeated:
                    single.append(entry)
                else:
                    held[entry.id] = self._joined(held[entry.id], entry) if entry.id in held else entry
            yield self._validated(single)
        yield from map(
            self._validated,
            batched((entry for entry in held.values() if entry.id not in self._disputed), ENTRIES_PER_BATCH),
        )
        self._find_parents(names)

    @cached_property
    def _stored(self) -> dict[str, tuple[str, str | None]]:
        """Each item's file and image key."""
        rows = self.store.rows(["id", "file", "image"], excluded=True)
        return {item: (file or "", image) for item, file, image in rows}

    @cached_property
    def _by_image(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {}
        for item, (file, image) in self._stored.items():
            if file and image and item.startswith(self.id_prefix):
                found.setdefault(image, []).append(item)
        return found

    @cached_property
    def _view_names(self) -> set[str]:
        return {view.name for view in imported_views(self.store)}

    def _is_ours(self, entry: Entry) -> bool:
        return bool(entry.stamp) and self.base_version(entry.stamp) is not None

    def _recognized(self, entry: Entry) -> Entry:
        """The entry under its stored id, if a folder's other files changed that."""
        if self.ids_from_paths and not self._is_ours(entry) and stem(entry.file) in entry.id:
            known = self._same_file(entry.file, image_of(entry), self.id_prefix + entry.id)
            if known and (name := known.removeprefix(self.id_prefix)) not in self._ids:
                return entry._replace(id=name)
        return entry

    def _same_file(self, file: str, image: str | None, own_id: str = "") -> str | None:
        """The one item that is this very file, perhaps seen from another folder. Equal bytes are not enough."""
        if not image or self._stored.get(own_id, ("", None))[1] == image:
            return None
        items = [item for item in self._by_image.get(image, ()) if same_path(file, self._stored[item][0])]
        return items[0] if len(items) == 1 else None

    def _named(self, entry: Entry, names: dict[tuple[str, int | None], str]) -> Entry:
        return entry._replace(
            id=self.id_prefix + entry.id if entry.id else names.get(_place(entry), ""),
            parent=entry.parent and self.id_prefix + entry.parent,
        )

    def _name_unnamed(self) -> dict[tuple[str, int | None], str]:
        """An item with the same path, else the shortest of stem, path and full name that is free."""
        if not self._unnamed:
            return {}
        known = self._stored
        by_file: dict[str, list[str]] = {}
        for item, (file, _) in known.items():
            if item.startswith(self.id_prefix):
                by_file.setdefault(file, []).append(item)
        choices = {place: _choices(place[0], self._numbers.get(place)) for place in self._unnamed if place[0]}
        wanted = Counter(choice for own in choices.values() for choice in set(own)) + Counter(self._ids)

        def fits(item: str, file: str, image: str | None) -> bool:
            """Whether an item is new, or is this very file seen from another folder."""
            old_file, old_image = known.get(item, ("", None))
            return not (old_file and old_image) or (same_path(file, old_file) and image in (old_image, None))

        names = {}
        for (file, page), own in choices.items():
            image = self._unnamed[file, page]
            there = by_file.get(file, [])
            same = [item for item in there if known[item][1] == image] or (there if page is None else [])
            free = (name for name in own if wanted[name] == 1 and fits(self.id_prefix + name, file, image))
            known_as = same[0] if same else self._same_file(file, image)
            names[file, page] = known_as or self.id_prefix + next(free, own[-1])
        # Two paths, or a path and an id, may have turned out to be one item.
        uses = Counter(names.values())
        for (file, _), name in names.items():
            if uses[name] > 1 or name.removeprefix(self.id_prefix) in self._ids:
                self._repeated |= {file, name.removeprefix(self.id_prefix)}
        return names

    def _joined(self, first: Entry, second: Entry) -> Entry:
        """Rows for one item may add to each other, but not disagree."""
        clashes = [cell[1] for cell, value in second.cells.items() if first.cells.get(cell, value) != value]
        if first.image and second.image and first.image[1] != second.image[1]:
            clashes.append("page")
        if clashes:
            self._refuse(second, f"{second.id} is also at {first.where}, with another {' and '.join(clashes)}")
            self._disputed.add(first.id)
            return first
        return (first if first.path or first.picture else second)._replace(
            cells=first.cells | second.cells, answers=first.answers + second.answers
        )

    def _validated(self, entries: list[Entry]) -> list[Entry]:
        ids = [entry.id for entry in entries if entry.image or entry.fault or entry.stamp or entry.parent]
        stored = self.store.rows(["id", "file", "image"], ids=ids, excluded=True) if self._version and ids else []
        known = {item: (file or "", image) for item, file, image in stored}
        linked = linked_pictures(self.store, [image for _, image in known.values()])
        accepted = []
        for entry in entries:
            old_file, old_image = known.get(entry.id, ("", None))
            if self._is_ours(entry) and entry.id not in known:
                # Its import was undone, so all that the row says is news.
                entry = entry._replace(stamp="")
            replaces = bool(old_image) and not self._keeps_its_image(entry, old_file, old_image)
            if old_image and not replaces:
                cells = {cell: value for cell, value in entry.cells.items() if cell != ("", "file")}
                # Staging a linked image again copies it, or with `link` notes where it is now.
                again = old_image in linked and image_of(entry) == old_image and not self._is_ours(entry)
                self.linked += again
                entry = entry._replace(cells=cells, image=entry.image if again else None, fault="")
            is_view = entry.parent not in ("", entry.id)
            if entry.fault:
                self._refuse(entry, f"{entry.file or entry.id}: {entry.fault}")
            elif len(entry.id) > MAX_ID_CHARACTERS or max(map(len, entry.cells.values()), default=0) > MAX_CHARACTERS:
                self._refuse(entry, f"an id may have {MAX_ID_CHARACTERS:,} characters, and a value {MAX_CHARACTERS:,}")
            elif replaces and entry.image and not self.replace_images:
                self._refuse(
                    entry,
                    f"{entry.id} is in the store with another image. If this is a new piece, give `id_prefix=`; "
                    "if it is a better scan, `replace_images=True`",
                )
            elif replaces and self._strands_regions(entry):
                self._refuse(entry, f"the regions of {entry.id} do not fit an image of another size. Import new ones")
            elif not is_view and entry.id in self._view_names:
                self._refuse(entry, f"{entry.id} is in the store as a view, and this names no parent for it")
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

    def _strands_regions(self, entry: Entry) -> bool:
        if not entry.image or ("", "order") in entry.cells:
            return False
        stored = self.store.record(entry.id)
        return stored.size != entry.image[2:] and any(region.polygon for region in stored.regions or ())

    def _keeps_its_image(self, entry: Entry, old_file: str, old_image: str | None) -> bool:
        # An export may have been moved or re-encoded, and the scans need not outlive their import.
        if self._is_ours(entry) and not self.replace_images:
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
        originals = {*self._stored, *names.values(), *(self.id_prefix + item for item in self._ids)}
        files = {item: file for item, (file, _) in self._stored.items() if item.startswith(self.id_prefix)}
        files |= {item: file for (file, _), item in names.items()}
        by_file = ItemNames(files.items()).one_with_file
        made = {view.id for view in self.views}
        views, self.views = self.views, []
        for view in views:
            parent = view.parent if view.parent in originals else by_file(view.parent.removeprefix(self.id_prefix))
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
