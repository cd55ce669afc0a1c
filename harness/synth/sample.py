"""Rebuilds the sample that ships with curate: `python -m harness.synth.sample sample_db`."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

from curate.core.temporary import temporary_folder
from curate.formats import read_truth
from curate.imaging.decode import encode
from curate.store import Store
from curate.truth.importing import import_records
from harness.synth.folder import write_mail
from harness.synth.pieces import make_mail
from harness.synth.whole import SHARES

PIECES, WRITERS, COUNTRIES, SEED = 300, 38, 24, 0
WHOLE_COUNTRIES = ("JP", "US", "FR", "GB", "AU", "BR")


def build_sample(folder: Path) -> None:
    """Write `sample.db`, and the `truth.csv`, `key.csv` and `images/` that it came from, over any that are there."""
    pieces = {piece.id: piece for piece in make_mail(PIECES, seed=SEED, writers=WRITERS, countries=COUNTRIES, skew=0.4)}
    # Glyphs would more than double the store's size.
    regions = {name: [region for region in piece.regions if region.kind != "glyph"] for name, piece in pieces.items()}
    with temporary_folder() as scratch:
        made = Path(scratch, "sample")
        write_mail(made, pieces.values(), page=False)
        # Images go in as bytes, so that the store holds no path of the machine that built it.
        records = (
            replace(row, path=None, picture=(made / row.file).read_bytes(), regions=regions[row.id])
            for row in read_truth(made / "truth.csv").records
        )
        with Store(made / "sample.db", create=True) as store:
            import_records(store, records, why="import truth.csv", who="curate")
            store.vacuum()
        shutil.rmtree(folder / "images", ignore_errors=True)
        shutil.copytree(made / "images", folder / "images")
        for name in ("sample.db", "truth.csv", "key.csv"):
            shutil.copyfile(made / name, folder / name)


def build_whole_pieces(folder: Path) -> None:
    """A piece of each form, named for its destination, to try `read` on. They are not in the store."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number, form in enumerate(SHARES):
        (piece,) = make_mail(
            1, seed=SEED + 30 + number, whole=[form], countries=WHOLE_COUNTRIES[number : number + 1], faults=False
        )
        name = f"{form.replace(' ', '-')}-to-{piece.country or 'nowhere'}.jpg"
        (folder / name).write_bytes(encode(piece.pixels, "JPEG", quality=55))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_sample(Path(sys.argv[1]))
    build_whole_pieces(Path(sys.argv[1], "pieces"))
