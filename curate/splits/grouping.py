"""Units: everything that is joined by a chosen group, or by being the same picture. They are derived at each use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from curate.core.text import some
from curate.duplicates import find_duplicates
from curate.splits.spellings import Names, former_names, plain
from curate.store import Store
from curate.store.changes import unknown_item
from curate.store.pairs import picture_links
from curate.store.views import imported_views

INDEPENDENT = "item"
DOCUMENT = "document"
STYLE = "style"
_ITEM_STANDS_ALONE = "`by='item'` declares the items independent, so it cannot be combined with another `by=`."


@dataclass(frozen=True)
class Units:
    """The store's items in order of id, with each one's unit. Units are numbered in order of their first id.

    Excluded items are here too, because they still show whose a duplicate is.
    """

    by: tuple[str, ...]
    ids: Sequence[str]
    keys: np.ndarray
    excluded: np.ndarray
    unit: np.ndarray
    piece: np.ndarray
    """Like `unit`, but joined only by being the same picture."""
    grouped: np.ndarray
    """Whether the item, a duplicate or another page of its file has the first group in `by`."""
    columns: dict[str, Sequence[Any]]
    """Each item's image, groups, and whatever else was asked for. Groups in `by` have one spelling each."""
    names: dict[str, Names]
    """How the groups in `by` are spelt."""
    nodes: dict[str, dict[str, int]]
    labels: np.ndarray
    """The unit of each picture and group value, at the place that `nodes` gives."""
    remembered: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    """What is slow to work out from these units, such as their styles."""

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def positions(self, ids: Iterable[str]) -> np.ndarray:
        try:
            return np.fromiter(map(self.index.__getitem__, ids), int)
        except KeyError as error:
            raise unknown_item(error.args[0]) from None

    def of(self, ids: Iterable[str]) -> np.ndarray:
        """The unit of each of these items."""
        return self.unit[self.positions(ids)]

    def holding(self, kind: str, value: str) -> int | None:
        """The unit with this id, picture or group, in whatever spelling. A crop's document is its page's id."""
        documents = self.nodes.get(DOCUMENT, {})
        if kind == "id":
            node = self.index.get(value, documents.get(value))
        elif kind == DOCUMENT:
            node = documents.get(value, self.index.get(value))
        else:
            node = self.nodes.get(kind, {}).get((self.names[kind].usual(value) or "") if kind in self.names else value)
        return None if node is None else int(self.labels[node])

    def holders(self, kind: str) -> tuple[np.ndarray, list[Any]]:
        """Pairs of an item's place and a value of its group, as two columns. An item has each name that it lists."""
        column, several = self.columns[kind], self.names[kind].several if kind in self.names else {}
        if not several:
            return np.arange(len(column)), list(column)
        pairs = [(place, name) for place, value in enumerate(column) for name in several.get(value) or [value]]
        return np.array([place for place, _ in pairs]), [name for _, name in pairs]

    def name(self, unit: int) -> str:
        """For messages: `writer 12`, `writer 3, 7` or `item m5`."""
        members = np.flatnonzero(self.unit == unit).tolist()
        for kind in (*self.by, DOCUMENT):
            if kind in self.columns and (values := sorted({self.columns[kind][i] for i in members} - {None})):
                return f"{kind} {some(values)}"
        return f"item {some([self.ids[i] for i in members])}"


def groups_in_use(store: Store) -> list[str]:
    return [kind for kind in store.fields("group") if any(map(plain, store.tally(kind)))]


def chosen_groups(store: Store, by: str | Sequence[str] | None) -> tuple[str, ...]:
    """The groups that `by` names, with the writer first. None means writer, else source; `item` means none."""
    present = groups_in_use(store)
    if by is None:
        return tuple(kind for kind in ("writer", "source") if kind in present)[:1]
    spelling = {kind.casefold(): kind for kind in present} | {kind: kind for kind in (*present, INDEPENDENT)}
    kinds = []
    for typed in [by] if isinstance(by, str) else by:
        if not (kind := spelling.get(typed) or spelling.get(typed.strip().casefold())):
            raise CurateError(
                f"No item has a group {typed!r}. This store's groups: {', '.join(present) or 'none'}. "
                f"An import with `columns={{{'group:' + typed!r}: 'COLUMN'}}` makes one."
            )
        kinds.append(kind)
    if INDEPENDENT in kinds and set(kinds) != {INDEPENDENT}:
        raise CurateError(_ITEM_STANDS_ALONE)
    return tuple(
        sorted(dict.fromkeys(kind for kind in kinds if kind != INDEPENDENT), key=lambda kind: kind != "writer")
    )


def groups_and_style(store: Store, by: str | Sequence[str] | None) -> tuple[tuple[str, ...], bool]:
    """As `chosen_groups`, and whether `by` names style, with which known writers count too.

    A store's own group of that name comes first.
    """
    typed, present = [by] if isinstance(by, str) else list(by or ()), groups_in_use(store)
    others = [kind for kind in typed if kind.strip().casefold() != STYLE]
    if len(others) == len(typed) or STYLE in map(str.casefold, present):
        return chosen_groups(store, by), False
    if INDEPENDENT in map(str.casefold, others):
        raise CurateError(_ITEM_STANDS_ALONE)
    return chosen_groups(store, others + ["writer"] * ("writer" in present)), True


def derive_units(store: Store, by: Sequence[str], also: Sequence[str] = (), *, search: bool = True) -> Units:
    """Today's units, by groups that need not be in use any more, with the fields `also` read in the same pass.

    With `search`, pictures that are new since the last search are first searched for duplicates.
    """
    if search:
        find_duplicates(store)
    system = store.fields("system")
    kinds = list(dict.fromkeys([*by, *([DOCUMENT] if DOCUMENT in store.fields("group") else [])]))
    fields = list(dict.fromkeys(["id", "key", *(n for n in ("image", "state") if n in system), *kinds, *also]))
    rows = store.rows(fields, excluded=True)
    rows.sort(key=itemgetter(0))
    columns: dict[str, Sequence[Any]] = {name: list(map(itemgetter(place), rows)) for place, name in enumerate(fields)}
    count = len(rows)
    del rows
    ids = columns.pop("id")
    names = {kind: Names(former_names(store, kind), kind) for kind in by if kind != DOCUMENT}
    for kind in names:
        if changed := names[kind].learn(columns[kind]):
            columns[kind] = list(map(changed.get, columns[kind], columns[kind]))
    keys = np.array(columns.pop("key"), int)
    excluded = (
        np.fromiter(map(bool, columns.pop("state")), bool, count) if "state" in columns else np.zeros(count, bool)
    )
    graph = _Graph(count)
    _link_pictures(store, graph, keys, columns.setdefault("image", [None] * count))
    piece = graph.components()[:count]
    if DOCUMENT in kinds:
        graph.link_items(DOCUMENT, columns[DOCUMENT])
        graph.link_items(DOCUMENT, _cropped_pages(ids, columns[DOCUMENT]))
    file = graph.components()[:count] if DOCUMENT in kinds else piece
    having = [graph.link_items(kind, columns[kind]) for kind in by]
    for kind, own in names.items():
        pairs = [name for value, members in own.several.items() for member in members for name in (value, member)]
        graph.edges.append(graph.numbers(kind, pairs).reshape(-1, 2).T)
    grouped = np.isin(file, file[having[0]]) if by else np.ones(count, bool)
    labels = graph.components()
    return Units(tuple(by), ids, keys, excluded, labels[:count], piece, grouped, columns, names, graph.nodes, labels)


class _Graph:
    """Items, then the pictures and group values that join them."""

    def __init__(self, items: int) -> None:
        self.size = items
        self.nodes: dict[str, dict[str, int]] = {}
        self.edges = [np.empty((2, 0), int)]

    def numbers(self, kind: str, values: Sequence[str | None]) -> np.ndarray:
        """Each value's node, or -1 for None."""
        nodes: dict[Any, int] = self.nodes.setdefault(kind, {})
        new = [value for value in dict.fromkeys(values) if value not in nodes and value is not None]
        nodes.update(zip(new, range(self.size, self.size + len(new)), strict=True))
        self.size += len(new)
        nodes[None] = -1
        numbers = np.fromiter(map(nodes.__getitem__, values), int, len(values))
        del nodes[None]
        return numbers

    def link_items(self, kind: str, values: Sequence[str | None], items: np.ndarray | None = None) -> np.ndarray:
        """Join each item to its value. Returns the items that have one."""
        numbers = self.numbers(kind, values)
        edges = np.stack([np.arange(len(values)) if items is None else items, numbers])[:, numbers >= 0]
        self.edges.append(edges)
        return edges[0]

    def components(self) -> np.ndarray:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        edges = np.hstack(self.edges)
        graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(self.size, self.size))
        return connected_components(graph, directed=False)[1].astype(int)


def _cropped_pages(ids: Sequence[str], documents: Sequence[str | None]) -> list[str | None]:
    """Crops that were exported have their page's id for a document. Item 3 of document 1 is no page of document 3."""
    named = set(documents)
    pairs = zip(ids, documents, strict=True)
    return [item if item in named and not (own and item.isdigit()) else None for item, own in pairs]


def _link_pictures(store: Store, graph: _Graph, keys: np.ndarray, images: Sequence[str | None]) -> None:
    links, apart = picture_links(store)
    holders, held = list(range(len(keys))), list(images)
    if views := imported_views(store):
        position = dict(zip(keys.tolist(), holders, strict=True))
        for parent, image, _ in views:
            if parent in position:
                holders.append(position[parent])
                held.append(image)
    # A picture whose holders were parted may still be a duplicate of another, and then they all are.
    apart -= {image for link in links for image in link}
    graph.link_items(
        "image", [None if image in apart else image for image in held] if apart else held, np.array(holders, int)
    )
    graph.edges.append(graph.numbers("image", [image for link in links for image in link]).reshape(-1, 2).T)
