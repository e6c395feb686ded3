"""Folds on threads, with a progress bar."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.util import find_spec
from threading import Event
from typing import Any, TypeVar

from riata._threads import Run

_Result = TypeVar("_Result")
_QUIET_SECONDS = 2.0


class Progress:
    """Counts finished folds. With `wanted=None` it shows only to a person who has been waiting."""

    def __init__(self, wanted: bool | None) -> None:
        self._bar: Any = None
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if wanted or (wanted is None and is_watched and find_spec("tqdm")):
            from tqdm import tqdm

            self._bar = tqdm(
                total=0,
                desc="Cross-validating",
                unit="fold",
                leave=bool(wanted),
                delay=0 if wanted else _QUIET_SECONDS,
            )

    def expect(self, count: int) -> None:
        if self._bar is not None:
            self._bar.total += count

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def map_folds(
    task: Callable[[int, Run], _Result], count: int, threads: int, progress: Progress
) -> list[_Result]:
    """Threads go to folds first, and those that are left over to each fold's kernels."""
    progress.expect(count)
    workers = min(threads, count)
    if workers == 1:
        results = []
        for fold in range(count):
            results.append(task(fold, Run(threads)))
            progress.advance()
        return results
    cancelled = Event()
    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [
                pool.submit(task, fold, Run(threads // workers, cancelled)) for fold in range(count)
            ]
            for future in as_completed(futures):
                future.result()
                progress.advance()
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]
