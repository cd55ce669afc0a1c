"""Holding one text to one line: its spans' likeliest candidates, and what the image and the language say of each."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, LCSseq, Levenshtein

from harness.checks.texts.candidates import candidates_for
from harness.checks.texts.error_model import MINOR, ErrorKind, changed, error_between
from harness.checks.texts.reading import CHARACTER_BONUS, LANGUAGE_WEIGHT
from harness.checks.texts.spans import Line, Span

# So many candidates are weighed by their words' frequencies, then by the language model, and then kept.
TRIED, MODELLED, KEPT = 24, 6, 4
# In choosing them, a change of accent, case or punctuation starts so many nats behind, lest it crowd out the rest.
MINOR_COST = 3.0
# A span whose text has this log likelihood is read as given, and a candidate with these log odds is hopeless.
AS_GIVEN, HOPELESS = -0.05, -20.0
# The whole line may be another text if so large a share of it differs from the reading.
FAR = 0.35
CONTEXT = 6
# One span can add no more than this to the misfit of the rest of a line, in nats for each character.
WORST_MISFIT = 4.0


class Measures(NamedTuple):
    """Of one candidate. Likelihoods are in nats."""

    kind: float
    whole: float
    """1 if it replaces the whole line."""
    fit: float
    own_fit: float
    """Of the candidate, and of the text that it would replace, under the span's frames."""
    language: float
    """By how much the language model prefers it to that text."""
    fluency: float
    """Its own log probability in the language, for each character."""
    error: float
    """The log probability that an error makes it into the text."""
    shortfall: float
    """How far it is behind the best candidate, by image and language."""
    word: float
    own_word: float
    """The log frequency of its rarest new word, and of the rarest that it removes."""
    length: float
    own_length: float
    edits: float
    at_edge: float
    """1 if it changes the first or last character of the line, where words are broken and crops are cut."""
    in_name: float
    rest_misfit: float
    rest_length: float
    """The negative log likelihood and the length of the line's other spans."""
    left: float
    right: float
    """Where it differs, as shares of the line's frames."""


@dataclass(frozen=True)
class Site:
    """A span, or the whole line, with its candidates."""

    span: Span
    pieces: list[str]
    measures: list[Measures]
    confusions: list[int]
    """For each candidate, a number that stands for the characters that it changes, and what they become."""


class Comparison:
    """`hidden` are the places in the text where the image shows something that is skipped, such as a struck word."""

    def __init__(self, line: Line, text: str, hidden: Sequence[int] = ()) -> None:
        self.line, self.text, self._hidden = line, text, hidden
        self.spans = line.spans(text)
        self._best: dict[Span, tuple[str, float]] = {}

    def piece(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def best(self, span: Span) -> tuple[str, float]:
        """The best text for a span that has been tried, and by how many nats it beats the given one."""
        return self._best.get(span, (self.piece(span), 0.0))

    def local(self, span: Span) -> Site | None:
        stretch, piece, words = self.line.stretch(span), self.piece(span), self.line.reader.words
        if stretch.fits([piece])[0] > AS_GIVEN:
            return None
        found = candidates_for(piece, stretch, words)
        found = [found[at] for at in np.argsort(-stretch.fits(found), kind="stable")[:TRIED]]
        errors = {new: error_between(self._with(span, new), self.text) for new in found}
        found = [new for new in found if errors[new][0] != ErrorKind.UNRELATED and self._in_sight(span, new)]
        rough = [words.rarest(new, piece) - words.rarest(piece, new) + _prior(*errors[new]) for new in found]
        ranks = np.argsort(-stretch.fits(found) - LANGUAGE_WEIGHT * np.array(rough), kind="stable")
        chosen = [*(found[at] for at in ranks[:MODELLED]), *(new for new in stretch.readings[:2] if new in found)]
        return self._site(span, {new: errors[new] for new in chosen}, whole=False)

    def whole(self) -> Site | None:
        span = self.line.whole(self.text)
        stretch = self.line.stretch(span)
        if self.distance(stretch.path) < FAR:
            return None
        kinds = (ErrorKind.UNRELATED, ErrorKind.SEVERAL) if len(self.spans) > 1 else (ErrorKind.UNRELATED,)
        found = [new for new in stretch.readings[:MODELLED] if error_between(new, self.text)[0] in kinds]
        # Another line's text is as likely as that text is in the language.
        error = ErrorKind.UNRELATED, self.line.reader.language.log_probability(self.text)
        return self._site(span, {new: error for new in found if self.distance(new) >= FAR}, whole=True)

    def distance(self, reading: str) -> float:
        """The share of the text that a reading does not bear out."""
        if self._hidden:
            return 1 - LCSseq.similarity(self.text, reading) / len(self.text) if self.text else 0.0
        return Levenshtein.normalized_distance(self.text, reading)

    @cached_property
    def misfits(self) -> dict[Span, tuple[float, int]]:
        """The negative log likelihood and the length of each span that hides nothing."""
        found = {}
        for span in self.spans:
            if not any(span.start - 1 <= place <= span.end + 1 for place in self._hidden):
                length = span.end - span.start + 1
                found[span] = min(-self.line.stretch(span).fits([self.piece(span)])[0], WORST_MISFIT * length), length
        return found

    def _site(self, span: Span, errors: dict[str, tuple[ErrorKind, float]], whole: bool) -> Site | None:
        stretch, piece, reader = self.line.stretch(span), self.piece(span), self.line.reader
        texts = list(dict.fromkeys([piece, *errors, stretch.readings[0]]))
        # The language model starts afresh at a word, and needs little of what follows.
        before = self.text[self.text.rfind(" ", 0, max(0, span.start - CONTEXT)) + 1 : span.start]
        windows = [" ".join((before + text + self.text[span.end : span.end + CONTEXT]).split()) for text in texts]
        fit, language = stretch.fits(texts), np.array([reader.language.log_probability(own) for own in windows])
        worth = fit + LANGUAGE_WEIGHT * language + CHARACTER_BONUS * np.array([len(own) for own in windows])
        self._best[span] = texts[worth.argmax()], worth.max() - worth[0]
        odds = {at: worth[at] - worth[0] + _prior(*errors[texts[at]]) for at in range(1, len(errors) + 1)}
        kept = [at for at in sorted(odds, key=lambda at: -odds[at])[:KEPT] if whole or odds[at] > HOPELESS]
        rest = [own for other, own in self.misfits.items() if other != span and not whole]
        measures, confusions = [], []
        for at in kept:
            new = texts[at]
            start, lost, gained = changed(piece, new)
            confusions.append(zlib.crc32(f"{lost}\n{gained}".encode()))
            left, right = self._place(span, new, start, len(gained)) if fit[at] > fit[0] else (span.first, span.last)
            measures.append(
                Measures(
                    kind=errors[new][0],
                    whole=whole,
                    fit=fit[at],
                    own_fit=fit[0],
                    language=language[at] - language[0],
                    fluency=language[at] / (len(windows[at]) + 1),
                    error=errors[new][1],
                    shortfall=worth.max() - worth[at],
                    word=reader.words.rarest(new, piece),
                    own_word=reader.words.rarest(piece, new),
                    length=len(new),
                    own_length=len(piece),
                    edits=OSA.distance(lost, gained),
                    at_edge=span.start + start == 0 or span.start + start + len(lost) == len(self.text),
                    in_name=piece[piece.rfind(" ", 0, start) + 1 :][:1].isupper(),
                    rest_misfit=sum(misfit for misfit, _ in rest),
                    rest_length=sum(length for _, length in rest),
                    left=left / len(self.line.frames.log_probs),
                    right=right / len(self.line.frames.log_probs),
                )
            )
        return Site(span, [texts[at] for at in kept], measures, confusions) if kept else None

    def _with(self, span: Span, new: str) -> str:
        return replaced(self.text, [(span.start, span.end, new)])

    def _in_sight(self, span: Span, new: str) -> bool:
        if not self._hidden:
            return True
        start, lost, _ = changed(self.piece(span), new)
        start += span.start
        return bool(self.text) and not any(start - 2 <= place <= start + len(lost) + 2 for place in self._hidden)

    def _place(self, span: Span, new: str, start: int, length: int) -> tuple[float, float]:
        """In frames, from the middle of the character before to that of the one after."""
        stretch = self.line.stretch(span)
        runs = stretch.frames.align(stretch.before + new + stretch.after)[len(stretch.before) :][: len(new)]
        middles = [span.first, *(span.first + runs.mean(1)), span.last]
        return middles[start], middles[start + length + 1]


def _prior(kind: ErrorKind, log_probability: float) -> float:
    return 0.7 * log_probability - MINOR_COST * (kind in MINOR)


def replaced(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    """Each edit has a start, an end and what goes between them. They do not overlap."""
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return " ".join(text.split())
