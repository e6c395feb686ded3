"""Other libraries' estimators for one alpha, each set to a problem's own objective."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

from ..datasets import encoded
from ..losses import TWEEDIE_POWER
from ..problem import Problem
from ..race import Entrant
from . import decades

# High enough to converge, and low enough to end a loop that no signal can interrupt.
MAX_ITER = 10_000
# liblinear penalizes the intercept, by the inverse of this.
INTERCEPT_SCALING = 100.0

Maker = tuple[str, Callable[..., Any], tuple[float, ...]]


def _total_weight(problem: Problem) -> float:
    return float(np.sum(problem.options.get("sample_weight", len(problem.y))))


def _least_squares(problem: Problem) -> Iterator[Maker]:
    alpha, (n, p) = problem.alphas[0], problem.X.shape
    positive = problem.options.get("positive", False)
    if problem.l1_ratio == 0:
        ridge = partial(linear_model.Ridge, alpha * _total_weight(problem), positive=positive)
        if not problem.is_sparse and not positive:
            yield "scikit-learn cholesky", partial(ridge, solver="cholesky"), (1e-4,)
        for solver in ["lbfgs"] if positive else ["sparse_cg", "lsqr"]:
            yield f"scikit-learn {solver}", partial(ridge, solver=solver), decades(-3, -9)
        return
    shared = {"alpha": alpha, "l1_ratio": problem.l1_ratio, "positive": positive}
    net = partial(linear_model.ElasticNet, max_iter=MAX_ITER, **shared)
    if n > p and not problem.is_sparse:
        yield "scikit-learn on XᵀX", partial(net, precompute=True), decades(-2, -9)
    if p >= n and "sample_weight" not in problem.options:
        import celer

        yield "celer", partial(celer.ElasticNet, **shared), decades(-2, -9)
    yield "scikit-learn", net, decades(-2, -9)


def _logistic(problem: Problem) -> Iterator[Maker]:
    logistic = partial(
        linear_model.LogisticRegression,
        C=1 / (problem.alphas[0] * _total_weight(problem)),
        l1_ratio=problem.l1_ratio,
        max_iter=MAX_ITER,
    )
    if problem.l1_ratio == 0:
        for solver in ("lbfgs", "newton-cg", "newton-cholesky"):
            yield f"scikit-learn {solver}", partial(logistic, solver=solver), decades(-2, -9)
    if problem.family == "binomial" and problem.l1_ratio in (0, 1):
        liblinear = partial(logistic, solver="liblinear", intercept_scaling=INTERCEPT_SCALING)
        yield "scikit-learn liblinear", liblinear, decades(-3, -9)


def _tweedie(problem: Problem) -> Iterator[Maker]:
    power = {"poisson": 1, "gamma": 2, "tweedie": TWEEDIE_POWER}[problem.family]
    glm = partial(
        linear_model.TweedieRegressor, power=power, alpha=problem.alphas[0], max_iter=MAX_ITER
    )
    for solver in ("newton-cholesky", "lbfgs") if problem.l1_ratio == 0 else ():
        yield f"scikit-learn {solver}", partial(glm, solver=solver), decades(-2, -9)


def _glum(problem: Problem, tol: float) -> Any:
    from glum import GeneralizedLinearRegressor, TweedieDistribution

    is_tweedie = problem.family == "tweedie"
    return GeneralizedLinearRegressor(
        family=TweedieDistribution(TWEEDIE_POWER) if is_tweedie else problem.family,
        alpha=problem.alphas[0],
        l1_ratio=problem.l1_ratio,
        gradient_tol=tol,
    )


def _makers(problem: Problem) -> Iterator[Maker]:
    by_family = {"gaussian": _least_squares, "binomial": _logistic, "multinomial": _logistic}
    yield from by_family.get(problem.family, _tweedie)(problem)
    if problem.family not in ("gaussian", "multinomial"):
        _glum(problem, 1.0)  # the import is not part of a fit
        yield "glum", partial(_glum, problem), decades(-2, -9)


def _fit(make: Callable[..., Any], tol: float, X: Any, problem: Problem) -> Any:
    weights = problem.options.get("sample_weight")
    if isinstance(X, pd.DataFrame):
        X = encoded(X)
    if not problem.options.get("standardize"):
        return make(tol=tol).fit(X, problem.y, sample_weight=weights)
    scaler = StandardScaler(with_mean=False).fit(X, sample_weight=weights)
    fitted = make(tol=tol).fit(scaler.transform(X), problem.y, sample_weight=weights)
    return fitted.coef_ / scaler.scale_, fitted.intercept_


def entrants(problem: Problem, layouts: list[Any]) -> Iterator[Entrant]:
    for name, make, tolerances in _makers(problem):
        for X in layouts:
            yield Entrant(name, [partial(_fit, make, tol, X, problem) for tol in tolerances])
