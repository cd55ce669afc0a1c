"""Counting what a store holds, for a datasheet."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.records import TRUTH_FIELDS, text_of
from curate.core.text import graphemes
from curate.exporting import kept_format
from curate.splits import describe_split, split_names
from curate.splits.grouping import derive_units, groups_in_use
from curate.splits.summary import Part
from curate.store import Store, Version
from curate.store.history import diff
from curate.store.listing import list_findings
from curate.store.provenance import corrected_values
from curate.truth.error_estimates import ErrorEstimate, kept_estimates
from harness.checks.texts.conventions import with_marks
from harness.datasheets.publication import Publication

# ISO 15924 codes, which are also the names of Unicode's scripts.
_SCRIPTS = (
    "Latn Grek Cyrl Arab Hebr Hani Hira Kana Hang Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Thai Laoo Khmr "
    "Mymr Tibt Mong Armn Geor Ethi Syrc Samr Copt Glag Goth Runr Ogam Thaa Tfng Nkoo Cher Cans Java Bali Sund Newa"
)
SCRIPT_SHARE = 0.01
"""Of the letters, for a script to be listed."""


@dataclass(frozen=True)
class Spread:
    """How items are shared among the values of a group or a class."""

    count: int
    fewest: int
    median: float
    most: int
    lacking: int
    """Items that have none."""


@dataclass(frozen=True)
class SplitFacts:
    name: str
    by: tuple[str, ...]
    stratified_by: str | None
    by_time: bool
    """Whether the oldest units train and the newest test."""
    parts: list[Part]
    left_out: int
    leaks: int
    unguarded: list[str]
    exposure: float | None
    """For a split by style: the estimated share of a held-out item's writer's items that are in training."""


@dataclass
class Corrections:
    since: str
    """A tag or version; empty for the values as they were imported."""
    changed: dict[str, int] = field(default_factory=dict)
    """By field, as `filled_in` is. `shape` counts outlines."""
    filled_in: dict[str, int] = field(default_factory=dict)
    character_edits: int = 0
    items_added: int = 0
    items_removed: int = 0


@dataclass(frozen=True)
class Facts:
    """Of the items in use today, with no views."""

    publication: Publication
    version: int
    format: str
    """One of `publication.FORMATS`."""
    counts: dict[str, int]
    groups: dict[str, Spread]
    classes: dict[str, Spread]
    class_counts: dict[str, dict[str, int]]
    """Countries by their codes. Labels are named only if each is one character, since a longer one may be a place."""
    alphabet: dict[str, int]
    """Composed (NFC) graphemes, commonest first."""
    scripts: list[str]
    unicode_form: str
    """`NFC` or `NFD` if every text is stored so, and else `None`."""
    declared_conventions: str
    inferred_conventions: list[str]
    splits: list[SplitFacts]
    corrections: Corrections
    written_by_models: int
    """Values that a model wrote, and that nobody has reviewed."""
    error_estimates: list[ErrorEstimate]
    open_findings: dict[str, int]


def count_facts(store: Store, stated: Publication, since: Version, split: str | None) -> Facts:
    version = store.version()
    corrections = _corrections(store, since, version)
    counts, classes, texts = Counter[str](), {"country": Counter[str](), "label": Counter[str]()}, list[str]()
    for record in track(store.records(at=version), "Counting"):
        counts["items"] += 1
        counts["images"] += bool(record.image)
        counts["pages"] += record.regions is not None
        counts["blocks"] += sum(region.kind == "block" for region in record.regions or ())
        for name in classes.keys() & record.fields.keys():
            classes[name][record.fields[name]] += 1
        text = text_of(record)
        counts["transcribed items"] += text is not None
        texts += filter(str.strip, (text or "").splitlines())
    if not counts["items"]:
        raise CurateError("The store has no items to describe. Add some with `curate import`.")
    alphabet: Counter[str] = Counter()
    for text in texts:
        alphabet.update(graphemes(unicodedata.normalize("NFC", text)))
    counts.update(lines=len(texts), words=sum(len(text.split()) for text in texts), characters=alphabet.total())
    counts["excluded items"] = store.count(excluded=True) - counts["items"]
    classes = {name: own for name, own in classes.items() if own}
    named = [name for name, own in classes.items() if name == "country" or all(len(graphemes(c)) == 1 for c in own)]
    forms = (form for form in ("NFC", "NFD") if all(unicodedata.is_normalized(form, text) for text in texts))
    return Facts(
        publication=stated,
        version=version,
        format=stated.published_as or kept_format(store) or "pairs",
        counts=dict(+counts),
        groups={kind: _group(store, kind) for kind in groups_in_use(store)},
        classes={name: _spread(own, counts["items"] - own.total()) for name, own in classes.items()},
        class_counts={name: _commonest_first(classes[name]) for name in named},
        alphabet=_commonest_first(alphabet),
        scripts=_scripts(alphabet),
        unicode_form=next(forms, "None"),
        declared_conventions=str(store.normalization()),
        inferred_conventions=with_marks(store.normalization(), texts)[1],
        splits=[_split(store, name) for name in ([split] if split else split_names(store))],
        corrections=corrections,
        written_by_models=sum(source == "model" and new is not None for *_, new, source in corrected_values(store)),
        error_estimates=kept_estimates(store),
        open_findings=_commonest_first(Counter(finding.kind for finding in list_findings(store))),
    )


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    """Ties go by the alphabet. In the order of first use, the rarest characters would spell pieces of the texts."""
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def _spread(counts: Counter[str], lacking: int) -> Spread:
    sizes = list(counts.values()) or [0]
    return Spread(len(counts), min(sizes), median(sizes), max(sizes), lacking)


def _group(store: Store, kind: str) -> Spread:
    """As splits count them: two spellings are one name, and an item counts for each name that it lists."""
    units = derive_units(store, [kind], search=False)
    held = [(place, name) for place, name in zip(*units.holders(kind), strict=True) if not units.excluded[place]]
    return _spread(Counter(name for _, name in held if name), sum(not name for _, name in held))


def _scripts(alphabet: Counter[str]) -> list[str]:
    import regex

    letters = Counter({one: count for one, count in alphabet.items() if one[0].isalpha()})
    shares = Counter[str]()
    for code in _SCRIPTS.split():
        of_script = regex.compile(rf"\p{{Script={code}}}").match
        shares[code] = sum(count for one, count in letters.items() if of_script(one))
    found = [code for code, count in shares.most_common() if count and count >= SCRIPT_SHARE * letters.total()]
    # The codes for an undetermined script, such as digits have, and for one that has no code here.
    return found or ["Zzzz" if letters else "Zyyy"] * bool(alphabet)


def _split(store: Store, name: str) -> SplitFacts:
    own = describe_split(store, name)
    left_out = store.count() - sum(part.items for part in own.parts)
    exposure = own.exposure.estimate if own.exposure else None
    return SplitFacts(
        own.name, own.by, own.stratify, bool(own.periods), own.parts, left_out, len(own.leaks), own.unguarded, exposure
    )


def _corrections(store: Store, since: Version, version: int) -> Corrections:
    from rapidfuzz.distance import Levenshtein

    found = Corrections("" if since is None else str(since))
    values: Iterable[tuple[str, str | None, str | None]] = (
        (row[:3] for row in corrected_values(store))
        if since is None
        else ((own.field, own.old, own.new) for own in diff(store, since, version) if not own.annotator)
    )
    for name, old, new in values:
        if name == "state":
            found.items_added += new == "present"
            found.items_removed += old == "present"
        elif name in (*TRUTH_FIELDS, "shape") and old != new:
            tally = found.filled_in if old is None else found.changed
            tally[name] = tally.get(name, 0) + 1
            if name == "text" and old is not None:
                before, after = (graphemes(unicodedata.normalize("NFC", text or "")) for text in (old, new))
                found.character_edits += Levenshtein.distance(before, after)
    return found
