"""Splits by style with the writers hidden, beside a random split; the checks of writer ids; and 100,000 items."""

import csv
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.measure import Row, curate, program, read_csv
from curate.audit import hands
from curate.audit.contract import AuditContext
from curate.imaging.picture import Picture
from curate.splits import make_split, parts_of
from curate.splits.assignment import Problem
from curate.splits.cutting import Links, between, cut
from curate.store import Store
from curate.style.embedding import Features
from curate.style.features import features_of
from curate.style.likeness import Likeness, compared, gathered, likeness
from curate.style.pairs import Pairs

HEADINGS = ("Measure", "By style", "Random")
PARTS = {"train": 70, "test": 30}
SEEDS = range(3)


def run(data: Path, work: Path) -> Iterator[Row]:
    for name in ("wills", "places", "mail"):
        yield from hidden_writers(data / name, work)
    yield pages(data / "pages", work)
    yield many_items(data / "wills")


def hidden_writers(folder: Path, work: Path) -> Iterator[Row]:
    name, db = f"`{folder.name}`", work / f"style-{folder.name}.db"
    writers = {row["id"]: row["writer"] for row in read_csv(folder / "key.csv")}
    import_without_writers(folder, db)
    make = ("--jobs", 1, "split", "make", "--parts", "70/30", "--json")
    random, styled = (curate(db, *make, by, "--by", by) for by in ("item", "style"))
    with Store(db) as store:
        found = [parts_of(store, "style")]
        for seed in SEEDS[1:]:
            make_split(store, f"s{seed}", by="style", parts=PARTS, seed=seed)
            found.append(parts_of(store, f"s{seed}"))
        exposures = [exposure(parts, writers) for parts in found]
        estimate = json.loads(styled.output)["exposure"]["estimate"]
        ours = f"{exposures[0]:.3f} (worst of {len(SEEDS)} seeds {max(exposures):.3f}; its own estimate {estimate:.3f})"
        yield Row(f"{name}: exposure", ours, f"{exposure(parts_of(store, 'item'), writers):.3f}")
        shares = [len(found[0]) / len(writers), list(found[0].values()).count("test") / len(writers)]
        yield Row(f"{name}: placed; held out", "{:.0%}; {:.0%}".format(*shares), "100%; 30%")
        yield Row(f"{name}: nearest hand is the writer's", f"{nearest_is_right(likeness(store), writers):.1%}")
        each = [f"{1000 * cost.cpu_seconds / len(writers):.1f}" for cost in (styled, random)]
        yield Row(f"{name}: CPU ms an item", f"{each[0]}, after the search for duplicates", f"{each[1]}, with it")
        yield from wrong_writers(store, name, writers)


def import_without_writers(folder: Path, db: Path) -> None:
    rows = read_csv(folder / "truth.csv")
    with (hidden := db.with_name("hidden.csv")).open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, [column for column in rows[0] if column != "writer"], extrasaction="ignore")
        table.writeheader()
        table.writerows(rows)
    curate(db, "--jobs", 1, "import", hidden, "--images", folder)


def exposure(parts: dict[str, str], writers: dict[str, str]) -> float:
    """For a held-out item, the share of its true writer's items that train."""
    written, trained = Counter(writers.values()), Counter(writers[item] for item in parts if parts[item] == "train")
    return float(np.mean([trained[writers[i]] / written[writers[i]] for i in parts if parts[i] != "train"]))


def nearest_is_right(alike: Likeness, writers: dict[str, str]) -> float:
    counts = Counter(writers.values())
    asked = [item for item in alike.ids if counts[writers[item]] > 1]
    return float(
        np.mean([[writers[other] for other, _ in alike.nearest(item, 1)] == [writers[item]] for item in asked])
    )


def wrong_writers(store: Store, name: str, true: dict[str, str]) -> Iterator[Row]:
    """One item in fifty is given another's writer, and the later half of five writers' items a second name."""
    random, ids = np.random.default_rng(0), sorted(true)
    given, counts = dict(true), Counter(true.values())
    twice = random.choice(sorted(writer for writer in counts if counts[writer] >= 12), 5, replace=False).tolist()
    for writer in twice:
        given |= dict.fromkeys([item for item in ids if true[item] == writer][counts[writer] // 2 :], f"{writer} bis")
    swaps = random.choice([item for item in ids if true[item] not in twice], (len(ids) // 50, 2), replace=False)
    moved = {item: true[other] for item, other in swaps.tolist() if true[item] != true[other]}
    with store.change("planted") as change:
        change.load(ids)
        for item, writer in (given | moved).items():
            change.set(item, "writer", writer)
    found = [finding for finding in hands.find(AuditContext(store, store.version())) if finding.listed]
    for kind, planted in (("wrong_writer", len(moved)), ("same_writer", len(twice))):
        own = [finding for finding in found if finding.kind == kind]
        right = sum(
            f.id in moved
            if kind == "wrong_writer"
            else f.given.removesuffix(" bis") == f.evidence["candidates"][0].removesuffix(" bis")
            for f in own
        )
        yield Row(f"{name}: `{kind}`", f"{right} of {planted} planted, and {len(own) - right} others")


def pages(folder: Path, work: Path) -> Row:
    curate(db := work / "style-pages.db", "--jobs", 1, "import", folder)
    with Store(db) as store:
        alike = likeness(store)
    writers = {item: item[:-2] if item[-2] == "_" else item for item in alike.ids}
    return Row(
        "`pages`: nearest hand is the writer's, if it has another page", f"{nearest_is_right(alike, writers):.0%}"
    )


def many_items(folder: Path) -> Row:
    cost = program(sys.executable, "-m", "benchmarks.style", folder)
    return Row(
        "100,000 simulated feature rows, 5,000 hands: graph and cut", f"{cost.output.strip()}, {cost.megabytes:,.0f} MB"
    )


def simulated(folder: Path, items: int, count: int) -> tuple[Features, np.ndarray]:
    """Gaussian hands that vary as the real ones' means do, and items that depart from them as real items do."""
    rows, random = read_csv(folder / "truth.csv"), np.random.default_rng(0)
    real, kept, _ = gathered((features_of((Picture.from_file(folder / row["file"]), ())) for row in rows), len(rows))
    true = np.unique([row["writer"] for row in rows], return_inverse=True)[1][kept]
    values = np.hstack([real.contours, real.layers, real.materials], dtype=np.float32)
    means = np.array([values[true == own].mean(0) for own in range(true.max() + 1)])
    sources = [means - means.mean(0), (values - means[true])[::3]]
    basis = np.vstack([own / len(own) ** 0.5 for own in sources])
    writer, styles = random.integers(count, size=items), random.standard_normal((count, len(means)), np.float32)
    made = real[random.integers(len(true), size=items)]
    columns = made.contours, made.layers, made.materials
    for block in np.array_split(np.arange(items), 100):
        weights = np.hstack([styles[writer[block]], random.standard_normal((len(block), len(sources[1])), np.float32)])
        parts = np.hsplit((weights @ basis).clip(-127, 127), np.cumsum([own.shape[1] for own in columns[:-1]]))
        for column, part in zip(columns, parts, strict=True):
            column[block] = part
    return made, writer


def graph_step(folder: Path, items: int = 100_000) -> str:
    features, writer = simulated(folder, items, items // 20)
    start, rows = time.process_time(), np.arange(items)
    found = compared(features, rows, np.full(items, -1))
    del features
    alike = Likeness(
        list(map(str, rows)), found["vectors"], found["shapes"], Pairs(found["first"], found["second"], found["odds"])
    )
    links = Links(alike.graph, alike.graph + alike.group_links)
    problem = Problem(np.ones(items, int), csr_array((items, 0)), np.array([0.7, 0.3]))
    part = cut(links, rows, problem)
    placed = ~between(links, rows, problem, part, np.ones(items, bool))
    parts = {alike.ids[item]: list(PARTS)[part[item]] for item in rows[placed]}
    seconds, writers = time.process_time() - start, dict(zip(alike.ids, map(str, writer), strict=True))
    return f"{seconds:.0f} CPU s, exposure {exposure(parts, writers):.3f}"


if __name__ == "__main__":
    print(graph_step(Path(sys.argv[1])))
