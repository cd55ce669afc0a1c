"""Restoring the spaces that PP-OCR's output layer tends to drop in print, as in `THANKYOU` and `QTY:1`."""

from dataclasses import replace

import cv2
import numpy as np

from curate.imaging.clean_line import INK
from harness.learning.calibration import log_softmax
from harness.learning.ctc import Frames, classes
from harness.stages.backbones.line_normalization import FRAME_WIDTH, Strip

# Chosen: where so many columns of a strip are bare, about half a letter's width, a space gains these log odds.
GAP, GAP_ODDS = 14, 4.0


def with_spaces(frames: Frames, strip: Strip) -> Frames:
    darkest = cv2.erode(strip.pixels.min(0, keepdims=True), np.ones((1, GAP), np.uint8), borderValue=0)
    log_probs = frames.log_probs.copy()
    log_probs[darkest[0, FRAME_WIDTH // 2 :: FRAME_WIDTH] > INK, classes(frames.alphabet)[" "]] += GAP_ODDS
    return replace(frames, log_probs=log_softmax(log_probs))
