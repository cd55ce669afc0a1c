"""What only the user can say about a data set, and its spellings for Hugging Face and HTR-United."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from curate.core.errors import CurateError

WRITING = ("only-manuscript", "mainly-manuscript", "evenly-mixed", "mainly-typed", "only-typed")
FORMATS = {
    "alto": "Alto-XML",
    "page": "Page-XML",
    "pairs": "Image-Text-Pairs",
    "parquet": "Binary (Parquet, Arrow, ...)",
}
"""HTR-United's names."""

_CREATIVE_COMMONS = re.compile(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-([1-4]\.[05])")
_ON_THE_HUB = (
    "cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 "
    "cc-by-nd-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc0-1.0 apache-2.0 "
    "mit bsd-2-clause bsd-3-clause gpl-3.0 odbl odc-by pddl etalab-2.0 cdla-permissive-2.0 cdla-sharing-1.0"
)


@dataclass(frozen=True)
class Publication:
    """What only the user can say about a data set. Nothing that is left empty is guessed."""

    title: str = ""
    description: str = ""
    license: str = ""
    license_url: str = ""
    citation: str = ""
    url: str = ""
    authors: Sequence[str] = ()
    """Each as `Surname, Given names`, or an institution's name."""
    languages: Sequence[str] = ()
    """ISO 639 codes, of two or three letters."""
    years: str = ""
    """When the sources were written: `1914` or `1898-1918`."""
    writing: str = ""
    """One of `WRITING`."""
    software: str = ""
    guidelines: str = ""
    published_as: str = ""
    """One of `FORMATS`. By default, PAGE or ALTO if that was imported, and else pairs."""

    def __post_init__(self) -> None:
        for name in ("authors", "languages"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, (given,) if given else ())
        for name, choices in (("writing", WRITING), ("published_as", FORMATS)):
            if getattr(self, name) not in ("", *choices):
                raise CurateError(f"`{name}=` is one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name in ("url", "license_url"):
            if not re.fullmatch(r"(https?://[^\s<>]+)?", getattr(self, name)):
                raise CurateError(f"`{name}=` is an address that starts with https://, not {getattr(self, name)!r}.")
        self.period()
        self.language_codes()

    def period(self) -> tuple[str, str] | None:
        if not self.years:
            return None
        found = re.fullmatch(r"\s*(-?[0-9]{1,4})\s*(?:[-–/]\s*(-?[0-9]{1,4})\s*)?", self.years)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise CurateError(f"`years=` is one year or two in order, such as 1898-1918, not {self.years!r}.")
        return found[1], found[2] or found[1]

    def language_codes(self) -> list[tuple[str, str]]:
        """Each language's shortest code, and its code of three letters."""
        codes = []
        for typed in (code for given in self.languages for code in re.split(r"[,;\s]+", given) if code):
            from langcodes import Language

            try:
                if not (language := Language.get(typed)).is_valid() or not language.language:
                    raise LookupError
                codes.append((language.language, language.to_alpha3()))
            except (LookupError, ValueError):
                raise CurateError(f"{typed!r} is not an ISO 639 language code, such as fr, fra or grc.") from None
        return list(dict.fromkeys(codes))

    def license_slug(self) -> str:
        """`cc-by-4.0` of `CC BY 4.0`."""
        slug = re.sub(r"[^a-z0-9.]+", "-", self.license.lower()).strip("-.")
        return "cc0-1.0" if slug in ("cc0", "cc-0") else slug

    def license_on_the_hub(self) -> str:
        return self.license_slug() if self.license_slug() in _ON_THE_HUB.split() else "other"

    def license_address(self) -> str:
        if self.license_url:
            return self.license_url
        if found := _CREATIVE_COMMONS.fullmatch(self.license_slug()):
            return f"https://creativecommons.org/licenses/{found[1]}/{found[2]}/"
        return "https://creativecommons.org/publicdomain/zero/1.0/" if self.license_slug() == "cc0-1.0" else ""
