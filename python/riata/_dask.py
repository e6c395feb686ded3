"""Dask collections, reduced to moments on the workers. Dask is imported only when one is given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import is_lazy
from riata._inputs import make_data
from riata._threads import Run
from riata._types import MatrixLike
from riata.moments import Moments, Source, merge, moments_by_group, moments_of

# Each merge holds this many sets of moments at once.
_FAN_IN = 4


def _row_chunks(collection: Any) -> tuple[int, ...] | None:
    chunks: Any = collection.chunks[0] if hasattr(collection, "chunks") else (np.nan,)
    return None if np.isnan(chunks).any() else tuple(chunks)


def _by_rows(array: Any) -> Any:
    return array.rechunk({1: -1}) if hasattr(array, "chunks") and array.ndim == 2 else array


def _blocks(values: Any, X: Any, name: str) -> list[Any]:
    """Delayed blocks of rows that line up with those of X."""
    import dask.array as da

    count = X.numblocks[0] if hasattr(X, "numblocks") else X.npartitions
    if values is None or np.isscalar(values):
        return [values] * count
    chunks = _row_chunks(X)
    if not is_lazy(values):
        values = da.from_array(np.asarray(values), chunks=-1)  # type: ignore[no-untyped-call]
    if chunks is not None and _row_chunks(values) is not None:
        if len(values) != sum(chunks):
            raise ValueError(f"{name} has {len(values)} rows, but X has {sum(chunks)}")
        values = values.rechunk({0: chunks})
    # Graphs that are optimized apart no longer share tasks, and would read each block twice.
    blocks = _by_rows(values).to_delayed(optimize_graph=False)
    blocks = list(blocks.flat if isinstance(blocks, np.ndarray) else blocks)
    if len(blocks) != count:
        raise ValueError(
            f"{name} has {len(blocks)} blocks of rows, but X has {count}: partition them alike"
        )
    return blocks


def _block_moments(
    X: Any, y: Any, sample_weight: Any, offset: Any, folds: int, seed: int
) -> list[Moments]:
    if X.shape[0] == 0 or (sample_weight is not None and not np.any(sample_weight)):
        return [Moments() for _ in range(folds)]
    data = make_data(X, y, sample_weight, offset)
    if folds == 1:
        return [moments_of(data, Run(1))]
    # Seeded by the block, so that a block that is computed again falls the same way.
    groups = (np.random.default_rng(seed).permutation(len(data.y)) + seed) % folds
    return moments_by_group(data, groups.astype(np.int32), folds, Run(1))


def _merge_by_fold(*parts: list[Moments]) -> list[Moments]:
    return [merge(fold) for fold in zip(*parts, strict=True)]


def fold_moments(X: Any, y: Any, sample_weight: Any, offset: Any, folds: int) -> list[Moments]:
    """The moments of each of some random folds, in one pass."""
    from dask.delayed import delayed

    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    if hasattr(X, "chunks") and X.ndim != 2:
        raise ValueError(f"X must be 2-D, but its shape is {X.shape}")
    named = {"X": X, "y": y, "sample_weight": sample_weight, "offset": offset}
    blocks = zip(*(_blocks(values, X, name) for name, values in named.items()), strict=True)
    level = [delayed(_block_moments)(*block, folds, seed) for seed, block in enumerate(blocks)]
    while len(level) > 1:
        level = [
            delayed(_merge_by_fold)(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)
        ]
    moments: list[Moments] = level[0].compute()
    return moments


def as_source(
    X: MatrixLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    *,
    from_moments: bool = True,
) -> Source:
    """Rows in memory as they are, and a Dask collection as its moments."""
    if isinstance(X, Moments):
        if not from_moments or any(values is not None for values in (y, sample_weight, offset)):
            raise ValueError(
                "Moments suit only the gaussian family, and hold y, weights and offset already"
            )
        return X
    if from_moments and is_lazy(X):
        return fold_moments(X, y, sample_weight, offset, 1)[0]
    return make_data(X, y, sample_weight, offset)


def map_rows(
    function: Callable[..., NDArray[Any]], X: Any, offset: Any, empty: NDArray[Any]
) -> Any:
    """A lazy array of function(block, offset). `empty` is its result for no rows."""
    import dask.array as da
    from dask.delayed import delayed

    blocks = _blocks(X, X, "X")
    lengths = _row_chunks(X) or [np.nan] * len(blocks)
    task = delayed(function)
    return da.concatenate(
        [  # type: ignore[no-untyped-call]
            da.from_delayed(task(block, shift, n_jobs=1), (length, *empty.shape[1:]), empty.dtype)  # type: ignore[no-untyped-call]
            for block, shift, length in zip(
                blocks, _blocks(offset, X, "offset"), lengths, strict=True
            )
        ]
    )
