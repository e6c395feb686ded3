"""From users' X and y to a source and its family."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._dask import as_source
from riata._inputs import Data, ModelOptions
from riata._solve import PathOptions, solve_path
from riata._threads import Run, thread_count
from riata._types import Floats, MatrixLike
from riata.families import Family, read_response
from riata.moments import Source

# The median absolute value of a standard normal variable.
_NORMAL_MEDIAN = 0.6744897501960817
_MOST_PILOT_FITS = 30
_SETTLED_SCALE = 0.02
# With an exact fit of most rows the scale would go to zero, and the loss lose its smoothness.
_LEAST_SCALE_SHARE = 1e-3


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    shares = np.cumsum(weights[order]) / weights.sum()
    ends = np.searchsorted(shares, [0.5 - 1e-12, 0.5 + 1e-12])
    return float(values[order[ends]].mean())


def _robust_spread(values: Floats, weights: Floats) -> float:
    deviations = np.abs(values - _weighted_median(values, weights))
    return (
        _weighted_median(deviations, weights) or float(np.average(deviations, weights=weights))
    ) / _NORMAL_MEDIAN


def huber_scale(data: Data, n_jobs: int | None) -> float:
    """A robust spread of the residuals: that of y would let outliers hide behind the signal.

    The pilot fit is a standardized Huber lasso whose alpha is the noise level of a correlation, so
    it works for any shape of X. Fit and spread are found by turns.
    """
    _core.check_data(data)
    y = data.y[:, 0] if data.offset is None else data.y[:, 0] - data.offset[:, 0]
    scale = _robust_spread(y, data.weights) or 1.0
    least = _LEAST_SCALE_SHARE * scale
    level = np.sqrt(2 * np.log(2 * data.n_features) / max(data.total_weight, data.n_rows))
    options = PathOptions(ModelOptions(standardize=True), Run(thread_count(n_jobs, data.work)))
    for _ in range(_MOST_PILOT_FITS):
        alphas, family = np.array([level * scale]), Family("huber", scale=scale)
        pilot = solve_path(data, replace(options, alphas=alphas, family=family))
        options = replace(options, warm_start=pilot.coef.T)
        residuals = y - pilot.model(0).predict(data.x, n_jobs=n_jobs)
        before, scale = scale, max(_robust_spread(residuals, data.weights), least)
        if scale > (1 - _SETTLED_SCALE) * before:
            break
    return scale


def read_problem(
    name: str,
    X: MatrixLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    offset: ArrayLike | None,
    n_jobs: int | None,
    **settings: Any,
) -> tuple[Source, Family]:
    family, numbers = read_response(name, y, sample_weight, **settings)
    source = as_source(X, numbers, sample_weight, offset, from_moments=family.name == "gaussian")
    if family.name == "huber" and isinstance(source, Data):
        family = replace(family, scale=huber_scale(source, n_jobs))
    return source, family
