"""Marks on a model's readings that say what it was trained on, so that they cannot be scored on the same."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from curate.parallel import batched

TRAINED_ON = "trained_on"
"""The column, and the entry in a reading's stages, that holds the marks."""
PICTURE = "this-picture"
# A spreadsheet's cell holds 32,767 characters.
MARKS_PER_READING = 2000


def marks_for(footprint: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """For each reading in turn: the model's mark, and in the first ones those of its writers and other groups."""
    model = [model_mark(footprint)]
    groups = {kind: values for kind, values in footprint.items() if kind not in ("id", "image", "document")}
    marks = {mark for kind, values in groups.items() for own in group_marks(kind, values).values() for mark in own}
    yield from ([*model, *batch] for batch in batched(sorted(marks), MARKS_PER_READING))
    while True:
        yield model


def model_mark(footprint: Mapping[str, list[str]]) -> str:
    """The same for any copy of a model, and after a purge."""
    return "model-" + _digest(" ".join(sorted(footprint.get("image", ()))))


def group_marks(kind: str, values: Iterable[str | None]) -> dict[str, set[str]]:
    """Each value's marks: one for every name that it holds, in whatever spelling. They are hashes, not names."""
    from curate.splits.spellings import Names, plain

    names, given = Names({}, kind), set(filter(None, values))
    names.learn(given)
    return {
        value: {_digest(f"{kind} {key}") for key in map(plain, [value, *names.within(value)]) if key} for value in given
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
