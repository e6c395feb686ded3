"""Each family's loss, written apart from every solver that it judges."""

import numpy as np
from scipy.special import gammaln, logsumexp

TWEEDIE_POWER = 1.5


def _latest_first(y: np.ndarray) -> np.ndarray:
    return np.argsort(-y[:, 0])


def _cox(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """For times without ties, where Efron's and Breslow's likelihoods are the same."""
    order = _latest_first(y)
    at_risk = np.empty_like(eta)
    at_risk[:, order] = np.logaddexp.accumulate(eta[:, order], axis=1)
    return y[:, 1] * (at_risk - eta)


def _multinomial(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    return logsumexp(eta, axis=1) - eta[:, y.astype(int), np.arange(len(y))]


def _tweedie(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    a, b = 1 - TWEEDIE_POWER, 2 - TWEEDIE_POWER
    return y**b / (a * b) - y * np.exp(a * eta) / a + np.exp(b * eta) / b


# From predictors of shape (alphas, n), or (alphas, classes, n), to losses of shape (alphas, n).
# The constants keep them positive, so that a relative excess has a meaning.
LOSSES = {
    "gaussian": lambda y, eta: 0.5 * (y - eta) ** 2,
    "binomial": lambda y, eta: np.logaddexp(0, eta) - y * eta,
    "multinomial": _multinomial,
    "poisson": lambda y, eta: np.exp(eta) - y * eta + gammaln(y + 1),
    "gamma": lambda y, eta: y * np.exp(-eta) + eta - np.log(y) - 1,
    "tweedie": _tweedie,
    "cox": _cox,
}


def null_residual(family: str, y: np.ndarray) -> np.ndarray:
    """Minus the derivative of the loss in each predictor, with no columns in the model."""
    if family == "cox":
        earliest_first = _latest_first(y)[::-1]
        hazard = np.empty(len(y))
        hazard[earliest_first] = np.cumsum(y[earliest_first, 1] / np.arange(len(y), 0, -1))
        return y[:, 1] - hazard
    if family == "multinomial":
        y = (y[:, None] == np.unique(y)).astype(float)
    mean = y.mean(axis=0)
    return (y - mean) / mean ** {"gamma": 1, "tweedie": TWEEDIE_POWER - 1}.get(family, 0)
