"""The lasso and the elastic net at one alpha."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from riata._inputs import Data, make_data, make_model_options
from riata._scalars import as_flag, as_real
from riata._types import Floats, MatrixLike
from riata.estimators.base import LinearEstimator
from riata.path import DEFAULT_MAX_ITER, DEFAULT_TOL, make_path_options, solve_path

if TYPE_CHECKING:
    from typing_extensions import Self


class ElasticNet(MultiOutputMixin, RegressorMixin, LinearEstimator):
    """Least squares with l1 and l2 penalties, solved exactly.

    The objective, and the parameters that are not listed here, are those of `riata.fit_path`.

    Parameters
    ----------
    alpha : float
        The strength of the penalty. Zero gives least squares.
    warm_start : bool
        Start from the previous `coef_`. This changes the time taken and not the optimum.

    Attributes
    ----------
    coef_ : ndarray of shape (p,) or (targets, p)
    intercept_ : float or ndarray of shape (targets,)
    certificate_, converged_, n_iter_
        As in `riata.Path`, for each target.
    dual_gap_ : float or ndarray of shape (targets,)
        A bound on how far the objective is above its minimum.

    Examples
    --------
    >>> import riata
    >>> riata.ElasticNet(alpha=0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.5])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        prior_mean: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        positive: bool = False,
        warm_start: bool = False,
        tol: float = DEFAULT_TOL,
        max_iter: int = DEFAULT_MAX_ITER,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.penalty_factor = penalty_factor
        self.prior_mean = prior_mean
        self.lower = lower
        self.upper = upper
        self.positive = positive
        self.warm_start = warm_start
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def _previous_coef(self, data: Data) -> Floats | None:
        if not as_flag(self.warm_start, "warm_start") or not hasattr(self, "coef_"):
            return None
        start = np.atleast_2d(np.asarray(self.coef_, dtype=np.float64)).T
        return start if start.shape == (data.x.shape[1], data.y.shape[1]) else None

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> "Self":
        """Fit to X of shape (n, p) and y of shape (n,) or (n, targets)."""
        data = make_data(X, y, sample_weight, offset)
        model = make_model_options(
            data,
            penalty_factor=self.penalty_factor,
            prior_mean=self.prior_mean,
            lower=self.lower,
            upper=self.upper,
            positive=self.positive,
            fit_intercept=self.fit_intercept,
            standardize=self.standardize,
        )
        options = make_path_options(
            data,
            model,
            l1_ratio=self.l1_ratio,
            alphas=np.array([as_real(self.alpha, "alpha")]),
            eps=None,
            tol=self.tol,
            max_iter=self.max_iter,
            n_jobs=self.n_jobs,
            warm_start=self._previous_coef(data),
            duality_gap=True,
        )
        path = solve_path(data, options)
        # As in scikit-learn, a y of one column counts as a vector.
        first = (0, 0) if data.y.shape[1] == 1 and not data.y_is_vector else 0
        self._set_fit(data, path.coef[first], path.intercept[first])
        self.certificate_ = path.certificate[first]
        self.converged_ = path.converged[first].tolist()
        self.n_iter_ = path.n_iter[first].tolist()
        self.dual_gap_ = path._duality_gap[first]
        return self


class Lasso(ElasticNet):
    """Least squares with an l1 penalty, solved exactly: `ElasticNet` with `l1_ratio=1`.

    Examples
    --------
    >>> import riata
    >>> riata.Lasso(alpha=0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.6])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        prior_mean: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        positive: bool = False,
        warm_start: bool = False,
        tol: float = DEFAULT_TOL,
        max_iter: int = DEFAULT_MAX_ITER,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            standardize=standardize,
            penalty_factor=penalty_factor,
            prior_mean=prior_mean,
            lower=lower,
            upper=upper,
            positive=positive,
            warm_start=warm_start,
            tol=tol,
            max_iter=max_iter,
            n_jobs=n_jobs,
        )
