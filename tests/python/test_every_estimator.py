"""The hard inputs, against each estimator that they apply to."""

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from reference import regression
from sklearn.base import clone, is_classifier
from sklearn.model_selection import PredefinedSplit

ESTIMATORS = [
    riata.Lasso(0.05),
    riata.ElasticNet(0.05, relax=0.5),
    riata.Ridge(),
    riata.LassoCV(alphas=20),
    riata.ElasticNetCV(alphas=20),
    riata.RidgeCV(10),
    riata.RidgeCV(10, criterion="gcv"),
    riata.RidgeCV(10, cv=5),
    riata.LassoIC(),
    riata.ElasticNetIC(alphas=20),
    riata.RescaledLasso(),
    riata.AdaptiveLasso(0.05),
    riata.AdaptiveLassoCV(alphas=20),
    riata.NonNegativeGarrote(0.05),
    riata.Bridge(0.05),
    riata.Bridge(0.05, 0.5),
    riata.BestSubset(),
    *(riata.GLMRegressor(family=name) for name in ("poisson", "gamma", "tweedie", "huber")),
    riata.GLMRegressorCV(family="poisson", alphas=20),
    *(riata.GLMClassifier(family=name) for name in ("binomial", "multinomial", "squared_hinge")),
    riata.GLMClassifierCV(alphas=20),
    riata.CoxRegressor(ties="breslow"),
    riata.CoxRegressorCV(ties="breslow", alphas=20),
]
ROWS = 90


def family_of(estimator):
    return "cox" if hasattr(estimator, "ties") else getattr(estimator, "family", "gaussian")


def each(condition=lambda estimator: True):
    chosen = [estimator for estimator in ESTIMATORS if condition(estimator)]
    return pytest.mark.parametrize("estimator", chosen, ids=str)


def is_gaussian(estimator):
    return family_of(estimator) == "gaussian"


def data_for(estimator, **options):
    x, y = regression(0, ROWS, 6, nonzero=3, **{"correlation": 0.3} | options)
    x, family = np.round(x * 64) / 64, family_of(estimator)
    if is_classifier(estimator):
        return x, np.digitize(y, [3, 5] if family == "multinomial" else [3])
    if family == "cox":
        return x, np.column_stack([np.round(-y), np.arange(ROWS) % 4 > 0])
    return x, np.exp(y / 3) if family in ("poisson", "gamma", "tweedie") else y


def coef_of(estimator, *data):
    fit = clone(estimator).fit(*data)
    assert np.all(fit.converged_)
    return fit.coef_


def linear_fit(estimator, x, y):
    return clone(estimator).fit(x, y).model_.decision_function(x)


@each()
@pytest.mark.parametrize(
    ("store", "mean", "dtype"),
    [(np.asarray, 1.7e9, "f8"), (sp.csr_array, 1.7e9, "f8"), (np.asfortranarray, 2000, "f4")],
)
def test_a_large_mean(estimator, store, mean, dtype):
    x, y = data_for(estimator)
    shifted = store((x + mean * np.eye(6)[1]).astype(dtype))
    assert_allclose(coef_of(estimator, shifted, y), coef_of(estimator, x, y), atol=1e-6)


@each()
def test_column_scales_from_tiny_to_huge(estimator):
    (x, y), units = data_for(estimator), np.geomspace(1e-8, 1e8, 6)
    assert np.isfinite(coef_of(estimator, x * units, y)).all()
    if hasattr(estimator, "standardize"):
        estimator = clone(estimator).set_params(standardize=True)
    assert_allclose(coef_of(estimator, x * units, y) * units, coef_of(estimator, x, y), atol=1e-6)


@each(lambda estimator: is_gaussian(estimator) and not hasattr(estimator, "l1_ratio"))
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_the_units_of_y(estimator, unit):
    x, y = data_for(estimator)
    power = {
        riata.Lasso: 1,
        riata.AdaptiveLasso: 2,
        riata.NonNegativeGarrote: 2,
        riata.Bridge: 2 - getattr(estimator, "power", 0),
    }.get(type(estimator))
    scaled = clone(estimator)
    if power is not None:
        scaled.set_params(alpha=estimator.alpha * unit**power)
    assert_allclose(coef_of(scaled, x, unit * y) / unit, coef_of(estimator, x, y), atol=1e-8)


@each()
@pytest.mark.parametrize("store", [np.asarray, sp.csc_array])
def test_constant_columns_get_zero(estimator, store):
    x, y = data_for(estimator)
    coef = coef_of(estimator, store(np.column_stack([x, np.zeros(ROWS), np.full(ROWS, 0.1)])), y)
    assert not coef[..., 6:].any()
    assert coef[..., :6].any()


@each(lambda estimator: not isinstance(estimator, riata.RescaledLasso))
def test_duplicates_and_a_full_block_of_indicators(estimator):
    x, y = data_for(estimator)
    padded = np.column_stack([x, x[:, 0], np.identity(3)[np.arange(ROWS) % 3]])
    fits = (linear_fit(estimator, columns, y).ravel() for columns in (x, padded))
    assert np.corrcoef(*fits)[0, 1] > 0.97
    coef = coef_of(estimator, padded, y)
    assert np.all(coef[..., 0] * coef[..., 6] >= 0)


@each()
def test_columns_correlated_at_0_999(estimator):
    fit = clone(estimator).fit(*data_for(estimator, correlation=0.999))
    assert fit.certificate_ <= 1e-9


@each()
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_weights_equal_dropped_and_repeated_rows(estimator, store):
    (x, y), weights, folds = data_for(estimator), np.arange(ROWS) % 3, np.arange(ROWS) % 5
    is_by_rows = getattr(estimator, "criterion", None) == "loo" and estimator.cv is None
    weights = np.minimum(weights, 1) if is_by_rows else weights
    rows = np.repeat(np.arange(ROWS), weights)
    weighted, repeated = clone(estimator), clone(estimator)
    if hasattr(estimator, "rule") or getattr(estimator, "cv", None):
        weighted.cv, repeated.cv = PredefinedSplit(folds), PredefinedSplit(folds[rows])
    weighted.fit(store(x), y, weights)
    assert_allclose(weighted.coef_, repeated.fit(x[rows], y[rows]).coef_, atol=1e-7)
    if hasattr(weighted, "alphas_"):
        assert_allclose(weighted.alphas_, repeated.alphas_)


@each(lambda estimator: not is_classifier(estimator) and family_of(estimator) != "cox")
def test_constant_y(estimator):
    x, _ = data_for(estimator)
    fit = clone(estimator).fit(x, np.full(ROWS, 0.7))
    assert not fit.coef_.any()
    assert_allclose(fit.predict(x), 0.7)


@each()
def test_one_column(estimator):
    x, y = data_for(estimator)
    assert coef_of(estimator, x[:, :3].sum(axis=1, keepdims=True), y).any()


@each(lambda estimator: is_gaussian(estimator) and not getattr(estimator, "cv", None))
def test_two_rows(estimator):
    predictions = clone(estimator).fit([[0.0], [2.0]], [1.0, 5.0]).predict([[1.0], [2.0]])
    assert predictions[0] == pytest.approx(3)
    assert 3 <= predictions[1] <= 5 + 1e-12


@each()
def test_untidy_sparse_input(estimator):
    x, y = data_for(estimator)
    columns = np.tile(np.arange(6, dtype=np.int64)[::-1], 2 * ROWS)
    halves = np.tile(x[:, ::-1] / 2, 2).ravel()
    untidy = sp.csr_array((halves, columns, 12 * np.arange(ROWS + 1, dtype=np.int64)), x.shape)
    assert_allclose(coef_of(estimator, untidy, y), coef_of(estimator, x, y), atol=1e-7)
    assert_array_equal(untidy.indices, np.tile(np.arange(6)[::-1], 2 * ROWS))


@each()
def test_frames_are_matched_by_name(estimator):
    x, y = data_for(estimator)
    frame = pd.DataFrame(x, columns=list("abcdef"))
    fit = clone(estimator).fit(frame, y)
    assert_array_equal(fit.predict(frame.iloc[:, ::-1].assign(extra="?")), fit.predict(frame))
    with pytest.raises(ValueError, match="'c'"):
        fit.predict(frame.drop(columns="c"))


@each()
def test_bad_input_is_named_and_leaves_the_earlier_fit(estimator):
    x, y = data_for(estimator)
    fit = clone(estimator).fit(x, y)
    before, broken = fit.model_, x.copy()
    broken[50, 4] = np.nan
    for data, message in [
        ((broken, y), "X contains NaN.* column 4"),
        ((sp.csr_array(broken), y), "X contains NaN.* column 4"),
        ((x, y * np.where(np.arange(y.size) == 9, np.nan, 1).reshape(y.shape)), "y contains NaN"),
        ((x, y[1:]), "y has the shape"),
        ((x, y, -np.ones(ROWS)), "sample_weight"),
        ((x, y, np.zeros(ROWS)), "sample_weight"),
        ((x * 1j, y), "X must be real"),
        ((x[:0], y[:0]), "rows|empty"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.fit(*data)
    assert fit.model_ is before


@each()
def test_a_million_columns_are_fitted_or_refused(estimator):
    x, y = data_for(estimator)
    wide = sp.hstack([sp.csc_array(x), sp.csc_array((ROWS, 10**6 - 6))], format="csc")
    if isinstance(estimator, (riata.RescaledLasso, riata.BestSubset)):
        with pytest.raises(ValueError, match="limit"):
            clone(estimator).fit(wide, y)
    else:
        assert coef_of(estimator, wide, y)[..., :6].any()
