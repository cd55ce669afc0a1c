"""A model's details in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

_INPUTS = {"character": "single images", "line": "words and lines", "address": "addresses", "page": "pages"}


def describe(details: Mapping[str, Any]) -> Iterator[str]:
    if "name" not in details:
        yield "This model was not made by `train`, and does not say where it came from."
        return
    source = f"the train part of {details['split']}" if details["split"] else "the whole store"
    fold = f" (all but fold {details['fold']})" if details["fold"] else ""
    yield f"Model {details['name']}: {details['pipeline']}, for {_INPUTS[details['kind']]}."
    yield f"Trained on {source}{fold}, at version {details['version']}. Items: {details['items']:,}."
    if details["unplaced"]:
        yield f"Items in no part, and so not used: {details['unplaced']:,}. `curate split extend` places them."
    if "recognizer" in details:
        yield from _recognizer(details["recognizer"])
    elif details["pipeline"] == "neural" and "country" in details["truth"]:
        yield "There are no texts to learn from, so the recognizer is the pretrained one."
    for reason, (number, examples) in details.get("classic", {}).items():
        yield f"Left out, {reason}: {number:,} ({', '.join(examples)})."
    if labels := details.get("classifier"):
        yield f"Labels: {labels['labels']:,}. Images left out as probably mislabelled: {labels['distrusted']:,}."
        if labels["labels"] == 1:
            yield "With only one label to learn, it gives that label to every image."
    if mail := details.get("mail"):
        yield f"Countries: {mail['countries']:,}."
    if rejection := details.get("rejection"):
        yield "For an error rate of {error_rate:g}, it rejects under a confidence of {threshold:.3f}.".format(
            **rejection
        )


def _recognizer(found: Mapping[str, Any]) -> Iterator[str]:
    yield f"Lines of text: {found['lines']:,}. Views of them: {found['views']:,}."
    if found["held_back"]:
        yield (
            f"Character error on {found['held_back']:,} lines held back by {found['held_back_by']}: "
            f"{found['pretrained_cer']:.1%} pretrained, {found['trained_cer']:.1%} trained."
        )
    if found["kept"] == "pretrained":
        cause = "Training gave no clear gain" if found["held_back"] else "There are too few lines to check training on"
        yield f"{cause}, so the pretrained recognizer is kept."
    elif network := found.get("network"):
        yield f"Network: {network}, {'fine-tuned whole' if found['fine_tuned'] else 'with a trained head'}."
    if language := found.get("word_list"):
        yield f"It is helped by a list of common words in the texts' language: {language}."
    if characters := found["new_characters"]:
        verb = "It learnt" if found["kept"] == "trained" else "It cannot read"
        yield f"{verb} characters that the pretrained recognizer lacks: {characters[:80]}{'…' * (len(characters) > 80)}"
    for reason, number in found["left_out"].items():
        examples = f" ({', '.join(found['too_long'])})" if "too long" in reason else ""
        yield f"Left out, {reason}: {number:,}{examples}."
