"""A datasheet as Markdown, under the header that the Hugging Face hub reads."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import yaml

from curate.splits.grouping import STYLE
from harness.datasheets.facts import Corrections, Facts, SplitFacts, Spread
from harness.evaluation.reporting.markdown import code_span, escaped

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
_NOUNS = {"text": "Texts", "country": "Countries", "label": "Labels", "shape": "Outlines"}
_NOT_STATED = "Not stated."


def to_markdown(sheet: Facts) -> str:
    header = yaml.safe_dump(_header(sheet), allow_unicode=True, sort_keys=False)
    sections = (_about, _contents, _hands, _classes, _alphabet, _conventions, _splits, _quality, _terms)
    body = "\n\n".join(block for section in sections for block in section(sheet))
    return f"---\n{header}---\n\n" + re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", body) + "\n"


def _header(sheet: Facts) -> dict[str, Any]:
    stated = sheet.publication
    licence = {"license": stated.license and stated.license_on_the_hub()}
    if licence["license"] == "other":
        licence |= {"license_name": stated.license_slug() or "other", "license_link": stated.license_address()}
    tasks = {"image-to-text": sheet.alphabet, "image-classification": sheet.classes}
    header = {
        "pretty_name": stated.title,
        **licence,
        "language": [short for short, _ in stated.language_codes()],
        "task_categories": [task for task, held in tasks.items() if held],
        "tags": ["ocr", *["htr", "handwriting"] * ("manuscript" in stated.writing or "mixed" in stated.writing)],
        "size_categories": [_SIZES[min(max(len(str(sheet.counts["items"])) - 3, 0), len(_SIZES) - 1)]],
    }
    return {name: value for name, value in header.items() if value}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    lines = [header, [":--"] * left + ["--:"] * (len(header) - left), *rows]
    return "\n".join(f"| {' | '.join(f'{c:,}' if isinstance(c, int) else str(c) for c in line)} |" for line in lines)


def _paragraphs(text: str) -> list[str]:
    return [escaped(paragraph) for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def _about(sheet: Facts) -> Iterator[str]:
    stated, period = sheet.publication, sheet.publication.period()
    yield f"# {escaped(stated.title) or 'Datasheet'}"
    yield from _paragraphs(stated.description)
    facts = {
        "By": escaped("; ".join(stated.authors)),
        "Published at": stated.url and f"<{stated.url}>",
        "Written in": period and " to ".join(dict.fromkeys(period)),
        "Languages": ", ".join(long for _, long in stated.language_codes()),
        "Scripts": ", ".join(sheet.scripts),
        "Writing": stated.writing.replace("-", " "),
        "Transcribed with": escaped(stated.software),
    }
    if listed := [f"- {name}: {value}" for name, value in facts.items() if value]:
        yield "\n".join(listed)


def _contents(sheet: Facts) -> Iterator[str]:
    yield "## Contents"
    names = {"pages": "Items with regions", "blocks": "Text blocks", "characters": "Characters, with spaces"}
    yield _table(["", "Count"], ((names.get(name, name.capitalize()), n) for name, n in sheet.counts.items()))
    yield f"This is version {sheet.version} of the truth, without excluded items or augmented copies."


def _spreads(spreads: dict[str, Spread]) -> str:
    rows = ((escaped(name), s.count, s.fewest, f"{s.median:,.0f}", s.most, s.lacking) for name, s in spreads.items())
    return _table(["", "Distinct", "Fewest items", "Median", "Most", "Items with none"], rows)


def _hands(sheet: Facts) -> Iterator[str]:
    yield "## Hands"
    writers = sheet.groups.get("writer")
    yield (
        f"Writers recorded: {writers.count:,}." if writers else "No writers are recorded, so the hands are not counted."
    )
    if sheet.groups:
        yield _spreads(sheet.groups)


def _classes(sheet: Facts) -> Iterator[str]:
    if sheet.classes:
        yield "## Classes"
        yield _spreads(sheet.classes)
    for name, counts in sheet.class_counts.items():
        yield f"{_NOUNS[name]}: " + ", ".join(f"{code_span(value)} {count:,}" for value, count in counts.items()) + "."


def _alphabet(sheet: Facts) -> Iterator[str]:
    if not sheet.alphabet:
        return
    yield "## Alphabet"
    form = "partly composed and partly not" if sheet.unicode_form == "None" else f"in Unicode {sheet.unicode_form}"
    yield f"{len(sheet.alphabet):,} characters; a letter with its accents is one. The texts are stored {form}."
    total = sum(sheet.alphabet.values())
    rows = (
        (_shown(one), " ".join(f"U+{ord(point):04X}" for point in one), count, f"{count / total:.3%}")
        for one, count in sheet.alphabet.items()
    )
    yield _table(["Character", "Code points", "Count", "Share"], rows, left=2)


def _shown(character: str) -> str:
    if character.isprintable() and not character.isspace():
        return code_span("◌" * unicodedata.category(character[0]).startswith("M") + character)
    return unicodedata.name(character[0], "unnamed").lower()


def _conventions(sheet: Facts) -> Iterator[str]:
    if not (sheet.alphabet or sheet.publication.guidelines):
        return
    yield "## Transcription conventions"
    yield from _paragraphs(sheet.publication.guidelines)
    yield f"Texts are compared as {escaped(sheet.declared_conventions)}."
    if sheet.inferred_conventions:
        yield "These conventions were inferred from the texts:"
        yield "\n".join(f"- {escaped(convention)}" for convention in sheet.inferred_conventions)


def _splits(sheet: Facts) -> Iterator[str]:
    yield "## Splits"
    if not sheet.splits:
        yield "There is no split."
    for split in sheet.splits:
        yield f"### {escaped(split.name)}"
        kinds = list(split.parts[0].groups)
        rows = ((escaped(p.name), p.items, f"{p.share:.1%}", *(p.groups[kind] for kind in kinds)) for p in split.parts)
        yield _table(["Part", "Items", "Share", *(f"{escaped(kind.capitalize())}s" for kind in kinds)], rows)
        yield " ".join(_guards(split))
        if split.unguarded:
            yield "It does not guard against:"
            yield "\n".join(f"- {escaped(risk)}" for risk in split.unguarded)


def _guards(split: SplitFacts) -> Iterator[str]:
    recorded = [kind for kind in split.by if kind != STYLE or split.exposure is None]
    kept_whole = ", ".join(escaped(kind) for kind in dict.fromkeys([*recorded, "document"]))
    if split.leaks:
        yield f"**This split leaks.** Cases of one {kept_whole} or duplicated scan in several parts: {split.leaks:,}."
    else:
        yield f"No {kept_whole} or duplicated scan that was found is in more than one part."
    if split.exposure is not None:
        yield (
            "Writers were guessed from the style of the handwriting, so some may be in several parts. By an estimate "
            f"from the images, a held-out item's writer has {split.exposure:.0%} of their items in training."
        )
    if split.by_time:
        yield "The oldest items train, and the newest test."
    if split.stratified_by:
        yield f"It is stratified by {escaped(split.stratified_by)}."
    if split.left_out:
        yield f"Items in no part: {split.left_out:,}."


def _corrected(corrections: Corrections) -> Iterator[str]:
    yield f"## Corrections since {escaped(corrections.since) or 'import'}"
    names = [name for name in _NOUNS if name in corrections.changed or name in corrections.filled_in]
    rows = [(_NOUNS[name], corrections.changed.get(name, 0), corrections.filled_in.get(name, 0)) for name in names]
    yield _table(["", "Changed", "Added"], rows) if rows else "No value has been corrected."
    more = {
        "Characters inserted, deleted or replaced in the changed texts": corrections.character_edits,
        "Items added": corrections.items_added,
        "Items removed": corrections.items_removed,
    }
    if said := [f"{what}: {count:,}." for what, count in more.items() if count]:
        yield " ".join(said)


def _quality(sheet: Facts) -> Iterator[str]:
    yield from _corrected(sheet.corrections)
    if sheet.written_by_models:
        yield f"Values that a model wrote, and that no person has reviewed: {sheet.written_by_models:,}."
    yield "## Estimated remaining error"
    for estimate in sheet.error_estimates:
        yield f"{escaped(str(estimate))} The sample was compared with version {estimate.version} of the truth."
    if not sheet.error_estimates:
        yield "Not estimated: no random sample of the truth has been checked."
    if sheet.open_findings:
        kinds = ", ".join(f"{count:,} {escaped(kind)}" for kind, count in sheet.open_findings.items())
        yield f"An automatic audit's findings that are still open: {kinds}. Not every finding is a fault."


def _terms(sheet: Facts) -> Iterator[str]:
    stated = sheet.publication
    yield "## Licence"
    address = stated.license_address()
    yield ": ".join(filter(None, [escaped(stated.license), address and f"<{address}>"])) or _NOT_STATED
    yield "## Citation"
    citation = "\n".join(stated.citation.strip().splitlines())
    fence = "`" * (1 + max([2, *map(len, re.findall("`+", citation))]))
    yield f"{fence}{'bibtex' if citation[:1] == '@' else 'text'}\n{citation}\n{fence}" if citation else _NOT_STATED
