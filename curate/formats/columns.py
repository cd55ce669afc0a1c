"""What a table's columns mean."""

import re
from collections.abc import Mapping, Sequence

from curate.core.errors import CurateError
from curate.formats.inputs import Malformed

GROUPS = ("writer", "source", "document")
STAMP = "curate_version"
TYPED_COUNTRY = "country_as_typed"
FOUND_AT = "image_found_at"
IMAGE_PAGE = "image_page"
REGION_TEXT = "region_text"
PART = "part"
GROUP_PREFIX = "group:"
EXTRA_PREFIX = "extra:"

USUAL_NAMES = {
    "id": "item item_id image_id img_id piece piece_id mail_id mailpiece mailpiece_id sample_id scan_id identifier",
    "file": "file_name file_path path image image_name image_file image_filename image_path img img_name img_path scan",
    "country": "destination destination_country dest country_name country_code land pays país",
    "label": "class class_name class_label category digit",
    "text": "transcription transcript ground_truth gt gt_text truth",
    "writer": "writer_id writer_name author author_id scribe scribe_id hand",
    "source": "source_id",
    "document": "document_id",
    "region": "region_id",
    "parent": "parent_id",
    "vector": "",
    STAMP: "",
    TYPED_COUNTRY: "",
    FOUND_AT: "",
    IMAGE_PAGE: "",
    REGION_TEXT: "",
}
_REMARK = re.compile(r"note|comment|remark|reason|feedback|notiz|kommentar|bemerkung|translation", re.IGNORECASE)


def simplified(name: str) -> str:
    """`Writer ID`, `writer_id` and `writerId` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


_ROLES = {simplified(name): role for role, names in USUAL_NAMES.items() for name in [role, *names.split()]}


def role_of(name: str) -> str | None:
    return _ROLES.get(simplified(name))


def transcription_among(names: Sequence[str], mapped: Mapping[str, str]) -> str:
    """Which of an annotation tool's text fields holds the transcription; empty if none does."""
    if chosen := next((name for meaning, name in mapped.items() if role_of(meaning) == "text"), ""):
        return chosen
    if "transcription" in names:
        return "transcription"
    likely = [name for name in names if role_of(name) == "text"]
    likely = likely or [name for name in names if not role_of(name) and not _REMARK.search(name)]
    if len(likely) > 1:
        raise Malformed(
            f"{' and '.join(map(repr, likely))} could each be the transcription. "
            f"Choose one, as in `columns={{'text': {likely[0]!r}}}`"
        )
    return likely[0] if likely else ""


def group_heading(kind: str) -> str:
    """The heading under which a group comes back as a group."""
    return kind if kind in GROUPS else GROUP_PREFIX + kind


def extra_heading(name: str) -> str:
    """The heading under which a kept column comes back uninterpreted."""
    return (
        EXTRA_PREFIX + name if role_of(name) or name == PART or name.startswith((GROUP_PREFIX, EXTRA_PREFIX)) else name
    )


def assign(header: Sequence[str], mapped: Mapping[str, str], where: str) -> dict[str, int]:
    """The column of each role, then of each `group:KIND` and `extra:NAME`. Every column is given out.

    `mapped` gives headings, or column numbers from 1, by what they hold; it overrides the usual names.
    """
    found: dict[str, int] = {}
    for meaning, heading in mapped.items():
        if _position(header, heading) is None and role_of(heading):
            meaning, heading = heading, meaning
        position = _position(header, heading)
        if position is None:
            raise CurateError(f"{where}: no column is called {heading!r}. The columns are: {', '.join(header)}.")
        found[_meaning(meaning)] = position

    claims: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        if position not in found.values():
            claims.setdefault(_meaning(heading), []).append(position)
    for meaning, positions in claims.items():
        if meaning not in found:
            exact = [position for position in positions if simplified(header[position]) == simplified(meaning)]
            if len(exact or positions) > 1 and not meaning.startswith(EXTRA_PREFIX):
                candidates = " and ".join(f"{position + 1} ({header[position]})" for position in exact or positions)
                raise CurateError(
                    f"{where}: columns {candidates} could each be the {meaning}. "
                    f"Choose one, as in `columns={{{meaning!r}: '{positions[0] + 1}'}}`."
                )
            found[meaning] = (exact or positions)[0]
    for position, heading in enumerate(header):
        if position not in found.values():
            taken = EXTRA_PREFIX + heading in found or simplified(heading) in found
            found[f"{EXTRA_PREFIX}{heading}_{position + 1}" if taken else EXTRA_PREFIX + heading] = position
    return found


def _meaning(name: str) -> str:
    for prefix in (GROUP_PREFIX, EXTRA_PREFIX):
        if name.casefold().startswith(prefix) and (rest := name[len(prefix) :].strip()):
            return rest if prefix == GROUP_PREFIX and rest in GROUPS else prefix + rest
    return role_of(name) or EXTRA_PREFIX + name


def _position(header: Sequence[str], heading: str) -> int | None:
    if heading in header:
        return header.index(heading)
    names = [simplified(name) for name in header]
    if simplified(heading) in names:
        return names.index(simplified(heading))
    return int(heading) - 1 if heading.isdecimal() and 0 < int(heading) <= len(header) else None
