"""`Ridge`, `RidgeCV` and `tikhonov`."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from .. import contests, datasets, inverse_problems
from ..problem import Problem
from ..race import Contest, Entrant, Options, race
from ..race_table import race_table
from ..results import Row

ALPHAS = np.geomspace(1e-2, 1e6, 100)


def _data(n: int, p: int) -> datasets.Data:
    return datasets.standardized(*datasets.autoregressive(n, p, 20, 0.5))


def _fit(n: int, p: int) -> Contest:
    """Against scikit-learn's default, the normal equations. The sweep has its iterative solvers."""
    X, y = _data(n, p)
    peers = (Entrant("scikit-learn", [partial(Ridge().fit, x, y)]) for x in contests.layouts_of(X))
    contest = contests.one_fit(Problem(X, y, np.array([1 / n]), l1_ratio=0.0))
    return replace(contest, peers=peers)


def leave_one_out(X: np.ndarray, y: np.ndarray, note: str = "") -> Contest:
    return Contest(
        contests.title("RidgeCV", X, note),
        contests.fits("RidgeCV", contests.layouts_of(X), y, alphas=ALPHAS),
        [Entrant("scikit-learn", [partial(RidgeCV(ALPHAS).fit, X, y)])],
        describe=lambda fitted: f"α {fitted.alpha_:.3g}",
    )


def _cv(n: int, p: int) -> Contest:
    return leave_one_out(*_data(n, p))


# Each has its target.
CASES = {
    "ridge-narrow": (partial(_fit, 1_000_000, 20), 2),
    "ridge-tall": (partial(_fit, 100_000, 200), 2),
    "ridge-large": (partial(_fit, 10_000, 2_000), 1.3),
    "ridge-wide": (partial(_fit, 500, 20_000), 1.3),
    "ridgecv-narrow": (partial(_cv, 1_000_000, 20), 15),
    "ridgecv-tall": (partial(_cv, 100_000, 200), 15),
    "ridgecv-large": (partial(_cv, 10_000, 2_000), 15),
    "ridgecv-wide": (partial(_cv, 500, 20_000), 2),
    "tikhonov": (partial(inverse_problems.one_alpha, 1_000), 2),
    "tikhonov-gcv": (partial(inverse_problems.chosen_alpha, 1_000, "gcv"), 2),
    "deblurring": (partial(inverse_problems.deblurring, 256), None),
}
NAMES = list(CASES)


def run(name: str, options: Options) -> Row:
    make, target = CASES[name]
    return race(name, replace(make(), target=target), options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"ridge": race_table(rows)}
