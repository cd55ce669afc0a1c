"""From a piece's lines to the blocks that may be its destination, each way up, scored by layout alone."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from harness.learning.calibration import log_odds, log_softmax, sigmoid
from harness.mail.layout.features import Upright
from harness.mail.layout.network import Network
from harness.mail.layout.writing import Writing

WEIGHTS = Path(__file__).with_name("weights.safetensors")
SEEDS, MOST_MEMBERS = 5, 12
# A block stops growing where the next line's log odds of belonging to it fall below this.
LEAST_LINK = -5.0
CERTAIN = 20.0


@dataclass(frozen=True, eq=False)
class Networks:
    style: Network
    """From a line's appearance, whether it is script, print, or a mark such as a stamp."""
    direction: Network
    """From a line's appearance, how many quarter turns it is from upright."""
    link: Network
    """Whether two lines are of one block."""
    line: Network
    """Whether a line is in the destination."""
    block: Network
    """Whether a block is the destination, whole."""
    kind: Network
    """Whether the image is mail at all."""

    def arrays(self) -> dict[str, np.ndarray]:
        own = ((name.name, getattr(self, name.name)) for name in fields(self))
        return {f"{name} {part.name}": getattr(network, part.name) for name, network in own for part in fields(network)}


@dataclass(frozen=True, eq=False)
class Block:
    turns: int
    lines: frozenset[int]
    """Indexes into the writing."""
    score: float
    """The log odds against there being no destination."""
    features: np.ndarray
    place: np.ndarray
    """Its centre on the upright piece, as shares of the width and the height."""
    style: np.ndarray
    """The probability of each of `features.STYLES`."""


@cache
def shipped() -> dict[str, np.ndarray]:
    return load_file(WEIGHTS)


@cache
def networks() -> Networks:
    parts = [part.name for part in fields(Network)]
    return Networks(*(Network(*(shipped()[f"{own.name} {part}"] for part in parts)) for own in fields(Networks)))


@lru_cache(1)
def find_blocks(writing: Writing, nets: Networks) -> list[Block]:
    """The likeliest first. They overlap: an address is there with and without the line that may not belong to it."""
    blocks = []
    for view in uprights(writing, nets.style, nets.direction):
        links = links_in(view, nets.link)
        scores = nets.line(view.of_lines(links))
        members = grown(links, scores)
        features = view.of_blocks(members, links, scores)
        shares = members * view.lengths / (members @ view.lengths)[:, None]
        columns = (
            members,
            nets.block(features).tolist(),
            features,
            shares @ view.centres / view.size,
            shares @ view.probabilities,
        )
        blocks += [
            Block(view.turns, frozenset(view.level[own].tolist()), score, row, place, probabilities[:3])
            for own, score, row, place, probabilities in zip(*columns, strict=True)
        ]
    return sorted(blocks, key=lambda block: -block.score)


def blocks_of_all(writing: Writing, nets: Networks) -> list[Block]:
    """For writing that is known to be the destination: all of it, each way up."""
    blocks = []
    for view in uprights(writing, nets.style, nets.direction):
        share = view.lengths @ view.probabilities[:, 3] / view.lengths.sum()
        share *= view.lengths @ view.heights / view.around[:, 2:].sum()
        score = CERTAIN + np.log(share + 1e-4) + (view.turns == 0)
        place, style = view.centres.mean(0) / view.size, view.probabilities[:, :3].mean(0)
        blocks.append(Block(view.turns, frozenset(view.level.tolist()), score, np.zeros(0), place, style))
    return sorted(blocks, key=lambda block: -block.score)


def uprights(writing: Writing, style: Network, direction: Network) -> Iterator[Upright]:
    """Each way up in which some line runs across."""
    if len(writing):
        styles, directions = (np.exp(log_softmax(network(writing.lines.appearance))) for network in (style, direction))
        views = (Upright.of(writing, turns, styles, directions) for turns in range(4))
        yield from (view for view in views if len(view.level))


def links_in(view: Upright, link: Network) -> np.ndarray:
    """The probability that two lines are of one block, and 0 for a line and itself."""
    ordered = view.centres[:, 1, None] < view.centres[:, 1]
    links = np.zeros(ordered.shape)
    links[ordered] = sigmoid(link(view.of_pairs[ordered]))
    return links + links.T


def grown(links: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Blocks by lines. From each of a few likely lines, a block grows line by line, and each step is kept."""
    found: dict[bytes, np.ndarray] = {}
    free = scores.copy()
    for _ in range(min(SEEDS, len(scores))):
        members = np.arange(len(scores)) == (seed := free.argmax())
        free -= 100 * (members | (links[seed] > 0.5))
        for _ in range(MOST_MEMBERS):
            found[members.tobytes()] = members.copy()
            linked = np.where(members, -np.inf, log_odds((links[members].mean(0) + links[members].max(0)) / 2))
            if linked.max() < LEAST_LINK:
                break
            members[np.argmax(linked - 0.5 * abs(scores - scores[seed]))] = True
    return np.array(list(found.values()))


def of_image(writing: Writing, blocks: list[Block]) -> np.ndarray:
    """What tells mail from a page: the best block, and how much other writing there is, in how long lines."""
    best = blocks[0]
    outlines, size = writing.upright(best.turns)
    lengths, heights = (np.hypot(*(outlines[:, corner] - outlines[:, 0]).T) + 1e-6 for corner in (1, 3))
    areas = lengths * heights
    spans = np.average((lengths / size[0])[:, None] > [0.3, 0.55], 0, areas)
    own = [np.clip(best.score, -10, 10), areas[list(best.lines)].sum() / areas.sum(), np.sqrt(areas.sum()), *spans]
    return np.concatenate([own, best.features])
