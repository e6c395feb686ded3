"""One Tikhonov problem, and its solution at a given alpha by the C++ core."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from riata import _core
from riata._arrays import as_columns, as_matrix, as_vector, check_finite, is_sparse
from riata._inputs import ModelOptions
from riata._schema import Schema
from riata._solve import (
    DEFAULT_MAX_ITER,
    DEFAULT_TOL,
    is_operator,
    split_gamma,
    to_matrix,
    warn_unless_converged,
)
from riata._threads import Run, thread_count
from riata._types import Floats, Matrix
from riata.path import Path

# An operator this small is applied to each unit vector. That costs no more products than a Krylov
# solve, and the matrix then gives exact traces and ranks.
_MOST_TABULATED_COLUMNS = 512
_MOST_TABULATED_ENTRIES = 2**22
# Past this, a sparse problem is not decomposed, because that takes minutes.
_MOST_DECOMPOSED_COLUMNS = 4000


@dataclass(frozen=True)
class Problem:
    a: Any  # A matrix or an operator.
    b: Floats  # One column for each right-hand side.
    b_is_vector: bool
    gamma: Any  # None for the identity.
    x0: Floats | None
    lower: Floats | None
    upper: Floats | None
    run: Run

    @property
    def has_operator(self) -> bool:
        return is_operator(self.a) or is_operator(self.gamma)

    @property
    def is_large(self) -> bool:
        """Whether it is beyond a dense decomposition."""
        size = min(self.a.shape) if self.gamma is None else self.a.shape[1]
        limit = _MOST_DECOMPOSED_COLUMNS if is_sparse(self.a) else _core.MOST_MOMENT_COLUMNS
        return self.has_operator or size > limit

    @property
    def is_bounded(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def prior(self) -> Floats:
        return np.zeros(self.a.shape[1]) if self.x0 is None else self.x0


def _as_linear_map(matrix: Any, name: str) -> Any:
    if not is_operator(matrix):
        return matrix
    from scipy.sparse.linalg import aslinearoperator

    operator = aslinearoperator(matrix)
    if np.dtype(operator.dtype).kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real")
    rows, columns = operator.shape
    if columns <= _MOST_TABULATED_COLUMNS and rows * columns <= _MOST_TABULATED_ENTRIES:
        return to_matrix(operator, name)
    return operator


def make_problem(
    A: Any,
    b: ArrayLike,
    gamma: Any,
    x0: ArrayLike | None,
    lower: ArrayLike | None,
    upper: ArrayLike | None,
    n_jobs: int | None,
) -> Problem:
    a = _as_linear_map(A if is_operator(A) else as_matrix(A, "A"), "A")
    rows, columns = a.shape
    targets, is_vector = as_columns(b, "b", rows)
    if not np.isfinite(targets).all():
        raise ValueError("b contains NaN or infinity")
    squares, matrix = split_gamma(gamma, Schema(columns))
    if squares is not None:
        matrix = sp.diags_array(np.sqrt(squares), format="csr")
    prior, floor, ceiling = (
        as_vector(values, name, columns, "unknowns")
        for values, name in ((x0, "x0"), (lower, "lower"), (upper, "upper"))
    )
    if prior is not None and not np.isfinite(prior).all():
        raise ValueError("x0 contains NaN or infinity")
    _core.check_model(ModelOptions(lower=floor, upper=ceiling), columns)
    run = Run(thread_count(n_jobs, rows * columns * min(rows, columns)))
    return Problem(
        a, targets, is_vector, _as_linear_map(matrix, "gamma"), prior, floor, ceiling, run
    )


def check_matrices(problem: Problem) -> None:
    """For the methods that do not start in the C++ core."""
    for matrix, name in ((problem.a, "A"), (problem.gamma, "gamma")):
        if matrix is not None and not is_operator(matrix):
            check_finite(matrix, name)


@dataclass(frozen=True)
class TikhonovOptions:
    alpha: float
    gamma: Matrix | None
    x0: Floats | None
    lower: Floats | None
    upper: Floats | None
    run: Run
    tol: float = DEFAULT_TOL
    max_iter: int = DEFAULT_MAX_ITER


def solve_with_matrices(problem: Problem, alpha: float) -> tuple[Floats, float]:
    """The solutions, unknowns x right-hand sides, and the worst certificate."""
    options = TikhonovOptions(
        alpha, problem.gamma, problem.x0, problem.lower, problem.upper, problem.run
    )
    solutions = _core.tikhonov(problem.a, problem.b, options)
    warn_unless_converged(solutions, options.tol)
    path = Path(solutions, Schema(problem.a.shape[1]), y_is_vector=False)
    return path.coef[0].T, float(path.certificate.max())
