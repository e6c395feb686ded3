"""The other solvers, and the settings that calibration may choose among."""

from collections.abc import Callable
from dataclasses import dataclass

from ..problem import ORDERS, Problem

# Beyond these widths a p × p matrix is hopeless. glmnet fills its own only as columns enter.
MAX_GRAM_COLUMNS = 5_000
MAX_LAZY_GRAM_COLUMNS = 20_000


@dataclass(frozen=True)
class Setting:
    """How to run a peer. The mode "default" and the tolerance `None` leave the choice to it."""

    mode: str = "default"
    tolerance: float | None = None
    threads: int = 1
    order: str = "F"


@dataclass(frozen=True)
class Peer:
    name: str
    gaussian_modes: Callable[[Problem], list[str]]
    tolerances: tuple[float | None, ...]  # loosest first
    threads: tuple[int, ...] = (1, 2)
    orders: tuple[str, ...] = ORDERS
    interpreter_variable: str | None = None
    script: tuple[str, ...] = ("-m", "benchmarks.peers.worker")
    other_families: tuple[str, ...] = ()
    takes_options: bool = False

    def modes(self, problem: Problem) -> list[str]:
        """Likely fastest first; empty if this peer cannot solve the problem."""
        if problem.options and not self.takes_options:
            return []
        if problem.family == "gaussian":
            return self.gaussian_modes(problem)
        # Only glmnet cross-validates the other families.
        is_able = problem.folds is None or self.takes_options
        return ["naive"] if is_able and problem.family in self.other_families else []


def decades(loosest: int, tightest: int) -> tuple[float, ...]:
    return tuple(10.0**exponent for exponent in range(loosest, tightest - 1, -1))


def _gram_or_naive(problem: Problem, max_columns: int = MAX_GRAM_COLUMNS) -> list[str]:
    n, p = problem.X.shape
    if p > max_columns:
        return ["naive"]
    return ["gram", "naive"] if n >= p and not problem.is_sparse else ["naive", "gram"]


def _lars_modes(problem: Problem) -> list[str]:
    return [] if problem.is_sparse or problem.l1_ratio < 1 else _gram_or_naive(problem)


def _scikit_learn_modes(problem: Problem) -> list[str]:
    return ["naive"] if problem.is_sparse else _gram_or_naive(problem)


_IN_R = {
    "threads": (1,),
    "orders": ("F",),
    "interpreter_variable": "RIATA_BENCH_RSCRIPT",
    "script": ("benchmarks/peers/worker.R",),
}

# Likely fastest first, because the fastest time so far limits the rest.
PEERS = (
    Peer("LARS", _lars_modes, (None,)),
    Peer(
        "glmnet",
        lambda problem: _gram_or_naive(problem, MAX_LAZY_GRAM_COLUMNS),
        decades(-5, -14),
        other_families=("binomial", "poisson", "cox", "multinomial"),
        takes_options=True,
        **_IN_R,
    ),
    Peer(
        "adelie",
        _gram_or_naive,
        decades(-5, -14),
        interpreter_variable="RIATA_BENCH_ADELIE_PYTHON",
        other_families=("binomial", "poisson", "cox"),  # its multinomial penalty is grouped
    ),
    Peer("scikit-learn", _scikit_learn_modes, decades(-2, -10)),
    # Its logistic model has no intercept.
    Peer("celer", lambda _: ["naive", "pruned"], decades(-2, -10)),
    Peer(
        "skglm",
        lambda _: ["naive"],
        decades(-3, -10),
        other_families=("binomial", "poisson", "cox"),
    ),
    # glum always forms the Hessian of its active set.
    Peer("glum", lambda _: ["gram"], decades(-2, -10), other_families=("binomial", "poisson")),
)
LEAPS = Peer("leaps", lambda _: ["exhaustive"], (None,), **_IN_R)
