"""Making errors on purpose, of the kinds that proofreaders find in real transcriptions.

Most real ones are small: a word that looks like the right one, a misread letter, a wrong ending, a digit.
"""

import random
import string
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from harness.checks.texts.error_model import bare
from harness.checks.texts.words import WORD, Words

# A common word is likelier than a rare one to be typed in place of its neighbour, but not in proportion.
FLATTENING = 0.3
# This share of the small errors are the one of so many tries that fits the writing best.
MISREADINGS, TRIES = 0.5, 4


@dataclass(frozen=True)
class Planter:
    """Copies of one text, each with one error."""

    text: str
    others: Sequence[str]
    """Other lines' texts."""
    words: Words
    look_alike: Callable[[int], str]
    """A character that the writing at this place in the text could be taken for."""
    fit: Callable[[Sequence[str]], np.ndarray]
    """The log likelihood of texts under the writing."""
    draw: random.Random

    def planted(self) -> str:
        """Now and then the error changes nothing."""
        digits = sum(map(str.isdecimal, self.text)) / len(self.text)
        # The weights are chosen, after the corrections that editors made to French wills and letters.
        weights = {
            self._similar_word: 18 * (1 - digits),
            self._misread: 10,
            self._replaced: 10,
            self._dropped: 10,
            self._ending: 5,
            self._added: 4,
            self._transposed: 2,
            self._digit: (15 + 30 * digits) * bool(digits),
            self._dropped_word: 4,
            self._added_word: 4,
            self._other_word: 4,
            self._pasted: 2,
            self._cut: 5,
            self._two_letters: 4,
            self._case: 1.5,
            self._accent: 3,
            self._spacing: 2,
            self._other_line: 11,
        }
        (make,) = self.draw.choices(list(weights), list(weights.values()))
        # People err most where the writing is ambiguous.
        is_misreading = make in (self._similar_word, self._ending, self._dropped) and self.draw.random() < MISREADINGS
        tries = [
            copy
            for _ in range(TRIES if is_misreading else 1)
            if (copy := " ".join(make().split())) not in ("", self.text)
        ]
        return tries[int(self.fit(tries).argmax())] if tries[1:] else next(iter(tries), self.text)

    def _similar_word(self) -> str:
        def similar(word: str) -> str:
            letters = sorted(set(filter(str.isalpha, (self.text + self._other_line()).lower())))
            found = self.words.neighbours(word, letters) or [word]
            return self.draw.choices(found, [self.words.frequency(own.lower()) ** FLATTENING + 1e-9 for own in found])[
                0
            ]

        return self._with_word(similar)

    def _misread(self) -> str:
        at = self._place(str.isalnum)
        return self._with(at, self.look_alike(at))

    def _replaced(self) -> str:
        return self._with(self._place(str.isalnum), self._letter())

    def _dropped(self) -> str:
        return self._with(self._place(str.isalnum), "")

    def _ending(self) -> str:
        ending = self._word()[-self.draw.randint(1, 2) :]
        return self._with_word(lambda word: self.draw.choice([word[:-1], word[:-1] + ending, word + ending[-1:]]))

    def _added(self) -> str:
        at = self._place(str.isalnum)
        return self._with(at, self.text[at] + self.draw.choice([self.text[at], self._letter()]))

    def _transposed(self) -> str:
        at, text = self._place(str.isalnum), self.text
        return text[:at] + text[at + 1 : at + 2] + text[at] + text[at + 2 :]

    def _digit(self) -> str:
        at = self._place(str.isdecimal)
        zero = ord(self.text[at]) - int(self.text[at])
        return self._with(at, chr(zero + (int(self.text[at]) + self.draw.randint(1, 9)) % 10))

    def _dropped_word(self) -> str:
        return self._with_word(lambda _: "")

    def _added_word(self) -> str:
        return self._with_word(lambda word: f"{word} {self.draw.choice([word, self._word()])}")

    def _other_word(self) -> str:
        return self._with_word(lambda _: self._word())

    def _pasted(self) -> str:
        """As if the word were an abbreviation, and its expansion followed it."""
        return self._with_word(lambda word: word + word[0] + self._word()[1:] + self._word()[-2:])

    def _cut(self) -> str:
        at = self.draw.randrange(len(self.text))
        return self.draw.choice([self.text[:at], self.text[:at], self.text[at:]])

    def _two_letters(self) -> str:
        at = self._place(str.isalnum)
        return self.text[:at] + self.look_alike(at) + self._letter() + self.text[at + self.draw.randint(1, 3) :]

    def _case(self) -> str:
        return self._with_word(lambda word: word[0].swapcase() + word[1:])

    def _accent(self) -> str:
        at = self._place(lambda one: bare(one) in "aeiouAEIOU" or bare(one) != one)
        one = self.text[at]
        accented = unicodedata.normalize("NFC", one + self.draw.choice("\u0300\u0301\u0302\u0308"))
        return self._with(at, accented if bare(one) == one and len(accented) == 1 else bare(one))

    def _spacing(self) -> str:
        at = self.draw.choice([self._place(str.isalnum), self._place(lambda one: not one.isalnum())])
        one = self.text[at]
        return self._with(at, one + self.draw.choice("  .,-") if one.isalnum() else self.draw.choice(["", " ", "-"]))

    def _other_line(self) -> str:
        return self.draw.choice(self.others or [self.text[::-1]])

    def _word(self) -> str:
        return self.draw.choice(self._other_line().split() or [self.text])

    def _letter(self) -> str:
        usual = [one for one in self._other_line() + self.text if one.isalnum()] or string.ascii_lowercase
        return self.draw.choice(self.draw.choice([usual, sorted(set(usual))]))

    def _place(self, wanted: Callable[[str], bool]) -> int:
        return self.draw.choice([at for at, one in enumerate(self.text) if wanted(one)] or range(len(self.text)))

    def _with(self, at: int, new: str) -> str:
        return self.text[:at] + new + self.text[at + 1 :]

    def _with_word(self, change: Callable[[str], str]) -> str:
        if not (found := list(WORD.finditer(self.text))):
            return self.text
        word = self.draw.choice(found)
        return self.text[: word.start()] + change(word[0]) + self.text[word.end() :]
