"""A regularization path."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import check_finite, is_sparse
from riata._inputs import as_offset, encode_matrix
from riata._schema import Schema
from riata._types import Floats, Matrix, MatrixLike
from riata.families import GAUSSIAN, Family
from riata.model import Model, apply_link

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from scipy.sparse import csr_array

    from riata._core import Solutions


class Path:
    """The solutions at k values of alpha.

    A 2-D y adds an axis for its targets after the first. So do the classes of a multinomial model,
    in `coef` and `intercept`.

    Attributes
    ----------
    alphas : ndarray of shape (k,)
        In the order given.
    intercept : ndarray of shape (k,)
    df : ndarray of shape (k,)
        How many coefficients differ from the prior mean, which is zero by default. For
        `RidgeCV.path_`, the trace of the hat matrix.
    deviance_explained : ndarray of shape (k,)
        The share of the intercept-only model's deviance that is explained: R² for least squares.
    certificate : ndarray of shape (k,)
        The largest violation of an optimality condition over all columns, divided by the standard
        deviations of that column and of y.
    converged : ndarray of shape (k,)
        Whether the certificate is within `tol`.
    n_iter : ndarray of shape (k,)
    """

    def __init__(
        self, solutions: "Solutions", schema: Schema, y_is_vector: bool, family: Family = GAUSSIAN
    ) -> None:
        self._solutions = solutions
        self._schema = schema
        self._family = family
        self._y_is_vector = y_is_vector
        intercept = solutions["intercept"]
        is_joint = family.name != "gaussian"
        is_single = intercept.shape[1] == 1 if is_joint else y_is_vector

        def shaped(values: NDArray[Any]) -> NDArray[Any]:
            return values[:, 0] if is_single or is_joint else values

        self.alphas: Floats = solutions["alpha"][:, 0]
        self.intercept: Floats = intercept[:, 0] if is_single else intercept
        self.df = solutions["df"].sum(axis=1) if is_joint else shaped(solutions["df"])
        self.deviance_explained: Floats = shaped(solutions["deviance_explained"])
        self.certificate: Floats = shaped(solutions["certificate"])
        self.converged: NDArray[np.bool_] = shaped(solutions["converged"])
        self.n_iter: NDArray[np.intp] = shaped(solutions["iterations"])

    def __len__(self) -> int:
        return len(self.alphas)

    def __repr__(self) -> str:
        return (
            f"<Path: {len(self)} alphas from {self.alphas[0]:.4g} to {self.alphas[-1]:.4g}, "
            f"{self.n_features} columns>"
        )

    @property
    def n_features(self) -> int:
        return self._schema.n_features

    @property
    def feature_names(self) -> list[str]:
        return self._schema.feature_names()

    @property
    def classes(self) -> NDArray[Any] | None:
        return self._family.classes

    @cached_property
    def coef(self) -> Floats:
        """The coefficients as a dense array of shape (k, p), built on first use."""
        return self._dense(0, len(self)).reshape(*self.intercept.shape, self.n_features)

    @property
    def sparse_coef(self) -> "csr_array[np.float64]":
        """The coefficients as they are stored: one row for each alpha and, within it, target."""
        from scipy.sparse import csr_array

        solutions = self._solutions
        parts = (solutions["values"], solutions["columns"], solutions["starts"])
        return csr_array(parts, shape=(self.intercept.size, self.n_features))

    def predict(self, X: MatrixLike, offset: ArrayLike | None = None) -> Floats:
        """Of shape (n, k): the mean of y, a probability, or else the linear predictor."""
        x = encode_matrix(X, self._schema, "the path")
        check_finite(x, "X")
        linear = self._linear(x, as_offset(offset, x.shape[0]))
        return apply_link(self._family.link, linear).reshape(x.shape[0], *self.intercept.shape)

    def model(self, index: int) -> Model:
        """The model at `alphas[index]`, to score with or to save."""
        index = range(len(self))[index]
        return self._model_of(self._dense(index, index + 1)[0], self._solutions["intercept"][index])

    def plot(
        self,
        x: Literal["alpha", "norm", "deviance"] = "alpha",
        *,
        labels: int = 12,
        target: int = 0,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the coefficients against alpha, their l1 norm or the deviance explained.

        The `labels` largest are named. `target` picks a column of y, or a class.
        """
        from riata.plot import coefficient_path

        return coefficient_path(self, x, labels=labels, target=target, ax=ax)

    def _model_of(self, coef: Floats, intercept: Floats) -> Model:
        return Model._of(coef, intercept, self._schema, self._family.link, self._family.classes)

    def _dense(self, first: int, last: int) -> Floats:
        """The coefficients of these alphas, of shape (alphas, outputs, p)."""
        outputs = self._solutions["intercept"].shape[1]
        starts = self._solutions["starts"][first * outputs : last * outputs + 1]
        stored = slice(starts[0], starts[-1])
        coef = np.zeros((len(starts) - 1, self.n_features))
        rows = 0 if len(coef) == 1 else np.repeat(np.arange(len(coef)), np.diff(starts))
        coef[rows, self._solutions["columns"][stored]] = self._solutions["values"][stored]
        return coef.reshape(-1, outputs, self.n_features)

    def _coef_at(self, index: int) -> Floats:
        """Of a path with one output."""
        return self._dense(index, index + 1).ravel()

    def _compact(self) -> tuple[NDArray[np.intp], Floats]:
        """The features that some solution uses, and their coefficients: (k, outputs, used)."""
        solutions = self._solutions
        is_used = np.zeros(self.n_features, bool)
        is_used[solutions["columns"]] = True
        coef = np.zeros((self.intercept.size, np.count_nonzero(is_used)))
        rows = np.repeat(np.arange(len(coef)), np.diff(solutions["starts"]))
        coef[rows, np.cumsum(is_used)[solutions["columns"]] - 1] = solutions["values"]
        return np.flatnonzero(is_used), coef.reshape(*solutions["intercept"].shape, coef.shape[1])

    def _linear(
        self, x: Matrix, offset: Floats | None, rows: NDArray[np.intp] | None = None
    ) -> Floats:
        """The linear predictor of these rows of x, of shape (rows, k, outputs)."""
        used, coef = self._compact()
        if rows is None:
            part = x if len(used) == self.n_features else x[:, used]
        else:
            part = x[rows][:, used] if is_sparse(x) else x[np.ix_(rows, used)]
            offset = None if offset is None else offset[rows]
        products = part @ coef.reshape(self.intercept.size, len(used)).T
        linear: Floats = (
            products.reshape(part.shape[0], *coef.shape[:2]) + self._solutions["intercept"]
        )
        return linear if offset is None else linear + offset[:, None, :]

    def _with(self, **fields: NDArray[Any]) -> "Path":
        solutions = cast("Solutions", {**self._solutions, **fields})
        return Path(solutions, self._schema, self._y_is_vector, self._family)

    def _with_coef(self, used: NDArray[np.intp], coef: Floats, intercept: Floats) -> "Path":
        return self._with(**compress(used, coef), intercept=intercept)

    def _followed_by(self, other: "Path") -> "Path":
        first, second = (cast("dict[str, NDArray[Any]]", p._solutions) for p in (self, other))
        joined = {name: np.concatenate([first[name], second[name]]) for name in first}
        joined["starts"] = np.append(first["starts"], first["starts"][-1] + second["starts"][1:])
        return self._with(**joined)


def compress(used: NDArray[np.intp], coef: Floats) -> dict[str, NDArray[Any]]:
    """The storage of a path, from the coefficients (k, outputs, used) of these features."""
    rows = coef.reshape(coef.shape[0] * coef.shape[1], len(used))
    is_stored = rows != 0
    starts = np.append(0, np.cumsum(np.count_nonzero(is_stored, axis=1)))
    if starts[-1] == rows.size:  # As with ridge. Selecting would take several times as long.
        return {"starts": starts, "columns": np.tile(used, len(rows)), "values": rows.ravel()}
    columns = np.broadcast_to(used, rows.shape)[is_stored]
    return {"starts": starts, "columns": columns, "values": rows[is_stored]}


def path_of(
    alphas: Floats,
    coef: Floats,
    intercept: Floats,
    schema: Schema,
    y_is_vector: bool,
    **fields: ArrayLike,
) -> Path:
    """A Gaussian path that was solved in Python. Each field broadcasts to (k, targets)."""
    defaults = {"iterations": 1, "duality_gap": np.nan, "converged": True, "certificate": np.nan}
    named = {**defaults, "alpha": alphas[:, None], "intercept": intercept, **fields}
    solutions = {name: np.broadcast_to(value, intercept.shape) for name, value in named.items()}
    solutions |= compress(np.arange(coef.shape[2]), coef)
    return Path(cast("Solutions", solutions), schema, y_is_vector)
