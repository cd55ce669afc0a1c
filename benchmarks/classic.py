"""The classic pipeline on mail, stage by stage, beside Tesseract."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Row, curate, read_csv

HEADINGS = ("Measure, on `mail`", "`classic`", "Tesseract")
MEASURES: dict[str, Callable[[dict[str, Any]], str]] = {
    "word boxes: F1 at IoU 0.5": lambda report: f"{report['detection']['f1']:.3f}",
    "words detected": lambda report: f"{report['funnel']['detected']:.1%}",
    "of those, segmented rightly": lambda report: f"{report['funnel']['segmented']:.1%}",
    "of those, recognized rightly": lambda report: f"{report['funnel']['recognized']:.1%}",
    "of those, in the right order": lambda report: f"{report['funnel']['ordered']:.1%}",
    "words right, end to end": lambda report: f"{report['funnel']['end_to_end']:.1%}",
    "character error rate": lambda report: f"{report['cer']:.1%}",
    "country accuracy": lambda report: f"{report['country_accuracy']:.1%}",
}


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from train(data / "mail", work / "classic.db")
    yield from score(data / "mail", work / "classic.db")


def train(mail: Path, store: Path) -> Iterator[Row]:
    curate(store, "import", mail / "truth.csv")
    curate(store, "import", mail / "page", "--images", mail / "images")
    curate(store, "split", "make", "writers")
    cost = curate(store, "train", "classic", "--pipeline", "classic")
    yield Row("training, with the mail model", str(cost))


def score(mail: Path, store: Path) -> Iterator[Row]:
    # Training had the faulty countries. Scoring has the key's.
    answers = store.with_name("classic-answers.csv")
    answers.write_text(
        "id,country\n" + "".join(f"{row['id']},{row['country']}\n" for row in read_csv(mail / "key.csv"))
    )
    curate(store, "apply", answers)
    # Oracles and Tesseract are slow, so every other piece of the val part is scored.
    curate(store, "split", "show", "writers", "--out", parts := store.with_name("classic-parts.csv"))
    curate(store, "exclude", *[row["id"] for row in read_csv(parts) if row["part"] == "val"][::2], "--why", "time")
    ours, theirs = (
        json.loads(curate(store, "eval", f"{model}-val", "--model", model, oracles, "--json").output)
        for model, oracles in (("classic", "--oracles"), ("tesseract", "--no-oracles"))
    )
    yield Row("pieces, units and words", f"{ours['items']:,}; {ours['units']:,}; {ours['words']:,}")
    for measure, figure in MEASURES.items():
        yield Row(measure, figure(ours), figure(theirs))
    for gain in ours["oracles"]["cer"]["gains"]:
        yield Row(f"character error saved by a perfect `{gain['stage']}`", f"{100 * gain['alone']:.2f} points")
