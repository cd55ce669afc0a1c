import numpy as np
import pytest

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon
from curate.imaging.decode import encode
from harness import audit
from harness.synth import write_lines


def found(store, check, records):
    curate.import_records(store, records)
    result = audit(store, checks=[check])
    assert result.failed == []
    return {(f.id + (f"#{f.region}" if f.region else ""), f.kind, f.suggested) for f in result.findings}


def labelled(field, **values):
    return [Record(item, fields={} if value is None else {field: value}) for item, value in values.items()]


def test_namibia_is_not_missing(store):
    records = labelled("country", a="NA", b=None, c="UNKNOWN DESTINATION", d="ETHOPIA", e="FR")
    assert found(store, "missing", records) == {("b", "missing", ""), ("c", "missing", "")}


def test_an_empty_text_is_not_missing_but_an_untranscribed_line_is(store):
    lines = [Region(name, "line", box_polygon(0, 0, 9, 9), text) for name, text in (("l1", "x"), ("l2", None))]
    records = [*labelled("text", a="", b=None, c="word"), Record("p", regions=lines)]
    assert found(store, "missing", records) == {("b", "missing", ""), ("p#l2", "missing", "")}


def test_spellings_are_never_resolved_silently(store):
    records = labelled("country", a="ETHOPIA", b="Congo", c="Yugoslavia", d="Deutschland", e="?")
    assert found(store, "spellings", records) == {("a", "misspelt", "ET"), ("b", "unknown", ""), ("c", "unknown", "")}


def test_characters(store):
    records = labelled(
        "text",
        a="P\u0430ris",
        b="StraÃŸe",
        c="Ro\u200bma",
        d="Москва Paris",
        e="Größe µm ΔT",
        f="Мoсква",
        g="Köln\ufffd",
    )
    assert found(store, "characters", records) == {
        ("a", "lookalike", "Paris"),
        ("b", "stray", "Straße"),
        ("c", "stray", "Roma"),
        ("f", "lookalike", "Москва"),
        ("g", "stray", ""),
    }


def test_rare_classes_are_too_few_to_judge_and_not_wrong(store):
    records = [Record(str(n), fields={"label": label}) for n, label in enumerate(["cat"] * 10 + ["Cat", "owl"])]
    assert found(store, "classes", records) == {("10", "misspelt", "cat"), ("11", "rare", "")}
    assert [finding.kind for finding in curate.list_findings(store)] == ["misspelt"]


def test_a_label_in_another_case_or_spacing_is_a_slip_unless_it_is_common_too(store):
    labels = ["New York"] * 60 + ["new_york"] * 5 + ["March", "march", "1-23", "12-3", "7", "x"] * 5 + ["7.0"]
    assert found(store, "classes", [Record(str(n), fields={"label": label}) for n, label in enumerate(labels)]) == {
        (str(n), "misspelt", "New York") for n in range(60, 65)
    } | {("95", "misspelt", "7")}
    assert "'march' and 'March'." in audit(store, checks=["classes"]).notes[0]


def test_items_with_no_writer_are_notes(store):
    assert found(store, "writers", [Record("a", groups={"writer": "1"}), Record("b")]) == {("b", "no_writer", "")}
    assert curate.list_findings(store) == []


def test_regions(store):
    shapes = {
        "sound": box_polygon(0, 0, 20, 10),
        "twice": box_polygon(0, 0, 21, 10),
        "flat": ((0, 20), (30, 20)),
        "bow": ((0, 30), (20, 40), (20, 30), (0, 40)),
        "off": box_polygon(90, 50, 130, 60),
        "turned": ((50, 10), (30, 10), (30, 0), (50, 0)),
    }
    regions = [Region(name, "line", shape, "x") for name, shape in shapes.items()]
    record = Record("p", picture=encode(np.zeros((100, 100), np.uint8)), regions=regions)
    kinds = {"twice": "doubled", "flat": "empty_region", "bow": "crossed", "off": "outside", "turned": "odd_corners"}
    assert found(store, "regions", [record]) == {(f"p#{name}", kind, "") for name, kind in kinds.items()}


def test_images(store, scan):
    written = write_lines(["12 Harbour Road", "Bergen", "NORWAY"], writer=1)[0]
    last_row = np.flatnonzero((written < 128).any(axis=1))[-1]
    paper = np.random.default_rng(0).normal(np.linspace(170, 240, 300), 3, (200, 300)).astype(np.uint8)
    paper[50:52, 80:82] = 0
    postmarked = np.pad(written, ((60, 0), (0, 0)), mode="edge")
    for top in (10, 24, 38):
        postmarked[top : top + 3, -60:] = 0
    pictures = {
        "written": written,
        "faint": (200 + written * 0.2).astype(np.uint8),
        "negative": 255 - written,
        "paper": paper,
        "postmarked": postmarked,
        "cut": written[: last_row - 14],
    }
    records = [Record(name, picture=encode(pixels)) for name, pixels in pictures.items()]
    records.append(Record("no text", picture=encode(paper), fields={"text": ""}))
    curate.import_records(store, [Record("lost", path=str(scan("lost.png")))], link=True)
    scan("lost.png").unlink()
    assert found(store, "images", records) == {
        ("paper", "blank", ""),
        ("cut", "clipped", ""),
        ("lost", "unreadable", ""),
    }


@pytest.mark.parametrize("check", ["spellings", "missing", "images", "regions", "characters", "writers", "classes"])
def test_a_check_with_nothing_to_look_at_says_so(store, check):
    outcomes = {outcome.check: outcome.state for outcome in audit(store, checks=[check]).outcomes}
    assert outcomes.pop(check) == "not applicable"
    assert set(outcomes.values()) == {"skipped"}
