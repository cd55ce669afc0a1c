"""Training the split and character classifiers on lines, finding their characters first where the truth does not."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from curate.core.progress import track
from curate.parallel import parallel_map
from harness.stages.classic.budget import Budget
from harness.stages.classic.characters import character_examples, lattice_of
from harness.stages.classic.examples import Line
from harness.stages.classic.line_normalization import Strip, distort
from harness.stages.classic.splitting import Splitter, split_examples
from harness.stages.classifier.learners import Learner, fit_learner
from harness.stages.classifier.network import fit_network

Rows = tuple[np.ndarray, np.ndarray]
Job = tuple[Line, int]
"""A line, and the seed of its distortion: 0 for none."""

MOST_CLASSES = 500
MOST_DISTORTIONS = 6
SPLIT_SHARE = 0.25
ALIGNED_SHARE = 0.9
"""The other lines, whose texts fit their ink worst, are taken to be wrongly transcribed."""


def place_characters(
    real: Sequence[Line], synthetic: Sequence[Line], budget: Budget, seed: int
) -> tuple[list[Line], dict[str, list[Line]]]:
    """The lines whose characters' places are known or could be found; and the others, by reason."""
    boxed, unboxed = ([line for line in real if (line.spans is None) == missing] for missing in (False, True))
    # A few corrected lines among many with glyphs are not worth a round of their own.
    if len(unboxed) <= len(boxed) / 10:
        return boxed, {"lines with no character boxes, among many that have them": unboxed}
    aligned: list[Line] = []
    too_long: list[Line] = []
    misfits: list[Line] = []
    draft = replace(
        budget, characters=budget.characters // 3, epochs=max(2, budget.epochs // 2), hidden=budget.hidden[-1:]
    )
    for _ in range(budget.alignments):
        model = fit_reader([*boxed, *aligned], synthetic, "network", draft, seed)
        found = list(track(parallel_map(partial(_align, *model), unboxed, batch=64), "Aligning texts", len(unboxed)))
        worst = np.quantile([fit for _, fit in found], 1 - ALIGNED_SHARE, method="lower")
        aligned, too_long, misfits = [], [], []
        for line, (spans, fit) in zip(unboxed, found, strict=True):
            (too_long if spans is None else misfits if fit < worst else aligned).append(replace(line, spans=spans))
    return [*boxed, *aligned], {"texts too long for their ink": too_long, "texts that fit their ink worst": misfits}


def stacked(examples: Iterable[Rows | None]) -> Rows:
    """One array of rows and one of classes, without holding the rows twice."""
    parts = [part for part in examples if part is not None][::-1]
    classes = np.concatenate([np.zeros(0, int), *(classes for _, classes in parts[::-1])])
    rows, filled = np.empty((len(classes), parts[0][0].shape[1] if parts else 0), np.float16), 0
    while parts:
        part = parts.pop()[0]
        rows[filled : filled + len(part)] = part
        filled += len(part)
    return rows, classes


def fit_reader(
    real: Sequence[Line], synthetic: Sequence[Line], learner: str, budget: Budget, seed: int
) -> tuple[Splitter, Learner, str]:
    """The splitter, the character classifier and its alphabet, from lines whose characters are placed."""
    rng = np.random.default_rng(seed)
    counts = Counter(character for line in (*real, *synthetic) for character in line.text if character != " ")
    alphabet = "".join(sorted(character for character, _ in counts.most_common(MOST_CLASSES)))
    size = sum(len(line.text) for line in real)
    copies = int(len(real) * min(budget.characters / max(size, 1), 1 + MOST_DISTORTIONS))
    order = rng.permutation(len(real))
    # Every other real line is distorted at first, and all of them once they come round again.
    jobs = [(real[order[at % len(real)]], int(at >= len(real) or at % 2) * (1 + at)) for at in range(copies)]
    jobs += [
        (line, copies + 1 + at) for at, line in enumerate(list(synthetic) * (1 if size > budget.characters / 10 else 2))
    ]

    def rows_of(work: Callable[[Job], Rows], chosen: Sequence[Job], description: str) -> Rows:
        return stacked(track(parallel_map(work, chosen, batch=64), description, len(chosen)))

    some = [job for job in jobs if rng.random() < SPLIT_SHARE]
    rows, classes = rows_of(partial(_split_rows, seed), some, "Sampling cuts")
    splitter = Splitter(
        fit_network(rows, classes, 3, seed, hidden=(96,), epochs=budget.epochs, description="Training the splitter")
    )
    del rows
    rows, classes = rows_of(partial(_character_rows, seed, splitter, alphabet), jobs, "Sampling characters")
    if learner != "network":
        return splitter, fit_learner(learner, rows, classes, len(alphabet) + 1, seed), alphabet
    fit = partial(fit_network, hidden=budget.hidden, epochs=budget.epochs, description="Training on characters")
    return splitter, fit(rows, classes, len(alphabet) + 1, seed), alphabet


def _varied(seed: int, job: Job) -> tuple[Strip, np.ndarray, np.random.Generator]:
    line, variant = job
    assert line.spans is not None
    rng = np.random.default_rng([seed, variant, int(line.strip.ink.sum())])
    # A strip keeps its features once it has made them, so a copy is used, which is freed with them.
    strip, stretch = distort(line.strip, rng) if variant else (Strip(line.strip.ink), 1.0)
    return strip, line.spans * stretch, rng


def _split_rows(seed: int, job: Job) -> Rows:
    strip, spans, rng = _varied(seed, job)
    return split_examples(strip, job[0].text, spans, rng)


def _character_rows(seed: int, splitter: Splitter, alphabet: str, job: Job) -> Rows:
    strip, spans, rng = _varied(seed, job)
    classes = np.array([1 + alphabet.find(character) for character in job[0].text if character != " "])
    return character_examples(splitter.split(strip), classes, spans, rng)


def _align(splitter: Splitter, classifier: Learner, alphabet: str, line: Line) -> tuple[np.ndarray | None, float]:
    """The columns of the line's characters, or None if it has too few pieces; and the log weight for a character."""
    pieces = splitter.split(Strip(line.strip.ink))
    runs, weight = lattice_of(pieces, classifier, alphabet).align(line.text)
    if not np.isfinite(weight):
        return None, -100.0
    return pieces.columns(runs[[character != " " for character in line.text]]).astype(float), weight / len(line.text)
