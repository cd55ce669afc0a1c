"""What a piece shows, in plain words."""

from typing import Any

from curate.countries import codes, name_of
from harness.mail.routing.evidence import Evidence

# In nats: evidence weaker than this is not worth a mention.
TELLING = 1.0
LEGIBLE = 0.85


def line_name(line: int, lines: int) -> str:
    return "last line" if line == lines else f"line {line} of {lines}"


def why_rejected(evidence: Evidence, probability: float) -> str:
    """The first thing that went wrong. `probability` is the likeliest country's, if the block is the right one."""
    found = evidence.found
    if not found:
        return "the features leave the country in doubt" if evidence.features else "the image cannot be decoded"
    if not found["lines"]:
        return "no writing was found" + (" in the drawn block" if found.get("block_given") else "")
    doubt, none = 1 - found["block_confidence"], found.get("no_block", 0)
    if none > 0.5 or doubt > 1 - probability:
        return "no block looks like a destination" if 2 * none > doubt else "another block may be the destination"
    if not (found["name"] or found["places"]):
        return "the address names no place" if found["legibility"] >= LEGIBLE else "the address cannot be read"
    return "the address leaves the country in doubt"


def reason_for(evidence: Evidence, country: str) -> tuple[str, Any]:
    """Such as `last line reads AUSTRIA; 1010 WIEN fits`, and the outline of the strongest part, if there is one."""
    found = evidence.found
    if not found:
        return f"with no image to read, {name_of(country)} is the likeliest", None
    name = found["name"] if evidence.reader == country else None
    place = next((place for place in found["places"] if place["country"] == country), None)
    code = found["code"] if evidence.ratios[2, codes().index(country)] > 0 else None
    parts = []
    if name:
        exact = name["read"].replace(" ", "").lower() == name["word"]
        parts.append(f"{line_name(name['line'], found['lines'])} reads {name['read']}")
        parts[0] += "" if exact and name["read"] == name_of(country).upper() else f" ({name_of(country)})"
    elif found["name"]:
        parts.append(f"the name may be {found['name']['read']}")
    else:
        parts.append("no country name is legible")
    repeats = name and place and name["line"] == place["line"] and name["read"] in place["read"]
    if repeats or evidence.ratios[1, codes().index(country)] < TELLING:
        place = None
    if locality := " ".join(part["read"] for part in (code, place) if part):
        parts.append(f"{locality} fits" + ("" if name else f" {name_of(country)}"))
    elif not name:
        parts.append(f"{name_of(country)} is a guess")
    strongest = name or place or code
    return "; ".join(parts), strongest and strongest["polygon"]
