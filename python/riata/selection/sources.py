"""What a search over many fits asks of its data, whether that is rows or moments."""

import numpy as np

from riata import _core
from riata._inputs import ModelOptions
from riata._threads import Run
from riata._types import Floats
from riata.moments import Moments, Source, moments_of

# A search takes ten fits or more, which repays moments of this many features.
_MOST_REDUCED_FEATURES = 2000


def column_spread(source: Source, run: Run) -> Floats:
    if isinstance(source, Moments):
        return source.x_spread
    return np.sqrt(_core.column_spreads(source, run)[1])


def reduced(source: Source, run: Run) -> Source:
    """The source in the form that is quickest to fit many times."""
    is_tall = source.n_features <= min(source.n_rows, _MOST_REDUCED_FEATURES)
    return moments_of(source, run) if is_tall else source


def penalty_units(source: Source, model: ModelOptions, run: Run) -> tuple[Floats, Floats]:
    """Each coefficient's penalty factor, and the unit that it is penalized in."""
    ones = np.ones(source.n_features)
    factors = ones if model.penalty_factor is None else model.penalty_factor
    return factors, column_spread(source, run) if model.standardize else ones
