"""Postal codes and the layout of addresses, from Google's address metadata and GeoNames."""

import random
import re
import string
from dataclasses import dataclass
from functools import cache

from curate.countries.names import codes
from curate.countries.tables import kept


@dataclass(frozen=True, slots=True)
class PostalFormat:
    pattern: str
    """A regular expression for a whole code in capitals. Empty where the country has no codes."""
    examples: tuple[str, ...]
    layout: tuple[str, ...]
    """The lines below the street, as templates over `{code}`, `{city}` and `{state}`."""
    prefix: str
    """What may stand before the code on international mail, such as `CH-`."""

    def fits(self, code: str) -> bool:
        """Whether this is a code of the country, with or without its spaces, hyphens and prefix."""
        return bool(self.pattern and _unspaced(self.pattern, self.prefix).fullmatch(re.sub(r"\W", "", code.upper())))

    @property
    def shapes(self) -> tuple[str, ...]:
        """Such as `ddddd` or `ddddtt`."""
        return tuple(dict.fromkeys(map(shape_of, self.examples)))

    def sample(self, rng: random.Random) -> str:
        """An invented code that fits, or nothing where the country has none."""
        if not self.examples:
            return ""
        code = rng.choice(self.examples)
        for at, character in enumerate(code):
            if character.isalnum():
                other = rng.choice(string.digits if character.isdigit() else string.ascii_uppercase)
                changed = code[:at] + other + code[at + 1 :]
                code = changed if re.fullmatch(self.pattern, changed) else code
        return code


def shape_of(code: str) -> str:
    """`d` for each digit and `t` for each letter: `1234 AB` is `ddddtt`."""
    return "".join("d" if character.isdigit() else "t" for character in code if character.isalnum())


def postal_format(country: str) -> PostalFormat:
    return _formats()[country]


@cache
def _unspaced(pattern: str, prefix: str) -> re.Pattern[str]:
    # Separators outside a character class, and classes of nothing else, become optional.
    loose = re.sub(r"(\[[ \\-]+\]|\\?[ -](?![^\[]*\]))\??", "", pattern)
    return re.compile(f"(?:{prefix.strip('- ')})?(?:{loose})")


@cache
def _formats() -> dict[str, PostalFormat]:
    return {
        country: PostalFormat(pattern, tuple(examples), tuple(layout), prefix)
        for country, (pattern, examples, layout, prefix) in kept("postal", _gather).items()
    }


def _gather() -> dict[str, tuple[str, list[str], list[str], str]]:
    from i18naddress import load_validation_data

    formats = {}
    for country in codes():
        rules = load_validation_data(country.lower())[country]
        template = rules.get("lfmt") or rules.get("fmt") or "%C"
        for mark, name in (("%Z", "{code}"), ("%C", "{city}"), ("%S", "{state}")):
            template = template.replace(mark, name)
        lines = (re.sub(r"%[A-Z]", "", line).strip(" ,-") for line in template.split("%n") if "{" in line)
        examples = [example for example in rules.get("zipex", "").split(",") if example]
        formats[country] = (rules.get("zip", ""), examples, list(lines), rules.get("postprefix", ""))
    return formats
