import json
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

import curate
import harness
from curate.audit.blind import answer_blind, blind_sample, next_turn
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.imaging.decode import encode
from curate.truth.error_estimates import kept_estimates

KEY = {f"d{n}": str(n % 4) for n in range(80)}


def answer(store, name, values, field="label"):
    with store.change(name, "file") as change:
        for item, value in values.items():
            item, _, region = item.partition("#")
            change.answer(item, field, value, region, annotator=name)
    return change.id


def labels(store):
    return dict(store.rows(["id", "label"]))


def disputes(store):
    return {finding.id: finding for finding in curate.list_findings(store, kinds=["disputed"])}


def drawn(text, seed, size=(32, 32)):
    draw, image = random.Random(seed), Image.new("L", size, 255)
    ImageDraw.Draw(image).text(
        (6 + 3 * draw.random(), 3 * draw.random()), text, fill=0, font_size=20 + 6 * draw.random()
    )
    return encode(image.rotate(draw.uniform(-2, 2), fillcolor=255))


@pytest.fixture
def team(store):
    """Ann and Bob are right but for d0, on which only they answered. Cyd is wrong on d1 to d20."""
    curate.import_records(store, [Record(item) for item in KEY])
    answer(store, "ann", KEY | {"d0": "1"})
    answer(store, "bob", {item: label for item, label in KEY.items() if item not in ("d1", "d2")})
    answer(store, "cyd", {item: "9" if n <= 20 else KEY[item] for n, item in enumerate(KEY) if n})
    return store


def test_agreement_gives_each_persons_rate_and_confusions(team, cli):
    found = json.loads(cli("agreement", "--json").stdout)
    cyd = found["annotators"]["cyd"]
    assert cyd["low"] < cyd["error_rate"] == pytest.approx(20 / 79, abs=0.01)
    assert found["annotators"]["ann"]["error_rate"] < 0.02
    assert {(own["answered"], own["count"]) for own in cyd["confusions"]} == {("9", 5)}
    assert [(pair["shared"], round(pair["same"], 2)) for pair in found["pairs"]] == [(78, 0.99), (79, 0.75), (77, 0.77)]
    assert "→ 9 (5)" in cli("agreement").stdout


def test_consensus_is_one_change_set_that_follows_the_better_person_and_queues_a_toss_up(team, cli):
    assert harness.consensus(team, dry_run=True).written == 80 and team.version() == 4
    assert "Change 5: 80 values set" in cli("consensus").stdout
    assert labels(team) | {"d0": "0"} == KEY
    assert team.count("by=consensus") == 80
    assert disputes(team).keys() == {"d0"}
    assert {disputes(team)["d0"].given, disputes(team)["d0"].suggested} == {"0", "1"}
    assert curate.accept(team, 0).taken == 0
    assert harness.consensus(team).change is None and disputes(team).keys() == {"d0"}

    curate.undo(team)
    assert set(labels(team).values()) == {None} and disputes(team) == {}
    assert harness.consensus(team, where="id=d3").written == 1
    assert curate.check(team).faults == []


def test_a_persons_decision_is_never_overruled(team):
    harness.consensus(team)
    curate.mend(team, [disputes(team)["d0"].number], "3", who="eve")
    curate.correct(team, "d30", {"label": "7"}, who="eve")
    assert harness.consensus(team).kept == 2
    assert (labels(team)["d0"], labels(team)["d30"], disputes(team)) == ("3", "7", {})
    # Her decisions count against the others, and not for herself.
    found = harness.agreement(team).annotators
    assert "eve" not in found and found["bob"].error_rate == pytest.approx(2 / 78, abs=0.005)

    answer(team, "dan", {"d30": KEY["d30"]})
    harness.consensus(team)
    assert (labels(team)["d30"], disputes(team)["d30"].suggested) == ("7", KEY["d30"])
    curate.dismiss(team, [disputes(team)["d30"].number], who="eve")
    harness.consensus(team)
    assert disputes(team) == {}


def test_values_go_back_once_their_answers_are_undone(store):
    curate.import_records(store, [Record("a", fields={"label": "1"}), Record("b")])
    sheets = [answer(store, name, {"a": "2", "b": "3"}) for name in ("ann", "bob")]
    harness.consensus(store)
    assert labels(store) == {"a": "2", "b": "3"}
    for number in sheets:
        curate.undo(store, number)
    assert harness.consensus(store).restored == 2
    assert labels(store) == {"a": "1", "b": None}
    with pytest.raises(curate.CurateError, match="no answers"):
        harness.consensus(store)


@pytest.mark.parametrize("copied", [True, False])
def test_the_truth_file_is_one_more_annotator_unless_it_is_a_copy_of_one(store, copied):
    cyd = KEY | {"d1": "2", "d2": "1"}
    truth = cyd if copied else KEY | {"d5": "8"}
    curate.import_records(store, [Record(item, fields={"label": label}) for item, label in truth.items()])
    answer(store, "ann", KEY), answer(store, "cyd", cyd)
    for _ in range(2):
        imported = harness.agreement(store).imported
        assert imported is None if copied else imported.error_rate == pytest.approx(1 / 80, abs=0.005)
        harness.consensus(store)
    assert disputes(store).keys() == ({"d1", "d2"} if copied else set())
    assert labels(store) == (cyd if copied else KEY)


@pytest.mark.parametrize("marked", [False, True])
def test_an_export_that_returns_from_label_studio_is_decided_only_where_it_says_so(store, scan, tmp_path, marked):
    curate.import_records(store, [Record("d0", "d0.png", path=str(scan("d0.png")))])
    curate.export(store, tmp_path / "out", format="label-studio")
    (task,) = json.loads((path := tmp_path / "out/tasks.json").read_text())
    task["annotations"] = [
        {"completed_by": who, "result": [{"from_name": "label", "value": {"text": [label]}}]}
        for who, label in enumerate("771", 1)
    ]
    task["annotations"][-1]["ground_truth"] = marked
    path.write_text(json.dumps([task]))
    curate.import_truth(store, path)
    assert labels(store) == {"d0": "1"}
    harness.consensus(store)
    assert labels(store) == {"d0": "1" if marked else "7"}


def test_the_images_settle_what_two_people_cannot(store):
    pictures = {item: drawn(label, item) for item, label in KEY.items()}
    curate.import_records(store, [Record(i, groups={"writer": i[-1]}, picture=own) for i, own in pictures.items()])
    answer(store, "ann", KEY | {"d0": "1", "d7": "1"})
    answer(store, "bob", KEY | {f"d{n}": str((n + 2) % 4) for n in range(1, 7)} | {"d7": "2"})
    found = harness.agreement(store).annotators
    assert [found[name].error_rate * 80 for name in found] == pytest.approx([2, 7], abs=0.5)
    assert harness.consensus(store).by_model == 1
    assert labels(store) == KEY
    assert store.rows(["id"], "by=model") == [("d7",)]


def test_the_reading_is_aligned_with_the_answers_and_never_overrules_them_all(store):
    key = {"a": "Garden Lane", "b": "Market Street", "c": "Station Road", "d": "Church Hill", "e": "Mill Road"}
    key |= {word: word for word in ("London", "Bristol", "Oxford", "Dover", "Leeds", "York", "Bath", "Hull")}
    curate.import_records(store, [Record(item, picture=drawn(text, item, (190, 36))) for item, text in key.items()])
    answer(store, "ann", key | {"a": "Gorden Lane", "b": "Marker Street", "d": "Chorch Hill"}, "text")
    answer(store, "bob", key | {"a": "Garden Lame", "c": "Station Toad", "d": "Chorch Hill"}, "text")
    harness.consensus(store)
    assert dict(store.rows(["id", "text"])) == key | {"d": "Chorch Hill"}
    assert store.count("by=model") == 0


def test_lines_keep_their_markup_and_reach_their_words(store):
    store.set_normalization(curate.Normalization(unwrap=("[x]",)))
    box = box_polygon(0, 0, 9, 9)
    regions = [
        Region("l", "line", box, "to Anny"),
        Region("v", "word", box, "to", "l"),
        Region("w", "word", box, "Anny", "l"),
    ]
    curate.import_records(store, [Record("p", regions=regions), Record("q")])
    for name, line, text in (
        ("ann", "to Anne", "Dear [Sir] Jahn"),
        ("bob", "to Anne", "Deer Sir John"),
        ("cyd", "to Anne", "Dear Sit John"),
    ):
        answer(store, name, {"p#l": line, "q": text}, "text")
    harness.consensus(store, model=False)
    assert [region.text for region in store.record("p").regions] == ["to Anne", "to", "Anne"]
    assert store.record("q").fields["text"] in ("Dear [Sir] John", "Dear Sir John")


def test_a_blind_pass_estimates_the_remaining_error_once_its_disagreements_are_decided(store, cli):
    blank = encode(np.zeros((4, 4), np.uint8))
    curate.import_records(store, [Record(item, fields={"label": label}, picture=blank) for item, label in KEY.items()])
    sample = blind_sample(store, "label", 0.25)
    assert len(sample) == 20 and blind_sample(store, "label", 0.5)[:20] == sample
    curate.correct(store, sample[-1][0], {"label": KEY[sample[-1][0]]}, who="Ann")
    assert next_turn(store, sample, "ann", 50).own == 1
    for number, cell in enumerate(sample):
        answer_blind(store, cell, "9" if number < 3 else KEY[cell[0]], who="bob")
    assert next_turn(store, sample, "cyd", 50) == ([], 20, 0)
    assert labels(store) == KEY and len(disputes(store)) == 3

    harness.consensus(store, model=False)
    assert "3 disagreements" in cli("agreement", "--no-model").stdout and kept_estimates(store) == []
    first, *others = (finding.number for finding in disputes(store).values())
    curate.mend(store, [first], "9", who="eve")
    for number in others:
        (finding,) = (own for own in disputes(store).values() if own.number == number)
        curate.mend(store, [number], KEY[finding.id], who="eve")
    (check,) = harness.agreement(store, model=False).blind
    assert (check.undecided, check.estimate.wrong, check.estimate.checked, check.estimate.population) == (0, 1, 20, 80)
    assert kept_estimates(store) == [check.estimate]
    assert harness.agreement(store, model=False, since=store.version()).blind == []
