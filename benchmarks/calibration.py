"""Finds each peer's fastest setting that is accurate on a workload, and times it."""

import itertools
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from .peers import PEERS, Setting
from .peers.client import Trial, Worker, worker_for
from .problem import ACCURACY, Problem, excess
from .race import STATUSES
from .timing import SLOW_SECONDS, let_threads_idle, repeats_for

# Only peers within this multiple of the fastest are worth more settings and more repeats. The
# others are cut off a little later, and every peer at the limit.
CONTENDER_FACTOR = 2.0
SLACK_SECONDS = 0.3
MAX_LIMIT_SECONDS = 20.0
# Without objectives from riata, this many peers run at their tightest tolerance to start P*.
REFERENCE_PEERS = 2

Outcome = dict[str, Any]


class Field:
    """The peers on one workload, and the best objectives P* that any solver has reached."""

    def __init__(self, problem: Problem, folder: Path) -> None:
        self.problem = problem
        self.folder = folder
        self.workers = [worker_for(peer.name) for peer in PEERS if peer.modes(problem)]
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
        """Time the contenders afresh. The other peers keep their times from calibration."""
        outcomes = self.calibration(recalibrate)
        accurate = {name: o for name, o in outcomes.items() if o["status"] == "accurate"}
        fastest = min((outcome["seconds"] for outcome in accurate.values()), default=np.inf)
        trials = {
            worker.peer.name: self._time(worker, accurate[worker.peer.name])
            for worker in self.workers
            if worker.peer.name in accurate
            and accurate[worker.peer.name]["seconds"] <= CONTENDER_FACTOR * fastest
        }
        if not recalibrate and not all(map(self._is_accurate, trials.values())):
            return self.time_peers(recalibrate=True)  # P* or a peer has changed
        for name, trial in trials.items():
            outcomes[name] |= self._outcome(trial)
        return outcomes

    def _time(self, worker: Worker, calibrated: Outcome) -> Trial:
        setting, seconds = Setting(**calibrated["setting"]), calibrated["seconds"]
        if seconds > SLOW_SECONDS:
            return self._run(worker, setting, MAX_LIMIT_SECONDS)
        # The better thread count depends on the machine's load, so it is chosen again.
        trials = []
        for threads in worker.peer.threads:
            let_threads_idle()
            variant = replace(setting, threads=threads)
            trials.append(self._run(worker, variant, MAX_LIMIT_SECONDS, repeats_for(seconds)))
        return min(trials, key=self._rank)

    def _calibrate(self) -> dict[str, Outcome]:
        self._trials.clear()
        for worker in self.workers[: 0 if np.isfinite(self.best).all() else REFERENCE_PEERS]:
            peer = worker.peer
            self._trial(worker, Setting(peer.modes(self.problem)[0], peer.tolerances[-1]))
        while True:
            chosen = {worker.peer.name: self._best_trial(worker) for worker in self.workers}
            self._check_best(chosen)
            # A later peer may have lowered P*. Trials are kept, so searching again is cheap.
            if all(self._best_trial(w) is chosen[w.peer.name] for w in self.workers):
                break
        return {
            worker.peer.name: self._outcome(chosen[worker.peer.name])
            | {"default": self._outcome(self._at_defaults(worker)), "version": worker.version}
            for worker in self.workers
        }

    def _check_best(self, chosen: dict[str, Trial]) -> None:
        """Run the fastest peer much tighter, since P* may so far be riata's own."""
        worker = min(self.workers, key=lambda worker: self._rank(chosen[worker.peer.name]))
        setting = chosen[worker.peer.name].setting
        if setting.tolerance is not None:
            self._trial(worker, replace(setting, tolerance=setting.tolerance / 100))

    def _at_defaults(self, worker: Worker) -> Trial:
        """A peer that has not finished even at its loosest tolerance is not tried again."""
        own = [trial for (name, _), trial in self._trials.items() if name == worker.peer.name]
        if all(trial.objectives is None for trial in own):
            return own[0]
        return self._trial(worker, Setting())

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
        rung = 0
        while rung < len(worker.peer.tolerances):
            tolerance = worker.peer.tolerances[rung]
            trial = self._trial(worker, Setting(mode, tolerance))
            if trial.objectives is None or self._is_accurate(trial):
                break
            # A decade of tolerance seldom gains more than two of accuracy.
            missing = np.log10(min(excess(trial.objectives, self.best), 1.0) / ACCURACY)
            rung += max(1, int(missing / 2))
        if tolerance is not None and self._is_accurate(trial):
            half_a_decade_looser = self._trial(worker, Setting(mode, 3 * tolerance))
            return min(trial, half_a_decade_looser, key=self._rank)
        return trial

    def _trial(self, worker: Worker, setting: Setting) -> Trial:
        key = (worker.peer.name, setting)
        if key not in self._trials:
            limit = min(CONTENDER_FACTOR * self._fastest() + SLACK_SECONDS, MAX_LIMIT_SECONDS)
            trial = self._run(worker, setting, limit)
            if self._is_accurate(trial) and trial.seconds < 0.1:  # too short to trust one run
                again = self._run(worker, setting, limit, repeats=3)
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
