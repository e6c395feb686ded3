"""The rescaled lasso, whose lambda reads as a share of R²."""

from collections.abc import Sequence
from dataclasses import field
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays import as_values
from riata._dask import as_source
from riata._scalars import as_choice, as_count, as_size
from riata._schema import PerColumn
from riata._threads import Run, thread_count
from riata._types import Floats, MatrixLike
from riata.estimators.base import Fitted, one_target, parameters, point_of
from riata.estimators.criterion import simplicity_of
from riata.estimators.cross_validated import Folded, Plotted
from riata.estimators.rescaled_problem import RescaledProblem
from riata.estimators.scores import Regressor
from riata.moments import Moments, Source
from riata.path import Path
from riata.selection.criteria import CRITERIA
from riata.selection.criterion_search import Scorer
from riata.selection.cross_validation import CrossValidation
from riata.selection.grid import warn_if_at_edge

if TYPE_CHECKING:
    from typing_extensions import Self


@parameters
class RescaledLasso(Regressor, Folded, Plotted):
    """A lasso whose penalty is in the units of R², so that lambda trades accuracy for simplicity.

    With z-scored columns, hypothesized coefficients m and a first-stage estimate b, it minimizes::

        RSS(coef) / RSS(m) + 2 * alpha * sum(abs(coef - m) / q)

    Results are in the original units.

    Parameters
    ----------
    alpha : float, "cv", "bic", "aic", "aicc" or "ebic"
        Lambda, or how to choose it. A criterion counts relative simplicity as its df.
    scaling : "adaptive", "lasso" or float
        q is abs(b - m); or its mean; or its mean over the columns whose correlation with this one
        is at least the given threshold in size.
    norm : 1 or 2
        2 minimizes `(1 - alpha) * RSS(coef) / RSS(m) + alpha * sum(((coef - m) / q)**2)`.
    prior_mean : array of shape (p,) or dict, optional
    first_stage : array of shape (p,) or dict, optional
        In place of least squares, which must otherwise be unique.
    alphas : int or array
        The lambdas of `path_`, from which one is chosen.
    cv, scoring, progress
        As in `LassoCV`, for `alpha="cv"`.

    Attributes
    ----------
    alpha_ : float
    r2_contributions_ : ndarray of shape (p,)
        The diagonal of `r2_matrix_`. It sums to the R² of least squares over the hypothesis.
    r2_matrix_ : ndarray of shape (p, p)
    entry_alphas_ : ndarray of shape (p,)
        The lambda at which each coefficient first leaves its hypothesized value.
    effective_df_ : float
        Relative simplicity: `sum(abs(coef - m)) / mean(abs(b - m))`, on z-scored columns.
    path_ : Path

    Examples
    --------
    >>> import riata
    >>> fit = riata.RescaledLasso(0.25).fit([[0], [1], [2], [3]], [0, 2, 4, 6])
    >>> fit.coef_.round(6), fit.r2_contributions_.round(6)
    (array([1.5]), array([1.]))
    """

    alpha: float | str = field(default=0.01, kw_only=False)
    scaling: str | float = "adaptive"
    norm: int = 1
    prior_mean: PerColumn = None
    first_stage: PerColumn = None
    alphas: int | ArrayLike = 100

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Fit to an array, a sparse matrix, a frame or a Dask collection."""
        if self.alpha == "cv":
            return self._store(self._cross_validate(X, y, sample_weight, offset, groups))
        return self._store(self._without_folds(as_source(X, y, sample_weight, offset)))

    def fit_moments(self, moments: Moments | Sequence[Moments]) -> "Self":
        """Fit to `Moments`, or with `alpha="cv"` to a list with one for each fold."""
        if self.alpha == "cv" or not isinstance(moments, Moments):
            return self._store(self._on_moments(moments))  # type: ignore[arg-type]
        return self._store(self._without_folds(moments))

    @property
    def entry_alphas_(self) -> Floats:
        """Found on first use, because that takes some tens of paths."""
        self._model  # noqa: B018 - raises if it is not fitted
        state = vars(self)
        if "entries_" not in state:
            state["entries_"] = state["problem_"].entry_points(state["path_"])
        entries: Floats = state["entries_"]
        return entries

    def _problem(self, source: Source, run: Run) -> RescaledProblem:
        return RescaledProblem(
            source,
            run,
            scaling=self.scaling,
            norm=self.norm,
            prior_mean=self.prior_mean,
            first_stage=self.first_stage,
        )

    def _prepare(self, source: Source) -> tuple[RescaledProblem, Path]:
        source = one_target(source, type(self).__name__)
        problem = self._problem(source, Run(thread_count(self.n_jobs, source.work)))
        if isinstance(self.alphas, Integral):
            return problem, problem.path(
                problem.grid(as_count(self.alphas, "alphas, as a count,", least=2))
            )
        return problem, problem.path(np.sort(as_values(self.alphas, "alphas"))[::-1].copy())

    def _without_folds(self, source: Source) -> Fitted:
        problem, path = self._prepare(source)
        if not isinstance(self.alpha, str):
            return self._attributes(problem, path, as_size(self.alpha, "alpha"))
        score = Scorer(
            problem.moments,
            problem.options,
            as_choice(self.alpha, "alpha", ("cv", *CRITERIA)),
            None,
        )
        found = score(path, simplicity_of(problem.estimate, problem.prior, problem.spread)(path))
        return {**self._chosen(problem, path, found.best), "criterion_": found.values}

    def _validate(self, cv: CrossValidation) -> Fitted:
        as_choice(self.alpha, "alpha, for a list of folds,", ("cv",))
        problem, path = self._prepare(cv.whole)
        errors = cv.evaluate(lambda _, source, run: [self._problem(source, run).path(path.alphas)])
        mean, standard_error = cv.mean_and_standard_error(errors.error[:, 0, :, 0])
        return {
            **self._chosen(problem, path, int(np.argmin(mean))),
            "cv_mean_": mean,
            "cv_se_": standard_error,
        }

    def _chosen(self, problem: RescaledProblem, path: Path, best: int) -> Fitted:
        if not isinstance(self.alphas, Integral):
            warn_if_at_edge(path.alphas, best, is_null=path.df[best] == 0)
        return self._attributes(problem, path, float(path.alphas[best]))

    def _attributes(self, problem: RescaledProblem, path: Path, alpha: float) -> Fitted:
        point = problem.path(np.array([alpha]))
        matrix = np.outer(problem.pull, problem.distance) / problem.unit
        return {
            **point_of(point, 0),
            "alpha_": alpha,
            "alphas_": path.alphas,
            "path_": path,
            "first_stage_": problem.estimate,
            "r2_matrix_": matrix,
            "r2_contributions_": matrix.diagonal().copy(),
            "effective_df_": float(
                simplicity_of(problem.estimate, problem.prior, problem.spread)(point)[0]
            ),
            "problem_": problem,
        }

    def _table(self) -> dict[str, Floats]:
        return {**super()._table(), "share of R²": np.append(0, vars(self)["r2_contributions_"])}
