"""Timing of calls, under a limit and best of several."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

BUDGET_SECONDS = 0.3
MIN_REPEATS = 3
MAX_REPEATS = 2_000
# One run this long has little noise.
SLOW_SECONDS = 1.0


class OutOfTime(BaseException):
    """Not an `Exception`, so that no solver swallows it."""


class Run(NamedTuple):
    seconds: float
    result: Any


@dataclass(frozen=True)
class SelfTimed:
    """A call in another process, which is given the limit and keeps its own clock."""

    run: Callable[[float], Run]


Call = Callable[[], Any] | SelfTimed


def _interrupt(*_: object) -> None:
    raise OutOfTime


def run_once(call: Call, limit: float) -> Run:
    if isinstance(call, SelfTimed):
        return call.run(limit)
    # Stopping by signal keeps this process, and so its compiled code, alive.
    signal.signal(signal.SIGALRM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.perf_counter()
    try:
        result = call()
        seconds = time.perf_counter() - start
    except Exception:
        # Compiled code may turn the interruption into another error.
        if time.perf_counter() - start < limit:
            raise
        raise OutOfTime from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if seconds >= limit:  # adelie absorbs the interruption and returns a part
        raise OutOfTime
    return Run(seconds, result)


def repeats_for(seconds: float) -> int:
    if seconds > SLOW_SECONDS:
        return 1
    return min(max(int(BUDGET_SECONDS / seconds), MIN_REPEATS), MAX_REPEATS)


def let_threads_idle() -> None:
    """BLAS and OpenMP threads spin for a while after a call, which would take a core."""
    time.sleep(0.15)


def best_run(call: Call, limit: float = 60.0) -> Run:
    let_threads_idle()
    best = run_once(call, limit)
    # The first run may pay for imports, which can take a second.
    if best.seconds > 2 * SLOW_SECONDS:
        return best
    deadline = time.perf_counter() + BUDGET_SECONDS
    for count in range(2, MAX_REPEATS):
        best = min(best, run_once(call, limit), key=lambda run: run.seconds)
        enough = count >= MIN_REPEATS or best.seconds > SLOW_SECONDS / 2
        if enough and time.perf_counter() > deadline:
            break
    return best
