"""First-stage estimates, and the penalties that are made from them."""

from dataclasses import replace

import numpy as np

from riata._inputs import ModelOptions
from riata._solve import PathOptions, RidgeOptions, solve_ridge
from riata._threads import Run
from riata._types import Floats
from riata.moments import Source
from riata.selection.criteria import sample_size
from riata.selection.criterion_search import Scorer, search_by_criterion
from riata.selection.sources import column_spread

# Least squares is a usable first stage while it has at least this many rows for each column.
_LEAST_ROWS_PER_FEATURE = 2
# An estimate this small beside the largest is zero but for rounding.
_NEGLIGIBLE = 1e-13


def unique_least_squares(source: Source, fit_intercept: bool, run: Run, advice: str) -> Floats:
    """The least-squares coefficients, which are zero for constant columns."""
    varying = np.count_nonzero(column_spread(source, run))
    if varying + fit_intercept <= source.n_rows:
        fit, extras = solve_ridge(
            source, RidgeOptions(ModelOptions(fit_intercept=fit_intercept), run)
        )
        if round(extras[0][0]) >= varying:
            return fit._coef_at(0)
    if columns := source.schema.categorical():
        advice += f" The levels of {columns[0]!r} sum to one, so encode it without one of them."
    raise ValueError(
        f"The least-squares estimate is not unique, because the columns are collinear or there are "
        f"too many of them for {source.n_rows} sample(s). {advice}"
    )


def first_stage(source: Source, model: ModelOptions, run: Run) -> Floats:
    """Least squares where there are rows enough, and else the lasso that AICc chooses."""
    plain = ModelOptions(
        prior_mean=model.prior_mean, fit_intercept=model.fit_intercept, standardize=True
    )
    if sample_size(source) >= _LEAST_ROWS_PER_FEATURE * source.n_features:
        fit, _ = solve_ridge(source, RidgeOptions(plain, run, effective_df=False))
        return fit._coef_at(0)
    found = search_by_criterion(
        Scorer(source, PathOptions(plain, run), "aicc", None), lambda path: path.df.astype(float)
    )
    return found.path._coef_at(found.best)


def reweighted(model: ModelOptions, sizes: Floats, power: float, spread: Floats) -> ModelOptions:
    """Penalty factors divided by sizes**power. A size of zero holds its coefficient at the prior.

    Sizes are in the units that the penalty acts in, and `spread` makes them comparable.
    """
    factors = np.ones(len(sizes)) if model.penalty_factor is None else model.penalty_factor
    is_held = (sizes * spread <= _NEGLIGIBLE * np.max(sizes * spread)) & (factors > 0)
    model = replace(
        model, penalty_factor=factors / np.where(is_held | (sizes == 0), 1, sizes) ** power
    )
    if not is_held.any():
        return model
    lower, upper = (
        np.full(len(sizes), limit) if bound is None else bound
        for bound, limit in ((model.lower, -np.inf), (model.upper, np.inf))
    )
    prior = np.clip(0.0 if model.prior_mean is None else model.prior_mean, lower, upper)
    return replace(
        model, lower=np.where(is_held, prior, lower), upper=np.where(is_held, prior, upper)
    )
