"""A consensus of simulated annotators, beside a majority vote and cleanlab's CROWDLAB.

Three people are wrong 2%, 8% and 30% of the time, and each item goes to two of them. The store starts with no truth.
"""

import csv
import json
import random
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.measure import Cost, Row, curate, read_csv

HEADINGS = ("Measure", "curate", "Peers")
RATES = {"ann": 0.02, "bob": 0.08, "cyd": 0.30}
LOOKS_LIKE = dict(zip("0123456789", "6778935134", strict=True))
Sheets = dict[str, dict[str, str]]
Slip = Callable[[str, random.Random], str]


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from digits(data / "digits", work)
    yield from texts(data / "places", work)


def digits(folder: Path, work: Path, seed: int = 1) -> Iterator[Row]:
    key = {row["id"]: row["label"] for row in read_csv(folder / "key.csv")}
    slips: dict[str, Slip] = {
        "digits, any wrong digit": any_wrong_digit,
        "digits, one look-alike for each": lambda true, _: LOOKS_LIKE[true],
    }
    for number, (name, slip) in enumerate(slips.items()):
        sheets = simulated(key, slip, seed)
        store = store_of(folder, work / f"digits-{number}", "label", sheets)
        yield _rates(name, store, sheets, key)
        ours, queued, cost = consensus_of(store, "label")
        start = time.process_time()
        by_svm = _crowdlab(sheets, _svm_probabilities(folder, sheets))
        seconds = time.process_time() - start
        by_ours = _crowdlab(sheets, _own_probabilities(store, sheets))
        errors = [sum(own[item] != key[item] for item in key) for own in (ours, majority(sheets), by_svm, by_ours)]
        peers = "{1} majority vote; {2} CROWDLAB over an SVM; {3} CROWDLAB over curate's classifier".format(*errors)
        yield Row(f"{name}: wrong labels of {len(key):,}", str(errors[0]), peers)
        yield _queue(name, queued, {item for item in key if ours[item] != key[item]})
        # Later, the images' features are in the cache.
        if not number:
            yield Row(f"{name}: CPU seconds", f"{cost.cpu_seconds:.0f}", f"{seconds:.0f} CROWDLAB over an SVM")


def texts(folder: Path, work: Path, seed: int = 1) -> Iterator[Row]:
    key = {row["id"]: row["text"] for row in read_csv(folder / "key.csv") if row["text"]}
    every, name = list(key.values()), folder.name
    sheets = simulated(key, lambda true, draw: mistyped(true, every, draw), seed)
    store = store_of(folder, work / name, "text", sheets)
    yield _rates(name, store, sheets, key)
    best = min(_character_error(sheet, key) for sheet in sheets.values())
    peers = f"{best:.3%} the best person; {_character_error(majority(sheets), key):.3%} majority vote"
    for options, how in ((["--no-model"], ", with --no-model"), ([], "")):
        ours, queued, cost = consensus_of(store, "text", *options)
        yield Row(
            f"{name}: character error{how}", f"{_character_error(ours, key):.3%} ({cost.cpu_seconds:.0f} CPU s)", peers
        )
        curate(store, "undo")
    yield _queue(name, queued, {item for item in key if ours[item] != key[item]})


def simulated(key: Mapping[str, str], slip: Slip, seed: int) -> Sheets:
    draw = random.Random(seed)
    sheets: Sheets = {name: {} for name in RATES}
    for item, true in key.items():
        for name in draw.choice(list(combinations(RATES, 2))):
            sheets[name][item] = slip(true, draw) if draw.random() < RATES[name] else true
    return sheets


def any_wrong_digit(true: str, draw: random.Random) -> str:
    return draw.choice([one for one in LOOKS_LIKE if one != true])


def mistyped(text: str, others: list[str], draw: random.Random) -> str:
    """Mostly one or two letters changed, dropped, added or swapped. One time in ten, cut short or another row's."""
    typed, kind = text, draw.random()
    while " ".join(typed.split()) in (text, ""):
        if kind < 0.05 or len(text) < 3:
            typed = draw.choice(others)
        elif kind < 0.1:
            typed = text[: draw.randrange(1, len(text))]
        else:
            for _ in range(1 + (draw.random() < 0.3)):
                at, letter = draw.randrange(len(typed)), draw.choice(draw.choice(others))
                here, rest = typed[at], typed[at + 1 :]
                typed = typed[:at] + draw.choice(
                    [letter + rest, rest, letter + here + rest, rest[:1] + here + rest[1:]]
                )
    return " ".join(typed.split())


def store_of(folder: Path, work: Path, field: str, sheets: Sheets) -> Path:
    work.mkdir()
    items = [(row["id"], row["file"], row["writer"]) for row in read_csv(folder / "truth.csv")]
    tables = {"items": [("id", "file", "writer"), *items]} | {
        n: [("id", field), *own.items()] for n, own in sheets.items()
    }
    for name, rows in tables.items():
        with (work / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    curate(store := work / "team.db", "import", work / "items.csv", "--images", folder)
    for name in sheets:
        curate(store, "apply", work / f"{name}.csv", "--annotator", name)
    return store


def _rates(name: str, store: Path, sheets: Sheets, key: Mapping[str, str]) -> Row:
    found = json.loads(curate(store, "agreement", "--json").output)["annotators"]
    ours = ("{error_rate:.1%} ({low:.1%} to {high:.1%})".format(**found[who]) for who in sheets)
    true = (f"{np.mean([value != key[item] for item, value in own.items()]):.1%}" for own in sheets.values())
    return Row(f"{name}: error rates", "; ".join(ours), f"true: {'; '.join(true)}")


def consensus_of(store: Path, field: str, *options: str) -> tuple[dict[str, str], set[str], Cost]:
    cost = curate(store, "--jobs", "1", "consensus", *options)
    curate(store, "export", out := store.with_name(f"consensus{len(options)}.csv"))
    curate(store, "ls", "finding=disputed", "--out", queue := store.with_name(f"queue{len(options)}.csv"))
    return {row["id"]: row[field] for row in read_csv(out)}, {row["id"] for row in read_csv(queue)}, cost


def _queue(name: str, queued: set[str], wrong: set[str]) -> Row:
    return Row(f"{name}: sent to the queue", f"{len(queued)}, with {len(queued & wrong)} of the {len(wrong)} errors")


def _character_error(values: Mapping[str, str], key: Mapping[str, str]) -> float:
    items = values.keys() & key.keys()
    return sum(Levenshtein.distance(values[item], key[item]) for item in items) / sum(len(key[item]) for item in items)


def majority(sheets: Sheets) -> dict[str, str]:
    """With two answers, a disagreement is settled by a coin."""
    draw = random.Random(0)
    return {item: draw.choice([own[item] for own in sheets.values() if item in own]) for item in _items(sheets)}


def _items(sheets: Sheets) -> list[str]:
    return sorted({item for own in sheets.values() for item in own})


def _table(sheets: Sheets) -> np.ndarray:
    return np.array([[float(own.get(item, "nan")) for own in sheets.values()] for item in _items(sheets)])


def _crowdlab(sheets: Sheets, probabilities: np.ndarray) -> dict[str, str]:
    from cleanlab.multiannotator import get_label_quality_multiannotator

    found = get_label_quality_multiannotator(_table(sheets), probabilities, verbose=False)
    return dict(zip(_items(sheets), map(str, found["label_quality"]["consensus_label"].astype(int)), strict=True))


def _svm_probabilities(folder: Path, sheets: Sheets) -> np.ndarray:
    """As in cleanlab's tutorial: out of fold, from its own majority vote. The model is that of the digits topic."""
    from cleanlab.multiannotator import get_majority_vote_label
    from PIL import Image
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.decomposition import PCA
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.svm import SVC

    rows = {row["id"]: row for row in read_csv(folder / "truth.csv")}
    pixels = [np.asarray(Image.open(folder / rows[item]["file"]).convert("L")).ravel() / 255 for item in _items(sheets)]
    return cross_val_predict(
        CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
        PCA(50, random_state=0).fit_transform(pixels),
        get_majority_vote_label(_table(sheets), verbose=False),
        groups=[rows[item]["writer"] for item in _items(sheets)],
        cv=GroupKFold(5),
        method="predict_proba",
    )


def _own_probabilities(path: Path, sheets: Sheets) -> np.ndarray:
    """Those that curate's consensus had, so that only the ways of combining them differ."""
    from curate.audit.contract import AuditContext
    from curate.store import Store
    from harness.annotators.estimation import from_answers
    from harness.annotators.models import class_probabilities
    from harness.annotators.questions import answered_values

    with Store(path) as store:
        context = AuditContext(store, store.version())
        values = answered_values(store, context.version)["label"]
        first = {value.cell: best for value, best in from_answers("label", values).likeliest()}
        opinions = class_probabilities(context, "label", values, first)
    table = np.array([[opinions[item, "", "label"].get(one, 1e-6) for one in LOOKS_LIKE] for item in _items(sheets)])
    return table / table.sum(axis=1, keepdims=True)
