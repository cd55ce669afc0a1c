"""Krippendorff's alpha for nominal values. A text's values are its characters, once two answers are aligned."""

from collections import Counter

from rapidfuzz.distance import Levenshtein

from curate.core.text import graphemes

GAP = ""


class Coincidences:
    """The pairs of values that were given for one unit, as much of them as alpha needs."""

    def __init__(self, by_characters: bool = False) -> None:
        self.pairs = 0
        self.same = 0
        self._by_characters = by_characters
        self._values: dict[float, Counter[str]] = {}
        self._differing = 0.0

    def add(self, first: str, second: str, weight: float = 1.0) -> None:
        """A unit with m answers gives each of its pairs the weight 1 / (m - 1)."""
        self.pairs += 1
        self.same += first == second
        left, right = (graphemes(first), graphemes(second)) if self._by_characters else ([first], [second])
        counts = self._values.setdefault(weight, Counter())
        counts.update(left + right)
        if first != second:
            edits = Levenshtein.editops(left, right)
            counts[GAP] += sum(edit.tag != "replace" for edit in edits)
            self._differing += 2 * weight * len(edits)

    def alpha(self) -> float | None:
        """1 is perfect agreement, and 0 is that of chance. None where only one value was ever given."""
        totals: dict[str, float] = {}
        for weight, counts in self._values.items():
            for value, count in counts.items():
                totals[value] = totals.get(value, 0) + weight * count
        size = sum(totals.values())
        if sum(map(bool, totals.values())) < 2:
            return None
        return 1 - (size - 1) * self._differing / (size**2 - sum(total**2 for total in totals.values()))
