import json

import cv2
import numpy as np

from curate import Record, import_records, make_split
from curate.imaging.decode import encode
from curate.splits import split_names


def test_a_random_split_flatters_a_model_that_can_only_learn_writers(store, cli):
    """Each writer has a scribble of their own, and a label that nobody else's scribble says anything about."""
    random, records = np.random.default_rng(0), []
    for writer in range(24):
        path = random.uniform(4, 24, (7, 2))
        for number in range(5):
            pixels = np.full((28, 28), 255, np.uint8)
            cv2.polylines(pixels, [(path + random.normal(0, 0.9, path.shape)).astype(np.int32)], False, 0, 2)
            fields, groups = {"label": "abc"[writer % 3]}, {"writer": str(writer)}
            records.append(Record(f"{writer}-{number}", fields=fields, groups=groups, picture=encode(pixels)))
    import_records(store, records)
    make_split(store, "main", parts={"train": 21, "test": 3})
    version = store.version()

    result = json.loads(cli("split", "leakage", "--json").stdout)
    (accuracy,) = result["metrics"]
    assert (result["items"], result["untouched"]) == (105, 15)
    assert accuracy["random"] > accuracy["grouped"] + 0.25
    assert accuracy["leakage_gap"] > 0
    assert (split_names(store), store.version()) == (["main"], version)

    (by_style,) = json.loads(cli("split", "leakage", "--by", "style", "--json").stdout)["metrics"]
    assert abs(by_style["grouped"] - by_style["by_writer"]) < 0.2
    assert abs(by_style["style_gap"]) < 0.15
