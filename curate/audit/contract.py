"""The one contract for checks: a module with `find(context) -> Iterable[Finding]`.

- A finding about a value names its `field`, so that writing the field settles it. A note on the image names none.
- A check that weighs values yields a `wrong` finding for each one that it judged, with `listed=False` unless it is
  worth a person's time. Those below the score threshold serve `top` and the estimate of what remains.
- A check raises NotApplicable where the store holds nothing of its kind. Any other error marks it as failed.
- Each check has a context of its own, and shares nothing with the others but the cache. The registry is `CHECKS` in
  `harness.checks`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from curate.core.records import TRUTH_FIELDS, Record
from curate.store import Store
from curate.store.findings import Finding

if TYPE_CHECKING:
    from curate.splits import Folds

__all__ = ["LISTED", "AuditContext", "Check", "Finding", "NotApplicable"]

LISTED = 0.5
"""From this score, a doubt is worth a person's time."""


class NotApplicable(Exception):
    """The message says what the store lacks: `no item has a country`."""


@dataclass(frozen=True)
class Check:
    name: str
    module: str
    """Imported only when the check runs."""
    kinds: tuple[str, ...] = ()
    """Kinds that asking for this check lists, whichever check found them."""
    notes: tuple[str, ...] = ()
    """Further kinds that it yields, which are listed only when asked for by kind."""
    judges: str = ""
    """The field whose values it weighs with a model."""


@dataclass
class AuditContext:
    """What a check works from: the truth as of one version, without the excluded items."""

    store: Store
    version: int
    seed: int = 0
    notes: list[str] = field(default_factory=list)

    def records(self, where: str = "", regions: bool = False) -> Iterator[Record]:
        return self.store.records(where, at=self.version, regions=regions)

    def rows(self, *columns: str, where: str = "") -> list[tuple]:
        return self.store.rows(columns, where, at=self.version)

    def note(self, text: str) -> None:
        """Something that the summary must say, such as that the folds could not keep writers apart."""
        if text and text not in self.notes:
            self.notes.append(text)

    @cached_property
    def fields(self) -> list[str]:
        """The kinds of truth that the store holds."""
        used = self.store.fields("truth")
        return [name for name in TRUTH_FIELDS if name in used]

    @cached_property
    def aliases(self) -> dict[str, str]:
        return self.store.setting("aliases", {})

    @cached_property
    def has_regions(self) -> bool:
        return "shape" in self.store.fields("system")

    @cached_property
    def folds(self) -> Folds:
        """Folds by unit. No model may judge an item of a fold that it was trained on."""
        from curate.splits import audit_folds

        folds = audit_folds(self.store, seed=self.seed)
        self.note(folds.note)
        return folds
