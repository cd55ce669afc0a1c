"""Pages of boxed words with a known number of failures of each kind."""

import math
import random
import string
from collections import Counter
from dataclasses import dataclass

from curate.core.geometry import box_polygon
from curate.core.records import Polygon, Region

LETTER, HEIGHT, PITCH = 20, 30, 42
PLANTS = ("missed", "split", "merged", "clipped", "misread", "misordered", "spurious")


@dataclass
class Word:
    text: str
    left: float
    right: float
    row: int


@dataclass
class Page:
    true: list[Word]
    predicted: list[Word]
    counts: Counter[str]
    slope: float


def planted_page(seed: int, rows: int = 8, share: float = 0.3) -> Page:
    """`share` of the places get a failure, each with a right word on either side, so that it has one explanation."""
    rng = random.Random(seed)
    page = Page([], [], Counter(), rng.uniform(-0.1, 0.1))
    moved = []

    def write(row: int) -> Word:
        text = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))
        left = page.true[-1].right + LETTER if page.true and page.true[-1].row == row else 100
        page.true.append(Word(text, left, left + LETTER * len(text), row))
        return page.true[-1]

    for row in range(rows):
        for _ in range(3):
            page.predicted.append(write(row))
            word, plant = write(row), rng.choice(PLANTS) if rng.random() < share else ""
            cut = rng.randint(2, len(word.text) // 2)
            middle = word.left + LETTER * cut
            if plant == "split":
                page.predicted += [
                    Word(word.text[:cut], word.left, middle, row),
                    Word(word.text[cut:], middle, word.right, row),
                ]
            elif plant == "merged":
                other = write(row)
                page.predicted.append(Word(word.text + other.text, word.left, other.right, row))
            elif plant == "clipped":
                page.predicted.append(Word(word.text[:cut], word.left, middle, row))
            elif plant == "misread":
                page.predicted.append(Word(word.text[:cut] + "0" + word.text[cut + 1 :], word.left, word.right, row))
            elif plant == "misordered" and row < rows - 2:
                moved.append(word)
            elif plant != "missed":
                page.predicted.append(word)
                if plant == "spurious":
                    page.predicted.append(Word("123", 3000 + word.left, 3000 + word.right, row))
                plant = plant if plant == "spurious" else ""
            category = "missegmented" if plant in ("split", "merged", "clipped") else plant
            page.counts[category] += 2 if plant == "merged" else 1
            page.predicted.append(write(row))
    page.predicted += moved
    del page.counts[""]
    page.counts["correct"] = len(page.true) - page.counts.total() + page.counts["spurious"]
    return page


def word_boxes(words: list[Word], slope: float, jitter: float = 0) -> list[Region]:
    rng = random.Random(len(words))
    return [
        Region(f"w{number}", "word", _outline(word.left + shift, word.right + shift, word.row, slope), word.text)
        for number, word in enumerate(words)
        for shift in [rng.uniform(-jitter, jitter)]
    ]


def line_boxes(words: list[Word], slope: float) -> list[Region]:
    rows: dict[int, list[Word]] = {}
    for word in words:
        rows.setdefault(word.row, []).append(word)
    return [
        Region(f"l{row}", "line", _outline(own[0].left, own[-1].right, row, slope), " ".join(w.text for w in own))
        for row, own in rows.items()
    ]


def _outline(left: float, right: float, row: int, slope: float) -> Polygon:
    cosine, sine = math.cos(slope), math.sin(slope)
    corners = box_polygon(left, 500 + row * PITCH, right, 500 + row * PITCH + HEIGHT)
    return tuple((x * cosine - y * sine, x * sine + y * cosine) for x, y in corners)
