"""The sweep's inputs, which no other suite uses, and the problems that are made from them."""

from typing import Any

import numpy as np
import pandas as pd

from . import datasets
from .datasets import autoregressive, equicorrelated, independent, random_sparse
from .problem import Problem, alpha_max

SYNTHETIC = {
    "tiny": ("independent", independent, (30, 5, 2)),
    "usual": ("AR 0.3", autoregressive, (3_000, 80, 10, 0.3)),
    "large": ("AR 0.3", autoregressive, (30_000, 80, 10, 0.3)),
    "collinear": ("equicorrelated 0.95", equicorrelated, (2_000, 120, 15, 0.95)),
    "square": ("independent", independent, (400, 400, 20)),
    "wide": ("AR 0.9", autoregressive, (100, 3_000, 10, 0.9)),
    "large-wide": ("independent", independent, (150, 20_000, 10)),
    "big": ("AR 0.3", autoregressive, (8_000, 1_500, 30, 0.3)),
    "sparse": ("sparse, density 0.01", random_sparse, (4_000, 1_500, 30, 0.01)),
}

# The package, the data set, its response, and other columns to leave out.
REAL = {
    "boston": ("MASS", "Boston", ["medv"], ["black"]),
    "hitters": ("ISLR", "Hitters", ["Salary"], []),
    "college": ("ISLR", "College", ["Apps"], []),
    "concrete": ("modeldata", "concrete", ["compressive_strength"], []),
    "sacramento": ("modeldata", "Sacramento", ["price"], []),
    "lending": ("modeldata", "lending_club", ["int_rate"], []),
    "chemical": ("modeldata", "chem_proc_yield", ["yield"], []),
    "wages": ("AER", "CPS1988", ["wage"], []),
    "visits": ("AER", "NMES1988", ["visits"], []),
    "attrition": ("modeldata", "attrition", ["Attrition"], []),
    "churn": ("modeldata", "mlc_churn", ["churn"], []),
    "cells": ("modeldata", "cells", ["class"], ["case"]),
    "hpc": ("modeldata", "hpc_data", ["class"], []),
    "rotterdam": ("survival", "rotterdam", ["dtime", "death"], ["pid", "rtime", "recur"]),
}


def real_frame(source: str) -> tuple[pd.DataFrame, np.ndarray]:
    package, name, response, unused = REAL[source]
    frame = datasets.frame_of(package, name).drop(columns=unused).dropna()
    y, frame = frame[response], frame.drop(columns=response)
    # Numbers first, so that riata's features and the peers' are in the same order.
    numbers = frame.select_dtypes(["number", "bool"])
    frame = pd.concat([numbers, frame.drop(columns=numbers.columns)], axis=1)
    if len(response) == 2:  # ties are broken, since solvers treat them differently
        jitter = np.random.default_rng(datasets.SEED).random(len(y))
        return frame, np.column_stack([y.iloc[:, 0] + jitter, y.iloc[:, 1]])
    y = y.iloc[:, 0]
    return frame, np.asarray(y if y.dtype.kind in "if" else pd.factorize(y)[0], float)


def note_on(source: str) -> str:
    return SYNTHETIC[source][0] if source in SYNTHETIC else "::".join(REAL[source][:2])


def data(source: str, family: str = "gaussian") -> datasets.Data:
    """With columns, and a Gaussian y, of unit variance."""
    if source in SYNTHETIC:
        _, make, arguments = SYNTHETIC[source]
        X, y = datasets.standardized(*make(*arguments))
        return X, datasets.in_family(y, family)
    frame, y = real_frame(source)
    X, scaled = datasets.standardized(datasets.encoded(frame), y)
    return X, scaled if family == "gaussian" else y


def problem(
    source: str,
    shares: np.ndarray,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    form: str = "",
    weights: bool = False,
    **options: Any,
) -> tuple[Problem, str, Any]:
    """With alphas at these shares of the largest; its description; and X in the given form."""
    mixing = f"l1_ratio {l1_ratio}" if l1_ratio < 1 else ""
    notes = [note_on(source), family * (family != "gaussian"), mixing, form, "weights" * weights]
    note = ", ".join(filter(None, [*notes, *options]))
    X, y = data(source, family)
    alphas = alpha_max(X, y, l1_ratio or 1.0, family) * shares
    given = None
    if form == "float32":
        given = X.astype(np.float32)
        X = given.astype(float)
    elif form == "frame":
        given = real_frame(source)[0]
        X = datasets.encoded(given)
    if weights:
        options["sample_weight"] = np.random.default_rng(datasets.SEED).uniform(0.2, 2, len(y))
    return Problem(X, y, alphas, l1_ratio, family, options), note, given
