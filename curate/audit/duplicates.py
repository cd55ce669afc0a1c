"""The same piece stored twice, and whether the two copies are labelled alike."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.core.records import Record, text_of
from curate.core.text import Normalization
from curate.duplicates import duplicate_pairs, find_duplicates


def find(context: AuditContext) -> Iterator[Finding]:
    """One finding a pair. Where the copies disagree, `field` says in what, and `given` is this item's value."""
    store = context.store
    if not store.tally("image"):
        raise NotApplicable("no item has an image")
    find_duplicates(store)
    pairs = duplicate_pairs(store)
    ids = sorted({item for pair in pairs for item in (pair.first, pair.second)})
    records = {record.id: record for record in store.records(ids=ids, at=context.version)}
    normalize = store.normalization()
    for pair in pairs:
        if pair.first not in records or pair.second not in records:
            continue
        ours, theirs = (_values(records[item], normalize) for item in (pair.first, pair.second))
        clashes = {name: [value, theirs[name]] for name, value in ours.items() if theirs.get(name, value) != value}
        if pair.decided_by and not clashes:
            continue
        reason = f"The same piece as {pair.second} ({pair.how})"
        reason += "".join(
            f", but its {name} is {_short(a)} here and {_short(b)} there" for name, (a, b) in clashes.items()
        )
        field = next(iter(clashes), "")
        # The other copy's value is no suggestion: nothing here says which of the two is right.
        yield Finding(
            pair.first,
            "duplicate",
            pair.score,
            reason + ".",
            field=field,
            given=ours.get(field, ""),
            related=pair.second,
            evidence={"disagree": clashes} if clashes else {},
        )


def _values(record: Record, normalize: Normalization) -> dict[str, str]:
    text = text_of(record)
    values = record.fields | ({} if text is None else {"text": normalize(text)})
    return values | {kind: value for kind, value in record.groups.items() if kind == "writer"}


def _short(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:57] + "...")
