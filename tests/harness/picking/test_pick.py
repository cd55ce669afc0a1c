import io
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from openpyxl import load_workbook
from PIL import Image

import curate
from curate import CurateError, Record
from harness import pick
from harness.picking.selection import by_coverage, by_variance
from harness.synth import make_characters, sample_of
from tests.curate.style.samples import add_lines, line, writer_of


@pytest.fixture(scope="module")
def samples():
    return list(make_characters(160, "0147"))


def fill(store, samples, labelled=(), writers=8):
    records = [
        Record(own.id, fields=own.fields if at in labelled else {}, picture=picture.data)
        for at, (own, picture) in enumerate(samples)
    ]
    groups = [{"writer": f"w{at // 4 % writers}"} if writers else {} for at in range(len(records))]
    curate.import_records(store, [replace(own, groups=group) for own, group in zip(records, groups, strict=True)])
    return {own.id: own.fields["label"] for own, _ in samples}


def test_rounds_cover_every_class_repeat_nothing_and_come_to_guess_well(store, samples, cli):
    key = fill(store, samples)
    first = pick(store, 12)
    assert first.field == "label" and {key[own.id] for own in first.picked} == set("0147")
    assert not store.fields("truth")
    second = pick(store, 12)
    assert "earlier batches" in second.notes[0]
    for own in [*first.picked, *second.picked]:
        curate.correct(store, own.id, {"label": key[own.id]})
    cli("pick", "--count", "20", "--out", "third.csv")
    cli("apply", "third.csv")
    third = store.rows(["id", "label"], "pick_batch=3")
    assert store.count("label!=") == 44 and sum(key[item] == label for item, label in third) >= 15
    cli("export", "all.csv")
    assert "batch" not in (store.path.parent / "all.csv").read_text()


def test_duplicates_and_blanks_are_not_picked(store, samples):
    copies = [(replace(own, id=f"copy{at}"), picture) for at, (own, picture) in enumerate(samples[:8])]
    blank = sample_of(Record("blank", fields={"label": ""}), np.full((20, 20), 255, np.uint8))
    fill(store, [*samples[:8], *copies, blank], labelled=range(3))
    batch = pick(store, 100)
    assert sorted(int(own.id[-1]) for own in batch.picked) == [3, 4, 5, 6, 7]
    assert "only 5 items" in batch.notes[0]


@pytest.mark.parametrize("writers", [8, 0])
def test_a_test_sample_is_kept_apart_in_a_new_split(store, samples, cli, writers):
    fill(store, samples, labelled=range(8), writers=writers)
    for _ in range(2):
        batch = pick(store, 20, test=10)
        parts = curate.parts_of(store, "main")
        assert batch.parts == {"train": 20, "test": 10}
        assert {(parts[own.id], own.guess) for own in batch.test} == {("test", "")}
        assert store.count(batch.filter) == 30
    assert store.count("label!= part=train") == 8
    cli("split", "check", "main")


def test_an_earlier_batch_never_joins_a_new_test_part(store, samples):
    fill(store, samples)
    pick(store, 40)
    pick(store, 0, test=10)
    assert store.count("pick_batch=1 part=train") and not store.count("pick_batch=1 part=test")
    curate.extend_split(store, "main")
    assert not store.count("pick_batch=1 part=test")


def test_picks_avoid_held_out_writers_and_new_writers_train(store, samples, cli):
    fill(store, samples[:80], labelled=range(40), writers=5)
    curate.make_split(store, "main")
    before = curate.parts_of(store, "main")
    curate.import_records(
        store,
        [
            Record(own.id, groups={"writer": f"w{at % 7}"}, picture=picture.data)
            for at, (own, picture) in enumerate(samples[80:])
        ],
    )
    batch = pick(store, 200)
    after = curate.parts_of(store, "main")
    assert before.items() <= after.items() and {after[own.id] for own in batch.picked} == {"train"}
    assert {"w5", "w6"} < {writer for (writer,) in store.rows(["writer"], batch.filter)}
    cli("split", "check", "main")
    with pytest.raises(CurateError, match="held out of training"):
        pick(store, 1)


def add_unlabelled(store, writers, numbers):
    curate.import_records(store, [Record(f"{w}-{n:02}", picture=line(w, n)[1]) for w in writers for n in numbers])


def writers_in(store, part):
    return {writer_of(item) for item, own in curate.parts_of(store, "main").items() if own == part}


def test_with_no_writers_a_test_sample_is_kept_apart_by_style(store):
    add_lines(store, range(10), range(2))
    add_unlabelled(store, range(10), range(2, 12))
    for _ in range(2):
        batch = pick(store, 0, test=8)
        assert batch.parts == {"test": 8} and not store.count("text!= part=test")
        assert writers_in(store, "train") and not writers_in(store, "train") & writers_in(store, "test")


def test_new_items_in_a_held_out_hand_are_not_picked(store):
    add_lines(store, range(10), range(12))
    curate.make_split(store, "main", by="style", parts={"train": 70, "test": 30})
    add_unlabelled(store, range(10), [12])
    picked = {writer_of(own.id) for own in pick(store, 10).picked}
    assert picked == writers_in(store, "train") == set(range(10)) - writers_in(store, "test")


def test_a_workbook_has_the_images_and_comes_back_through_apply(store, samples, cli, tmp_path):
    key = fill(store, samples[:40], labelled=range(20))
    said = json.loads(cli("pick", "--count", "5", "--out", "batch.xlsx", "--json").stdout)
    book = load_workbook(tmp_path / "batch.xlsx")
    assert [image.anchor._from.row for image in book.active._images] == [1, 2, 3, 4, 5]
    assert Image.open(io.BytesIO(book.active._images[0]._data())).height == 64
    book = load_workbook(tmp_path / "batch.xlsx")
    for row, own in zip(list(book.active.rows)[1:], said["picked"], strict=True):
        assert (row[1].value, row[3].value) == (own["guess"], own["id"])
        row[1].value = key[own["id"]]
    book.save(tmp_path / "batch.xlsx")
    cli("apply", "batch.xlsx")
    assert dict(store.rows(["id", "label"], said["filter"])).items() <= key.items()


def test_words_are_picked_with_their_readings(store):
    from PIL import ImageDraw, ImageFont

    def drawn(text):
        image = Image.new("L", (330, 48), 255)
        ImageDraw.Draw(image).text((8, 4), text, 0, ImageFont.load_default(32))
        return sample_of(Record(), np.asarray(image))[1].data

    texts = ["North Street", "North Streets", "Quixotic wharf", ""]
    records = [Record(f"i{at}", picture=drawn(text)) for at, text in enumerate(texts)]
    curate.import_records(store, records)
    batch = pick(store, 4)
    assert batch.field == "text" and "i3" not in {own.id for own in batch.picked}
    assert "Quixotic wharf" in {own.guess for own in batch.picked}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "how many"),
        (["--count", "1", "--check", "1"], "cannot be combined"),
        (["--count", "1", "--where", "writer=nobody"], "nothing to pick"),
        (["--test", "2"], "kept apart"),
    ],
)
def test_what_cannot_be_picked_is_refused_and_changes_nothing(store, samples, cli, arguments, message):
    fill(store, samples[:8], labelled=range(4), writers=1)
    assert message in cli("pick", *arguments, status=2).output
    assert store.version() == 1 and not curate.list_splits(store)


def test_a_batch_spreads_over_the_doubtful_clusters_that_have_no_label():
    rng = np.random.default_rng(0)
    cluster = np.arange(600) % 6
    vectors = np.eye(6)[cluster] + rng.normal(0, 0.02, (600, 6))
    chosen = by_variance(vectors, np.where(cluster == 5, 0.01, 1), vectors[cluster == 0][:5], 4)
    assert Counter(cluster[chosen]) == dict.fromkeys([1, 2, 3, 4], 1)
    assert len(set(by_variance(vectors, np.ones(600), vectors[:0], 450))) == 450


def test_coverage_prefers_what_is_common_and_not_yet_labelled():
    rows = [dict.fromkeys(own, 1) for own in ("ab", "ab", "cd", "cd", "ef", "ef", "z")]
    assert by_coverage(rows, [1] * 7, ["ab"] * 9, 2) == [2, 4]
