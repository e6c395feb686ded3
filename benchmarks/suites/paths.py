"""Whole regularization paths against every peer, at equal accuracy."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from .. import formatting
from ..calibration import Field, Outcome
from ..peers import MAX_GRAM_COLUMNS, PEERS
from ..peers.client import Worker
from ..problem import ORDERS, Problem, excess, in_order
from ..race import Options, race_table
from ..results import Row
from ..timing import best_time
from ..workloads import WORKLOADS, Workload

NAMES = list(WORKLOADS)

GENERAL_TARGET = 2.0
GRAM_BOUND_TARGET = 1.3


def run(names: list[str], options: Options) -> Iterator[Row]:
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(peer))) for peer in PEERS]
        for name in names:
            workload = WORKLOADS[name]
            field = Field(workload.problem(), workload.folder, workers)
            row = {"title": _title(workload, field.problem)}
            if workload.target is not None:
                row["target"] = workload.target
            # riata runs first, so that the peers are judged against its objectives too.
            if options.riata:
                row["riata_seconds"], objectives = _time_riata(field)
            if options.peers:
                row |= _time_peers(field, options.recalibrate)
                if workload.target is None and "peer_seconds" in row:
                    row["target"] = _general_target(field.problem, row["peer_seconds"])
            if options.riata:
                row["riata_excess"] = excess(objectives, field.best)
            yield row


def _title(workload: Workload, problem: Problem) -> str:
    mixing = f", l1_ratio {problem.l1_ratio}" if problem.l1_ratio < 1 else ""
    return f"{formatting.shape(*problem.X.shape)}, {workload.title}{mixing}"


def _time_riata(field: Field) -> tuple[float, np.ndarray]:
    """The worse time and the worse objectives of the two memory orders."""
    import riata

    problem = field.problem
    options = {"family": problem.family, "l1_ratio": problem.l1_ratio, "alphas": problem.alphas}
    seconds, objectives = [], []
    for order in ORDERS:
        fit = partial(riata.fit_path, in_order(problem.X, order), problem.y, **options)
        seconds.append(best_time(fit))
        path = fit()
        objectives.append(problem.objectives(path.coef, path.intercept))
        field.record(objectives[-1])
    return max(seconds), np.max(objectives, axis=0)


def _time_peers(field: Field, recalibrate: bool) -> Row:
    # Spinning BLAS threads of this process would take a core from the workers.
    with threadpool_limits(1):
        outcomes = field.time_peers(recalibrate)
    versions = {worker.peer.name: worker.version for worker in field.workers if worker.version}
    row = {"peers": outcomes, "versions": versions}
    accurate = [name for name, outcome in outcomes.items() if outcome["status"] == "accurate"]
    if accurate:
        name = min(accurate, key=lambda name: outcomes[name]["seconds"])
        fastest = outcomes[name]
        row["peer"] = f"{name} on XᵀX" if fastest["setting"]["mode"] == "gram" else name
        row["peer_seconds"], row["peer_excess"] = fastest["seconds"], fastest["excess"]
    return row


def _general_target(problem: Problem, peer_seconds: float) -> float:
    """The lower target applies where forming XᵀX is most of the fastest peer's time."""
    n, p = problem.X.shape
    if problem.is_sparse or p > min(n, MAX_GRAM_COLUMNS):
        return GENERAL_TARGET
    gram_seconds = best_time(lambda: problem.X.T @ problem.X)
    return GRAM_BOUND_TARGET if gram_seconds > peer_seconds / 2 else GENERAL_TARGET


def _peer_cell(outcome: Outcome | None) -> str:
    """The time at equal accuracy and, in brackets, the accuracy at the peer's defaults."""
    if outcome is None:
        return formatting.MISSING
    status, default = outcome["status"], outcome["default"]
    time = formatting.duration(outcome["seconds"])
    time = {"accurate": time, "over": f"over {time}"}.get(status, status)
    unfinished = {"over": "cut off", "failed": "failed"}
    return f"{time} ({unfinished.get(default['status'], formatting.accuracy(default['excess']))})"


def tables(rows: list[Row]) -> dict[str, str]:
    names = [peer.name for peer in PEERS]
    by_peer = [
        [row["title"], *(_peer_cell(row.get("peers", {}).get(name)) for name in names)]
        for row in rows
    ]
    return {"paths": race_table(rows), "peers": formatting.table(["Workload", *names], by_peer)}
