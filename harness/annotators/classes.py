"""The candidates for a label or a country."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import log

from curate.store.answers import CellName
from harness.annotators.questions import Answered
from harness.learning.dawid_skene import Candidate, Error, Question

ClassProbabilities = Mapping[str, float]
"""A model's probabilities for one image: of its likeliest classes, and of those that were answered."""

TINY = 1e-9


def class_questions(
    values: Sequence[Answered], numbers: Mapping[str, int], predictions: Mapping[CellName, ClassProbabilities]
) -> Iterator[tuple[list[str], Question]]:
    """With each question, its candidates' values. One more candidate may follow, which stands for all other classes."""
    counts = Counter(vote.normal for value in values for vote in value.votes)
    counts.update({name for prediction in predictions.values() for name in prediction})
    counts.update({value.normal_truth for value in values if value.normal_truth is not None})
    # The one more is for a class that nobody has named yet.
    total = counts.total() + 1
    share = {name: count / total for name, count in counts.items()}
    contexts = {name: number for number, name in enumerate(share)}
    # Wrong answers fall on the classes less unevenly than true values do.
    picked = {name: (own + 1 / (len(share) + 1)) / 2 for name, own in share.items()}

    for value in values:
        answers, prediction = [vote.normal for vote in value.votes], predictions.get(value.cell, {})
        known = value.normal_truth if value.adjudicated else None
        names = [known] if known is not None else list(dict.fromkeys([*answers, *prediction]))
        candidates = [
            Candidate(
                log(share[name]),
                [None if own == name else [Error(name, own, log(picked[own] / (1 - picked[name])))] for own in answers],
                contexts[name],
                log(prediction[name] + TINY) if prediction and known is None else None,
            )
            for name in names
        ]
        if known is None:
            rest = 1 - sum(share[name] for name in names)
            errors = sum(log(picked[own] / (1 - 1 / (len(share) + 1))) for own in answers)
            by_model = log(max(TINY, 1 - sum(prediction.values()))) + errors if prediction else None
            candidates.append(Candidate(log(rest) + errors, [()] * len(answers), by_model=by_model))
        annotators = [numbers[vote.annotator] for vote in value.votes]
        yield names, Question(annotators, candidates, len(answers) > 1 or bool(prediction) or known is not None)
