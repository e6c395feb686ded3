"""The lasso and the elastic net at one alpha."""

from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.base import MultiOutputMixin

from riata._scalars import as_size
from riata._solve import PathOptions, solve_path
from riata.estimators.base import Fitted, Incremental, one_target, parameters
from riata.estimators.scores import Regressor
from riata.estimators.single import AtOneAlpha
from riata.moments import Source
from riata.path import Path
from riata.selection.constraint import meet_bound
from riata.selection.sources import penalty_units, reduced


@parameters
class _LeastSquares(MultiOutputMixin, Regressor, Incremental, AtOneAlpha):
    max_l1_norm: float | None = None

    def _fit(self, source: Source) -> Fitted:
        options = self._single_options(source, vars(self).get("l1_ratio", 1.0))
        if self.max_l1_norm is None:
            return self._finish(source, options)
        source = reduced(one_target(source, "max_l1_norm"), options.run)
        return self._finish(
            source,
            options,
            _within_l1_norm(source, options, as_size(self.max_l1_norm, "max_l1_norm")),
        )


def _within_l1_norm(source: Source, options: PathOptions, bound: float) -> Path:
    factors, units = penalty_units(source, options.model, options.run)
    prior = 0.0 if options.model.prior_mean is None else options.model.prior_mean
    solve = cache(lambda alpha: solve_path(source, replace(options, alphas=np.array([alpha]))))
    largest = solve_path(source, replace(options, alphas=None, alpha_count=1)).alphas[0]
    return meet_bound(
        solve,
        lambda path: (factors * units) @ np.abs(path.coef[0] - prior),
        bound,
        largest,
        "max_l1_norm",
    )


@parameters
class ElasticNet(_LeastSquares):
    """Least squares with l1 and l2 penalties, solved exactly.

    The objective, and the parameters that are not listed here, are those of `riata.fit_path`.

    Parameters
    ----------
    alpha : float
        The strength of the penalty. Zero gives least squares.
    relax : bool or float
        How far to go, from 0 to 1, towards a refit of the chosen columns with no penalty.
    max_l1_norm : float, optional
        Use the alpha at which the penalized l1 norm equals this, in place of `alpha`.
    warm_start : bool
        Start from the previous `coef_`. This changes the time taken and not the optimum.

    Attributes
    ----------
    coef_ : ndarray of shape (p,) or (targets, p)
    intercept_ : float or ndarray of shape (targets,)
    model_ : Model
    alpha_ : float
        The alpha used. With `max_l1_norm`, the multiplier, which is zero if the bound is slack.
    df_, deviance_explained_, certificate_, converged_, n_iter_
        As in `riata.Path`, for each target.
    dual_gap_ : float or ndarray of shape (targets,)
        A bound on how far the objective is above its minimum.

    Examples
    --------
    >>> import riata
    >>> riata.ElasticNet(alpha=0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.5])
    """

    l1_ratio: float = 0.5


@parameters
class Lasso(_LeastSquares):
    """Least squares with an l1 penalty, solved exactly: `ElasticNet` with `l1_ratio=1`.

    Examples
    --------
    >>> import riata
    >>> riata.Lasso(alpha=0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.6])
    """
