"""The arguments that every fit shares, as the extension takes them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import as_columns, as_matrix, as_vector, is_lazy
from riata._scalars import as_flag
from riata._schema import PerColumn, Schema
from riata._types import Floats, Matrix, MatrixLike


def _is_frame(X: MatrixLike) -> bool:
    # Asked of the type, since a lazy frame would compute its columns.
    return hasattr(type(X), "columns")


def _refuse_lazy(X: MatrixLike) -> None:
    if is_lazy(X):
        raise ValueError(
            "This cannot be done in one pass over a Dask collection, and riata does not load one "
            "silently. Call X.compute() first if it fits in memory."
        )


def learn_matrix(X: MatrixLike, earlier: Schema | None = None) -> tuple[Matrix, Schema]:
    _refuse_lazy(X)
    if _is_frame(X):
        from riata._frames import learn_frame

        return learn_frame(X, earlier)
    x = as_matrix(X)
    return x, Schema(x.shape[1])


def names_of_targets(y: ArrayLike | None) -> tuple[str, ...] | None:
    if not _is_frame(y) or is_lazy(y):
        return None
    from riata._frames import target_names

    return target_names(y)


def encode_matrix(X: MatrixLike, schema: Schema, owner: str) -> Matrix:
    """New rows for a fitted model. An array holds the features, with any indicators made."""
    _refuse_lazy(X)
    if _is_frame(X):
        from riata._frames import encode_frame

        X = encode_frame(X, schema)
    x = as_matrix(X)
    if x.shape[1] != schema.n_features:
        raise ValueError(
            f"X has {x.shape[1]} features, but {owner} is expecting {schema.n_features} features "
            "as input."
        )
    return x


@dataclass(frozen=True, slots=True)
class Data:
    x: Matrix
    y: Floats  # One column per target.
    sample_weight: Floats | None
    offset: Floats | None
    y_is_vector: bool
    schema: Schema
    target_names: tuple[str, ...] | None = None

    @property
    def native(self) -> "Data":
        return self

    @property
    def n_features(self) -> int:
        return int(self.x.shape[1])

    @property
    def n_targets(self) -> int:
        return int(self.y.shape[1])

    @property
    def n_rows(self) -> int:
        """How many rows have a positive weight."""
        weights = self.sample_weight
        return len(self.y) if weights is None else int(np.count_nonzero(weights))

    @property
    def total_weight(self) -> float:
        return float(len(self.y) if self.sample_weight is None else self.sample_weight.sum())

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    @property
    def work(self) -> float:
        """Roughly the operations in a Gram matrix."""
        return float(self.x.size * min(self.x.shape))

    def select(self, features: NDArray[np.intp]) -> "Data":
        return replace(self, x=self.x[:, features], schema=Schema(len(features)))

    def take(self, rows: NDArray[Any]) -> "Data":
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
            offset=None if self.offset is None else self.offset[rows],
        )


@dataclass(frozen=True, slots=True)
class ModelOptions:
    penalty_factor: Floats | None = None
    prior_mean: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    fit_intercept: bool = True
    standardize: bool = False

    def select(self, features: NDArray[np.intp]) -> "ModelOptions":
        vectors = (self.penalty_factor, self.prior_mean, self.lower, self.upper)
        factor, prior, lower, upper = (None if v is None else v[features] for v in vectors)
        return ModelOptions(factor, prior, lower, upper, self.fit_intercept, self.standardize)


def as_offset(offset: ArrayLike | None, rows: int) -> Floats | None:
    if offset is None:
        return None
    return as_columns(np.full(rows, offset) if np.ndim(offset) == 0 else offset, "offset", rows)[0]


def make_data(
    X: MatrixLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    earlier: Schema | None = None,
) -> Data:
    x, schema = learn_matrix(X, earlier)
    rows = x.shape[0]
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    names = names_of_targets(y)
    targets, y_is_vector = as_columns(y, "y", rows)
    weights = as_vector(sample_weight, "sample_weight", rows, "rows")
    return Data(x, targets, weights, as_offset(offset, rows), y_is_vector, schema, names)


def make_model_options(
    schema: Schema,
    *,
    penalty_factor: PerColumn = None,
    prior_mean: PerColumn = None,
    lower: PerColumn = None,
    upper: PerColumn = None,
    positive: bool = False,
    fit_intercept: bool = True,
    standardize: bool = False,
) -> ModelOptions:
    def vector(values: PerColumn, name: str, default: float) -> Floats | None:
        return None if values is None else schema.per_feature(values, name, default)

    floor = vector(lower, "lower", -np.inf)
    if as_flag(positive, "positive"):
        floor = np.zeros(schema.n_features) if floor is None else np.maximum(floor, 0.0)
    return ModelOptions(
        vector(penalty_factor, "penalty_factor", 1.0),
        vector(prior_mean, "prior_mean", 0.0),
        floor,
        vector(upper, "upper", np.inf),
        as_flag(fit_intercept, "fit_intercept"),
        as_flag(standardize, "standardize"),
    )
