"""Wrong and missing texts, on crops and on regions, as judged by readers that never saw the item's unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from curate import cache
from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.parallel import batched, parallel_map
from curate.progress import step
from curate.text import Normalization
from harness.checks import orientation
from harness.checks.texts.chains import chains_of, offers, one_each
from harness.checks.texts.entries import Entry, Writing, conventions_of, entries_of, writing_of
from harness.checks.texts.panel import Panel, panel_for
from harness.checks.texts.reading import Reader
from harness.checks.texts.rivals import Opinion, opinion_arrays
from harness.checks.texts.slips import Slip
from harness.checks.texts.weighing import Scales, chances_right
from harness.checks.texts.wording import mended, reason_for

LISTED = 0.5
# A fainter doubt is enough to try other rows' texts on an image.
SUSPECTED = 0.1
SUREST_CHAIN = 0.9995
CANDIDATES = 3
READ_AS_STORED = 0.02
LINES_AT_ONCE = 1000


def find(context: AuditContext) -> Iterator[Finding]:
    if "text" not in context.fields:
        raise NotApplicable("no item has a text")
    entries = entries_of(context)
    if not any(entry.text for entry in entries):
        raise NotApplicable("no image with writing on it has a text")
    conventions = conventions_of(context, entries)
    jury = _Jury(context, *panel_for(context, entries, conventions))
    written = [entry for entry in entries if entry.text is not None]
    capitals = conventions.casefold and "".join(entry.text or "" for entry in written[:200]).isupper()
    texts = [conventions(entry.text or "") for entry in written]

    opinions = jury.opinions(written)
    scales = Scales.fitted(opinions)
    found = [_weighed(*own, scales, conventions, capitals) for own in zip(written, texts, opinions, strict=True)]
    readings = [" ".join(opinion.reading.split()) for opinion in opinions]
    context.upright.update(
        e.item for e, text, own in zip(written, texts, readings, strict=True) if text and text == own
    )
    _link(found, written, texts, readings, jury, scales)
    turned = _upside_down(context, written, found)
    yield from (finding for finding in found if finding.id not in turned)

    lacking = [entry for entry in entries if entry.text is None]
    guesses = jury.opinions(lacking)
    trusted = zip(opinions, readings, texts, found, strict=True)
    tried = [(opinion.sureness, reading == text) for opinion, reading, text, finding in trusted if not finding.listed]
    for entry, guess, chance in zip(lacking, guesses, chances_right([g.sureness for g in guesses], tried), strict=True):
        if reading := guess.reading.upper() if capitals else guess.reading:
            reason = f"no text is given; {reason_for('', ' '.join(reading.split()))}"
            yield Finding(entry.item, "missing", chance, reason, "text", "", reading, entry.region)


@dataclass(frozen=True)
class _Jury:
    context: AuditContext
    panel: Panel
    judges: dict[str, int]
    name: str

    def opinions(self, entries: Sequence[Entry]) -> list[Opinion]:
        """Each is kept under its own image, so a correction costs one opinion, and a purge erases it."""
        keys = [(entry.image, repr((self.judges[entry.item], entry.outline, entry.text))) for entry in entries]
        kept = enumerate(cache.recall(self.name, keys))
        found = {at: Opinion.from_arrays(arrays) for at, arrays in kept if arrays}
        with step("Weighing texts", len(entries) - len(found)) as advance:
            for fold, reader in enumerate(self.panel.readers):
                wanted = [at for at, entry in enumerate(entries) if at not in found and self.judges[entry.item] == fold]
                for batch in batched(wanted, LINES_AT_ONCE):
                    writing = writing_of(self.context, [entries[at] for at in batch], self.panel.kind)
                    jobs = list(zip((entries[at].text for at in batch), writing, strict=True))
                    made = list(parallel_map(partial(_opinion, replace(reader)), jobs, batch=32))
                    cache.remember(self.name, {keys[at]: arrays for at, arrays in zip(batch, made, strict=True)})
                    found.update(zip(batch, map(Opinion.from_arrays, made), strict=True))
                    advance(len(batch))
        return [found[at] for at in range(len(entries))]


def _opinion(reader: Reader, job: tuple[str | None, Writing]) -> cache.Arrays:
    return opinion_arrays(reader, *job)


def _weighed(
    entry: Entry, text: str, opinion: Opinion, scales: Scales, conventions: Normalization, capitals: bool
) -> Finding:
    chance, shares = scales.weigh(opinion)
    stored = entry.text or ""
    finding = Finding(entry.item, "wrong", chance, "it reads as given", "text", stored, "", entry.region, listed=False)
    if not opinion.rivals:
        return finding
    ranks = np.argsort(-shares, kind="stable")[:CANDIDATES]
    rivals = [
        opinion.reading
        if opinion.rivals[at].split() == opinion.reading.split() and Slip(opinion.slips[0, at]) == Slip.UNRELATED
        else opinion.rivals[at]
        for at in ranks
        if shares[at] > 0.02
    ]
    values = [mended(stored, rival, conventions, capitals) for rival in rivals]
    best = opinion.rivals[ranks[0]]
    finding.listed, finding.suggested = chance >= LISTED, values[0]
    finding.reason = (
        reason_for(text.upper(), best.upper()) if capitals and text.upper() != best.upper() else reason_for(text, best)
    )
    if not finding.listed:
        finding.reason = finding.reason.replace("the image reads", "the image may read")
    if chance > READ_AS_STORED:
        finding.evidence = {
            "candidates": [value for value in values if value],
            "slip": Slip(opinion.slips[0, ranks[0]]).name.lower(),
        }
        if ranks[0] < len(opinion.places):
            finding.evidence["polygon"] = opinion.places[ranks[0]]
    return finding


def _link(
    found: list[Finding], entries: list[Entry], texts: list[str], readings: list[str], jury: _Jury, scales: Scales
) -> None:
    """Suggest another row's text where it fits a suspect's image, and give the findings of a chain one score."""
    suspects = sorted(
        (row for row, own in enumerate(found) if own.score >= SUSPECTED), key=lambda row: -found[row].score
    )
    offered = offers(texts, readings, suspects)
    ordered = sorted(offered)
    trials = jury.opinions([replace(entries[row], text=entries[other].text) for row, other in ordered])
    doubt = {pair: scales.weigh(trial)[0] for pair, trial in zip(ordered, trials, strict=True)}
    links = one_each([pair for pair in offered if doubt[pair] < min(LISTED, found[pair[0]].score)])
    for row, other in links.items():
        finding, owner = found[row], entries[other]
        finding.suggested, finding.related = owner.text or "", owner.item * (owner.item != finding.id)
        finding.reason = f"the image shows the text of {owner.item}{'#' * bool(owner.region)}{owner.region}"
        finding.evidence.pop("polygon", None)
        finding.evidence["candidates"] = list(dict.fromkeys([finding.suggested, *finding.evidence["candidates"]]))
    for chain in chains_of(links, set(suspects)):
        score = SUREST_CHAIN * (1 - float(np.prod([1 - found[row].score for row in chain])))
        first = entries[min(chain)]
        what = "swapped" if len(chain) == 2 and links.get(chain[1]) == chain[0] else "shifted"
        for row in chain:
            finding = found[row]
            finding.score, finding.listed = score, score >= LISTED
            finding.chain = f"{first.item}{'#' * bool(first.region)}{first.region}"
            finding.reason += f"; one of {len(chain)} {what} texts"


def _upside_down(context: AuditContext, entries: list[Entry], found: list[Finding]) -> set[str]:
    """The doubted items whose image is at fault, and not their text."""
    doubted = {e.item: e.image for e, own in zip(entries, found, strict=True) if own.listed and not own.chain}
    doubted = {item: image for item, image in doubted.items() if item not in context.upright}
    chances = orientation.chances(context.store, list(doubted.values()))
    return {item for item, chance in zip(doubted, chances, strict=True) if chance >= LISTED}
