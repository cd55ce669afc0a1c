"""What is known about pairs of pictures, and people's verdicts on them.

The `pairs` table is about pictures. A row that pairs a picture with itself says whether the items that hold those
very bytes are one piece; with no such row they are. Blank pictures get a row that says no.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from sqlalchemy import select, tuple_
from sqlalchemy.dialects.sqlite import insert

from curate.core.errors import CurateError
from curate.store import Store, now, schema
from curate.store.changes import current_user, unknown_item

# Past this many copies of one picture, each is paired with the first alone.
MAX_COPIES_IN_FULL = 6


@dataclass(frozen=True, slots=True)
class Pair:
    """Two items that show one piece, or that a person said do not. `first` sorts before `second`."""

    first: str
    second: str
    score: float
    how: str
    same: bool = True
    decided_by: str | None = None


def picture_links(store: Store) -> tuple[list[tuple[str, str]], set[str]]:
    """The pairs of pictures that show one piece, and the pictures whose holders are not joined by holding them."""
    pairs = schema.pairs
    with store.read() as connection:
        rows = connection.execute(select(pairs.c.first, pairs.c.second, pairs.c.same)).all()
    links = [(first, second) for first, second, same in rows if same and first != second]
    return links, {first for first, second, same in rows if first == second and not same}


def imported_views(store: Store) -> list[tuple[int, str, str]]:
    """The parent's key, the picture and the name of each view that was made elsewhere."""
    views = schema.views
    query = select(views.c.parent, views.c.image, views.c.name).where(views.c.image > "").order_by(views.c.name)
    with store.read() as connection:
        return [tuple(row) for row in connection.execute(query)]


def duplicate_pairs(store: Store, item: str | None = None, *, parted: bool = False) -> list[Pair]:
    """Every pair found so far, or those of one item, surest first. With `parted`, those that were overruled too.

    An imported view counts as its parent. This does not search: call `find_duplicates` first.
    """
    rows = store.rows(["key", "id", "image"])
    holders: dict[str, dict[str, str]] = {}
    for _, item_id, image in rows:
        if image:
            holders.setdefault(image, {})[item_id] = ""
    ids = {key: item_id for key, item_id, _ in rows}
    for parent, image, name in imported_views(store):
        if parent in ids:
            holders.setdefault(image, {}).setdefault(ids[parent], name)
    with store.read() as connection:
        known = {(row.first, row.second): row[2:] for row in connection.execute(select(schema.pairs))}
    identical = {
        (image, image): (1.0, True, None, {"how": "identical files"}) for image in holders if len(holders[image]) > 1
    }

    found: dict[tuple[str, str], Pair] = {}
    for (first, second), (score, same, decided_by, details) in (identical | known).items():
        if not (same or (parted and decided_by)):
            continue
        for one, other in _item_pairs(sorted(holders.get(first, ())), sorted(holders.get(second, ())), first == second):
            through = [name for name in (holders[first][one], holders[second][other]) if name]
            how = details.get("how", "") + "".join(f", through the view {name}" for name in through)
            pair = Pair(min(one, other), max(one, other), score, how, same, decided_by)
            earlier = found.get((pair.first, pair.second))
            if (
                one != other
                and item in (None, one, other)
                and (not earlier or (same and not (through and earlier.same)))
            ):
                found[pair.first, pair.second] = pair
    return sorted(found.values(), key=lambda pair: (-pair.score, pair.first, pair.second))


def decide_pair(store: Store, first: str, second: str, same: bool, *, why: str = "", who: str | None = None) -> None:
    """Record a person's verdict on two items. It outlasts every later search, and settles the pair's finding.

    The verdict is on the pictures, so it holds for all items that have the very same files.
    """
    if first == second:
        raise CurateError(f"{first} is named twice. Name two items.")
    rows = {row[0]: row[1:] for row in store.rows(["id", "key", "image"], ids=[first, second], excluded=True)}
    for item in (first, second):
        if item not in rows:
            raise unknown_item(item)
        if not rows[item][1]:
            raise CurateError(f"{item} has no image, so it is nobody's duplicate. A group can join it to other items.")
    own: list[Any] = [rows[item][1] for item in (first, second)]
    verdict = {"same": same, "decided_by": who or current_user()}
    pairs, findings = schema.pairs, schema.findings
    # Parting two items also parts what joined them through their imported views.
    views = imported_views(store)
    sides = [{rows[item][1], *(image for key, image, _ in views if key == rows[item][0])} for item in (first, second)]
    through = {tuple(sorted(images)) for images in product(*sides)} if not same else set()
    with store.write() as connection:
        for images in {tuple(sorted(own)), *through}:
            this = (pairs.c.first == images[0]) & (pairs.c.second == images[1])
            details = connection.scalar(select(pairs.c.details).where(this))
            if details is None and images[0] != images[1] and list(images) != sorted(own):
                continue
            how = "identical files" if images[0] == images[1] else "a person's verdict"
            values = verdict | {"details": {"how": how} | (details or {}) | {"why": why, "at": now()}}
            row = insert(pairs).values(first=images[0], second=images[1], score=float(same), **values)
            connection.execute(row.on_conflict_do_update(index_elements=["first", "second"], set_=values))
        either_way = tuple_(findings.c.item, findings.c.related).in_(
            [(rows[first][0], second), (rows[second][0], first)]
        )
        settled = {"state": "mended" if same else "dismissed", "decided_by": verdict["decided_by"], "decided_at": now()}
        connection.execute(findings.update().where(findings.c.kind == "duplicate", either_way).values(**settled))


def _item_pairs(left: list[str], right: list[str], one_picture: bool) -> Iterable[tuple[str, str]]:
    if not (left and right):
        return ()
    if one_picture:
        return combinations(left, 2) if len(left) <= MAX_COPIES_IN_FULL else product(left[:1], left[1:])
    return product(left, right) if max(len(left), len(right)) <= MAX_COPIES_IN_FULL else [(left[0], right[0])]
