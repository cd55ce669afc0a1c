"""Matching true and predicted words by their boxes, whether those are of words or of whole lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import shapely
from rapidfuzz import fuzz, process

from curate.core.records import Polygon
from harness.evaluation.metrics.alignment import align
from harness.evaluation.metrics.shapes import Overlaps, Patch, covered
from harness.evaluation.metrics.words import Failure, Ledger

# Two boxes are about the same words if they share this much of the smaller, or less if they also read the same.
MIN_OVERLAP, MIN_OVERLAP_IF_SAME = 0.4, 0.15
# A misread word is clipped if its box keeps less than this much of its length (DetEval's recall) or area.
MIN_LENGTH, MIN_AREA = 0.8, 0.5
# A word that was read rightly is forgiven more, and a word's estimated place in a line is less sure.
MIN_LENGTH_IF_RIGHT, MIN_LENGTH_IN_LINE = 2 / 3, 0.7
# A word that a predicted line reaches less of than this was not detected.
MIN_REACH = 0.3
# No convex box keeps this much of its area while it loses a third of its length, which spares measuring most words.
WHOLE = 0.9


def failures_by_boxes(true: list[Patch], predicted: list[Patch], stages: Mapping[str, Any]) -> list[Failure]:
    """`stages` may hold the polygons of `detect` and `segment`, which show where a word was still in hand."""
    blank = [patch.region.polygon for patch in predicted if not patch.words]
    true, predicted = ([patch for patch in side if patch.words] for side in (true, predicted))
    matcher = _Matcher(true, predicted, stages.get("segment"))
    failures = matcher.run()

    lost = [failure for failure in failures if failure.category == "missed"]
    cropped = [*(stages.get("segment") or ()), *blank]
    for category, detail, polygons in (("missegmented", "clipped", stages.get("detect")), ("misread", "", cropped)):
        if lost and (polygons := [polygon for polygon in polygons or () if polygon]):
            cells = [matcher.cell(failure.word or 0) for failure in lost]
            for failure, share in zip(lost, covered(cells, polygons), strict=True):
                if share > MIN_AREA:
                    failure.category, failure.detail = category, detail
    return failures


class _Matcher:
    """Joins boxes that are about the same words. Word boxes are then judged by shape, and lines by spelling."""

    def __init__(self, true: list[Patch], predicted: list[Patch], crops: Sequence[Polygon] | None) -> None:
        self.true, self.predicted = true, predicted
        self.owner = [row for row, patch in enumerate(true) for _ in patch.words]
        self.crops = [crop for crop in crops or () if crop]
        self.overlaps = Overlaps(*([patch.region.polygon for patch in side] for side in (true, predicted)))
        self.ledger = Ledger(
            [word for patch in true for word in patch.words],
            [word for patch in predicted for word in patch.words],
            [patch.region.polygon for patch in predicted for _ in patch.words],
        )
        self.partners: defaultdict[int, list[int]] = defaultdict(list)

    def run(self) -> list[Failure]:
        links = self._links()
        for row, column in links:
            self.partners[row].append(column)
        for rows, columns in _components(links, len(self.true), len(self.predicted)):
            if not (rows and columns):
                self.ledger.judge(_words(self.true, rows), _words(self.predicted, columns))
            elif any(self.true[row].coarse for row in rows) or any(self.predicted[c].coarse for c in columns):
                self._judge_lines(rows, columns)
            else:
                self._judge_words(rows, columns)
        return self.ledger.close()

    def cell(self, word: int) -> Polygon:
        """A true word's box. Within a line it is an estimate, from the letters before and in it."""
        patch = self.true[self.owner[word]]
        if len(patch.words) == 1 or not self.overlaps.first_areas[self.owner[word]]:
            return patch.region.polygon
        edges = list(patch.box)
        edges[patch.axis], edges[patch.axis + 2] = self._span(word)
        inside = shapely.clip_by_rect(shapely.MultiPoint(patch.region.polygon).convex_hull, *edges).convex_hull
        return tuple(map(tuple, shapely.get_coordinates(inside).tolist())) or patch.region.polygon

    def _links(self) -> list[tuple[int, int]]:
        """Each box picks the one that fits it best, so that splits and merges show before any one-to-one match."""
        by_row: dict[int, tuple[float, int]] = {}
        by_column: dict[int, tuple[float, int]] = {}
        links = set()
        for row, column in self.overlaps.shared:
            ours, theirs = self.true[row], self.predicted[column]
            share, same = self.overlaps.share_of_smaller(row, column), ours.words == theirs.words
            if ours.coarse and (theirs.coarse or self._overhangs(row, column)) and self._on_one_row(row, column):
                links.add((row, column))
            mixed = ours.coarse != theirs.coarse
            if share < (MIN_OVERLAP_IF_SAME if same else MIN_OVERLAP) and not (mixed and self._lies_along(row, column)):
                continue
            fit = same + self.overlaps.iou(row, column)
            if mixed:
                # A word belongs to the line that holds most of it, or, where outlines overlap, that spells it.
                word, line = (theirs, ours) if ours.coarse else (ours, theirs)
                nearest = process.extractOne(word.words[0], line.words, scorer=fuzz.ratio)
                fit = share + (nearest[1] / 100 if nearest else 0)
            if theirs.coarse or not ours.coarse:
                by_row[row] = max(by_row.get(row, (fit, -column)), (fit, -column))
            if ours.coarse or not theirs.coarse:
                by_column[column] = max(by_column.get(column, (fit, -row)), (fit, -row))
        links |= {(row, -column) for row, (_, column) in by_row.items()}
        return sorted(links | {(-row, column) for column, (_, row) in by_column.items()})

    def _overhangs(self, row: int, column: int) -> bool:
        """Whether a word's box lies mostly beyond the end of a true line, and yet holds the word at that end."""
        line, span = self.true[row], self.predicted[column].span(self.true[row].axis)
        if _length_within(span, [line.span(line.axis)]) > 0.6 * (span[1] - span[0]):
            return False
        return any(self._length_kept(word, [column]) > 0.7 for word in (line.start, line.start + len(line.words) - 1))

    def _common_band(self, row: int, column: int) -> tuple[float, float]:
        """The width that two boxes share, and the mean height of the thinner, however they slant."""
        (left, right), (start, end) = self.true[row].span(0), self.predicted[column].span(0)
        heights = self.overlaps.first_areas[row] / (right - left), self.overlaps.second_areas[column] / (end - start)
        return min(right, end) - max(left, start), min(heights)

    def _on_one_row(self, row: int, column: int) -> bool:
        """Whether two boxes share a stretch at much of their height, rather than a sliver along their length."""
        width, height = self._common_band(row, column)
        return width > 0.5 * height and self.overlaps.shared[row, column] > 0.6 * height * width

    def _lies_along(self, row: int, column: int) -> bool:
        """Whether a word lies on a line that is outlined more thinly, such as without its ascenders."""
        width, height = self._common_band(row, column)
        start, end = (self.predicted[column] if self.true[row].coarse else self.true[row]).span(0)
        return width > 0.5 * (end - start) and self.overlaps.shared[row, column] > MIN_OVERLAP * height * width

    def _judge_words(self, rows: list[int], columns: list[int]) -> None:
        if len(columns) > 1:
            columns = self._without_repeats(rows, columns)
        ours, theirs = _words(self.true, rows), _words(self.predicted, columns)
        if len(rows) > 1 or len(columns) > 1:
            self.ledger.fail(ours, theirs, "missegmented", "merged" if len(rows) > 1 else "split")
        elif self._clipped(ours[0], right=self.ledger.same(ours, theirs), columns=columns):
            self.ledger.fail(ours, theirs, "missegmented", "clipped")
        elif self.ledger.same(ours, theirs):
            self.ledger.judge(ours, theirs)
        else:
            self.ledger.fail(ours, theirs, "misread")

    def _without_repeats(self, rows: list[int], columns: list[int]) -> list[int]:
        """A second box on what another already covers is spurious, not half of a split."""
        fits = dict.fromkeys(columns, 0.0)
        for row in rows:
            for column in self.partners[row]:
                same = self.true[row].words == self.predicted[column].words
                fits[column] = max(fits[column], same + self.overlaps.iou(row, column))
        kept: list[int] = []
        for column in sorted(columns, key=lambda column: -fits[column]):
            polygons = [self.predicted[other].region.polygon for other in (column, *kept)]
            if kept and covered(polygons[:1], polygons[1:])[0] > 0.6:
                self.ledger.judge((), _words(self.predicted, [column]))
            else:
                kept.append(column)
        return sorted(kept)

    def _judge_lines(self, rows: list[int], columns: list[int]) -> None:
        # Words are lined up by where they are. Their place in the file matters only for `misordered`.
        places: dict[int, tuple[int, int, float]] = {}
        for row in reversed(rows):
            patch = self.true[row]
            places |= {c: (row, *patch.position(self.predicted[c].span(patch.axis))) for c in self.partners[row]}
        ours, theirs = _words(self.true, rows), _words(self.predicted, sorted(columns, key=places.__getitem__))
        stacked = self._stacked(rows)
        coarse_partners = {row: [c for c in self.partners[row] if self.predicted[c].coarse] for row in rows}
        ledger = self.ledger
        for left, right in align([ledger.true[i] for i in ours], [ledger.predicted[i] for i in theirs]):
            words, read = [ours[i] for i in left], [theirs[i] for i in right]
            if len(words) != 1 or len(read) > 1 or ledger.same(words, read):
                ledger.judge(words, read)
                continue
            row = self.owner[words[0]]
            lines = coarse_partners[row]
            if not read and self._length_kept(words[0], lines) < MIN_REACH:
                ledger.fail(words, read, "missed")
            elif row in stacked:
                ledger.fail(words, read, "missegmented", "merged")
            elif lines and self._clipped(words[0], right=False, columns=self.partners[row]):
                ledger.fail(words, read, "missegmented", "clipped")
            else:
                ledger.fail(words, read, "misread")

    def _stacked(self, rows: list[int]) -> set[int]:
        """True boxes that lie above one another inside one predicted box."""
        inside = defaultdict(list)
        for row in rows:
            for column in self.partners[row]:
                if self.overlaps.shared[row, column] > MIN_AREA * self.overlaps.first_areas[row]:
                    inside[column].append(row)
        stacked: set[int] = set()
        for held in inside.values():
            axis = self.true[held[0]].axis
            spans = sorted((self.true[row].span(axis), row) for row in held)
            furthest = spans[0]
            for entry in spans[1:]:
                pair = furthest[0], entry[0]
                if _length_within(pair[0], pair[1:]) > 0.5 * min(end - start for start, end in pair):
                    stacked |= {furthest[1], entry[1]}
                furthest = max(furthest, entry, key=lambda one: one[0][1])
        return stacked

    def _clipped(self, word: int, right: bool, columns: list[int]) -> bool:
        if self.crops:
            # What the recognizer was shown counts, not where it placed the word afterwards.
            return not right and covered([self.cell(word)], self.crops)[0] <= MIN_AREA
        row = self.owner[word]
        if right and self.overlaps.shared.get((row, columns[0]), 0) > WHOLE * self.overlaps.first_areas[row]:
            return False
        length = self._length_kept(word, columns)
        if right:
            return length < MIN_LENGTH_IF_RIGHT and len(self.ledger.true[word]) > 2
        if self.true[row].coarse:
            return length < MIN_LENGTH_IN_LINE
        area = sum(self.overlaps.shared.get((row, column), 0) for column in columns)
        return length < MIN_LENGTH or area <= MIN_AREA * self.overlaps.first_areas[row]

    def _length_kept(self, word: int, columns: list[int]) -> float:
        axis, (start, end) = self.true[self.owner[word]].axis, self._span(word)
        return _length_within((start, end), [self.predicted[column].span(axis) for column in columns]) / (end - start)

    def _span(self, word: int) -> tuple[float, float]:
        patch = self.true[self.owner[word]]
        return patch.word_spans[word - patch.start] if len(patch.words) > 1 else patch.span(patch.axis)


def _words(side: list[Patch], chosen: Iterable[int]) -> list[int]:
    return [side[index].start + step for index in chosen for step in range(len(side[index].words))]


def _length_within(span: tuple[float, float], others: Iterable[tuple[float, float]]) -> float:
    total, reached = 0.0, span[0]
    for start, end in sorted(others):
        total += max(0.0, min(end, span[1]) - max(start, reached))
        reached = max(reached, end)
    return total


def _components(links: list[tuple[int, int]], rows: int, columns: int) -> Iterator[tuple[list[int], list[int]]]:
    groups = [[node] for node in range(rows + columns)]
    for row, column in links:
        smaller, larger = sorted((groups[row], groups[rows + column]), key=len)
        if smaller is not larger:
            larger += smaller
            for node in smaller:
                groups[node] = larger
    for node, group in enumerate(groups):
        if group[0] == node:
            yield sorted(n for n in group if n < rows), sorted(n - rows for n in group if n >= rows)
