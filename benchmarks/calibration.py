"""Finds each peer's fastest setting that is accurate on a workload, and times it."""

import itertools
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from .peers import Setting
from .peers.client import Trial, Worker
from .problem import ACCURACY, Problem, excess
from .timing import let_threads_idle, repeats_for

# A peer is cut off at this multiple of the fastest accurate time, within these bounds.
CUT_OFF_FACTOR = 4.0
MIN_LIMIT_SECONDS = 1.0
MAX_LIMIT_SECONDS = 20.0
# Only peers within this multiple of the fastest are worth more settings and more repeats.
CONTENDER_FACTOR = 3.0
# This many peers run at their tightest tolerance first, to give P* a start.
REFERENCE_PEERS = 2

STATUSES = ("accurate", "over", "inaccurate", "failed")  # best first

Outcome = dict[str, Any]


class Field:
    """The peers on one workload, and the best objectives P* that any solver has reached."""

    def __init__(self, problem: Problem, folder: Path, workers: list[Worker]) -> None:
        self.problem = problem
        self.folder = folder
        self.workers = [worker for worker in workers if worker.peer.modes(problem)]
        self._trials: dict[tuple[str, Setting], Trial] = {}
        self._best_file = folder / "best_objectives.npy"
        self.best = np.full(len(problem.alphas), np.inf)
        if self._best_file.exists():
            self.best = np.load(self._best_file)

    def record(self, objectives: np.ndarray) -> None:
        if (objectives < self.best).any():
            self.best = np.minimum(self.best, objectives)
            np.save(self._best_file, self.best)

    def calibration(self, redo: bool = False) -> dict[str, Outcome]:
        """Each peer's outcome at its best setting and at its defaults; cached with the data."""
        file = self.folder / "calibration.json"
        if file.exists() and not redo:
            cached = json.loads(file.read_text())
            if set(cached) == {worker.peer.name for worker in self.workers}:
                return cached
        outcomes = self._calibrate()
        file.write_text(json.dumps(outcomes, indent=1))
        return outcomes

    def time_peers(self, recalibrate: bool = False) -> dict[str, Outcome]:
        """Time the calibrated settings afresh. Peers that were cut off are not run again."""
        outcomes = self.calibration(recalibrate)
        accurate = {name: o for name, o in outcomes.items() if o["status"] == "accurate"}
        fastest = min((outcome["seconds"] for outcome in accurate.values()), default=np.inf)
        trials = {
            worker.peer.name: self._time(worker, accurate[worker.peer.name], fastest)
            for worker in self.workers
            if worker.peer.name in accurate
        }
        if not recalibrate and not all(map(self._is_accurate, trials.values())):
            return self.time_peers(recalibrate=True)  # P* or a peer has changed
        for name, trial in trials.items():
            outcomes[name] |= self._outcome(trial)
        return outcomes

    def _time(self, worker: Worker, calibrated: Outcome, fastest: float) -> Trial:
        setting, seconds = Setting(**calibrated["setting"]), calibrated["seconds"]
        if seconds > CONTENDER_FACTOR * fastest:
            return self._run(worker, setting, MAX_LIMIT_SECONDS, 3 if seconds < 0.2 else 1)
        # The better thread count depends on the machine's load, so it is chosen again.
        trials = []
        for threads in worker.peer.threads:
            let_threads_idle()
            variant = replace(setting, threads=threads)
            trials.append(self._run(worker, variant, MAX_LIMIT_SECONDS, repeats_for(seconds)))
        return min(trials, key=self._rank)

    def _calibrate(self) -> dict[str, Outcome]:
        self._trials.clear()
        for worker in self.workers[:REFERENCE_PEERS]:
            peer = worker.peer
            self._trial(worker, Setting(peer.modes(self.problem)[0], peer.tolerances[-1]))
        while True:
            chosen = {worker.peer.name: self._best_trial(worker) for worker in self.workers}
            # A later peer may have lowered P*. Trials are kept, so searching again is cheap.
            if all(self._best_trial(w) is chosen[w.peer.name] for w in self.workers):
                break
        defaults = {worker.peer.name: self._trial(worker, Setting()) for worker in self.workers}
        return {
            name: self._outcome(trial) | {"default": self._outcome(defaults[name])}
            for name, trial in chosen.items()
        }

    def _best_trial(self, worker: Worker) -> Trial:
        peer = worker.peer
        trials = [self._loosest_accurate(worker, mode) for mode in peer.modes(self.problem)]
        for trial in list(trials):
            if self._is_accurate(trial) and trial.seconds <= CONTENDER_FACTOR * self._fastest():
                for threads, order in itertools.product(peer.threads, peer.orders):
                    variant = replace(trial.setting, threads=threads, order=order)
                    trials.append(self._trial(worker, variant))
        return min(trials, key=self._rank)

    def _loosest_accurate(self, worker: Worker, mode: str) -> Trial:
        """The first accurate trial down the tolerances, or else the one that ended the search."""
        for tolerance in worker.peer.tolerances:
            trial = self._trial(worker, Setting(mode, tolerance))
            if trial.objectives is None or self._is_accurate(trial):
                break
        if tolerance is not None and self._is_accurate(trial):
            half_a_decade_looser = self._trial(worker, Setting(mode, 3 * tolerance))
            return min(trial, half_a_decade_looser, key=self._rank)
        return trial

    def _trial(self, worker: Worker, setting: Setting) -> Trial:
        key = (worker.peer.name, setting)
        if key not in self._trials:
            limit = np.clip(CUT_OFF_FACTOR * self._fastest(), MIN_LIMIT_SECONDS, MAX_LIMIT_SECONDS)
            trial = self._run(worker, setting, float(limit))
            if self._is_accurate(trial) and trial.seconds < 0.1:  # too short to trust one run
                again = self._run(worker, setting, float(limit), repeats=3)
                trial = min(trial, again, key=self._rank)
            self._trials[key] = trial
        return self._trials[key]

    def _run(self, worker: Worker, setting: Setting, limit: float, repeats: int = 1) -> Trial:
        trial = worker.run(self.problem, self.folder, setting, limit, repeats)
        if trial.objectives is not None:
            self.record(trial.objectives)
        return trial

    def _is_accurate(self, trial: Trial) -> bool:
        return trial.objectives is not None and excess(trial.objectives, self.best) <= ACCURACY

    def _fastest(self) -> float:
        return min(
            (t.seconds for t in self._trials.values() if self._is_accurate(t)), default=np.inf
        )

    def _rank(self, trial: Trial) -> tuple[int, float]:
        return STATUSES.index(self._status(trial)), trial.seconds

    def _status(self, trial: Trial) -> str:
        if trial.objectives is None:
            return "failed" if trial.error else "over"
        return "accurate" if self._is_accurate(trial) else "inaccurate"

    def _outcome(self, trial: Trial) -> Outcome:
        finished = trial.objectives is not None
        return {
            "status": self._status(trial),
            "seconds": trial.seconds,
            "excess": excess(trial.objectives, self.best) if finished else None,
            "setting": asdict(trial.setting),
            "error": trial.error,
        }
