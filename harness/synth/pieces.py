"""Pieces of mail with their true answers, and the faulty truth that a keying room would give them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from curate.countries import name_of, resolve
from curate.parallel import parallel_map
from harness.synth import whole as whole_pieces
from harness.synth.addresses import PLACES, Address, destinations, make_address
from harness.synth.marks import MARKS, add_mark, line_box, on_envelope, rescanned, scanned
from harness.synth.plans import Piece
from harness.synth.writers import Writer, make_writers, writable
from harness.synth.writing import write_lines

FAULTS = {"wrong": 0.05, "missing": 0.04, "typo": 0.01}
MARKED = 0.2
RESCANNED = 0.04


def make_mail(
    count: int,
    *,
    seed: int = 0,
    countries: int | Sequence[str] = 119,
    writers: int | None = None,
    skew: float = 0.7,
    envelopes: bool = False,
    whole: bool | Sequence[str] = False,
    faults: bool = True,
) -> Iterator[Piece]:
    """Pieces to so many `countries`, or to those named, by `writers` (default: one for 40, at least 20).

    Each country gets a piece, as far as `count` allows; the rest go to the country of rank r in proportion to r^-skew.
    Without `faults`, every typed country is right and nothing is rescanned. Another seed gives other writers.
    `whole` gives cluttered pieces in colour, of every form or of those named.
    """
    plans = _planned(count, seed, countries, writers, skew, envelopes, whole, faults)
    return parallel_map(_drawn, plans, batch=8 if whole else 64)


def plan_mail(count: int, **options: Any) -> list[Piece]:
    """The pieces that `make_mail` gives for these options, not yet drawn."""
    return _planned(count, **(make_mail.__kwdefaults__ or {}) | options)


def _planned(
    count: int,
    seed: int,
    countries: int | Sequence[str],
    writers: int | None,
    skew: float,
    envelopes: bool,
    whole: bool | Sequence[str],
    faults: bool,
) -> list[Piece]:
    forms = _forms(whole)
    hands = make_writers(count, writers, seed)
    rng = random.Random(seed)
    chosen = _chosen(countries)
    rescans = round(count * RESCANNED) if faults else 0
    originals = count - rescans
    extra = rng.choices(chosen, [(rank + 1) ** -skew for rank in range(len(chosen))], k=max(0, originals - len(chosen)))
    bound_for = rng.sample([*chosen[:originals], *extra], originals)
    places = _apportioned(PLACES, originals, rng, "last line")
    marks = _apportioned(dict.fromkeys(MARKS, MARKED / len(MARKS)), originals, rng)
    planted = _apportioned(FAULTS if faults else {}, originals, rng)
    digits = max(5, len(str(count)))
    ids = [f"m{number:0{digits}}" for number in rng.sample(range(1, count + 1), count)]

    plans = []
    for number, country in enumerate(bound_for):
        form = rng.choices(list(forms), list(forms.values()))[0] if forms else ""
        if form.startswith("old") and isinstance(countries, int):
            country = rng.choice(whole_pieces.OLD_DESTINATIONS)
        hand, address = hands[number % len(hands)], make_address(country, rng, places[number])
        if hand.capitals or hand.cursive:
            address = _in_case(address, hand)
        typed = _typed(country, planted[number], chosen, rng)
        plan = Piece(ids[number], hand, address, rng.getrandbits(31), typed, planted[number], marks[number])
        if form:
            plan = whole_pieces.planned(plan, form, rng)
        elif envelopes:
            sender = make_address(rng.choice(chosen), rng, "last line") if rng.random() < 0.8 else None
            plan = replace(plan, turns=rng.randrange(4), sender=sender)
        plans.append(plan)
    for name, first in zip(ids[originals:], rng.sample(plans, rescans), strict=True):
        plans.append(replace(first, id=name, typed=name_of(first.country), fault="", duplicate_of=first.id))
    return sorted(plans, key=lambda plan: plan.id)


def _forms(whole: bool | Sequence[str]) -> dict[str, float]:
    shares = whole_pieces.SHARES
    if isinstance(whole, bool):
        return shares if whole else {}
    if unknown := [form for form in whole if form not in shares]:
        raise CurateError(f"There is no form {unknown[0]!r}. Choose from: {', '.join(shares)}.")
    return {form: shares[form] for form in whole}


def _drawn(plan: Piece) -> Piece:
    if plan.form:
        return whole_pieces.drawn(plan)
    rng = np.random.default_rng(plan.seed)
    written = write_lines(plan.address.lines, plan.writer, plan.seed)
    if plan.mark:
        add_mark(written[0], plan.mark, line_box(written, plan.address.name_line), rng)
    if plan.turns is not None:
        small = replace(plan.writer, size=plan.writer.size * rng.uniform(0.55, 0.85))
        sender = write_lines(plan.sender.lines, small, plan.seed)[0] if plan.sender else None
        written = on_envelope(written, sender, plan.turns, rng)
    pixels, regions = rescanned(written, rng) if plan.duplicate_of else (scanned(written[0]), written[1])
    return replace(plan, pixels=pixels, regions=regions)


def _chosen(countries: int | Sequence[str]) -> Sequence[str]:
    if isinstance(countries, int):
        if not 0 < countries <= len(destinations()):
            raise CurateError(f"Ask for 1 to {len(destinations())} countries, not {countries}.")
        return destinations()[:countries]
    codes = {typed: resolve(typed).code or "" for typed in [*filter(str.strip, countries)] or [""]}
    if unknown := [typed for typed, code in codes.items() if code not in destinations()]:
        raise CurateError(f"{unknown[0]!r} names no country with towns to write to.")
    return list(dict.fromkeys(codes.values()))


def _apportioned(shares: dict[str, float], count: int, rng: random.Random, otherwise: str = "") -> list[str]:
    """Each kind at its share exactly, so that even a small set shows them all."""
    kinds = [kind for kind, share in shares.items() if kind != otherwise for _ in range(round(share * count))]
    return rng.sample(kinds + [otherwise] * (count - len(kinds)), count)


def _in_case(address: Address, hand: Writer) -> Address:
    """All in capitals for those who print so; and nobody joins up a whole name in capitals."""
    if hand.capitals:
        lines = tuple(writable(line.upper()) for line in address.lines)
        return replace(address, lines=lines, written=writable(address.written.upper()))
    if not address.written.isupper() or len(address.written) <= 3:
        return address
    written = address.written.title()
    return replace(address, written=written, lines=tuple(t.replace(address.written, written) for t in address.lines))


def _typed(country: str, fault: str, among: Sequence[str], rng: random.Random) -> str:
    if fault == "missing":
        return ""
    if fault == "wrong":
        others = [code for code in (among if len(among) > 1 else destinations()) if code != country]
        # A wrong click in a pick list lands near the right name.
        alike = [code for code in others if name_of(code)[0] == name_of(country)[0]]
        country = rng.choice(alike if alike and rng.random() < 0.5 else others)
    name = name_of(country)
    if fault == "typo":
        typos = [name[:at] + name[at + 1] + name[at] + name[at + 2 :] for at in range(1, len(name) - 1)]
        return rng.choice([typo for typo in typos if resolve(typo).code is None] or [name + name[-1]])
    return rng.choices([name, name.upper(), country], [6, 3, 1])[0]
