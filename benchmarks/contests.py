"""The contests that several suites hold: one fit, a path, and a cross-validated path."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from . import formatting
from .locations import BUILD
from .peers import PEERS, Setting, estimators
from .peers.client import worker_for
from .problem import ORDERS, Problem, in_order
from .race import Contest, Entrant
from .timing import SelfTimed

# The other path solvers are seldom the fastest, and slow to start.
USUAL_PATH_PEERS = ("LARS", "glmnet", "adelie", "scikit-learn")


def riata() -> Any:
    """Imported late, so that the peers can run where riata is not installed."""
    import riata

    return riata


def layouts_of(X: Any) -> list[Any]:
    return [X] if isinstance(X, pd.DataFrame) else [in_order(X, order) for order in ORDERS]


def fit(estimator: str, X: Any, y: np.ndarray, sample_weight: Any = None, **options: Any) -> Any:
    return getattr(riata(), estimator)(**options).fit(X, y, sample_weight=sample_weight)


def fits(estimator: str, layouts: list[Any], y: np.ndarray, **options: Any) -> list[Any]:
    return [partial(fit, estimator, X, y, **options) for X in layouts]


def fit_path(problem: Problem, X: Any) -> Any:
    options = {"family": problem.family, "l1_ratio": problem.l1_ratio, "alphas": problem.alphas}
    return riata().fit_path(X, problem.y, **options, **problem.options)


def title(job: str, X: Any, note: str = "") -> str:
    return ", ".join(filter(None, [job, formatting.shape(*X.shape), note]))


def objectives_of(problem: Problem, result: Any) -> np.ndarray:
    """Of an estimator, a path, a pair of coefficients and intercepts, or a worker's answer."""
    if isinstance(result, np.ndarray):
        return problem.objectives_of_rows(result)
    if problem.folds is not None:
        result = result.path_
    if isinstance(result, tuple):
        return problem.objectives(*result)
    if hasattr(result, "coef_"):
        return problem.objectives(result.coef_, getattr(result, "intercept_", 0.0))
    return problem.objectives(result.coef, result.intercept)


def _estimator(problem: Problem, suffix: str = "") -> tuple[str, dict[str, Any]]:
    """The name and the options of riata's estimator for a problem, apart from alpha."""
    options = dict(problem.options)
    if problem.family == "gaussian" and problem.l1_ratio in (0, 1):
        return ("Lasso" if problem.l1_ratio else "Ridge") + suffix, options
    options["l1_ratio"] = problem.l1_ratio
    if name := {"gaussian": "ElasticNet", "cox": "CoxRegressor"}.get(problem.family):
        return name + suffix, options
    name = "GLMClassifier" if problem.family.endswith("nomial") else "GLMRegressor"
    return name + suffix, options | {"family": problem.family}


def in_workers(problem: Problem, ladders: Iterable[tuple[str, list[Setting]]]) -> Iterator[Entrant]:
    """Peers that run in processes of their own, each at these settings."""
    folder = problem.save_once(BUILD / "data")
    for name, settings in ladders:
        solve = partial(worker_for(name).solve, folder)
        yield Entrant(name, [SelfTimed(partial(solve, setting)) for setting in settings])


def _path_ladders(problem: Problem) -> Iterator[tuple[str, list[Setting]]]:
    for peer in PEERS:
        if peer.name in USUAL_PATH_PEERS and (modes := peer.modes(problem)):
            threads = peer.threads[-1] if modes[0] == "gram" else 1
            yield peer.name, [Setting(modes[0], tol, threads) for tol in peer.tolerances]


def _contest(problem: Problem, title: str, calls: list[Any], peers: Iterable[Entrant]) -> Contest:
    return Contest(title, calls, peers, X=problem.X, objectives=partial(objectives_of, problem))


# `given` is what riata is passed in place of `problem.X`: a frame, or another float type.


def one_fit(problem: Problem, note: str = "", given: Any = None) -> Contest:
    layouts = layouts_of(problem.X if given is None else given)
    name, options = _estimator(problem)
    alpha = problem.alphas[0]
    if name == "Ridge":
        alpha *= np.sum(options.get("sample_weight", len(problem.y)))
    if problem.family == "cox":
        peers = in_workers(problem, _path_ladders(problem))
    else:
        peers = estimators.entrants(problem, layouts)
    calls = fits(name, layouts, problem.y, alpha=alpha, **options)
    return _contest(problem, title(name, layouts[0], note), calls, peers)


def path(problem: Problem, note: str = "", given: Any = None) -> Contest:
    layouts = layouts_of(problem.X if given is None else given)
    calls = [partial(fit_path, problem, X) for X in layouts]
    peers = in_workers(problem, _path_ladders(problem))
    return _contest(problem, title("fit_path", layouts[0], note), calls, peers)


def cross_validation(problem: Problem, note: str = "", given: Any = None) -> Contest:
    layouts = layouts_of(problem.X if given is None else given)
    name, options = _estimator(problem, "CV")
    calls = fits(name, layouts, problem.y, alphas=problem.alphas, cv=problem.splits(), **options)
    peers = in_workers(problem, _path_ladders(problem))
    return _contest(problem, title(name, layouts[0], note), calls, peers)


def with_folds(problem: Problem, count: int) -> Problem:
    return replace(problem, folds=np.random.default_rng(0).permutation(len(problem.y)) % count)
