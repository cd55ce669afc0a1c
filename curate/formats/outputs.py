"""An engine's output files: which item each is named after, and telling them from the truth that lies beside them."""

import re
from collections.abc import Set
from pathlib import Path

from curate.formats.locate import stem

_TRUTH, _OUTPUT = "gt|truth", r"pred[a-z]*|res|ocr|htr|hyp|out"
_TAG = re.compile(rf"\.[a-z]+\d?$|[_-]({_TRUTH}|{_OUTPUT})$|^({_TRUTH}|{_OUTPUT})[_-]", re.IGNORECASE)


def named_after(name: str, known: Set[str]) -> str | None:
    """The item that `0001`, `0001.bin.pred` or `res_0001` is about."""
    name = stem(name)
    while name not in known and (shorter := stem(_TAG.sub("", name, count=1))) != name:
        name = shorter
    return name if name in known else None


def is_named_as_truth(file: Path) -> bool:
    return bool(re.search(rf"(^|[._-])({_TRUTH})[._-]", file.name, re.IGNORECASE))


def without_truth(files: list[Path], known: Set[str]) -> list[Path]:
    """Many engines write beside the truth, which must not be scored against itself.

    Files that are tagged as truth are used only if the items have no others. Untagged ones give way to files of their
    type that are tagged as output.
    """
    ranks = {}
    for file in files:
        if item := named_after(file.stem, known):
            tags = re.split(r"[._-]", stem(file.stem).replace(item, "", 1).lower())
            is_truth, is_output = (any(re.fullmatch(kind, tag) for tag in tags) for kind in (_TRUTH, _OUTPUT))
            ranks[file] = is_output - is_truth
    outputs = {file.suffix for file, rank in ranks.items() if rank > 0}
    has_others = any(rank >= 0 for rank in ranks.values())
    truth = {
        file for file, rank in ranks.items() if (rank < 0 and has_others) or (rank == 0 and file.suffix in outputs)
    }
    return [file for file in files if file not in truth]
