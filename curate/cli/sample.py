"""The sample that ships with curate: synthetic address blocks, a faulty truth file, and a ready store."""

import shutil
from pathlib import Path

from curate.core.errors import CurateError
from curate.core.files import shipped
from curate.store import Store

STORE = "curate.db"
_OWN_VERSION = "sample version"


def copy_sample(folder: str | Path) -> Path:
    """Copy the sample into a folder, and return its store's path. Only an untouched earlier copy is replaced."""
    source, folder = shipped("sample_db"), Path(folder)
    if folder.resolve().is_relative_to(source.resolve()):
        raise CurateError("The sample itself is never written to. Name another folder.")
    names = {"sample.db": STORE, "truth.csv": "truth.csv", "key.csv": "key.csv"}
    written = (*names.values(), "images", "pieces", "drawings", "findings.csv", "report.html")
    in_the_way = [name for name in written if (folder / name).exists()]
    if in_the_way and not _is_untouched(folder, source):
        raise CurateError(f"{folder} already holds other files ({in_the_way[0]}). Name another folder.")
    (folder / "images").mkdir(parents=True, exist_ok=True)
    names |= {f"images/{image.name}": f"images/{image.name}" for image in (source / "images").iterdir()}
    for name, copy in names.items():
        shutil.copyfile(source / name, folder / copy)
    shutil.copytree(source / "pieces", folder / "pieces", copy_function=shutil.copyfile, dirs_exist_ok=True)
    mark_untouched(folder / STORE)
    return folder / STORE


def mark_untouched(path: Path) -> None:
    """Say that nothing in this copy is the user's own work."""
    with Store(path) as store:
        store.set_setting(_OWN_VERSION, store.version())


def _is_untouched(folder: Path, source: Path) -> bool:
    try:
        with Store(folder / STORE) as store:
            same_truth = (folder / "truth.csv").read_bytes() == (source / "truth.csv").read_bytes()
            return same_truth and store.setting(_OWN_VERSION) == store.version()
    except (CurateError, OSError):
        return False
