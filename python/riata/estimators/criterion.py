"""The lasso and the elastic net with alpha chosen by an information criterion."""

from collections.abc import Callable
from dataclasses import field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from riata._scalars import as_choice, as_size
from riata._solve import PathOptions
from riata._types import Floats
from riata.estimators.base import (
    Bounded,
    Fitted,
    FromMoments,
    one_target,
    parameters,
    point_of,
)
from riata.estimators.cross_validated import Plotted
from riata.estimators.scores import Regressor
from riata.moments import Source
from riata.path import Path
from riata.selection.criteria import CRITERIA
from riata.selection.criterion_search import Criterion, Scorer, search_by_criterion
from riata.selection.first_stage import unique_least_squares
from riata.selection.sources import column_spread, reduced
from riata.selection.support import ridge_df


def simplicity_of(
    estimate: Floats, prior: Floats | float, spread: Floats
) -> Callable[[Path], Floats]:
    """Relative simplicity: the l1 distance from the prior, over the estimate's mean distance."""
    mean_distance = spread @ np.abs(estimate - prior) / max(int(np.count_nonzero(spread)), 1)
    return lambda path: np.abs(path.coef - prior) @ spread / (mean_distance or 1.0)


def df_counter(source: Source, options: PathOptions) -> Callable[[Path], Floats]:
    """The count of coefficients that are in, or with a ridge part, the trace on those."""
    if options.l1_ratio == 1:
        return lambda path: path.df.astype(np.float64)
    return partial(ridge_df, source, options=options)


def criterion_attributes(found: Criterion) -> Fitted:
    return {
        **point_of(found.path, found.best),
        "path_": found.path,
        "alpha_": float(found.path.alphas[found.best]),
        "alphas_": found.path.alphas,
        "criterion_": found.values,
        "effective_df_": float(found.df[found.best]),
        "df_path_": found.df,
        "noise_variance_": found.noise_variance,
    }


@parameters
class LassoIC(Regressor, FromMoments, Plotted, Bounded):
    """The lasso, with alpha chosen by an information criterion.

    A criterion is RSS / noise variance, plus a charge for each of the df and the intercept, so it
    does not depend on the units of y. Other parameters are those of `riata.fit_path`.

    Parameters
    ----------
    criterion : "bic", "aic", "aicc" or "ebic"
    df : "nonzero" or "simplicity"
        The count of coefficients that are not zero, or relative simplicity, which needs a unique
        least-squares estimate.
    noise_variance : float, optional
        By default it comes from least squares. Where that leaves too few degrees of freedom, as
        for p >= n, it comes from the point of the path that AICc picks with the variance unknown.

    Attributes
    ----------
    alpha_, effective_df_, noise_variance_ : float
    alphas_, criterion_, df_path_ : ndarray of shape (k,)
    path_ : Path

    Examples
    --------
    >>> import numpy as np, riata
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> riata.LassoIC().fit(X, 3 * X[:, 0] + np.cos(np.arange(100))).coef_.nonzero()
    (array([0]),)
    """

    criterion: str = field(default="bic", kw_only=False)
    df: str = "nonzero"
    noise_variance: float | None = None
    alphas: int | ArrayLike = 100
    eps: float | None = None

    def _df_of(self, source: Source, options: PathOptions) -> Callable[[Path], Floats]:
        if as_choice(self.df, "df", ("nonzero", "simplicity")) == "nonzero":
            return df_counter(source, options)
        model = options.model
        estimate = unique_least_squares(
            source, model.fit_intercept, options.run, "Use df='nonzero'."
        )
        prior = 0.0 if model.prior_mean is None else model.prior_mean
        return simplicity_of(estimate, prior, column_spread(source, options.run))

    def _fit(self, source: Source) -> Fitted:
        name = as_choice(self.criterion, "criterion", CRITERIA)
        noise = (
            None
            if self.noise_variance is None
            else as_size(self.noise_variance, "noise_variance", positive=True)
        )
        source = one_target(source, type(self).__name__)
        options = self._path_options(source, vars(self).get("l1_ratio", 1.0), self.alphas, self.eps)
        source = reduced(source, options.run)
        return criterion_attributes(
            search_by_criterion(Scorer(source, options, name, noise), self._df_of(source, options))
        )


@parameters
class ElasticNetIC(LassoIC):
    """The elastic net, with alpha chosen by an information criterion, as in `LassoIC`.

    With `df="nonzero"`, the df are the trace of the ridge hat matrix on the columns that are in.
    """

    l1_ratio: float = 0.5
