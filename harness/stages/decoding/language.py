"""A language model of the training texts, helped by a list of their language's words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log

from harness.stages.decoding.ngrams import EDGE, ORDER, Context, NGrams, count_ngrams
from harness.stages.decoding.vocabulary import vocabulary

# However well a word fits the list so far, it may yet leave it.
MAX_LISTED = 1 - 1e-6

State = tuple[Context, str, float, tuple[float, float]]
"""A text's context; the word that is under way; how likely that is to be from the list; and its frequencies there."""
Step = Callable[[State, str], tuple[float, State]]


@dataclass(frozen=True, eq=False)
class Language:
    """A word is either taken from a language's word list, or spelt by character n-grams of the texts.

    With no weight, the frames alone decide.
    """

    counts: dict[str, int]
    """As `count_ngrams` gives them. With none, the word list stands in."""
    weight: float = 0.0
    bonus: float = 0.0
    """Added to the log score for each character, since the model alone favours short texts."""
    word_list: str = ""
    """The code of its language."""
    listed: float = 0.0
    """The share of words that are taken from the list."""

    @classmethod
    def of(cls, texts: Iterable[str], order: int = ORDER) -> "Language":
        return cls(count_ngrams(texts, order))

    @property
    def order(self) -> int:
        return self._ngrams.order

    def log_probability(self, text: str) -> float:
        total, state, step = 0.0, self.start, self.step
        for character in text + EDGE:
            probability, state = step(state, character)
            total += log(probability)
        return total

    def score(self, text: str) -> float:
        """What is added to a text's log likelihood under the frames."""
        return self.weight * self.log_probability(text) + self.bonus * len(text) if self.weight else 0.0

    def probability(self, gram: str) -> float:
        """Of the last character after the others, by the texts alone."""
        context = self._ngrams.after(gram[:-1])
        return (context.steps.get(gram[-1]) or self._ngrams.step(context, gram[-1]))[0]

    @cached_property
    def start(self) -> State:
        return self._ngrams.after(EDGE * (self.order - 1)), "", self.listed, self._frequencies("")

    @cached_property
    def step(self) -> Step:
        """A character's probability after a state, and the state after it. A search spends most of its time here."""
        spell, frequencies_of, usual = self._ngrams.step, self._frequencies, self.listed
        everything = frequencies_of("")

        def step(state: State, character: str) -> tuple[float, State]:
            context, word, listed, (going_on, ending) = state
            spelt, after = context.steps.get(character) or spell(context, character)
            if not character.isalpha():
                if word:
                    spelt *= listed * ending / going_on / context.breaks + 1 - listed
                return spelt, (after, "", usual, everything)
            if listed and (frequencies := frequencies_of(longer := word + character.casefold()))[0]:
                from_list = listed * frequencies[0] / going_on * (1 if word else 1 - context.breaks)
                # The list knows nothing of case, nor of what lies between words.
                if (other := character.swapcase()) != character and len(other) == 1:
                    from_list *= spelt / (spelt + (context.steps.get(other) or spell(context, other))[0])
                probability = from_list + (1 - listed) * spelt
                return probability, (after, longer, MAX_LISTED * from_list / probability, frequencies)
            return (1 - listed) * spelt, (after, "", 0.0, everything)

        return step

    @cached_property
    def _frequencies(self) -> Callable[[str], tuple[float, float]]:
        return vocabulary(self.word_list).frequencies if self.listed else lambda _: (0.0, 0.0)

    @cached_property
    def _ngrams(self) -> NGrams:
        return NGrams(self.counts or (count_ngrams(vocabulary(self.word_list).specimens()) if self.listed else {}))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Workers are sent the model, not what it has worked out."""
        return Language, (self.counts, self.weight, self.bonus, self.word_list, self.listed)
