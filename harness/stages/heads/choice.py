"""Which backbone suits a set of lines."""

from collections.abc import Iterable

from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import Backbone
from harness.stages.protocols import InputKind, Sample

LOOKED_AT = 24
BACKBONES: dict[int, Backbone] = {backbone.version: backbone for backbone in (PRINTED,)}


def backbone_for(samples: Iterable[Sample], kind: InputKind) -> Backbone:
    """By the first few samples, which should be drawn from the whole set."""
    return PRINTED
