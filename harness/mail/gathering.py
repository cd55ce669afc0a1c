"""From an image to its evidence: parse it, measure it, and note what was found where, on the image as given."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from curate.countries import codes
from curate.geometry import as_polygon
from curate.records import Polygon
from harness.mail.evidence import Evidence
from harness.mail.gazetteer import CITY, STATE
from harness.mail.grammar import Element, Line, chances_from
from harness.mail.measures import NOISY, Name, find_name, measure
from harness.mail.parser import Parse, parse
from harness.stages.encoding import reading_to_json, to_json
from harness.stages.pipeline import Pipeline, assemble

Restore = Callable[[Polygon], Polygon]
PLACES_NOTED = 3


def gather(image: np.ndarray, pipeline: Pipeline, full_text: bool = False) -> Evidence:
    """With `full_text`, the lines that routing did not need are transcribed too. They change nothing else."""
    parsed = parse(image, pipeline)
    for number in range(len(parsed.crops)) if full_text else ():
        parsed.recognize(number)
    restore = partial(parsed.placement.restore, shape=image.shape)
    name = find_name(parsed)
    address = parsed.address
    chances = chances_from(parsed.evidence)
    places = (address.best([CITY, STATE], country) for country in np.argsort(-chances)[:PLACES_NOTED])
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
            "words": [[len(cut.spans), round(cut.chance, 3)] for cut in shapes.word_hypotheses()],
        }
        for number, shapes in enumerate(parsed.last_shapes, len(parsed.crops) - len(parsed.last_shapes))
    ]
    reading.stages = {
        "detect": [restore(polygon) for polygon in parsed.detected],
        "segment": [restore(crop.region.polygon) for line in parsed.crops for crop in line],
        "parse": last_lines,
    }
    return to_json(reading_to_json(reading)).encode()
