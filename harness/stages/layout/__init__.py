"""Finding the lines in each kind of input."""

from harness.stages.layout.detector import TextDetector
from harness.stages.layout.lines import LineSegmenter
from harness.stages.pipeline import Cutter, WholeImage
from harness.stages.protocols import CROPS, Detector, InputKind, Segmenter

__all__ = ["LineSegmenter", "TextDetector", "layout_for"]


def layout_for(kind: InputKind) -> tuple[Detector, Segmenter]:
    if kind in CROPS:
        return WholeImage(), Cutter()
    if kind == "address":
        from harness.stages.layout.address_lines import AddressLines

        return AddressLines(), AddressLines()
    return TextDetector(), LineSegmenter()
