"""An edition's conventions: those that the project declares, and those that its texts plainly follow."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from curate.audit.contract import AuditContext
from curate.core.text import Normalization
from harness.checks.texts.error_model import bare
from harness.checks.texts.words import WORD, Words

# Where fewer letters than this share are in one case, the transcribers did not record case.
OTHER_CASE, ENOUGH_LETTERS = 0.002, 200
# A mark is a convention once so many texts have it.
HABIT = 3
# Round brackets are left out, since writers use them.
BRACKETS = (">x<", "[[x]]", "[x]", "⟦x⟧", "⟨x⟩", "{x}", "<x>")
TAG = re.compile(r"<(\w+)>.*?</\1>")
SUPERSCRIPT = re.compile(r"\w\.? ?\^\w")
# Characters that handwriting does not tell apart.
ALIKE = ("'’‘ʼ", '"“”„', "-–—¬")
LIGATURES = {"œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", "ſ": "s"}
# So large a share of the words must be in a spelling of their own, and a standard form so many times as common.
OWN_SPELLINGS, COMMONER = 0.002, 20
EXAMPLES = 3


def conventions_of(context: AuditContext, texts: Sequence[str]) -> tuple[Normalization, bool]:
    """The conventions, and whether the texts are in capitals. The summary says what was inferred."""
    declared = context.store.normalization()
    conventions, inferred = with_marks(declared, texts)
    if inferred:
        context.note(f"Taken as the edition's conventions: {'; '.join(inferred)}.")
    letters = "".join(texts[:: 1 + len(texts) // 5000])
    upper, lower = sum(map(str.isupper, letters)), sum(map(str.islower, letters))
    if declared.casefold or upper + lower < ENOUGH_LETTERS or min(upper, lower) > OTHER_CASE * (upper + lower):
        return conventions, declared.casefold and upper > lower
    context.note("The texts are all in one case, so case was not judged.")
    # Capitals spell ß as SS.
    spelt = {"ß": "ss"} if upper > lower and "ß" not in letters else {}
    return replace(conventions, casefold=True, equivalents={**spelt, **conventions.equivalents}), upper > lower


def note_spelling(context: AuditContext, texts: Sequence[str], readings: Sequence[str], words: Words) -> None:
    """Say so if the texts keep spellings or accents that the word list would not, and the images bear them out."""
    seen: Counter[str] = Counter()
    for text, reading in zip(texts, readings, strict=True):
        # The words at a line's ends may be broken, and names are not in the list.
        seen.update(word for word in WORD.findall(text)[1:-1] if word.islower() and word in WORD.findall(reading))
    standard: dict[str, float] = {}
    for word in seen:
        standard[bare(word)] = max(standard.get(bare(word), 0), words.listed(word))
    accents = [w for w, _ in seen.most_common() if len(w) > 2 and COMMONER * words.listed(w) < standard[bare(w)]]
    spellings = [word for word, _ in seen.most_common() if len(word) > 4 and not standard[bare(word)]]
    kept = [
        f"{name} ({', '.join(found[:EXAMPLES])})"
        for name, found in (("spelling", spellings), ("accents", accents))
        if len(found) >= max(HABIT, OWN_SPELLINGS * len(seen))
    ]
    if kept and any(standard.values()):
        context.note(f"The texts keep the writers' own {' and '.join(kept)}. No word is listed for that alone.")


def with_marks(declared: Normalization, texts: Sequence[str]) -> tuple[Normalization, list[str]]:
    """The declared conventions with the inferred ones added, and a description of each of those."""
    left, inferred = list(map(declared, texts)), []
    skip, equivalents = list(declared.skip), dict(declared.equivalents)
    tags = Counter(name for text in left if "</" in text for name in set(TAG.findall(text)))
    for example in (*(f"<{name}>x</{name}>" for name in sorted(tags)), *BRACKETS):
        markup = Normalization(skip=(example,))
        if (count := sum(example[0] in text and markup.has_markup(text) for text in left)) >= HABIT:
            skip.append(example)
            left = list(map(markup, left))
            shown = "…".join(example.rsplit("x", 1) if "/" not in example else example.replace(">x<", ">\n<").split())
            inferred.append(f"{shown} is markup, and what it holds is not judged ({count:,} texts)")
    if (count := sum("^" in text and bool(SUPERSCRIPT.search(text)) for text in left)) >= HABIT:
        equivalents["^"] = ""
        inferred.append(f"^ marks a superscript ({count:,} texts)")
    counts = Counter("".join(left))
    for group in ALIKE:
        if used := [one for one in group if counts[one]]:
            usual = max(used, key=counts.__getitem__)
            equivalents = {one: usual for one in group if one != usual} | equivalents
            if len(used) > 1:
                inferred.append(f"{' and '.join(used)} are one mark")
    if any(one.isascii() and one.isalpha() for one in counts):
        equivalents = {one: spelt for one, spelt in LIGATURES.items() if not counts[one]} | equivalents
    return replace(declared, skip=tuple(skip), equivalents=equivalents), inferred
