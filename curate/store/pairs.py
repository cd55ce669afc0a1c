"""What is known about pairs of pictures, and people's decisions on them.

The `pairs` table is about pictures. A row that pairs a picture with itself says whether the items that hold those
very bytes are one piece; with no such row they are. Blank pictures get a row that says no.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import Update, select, tuple_
from sqlalchemy.dialects.sqlite import insert

from curate.core.errors import CurateError
from curate.store.changes import current_user, unknown_item
from curate.store.database import now
from curate.store.findings import UNDECIDED
from curate.store.schema import findings, pairs
from curate.store.store import Store
from curate.store.views import imported_views

VERDICT = "a person's verdict"


class PicturePair(NamedTuple):
    score: float
    same: bool
    decided_by: str | None
    how: str


def picture_pairs(store: Store) -> dict[tuple[str, str], PicturePair]:
    return {row[:2]: PicturePair._make((*row[2:5], row.details.get("how", ""))) for row in store.fetch(select(pairs))}


def picture_links(store: Store) -> tuple[list[tuple[str, str]], set[str]]:
    """The pairs of pictures that show one piece, and the pictures whose holders are not joined by holding them."""
    rows = store.fetch("SELECT first, second, same FROM pairs")
    links = [(first, second) for first, second, same in rows if same and first != second]
    return links, {first for first, second, same in rows if first == second and not same}


def pictures_to_search(store: Store, method: int) -> tuple[list[str], set[str], set[str]]:
    """All the pictures, those that this method has not searched, and those that several items hold. Or none at all."""
    unsearched = "SELECT key FROM images WHERE NOT EXISTS (SELECT 1 FROM searched WHERE image = key AND method = ?)"
    shared = "SELECT value FROM facts WHERE field = 'image' GROUP BY value HAVING count(DISTINCT item) > 1"
    if not (new := set(store.column(unsearched, (method,)))):
        return [], new, set()
    return store.column("SELECT key FROM images ORDER BY key"), new, set(store.column(shared))


def save_search(
    store: Store, method: int, searched: Sequence[str], found: Iterable[tuple[str, str, float, bool, str]]
) -> None:
    """Each pair that was `found` is two pictures, a score, whether they show one piece, and how that is known."""
    rows = [(*sorted(images), score, same, json.dumps({"how": how})) for *images, score, same, how in found]
    # A purge may have taken a picture meanwhile, and a person's verdict always stands.
    present = "EXISTS (SELECT 1 FROM images WHERE key = ?{})"
    with store.write() as connection:
        if rows:
            connection.exec_driver_sql(
                f"""INSERT INTO pairs (first, second, score, same, details) SELECT ?1, ?2, ?3, ?4, ?5
                WHERE {present.format(1)} AND {present.format(2)} ON CONFLICT DO NOTHING""",
                rows,
            )
        if searched:
            connection.exec_driver_sql(
                f"""INSERT INTO searched SELECT ?1, {method:d} WHERE {present.format(1)}
                ON CONFLICT DO UPDATE SET method = excluded.method""",
                [(image,) for image in searched],
            )


def decide_pair(store: Store, first: str, second: str, same: bool, *, why: str = "", who: str | None = None) -> None:
    """Mark two items as duplicates or not. This overrides later searches, and closes the pair's finding.

    The verdict is on the pictures, so it holds for all items that have the very same files.
    """
    if first == second:
        raise CurateError(f"{first} is named twice. Name two items.")
    sides, finding = _pictures_and_finding(store, first, second)
    for item in (first, second):
        if item not in sides:
            raise unknown_item(item)
        if not sides[item][0]:
            raise CurateError(
                f"{item} has no image, so it cannot be a duplicate. To keep it with other items, give them the same "
                "group."
            )
    own = tuple(sorted((sides[first][0], sides[second][0])))
    who = who or current_user()
    # Parting two items also parts what joined them through their imported views.
    through = set() if same else {tuple(sorted(images)) for images in product(*sides.values())}
    with store.write() as connection:
        for one, other in {own, *through}:
            details = connection.scalar(select(pairs.c.details).where(pairs.c.first == one, pairs.c.second == other))
            if details is None and one != other and (one, other) != own:
                continue
            details = (
                {"how": "identical files" if one == other else VERDICT} | (details or {}) | {"why": why, "at": now()}
            )
            values = {"same": same, "decided_by": who, "details": details}
            row = insert(pairs).values(first=one, second=other, score=float(same), **values)
            connection.execute(row.on_conflict_do_update(index_elements=["first", "second"], set_=values))
        connection.execute(finding.values(state="mended" if same else "dismissed", decided_by=who, decided_at=now()))


def retract_pair(store: Store, first: str, second: str) -> None:
    """Take a verdict back. The two items count as one piece again if a search says so, and their finding is open."""
    sides, finding = _pictures_and_finding(store, first, second)
    if len(sides) < 2:
        return
    between = {tuple(sorted(images)) for images in product(*sides.values()) if all(images)}
    decided = pairs.c.decided_by.is_not(None) & tuple_(pairs.c.first, pairs.c.second).in_(between)
    # Identical files need no row, and no search stands behind one that the verdict itself made.
    only_a_verdict = (pairs.c.first == pairs.c.second) | (pairs.c.details["how"].as_string() == VERDICT)
    with store.write() as connection:
        connection.execute(pairs.delete().where(decided, only_a_verdict))
        connection.execute(pairs.update().where(decided).values(same=True, decided_by=None))
        connection.execute(finding.values(UNDECIDED))


def _pictures_and_finding(store: Store, first: str, second: str) -> tuple[dict[str, list[Any]], Update]:
    """Each item's own picture followed by its imported views', and an update of the finding about the two."""
    rows, views = store.rows(["id", "key", "image"], ids=[first, second], excluded=True), imported_views(store)
    sides = {item: [own, *(view.image for view in views if view.parent == key)] for item, key, own in rows}
    either_way = [(key, second if item == first else first) for item, key, _ in rows]
    about_both = tuple_(findings.c.item, findings.c.related).in_(either_way)
    return sides, findings.update().where(findings.c.kind == "duplicate", about_both)
