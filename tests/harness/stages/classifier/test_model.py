from dataclasses import replace

import cv2
import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from curate.core.errors import CurateError
from curate.core.records import Record
from harness.stages.classifier import LEARNERS, Features, ImageClassifier, train_classifier
from harness.synth import make_characters, sample_of


@pytest.fixture(scope="module")
def digits():
    """The photo OCR method's split of scikit-learn's digits, as images."""
    data = load_digits()
    images = np.rint(data.images * 255 / 16).astype(np.uint8)
    train, test, train_labels, test_labels = train_test_split(
        images, data.target, test_size=0.25, stratify=data.target, random_state=0
    )
    samples = [sample_of(Record(fields={"label": str(n)}), image) for image, n in zip(train, train_labels, strict=True)]
    return samples, list(zip(test, map(str, test_labels), strict=True))


@pytest.fixture(scope="module")
def written():
    return list(make_characters(240, "0137", writers=20))


@pytest.fixture(scope="module")
def unseen():
    return [(picture.gray(), record.fields["label"]) for record, picture in make_characters(60, "0137", seed=1)]


@pytest.fixture(scope="module")
def model(written):
    return train_classifier(lambda: written)


def accuracy(model, tests):
    return np.mean([model.read(image).label == label for image, label in tests])


def test_logistic_model_on_pixels_gives_the_worked_figure(digits):
    samples, tests = digits
    features = Features("pixels", side=8)
    model = train_classifier(lambda: samples, learner="logistic", features=features)
    assert len(tests) == 450
    assert accuracy(model, tests) == pytest.approx(0.969, abs=0.005)
    training_mean = np.mean([features(picture.gray())[0] for _, picture in samples], axis=0)
    np.testing.assert_allclose(model.learner.mean, training_mean, atol=1e-3)


def test_default_model_halves_that_error(digits):
    samples, tests = digits
    assert accuracy(train_classifier(lambda: samples), tests) >= 0.985


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_reads_new_writers_and_survives_saving(learner, written, unseen):
    model = train_classifier(lambda: written[:120], learner=learner)
    assert accuracy(model, unseen) >= 0.9
    arrays, meta = model.state()
    again = ImageClassifier.from_state(load(save(arrays)), meta)
    assert again.read(unseen[0][0]) == model.read(unseen[0][0])


@pytest.mark.parametrize(
    "change",
    [
        lambda image: 255 - image,
        lambda image: cv2.resize(image, None, fx=12, fy=12),
        lambda image: cv2.copyMakeBorder(image, 3, 30, 25, 2, cv2.BORDER_CONSTANT, value=int(np.median(image))),
        lambda image: image // 4 + 100,
    ],
    ids=["negative", "large", "off centre", "faint"],
)
def test_polarity_size_place_and_contrast_do_not_matter(change, model, unseen):
    assert accuracy(model, [(change(image), label) for image, label in unseen]) >= 0.93


def test_wrong_labels_are_left_out(written, unseen):
    def spoilt():
        for at, (record, picture) in enumerate(written):
            label = record.fields["label"] if at % 7 else "1370"["0137".index(record.fields["label"])]
            yield Record(fields={"label": label}, groups=record.groups), picture

    model = train_classifier(spoilt)
    assert 31 <= model.distrusted <= 42  # of 35
    assert accuracy(model, unseen) >= 0.96


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("count", [1, 2])
def test_a_set_of_one_or_two_trains(learner, count, written):
    model = train_classifier(lambda: written[:count], learner=learner)
    assert [model.read(picture.gray()).label for _, picture in written[:count]] == ["0", "1"][:count]


def test_a_blank_image_is_rejected(model):
    reading = model.read(np.full((1, 9), 255, np.uint8))
    assert (reading.rejected, reading.confidence) == (True, 0)


def test_nothing_to_learn_from_is_an_error(written):
    with pytest.raises(CurateError, match="both a label and an image"):
        train_classifier(lambda: [(Record(), written[0][1]), (Record(fields={"label": "1"}), None)])
    with pytest.raises(CurateError, match="Choose from kernel"):
        train_classifier(lambda: written, learner="forest")


def test_an_image_that_was_lost_has_features_once_it_is_back():
    _, picture = next(iter(make_characters(1, "4", seed=77)))
    assert not Features().of_pictures([replace(picture, data=b"")], 1).any()
    assert Features().of_pictures([picture], 1).any()
