"""RapidOCR with its defaults, as a program: `reading_peer.py line|page OUT.csv IMAGE...`."""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image


def main(kind: str, out: str, *images: str) -> None:
    from rapidocr import RapidOCR

    # It reads crops of one line better with its detector off.
    detect = kind == "page"
    engine = RapidOCR(params={"Global.log_level": "error", "Global.use_det": detect, "Global.use_cls": detect})
    with Path(out).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "text"])
        for image in images:
            lines = getattr(engine(np.array(Image.open(image).convert("RGB"))), "txts", None)
            table.writerow([image, "\n".join(lines or ())])


if __name__ == "__main__":
    main(*sys.argv[1:])
