"""Fits from moments: on more data than memory holds, beside XᵀX, and against dask-ml."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import contests, datasets, formatting, stream_probe
from ..locations import REPOSITORY
from ..peers import decades
from ..problem import Problem, alpha_max, in_order
from ..race import GENERAL_TARGET, Contest, Entrant, Options, race
from ..race_table import race_table
from ..results import Row

STREAM_BYTES = 40 * 10**9
MAX_PEAK_BYTES = 10**9
# Time counts as linear in rows if the last quarter takes at most this multiple of the first.
MAX_SLOWDOWN = 1.25


def _long_stream() -> Row:
    count = -(-STREAM_BYTES // stream_probe.CHUNK_BYTES)
    command = [sys.executable, "-m", "benchmarks.stream_probe", str(count)]
    shape = formatting.shape(count * stream_probe.ROWS, stream_probe.COLUMNS)
    measured = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    return {"title": f"10-fold LassoCV, {shape}"} | measured


def _throughput(count: int = 20) -> Contest:
    by_rows = list(stream_probe.chunks(count))
    layouts = [by_rows, [(in_order(X, "F"), y) for X, y in by_rows]]

    def cross_validate(chunks: list[datasets.Data]) -> Any:
        folds = [contests.riata().Moments() for _ in range(stream_probe.FOLDS)]
        for number, chunk in enumerate(chunks):
            folds[number % len(folds)].update(*chunk)
        return contests.riata().LassoCV().fit_moments(folds)

    def gram(chunks: list[datasets.Data]) -> np.ndarray:
        return sum(X.T @ X for X, _ in chunks)

    return Contest(
        contests.title(f"LassoCV, {count} chunks", by_rows[0][0]),
        [partial(cross_validate, chunks) for chunks in layouts],
        [Entrant("NumPy XᵀX", [partial(gram, chunks)]) for chunks in layouts],
        target=1 / 1.5,
    )


def _dask(n: int = 400_000, p: int = 50) -> Contest:
    import dask.array as da

    X, y = datasets.standardized(*datasets.autoregressive(n, p, 10, 0.5))
    problem = Problem(X, y, np.array([0.01 * alpha_max(X, y)]))
    lazy_y = da.from_array(y, n // 8).persist()
    layouts = [da.from_array(each, (n // 8, p)).persist() for each in contests.layouts_of(X)]

    def peers() -> Iterator[Entrant]:
        from dask_ml.linear_model import LinearRegression

        def fit(solver: str, tol: float) -> Any:
            # Its loss is the whole sum of squares. It would penalize an intercept, which is zero.
            return LinearRegression(
                penalty="l1",
                C=1 / (2 * n * problem.alphas[0]),
                fit_intercept=False,
                solver=solver,
                tol=tol,
                max_iter=10_000,
                # ADMM converges soonest with a step near the curvature of one chunk.
                solver_kwargs={"abstol": tol, "reltol": tol, "rho": n / 4}
                if solver == "admm"
                else {},
            ).fit(layouts[0], lazy_y)

        for solver in ("admm", "proximal_grad"):
            yield Entrant(f"dask-ml {solver}", [partial(fit, solver, t) for t in decades(-2, -9)])

    return Contest(
        contests.title("Lasso on a Dask array", X),
        contests.fits("Lasso", layouts, lazy_y, alpha=problem.alphas[0]),
        peers(),
        target=GENERAL_TARGET,
        objectives=partial(contests.objectives_of, problem),
    )


RACES = {"stream-throughput": _throughput, "stream-dask": _dask}
NAMES = ["stream-long", *RACES]


def run(name: str, options: Options) -> Row | None:
    if name in RACES:
        return race(name, RACES[name](), options)
    return _long_stream() if options.riata else None


def _long_stream_table(row: Row) -> str:
    slowdown = row["last_quarter_seconds"] / row["first_quarter_seconds"]
    cells = {
        "Workload": row["title"],
        "Data": f"{row['bytes'] / 1e9:.0f} GB",
        "Time": formatting.duration(row["seconds"]),
        "Last quarter's time / first's": formatting.times(slowdown),
        "Peak memory": f"{row['peak_bytes'] / 1e6:.0f} MB",
        "Target": f"under {MAX_SLOWDOWN}× and {MAX_PEAK_BYTES / 1e9:.0f} GB",
        "Met": formatting.verdict(slowdown < MAX_SLOWDOWN and row["peak_bytes"] < MAX_PEAK_BYTES),
    }
    return formatting.table(list(cells), [list(cells.values())])


def tables(rows: list[Row]) -> dict[str, str]:
    found = {}
    if races := [row for row in rows if row["name"] in RACES]:
        found["streaming"] = race_table(races)
    for row in rows:
        if row["name"] not in RACES:
            found[row["name"]] = _long_stream_table(row)
    return found
