"""Least squares on the best few columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from riata import _core
from riata._dask import as_source
from riata._inputs import ModelOptions
from riata._scalars import as_choice, as_count, as_flag, as_size
from riata._solve import PathOptions, RidgeOptions, solve_ridge, warn_not_converged
from riata._threads import Run, thread_count
from riata._types import Floats, MatrixLike
from riata.estimators.base import Fitted, one_target, parameters, point_of
from riata.estimators.cross_validated import Folded, Plotted
from riata.estimators.scores import Regressor
from riata.moments import Moments, Source
from riata.path import Path
from riata.selection.criteria import CRITERIA, sample_size
from riata.selection.criterion_search import Scorer
from riata.selection.cross_validation import CrossValidation

if TYPE_CHECKING:
    from typing_extensions import Self

# How many sizes the forward method tries first. It doubles them while the best is near the end.
_FIRST_FORWARD_SIZES = 20


@dataclass(frozen=True)
class SubsetOptions:
    most_columns: int
    forced: list[int]
    exact: bool
    time_limit: float | None
    fit_intercept: bool
    run: Run


def _refit(source: Source, columns: list[int], options: SubsetOptions) -> Path:
    """Least squares on these columns, as a point of a path over all the features."""
    used = np.array(columns or [0], np.intp)
    limit = None if columns else np.zeros(1)
    model = ModelOptions(lower=limit, upper=limit, fit_intercept=options.fit_intercept)
    solutions = solve_ridge(
        source.select(used), RidgeOptions(model, options.run, effective_df=False)
    )[0]._solutions
    return Path({**solutions, "columns": used[solutions["columns"]]}, source.schema, True)


@dataclass(frozen=True)
class _Found:
    subsets: list[list[int]]
    mean_squares: Floats
    optimal: bool

    @classmethod
    def of(cls, source: Source, options: SubsetOptions) -> "_Found":
        return cls(*_core.best_subsets(source.native, options))

    @property
    def sizes(self) -> Floats:
        return np.array([len(subset) for subset in self.subsets], np.float64)

    def path(self, source: Source, options: SubsetOptions, count: int | None = None) -> Path:
        """With `count` points, the last repeated if the columns' rank ended the search early."""
        subsets = (self.subsets + self.subsets[-1:] * (count or 0))[:count]
        return reduce(Path._followed_by, [_refit(source, subset, options) for subset in subsets])


@parameters
class BestSubset(Regressor, Folded, Plotted):
    """Least squares on the subset of columns that fits best.

    Give at most one of `n_nonzero`, `alpha` and `criterion`. With none, BIC chooses the size, or
    EBIC where there are more than half as many columns as rows.

    Parameters
    ----------
    n_nonzero : int, optional
        The size, with the forced columns. Fewer are used if no more are independent.
    alpha : float, optional
        Minimize `RSS / n + alpha * size`.
    criterion : "bic", "aic", "aicc", "ebic" or "cv", optional
    method : "exact" or "forward"
        Branch and bound, for up to 60 columns (500 with `time_limit` or for very small subsets); or
        forward selection with swaps, for any number.
    max_nonzero : int, optional
        The largest size to consider.
    forced : list of int or str, optional
        Columns that are always in.
    time_limit : float, optional
        Seconds for each exact search. After that the best so far is returned, with a warning.
    cv, scoring, progress
        As in `LassoCV`, for `criterion="cv"`. The search is repeated in each fold.

    Attributes
    ----------
    support_ : ndarray of bool, of shape (p,)
    optimal_ : bool
        True only if an exact search ran to its end.
    sizes_, mse_path_ : ndarray of shape (k,)
        Each size that was searched, and the training error of its best subset.
    subsets_ : list of lists of int

    Examples
    --------
    >>> import riata
    >>> riata.BestSubset(1).fit([[0, 1], [1, 0], [2, 2], [3, 1]], [0, 2, 4, 6]).support_
    array([ True, False])
    """

    n_nonzero: int | None = field(default=None, kw_only=False)
    alpha: float | None = None
    criterion: str | None = None
    method: str = "exact"
    max_nonzero: int | None = None
    forced: Sequence[int | str] | None = None
    time_limit: float | None = None
    fit_intercept: bool = True

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Fit to an array, a sparse matrix, a frame or a Dask collection."""
        if self.criterion == "cv":
            return self._store(self._cross_validate(X, y, sample_weight, offset, groups))
        return self._store(self._search(as_source(X, y, sample_weight, offset), None))

    def fit_moments(self, moments: Moments | Sequence[Moments]) -> "Self":
        """Fit to `Moments`, or with `criterion="cv"` to a list with one for each fold."""
        if self.criterion == "cv" or not isinstance(moments, Moments):
            return self._store(self._on_moments(moments))  # type: ignore[arg-type]
        return self._store(self._search(moments, None))

    def _validate(self, cv: CrossValidation) -> Fitted:
        as_choice(self.criterion, "criterion, for a list of folds,", ("cv",))
        return self._search(cv.whole, cv)

    def _options(self, source: Source) -> SubsetOptions:
        if sum(choice is not None for choice in (self.n_nonzero, self.alpha, self.criterion)) > 1:
            raise ValueError("Give only one of n_nonzero, alpha and criterion")
        given = [] if self.forced is None else self.forced
        chosen = [given] if isinstance(given, str) else list(given)
        names = {name: 1.0 for name in chosen if isinstance(name, str)}
        forced = {
            as_count(column, "each of forced", least=0)
            for column in chosen
            if not isinstance(column, str)
        }
        if names:
            forced.update(
                np.flatnonzero(source.schema._from_mapping(names, "forced", 0.0)).tolist()
            )
        if self.n_nonzero is not None:
            most = as_count(self.n_nonzero, "n_nonzero", least=0)
        elif self.max_nonzero is not None:
            most = min(as_count(self.max_nonzero, "max_nonzero", least=0), source.n_features)
        else:
            most = max(len(forced), min(source.n_features, int(sample_size(source)) - 1))
        return SubsetOptions(
            most,
            sorted(forced),
            as_choice(self.method, "method", ("exact", "forward")) == "exact",
            None
            if self.time_limit is None
            else as_size(self.time_limit, "time_limit", positive=True),
            as_flag(self.fit_intercept, "fit_intercept"),
            Run(thread_count(self.n_jobs, source.work)),
        )

    def _curve(
        self, source: Source, cv: CrossValidation | None, found: _Found, options: SubsetOptions
    ) -> tuple[Floats, Fitted]:
        """What the size minimizes, and the attributes that show it."""
        if self.n_nonzero is not None:
            return -found.sizes, {}
        if self.alpha is not None:
            values = found.mean_squares + as_size(self.alpha, "alpha") * found.sizes
            return values, {"criterion_": values}
        if cv is None:
            default = "ebic" if 2 * source.n_features > sample_size(source) else "bic"
            name = as_choice(self.criterion or default, "criterion", (*CRITERIA, "cv"))
            plain = PathOptions(ModelOptions(fit_intercept=options.fit_intercept), options.run)
            null = float(_refit(source, [], options)._solutions["null_deviance"][0, 0])
            # Nothing shrinks these fits, so only EBIC charges enough for the search among columns.
            values, _ = Scorer(source, plain, name, None).values(
                found.mean_squares / (null or 1.0), null, found.sizes, pilot="ebic"
            )
            return values, {"criterion_": values, "criterion_name_": name}

        def fit_fold(_: int, rows: Source, run: Run) -> list[Path]:
            own = replace(options, run=run)
            return [_Found.of(rows, own).path(rows, own, len(found.subsets))]

        mean, standard_error = cv.mean_and_standard_error(cv.evaluate(fit_fold).error[:, 0, :, 0])
        return mean, {"cv_mean_": mean, "cv_se_": standard_error}

    def _search(self, source: Source, cv: CrossValidation | None) -> Fitted:
        source = one_target(source, type(self).__name__)
        options = self._options(source)
        limit = options.most_columns
        if not options.exact and self.n_nonzero is None:
            options = replace(
                options, most_columns=min(limit, len(options.forced) + _FIRST_FORWARD_SIZES)
            )
        while True:
            found = _Found.of(source, options)
            values, shown = self._curve(source, cv, found, options)
            best = int(np.argmin(values))
            if (
                options.most_columns == limit
                or found.sizes[-1] < options.most_columns
                or best < 0.75 * len(values)
            ):
                break
            options = replace(options, most_columns=min(limit, 2 * options.most_columns))
        if options.exact and not found.optimal:
            warn_not_converged(
                f"The search reached its time_limit of {self.time_limit} s, so the subset may not "
                "be the best"
            )
        return {
            **point_of(_refit(source, found.subsets[best], options), 0),
            **shown,
            "support_": np.isin(np.arange(source.n_features), found.subsets[best]),
            "optimal_": found.optimal,
            "sizes_": found.sizes.astype(np.intp),
            "subsets_": found.subsets,
            "mse_path_": found.mean_squares,
        }
