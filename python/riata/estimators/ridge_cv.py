"""Ridge regression with alpha chosen from one decomposition."""

from collections.abc import Sequence
from dataclasses import field
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from riata._arrays import as_values, is_lazy
from riata._dask import as_source
from riata._inputs import Data
from riata._scalars import as_choice, as_count, as_flag
from riata._solve import RidgeOptions, with_gamma
from riata._spectrum import Spectrum, make_spectrum
from riata._threads import Run, thread_count
from riata._types import Floats, Matrix, MatrixLike
from riata.estimators.base import Fitted, Penalized, parameters, point_of
from riata.estimators.cross_validated import Folded, Plotted
from riata.estimators.ridge import fit_ridge
from riata.estimators.scores import Regressor
from riata.moments import Moments, Source
from riata.selection.criteria import sample_size
from riata.selection.cross_validation import CrossValidation
from riata.selection.grid import warn_if_at_edge

if TYPE_CHECKING:
    from typing_extensions import Self

# This far beyond the spectrum, each direction is within 0.1% of fully kept or fully shrunk.
_MARGIN = 1e3
# With little noise the best alpha is lower still. GCV, which is free, looks this far for it.
_DEEPEST = 1e-10
# The share of y's variance below which the loss is rounding.
_LEAST_RESOLVED_LOSS = 1e-12


def _automatic_grid(spectrum: Spectrum, count: int) -> Floats:
    low, high = spectrum.limits()
    # A fit that can pass through every row has nothing more to gain, and GCV there is 0 / 0.
    df = spectrum.df(np.array([low / _MARGIN**2]))[0] + spectrum.model.fit_intercept
    deepest = 1.0 if df > sample_size(spectrum.source) - 0.5 else _DEEPEST
    scouts = np.geomspace(low, low * deepest, 21)
    scores = np.maximum(spectrum.gcv(scouts), _LEAST_RESOLVED_LOSS * spectrum.null_loss)
    # The largest alpha that is as good as the best, to the digits that the scores have.
    enough = scouts[np.argmax(scores <= scores.min(axis=0) * (1 + 1e-4), axis=0)].min()
    return np.geomspace(high * _MARGIN, min(low / _MARGIN, enough / 10), count)


@parameters
class RidgeCV(MultiOutputMixin, Regressor, Folded, Plotted, Penalized):
    """Ridge regression, with alpha chosen by exact leave-one-out, GCV or K-fold cross-validation.

    All alphas share one decomposition, or one for each fold. The objective, and the parameters that
    are not listed here, are those of `Ridge`. With `standardize`, leave-one-out and GCV take the
    scales from all the rows.

    Parameters
    ----------
    alphas : int or array
        A count gives a grid that spans the spectrum, and so brackets the best alpha in any units.
        Given values warn if the best is at an end.
    criterion : "loo" or "gcv"
        Used where `cv` is None. Moments and Dask collections need "gcv" or `cv`.
    cv, scoring, progress
        As in `LassoCV`. A scorer needs `cv`.
    alpha_per_target : bool

    Attributes
    ----------
    alpha_ : float or ndarray of shape (targets,)
    alphas_ : ndarray of shape (k,)
    cv_mean_ : ndarray of shape (k,) or (k, targets)
        The weighted mean of the squared errors, or minus the score. With `cv`, `cv_se_` has its
        standard error.
    best_score_ : float or ndarray of shape (targets,)
        Minus the least of `cv_mean_`.
    path_ : Path

    Examples
    --------
    >>> import numpy as np, riata
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> fit = riata.RidgeCV().fit(X, X[:, 0] + np.cos(np.arange(100)))
    >>> bool(fit.alphas_.min() < fit.alpha_ < fit.alphas_.max())
    True
    """

    alphas: int | ArrayLike = field(default=100, kw_only=False)
    criterion: str = "loo"
    gamma: Any = None
    alpha_per_target: bool = False

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Choose alpha and fit to all rows. `groups` need `cv`."""
        if self.cv is not None:
            return self._store(self._cross_validate(X, y, sample_weight, offset, groups))
        if groups is not None:
            raise ValueError("groups need folds: set cv")
        self._check_criterion(has_rows=not is_lazy(X))
        return self._store(self._without_folds(as_source(X, y, sample_weight, offset)))

    def fit_moments(self, moments: Moments | Sequence[Moments]) -> "Self":
        """By GCV from one `Moments`, or by cross-validation from a list with one for each fold."""
        if not isinstance(moments, Moments):
            return self._store(self._on_moments(moments))
        self._check_criterion(has_rows=False)
        if moments.n_rows == 0:
            raise ValueError(
                "fit_moments needs Moments that have seen a row with a positive weight"
            )
        return self._store(self._without_folds(moments))

    def _check_criterion(self, has_rows: bool) -> None:
        if as_choice(self.criterion, "criterion", ("loo", "gcv")) == "loo" and not has_rows:
            raise ValueError("Leave-one-out needs the rows themselves: use criterion='gcv' or cv")
        if self.scoring not in (None, "neg_mean_squared_error"):
            raise ValueError("Leave-one-out and GCV use the squared error: set cv to use scoring")

    def _prepare(self, source: Source) -> tuple[Spectrum, Matrix | None, Floats]:
        model, gamma = with_gamma(self._model_options(source), self.gamma, source.schema)
        spectrum = make_spectrum(source, model, gamma, Run(thread_count(self.n_jobs, source.work)))
        if isinstance(self.alphas, Integral):
            return (
                spectrum,
                gamma,
                _automatic_grid(spectrum, as_count(self.alphas, "alphas, as a count,")),
            )
        alphas = as_values(self.alphas, "alphas")
        if not np.all(np.isfinite(alphas) & (alphas >= 0)):
            raise ValueError("alphas must be finite and not negative")
        return spectrum, gamma, alphas

    def _without_folds(self, source: Source) -> Fitted:
        if source.n_rows == 1:
            raise ValueError("Choosing alpha needs two rows, but there is 1 sample")
        spectrum, gamma, alphas = self._prepare(source)
        by_rows = self.criterion == "loo" and isinstance(source, Data)
        errors = (
            spectrum.leave_one_out(source, alphas)
            if by_rows and isinstance(source, Data)
            else spectrum.gcv(alphas)
        )
        return self._choose(spectrum, gamma, alphas, errors, source)

    def _validate(self, cv: CrossValidation) -> Fitted:
        spectrum, gamma, alphas = self._prepare(cv.whole)
        if self.alpha_per_target and self.scoring is not None:
            raise ValueError("alpha_per_target needs the default scoring, which is by target")
        errors = cv.evaluate(
            lambda _, source, run: [
                make_spectrum(source, spectrum.model, gamma, run).path(alphas, certified=False)
            ]
        ).error[:, 0]
        mean, standard_error = cv.mean_and_standard_error(
            errors if self.alpha_per_target else errors.mean(axis=2, keepdims=True)
        )
        fitted = self._choose(spectrum, gamma, alphas, mean, cv.data or cv.whole)
        return {**fitted, "cv_se_": standard_error.reshape(fitted["cv_mean_"].shape)}

    def _choose(
        self,
        spectrum: Spectrum,
        gamma: Matrix | None,
        alphas: Floats,
        errors: Floats,
        source: Source,
    ) -> Fitted:
        """`errors` is alphas x targets."""
        each = as_flag(self.alpha_per_target, "alpha_per_target") and errors.shape[1] > 1
        errors = errors if each else errors.mean(axis=1)
        best = errors.argmin(axis=0)
        if not isinstance(self.alphas, Integral):
            for index in set(np.ravel(best)):
                warn_if_at_edge(alphas, index, is_null=False)
        path, chosen = spectrum.path(alphas), np.atleast_1d(alphas[best])
        if not each and spectrum.has_all_digits(chosen):
            fitted = point_of(path, best)
            fitted["effective_df_"], fitted["alpha_"] = fitted["df_"], float(chosen[0])
            fitted["df_"] = np.count_nonzero(fitted["model_"].coef != spectrum.prior, axis=-1)
        else:
            fitted = fit_ridge(source, RidgeOptions(spectrum.model, spectrum.run, chosen, gamma))
        return {
            **fitted,
            "alphas_": alphas,
            "cv_mean_": errors,
            "best_score_": -errors.min(axis=0),
            "path_": path,
        }
