"""What the cross-validated estimators share."""

from collections.abc import Callable, Sequence
from contextlib import closing
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import get_scorer

from riata import _core
from riata._arrays import as_values, is_lazy
from riata._dask import fold_moments
from riata._inputs import Data, make_data
from riata._scalars import as_choice, as_flag, as_share
from riata._solve import solve_path
from riata._threads import Run, thread_count
from riata._types import MatrixLike
from riata.estimators.base import Bounded, Fitted, LinearEstimator, parameters, point_of
from riata.families import GAUSSIAN, Family
from riata.moments import Moments
from riata.selection.cross_validation import CrossValidation
from riata.selection.folds import DEFAULT_FOLDS, fold_count, make_folds
from riata.selection.parallel import Progress
from riata.selection.search import PathSolver, search_paths

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Self

_RELAXATIONS = (0.0, 0.25, 0.5, 0.75, 1.0)
# Starting threads from Python costs about a millisecond, which less work than this does not repay.
_WORK_PER_THREADED_WORK = 10


@parameters
class Folded(LinearEstimator):
    cv: Any = None
    scoring: str | Callable[..., float] | None = None
    progress: bool | None = None

    def _validate(self, cv: CrossValidation) -> Fitted:
        raise NotImplementedError

    def _progress(self) -> "closing[Progress]":
        get_scorer(self.scoring)  # A wrong name should fail before the work, not after it.
        return closing(
            Progress(None if self.progress is None else as_flag(self.progress, "progress"))
        )

    def _on_rows(
        self,
        data: Data,
        groups: ArrayLike | None,
        validate: Callable[[CrossValidation], Fitted],
        labels: NDArray[Any] | None = None,
        gaussian: bool = True,
    ) -> Fitted:
        _core.check_data(data)
        run = Run(thread_count(self.n_jobs, data.work / _WORK_PER_THREADED_WORK))
        folds = make_folds(data, self.cv, groups, labels)
        with self._progress() as progress:
            return validate(
                CrossValidation.of_rows(data, folds, self.scoring, run, progress, gaussian=gaussian)
            )

    def _on_moments(self, parts: Sequence[Moments]) -> Fitted:
        if isinstance(parts, Moments) or not all(isinstance(part, Moments) for part in parts):
            raise ValueError("Cross-validation needs a list of Moments, one for each fold")
        run = Run(thread_count(self.n_jobs, max((part.work for part in parts), default=0)))
        with self._progress() as progress:
            return self._validate(CrossValidation.of_moments(parts, self.scoring, run, progress))

    def _cross_validate(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Fitted:
        if not is_lazy(X):
            return self._on_rows(make_data(X, y, sample_weight, offset), groups, self._validate)
        is_plain = self.cv is None or isinstance(self.cv, Integral)
        if (
            groups is not None
            or not is_plain
            or self.scoring is not None
            or vars(self).get("keep_predictions")
        ):
            raise ValueError(
                "On a Dask collection cv must be a number of folds, and groups, scoring and "
                "keep_predictions are not available. For folds of your own, pass their "
                "Moments to fit_moments."
            )
        return self._on_moments(
            fold_moments(X, y, sample_weight, offset, fold_count(self.cv) or DEFAULT_FOLDS)
        )


class Plotted(LinearEstimator):
    def plot(self, kind: str = "selection", *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the curve that the choice was made from, or with `kind="path"` the coefficients.

        Other options go to `Path.plot`. This needs the `plot` extra.
        """
        from riata import plot

        self._model  # noqa: B018 - raises if it is not fitted
        if as_choice(kind, "kind", ("selection", "path")) == "path":
            return plot.path_with_choice(self, ax=ax, **options)
        return plot.selection_curve(self, ax=ax)


class GaussianCV(Folded, Plotted):
    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Choose by cross-validation and fit to all rows. Each of `groups` stays in one fold."""
        return self._store(self._cross_validate(X, y, sample_weight, offset, groups))

    def fit_moments(self, moments: Sequence[Moments]) -> "Self":
        """The same from a list of `Moments`, one for each fold."""
        return self._store(self._on_moments(moments))


@parameters
class PathCV(Bounded, Folded):
    alphas: int | ArrayLike = 100
    eps: float | None = None
    rule: str = "min"
    relax: bool | float | Sequence[float] = False
    keep_predictions: bool = False

    _deviance_name: ClassVar[str] = "mse_path_"

    def _shares(self) -> list[float]:
        if isinstance(self.relax, (bool, np.bool_)):
            return list(_RELAXATIONS) if self.relax else [0.0]
        return [as_share(share, "relax") for share in as_values(self.relax, "relax")]

    def _search(
        self, cv: CrossValidation, family: Family = GAUSSIAN, solve: PathSolver = solve_path
    ) -> Fitted:
        rule = as_choice(self.rule, "rule", ("min", "1se"))
        keep = as_flag(self.keep_predictions, "keep_predictions")
        ratios, shares = as_values(vars(self).get("l1_ratio", 1.0), "l1_ratio"), self._shares()
        variants = [
            self._path_options(cv.whole, ratio, self.alphas, self.eps, family) for ratio in ratios
        ]
        found = search_paths(cv, variants, shares, solve)
        (ratio, share), path = found.variant, found.path
        chosen = found.best if rule == "min" else found.one_se
        # As in scikit-learn, there is an axis for l1_ratio only where there are several.
        rows = slice(None) if len(ratios) > 1 else 0
        deviance = found.errors.deviance[..., 0].reshape(-1, *found.mean.shape)[:, :, share]
        fitted = {
            **point_of(path, chosen),
            "path_": path,
            "alpha_": float(path.alphas[chosen]),
            "alpha_min_": float(path.alphas[found.best]),
            "alpha_1se_": float(path.alphas[found.one_se]),
            "alphas_": found.alphas[rows],
            "l1_ratio_": float(ratios[ratio]),
            "relax_": shares[share],
            "cv_mean_": found.mean[rows, share],
            "cv_se_": found.standard_error[rows, share],
            self._deviance_name: np.moveaxis(deviance, 0, -1)[rows],
        }
        if family is GAUSSIAN:
            fitted["dual_gap_"] = float(path._solutions["duality_gap"][chosen, 0])
        if keep:
            fitted["oof_predictions_"] = cv.out_of_fold_predictions(
                found.errors, ratio * len(shares) + share, chosen
            )
        return fitted
