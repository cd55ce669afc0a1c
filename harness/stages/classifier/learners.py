"""The models that turn feature rows into class scores, and their arrays for a model file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from curate.core.errors import CurateError
from harness.learning.calibration import log_softmax
from harness.stages.classifier.kernel import Kernel, KernelSums, spread_over, squared_distances
from harness.stages.classifier.network import Network, fit_logistic, fit_network, network_from

LEARNERS = ("kernel", "network", "nearest", "logistic")
# The name that model files use.
STORED_AS = {"scale": "sharpness"}
MOST_NEIGHBOURS = 20_000
MOST_ROWS = 60_000
KERNEL_INVERSE_TEMPERATURE = 12
"""For a kernel model that is not calibrated on its own data. Fitted by scripts/fit_constants.py."""


@dataclass(frozen=True)
class Nearest:
    """One nearest neighbour. `examples` are sorted by class, and `starts` says where each class begins."""

    examples: np.ndarray
    starts: np.ndarray
    scale: np.ndarray

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Log probabilities that fall with the squared distance to each class's nearest example."""
        distances = squared_distances(rows.astype(np.float32), self.examples)
        present = np.diff(self.starts, append=len(self.examples)) > 0
        nearest = np.full((len(rows), len(self.starts)), 1e9, np.float32)
        nearest[:, present] = np.minimum.reduceat(distances, self.starts[present], axis=1)
        return log_softmax(-self.scale * nearest).clip(-50)


Learner = Kernel | Network | Nearest


def fit_learner(name: str, rows: np.ndarray, classes: np.ndarray, class_count: int, seed: int) -> Learner:
    """One of `LEARNERS`, taking the labels as they are. Its scores are log probabilities, up to a constant."""
    require_learner(name)
    if name == "network":
        return fit_network(rows, classes, class_count, seed)
    kept = np.sort(
        spread_over(classes, MOST_NEIGHBOURS if name == "nearest" else MOST_ROWS, np.random.default_rng(seed))
    )
    if name == "kernel":
        model = KernelSums(rows[kept, None], classes[kept], np.zeros_like(kept), class_count, seed).fit()
        return replace(model, weights=model.weights * KERNEL_INVERSE_TEMPERATURE)
    if name == "logistic":
        return fit_logistic(rows[kept], classes[kept], class_count)
    kept = kept[np.argsort(classes[kept], kind="stable")]
    examples = rows[kept].astype(np.float32)
    scale = np.array([15 / (examples.var(axis=0).sum() + 1e-6)], np.float32)
    return Nearest(examples, np.searchsorted(classes[kept], np.arange(class_count)), scale)


def require_learner(name: str, among: tuple[str, ...] = LEARNERS) -> None:
    if name not in among:
        raise CurateError(f"There is no classifier called {name!r} here. Choose from {', '.join(among)}.")


def arrays_of(learner: Learner, prefix: str = "") -> dict[str, np.ndarray]:
    if isinstance(learner, Network):
        layers = {f"{prefix}layer{depth}": layer for depth, layer in enumerate(learner.layers)}
        return {f"{prefix}mean": learner.mean, f"{prefix}scale": learner.scale, **layers}
    return {prefix + STORED_AS.get(field.name, field.name): getattr(learner, field.name) for field in fields(learner)}


def learner_from(arrays: Mapping[str, np.ndarray], prefix: str = "") -> Learner:
    """The inverse of `arrays_of`. The arrays' names tell the kind."""
    own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    if "centres" in own:
        return Kernel(own["centres"], own["sharpness"], own["weights"])
    if "examples" in own:
        return Nearest(own["examples"], own["starts"], own["sharpness"])
    return network_from(arrays, prefix)
