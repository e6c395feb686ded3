"""Choosing alpha by GCV, the corner of the L-curve or the discrepancy principle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.linalg
from scipy.optimize import brentq, minimize_scalar

from riata._arrays import as_dense
from riata._inputs import Data, ModelOptions
from riata._modes import RESOLUTION, Modes, modes_of_rows
from riata._schema import Schema
from riata._spectrum import make_spectrum
from riata._types import Floats
from riata.inverse.krylov import MatrixFree
from riata.inverse.problem import Problem

RULES = ("gcv", "lcurve", "discrepancy")
_POINTS_PER_DECADE = 20
# The curves are flat this far beyond the alphas at which directions are half shrunk.
_MARGIN = 100.0
# A'A holds a residual to about 1e-15 of |b|^2, so a smaller one than this needs A itself.
_LEAST_RESOLVED_LOSS = 1e-9
# GCV can dip again by chance when only a few residual degrees of freedom are left.
_LEAST_RESIDUAL_SHARE = 0.05
# Matrix-free searches: the accuracy of each solve, how far they go, and how many entries of random
# signs estimate a trace (its relative error falls as the root of that).
_SNAPSHOT_TOLERANCE = 1e-6
_MOST_DECADES = 12
_PROBE_ENTRIES = 20_000
_MOST_PROBES = 8
# A curve has passed its extreme once it is this many times that, or moves this little in a decade.
_RISEN = 1.2
_LEVEL = 1e-5
# Noise alone bends the L-curve by less than this.
_LEAST_CORNER = 0.1


@dataclass(frozen=True)
class Curve:
    """What the rule saw. `values` is GCV, the curvature or the residual norm."""

    rule: str
    alphas: Floats
    values: Floats
    residual_norms: Floats
    penalty_norms: Floats
    chosen: float
    target: float | None  # The residual norm that the noise level implies.


@dataclass(frozen=True)
class _Family:
    """The solutions for all alphas. Right-hand sides share one alpha, so their squares add."""

    modes: Modes
    df: Callable[[Floats], Floats]
    rows: int
    unit: float = 1.0  # What the loss of `modes` has been divided by.

    def squares(self, alphas: Floats) -> tuple[Floats, Floats]:
        scaled = alphas / self.unit
        loss, penalty = self.modes.loss(scaled), self.modes.penalty_value(scaled)
        return self.unit * loss.sum(axis=1), penalty.sum(axis=1)

    def values(self, rule: str, alphas: Floats) -> Floats:
        loss, penalty = self.squares(alphas)
        if rule == "discrepancy":
            return np.sqrt(loss)
        if rule == "gcv":
            left = 1 - self.df(alphas / self.unit) / self.rows
            return np.where(
                left > _LEAST_RESIDUAL_SHARE,
                loss / self.rows / np.maximum(left, _LEAST_RESIDUAL_SHARE) ** 2,
                np.inf,
            )
        # With u = log loss and v = log penalty as functions of log alpha, u' = -ratio * v'.
        slope = (
            self.modes.penalty_value(alphas / self.unit, derivative=True).sum(axis=1) / self.unit
        )
        with np.errstate(all="ignore"):
            ratio, speed = alphas * penalty / loss, -alphas * slope / penalty
            curvature: Floats = (
                2 * ratio * (1 - speed * (1 + ratio)) / (speed * (1 + ratio**2) ** 1.5)
            )
        return np.nan_to_num(curvature, nan=0.0, posinf=0.0, neginf=0.0)

    def choose(self, rule: str, low: float, high: float, target: float | None) -> Curve:
        count = 2 + int(_POINTS_PER_DECADE * np.log10(high / low))
        alphas = np.geomspace(low, high, count)
        values = self.values(rule, alphas)

        def at(log_alpha: float) -> float:
            return float(self.values(rule, np.exp([log_alpha]))[0])

        sign = -1 if rule == "lcurve" else 1
        best = int(np.argmin(sign * values))
        if np.all(values == values[0]):  # As where b is zero. The middle is the safest to solve at.
            best = count // 2
        if target is not None:
            best = min(int(np.searchsorted(values, target)), count - 1)
        chosen = float(alphas[best])
        if target is not None and values[0] < target < values[-1]:
            chosen = np.exp(
                brentq(lambda t: at(t) - target, np.log(alphas[best - 1]), np.log(chosen))
            )
        elif target is None and 0 < best < count - 1 and np.isfinite(values[best - 1]):
            around = (np.log(alphas[best - 1]), np.log(alphas[best + 1]))
            chosen = np.exp(
                minimize_scalar(lambda t: sign * at(t), bounds=around, method="bounded").x
            )
        loss, penalty = self.squares(alphas)
        return Curve(rule, alphas, values, np.sqrt(loss), np.sqrt(penalty), float(chosen), target)

    def choose_anywhere(self, rule: str, target: float | None) -> Curve:
        turns = self.unit * self.modes.turning_points()
        low, high = (turns.min(), turns.max()) if turns.size else (1.0, 1.0)
        # Past the last turning point the L-curve ends in a point, whose curvature means nothing.
        margin = {"lcurve": 1.0, "gcv": _MARGIN**2, "discrepancy": _MARGIN**4}[rule]
        return self.choose(rule, low / margin, high * margin, target)


def _choose_by_decomposition(problem: Problem, rule: str, target: float | None) -> Curve:
    rows, columns = problem.a.shape
    data = Data(problem.a, problem.b, None, None, False, Schema(columns))
    model = ModelOptions(prior_mean=problem.x0, fit_intercept=False)
    spectrum = make_spectrum(data, model, problem.gamma, problem.run)
    middle = rows * np.median(spectrum.sizes) if spectrum.sizes.size else 1.0
    modes = spectrum.bands(np.array([middle]))[0][1]
    family = _Family(modes, modes.df, rows, unit=rows)
    curve = family.choose_anywhere(rule, target)
    chosen = np.array([curve.chosen])
    is_resolved = family.squares(chosen)[0][0] > _LEAST_RESOLVED_LOSS * rows * modes.null_loss.sum()
    is_reached = target is None or curve.values[0] <= target
    if (
        is_resolved and is_reached and curve.chosen > _MARGIN**2 * RESOLUTION * middle
    ) or columns > 4 * rows:
        return curve
    gamma = np.identity(columns) if problem.gamma is None else as_dense(problem.gamma)
    modes = modes_of_rows(
        as_dense(problem.a), gamma, problem.b - (problem.a @ problem.prior)[:, None]
    )
    return _Family(modes, modes.df, rows).choose_anywhere(rule, target)


class _Snapshots:
    """Solutions at a few alphas span those at all alphas between, to many digits."""

    def __init__(self, solver: MatrixFree, b: Floats) -> None:
        self.solver, self.b = solver, b
        self.columns: list[Floats] = []
        self.modes: Modes | None = None

    def guess(self, alpha: float) -> Floats | None:
        return None if self.modes is None else self.modes.solutions(np.array([alpha]))[0].T

    def add(self, alpha: float) -> Modes:
        solver, guess = self.solver, self.guess(alpha)
        for column, b in enumerate(self.b.T):
            start = None if guess is None else guess[:, column]
            self.columns.append(
                solver.solve_roughly(solver.a.rmatvec(b), alpha, start, _SNAPSHOT_TOLERANCE)
            )
        basis = scipy.linalg.qr(np.column_stack(self.columns), mode="economic")[0]
        fit, penalty = (
            np.column_stack([each.matvec(x) for x in basis.T]) for each in (solver.a, solver.gamma)
        )
        modes = modes_of_rows(fit, scipy.linalg.qr(penalty, mode="raw")[1], self.b)
        self.modes = replace(modes, basis=basis @ modes.basis)
        return self.modes


def _probed_df(probes: list[Modes], alphas: Floats) -> Floats:
    """The trace of the hat matrix H is the mean of z'Hz over random signs z."""
    traces = [modes.projections[:, 0] ** 2 @ modes.filters(alphas) for modes in probes]
    return np.asarray(np.mean(traces, axis=0))


def _is_open_above(curve: Curve) -> bool:
    """The curves are nearly flat while only noise is fitted, so an extreme there may be chance."""
    if curve.chosen > curve.alphas[-1] / 2 or curve.rule == "discrepancy":
        return bool(curve.chosen > curve.alphas[-1] / 2)
    values = curve.values if curve.rule == "gcv" else curve.residual_norms**2
    is_level = abs(values[-1] / values[-1 - _POINTS_PER_DECADE] - 1) < _LEVEL
    is_corner = curve.rule == "gcv" or curve.values.max() > _LEAST_CORNER
    has_risen = values[-1] > _RISEN * np.interp(curve.chosen, curve.alphas, values)
    return not (is_level or (has_risen and (is_corner or curve.values[-1] < -_LEAST_CORNER / 4)))


def _choose_by_snapshots(
    solver: MatrixFree, rule: str, target: float | None
) -> tuple[Curve, Floats | None]:
    problem = solver.problem
    rows = len(problem.b)
    solutions = _Snapshots(solver, problem.b - solver.a.matvec(problem.prior)[:, None])
    count = min(_MOST_PROBES, -(-_PROBE_ENTRIES // rows)) if rule == "gcv" else 0
    probes = [
        _Snapshots(solver, solver.random.choice([-1.0, 1.0], (rows, 1))) for _ in range(count)
    ]

    def add(alpha: float) -> _Family:
        return _Family(
            solutions.add(alpha), partial(_probed_df, [probe.add(alpha) for probe in probes]), rows
        )

    low = high = solver.natural_alpha
    family = add(low)
    for _ in range(2 * _MOST_DECADES):
        curve = family.choose(rule, low, high, target)
        has_no_corner = rule == "lcurve" and curve.values.max() <= _LEAST_CORNER
        # Upwards first, where the solves are the quicker ones.
        if high < solver.natural_alpha * 10**_MOST_DECADES and _is_open_above(curve):
            high *= 10
            family = add(high)
        elif low > solver.natural_alpha / 10**_MOST_DECADES and (
            curve.chosen < 2 * low or has_no_corner
        ):
            low /= 10
            family = add(low)
        else:
            break
    curve = add(curve.chosen).choose(rule, low, high, target)
    guess = solutions.guess(curve.chosen)
    return curve, None if guess is None else guess + problem.prior[:, None]


def choose_alpha(problem: Problem, rule: str, noise: float | None) -> tuple[Curve, Floats | None]:
    """The choice for the problem without its bounds, and perhaps a guess at its solution."""
    target = None if noise is None or rule != "discrepancy" else noise * np.sqrt(problem.b.size)
    if problem.is_large:
        curve, guess = _choose_by_snapshots(MatrixFree(problem), rule, target)
    else:
        curve, guess = _choose_by_decomposition(problem, rule, target), None
    if target is not None and not curve.values[0] <= target <= curve.values[-1]:
        least, most = curve.values[[0, -1]] / np.sqrt(problem.b.size)
        raise unreachable_noise(
            noise, f"the residual's root mean square ranges from {least:.3g} to {most:.3g}"
        )
    return curve, guess


def unreachable_noise(noise: float | None, reason: str) -> ValueError:
    return ValueError(f"The noise level {noise:.3g} cannot be reached at any alpha: {reason}")
