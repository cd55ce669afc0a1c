"""Random lines of words, numbers and marks in many languages."""

import string
import unicodedata
from itertools import accumulate
from random import Random

LATIN_LANGUAGES = [*["en"] * 9, *["de"] * 5, "fr", "fr", "es", "es", "it", "it", "pt", "nl", "sv", "da", "fi", "pl"]
LATIN_LANGUAGES += ["cs", "ro", "tr", "hu", "lt", "is", "ca", "id"]
# Other alphabets are there to keep the features general. Each has its language, and its name in Unicode.
OTHER_SCRIPTS = {"greek": "el", "cyrillic": "ru", "hebrew": "he", "arabic": "ar"}
WORDS = 12_000
NUMBERS = [
    "#",
    "##",
    "###",
    "####",
    "#####",
    "#####",
    "######",
    "#.##",
    "##.##",
    "#,###",
    "##/##/####",
    "##:##",
    "19##",
]
NUMBERS += ["18##", "##-###", "(###)", "##%", "A#", "AA# #AA", "A##A#", "$#.##", "£##", "## €", "N°##", "#x", "&", "-"]
NUMBERS += ["@", "+##", "=", "*", "A.", "A.A.", "aaaaa", "Aaaaaa", "AAAA", "a", "A", "§ ##", "a_a"]
MARKS = ("{},",) * 7 + ("{}.",) * 6 + ("{};", "{}:", "{}!", "{}?", "({})", '"{}"', "{}'s", "{}-", "[{}]", "{}/", "«{}»")
DRAWN = {"#": string.digits, "A": string.ascii_uppercase, "a": string.ascii_lowercase}


def word_lists() -> dict[str, list[str]]:
    """Commonest first."""
    from wordfreq import top_n_list

    lists = {}
    for script, language in [*(("latin", language) for language in set(LATIN_LANGUAGES)), *OTHER_SCRIPTS.items()]:
        words = [word for word in top_n_list(language, WORDS, "small") if all(_is_in(script, own) for own in word)]
        # The lists are case-folded, which spells ß as ss and ς as σ.
        words += [word.replace("ss", "ß") for word in words if language == "de" and "ss" in word]
        lists[language] = [word.removesuffix("σ") + "ς" if word.endswith("σ") else word for word in words]
    return dict(sorted(lists.items()))


def _is_in(script: str, letter: str) -> bool:
    return letter.isalpha() and letter < "\u0700" and unicodedata.name(letter).startswith(script.upper())


class Texts:
    def __init__(self, lists: dict[str, list[str]]) -> None:
        self._lists = lists
        # Flatter than the words' own frequencies.
        self._weights = list(accumulate((rank + 20) ** -0.6 for rank in range(max(map(len, lists.values())))))

    def words(self, random: Random, script: str = "latin", capitals: float = 0.12) -> list[str]:
        listed = self._lists[OTHER_SCRIPTS.get(script) or random.choice(LATIN_LANGUAGES)]
        case = str.upper if random.random() < capitals else random.choice([str.lower] * 3 + [str.capitalize])
        numbers = random.choice([0.06] * 6 + [0.3, 0.3, 1.0]) if script == "latin" else 0
        words = []
        count = random.choice([1, 1, 2, 3, 4, 5, 6, 8])
        for word in random.choices(listed, cum_weights=self._weights[: len(listed)], k=count):
            word = word.capitalize() if case is str.lower and random.random() < 0.15 else case(word)
            if random.random() < numbers:
                word = "".join(random.choice(DRAWN.get(sign, sign)) for sign in random.choice(NUMBERS))
            marked = script == "latin" and random.random() < 0.15
            words.append(random.choice(MARKS).format(word) if marked else word)
        return words
