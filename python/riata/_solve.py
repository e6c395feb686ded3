"""Calls into the extension's solvers."""

import warnings
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._arrays import as_matrix, as_values, is_sparse
from riata._inputs import ModelOptions
from riata._scalars import as_count, as_real
from riata._schema import Schema
from riata._threads import Run, thread_count
from riata._types import Floats, Matrix
from riata.families import GAUSSIAN, Family
from riata.moments import Source
from riata.path import Path

if TYPE_CHECKING:
    from riata._core import RidgeExtras

DEFAULT_TOL = 1e-9
DEFAULT_MAX_ITER = 1000


@dataclass(frozen=True, slots=True)
class PathOptions:
    model: ModelOptions
    run: Run
    l1_ratio: float = 1.0
    alphas: Floats | None = None
    alpha_count: int = 100
    eps: float | None = None
    family: Family = GAUSSIAN
    tol: float = DEFAULT_TOL
    max_iter: int = DEFAULT_MAX_ITER
    warm_start: Floats | None = None  # Features x targets.
    duality_gap: bool = False


def make_path_options(
    source: Source,
    model: ModelOptions,
    *,
    l1_ratio: object,
    alphas: int | ArrayLike,
    eps: float | None,
    tol: float,
    max_iter: int,
    n_jobs: int | None,
    family: Family = GAUSSIAN,
) -> PathOptions:
    is_count = isinstance(alphas, Integral)
    return PathOptions(
        model,
        Run(thread_count(n_jobs, source.work)),
        as_real(l1_ratio, "l1_ratio"),
        None if is_count else as_values(alphas, "alphas"),
        as_count(alphas, "alphas, as a count,") if is_count else 0,
        None if eps is None else as_real(eps, "eps"),
        family,
        as_real(tol, "tol"),
        as_count(max_iter, "max_iter"),
    )


def warn_unless_converged(solutions: "_core.Solutions", tol: float) -> None:
    converged, certificate = solutions["converged"], solutions["certificate"]
    if converged.all():
        return
    worst = np.argmax(certificate)
    alpha = solutions["alpha"].flat[worst]
    warn_not_converged(
        f"{np.count_nonzero(~converged)} of {converged.size} solutions did not converge: the "
        f"certificate is {certificate.flat[worst]:.3g} at alpha={alpha:.6g}, and tol is {tol:.3g}. "
        "Raise max_iter, or tol if it is below the rounding error."
    )


def warn_not_converged(message: str) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=2)


def solve_path(source: Source, options: PathOptions) -> Path:
    solutions = _core.fit_path(source.native, options)
    warn_unless_converged(solutions, options.tol)
    return Path(solutions, source.schema, source.y_is_vector, options.family)


@dataclass(frozen=True, slots=True)
class RidgeOptions:
    model: ModelOptions
    run: Run
    alphas: Floats = field(default_factory=lambda: np.zeros(1))  # One, or one per target.
    gamma: Matrix | None = None
    tol: float = DEFAULT_TOL
    max_iter: int = DEFAULT_MAX_ITER
    effective_df: bool = True
    covariance: bool = False


def solve_ridge(source: Source, options: RidgeOptions) -> tuple[Path, "list[RidgeExtras]"]:
    solutions, extras = _core.fit_ridge(source.native, options)
    warn_unless_converged(solutions, options.tol)
    return Path(solutions, source.schema, source.y_is_vector), extras


def is_operator(matrix: Any) -> bool:
    """Whether this is a LinearOperator of SciPy or PyLops."""
    return hasattr(matrix, "matvec")


def split_gamma(gamma: Any, schema: Schema) -> tuple[Floats | None, Any]:
    """Gamma as the squares of a diagonal or as a matrix or operator, with None for the other."""
    if gamma is None:
        return None, None
    if not (is_operator(gamma) or is_sparse(gamma) or np.ndim(gamma) > 1):
        diagonal = schema.per_feature(gamma, "gamma", 1.0)
        if diagonal is None or not np.isfinite(diagonal).all():
            raise ValueError("gamma contains NaN or infinity")
        return diagonal**2, None
    matrix = gamma if is_operator(gamma) else as_matrix(gamma, "gamma")
    if matrix.shape[1] != schema.n_features:
        raise ValueError(
            f"gamma has {matrix.shape[1]} columns, but there are {schema.n_features} coefficients"
        )
    return None, matrix


def to_matrix(operator: Any, name: str) -> Matrix:
    """An operator's matrix. A matrix is returned as it is."""
    if not is_operator(operator):
        return operator
    if operator.shape[1] > _core.MOST_MOMENT_COLUMNS:
        raise ValueError(f"{name} as an operator is limited to {_core.MOST_MOMENT_COLUMNS} columns")
    unit = np.identity(operator.shape[1])
    return as_matrix(np.array([np.ravel(operator.matvec(row)) for row in unit]).T, name)


def with_gamma(
    model: ModelOptions, gamma: Any, schema: Schema
) -> tuple[ModelOptions, Matrix | None]:
    """Folds a diagonal Gamma into the penalty factors, and returns any other as a matrix."""
    squares, matrix = split_gamma(gamma, schema)
    if squares is not None:
        factors = squares if model.penalty_factor is None else squares * model.penalty_factor
        model = replace(model, penalty_factor=factors)
    return model, to_matrix(matrix, "gamma")
