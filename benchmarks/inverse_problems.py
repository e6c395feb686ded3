"""Contests on blurred signals and images."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse

from .contests import layouts_of, riata
from .datasets import SEED
from .race import Contest, Entrant

NOISE = 0.01


def _blurred_signal(size: int) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """A, b and the second differences."""
    t = np.linspace(0, 1, size)
    A = np.exp(-0.5 * ((t[:, None] - t) / 0.02) ** 2)
    A[A < 1e-30] = 0  # subnormal products would slow every solver
    A /= A.sum(axis=1).max()
    signal = np.sin(6 * t) + (np.abs(t - 0.6) < 0.1)
    b = A @ signal + NOISE * np.random.default_rng(SEED).standard_normal(size)
    gamma = sparse.diags_array([1.0, -2.0, 1.0], offsets=[0, 1, 2], shape=(size - 2, size))
    return A, b, gamma.tocsr()


def _tikhonov(*arguments: Any, **options: Any) -> Any:
    return riata().tikhonov(*arguments, **options)


def one_alpha(size: int, alpha: float = 1.0) -> Contest:
    A, b, gamma = _blurred_signal(size)

    def normal_equations(A: np.ndarray) -> np.ndarray:
        matrix = A.T @ A + alpha * (gamma.T @ gamma)
        factor = linalg.cho_factor(matrix, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, A.T @ b)

    def objectives(result: Any) -> np.ndarray:
        x = getattr(result, "x", result)
        return np.array([np.sum((A @ x - b) ** 2) + alpha * np.sum((gamma @ x) ** 2)])

    layouts = layouts_of(A)
    return Contest(
        f"tikhonov, {size:,} unknowns, one α",
        [partial(_tikhonov, A, b, gamma, alpha) for A in layouts],
        [Entrant("SciPy normal equations", [partial(normal_equations, A)]) for A in layouts],
        objectives=objectives,
    )


def chosen_alpha(size: int, rule: str) -> Contest:
    A, b, gamma = _blurred_signal(size)

    def peers() -> Iterator[Entrant]:
        import pytikhonov

        choose = {"gcv": pytikhonov.gcvmin, "lcurve": pytikhonov.lcorner}[rule]
        family = partial(pytikhonov.TikhonovFamily, A, gamma.toarray(), b)
        yield Entrant("pytikhonov", [lambda: choose(family())["opt_lambdah"]])

    return Contest(
        f"tikhonov, {size:,} unknowns, α by {rule}",
        [partial(_tikhonov, A, b, gamma, rule) for A in layouts_of(A)],
        peers(),
        describe=lambda result: f"α {getattr(result, 'alpha', result):.3g}",
    )


def deblurring(side: int) -> Contest:
    """Both sides match the noise level. PyLops has no bounds, so its image is clipped after."""
    import pylops
    from pylops.optimization.leastsquares import regularized_inversion

    u, v = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    image = (u**2 + v**2 < 0.5) * (0.6 + 0.3 * np.cos(9 * u)) + 0.4 * (abs(u) + abs(v - 0.2) < 0.2)
    bell = np.exp(-0.5 * (np.arange(-7, 8) / 2.5) ** 2)
    kernel = np.outer(bell, bell) / bell.sum() ** 2
    A = pylops.signalprocessing.Convolve2D((side, side), kernel, offset=(7, 7))
    b = A @ image.ravel() + NOISE * np.random.default_rng(SEED).standard_normal(side**2)

    def with_riata() -> np.ndarray:
        gamma = riata().operators.difference((side, side))
        return _tikhonov(A, b, gamma, "discrepancy", noise=NOISE, lower=0).x

    def with_pylops() -> np.ndarray:
        gamma = [pylops.FirstDerivative((side, side), axis, kind="forward") for axis in (0, 1)]

        @cache
        def solve(log_alpha: float) -> np.ndarray:
            weights = [10 ** (log_alpha / 2)] * 2
            return regularized_inversion(A, b, gamma, epsRs=weights, atol=1e-6, btol=1e-6)[0]

        def misfit(log_alpha: float) -> float:
            return np.log(np.linalg.norm(A @ solve(log_alpha).ravel() - b) / (NOISE * side))

        return np.maximum(solve(optimize.brentq(misfit, -3, 1, xtol=0.01)), 0)

    def describe(x: np.ndarray) -> str:
        return f"error {np.linalg.norm(x.ravel() - image.ravel()) / np.linalg.norm(image):.2%}"

    return Contest(
        f"tikhonov, non-negative {side} × {side} deblurring, automatic α",
        [with_riata],
        [Entrant("PyLops, clipped", [with_pylops])],
        describe=describe,
    )
