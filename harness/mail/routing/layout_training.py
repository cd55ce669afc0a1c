"""Teaching the layout where a store's destinations lie, from drawn blocks or from countries alone."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from curate.cache import Arrays, cached_map
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.core.records import Polygon
from curate.countries import codes
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from harness.learning.calibration import Prior, fit_parameters
from harness.mail.layout.blocks import find_blocks, networks
from harness.mail.layout.lines import shares_inside
from harness.mail.layout.network import choice_loss
from harness.mail.layout.plain import plain_turns
from harness.mail.layout.truth import agreement, destination_of, right_blocks
from harness.mail.layout.writing import find_writing
from harness.mail.parsing.choice import TRAINED_FEATURES, Choice, Layout, trained_features
from harness.stages.protocols import Samples

MOST_PIECES = 400
# Where the layout's own choice does not give the true country, so many lines may be read to find a block that does.
MOST_READ = 40
# Of each weight: how firmly the shipped layout is held to.
PRIOR_PRECISION = 0.3
Task = tuple[Picture, Polygon | None, str]
"""A picture, its destination if that was drawn, and its country."""
Case = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For each block of a piece: its features, the part of its score that is fixed, and whether it is right."""


def train_layout(samples: Samples) -> Layout:
    """The shipped layout, unless some of the first samples are whole pieces with a block that is known to be right."""

    def tasks() -> Iterator[Task]:
        for record, picture in samples():
            if picture and picture.recipe:
                return
            if picture and record.fields.get("country"):
                yield picture, destination_of(record.regions), record.fields["country"]

    found = cached_map(cache_key(_case, Layout()), _case, islice(tasks(), MOST_PIECES), key=_key, batch=8)
    cases = [(own["features"], own["fixed"], own["right"]) for own in track(found, "Layout") if own["right"].any()]
    # The first weight scales the shipped score, which it may cancel but not reverse.
    prior = Prior(np.zeros(TRAINED_FEATURES), PRIOR_PRECISION, [-8, *[-np.inf] * (TRAINED_FEATURES - 1)], np.inf)
    return Layout(fit_weights(cases, prior)) if cases else Layout()


def fit_weights(cases: Sequence[Case], prior: Prior) -> np.ndarray:
    def log_likelihood(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros(len(weights))
        for features, fixed, right in cases:
            loss, slopes = choice_loss(np.append(features @ weights + fixed, 0), right)
            total, gradient = total - loss, gradient - slopes[:-1] @ features
        return total, gradient

    return fit_parameters(log_likelihood, prior, gradient=True)


def _key(task: Task) -> tuple[str, str]:
    return task[0].image, repr(task[1:])


def _case(task: Task) -> Arrays:
    picture, drawn, country = task
    nothing = {"right": np.zeros(1, bool)}
    try:
        image = picture.gray()
    except UnreadableImage:
        return nothing
    if plain_turns(image) or not (blocks := find_blocks(writing := find_writing(image), networks())):
        return nothing
    choice = Choice(image, writing, blocks, Layout())
    choice.search()
    if drawn:
        true = shares_inside(writing.lines.outlines, [drawn]) > 0.5
        right = right_blocks(agreement(writing, [block.lines for block in blocks], true))
        # An outline does not say which way up it is, but the reading does.
        for index in np.flatnonzero(right)[:4].tolist():
            choice.read(index)
        right &= np.isin(range(len(blocks)), list(choice.parses))
    else:
        right = _giving(choice, country)
    fixed = choice.layout_scores + choice.wording_scores.sum(1)
    return {"features": trained_features(blocks).astype(np.float32), "fixed": fixed, "right": right}


def _giving(choice: Choice, country: str) -> np.ndarray:
    """The blocks that are read as naming the country. A wrong label seldom has one, and then teaches nothing."""
    gives = partial(_gives, choice, codes().index(country))
    for index, block in enumerate(choice.blocks):
        if any(map(gives, choice.parses)) or choice.lines_read >= MOST_READ:
            break
        if len(block.lines) > 1 and all(choice.overlap(index, other) < 0.6 for other in choice.parses):
            choice.read(index)
    right = np.zeros(len(choice.blocks), bool)
    for found in filter(gives, choice.parses):
        right |= [
            gives(index)
            if index in choice.parses
            else choice.overlap(index, found) == 1 and block.lines >= choice.blocks[found].lines
            for index, block in enumerate(choice.blocks)
        ]
    return right


def _gives(choice: Choice, country: int, index: int) -> bool:
    parsed = choice.parses[index]
    return len(parsed.lines) > 1 and parsed.address.probabilities()[country] > 0.8
