"""The losses, and what each takes as y."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import as_columns, as_vector, is_lazy
from riata._inputs import names_of_targets
from riata._scalars import as_choice, as_real, as_size
from riata._schema import level_of
from riata._types import Floats

LINKS = {
    "gaussian": "identity",
    "binomial": "logit",
    "multinomial": "softmax",
    "poisson": "log",
    "gamma": "log",
    "tweedie": "log",
    "huber": "identity",
    "squared_hinge": "identity",
    "cox": "identity",
}
AUTOMATIC = "auto"  # Binomial for two classes, and multinomial for more.
CLASSIFYING = (AUTOMATIC, "binomial", "multinomial", "squared_hinge")
DEFAULT_POWER = 1.5
# Huber's constant, which keeps 95% of the efficiency of least squares under normal errors.
DEFAULT_THRESHOLD = 1.345


@dataclass(frozen=True, slots=True)
class Family:
    name: str
    power: float = DEFAULT_POWER  # Tweedie.
    threshold: float = DEFAULT_THRESHOLD  # Huber, in units of `scale`.
    scale: float = 1.0  # Huber.
    efron: bool = True  # Cox.
    strata: NDArray[np.int32] | None = None  # Cox.
    classes: NDArray[Any] | None = None

    @property
    def link(self) -> str:
        return LINKS[self.name]

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    def outputs(self, targets: int) -> int:
        """How many linear predictors the model has, for a y of this many columns."""
        if self.name == "gaussian":
            return targets
        return self.n_classes if self.name == "multinomial" or self.n_classes > 2 else 1


GAUSSIAN = Family("gaussian")


def as_codes(labels: ArrayLike, name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels in order, and each row's position among them."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one label for each row, but its shape is {array.shape}")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity")
    if array.dtype.kind == "O" and any(level_of(label) is None for label in set(array)):
        raise ValueError(f"{name} contains a missing label")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"Unknown label type: {name} mixes types of label: {error}") from error


def _class_codes(
    y: ArrayLike, sample_weight: ArrayLike | None, name: str
) -> tuple[NDArray[Any], Floats]:
    classes, codes = as_codes(y, "y")
    weights = as_vector(sample_weight, "sample_weight", len(codes), "rows")
    if weights is not None and weights.any():
        # A class that only rows of no weight have is no class of the model.
        is_kept = np.bincount(codes, weights != 0) > 0
        classes, codes = classes[is_kept], np.maximum(np.cumsum(is_kept) - 1, 0)[codes]
    if classes.dtype.kind == "f" and np.any(classes != np.round(classes)):
        example = classes[classes != np.round(classes)][0]
        raise ValueError(f"Unknown label type: y is continuous, with values such as {example}")
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    if name == "binomial" and len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported by the binomial family, but y has "
            f"{len(classes)} classes: use family='multinomial'"
        )
    return classes, codes.astype(np.float64)


def as_survival(y: ArrayLike) -> Floats:
    """The columns time and event, or start, stop and event."""
    names_of_targets(y)  # Refuses dates and durations, whose unit would be lost.
    array = np.asarray(y)
    if array.dtype.names is not None:
        # As in scikit-survival, the event is the boolean field.
        fields = sorted(array.dtype.names, key=lambda field: array.dtype[field].kind == "b")
        array = np.column_stack([array[field] for field in fields])
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise ValueError(
            "y must have the columns time and event, or start, stop and event, but its shape is "
            f"{array.shape}"
        )
    return as_columns(array, "y", len(array))[0]


def read_response(
    name: str,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    *,
    power: float = DEFAULT_POWER,
    threshold: float = DEFAULT_THRESHOLD,
    ties: str = "efron",
    strata: ArrayLike | None = None,
) -> tuple[Family, ArrayLike | None]:
    """The family with its settings, and y as the numbers that its loss takes."""
    as_choice(name, "family", [*LINKS, AUTOMATIC])
    if strata is not None and name != "cox":
        raise ValueError("strata apply only to the cox family")
    if name == "gaussian" or y is None:
        return GAUSSIAN, y
    if is_lazy(y):
        raise ValueError(
            f"The {name} family needs many passes, and riata does not load a Dask collection "
            "silently"
        )
    if name in CLASSIFYING:
        classes, codes = _class_codes(y, sample_weight, name)
        if name == AUTOMATIC:
            name = "binomial" if len(classes) == 2 else "multinomial"
        return Family(name, classes=classes), codes.reshape(np.asarray(y).shape)
    if name == "cox":
        efron = as_choice(ties, "ties", ("efron", "breslow")) == "efron"
        groups = None if strata is None else as_codes(strata, "strata")[1].astype(np.int32)
        return Family(name, efron=efron, strata=groups), as_survival(y)
    return Family(name, as_real(power, "power"), as_size(threshold, "threshold", positive=True)), y
