from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from riata._inputs import Data, ModelOptions
from riata._solve import PathOptions, RidgeOptions
from riata._threads import Run
from riata._types import Floats, Matrix
from riata.estimators.best_subset import SubsetOptions
from riata.families import Family
from riata.inverse.problem import TikhonovOptions
from riata.model import Output

available_variants: list[str]
instruction_set: str
extension_file: str
FORMAT_VERSION: int
MOST_MOMENT_COLUMNS: int

class NoOptimum(ValueError): ...

class Solutions(TypedDict):
    # The coefficients as the rows of a CSR matrix, by alpha and then by target.
    starts: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Floats
    # Each of these is alphas x targets.
    alpha: Floats
    intercept: Floats
    df: NDArray[np.intp]
    deviance_explained: Floats
    null_deviance: Floats
    certificate: Floats
    duality_gap: Floats
    iterations: NDArray[np.intp]
    converged: NDArray[np.bool_]

# The effective df, the noise variance, the intercept's variance and the flattened covariance.
RidgeExtras: TypeAlias = tuple[float, float, float, Floats]

class Moments:
    columns: int
    targets: int
    rows: float
    weight: float
    mean: Floats
    mean_tail: Floats
    covariance: Floats
    y_variance: Floats
    def __init__(
        self,
        columns: int,
        targets: int,
        rows: float,
        weight: float,
        mean: Floats,
        mean_tail: Floats,
        covariance: Floats,
        y_variance: Floats,
        /,
    ) -> None: ...

class Parts:
    def __init__(
        self,
        features: int,
        outputs: Sequence[Output],
        link: str,
        columns: Sequence[tuple[str, list[str], bool]],
        classes: list[str],
        class_type: str,
        /,
    ) -> None: ...
    def check(self) -> None: ...
    def checksum(self) -> str: ...

class Scorer:
    def __init__(self, parts: Parts, hooks: object, /) -> None: ...
    def linear(self, x: Matrix, threads: int, /) -> Floats | None: ...
    def predict_one(self, row: object, /) -> Any: ...

def fit_path(source: Data | Moments, options: PathOptions, /) -> Solutions: ...
def fit_ridge(
    source: Data | Moments, options: RidgeOptions, /
) -> tuple[Solutions, list[RidgeExtras]]: ...
def tikhonov(a: Matrix, b: Floats, options: TikhonovOptions, /) -> Solutions: ...
def best_subsets(
    source: Data | Moments, options: SubsetOptions, /
) -> tuple[list[list[int]], Floats, bool]: ...
def check_data(data: Data, /) -> None: ...
def check_model(model: ModelOptions, columns: int, /) -> None: ...
def column_spreads(data: Data, run: Run, /) -> tuple[Floats, Floats]: ...
def row_products(data: Data, centre: bool, scale: Floats, run: Run, /) -> Floats: ...
def loss_gradient(data: Data, fit_intercept: bool, coef: Floats, run: Run, /) -> Floats: ...
def leave_one_out_errors(
    data: Data,
    fit_intercept: bool,
    basis: Floats,
    filters: Floats,
    projections: Floats,
    run: Run,
    /,
) -> Floats: ...
def deviances(family: Family, y: Floats, weights: Floats | None, linear: Floats, /) -> Floats: ...
def curvatures(family: Family, y: Floats, weights: Floats | None, linear: Floats, /) -> Floats: ...
def moments_of(data: Data, run: Run, /) -> Moments: ...
def moments_by_group(
    data: Data, groups: NDArray[np.int32], count: int, run: Run, /
) -> list[Moments]: ...
def merge_moments(parts: Sequence[Moments], /) -> Moments: ...
def fit_variances(moments: Moments, used: NDArray[np.intp], coef: Floats, /) -> Floats: ...
def apply_link(link: str, linear: Floats, outputs: int, /) -> Floats: ...
