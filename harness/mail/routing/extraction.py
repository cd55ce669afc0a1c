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
from harness.mail.parsing.gazetteer import CITY, STATE
from harness.mail.parsing.grammar import Element, Line, probabilities_from
from harness.mail.parsing.parser import Parse, parse
from harness.mail.routing.evidence import Evidence
from harness.stages.encoding import reading_to_json, to_json
from harness.stages.pipeline import Pipeline, assemble
from harness.stages.protocols import Sample

Restore = Callable[[Polygon], Polygon]
PLACES_NOTED = 3


def extract_evidence(image: np.ndarray, pipeline: Pipeline, full_text: bool = False) -> Evidence:
    """With `full_text`, the lines that routing did not need are transcribed too. They change nothing else."""
    parsed = parse(image, pipeline)
    for number in range(len(parsed.crops)) if full_text else ():
        parsed.recognize(number)
    restore = partial(parsed.placement.restore, shape=image.shape)
    name = find_name(parsed)
    address = parsed.address
    probabilities = probabilities_from(parsed.evidence)
    places = (address.best([CITY, STATE], country) for country in np.argsort(-probabilities)[:PLACES_NOTED])
    found = {
        "turns": parsed.placement.turns,
        "block": parsed.placement.outline(image.shape),
        "block_sure": parsed.placement.sure,
        "legibility": round(parsed.legibility, 3),
        "lines": len(parsed.crops),
        "name": name and _name(parsed, name, restore),
        "places": [_element(place, restore) for place in places if place and place.ratio > 3],
        "code": None,
    }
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
            "words": [[len(cut.spans), round(cut.probability, 3)] for cut in shapes.word_hypotheses()],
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
    pictures: Iterable[Picture], pipeline: Pipeline, *, full_text: bool = False
) -> Generator[Evidence, None, None]:
    """In order, from the cache or else on every core. A picture that cannot be decoded gives no evidence."""
    what = cache_key(extract_evidence, pipeline, full_text)
    for arrays in cached_map(what, partial(_packed, pipeline, full_text), pictures, batch=4):
        features, found = unpack_json(arrays["facts"])
        yield Evidence(arrays["ratios"], features, found, arrays["transcript"].tobytes())


def evidence_for(samples: Iterable[Sample], pipeline: Pipeline) -> Iterator[Evidence]:
    """From each sample's picture, or else from its imported vector."""
    samples, ahead = tee(samples)
    with closing(evidence_of((picture for _, picture in ahead if picture), pipeline)) as read:
        for record, picture in samples:
            yield next(read) if picture else Evidence.of_vector(record.vector)


def _packed(pipeline: Pipeline, full_text: bool, picture: Picture) -> dict[str, np.ndarray]:
    try:
        evidence = extract_evidence(picture.gray(), pipeline, full_text)
    except UnreadableImage:
        evidence = Evidence.of_vector(())
    return {
        "ratios": evidence.ratios,
        "facts": pack_json([evidence.features, evidence.found]),
        "transcript": np.frombuffer(evidence.transcript, np.uint8),
    }
