"""10-fold `LassoCV`, with each peer at the setting that was accurate on the whole path."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sklearn.linear_model import LassoCV

from .. import contests
from ..calibration import Field
from ..peers import Setting
from ..peers.solvers import UNLIMITED
from ..problem import Problem, in_order
from ..race import Entrant, Options, race
from ..race_table import race_table
from ..results import Row
from ..workloads import WORKLOADS

NAMES = [f"cv-{name}" for name in ("tall", "correlated", "wide", "ames")]
PEERS = ("scikit-learn", "LARS", "glmnet")
FOLDS = 10
TARGET = 10.0


def _entrants(problem: Problem, field: Field) -> Iterator[Entrant]:
    outcomes = field.calibration()
    accurate = [name for name in PEERS if outcomes.get(name, {}).get("status") == "accurate"]
    for name in sorted(accurate, key=lambda name: outcomes[name]["seconds"]):
        setting = Setting(**outcomes[name]["setting"])
        if name != "scikit-learn":
            yield from contests.in_workers(problem, [(name, [setting])])
            continue
        estimator = partial(
            LassoCV,
            alphas=problem.alphas,
            cv=problem.splits(),
            tol=setting.tolerance,
            max_iter=UNLIMITED,
            precompute=setting.mode == "gram",
        )
        X = in_order(problem.X, setting.order)
        for n_jobs in (-1, None):
            yield Entrant(name, [partial(estimator(n_jobs=n_jobs).fit, X, problem.y)])


def run(name: str, options: Options) -> Row:
    workload = WORKLOADS[name.removeprefix("cv-")]
    field = Field(workload.problem(), workload.folder)
    problem = contests.with_folds(field.problem, FOLDS)
    contest = replace(
        contests.cross_validation(problem, workload.title),
        target=TARGET,
        peers=_entrants(problem, field),
        objectives=None,  # scikit-learn keeps no path; the paths suite has judged each setting
    )
    return race(name, contest, options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"cv": race_table(rows)}
