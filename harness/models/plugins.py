"""Finding the model or stage that a user names: in the store, in a file, Tesseract, or their own Python object."""

from __future__ import annotations

import pkgutil
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.core.errors import CurateError
from harness.models.files import open_model
from harness.models.model import KINDS, AnyKind, Model, pretrained_model
from harness.stages.function import FunctionReader
from harness.stages.lexicon import FromLexicon
from harness.stages.neural import pretrained
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import InputKind, Reader

if TYPE_CHECKING:
    from curate.store import Store

_OBJECT = re.compile(r"[\w.]+:[\w.]+")


def find_model(
    name: str | None,
    open_store: Callable[[], Store] | None = None,
    *,
    kind: InputKind | None = None,
    stages: Mapping[str, str] | None = None,
    lexicon: Sequence[str] = (),
    mail: Mapping[str, Any] | None = None,
    error_rate: float | None = None,
) -> Model | AnyKind:
    """The reader for a name: a model in the store, a model file, `pretrained`, `tesseract` or `module:object`.

    A trained model knows its kind of input; the others guess each image's unless `kind` is given. `stages` maps a
    stage to the name of what should stand in for it, `lexicon` lists all that a line may say, and `mail` holds
    options for `MailModel.configured`. `error_rate` is as for `Model.with_error_rate`. The store is opened only for a
    name that needs it.
    """
    trained = _trained(name, open_store)
    if trained:
        kind = kind or trained.kind

    def build(kind: InputKind) -> Model:
        model = trained.for_kind(kind) if trained else plug_in(_other(name, kind), kind)
        if (stages or lexicon) and not model.reads_text:
            raise CurateError(f"{name} gives labels and reads no text, so it takes no `stages=` or `lexicon=`.")
        for stage, given in (stages or {}).items():
            source = _trained(given, open_store) or _other(given, kind)
            model = model.with_stages(**{stage: _stage(stage, source, kind)})
            if seen := getattr(source, "trained_on", None):
                both = {key: [*model.trained_on.get(key, ()), *values] for key, values in seen.items()}
                model = replace(model, trained_on=model.trained_on | both)
        if lexicon:
            model = model.with_stages(recognizer=FromLexicon(model.pipeline.recognizer, tuple(lexicon)))
        model = model.with_error_rate((mail or {}).get("error_rate", error_rate))
        return replace(model, mail=model.mail.configured(**mail)) if mail and model.mail else model

    if not kind:
        return AnyKind({kind: build(kind) for kind in KINDS})
    model = build(kind)
    if not model.mail and (mail or {}).keys() - {"full_text", "error_rate"}:
        raise CurateError("This model routes no mail, so `home=` does not apply. Try `kind='address'`.")
    return model


def plug_in(reader: object, kind: InputKind = "page") -> Model:
    """A model around any `Reader`, or a function from grey pixels to text. A `Pipeline` can route mail too."""
    if isinstance(reader, Model):
        return reader.for_kind(kind)
    if isinstance(reader, Pipeline):
        return replace(pretrained_model(kind), pipeline=reader)
    if isinstance(reader, Reader):
        return Model(kind, pretrained(kind), engine=reader)
    if not callable(reader):
        raise CurateError(
            f"{type(reader).__name__} cannot read images: it is not a function, and has no `read` method."
        )
    return Model(kind, pretrained(kind), engine=FunctionReader(reader))


def _trained(name: str | None, open_store: Callable[[], Store] | None) -> Model | None:
    if name in (None, "pretrained", "tesseract") or _OBJECT.fullmatch(name):
        return None
    return trained_model(name, open_store)


def trained_model(name: str, open_store: Callable[[], Store] | None = None) -> Model:
    """The store's model of this name, else the one in the file of this name."""
    path = Path(name)
    if open_store is None or path.name != name:
        return open_model(path)
    try:
        store = open_store()
        from harness.models.catalog import load_model

        return load_model(store, name)
    except CurateError:
        if path.is_file() or path.suffix == ".safetensors":
            return open_model(path)
        raise


def _other(name: str | None, kind: InputKind) -> Any:
    if name in (None, "pretrained"):
        return pretrained(kind)
    if name == "tesseract":
        from harness.stages.tesseract import Tesseract

        return Tesseract.for_kind(kind)
    # The working folder comes last, so that a stray file there cannot stand in for a library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        return found() if isinstance(found, type) else found
    except Exception as error:
        raise CurateError(f"Cannot load {name}: {type(error).__name__}: {error}") from error


def _stage(stage: str, source: Any, kind: InputKind) -> Any:
    if stage == "layout" and isinstance(source, Model | Pipeline):
        from harness.mail.parsing.choice import Layout

        return source.mail.layout if isinstance(source, Model) and source.mail else Layout()
    if isinstance(source, Model):
        source = source.for_kind(kind).pipeline
    return getattr(source, stage, source) if isinstance(source, Pipeline) else source
