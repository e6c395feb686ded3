"""The constraint forms: the alpha at which a norm of the solution equals a bound."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from riata import _core
from riata._inputs import ModelOptions
from riata._threads import Run
from riata._types import Floats
from riata.moments import Moments, Source, moments_of
from riata.path import Path

# How far alpha is taken each way, in decades, before the norm counts as having reached its limit.
_MOST_DECADES = 40
_SETTLED = 1e-12
# The search takes about ten fits, which repays moments of this many features.
_MOST_REDUCED_FEATURES = 2000


def column_spread(source: Source, run: Run) -> Floats:
    return (
        source.x_spread
        if isinstance(source, Moments)
        else np.sqrt(_core.column_spreads(source, run)[1])
    )


def reduced(source: Source, run: Run) -> Source:
    """The source in the form that is quickest to fit many times."""
    is_tall = source.n_features <= min(source.n_rows, _MOST_REDUCED_FEATURES)
    return moments_of(source, run) if is_tall else source


def penalty_units(source: Source, model: ModelOptions, run: Run) -> tuple[Floats, Floats]:
    """Each coefficient's penalty factor, and the unit that it is penalized in."""
    ones = np.ones(source.n_features)
    factors = ones if model.penalty_factor is None else model.penalty_factor
    return factors, column_spread(source, run) if model.standardize else ones


def meet_bound(
    solve: Callable[[float], Path],
    norm: Callable[[Path], float],
    bound: float,
    start: float,
    name: str,
) -> Path:
    """The fit whose norm is the bound, or the unpenalized one if that is within it.

    The norm falls as alpha grows, and `start` is a guess at the right size of alpha.
    """
    free = solve(0.0)
    if norm(free) <= bound:
        return free
    low = high = start
    for _ in range(_MOST_DECADES):
        if norm(solve(high)) <= bound:
            break
        low, high = high, 10 * high
    else:
        raise ValueError(f"{name}={bound:.6g} cannot be met, within any bounds, at a finite alpha")
    path = solve(low)
    while norm(path) < bound:
        previous, path = norm(path), solve(low / 10)
        low, high = low / 10, low
        if 0 < norm(path) < bound and norm(path) - previous <= _SETTLED * bound:
            # Least squares has many solutions, and one of them is inside the bound.
            return path._with(alpha=np.zeros((1, 1)))
        if low < start / 10**_MOST_DECADES:
            return path._with(alpha=np.zeros((1, 1)))
    if norm(path) == bound:
        return path
    return solve(
        brentq(lambda alpha: norm(solve(alpha)) - bound, low, high, xtol=1e-300, rtol=1e-15)
    )
