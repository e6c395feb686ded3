"""Whole regularization paths against every peer, at equal accuracy."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from .. import contests, formatting
from ..calibration import Field, Outcome
from ..peers import PEERS
from ..problem import Problem, excess
from ..race import Options, general_target
from ..race_table import race_table
from ..results import Row
from ..timing import best_run
from ..workloads import WORKLOADS, Workload

NAMES = list(WORKLOADS)


def run(name: str, options: Options) -> Row:
    return race_path(WORKLOADS[name], options)


def race_path(workload: Workload, options: Options) -> Row:
    field = Field(workload.problem(), workload.folder)
    row = {"title": _title(workload, field.problem)}
    if workload.target is not None:
        row["target"] = workload.target
    # riata runs first, so that the peers are judged against its objectives too.
    if options.riata:
        row["riata_seconds"], objectives = _time_riata(field)
    if options.peers:
        row |= _time_peers(field, options.recalibrate)
        if workload.target is None and "peer_seconds" in row:
            row["target"] = general_target(field.problem.X, row["peer_seconds"])
    if options.riata:
        row["riata_excess"] = excess(objectives, field.best)
    return row


def _title(workload: Workload, problem: Problem) -> str:
    mixing = f", l1_ratio {problem.l1_ratio}" if problem.l1_ratio < 1 else ""
    return f"{formatting.shape(*problem.X.shape)}, {workload.title}{mixing}"


def _time_riata(field: Field) -> tuple[float, np.ndarray]:
    """The worse time and the worse objectives of the two memory orders."""
    problem = field.problem
    seconds, objectives = [], []
    for X in contests.layouts_of(problem.X):
        best = best_run(partial(contests.fit_path, problem, X))
        seconds.append(best.seconds)
        objectives.append(contests.objectives_of(problem, best.result))
        field.record(objectives[-1])
    return max(seconds), np.max(objectives, axis=0)


def _time_peers(field: Field, recalibrate: bool) -> Row:
    # Spinning BLAS threads of this process would take a core from the workers.
    with threadpool_limits(1):
        outcomes = field.time_peers(recalibrate)
    versions = {name: outcome["version"] for name, outcome in outcomes.items()}
    row = {"peers": outcomes, "versions": versions}
    accurate = [name for name, outcome in outcomes.items() if outcome["status"] == "accurate"]
    if accurate:
        name = min(accurate, key=lambda name: outcomes[name]["seconds"])
        fastest = outcomes[name]
        row["peer"] = f"{name} on XᵀX" if fastest["setting"]["mode"] == "gram" else name
        row["peer_seconds"], row["peer_excess"] = fastest["seconds"], fastest["excess"]
    return row


def _peer_cell(outcome: Outcome | None) -> str:
    """The time at equal accuracy and, in brackets, the accuracy at the peer's defaults."""
    if outcome is None:
        return formatting.MISSING
    status, default = outcome["status"], outcome["default"]
    time = formatting.duration(outcome["seconds"])
    time = {"accurate": time, "over": f"over {time}"}.get(status, status)
    unfinished = {"over": "cut off", "failed": "failed"}
    return f"{time} ({unfinished.get(default['status'], formatting.accuracy(default['excess']))})"


def peer_table(rows: list[Row]) -> str:
    names = [peer.name for peer in PEERS if any(peer.name in row.get("peers", {}) for row in rows)]
    by_peer = [
        [row["title"], *(_peer_cell(row.get("peers", {}).get(name)) for name in names)]
        for row in rows
    ]
    return formatting.table(["Workload", *names], by_peer)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"paths": race_table(rows), "peers": peer_table(rows)}
