"""The peak resident memory that one fit adds, beside the size of X."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from scipy import sparse

from .. import formatting
from ..locations import REPOSITORY
from ..memory_probe import save_inputs
from ..problem import in_order
from ..race import Options
from ..results import Row
from ..workloads import WORKLOADS


class Case(NamedTuple):
    call: str
    workload: str
    dtype: str
    order: str
    max_share: float | None = None


_FITS = [
    case
    for call in ("fit_path", "Lasso")
    for case in (
        Case(call, "tall", "float64", "C", 0.25),
        Case(call, "tall", "float64", "F", 0.25),
        Case(call, "tall", "float32", "C", 0.25),
        Case(call, "tall", "float32", "F", 0.25),
        Case(call, "wide", "float64", "C"),
        Case(call, "wide", "float64", "F"),
        Case(call, "sparse", "float64", "C"),
        Case(call, "sparse", "float64", "F"),
    )
] + [Case(call, "tall", "float64", order, 0.25) for call in ("LassoCV", "Ridge") for order in "CF"]
CASES = {f"memory-{case.workload}-{case.dtype}-{case.order}-{case.call}": case for case in _FITS}
NAMES = list(CASES)


def run(name: str, options: Options) -> Row | None:
    return _measure(CASES[name]) if options.riata else None


def _measure(case: Case) -> Row:
    problem = WORKLOADS[case.workload].problem()
    X = in_order(problem.X.astype(case.dtype), case.order)
    with tempfile.TemporaryDirectory() as folder:
        save_inputs(Path(folder), X, problem.y, problem.alphas)
        command = [sys.executable, "-m", "benchmarks.memory_probe", folder, case.call]
        added = int(subprocess.check_output(command, cwd=REPOSITORY))
    if sparse.issparse(X):
        layout, size = X.format.upper(), X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    else:
        layout, size = f"{case.order} order", X.nbytes
    return {
        "title": f"{case.call}, {formatting.shape(*X.shape)}, {case.dtype}, {layout}",
        "x_bytes": size,
        "added_bytes": added,
        "max_share": case.max_share,
    }


def _cells(row: Row) -> list[str]:
    share, max_share = row["added_bytes"] / row["x_bytes"], row["max_share"]
    return [
        row["title"],
        f"{row['x_bytes'] / 1e6:.1f} MB",
        f"{row['added_bytes'] / 1e6:.1f} MB",
        f"{share:.1%}",
        formatting.MISSING if max_share is None else f"under {max_share:.0%}",
        formatting.verdict(None if max_share is None else share < max_share),
    ]


def tables(rows: list[Row]) -> dict[str, str]:
    header = ["Fit", "X", "Added at peak", "Share of X", "Target", "Met"]
    return {"memory": formatting.table(header, map(_cells, rows))}
