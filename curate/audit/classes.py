"""Classes with too few items to learn from or to judge, and labels that are a common one typed otherwise."""

import re
from collections import Counter
from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable

TOO_FEW = 5
# Single characters differ by case on purpose, and so may words: a spelling is a typo only if it is far the rarer.
MIN_WORD, TYPO_SHARE = 3, 0.1


def find(context: AuditContext) -> Iterator[Finding]:
    fields = [name for name in ("country", "label") if name in context.fields]
    if not fields:
        raise NotApplicable("no item has a country or label")
    for name in fields:
        rows = [row for row in context.rows("id", name) if row[1]]
        counts = Counter(value for _, value in rows)
        typos = typos_among(counts)
        if both := [f"{value!r} and {twin!r}" for value, twin in _twins(counts).items() if value not in typos]:
            context.note(f"Taken as different labels, though they are typed nearly alike: {'; '.join(both[:3])}.")
        for item_id, value in rows:
            if twin := typos.get(value):
                yield Finding(item_id, "misspelt", 0.9, f"{counts[twin]:,} others have {twin}", name, value, twin)
            elif counts[value] < TOO_FEW:
                reason = f"too few to judge: {value} is the {name} of only {counts[value]}"
                yield Finding(item_id, "rare", 0.1, reason, name, value, listed=False)


def typos_among(counts: Counter[str]) -> dict[str, str]:
    """Rare spellings of common labels, each with the usual one."""
    rare = ((value, twin) for value, twin in _twins(counts).items() if counts[twin] >= TOO_FEW)
    return {value: twin for value, twin in rare if counts[value] < max(TOO_FEW, TYPO_SHARE * counts[twin])}


def _twins(counts: Counter[str]) -> dict[str, str]:
    """The labels that are a commoner one typed otherwise, each with the commonest such."""
    usual: dict[str, str] = {}
    return {
        value: twin for value, _ in counts.most_common() if (twin := usual.setdefault(_plain(value), value)) != value
    }


def _plain(label: str) -> str:
    """Less its case, what parts its words, and the `.0` that a column of floats gives a whole number."""
    label = re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)|(?<=\d)\.0+$", "", label.strip())
    return label.casefold() if len(label) >= MIN_WORD else label
