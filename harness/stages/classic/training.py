"""Training the classic pipeline from nothing: on the truth's boxes and texts, and on writing made from fonts."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, cycle

import numpy as np

from curate.cache import cached_map
from curate.core.cache_keys import cache_key
from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.text import Normalization
from curate.parallel import batched, parallel_map
from harness.learning.folds import Units
from harness.stages.classic import examples
from harness.stages.classic.budget import BUDGETS, Budget
from harness.stages.classic.calibration import confidence_curve
from harness.stages.classic.detector import TEXT_WINDOW, Search, WindowDetector
from harness.stages.classic.examples import Line, Sheet, sheet_of
from harness.stages.classic.pipeline import ClassicPipeline
from harness.stages.classic.reader_training import fit_reader, place_characters, stacked
from harness.stages.classic.recognizer import LatticeRecognizer
from harness.stages.classic.synthesis import synthetic_blocks, synthetic_sheet, texts_to_write
from harness.stages.classic.windows import Shape
from harness.stages.classifier.learners import require_learner
from harness.stages.classifier.network import fit_network
from harness.stages.crops import frames_of
from harness.stages.pipeline import WholeImage
from harness.stages.protocols import CROPS, Detector, InputKind, Samples
from harness.stages.scripts import is_latin_alphabet
from harness.synth.addresses import destinations, make_address

WINDOW_SIDES = (8, 256)
NAMED = 5


def train_classic(
    samples: Samples,
    seed: int = 0,
    *,
    kind: InputKind | None = None,
    learner: str = "network",
    window: Shape | None = None,
    effort: str | Budget = "normal",
    normalization: Normalization | None = None,
    units: Units | None = None,
) -> ClassicPipeline:
    """The detector learns from boxes, and the splitter and the recognizer from lines with their texts.

    Glyph boxes say where characters are. Without them, the model so far aligns each line with its text and is trained
    again. With no text at all, it learns from fonts alone. Truth that boxes only objects trains a detector alone.
    """
    require_learner(learner)
    if window and not all(WINDOW_SIDES[0] <= side <= WINDOW_SIDES[1] for side in window):
        raise CurateError("A window's sides must be between {} and {} pixels.".format(*WINDOW_SIDES))
    budget, plain = BUDGETS[effort] if isinstance(effort, str) else effort, normalization or Normalization()
    rng = np.random.default_rng(seed)

    def sheets(chosen: Iterable[bool]) -> Iterator[Sheet]:
        pictured = ((record, picture) for record, picture in samples() if picture)
        return (sheet_of(record, picture, plain, units) for record, picture in compress(pictured, chosen))

    summary = _TruthSummary(track(sheets(cycle([True])), "Reading the truth"))
    if summary.objects.any() and (window or not summary.characters.any()):
        search = Search(window or summary.object_window, summary.smallest(objects=True), objects=True)
        # Pictures with no object in them are what teaches the background.
        chosen = _drawn(np.ones(len(summary.objects)), budget.boxed_sheets, summary.views, rng)
        return ClassicPipeline(_train_detector(sheets(chosen), int(chosen.sum()), search, budget, seed))

    made = [sheet_of(*sample, plain) for sample in synthetic_blocks(budget.synthetic_blocks, seed)]
    detector: Detector = WholeImage()
    if kind not in CROPS if kind else not summary.all_crops:
        chosen = _drawn(summary.boxed, budget.boxed_sheets, summary.views, rng)
        search = Search(window or TEXT_WINDOW, summary.smallest())
        detector = _train_detector(chain(sheets(chosen), made), int(chosen.sum()) + len(made), search, budget, seed)

    chosen = _drawn(summary.characters, budget.characters, summary.views, rng)
    real, lineless = _cut_lines(sheets(chosen), detector, int(chosen.sum()))
    texts = summary.texts or _address_lines(seed)
    jobs = list(enumerate(texts_to_write(texts, budget.synthetic_sheets, rng)))
    written = parallel_map(partial(_written_lines, seed, plain), jobs, batch=16)
    synthetic = [*chain.from_iterable(track(written, "Writing lines in fonts", len(jobs)))]
    synthetic += [line for sheet in made for line in examples.lines_from(sheet, examples.strip_arrays(detector, sheet))]
    placed, unplaced = place_characters(real, synthetic, budget, seed)
    if placed and not is_latin_alphabet(characters := set().union(*texts)):
        # The fonts served to find the characters, but their letters must not be read into another script.
        synthetic = [line for line in synthetic if characters.issuperset(line.text)]
    reader = LatticeRecognizer.of(*fit_reader(placed, synthetic, learner, budget, seed), texts)
    if calibration := confidence_curve(real, placed, synthetic, texts, learner, budget, seed):
        reader = replace(reader, curve=calibration[0], held_back=calibration[1])
    left_out = {
        "items whose lines were not found": lineless,
        **{why: [line.origin.item for line in lines if not line.origin.is_view] for why, lines in unplaced.items()},
        "characters that it cannot read": sorted(set().union(*summary.texts) - {" ", *reader.alphabet}),
    }
    named = {why: (len(names), list(dict.fromkeys(names))[:NAMED]) for why, names in left_out.items() if names}
    return ClassicPipeline(detector, reader.splitter, reader, left_out=named)


class _TruthSummary:
    """What the truth holds, sheet by sheet, so that a fair share can be drawn before any image is decoded."""

    MOST_TEXTS = 200_000

    def __init__(self, sheets: Iterable[Sheet]) -> None:
        self.texts: list[str] = []
        counts, text_sizes, object_sizes = [], [np.zeros((0, 2))], [np.zeros((0, 2))]
        for sheet in sheets:
            crop = len(sheet.lines) == 1 and not sheet.boxed_text
            length = sum(len(line.text) for line in sheet.lines)
            counts.append((bool(sheet.boxed_text), len(sheet.objects), length, sheet.origin.is_view, crop))
            if not sheet.origin.is_view and len(self.texts) < self.MOST_TEXTS:
                self.texts += [line.text for line in sheet.lines if line.text]
                for sizes, polygons in ((text_sizes, sheet.boxed_text), (object_sizes, sheet.objects)):
                    frames = frames_of(polygons)
                    sizes.append(np.linalg.norm(frames[:, [3, 1]] - frames[:, :1], axis=2))
        self.boxed, self.objects, self.characters, self.views, crops = np.array(counts, int).reshape(-1, 5).T
        self.all_crops = bool(crops.any() and crops.sum() >= 0.9 * np.count_nonzero(self.characters | self.boxed))
        self._text_sizes, self._object_sizes = np.concatenate(text_sizes), np.concatenate(object_sizes)

    def smallest(self, objects: bool = False) -> float:
        heights = (self._object_sizes if objects else self._text_sizes)[:, 0]
        low = 0.8 * float(np.quantile(heights, 0.02)) if len(heights) else np.inf
        # Large writing is shrunk before it is searched, so the search always reaches down to this height.
        return max(6.0, low if objects else min(low, 19.0))

    @property
    def object_window(self) -> Shape:
        """The objects' usual shape, at about the area of a pedestrian's 82 × 36."""
        heights, widths = self._object_sizes.clip(1).T
        root = float(np.sqrt(np.median(heights / widths)).clip(1 / 3, 3))
        return round(54 * root), round(54 / root)


def _drawn(costs: np.ndarray, budget: int, views: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sheets at random, originals before views, until their costs reach the budget."""
    order = np.lexsort([rng.random(len(costs)), views])
    chosen = np.zeros(len(costs), bool)
    chosen[order] = (costs[order] > 0) & (costs[order].cumsum() - costs[order] < budget)
    return chosen


def _train_detector(sheets: Iterable[Sheet], count: int, search: Search, budget: Budget, seed: int) -> WindowDetector:
    work = partial(examples.window_examples, search, budget.windows // count, seed)
    rows, classes = stacked(track(parallel_map(work, sheets, batch=4), "Sampling windows", count))
    if not classes.any() or classes.all():
        raise CurateError("No window fits the truth's boxes, or none is clear of them. Try another `window=`.")
    network = fit_network(
        rows, classes, 2, seed, hidden=(48,), epochs=budget.epochs, description="Training the detector"
    )
    # Objects are searched at twice as many scales, so chance hits come in larger groups.
    return WindowDetector(network, search, min_windows=8) if search.objects else WindowDetector(network, search)


def _cut_lines(sheets: Iterable[Sheet], detector: Detector, count: int) -> tuple[list[Line], list[str]]:
    """The lines, and the items that gave none."""
    what = cache_key(examples.strip_arrays)
    lines, lineless = [], []
    for batch in batched(track(sheets, "Cutting out lines", count), 256):
        work = partial(examples.strip_arrays, detector)
        # Where the detector has a say, the strips are its own, and no use to another model.
        detects = any(len(sheet.lines) > 1 and not sheet.lines[0].polygon for sheet in batch)
        made = parallel_map(work, batch) if detects else cached_map(what, work, batch, key=Sheet.key)
        for sheet, arrays in zip(batch, made, strict=True):
            lines += (own := examples.lines_from(sheet, arrays))
            if not (own or sheet.origin.is_view):
                lineless.append(sheet.origin.item)
    return lines, lineless


def _written_lines(seed: int, normalization: Normalization, job: tuple[int, Sequence[str]]) -> list[Line]:
    sheet = sheet_of(*synthetic_sheet(seed, job), normalization)
    return examples.lines_from(sheet, examples.strip_arrays(WholeImage(), sheet))


def _address_lines(seed: int) -> list[str]:
    """The words to expect of mail whose truth has no text."""
    rng = random.Random(seed)
    lines = [line for country in destinations() * 8 for line in make_address(country, rng).lines[2:]]
    return lines + [line.upper() for line in lines]
