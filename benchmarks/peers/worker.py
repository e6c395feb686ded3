"""The subprocess that runs one Python peer. `client.py` describes the protocol."""

import functools
import json
import os
import sys
import warnings
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..problem import Problem, alpha_max, column_means, in_order
from ..timing import OutOfTime, run_once
from . import Setting
from .solvers import SOLVERS, Fit, cross_validate


@functools.lru_cache(maxsize=2)
def _load(folder: str, order: str) -> Problem:
    problem = Problem.load(Path(folder))
    return replace(problem, X=in_order(problem.X, order))


def _warm_up(peer: str, problem: Problem, setting: Setting) -> None:
    """Pay for imports and JIT compilation on a small problem of the same types."""
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 20)), problem.y[np.arange(40) % len(problem.y)]
    X = in_order(sparse.csc_matrix(X) if problem.is_sparse else X, setting.order)
    alphas = alpha_max(X, y, problem.l1_ratio, problem.family) * np.array([0.9, 0.3, 0.1])
    loose = setting if setting.tolerance is None else replace(setting, tolerance=1e-3)
    SOLVERS[peer](replace(problem, X=X, y=y, alphas=alphas), loose)


def _write_path(problem: Problem, fit: Fit, file: str) -> None:
    coef, intercept = fit
    coef = coef.toarray() if sparse.issparse(coef) else coef
    if intercept is None:
        intercept = problem.y.mean() - coef @ column_means(problem.X)
    np.column_stack([intercept, coef]).tofile(file)


def _timed_runs(peer: str, problem: Problem, setting: Setting, request: dict[str, Any]) -> float:
    solve = functools.partial(SOLVERS[peer], setting=setting)
    if problem.folds is not None:
        solve = functools.partial(cross_validate, solve)
    seconds = np.inf
    for _ in range(request["repeats"]):
        run = run_once(lambda: solve(problem), request["limit"])
        seconds = min(seconds, run.seconds)
    _write_path(problem, run.result, request["output"])
    return seconds


def serve(peer: str) -> None:
    # Peers print; keep their output out of the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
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
