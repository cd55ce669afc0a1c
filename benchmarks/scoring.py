"""Scoring beside jiwer, planted failures, the gate's false alarms, and `compare` at scale. All synthetic."""

import json
import random
import statistics
import string
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks import measure, planting
from benchmarks.measure import Row
from curate.core.records import Record, Region
from curate.formats.table import write_table
from curate.store import Store
from curate.truth.importing import import_records
from harness.evaluation.diagnosis.stages import word_failures
from harness.evaluation.gate.significance import Trial, decide
from harness.evaluation.metrics.rates import METRICS, counted
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.statistics import Tally
from harness.evaluation.runs.data import Truth
from harness.stages.protocols import Reading

LINES = 100_000
TRIALS = 2000
WRITERS = (1, 2, 3, 4, 6, 10, 20, 50, 200)
RUNS = (1, 3, 10)
PAGES = 500
BOXED = 20_000


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from planted()
    yield from false_alarms()
    yield from false_alarms_by_runs()
    yield from beside_jiwer()
    yield from commands(work)
    yield from boxed_commands(work)


def planted() -> Iterator[Row]:
    pages = {str(seed): planting.planted_page(seed) for seed in range(PAGES)}
    readings = {item: Reading(regions=planting.word_boxes(p.predicted, p.slope, jitter=3)) for item, p in pages.items()}
    expected = sum((page.counts for page in pages.values()), Counter[str]())
    regions = {item: planting.word_boxes(page.true, page.slope) for item, page in pages.items()}
    found = word_failures(Scoring(Truth(list(pages), range(PAGES), {}, regions=regions), readings))
    off = sum(abs(count - expected[category]) for category, count in found.items())
    planted = expected.total() - expected["correct"]
    yield Row(f"{planted:,} planted failures on {PAGES} slanted pages: counts off by", str(off))


def simulate(
    writers: int, items: int, drop: float, random: np.random.Generator, runs: int = 1
) -> tuple[bool, bool, bool]:
    """Whether the gate calls a regression, whether it cannot decide, and whether a test over items calls one.

    Each model suits some writers more than others. Of the new runs, the first has the drop.
    """
    units = np.repeat(np.arange(writers), np.ceil(items * random.lognormal(-0.18, 0.6, writers)).astype(int))
    hard = random.normal(-2.5, 0.8, writers)[units] + random.normal(0, 1, len(units))
    base, *new = (
        random.random(len(units)) > 1 / (1 + np.exp(-hard - random.normal(0, 0.6, writers)[units])) + extra
        for extra in (0, drop, *[0] * (runs - 1))
    )
    trials = _judged("label_accuracy", base, new, 1, units)
    failed = any(trial.check.failed for trial in trials)
    undecided = not failed and any(trial.check.verdict == "too_few_units" for trial in trials)
    return failed, undecided, any(trial.drop > 0 and trial.item_p <= 0.05 for trial in trials)


def simulate_shared(writers: int, random: np.random.Generator) -> tuple[bool, bool]:
    """Each writer has 200 lines of 20 characters. The models err independently, at 10% and at 14.5% on average."""
    units = np.repeat(np.arange(writers), 200)
    hard = random.uniform(0.5, 1.5, writers)[units]
    check = _judged("cer", random.binomial(20, 0.10 * hard), [random.binomial(20, 0.145 * hard)], 20, units)[0].check
    return check.failed, check.verdict == "too_few_units"


def _judged(metric: str, base: np.ndarray, new: list[np.ndarray], length: int, units: np.ndarray) -> list[Trial]:
    before, *others = (Tally(part.astype(int), np.full(len(units), length)) for part in (base, *new))
    decide(trials := [Trial(METRICS[metric], "", before, after, units, 0) for after in others], 0.05)
    return trials


def false_alarms() -> Iterator[Row]:
    random = np.random.default_rng(0)
    for writers in WRITERS:
        small, large = (
            np.mean([simulate(writers, items, 0, random) for _ in range(TRIALS)], axis=0) for items in (45, 200)
        )
        drop = np.mean([simulate(writers, 45, 0.05, random) for _ in range(TRIALS // 5)], axis=0)
        shared = np.mean([simulate_shared(writers, random) for _ in range(TRIALS // 5)], axis=0)
        yield Row(
            f"{counted(writers, 'writer')}: false alarms at 45 items; at 200; a drop of 5 points caught; a shared rise",
            "; ".join(
                f"{failed:.{places}%}" + f" ({undecided:.0%})" * bool(undecided)
                for (failed, undecided, *_), places in ((small, 1), (large, 1), (drop, 0), (shared, 0))
            ),
            f"{small[2]:.0%}; {large[2]:.0%} testing items",
        )


def false_alarms_by_runs() -> Iterator[Row]:
    random = np.random.default_rng(0)
    for writers in (3, 10, 50):
        rates = [np.mean([simulate(writers, 45, 0, random, runs) for _ in range(TRIALS // 2)], axis=0) for runs in RUNS]
        yield Row(
            f"{counted(writers, 'writer')}: any false alarm among {', '.join(map(str, RUNS))} new runs",
            "; ".join(f"{failed:.1%}" + f" ({undecided:.0%})" * bool(undecided) for failed, undecided, _ in rates),
            "; ".join(f"{by_items:.0%}" for *_, by_items in rates) + " testing items",
        )


def lines(count: int) -> list[str]:
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase + "éüß", k=rng.randint(2, 9))) for _ in range(20_000)]
    return [" ".join(rng.choices(words, k=rng.randint(4, 10))) for _ in range(count)]


def misread(texts: list[str], rate: float, seed: int) -> list[str]:
    rng = random.Random(seed)
    read = []
    for text, errors in zip(texts, np.random.default_rng(seed).binomial(list(map(len, texts)), rate), strict=True):
        for _ in range(errors):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", "x", "x", text[at] + "y"]) + text[at + 1 :]
        read.append(" ".join(text.split()))
    return read


def beside_jiwer() -> Iterator[Row]:
    import jiwer

    references = lines(LINES)
    ids = list(map(str, range(LINES)))
    for rate in (0.01, 0.10):
        read = misread(references, rate, 1)

        def ours(read: list[str] = read) -> list[float | None]:
            truth = Truth(ids, np.arange(LINES) // 100, {"text": references})  # type: ignore[arg-type]
            scoring = Scoring(truth, dict(zip(ids, map(Reading, read), strict=True)))
            for metric in ("cer", "wer"):
                scoring.resampler.interval(scoring.tally(metric))
            return [scoring.tally(metric).rate for metric in ("cer", "wer")]

        def theirs(read: list[str] = read) -> list[float | None]:
            return [jiwer.cer(references, read), jiwer.wer(references, read)]

        (rates, seconds), (their_rates, their_seconds) = _cpu(ours), _cpu(theirs)
        if rates != their_rates:
            raise RuntimeError(f"curate gives {rates}, and jiwer {their_rates}")
        yield Row(
            f"CER and WER of {LINES:,} lines at {rate:.0%} character error",
            f"{seconds:.2f} s ({their_seconds / seconds:.1f} times as fast)",
            f"{their_seconds:.2f} s jiwer",
        )


def commands(work: Path) -> Iterator[Row]:
    work.mkdir(parents=True, exist_ok=True)
    texts, ids = lines(LINES), [f"i{number:06}" for number in range(LINES)]
    labels = [text[0] for text in texts]
    for field, truth, base, new in (
        ("text", texts, misread(texts, 0.030, 1), misread(texts, 0.032, 2)),
        ("label", labels, misread(labels, 0.030, 1), misread(labels, 0.035, 2)),
    ):
        db = work / f"scoring-{field}.db"
        writers = (f"w{number // 100}" for number in range(LINES))
        write_table(work / "truth.csv", ["id", "writer", field], zip(ids, writers, truth, strict=True))
        measure.curate(db, "import", work / "truth.csv")
        for name, read in (("base", base), ("new", new)):
            write_table(work / "read.csv", ["id", field], zip(ids, read, strict=True))
            cost = measure.curate(db, "eval", name, "--predictions", work / "read.csv")
        yield Row(f"`eval` of {LINES:,} {field}s, with failures by stage", f"{cost.seconds:.2f} s")
        costs = [measure.curate(db, "compare", "base", "new", statuses=(1,)) for _ in range(3)]
        yield Row(f"`compare` on {LINES:,} {field}s", f"{statistics.median(cost.seconds for cost in costs):.2f} s")


def boxed_commands(work: Path, count: int = BOXED) -> Iterator[Row]:
    """Two lines of about nine words a page, in upright boxes, with the predictions in PaddleOCR's lists."""
    work.mkdir(parents=True, exist_ok=True)
    db, distinct = work / "scoring-boxes.db", [planting.planted_page(seed, rows=2) for seed in range(PAGES)]
    true = [planting.word_boxes(page.true, 0) for page in distinct]
    with Store(db, create=True) as store:
        records = (Record(f"p{n}", groups={"writer": f"w{n // 100}"}, regions=true[n % PAGES]) for n in range(count))
        import_records(store, records)
    for name, jitter in (("base", 2), ("new", 4)):
        listed = [_paddle_boxes(planting.word_boxes(page.predicted, 0, jitter)) for page in distinct]
        (work / "read.txt").write_text("".join(f"p{n}.png\t{listed[n % PAGES]}\n" for n in range(count)))
        cost = measure.curate(db, "eval", name, "--predictions", work / "read.txt")
    yield Row(f"`eval` of {count:,} pages with boxes, with failures by stage", str(cost))
    yield Row(f"`compare` on {count:,} pages with boxes", str(measure.curate(db, "compare", "base", "new")))
    measure.curate(db, "set", "p0#w0", "text=corrected")
    cost = measure.curate(db, "compare", "base", "new")
    yield Row("the same, just after a correction", f"{cost} ({cost.cpu_seconds:.1f} CPU s)")


def _paddle_boxes(regions: list[Region]) -> str:
    return json.dumps([{"transcription": r.text, "points": np.rint(r.polygon).astype(int).tolist()} for r in regions])


def _cpu(call: Callable[[], list[float | None]]) -> tuple[list[float | None], float]:
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = call()
        seconds.append(time.process_time() - start)
    return result, statistics.median(seconds)
