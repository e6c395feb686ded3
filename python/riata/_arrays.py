"""Users' arrays in the forms that the extension reads in place. Values are checked there."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._types import Floats, Matrix, MatrixLike

_FLOAT64 = np.dtype(np.float64)
_FLOAT32 = np.dtype(np.float32)


def is_sparse(matrix: object) -> bool:
    # Nothing can be sparse before SciPy is loaded, and scoring must not load it.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(matrix)


def is_lazy(values: object) -> bool:
    """Whether this is a Dask array or frame."""
    return type(values).__module__.startswith("dask")


def _check_real(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real")
    if dtype.kind not in "fiubO":
        raise ValueError(f"{name} must hold numbers, but its dtype is {dtype}")


def _float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """float32 where that holds every value exactly, and float64 otherwise."""
    return _FLOAT32 if np.can_cast(dtype, _FLOAT32) else _FLOAT64


def _as_numbers(values: ArrayLike, name: str, allow_float32: bool = False) -> NDArray[Any]:
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.aligned:
        return values
    if is_sparse(values):
        raise ValueError(f"{name} must be dense, not a sparse matrix")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: fill or drop them first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from error
    _check_real(array.dtype, name)
    try:
        dtype = _float_type(array.dtype) if allow_float32 else _FLOAT64
        # An unpickled array has a dtype object of its own, and the scorer compares by identity.
        array = array.astype(dtype, copy=False).view(dtype)
    except (ValueError, TypeError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from error
    return array if array.flags.aligned else array.copy()


def _as_compressed(matrix: Any, name: str) -> Matrix:
    _check_real(matrix.dtype, name)
    if matrix.format not in ("csr", "csc"):
        # Duplicates are summed here, which could overflow a small integer type.
        matrix = matrix.astype(_FLOAT64).tocsc()
    parts = (matrix.data, matrix.indices, matrix.indptr)
    dtype = _float_type(matrix.dtype)
    if (
        matrix.dtype == dtype
        and matrix.indices.dtype == matrix.indptr.dtype
        and all(part.flags.c_contiguous for part in parts)
    ):
        return matrix
    return type(matrix)((matrix.data.astype(dtype), *parts[1:]), shape=matrix.shape, copy=True)


def as_matrix(values: MatrixLike, name: str = "X") -> Matrix:
    """A dense or sparse matrix. One of float32 or float64, dense, CSR or CSC, is not copied."""
    sparse = type(values) is not np.ndarray and is_sparse(values)
    matrix = values if sparse else _as_numbers(values, name, allow_float32=True)
    if matrix.ndim != 2:
        raise ValueError(
            f"{name} must be 2-D, but its shape is {matrix.shape}. Reshape your data: "
            f"{name}.reshape(-1, 1) is one column, and {name}.reshape(1, -1) is one row."
        )
    if matrix.shape[1] == 0:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    return _as_compressed(matrix, name) if sparse else matrix


def as_columns(values: ArrayLike, name: str, rows: int) -> tuple[Floats, bool]:
    """A vector or a matrix as a matrix of this many rows, and whether it was a vector."""
    array = _as_numbers(values, name)
    if array.ndim not in (1, 2) or len(array) != rows:
        raise ValueError(f"{name} has the shape {array.shape}, but there are {rows} rows")
    if array.ndim == 2 and array.shape[1] == 0:
        raise ValueError(f"{name} has no columns")
    return (array[:, None], True) if array.ndim == 1 else (array, False)


def as_values(values: ArrayLike, name: str) -> Floats:
    """A number or a list of at least one, as a contiguous vector."""
    array = np.ascontiguousarray(_as_numbers(values, name))
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a 1-D list of values, but its shape is {array.shape}")
    return array


def as_vector(values: ArrayLike | None, name: str, length: int, unit: str) -> Floats | None:
    """One value for each of `length` units, such as rows. A number stands for all of them."""
    if values is None:
        return None
    array = _as_numbers(values, name)
    if array.ndim == 0:
        return np.full(length, array)
    if array.shape != (length,):
        raise ValueError(f"{name} has the shape {array.shape}, but there are {length} {unit}")
    return np.ascontiguousarray(array)


def check_finite(matrix: Matrix, name: str) -> None:
    """For a matrix that the extension will not read."""
    with np.errstate(all="ignore"):
        is_bad = ~np.isfinite(
            matrix.T @ np.zeros(matrix.shape[0], matrix.dtype)
            if is_sparse(matrix)
            else matrix.sum(axis=0, dtype=np.float64)
        )
    if is_bad.any():
        raise ValueError(f"{name} contains NaN or infinity in column {np.argmax(is_bad)}")


def as_dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix, dtype=np.float64)
