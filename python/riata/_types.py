"""Type aliases. Importing them loads NumPy and nothing else."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
# What users pass as X: an array, a list, a SciPy sparse matrix or a data frame.
MatrixLike: TypeAlias = Any
# What the extension reads: a 2-D array, or a CSR or CSC matrix, of float32 or float64.
Matrix: TypeAlias = Any
