"""The arguments that every fit shares, as the extension takes them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays import as_columns, as_matrix, as_vector
from riata._scalars import as_flag
from riata._types import Floats, Matrix, MatrixLike


@dataclass(frozen=True, slots=True)
class Data:
    x: Matrix
    y: Floats  # One column per target.
    sample_weight: Floats | None
    offset: Floats | None
    y_is_vector: bool

    @property
    def work(self) -> float:
        """Roughly the operations in a Gram matrix."""
        return float(self.x.size * min(self.x.shape))


@dataclass(frozen=True, slots=True)
class ModelOptions:
    penalty_factor: Floats | None
    prior_mean: Floats | None
    lower: Floats | None
    upper: Floats | None
    fit_intercept: bool
    standardize: bool


def as_offset(offset: ArrayLike | None, rows: int) -> Floats | None:
    if offset is None:
        return None
    return as_columns(np.full(rows, offset) if np.ndim(offset) == 0 else offset, "offset", rows)[0]


def make_data(
    X: MatrixLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Data:
    x = as_matrix(X)
    rows = x.shape[0]
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    targets, y_is_vector = as_columns(y, "y", rows)
    weights = as_vector(sample_weight, "sample_weight", rows, "rows")
    return Data(x, targets, weights, as_offset(offset, rows), y_is_vector)


def make_model_options(
    data: Data,
    *,
    penalty_factor: ArrayLike | None = None,
    prior_mean: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    positive: bool = False,
    fit_intercept: bool = True,
    standardize: bool = False,
) -> ModelOptions:
    columns = data.x.shape[1]
    floor = as_vector(lower, "lower", columns, "columns")
    if as_flag(positive, "positive"):
        floor = np.zeros(columns) if floor is None else np.maximum(floor, 0.0)
    return ModelOptions(
        as_vector(penalty_factor, "penalty_factor", columns, "columns"),
        as_vector(prior_mean, "prior_mean", columns, "columns"),
        floor,
        as_vector(upper, "upper", columns, "columns"),
        as_flag(fit_intercept, "fit_intercept"),
        as_flag(standardize, "standardize"),
    )
