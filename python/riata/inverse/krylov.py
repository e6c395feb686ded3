"""Matrix-free solutions, on SciPy's Krylov solvers."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg, lsqr

from riata._arrays import is_sparse
from riata._solve import warn_not_converged
from riata._types import Floats
from riata.inverse.problem import Problem

_EXACT = 1e-14
_MOST_STEPS = 20_000
_MOST_ROUNDS = 500
# While the set of active bounds is changing, a rough step is enough to tell the next one.
_ROUGH_REDUCTION = 0.1
_FINE_REDUCTION = 1e-3
# The error in x is the gradient's times a condition number, so the gradient goes well below tol.
_BOUNDED_MARGIN = 1e-3


def _least_squares(
    operator: "LinearOperator[np.float64]", b: Floats, start: Floats | None
) -> Floats:
    return lsqr(operator, b, atol=_EXACT, btol=_EXACT, conlim=0, iter_lim=_MOST_STEPS, x0=start)[0]


class MatrixFree:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.a = aslinearoperator(problem.a)
        self.size = int(self.a.shape[1])
        self.gamma = aslinearoperator(
            sp.eye_array(self.size) if problem.gamma is None else problem.gamma
        )
        self.random = np.random.default_rng(0)

    @cached_property
    def natural_alpha(self) -> float:
        """The alpha at which A and Gamma are of the same size on a typical vector."""
        probe = self.random.standard_normal(self.size)
        fit, penalty = (np.sum(operator.matvec(probe) ** 2) for operator in (self.a, self.gamma))
        if not np.isfinite(fit + penalty):
            raise ValueError("A or gamma returns NaN or infinity")
        return float(fit / penalty) if fit > 0 and penalty > 0 else 1.0

    def stacked(self, alpha: float) -> "LinearOperator[np.float64]":
        rows, root = self.a.shape[0], np.sqrt(alpha)
        return LinearOperator(
            (rows + self.gamma.shape[0], self.size),
            matvec=lambda x: np.concatenate([self.a.matvec(x), root * self.gamma.matvec(x)]),
            rmatvec=lambda r: self.a.rmatvec(r[:rows]) + root * self.gamma.rmatvec(r[rows:]),
            dtype=np.float64,
        )

    def normal(self, x: Floats, alpha: float) -> Floats:
        return np.asarray(
            self.a.rmatvec(self.a.matvec(x)) + alpha * self.gamma.rmatvec(self.gamma.matvec(x)),
            float,
        )

    def solve_roughly(
        self,
        rhs: Floats,
        alpha: float,
        start: Floats | None,
        tolerance: float,
        free: NDArray[np.bool_] | float = 1.0,
    ) -> Floats:
        """The normal equations on the free unknowns, by conjugate gradients."""
        system = LinearOperator(
            (self.size, self.size), matvec=lambda x: free * self.normal(x, alpha), dtype=np.float64
        )
        return np.asarray(
            cg(system, free * rhs, start, rtol=tolerance, maxiter=_MOST_STEPS)[0], float
        )

    def check_unique(self) -> None:
        """What least squares cannot recover of a random vector is a common null vector."""
        gamma = self.problem.gamma
        if gamma is None or (
            is_sparse(gamma) and gamma.nnz == self.size and gamma.diagonal().all()
        ):
            return
        stacked = self.stacked(self.natural_alpha)
        probe = self.random.standard_normal(self.size)
        image = stacked.matvec(probe)
        lost = probe - _least_squares(stacked, image, None)
        # A null direction holds a part of size about one; an ill-conditioned one is still seen.
        share = np.linalg.norm(lost) / np.linalg.norm(probe)
        seen = np.linalg.norm(stacked.matvec(lost))
        if share > 1e-6 and seen <= 1e-8 * share * np.linalg.norm(image):
            raise ValueError("A and gamma have a common null vector, so the solution is not unique")

    def solve(self, alpha: float, start: Floats | None, tol: float) -> tuple[Floats, float]:
        """The solutions, unknowns x right-hand sides, and the worst certificate.

        Only a bounded solve takes advantage of a loose `tol`.
        """
        problem, prior = self.problem, self.problem.prior
        lower = np.full(self.size, -np.inf) if problem.lower is None else problem.lower
        upper = np.full(self.size, np.inf) if problem.upper is None else problem.upper
        columns, worst = [], 0.0
        for column, b in enumerate(problem.b.T):
            residual = b - self.a.matvec(prior)
            step = np.zeros(self.size) if start is None else start[:, column] - prior
            if problem.is_bounded:
                step, certificate = self._solve_bounded(
                    residual, alpha, step, lower - prior, upper - prior, tol
                )
            else:
                step, certificate = self._solve_free(residual, alpha, step)
            columns.append(np.clip(prior + step, lower, upper))
            worst = float(np.maximum(worst, certificate))
        if np.isnan(worst):
            raise ValueError("A or gamma returns NaN or infinity")
        if worst > tol:
            warn_not_converged(
                f"The matrix-free solve did not converge: the certificate is {worst:.3g} "
                f"at alpha={alpha:.6g}"
            )
        return np.column_stack(columns), worst

    def _solve_free(self, b: Floats, alpha: float, start: Floats) -> tuple[Floats, float]:
        stacked = self.stacked(alpha)
        padded = np.append(b, np.zeros(self.gamma.shape[0]))
        # LSQR has an absolute floor in its tests, so the problem is brought to unit size.
        size = np.linalg.norm(b) or 1.0
        unit = size / (np.linalg.norm(self.a.rmatvec(b)) or size)
        guess = start / (unit * size) if alpha > 0 else None  # From zero, it finds the least norm.
        x = unit * size * _least_squares(unit * stacked, padded / size, guess)
        gradient = stacked.rmatvec(stacked.matvec(x) - padded)
        return x, float(np.linalg.norm(gradient) * unit / size)

    def _solve_bounded(
        self, b: Floats, alpha: float, start: Floats, lower: Floats, upper: Floats, tol: float
    ) -> tuple[Floats, float]:
        """Projected Newton steps, each by conjugate gradients on the unknowns that are free."""
        rhs = np.asarray(self.a.rmatvec(b), float)
        scale = (
            np.linalg.norm(rhs) + np.linalg.norm(self.normal(np.clip(0, lower, upper), alpha))
            or 1.0
        )
        x = np.clip(start, lower, upper)
        gradient = self.normal(x, alpha) - rhs
        held, goal = np.zeros(self.size, bool), tol * _BOUNDED_MARGIN
        for _ in range(_MOST_ROUNDS):
            before, held = held, ((x == lower) & (gradient >= 0)) | ((x == upper) & (gradient <= 0))
            certificate = float(np.linalg.norm(gradient[~held]) / scale)
            if not certificate > goal:
                break
            reduction = _FINE_REDUCTION if np.array_equal(before, held) else _ROUGH_REDUCTION
            reduction = max(reduction, goal / certificate / 2)
            step = self.solve_roughly(-gradient, alpha, None, reduction, ~held)
            while True:
                reached = np.clip(x + step, lower, upper)
                image = self.normal(reached - x, alpha)
                if not (reached - x) @ (gradient + image / 2) > 0:
                    break
                step /= 2
            x, gradient = reached, gradient + image
        return x, certificate
