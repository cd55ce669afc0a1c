"""The report's pictures: for each failure category, a spread of examples cut from their images."""

import base64
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, zip_longest

from curate.core.geometry import bounds
from curate.core.progress import track
from curate.core.records import Box, Polygon
from curate.imaging.decode import UnreadableImage, decode, encode
from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from curate.store import Store
from harness.evaluation.diagnosis.failing import TITLES, Failed, failed, failed_words
from harness.evaluation.metrics.rates import counted
from harness.evaluation.metrics.scoring import Scoring

MAX_CARDS = 36
MAX_SIDE = 640
CARD_ASPECT = 2.6
# A text up to this long is shown whole. Of a longer one, only the failed word.
SHORT_TEXT = 70


@dataclass
class Card:
    failure: Failed
    true: str
    predicted: str
    failures: int
    """How many it shows."""
    read: str = ""
    """For a country, the text that was read."""
    follows: tuple[str, str] | None = None
    window: Box | None = None
    """The part of the image that is shown. None until it is known, for all of it."""
    picture: str = ""
    true_boxes: list[Polygon] = field(default_factory=list)
    predicted_boxes: list[Polygon] = field(default_factory=list)
    found_boxes: list[Polygon] = field(default_factory=list)


@dataclass(frozen=True)
class Gallery:
    category: str
    title: str
    count: int
    size: str
    """As in `40 words in 3 items`: a text fails by the word, and a class by the item."""
    cards: list[Card]
    is_sample: bool


def galleries(scoring: Scoring, store: Store | None, version: int) -> list[Gallery]:
    """With a store, cards get their pictures as they were at the run's `version`."""
    by_category: dict[str, list[Failed]] = {category: [] for category in TITLES}
    for failure in failed(scoring):
        by_category[failure.shown_as].append(failure)
    found = []
    for category, failures in by_category.items():
        if failures:
            cards = _spread(failures, scoring)
            is_sample = sum(card.failures for card in cards) < len(failures)
            found.append(Gallery(category, TITLES[category], len(failures), _size(failures), cards, is_sample))
    if store:
        _add_pictures([card for gallery in found for card in gallery.cards], store, version)
    return found


def _size(failures: list[Failed]) -> str:
    words = [failure.id for failure in failures if failure.field == "text"]
    sizes = [f"{counted(len(words), 'word')} in {counted(len(set(words)), 'item')}"] * bool(words)
    return ", and ".join(sizes + [counted(len(failures) - len(words), "item")] * (len(words) < len(failures)))


def _spread(failures: list[Failed], scoring: Scoring) -> list[Card]:
    """Wrong classes, most confident first; words at random, but from as many items as there is room for."""
    by_item: dict[tuple[str, str], list[Failed]] = {}
    for failure in failures:
        by_item.setdefault((failure.id, failure.field), []).append(failure)
    groups, rng = list(by_item.values()), random.Random(0)
    rng.shuffle(groups)
    groups.sort(key=lambda group: 1 if group[0].field == "text" else -(group[0].confidence or 0))
    groups = [_with_boxes(group, scoring) for group in groups[:MAX_CARDS]]
    pools = [[group] if _whole(group[0], scoring) else _incidents(group) for group in groups]
    turns = zip_longest(*(rng.sample(pool, len(pool)) for pool in pools))
    return [_card(incident, scoring) for incident in islice(filter(None, chain.from_iterable(turns)), MAX_CARDS)]


def _with_boxes(group: list[Failed], scoring: Scoring) -> list[Failed]:
    if group[0].field != "text":
        return group
    row = scoring.truth.row[group[0].id]
    words = failed_words(scoring, row, scoring.failures_with_boxes(row))
    return [word for word in words if word.shown_as == group[0].shown_as]


def _incidents(failures: list[Failed]) -> list[list[Failed]]:
    """The words of one merge go on one card."""
    runs = groupby(
        failures, key=lambda one: (one.predicted, one.predicted_boxes) if one.detail == "merged" else id(one)
    )
    return [list(run) for _, run in runs]


def _whole(failure: Failed, scoring: Scoring) -> bool:
    if failure.field != "text" or failure.true_box or failure.predicted_boxes:
        return False
    return max(len(texts[scoring.truth.row[failure.id]]) for texts in scoring.texts) <= SHORT_TEXT


def _card(incident: list[Failed], scoring: Scoring) -> Card:
    failure = incident[0]
    row = scoring.truth.row[failure.id]
    reading = scoring.by_row[row]
    card = Card(failure, " ".join(one.true for one in incident), failure.predicted, len(incident))
    if failure.field == "country":
        card.read = " / ".join((reading.text or "").splitlines()[-2:])
        card.found_boxes = [region.polygon for region in reading.regions if region.kind == "line" and region.polygon]
        if name := (reading.stages.get("mail") or {}).get("name"):
            card.predicted_boxes = [name["polygon"]]
    elif _whole(failure, scoring):
        card.true, card.predicted = (texts[row] for texts in scoring.texts)
    elif failure.true_box or failure.predicted_boxes:
        card.true_boxes = list(dict.fromkeys(one.true_box for one in incident if one.true_box))
        card.predicted_boxes = list(failure.predicted_boxes)
        card.window = _window(card)
    if failure.follows and not _whole(failure, scoring):
        card.follows = failure.follows
    return card


def _window(card: Card) -> Box:
    """Around both sides' boxes; or around the words alone, where the other side is a whole line."""
    sides = [bounds(tuple(p for box in side for p in box)) for side in (card.true_boxes, card.predicted_boxes) if side]
    sides.sort(key=lambda box: box[2] - box[0])
    if card.failure.category != "missegmented" or sides[-1][2] - sides[-1][0] > 8 * (sides[-1][3] - sides[-1][1]):
        sides = sides[:1] if 3 * (sides[0][2] - sides[0][0]) < sides[-1][2] - sides[-1][0] else sides
    left, top, right, bottom = bounds(tuple(point for box in sides for point in (box[:2], box[2:])))
    width = max(1.2 * (right - left), (4 if card.failure.follows else 2) * (bottom - top) * CARD_ASPECT, 140)
    x, y, height = (left + right) / 2, (top + bottom) / 2, width / CARD_ASPECT
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _add_pictures(cards: list[Card], store: Store, version: int) -> None:
    by_item: dict[str, list[Card]] = {}
    for card in cards:
        by_item.setdefault(card.failure.id, []).append(card)
    for item, cuts in _cuts({item: [card.window for card in own] for item, own in by_item.items()}, store, version):
        for card, cut in zip(by_item[item], cuts, strict=False):
            card.window, card.picture = cut


def whole_pictures(ids: Sequence[str], store: Store, version: int) -> dict[str, str]:
    """Small copies of the items' images, as data URLs."""
    return {item: cuts[0][1] for item, cuts in _cuts({item: [None] for item in ids}, store, version) if cuts}


def _cuts(
    windows: dict[str, list[Box | None]], store: Store, version: int
) -> Iterator[tuple[str, list[tuple[Box, str]]]]:
    images = {item: image for item, image in store.rows(["id", "image"], ids=windows, at=version) if image}
    jobs = zip(store.pictures(images.values(), strict=False), (windows[item] for item in images), strict=True)
    return zip(images, track(parallel_map(_cut, jobs, batch=64), "Drawing", len(images)), strict=True)


def _cut(job: tuple[Picture, Sequence[Box | None]]) -> list[tuple[Box, str]]:
    picture, windows = job
    try:
        image = decode(picture.data, picture.page, gray=True)
    except UnreadableImage:
        return []
    cuts: list[tuple[Box, str]] = []
    for window in windows:
        left, top, right, bottom = window or (0, 0, *image.size)
        (left, right), (top, bottom) = _within(left, right, image.width), _within(top, bottom, image.height)
        part = image.crop((left, top, right, bottom))
        part.thumbnail((MAX_SIDE, MAX_SIDE))
        data = min((encode(part, format) for format in ("PNG", "JPEG")), key=len)
        kind = "png" if data.startswith(b"\x89PNG") else "jpeg"
        cuts.append(((left, top, right, bottom), f"data:image/{kind};base64,{base64.b64encode(data).decode()}"))
    return cuts


def _within(start: float, end: float, size: int) -> tuple[int, int]:
    """The span, slid and then cut to fit."""
    length = min(size, max(1, round(end - start)))
    first = min(max(0, round(start)), size - length)
    return first, first + length
