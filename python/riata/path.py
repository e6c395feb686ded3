"""Regularization paths."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._arrays import as_matrix, as_values
from riata._inputs import Data, ModelOptions, as_offset, make_data, make_model_options
from riata._scalars import as_choice, as_count, as_real
from riata._threads import thread_count
from riata._types import Floats, MatrixLike

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_TOL = 1e-9
DEFAULT_MAX_ITER = 1000


@dataclass(frozen=True, slots=True)
class PathOptions:
    l1_ratio: float
    alphas: Floats | None
    alpha_count: int
    eps: float | None
    model: ModelOptions
    tol: float
    max_iter: int
    threads: int
    warm_start: Floats | None = None  # Columns x targets.
    duality_gap: bool = False


def make_path_options(
    data: Data,
    model: ModelOptions,
    *,
    l1_ratio: float,
    alphas: int | ArrayLike,
    eps: float | None,
    tol: float,
    max_iter: int,
    n_jobs: int | None,
    warm_start: Floats | None = None,
    duality_gap: bool = False,
) -> PathOptions:
    is_count = isinstance(alphas, Integral)
    return PathOptions(
        as_real(l1_ratio, "l1_ratio"),
        None if is_count else as_values(alphas, "alphas"),
        as_count(alphas, "alphas, as a count,") if is_count else 0,
        None if eps is None else as_real(eps, "eps"),
        model,
        as_real(tol, "tol"),
        as_count(max_iter, "max_iter"),
        thread_count(n_jobs, data.work),
        warm_start,
        duality_gap,
    )


class Path:
    """The solutions at k values of alpha. A 2-D y adds an axis for its targets after the first.

    Attributes
    ----------
    alphas : ndarray of shape (k,)
        In the order given.
    intercept : ndarray of shape (k,)
    df : ndarray of shape (k,)
        How many coefficients differ from the prior mean, which is zero by default.
    deviance_explained : ndarray of shape (k,)
        The share of the intercept-only model's deviance that is explained: R² for least squares.
    certificate : ndarray of shape (k,)
        The largest violation of an optimality condition over all columns, divided by the standard
        deviations of that column and of y.
    converged : ndarray of shape (k,)
        Whether the certificate is within `tol`.
    n_iter : ndarray of shape (k,)
    """

    def __init__(self, solutions: "_core.Solutions", n_features: int, y_is_vector: bool) -> None:
        def shaped(values: NDArray[Any]) -> NDArray[Any]:
            return values[:, 0] if y_is_vector else values

        self._solutions = solutions
        self.n_features = n_features
        self.alphas: Floats = solutions["alpha"][:, 0]
        self.intercept: Floats = shaped(solutions["intercept"])
        self.df = shaped(solutions["df"])
        self.deviance_explained: Floats = shaped(solutions["deviance_explained"])
        self.certificate: Floats = shaped(solutions["certificate"])
        self.converged: NDArray[np.bool_] = shaped(solutions["converged"])
        self.n_iter: NDArray[np.intp] = shaped(solutions["iterations"])
        self._duality_gap: Floats = shaped(solutions["duality_gap"])

    def __len__(self) -> int:
        return len(self.alphas)

    def __repr__(self) -> str:
        return (
            f"<Path: {len(self)} alphas from {self.alphas[0]:.4g} to {self.alphas[-1]:.4g}, "
            f"{self.n_features} columns>"
        )

    @cached_property
    def coef(self) -> Floats:
        """The coefficients as a dense array of shape (k, p), built on first use."""
        solutions = self._solutions
        coef = np.zeros((self.intercept.size, self.n_features))
        rows = np.repeat(np.arange(len(coef)), np.diff(solutions["starts"]))
        coef[rows, solutions["columns"]] = solutions["values"]
        return coef.reshape(*self.intercept.shape, self.n_features)

    @property
    def sparse_coef(self) -> "csr_array[np.float64]":
        """The coefficients as they are stored: one row for each alpha and, within it, target."""
        from scipy.sparse import csr_array

        solutions = self._solutions
        parts = (solutions["values"], solutions["columns"], solutions["starts"])
        return csr_array(parts, shape=(self.intercept.size, self.n_features))

    def predict(self, X: MatrixLike, offset: ArrayLike | None = None) -> Floats:
        """Predictions of shape (n, k): one column for each alpha."""
        x = as_matrix(X)
        if x.shape[1] != self.n_features:
            raise ValueError(f"X has {x.shape[1]} columns, but the path has {self.n_features}")
        predictions = x @ self.coef.reshape(-1, self.n_features).T + self.intercept.ravel()
        predictions = predictions.reshape(x.shape[0], len(self), -1)
        shift = as_offset(offset, x.shape[0])
        if shift is not None:
            predictions += shift[:, None, :]
        return np.reshape(predictions, (x.shape[0], *self.intercept.shape))


def warn_unless_converged(path: Path, tol: float) -> None:
    if path.converged.all():
        return
    from sklearn.exceptions import ConvergenceWarning

    worst = np.unravel_index(np.argmax(path.certificate), path.certificate.shape)
    warnings.warn(
        f"{np.count_nonzero(~path.converged)} of {path.converged.size} solutions did not converge: "
        f"the certificate is {path.certificate[worst]:.3g} at alpha={path.alphas[worst[0]]:.6g}, "
        f"and tol is {tol:.3g}. Raise max_iter, or tol if it is below the rounding error.",
        ConvergenceWarning,
        stacklevel=4,
    )


def solve_path(data: Data, options: PathOptions) -> Path:
    path = Path(_core.fit_path(data, options), data.x.shape[1], data.y_is_vector)
    warn_unless_converged(path, options.tol)
    return path


def fit_path(
    X: MatrixLike,
    y: ArrayLike,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    alphas: int | ArrayLike = 100,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    penalty_factor: ArrayLike | None = None,
    prior_mean: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = False,
    n_jobs: int | None = None,
    *,
    positive: bool = False,
    eps: float | None = None,
    tol: float = DEFAULT_TOL,
    max_iter: int = DEFAULT_MAX_ITER,
) -> Path:
    """Fit the lasso or the elastic net at many values of alpha.

    With weights w, penalty factors f, prior mean m and r = `l1_ratio`, each solution minimizes::

        sum(w * (y - intercept - X @ coef - offset)**2) / (2 * sum(w))
            + alpha * sum(f * (r * abs(coef - m) + (1 - r) / 2 * (coef - m)**2))

    Parameters
    ----------
    X : array or sparse matrix of shape (n, p)
        It is never modified.
    y : array of shape (n,) or (n, targets)
        Targets are fitted independently, on the same alphas.
    family : "gaussian"
    l1_ratio : float
        From 0 (ridge) to 1 (lasso).
    alphas : int or array
        A count, for a grid that is log-spaced down from the smallest alpha at which no penalized
        coefficient moves; or the values, in any order.
    sample_weight, offset : arrays of shape (n,), optional
    penalty_factor, prior_mean, lower, upper : numbers or arrays of shape (p,), optional
        Penalty factors are used as given, and may be zero.
    fit_intercept : bool
        The intercept is never penalized.
    standardize : bool
        Penalize each coefficient times its column's weighted standard deviation. Results, bounds
        and the prior mean stay in the original units.
    n_jobs : int, optional
        The most threads to use. By default, all usable cores, or one inside a joblib or Dask
        worker.
    positive : bool
        Raise `lower` to zero.
    eps : float, optional
        The end of an automatic grid as a share of its start. By default 1e-3, or less where the
        units of the columns or of y call for it.
    tol : float
        The bound on `Path.certificate`.
    max_iter : int
        The most rounds for each alpha. A round revises the support and solves on it.

    Examples
    --------
    >>> import riata
    >>> X = [[0, 1], [1, 0], [2, 2], [3, 1]]
    >>> riata.fit_path(X, [0, 2, 4, 6], alphas=[2.5, 0.5, 0]).coef.round(6) + 0
    array([[0. , 0. ],
           [1.6, 0. ],
           [2. , 0. ]])
    """
    as_choice(family, "family", ["gaussian"])
    data = make_data(X, y, sample_weight, offset)
    model = make_model_options(
        data,
        penalty_factor=penalty_factor,
        prior_mean=prior_mean,
        lower=lower,
        upper=upper,
        positive=positive,
        fit_intercept=fit_intercept,
        standardize=standardize,
    )
    options = make_path_options(
        data,
        model,
        l1_ratio=l1_ratio,
        alphas=alphas,
        eps=eps,
        tol=tol,
        max_iter=max_iter,
        n_jobs=n_jobs,
    )
    return solve_path(data, options)
