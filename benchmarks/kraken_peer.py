"""kraken 7 as a program, run in an environment of its own: `kraken_peer.py MODEL OUT.csv IMAGE...`."""

import csv
import sys
from pathlib import Path


def main(model: str, out: str, *images: str) -> None:
    from kraken.configs import RecognitionInferenceConfig
    from kraken.containers import BaselineLine, Segmentation
    from kraken.tasks import RecognitionTaskModel
    from PIL import Image

    reader, config = RecognitionTaskModel.load_model(model), RecognitionInferenceConfig(num_line_workers=0)
    with Path(out).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "text"])
        for path in images:
            with Image.open(path) as image:
                right, bottom = image.width - 1, image.height - 1
                outline = [(0, 0), (right, 0), (right, bottom), (0, bottom), (0, 0)]
                line = BaselineLine(id="line", baseline=[(0, bottom // 2), (right, bottom // 2)], boundary=outline)
                page = Segmentation("baselines", path, "horizontal-lr", script_detection=False, lines=[line])
                table.writerow([path, "".join(read.prediction for read in reader.predict(image, page, config))])


if __name__ == "__main__":
    main(*sys.argv[1:])
