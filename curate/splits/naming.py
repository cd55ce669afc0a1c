"""Parts as people name them."""

import re
import unicodedata

from curate.core.errors import CurateError

DEFAULT_PARTS = {"train": 70.0, "val": 15.0, "test": 15.0}
MAX_PARTS = 100
USUAL = {
    "training": "train",
    "trn": "train",
    "valid": "val",
    "validation": "val",
    "validate": "val",
    "dev": "val",
    "development": "val",
    "testing": "test",
    "tst": "test",
}


def part_name(typed: str) -> str:
    """In lower case, and the usual parts by their short names, so that `Testing` is guarded as `test` is."""
    name = " ".join(unicodedata.normalize("NFKC", typed).split()).lower().strip(".\0")
    return USUAL.get(name, name)


def fold_number(name: str) -> int | None:
    """3 for `fold3`, `fold_3`, `3` or `3.0`."""
    found = re.fullmatch(r"(?:fold[ _-]?)?(\d{1,6})(?:[.,]0+)?", name)
    return int(found[1]) if found else None


def parse_parts(typed: str) -> dict[str, float]:
    """`train=70,val=15,test=15`, or the sizes alone: `70/15/15`, `80/20`."""
    terms = re.split(r"[\s,;/]+", re.sub(r"\s*[=:]\s*", "=", typed.replace("%", "")).strip(" ,;"))
    if "=" not in "".join(terms) and len(terms) in (2, 3):
        names = ["train", "test"] if len(terms) == 2 else list(DEFAULT_PARTS)
        terms = [f"{name}={size}" for name, size in zip(names, terms, strict=True)]
    try:
        parts = {name: float(size) for name, size in (term.split("=") for term in terms)}
    except ValueError:
        raise CurateError(f"Write the parts as train=70,val=15,test=15, not {typed!r}.") from None
    if len(parts) < len(terms):
        raise CurateError(f"A part is named twice in {typed!r}.")
    return parts
