"""Exact best subset against leaps, and the forward method beside abess."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import contests, datasets
from ..peers import Setting
from ..problem import Problem
from ..race import Contest, Entrant, Options, race
from ..race_table import race_table
from ..results import Row


def exact(X: np.ndarray, y: np.ndarray, note: str = "") -> Contest:
    p = X.shape[1]

    def errors(result: Any) -> np.ndarray:
        return result if isinstance(result, np.ndarray) else result.mse_path_[result.sizes_ > 0]

    return Contest(
        contests.title("BestSubset, exact, every size", X, note),
        contests.fits("BestSubset", contests.layouts_of(X), y, max_nonzero=p),
        contests.in_workers(Problem(X, y, np.zeros(p)), [("leaps", [Setting()])]),
        objectives=errors,
        describe=lambda result: f"MSE {errors(result)[p // 2 - 1]:.6f} at size {p // 2}",
    )


def forward(X: np.ndarray, y: np.ndarray, size: int, note: str = "") -> Contest:
    layouts = contests.layouts_of(X)

    def peers() -> Iterator[Entrant]:
        from abess import LinearRegression

        for layout in layouts:
            yield Entrant("abess", [partial(LinearRegression(support_size=[size]).fit, layout, y)])

    return Contest(
        contests.title(f"BestSubset, forward, size {size}", X, note),
        contests.fits("BestSubset", layouts, y, n_nonzero=size, method="forward"),
        peers(),
        describe=lambda fit: f"MSE {np.mean((y - X @ fit.coef_ - fit.intercept_) ** 2):.6f}",
    )


def _data(n: int, p: int, k: int) -> datasets.Data:
    return datasets.standardized(*datasets.equicorrelated(n, p, k, 0.5))


CASES = {
    "subsets-exact": lambda: replace(exact(*_data(500, 40, 10)), target=2),
    "subsets-forward-tall": lambda: forward(*_data(5_000, 500, 20), 20),
    "subsets-forward-wide": lambda: forward(*_data(500, 10_000, 20), 20),
}
NAMES = list(CASES)


def run(name: str, options: Options) -> Row:
    return race(name, CASES[name](), options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"subsets": race_table(rows)}
