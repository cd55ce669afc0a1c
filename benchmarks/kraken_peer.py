"""kraken, trained from nothing with `ketos`, as a program: `kraken_peer.py TRAIN.csv TEST.csv OUT.csv [EPOCHS]`.

The tables have `file` and `text`. It runs in kraken's own environment, and on a GPU if there is one.
"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def main(train: str, test: str, out: str, epochs: str = "100") -> None:
    import torch
    from kraken.configs import RecognitionInferenceConfig
    from kraken.containers import BBoxLine, Segmentation
    from kraken.tasks import RecognitionTaskModel
    from PIL import Image

    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    with tempfile.TemporaryDirectory() as folder:
        images = []
        for number, row in enumerate(_rows(train)):
            images.append(shutil.copy(row["file"], Path(folder, f"{number}{Path(row['file']).suffix}")))
            Path(folder, f"{number}.gt.txt").write_text(row["text"], "utf-8")
        ketos = [sys.executable, "-c", "from kraken.ketos import cli; cli()", "--device", device, "--workers", "5"]
        options = ["--augment", "--batch-size", "8", "--quit", "fixed", "--epochs", epochs, "--warmup", "200"]
        options += ["--schedule", "cosine", "--cos-max", epochs, "--normalization", "NFC", "--partition", "0.95"]
        command = [
            *ketos,
            "train",
            "--format-type",
            "path",
            *options,
            "--output",
            f"{folder}/models",
            *map(str, images),
        ]
        subprocess.run(command, check=True, stdout=sys.stderr)
        model = RecognitionTaskModel.load_model(next(Path(folder, "models").glob("best*")))
    config = RecognitionInferenceConfig(num_line_workers=0)
    with Path(out).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "text"])
        for row in _rows(test):
            with Image.open(row["file"]) as image:
                line = BBoxLine(id="line", bbox=(0, 0, *image.size))
                page = Segmentation("bbox", row["file"], "horizontal-lr", script_detection=False, lines=[line])
                table.writerow([row["file"], "".join(read.prediction for read in model.predict(image, page, config))])


def _rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    main(*sys.argv[1:])
