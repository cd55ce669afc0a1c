"""Scoring the items whose truth has regions, a page at a time, on every core."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from curate.core.progress import track
from curate.core.records import Region
from curate.core.text import Normalization
from curate.parallel import parallel_map
from harness.evaluation.metrics.words import Failure, failures_by_text
from harness.evaluation.runs.data import page_text, predicted_text
from harness.evaluation.runs.granularity import Kinds, census, common_granularity, granularities, kinds_at
from harness.evaluation.runs.spool import Pages, decode_page
from harness.stages.protocols import Reading

BATCH = 400
SAMPLE = 50


class Page(NamedTuple):
    """One item's true regions, perhaps still encoded, and its reading."""

    true: str | list[Region]
    reading: Reading

    def regions(self) -> tuple[list[Region], list[Region]]:
        return decode_page(self.true) if isinstance(self.true, str) else self.true, self.reading.regions


class Survey(NamedTuple):
    """The lists have an entry for each page."""

    references: list[str | None]
    predictions: list[str | None]
    matches: list[Sequence[int]]
    """Matches, true regions and detections."""
    kinds: list[str]
    """The kinds of region that were matched."""
    true_granularities: Kinds
    predicted_granularities: Kinds


def page_of(regions: Mapping[str, list[Region]], item: str, reading: Reading) -> Page:
    """Decoding is left to whichever process scores the page."""
    return Page(regions.encoded(item) if isinstance(regions, Pages) else regions[item], reading)


def survey(
    regions: Mapping[str, list[Region]], reading_of: Callable[[str], Reading], run_key: str, kinds: list[str] | None
) -> Survey:
    """All that the rates need, in one pass. With no `kinds`, the first pages show which are likely to be wanted."""

    def per_page(slot: str, items: list[str], work: Callable[[Page], Any], title: str) -> list[Any]:
        def build(missing: Sequence[str]) -> Iterable[Any]:
            pages = (page_of(regions, item, reading_of(item)) for item in missing)
            return track(parallel_map(work, pages, batch=BATCH), title, len(missing))

        if isinstance(regions, Pages):
            return regions.per_page(run_key and f"{run_key} {slot}", items, build, _survey_one)
        return list(build(items)) if items else []

    if kinds is None:
        first = per_page("sample", list(islice(regions, SAMPLE)), _censuses, "Sampling boxes")
        ours, theirs = (granularities([both[side] for both in first]) for side in (0, 1))
        kinds = kinds_at(common_granularity(ours, theirs), ours, theirs)
    rows = per_page(str(kinds), list(regions), partial(_survey_one, kinds), "Matching boxes")
    references, predictions, matches, true, predicted = ([row[column] for row in rows] for column in range(5))
    return Survey(references, predictions, matches, kinds, granularities(true), granularities(predicted))


def _censuses(page: Page) -> list[list[int]]:
    return list(map(census, page.regions()))


def _survey_one(kinds: Sequence[str], page: Page) -> tuple[str | None, str | None, Sequence[int], list[int], list[int]]:
    from harness.evaluation.metrics.detection import boxes, count_matches

    true, predicted = page.regions()
    arranged, _, text = _as_scored(true, predicted, page.reading)
    reference = "" if all(region.attributes.get("ignore") for region in true) else page_text(arranged)
    wanted = boxes(true, kinds[0])
    # An item that is boxed only at another granularity says nothing about this one.
    matches = count_matches(wanted, boxes(predicted, kinds[1])) if wanted or not true else (0, 0, 0)
    return reference, text, matches, census(true), census(predicted)


def _as_scored(
    true: list[Region], predicted: list[Region], reading: Reading
) -> tuple[list[Region], list[Region], str | None]:
    """The truth with unordered regions as they were read, and what was read outside don't-care regions."""
    from harness.evaluation.metrics.detection import cared_for, in_predicted_order

    cared = cared_for(true, predicted)
    text = predicted_text(reading) if cared is None else page_text(cared)
    return in_predicted_order(true, text or ""), predicted if cared is None else cared, text


@dataclass(frozen=True)
class Judge:
    """Charges a page's failed words to stages."""

    normalize: Normalization
    boxed: bool
    """Whether the run has boxes."""
    words_are_lines: bool

    def failures(self, page: Page, reference: str, prediction: str) -> tuple[list[Failure], bool]:
        """The failures, and whether boxes decided them. The texts are the page's own, normalized."""
        from harness.evaluation.metrics.matching import failures_by_boxes
        from harness.evaluation.metrics.shapes import patches

        regions, cared_for, _ = _as_scored(*page.regions(), page.reading)
        true = patches(regions, self.normalize, is_truth=True)
        if true is None or [word for patch in true for word in patch.words] != reference.split():
            return failures_by_text(reference.split(), prediction.split()), False
        predicted = patches(cared_for, self.normalize, is_truth=False)
        if boxed := self.boxed and predicted is not None and bool(predicted or not prediction):
            for patch in predicted or ():
                patch.coarse |= self.words_are_lines
            found = failures_by_boxes(true, predicted or [], page.reading.stages)
        else:
            found = failures_by_text(reference.split(), prediction.split())
        owners = [patch.region for patch in true for _ in patch.words]
        for failure in found:
            if failure.word is not None:
                failure.region, failure.true_box = owners[failure.word].id, owners[failure.word].polygon
        return found, boxed

    def each(self, jobs: Iterable[tuple[Page, str, str]]) -> Iterator[tuple[list[Failure], bool]]:
        """`failures` of many pages. To spare memory they have no boxes."""
        return parallel_map(self._without_boxes, jobs, batch=BATCH)

    def _without_boxes(self, job: tuple[Page, str, str]) -> tuple[list[Failure], bool]:
        found, boxed = self.failures(*job)
        for failure in found:
            failure.true_box = failure.predicted_boxes = ()
        return found, boxed
