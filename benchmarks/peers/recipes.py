"""What a user of scikit-learn and SciPy would write for the jobs that have no direct peer."""

from typing import Any

import numpy as np
from scipy import optimize
from sklearn.linear_model import Lasso, LinearRegression, lars_path_gram


def _lasso(X: np.ndarray, y: np.ndarray, alpha: float, **options: Any) -> Lasso:
    return Lasso(alpha, precompute=len(X) > X.shape[1], **options).fit(X, y)


def _first_stage(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.linalg.solve(X.T @ X, X.T @ y)  # the data are centred


def adaptive_lasso(X: np.ndarray, y: np.ndarray, alpha: float) -> Lasso:
    return _lasso(X * np.abs(_first_stage(X, y)), y, alpha)


def garrote(X: np.ndarray, y: np.ndarray, alpha: float) -> Lasso:
    return _lasso(X * _first_stage(X, y), y, alpha, positive=True)


def relaxed_lasso(X: np.ndarray, y: np.ndarray, alpha: float, **_: Any) -> LinearRegression:
    return LinearRegression().fit(X[:, _lasso(X, y, alpha).coef_ != 0], y)


def constrained_lasso(X: np.ndarray, y: np.ndarray, max_l1_norm: float) -> np.ndarray:
    knots = lars_path_gram(X.T @ y, X.T @ X, n_samples=len(y), method="lasso")[2]
    norms = np.abs(knots).sum(axis=0)
    return np.array([np.interp(max_l1_norm, norms, row) for row in knots])


def bridge(X: np.ndarray, y: np.ndarray, alpha: float, power: float) -> np.ndarray:
    gram, pull = X.T @ X / len(y), X.T @ y / len(y)

    def value_and_slope(coef: np.ndarray) -> tuple[float, np.ndarray]:
        slope, size = gram @ coef - pull, np.abs(coef)
        value = coef @ (slope - pull) / 2 + alpha * np.sum(size**power)
        return value, slope + alpha * power * np.sign(coef) * size ** (power - 1)

    return optimize.minimize(value_and_slope, np.zeros(len(pull)), jac=True, method="L-BFGS-B").x
