"""The path workloads and their speed targets."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import datasets
from .datasets import autoregressive, equicorrelated, independent, random_sparse
from .locations import BUILD
from .problem import Problem, alpha_max

N_ALPHAS = 100


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    make_data: Callable[..., datasets.Data]
    arguments: tuple[float, ...]
    alpha_ratio: float
    target: float | None = None  # None: the general target, which depends on the cost of XᵀX
    l1_ratio: float = 1.0
    family: str = "gaussian"

    @property
    def folder(self) -> Path:
        """Holds the data and their calibration; a changed recipe gets a new folder."""
        source = inspect.getsource(self.make_data) + inspect.getsource(datasets.in_family)
        recipe = repr((source, self.arguments, self.alpha_ratio, self.l1_ratio, datasets.SEED))
        return BUILD / "data" / f"{self.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"

    def problem(self) -> Problem:
        if not (self.folder / "problem.json").exists():
            X, y = datasets.standardized(*self.make_data(*self.arguments))
            y = datasets.in_family(y, self.family)
            largest = alpha_max(X, y, self.l1_ratio, self.family)
            alphas = largest * np.geomspace(1, self.alpha_ratio, N_ALPHAS)
            Problem(X, y, alphas, self.l1_ratio, self.family).save(self.folder)
        return Problem.load(self.folder)


# fmt: off
WORKLOADS = {workload.name: workload for workload in (
    Workload("tall", "equicorrelated 0.5", equicorrelated, (100_000, 200, 20, 0.5), 1e-4, 1.3),
    Workload("correlated", "AR 0.9", autoregressive, (5_000, 1_000, 50, 0.9), 1e-3, 3),
    Workload("wide", "equicorrelated 0.5", equicorrelated, (200, 20_000, 20, 0.5), 1e-2, 8),
    Workload("wide-enet", "AR 0.6", autoregressive, (500, 20_000, 40, 0.6), 1e-2, 4, l1_ratio=0.5),
    Workload("meats", "meats spectra", datasets.meats, (), 1e-4, 10),
    Workload("ames", "Ames, one-hot", datasets.ames, (), 1e-3, 10),
    Workload("nci60", "NCI60 genes", datasets.nci60, (), 1e-2, 4),
    Workload("sparse", "sparse, density 0.001", random_sparse,
             (10_000, 50_000, 200, 1e-3), 5e-2, 2),
    Workload("flights", "flights, sparse one-hot", datasets.flights, (), 1e-2, 2),

    Workload("tiny", "independent", independent, (50, 10, 3), 1e-3),
    Workload("square", "AR 0.5", autoregressive, (1_000, 1_000, 50, 0.5), 1e-2),
    Workload("tall-independent", "independent", independent, (50_000, 500, 50), 1e-3),
    Workload("wide-independent", "independent", independent, (300, 10_000, 30), 1e-2),
    Workload("enet", "equicorrelated 0.3", equicorrelated,
             (2_000, 500, 50, 0.3), 1e-3, l1_ratio=0.2),
    Workload("tall-sparse", "sparse, density 0.005", random_sparse,
             (100_000, 2_000, 100, 5e-3), 1e-2),
    Workload("diamonds", "diamonds, one-hot", datasets.diamonds, (), 1e-3),
    Workload("chicago", "Chicago ridership", datasets.chicago, (), 1e-4),
    Workload("permeability", "permeability fingerprints", datasets.permeability, (), 1e-2),
    Workload("caravan", "Caravan insurance", datasets.caravan, (), 1e-3),
)}

GLM_WORKLOADS = {workload.name: workload for workload in (
    Workload("logistic-tall", "logistic, equicorrelated 0.5", equicorrelated,
             (20_000, 200, 20, 0.5), 1e-3, 3, family="binomial"),
    Workload("logistic-wide", "logistic, equicorrelated 0.5", equicorrelated,
             (200, 20_000, 20, 0.5), 1e-2, 3, family="binomial"),
    Workload("poisson", "Poisson, AR 0.7", autoregressive,
             (10_000, 300, 30, 0.7), 1e-3, 3, family="poisson"),
    Workload("cox", "Cox, AR 0.5", autoregressive, (1_000, 2_000, 20, 0.5), 1e-1, 2, family="cox"),
    Workload("logistic-sparse", "logistic, sparse, density 0.002", random_sparse,
             (10_000, 10_000, 100, 2e-3), 1e-1, 2, family="binomial"),
    Workload("multinomial", "multinomial, 4 classes, AR 0.5", autoregressive,
             (3_000, 100, 20, 0.5), 1e-2, 2, family="multinomial"),
)}
# fmt: on
