"""Every estimator among scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from reference import regression
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

CLASSES = [
    value
    for value in (getattr(riata, name) for name in riata.__all__)
    if isinstance(value, type) and issubclass(value, BaseEstimator)
]
# One check has more columns than rows, where least squares is not unique and subsets are many.
SETTINGS = {riata.RescaledLasso: {"first_stage": 1.0}, riata.BestSubset: {"max_nonzero": 4}}


class OnTimes:
    """The checks give a y of one column, which this reads as times of events."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, self.as_events(y), sample_weight)

    def score(self, X, y):
        return super().score(X, self.as_events(y))

    @staticmethod
    def as_events(y):
        return y if y is None else np.column_stack([np.asarray(y), np.ones(len(np.asarray(y)))])


class CoxOnTimes(OnTimes, riata.CoxRegressor):
    pass


class CoxOnTimesCV(OnTimes, riata.CoxRegressorCV):
    pass


@pytest.mark.filterwarnings("ignore:partial_fit starts afresh")
@pytest.mark.filterwarnings("ignore:The least populated class")
@parametrize_with_checks(
    [make(**SETTINGS.get(make, {})) for make in CLASSES if "Cox" not in make.__name__]
    # As in R, Efron's rule counts a weighted row as one event, and its repeats as tied events.
    + [CoxOnTimes(ties="breslow"), CoxOnTimesCV(ties="breslow", alphas=10)]
    + [riata.GLMRegressor(family=name) for name in ("poisson", "gamma", "huber")]
    + [riata.GLMClassifier(family=name) for name in ("binomial", "squared_hinge")]
)
def test_conventions(estimator, check):
    check(estimator)


def data_for(make):
    x, y = regression(0, 80, 6)
    if "Cox" in make.__name__:
        y = np.column_stack([np.exp(-y), np.ones(80)])
    return pd.DataFrame(x, columns=list("abcdef")), y > 3 if "Classifier" in make.__name__ else y


@pytest.mark.parametrize("make", CLASSES)
def test_pipelines_searches_selectors_and_pickles(make):
    x, y = data_for(make)
    fit = make().fit(x, y)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(x), fit.predict(x))
    assert b"riata._core" not in pickle.dumps(fit)
    assert make.__name__ in str(fit.summary())
    steps = make_pipeline(FunctionTransformer(), make())
    search = GridSearchCV(steps, {f"{make.__name__.lower()}__n_jobs": [1, 2]}, cv=2).fit(x, y)
    assert_allclose(search.best_estimator_[-1].coef_, fit.coef_, atol=1e-8)
    selector = SelectFromModel(make(), threshold=-np.inf, max_features=1).fit(x, y)
    assert selector.get_support().argmax() == np.abs(fit.coef_).argmax()


@pytest.mark.parametrize("make", [riata.LassoCV, riata.GLMClassifierCV, riata.CoxRegressorCV])
def test_metadata_is_routed(make):
    x, y = data_for(make)
    rows = {"sample_weight": 1 + np.arange(80) % 3, "groups": np.arange(80) % 8}
    estimator = make(cv=GroupKFold(4))
    with sklearn.config_context(enable_metadata_routing=True):
        routed = clone(estimator).set_fit_request(sample_weight=True, groups=True)
        make_pipeline(routed).fit(x, y, **rows)
    assert_array_equal(routed.cv_mean_, estimator.fit(x, y, **rows).cv_mean_)
