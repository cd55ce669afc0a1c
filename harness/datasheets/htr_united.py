"""A datasheet as an entry of the HTR-United catalogue."""

from typing import Any

import yaml

from harness.datasheets.facts import Facts
from harness.datasheets.publication import FORMATS, Publication

SCHEMA = "https://htr-united.github.io/schema/2026-11-30/schema.json"
REQUIRED = ("title", "description", "url", "languages", "years", "writing", "license", "software")
"""What the schema requires, and only the user can say."""


def lacking(stated: Publication) -> list[str]:
    return [name for name in REQUIRED if not getattr(stated, name)]


def to_yaml(sheet: Facts) -> str:
    """What was not stated is left out, and never guessed."""
    stated, counts = sheet.publication, sheet.counts
    period, names = stated.period(), [author.partition(",") for author in stated.authors]
    volume = {"images": "images", "pages": "pages", "regions": "blocks", "lines": "lines", "characters": "characters"}
    conventions = [f"Texts are compared as {sheet.declared_conventions}."]
    if sheet.inferred_conventions:
        conventions.append(f"Inferred from the texts: {'; '.join(sheet.inferred_conventions)}.")
    entry = {
        "schema": SCHEMA,
        "title": stated.title,
        "url": stated.url,
        "authors": [_filled({"name": given.strip(), "surname": surname.strip()}) for surname, _, given in names],
        "description": stated.description,
        "language": [long for _, long in stated.language_codes()],
        "production-software": stated.software,
        "script": [{"iso": code} for code in sheet.scripts or ["Zyyy"]],
        "script-type": stated.writing,
        "time": period and {"notBefore": period[0], "notAfter": period[1]},
        "hands": _hands(sheet),
        "license": _filled({"name": stated.license, "url": stated.license_address()}),
        "format": FORMATS[sheet.format],
        "volume": [
            {"metric": metric, "count": counts.get(name, 0)}
            for metric, name in volume.items()
            if name in counts or metric == "images"
        ],
        "sources": [{"reference": stated.citation.strip()}] * bool(stated.citation),
        "transcription-guidelines": "\n".join(filter(None, [stated.guidelines.strip(), *conventions])),
        "characters": {"mode": "NFC", "members": [one for one in sheet.alphabet if not one.isspace()]},
    }
    return yaml.safe_dump(_filled(entry), allow_unicode=True, sort_keys=False, width=116)


def _filled(entry: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if value}


def _hands(sheet: Facts) -> dict[str, str]:
    writers = sheet.groups.get("writer")
    if not (writers and writers.count):
        return {"count": "unknown", "precision": "estimated"}
    count = "1" if writers.count == 1 else "less-than-11" if writers.count < 11 else "more-than-10"
    return {"count": count, "precision": "estimated" if writers.lacking else "exact"}
