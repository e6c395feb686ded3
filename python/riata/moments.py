"""The sums that a Gaussian fit needs, for data that comes in pieces."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._inputs import Data, make_data
from riata._schema import Schema
from riata._threads import Run, thread_count
from riata._types import Floats, MatrixLike

_EMPTY = _core.merge_moments([])
_ROUNDINGS = 16


class Moments:
    """Weighted means and covariances of X and y, from which Gaussian models are fitted exactly.

    Their size is p², whatever the number of rows. They merge with `+` in any order, and pickle.
    Frames are matched by column name, and a level may first appear in any chunk.

    Examples
    --------
    >>> import riata
    >>> first = riata.Moments().update([[0], [1]], [0, 2])
    >>> second = riata.Moments().update([[2], [3]], [4, 6])
    >>> riata.Lasso(0.5).fit_moments(first + second).coef_.round(6)
    array([1.6])
    """

    def __init__(self) -> None:
        self.native = _EMPTY
        self.schema = Schema(0)
        self.y_is_vector = True
        self.target_names: tuple[str, ...] | None = None

    def update(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> "Moments":
        """Add rows, and return this object. After an error it is as it was."""
        vars(self).update(vars(self + self._read(X, y, sample_weight, offset, n_jobs)))
        return self

    def _read(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        n_jobs: int | None,
    ) -> "Moments":
        """The moments of the next chunk alone."""
        if np.shape(y)[:1] == (0,) and (X.shape[0] if hasattr(X, "shape") else len(X)) == 0:
            return Moments()
        data = make_data(X, y, sample_weight, offset, self.schema)
        return moments_of(data, Run(thread_count(n_jobs, data.work)))

    def __add__(self, other: "Moments") -> "Moments":
        return merge([self, other]) if isinstance(other, Moments) else NotImplemented

    def __radd__(self, other: int) -> "Moments":
        """Lets the built-in `sum` start from zero."""
        return merge([self]) if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<Moments of {self.n_rows:,} rows and {self.n_features:,} features>"

    def __reduce__(self) -> tuple[Any, ...]:
        # The extension's name depends on the processor, so it stays out of the pickle.
        native = self.native
        counts = (native.columns, native.targets, native.rows, native.weight)
        arrays = (native.mean, native.mean_tail, native.covariance, native.y_variance)
        return _restore, ((*counts, *arrays), self.schema, self.y_is_vector, self.target_names)

    @property
    def n_rows(self) -> int:
        """How many rows had a positive weight."""
        return int(self.native.rows)

    @property
    def total_weight(self) -> float:
        return self.native.weight

    @property
    def n_features(self) -> int:
        return self.native.columns

    @property
    def n_targets(self) -> int:
        return self.native.targets

    @property
    def work(self) -> float:
        return float(self.n_features) ** 3

    @property
    def x_mean(self) -> Floats:
        return self.native.mean[: self.n_features]

    @property
    def y_mean(self) -> Floats:
        return self.native.mean[self.n_features :]

    @property
    def y_variance(self) -> Floats:
        return self.native.y_variance

    @property
    def _lower(self) -> Floats:
        """The covariances of [X y] with X. Entries above the diagonal are zero."""
        return self.native.covariance.reshape(self.n_features, -1).T

    @property
    def x_spread(self) -> Floats:
        """Standard deviations, with the divisor sum(w). A constant column has exactly zero."""
        spread = np.sqrt(self._lower.diagonal())
        return np.where(spread > 2 * np.finfo(float).eps * np.abs(self.x_mean), spread, 0.0)

    @property
    def x_covariance(self) -> Floats:
        """Of shape (p, p), with the divisor sum(w)."""
        return self._covariance_of(slice(self.n_features))

    @property
    def xy_covariance(self) -> Floats:
        """Of shape (p, targets)."""
        return self._lower[self.n_features :].T

    def _covariance_of(self, features: NDArray[np.intp] | slice) -> Floats:
        half = self._lower[features][:, features]
        whole = half + half.T
        np.fill_diagonal(whole, half.diagonal())
        return whole

    def select(
        self,
        features: NDArray[np.intp],
        schema: Schema | None = None,
        target_names: tuple[str, ...] | None = None,
    ) -> "Moments":
        """The moments of these features. The index -1 stands for a column of zeros."""
        names = self.target_names or ()
        targets = np.array(
            [names.index(name) for name in target_names or names] or range(self.n_targets)
        )
        order = np.concatenate([features, self.n_features + targets])
        present = order >= 0
        sources = np.maximum(features, 0)
        shared = self.xy_covariance[sources].T[targets]
        lower = np.vstack([np.tril(self._covariance_of(sources)), shared])
        lower *= np.outer(present, features >= 0)
        old = self.native
        mean, tail = old.mean[order] * present, old.mean_tail[order] * present
        counts = (len(features), old.targets, old.rows, old.weight)
        return _restore(
            (*counts, mean, tail, lower.T, old.y_variance[targets]),
            schema or Schema(len(features)),
            self.y_is_vector,
            target_names or self.target_names,
        )

    def aligned(self, schema: Schema, target_names: tuple[str, ...] | None) -> "Moments":
        """The same rows under a schema that has these columns and perhaps more levels.

        Several targets that have names are put in the order of `target_names`.
        """
        if self.n_targets < 2 or self.target_names in (None, target_names):
            target_names = None
        if (schema == self.schema and target_names is None) or self.n_rows == 0:
            return self
        if target_names and (odd := set(target_names) ^ set(self.target_names or ())):
            raise ValueError(f"The columns {sorted(odd)} of y are in only some of the chunks")
        position = {key: feature for feature, key in enumerate(self.schema.features())}
        features = np.array([position.get(key, -1) for key in schema.features()])
        return self.select(features, schema, target_names)

    def mean_squared_error(
        self,
        used: NDArray[np.intp],
        coef: Floats,
        intercept: Floats,
        training: "Moments | None" = None,
    ) -> Floats:
        """Of k models on these rows. `coef` is (k, targets, used) and `intercept` (k, targets).

        `training` has the rows that they were fitted to, if those are others.
        """
        flat = coef.reshape(intercept.size, len(used))
        spread = _core.fit_variances(self.native, used, flat).reshape(intercept.shape)
        shared = np.einsum("ktp,pt->kt", coef, self.xy_covariance[used])
        # Beside large means an intercept is rounded coarsely, so the bias is taken from the gap to
        # the training means, where a fitted intercept leaves none.
        origin = training or self
        bias = origin.y_mean - intercept - np.einsum("ktp,p->kt", coef, origin.x_mean[used])
        size = np.einsum("ktp,p->kt", np.abs(coef), np.abs(origin.x_mean[used])) + np.abs(intercept)
        bias[np.abs(bias) <= _ROUNDINGS * np.finfo(float).eps * size] = 0
        mine, theirs = self.native, origin.native
        gap = (mine.mean - theirs.mean) + (mine.mean_tail - theirs.mean_tail)
        bias += gap[self.n_features :] - np.einsum("ktp,p->kt", coef, gap[used])
        errors: Floats = np.maximum(spread - 2 * shared + self.y_variance, 0) + bias**2
        return errors


# What a Gaussian model is fitted to.
Source: TypeAlias = Data | Moments


def _wrap(
    native: "_core.Moments", schema: Schema, y_is_vector: bool, target_names: tuple[str, ...] | None
) -> Moments:
    moments = Moments()
    moments.native, moments.schema = native, schema
    moments.y_is_vector, moments.target_names = y_is_vector, target_names
    return moments


def _restore(state: tuple[Any, ...], *labels: Any) -> Moments:
    return _wrap(_core.Moments(*state), *labels)


def moments_of(source: Source, run: Run) -> Moments:
    if isinstance(source, Moments):
        return source
    return _wrap(
        _core.moments_of(source, run), source.schema, source.y_is_vector, source.target_names
    )


def moments_by_group(data: Data, groups: NDArray[np.int32], count: int, run: Run) -> list[Moments]:
    parts = _core.moments_by_group(data, groups, count, run)
    return [_wrap(part, data.schema, data.y_is_vector, data.target_names) for part in parts]


def merge(parts: Iterable[Moments]) -> Moments:
    filled = [part for part in parts if part.n_rows > 0]
    if not filled:
        return Moments()
    schema = filled[0].schema
    for part in filled[1:]:
        schema = schema if part.schema == schema else schema.union(part.schema)
    if schema.n_features > _core.MOST_MOMENT_COLUMNS:
        raise ValueError(
            f"The moments of {schema.n_features} features need {8e-9 * schema.n_features**2:.1f} "
            f"GB; the limit is {_core.MOST_MOMENT_COLUMNS} features"
        )
    names = next((part.target_names for part in filled if part.target_names), None)
    natives = [part.aligned(schema, names).native for part in filled]
    total = natives[0] if len(natives) == 1 else _core.merge_moments(natives)
    return _wrap(total, schema, filled[0].y_is_vector, names)
