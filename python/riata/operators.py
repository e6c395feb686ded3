"""Penalty operators for `riata.tikhonov` and `riata.Ridge`. Grids are flattened in C order."""

from collections.abc import Sequence
from math import comb, prod
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse as sp
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from riata._scalars import as_count
from riata._types import Floats

__all__ = ["difference", "fourier"]


def difference(shape: int | Sequence[int], order: int = 1) -> "sp.csr_array[np.float64]":
    """The differences of this order along each axis of a grid, one axis below the other.

    Examples
    --------
    >>> import riata
    >>> riata.operators.difference(4, order=2).toarray()
    array([[ 1., -2.,  1.,  0.],
           [ 0.,  1., -2.,  1.]])
    """
    sizes = [as_count(size, "each size in shape") for size in np.ravel(shape)]
    order = as_count(order, "order")
    if max(sizes, default=0) <= order:
        raise ValueError(
            f"No axis of the shape {shape} is long enough for differences of order {order}"
        )
    stencil = [(-1.0) ** (order - k) * comb(order, k) for k in range(order + 1)]
    blocks = []
    for axis, size in enumerate(sizes):
        if size > order:
            along = sp.diags_array(
                stencil, offsets=list(range(order + 1)), shape=(size - order, size)
            )
            before, after = sp.eye_array(prod(sizes[:axis])), sp.eye_array(prod(sizes[axis + 1 :]))
            blocks.append(sp.kron(sp.kron(before, along, "csr"), after, "csr"))
    stacked: Any = sp.vstack(blocks)
    return sp.csr_array(stacked)


def fourier(weights: ArrayLike) -> "LinearOperator[np.float64]":
    """A real operator with `norm(Gamma @ x) == norm(weights * fftn(x, norm="ortho"))`.

    `weights` has the shape of the grid, with frequencies in the order of `numpy.fft.fftfreq`.

    Examples
    --------
    >>> import riata
    >>> (riata.operators.fourier([0, 1, 1, 1]) @ [1, 2, 3, 6]).round(6) + 0
    array([-2., -1.,  0.,  3.])
    """
    squares = np.abs(np.asarray(weights)).astype(np.float64) ** 2
    if squares.size == 0 or squares.ndim == 0 or not np.isfinite(squares).all():
        raise ValueError("weights must be an array of finite values, with the shape of the grid")
    # A real signal is as strong at each frequency as at its negative, so the two share a weight.
    mirrored = np.roll(np.flip(squares), 1, axis=tuple(range(squares.ndim)))
    half = np.sqrt((squares + mirrored) / 2)[..., : squares.shape[-1] // 2 + 1]

    def apply(x: Floats) -> Floats:
        spectrum = scipy.fft.rfftn(np.reshape(x, squares.shape))
        return np.asarray(scipy.fft.irfftn(half * spectrum, squares.shape), np.float64).ravel()

    return LinearOperator(
        (squares.size, squares.size), matvec=apply, rmatvec=apply, dtype=np.float64
    )
