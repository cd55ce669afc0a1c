"""The truth standing in for a pipeline's stages, to see what a perfect one would bring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import shapely

from curate.cache import Arrays, cached_map, pack_json, unpack_json
from curate.core.bidi import even_spans
from curate.core.cache_keys import cache_key
from curate.core.geometry import as_polygon
from curate.core.records import Polygon, Region, lines_of
from curate.core.text import Normalization, graphemes
from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from harness.evaluation.diagnosis.stages import STAGES
from harness.evaluation.metrics.shapes import Overlaps, Patch, as_shapes, covered, patches
from harness.evaluation.runs.spool import encode_page, from_values, values_of
from harness.mail.parsing.piece import GivenBlock
from harness.mail.routing.failures import true_block
from harness.models import Model
from harness.models.prediction_cache import cache_name
from harness.stages.crops import cut, frame_of
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import Crop, Reading, Recognition

Piece = tuple[Picture, list[Region], Reading]
"""A picture, its true regions, and its reading with no oracle."""
ROLES = dict(zip(STAGES, ("detector", "segmenter", "recognizer", "orderer"), strict=True))
# Letters are placed in a line by estimate, so a crop with nearly all of them has all, and one with a few has none.
NEARLY_ALL, A_FEW = 0.85, 0.15
# A crop with less of a box's height than this only grazes it.
MIN_HEIGHT = 0.45


def unavailable(model: Model, picture: Picture, pages: Iterable[Sequence[Region]]) -> dict[str, str]:
    """The stages for which the truth is too coarse, each with the reason. `picture` shows what the crops are."""
    if model.engine or not model.reads_text:
        return dict.fromkeys(STAGES, "this reader has no stages to replace")
    kinds, transcribed = set(), False
    for page in pages:
        kinds |= {region.kind for region in page if region.polygon}
        transcribed = transcribed or bool(lines_of(page))
    if not kinds & {"line", "word"}:
        return dict.fromkeys(STAGES, "the truth has no line or word boxes")
    image, pipeline = picture.gray(), model.pipeline
    crops = pipeline.segmenter.segment(image, pipeline.detector.detect(image))
    granularity = crops[0].region.kind if crops else "line"
    reasons = {}
    if granularity not in kinds:
        reasons["segment"] = f"the recognizer takes {granularity} crops, and the truth has no {granularity} boxes"
    if not transcribed:
        reasons["recognize"] = reasons["order"] = "the true boxes have no text"
    elif granularity != "line" and "word" not in kinds:
        reasons["recognize"] = f"the recognizer takes {granularity} crops, and the truth has only lines"
    return reasons


def read_with_oracles(
    model: Model, stages: Sequence[str], normalize: Normalization, pieces: Iterable[Piece]
) -> Iterator[dict[str, Reading]]:
    """For each picture, its reading with the truth in place of each stage alone, and cumulatively. They are cached."""
    plans = [*((stage,) for stage in stages), *(tuple(stages[:end]) for end in range(2, len(stages) + 1))]
    work, batch = partial(_packed, model, plans, normalize), 1 if model.kind == "page" else 4
    if name := cache_name(model):
        found = cached_map(cache_key(_packed, stages, normalize.to_json(), name), work, pieces, key=_key, batch=batch)
    else:
        found = parallel_map(work, pieces, batch=batch)
    for arrays in found:
        yield {plan: from_values(values) for plan, values in unpack_json(arrays["readings"]).items()}


def _key(piece: Piece) -> tuple[str, str]:
    return piece[0].image, encode_page(piece[1])


def _packed(model: Model, plans: list[tuple[str, ...]], normalize: Normalization, piece: Piece) -> Arrays:
    readings = _read(model, plans, normalize, piece)
    return {"readings": pack_json({plan: values_of(reading) for plan, reading in readings.items()})}


def _read(model: Model, plans: list[tuple[str, ...]], normalize: Normalization, piece: Piece) -> dict[str, Reading]:
    picture, regions, plain = piece
    real = _Remembering(model.pipeline, picture.gray())
    oracle = Oracle(regions, normalize, real)
    if plain.stages.get("mail", {}).get("blocks"):
        return _read_whole(model, plans, oracle, plain)
    # Plans that hand the same crops, in the same order, to the same recognizer need only one rerun between them.
    usual = _handed_over(Pipeline(real, real, real, real), real.image)
    whole = {crop[0] for line in usual for crop in line} == set(map(as_polygon, plain.stages.get("segment", ())))
    done: dict[object, Reading] = {(usual, False): plain} if whole else {}
    readings = {}
    for plan in plans:
        rerun = model.with_stages(**{role: oracle if stage in plan else real for stage, role in ROLES.items()})
        key = (_handed_over(rerun.pipeline, real.image), "recognize" in plan) if whole else plan
        if key not in done:
            done[key] = rerun.read(real.image)
            for region in done[key].regions:
                region.attributes.pop("cuts", None)
        readings["+".join(plan)] = done[key]
    return readings


def _read_whole(model: Model, plans: list[tuple[str, ...]], oracle: "Oracle", plain: Reading) -> dict[str, Reading]:
    """For a whole piece of mail. On one that was turned, only the layout's oracle can help."""
    block = true_block(oracle.regions)
    located = model.with_stages(layout=GivenBlock(block)) if block else model
    firsts = {False: (model, plain), True: (located, located.read(oracle.real.image) if block else plain)}
    readings = {}
    for plan in plans:
        own, reading = firsts["layout" in plan]
        if (roles := {ROLES[stage]: oracle for stage in plan if stage in ROLES}) and not reading.stages["mail"][
            "turns"
        ]:
            reading = own.with_stages(**roles).read(oracle.real.image)
        readings["+".join(plan)] = reading
    return readings


def _handed_over(pipeline: Pipeline, image: np.ndarray) -> tuple[tuple[tuple[Polygon, bytes], ...], ...]:
    crops = pipeline.segmenter.segment(image, pipeline.detector.detect(image))
    lines = pipeline.orderer.order([crop.region for crop in crops])
    return tuple(tuple((crops[at].region.polygon, crops[at].pixels.tobytes()) for at in line) for line in lines)


@dataclass
class _Remembering:
    """The real stages, which most oracles leave with the same work as before."""

    pipeline: Pipeline
    image: np.ndarray
    turned: set[Polygon] = field(default_factory=set)
    """The outlines of crops from a turned copy of the image, as the mail parser tries on envelopes."""
    _seen: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def upright(self, view: np.ndarray) -> bool:
        """Whether the view is the image, but for any parts painted over with one shade."""
        return view.shape == self.image.shape and len(np.unique(view[view != self.image])) <= 1

    def detect(self, image: np.ndarray) -> list[Region]:
        return list(self._once(self.pipeline.detector.detect, (image,), image))

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        outlines = tuple((region.kind, region.polygon) for region in regions)
        crops = self._once(self.pipeline.segmenter.segment, (image, regions), image, outlines)
        if not self.upright(image):
            self.turned |= {crop.region.polygon for crop in crops}
        return crops

    def recognize(self, crop: Crop) -> Recognition:
        return self._once(self.pipeline.recognizer.recognize, (crop,), crop.pixels)

    def order(self, regions: Sequence[Region]) -> list[list[int]]:
        return self.pipeline.orderer.order(regions)

    def _once(self, work: Any, arguments: tuple[Any, ...], pixels: np.ndarray, *more: object) -> Any:
        key = (work.__name__, pixels.shape, hash(pixels.tobytes()), *more)
        if key not in self._seen:
            self._seen[key] = work(*arguments)
        return self._seen[key]


@dataclass
class Oracle:
    """Every stage, made perfect on one image. Each is still given only what the stage before it passed on.

    The truth says nothing about a turned copy of the image, so there the real stages answer.
    """

    regions: list[Region]
    normalize: Normalization
    real: _Remembering

    def detect(self, image: np.ndarray) -> list[Region]:
        if not self.real.upright(image):
            return self.real.detect(image)
        return [_bare(region) for region in self._boxes("line") or self._boxes("word")]

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        if not self.real.upright(image):
            return self.real.segment(image, regions)
        usual = self.real.segment(image, self.real.detect(image))
        found = [region.polygon for region in regions if region.polygon]
        crops = []
        for region in self._boxes(usual[0].region.kind if usual else "line"):
            parts = [word.polygon for word in self._boxes("word") if word.parent == region.id] or [region.polygon]
            kept = [part for part, share in zip(parts, covered(parts, found), strict=True) if share > 0.5]
            if not kept:
                continue
            piece = _bare(region)
            if len(kept) < len(parts):
                piece.polygon = as_polygon(frame_of(as_polygon(point for part in kept for point in part)))
            # The real segmenter may also clean what it cuts. Let it, so long as it cuts nothing else.
            own = self.real.segment(image, [piece])
            crops.append(own[0] if [crop.region.polygon for crop in own] == [piece.polygon] else cut(image, piece))
        return crops

    def recognize(self, crop: Crop) -> Recognition:
        if not crop.region.polygon or crop.region.polygon in self.real.turned:
            return self.real.recognize(crop)
        (outline,) = as_shapes([crop.region.polygon])
        origin, right, *_ = frame_of(*crop.region.outline)
        text, spans = "", list[tuple[float, float]]()
        for shape, letters, places, edges in self._letters:
            shared = shape.intersection(outline)
            if not shared.area:
                continue
            reach = _along(shapely.get_coordinates(shared), edges[0], edges[-1])
            middles = (places + 0.5) / len(letters)
            inside = (reach.min() <= middles) & (middles <= reach.max())
            if inside.mean() <= A_FEW or shared.area < MIN_HEIGHT * shape.area * np.ptp(reach):
                continue
            inside |= " " in letters and inside.mean() >= NEARLY_ALL
            shares = _along(edges, origin, right).clip(0, 1).tolist()
            if text:
                text, spans = text + " ", [*spans, (spans[-1][1], spans[-1][1])]
            for at in np.flatnonzero(inside):
                text += letters[at]
                spans += [(shares[places[at]], shares[places[at] + 1])] * len(letters[at])
        return Recognition(text, 1.0, [1.0] * len(text), spans)

    def order(self, regions: Sequence[Region]) -> list[list[int]]:
        if any(not region.polygon or region.polygon in self.real.turned for region in regions):
            return self.real.order(regions)
        usual = [index for line in self.real.order(regions) for index in line]
        true = [patch.region for patch in self._patches]
        line_of = [(region.parent if region.kind == "word" else None) or region.id for region in true]
        shared = Overlaps([regions[index].polygon for index in usual], [region.polygon for region in true]).shared
        areas: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for (row, column), area in shared.items():
            areas[row][column] = area
        # A crop goes with the true line that it holds most of. One that holds none stays behind its neighbour.
        places, place = {}, -1
        for row, index in enumerate(usual):
            if own := areas.get(row):
                held = {column: sum(own[c] for c in own if line_of[c] == line_of[column]) for column in own}
                place = max(own, key=lambda column: (held[column], own[column]))
            places[index] = place
        ordered = sorted(places, key=places.__getitem__)
        lines = groupby(ordered, lambda index: line_of[places[index]] if places[index] >= 0 else index)
        return [list(line) for _, line in lines]

    def _boxes(self, kind: str) -> list[Region]:
        return [r for r in self.regions if r.kind == kind and r.polygon and not r.attributes.get("ignore")]

    @cached_property
    def _patches(self) -> list[Patch]:
        return [patch for patch in patches(self.regions, self.normalize, is_truth=True) or () if patch.words]

    @cached_property
    def _letters(self) -> list[tuple[shapely.Geometry, list[str], np.ndarray, np.ndarray]]:
        """Each true box, its graphemes, their places from the left, and the evenly spread points between those."""
        found = []
        for patch, shape in zip(self._patches, as_shapes([p.region.polygon for p in self._patches]), strict=True):
            letters, corners = graphemes(" ".join(patch.words)), frame_of(*patch.region.outline)
            edges = np.linspace(corners[[0, 3]].mean(0), corners[[1, 2]].mean(0), len(letters) + 1)
            lefts = [start for start, _ in even_spans("".join(letters))]
            places = np.argsort([lefts[at] for at in accumulate(map(len, letters[:-1]), initial=0)]).argsort()
            found.append((shape, letters, places, edges))
        return found


def _along(points: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How far each point lies from `start` towards `end`, as a share of the way."""
    return (points - start) @ (end - start) / max(float(np.square(end - start).sum()), 1e-9)


def _bare(region: Region) -> Region:
    return replace(region, text=None, parent=None, attributes={})
