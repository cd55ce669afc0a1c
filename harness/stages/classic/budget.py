"""How much the classic pipeline learns from, at each effort."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """Bounds on what is held and learnt from, and so on memory and time, however large the store."""

    windows: int = 120_000
    boxed_sheets: int = 500
    synthetic_blocks: int = 120
    characters: int = 200_000
    """Of real lines; their distortions make up the number where there are fewer."""
    synthetic_sheets: int = 700
    epochs: int = 6
    hidden: tuple[int, ...] = (384, 256)
    alignments: int = 2


BUDGETS = {
    "quick": Budget(30_000, 150, 40, 40_000, 200, 4, (192,), 1),
    "normal": Budget(),
    "thorough": Budget(240_000, 1000, 200, 350_000, 1200, 10, (512, 384), 4),
}
