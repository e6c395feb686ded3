"""The adaptive lasso and the non-negative garrote: a lasso weighted by a first-stage estimate."""

from dataclasses import field, replace

import numpy as np

from riata._scalars import as_size
from riata._schema import PerColumn
from riata._solve import PathOptions, solve_path
from riata._types import Floats
from riata.estimators.base import Fitted, FromMoments, one_target, parameters
from riata.estimators.cross_validated import GaussianCV, PathCV
from riata.estimators.scores import Regressor
from riata.estimators.single import AtOneAlpha
from riata.moments import Source
from riata.path import Path
from riata.selection.cross_validation import CrossValidation
from riata.selection.first_stage import first_stage, reweighted
from riata.selection.sources import column_spread, reduced


def _estimate(source: Source, options: PathOptions, given: PerColumn) -> Floats:
    estimate = source.schema.per_feature(given, "first_stage", 0.0)
    if estimate is not None and not np.isfinite(estimate).all():
        raise ValueError("first_stage contains NaN or infinity")
    return first_stage(source, options.model, options.run) if estimate is None else estimate


def _adapted(source: Source, options: PathOptions, estimate: Floats, power: float) -> PathOptions:
    model, spread = options.model, column_spread(source, options.run)
    sizes = np.abs(estimate if model.prior_mean is None else estimate - model.prior_mean)
    if model.standardize:
        sizes, spread = sizes * spread, np.ones(len(spread))
    return replace(options, model=reweighted(model, sizes, as_size(power, "power"), spread))


@parameters
class AdaptiveLasso(Regressor, FromMoments, AtOneAlpha):
    """The lasso with the penalty factors 1 / abs(first-stage estimate)**power.

    Other parameters and attributes are those of `Lasso`.

    Parameters
    ----------
    power : float
    first_stage : array of shape (p,) or dict, optional
        By default, least squares where there are at least two rows for each column, and otherwise
        the standardized lasso that AICc chooses. A column whose estimate is zero stays out.

    Attributes
    ----------
    first_stage_ : ndarray of shape (p,)

    Examples
    --------
    >>> import riata
    >>> riata.AdaptiveLasso(0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.8])
    """

    power: float = 1.0
    first_stage: PerColumn = None

    def _fit(self, source: Source) -> Fitted:
        options = self._single_options(one_target(source, type(self).__name__), 1.0)
        source = reduced(source, options.run)
        estimate = _estimate(source, options, self.first_stage)
        return {
            **self._finish(source, _adapted(source, options, estimate, self.power)),
            "first_stage_": estimate,
        }


@parameters
class AdaptiveLassoCV(Regressor, GaussianCV, PathCV):
    """`AdaptiveLasso`, with alpha chosen as in `LassoCV`. Each fold has its own first stage."""

    power: float = 1.0

    def _validate(self, cv: CrossValidation) -> Fitted:
        cv.whole = one_target(cv.whole, type(self).__name__)
        estimates: list[Floats] = []

        def solve(source: Source, options: PathOptions) -> Path:
            estimate = first_stage(source, options.model, options.run)
            if source is cv.whole:
                estimates.append(estimate)
            return solve_path(source, _adapted(source, options, estimate, self.power))

        return {**self._search(cv, solve=solve), "first_stage_": estimates[0]}


@parameters
class NonNegativeGarrote(Regressor, FromMoments):
    """Breiman's garrote: `coef = c * first_stage`, with c >= 0 and the penalty `alpha * sum(c)`.

    The loss is that of `Lasso`, and `first_stage` is as in `AdaptiveLasso`.

    Attributes
    ----------
    shrinkage_ : ndarray of shape (p,)
        The factors c.

    Examples
    --------
    >>> import riata
    >>> riata.NonNegativeGarrote(0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).shrinkage_.round(6)
    array([0.9])
    """

    alpha: float = field(default=1.0, kw_only=False)
    first_stage: PerColumn = None
    fit_intercept: bool = True

    def _fit(self, source: Source) -> Fitted:
        lasso = AdaptiveLasso(self.alpha, fit_intercept=self.fit_intercept, n_jobs=self.n_jobs)
        options = lasso._single_options(source, 1.0)
        source = reduced(one_target(source, type(self).__name__), options.run)
        estimate = lasso.first_stage = _estimate(source, options, self.first_stage)
        # It is the adaptive lasso with each coefficient held to the sign of its estimate.
        lasso.lower, lasso.upper = (
            np.where(estimate < 0, -np.inf, 0),
            np.where(estimate > 0, np.inf, 0),
        )
        fitted = lasso._fit(source)
        return {
            **fitted,
            "shrinkage_": fitted["model_"].coef / np.where(estimate == 0, 1, estimate),
        }
