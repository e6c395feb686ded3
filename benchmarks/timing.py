"""Best-of-several timing."""

import time
from collections.abc import Callable

import numpy as np

BUDGET_SECONDS = 0.5
MIN_REPEATS = 3
MAX_REPEATS = 2_000


def repeats_for(seconds: float) -> int:
    return int(np.clip(BUDGET_SECONDS / seconds, MIN_REPEATS, MAX_REPEATS))


def let_threads_idle() -> None:
    """BLAS and OpenMP threads spin for a while after a call, which would take a core."""
    time.sleep(0.2)


def best_time(call: Callable[[], object], calls_per_run: int = 1) -> float:
    """Seconds per call. Raise `calls_per_run` for calls as short as reading the clock."""

    def run() -> float:
        start = time.perf_counter()
        for _ in range(calls_per_run):
            call()
        return time.perf_counter() - start

    let_threads_idle()
    # The first run may pay for imports, so the second one sets the count.
    times = [run(), run()]
    if times[1] < BUDGET_SECONDS:
        times += [run() for _ in range(repeats_for(times[1]))]
    return min(times) / calls_per_run
