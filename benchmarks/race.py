"""Races riata against peers on one job, each peer at its loosest accurate tolerance."""

import json
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from .locations import BUILD
from .peers import MAX_GRAM_COLUMNS
from .problem import ACCURACY, excess
from .results import Row
from .timing import SLOW_SECONDS, Call, OutOfTime, Run, SelfTimed, best_run, run_once

GENERAL_TARGET = 2.0
GRAM_BOUND_TARGET = 1.3
# A peer that needs longer than this is timed at calibration only.
RETIMED_SECONDS = 5.0
STATUSES = ("accurate", "over", "inaccurate", "failed")  # best first


@dataclass(frozen=True)
class Options:
    riata: bool = True
    peers: bool = True
    recalibrate: bool = False


class Entrant(NamedTuple):
    name: str
    ladder: Sequence[Call]  # the same job at each tolerance, loosest first


@dataclass(frozen=True)
class Contest:
    title: str
    riata: Sequence[Call]  # the slowest counts
    peers: Iterable[Entrant]  # likely fastest first; a generator costs nothing if riata runs alone
    target: float | None = None
    X: Any = None  # with no target given, the general one for this matrix
    objectives: Callable[[Any], np.ndarray] | None = None  # of what any of the calls returns
    reference: Call | None = None  # gives P* a start
    describe: Callable[[Any], str] | None = None  # for results that need not agree
    patience: float = 20.0  # seconds for a peer, unless the target needs more


@dataclass(frozen=True)
class Choice:
    """The outcome of one entrant. Where it was cut off, `seconds` is the limit."""

    entrant: int
    rung: int
    status: str
    seconds: float
    excess: float | None = None
    description: str | None = None


def general_target(X: Any, peer_seconds: float) -> float:
    """The lower target applies where forming XᵀX is most of the fastest peer's time."""
    if not isinstance(X, np.ndarray) or X.shape[1] > min(len(X), MAX_GRAM_COLUMNS):
        return GENERAL_TARGET
    is_bound = best_run(lambda: X.T @ X).seconds > peer_seconds / 2
    return GRAM_BOUND_TARGET if is_bound else GENERAL_TARGET


def race(name: str, contest: Contest, options: Options) -> Row:
    return _Race(name, contest, options).run()


class _Race:
    def __init__(self, name: str, contest: Contest, options: Options) -> None:
        self.contest, self.options = contest, options
        self.entrants = list(contest.peers) if options.peers else []
        self.file = BUILD / "calibrations" / f"{name}.json"
        stored = json.loads(self.file.read_text()) if self.file.exists() else {}
        if options.recalibrate or stored.get("title") != contest.title:
            stored = {}
        self.best = np.array(stored.get("best", np.inf))
        self.names = [entrant.name for entrant in self.entrants]
        self.choice = Choice(**stored["choice"]) if stored.get("names") == self.names else None

    def run(self) -> Row:
        contest = self.contest
        row: Row = {"title": contest.title}
        if contest.target is not None:
            row["target"] = contest.target
        # riata runs first, so that the peers are judged against its objectives too.
        runs = [best_run(call) for call in contest.riata] if self.options.riata else []
        for run in runs:
            self._excess(run)
        seconds = max((run.seconds for run in runs), default=0.0)
        if self.options.peers:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                row |= self._time_peers(needed=seconds * (contest.target or GENERAL_TARGET))
        if runs:
            row["riata_seconds"] = seconds
            row["riata_result"] = self._describe(runs[0])
            if contest.objectives:
                row["riata_excess"] = max(map(self._excess, runs))
        return row

    def _time_peers(self, needed: float) -> Row:
        limit = max(self.contest.patience, 1.2 * needed)
        choice = self.choice
        if choice is None or (choice.status == "over" and choice.seconds < needed):
            choice = self._calibrate(limit)
        if choice.status != "over" and choice.seconds < RETIMED_SECONDS:
            choice = self._retime(choice)
        stored = {"title": self.contest.title, "names": self.names, "best": self.best.tolist()}
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(json.dumps(stored | {"choice": asdict(choice)}))
        row = {
            "peer": self.names[choice.entrant],
            "peer_seconds": choice.seconds,
            "peer_cut_off": choice.status == "over",
            "peer_excess": choice.excess,
            "peer_result": choice.description,
        }
        if self.contest.X is not None and self.contest.target is None:
            row["target"] = general_target(self.contest.X, choice.seconds)
        return row

    def _calibrate(self, limit: float) -> Choice:
        if self.contest.reference:
            self._excess(run_once(self.contest.reference, limit))
        elif self.contest.objectives and not self.options.riata:
            self._attempt(0, len(self.entrants[0].ladder) - 1, limit)
        choices = []
        for index, entrant in enumerate(self.entrants):
            for rung in range(len(entrant.ladder)):
                choice = self._attempt(index, rung, limit)
                if choice.status != "inaccurate":
                    break
            if choice.status == "accurate":
                if choice.seconds < SLOW_SECONDS / 4:  # too short to trust one run
                    choice = min(choice, self._attempt(index, rung, limit), key=_rank)
                limit = min(limit, 1.3 * choice.seconds + 0.2)
            choices.append(choice)
        winner = min(choices, key=_rank)
        if winner.status == "failed":
            raise RuntimeError("every peer failed")
        # A tighter run checks P*, which may so far be riata's own.
        tighter = min(winner.rung + 2, len(self.entrants[winner.entrant].ladder) - 1)
        if tighter > winner.rung and winner.seconds < SLOW_SECONDS:
            self._attempt(winner.entrant, tighter, 3 * limit)
        return winner

    def _attempt(self, index: int, rung: int, limit: float) -> Choice:
        try:
            return self._judge(index, rung, run_once(self.entrants[index].ladder[rung], limit))
        except OutOfTime:
            return Choice(index, rung, "over", limit)
        except Exception as error:  # any failure of a peer is a result
            print(f"  {self.names[index]} failed: {error!r:.300}", file=sys.stderr)
            return Choice(index, rung, "failed", limit)

    def _retime(self, choice: Choice) -> Choice:
        call = self.entrants[choice.entrant].ladder[choice.rung]
        runs = [best_run(call)]
        if not isinstance(call, SelfTimed) and choice.seconds < SLOW_SECONDS:
            with threadpool_limits(1):
                runs.append(best_run(call))
        timed = self._judge(choice.entrant, choice.rung, min(runs, key=lambda run: run.seconds))
        return replace(timed, status=choice.status)

    def _judge(self, index: int, rung: int, run: Run) -> Choice:
        above = self._excess(run)
        status = "accurate" if above is None or above <= ACCURACY else "inaccurate"
        return Choice(index, rung, status, run.seconds, above, self._describe(run))

    def _excess(self, run: Run) -> float | None:
        """Also lowers P* where the run has beaten it."""
        if self.contest.objectives is None:
            return None
        objectives = self.contest.objectives(run.result)
        self.best = np.minimum(self.best, objectives)
        return excess(objectives, self.best)

    def _describe(self, run: Run) -> str | None:
        return self.contest.describe(run.result) if self.contest.describe else None


def _rank(choice: Choice) -> tuple[int, float]:
    return STATUSES.index(choice.status), choice.seconds
