"""From any image of mail to its parsed destination: a plain block at once, and a whole piece by way of its layout."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from curate.core.cache_keys import identity_of
from curate.core.errors import CurateError
from curate.core.geometry import as_polygon
from curate.core.records import Polygon, Region
from curate.imaging.components import inked
from curate.imaging.ink import analyse
from harness.mail.layout.blocks import blocks_of_all, find_blocks, networks
from harness.mail.layout.lines import level_lines, shares_inside
from harness.mail.layout.placement import Placement
from harness.mail.layout.plain import plain_turns
from harness.mail.layout.writing import find_writing, writing_within
from harness.mail.parsing.choice import Choice, Layout
from harness.mail.parsing.grammar import probabilities_from
from harness.mail.parsing.parser import SURE_ENOUGH, Parse, best_for, mean_evidence, parse_plain, read_placed
from harness.stages.crops import cut
from harness.stages.layout.address_lines import AddressLines
from harness.stages.pipeline import Pipeline

# For a closer look, the detector sees a block with its lines so many pixels high.
CLOSE_HEIGHT = 34


class Locator(Protocol):
    """What may stand in for the layout."""

    def locate(self, image: np.ndarray) -> Polygon | None:
        """The destination's outline. None leaves it to the pretrained layout."""


@dataclass(frozen=True)
class GivenBlock:
    """The destination as a person drew it."""

    polygon: Polygon

    def locate(self, image: np.ndarray) -> Polygon:
        return self.polygon


@dataclass(frozen=True)
class Destination:
    parsed: Parse
    choice: Choice | None = None
    """Among the blocks of a whole piece."""
    given: Polygon | None = None
    confidence: float = 1.0
    """That this is the right block."""


def find_destination(image: np.ndarray, pipeline: Pipeline, layout: Layout | Locator) -> Destination:
    given = None if isinstance(layout, Layout) else _located(image, layout)
    if (turns := plain_turns(image)) and not (given and _leaves_out_ink(image, given)):
        return Destination(parse_plain(image, turns, pipeline))
    if given:
        writing = writing_within(image, given)
        blocks = blocks_of_all(writing, networks())
    else:
        writing = find_writing(image)
        blocks = find_blocks(writing, networks())
    if not blocks:
        return Destination(Parse(Placement(), image, pipeline, [], []), None, given, 0.0)
    choice = Choice(image, writing, blocks, layout if isinstance(layout, Layout) else Layout())
    choice.search()
    parsed = _read_closely(choice.parses[choice.best], pipeline)
    return Destination(parsed, choice, given, 1.0 if given else choice.confidence())


def _located(image: np.ndarray, layout: Locator) -> Polygon | None:
    if (found := layout.locate(image)) is None:
        return None
    with suppress(TypeError, ValueError):
        if len(polygon := as_polygon(found)) > 2 and np.isfinite(polygon).all():
            return polygon
    raise CurateError(f"{type(layout).__name__}.locate must give three or more (x, y) points, or None.")


def _leaves_out_ink(image: np.ndarray, polygon: Polygon) -> bool:
    ink = analyse(image)
    points = np.transpose(inked(ink.writing)) / ink.scale
    inside = ((points >= np.min(polygon, 0)) & (points <= np.max(polygon, 0))).all(1)
    return inside.sum() < 0.9 * len(inside)


def _read_closely(chosen: Parse, pipeline: Pipeline) -> Parse:
    """Through the user's stages, if they are others. In doubt, also with the lines found again in two ways."""
    placement, view = chosen.placement, chosen.view
    by_ink = isinstance(pipeline.detector, AddressLines) and isinstance(pipeline.segmenter, AddressLines)
    if not by_ink:
        parses = [read_placed(view, placement, pipeline)]
    elif getattr(pipeline.recognizer, "head", True) is None and identity_of(pipeline) == identity_of(chosen.pipeline):
        parses = [replace(chosen, lines=list(chosen.lines), read=dict(chosen.read))]
    else:
        parses = [_read_lines(view, placement, pipeline)]
    for again in (_read_closer, read_placed) if by_ink else ():
        if _probabilities(parses).max() < SURE_ENOUGH:
            parses.append(again(view, placement, pipeline))
    best = parses[best_for(int(_probabilities(parses).argmax()), [parsed.evidence for parsed in parses])]
    best.others = [parsed.address for parsed in parses if parsed is not best]
    if probabilities_from(best.evidence).max() < SURE_ENOUGH:
        best.reread()
    return best


def _probabilities(parses: list[Parse]) -> np.ndarray:
    return probabilities_from(mean_evidence([parsed.evidence for parsed in parses]))


def _read_closer(view: np.ndarray, placement: Placement, pipeline: Pipeline) -> Parse:
    left, top, right, bottom = placement.window(view)
    window = view[top:bottom, left:right]
    found = level_lines(window, min(window.size * (CLOSE_HEIGHT / placement.line_height) ** 2, 300_000))
    outlines = found.outlines + np.array([left, top])
    outlines = outlines[shares_inside(outlines, placement.lines) > 0.4]
    lines = tuple(Placement().to_view(outline, view.shape) for outline in outlines)
    return _read_lines(view, replace(placement, lines=lines or placement.lines), pipeline)


def _read_lines(view: np.ndarray, placement: Placement, pipeline: Pipeline) -> Parse:
    regions = [Region(f"d{number}", "line", line) for number, line in enumerate(placement.lines)]
    crops = [[cut(view, regions[index]) for index in row] for row in pipeline.orderer.order(regions)]
    parsed = Parse(placement, view, pipeline, [crop.region.polygon for row in crops for crop in row], crops)
    parsed.route()
    return parsed
