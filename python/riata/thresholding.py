"""The lasso and best subset for orthonormal columns."""

import numpy as np
from numpy.typing import ArrayLike

from riata._types import Floats


def _checked(values: ArrayLike, threshold: ArrayLike) -> tuple[Floats, Floats]:
    if np.iscomplexobj(values) or not np.all(np.asarray(threshold) >= 0):
        raise ValueError("values must be real, and threshold must not be negative")
    return np.asarray(values, dtype=np.float64), np.asarray(threshold, dtype=np.float64)


def soft_threshold(values: ArrayLike, threshold: ArrayLike) -> Floats:
    """Move each value towards zero by the threshold, and no further than zero.

    >>> soft_threshold([-3, 0.5, 2], 1)
    array([-2.,  0.,  1.])
    """
    values, threshold = _checked(values, threshold)
    return values - np.clip(values, -threshold, threshold)


def hard_threshold(values: ArrayLike, threshold: ArrayLike) -> Floats:
    """Keep the values that are at least the threshold in size, and set the others to zero.

    >>> hard_threshold([-3, 0.5, 1], 1)
    array([-3.,  0.,  1.])
    """
    values, threshold = _checked(values, threshold)
    return np.where(np.abs(values) < threshold, 0.0, values)
