import itertools
import random
import re
import sqlite3
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate import cache
from curate.audit.contract import AuditContext, Finding
from curate.audit.decisions import accept
from curate.audit.remaining import Share
from curate.core.geometry import bounds
from curate.core.records import Record
from curate.core.text import Normalization
from curate.imaging.decode import encode
from curate.store.purge import purge
from curate.truth.importing import import_records
from harness.checks import audit
from harness.checks.texts import fold_models, out_of_fold, rounds
from harness.checks.texts.calibration import USUAL
from harness.checks.texts.chains import chains_of, one_each
from harness.checks.texts.entries import entries_of
from harness.checks.texts.error_model import ErrorKind, error_between
from harness.checks.texts.evidence import EVIDENCE, Evidence
from harness.checks.texts.placeholders import mark_placeholders
from harness.checks.texts.planting import Planter
from harness.checks.texts.wording import mended, reason_for
from harness.checks.texts.words import Words
from harness.synth import make_writer, sample_of, write_lines

FIRST = ["Green", "North", "Mill", "Castle", "River", "Market", "Garden", "Station", "Church", "Bridge"]
LAST = ["Road", "Lane", "Street", "Square", "Avenue", "Place"]
NAMES = random.Random(0).sample([f"{first} {last}" for first in FIRST for last in LAST], 48)
PRINTERS = [number for number in range(40) if not make_writer(number).cursive][:6]


def written(name, lines, number=0, turned=False, **truth):
    pixels, regions = write_lines(lines, PRINTERS[number % 6], number)
    picture = sample_of(Record(name), pixels[::-1, ::-1].copy() if turned else pixels)[1]
    record = Record(name, groups={"writer": f"w{number % 6}"}, picture=picture.data, **truth)
    return record, [region for region in regions if region.kind == "line"]


def crops(store, changed=(), names=NAMES, turned=()):
    labels = dict(enumerate(names)) | dict(changed)
    fields = [{} if labels[at] is None else {"text": labels[at]} for at in range(len(names))]
    made = [written(f"t{at:02}", name, at, at in turned, fields=fields[at])[0] for at, name in enumerate(names)]
    import_records(store, made)


def pages(store, change):
    records = []
    for number in range(12):
        record, lines = written(f"p{number}", NAMES[4 * number : 4 * number + 4], number)
        records.append(
            replace(
                record, regions=[replace(line, text=change(number, at, line.text)) for at, line in enumerate(lines)]
            )
        )
    import_records(store, records)


def findings(store):
    result = audit(store, checks=["texts"])
    assert not result.failed
    return {f"{found.id}#{found.region}".strip("#"): found for found in result.findings}


def test_slips_are_found_marked_and_mended_and_missing_texts_filled(store):
    crops(
        store,
        {
            3: NAMES[3][:2] + "x" + NAMES[3][3:],
            10: NAMES[10][:1] + NAMES[10][2:],
            20: NAMES[20][:4],
            30: "Oslo 17",
            40: None,
        },
    )
    found = findings(store)
    assert {name: own.suggested for name, own in found.items()} == {
        f"t{at:02}": NAMES[at] for at in (3, 10, 20, 30, 40)
    }
    assert f"{NAMES[3][:2]}[x→{NAMES[3][2]}]" in found["t03"].reason
    assert found["t40"].kind == "missing" and found["t40"].score > 0.5
    left, _, right, _ = bounds(found["t20"].evidence["polygon"])
    assert right - left > store.record("t20").size[0] / 2
    width = store.record("t03").size[0]
    assert (
        0
        < min(x for x, _ in found["t03"].evidence["polygon"])
        < max(x for x, _ in found["t03"].evidence["polygon"])
        < width / 2
    )


def test_small_real_slips_are_found(store):
    names = [
        "Paris 2 August 1925",
        "your house and land",
        "to my dear wife",
        "Vitry s/ Seine today",
        "to my two sons",
        "the old Mill Lane",
    ]
    typed = [
        "Paris 2 August 1945",
        "our house and land",
        "to my my dear wife",
        "Vitry s/ SeineVitry-sur-Seine today",
        "to my sons",
        "the XXXX Mill Lane",
    ]
    crops(store, enumerate(typed), [*names, *NAMES[6:30]])
    found = findings(store)
    assert {name: own.suggested for name, own in found.items()} == {f"t{at:02}": own for at, own in enumerate(names)}
    assert "XXXX is a placeholder" in found["t05"].reason


def scrawl(seed):
    """A signature: ink in a line, but no letters."""
    draw, steps = np.random.default_rng(seed), np.linspace(0, 1, 900)
    turns = np.cumsum(draw.uniform(0, 0.35, len(steps)))
    points = np.column_stack([30 + 300 * steps + 14 * np.cos(1.3 * turns), 40 + 22 * np.sin(turns) * np.sin(9 * steps)])
    return encode(cv2.polylines(np.full((80, 360), 255, np.uint8), [points.astype(np.int32)], False, 0, 2))


def test_writing_that_cannot_be_read_is_illegible_and_accept_leaves_it(store, cli):
    crops(store, {5: "Oslo 17"}, NAMES[:24])
    signed = [
        Record(f"s{at}", fields={"text": NAMES[30 + at]}, groups={"writer": "doctor"}, picture=scrawl(at))
        for at in range(5)
    ]
    import_records(store, signed)
    assert findings(store).keys() == {"t05"}
    result = audit(store, checks=["texts"], kinds=["illegible"])
    assert {(own.id, own.suggested, own.listed) for own in result.findings} == {(own.id, "", False) for own in signed}
    (left,) = result.remaining
    assert (left.judged, left.illegible, left.illegible_by_group["writer"]["doctor"]) == (24, 5, Share(5, 5))
    assert re.search(r"doctor\W+5\W+5\W+100%", cli("audit", "--check", "texts").output)
    assert accept(store, 0).taken == 1


def test_an_edition_s_marks_are_inferred_named_and_kept(store):
    names = [*(f"{name} 2nd d'Or" for name in NAMES[:6]), *NAMES[6:24]]
    typed = {at: names[at].replace("2nd", "2^nd").replace("'", "’" if at else "'") for at in range(6)}
    typed |= {at: names[at].replace(" ", " >old< ") for at in range(6, 10)}
    crops(store, typed | {1: typed[1][:2] + "x" + typed[1][3:]}, names)
    result = audit(store, checks=["texts"])
    assert {own.id: own.suggested for own in result.findings} == {"t01": typed[1]}
    assert all(part in " ".join(result.notes) for part in (">…< is markup", "^ marks a superscript", "are one mark"))


def test_a_writer_s_own_spelling_is_named_and_not_corrected(store):
    odd = ["recieve", "untill", "onely", "bequeathe", "furnitur", "wiffe", "housse", "gardenn"]
    names = [f"we {word} the {name.lower()}" for word, name in zip(odd, NAMES, strict=False)]
    crops(store, names=[*names, *(f"to the {name.lower()} with you" for name in NAMES[8:20])])
    result = audit(store, checks=["texts"])
    assert not result.findings and "the writers' own spelling" in " ".join(result.notes)


def test_a_placeholder_that_the_edition_uses_throughout_is_no_fault(store):
    found = [Finding(str(at), "wrong", 0.9, "", "text", f"the *** of {at}", "the") for at in range(12)]
    context = AuditContext(store, 0)
    mark_placeholders(context, found, ["the will of"] * 12)
    assert not any(own.listed or own.suggested for own in found) and "***" in context.notes[0]


def test_capitals_may_spell_a_sharp_s_as_two(store):
    names = [f"{name} Straße" for name in FIRST * 2]
    crops(store, {at: name.upper() for at, name in enumerate(names)}, names)
    assert not [own for own in findings(store).values() if own.given.upper() == own.suggested.upper()]
    assert len(findings(store)) <= 1


@pytest.mark.parametrize("text", ["ישראל", "ประเทศไทย"])
def test_a_script_that_cannot_be_read_is_neither_wrong_nor_upside_down(store, text):
    scribble = np.random.default_rng(0).choice(np.uint8([0, 255, 255]), (8, 40)).repeat(5, 0).repeat(5, 1)
    crops(store, {0: text}, NAMES[:6], turned=[0])
    import_records(store, [Record("x", fields={"text": text}, picture=encode(scribble))])
    result = audit(store, checks=["texts", "orientation"])
    assert not [own for own in result.findings if own.id == "x" or own.kind == "upside_down"]
    assert "too few in their script" in " ".join(result.notes)


def test_shifted_and_swapped_rows_are_chains_with_one_score(store):
    crops(store, {5: "Oslo 17", 6: NAMES[5], 7: NAMES[6], 8: NAMES[7], 20: NAMES[41], 41: NAMES[20]})
    found = findings(store)
    assert {name: own.chain for name, own in found.items()} == dict.fromkeys(
        ["t05", "t06", "t07", "t08"], "t05"
    ) | dict.fromkeys(["t20", "t41"], "t20")
    assert len({own.score for own in found.values() if own.chain == "t05"}) == 1
    assert found["t05"].related == "t06" and "swapped" in found["t20"].reason
    accept(store, 0.9)
    assert [text for (text,) in store.rows(["text"])] == NAMES
    assert not findings(store)


def test_a_file_that_is_shifted_throughout_is_one_chain(store):
    crops(store, {at: NAMES[at - 1] for at in range(len(NAMES))})
    found = findings(store)
    assert sum(own.suggested == NAMES[int(name[1:])] for name, own in found.items()) >= len(NAMES) - 2
    assert sum(bool(own.chain) for own in found.values()) >= len(NAMES) - 2


def test_regions_are_judged_and_markup_is_neither_doubted_nor_lost(store):
    def change(page, line, text):
        first, last = text.split()
        return {
            (0, 1): f"{first} >old< {last}",
            (1, 2): f">old< {first} {last[:-2]}x{last[-1]}",
            (2, 0): None,
            (3, 0): f"[{first}] {last}",
        }.get((page, line), text)

    store.set_normalization(Normalization(skip=(">x<",), unwrap=("[x]",)))
    pages(store, change)
    assert {name: own.suggested for name, own in findings(store).items()} == {
        "p1#l2": f">old< {NAMES[6]}",
        "p2#l0": NAMES[8],
    }


def test_texts_in_capitals_alone_are_not_doubted_for_their_case(store):
    crops(store, {at: name.upper() for at, name in enumerate(NAMES)} | {9: "OSLO 17"})
    assert {name: own.suggested for name, own in findings(store).items()} == {"t09": NAMES[9].upper()}


def test_equivalent_characters_are_not_faults(store):
    store.set_normalization(Normalization(equivalents={"3": "e", "@@": "o"}))
    crops(store, {at: NAMES[at].replace("e", "3").replace("o", "@@") for at in range(0, 48, 4)})
    assert not findings(store)


def test_a_text_of_several_lines_keeps_its_line_breaks(store):
    blocks = ["\n".join(NAMES[at : at + 3]) for at in range(0, 48, 3)]
    given = [blocks[0][:-2] + "x" + blocks[0][-1], *blocks[1:]]
    import_records(
        store,
        [
            written(f"b{at}", block, at, fields={"text": given[at], "country": "GB"})[0]
            for at, block in enumerate(blocks)
        ],
    )
    assert {name: own.suggested for name, own in findings(store).items()} == {"b0": blocks[0]}


def test_an_upside_down_or_blank_image_is_not_a_wrong_text(store):
    crops(store, turned=[4])
    blank = sample_of(Record("blank"), np.full((40, 200), 255, np.uint8))[1]
    import_records(store, [Record("blank", fields={"text": "Green Road"}, picture=blank.data)])
    assert {(found.id, found.kind) for found in audit(store, checks=["texts", "orientation", "images"]).findings} == {
        ("t04", "upside_down"),
        ("blank", "blank"),
    }


def test_a_store_with_nothing_to_doubt_has_no_finding(store):
    store.set_normalization(Normalization(skip=(">x<",)))
    crops(store, {0: f">{NAMES[0]}<"}, NAMES[:1])
    assert not findings(store)


def test_a_single_text_is_judged_by_the_pretrained_reader(store):
    crops(store, {0: "Oslo 17"}, NAMES[:1])
    assert findings(store)["t00"].suggested == NAMES[0]


@pytest.fixture
def fits(monkeypatch):
    """Each head with the items that it was fitted on, and each set of fold models."""
    seen = {"heads": [], "models": []}
    fit_head, fitted = rounds.fit_head, fold_models._fitted

    def fit_and_note(bank, lines, *arguments):
        head = fit_head(bank, lines, *arguments)
        seen["heads"].append((head, {line.item for line in lines}))
        return head

    monkeypatch.setattr(rounds, "fit_head", fit_and_note)
    monkeypatch.setattr(fold_models, "_fitted", lambda *a: seen["models"].append(fitted(*a)) or seen["models"][-1])
    return seen


def test_a_hand_is_learnt_but_no_reader_judges_its_own_lines_nor_learns_a_suspect_s(store, fits, monkeypatch):
    monkeypatch.setattr(rounds, "WELL_READ", -1)
    monkeypatch.setattr(rounds, "FEWEST_LINES", 3)
    # One transcriber types k for every e in one hand. It is the only one of its fold.
    slips = {at: NAMES[at].replace("e", "k") for at in range(0, 48, 6) if "e" in NAMES[at]}
    crops(store, slips)
    assert {name: own.suggested for name, own in findings(store).items()} == {f"t{at:02}": NAMES[at] for at in slips}
    (models,) = fits["models"]
    cells, taught = models.trained_on, {id(head): items for head, items in fits["heads"]}
    assert len({(int(item[1:]) % 6, cell.fold) for item, cell in cells.items()}) == 6
    for item, cell in cells.items():
        reader = models.reader(cell)
        assert NAMES[int(item[1:])] not in reader.texts and not any(item in taught[id(head)] for head in reader.heads)
        assert cell.fold not in {cells[other].fold for other in taught[id(reader.heads[0])]}
    learnt = set().union(*(taught[id(head)] for heads in models.heads for head in heads[1:]))
    assert learnt and not learnt & {f"t{at:02}" for at in slips}
    assert findings(store) and len(fits["models"]) == 1


def test_a_second_audit_weighs_only_what_changed(store, fits, monkeypatch):
    crops(store, {30: "Oslo 17"})
    findings(store)
    weighed, evidence = [], out_of_fold.judgement_arrays
    monkeypatch.setattr(out_of_fold, "judgement_arrays", lambda *a: weighed.append(a[1]) or evidence(*a))
    with store.change() as change:
        change.set("t30", "text", NAMES[30])
    import_records(store, [written("new", "Kings Cross", 1, fields={"text": "Bergen 5"})[0]])
    assert {name: own.suggested for name, own in findings(store).items()} == {"new": "Kings Cross"}
    assert sorted(weighed) == ["Bergen 5", NAMES[30]] and len(fits["models"]) == 1


def test_readers_are_fitted_again_when_the_shipped_weights_change(store, fits, monkeypatch):
    import_records(store, [written("one", "Kings Cross", 1, fields={"text": "Kings Cross"})[0]])
    findings(store)
    monkeypatch.setattr("harness.stages.backbones.handwriting._edition", lambda: 0)
    findings(store)
    assert len(fits["models"]) == 2


def test_readers_are_fitted_again_when_a_writer_comes_to_span_two_folds(store, fits):
    crops(store)
    findings(store)
    folds = fits["models"][0].trained_on
    other = next(at for at in range(6) if folds[f"t{at:02}"].fold != folds["t00"].fold)
    with store.change() as change:
        change.set("t00", "writer", f"w{other}")
    context = AuditContext(store, store.version())
    judges = fold_models.fold_models_for(context, entries_of(context), fits["models"][0].conventions)[1]
    assert len(fits["models"]) == 2 and judges["t00"].fold == judges[f"t{other:02}"].fold


def test_a_purge_leaves_nothing_of_the_text_in_the_cache(store, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    crops(store, names=[*NAMES[:11], "Hidden Cottage"])
    findings(store)
    path = cache.cache_folder() / "arrays.db"
    assert b"Hidden Cottage" in path.read_bytes()
    purge(store, ["t11"])
    assert b"Hidden Cottage" not in path.read_bytes()
    assert sqlite3.connect(path).execute("SELECT count(*) FROM arrays").fetchone()[0]


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_scores_are_calibrated_whatever_the_rate_of_faults(rate):
    draw = np.random.default_rng(0)
    wrong = draw.random(3000) < rate

    planted = np.tile([False, True], len(wrong))
    values, rows = np.zeros((len(planted), len(EVIDENCE))), np.arange(len(planted))
    values[:, EVIDENCE.index("odds")], values[:, -1] = draw.normal(9 * (planted | wrong.repeat(2)), 2.5), 1
    evidence = Evidence(
        values, rows * 0 + ErrorKind.DROPPED, rows * 0, rows // 2, rows, planted, planted, rows[: len(wrong)]
    )
    scores = USUAL.fitted(evidence).scores(evidence).lines
    assert scores.sum() == pytest.approx(wrong.sum(), rel=0.2)
    assert scores[scores > 0.5].mean() == pytest.approx(wrong[scores > 0.5].mean(), abs=0.1)


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ("Große Straxe", ErrorKind.REPLACED),
        ("Große straße", ErrorKind.CASE),
        ("Grosse Straße", ErrorKind.ACCENT),
        ("Größe Straße", ErrorKind.ACCENTED),
        ("Große Strae", ErrorKind.DROPPED),
        ("Grooße Straße", ErrorKind.ADDED),
        ("Gorße Straße", ErrorKind.TRANSPOSED),
        ("Große-Straße", ErrorKind.SPACING),
        ("Große", ErrorKind.CUT),
        ("Große Sße", ErrorKind.OMITTED),
        ("Große Straße 12", ErrorKind.EXTENDED),
        ("Graße Strage", ErrorKind.SEVERAL),
        ("Oslo", ErrorKind.UNRELATED),
        ("Große Große Straße", ErrorKind.DOUBLED),
        ("Große Straße Straße", ErrorKind.DOUBLED),
    ],
)
def test_slips_are_named(typed, error):
    assert error_between("Große Straße", typed)[0] == error


LINE = st.text("abAé1 -.", min_size=1, max_size=12).map(lambda text: " ".join(text.split())).filter(bool)


@given(LINE, LINE, st.randoms(use_true_random=False))
def test_a_planted_slip_is_a_tidy_text_that_mending_undoes(text, other, draw):
    typed = Planter(text, [other], Words([other], ""), lambda _: "b", lambda own: np.zeros(len(own)), draw).planted()
    assert typed and typed == " ".join(typed.split())
    if typed != text:
        assert error_between(text, typed)[1] <= 0
        assert mended(typed, text, Normalization()) == text
        assert reason_for(typed, text).startswith("the image reads")


def test_mending_keeps_what_the_conventions_hide():
    conventions = Normalization(casefold=True, skip=(">x<",), equivalents={"’": "'"})
    assert mended("L’Eau >de< Vle\nParis", "l'eau vie paris", conventions) == "L’Eau >de< Vie\nParis"


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda pair: pair[0] != pair[1])))
def test_chains_share_no_row_and_follow_their_links(pairs):
    links = one_each(pairs)
    chains = chains_of(links, set(range(10)))
    rows = [row for chain in chains for row in chain]
    assert sorted(rows) == sorted({*links, *links.values()})
    assert all(links[row] == following for chain in chains for row, following in itertools.pairwise(chain))
