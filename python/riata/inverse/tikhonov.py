"""The function that solves a Tikhonov problem."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays import as_values
from riata._scalars import as_choice, as_real
from riata._solve import DEFAULT_TOL
from riata._types import Floats
from riata.inverse.choice import RULES, Curve, choose_alpha, unreachable_noise
from riata.inverse.krylov import MatrixFree
from riata.inverse.problem import Problem, check_matrices, make_problem, solve_with_matrices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Matching the noise within bounds: the factor between the alphas that are tried to bracket it.
_STRIDE = 3.0
# How near the residual must come, and the tolerance of the solves on the way, as shares of it.
_MATCHED = 1e-5
_SEARCH_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class TikhonovFit:
    """The result of `tikhonov`.

    Many alphas add a first axis to each array, and many right-hand sides add a last one.

    Attributes
    ----------
    x : ndarray of shape (p,)
    alpha : float
    residual_norm : float
        The norm of `A @ x - b`.
    penalty_norm : float
        The norm of `gamma @ (x - x0)`.
    certificate : float
        The largest unit-free distance from optimality among the solutions.
    """

    x: Floats = field(repr=False)
    alpha: float | Floats
    residual_norm: float | Floats
    penalty_norm: float | Floats
    certificate: float
    curve: Curve | None = field(default=None, repr=False)

    @property
    def converged(self) -> bool:
        return self.certificate <= DEFAULT_TOL

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve that alpha was chosen from, or the L-curve of the given alphas."""
        from riata.plot import tikhonov_curve

        return tikhonov_curve(self, ax=ax)


class _Solver:
    """Solves at one alpha after another, each from the solution before."""

    def __init__(self, problem: Problem, start: Floats | None) -> None:
        self.problem, self.latest = problem, start
        self.certificate = 0.0

    def __call__(self, alpha: float, tol: float = DEFAULT_TOL) -> Floats:
        if self.problem.has_operator:
            self.latest, certificate = MatrixFree(self.problem).solve(alpha, self.latest, tol)
        else:
            self.latest, certificate = solve_with_matrices(self.problem, alpha)
        if tol == DEFAULT_TOL:
            self.certificate = max(self.certificate, certificate)
        return self.latest


def _norms(matrix: Any, x: Floats, b: Floats | float) -> Floats:
    if isinstance(matrix, np.ndarray):
        # BLAS would leave its threads spinning, on the cores that the next solve needs.
        image = np.einsum("ij,kj->ik", matrix, np.ascontiguousarray(x.T))
    else:
        image = x if matrix is None else np.column_stack([matrix @ column for column in x.T])
    norms: Floats = np.linalg.norm(image - b, axis=0)
    return norms


def _meet_noise_within_bounds(solve: _Solver, curve: Curve, noise: float | None) -> Curve:
    """Bounds raise the residual, so the alpha that matches the noise is a smaller one."""
    from scipy.optimize import brentq

    problem, known = solve.problem, dict[float, float]()

    def excess(log_alpha: float) -> float:
        if log_alpha not in known:
            x = solve(np.exp(log_alpha), search_tol)
            known[log_alpha] = float(np.linalg.norm(_norms(problem.a, x, problem.b)) / target - 1)
        return known[log_alpha] if abs(known[log_alpha]) > _MATCHED else 0.0

    target = curve.target or 1.0
    # The search needs a residual only to a share of the noise.
    search_tol = max(DEFAULT_TOL, _SEARCH_SHARE * target / np.linalg.norm(problem.b))
    near = float(np.log(curve.chosen))
    stride = -np.log(_STRIDE) * np.sign(excess(near))
    # Each stride gains less than the one before, so this many like the last would not be enough.
    hopeless_strides = 200
    while excess(near) * excess(near + stride) > 0:
        gain = abs(excess(near + stride) - excess(near))
        if abs(excess(near + stride)) > hopeless_strides * gain:
            raise unreachable_noise(noise, "the bounds keep the residual away from it")
        near += stride
    chosen = near if stride == 0 else brentq(excess, near, near + stride, xtol=1e-6)
    return replace(curve, chosen=float(np.exp(chosen)))


def tikhonov(
    A: Any,
    b: ArrayLike,
    gamma: Any = None,
    alpha: float | str | ArrayLike = 1.0,
    x0: ArrayLike | None = None,
    noise: float | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
) -> TikhonovFit:
    """Minimize `norm(A @ x - b)**2 + alpha * norm(gamma @ (x - x0))**2`.

    Parameters
    ----------
    A : array, sparse matrix or LinearOperator of shape (n, p)
        Operators of SciPy and of PyLops are solved matrix-free.
    b : array of shape (n,) or (n, right-hand sides)
    gamma : number, array of shape (p,), or matrix or operator of shape (m, p), optional
        A number or a vector is a diagonal. The default is the identity.
    alpha : float, array, "gcv", "lcurve" or "discrepancy"
        A rule chooses one alpha for all right-hand sides. "gcv" and "lcurve" choose it for the
        problem without its bounds.
    x0 : array of shape (p,), optional
    noise : float, optional
        The standard deviation of one entry of b, which "discrepancy" needs.
    lower, upper : numbers or arrays of shape (p,), optional

    Examples
    --------
    >>> import riata
    >>> riata.tikhonov([[1, 0], [0, 2]], [2, 5], alpha=1.0).x.round(6)
    array([1., 2.])
    """
    rule = as_choice(alpha, "alpha", RULES) if isinstance(alpha, str) else None
    if rule == "discrepancy" and (noise is None or not 0 < as_real(noise, "noise") < np.inf):
        raise ValueError(f"alpha='discrepancy' needs a positive noise, not {noise!r}")
    alphas = np.ones(1) if rule else as_values(alpha, "alpha")
    if not np.all(np.isfinite(alphas) & (alphas >= 0)):
        raise ValueError("alpha must be finite and not negative")
    problem = make_problem(A, b, gamma, x0, lower, upper, n_jobs)
    if rule or problem.is_large:
        check_matrices(problem)
    if problem.is_large and alphas.any():
        MatrixFree(problem).check_unique()

    curve, start = choose_alpha(problem, rule, noise) if rule else (None, None)
    solve = _Solver(problem, start)
    if curve is not None:
        if rule == "discrepancy" and problem.is_bounded:
            curve = _meet_noise_within_bounds(solve, curve, noise)
        alphas = np.array([curve.chosen])

    solutions = [solve(value) for value in alphas]
    residuals = [_norms(problem.a, x, problem.b) for x in solutions]
    penalties = [_norms(problem.gamma, x - problem.prior[:, None], 0.0) for x in solutions]
    first = 0 if rule or np.ndim(alpha) == 0 else slice(None)

    def shaped(values: list[Floats]) -> Any:
        return (np.array(values)[..., 0] if problem.b_is_vector else np.array(values))[first]

    return TikhonovFit(
        shaped(solutions),
        alphas[first],
        shaped(residuals),
        shaped(penalties),
        solve.certificate,
        curve,
    )
