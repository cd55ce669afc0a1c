"""Which backbone suits a set of lines."""

from collections.abc import Iterable
from itertools import islice

from curate.core.records import Record, text_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import Backbone
from harness.stages.backbones.strokes import STROKES
from harness.stages.scripts import is_latin_alphabet

BACKBONES: dict[int, Backbone] = {backbone.version: backbone for backbone in (PRINTED, STROKES)}
LOOKED_AT = 200


def backbone_for(records: Iterable[Record]) -> Backbone:
    """By the texts of the first few, which should be drawn from the whole set."""
    letters = {own for record in islice(records, LOOKED_AT) for own in text_of(record) or "" if own.isalpha()}
    return STROKES if letters and not is_latin_alphabet(letters) else PRINTED
