"""A frozen pack: all that scoring and the gate need from a store, with no pixels, in one JSON file."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from curate.core.errors import CurateError
from curate.core.files import as_private_as, written_aside
from curate.core.records import Region
from curate.core.text import Normalization
from curate.formats.locate import stem
from curate.splits.contamination import already_seen, refuse_seen
from curate.store import now
from curate.store.pairs import picture_links
from curate.store.runs import free_name
from harness.evaluation.runs.data import Candidate, Run, RunInfo, Truth, predicted_text
from harness.evaluation.runs.spool import Pages, Readings, encode_page, values_of
from harness.evaluation.runs.stored import StoreArchive
from harness.models.provenance import PICTURE, group_marks
from harness.stages.protocols import Reading

FORMAT = 1
MAX_BYTES = 800_000_000
"""Reading a pack takes twice its size in memory."""
_AS_THEY_ARE = ("ids", "groups", "version", "findings", "audited", "unreviewed")
# In ASCII, since one wide character would make the whole text take two or four bytes for each.
_json = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


class Pack:
    """A pack never changes. Runs that are scored against it are kept in a folder: by default `NAME.runs` beside it."""

    def __init__(self, path: str | Path, runs: str | Path | None = None) -> None:
        self.path = Path(path)
        self.folder = Path(runs) if runs else self.path.with_name(self.path.name.partition(".")[0] + ".runs")
        self._checksum, self._content = _load(self.path, "pack")
        self.aliases: Mapping[str, str] = self._content["aliases"]
        self.baseline = _run_from(self._content.pop("baseline"))

    def runs(self) -> list[RunInfo]:
        """The baseline, then the runs that were scored against this very pack."""
        kept = [_load(file, "run")[1] for file in self.folder.glob("*.json")]
        infos = [RunInfo(**run["info"]) for run in kept if run["pack"] == self._checksum]
        return [self.baseline.info, *sorted(infos, key=lambda info: (info.at, info.name))]

    def run(self, name: str, *, stages: bool = True) -> Run:
        if name == self.baseline.info.name:
            return self.baseline
        if not self._file(name).is_file():
            known = ", ".join(info.name for info in self.runs())
            raise CurateError(f"There is no run {name!r} with {self.path}. It has: {known}.")
        content = _load(self._file(name), "run")[1]
        if content["pack"] != self._checksum:
            raise CurateError(f"The run {name} was made against an earlier {self.path}. Run `curate eval` again.")
        return _run_from(content)

    def unseen(self, runs: Sequence[RunInfo], ids: Sequence[str]) -> Sequence[str]:
        return ids

    def require_unseen(self, run: Run, marks: Mapping[str, str]) -> None:
        frozen, given = self._content["truth"], {mark for own in set(marks.values()) for mark in own.split()}
        pictured = {item for item, own in marks.items() if PICTURE in own}.difference(self._content.get("blank", ()))
        reasons = dict.fromkeys(pictured, "the model was trained on its picture")
        for mark, items in self._content.get("seen", {}).items():
            reasons |= dict.fromkeys(items if mark in given else (), "the model was trained on its unit")
        for kind, column in frozen["groups"].items():
            seen = {value for value, own in group_marks(kind, column).items() if own & given}
            pairs = zip(frozen["ids"], column, strict=True)
            reasons |= {item: f"the model was trained on its {kind}, {value}" for item, value in pairs if value in seen}
        refuse_seen({item: reasons[item] for item in run.ids if item in reasons}, len(run.ids))

    def keep(self, run: Run) -> tuple[Run, str | None]:
        name, earlier = run.info.name, None
        if name == self.baseline.info.name:
            raise CurateError(f"{name} is the pack's baseline, which is frozen. Choose another name for this run.")
        if self._file(name).is_file():
            earlier = free_name(name, {info.name for info in self.runs()} | {name})
            content = _load(self._file(name), "run")[1]
            self._write(earlier, content | {"info": content["info"] | {"name": earlier}})
        run = replace(run, info=replace(run.info, at=now()))
        self._write(name, {"pack": self._checksum} | _run_to_json(run, self._content["redacted"]))
        return run, earlier

    def truth(self, run: RunInfo, ids: Sequence[str]) -> Truth:
        frozen, wanted = self._content["truth"], set(ids)
        rows = [row for row, item in enumerate(frozen["ids"]) if item in wanted]

        def chosen(column: Sequence[Any]) -> list[Any]:
            return [column[row] for row in rows]

        return Truth(
            chosen(frozen["ids"]),
            chosen(frozen["units"]),
            {name: chosen(column) for name, column in frozen["fields"].items()},
            {name: chosen(column) for name, column in frozen["groups"].items()},
            Pages(filter(frozen["regions"].__contains__, chosen(frozen["ids"])), frozen["regions"]),
            Normalization.from_json(frozen["normalization"]),
            frozen["version"],
            frozen["findings"],
            frozen["doubts"],
            frozen["audited"],
            {name: [item for item in items if item in wanted] for name, items in frozen["unreviewed"].items()},
        )

    def corrected(self, run: RunInfo, ids: Sequence[str]) -> tuple[set[str], None]:
        return set(), None

    def candidates(self) -> list[Candidate]:
        return [Candidate(item, file, size and tuple(size)) for item, file, size in self._content["candidates"]]

    def orientations(self, ids: Sequence[str]) -> Mapping[str, int]:
        return self._content.get("orientations", {})

    def matching(self, where: str) -> Collection[str]:
        if _filter_key(where) not in self._content["slices"]:
            raise CurateError(
                f"{self.path} does not hold the filter {where!r}, and filters need the store. Make the pack again "
                "with it in `slices=`."
            )
        return self._content["slices"][_filter_key(where)]

    def training(self, run: RunInfo, normalization: Normalization) -> None:
        return None

    def final_uses(self, split: str | None) -> int:
        return self._content["final_uses"] + sum(bool(info.details.get("final")) for info in self.runs()[1:])

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with as_private_as(self.path):
            _save(self._file(name), "run", content)

    def _file(self, name: str) -> Path:
        return self.folder / f"{quote(name, safe='')}.json"


def freeze(archive: StoreArchive, baseline: Run, out: str | Path, filters: Sequence[str], redact: bool) -> Truth:
    truth = archive.truth(baseline.info, archive.unseen([baseline.info], baseline.ids))
    if not (scored := set(truth.known()) & set(baseline.info.predicts)):
        raise CurateError(f"Today's truth has nothing to score {baseline.info.name} against, so a pack would be empty.")
    if redact and scored == {"text"}:
        raise CurateError("This run is scored on text alone, so a redacted pack would have nothing to score.")
    numbers = {unit: number for number, unit in enumerate(dict.fromkeys(truth.units))}
    pages, size = {}, 0
    for item, page in truth.regions.items():
        pages[item] = encode_page(_lean(page, redact))
        # The baseline's boxes will take about as much again.
        _check_size(Path(out), size := size + 2 * len(pages[item]))
    frozen = {name: getattr(truth, name) for name in _AS_THEY_ARE} | {
        "units": [numbers[unit] for unit in truth.units],
        "fields": {name: column for name, column in truth.fields.items() if not (redact and name == "text")},
        "regions": pages,
        "normalization": truth.normalization.to_json(),
        "doubts": {name: dict.fromkeys(doubts, "") for name, doubts in truth.doubts.items()},
    }
    # Other parts' namesakes come too, so that a prediction for one of them is not taken for ours.
    candidates = archive.candidates()
    names = {stem(candidate.file or candidate.id) for candidate in candidates if candidate.id in truth.row}
    apart = picture_links(archive.store)[1]
    content = {
        "redacted": redact,
        "truth": frozen,
        "baseline": _run_to_json(replace(baseline, ids=truth.ids), redact),
        "candidates": [candidate for candidate in candidates if stem(candidate.file or candidate.id) in names],
        "slices": {
            _filter_key(text): [item for item in archive.matching(text) if item in truth.row] for text in filters
        },
        "seen": {mark: list(already_seen(archive.store, footprint, truth.ids)) for mark, footprint in archive.models()},
        # Holding a blank page or an empty form joins no items.
        "blank": [item for item, image in archive.store.rows(["id", "image"], ids=truth.ids) if image in apart],
        "orientations": archive.orientations(list(truth.regions)),
        "aliases": archive.aliases,
        "final_uses": archive.final_uses(baseline.info.split),
    }
    _save(Path(out), "pack", content)
    return truth


def _filter_key(where: str) -> str:
    """A filter may quote a name or an address, which a redacted pack must not hold."""
    return hashlib.sha256(where.encode(errors="replace")).hexdigest()


def _lean(regions: Sequence[Region], redact: bool) -> list[Region]:
    """Only what is scored."""
    return [
        Region(r.id, r.kind, r.polygon, None if redact else r.text, r.parent, attributes=flags)
        for r in regions
        for flags in [{name: True for name in ("ignore", "unordered") if r.attributes.get(name)}]
    ]


def _run_to_json(run: Run, redact: bool) -> dict[str, Any]:
    def values(reading: Reading) -> Sequence[Any]:
        stages: dict[str, Any] = {name: own for name, own in reading.stages.items() if name in ("detect", "segment")}
        regions = _lean(reading.regions, redact) if "regions" in run.info.predicts else []
        text = None if redact else predicted_text(reading)
        lean = Reading(text, reading.country, reading.label, reading.confidence, reading.rejected, regions)
        return values_of(replace(lean, stages=stages) if regions else lean)

    readings = [values(run.readings[item]) if item in run.readings else None for item in run.ids]
    info = asdict(run.info)
    info["details"].pop("unavailable", None)
    return {"info": info, "ids": run.ids, "readings": readings}


def _run_from(content: Mapping[str, Any]) -> Run:
    readings = Readings()
    for item, values in zip(content["ids"], content["readings"], strict=True):
        if values:
            readings.keep(item, values)
    return Run(RunInfo(**content["info"]), content["ids"], readings)


def _encoded(content: Any, depth: int = 3) -> Iterator[bytes]:
    """Canonical JSON in pieces, so that a large pack is never held twice."""
    if depth and isinstance(content, dict) and content:
        for at, key in enumerate(sorted(content)):
            yield (b"," if at else b"{") + _json(key).encode() + b":"
            yield from _encoded(content[key], depth - 1)
        yield b"}"
    elif isinstance(content, list) and content:
        for start in range(0, len(content), 1000):
            yield (b"," if start else b"[") + _json(content[start : start + 1000])[1:-1].encode()
        yield b"]"
    else:
        yield _json(content).encode()


def _checksum(content: Any) -> str:
    digest = hashlib.sha256()
    for piece in _encoded(content):
        digest.update(piece)
    return digest.hexdigest()


def _save(path: Path, what: str, content: Mapping[str, Any]) -> None:
    with (
        written_aside(path) as draft,
        gzip.GzipFile(draft, "wb", 6, mtime=0) if path.suffix == ".gz" else draft.open("wb") as file,
    ):
        file.write(f'{{"curate_{what}":{FORMAT},"sha256":"{_checksum(content)}","content":'.encode())
        file.writelines(_encoded(content))
        file.write(b"}\n")
        _check_size(path, file.tell())


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise CurateError(f"{path}: the limit for a pack is {MAX_BYTES // 10**6:,} MB. Gate on a smaller part.")


def _text(path: Path) -> str:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    _check_size(path, len(data))
    return data.decode("utf-8-sig")


def _load(path: Path, what: str) -> tuple[str, dict[str, Any]]:
    try:
        whole = json.loads(_text(path))
        if whole[f"curate_{what}"] > FORMAT:
            raise CurateError(f"{path} was made by a newer curate. Upgrade to read it.")
        if _checksum(whole["content"]) != whole["sha256"]:
            raise CurateError(f"{path} has been edited or damaged. Correct the truth in the store, and make it again.")
    except FileNotFoundError:
        raise CurateError(f"{path}: no such file.") from None
    except (ValueError, KeyError, TypeError, EOFError, RecursionError, gzip.BadGzipFile, zlib.error) as error:
        raise CurateError(f"{path} is not a curate {what}, or is cut short. `curate pack` makes packs.") from error
    return whole["sha256"], whole["content"]
