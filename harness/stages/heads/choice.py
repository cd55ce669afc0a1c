"""Which backbone suits a set of lines."""

from collections.abc import Iterable
from itertools import islice

from rapidfuzz.distance import Levenshtein

from curate.core.records import text_of
from harness.stages.backbones.handwriting import HANDWRITING
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import Backbone
from harness.stages.backbones.strokes import STROKES
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.fitting import alphabet_of
from harness.stages.heads.head import shipped_head
from harness.stages.protocols import InputKind, Sample
from harness.stages.scripts import is_latin_alphabet

BACKBONES: dict[int, Backbone] = {backbone.version: backbone for backbone in (PRINTED, STROKES, HANDWRITING)}
LOOKED_AT, CHARACTERS_READ = 200, 4000
# Chosen: where PP-OCR's network misreads less than this, the other is not tried.
TIDY = 0.05


def backbone_for(samples: Iterable[Sample], kind: InputKind) -> Backbone:
    """By the first few samples, which should be drawn from the whole set.

    Latin script goes to the backbone that misreads less of them with the head that it comes with.
    """
    tried: list[Sample] = []
    texts = ""
    for record, picture in islice(samples, LOOKED_AT):
        if text := text_of(record):
            if len(texts) < CHARACTERS_READ:
                tried.append((record, picture))
            texts += text
    letters = set(filter(str.isalpha, texts))
    if letters and not is_latin_alphabet(letters):
        return STROKES
    printed = _error_rate(PRINTED, tried, kind)
    return HANDWRITING if printed > TIDY and _error_rate(HANDWRITING, tried, kind) < printed else PRINTED


def _error_rate(backbone: Backbone, samples: list[Sample], kind: InputKind) -> float:
    with FeatureStore(backbone, kind) as store:
        if not (lines := [line for line in store.add(samples, total=len(samples)) if line.learnable]):
            return 0.0 if backbone == PRINTED else 1.0
        head = shipped_head(backbone, alphabet_of(lines))
        assert head
        errors = sum(Levenshtein.distance(head.frames(store.features(line)).best_path(), line.text) for line in lines)
    return errors / sum(len(line.text) for line in lines)
