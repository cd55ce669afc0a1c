import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

from curate import CurateError, UnitCV, augment, datasets, make_split


def test_datasets_give_images_and_labels_with_views_in_training_alone(hands):
    make_split(hands, "main", parts={"train": 6, "val": 2, "test": 2})
    augment(hands, "main", 2, operations=["noise"])
    parts = datasets(hands)
    assert {name: len(part) for name, part in parts.items()} == {"train": 72, "val": 8, "test": 8}
    train = parts["train"]
    pixels, label = train[-1]
    assert (pixels.shape, label) == ((8, 8), hands.record(train.ids[-1]).fields["label"])
    assert not np.array_equal(pixels, train[train.ids.index(train.ids[-1])][0])
    images, labels = parts["val"].arrays((6, 4))
    assert (images.shape, set(labels)) == ((8, 4, 6), {"0", "1"})


@pytest.mark.parametrize(("split", "sides"), [(None, 5), ("folds", 3), ("parts", 1)])
def test_the_cross_validator_keeps_writers_apart_in_scikit_learn(hands, split, sides):
    make_split(hands, "folds", folds=3)
    make_split(hands, "parts")
    frame = hands.frame().sample(60, replace=True, random_state=0)
    validator = UnitCV(hands, frame.id, split)
    assert GridSearchCV(DummyClassifier(), {}, cv=validator).fit(frame, frame.label).n_splits_ == sides
    for train, scored in validator.split(frame):
        assert len(scored)
        assert not set(frame.writer.iloc[train]) & set(frame.writer.iloc[scored])
    with pytest.raises(CurateError, match="59 rows"):
        validator.split(frame[1:])


def test_the_cross_validator_never_falls_back_on_leaky_folds(hands):
    with pytest.raises(CurateError, match="too few units"):
        UnitCV(hands, hands.frame().id, n_splits=11)


def test_the_cross_validator_leaves_out_what_could_be_anyones(hands, add):
    add(hands, [("stray", {"label": "0"})])
    assert {row for sides in UnitCV(hands, hands.frame().id).split() for side in sides for row in side} == set(
        range(40)
    )
