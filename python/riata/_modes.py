"""The generalized eigenproblem behind ridge and Tikhonov at many alphas."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from riata._types import Floats

# Eigenvalues below this share of the largest may be rounding.
RESOLUTION = 1e-13


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` on SciPy's BLAS. The idle threads of NumPy's would spin against it."""
    if 0 in (*left.shape, *right.shape):
        return left @ right
    a, b = (m if m.flags.f_contiguous else m.T for m in (right.T, left.T))
    flags = {"trans_a": not right.T.flags.f_contiguous, "trans_b": not left.T.flags.f_contiguous}
    result: Floats = scipy.linalg.blas.dgemm(1.0, a, b, **flags).T
    return result


@dataclass(frozen=True)
class Modes:
    """Directions in which the loss and the penalty are both diagonal."""

    basis: Floats  # Unknowns x modes.
    fit: Floats  # The diagonal of the loss.
    penalty: Floats
    projections: Floats  # Of X'y: modes x targets.
    null_loss: Floats  # By target.
    # Where they are known: the squares of y along each mode, and of its part outside them all.
    energy: Floats | None = None
    outside: Floats | None = None

    def filters(self, alphas: Floats) -> Floats:
        """Modes x alphas. A mode that neither term resolves is left out."""
        totals = self.fit[:, None] + self.penalty[:, None] * alphas
        return np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)

    def df(self, alphas: Floats) -> Floats:
        return product(self.fit[None], self.filters(alphas)).ravel()

    def loss(self, alphas: Floats) -> Floats:
        """Alphas x targets."""
        filters = self.filters(alphas)
        if self.energy is not None and self.outside is not None:
            kept = np.where(filters > 0, alphas * self.penalty[:, None] * filters, 1)
            return product(kept.T**2, self.energy) + self.outside
        explained = product((filters * (2 - self.fit[:, None] * filters)).T, self.projections**2)
        return np.maximum(self.null_loss - explained, 0)

    def penalty_value(self, alphas: Floats, derivative: bool = False) -> Floats:
        """The squared norm under the penalty, or its derivative in alpha. Alphas x targets."""
        filters, penalty = self.filters(alphas), self.penalty[:, None]
        terms = -2 * penalty**2 * filters**3 if derivative else penalty * filters**2
        return product(terms.T, self.projections**2)

    def solutions(self, alphas: Floats) -> Floats:
        """Alphas x targets x unknowns."""
        weights = self.filters(alphas).T[:, None, :] * self.projections.T
        flat = product(weights.reshape(len(alphas) * weights.shape[1], len(self.fit)), self.basis.T)
        return flat.reshape(*weights.shape[:2], len(self.basis))

    def turning_points(self) -> Floats:
        """The alphas at which each mode is half shrunk."""
        largest = self.penalty.max(initial=0.0)
        turns = (self.fit > 0) & (self.penalty > RESOLUTION * largest)
        points: Floats = self.fit[turns] / self.penalty[turns]
        return points


def _block(matrix: Floats, kept: NDArray[np.intp]) -> Floats:
    """Of a symmetric matrix, in the order that LAPACK works in."""
    return matrix.take(kept, axis=0).take(kept, axis=1).T


def _independent_factor(matrix: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Independent columns, judged after scaling, and their Cholesky factor."""
    kept = np.flatnonzero(matrix.diagonal() > 0)
    scale = matrix.diagonal()[kept] ** -0.5
    scaled = _block(matrix, kept)
    scaled *= scale
    scaled *= scale[:, None]
    factor, order, rank, _ = scipy.linalg.lapack.dpstrf(
        scaled, tol=RESOLUTION, lower=1, overwrite_a=1
    )
    order = order[:rank] - 1
    return kept[order], np.asfortranarray(factor[:rank, :rank] / scale[order, None])


def modes_of_products(
    gram: Floats, penalty: Floats, cross: Floats, null_loss: Floats, anchor: float
) -> Modes:
    """From X'X, the penalty's matrix and X'y, by way of gram + anchor * penalty."""
    # Pivoting leaves out the directions that neither term sees.
    kept, lower = _independent_factor(gram + anchor * penalty)
    rank = len(kept)
    basis = np.zeros((len(gram), rank))
    fit = np.zeros(rank)
    if rank > 0:
        reduced = scipy.linalg.lapack.dsygst(_block(gram, kept), lower, lower=1, overwrite_a=1)[0]
        fit, vectors = scipy.linalg.eigh(
            reduced, driver="evd", overwrite_a=True, check_finite=False
        )
        basis[kept] = scipy.linalg.solve_triangular(
            lower, vectors, trans="T", lower=True, overwrite_b=True, check_finite=False
        )
    if fit.min(initial=1.0) < RESOLUTION**0.5:
        # Rounding lifts the null directions of X off zero, by more than any fixed threshold.
        fit[: max(rank - len(_independent_factor(gram)[0]), 0)] = 0
    rounding = RESOLUTION / 100
    fit = np.where(fit < rounding, 0, np.where(fit > 1 - rounding, 1, fit))
    projections = product(basis.T, cross) * (fit > 0)[:, None]
    return Modes(basis, fit, (1 - fit) / anchor, projections, null_loss)


def modes_of_rows(a: Floats, gamma: Floats, b: Floats) -> Modes:
    """From the matrices themselves, by QR and SVD: slower, but with twice the digits."""
    anchor = float(np.sum(a**2) / np.sum(gamma**2)) if a.any() and gamma.any() else 1.0
    q, upper, order = scipy.linalg.qr(
        np.vstack([a, np.sqrt(anchor) * gamma]), mode="economic", pivoting=True
    )
    rank = np.count_nonzero(np.abs(upper.diagonal()) > RESOLUTION * abs(upper[0, 0]))
    left, cosines, right = scipy.linalg.svd(q[: len(a), :rank], full_matrices=False)
    basis = np.zeros((a.shape[1], len(cosines)))
    basis[order[:rank]] = scipy.linalg.solve_triangular(upper[:rank, :rank], right.T)
    sines = np.linalg.norm(q[len(a) :, :rank] @ right.T, axis=0)
    cosines = np.where(cosines > RESOLUTION / 10, cosines, 0)
    along = left.T @ b
    outside = np.sum((b - left @ along) ** 2, axis=0)
    return Modes(
        basis,
        cosines**2,
        sines**2 / anchor,
        cosines[:, None] * along,
        np.sum(b**2, axis=0),
        along**2,
        outside,
    )
