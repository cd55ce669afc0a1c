"""Synthetic handwriting with exact truth: address blocks, envelopes, lines of text and single characters."""

from harness.synth.characters import make_characters
from harness.synth.pieces import make_mail
from harness.synth.plans import Piece, sample_of
from harness.synth.writers import Writer, make_writer
from harness.synth.writing import write_lines

__all__ = ["Piece", "Writer", "make_characters", "make_mail", "make_writer", "sample_of", "write_lines"]
