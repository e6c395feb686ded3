"""The subprocess that runs one Python peer. `client.py` describes the protocol."""

import functools
import json
import os
import signal
import sys
import time
import warnings
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..problem import Problem, alpha_max, column_means, in_order
from . import Setting
from .solvers import SOLVERS, Fit


class OutOfTime(BaseException):
    """Not an `Exception`, so that no peer swallows it."""


def _interrupt(*_: object) -> None:
    raise OutOfTime


@functools.lru_cache(maxsize=2)
def _load(folder: str, order: str) -> Problem:
    problem = Problem.load(Path(folder))
    return replace(problem, X=in_order(problem.X, order))


def _warm_up(peer: str, problem: Problem, setting: Setting) -> None:
    """Pay for imports and JIT compilation on a small problem of the same types."""
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 20)), rng.standard_normal(40)
    X = in_order(sparse.csc_matrix(X) if problem.is_sparse else X, setting.order)
    alphas = alpha_max(X, y, problem.l1_ratio) * np.array([0.9, 0.1, 0.01])
    loose = setting if setting.tolerance is None else replace(setting, tolerance=1e-3)
    SOLVERS[peer](replace(problem, X=X, y=y, alphas=alphas), loose)


def _write_path(problem: Problem, fit: Fit, file: str) -> None:
    coef, intercept = fit
    coef = coef.toarray() if sparse.issparse(coef) else coef
    if intercept is None:
        intercept = problem.y.mean() - coef @ column_means(problem.X)
    np.column_stack([intercept, coef]).tofile(file)


def _timed_runs(peer: str, problem: Problem, setting: Setting, request: dict[str, Any]) -> float:
    times = []
    for _ in range(request["repeats"]):
        start = time.perf_counter()
        try:
            # Stopping by signal keeps this process, and so its compiled code, alive.
            signal.setitimer(signal.ITIMER_REAL, request["limit"])
            fit = SOLVERS[peer](problem, setting)
        except Exception:
            # Compiled code may turn the interruption into another error.
            if time.perf_counter() - start < request["limit"]:
                raise
            raise OutOfTime from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        times.append(time.perf_counter() - start)
        if times[-1] >= request["limit"]:  # adelie absorbs the interruption and returns a part
            raise OutOfTime
    _write_path(problem, fit, request["output"])
    return min(times)


def serve(peer: str) -> None:
    # Peers print; keep their output out of the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, _interrupt)
    peer_version = version("scikit-learn" if peer == "LARS" else peer)
    for line in sys.stdin:
        request = json.loads(line)
        setting = Setting(**request["setting"])
        problem = _load(request["folder"], setting.order)
        _warm_up(peer, problem, setting)
        with threadpool_limits(setting.threads):
            print(json.dumps({"version": peer_version}), file=replies)
            try:
                reply = {"seconds": _timed_runs(peer, problem, setting, request)}
            except OutOfTime:
                reply = {}
            except Exception as error:  # any failure of a peer is a result
                reply = {"error": repr(error)}
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    serve(sys.argv[1])
