"""One `Lasso.fit` against scikit-learn's, both at their defaults."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import Lasso

from .. import contests, datasets
from ..peers import Setting, solvers
from ..problem import Problem, alpha_max
from ..race import Entrant, Options, race
from ..race_table import race_table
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


def run(name: str, options: Options) -> Row:
    shape, share = CASES[name]
    X, y = datasets.standardized(*datasets.autoregressive(*shape, CORRELATION))
    alpha = share * alpha_max(X, y)
    problem = Problem(X, y, np.array([alpha]))
    contest = replace(
        contests.one_fit(problem, f"α = {share} α_max"),
        target=TARGET,
        peers=(
            Entrant("scikit-learn", [partial(Lasso(alpha).fit, layout, y)])
            for layout in contests.layouts_of(X)
        ),
        # The data are centred.
        reference=lambda: (solvers.celer(problem, Setting("pruned", tolerance=1e-10))[0], 0.0),
    )
    return race(name, contest, options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"single": race_table(rows)}
