"""The layout of the handwriting network, written once for ONNX Runtime, which reads, and PyTorch, which trains.

It is PP-OCRv6's convolutional trunk with a lighter stem, a third fewer rows and no attention.
"""

from typing import Protocol, TypeVar

T = TypeVar("T")
Size = tuple[int, int]
PLAIN: Size = (1, 1)
# Each block's stride, down and across.
STRIDES = (*[PLAIN] * 3, (2, 1), *[PLAIN] * 6, (2, 2), PLAIN, PLAIN)
EXCITED = (0, 4, 6, 8, 11)
# This block still tells strokes and their heights apart, which a head needs in order to learn another script.
STROKES = 9


class Layers(Protocol[T]):
    """Tensors are lines × rows × columns × channels. Layer NAME has the weights `NAME` and `NAME bias`."""

    def convolution(self, name: str, x: T, stride: Size = PLAIN) -> T:
        """Weights are outputs × inputs of a group × height × width."""

    def dense(self, name: str, x: T) -> T:
        """Weights are inputs × outputs."""

    def excitation(self, name: str, x: T) -> T:
        """Squeeze and excitation, by the dense layers `NAME squeeze` and `NAME excite`."""

    def gelu(self, x: T) -> T: ...

    def add(self, x: T, y: T) -> T: ...

    def frames(self, *pooled: tuple[T, Size]) -> T:
        """Lines × columns × features: each tensor averaged over cells of that size, with its rows side by side."""


def stem(layers: Layers[T], ink: T) -> T:
    x = layers.gelu(layers.convolution("stem 1", ink, (3, 2)))
    x = layers.gelu(layers.convolution("stem 2", x, (2, 2)))
    return layers.gelu(layers.dense("stem 3", x))


def trunk(layers: Layers[T], ink: T) -> T:
    """The features of strips in which paper is 0 and ink is 1."""
    x = strokes = stem(layers, ink)
    for number, stride in enumerate(STRIDES):
        x = layers.convolution(f"{number} spatial", x, stride)
        if number in EXCITED:
            x = layers.excitation(str(number), x)
        mixed = layers.dense(f"{number} narrow", layers.gelu(layers.dense(f"{number} widen", x)))
        x = layers.add(x, mixed) if stride == PLAIN else mixed
        if number == STROKES:
            strokes = x
    return layers.frames((x, (2, 1)), (strokes, (1, 2)))
