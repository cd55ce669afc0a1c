"""Trained against trained: curate beside kraken, each trained on the same lines and reading the same others.

Install kraken 7 in an environment of its own, and set KRAKEN_PYTHON to that Python. Its training takes over half
an hour on a CPU, so its model is kept in the folder `kraken` beside the sets.
"""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from benchmarks.hard_hands import lines_of
from benchmarks.measure import Cost, Row, program, read_csv
from benchmarks.reading import by_writer, cer, read_with, speed, train_on
from curate.core.records import Record, text_of

HEADINGS = ("Measure", "curate", "kraken")
EPOCHS = 40
# kraken's own network, on lower lines so that it is quicker, and at a lower rate, which suits so few of them.
CONVOLUTIONS = "Cr3,13,32 Do0.1,2 Mp2,2 Cr3,13,32 Do0.1,2 Mp2,2 Cr3,9,64 Do0.1,2 Mp2,2 Cr3,9,64 Do0.1,2"
NETWORK = f"[1,48,0,1 {CONVOLUTIONS} S1(1x0)1,3 Lbx200 Do0.1,2 Lbx200 Do0.1,2 Lbx200 Do]"
OPTIONS = ["--spec", NETWORK, "--lrate", 3e-4, "--augment"]
OPTIONS += ["--quit", "fixed", "--epochs", EPOCHS, "--schedule", "cosine", "--cos-max", EPOCHS]
OPTIONS += ["--warmup", 200, "--normalization", "NFC", "--partition", 0.95, "--format-type", "path"]
# Otherwise it dewarps each line, which on grey paper shrinks the writing by half.
OPTIONS += ["--linetype", "baselines"]


def run(data: Path, work: Path) -> Iterator[Row]:
    records, key = lines_of(data / "wills")
    known, unseen = by_writer(records)
    model, peer_training = trained_kraken(known, data / "kraken")
    training = train_on(work / "wills.db", known)
    own, cost = read_with(work, unseen, work / "wills.db")
    script, out = Path(__file__).with_name("kraken_peer.py"), work / "peer.csv"
    peer_cost = program(_installed("python"), script, model, out, *(record.path for record in unseen))
    truths = [key[record.id] for record in unseen]
    yield Row("`wills` character error", cer(truths, own), cer(truths, read_csv(out)))
    yield Row(f"Training on {len(known):,} lines", *(f"{c.cpu_seconds:,.0f} CPU s" for c in (training, peer_training)))
    yield speed(f"Reading {len(unseen)} lines", cost, peer_cost)


def trained_kraken(lines: list[Record], folder: Path) -> tuple[Path, Cost]:
    """The model that did best on the twentieth of the lines that kraken holds back, and what training cost."""
    saved = folder / "cost.json"
    if not saved.exists():
        folder.mkdir(parents=True, exist_ok=True)
        images: list[Path] = []
        for line in lines:
            images.append(Path(shutil.copyfile(str(line.path), folder / f"{len(images)}{Path(line.file).suffix}")))
            images[-1].with_suffix(".gt.txt").write_text(text_of(line) or "", "utf-8")
        command = [_installed("ketos"), "--seed", 0, "--workers", 0, "train", *OPTIONS, "--output", folder / "models"]
        saved.write_text(json.dumps(asdict(program(*command, *images)) | {"output": ""}))
    return max((folder / "models").glob("best*")), Cost(**json.loads(saved.read_text()))


def _installed(name: str) -> Path:
    return Path(os.environ["KRAKEN_PYTHON"]).with_name(name)
