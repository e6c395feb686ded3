"""One `Lasso.fit` against scikit-learn's, both at their defaults."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import Lasso

from .. import datasets, formatting
from ..peers import Setting, solvers
from ..problem import ORDERS, Problem, alpha_max, excess, in_order
from ..race import Options, race, race_table
from ..results import Row

SHAPES = {"tall": (10_000, 2_000, 50), "wide": (500, 20_000, 40), "tiny": (32, 10, 3)}
CASES = {
    f"single-{name}-{share}": (shape, share)
    for name, shape in SHAPES.items()
    for share in (0.1, 0.01)
}
NAMES = list(CASES)
TARGET = 2.0
CORRELATION = 0.5


def run(names: list[str], options: Options) -> Iterator[Row]:
    for name in names:
        yield _race(*CASES[name], options)


def _race(shape: tuple[int, int, int], share: float, options: Options) -> Row:
    X, y = datasets.standardized(*datasets.autoregressive(*shape, CORRELATION))
    alpha = share * alpha_max(X, y)
    problem = Problem(X, y, np.array([alpha]))
    layouts = [in_order(X, order) for order in ORDERS]

    def fit_riata(X: np.ndarray) -> Any:
        import riata

        return riata.Lasso(alpha).fit(X, y)

    def fit_peer(X: np.ndarray) -> Lasso:
        return Lasso(alpha).fit(X, y)

    def objective(fitted: Any) -> np.ndarray:
        return problem.objectives(fitted.coef_[None], np.array([fitted.intercept_]))

    row = race(
        options,
        f"Lasso.fit, {formatting.shape(*X.shape)}, α = {share} α_max",
        TARGET,
        riata=[partial(fit_riata, layout) for layout in layouts],
        peers={"scikit-learn": [partial(fit_peer, layout) for layout in layouts]},
    )
    reached = {}
    if options.riata:
        reached["riata_excess"] = np.max([objective(fit_riata(X)) for X in layouts], axis=0)
    if options.peers:
        reached["peer_excess"] = objective(fit_peer(X))
    tight_coef, _ = solvers.celer(problem, Setting("pruned", tolerance=1e-10))
    tight = problem.objectives(tight_coef, np.zeros(1))  # the data are centred
    best = np.min([tight, *reached.values()], axis=0)
    return row | {key: excess(objectives, best) for key, objectives in reached.items()}


def tables(rows: list[Row]) -> dict[str, str]:
    return {"single": race_table(rows)}
