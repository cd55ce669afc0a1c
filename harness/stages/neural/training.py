"""Training the neural recognizer, and keeping it only if it beats the pretrained one on writers held back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.core import progress
from curate.core.extras import optional
from curate.core.text import Normalization
from harness.learning.ctc import Frames
from harness.learning.folds import Units, held_back, unit_of
from harness.stages.backbones.handwriting import HANDWRITING
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import LATIN, Backbone
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.search import search
from harness.stages.decoding.vocabulary import language_of
from harness.stages.heads.choice import backbone_for
from harness.stages.heads.feature_store import FeatureStore, Line
from harness.stages.heads.fitting import EFFORTS, Effort, alphabet_of, fit_head, new_head
from harness.stages.heads.head import Head, untrained_frames
from harness.stages.neural import pretrained_recognizer
from harness.stages.neural.recognizer import NeuralRecognizer
from harness.stages.protocols import InputKind, Samples
from harness.stages.scripts import is_latin_alphabet

# With fewer lines than this, nothing can be held back to show that training helped.
MIN_LINES = 8
HELD_SHARE, FEW_LINES, MANY_LINES = 0.12, 40, 500
# The share of the effort that is spent once the held-back lines have rejoined the rest.
LAST_SHARE = 0.35
# Language weights and character bonuses. The first is the usual one.
BLENDS = [(weight, bonus * weight) for weight in (0.7, 0.5, 0.3, 0.9) for bonus in (2.5, 1.5, 3.5)] + [(0.0, 0.0)]
ORDERS, LISTED_SHARES = (6, 8), (0.0, 0.1, 0.3, 0.6)

Fit = Callable[[FeatureStore, Sequence[Line], int, Effort, Head], Head]


@dataclass
class Outcome:
    """What training found. Error rates are of characters, on the held-back lines, against their given texts."""

    lines: int = 0
    views: int = 0
    kept: str = "pretrained"
    network: str = ""
    """The backbone: `printed`, `strokes` or `handwriting`."""
    fine_tuned: bool = False
    held_back: int = 0
    held_back_by: str = ""
    pretrained_cer: float | None = None
    trained_cer: float | None = None
    new_characters: str = ""
    """In the texts, but unknown to the pretrained reader."""
    word_list: str = ""
    """The language whose word list the decoder uses, if one helps."""
    left_out: dict[str, int] = field(default_factory=dict)
    too_long: list[str] = field(default_factory=list)
    """The first few items whose text has more characters than their image has room for."""


def train_recognizer(
    samples: Samples,
    seed: int = 0,
    *,
    kind: InputKind = "line",
    normalization: Normalization | None = None,
    units: Units | None = None,
    effort: Effort | None = None,
    total: int | None = None,
    backbone: Backbone | None = None,
    fine_tune: bool = False,
) -> tuple[NeuralRecognizer, Outcome]:
    """Whole units, such as writers, are held back to check on."""
    units = units or {record.id: unit_of(record, picture) for record, picture in samples()}
    effort, normalization = effort or EFFORTS["normal"], normalization or Normalization()
    if fine_tune:
        # Its batches are distorted as they are made.
        fit, backbone, effort = _fine_tuner(), HANDWRITING, replace(effort, max_variants=0)
    else:
        fit, backbone = fit_head, backbone or backbone_for(samples(), kind)
    with FeatureStore(backbone, kind, normalization, keeps_strips=fine_tune) as feature_store:
        given = feature_store.add(samples(), total=total)
        originals = [line for line in given if line.learnable and not line.is_view]
        too_long = [line for line in given if line.text and not line.learnable and not line.is_view]
        left_out = +(feature_store.skipped + Counter({"texts too long for the ink in their image": len(too_long)}))
        outcome = Outcome(len(originals), left_out=dict(left_out), too_long=[line.item for line in too_long[:5]])
        known, outcome.network = PRINTED.characters, type(backbone).__name__.lower()
        outcome.new_characters = "".join(character for character in alphabet_of(originals) if character not in known)
        if len(originals) < MIN_LINES:
            return _pretrained_for(kind, originals), outcome

        items = {line.item for line in originals}
        missing = effort.distinct_frames - sum(line.frames for line in given)
        for variant in range(min(effort.max_variants, round(missing / sum(line.frames for line in originals)))):
            plain = ((record, picture) for record, picture in samples() if record.id in items and not record.parent)
            feature_store.add(
                (sample for sample in plain if sample[1] and not sample[1].recipe), variant + 1, len(items)
            )
        lines = [line for line in feature_store.lines if line.learnable]
        outcome.views = len(lines) - len(originals)
        return _fit_and_check(fit, feature_store, lines, units, seed, effort, normalization, outcome), outcome


def _fine_tuner() -> Fit:
    optional("torch", "Fine-tuning")
    from harness.stages.fine_tuning.tuning import fine_tune

    return fine_tune


def _fit_and_check(
    fit: Fit,
    feature_store: FeatureStore,
    lines: list[Line],
    units: Units,
    seed: int,
    effort: Effort,
    normalize: Normalization,
    outcome: Outcome,
) -> NeuralRecognizer:
    rest, held, outcome.held_back_by = _hold_back(lines, units, seed)
    outcome.held_back = len(held)
    plain = _pretrained_for(feature_store.kind, lines)

    # However large the set, none of it goes unseen.
    frames = max(effort.frames_for(lines), 2 * sum(line.frames for line in lines if not line.is_view))
    head = new_head(feature_store, lines, effort, np.random.default_rng(seed))
    head = fit(feature_store, rest, seed, replace(effort, frames=round(frames * (1 - LAST_SHARE))), head)

    truths = [line.text for line in held]
    with progress.step("Checking on held-back lines"):
        before = [_untrained_frames(plain, feature_store, line) for line in held]
        after = [_frames(head, feature_store, line) for line in held]
        old = np.array([Levenshtein.distance(normalize(a.best_path()), b) for a, b in zip(before, truths, strict=True)])
        language, new = _blend(_language([line.text for line in rest if not line.is_view], truths), after, truths)
        outcome.pretrained_cer, outcome.trained_cer = (float(e.sum() / sum(map(len, truths))) for e in (old, new))
        # The gain must be more than chance would give: one standard error of the paired differences.
        if (old - new).sum() <= np.sqrt(len(held)) * (old - new).std():
            return replace(plain, decoder=Decoder().calibrated(list(zip(before, truths, strict=True))))
        decoder = Decoder(language).calibrated(list(zip(after, truths, strict=True)))

    outcome.kept, outcome.word_list = "trained", language.word_list if language.listed else ""
    outcome.fine_tuned = head.backbone != feature_store.backbone
    last = replace(effort, frames=round(frames * LAST_SHARE), rate=effort.rate / 2)
    counts = Language.of((line.text for line in lines if not line.is_view), language.order).counts
    decoder = replace(decoder, language=replace(language, counts=counts))
    return NeuralRecognizer(fit(feature_store, lines, seed + 1, last, head), decoder)


def _untrained_frames(plain: NeuralRecognizer, feature_store: FeatureStore, line: Line) -> Frames:
    """What training must beat. A backbone that was chosen for these lines reads them best, and stands for the rest."""
    if feature_store.keeps_strips:
        # Fine-tuning takes the handwriting network whatever the writing, and may do worse than the other.
        return plain.untrained(PRINTED.features(feature_store.strip(line)))[0]
    features = feature_store.features(line)
    is_handwriting = feature_store.backbone == HANDWRITING
    return untrained_frames(HANDWRITING, features) if is_handwriting else plain.untrained(features)[0]


def _frames(head: Head, feature_store: FeatureStore, line: Line) -> Frames:
    is_stored = head.backbone == feature_store.backbone
    return head.frames(feature_store.features(line) if is_stored else head.backbone.features(feature_store.strip(line)))


def _pretrained_for(kind: InputKind, lines: Sequence[Line]) -> NeuralRecognizer:
    """The pretrained reader, which may go beyond the Latin script only to the characters of these lines."""
    alphabet, plain = alphabet_of(lines), pretrained_recognizer(kind)
    beyond = set(alphabet).difference(LATIN) & set(PRINTED.characters)
    starting = plain.starting and (not beyond or is_latin_alphabet(alphabet))
    return replace(plain, alphabet=LATIN + "".join(sorted(beyond)), starting=starting)


def _hold_back(lines: list[Line], units: Units, seed: int) -> tuple[list[Line], list[Line], str]:
    """The lines to fit on, the originals to check on, and what keeps the two apart."""
    count = sum(not line.is_view for line in lines)
    share = min(max(HELD_SHARE * count, FEW_LINES), MANY_LINES, count / 4) / count
    keys = [(*units[line.item][:2], (units[line.item].piece, line.region or line.text)) for line in lines]
    is_held, level = held_back(keys, share, seed)
    if not (held := [line for line in compress(lines, is_held) if not line.is_view]):
        originals = [line for line in lines if not line.is_view]
        return originals[1::2], originals[::2], "line"
    sample = [held[index] for index in np.random.default_rng(seed).permutation(len(held))[:MANY_LINES]]
    return list(compress(lines, ~is_held)), sample, ("unit", "item", "line")[level]


def _language(texts: Sequence[str], held: Sequence[str]) -> Language:
    """A model of the texts, with the order and the share of their language's word list that best predict the others."""

    def fit(choice: Language) -> float:
        return sum(map(choice.log_probability, held))

    # One at a time, since each builds its own tables.
    plain, code = max((Language.of(texts, order) for order in ORDERS), key=fit), language_of(texts)
    return max((replace(plain, word_list=code, listed=share) for share in (LISTED_SHARES if code else [0.0])), key=fit)


def _blend(language: Language, lines: Sequence[Frames], truths: Sequence[str]) -> tuple[Language, np.ndarray]:
    """The language model with the weight that reads these lines best, and each line's errors then."""
    errors = np.zeros((len(BLENDS), len(lines)), int)
    searcher = replace(language, weight=BLENDS[0][0], bonus=BLENDS[0][1])
    for index, (frames, truth) in enumerate(zip(lines, truths, strict=True)):
        texts = list(dict.fromkeys([*search(frames, searcher), " ".join(frames.best_path().split())]))
        terms = [[searcher.log_probability(text) for text in texts], [len(text) for text in texts]]
        best = (frames(texts) + np.array(BLENDS) @ terms).argmax(1)
        errors[:, index] = [Levenshtein.distance(texts[choice], truth) for choice in best]
    # With so many to choose from, one would win by chance: leaving the usual blend takes two standard errors.
    extra = errors - errors[0]
    choice = int((extra.sum(1) + 2 * np.sqrt((extra**2).sum(1))).argmin())
    return replace(language, weight=BLENDS[choice][0], bonus=BLENDS[choice][1]), errors[choice]
