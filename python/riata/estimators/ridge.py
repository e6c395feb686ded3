"""Ridge regression at a given alpha."""

from dataclasses import field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from riata._arrays import as_values
from riata._scalars import as_count, as_flag, as_real, as_size
from riata._solve import RidgeOptions, solve_ridge, with_gamma
from riata._threads import Run, thread_count
from riata._types import Floats
from riata.estimators.base import (
    Bounded,
    Fitted,
    Incremental,
    one_target,
    parameters,
    point_of,
)
from riata.estimators.scores import Regressor
from riata.moments import Source
from riata.path import Path
from riata.selection.constraint import meet_bound
from riata.selection.sources import penalty_units, reduced


def fit_ridge(source: Source, options: RidgeOptions) -> Fitted:
    path, extras = solve_ridge(source, options)
    df, noise, intercept_variance, covariance = (
        np.array(values) for values in zip(*extras, strict=True)
    )
    targets = 0 if len(extras) == 1 else slice(None)
    alphas = options.alphas
    fitted = {
        **point_of(path, 0),
        "effective_df_": df[targets],
        "alpha_": float(alphas[0]) if len(alphas) == 1 else alphas,
    }
    if options.covariance:
        covariance = covariance.reshape(len(extras), source.n_features, source.n_features)
        fitted |= {
            "noise_variance_": noise[targets],
            "covariance_": covariance[targets],
            "standard_errors_": np.sqrt(covariance.diagonal(axis1=1, axis2=2))[targets],
            "intercept_standard_error_": np.sqrt(intercept_variance)[targets],
        }
    return fitted


def _multiplier(source: Source, options: RidgeOptions, bound: float) -> float:
    source = reduced(source, options.run)
    factors, units = penalty_units(source, options.model, options.run)
    prior = 0.0 if options.model.prior_mean is None else options.model.prior_mean
    plain = replace(options, effective_df=False, covariance=False)

    def squared_norm(path: Path) -> float:
        scaled = np.sqrt(factors) * units * (path.coef[0] - prior)
        return float(np.sum((scaled if options.gamma is None else options.gamma @ scaled) ** 2))

    solve = cache(lambda alpha: solve_ridge(source, replace(plain, alphas=np.array([alpha])))[0])
    return float(
        meet_bound(solve, squared_norm, bound, source.total_weight, "max_squared_norm").alphas[0]
    )


@parameters
class Ridge(MultiOutputMixin, Regressor, Incremental, Bounded):
    """Ridge regression, as accurate as QR at about the cost of the normal equations.

    With weights w, it minimizes::

        sum(w * (y - intercept - X @ coef - offset)**2)
            + alpha * norm(gamma @ (coef - prior_mean))**2

    Parameters that are not listed here are those of `riata.fit_path`. A penalty factor f or
    `standardize` multiplies that coefficient by sqrt(f), or by its column's standard deviation,
    before `gamma` acts.

    Parameters
    ----------
    alpha : float or array of shape (targets,)
        Zero gives least squares, of minimum norm where the columns are collinear.
    gamma : number, array of shape (p,), or matrix or operator of shape (m, p), optional
        A number or a vector is a diagonal. The default is the identity.
    max_squared_norm : float, optional
        Use the alpha at which the squared norm in the penalty equals this, in place of `alpha`.
    store_covariance : bool
        Compute the posterior covariance and the standard errors. It needs a fit without bounds.

    Attributes
    ----------
    coef_, intercept_, model_, certificate_, converged_
        As in `ElasticNet`.
    alpha_ : float
        The alpha used. With `max_squared_norm`, the multiplier: zero if the bound is slack.
    effective_df_ : float
        The trace of the hat matrix, without the intercept. For a sparse problem that is solved
        iteratively it is a randomized estimate.
    covariance_, standard_errors_, intercept_standard_error_, noise_variance_
        With `store_covariance`.

    Examples
    --------
    >>> import riata
    >>> riata.Ridge(alpha=5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.])
    """

    alpha: float | ArrayLike = field(default=1.0, kw_only=False)
    gamma: Any = None
    max_squared_norm: float | None = None
    store_covariance: bool = False

    def _fit(self, source: Source) -> Fitted:
        model, gamma = with_gamma(self._bounded_options(source), self.gamma, source.schema)
        options = RidgeOptions(
            model,
            Run(thread_count(self.n_jobs, source.work)),
            as_values(self.alpha, "alpha"),
            gamma,
            as_real(self.tol, "tol"),
            as_count(self.max_iter, "max_iter"),
            covariance=as_flag(self.store_covariance, "store_covariance"),
        )
        if self.max_squared_norm is not None:
            bound = as_size(self.max_squared_norm, "max_squared_norm", positive=True)
            alpha = _multiplier(one_target(source, "max_squared_norm"), options, bound)
            options = replace(options, alphas=np.array([alpha]))
        return fit_ridge(source, options)

    def _table(self) -> dict[str, Floats]:
        table, state = super()._table(), vars(self)
        if len(table) == 1 and "standard_errors_" in state:
            table["standard error"] = np.append(
                state["intercept_standard_error_"], state["standard_errors_"]
            )
        return table
