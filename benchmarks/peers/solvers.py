"""One timed call per Python peer.

Each returns coefficients of shape (k, p) and the intercepts, or `None` for the intercepts if it
solves the centred problem. Dense workloads are centred already, which such peers get for free.
Imports are local because no one environment holds every peer.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..problem import Matrix, Problem, column_means, in_order
from . import Setting

Fit = tuple[Matrix, np.ndarray | None]

UNLIMITED = 10**8  # iterations; the time limit ends a run instead


def _stopping(setting: Setting, tolerance_name: str, *iteration_names: str) -> dict[str, Any]:
    if setting.tolerance is None:
        return {}
    return {tolerance_name: setting.tolerance, **dict.fromkeys(iteration_names, UNLIMITED)}


def _implicit_centring(problem: Problem) -> dict[str, np.ndarray]:
    if not problem.is_sparse:
        return {}
    return {"X_offset": column_means(problem.X), "X_scale": np.ones(problem.X.shape[1])}


def scikit_learn(problem: Problem, setting: Setting) -> Fit:
    from sklearn.linear_model import enet_path

    X, y = problem.X, problem.y - problem.y.mean()
    options = _stopping(setting, "tol", "max_iter") | _implicit_centring(problem)
    if setting.mode == "gram":
        # Unchecked, it neither copies X nor validates the Gram matrix again at each alpha.
        options |= {"precompute": X.T @ X, "Xy": X.T @ y, "check_input": False}
    elif setting.mode == "naive":
        options |= {"precompute": False, "copy_X": False}
    _, coef, _ = enet_path(X, y, l1_ratio=problem.l1_ratio, alphas=problem.alphas, **options)
    return coef.T, None


def lars(problem: Problem, setting: Setting) -> Fit:
    from sklearn.linear_model import lars_path, lars_path_gram

    X, y, alphas = problem.X, problem.y, problem.alphas
    options = {"method": "lasso", "alpha_min": alphas[-1]}
    if setting.mode != "default":
        options["max_iter"] = 20 * min(X.shape)
    if setting.mode == "gram":
        knots, _, coef = lars_path_gram(
            X.T @ y, X.T @ X, n_samples=len(y), copy_Gram=False, **options
        )
    else:
        knots, _, coef = lars_path(X, y, **options)
    # The path is linear in alpha between knots.
    position = np.interp(-alphas, -knots, np.arange(len(knots)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(knots) - 1)
    share = (position - before)[:, None]
    used = np.flatnonzero(coef.any(axis=1))
    at_knots = coef[used].T
    on_grid = np.zeros((len(alphas), X.shape[1]))
    on_grid[:, used] = (1 - share) * at_knots[before] + share * at_knots[after]
    return on_grid, None


def celer(problem: Problem, setting: Setting) -> Fit:
    from celer import celer_path

    options = _stopping(setting, "tol") | _implicit_centring(problem)
    if setting.tolerance is not None:
        options["max_iter"] = 1_000  # it allocates this many gaps for each alpha
    _, coef, _ = celer_path(
        problem.X,
        problem.y - problem.y.mean(),
        "lasso",
        alphas=problem.alphas,
        l1_ratio=problem.l1_ratio,
        prune=setting.mode == "pruned",
        **options,
    )
    return coef.T, None


def _skglm_newton(problem: Problem, setting: Setting) -> Fit:
    from skglm import datafits, penalties, solvers

    X, family, p = problem.X, problem.family, problem.X.shape[1]
    y = 2 * problem.y - 1 if family == "binomial" else problem.y
    loss = {"binomial": datafits.Logistic, "poisson": datafits.Poisson, "cox": datafits.Cox}[family]
    has_intercept = family != "cox"
    solver = solvers.ProxNewton(
        fit_intercept=has_intercept, **_stopping(setting, "tol", "max_iter")
    )
    path = np.zeros((len(problem.alphas), p + 1))
    w = np.zeros(p + has_intercept)
    for point, alpha in zip(path, problem.alphas, strict=True):
        w = solver.solve(X, y, loss(), penalties.L1(alpha), w, X @ w[:p] + w[p:].sum())[0]
        point[: len(w)] = w
    return path[:, :p], path[:, p]


def skglm(problem: Problem, setting: Setting) -> Fit:
    from skglm import ElasticNet, Lasso

    if problem.family != "gaussian":
        return _skglm_newton(problem, setting)
    options = _stopping(setting, "tol", "max_iter")
    if problem.l1_ratio == 1:
        estimator = Lasso(**options)
    else:
        estimator = ElasticNet(l1_ratio=problem.l1_ratio, **options)
    coef = estimator.path(problem.X, problem.y, problem.alphas)[1]
    return coef[:-1].T, coef[-1]


def glum(problem: Problem, setting: Setting) -> Fit:
    from glum import GeneralizedLinearRegressor

    estimator = GeneralizedLinearRegressor(
        family=problem.family,
        alpha=list(problem.alphas),
        alpha_search=True,
        l1_ratio=problem.l1_ratio,
        **_stopping(setting, "gradient_tol", "max_iter"),
    ).fit(problem.X, problem.y)
    return estimator.coef_path_, estimator.intercept_path_


def adelie(problem: Problem, setting: Setting) -> Fit:
    import adelie as ad

    X, y = problem.X, problem.y
    options = _stopping(setting, "tol", "max_iters") | {
        "alpha": problem.l1_ratio,
        "lmda_path": problem.alphas,
        "early_exit": False,
        "progress_bar": False,
    }
    if setting.mode == "gram":
        # The threads go to the BLAS product; adelie's own would compete with them.
        covariance = X.T @ X / len(y)
        if sparse.issparse(X):
            means = column_means(X)
            covariance = covariance.toarray()
            covariance -= np.outer(means, means)
        by_columns = covariance if covariance.flags.f_contiguous else covariance.T
        return ad.gaussian_cov(by_columns, X.T @ (y - y.mean()) / len(y), **options).betas, None
    wrap = ad.matrix.sparse if problem.is_sparse else ad.matrix.dense
    matrix = wrap(X, n_threads=setting.threads)
    if problem.family == "cox":
        loss = ad.glm.cox(np.zeros(len(y)), y[:, 0].copy(), y[:, 1].copy())
        options["intercept"] = False
    else:
        loss = getattr(ad.glm, problem.family)(y)
    if problem.family != "gaussian" and setting.tolerance is not None:
        options["irls_tol"] = setting.tolerance
    state = ad.grpnet(matrix, loss, n_threads=setting.threads, **options)
    return state.betas, state.intercepts


def cross_validate(solve: Callable[[Problem], Fit], problem: Problem) -> Fit:
    """Score a Gaussian path on each fold, and return the path on all rows."""
    errors = []
    for train, test in problem.splits():
        X, y = in_order(problem.X[train], "F"), problem.y[train]
        means = column_means(X)
        if not problem.is_sparse:
            X -= means
        coef, _ = solve(replace(problem, X=X, y=y - y.mean()))
        eta = coef @ problem.X[test].T
        eta = eta.toarray() if sparse.issparse(eta) else eta
        residual = problem.y[test] - y.mean() - eta + (coef @ means)[:, None]
        errors.append(np.mean(residual**2, axis=1))
    return solve(problem)


SOLVERS = {
    "LARS": lars,
    "adelie": adelie,
    "scikit-learn": scikit_learn,
    "celer": celer,
    "skglm": skglm,
    "glum": glum,
}
