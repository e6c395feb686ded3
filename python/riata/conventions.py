"""Converters between riata's `alpha` and `l1_ratio` and other ways of writing the same penalty."""

from typing import NamedTuple

from riata._scalars import as_share, as_size

__all__ = ["from_glmnet", "from_textbook", "to_glmnet", "to_textbook"]


class Penalty(NamedTuple):
    alpha: float
    l1_ratio: float


def from_textbook(lambda_: float, squared_share: float = 0.0) -> Penalty:
    """From RSS/N + lambda * sum(a * b**2 + (1 - a) * abs(b)), where a is `squared_share`.

    >>> from_textbook(0.2)
    Penalty(alpha=0.1, l1_ratio=1.0)
    """
    share = as_share(squared_share, "squared_share")
    return Penalty(as_size(lambda_, "lambda_") * (1 + share) / 2, (1 - share) / (1 + share))


def to_textbook(alpha: float, l1_ratio: float = 1.0) -> tuple[float, float]:
    """The `lambda_` and `squared_share` of `from_textbook`."""
    ratio = as_share(l1_ratio, "l1_ratio")
    return as_size(alpha, "alpha") * (1 + ratio), (1 - ratio) / (1 + ratio)


def _rescale_ridge_part(strength: float, ratio: float, factor: float) -> tuple[float, float]:
    total = ratio + (1 - ratio) * factor
    return strength * total, ratio / total


def from_glmnet(lambda_: float, alpha: float = 1.0, y_std: float = 1.0) -> Penalty:
    """From glmnet's `lambda` and `alpha`. Use it with `standardize=True`, glmnet's default.

    For the Gaussian family glmnet divides the ridge part of its penalty by the standard deviation
    of y (divisor n), so pass that as `y_std`. It also rescales penalty factors to a mean of one.

    >>> from_glmnet(1.0, alpha=0.0, y_std=4.0)
    Penalty(alpha=0.25, l1_ratio=0.0)
    """
    factor = 1 / as_size(y_std, "y_std", positive=True)
    return Penalty(
        *_rescale_ridge_part(as_size(lambda_, "lambda_"), as_share(alpha, "alpha"), factor)
    )


def to_glmnet(alpha: float, l1_ratio: float = 1.0, y_std: float = 1.0) -> tuple[float, float]:
    """The `lambda_` and `alpha` of `from_glmnet`."""
    factor = as_size(y_std, "y_std", positive=True)
    return _rescale_ridge_part(as_size(alpha, "alpha"), as_share(l1_ratio, "l1_ratio"), factor)
