"""The bridge penalty, solved as a sequence of ridge or lasso problems."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from riata import _core
from riata._inputs import Data, ModelOptions
from riata._solve import PathOptions, solve_path
from riata._threads import Run
from riata._types import Floats
from riata.moments import Source
from riata.path import Path
from riata.selection.sources import column_spread, penalty_units

# A curvature this many times a column's own holds its coefficient still, to rounding.
_STIFFEST = 1e30
# Below 1, the search also starts from lassos with these shares of alpha, and keeps the best end.
_START_SHARES = (0.3, 0.1, 0.01)
_MOST_SCALAR_STEPS = 50
_SCALAR_TOLERANCE = 1e-13
# Keeps a tiny optimum from underflowing to zero, where its slope would be lost.
_LEAST_LOG_SHARE = -700.0


class BridgeProblem:
    """Minimizes the loss plus sum(strength * abs(x)**power), with x = coef - prior mean."""

    def __init__(
        self, source: Source, model: ModelOptions, alpha: float, power: float, run: Run, tol: float
    ) -> None:
        _core.check_model(model, source.n_features)
        self.source, self.power, self.run, self.tol = source, power, run, tol
        factors, units = penalty_units(source, model, run)
        self.strength = alpha * factors * units**power
        self.prior = np.zeros(source.n_features) if model.prior_mean is None else model.prior_mean
        self.plain = ModelOptions(prior_mean=self.prior, fit_intercept=model.fit_intercept)
        self.null = self._solve(replace(self.plain, lower=self.prior, upper=self.prior), 1.0)
        if isinstance(source, Data):
            self.mean = _core.column_spreads(source, run)[0]
        else:
            self.mean, self.covariance = source.x_mean, source.x_covariance
        self.spread = np.hypot(column_spread(source, run), 0 if model.fit_intercept else self.mean)
        self.divisor = np.where(self.spread > 0, self.spread, np.inf)
        self.pull = -self._loss_gradient(np.zeros(source.n_features))
        y_spread = np.sqrt(self.null._solutions["null_deviance"][0, 0])
        self.scale = max(y_spread, np.max(np.abs(self.pull) / self.divisor)) or 1.0

    def _solve(self, model: ModelOptions, l1_ratio: float, start: Floats | None = None) -> Path:
        warm = None if start is None else (self.prior + start)[:, None]
        return solve_path(
            self.source, PathOptions(model, self.run, l1_ratio, np.ones(1), warm_start=warm)
        )

    def _loss_gradient(self, x: Floats) -> Floats:
        source, coef, centred = self.source, self.prior + x, self.plain.fit_intercept
        if isinstance(source, Data):
            return _core.loss_gradient(source, centred, coef, self.run)
        gradient: Floats = self.covariance @ coef - source.xy_covariance[:, 0]
        return gradient if centred else gradient + self.mean * (self.mean @ coef - source.y_mean[0])

    def _slopes(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(
                x == 0, 0, self.power * self.strength * np.sign(x) * np.abs(x) ** (self.power - 1)
            )

    def objective(self, x: Floats) -> float:
        return float(
            x @ (self._loss_gradient(x) - self.pull) / 2 + self.strength @ np.abs(x) ** self.power
        )

    def certificate(self, x: Floats) -> float:
        gradient = self._loss_gradient(x)
        violation = np.abs(gradient + self._slopes(x))
        if self.power <= 1:
            allowed = self.strength if self.power == 1 else np.where(self.strength > 0, np.inf, 0)
            violation = np.where(x == 0, np.maximum(violation - allowed, 0), violation)
        else:
            # Near a power of 1 the optimum may be too small to tell from zero, or to store.
            violation = np.minimum(
                violation, np.abs(self._balancing(-gradient) - x) * self.spread**2
            )
        return float(np.max(violation / self.divisor) / self.scale)

    def _balancing(self, pull: Floats) -> Floats:
        """The x whose penalty has this slope."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(
                np.sign(pull)
                * (np.abs(pull) / (self.power * self.strength)) ** (1 / (self.power - 1)),
                posinf=1e100,
                neginf=-1e100,
            )

    def _coordinate_optimum(self, x: Floats, gradient: Floats) -> Floats:
        """For a power above 1: each coefficient's best value with the others held.

        It is the share s of the unpenalized value at which s + ratio * s**(power - 1) is 1. The log
        of that sum is convex in log s, so Newton's method falls to the root from s = 1.
        """
        squares, rate = self.divisor**2, self.power - 1
        target = x - gradient / squares
        with np.errstate(divide="ignore"):
            log_ratio = np.log(self.power * self.strength / squares)
        log_ratio += (rate - 1) * np.log(np.maximum(np.abs(target), np.finfo(float).tiny))
        log_share = np.zeros(len(x))
        for _ in range(_MOST_SCALAR_STEPS):
            log_sum = np.logaddexp(log_share, log_ratio + rate * log_share)
            if not log_sum.max() > _SCALAR_TOLERANCE:
                break
            log_share -= log_sum / (rate + (1 - rate) * np.exp(log_share - log_sum))
        best: Floats = target * np.exp(np.maximum(log_share, _LEAST_LOG_SHARE))
        return best

    def newton_step(self, x: Floats) -> Floats:
        """For a power above 1. The model is ridge, with the penalty's local curvature."""
        gradient = self._loss_gradient(x)
        trial = self._coordinate_optimum(x, gradient)
        # Where the penalty is stiffer than the loss, Newton's method is safe only from the trial.
        with np.errstate(all="ignore"):
            secant = (self._slopes(trial) - self._slopes(x)) / (trial - x)
            tangent = (
                self.power * (self.power - 1) * self.strength * np.abs(trial) ** (self.power - 2)
            )
        is_apart = np.abs(trial - x) > 1e-6 * np.abs(trial)
        curvature = np.nan_to_num(np.where(is_apart, secant, tangent), posinf=np.inf)
        curvature = np.clip(
            curvature, self.spread**2 / _STIFFEST**0.5, _STIFFEST * self.spread**2
        ) * (self.strength > 0)
        centre = x - self._slopes(x) / np.where(curvature > 0, curvature, np.inf)
        model = replace(self.plain, penalty_factor=curvature, prior_mean=self.prior + centre)
        step = self._solve(model, 0.0, x)._coef_at(0) - self.prior - x
        image = self._loss_gradient(x + step) - gradient

        def slope(share: float) -> float:
            return float(step @ (gradient + share * image + self._slopes(x + share * step)))

        # The slope along the step rises. Its zero is needed only roughly.
        if slope(0.0) < 0 < slope(1.0):
            step *= brentq(slope, 0.0, 1.0, xtol=1e-300, rtol=1e-3, disp=False)
        moved: Floats = x + step
        return moved

    def lasso(self, factors: Floats, held: Floats | None = None) -> Floats:
        model = replace(self.plain, penalty_factor=factors)
        if held is not None:
            is_out = (held == 0) & (self.strength > 0)
            model = replace(
                model,
                lower=np.where(is_out, self.prior, -np.inf),
                upper=np.where(is_out, self.prior, np.inf),
            )
        moved: Floats = self._solve(model, 1.0, held)._coef_at(0) - self.prior
        return moved

    def tangent_step(self, x: Floats) -> Floats:
        """For a power below 1. The penalty lies under its tangent, which makes a lasso."""
        return self.lasso(np.abs(self._slopes(x)), x)

    def descend(self, x: Floats, most_steps: int) -> tuple[Floats, int]:
        for steps in range(most_steps):
            if self.certificate(x) <= self.tol / 100:
                return x, steps
            before, x = x, self.newton_step(x) if self.power > 1 else self.tangent_step(x)
            if np.array_equal(before, x):
                break
        return x, steps + 1

    def solve(self, most_steps: int) -> tuple[Floats, int]:
        if self.power == 1 or not self.strength.any():
            return self.lasso(self.strength), 1
        if self.power > 1:
            return self.descend(np.zeros(len(self.prior)), most_steps)
        # Alone, a column enters where the lasso with this factor would let it.
        squares = np.where(self.spread > 0, self.spread, 1) ** 2
        entry = (2 * self.strength * (1 - self.power) / squares) ** (1 / (2 - self.power))
        factors = squares * entry * (2 - self.power) / (2 - 2 * self.power)
        ends = [
            self.descend(self.lasso(share * factors), most_steps) for share in (1.0, *_START_SHARES)
        ]
        return min(
            (self._pruned(end, most_steps) for end in ends), key=lambda end: self.objective(end[0])
        )

    def _pruned(self, end: tuple[Floats, int], most_steps: int) -> tuple[Floats, int]:
        """Drops coefficients for as long as zero is the better value for one of them."""
        x, steps = end
        while True:
            saving = (
                self.strength * np.abs(x) ** self.power
                + self._loss_gradient(x) * x
                - (self.spread * x) ** 2 / 2
            )
            worst = np.argmax(np.where(self.strength > 0, saving, 0))
            if not saving[worst] > 0 or self.strength[worst] == 0:
                return x, steps
            x, more = self.descend(np.where(np.arange(len(x)) == worst, 0, x), most_steps)
            steps += more
