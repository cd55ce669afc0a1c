"""Learning from reviewers: their decisions recalibrate the scores of the findings that are still open.

A logistic model adds to a check's log odds one term for each thing that findings can share, such as a writer or an
edit. Every term has a prior of zero, so a few decisions move only the findings that are much like them.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from curate.audit.contract import LISTED
from curate.core.text import differences
from curate.store import Store
from curate.store.decisions import decisions, rescore, scored_findings
from curate.store.findings import Finding

# The standard deviation, in log odds, of each term of `_traits`, and of the change in slope. The first is small, since
# decisions on the likeliest findings say little about the faint ones. Chosen with simulated reviews of real findings.
SPREADS, SLOPE_SPREAD = (0.3, 0.7, 0.7, 0.7, 1.5, 1.5), 0.4
LATEST = 3000
SWEEPS = 40
# No number of decisions brings a doubt that is fainter than this onto the list.
FAINTEST = 0.005
SURE = 0.999
SMALL_EDIT = 6
_AUDITED = "audited"
"""In a finding's evidence: its score, and whether it was listed, before any decision was taken in."""


@dataclass(frozen=True)
class Feedback:
    decided: int
    real: int
    terms: list[dict[Hashable, float]]
    """For each trait, the log odds that each of its values adds. The last is each kind's change of slope above 0.5."""

    def applied(self, store: Store, found: Sequence[Finding]) -> list[Finding]:
        """The findings with their scores recalibrated. One that was listed stays so, and sinks if it is unlikely."""
        found = [_as_audited(finding) for finding in found]
        taught = self.terms[0] if self.terms else {}
        places = [at for at, own in enumerate(found) if _kind(own) in taught and _is_scored(own)]
        for at, traits in zip(places, _traits(store, [found[at] for at in places]), strict=True):
            own, odds = found[at], _log_odds(found[at].score)
            shift = sum(terms.get(trait, 0) for terms, trait in zip(self.terms, traits, strict=False))
            score = round(1 / (1 + math.exp(-odds - max(odds, 0) * self.terms[-1][traits[0]] - shift)), 3)
            if abs(score - own.score) >= FAINTEST:
                evidence = own.evidence | {_AUDITED: [float(own.score), bool(own.listed)]}
                found[at] = replace(own, score=score, listed=own.listed or score >= LISTED, evidence=evidence)
        return found


def learn(store: Store) -> Feedback:
    """From the latest decisions. A chain counts once."""
    examples = {
        finding.chain or finding.number: (finding, real)
        for finding, real in ((_as_audited(own), real) for own, real in decisions(store, LATEST))
        if _is_scored(finding)
    }
    if not examples:
        return Feedback(0, 0, [])
    import numpy as np

    found, outcomes = zip(*examples.values(), strict=True)
    columns = list(zip(*_traits(store, found), strict=True))
    odds, real = np.array([_log_odds(finding.score) for finding in found]), np.array(outcomes, float)
    inputs = [*(np.array([trait is not None for trait in column], float) for column in columns), odds.clip(0)]
    names = [{name: at for at, name in enumerate(dict.fromkeys(column))} for column in (*columns, columns[0])]
    codes = [
        np.array([own[name] for name in column]) for own, column in zip(names, (*columns, columns[0]), strict=True)
    ]
    weights = [np.zeros(len(own)) for own in names]
    # A finding has one value of each trait, so Newton's step for a whole trait needs no matrix.
    for _ in range(SWEEPS):
        for weight, code, value, spread in zip(weights, codes, inputs, (*SPREADS, SLOPE_SPREAD), strict=True):
            probability = 1 / (1 + np.exp(-odds))
            slope = np.bincount(code, (real - probability) * value) - weight / spread**2
            curvature = np.bincount(code, probability * (1 - probability) * value**2) + 1 / spread**2
            step = (slope / curvature).clip(-spread / 2, spread / 2)
            # The check's own order is never turned over.
            step = step.clip(-0.8 - weight) if spread == SLOPE_SPREAD else step
            weight += step
            odds += step[code] * value
    terms = [dict(zip(own, weight.tolist(), strict=True)) for own, weight in zip(names, weights, strict=True)]
    return Feedback(len(found), int(real.sum()), terms)


def recalibrate(store: Store) -> Feedback:
    """Bring the open findings' scores up to date with the decisions, those that were undone included."""
    feedback = learn(store)
    before = scored_findings(store, FAINTEST, _AUDITED, only_marked=not feedback.decided)
    after = feedback.applied(store, before)
    rescore(store, [(old, new) for old, new in zip(before, after, strict=True) if old != new])
    return feedback


def _as_audited(finding: Finding) -> Finding:
    if _AUDITED not in finding.evidence:
        return finding
    evidence = dict(finding.evidence)
    score, listed = evidence.pop(_AUDITED)
    return replace(finding, score=score, listed=listed, evidence=evidence)


def _is_scored(finding: Finding) -> bool:
    """Whether its score is a doubt that a decision settles. Pairs have a queue of their own."""
    if finding.kind == "wrong":
        return finding.score >= FAINTEST
    return bool(finding.listed and finding.score < 1 and finding.kind not in ("duplicate", "conflict"))


def _log_odds(score: float) -> float:
    score = min(max(score, 1 - SURE), SURE)
    return math.log(score / (1 - score))


def _kind(finding: Finding) -> Hashable:
    return finding.kind, finding.field, bool(finding.chain)


def _traits(store: Store, found: Sequence[Finding]) -> list[tuple[Hashable, ...]]:
    """For each finding: its kind, and within that its writer, source, kind of error, and edit in two forms."""
    groups = {
        item: own for item, *own in store.rows(["id", "writer", "source"], ids={f.id for f in found}, excluded=True)
    }
    traits = []
    for finding in found:
        # The findings of a chain keep one score.
        own = [None] * 5 if finding.chain else [*groups.get(finding.id, (None, None)), *_edit(finding)]
        traits.append((_kind(finding), *(trait and (_kind(finding), trait) for trait in own)))
    return traits


def _edit(finding: Finding) -> tuple[Hashable, Hashable, Hashable]:
    given, suggested = finding.given, finding.suggested
    if not suggested:
        return finding.evidence.get("slip"), None, None
    if finding.field != "text":
        return given or None, (given, suggested), None if given else suggested
    letters = tuple((piece.first, piece.second) for piece in differences(given, suggested) if not piece.same)
    words = frozenset(given.split()) ^ frozenset(suggested.split())
    is_small = sum(len(old + new) for old, new in letters) <= SMALL_EDIT
    return finding.evidence.get("slip"), letters if is_small else None, words or None
