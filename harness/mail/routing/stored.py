"""The evidence of a store's items, and their feature vectors as a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.records import Record
from curate.formats import whitespace
from curate.parallel import batched
from curate.store import Store
from harness.mail.bayes.features import feature_set, to_vector
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.extraction import evidence_for
from harness.stages.neural import pretrained
from harness.stages.pipeline import Pipeline


@dataclass(frozen=True)
class Vectors:
    count: int
    features: tuple[str, ...]
    left_out: dict[str, int]
    """How many items have no line in the file, by cause."""


def mail_records(records: Iterable[Record]) -> list[Record]:
    """Those with an image or a vector, unless they have another kind of truth instead of a country."""
    return [
        record
        for record in records
        if (record.image or record.vector) and (record.typed_country or "country" in record.fields or not record.fields)
    ]


def evidence_in(store: Store, records: Sequence[Record], pipeline: Pipeline | None = None) -> Iterator[Evidence]:
    """Each record's evidence. By default the pretrained pipeline reads the images."""
    # One linked file that has gone must not stop the rest. Another check reports it.
    pictures = store.pictures((record.image for record in records if record.image), strict=False)
    shown = (next(pictures) if record.image else None for record in records)
    samples = zip(
        _with_regions(store, records), (picture if picture and picture.data else None for picture in shown), strict=True
    )
    return track(evidence_for(samples, pipeline or pretrained("address")), "Reading mail", len(records))


def _with_regions(store: Store, records: Sequence[Record]) -> Iterator[Record]:
    """For their drawn blocks. They are fetched as they are needed, since every glyph comes with them."""
    if "shape" not in store.fields("system"):
        yield from records
        return
    for batch in batched(records, 200):
        regions = {own.id: own.regions for own in store.records(ids=[record.id for record in batch])}
        yield from (replace(record, regions=regions.get(record.id)) for record in batch)


def write_vectors(
    store: Store,
    path: str | Path,
    features: str = "twelve",
    *,
    where: str = "",
    force: bool = False,
    pipeline: Pipeline | None = None,
) -> Vectors:
    """Write a line for each piece: its id, its country and its features. `import` reads the file back."""
    names = feature_set(features)
    if Path(path).is_file() and not force:
        raise CurateError(f"{path} exists. Name another file, or give `force=True`.")
    records = mail_records(store.records(where, regions=False))
    lost: Counter[str] = Counter()
    rows = []
    for record, evidence in zip(records, evidence_in(store, records, pipeline), strict=True):
        # The format tells a vector from the country by its first number.
        if evidence.features.get(names[0]) and (evidence.found or evidence.features.keys() >= set(names)):
            rows.append(replace(record, vector=to_vector(evidence.features, names)))
        else:
            lost["unreadable images, and vectors of other features"] += 1
    if not rows:
        raise CurateError(
            f"No piece here has an image, or a vector with the features `{features}`. Try other `features=`."
        )
    return Vectors(whitespace.write(Path(path), rows, lost), names, dict(lost))
