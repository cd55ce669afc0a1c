"""Fits the handwriting network again, in two steps, so that the second can run on a machine with a GPU.

\b
    python -m scripts.pretraining gather HANDS FONTS FOLDER
    python -m scripts.pretraining fit FOLDER
"""

import shutil
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from safetensors.numpy import save_file

from curate.cache import pack_json
from curate.core.records import Record
from curate.formats import read_truth
from curate.imaging.clean_line import CleanLine
from curate.imaging.networks import RECOGNIZER, path_of
from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from harness.stages.backbones.handwriting import FILE, HEAD
from harness.stages.backbones.line_normalization import FRAME_WIDTH, Framing, strip_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.fine_tuning.fitting import Schedule, best_device
from harness.stages.heads.head import EDITORS_MARKS, shipped_head
from scripts.pretraining import fitting, material, start
from scripts.pretraining.splicing import spliced
from scripts.pretraining.texts import Texts, word_lists
from scripts.pretraining.typesetting import typeset

TYPESET, SPLICED = 64_000, 80_000
BATCH_FRAMES, STEM_STEPS, SCHEDULE = 16_000, 600, Schedule(6400, rate=1.5e-3, head_rate=2e-3)
# A line is cut up for splicing only if its text costs less than this, in nats for each character.
ALIGNABLE = 0.7
EXISTING = click.Path(exists=True, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("hands", type=EXISTING)
@click.argument("fonts", type=EXISTING)
@click.argument("folder", type=click.Path(path_type=Path))
def gather(hands: Path, fonts: Path, folder: Path) -> None:
    """HANDS is the truth file of the `hands` set. FONTS holds the Fontsource files that fonts.txt lists."""
    for name in Path(__file__).with_name("fonts.txt").read_text("utf-8").split():
        (folder / "fonts" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(fonts / f"{Path(name).name}.woff2", folder / "fonts" / f"{name}.woff2")
    lines = filter(None, parallel_map(aligned_line, read_truth(hands).records))
    material.save(folder, lines, word_lists(), start.pretrained_weights(path_of(RECOGNIZER)))


def aligned_line(record: Record) -> material.Line | None:
    strip = strip_of(CleanLine(Picture.from_file(str(record.path)).gray()), Framing())
    text, head = material.plain_text(record.fields["text"]), shipped_head(PRINTED, "a")
    if not (head and 0 < len(text) < strip.pixels.shape[1] // FRAME_WIDTH - 3):
        return None
    frames = head.frames(PRINTED.features(strip))
    is_sure = not EDITORS_MARKS.intersection(text) and frames([text])[0] > -ALIGNABLE * len(text)
    middles = (frames.align(text).sum(1) * FRAME_WIDTH // 2).tolist() if is_sure else []
    return material.Line(strip.pixels, text, record.groups["writer"], middles)


@main.command()
@click.argument("folder", type=EXISTING)
@click.option("--share", default=1.0, help="Of the lines, steps and batch size, for a trial.")
def fit(folder: Path, share: float) -> None:
    """Writes handwriting.safetensors in FOLDER."""
    real, words, pretrained = material.load(folder)
    texts, frames, sources = Texts(words), round(share * BATCH_FRAMES), {"real": real}
    batches = fitting.mixed(sources, fitting.alphabet_of(sources), frames // 3, device := best_device())
    weights = start.with_new_stem(pretrained, batches, round(share * STEM_STEPS), device)

    sources["spliced"] = spliced(real, texts, round(share * SPLICED))
    sources |= typeset(folder / "fonts", texts, round(share * TYPESET))
    alphabet, schedule = fitting.alphabet_of(sources), replace(SCHEDULE, steps=round(share * SCHEDULE.steps))
    batches = fitting.mixed(sources, alphabet, frames, device)
    network, head = fitting.fit_reader(weights, alphabet, batches, schedule).arrays()
    arrays = network | {HEAD + name: own for name, own in head.items()}
    halved = {name: np.ascontiguousarray(own, np.float16) for name, own in arrays.items()}
    save_file(halved | {"alphabet": pack_json(alphabet)}, folder / FILE.name)


if __name__ == "__main__":
    main()
