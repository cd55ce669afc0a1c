"""Reading through the cache, so that an interrupted job goes on from where it was."""

from collections.abc import Iterable, Iterator
from functools import partial

from curate.cache import Arrays, cached_map, pack_json, unpack_json
from curate.core.cache_keys import identity_of
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from harness.models.model import Model
from harness.stages.encoding import reading_from_json, reading_to_json
from harness.stages.protocols import Reader, Reading

BATCHES = {"character": 64, "line": 16, "address": 4}
Attempt = Reading | str
"""A reading, or why the picture could not be decoded."""


def attempts(model: Reader, pictures: Iterable[Picture]) -> Iterator[Attempt]:
    """One for each picture, in order."""
    if name := cache_name(model):
        return map(_unpacked, cached_map(name, partial(_packed, model), pictures, batch=batch_for(model)))
    return parallel_map(partial(attempt, model), pictures, batch=batch_for(model))


def attempt(model: Reader, picture: Picture) -> Attempt:
    try:
        image = picture.gray()
    except UnreadableImage as error:
        return str(error)
    return model.read(image)


def batch_for(model: Reader) -> int:
    return BATCHES.get(model.kind, 1) if isinstance(model, Model) else 2


def cache_name(model: Reader) -> str | None:
    """All that shapes a reading besides its picture; None where that is unknown, or not worth a look-up."""
    if isinstance(model, Model) and not model.reads_text:
        return None
    return identity_of(attempt, model)


def _packed(model: Reader, picture: Picture) -> Arrays:
    found = attempt(model, picture)
    return {"reading": pack_json(found if isinstance(found, str) else reading_to_json(found))}


def _unpacked(arrays: Arrays) -> Attempt:
    found = unpack_json(arrays["reading"])
    return found if isinstance(found, str) else reading_from_json(found)
