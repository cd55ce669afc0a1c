"""Reducing a name to what tells it from other names."""

import unicodedata

# Letters that Unicode does not decompose, as people type them without the key.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ħ": "h", "ə": "e", "&": "and"}
    | dict.fromkeys("ʻʼʿ", "")
)


def fold(text: str) -> str:
    """Letters and digits alone, in lower case and without accents: `Côte d'Ivoire` is `cotedivoire`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)))


def is_latin(text: str) -> bool:
    return fold(text).isascii()
