"""Random changes of hand, pen and scan, made afresh for each batch on the training device.

A whole network sees each line hundreds of times, which is more than `curate.imaging` could render for it.
"""

import torch
from torch import Tensor
from torch.nn import functional


def distorted(ink: Tensor, steps: Tensor, size: tuple[int, int]) -> Tensor:
    """`ink` is lines × 1 × rows × columns. Each line moves on by its step, in columns, for a column of the result."""
    draw = _Draw(len(ink), size, ink.device)
    return _scanned(_penned(_warped(ink, steps, draw), draw), draw)


class _Draw:
    """Random numbers for each line of a batch."""

    def __init__(self, lines: int, size: tuple[int, int], device: torch.device) -> None:
        self.lines, self.size, self.device = lines, size, device
        self.rows = torch.arange(size[0], device=device)[:, None] + 0.5
        self.columns = torch.arange(size[1], device=device) + 0.5

    def between(self, low: float, high: float) -> Tensor:
        return torch.empty(self.lines, 1, 1, 1, device=self.device).uniform_(low, high)

    def sometimes(self, share: float, most: float = 1.0) -> Tensor:
        """Up to `most` for that share of the lines, and 0 for the rest."""
        return self.between(most - most / share, most).clamp(min=0)

    def field(self, down: int, across: int) -> Tensor:
        """Smooth noise, with cells of that many pixels."""
        cells = self.size[0] // down + 1, self.size[1] // across + 2
        noise = torch.randn(self.lines, 1, *cells, device=self.device)
        return functional.interpolate(noise, self.size, mode="bilinear", align_corners=True)


def _warped(ink: Tensor, steps: Tensor, draw: _Draw) -> Tensor:
    height = draw.size[0]
    down, elastic = draw.rows - height / 2, draw.sometimes(0.85, 2.2)
    slant = draw.between(-0.25, 0.25) + draw.between(-0.2, 0.2) + draw.sometimes(0.5, 0.15) * draw.field(99, 40)
    across = draw.columns + slant * down + elastic * draw.field(12, 12) + draw.sometimes(0.7, 3.5) * draw.field(99, 36)
    zoom = (draw.between(-0.2, 0.25) + draw.sometimes(0.6, 0.14) * draw.field(99, 48)).exp()
    # Ascenders and descenders grow or shrink against the body of the letters.
    down = down * zoom * (1 + draw.between(-0.25, 0.25) * (down.abs() / (height / 2) - 0.6))
    down = down + draw.between(-3, 3) + elastic * draw.field(12, 12) + draw.sometimes(0.6, 3.5) * draw.field(99, 90)
    grid = torch.stack([across * (2 / ink.shape[3] * steps).view(-1, 1, 1, 1) - 1, down * (2 / height)], -1)
    return functional.grid_sample(ink, grid[:, 0].float(), "bicubic", align_corners=False).clamp(0, 1)


def _penned(ink: Tensor, draw: _Draw) -> Tensor:
    """Thicker or thinner strokes, ink that comes and goes, a struck-out stretch, and gaps to be guessed."""
    soft = functional.avg_pool2d(ink, 3, 1, 1)
    ink = ink.lerp((2.2 * soft).clamp(max=1), draw.sometimes(0.3)).lerp(ink * soft.sqrt(), draw.sometimes(0.3))
    ink = ink * (1 - draw.sometimes(0.4, 0.45) * (draw.field(10, 14) + 0.5).clamp(0, 1.8))
    stroke = draw.rows - draw.between(14, 42) - 2 * draw.field(99, 70)
    stretch = (draw.field(99, 160) > 0.7) * (draw.sometimes(0.08) > 0)
    ink = ink.maximum((draw.between(0.8, 1.6) - stroke.abs()).clamp(0, 1) * stretch)
    return ink * (draw.field(24, 8) * draw.sometimes(0.35) < 1.05)


def _scanned(ink: Tensor, draw: _Draw) -> Tensor:
    """Other lines that reach in or show through, then blur, contrast, thresholding and noise."""
    other, height = ink.roll(1, 0), draw.size[0]
    neighbours = other.roll(height // 2, 2) * ((draw.rows - height / 2).abs() > draw.between(14, 24))
    ink = ink.maximum(neighbours * (draw.sometimes(0.2) > 0) * (draw.field(48, 40) > 0.3))
    ink = ink.maximum(other.flip(3) * draw.sometimes(0.2, 0.3) * ink.amax((2, 3), keepdim=True) ** 2)
    ink = ink.lerp(functional.avg_pool2d(ink, 3, 1, 1), draw.sometimes(0.35))
    ink = ink.clamp(0) ** draw.between(-0.45, 0.35).exp() * draw.between(0.75, 1.25)
    ink = ink + draw.sometimes(0.3, 0.1) * draw.field(2, 2) + draw.sometimes(0.2, 0.12) * draw.field(24, 60)
    return ink.lerp(((ink - 0.35) * 12).sigmoid(), (draw.sometimes(0.12) > 0).float()).clamp(0, 1)
