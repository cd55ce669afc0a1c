"""The candidates for a text, from aligning its answers and the model's reading. The reader is one more annotator."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from math import log, prod
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from curate.core.text import Piece, differences
from curate.store.answers import CellName
from harness.annotators.questions import Answered
from harness.learning.dawid_skene import Candidate, Error, Question
from harness.stages.decoding.language import Language

READER_GRADES = 3
"""Readings are graded by their confidence, and each grade has an error rate of its own."""
FOLDS = 5
MOST_CANDIDATES = 24
MOST_CHARACTERS = 500_000
"""For a language model to learn from."""
# The rest are chosen, and only where learning starts.
# Of all errors: another text; one cut short; two letters swapped.
UNRELATED, CUT, SWAPPED = 0.1, 0.05, 0.05
# That a stretch goes on for another character; and that two annotators who are both wrong make the same error.
LONGER, SAME_ERROR = 0.25, 0.01


class Reading(NamedTuple):
    text: str
    grade: int


def text_questions(
    values: Sequence[Answered], numbers: Mapping[str, int], readings: Mapping[CellName, Reading]
) -> Iterator[tuple[list[str], Question]]:
    """With each question, its candidates' texts. One more candidate may follow, which stands for all other texts.

    The reader's grades are numbered after the annotators. The values should come in order of `fold_of`.
    """
    model = _TextModel(values)
    for value in values:
        answers, annotators = [vote.normal for vote in value.votes], [numbers[vote.annotator] for vote in value.votes]
        known = value.normal_truth if value.adjudicated else None
        reading = readings.get(value.cell)
        texts = [known] if known is not None else merged_texts(answers, reading and reading.text)
        if reading:
            answers, annotators = [*answers, reading.text], [*annotators, len(numbers) + reading.grade]
        explained: list[list[list[Error] | None]]
        if len({*answers, *texts}) == 1:
            priors, explained = [0.0], [[None] * len(answers)]
        else:
            language = cache(model.language_for(value).log_probability)
            priors = [language(text) for text in texts]
            explained = [[model.errors(text, own, language) for own in answers] for text in texts]
        context = len(texts[0]).bit_length()
        candidates = [Candidate(prior, errors, context) for prior, errors in zip(priors, explained, strict=True)]
        if known is None:
            errors = sum(error.base for own in explained[0] for error in own or ())
            prior = priors[0] + errors + (len(answers) - 1) * log(SAME_ERROR)
            candidates.append(Candidate(prior, [()] * len(answers), context))
        yield texts, Question(annotators, candidates, len(answers) > 1 or known is not None)


def fold_of(value: Answered) -> int:
    return zlib.crc32(value.cell[0].encode()) % FOLDS


def merged_texts(answers: Sequence[str], reading: str | None = None) -> list[str]:
    """The answers, the most central first, then texts that take each stretch from one of them or from the reading."""
    every = [*answers, *([reading] if reading else [])]
    distinct = list(dict.fromkeys(answers))
    if len(set(every)) == 1:
        return distinct
    distinct.sort(key=lambda text: sum(Levenshtein.distance(text, other) for other in every))
    centre = distinct[0]
    stretches = _stretches(centre, [text for text in every if not _is_unrelated(centre, text)])
    mixed: Iterator[str]
    if prod(map(len, stretches)) <= MOST_CANDIDATES:
        mixed = map("".join, product(*stretches))
    else:
        # The most voted for in each stretch, then that with one stretch changed, first where most would change it.
        usual = [own.most_common(1)[0][0] for own in stretches]
        typed = {piece.second for text in distinct for piece in differences("".join(usual), text) if not piece.same}
        changes = sorted(
            ((at, other) for at, own in enumerate(stretches) for other in own if other != usual[at]),
            key=lambda change: (-stretches[change[0]][change[1]], change[1] not in typed),
        )
        mixed = ("".join([*usual[:at], other, *usual[at + 1 :]]) for at, other in [(0, usual[0]), *changes])
    found = [" ".join(text.split()) for text in islice(mixed, MOST_CANDIDATES)]
    return list(dict.fromkeys([*distinct, *found, *every]))


def _stretches(centre: str, texts: Sequence[str]) -> list[Counter[str]]:
    """The centre cut wherever a text starts or stops differing from it, with what the texts have in each stretch."""
    edits = []
    for number, text in enumerate(texts):
        start = 0
        for piece in differences(centre, text):
            if not piece.same:
                edits.append((start, start + len(piece.first), number, piece.second))
            start += len(piece.first)
    spans: list[tuple[int, int, list[tuple[int, int, int, str]]]] = []
    for edit in sorted(edits):
        # An insertion has no width, and belongs with whatever it touches.
        if spans and (edit[0] < spans[-1][1] or (edit[0] == spans[-1][1] and spans[-1][0] == edit[0])):
            start, end, own = spans.pop()
            spans.append((start, max(end, edit[1]), [*own, edit]))
        else:
            spans.append((edit[0], edit[1], [edit]))
    found, done = [], 0
    for start, end, own in spans:
        versions = [centre[start:end]] * len(texts)
        for first, last, number, new in reversed(own):
            versions[number] = versions[number][: first - start] + new + versions[number][last - start :]
        found += [Counter([centre[done:start]]), Counter(versions)]
        done = end
    return [*found, Counter([centre[done:]])]


def error_spans(text: str, answer: str) -> list[Piece]:
    """The stretches in which an answer differs from a text. Two swapped letters are one, not a loss and a gain."""
    pieces = differences(text, answer)
    for at in reversed(range(len(pieces) - 2)):
        first, second = ("".join(side) for side in zip(*pieces[at : at + 3], strict=True))
        if len(first) == 2 and first != second == first[::-1]:
            pieces[at : at + 3] = [Piece(first, second)]
    return [piece for piece in pieces if not piece.same]


def _is_unrelated(first: str, second: str) -> bool:
    if first.startswith(second) or second.startswith(first):
        return False
    return Levenshtein.distance(first, second) > max(2, 0.6 * max(len(first), len(second)))


class _TextModel:
    """What texts are like here, and how they go wrong."""

    def __init__(self, values: Sequence[Answered]) -> None:
        self._texts: list[list[str]] = [[] for _ in range(FOLDS)]
        step = 1 + sum(len(vote.normal) for value in values for vote in value.votes[:1]) // MOST_CHARACTERS
        for value in values[::step]:
            commonest = Counter(vote.normal for vote in value.votes).most_common(1)
            self._texts[fold_of(value)] += [text for text, _ in commonest]
        counts = Counter("".join(text for own in self._texts for text in own))
        total, alphabet = counts.total() + 1, len(counts) + 1
        self._typed = {one: log((count / total + 1 / alphabet) / 2) for one, count in counts.items()}
        self._unseen = log(0.5 / alphabet)
        self._languages: dict[int, Language] = {}

    def language_for(self, value: Answered) -> Language:
        """One that has not learnt from this item's answers, which would favour them over a mixture."""
        if (fold := fold_of(value)) not in self._languages:
            others = (text for other, own in enumerate(self._texts) if other != fold for text in own)
            # Each may take 100 MB.
            self._languages.clear()
            self._languages[fold] = Language.of(others)
        return self._languages[fold]

    def errors(self, text: str, answer: str, language: Callable[[str], float]) -> list[Error] | None:
        """How the answer came about, if the text is the true one."""
        if text == answer:
            return None
        if _is_unrelated(text, answer):
            return [Error("", "unrelated", log(UNRELATED) + language(answer), language(answer))]
        places = log(len(text) + 1)
        if text.startswith(answer) and len(text) > len(answer) + 1:
            return [Error("", "cut", log(CUT) - places, -places)]
        found: list[Error] = []
        for lost, typed in error_spans(text, answer):
            # The errors may have been made in any order.
            order = log(len(found) + 1)
            if len(lost) == 2 and typed == lost[::-1]:
                found.append(Error("", "swapped", order + log(SWAPPED) - places, order - places))
                continue
            base = (max(len(lost), len(typed)) - 1) * log(LONGER) + log((1 - LONGER) / 3) - places
            base += sum(self._typed.get(one, self._unseen) for one in typed)
            found.append(Error("", (lost, typed), base + order, order - log(max(1, text.count(lost)))))
        return found
