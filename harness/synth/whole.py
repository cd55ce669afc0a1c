"""Whole pieces in colour, with all the clutter of real mail around the destination."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curate.core.records import DESTINATION
from harness.synth import phrases
from harness.synth.addresses import Address, destinations
from harness.synth.capture import captured
from harness.synth.forms import Content, draw
from harness.synth.plans import Piece
from harness.synth.writers import OLD_FONTS, Writer
from harness.synth.writing import moved

SHARES = {"postcard": 0.3, "old postcard": 0.17, "envelope": 0.13, "old envelope": 0.17, "window": 0.17, "sheet": 0.06}
OLD_DESTINATIONS = ("US", "US", "US", "US", "GB", "GB", "GB", "CA", "AU", "FR", "DE")
BLANKED, UNADDRESSED = 0.15, 0.08


def planned(plan: Piece, form: str, rng: random.Random) -> Piece:
    """The piece as one of this form: old mail is domestic and in script, and so is much that comes in a window."""
    old, writer, address = form.startswith("old"), plan.writer, plan.address
    if old and not writer.cursive:
        writer = _old_hand(writer)
    if rng.random() < (0.9 if old else 0.6 if form == "window" else 0.15):
        address = phrases.domestic_address(address.country, rng, old)
    else:
        address = replace(address, lines=(phrases.person(rng), *address.lines[1:]))
        address = phrases.in_two_languages(address, rng) if rng.random() < 0.06 else address
    if form == "postcard" and address.place == "last line" and rng.random() < 2 * BLANKED:
        address = replace(address, lines=(address.lines[0], *address.lines[rng.choice([-1, -1, -2]) :]), blanked=True)
    elif form != "sheet" and rng.random() < UNADDRESSED:
        address = Address(address.lines[: rng.choice([0, 1, 1])], "", "", "absent", "")
    turns = rng.randrange(4) if rng.random() < 0.4 else 0
    typed = plan.typed if address.country else ""
    return replace(
        plan,
        writer=writer,
        address=address,
        form=form,
        turns=turns,
        mark="",
        typed=typed,
        fault=plan.fault if address.country else "",
    )


def drawn(plan: Piece, real_lines: Sequence[np.ndarray] = (), real_destination: bool = False) -> Piece:
    """`real_lines` are images of real handwriting, dark on white, for messages and, if asked, the destination."""
    rng = random.Random(plan.seed)
    origin = rng.choice([code for code in destinations()[:60] if code != plan.country])
    content = Content(plan.address.lines, plan.writer, origin, plan.address.blanked, real_destination)
    canvas = draw(plan.form, content, plan.seed, real_lines)
    if plan.duplicate_of:
        canvas.rng.seed(plan.id)
    pixels, matrix = captured(canvas, rng.random() < (0.75 if plan.form == "window" else 0.15), plan.turns or 0)
    parts = [moved(part, matrix) for part in canvas.parts]
    regions = next((part for part in parts if part[0].attributes["type"] == DESTINATION), [])
    return replace(plan, pixels=pixels, regions=regions, clutter=[part for part in parts if part is not regions])


def _old_hand(writer: Writer) -> Writer:
    rng = random.Random(writer.seed)
    font, slant, pen = rng.choice(OLD_FONTS), rng.uniform(0, 0.45), rng.uniform(0.04, 0.07)
    return replace(writer, font=font, size=36, slant=slant, pen=pen, spacing=0.0, tremor=0.02, capitals=False)
