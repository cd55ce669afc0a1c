from dataclasses import replace

import numpy as np
import pytest

from curate.audit.contract import AuditContext, NotApplicable
from curate.core.geometry import bounds, box_iou
from curate.core.records import Record
from curate.imaging.decode import encode
from curate.store import Store
from curate.truth.importing import import_records
from harness.checks import countries
from harness.synth import write_lines
from harness.synth.marks import add_mark, line_box

PIECES = {
    "right": ("France", "75001 Paris|FRANCE"),
    "wrong": ("Australia", "1010 Wien|AUSTRIA"),
    "missing": ("?", "Nelson 7010|NEW ZEALAND"),
    "misspelt": ("ETHOPIA", "Gondar|ETHIOPIA"),
    "misspelt and wrong": ("ETHOPIA", "Oslo|NORWAY"),
    "ambiguous": ("Congo", "Brazzaville|CONGO"),
    "former": ("Czechoslovakia", "Bratislava|SLOVAKIA"),
    "illegible": ("Tuvalu", "Xqzt Wvbn|Kkrrp"),
    "unnamed": ("Germany", "80331 Munich"),
    "other line": ("Japan", "Osaka|JAPAN|AIR MAIL"),
    "other text": ("Peru", "Arequipa PERU"),
    "noisy": ("Canada", "Toronto|CANADA"),
}


def written(name):
    piece = write_lines(["Anna Berger", "4 Mill Lane", *PIECES[name][1].split("|")], writer=4)
    if name == "noisy":
        add_mark(piece[0], "underline", line_box(piece, 3), np.random.default_rng(0))
    return piece


def findings(store):
    context = AuditContext(store, store.version())
    return {(finding.id, finding.kind): finding for finding in countries.find(context)}, context


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("mail") / "curate.db", create=True) as store:
        records = [
            Record(name, f"{name}.png", fields={"country": typed}, groups={"writer": str(n % 6)})
            for n, (name, (typed, _)) in enumerate(PIECES.items())
        ]
        import_records(store, [replace(record, picture=encode(written(record.id)[0])) for record in records])
        return findings(store)[0]


def test_exactly_the_faults_are_listed_each_with_its_mend(found):
    assert {key: finding.suggested for key, finding in found.items() if finding.listed} == {
        ("wrong", "wrong"): "AT",
        ("missing", "missing"): "NZ",
        ("misspelt", "misspelt"): "ET",
        ("misspelt and wrong", "wrong"): "NO",
        ("ambiguous", "unknown"): "CG",
        ("former", "unknown"): "SK",
    }


def test_a_wrong_country_comes_with_a_reason_and_its_box(found):
    wrong = found["wrong", "wrong"]
    assert wrong.reason == "not Australia: last line reads AUSTRIA; 1010 WIEN fits"
    assert wrong.score > 0.99
    assert box_iou(bounds(wrong.evidence["polygon"]), line_box(written("wrong"), 3)) > 0.6


def test_an_illegible_piece_is_not_a_wrong_label(found):
    assert found["illegible", "wrong"].score < 0.2


def test_notes_on_the_image_are_unlisted_and_name_no_field(found):
    notes = {key for key, finding in found.items() if not finding.field} - {("illegible", "no_name")}
    assert notes == {
        ("unnamed", "no_name"),
        ("other line", "other_line"),
        ("other text", "other_text"),
        ("noisy", "noisy"),
    }
    assert not any(found[key].listed for key in notes)


def test_vectors_alone_are_audited_and_a_rare_country_is_too_few_to_judge(store):
    rows = [("FR", "4 9 9 6 F E 6"), ("JP", "5 7 8 5 J N 5")] * 30
    rows += [("FR", "5 7 8 5 J N 5"), ("?", "4 9 9 6 F E 6"), ("TV", "5 7 8 5 J N 5")]
    import_records(
        store, [Record(f"m{n}", fields={"country": c}, vector=tuple(v.split())) for n, (c, v) in enumerate(rows)]
    )
    found, context = findings(store)
    listed = {key: finding.suggested for key, finding in found.items() if finding.listed}
    assert listed == {("m60", "wrong"): "JP", ("m61", "missing"): "FR"}
    assert "Too few to judge from vectors alone: TV." in context.notes


def test_countries_with_nothing_to_look_at_are_not_called_clean(store):
    import_records(store, [Record("m1", fields={"country": "FR"})])
    with pytest.raises(NotApplicable):
        findings(store)
