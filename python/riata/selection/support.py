"""Fits on the support of each point of a path: the relaxed fit, and the elastic net's df."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riata import _core
from riata._inputs import Data, ModelOptions
from riata._solve import PathOptions, RidgeOptions, solve_path, solve_ridge
from riata._types import Floats
from riata.moments import Moments, Source, moments_of
from riata.path import Path
from riata.selection.scoring import mean_deviance
from riata.selection.sources import penalty_units

# Above this many features in all the supports together, their moments are not worth forming.
_MOST_SHARED_FEATURES = 2000


class Supports:
    """The path's features, and a source that has only those."""

    def __init__(self, source: Source, path: Path, options: PathOptions) -> None:
        self.used, self.coef = path._compact()
        prior = options.model.prior_mean
        if prior is not None:
            # A coefficient may have moved from its prior mean to exactly zero.
            self.used = np.union1d(self.used, np.flatnonzero(prior))
            self.coef = path._dense(0, len(path))[:, :, self.used]
        self.model = options.model.select(self.used)
        self.source = source.select(self.used) if len(self.used) else source
        is_worth = (
            0 < len(self.used) <= min(_MOST_SHARED_FEATURES, 2 * source.n_rows) and len(path) > 1
        )
        if options.family.name == "gaussian" and is_worth:
            self.source = moments_of(self.source, options.run)

    def __iter__(
        self,
    ) -> Iterator[tuple[int, NDArray[np.intp], Callable[[], Source], ModelOptions]]:
        """For each point that has one: its index, support, source and options."""
        model = self.model
        prior = np.zeros(len(self.used)) if model.prior_mean is None else model.prior_mean
        for index, coef in enumerate(self.coef):
            moved = (coef != prior).any(axis=0)
            if not moved.any():
                continue
            kept = np.flatnonzero(moved | (prior != 0))
            own = model
            if prior.any():
                lower, upper = (
                    np.where(moved, limit if bound is None else bound, prior)
                    for bound, limit in ((model.lower, -np.inf), (model.upper, np.inf))
                )
                own = replace(model, lower=lower, upper=upper)
            yield index, kept, partial(self.source.select, kept), own.select(kept)


def unpenalized(source: Source, path: Path, options: PathOptions) -> Path:
    """Each point refitted on its support with no penalty, where that has a finite optimum."""
    supports = Supports(source, path, options)
    coef, intercept = supports.coef.copy(), path._solutions["intercept"].copy()
    known: dict[bytes, Path | None] = {}
    for index, kept, select, model in supports:
        key = kept.tobytes() + (b"" if model.lower is None else model.lower.tobytes())
        if key not in known:
            try:
                known[key] = solve_path(
                    select(), replace(options, model=model, alphas=np.zeros(1), warm_start=None)
                )
            except _core.NoOptimum:
                known[key] = None
                if len(path) == 1:
                    warnings.warn(
                        "relax has no effect, because the chosen columns have no finite optimum "
                        "without a penalty.",
                        UserWarning,
                        stacklevel=2,
                    )
        if (refit := known[key]) is not None:
            coef[index][:, kept], intercept[index] = (
                refit._dense(0, 1)[0],
                refit._solutions["intercept"][0],
            )
    return path._with_coef(supports.used, coef, intercept)


def blend(path: Path, refitted: Path, share: float) -> Path:
    """`share` of the way from the penalized fit to the refitted one."""
    if share == 0:
        return path
    mixed = (1 - share) * path.sparse_coef + share * refitted.sparse_coef
    first, second = path._solutions["intercept"], refitted._solutions["intercept"]
    intercept = (1 - share) * first + share * second
    return path._with(
        starts=mixed.indptr.astype(np.intp),
        columns=mixed.indices.astype(np.intp),
        values=mixed.data,
        intercept=intercept,
    )


def with_deviance(path: Path, source: Source) -> Path:
    """The path with `deviance_explained` measured anew, after its coefficients were changed."""
    if isinstance(source, Moments):
        deviance = source.mean_squared_error(*path._compact(), path._solutions["intercept"])
    else:
        deviance = mean_deviance(path, source, source.weights)
    null = path._solutions["null_deviance"]
    return path._with(deviance_explained=(null - deviance) / np.where(null > 0, null, 1))


def ridge_df(source: Source, path: Path, options: PathOptions) -> Floats:
    """The trace of the hat matrix of the ridge part of the penalty, on each support."""
    df = np.zeros(len(path))
    supports = Supports(source, path, options)
    for index, _, select, model in supports:
        ridge = path.alphas[index] * (1 - options.l1_ratio)
        support = select()
        # `standardize` is by the data's own weights, so it goes into the factors here.
        factors, units = penalty_units(support, model, options.run)
        free = ModelOptions(factors * units**2, fit_intercept=model.fit_intercept)
        fit = RidgeOptions(free, options.run, np.array([ridge * source.total_weight]))
        for part in _weighted_by_curvature(support, source, path, index):
            df[index] += solve_ridge(part, fit)[1][0][0]
    return df


def _weighted_by_curvature(support: Source, source: Source, path: Path, index: int) -> list[Source]:
    """For each output, the least-squares problem whose Gram matrix is the loss's Hessian."""
    if path._family.name == "gaussian" or not (
        isinstance(source, Data) and isinstance(support, Data)
    ):
        return [support]
    linear = path.model(index).decision_function(source.x, source.offset).reshape(len(source.y), -1)
    curvatures = _core.curvatures(path._family, source.y, source.sample_weight, linear).reshape(
        -1, len(linear)
    )
    zeros = np.zeros((len(linear), 1))
    return [
        replace(support, y=zeros, offset=None, sample_weight=weights * source.total_weight)
        for weights in curvatures
        if weights.any()
    ]
