"""Information criteria."""

import numpy as np

from riata._inputs import ModelOptions
from riata._solve import RidgeOptions, solve_ridge
from riata._threads import Run
from riata._types import Floats
from riata.moments import Source

CRITERIA = ("aic", "aicc", "bic", "ebic")
# Least squares estimates the noise if it leaves this many degrees of freedom per coefficient, or
# this many in all, and has few enough columns to be quick.
_LEAST_SPARE_PER_FEATURE = 0.5
_ENOUGH_SPARE = 100
_MOST_LEAST_SQUARES_FEATURES = 4000
# The share of y's variance below which residuals are rounding.
_LEAST_UNEXPLAINED = 1e-13


def sample_size(source: Source) -> float:
    """Weights count as numbers of rows, unless they sum to fewer than there are rows."""
    return max(source.total_weight, source.n_rows)


def complexity(criterion: str, df: Floats, rows: float, features: int) -> Floats:
    """What a criterion adds to minus twice the log-likelihood."""
    if criterion == "aicc":
        spare = rows - df - 1
        return np.divide(2 * df * rows, spare, out=np.where(df > 0, np.inf, 0.0), where=spare > 0)
    per_df = {"aic": 2.0, "bic": np.log(rows), "ebic": np.log(rows) + 2 * np.log(features)}
    added: Floats = per_df[criterion] * df
    return added


def least_squares_noise(source: Source, model: ModelOptions, run: Run) -> float | None:
    """The noise variance as a share of y's, or None if least squares cannot estimate it."""
    rows, features = sample_size(source), source.n_features
    spare = min(rows, source.n_rows) - features - model.fit_intercept
    if (
        spare < min(_LEAST_SPARE_PER_FEATURE * features, _ENOUGH_SPARE)
        or features > _MOST_LEAST_SQUARES_FEATURES
    ):
        return None
    fit, extras = solve_ridge(
        source, RidgeOptions(ModelOptions(fit_intercept=model.fit_intercept), run)
    )
    unexplained = 1 - float(fit.deviance_explained.flat[0])
    return max(unexplained * rows / (rows - extras[0][0] - model.fit_intercept), _LEAST_UNEXPLAINED)


def selected_noise(unexplained: Floats, df: Floats, rows: float, charge: Floats) -> float:
    """The noise variance as a share of y's, from the model that is best with it unknown.

    Models that spend more than half of the degrees of freedom are left out, as they fit the noise.
    """
    unexplained = np.maximum(unexplained, _LEAST_UNEXPLAINED)
    values = rows * np.log(unexplained) + charge
    values[df > rows / 2] = np.inf
    best = np.argmin(values) if np.isfinite(values).any() else np.argmin(df)
    return float(unexplained[best] * rows / max(rows - df[best], 1))
