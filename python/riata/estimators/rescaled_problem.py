"""The rescaled lasso on one set of rows."""

from dataclasses import replace

import numpy as np

from riata import _core
from riata._inputs import Data, ModelOptions, make_model_options
from riata._scalars import as_choice, as_share
from riata._schema import PerColumn
from riata._solve import PathOptions, solve_path
from riata._threads import Run
from riata._types import Floats
from riata.moments import Source, moments_of
from riata.path import Path
from riata.selection.first_stage import reweighted, unique_least_squares

# The ends of the grid of lambda for the squared norm are this far from 0 and from 1.
_RIDGE_MARGIN = 1e-4
_SMALLEST_SHARE = 1e-4
# From a step of the grid down to about 1e-13 of lambda.
_BISECTIONS = 42


class RescaledProblem:
    """The problem on one set of rows. Inside, it is an ordinary standardized lasso or ridge."""

    def __init__(
        self,
        source: Source,
        run: Run,
        *,
        scaling: str | float,
        norm: int,
        prior_mean: PerColumn,
        first_stage: PerColumn,
    ) -> None:
        if isinstance(source, Data):
            _core.check_data(source)
        moments = self.moments = moments_of(source, run)
        prior = make_model_options(source.schema, prior_mean=prior_mean).prior_mean
        self.prior = np.zeros(source.n_features) if prior is None else prior
        given = source.schema.per_feature(first_stage, "first_stage", 0.0)
        if not np.isfinite(self.prior).all() or (
            given is not None and not np.isfinite(given).all()
        ):
            raise ValueError("prior_mean or first_stage contains NaN or infinity")
        self.estimate = (
            given
            if given is not None
            else unique_least_squares(source, True, run, "Pass an estimate as first_stage.")
        )
        self.spread = moments.x_spread
        self.scale = np.where(self.spread > 0, self.spread, np.inf)
        covariance = moments.x_covariance
        self.correlation = covariance / self.scale / self.scale[:, None]
        shared = moments.xy_covariance[:, 0]
        self.pull = (shared - covariance @ self.prior) / self.scale
        self.variance = float(
            moments.y_variance[0] - self.prior @ (2 * shared - covariance @ self.prior)
        )
        self.distance = (self.estimate - self.prior) * self.spread
        if norm not in (1, 2):
            raise ValueError(f"norm must be 1 or 2, not {norm!r}")
        self.norm = norm
        model = reweighted(
            ModelOptions(prior_mean=prior, standardize=True),
            self._sizes(scaling),
            self.norm,
            np.sign(self.spread),
        )
        self.options = PathOptions(model, run, l1_ratio=float(self.norm == 1))
        self.unit = self.variance if self.variance > 0 else 1.0

    def _sizes(self, scaling: str | float) -> Floats:
        if isinstance(scaling, str):
            scaling = float(as_choice(scaling, "scaling", ("adaptive", "lasso")) == "adaptive")
        threshold = as_share(scaling, "scaling")
        is_near = (np.abs(self.correlation) >= threshold) & (self.spread > 0) & (threshold < 1)
        np.fill_diagonal(is_near, True)
        sizes: Floats = is_near @ np.abs(self.distance) / is_near.sum(axis=1)
        return sizes

    def grid(self, count: int) -> Floats:
        if self.norm == 2:
            odds = np.geomspace(1 / _RIDGE_MARGIN, _RIDGE_MARGIN**2, count)
            return odds / (1 + odds)
        largest = (
            solve_path(self.moments, replace(self.options, alpha_count=1)).alphas[0] / self.unit
        )
        return np.append(np.geomspace(largest, largest * _SMALLEST_SHARE, count - 1), 0.0)

    def path(self, lambdas: Floats) -> Path:
        if self.norm == 2 and lambdas.max() > 1:
            raise ValueError("With norm=2, alpha must be between 0 and 1")
        # At lambda = 1 the loss has no weight. This alpha leaves less than rounding of any fit.
        alphas = self.unit * (
            lambdas if self.norm == 1 else lambdas / np.maximum(1 - lambdas, 1e-30)
        )
        return solve_path(self.moments, replace(self.options, alphas=alphas))._with(
            alpha=lambdas[:, None]
        )

    def entry_points(self, path: Path) -> Floats:
        """The largest lambda at which each coefficient is off the prior mean, or 0 if none is."""
        moved = path.coef != self.prior
        if self.norm == 2:
            return np.asarray(moved.any(axis=0), np.float64)
        grid = np.append(self.grid(2)[0] * 2, path.alphas[path.alphas > 0])
        grid = np.append(np.sort(grid)[::-1], grid.min() * np.geomspace(0.5, 1e-10, 20))
        moved = self.path(grid).coef != self.prior
        first = np.argmax(moved, axis=0)
        outside, inside = grid[first - 1], grid[first]
        # Bisection of all the columns at once, each round being one path.
        open_columns = np.flatnonzero(moved.any(axis=0))
        for _ in range(_BISECTIONS if len(open_columns) else 0):
            middle = (outside + inside)[open_columns] / 2
            is_in = (
                self.path(middle).coef[np.arange(len(middle)), open_columns]
                != self.prior[open_columns]
            )
            inside[open_columns[is_in]], outside[open_columns[~is_in]] = (
                middle[is_in],
                middle[~is_in],
            )
        entries: Floats = np.where(moved.any(axis=0), (outside + inside) / 2, 0.0)
        return entries
