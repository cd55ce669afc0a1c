"""Drawing a random sample of the truth for people to check, and counting the errors that they found in it."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from curate.core.errors import BadRows, CurateError, Problem
from curate.core.records import TRUTH_FIELDS, lines_of
from curate.store import Store
from curate.store.answers import list_answers
from curate.store.changes import country_fact
from curate.store.history import items_written, log
from curate.truth.batches import CHECKED, mark_batches, next_number
from curate.truth.corrections import wanted_in
from curate.truth.error_estimates import ErrorEstimate, estimate_error, keep_estimate

Values = dict[tuple[str, str], str]
"""One field's values, by item and region."""
_SETTING = "check_batches"


@dataclass(frozen=True)
class Sample:
    field: str
    places: list[tuple[str, str]]
    """Each item and region to check, with the items in random order."""
    batch: str

    @property
    def filter(self) -> str:
        return f"{CHECKED}={self.batch}"


def draw_sample(store: Store, count: int, *, field: str | None = None, seed: int = 0) -> Sample:
    """`count` items at random from those that have the field: by default the commonest. `keep_sample` marks them."""
    held = {name: _values(store, name, store.version()) for name in ([field] if field else store.fields("truth"))}
    if (field and field not in TRUTH_FIELDS) or not any(held.values()):
        raise CurateError(f"No item has {f'a {field}' if field else 'any truth'} to check.")
    field = max(held, key=lambda name: len(held[name]))
    places: dict[str, list[tuple[str, str]]] = {}
    for place in held[field]:
        places.setdefault(place[0], []).append(place)
    number = next_number(store, CHECKED)
    items = random.Random(f"{seed} {number}").sample(sorted(places), min(count, len(places)))
    return Sample(field, [place for item in items for place in places[item]], str(number))


def keep_sample(store: Store, sample: Sample, *, who: str | None = None) -> int | None:
    change = mark_batches(store, CHECKED, {item: sample.batch for item, _ in sample.places}, who)
    store.set_setting(_SETTING, store.setting(_SETTING, {}) | {sample.batch: [change, sample.field]})
    return change


def estimate(
    store: Store,
    path: str | Path | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> list[ErrorEstimate]:
    """Estimate each field's remaining error from a random sample, and save the estimates.

    `path` is a table of `id` and the checked values, in which an empty cell was not checked. It may have been applied
    already. With none, the sample is the latest that `pick` drew for checking, as people have answered it since.
    """
    number = next_number(store, CHECKED) - 1
    version, field = store.setting(_SETTING, {}).get(str(number), (0, ""))
    drawn = {item for (item,) in store.rows(["id"], f"{CHECKED}={number}", excluded=True)} if field else set()
    if path is not None:
        checked = _in_table(store, path, columns, encoding, sheet)
        items = {item for values in checked.values() for item, _ in values}
        version = version if items <= drawn else _before_the_check(store, items, checked)
    elif drawn:
        checked = {field: _answered(store, field, drawn, version, f"{CHECKED}={number}")}
    else:
        raise CurateError("Name a table of checked values, or draw a sample with `curate pick` and `check=200` first.")

    estimates = []
    for field, found in checked.items():
        stored = _values(store, field, version)
        plain = store.normalization() if field == "text" else str
        sizes = Counter(item for item, region in found if (item, region) in stored)
        errors = Counter(at[0] for at, value in found.items() if at in stored and plain(value) != plain(stored[at]))
        if sizes:
            counts = [errors[item] for item in sizes], list(sizes.values())
            estimates.append(estimate_error(*counts, len(stored), field=field, version=version))
            keep_estimate(store, estimates[-1])
    if not estimates:
        raise CurateError(f"{path} gives no checked value for a country, label or text that the store had.")
    return estimates


def _values(store: Store, field: str, version: int, ids: Iterable[str] | None = None) -> Values:
    """A page's text is checked line by line."""
    if field != "text" or "shape" not in store.fields("system"):
        return {
            (item, ""): value for item, value in store.rows(["id", field], ids=ids, at=version) if value is not None
        }
    values: Values = {}
    for record in store.records(ids=ids, at=version):
        lines = {(record.id, region.id): text for region, text in lines_of(record.regions or ())}
        values |= lines or ({(record.id, ""): record.fields["text"]} if "text" in record.fields else {})
    return values


def _in_table(
    store: Store, path: str | Path, columns: Mapping[str, str] | None, encoding: str | None, sheet: str | None
) -> dict[str, Values]:
    problems: list[Problem] = []
    checked: dict[str, Values] = {}
    is_item, aliases = store.item_test(), store.setting("aliases", {})
    for row in wanted_in(store, path, columns, encoding, sheet, problems, {}, {}):
        if row.given is not None:
            raise CurateError(
                f"{path} lists findings, which are not a random sample. `curate pick` with `check=` draws one."
            )
        if row.field not in TRUTH_FIELDS:
            continue
        value = country_fact(row.value, aliases).value if row.field == "country" else row.value
        if not is_item(row.id):
            problems.append(Problem(row.where, f"there is no item {row.id!r} in the store"))
        elif value is None:
            problems.append(Problem(row.where, f"{row.value!r} does not identify a single country"))
        elif checked.setdefault(row.field, {}).setdefault((row.id, row.region), value) != value:
            problems.append(Problem(row.where, f"an earlier row gives {row.id} another {row.field}"))
    if problems:
        raise BadRows(problems, "Nothing was estimated.")
    return checked


def _before_the_check(store: Store, items: set[str], fields: Collection[str]) -> int:
    """The version before the latest corrections that touch these items alone, which are the check's own."""
    version = store.version()
    for change in log(store):
        written = items_written(store, [change.number]).get(change.number, ())
        if change.source == "file" or not items.issuperset(written):
            break
        # A consensus or a model that first gave them their values is what was checked.
        if change.source != "person" and not any(_values(store, field, change.number - 1, items) for field in fields):
            break
        version = change.number - 1
    return version


def _answered(store: Store, field: str, items: set[str], version: int, name: str) -> Values:
    """Each value's latest answer since the sample was drawn, or else its correction."""
    before = _values(store, field, version, items)
    found = {
        at: value for at, value in _values(store, field, store.version(), items).items() if before.get(at) != value
    }
    for answer in sorted(list_answers(store, ids=items, excluded=True), key=lambda answer: answer.change):
        if answer.field == field and answer.change > version:
            found[answer.id, answer.region] = answer.value
    # A page is checked once a person has confirmed any of it. An item that was excluded has no truth left to count.
    present, looked = {item for (item,) in store.rows(["id"], ids=items)}, {item for item, _ in found}
    if left := present - looked:
        raise CurateError(
            f"{len(left):,} of the {len(items):,} items of {name} are neither corrected nor confirmed, such as "
            f"{min(left)}. Finish them in `curate review`, or name the table in which they were checked."
        )
    return {at: found.get(at, value) for at, value in before.items() if at[0] in looked}
