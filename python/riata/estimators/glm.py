"""Generalized linear models, and the Huber and squared hinge losses."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from riata._inputs import Data, make_data
from riata._response import read_problem
from riata._scalars import as_choice
from riata._types import Floats, MatrixLike
from riata.estimators.base import Fitted, LinearEstimator, one_target, parameters
from riata.estimators.criterion import criterion_attributes, df_counter
from riata.estimators.cross_validated import PathCV, Plotted
from riata.estimators.scores import Classifier, Regressor
from riata.estimators.single import AtOneAlpha
from riata.families import (
    AUTOMATIC,
    CLASSIFYING,
    DEFAULT_POWER,
    DEFAULT_THRESHOLD,
    GAUSSIAN,
    Family,
)
from riata.selection.criteria import CRITERIA
from riata.selection.criterion_search import Scorer, search_by_criterion
from riata.selection.cross_validation import CrossValidation

if TYPE_CHECKING:
    from typing_extensions import Self

_REGRESSING = ("gaussian", "poisson", "gamma", "tweedie", "huber")


class WithFamily(LinearEstimator):
    """An estimator that reads y through a family."""

    def _response(
        self,
        name: str,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        **settings: Any,
    ) -> tuple[Data, Family]:
        if name == "gaussian":
            return one_target(make_data(X, y, sample_weight, offset), type(self).__name__), GAUSSIAN
        found, family = read_problem(name, X, y, sample_weight, offset, self.n_jobs, **settings)
        assert isinstance(found, Data)
        return (found if name == "cox" else one_target(found, type(self).__name__)), family

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None
    ) -> tuple[Data, Family]:
        raise NotImplementedError


@parameters
class FamilyAtOneAlpha(AtOneAlpha):
    alpha: float = field(default=0.01, kw_only=False)
    l1_ratio: float = 1.0

    def _fit_family(self, data: Data, family: Family) -> Fitted:
        return {
            **self._finish(data, self._single_options(data, self.l1_ratio, family)),
            **_family_attributes(family),
        }


@parameters
class FamilyCV(Plotted, PathCV):
    l1_ratio: float | Sequence[float] = 1.0
    criterion: str | None = None

    _deviance_name = "deviance_path_"

    def _choose_for_family(self, data: Data, family: Family, groups: ArrayLike | None) -> Fitted:
        if self.criterion is not None:
            options = self._path_options(data, self.l1_ratio, self.alphas, self.eps, family)
            score = Scorer(data, options, as_choice(self.criterion, "criterion", CRITERIA), None)
            fitted = criterion_attributes(search_by_criterion(score, df_counter(data, options)))
        else:
            # Folds keep the share of each class, or of events.
            labels = data.y[:, -1] if family.classes is not None or family.name == "cox" else None

            def search(cv: CrossValidation) -> Fitted:
                _check_classes_in_folds(cv, data, family)
                return self._search(cv, family)

            fitted = self._on_rows(data, groups, search, labels, family.name == "gaussian")
        return {**fitted, **_family_attributes(family)}


def _check_classes_in_folds(cv: CrossValidation, data: Data, family: Family) -> None:
    if family.classes is None or family.name == "squared_hinge":
        return
    weights = np.zeros((cv.folds.train.shape[1], family.n_classes))
    np.add.at(weights, (cv.folds.parts, data.y[:, 0].astype(np.intp)), data.weights)
    for fold, code in np.argwhere(cv.folds.train @ weights == 0)[:1]:
        raise ValueError(
            f"Fold {fold} of cv has no training row of the class "
            f"{family.classes.tolist()[code]!r}. Use stratified folds, as the default does."
        )


def _family_attributes(family: Family) -> Fitted:
    return {"family_": family.name, **({"scale_": family.scale} if family.name == "huber" else {})}


@parameters
class _Regressor(Regressor, WithFamily):
    family: str = "gaussian"
    power: float = DEFAULT_POWER
    threshold: float = DEFAULT_THRESHOLD

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.positive_only = self.family in ("poisson", "gamma", "tweedie")
        return tags

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None
    ) -> tuple[Data, Family]:
        name = as_choice(self.family, "family", _REGRESSING)
        return self._response(
            name, X, y, sample_weight, offset, power=self.power, threshold=self.threshold
        )


@parameters
class _Classifier(Classifier, WithFamily):
    family: str = AUTOMATIC
    class_weight: Mapping[Any, float] | str | None = None

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_class = self.family != "binomial"
        return tags

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None
    ) -> tuple[Data, Family]:
        data, family = self._response(
            as_choice(self.family, "family", CLASSIFYING), X, y, sample_weight, offset
        )
        if self.class_weight is None or family.classes is None:
            return data, family
        codes = data.y[:, 0].astype(np.intp)
        by_class = compute_class_weight(
            self.class_weight,
            classes=family.classes,
            y=family.classes[codes],
            sample_weight=data.weights,
        )
        return replace(data, sample_weight=data.weights * by_class[codes]), family

    @property
    def classes_(self) -> NDArray[Any] | None:
        return self._model.classes

    def decision_function(self, X: MatrixLike, offset: ArrayLike | None = None) -> Floats:
        """The linear predictor: of the second class, or of each class where there are more."""
        return self._model._decide(X, offset, self.n_jobs, type(self).__name__)

    @available_if(lambda estimator: estimator.family != "squared_hinge")
    def predict_proba(self, X: MatrixLike, offset: ArrayLike | None = None) -> Floats:
        """The probability of each of `classes_`."""
        return self._model._probabilities(X, offset, self.n_jobs, type(self).__name__)


class _AtOneAlpha(WithFamily, FamilyAtOneAlpha):
    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> "Self":
        """Fit to an array, a sparse matrix or a frame."""
        return self._store(self._fit_family(*self._read(X, y, sample_weight, offset)))


class _CrossValidated(WithFamily, FamilyCV):
    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Choose alpha and fit to all rows. Each of `groups` stays in one fold."""
        return self._store(
            self._choose_for_family(*self._read(X, y, sample_weight, offset), groups)
        )


@parameters
class GLMRegressor(_Regressor, _AtOneAlpha):
    """A penalized generalized linear model, or Huber regression.

    The objective, and the parameters that are not listed here, are those of `riata.fit_path` and
    `ElasticNet`. `predict` gives the mean of y.

    Parameters
    ----------
    alpha : float
        The default is 0.01: at 1, the lasso leaves most such models empty.
    family : "gaussian", "poisson", "gamma", "tweedie" or "huber"
        The middle three have the log link.
    l1_ratio : float
        The default is 1, the lasso.

    Attributes
    ----------
    scale_ : float
        For "huber": the robust spread of the residuals that `threshold` is a multiple of.

    Examples
    --------
    >>> import riata
    >>> fit = riata.GLMRegressor(0, family="poisson").fit([[0], [0], [1], [1]], [1, 3, 5, 7])
    >>> fit.predict([[0], [1]]).round(6)
    array([2., 6.])
    """


@parameters
class GLMRegressorCV(_Regressor, _CrossValidated):
    """`GLMRegressor`, with alpha chosen as in `ElasticNetCV`. The default error is the deviance.

    Parameters
    ----------
    criterion : "bic", "aic", "aicc" or "ebic", optional
        Choose by this information criterion, and not by folds. Attributes are then as in `LassoIC`.

    Attributes
    ----------
    deviance_path_ : ndarray of shape (k, folds)
    """


@parameters
class GLMClassifier(_Classifier, _AtOneAlpha):
    """Penalized logistic regression, or a linear support vector machine.

    Labels may be of any type. Other parameters are as in `GLMRegressor`.

    Parameters
    ----------
    family : "auto", "binomial", "multinomial" or "squared_hinge"
        "auto" is binomial for two classes and multinomial for more. The squared hinge sets each of
        more than two classes against the rest, and gives no probabilities.
    class_weight : dict or "balanced", optional

    Attributes
    ----------
    classes_ : ndarray
    coef_ : ndarray of shape (p,) or (classes, p)

    Examples
    --------
    >>> import riata
    >>> fit = riata.GLMClassifier().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> fit.predict([[0.5], [2.5]]).tolist()
    ['no', 'yes']
    """


@parameters
class GLMClassifierCV(_Classifier, _CrossValidated):
    """`GLMClassifier`, with alpha chosen as in `GLMRegressorCV`. Default folds are stratified."""
