"""Every feature on inputs that the other suites do not use, worst ratio first."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import linear_model, svm

from .. import contests, inverse_problems, sweep_inputs
from ..peers import recipes
from ..race import GENERAL_TARGET, Contest, Entrant, Options, race
from ..race_table import race_table, ratio
from ..results import Row
from ..sweep_inputs import data, note_on
from . import ridge, subsets

PATIENCE_SECONDS = 3.0
PATH_SHARES = np.geomspace(1, 1e-2, 100)
FOLDS = 5


def _path(source: str, **options: Any) -> Contest:
    return contests.path(*sweep_inputs.problem(source, PATH_SHARES, **options))


def _fit(source: str, **options: Any) -> Contest:
    return contests.one_fit(*sweep_inputs.problem(source, np.array([0.03]), **options))


def _cv(source: str, **options: Any) -> Contest:
    problem, note, given = sweep_inputs.problem(source, PATH_SHARES, **options)
    return contests.cross_validation(contests.with_folds(problem, FOLDS), note, given)


def _beside(
    estimator: str, source: str, peer: Callable[..., Any], labels: bool = False, **options: Any
) -> Contest:
    """Against the nearest thing in scikit-learn and SciPy, at its defaults."""
    X, y = data(source, "binomial" if labels else "gaussian")
    layouts = contests.layouts_of(X)
    note = ", ".join([note_on(source), *(f"{key} {value}" for key, value in options.items())])
    name = "SciPy L-BFGS" if peer is recipes.bridge else "scikit-learn"
    return Contest(
        contests.title(estimator, X, note),
        contests.fits(estimator, layouts, y, **options),
        [Entrant(name, [partial(peer, layout, y, **options)]) for layout in layouts],
        X=X,
    )


def _by(estimator: Callable[[], Any]) -> Callable[..., Any]:
    return lambda X, y, **_: estimator().fit(X, y)


def _partial_fit(source: str, pieces: int = 10) -> Contest:
    problem, note, _ = sweep_inputs.problem(source, np.array([0.03]))

    def in_pieces(X: np.ndarray) -> Any:
        estimator = contests.riata().Lasso(problem.alphas[0])
        for piece in zip(np.array_split(X, pieces), np.array_split(problem.y, pieces), strict=True):
            estimator.partial_fit(*piece)
        return estimator

    calls = [partial(in_pieces, X) for X in contests.layouts_of(problem.X)]
    return replace(contests.one_fit(problem, f"{note}, {pieces} partial fits"), riata=calls)


def _predict(source: str) -> Contest:
    X, y = data(source)
    layouts = contests.layouts_of(X)
    ours = contests.fit("Lasso", X, y, alpha=0.01)
    theirs = linear_model.Lasso(0.01).fit(X, y)
    return Contest(
        contests.title("Lasso.predict", X, note_on(source)),
        [partial(ours.predict, layout) for layout in layouts],
        [Entrant("scikit-learn", [partial(theirs.predict, layout)]) for layout in layouts],
    )


_RAW = {"form": "frame", "standardize": True}
_L2 = {"l1_ratio": 0}

# fmt: off
_CASES: dict[str, Callable[[], Contest]] = {
    "path-tiny": partial(_path, "tiny"),
    "path-usual": partial(_path, "usual"),
    "path-float32": partial(_path, "large", form="float32"),
    "path-collinear": partial(_path, "collinear", l1_ratio=0.7),
    "path-square-weights": partial(_path, "square", weights=True),
    "path-wide-bounds": partial(_path, "wide", lower=-0.1, upper=0.1),
    "path-large-wide": partial(_path, "large-wide"),
    "path-sparse": partial(_path, "sparse"),
    "path-frame": partial(_path, "lending", **_RAW),
    "path-logistic": partial(_path, "cells", family="binomial"),
    "path-poisson": partial(_path, "visits", family="poisson", **_RAW),
    "path-multinomial": partial(_path, "hpc", family="multinomial"),
    "path-cox": partial(_path, "rotterdam", family="cox"),

    "lasso-tiny": partial(_fit, "tiny"),
    "lasso-float32": partial(_fit, "large", form="float32"),
    "lasso-collinear": partial(_fit, "collinear"),
    "lasso-wide": partial(_fit, "large-wide"),
    "lasso-sparse": partial(_fit, "sparse", weights=True),
    "lasso-frame": partial(_fit, "sacramento", **_RAW),
    "enet-positive": partial(_fit, "square", l1_ratio=0.5, positive=True),
    "partial-fit": partial(_partial_fit, "large"),
    "ridge-tiny": partial(_fit, "tiny", **_L2),
    "ridge-square": partial(_fit, "square", weights=True, **_L2),
    "ridge-wide": partial(_fit, "large-wide", **_L2),
    "ridge-big": partial(_fit, "big", **_L2),
    "ridge-sparse": partial(_fit, "sparse", **_L2),
    "ridge-frame": partial(_fit, "wages", **_L2, **_RAW),
    "logistic-frame": partial(_fit, "churn", family="binomial", **_L2, **_RAW),
    "logistic-sparse": partial(_fit, "sparse", family="binomial"),
    "multinomial": partial(_fit, "usual", family="multinomial", **_L2),
    "gamma": partial(_fit, "large", family="gamma", l1_ratio=0.5),
    "tweedie": partial(_fit, "usual", family="tweedie", weights=True, **_L2),
    "cox": partial(_fit, "usual", family="cox"),

    "cv-frame": partial(_cv, "hitters", **_RAW),
    "cv-enet-wide": partial(_cv, "wide", l1_ratio=0.5),
    "cv-logistic": partial(_cv, "attrition", family="binomial", **_RAW),
    "cv-poisson": partial(_cv, "visits", family="poisson"),
    "cv-cox": partial(_cv, "rotterdam", family="cox"),
    "ridgecv": lambda: ridge.leave_one_out(*data("chemical"), note_on("chemical")),
    "criterion": partial(_beside, "LassoIC", "college",
                         _by(partial(linear_model.LassoLarsIC, "bic"))),

    "huber": partial(_beside, "GLMRegressor", "concrete", _by(linear_model.HuberRegressor),
                     family="huber", alpha=1e-6, **_L2),
    # The same objective at C = 1 / (n α), except that liblinear penalizes the intercept.
    "hinge": partial(_beside, "GLMClassifier", "usual", _by(partial(svm.LinearSVC, C=1 / 3)),
                     labels=True, family="squared_hinge", alpha=1e-3, **_L2),
    "relaxed": partial(_beside, "Lasso", "wide", recipes.relaxed_lasso, alpha=0.05, relax=True),
    "constraint": partial(_beside, "Lasso", "usual", recipes.constrained_lasso, max_l1_norm=1),
    "adaptive": partial(_beside, "AdaptiveLasso", "large", recipes.adaptive_lasso, alpha=1e-3),
    "rescaled": partial(_beside, "RescaledLasso", "boston", recipes.adaptive_lasso, alpha=0.01),
    "garrote": partial(_beside, "NonNegativeGarrote", "usual", recipes.garrote, alpha=1e-3),
    "bridge": partial(_beside, "Bridge", "collinear", recipes.bridge, alpha=0.01, power=1.5),
    "subsets-exact": lambda: subsets.exact(*data("boston"), note_on("boston")),
    "subsets-forward": lambda: subsets.forward(*data("wide"), 10, note_on("wide")),
    "tikhonov": partial(inverse_problems.one_alpha, 100),
    "tikhonov-lcurve": partial(inverse_problems.chosen_alpha, 300, "lcurve"),
    "predict-sparse": partial(_predict, "sparse"),
}
# fmt: on
NAMES = [f"sweep-{name}" for name in _CASES]


def run(name: str, options: Options) -> Row:
    contest = _CASES[name.removeprefix("sweep-")]()
    target = GENERAL_TARGET if contest.X is None else None
    contest = replace(contest, target=target, describe=None, patience=PATIENCE_SECONDS)
    return race(name, contest, options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"sweep": race_table(sorted(rows, key=lambda row: ratio(row) or np.inf))}
