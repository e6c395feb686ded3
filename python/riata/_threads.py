"""What `n_jobs` means."""

import sys
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from threading import Event

# Below this many operations the extension starts no thread, so the cores need not be counted.
_SMALL_WORK = 1e5


@dataclass(frozen=True, slots=True)
class Run:
    """How the extension runs a call."""

    threads: int
    cancelled: Event | None = None  # Signals reach only the main thread; this reaches the others.


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # It knows about affinity and container quotas.

    return int(cpu_count())


def _inside_worker() -> bool:
    # A worker has its library loaded already, so nothing needs importing to find out.
    joblib = sys.modules.get("joblib.parallel")
    if joblib is not None and joblib.get_active_backend()[0].nesting_level:
        return True
    distributed = sys.modules.get("distributed")
    if distributed is None:
        return False
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def thread_count(n_jobs: int | None, work: float) -> int:
    """The most threads to use for about `work` operations. Negative counts are as in joblib."""
    if n_jobs is None:
        return 1 if work < _SMALL_WORK or _inside_worker() else _usable_cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    return min(int(n_jobs), 1024) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))
