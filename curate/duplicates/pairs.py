"""Which items show one piece, from what is known about their pictures."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product

from curate.store import Store
from curate.store.pairs import PicturePair, picture_pairs
from curate.store.views import imported_views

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
    identical = {
        (image, image): PicturePair(1.0, True, None, "identical files") for image in holders if len(holders[image]) > 1
    }

    found: dict[tuple[str, str], Pair] = {}
    for (first, second), (score, same, decided_by, reason) in (identical | picture_pairs(store)).items():
        if not (same or (parted and decided_by)):
            continue
        for one, other in _item_pairs(sorted(holders.get(first, ())), sorted(holders.get(second, ())), first == second):
            through = [name for name in (holders[first][one], holders[second][other]) if name]
            how = reason + "".join(f", through the view {name}" for name in through)
            pair = Pair(min(one, other), max(one, other), score, how, same, decided_by)
            earlier = found.get((pair.first, pair.second))
            if (
                one != other
                and item in (None, one, other)
                and (not earlier or (same and not (through and earlier.same)))
            ):
                found[pair.first, pair.second] = pair
    return sorted(found.values(), key=lambda pair: (-pair.score, pair.first, pair.second))


def _item_pairs(left: list[str], right: list[str], one_picture: bool) -> Iterable[tuple[str, str]]:
    if not (left and right):
        return ()
    if one_picture:
        return combinations(left, 2) if len(left) <= MAX_COPIES_IN_FULL else product(left[:1], left[1:])
    return product(left, right) if max(len(left), len(right)) <= MAX_COPIES_IN_FULL else [(left[0], right[0])]
