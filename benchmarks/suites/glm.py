"""Paths of the other families, and one L2 logistic fit, at equal accuracy."""

from dataclasses import replace

import numpy as np

from .. import contests
from ..race import GENERAL_TARGET, Options, race
from ..race_table import race_table
from ..results import Row
from ..workloads import GLM_WORKLOADS
from .paths import peer_table, race_path

NAMES = [*GLM_WORKLOADS, "logistic-l2"]


def run(name: str, options: Options) -> Row:
    if name in GLM_WORKLOADS:
        return race_path(GLM_WORKLOADS[name], options)
    problem = GLM_WORKLOADS["logistic-tall"].problem()
    problem = replace(problem, alphas=np.array([1 / len(problem.y)]), l1_ratio=0.0)
    contest = contests.one_fit(problem, "L2 logistic, C = 1")
    return race(name, replace(contest, target=GENERAL_TARGET), options)


def tables(rows: list[Row]) -> dict[str, str]:
    return {"glm": race_table(rows), "glm-peers": peer_table([r for r in rows if "peers" in r])}
