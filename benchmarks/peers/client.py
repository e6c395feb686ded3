"""Runs a peer in a worker subprocess, under a time limit.

A request is one line of JSON: folder, setting, repeats, limit and output. The worker loads the
data, warms up and answers {"version"}, which starts the clock. It then answers {"seconds"},
{"error"}, or {} when out of time. The output file gets one float64 row per alpha and output: the
intercept, then the coefficients. leaps writes the mean squared error of each size instead.
"""

import functools
import json
import select
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..locations import BUILD, REPOSITORY, interpreter
from ..problem import Problem
from ..timing import OutOfTime, Run
from . import LEAPS, PEERS, Peer, Setting

START_SECONDS = 300.0  # for imports and JIT compilation
GRACE_SECONDS = 1.0  # for a worker to write its answer, or to stop by itself


class PeerError(Exception):
    """The peer started, and then failed on the problem."""


@dataclass(frozen=True)
class Trial:
    """A run that finished has objectives. Otherwise `seconds` is the limit that it was given."""

    setting: Setting
    seconds: float
    objectives: np.ndarray | None = None
    error: str | None = None


class Worker:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.version: str | None = None
        self._log = BUILD / f"{peer.name}.log"
        self._process: subprocess.Popen[bytes] | None = None

    def run(
        self, problem: Problem, folder: Path, setting: Setting, limit: float, repeats: int = 1
    ) -> Trial:
        try:
            seconds, rows = self.solve(folder, setting, limit, repeats)
        except OutOfTime:
            return Trial(setting, limit)
        except PeerError as error:
            return Trial(setting, limit, error=str(error))
        return Trial(setting, seconds, problem.objectives_of_rows(rows))

    def solve(self, folder: Path, setting: Setting, limit: float, repeats: int = 1) -> Run:
        """The best of `repeats` runs on the problem saved in `folder`, each within `limit`."""
        with tempfile.NamedTemporaryFile() as output:
            self._send(
                {
                    "folder": str(folder),
                    "setting": asdict(setting),
                    "repeats": repeats,
                    "limit": limit,
                    "output": output.name,
                }
            )
            ready = self._receive(START_SECONDS)
            if "version" not in ready:
                # Racing on without a peer would flatter riata.
                raise RuntimeError(f"{self.peer.name} did not start: see {self._log}")
            self.version = ready["version"]
            reply = self._receive(limit * repeats + GRACE_SECONDS)
            if "seconds" not in reply:
                raise PeerError(reply["error"]) if "error" in reply else OutOfTime
            return Run(reply["seconds"], np.fromfile(output.name))

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _send(self, request: dict[str, Any]) -> None:
        if self._process is None:
            program = interpreter(self.peer.interpreter_variable)
            with self._log.open("w") as log:
                # Unbuffered, so that `select` sees every reply that is still unread.
                self._process = subprocess.Popen(
                    [program, *self.peer.script, self.peer.name],
                    bufsize=0,
                    cwd=REPOSITORY,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                )
        self._process.stdin.write(json.dumps(request).encode() + b"\n")

    def _receive(self, timeout: float) -> dict[str, Any]:
        if not select.select([self._process.stdout], [], [], timeout)[0]:
            self.close()
            return {}
        if line := self._process.stdout.readline():
            return json.loads(line)
        self.close()
        return {"error": "the worker died"}


@functools.cache
def worker_for(name: str) -> Worker:
    """One for all cases, since starting is slow. It ends when this process closes its input."""
    return Worker(next(peer for peer in (*PEERS, LEAPS) if peer.name == name))
