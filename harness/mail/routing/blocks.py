"""A whole piece's blocks as they are reported: where each is, how likely it is the destination, and why."""

from typing import Any

import numpy as np

from harness.mail.layout.features import STYLES
from harness.mail.parsing.choice import Choice
from harness.mail.parsing.wording import DESCRIPTIONS

MOST_SHOWN = 6
# In nats: wording that counts for less is not worth a mention.
TELLING = 0.5


def distinct_blocks(choice: Choice) -> list[dict[str, Any]]:
    """The chosen one first. A block that shares most of its lines with a likelier one is counted with that."""
    probabilities, best = choice.probabilities[:-1], choice.best
    totals = {best: 0.0}
    # An unlikely block is easier to recognize the way up in which the piece lies.
    askew = [block.turns != choice.blocks[best].turns for block in choice.blocks] & (probabilities < 0.01)
    for index in np.lexsort([-probabilities, askew]).tolist():
        same = next((shown for shown in totals if choice.overlap(shown, index) >= 0.5), None)
        turned = any(choice.blocks[index].lines & choice.blocks[shown].lines for shown in totals)
        if same is not None:
            totals[same] += probabilities[index]
        elif len(totals) < MOST_SHOWN and (not turned or probabilities[index] > 0.01):
            totals[index] = probabilities[index]
    return [_described(choice, index, total) for index, total in totals.items()]


def _described(choice: Choice, index: int, probability: float) -> dict[str, Any]:
    block, parsed, wording = choice.blocks[index], choice.parses.get(index), choice.wording_scores[index]
    across, down = (block.place * 3).astype(int).clip(0, 2)
    rows = parsed.read.values() if parsed else ()
    return {
        "polygon": choice.placement(index).outline(choice.image.shape),
        "turns": block.turns,
        "probability": round(float(probability), 4),
        "place": f"{('top', 'middle', 'bottom')[down]} {('left', 'centre', 'right')[across]}",
        "style": STYLES[block.style.argmax()],
        "text": "\n".join(" ".join(read.text for _, read in row) for row in rows) if parsed else None,
        "layout": round(float(choice.layout_scores[index]), 2),
        "wording": round(float(wording.sum()), 2) if parsed else None,
        "cues": {
            said: round(float(score), 2)
            for said, score in zip(DESCRIPTIONS.values(), wording, strict=True)
            if said and abs(score) >= TELLING
        },
    }
