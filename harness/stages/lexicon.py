"""Reading against a closed list, such as place names, with any recognizer that gives likelihoods."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from curate.core.bidi import to_visual
from curate.core.errors import CurateError
from curate.core.text import Normalization
from harness.stages.protocols import Crop, Recognition, Recognizer

MAX_ENTRIES = 200_000
ALTERNATIVES = 5
# The probability, before looking, that a line is some one text that the list lacks, beside that of any one entry.
UNLISTED = 1e-4


@dataclass(frozen=True)
class FromLexicon:
    """Gives the likeliest entry. Its confidence is low where the line reads much better as something unlisted."""

    recognizer: Recognizer
    entries: tuple[str, ...]

    def recognize(self, crop: Crop) -> Recognition:
        free = self.recognizer.recognize(crop)
        if free.likelihood is None:
            raise CurateError(f"{type(self.recognizer).__name__} gives no likelihoods, so it cannot use a lexicon.")
        if not free.text:
            return free
        scores = free.likelihood(self.entries)
        unlisted = free.likelihood([free.text])[0] + np.log(UNLISTED)
        shares = np.exp(scores - np.logaddexp.reduce(scores, initial=unlisted))
        ranks = np.argsort(-scores, kind="stable")[: 1 + ALTERNATIVES]
        (text, confidence), *others = ((self.entries[rank], float(shares[rank])) for rank in ranks)
        fits = free.spans and to_visual(text).sources == to_visual(free.text).sources
        spans = free.spans if fits else []
        return Recognition(text, confidence, spans=spans, alternatives=others, likelihood=free.likelihood)


def read_lexicon(path: Path) -> tuple[str, ...]:
    """The distinct entries of a UTF-8 text file, one a line."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise CurateError(f"{path} is not UTF-8 text. Save the list as UTF-8, one entry a line.") from error
    entries = tuple(filter(None, dict.fromkeys(map(Normalization(), lines))))
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise CurateError(f"{path} has {len(entries):,} entries. A lexicon has from 1 to {MAX_ENTRIES:,}.")
    return entries
