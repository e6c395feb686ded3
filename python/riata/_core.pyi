from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from riata._inputs import Data
from riata._types import Floats
from riata.path import PathOptions

available_variants: list[str]
instruction_set: str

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
    certificate: Floats
    duality_gap: Floats
    iterations: NDArray[np.intp]
    converged: NDArray[np.bool_]

def fit_path(data: Data, options: PathOptions) -> Solutions: ...
