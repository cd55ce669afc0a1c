"""Label Studio's three exports, as one kind of task. JSON-MIN and CSV have a row for each annotation, and no ids."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from curate.formats import columns, inputs, shapes
from curate.formats.inputs import Malformed
from curate.formats.locate import is_raster_name
from curate.formats.source import Source
from curate.formats.table import read_table

UNNAMED = "unnamed"
_BOOKKEEPING = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")


@dataclass(frozen=True, slots=True)
class Result:
    """What one control says. Results with one id are about one region."""

    id: str
    control: str
    value: dict[str, Any]
    target: str = ""
    index: int | None = None
    """In a list of images."""
    size: tuple[int, int] | None = None
    score: float | None = None

    @property
    def is_placed(self) -> bool:
        return "width" in self.value or "points" in self.value

    @property
    def kind(self) -> str:
        kinds = ("text", "labels", "choices", "taxonomy", "number", "rating", "datetime")
        return next((kind for kind in kinds for key in self.value if key.endswith(kind)), "")

    @property
    def said(self) -> str:
        """A text's lines, or several choices with semicolons between them."""
        kind = self.kind
        value = next((self.value[key] for key in self.value if kind and key.endswith(kind)), None)
        parts = value if isinstance(value, list) else [] if value is None else [value]
        texts = ("/".join(map(str, part)) if isinstance(part, list) else str(part) for part in parts)
        return ("\n" if kind == "text" else "; ").join(map(str.strip, texts)).strip()


@dataclass(frozen=True, slots=True)
class Task:
    where: str
    data: dict[str, Any]
    results: list[Result] | None
    """Those of the annotation that is marked as the truth, else of the latest. None if nobody has annotated it."""
    annotations: tuple["Annotation", ...] = ()
    """Everyone's, where the file has several annotators or a task with several annotations."""


@dataclass(frozen=True, slots=True)
class Annotation:
    annotator: str
    is_truth: bool
    task: Task
    """With this annotation's results, and only the data that it gave."""


def tasks_in(source: Source, path: Path) -> list[Task]:
    if path.suffix.lower() in (".csv", ".tsv"):
        table = read_table(path, encoding=source.encoding)
        own = {columns.simplified(name): name for name in (*_BOOKKEEPING, "transcription", "choice")}
        header, listed = [own.get(columns.simplified(name), name) for name in table.header], {}
        for number, cells in table.rows(source.problems):
            with source.attempt(where := table.where(number)):
                listed[where] = dict(zip(header, map(_cell, cells), strict=True))
    else:
        document = inputs.parse_json(inputs.read_text(path, source.encoding))
        numbered = enumerate([document] if isinstance(document, dict) else document, 1)
        listed = {f"{path}, task {number}": task for number, task in numbered}
    tasks = []
    flat: dict[str, list[tuple[str, dict[str, Any]]]] = {}
    for where, task in listed.items():
        with source.attempt(where):
            if isinstance(task.get("data"), dict):
                tasks.append(_nested(source, where, task))
            else:
                flat.setdefault(str(task.get("id") or where), []).append((where, task))
    rows = [row for versions in flat.values() for _, row in versions]
    # With one region, a text is not in a list, and looks like a value of the task's own.
    per_region = {name for row in rows for name, value in row.items() if _is_texts(value) and _places(row)}
    # So does a choice, unless two annotations of one task differ in it.
    varied = {
        name for (_, first), *rest in flat.values() for _, row in rest for name in row if row[name] != first.get(name)
    }
    for versions in flat.values():
        where, row = _latest(source, versions)
        with source.attempt(where):
            done = [(one, _unfolded(own, one, per_region, set(source.columns.values()))) for own, one in versions]
            given = [(one, replace(own, data=_given(own.data, varied))) for one, own in done]
            chosen = next(own for one, own in done if one is row)
            tasks.append(replace(chosen, annotations=_annotations(given)))
    # One person's work is simply the truth.
    if len({one.annotator for task in tasks for one in task.annotations} - {UNNAMED}) < 2 and all(
        len(task.annotations) < 2 for task in tasks
    ):
        return [replace(task, annotations=()) for task in tasks]
    return tasks


def _given(data: dict[str, Any], varied: set[str]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name in varied}


def _annotations(done: list[tuple[dict[str, Any], Task]]) -> tuple[Annotation, ...]:
    """People often share one account, so its second annotation of a task goes under a name of its own."""
    found, seen = [], Counter[str]()
    for one, task in done:
        who = one.get("completed_by", one.get("annotator"))
        if isinstance(who, dict):
            who = who.get("email") or who.get("id")
        seen[name := str(who or "").strip() or UNNAMED] += 1
        is_truth = str(one.get("ground_truth")).lower() == "true"
        found.append(Annotation(name if seen[name] == 1 else f"{name} ({seen[name]})", is_truth, task))
    return tuple(found)


def _cell(text: str) -> Any:
    """In CSV, a control's list or object is written as JSON."""
    if text.startswith(('["', "[{", '{"')):
        try:
            return inputs.parse_json(text)
        except Malformed:
            if text.startswith('[{"'):
                raise
    return text


def _latest(source: Source, versions: list[tuple[str, dict[str, Any]]]) -> tuple[str, dict[str, Any]]:
    if len(versions) > 1:
        source.count("tasks with several annotations, of which one was taken as the truth")
    return max(reversed(versions), key=lambda one: (bool(one[1].get("ground_truth")), one[1].get("updated_at") or ""))


def _nested(source: Source, where: str, task: dict[str, Any]) -> Task:
    """A task of the full JSON. With no annotation, its latest prediction is taken."""
    done = [one for one in task.get("annotations") or task.get("completions") or () if not one.get("was_cancelled")]
    if done:
        chosen = _latest(source, [("", one) for one in done])[1]
    elif predictions := [one for one in task.get("predictions") or () if isinstance(one, dict)]:
        source.count("tasks with only a prediction, which was taken")
        chosen = predictions[-1]
    else:
        return Task(where, task["data"], None)
    return Task(
        where, task["data"], _results(chosen), _annotations([(one, Task(where, {}, _results(one))) for one in done])
    )


def _results(annotation: dict[str, Any]) -> list[Result]:
    return [
        _result(str(one.get("id") or f"r{number}"), str(one.get("from_name", "")), one["value"], one)
        for number, one in enumerate(annotation["result"], 1)
        if one.get("value")
    ]


def _result(id: str, control: str, value: dict[str, Any], about: dict[str, Any]) -> Result:
    size = shapes.stated_size(about.get("original_width"), about.get("original_height"))
    index = None if about.get("item_index") is None else int(about["item_index"])
    return Result(
        id, control, dict(value), str(about.get("to_name", "")), index, size, shapes.confidence(about.get("score"))
    )


def _places(row: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    lists = ((name, values) for name, values in row.items() if isinstance(values, list))
    return [
        (name, one)
        for name, values in lists
        for one in values
        if isinstance(one, dict) and one.keys() & {"x", "points"}
    ]


def _is_texts(value: Any) -> bool:
    def is_text(one: Any) -> bool:
        return not is_raster_name(one) if isinstance(one, str) else isinstance(one, dict) and one.keys() == {"text"}

    return isinstance(value, list) and bool(value) and all(isinstance(one, list) or is_text(one) for one in value)


def _unfolded(where: str, row: dict[str, Any], per_region: set[str], mapped: set[str]) -> Task:
    """A box's label repeats its position, and the nth text belongs to the nth box."""
    results, data = [], {}
    ids: dict[str, str] = {}
    for name, one in (placed := _places(row)):
        place = repr([one.get(key) for key in ("x", "y", "width", "height", "points", "item_index")])
        results.append(_result(ids.setdefault(place, f"r{len(ids) + 1}"), name, one, one))
    for name, value in row.items():
        is_text = name in mapped or (
            name == "transcription" if "transcription" in row else columns.role_of(name) == "text"
        )
        if name in _BOOKKEEPING or value in ("", None) or any(name == control for control, _ in placed):
            continue
        if is_text or name in per_region or _is_texts(value):
            texts = [
                one if isinstance(one, dict) else {"text": one}
                for one in (value if isinstance(value, list) else [value])
            ]
            if len(texts) == len(ids):
                results += [Result(id, name, text) for id, text in zip(ids.values(), texts, strict=True)]
            elif ids and (is_text or (len(per_region) == 1 and name in per_region)):
                raise Malformed(
                    f"{len(ids)} boxes have {len(texts)} texts, and this export does not pair them. Export as JSON"
                )
            else:
                results.append(Result(name, name, {"text": [Result("", "", text).said for text in texts]}))
        elif isinstance(value, dict) or name == "choice":
            results.append(Result(name, name, value if isinstance(value, dict) else {"choices": [value]}))
        else:
            data[name] = value
    return Task(where, data, results or None)
