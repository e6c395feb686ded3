"""Runs cases in a child process, so that not even a crash ends the whole run."""

import multiprocessing
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor

from .race import Options
from .results import Row
from .suites import SUITES
from .timing import OutOfTime


def _run_case(suite: str, name: str, options: Options) -> Row | None:
    # The grids are fixed, so that every solver has the same one.
    warnings.filterwarnings("ignore", "The best alpha")
    try:
        return SUITES[suite].run(name, options)
    except OutOfTime as error:
        raise TimeoutError("a call that had to finish was cut off") from error


class CaseRunner:
    def __init__(self) -> None:
        self.failed: list[str] = []
        self._child: ProcessPoolExecutor | None = None

    def run(self, suite: str, name: str, options: Options) -> Row | None:
        if self._child is None:
            self._child = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._child.submit(_run_case, suite, name, options).result()
        except Exception as error:
            print(f"FAILED {name}", file=sys.stderr)
            traceback.print_exception(error.__cause__ or error)
            self.failed.append(name)
            # Its workers may be in the middle of a request.
            self._child.shutdown()
            self._child = None
            return None
