"""Fitting the layout's networks, one upon another, to synthetic pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curate.core.records import DESTINATION
from harness.mail.layout.blocks import Networks, find_blocks, grown, links_in, of_image, uprights
from harness.mail.layout.features import STYLES
from harness.mail.layout.lines import shares_inside
from harness.mail.layout.network import fit_choice, fit_network
from harness.mail.layout.truth import agreement, right_blocks
from harness.mail.layout.writing import Writing
from harness.synth import Piece

VARIANTS = 2


@dataclass(frozen=True, eq=False)
class Example:
    """A piece's writing, with the truth about each line."""

    writing: Writing
    turns: int
    is_mail: bool
    parts: np.ndarray
    """Equal for lines of one block."""
    styles: np.ndarray
    directions: np.ndarray
    """Quarter turns, as the detector saw it, or -1 for a line that is no text."""
    true: np.ndarray
    """Whether it is in the destination."""
    addressed: bool = True
    """False if the piece shows no more than a person's name."""

    @classmethod
    def of(cls, piece: Piece, writing: Writing) -> "Example":
        count = len(writing)
        parts, styles, directions = -1 - np.arange(count), np.full(count, STYLES.index("mark")), np.full(count, -1)
        true, best = np.zeros(count, bool), np.full(count, 0.3)
        for number, (block, *inner) in enumerate(filter(None, [piece.regions, *piece.clutter])):
            lines = [region.polygon for region in inner if region.kind == "line"]
            shares = shares_inside(writing.lines.outlines, lines or [block.polygon])
            own, style = shares > best, block.attributes["style"]
            best[own], parts[own], styles[own] = shares[own], number, STYLES.index(style)
            true[own] = block.attributes["type"] == DESTINATION
            x, y = np.diff((lines[0] if lines else block.polygon)[:2], axis=0)[0]
            directions[own] = (
                -1 if style == "mark" else (round(np.arctan2(y, x) / (np.pi / 2)) - writing.lines.turned[own]) % 4
            )
        return cls(
            writing, piece.turns or 0, piece.form != "document", parts, styles, directions, true, bool(piece.country)
        )

    def right(self, blocks: Sequence[tuple[int, frozenset[int]]]) -> np.ndarray:
        """Of blocks, each as its turns and its lines."""
        upright = np.array([self.addressed and turns == self.turns for turns, _ in blocks])
        return right_blocks(agreement(self.writing, [lines for _, lines in blocks], self.true) * upright)

    def varied(self, others: np.ndarray, rng: np.random.Generator, resized: bool = True) -> "Example":
        """As a real piece may come: with lines missed or blanked, of odd sizes, or with the appearance of `others`."""
        lines, corners, count = self.writing.lines, self.writing.corners, len(self.writing)
        kept = self.true | (rng.random(count) > 0.08)
        if self.true.sum() > 2 and rng.random() < 0.25:
            levels = np.where(self.true, self.writing.upright(self.turns)[0][..., 1].mean(1), np.nan)
            kept &= ~((levels > np.nanmin(levels) + 0.02) & (levels < np.nanmax(levels) - 0.02))
        kept |= not kept.any()
        mixed = (rng.uniform(0.3, 1, count) * (rng.random(count) < 0.25))[:, None]
        appearance = (1 - mixed) * lines.appearance + mixed * others[rng.integers(len(others), size=count)]
        centres = lines.outlines.mean(1, keepdims=True)
        outlines = centres + (lines.outlines - centres) * np.exp(rng.normal(0, 0.15 * resized, (count, 1, 1)))
        writing = Writing(
            lines._replace(outlines=outlines, appearance=appearance).only(kept),
            corners + rng.normal(0, rng.choice([0.005, 0.03]) * np.ptp(corners, axis=0), (4, 2)),
            self.writing.pictures * rng.uniform(0, 1.3),
        )
        truth = {name: getattr(self, name)[kept] for name in ("parts", "styles", "directions", "true")}
        return replace(self, writing=writing, **truth)


def fit_networks(examples: Sequence[Example]) -> Networks:
    examples = [example for example in examples if len(example.writing)]
    appearance = np.concatenate([example.writing.lines.appearance for example in examples])
    styles = np.concatenate([example.styles for example in examples])
    directions = np.concatenate([example.directions for example in examples])
    style = fit_network(appearance, styles, len(STYLES), width=24, steps=1500, decay=1)
    direction = fit_network(appearance[directions >= 0], directions[directions >= 0], 4, width=24, steps=1500, decay=1)

    rng = np.random.default_rng(0)
    examples += [example.varied(appearance, rng) for example in examples * VARIANTS]
    mail = [example for example in examples if example.is_mail]
    views = [[*uprights(example.writing, style, direction)] for example in mail]
    seen = [(example, view) for example, own in zip(mail, views, strict=True) for view in own]
    pairs, same = [], []
    for example, view in seen:
        if view.turns == example.turns:
            parts, true = example.parts[view.level], example.true[view.level]
            # Most pairs are of a long message's lines, which matter least.
            ordered = view.centres[:, 1, None] < view.centres[:, 1]
            ordered &= true[:, None] | true | (np.add.outer(view.level, view.level) % 3 == 0)
            pairs.append(view.of_pairs[ordered])
            same.append((parts[:, None] == parts)[ordered])
    link = fit_network(np.concatenate(pairs), np.concatenate(same))

    links = {view: links_in(view, link) for _, view in seen}
    rows = {view: view.of_lines(links[view]) for view in links}
    wanted = [example.true[view.level] & (view.turns == example.turns) for example, view in seen]
    line = fit_network(np.concatenate(list(rows.values())), np.concatenate(wanted), steps=6000, decay=0.3)

    groups = []
    for example, own in zip(mail, views, strict=True):
        features, blocks = [], []
        for view in own:
            scores = line(rows[view])
            members = grown(links[view], scores)
            features.append(view.of_blocks(members, links[view], scores))
            blocks += [(view.turns, frozenset(view.level[lines].tolist())) for lines in members]
        groups.append((np.concatenate(features).astype(np.float32), example.right(blocks)))
    block = fit_choice(groups)

    nets = Networks(style, direction, link, line, block, block)
    images = np.array([of_image(example.writing, find_blocks(example.writing, nets)) for example in examples])
    is_mail = np.array([example.is_mail for example in examples])
    return replace(nets, kind=fit_network(images, is_mail, width=16, steps=800, decay=1))
