"""The constraint forms: the alpha at which a norm of the solution equals a bound."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from riata.path import Path

# How far alpha is taken each way, in decades, before the norm counts as having reached its limit.
_MOST_DECADES = 40
_SETTLED = 1e-12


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
