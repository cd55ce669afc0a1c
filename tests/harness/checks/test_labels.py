import random

import numpy as np
import pytest

import curate
from curate.audit.contract import AuditContext, NotApplicable
from curate.core.records import Record
from curate.truth.importing import import_records
from harness.checks import labels
from harness.checks.labels import find
from harness.stages.classifier import suspects
from harness.stages.classifier.features import Features
from harness.stages.classifier.kernel import KernelSums
from harness.stages.classifier.suspects import label_noise
from harness.synth import make_characters, sample_of


def fill(store, samples, typed=()):
    typed = dict(typed)
    records = []
    for record, picture in samples:
        label = typed.get(record.id, record.fields["label"])
        fields = {"label": label} if label else {}
        records.append(Record(record.id, fields=fields, groups=record.groups, picture=picture.data))
    import_records(store, records)
    return AuditContext(store, store.version())


def test_wrong_labels_are_listed_with_the_right_ones_and_missing_ones_filled(store):
    context = fill(store, make_characters(200, "0235"), {"c00000": "5", "c00045": "0", "c00102": "2", "c00007": ""})
    findings = list(find(context))
    assert {(found.id, found.kind, found.suggested) for found in findings if found.listed} == {
        ("c00000", "wrong", "0"),
        ("c00045", "wrong", "2"),
        ("c00102", "wrong", "3"),
        ("c00007", "missing", "5"),
    }
    assert len(findings) == 200


def test_a_habit_of_typing_one_class_for_another_is_found(store):
    samples = list(make_characters(300, "017"))
    typed = {record.id: "1" for record, _ in samples if record.fields["label"] == "7"}
    typed = dict(list(typed.items())[::3])
    listed = {found.id for found in find(fill(store, samples, typed)) if found.listed}
    assert len(listed ^ typed.keys()) <= 3


def test_classifiers_are_fitted_again_only_after_many_corrections(store, monkeypatch):
    samples = list(make_characters(120, "01"))
    list(find(fill(store, samples)))
    fits = []
    monkeypatch.setattr(labels, "without_suspects", lambda _, classes, *__, **___: fits.append(1) or classes)
    curate.correct(store, "c00000", {"label": "1"})
    assert [found.id for found in find(AuditContext(store, store.version())) if found.listed] == ["c00000"]
    assert not fits
    list(find(fill(store, samples, {f"c{at:05}": "1" for at in range(20)})))
    assert fits


def test_a_rare_class_is_too_few_to_judge_and_not_wrong(store):
    context = fill(store, make_characters(21, "FJ"), {"c00020": "TV"})
    findings = list(find(context))
    assert not [found for found in findings if found.listed or found.id == "c00020"]
    assert any("Too few to judge: 1 labelled TV" in note for note in context.notes)


def test_a_blank_image_is_not_a_wrong_label(store):
    blank = sample_of(Record("blank", fields={"label": "1"}, groups={"writer": "w001"}), np.full((9, 9), 255, np.uint8))
    assert "blank" not in {found.id for found in find(fill(store, [*make_characters(40, "01"), blank]))}


def test_one_class_cannot_be_judged(store):
    with pytest.raises(NotApplicable):
        list(find(fill(store, make_characters(8, "1"))))


@pytest.mark.parametrize("names", ["xy", "xyz", "xxxxy"])
def test_labels_that_the_images_do_not_explain_raise_no_doubts(store, names):
    rng = random.Random(0)
    context = fill(store, make_characters(120, "7"), {f"c{at:05}": rng.choice(names) for at in range(120)})
    assert not list(find(context))
    assert "cannot tell their classes apart" in context.notes[-1]


def test_a_fold_is_scored_without_its_own_labels():
    rows = np.array([Features()(picture.gray()) for _, picture in make_characters(60, "012")])
    classes, folds = np.arange(60) % 3, np.arange(60) // 20
    changed = np.where(folds == 0, 0, classes)
    first, second = (KernelSums(rows, given, folds, 3, 0).held_out_scores() for given in (classes, changed))
    np.testing.assert_allclose(first[folds == 0], second[folds == 0], atol=2e-3)
    assert np.abs(first - second)[folds != 0].max() > 0.1


def test_scores_are_calibrated():
    rng = np.random.default_rng(0)
    true = rng.integers(0, 6, 20_000)
    scores = np.eye(6)[true] + rng.normal(0, 0.3, (len(true), 6))
    wrong = rng.random(len(true)) < 0.08
    given = np.where(wrong, (true + rng.integers(1, 6, len(true))) % 6, true)
    noise = label_noise(scores, given, np.ones(len(true), bool))
    assert noise.rate == pytest.approx(0.08, abs=0.01)
    for low, high in [(0.1, 0.5), (0.5, 0.85), (0.85, 0.95)]:
        band = (low < noise.wrong) & (noise.wrong <= high)
        assert wrong[band].mean() == pytest.approx(noise.wrong[band].mean(), abs=0.06)


def test_easy_items_are_left_out_of_the_second_round_but_no_class_is(monkeypatch):
    rng = np.random.default_rng(0)
    classes = np.arange(900) % 3
    rows = (np.eye(3)[classes] + rng.normal(0, 0.05, (900, 3))).astype(np.float16)
    rows[:30:3] = [0.6, 0.4, 0]
    monkeypatch.setattr(suspects, "FEWEST_HARD", 50)
    kept = suspects.without_suspects(rows[:, None], classes, np.arange(900) // 180, 0, hard_only=True)
    assert (kept[:30:3] == 0).all() and (kept >= 0).sum() < 200 and np.bincount(kept[kept >= 0]).min() >= 20
