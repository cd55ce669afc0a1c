import json
import random
from dataclasses import replace

import pytest

from curate.core.errors import CurateError
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.core.text import Normalization
from curate.formats import page
from curate.store.findings import Finding
from curate.store.listing import list_findings
from curate.truth.importing import import_records
from harness.checks import audit, labels, texts

DIGITS = [str(at % 4) for at in range(60)]
WORDS = ["".join(random.Random(at).choices("abcdefghijklmnop", k=9)) for at in range(60)]


def fill(store, field, values, changed=()):
    values = dict(enumerate(values)) | dict(changed)
    import_records(store, [Record(f"i{at}", fields={field: own} if own else {}) for at, own in values.items()])


def listed(store, path, **options):
    result = audit(store, predictions=path, **options)
    assert not result.failed
    return {f"{own.id}#{own.region}".strip("#"): (own.kind, own.suggested) for own in result.findings}


def test_a_sure_disagreement_is_listed_and_an_unsure_one_is_not(store, table):
    fill(store, "label", DIGITS, {1: "3", 2: "3", 3: ""})
    rows = [f"i{at},{own},{30 if at == 2 else 99.5}%" for at, own in enumerate(DIGITS)]
    assert listed(store, table("id,label,confidence", *rows)) == {"i1": ("wrong", "1"), "i3": ("missing", "3")}


def test_with_no_confidences_every_disagreement_is_listed(store, table):
    fill(store, "label", DIGITS, dict.fromkeys(range(0, 60, 4), "1"))
    rows = [f"i{at},{own}" for at, own in enumerate(DIGITS)]
    assert len(listed(store, table("id,text", *rows))) == 15


@pytest.mark.parametrize("heading", ["p_{}", "prob({})", "Probability {}", "{}"])
def test_probabilities_for_each_class_are_used(store, table, heading):
    fill(store, "label", DIGITS, {1: "3", 2: "3"})
    probabilities = [[0.997 if own == digit else 0.001 for digit in "0123"] for own in DIGITS]
    probabilities[2] = [0, 0, 0.6, 0.4]
    header = ",".join(["id", *map(heading.format, "0123")])
    rows = [",".join([f"i{at}", *map(str, own)]) for at, own in enumerate(probabilities)]
    assert listed(store, table(header, *rows)) == {"i1": ("wrong", "1")}


def test_countries_are_suggested_as_codes_however_they_are_spelt(store, table):
    true = ["Namibia", "France", "Nigeria"] * 20
    fill(store, "country", true, {0: "Japan", 1: "", 2: "Nigeira", 4: "Congo"})
    rows = [f"i{at},{own},0.995,{at == 9}" for at, own in enumerate([*true[:9], "Peru", *true[10:]])]
    assert listed(store, table("id,country,confidence,rejected", *rows)) == {
        "i0": ("wrong", "NA"),
        "i1": ("missing", "FR"),
        "i2": ("misspelt", "NG"),
        "i4": ("unknown", "FR"),
    }


def test_texts_are_weighed_mended_and_chained(store, table):
    store.set_normalization(Normalization(skip=(">x<",)))
    fill(
        store,
        "text",
        WORDS,
        {0: f">no< {WORDS[0]}", 1: f">no< {WORDS[1][:5]}", 2: WORDS[30], 30: WORDS[2], 3: "", 4: WORDS[4][1:]},
    )
    rows = [f"i{at},{own},{0.2 if at == 4 else 0.99}" for at, own in enumerate(WORDS)]
    assert listed(store, table("id,text,confidence", *rows)) == {
        "i1": ("wrong", f">no< {WORDS[1]}"),
        "i2": ("wrong", WORDS[2]),
        "i30": ("wrong", WORDS[30]),
        "i3": ("missing", WORDS[3]),
    }
    assert {own.id for own in list_findings(store) if own.chain} == {"i2", "i30"}


@pytest.mark.parametrize("form", ["named", "placed", "whole"])
def test_lines_are_matched_by_name_by_place_or_in_order(store, table, tmp_path, form):
    lines = [Region(f"l{at}", "line", box_polygon(0, 20 * at, 200, 20 * at + 18), own) for at, own in enumerate(WORDS)]
    import_records(
        store, [Record("p", regions=[replace(own, text=WORDS[7][:6]) if own.id == "l7" else own for own in lines])]
    )
    if form == "placed":
        theirs = [replace(own, id=f"x{at}") for at, own in enumerate(reversed(lines))]
        (path := tmp_path / "p.xml").write_bytes(page.to_xml(Record("p", "p.png", regions=theirs, size=(200, 1200))))
    else:
        whole = ['p,"' + "\n".join(WORDS) + '"']
        path = table("id,text", *(whole if form == "whole" else [f"p#{own.id},{own.text}" for own in lines]))
    assert listed(store, path) == {"p#l7": ("wrong", WORDS[7])}


@pytest.fixture
def opinionated(store, monkeypatch):
    """600 digits of which every 20th is wrong. curate's check is sure of those, but for two, and doubts a right one."""
    true = [str(at % 10) for at in range(600)]
    fill(store, "label", true, dict.fromkeys(range(0, 600, 20), "5"))
    scores = dict.fromkeys(range(40, 600, 20), 0.98) | {0: 0.2, 20: 0.2, 7: 0.6}

    def find(context):
        for at, (item, given) in enumerate(context.rows("id", "label")):
            score, other = scores.get(at, 0.0005), "0" if given != "0" else "6"
            yield Finding(item, "wrong", score, "looks so", "label", given, other, listed=score > 0.5)

    monkeypatch.setattr(labels, "find", find)
    return true


def written(table, name, answers, confidence=0.98):
    return table("id,label,confidence", *(f"i{at},{own},{confidence}" for at, own in enumerate(answers)), name=name)


def test_models_add_to_curates_evidence_as_far_as_they_do_well_here(store, table, opinionated):
    rng = random.Random(0)
    good = written(table, "good.csv", [own if at % 50 != 3 else "9" for at, own in enumerate(opinionated)])
    guessing = written(table, "guessing.csv", rng.choices("0123456789", k=600), 0.999)
    memorized = written(table, "memorized.csv", [given for (given,) in store.rows(["label"])], 0.999)
    wrong = {f"i{at}": ("wrong", "0") for at in range(0, 600, 20)}
    alone = listed(store, [], checks=["labels"])
    assert alone.keys() ^ wrong.keys() == {"i0", "i20", "i7"}
    assert listed(store, [guessing, memorized], checks=["labels"]).keys() ^ alone.keys() <= {"i7"}
    assert listed(store, [guessing, good, memorized], checks=["labels"]) == wrong
    assert "good.csv says 0" in list_findings(store)[0].reason


def test_a_sure_disagreement_on_one_digit_is_listed_against_curates_own_view(store, table, opinionated):
    sure = written(table, "sure.csv", [*opinionated[:3], "8", *opinionated[4:]], 0.995)
    assert listed(store, sure, checks=["labels"])["i3"] == ("wrong", "8")


def test_only_a_model_that_can_read_it_judges_an_illegible_line(store, table, monkeypatch):
    fill(store, "text", WORDS, {0: WORDS[0][::-1]})
    notes = [Finding(f"i{at}", "illegible", 0.9, "too faint", "text", listed=False) for at in range(2)]
    scored = [Finding(f"i{at}", "wrong", 1e-5, "reads as given", "text", listed=False) for at in range(60)]
    monkeypatch.setattr(texts, "find", lambda _: [*notes, *scored])
    rows = [f"i{at},{'zzz' if at == 1 else own},{0.02 if at == 1 else 0.99}" for at, own in enumerate(WORDS)]
    assert listed(store, table("id,text,confidence", *rows)) == {"i0": ("wrong", WORDS[0])}
    assert [own.id for own in list_findings(store, kinds=["illegible"])] == ["i1"]


def test_the_command_takes_several_and_can_leave_curates_model_out(store, table, cli, opinionated):
    first = table("id,label", *(f"i{at},{own}" for at, own in enumerate(opinionated[:50])), "other,1", name="a.csv")
    second = written(table, "b.csv", opinionated[:100])
    said = json.loads(
        cli("audit", "--predictions", first, "--predictions", second, "--predictions-only", "--json").stdout
    )
    assert {own["id"] for own in said["findings"]} == {f"i{at}" for at in range(0, 100, 20)}
    assert "a.csv has no usable prediction for 550" in str(said["notes"]) and "match no item: 1" in str(said["notes"])
    assert "needs --predictions" in cli("audit", "--predictions-only", status=2).output


@pytest.mark.parametrize(("field", "answers"), [("label", "xyz"), ("text", "xyz"), ("country", ["FR", "JP", "PE"])])
def test_a_store_with_no_truth_is_labelled_as_a_models(store, table, cli, field, answers):
    fill(store, field, [""] * 3)
    x, y, z = answers
    first = table(f"id,{field},confidence", f"i0,{x},0.85", f"i1,{y},0.95", f"i2,{z},0.3", name="a.csv")
    second = table(f"id,{field},confidence", f"i0,{x},0.85", f"i1,{z},0.95", name="b.csv")
    assert "too little truth" in cli("audit", "--predictions", first, "--predictions", second).output
    cli("accept", "--min-score", "0.9")
    assert store.rows(["id", field], "by=model") == [("i0", x)]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["id,country", "i1,FR"], {}, "predicts country, but the store holds label"),
        (["id,label", "x,1"], {}, "predicts none"),
        (["id,p_0,p_1", "i1,high,0.1"], {}, "row 2.*p_0 is 'high'"),
        (["id,label", "i1,1"], {"checks": ["duplicates"]}, "would not be used"),
    ],
)
def test_predictions_that_cannot_judge_are_refused(store, table, lines, options, message):
    fill(store, "label", DIGITS)
    with pytest.raises(CurateError, match=message):
        audit(store, predictions=table(*lines), **options)


@pytest.mark.parametrize(("field", "names"), [("label", "abc"), ("country", ["FR", "JP", "TV"])])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("rare", [0, 0.002, None])
def test_a_class_too_rare_to_be_learnt_out_of_fold_is_not_judged(store, table, field, names, count, rare):
    best = [0, 1] * 20 + [0] * count
    fill(store, field, [names[own] for own in best[:40]] + [names[2]] * count, {0: names[1]})
    if rare is None:
        header, cells = f"id,{field},confidence", [f"{names[own]},0.985" for own in best]
    else:
        header = "id," + ",".join(f"p_{name}" for name in names)
        cells = [f"{abs(0.995 - own)},{abs(0.005 - own)},{rare}" for own in best]
    path = table(header, *(f"i{at},{own}" for at, own in enumerate(cells)))
    assert listed(store, path) == {"i0": ("wrong", names[0])}
    assert any("Too few to judge" in note or "no usable" in note for note in audit(store, predictions=path).notes)


def test_a_model_that_learnt_elsewhere_judges_rare_classes(store, table):
    fill(store, "label", "abcdefghij", {0: "z"})
    rows = [f"i{at},{own},0.985" for at, own in enumerate("abcdefghij")]
    assert listed(store, table("id,label,confidence", *rows)) == {"i0": ("wrong", "a")}


@pytest.mark.parametrize("length", [5, 20])
@pytest.mark.parametrize(("errors", "confidence"), [(1, 0.999), (2, 0.999), (1, 0.95)])
def test_small_differences_are_listed_unless_the_stated_confidence_explains_them(
    store, table, errors, length, confidence
):
    read = ["".join(random.Random(at).choices("0123456789", k=length)) for at in range(1000)]
    fill(store, "text", read, {at: "x" * errors + read[at][errors:] for at in range(0, 1000, 20)})
    found = listed(store, table("id,text,confidence", *(f"i{at},{own},{confidence}" for at, own in enumerate(read))))
    if confidence == 0.999:
        assert found == {f"i{at}": ("wrong", read[at]) for at in range(0, 1000, 20)}
    else:
        assert not found
