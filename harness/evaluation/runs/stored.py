"""A store as the source of truth and runs."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from curate.core.records import TRUTH_FIELDS, lines_of
from curate.core.text import Normalization
from curate.imaging.decode import orientation
from curate.splits import already_seen, get_split, require_unseen
from curate.splits.catalog import Split
from curate.splits.contamination import Footprint, joined, models_footprint, refuse_seen
from curate.splits.grouping import chosen_groups, derive_units
from curate.store import Store
from curate.store.listing import audited_fields, open_doubts
from curate.store.models import list_models
from curate.store.pictures import picture_sizes
from curate.store.provenance import corrected_since, written_by_models
from curate.store.runs import FINAL_USES, run_footprint
from curate.store.splits import parts_by_id
from harness.evaluation.runs import catalog
from harness.evaluation.runs.data import Archive, Candidate, Column, Run, RunInfo, Training, Truth
from harness.evaluation.runs.stored_pages import StoredPages
from harness.models.provenance import PICTURE, group_marks, model_mark


@dataclass(frozen=True)
class StoreArchive:
    store: Store

    @property
    def aliases(self) -> Mapping[str, str]:
        return self.store.setting("aliases", {})

    def run(self, name: str, *, stages: bool = True) -> Run:
        return catalog.load_run(self.store, name, stages=stages)

    def unseen(self, runs: Sequence[RunInfo], ids: Sequence[str]) -> Sequence[str]:
        store = self.store
        models = [models_footprint(store, run.details["model"]) for run in runs if "model" in run.details]
        footprint = joined([*models, *(run_footprint(store, run.name) for run in runs)])
        seen = already_seen(store, footprint, ids)
        if len(seen) == len(ids):
            refuse_seen(seen, len(ids))
        return [item for item in ids if item not in seen]

    def require_unseen(self, run: Run, marks: Mapping[str, str]) -> None:
        store, given = self.store, {mark for own in set(marks.values()) for mark in own.split()}
        flagged = [item for item, own in marks.items() if PICTURE in own]
        seen = {"image": [image for (image,) in store.rows(["image"], ids=flagged, excluded=True) if image]}
        for kind in store.fields("group"):
            seen[kind] = [value for value, own in group_marks(kind, store.tally(kind)).items() if own & given]
        run.trained_on = joined([seen, *(footprint for mark, footprint in self.models() if mark in given)])
        require_unseen(store, run.trained_on, run.ids)

    def models(self) -> Iterator[tuple[str, Footprint]]:
        """The mark and the footprint of each of the store's models."""
        for info in list_models(self.store):
            footprint = joined([models_footprint(self.store, info.name)])
            yield model_mark(footprint), footprint

    def keep(self, run: Run) -> tuple[Run, str | None]:
        return catalog.keep_run(self.store, run)

    def truth(self, run: RunInfo, ids: Sequence[str]) -> Truth:
        store = self.store
        truth = self._values(ids, store.version(), store.fields("group"))
        truth.numbering = partial(self._units, get_split(store, run.split) if run.split else None, truth.ids)
        self._add_findings(truth)
        truth.unreviewed = self._unreviewed(truth)
        return truth

    def corrected(self, run: RunInfo, ids: Sequence[str]) -> tuple[set[str], Truth | None]:
        changed = corrected_since(self.store, run.version).intersection(ids)
        return changed, self._values(sorted(changed), run.version, []) if changed else None

    def candidates(self) -> list[Candidate]:
        sizes = picture_sizes(self.store) if self._has_regions() else {}
        rows = self.store.rows(["id", "file", "image" if sizes else "key"], excluded=True)
        return [Candidate(item, file, sizes.get(image)) for item, file, image in rows]

    def orientations(self, ids: Sequence[str]) -> dict[str, int]:
        images = {item: image for item, image in self.store.rows(["id", "image"], ids=ids) if image}
        pictures = zip(images, self.store.pictures(images.values(), strict=False), strict=True)
        return {item: turn for item, picture in pictures if picture.data and (turn := orientation(picture.data)) != 1}

    def matching(self, where: str) -> Collection[str]:
        return [item for (item,) in self.store.rows(["id"], where)]

    def training(self, run: RunInfo, normalization: Normalization) -> Training | None:
        """The model's own training items; for predictions from elsewhere, the split's training part."""
        if model := run.details.get("model"):
            ids = list(models_footprint(self.store, model).get("id", []))
        elif run.split and not run.details.get("untrained"):
            split = get_split(self.store, run.split)
            if run.part == (part := split.parts[split.training]):
                return None
            placed = parts_by_id(self.store, split.id).items()
            ids = [item for item, own in placed if (own != run.part if split.folds else own == part)]
        else:
            return None
        seen = self._values(ids, run.version, [])
        texts = {text for text in seen.column("text") if text}
        for record in self.store.records(ids=list(seen.regions), at=run.version):
            texts.update(text for _, text in lines_of(record.regions or ()))
        return Training(set(map(normalization, texts)), Counter(filter(None, seen.column("country"))))

    def final_uses(self, split: str | None) -> int:
        return self.store.setting(FINAL_USES, {}).get(split, 0)

    def _units(self, split: Split | None, ids: Sequence[str]) -> list[int]:
        """By style where writers are wanting, unless the split declares the items independent."""
        by = split.groups(self.store) if split else chosen_groups(self.store, None)
        units = derive_units(self.store, by, search=False)
        if split and not (by or split.by is None or split.by_default):
            return units.of(ids).tolist()
        from curate.splits.styles import independent_units

        return independent_units(self.store, units, units.positions(ids)).tolist()

    def _has_regions(self) -> bool:
        return "order" in self.store.fields("system")

    def _values(self, ids: Sequence[str], version: int, groups: list[str]) -> Truth:
        store, fields = self.store, self.store.fields("truth")
        names = ["id", *fields, *groups]
        rows = store.rows(names + ["key", "order"] * self._has_regions(), ids=ids, at=version)
        columns: dict[str, Column] = dict.fromkeys(names, ()) | dict(zip(names, zip(*rows, strict=True), strict=False))
        # In the store's own order, whichever order they were asked for in.
        paged = sorted((row[-2], row[0]) for row in rows if len(row) > len(names) and row[-1] is not None)
        return Truth(
            [row[0] for row in rows],
            range(len(rows)),
            {name: columns[name] for name in fields},
            {name: columns[name] for name in groups},
            StoredPages(store, [item for _, item in paged], version) if paged else {},
            store.normalization(),
            version,
        )

    def _add_findings(self, truth: Truth) -> None:
        truth.audited = audited_fields(self.store)
        for item, kind, field, region, reason in open_doubts(self.store):
            if item in truth.row:
                truth.findings.setdefault(kind, []).append(item)
                if kind == "wrong":
                    truth.doubts.setdefault(field, {})[f"{item}#{region}" if region else item] = reason

    def _unreviewed(self, truth: Truth) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for field, item in written_by_models(self.store):
            if field in TRUTH_FIELDS and item in truth.row:
                found.setdefault(field, []).append(item)
        return found


def archive_of(source: Store | Archive) -> Archive:
    return StoreArchive(source) if isinstance(source, Store) else source
