"""What `compare` holds a new run to, from options or from `[tool.curate]` in pyproject.toml."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from harness.evaluation.metrics.breakdowns import codes
from harness.evaluation.metrics.rates import metric_named
from harness.evaluation.runs.data import Archive, Truth

NOTES = ("notes", "finding", "findings")


@dataclass(frozen=True)
class Gate:
    """Rates are fractions, or strings such as `0.5%`."""

    level: float = 0.05
    """The probability of a false alarm that is accepted, over all metrics and slices together."""
    metrics: Sequence[str] = ()
    """What to gate. Default: the headline metrics. Any with a tolerance or a floor is added."""
    tolerances: Mapping[str, float] = field(default_factory=dict)
    """How much worse each metric may get. `all` stands for those not named."""
    floors: Mapping[str, float] = field(default_factory=dict)
    """The worst value allowed, whatever the baseline's: the least accuracy, or the greatest error rate."""
    slices: Sequence[str] = ()
    """A group or class, for each of its values; `notes`, for each kind of audit finding; or a filter."""
    fail_on_too_few: bool | None = None
    """For a drop that too few units cannot judge. True fails as for a regression, and False passes. By default it
    fails too, but the command exits with 2."""

    def __post_init__(self) -> None:
        level = _rate(self.level, "The level")
        if not 0 < level <= 0.5:
            raise CurateError(f"The level is {self.level}. Give a probability above 0 and up to 0.5, such as 0.05.")
        tidy: dict[str, Any] = {
            "level": level,
            "metrics": [metric_named(name).name for name in self.metrics],
            "tolerances": {
                name if name == "all" else metric_named(name).name: _rate(value, f"The tolerance of {name}")
                for name, value in self.tolerances.items()
            },
            "floors": {metric_named(name).name: _rate(v, f"The floor of {name}") for name, v in self.floors.items()},
            "slices": list(dict.fromkeys(name.strip() for name in self.slices)),
        }
        if 1 in tidy["tolerances"].values():
            raise CurateError("A tolerance of 1 is 100 points, and would pass anything. For one point, write 1%.")
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_config(cls, path: str | Path | None = None) -> "Gate":
        """The `[tool.curate]` table of a TOML file; by default, of the nearest pyproject.toml, if there is one."""
        nearest = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
        file = Path(path) if path else next(filter(Path.is_file, nearest), None)
        if file is None:
            return cls()
        try:
            tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool", {})
            if path and "curate" not in tools:
                raise CurateError("there is no [tool.curate] table")
            return cls(**_checked(tools.get("curate", {})))
        except (CurateError, ValueError, AttributeError) as error:
            raise CurateError(f"{file}: {error}") from error

    def tolerance(self, metric: str) -> float:
        return self.tolerances.get(metric, self.tolerances.get("all", 0.0))


def is_filter(slice_name: str) -> bool:
    """Other slices name a group, a class or the notes."""
    return any(sign in slice_name for sign in "=~<>")


def slices_of(names: Sequence[str], truth: Truth, archive: Archive) -> Iterator[tuple[str, np.ndarray]]:
    """Each slice's name, which is also a filter that lists its items, and its rows."""
    columns = {name.casefold(): name for name in (*truth.groups, *truth.fields) if name != "text"}
    for name in names:
        if is_filter(name):
            yield name, truth.rows(archive.matching(name))
        elif name.casefold() in NOTES:
            yield from ((f"finding={kind}", truth.rows(set(ids))) for kind, ids in sorted(truth.findings.items()))
        elif column := columns.get(name.casefold()):
            rows, held = truth.memberships(column)
            values, places = codes(held)
            members = np.split(rows[np.argsort(places, kind="stable")], np.cumsum(np.bincount(places)))
            yield from ((f"{column}={value}", inner) for value, inner in zip(values, members, strict=False))
        else:
            choices = ", ".join([*columns.values(), "notes"])
            raise CurateError(f"There is no slice {name!r}. Give one of {choices}, or a filter such as country=FR.")


def _checked(table: Mapping[str, Any]) -> dict[str, Any]:
    shapes = {"level": float | str, "tolerances": dict, "floors": dict, "fail_on_too_few": bool}
    known = [entry.name for entry in fields(Gate)]
    settings = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in known:
            raise CurateError(f"[tool.curate] has no setting {key!r}. It takes: {', '.join(known).replace('_', '-')}.")
        listed = isinstance(value, list) and all(isinstance(entry, str) for entry in value)
        if not (isinstance(value, shapes[name]) if name in shapes else listed):
            like = {"level": "0.05", "fail_on_too_few": "true"}.get(name, "{ cer = 0.01 }")
            raise CurateError(f"{key} should be " + (f"like {like}." if name in shapes else "a list of strings."))
        settings[name] = value
    return settings


def _rate(value: object, what: str) -> float:
    text = str(value).strip()
    try:
        rate = float(text.rstrip("% ")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise CurateError(f"{what} is {text!r}. Give a fraction from 0 to 1, such as 0.02, or a percentage, as in 2%.")
    return rate
