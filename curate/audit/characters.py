"""Characters that do not belong in a text: look-alikes from another alphabet, and invisible or garbled ones."""

import unicodedata
from collections.abc import Iterator

import regex

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.core.records import lines_of

_TWINS = {
    "Cyrillic": ("АВЕКМНОРСТХУІЈЅаеорсухіјѕ", "ABEKMHOPCTXYIJSaeopcyxijs"),
    "Greek": ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧον", "ABEZHIKMNOPTYXov"),
}
_WORD = regex.compile(r"\p{L}+")
# Joiners, and the marks that steer right-to-left text, are part of the spelling in other scripts.
_INVISIBLE = regex.compile(r"[[\p{Cc}--\s]\u00ad\u200b\u2060\ufeff\ufffd]|(?<=\p{Latin})\p{Cf}", regex.V1)
_MISDECODED = regex.compile("[ÃÂ][\u0080-\u00bfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]|â€.")
_PLAIN = regex.compile(r"[ -~\n]*")


def find(context: AuditContext) -> Iterator[Finding]:
    fields = [name for name in ("text", "label") if name in context.fields]
    if not fields:
        raise NotApplicable("no item has a text or label")
    for item_id, *values in context.rows("id", *fields):
        for name, value in zip(fields, values, strict=True):
            yield from _faults(item_id, "", name, value or "")
    if context.has_regions:
        for record in context.records(regions=True):
            for region, text in lines_of(record.regions or ()):
                yield from _faults(record.id, region.id, "text", text)


def _faults(item_id: str, region: str, field: str, text: str) -> Iterator[Finding]:
    if _PLAIN.fullmatch(text):
        return
    if garbled := _MISDECODED.search(text):
        reason = f"{garbled[0]!r} is what UTF-8 looks like when it is read as another encoding"
        yield Finding(item_id, "stray", 0.95, reason, field, text, _MISDECODED.sub(_decoded_again, text), region)
    elif stray := _INVISIBLE.search(text):
        # A replacement character stands for a letter that was lost, which only the image can give back.
        cleaned = "" if "\ufffd" in text else _INVISIBLE.sub("", text)
        yield Finding(item_id, "stray", 0.95, f"it holds {_named(stray[0])}", field, text, cleaned, region)
    elif (mended := _WORD.sub(_in_one_alphabet, text)) != text:
        odd = next(old for old, new in zip(text, mended, strict=True) if old != new)
        reason = f"{_named(odd)} is mixed with letters of another alphabet"
        yield Finding(item_id, "lookalike", 0.95, reason, field, text, mended, region)


def _decoded_again(garbled: regex.Match[str]) -> str:
    try:
        return garbled[0].encode("cp1252").decode()
    except UnicodeError:
        return garbled[0]


def _in_one_alphabet(match: regex.Match[str]) -> str:
    word = match[0]
    latin = regex.findall(r"\p{Latin}", word)
    for script, (theirs, ours) in _TWINS.items():
        if latin and (foreign := regex.findall(rf"\p{{{script}}}", word)):
            can_be_latin, can_be_foreign = set(foreign) <= set(theirs), set(latin) <= set(ours)
            if can_be_latin and (not can_be_foreign or len(latin) >= len(foreign)):
                return word.translate(str.maketrans(theirs, ours))
            # Greek letters serve as symbols beside Latin ones, as in ΔT and MΩ.
            if can_be_foreign and (script != "Greek" or len(foreign) > len(latin)):
                return word.translate(str.maketrans(ours, theirs))
    return word


def _named(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'CONTROL')}"
