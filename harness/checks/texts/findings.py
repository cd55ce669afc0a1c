"""From a text's scored candidates to its finding: what is suggested, and whether the line could be read at all."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.audit.contract import LISTED, Finding
from curate.core.bidi import to_logical
from curate.core.text import Normalization
from harness.checks.texts.calibration import Scores
from harness.checks.texts.entries import Entry
from harness.checks.texts.error_model import ErrorKind
from harness.checks.texts.evidence import Evidence, Size
from harness.checks.texts.judging import ILLEGIBLE, Judgement
from harness.checks.texts.measuring import Measures
from harness.checks.texts.wording import mended, reason_for
from harness.checks.texts.words import WORD
from harness.stages.crops import slice_of

CANDIDATES, WORTH_SHOWING = 3, 0.02
# A candidate is suggested if it is this likely to be just what the image shows. It then seldom misses by much.
SURE = 0.25
# In nats: what is left of a line must be read so surely for words at its end to be dropped.
PLAIN_FIT = -1.0
# A reading under this share of the text's length must be as sure to count against it.
SCRAP = 0.35
# A candidate with more new characters than this must itself have this log likelihood.
SHORT_EDIT, READ_FIT = 6, -6.0
UNLISTED = 0.98 * LISTED


@dataclass(frozen=True)
class Verdicts:
    evidence: Evidence
    scores: Scores
    conventions: Normalization
    capitals: bool

    def of(self, line: int, entry: Entry, judgement: Judgement) -> Finding:
        """The `wrong` finding on this line of the evidence, however unlikely."""
        score, stored = float(self.scores.lines[line]), entry.text or ""
        finding = Finding(
            entry.item, "wrong", score, "it reads as given", "text", stored, "", entry.region, listed=False
        )
        if not judgement.edits:
            return finding
        first = int(self.evidence.lines.searchsorted(line))
        rows = slice(first, first + len(judgement.edits))
        sizes, wrong, exact = self.evidence.sizes[rows], self.scores.sites[rows], self.scores.exact[rows]
        probabilities = wrong * self.scores.shares[rows]
        ranks = np.lexsort((-probabilities, -wrong))
        leading = ranks[np.sort(np.unique(judgement.sites[ranks], return_index=True)[1])].tolist()
        likely = [at for at in leading if wrong[at] >= LISTED or at == leading[0]]
        whole, taken = ([at for at in likely if (sizes[at] == Size.WHOLE) == own] for own in (True, False))
        text, reading = self.conventions(stored), " ".join(judgement.reading.split())
        # Where the line is another text, so is each of its spans. Edits that explain it as surely keep more of it.
        if whole and taken and exact[taken].prod() >= exact[whole[0]] and _agree(judgement.edited(taken), reading):
            whole = []
        taken = whole or taken
        shown = judgement.edited(taken)
        measures = Measures(*judgement.measures[taken[0]].tolist())

        agrees = not judgement.is_far or _agree(shown, reading)
        # Where little is made out, as in faint writing, the reading is no evidence of another text.
        agrees &= len(shown) >= SCRAP * len(text) or (judgement.confidence > PLAIN_FIT and bool(shown))
        # The language may make a line worth a look, but only the image makes it wrong.
        if score >= LISTED and not (agrees and measures.fit > measures.own_fit):
            finding.score = UNLISTED * score
        finding.listed = finding.score >= LISTED
        is_illegible = not finding.listed and judgement.is_far
        cased = str.upper if self.capitals and text.upper() != shown.upper() else str
        # Where several texts look alike on the paper, an edit of one cannot be carried over to another.
        is_plain = bool(whole) or to_logical(judgement.visual, judgement.right_to_left).text == text
        sure = [at for at in taken if exact[at] >= SURE and _is_read(judgement, at) and not _trims(judgement, at)]
        if taken[0] in sure and is_plain and not is_illegible:
            finding.suggested = self._mended(stored, judgement, sure)
        opening = "the image reads" if finding.listed and sure == taken else "the image may read"
        finding.reason = reason_for(cased(text), cased(shown), opening)
        if score > WORTH_SHOWING or is_illegible:
            others = [[at] for at in ranks[:CANDIDATES] if probabilities[at] > WORTH_SHOWING * score]
            values = [self._mended(stored, judgement, own) for own in (taken, *others) if is_plain and not is_illegible]
            finding.evidence = {
                "candidates": [value for value in dict.fromkeys(values) if value][:CANDIDATES],
                "slip": ErrorKind(ErrorKind.SEVERAL if taken[1:] else int(measures.kind)).name.lower(),
            }
            if judgement.frame:
                finding.evidence["polygon"] = slice_of(np.array(judgement.frame), measures.left, measures.right)
        return finding

    def _mended(self, stored: str, judgement: Judgement, taken: list[int]) -> str:
        wanted = judgement.edited(taken)
        # The reading keeps its line breaks.
        broken = judgement.reading if wanted == " ".join(judgement.reading.split()) and "\n" not in stored else wanted
        return mended(stored, broken, self.conventions, self.capitals)


def _agree(text: str, reading: str) -> bool:
    return Levenshtein.normalized_distance(text, reading) <= ILLEGIBLE


def _is_read(judgement: Judgement, candidate: int) -> bool:
    """Whether the image bears out what it adds, if that is more than a word or so."""
    own = Measures(*judgement.measures[candidate].tolist())
    return own.fit > READ_FIT or own.edits - max(0, own.own_length - own.length) <= SHORT_EDIT


def _trims(judgement: Judgement, candidate: int) -> bool:
    """Whether it drops letters at an end of the line, as cramped writing reads, and not plainly whole words."""
    own = Measures(*judgement.measures[candidate].tolist())
    left, given = (set(WORD.findall(judgement.edited(taken))) for taken in ([candidate], []))
    is_plain = own.fit > PLAIN_FIT and left <= given
    return bool(own.at_edge and own.kind == ErrorKind.EXTENDED and not is_plain)


def illegible(finding: Finding, judgement: Judgement, reason: str = "") -> Finding:
    """The note on a line whose `wrong` finding says next to nothing."""
    reason = (
        reason or f"curate cannot read it well enough to judge: it makes out {1 - judgement.distance:.0%} of the text"
    )
    finding.reason, finding.suggested = reason, ""
    score = min(judgement.distance, 1.0)
    return Finding(finding.id, "illegible", score, reason, "text", finding.given, "", finding.region, listed=False)
