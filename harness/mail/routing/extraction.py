"""From an image to its evidence: parse it, measure it, and note what was found where, on the image as given."""

import json
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import tee
from typing import Any

import numpy as np

from curate.cache import cached_map, pack_json, unpack_json
from curate.core.cache_keys import cache_key
from curate.core.geometry import as_polygon
from curate.core.records import Polygon
from curate.countries import codes
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from harness.mail.bayes.measures import NOISY, Name, find_name, measure
from harness.mail.layout.truth import destination_of
from harness.mail.parsing.choice import Layout
from harness.mail.parsing.gazetteer import CITY, STATE
from harness.mail.parsing.grammar import Element, Line, probabilities_from
from harness.mail.parsing.parser import Parse
from harness.mail.parsing.piece import GivenBlock, Locator, find_destination
from harness.mail.routing.blocks import distinct_blocks
from harness.mail.routing.evidence import Evidence
from harness.stages.encoding import reading_to_json, to_json
from harness.stages.pipeline import Pipeline, assemble
from harness.stages.protocols import Sample

Restore = Callable[[Polygon], Polygon]
Piece = tuple[Picture, Polygon | None]
"""A picture, and its destination if that was drawn."""
PLACES_NOTED = 3


def extract_evidence(
    image: np.ndarray, pipeline: Pipeline, full_text: bool = False, layout: Layout | Locator | None = None
) -> Evidence:
    """With `full_text`, the lines that routing did not need are transcribed too. They change nothing else."""
    destination = find_destination(image, pipeline, layout or Layout())
    parsed = destination.parsed
    for number in range(len(parsed.crops)) if full_text else ():
        parsed.recognize(number)
    restore = partial(parsed.placement.restore, shape=image.shape)
    name = find_name(parsed)
    address = parsed.address
    probabilities = probabilities_from(parsed.evidence)
    places = (address.best([CITY, STATE], country) for country in np.argsort(-probabilities)[:PLACES_NOTED])
    found = {
        "turns": parsed.placement.turns,
        "block": destination.given or parsed.placement.outline(image.shape),
        "block_confidence": round(destination.confidence, 4),
        "legibility": round(parsed.legibility, 3),
        "lines": len(parsed.crops),
        "name": name and _name(parsed, name, restore),
        "places": [_element(place, restore) for place in places if place and place.ratio > 3],
        "code": None,
    }
    if destination.given:
        found["block_given"] = True
    elif destination.choice:
        found["blocks"] = distinct_blocks(destination.choice)
        found["no_block"] = round(float(destination.choice.probabilities[-1]), 4)
    if address.coded and (code := address.coded.code):
        found["code"] = _span(address.coded, code.start, code.end, restore)
    # As it will come back from the cache, so that a piece reads alike either way.
    found = json.loads(json.dumps(found))
    return Evidence(parsed.evidence.astype(np.float16), measure(parsed, name), found, _transcript(parsed, restore))


def _span(line: Line, start: int, end: int, restore: Restore) -> dict[str, Any]:
    """`line` counts from 1 at the top."""
    polygon = restore(line.letters.outline(start, end))
    return {"line": line.number + 1, "polygon": polygon, "read": line.letters.spelt(start, end)}


def _element(element: Element, restore: Restore) -> dict[str, Any]:
    return _span(element.line, *element.span, restore) | {"word": element.word, "country": codes()[element.owner]}


def _name(parsed: Parse, name: Name, restore: Restore) -> dict[str, Any]:
    odds = name.element.ratio
    return _element(name.element, restore) | {
        "chance": round(odds / (1 + odds), 4),
        "beside": len(name.element.line.letters.text) - len(name.letters),
        "below": sum(len(line.letters.text) for line in parsed.lines if line.number > name.element.line.number),
        "noise": round(name.shapes.noise / NOISY, 2),
        "cursive": name.shapes.cursive,
        "first": name.first,
        "last": name.last,
        "lengths": name.lengths,
    }


def _transcript(parsed: Parse, restore: Restore) -> bytes:
    reading = assemble([parsed.read[number] for number in sorted(parsed.read)])
    for region in reading.regions:
        if "cuts" in region.attributes:
            region.attributes["cuts"] = [restore(as_polygon(border)) for border in region.attributes["cuts"]]
        region.polygon = restore(region.polygon)
    letters = {line.number: line.letters for line in parsed.lines}
    last_lines = [
        {
            "line": number + 1,
            "components": Counter(shapes.classes(letters.get(number))),
            "cursive": shapes.cursive,
            "words": [[len(cut.spans), round(cut.probability, 3)] for cut in shapes.word_hypotheses],
        }
        for number, shapes in enumerate(parsed.last_shapes, len(parsed.crops) - len(parsed.last_shapes))
    ]
    reading.stages = {
        "detect": [restore(polygon) for polygon in parsed.detected],
        "segment": [restore(crop.region.polygon) for line in parsed.crops for crop in line],
        "parse": last_lines,
    }
    return to_json(reading_to_json(reading)).encode()


def evidence_of(
    pictures: Iterable[Picture], pipeline: Pipeline, *, full_text: bool = False, layout: Layout | Locator | None = None
) -> Generator[Evidence, None, None]:
    """In order, from the cache or else on every core. A picture that cannot be decoded gives no evidence."""
    return _evidence(((picture, None) for picture in pictures), pipeline, full_text, layout or Layout())


def evidence_for(
    samples: Iterable[Sample], pipeline: Pipeline, layout: Layout | Locator | None = None
) -> Iterator[Evidence]:
    """From each sample's picture, or else from its imported vector. A destination block in its truth is used."""
    samples, ahead = tee(samples)
    pieces = ((picture, destination_of(record.regions)) for record, picture in ahead if picture)
    with closing(_evidence(pieces, pipeline, False, layout or Layout())) as read:
        for record, picture in samples:
            yield next(read) if picture else Evidence.of_vector(record.vector)


def piece_key(piece: Piece) -> tuple[str, str]:
    picture, block = piece
    return picture.image, picture.recipe + (repr(block) if block else "")


def _evidence(
    pieces: Iterable[Piece], pipeline: Pipeline, full_text: bool, layout: Layout | Locator
) -> Generator[Evidence, None, None]:
    what = cache_key(extract_evidence, pipeline, full_text, layout)
    for arrays in cached_map(what, partial(_packed, pipeline, full_text, layout), pieces, key=piece_key, batch=4):
        features, found = unpack_json(arrays["facts"])
        yield Evidence(arrays["ratios"], features, found, arrays["transcript"].tobytes())


def _packed(pipeline: Pipeline, full_text: bool, layout: Layout | Locator, piece: Piece) -> dict[str, np.ndarray]:
    picture, block = piece
    try:
        evidence = extract_evidence(picture.gray(), pipeline, full_text, GivenBlock(block) if block else layout)
    except UnreadableImage:
        evidence = Evidence.of_vector(())
    return {
        "ratios": evidence.ratios,
        "facts": pack_json([evidence.features, evidence.found]),
        "transcript": np.frombuffer(evidence.transcript, np.uint8),
    }
