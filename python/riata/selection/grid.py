"""Making sure that the best alpha is inside the grid."""

import warnings

import numpy as np

from riata._types import Floats
from riata.path import Path


class GridEdgeWarning(UserWarning):
    """The best of the given alphas is at an end of them, so a better one may lie beyond."""


# Each growth adds about a decade. After this many, alpha is below anything that float64 resolves.
MOST_GROWTHS = 12
# A minimum this near the end may only be a wobble on a curve that is still falling.
_EDGE_SHARE = 0.05
# The path has ended once a decade of alpha explains less than this share of the deviance that is
# left, or once nothing is left.
_LEAST_GAIN = 1e-5
_LEAST_LEFT = 1e-12
# Once classes or events are separated, a smaller alpha only scales the coefficients up.
_LEAST_SEPARABLE_LEFT = 1e-3


def further_alphas(path: Path, best: int) -> Floats | None:
    """The next stretch of an automatic grid. None if its best is inside or its path has ended."""
    alphas, explained = path.alphas, path.deviance_explained
    is_separable = path.classes is not None or path._family.name == "cox"
    if len(alphas) < 2 or best < (1 - _EDGE_SHARE) * (len(alphas) - 1):
        return None
    ratio = alphas[-1] / alphas[-2]
    count = int(min(np.ceil(np.log(0.1) / np.log(ratio)), len(alphas) - 1))
    left = 1 - explained[-1]
    least = _LEAST_SEPARABLE_LEFT if is_separable else _LEAST_LEFT
    if left < least or explained[-1] - explained[-1 - count] < _LEAST_GAIN * left:
        return None
    further: Floats = alphas[-1] * ratio ** np.arange(1, count + 1)
    return further


def warn_if_at_edge(alphas: Floats, best: int, is_null: bool) -> None:
    """`is_null` says that the best model has nothing left to shrink."""
    low, high = alphas.min(), alphas.max()
    if low < high and (0 < alphas[best] == low or (alphas[best] == high and not is_null)):
        end = "smallest" if alphas[best] == low else "largest"
        warnings.warn(
            f"The best alpha, {alphas[best]:.4g}, is the {end} of those given, so a better one may "
            "lie beyond. Widen the grid, or leave it automatic.",
            GridEdgeWarning,
            stacklevel=2,
        )
