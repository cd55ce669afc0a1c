"""Edit counts between normalized texts, by grapheme and by word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.core.text import graphemes, is_plain
from harness.evaluation.metrics.statistics import Tally

Symbols = Sequence[str]


@dataclass(frozen=True)
class Edits:
    """Arrays with an entry for each pair of texts. `length` is the reference's."""

    length: np.ndarray
    substitutions: np.ndarray
    deletions: np.ndarray
    insertions: np.ndarray

    @property
    def pooled(self) -> Tally:
        return Tally(self.substitutions + self.deletions + self.insertions, self.length)

    @property
    def per_item(self) -> Tally:
        """An empty reference has no rate of its own, so it is left out here, though `pooled` counts its insertions."""
        rated = self.length > 0
        return Tally(self.pooled.part * rated / np.maximum(self.length, 1), rated.astype(int))

    def totals(self) -> dict[str, int]:
        return {name: int(counts.sum()) for name, counts in vars(self).items()}


def character_edits(references: Sequence[str], predictions: Sequence[str]) -> Edits:
    return _edits(_characters(references, predictions))


def word_edits(references: Sequence[str], predictions: Sequence[str]) -> Edits:
    return _edits(zip(map(str.split, references), map(str.split, predictions), strict=True))


def order_free_errors(references: Sequence[str], predictions: Sequence[str]) -> np.ndarray:
    """The fewest word edits for each pair if words may be moved for nothing."""
    errors = np.zeros(len(references), dtype=int)
    for row, (reference, prediction) in enumerate(zip(references, predictions, strict=True)):
        if reference != prediction:
            wanted, given = reference.split(), prediction.split()
            distinct = set(wanted)
            if len(distinct) == len(wanted):
                shared = len(distinct.intersection(given))
            else:
                shared = (Counter(wanted) & Counter(given)).total()
            errors[row] = max(len(wanted), len(given)) - shared
    return errors


def character_confusions(references: Sequence[str], predictions: Sequence[str]) -> Counter[tuple[str, str]]:
    """How often each grapheme was read as each other. An empty string stands for one dropped or added."""
    return Counter(
        ("" if edit.tag == "insert" else true[edit.src_pos], "" if edit.tag == "delete" else read[edit.dest_pos])
        for true, read in _characters(references, predictions)
        if true != read
        for edit in Levenshtein.editops(true, read)
    )


def _characters(references: Sequence[str], predictions: Sequence[str]) -> Iterator[tuple[Symbols, Symbols]]:
    pairs = zip(references, predictions, strict=True)
    # Strings are compared much faster than lists, and most scripts need no lists.
    if is_plain("".join(set("".join(references)) | set("".join(predictions)))):
        return pairs
    return (pair if is_plain("".join(pair)) else (graphemes(pair[0]), graphemes(pair[1])) for pair in pairs)


def _edits(pairs: Iterable[tuple[Symbols, Symbols]]) -> Edits:
    counts: list[int] = []
    for reference, prediction in pairs:
        if reference == prediction:
            counts += len(reference), 0, 0, 0
        else:
            tags = [edit[0] for edit in Levenshtein.editops(reference, prediction).as_list()]
            counts += len(reference), tags.count("replace"), tags.count("delete"), tags.count("insert")
    return Edits(*np.array(counts, dtype=int).reshape(-1, 4).T)
