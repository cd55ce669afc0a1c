"""Interpolated Kneser-Ney over characters, as a machine with one state for each context that was seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable

ORDER = 6
DISCOUNT = 0.75
EDGE = "\n"
MAX_GRAMS = 300_000
MAX_STEPS = 200_000
# With nothing to go by: the probability of any one character, and of a character that is not a letter.
ANY_CHARACTER, ANY_BREAK = 1 / 200, 0.3


def count_ngrams(texts: Iterable[str], order: int = ORDER) -> dict[str, int]:
    """Of each run of so many characters, with EDGE before and after a line."""
    padded = (EDGE * (order - 1) + text + EDGE for text in texts)
    counts = Counter(text[at : at + order] for text in padded for at in range(len(text) - order + 1))
    return dict(sorted(counts.most_common(MAX_GRAMS)))


class Context:
    """The longest ending of a text that the model has seen. Texts that share one have the same future."""

    __slots__ = ("breaks", "left", "seen", "shorter", "steps", "text", "total")

    def __init__(self, text: str, seen: dict[str, int], shorter: "Context | None") -> None:
        self.text, self.seen, self.shorter = text, seen, shorter
        self.total = sum(seen.values()) or 1
        self.left = DISCOUNT * len(seen) / self.total or 1.0
        """The share that goes by the shorter context."""
        own = sum([count - DISCOUNT for character, count in seen.items() if not character.isalpha()]) / self.total
        self.breaks: float = own + self.left * (shorter.breaks if shorter else ANY_BREAK)
        """The probability that the next character is not a letter."""
        self.steps: dict[str, tuple[float, Context]] = {}


class NGrams:
    """Contexts and steps are worked out when first needed, since reading meets few of them."""

    def __init__(self, counts: dict[str, int]) -> None:
        self.order = len(next(iter(counts), EDGE))
        followers: dict[str, dict[str, int]] = defaultdict(dict)
        for _ in range(self.order):
            for gram, count in counts.items():
                followers[gram[:-1]][gram[-1]] = count
            counts = Counter([gram[1:] for gram in counts])
        self._followers = dict(followers)
        self._contexts = {"": Context("", followers[""], None)}
        self._steps = 0

    def after(self, text: str) -> Context:
        if (context := self._contexts.get(text)) is None:
            context = self.after(text[1:])
            if seen := self._followers.get(text):
                # The search compares contexts by identity, so threads must not each keep their own.
                context = self._contexts.setdefault(text, Context(text, seen, context))
        return context

    def step(self, context: Context, character: str) -> tuple[float, Context]:
        """The character's probability, and the context after it. Look in `context.steps` first."""
        self._steps += 1
        if self._steps > MAX_STEPS:
            self._steps = 0
            for known in list(self._contexts.values()):
                known.steps.clear()
        below, after = ANY_CHARACTER, context
        if shorter := context.shorter:
            below, after = shorter.steps.get(character) or self.step(shorter, character)
        probability = context.left * below
        if count := context.seen.get(character):
            probability += (count - DISCOUNT) / context.total
            after = self.after(context.text + character)
        step = context.steps[character] = probability, after
        return step
