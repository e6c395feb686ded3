"""Cox's proportional hazards model."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from riata._arrays import as_values
from riata._inputs import Data
from riata._schema import level_of
from riata._types import Floats, MatrixLike
from riata.estimators.base import Fitted, parameters
from riata.estimators.glm import FamilyAtOneAlpha, FamilyCV, WithFamily
from riata.families import Family
from riata.survival import Baseline, concordance, estimate_baseline

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from typing_extensions import Self


@parameters
class _Cox(WithFamily):
    ties: str = "efron"

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _with_baselines(
        self, fitted: Fitted, data: Data, family: Family, strata: ArrayLike | None
    ) -> Fitted:
        risks = fitted["model_"].predict(data.x, data.offset, n_jobs=self.n_jobs)
        labels = np.full(len(risks), None) if strata is None else np.ravel(strata)
        codes = np.zeros(len(risks), np.int32) if family.strata is None else family.strata
        rows = np.flatnonzero(data.weights)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        baselines = {
            level_of(labels[part[0]]): estimate_baseline(
                data.y[part], risks[part], data.weights[part], family.efron
            )
            for part in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1)
        }
        times = np.unique(np.concatenate([baseline.times for baseline in baselines.values()]))
        return {**fitted, "baselines_": baselines, "event_times_": times}

    def predict_survival(
        self,
        X: MatrixLike,
        times: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> Floats:
        """Each row's probability of outlasting each of `times`, by default `event_times_`."""
        risks, state = self.predict(X, offset), vars(self)
        baselines: dict[Any, Baseline] = state["baselines_"]
        when = state["event_times_"] if times is None else as_values(times, "times")
        labels = (
            [None] * len(risks)
            if strata is None
            else [level_of(label) for label in np.ravel(strata)]
        )
        if len(labels) != len(risks) or not set(labels) <= baselines.keys():
            known = "none" if None in baselines else f"one of {sorted(baselines)[:10]} for each row"
            raise ValueError(f"strata must be as in training: {known}")
        curves, keys = np.empty((len(risks), len(when))), np.array(labels, dtype=object)
        for label in set(labels):
            curves[keys == label] = baselines[label].survival(risks[keys == label], when)
        return curves

    def score(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """The concordance of the risk scores with y."""
        return concordance(y, self.predict(X, offset), sample_weight)


@parameters
class CoxRegressor(_Cox, FamilyAtOneAlpha):
    """The penalized Cox model. `predict` gives risk scores, which are log relative hazards.

    The loss is minus the log partial likelihood over the sum of the weights. There is no intercept,
    whatever `fit_intercept` is. Other parameters are as in `GLMRegressor`.

    Parameters
    ----------
    ties : "efron" or "breslow"

    Attributes
    ----------
    event_times_ : ndarray

    Examples
    --------
    >>> import riata
    >>> y = [[1, 1], [2, 1], [3, 0], [4, 1], [5, 1]]
    >>> riata.CoxRegressor().fit([[3], [1], [2], [1], [0]], y).predict_survival([[1]], [0]).tolist()
    [[1.0]]
    """

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> "Self":
        """y has the columns time and event, or start, stop and event, or is scikit-survival's."""
        data, family = self._response(
            "cox", X, y, sample_weight, offset, ties=self.ties, strata=strata
        )
        return self._store(
            self._with_baselines(self._fit_family(data, family), data, family, strata)
        )


@parameters
class CoxRegressorCV(_Cox, FamilyCV):
    """`CoxRegressor`, with alpha chosen as in `GLMRegressorCV`.

    The default error is the cross-validated partial likelihood: what each fold adds to the deviance
    of the other folds. Default folds keep the share of events. Rows of one subject belong in one of
    `groups`.
    """

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """As `CoxRegressor.fit`. Each of `groups` stays in one fold."""
        data, family = self._response(
            "cox", X, y, sample_weight, offset, ties=self.ties, strata=strata
        )
        return self._store(
            self._with_baselines(
                self._choose_for_family(data, family, groups), data, family, strata
            )
        )
