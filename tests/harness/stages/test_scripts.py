"""The fonts have no Hebrew, so Latin capitals stand for its letters, and are drawn in visual order."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from curate.core.bidi import to_visual
from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region
from curate.core.text import Normalization
from curate.formats import read_truth
from curate.formats.alto import Alto
from curate.formats.page import Page
from curate.imaging.decode import encode
from curate.truth.importing import import_records
from harness.checks import audit
from harness.checks.texts.entries import Writing
from harness.checks.texts.judging import Judgement, judgement_arrays
from harness.checks.texts.measuring import Measures
from harness.checks.texts.reading import Reader
from harness.learning.ctc import Frames
from harness.stages.classic import train_classic
from harness.stages.classic.budget import BUDGETS
from harness.stages.crops import whole
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.vocabulary import language_of, vocabulary
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.fitting import Effort
from harness.stages.lexicon import FromLexicon
from harness.stages.neural import pipeline_for
from harness.stages.neural.training import train_recognizer
from harness.stages.order import LineOrder
from harness.stages.pipeline import assemble
from harness.stages.protocols import Crop
from harness.synth import make_writer, sample_of, write_lines

DRAWN, STORED = "AEHKMRT", "אבגדהוז"
PRINTER = next(number for number in range(40) if not make_writer(number).cursive)


def hebrew(text):
    return text.translate(str.maketrans(DRAWN, STORED))


def drawn(*lines, seed=0):
    visual = [to_visual(hebrew(line)).text.translate(str.maketrans(STORED, DRAWN)) for line in lines]
    return write_lines(visual, PRINTER, seed)[0]


def lines(count):
    random = Random(0)
    for _ in range(count):
        words = ["".join(random.sample(DRAWN, 4)), "".join(random.sample(DRAWN, 3)), "".join(random.sample("347", 2))]
        yield " ".join(random.sample(words, 3))


def samples(count):
    return [
        sample_of(Record(str(at), fields={"text": hebrew(line)}), drawn(line, seed=at))
        for at, line in enumerate(lines(count))
    ]


def frames(visual, doubt=None):
    """Certain of each character, but for one that may be another."""
    alphabet = "".join(sorted({*visual, *(doubt or "")}))
    table = np.full((2 * len(visual), 1 + len(alphabet)), 1e-9)
    table[1::2, 0] = 1
    for at, character in enumerate(visual):
        for one, share in zip(doubt, (0.7, 0.3), strict=True) if doubt and character == doubt[0] else [(character, 1)]:
            table[2 * at, 1 + alphabet.index(one)] = share
    return Frames(np.log(table), alphabet)


@pytest.fixture(scope="module")
def neural():
    made = samples(64)
    return train_recognizer(lambda: made, effort=Effort(frames=30_000, distinct_frames=0, hidden=48))[0]


def test_the_neural_reader_learns_mixed_directions_and_places_the_words(neural):
    reading = pipeline_for("line", neural).read(drawn("MARK 47 THE"))
    assert reading.text == hebrew("MARK 47 THE")
    first, number, last = (bounds(word.polygon) for word in reading.regions[1:])
    assert last[0] < last[2] <= number[0] < number[2] <= first[0] < first[2]


@pytest.mark.parametrize("layout", [Page, Alto])
def test_exported_words_keep_their_order_and_places(neural, layout, tmp_path):
    image = drawn("MARK 47 THE")
    regions = pipeline_for("line", neural).read(image).regions
    (path := tmp_path / "a.xml").write_bytes(layout.to_xml(Record(regions=regions, size=image.shape[::-1])))
    (record,) = read_truth(path, find_images=False).records
    words = [region for region in record.regions if region.kind == "word"]
    assert [word.text for word in words] == hebrew("MARK 47 THE").split()
    assert words[0].polygon[0] > words[1].polygon[0] > words[2].polygon[0]
    assert ('readingDirection="right-to-left"' in path.read_text("utf-8")) == (layout is Page)


def test_a_page_is_read_line_by_line(neural):
    assert pipeline_for("page", neural).read(drawn("MARK 47 THE", "HEAT ARM 34")).text == hebrew(
        "MARK 47 THE\nHEAT ARM 34"
    )


def test_no_character_of_another_script_is_read(neural):
    assert set(pipeline_for("line", neural).read(write_lines("Fly by Quixus", 1)[0]).text) <= set(STORED + "347 ")


def test_a_lexicon_is_in_logical_order(neural):
    image, entries = drawn("TEAM 43"), tuple(map(hebrew, ["MAET 43", "TEAM 34", "TEAM 43", "34 MAET"]))
    assert FromLexicon(neural, entries).recognize(Crop(whole(image), image)).text == hebrew("TEAM 43")


def test_the_classic_reader_learns_it_too_and_reads_no_latin():
    made = samples(60)
    effort = replace(BUDGETS["quick"], characters=2000, synthetic_sheets=8, synthetic_blocks=1)
    pipeline = train_classic(lambda: made, effort=effort)
    assert set(pipeline.recognizer.alphabet) <= set(STORED + "347")
    readings = [pipeline.read(drawn("MARK 47 THE", seed=seed)) for seed in range(5)]
    right = [reading for reading in readings if reading.text == hebrew("MARK 47 THE")]
    assert len(right) >= 3
    assert bounds(right[0].regions[1].polygon)[0] > bounds(right[0].regions[3].polygon)[2]


def test_confidences_spans_alternatives_and_likelihoods_follow_the_text():
    read = Decoder().decode(frames(hebrew("12 (HE) KA"), doubt=hebrew("AM")))
    assert (read.text, read.alternatives[0][0]) == (hebrew("AK (EH) 12"), hebrew("MK (EH) 12"))
    assert np.round(read.confidences, 2).tolist() == [0.7] + [1] * 9
    assert np.argsort([start for start, _ in read.spans]).tolist() == [8, 9, 7, 6, 5, 4, 3, 2, 1, 0]
    texts = [read.text, hebrew("MK (EH) 12"), hebrew("AK (EH) 21")]
    assert np.exp(read.likelihood(texts)).round(2).tolist() == [0.7, 0.3, 0]


def test_the_training_texts_say_which_way_a_mixed_line_runs():
    line = frames(hebrew("new york MA"))
    assert Decoder().decode(line).text == hebrew("new york AM")
    read = Decoder(Language.of([hebrew("KRAM EHT")])).decode(line)
    assert read.text == hebrew("AM new york")
    assert np.exp(read.likelihood([hebrew("AM new york"), hebrew("new york AM")])).round(2).tolist() == [1, 1]


def test_a_letter_and_its_marks_have_one_place():
    read = Decoder().decode(frames(hebrew("E\u05bcA\u05b8")))
    assert read.text == hebrew("A\u05b8E\u05bc")
    assert read.spans[0] == read.spans[1] > read.spans[2] == read.spans[3]
    image = np.zeros((10, 100), np.uint8)
    assert len(assemble([[(Crop(whole(image), image), read)]]).regions[1].attributes["cuts"]) == 1


def test_word_lists_serve_texts_in_visual_order():
    assert language_of([to_visual("שלום לכל העולם היום").text]) == "he"
    assert vocabulary("he").frequencies("שלום"[::-1])[1] > 1e-5


def test_words_cells_and_columns_are_read_from_the_right():
    def order(kind, *boxes):
        return LineOrder().order([Region("", kind, box_polygon(*box), hebrew(text)) for text, *box in boxes])

    row = [(text, 50 * at, 0, 50 * at + 40, 20) for at, text in enumerate(["THE", "new", "york", "ARM"])]
    assert order("word", *row) == [[3, 1, 2, 0]]
    assert order("line", *row) == [[3, 2, 1, 0]]
    prose = [("MARK THE", left, 30 * at, left + 300, 30 * at + 20) for left in (0, 400) for at in range(6)]
    assert order("line", *prose) == [[at] for at in (*range(6, 12), *range(6))]


def test_a_text_of_several_lines_is_learnt_and_judged_line_by_line(neural):
    shown = hebrew("MARK 47 THE\nHEAT ARM 34")
    with FeatureStore(neural.head.backbone, "page") as feature_store:
        found = feature_store.add([sample_of(Record("a", fields={"text": shown}), drawn(*shown.splitlines()))])
        writing = Writing([feature_store.features(line) for line in found], ((), ()))
    assert [line.text for line in found] == [hebrew("EHT 47 KRAM"), hebrew("34 MRA TAEH")]
    reader = Reader(neural.head.backbone, (neural.head,), tuple(line.text for line in found), Normalization())
    right, wrong = (Judgement.from_arrays(judgement_arrays(reader, text, writing)) for text in (shown, shown[1:]))
    assert right.reading == wrong.reading == shown
    measures = Measures(*wrong.measures.T)
    assert (right.gap, wrong.edited([(measures.fit - measures.own_fit).argmax()])) == (0, shown.replace("\n", " "))


def test_the_audit_finds_mends_and_places_errors(store):
    shown = list(lines(60))
    shown[:3] = "MARK 47 THE", "HEAT ARM 34", "TEAM 73 HER"
    given = ["TARK 47 THE", "HEAT 34", None, *shown[3:]]
    records = [
        Record(f"t{at:02}", fields={"text": hebrew(text)} if text else {}, picture=encode(drawn(line, seed=at)))
        for at, (line, text) in enumerate(zip(shown, given, strict=True))
    ]
    import_records(store, records)
    found = {own.id: own for own in audit(store, checks=["texts"]).findings if own.listed}
    assert {id: own.suggested for id, own in found.items()} == {f"t{at:02}": hebrew(shown[at]) for at in range(3)}
    assert found["t00"].reason.endswith(hebrew("\u2067[T←M]ARK 47 THE\u2069"))
    width = drawn(shown[0]).shape[1]
    assert bounds(found["t00"].evidence["polygon"])[0] > 0.6 * width
