"""Images that are upside down: a few letters at a time are read as they stand, and then turned."""

from collections.abc import Iterator, Sequence

import numpy as np

from curate.audit import pixels
from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.cache import Arrays, recall, remember
from curate.core.cache_keys import cache_key
from curate.core.records import text_of
from curate.imaging.ink import Survey, survey
from curate.parallel import batched
from curate.store import Store
from harness.checks.legibility import is_latin, legible, per_image
from harness.stages.heads.feature_store import FeatureStore

# In letter heights, to either side of a window's middle.
ACROSS, DOWN = 5.0, 1.2
WINDOWS, MARKS_TRIED = 3, 200
# A lone 6 or a `pod` is as good either way up.
FEWEST_LETTERS = 3
NARROWEST = 36
"""Pixels. An image that is too narrow for so many legible letters is not even decoded."""
# Upside-down writing is read too, but with probabilities of about a half.
GUESSED, LEGIBLE = 0.7, 0.85
# By how many confidently read letters one way up must lead to settle it, and to be worth a person's time.
SETTLED, WORTHWHILE = 4.0, 1.5
# In nats: writing that says this much about a country was the right way up.
CONFIDENTLY_READ = 8
ITEMS_AT_ONCE = 500


def find(context: AuditContext) -> Iterator[Finding]:
    if not context.store.tally("image"):
        raise NotApplicable("no item has an image")
    # Turned over, other scripts can pass for Latin letters.
    images = {
        record.id: record.image
        for record in context.records("image!=", regions=context.has_regions)
        if record.image and is_latin(text_of(record) or "") and (not record.size or record.size[0] >= NARROWEST)
    }
    upright = _read_as_they_stand(context, images)
    images = {item: image for item, image in images.items() if item not in upright}
    for item, probability in zip(images, probabilities(context.store, list(images.values())), strict=True):
        if probability >= LISTED:
            yield Finding(
                item, "upside_down", probability, "the writing reads far better when the image is turned over"
            )


def _read_as_they_stand(context: AuditContext, images: dict[str, str]) -> set[str]:
    """Going by the readings that judge countries and texts. An audit makes those anyway, so this saves most looks."""
    field = next((name for name in ("country", "text") if name in context.fields), None)
    what, keys = cache_key(_read_as_they_stand, field), {item: (image, "") for item, image in images.items()}
    known = dict(zip(keys, recall(what, keys.values()), strict=True))
    if field and (new := [item for item, found in known.items() if found is None]):
        unfit = {finding.id for finding in pixels.find(context) if finding.kind == "unreadable"}
        new = [item for item in new if item not in unfit]
        read = set(_addresses(context, new) if field == "country" else _texts(context, new, images))
        known |= {item: {"upright": np.ones(1)} if item in read else {} for item in new}
        remember(what, {keys[item]: known[item] or {} for item in new})
    return {item for item, found in known.items() if found}


def _addresses(context: AuditContext, items: list[str]) -> Iterator[str]:
    from harness.mail.routing.stored import evidence_in, mail_records

    records = mail_records(context.store.records(ids=items, at=context.version, regions=False))
    for record, piece in zip(records, evidence_in(context.store, records), strict=True):
        if piece.found.get("turns") == 0 and piece.ratios.sum(0).max() > CONFIDENTLY_READ:
            yield record.id


def _texts(context: AuditContext, items: list[str], images: dict[str, str]) -> Iterator[str]:
    from harness.models.training import backbone_of, kind_of

    store = context.store
    kind = kind_of(store, items)
    backbone = backbone_of(store, items, kind)
    for batch in batched(items, ITEMS_AT_ONCE):
        with FeatureStore(backbone, kind) as features:
            records = store.records(ids=batch, at=context.version)
            for line in features.add(zip(records, store.pictures(map(images.__getitem__, batch)), strict=True)):
                letters = legible(features.features(line), backbone)[1]
                if _confident_letters(letters) >= SETTLED and letters.mean() >= GUESSED:
                    yield line.item


def probabilities(store: Store, images: Sequence[str]) -> list[float]:
    """For each image key, the probability that the image is upside down."""
    found = per_image(store, _lead_when_turned, [(image, "") for image in images], batch=32)
    return [float(0.99 / (1 + np.exp(1.5 * (WORTHWHILE - own["lead"][0])))) if own else 0.0 for own in found]


def _lead_when_turned(image: np.ndarray, _: str) -> Arrays:
    """How many more letters are confidently read with the image turned."""
    lead, is_legible = 0.0, False
    for window in _windows(survey(image)):
        upright = legible(window)[1]
        if _confident_letters(upright) >= SETTLED and _is_legible(upright) and lead <= 0:
            return {}
        turned = legible(window[::-1, ::-1])[1]
        is_legible |= _is_legible(turned)
        lead += _confident_letters(turned) - _confident_letters(upright)
        if abs(lead) > SETTLED:
            break
    return {"lead": np.array([lead])} if is_legible else {}


def _is_legible(probabilities: np.ndarray) -> bool:
    return len(probabilities) >= FEWEST_LETTERS and probabilities.mean() >= LEGIBLE


def _confident_letters(probabilities: np.ndarray) -> float:
    return float((probabilities - GUESSED).clip(0).sum() / (1 - GUESSED))


def _windows(ink: Survey) -> Iterator[np.ndarray]:
    """Pieces of lines that do not overlap, those with the most letters in a row first."""
    size = ink.letter_height
    marks = ink.marks[ink.marks[:, 3] < 2 * DOWN * size]
    if not len(marks) or np.ptp([marks[:, 0], marks[:, 0] + marks[:, 2]]) < 1.5 * size:
        return
    middles = marks[:, :2] + marks[:, 2:4] / 2
    tried = middles[:: 1 + len(middles) // MARKS_TRIED]
    near = (abs(tried[:, None] - middles) < (ACROSS * size, size / 2)).all(2)
    widths = near @ marks[:, 2].clip(max=ACROSS * size)
    for _ in range(WINDOWS):
        if widths[best := widths.argmax()] <= size:
            return
        x, y = tried[best, 0], middles[near[best], 1].mean()
        left, top = max(0, int(x - ACROSS * size)), max(0, int(y - DOWN * size))
        yield ink.small[top : int(y + DOWN * size) + 1, left : int(x + ACROSS * size) + 1]
        widths[(abs(tried - (x, y)) < (1.5 * ACROSS * size, size)).all(1)] = 0
