"""Cross-validates a lasso over generated chunks, and prints the times and the peak memory.

Run in a fresh process, on Linux: python -m benchmarks.stream_probe CHUNKS
"""

import json
import sys
import time
from collections.abc import Iterator

import numpy as np

from .memory_probe import status_bytes

ROWS, COLUMNS = 50_000, 100
CHUNK_BYTES = 8 * ROWS * COLUMNS
# Larger than a cache, so that every chunk comes from memory.
POOL_CHUNKS = 6
FOLDS = 10


def chunks(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Windows on a pool of rows, with fresh noise: drawing every X would outlast the fit."""
    rng = np.random.default_rng(0)
    pool = rng.standard_normal((POOL_CHUNKS * ROWS, COLUMNS))
    signal = pool[:, :10].sum(axis=1)
    for start in rng.integers(len(pool) - ROWS, size=count):
        window = slice(start, start + ROWS)
        yield pool[window], signal[window] + 2 * rng.standard_normal(ROWS)


def measure(count: int) -> dict[str, float]:
    import riata

    estimator, folds = riata.LassoCV(), [riata.Moments() for _ in range(FOLDS)]
    seconds = []
    for number, (X, y) in enumerate(chunks(count)):
        start = time.perf_counter()
        folds[number % FOLDS].update(X, y)
        seconds.append(time.perf_counter() - start)
    start = time.perf_counter()
    estimator.fit_moments(folds)
    fit_seconds = time.perf_counter() - start
    if not np.allclose(estimator.coef_, np.arange(COLUMNS) < 10, atol=0.05):
        raise RuntimeError("the fit did not find the coefficients that made the data")
    return {
        "bytes": count * CHUNK_BYTES,
        "seconds": sum(seconds) + fit_seconds,
        "first_quarter_seconds": sum(seconds[: count // 4]),
        "last_quarter_seconds": sum(seconds[-(count // 4) :]),
        "peak_bytes": status_bytes("VmHWM"),
    }


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
