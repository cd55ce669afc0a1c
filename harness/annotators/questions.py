"""The values that have answers: who says what of each, and whether a person has decided it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from curate.core.text import Normalization
from curate.store import Store
from curate.store.answers import Answer, CellName, Written, list_answers, truth_histories
from curate.store.cells import NOTHING, Fact

IMPORTED = ""
"""Stands for the truth file, which is one more annotator. No person has an empty name."""


class Vote(NamedTuple):
    annotator: str
    value: str
    """As it was typed."""
    normal: str
    """As it is compared."""


@dataclass(slots=True)
class Answered:
    """One value and its answers."""

    cell: CellName
    truth: Fact
    normal_truth: str | None
    votes: list[Vote]
    protected: bool
    """Whether a person set the truth, so that no consensus may change it."""
    adjudicated: bool
    """Whether they did so after the answers that differ from it. It is then taken to be right."""
    failed_blind: bool
    """Whether the blind pass found another value here, and nobody has decided since."""


def answered_values(store: Store, version: int) -> dict[str, list[Answered]]:
    """By field. A value that only one person has reviewed has nothing to agree with, and is left out."""
    by_cell: dict[CellName, list[Answer]] = defaultdict(list)
    for answer in list_answers(store, at=version):
        by_cell[answer.cell].append(answer)
    by_cell = {cell: own for cell, own in by_cell.items() if len(own) > 1 or own[0].kind != "review"}
    shapes = [(item, region, "shape") for item, region, _ in by_cell if region]
    histories = truth_histories(store, [*by_cell, *shapes], version)
    for item, region, _ in shapes:
        if not (own := histories[item, region, "shape"]) or own[-1].fact.value is None:
            del by_cell[item, region, "text"]

    conventions = store.normalization()
    earlier = {cell: _earlier_truths(histories[cell], answers) for cell, answers in by_cell.items()}
    copies = _copies(by_cell, earlier)
    found: dict[str, list[Answered]] = defaultdict(list)
    for cell, answers in by_cell.items():
        # Only where a file gave an answer can the truth have been copied from one.
        from_files = {answer.value for answer in answers if answer.kind == "file"}
        others = [
            (name, fact.value)
            for name, fact in earlier[cell]
            if not (fact.change in copies and fact.value in from_files)
        ]
        found[cell[2]].append(_answered(cell, answers, histories[cell], others, conventions))
    return dict(found)


def _answered(
    cell: CellName,
    answers: list[Answer],
    history: list[Written],
    others: list[tuple[str, str | None]],
    conventions: Normalization,
) -> Answered:
    normal = conventions if cell[2] == "text" else str
    truth = history[-1].fact if history else NOTHING
    usual = None if truth.value is None else normal(truth.value)
    # A Label Studio annotation that is marked as the ground truth comes as a review, though its source is a file.
    endorsements = [answer for answer in answers if answer.kind == "review" and answer.value == truth.value]
    decided = truth.change if _is_decision(truth, answers) else max((own.change for own in endorsements), default=0)
    decisions = [answer for answer in endorsements if answer.change >= decided]
    adjudicated = any(answer.change <= decided and answer not in decisions for answer in answers) and not any(
        answer.change > decided and normal(answer.value) != usual for answer in answers
    )
    votes = [(answer.annotator, answer.value) for answer in answers if not (adjudicated and answer in decisions)]
    votes += [(name, value) for name, value in others if value is not None and (name == IMPORTED or not adjudicated)]

    def failed(answer: Answer) -> bool:
        then = [own.fact.value or "" for own in history if own.fact.change < answer.change]
        return bool(then) and normal(then[-1]) != normal(answer.value)

    failed_blind = any(answer.kind == "blind" and answer.change > decided and failed(answer) for answer in answers)
    counted = [Vote(name, value, normal(value)) for name, value in votes]
    return Answered(cell, truth, usual, counted, bool(decided), adjudicated, failed_blind)


def _is_decision(truth: Fact, answers: list[Answer]) -> bool:
    """An export that comes back edited counts as a person's. With several annotations, it has merely taken one."""
    return truth.source == "person" and not any(own.kind == "file" and own.change == truth.change for own in answers)


def _earlier_truths(history: list[Written], answers: list[Answer]) -> list[tuple[str, Fact]]:
    """What the truth file and people wrote without its being kept as an answer."""
    if not history:
        return []
    found = []
    imported = next((own.fact for own in reversed(history) if own.fact.source == "file"), None)
    if imported and imported.value is not None:
        # Values are corrected because they look wrong, so those that were would overstate the file's error rate.
        corrected = [
            own.fact.change for own in history if own.fact.source == "person" and own.fact.change > imported.change
        ]
        if not corrected or any(answer.kind != "review" and answer.change <= corrected[0] for answer in answers):
            found.append((IMPORTED, imported))
    truth, who, _ = history[-1]
    if _is_decision(truth, answers) and not any(own.kind == "review" and own.value == truth.value for own in answers):
        found.append((who, truth))
    return found


def _copies(by_cell: dict[CellName, list[Answer]], earlier: dict[CellName, list[tuple[str, Fact]]]) -> set[int]:
    """The change sets that hardly ever wrote what no annotator's file says. They were made from those files."""
    compared, apart = Counter[int](), Counter[int]()
    for cell, truths in earlier.items():
        if truths and (values := {answer.value for answer in by_cell[cell] if answer.kind == "file"}):
            for _, fact in truths:
                compared[fact.change] += 1
                apart[fact.change] += fact.value not in values
    return {change for change, size in compared.items() if apart[change] <= size // 1000}
