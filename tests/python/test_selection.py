"""Cross-validation, the relaxed fit and information criteria."""

import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from reference import STORAGES, dataset, recorded, regression
from sklearn import linear_model, model_selection
from sklearn.model_selection import KFold, PredefinedSplit

SHAPES = [(90, 10), (40, 120)]


@pytest.mark.parametrize(
    ("name", "weights"), [("gaussian_cv", None), ("weighted_cv", np.arange(1, 33) % 3 + 1)]
)
def test_agrees_with_cv_glmnet(name, weights):
    cars, expected = dataset("datasets", "mtcars"), recorded(name)
    folds = PredefinedSplit(np.arange(32) % 5)
    fit = riata.LassoCV(alphas=expected["alphas"], cv=folds, standardize=True, rule="1se")
    fit.fit(cars.drop(columns="mpg"), cars["mpg"], weights)
    assert_allclose(fit.cv_mean_, expected["mean"], rtol=1e-7)
    assert_allclose(fit.cv_se_, expected["se"], rtol=1e-7)
    assert (fit.alpha_min_, fit.alpha_) == (expected["min"], expected["one_se"])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("storage", ["c", "fortran", "csr"])
def test_agrees_with_converged_scikit_learn(shape, storage):
    x, y = regression(0, *shape, correlation=0.3)
    options = {"alphas": np.geomspace(2, 0.01, 15), "l1_ratio": [0.5, 1.0], "cv": KFold(5)}
    expected = linear_model.ElasticNetCV(**options, tol=1e-13, max_iter=10**6).fit(x, y)
    fit = riata.ElasticNetCV(**options).fit(STORAGES[storage](x), y)
    assert_allclose(fit.mse_path_, expected.mse_path_, rtol=1e-7)
    assert (fit.alpha_, fit.l1_ratio_) == (expected.alpha_, expected.l1_ratio_)
    assert_allclose(fit.coef_, expected.coef_, atol=1e-9)


SPLITTERS = [
    model_selection.LeaveOneOut(),
    model_selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    model_selection.ShuffleSplit(4, random_state=0),
    model_selection.TimeSeriesSplit(3),
    [(np.arange(60) % 25, np.arange(25, 40))],
]


@pytest.mark.filterwarnings("ignore::riata.GridEdgeWarning")
@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda splitter: type(splitter).__name__)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_fold_equals_a_fit_on_its_rows_alone(splitter, shape):
    x, y = regression(0, *shape)
    weights, offset, alphas = 1 + np.arange(len(y)) % 3, np.cos(y), [1.0, 0.2, 0.05]
    fit = riata.LassoCV(alphas=alphas, cv=splitter, standardize=True).fit(x, y, weights, offset)
    splits = model_selection.check_cv(splitter).split(x)
    for errors, (train, test) in zip(fit.mse_path_.T, splits, strict=True):
        rows = {"sample_weight": weights[train], "offset": offset[train]}
        path = riata.fit_path(x[train], y[train], alphas=alphas, standardize=True, **rows)
        squares = (path.predict(x[test], offset[test]) - y[test, None]) ** 2
        assert_allclose(errors, np.average(squares, 0, weights[test]), rtol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_scoring_and_out_of_fold_predictions(shape):
    x, y = regression(0, *shape)
    options = {"cv": KFold(5), "scoring": "neg_mean_absolute_error"}
    fit = riata.LassoCV(**options, alphas=20, keep_predictions=True).fit(x, y)
    refit = riata.Lasso(fit.alpha_)
    scores = model_selection.cross_val_score(refit, x, y, **options)
    assert fit.cv_mean_.min() == pytest.approx(-scores.mean())
    assert_allclose(fit.oof_predictions_, model_selection.cross_val_predict(refit, x, y, cv=5))


def test_groups_stay_in_one_fold():
    # Rows of one group are copies, so splitting a group would reward fitting the noise.
    x, y = regression(0, 30, 60, nonzero=0)
    groups = np.arange(150) % 30
    assert riata.LassoCV().fit(x[groups], y[groups]).cv_mean_.min() < 0.01
    assert riata.LassoCV().fit(x[groups], y[groups], groups=groups).cv_mean_.min() > 0.3


def test_default_folds_are_shuffled_and_repeat():
    x, y = regression(0, 100, 8)
    x, y = x[np.argsort(y)], np.sort(y)
    expected = riata.LassoCV(cv=KFold(5, shuffle=True, random_state=0)).fit(x, y)
    assert_array_equal(riata.LassoCV().fit(x, y).mse_path_, expected.mse_path_)


@pytest.mark.parametrize("name", ["LassoCV", "ElasticNetCV", "LassoIC"])
def test_an_automatic_grid_grows_and_a_given_one_warns(name):
    x, y = regression(0, 200, 30, noise=1e-4)
    fit = getattr(riata, name)().fit(x, y)
    assert len(fit.alphas_) > 100
    assert 1 - fit.score(x, y) < 1e-8
    with pytest.warns(riata.GridEdgeWarning, match="smallest"):
        getattr(riata, name)(alphas=[1.0, 0.1]).fit(x, y)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_relaxed_fit_moves_towards_least_squares(shape):
    x, y = regression(0, *shape)
    lasso = riata.Lasso(0.4).fit(x, y).coef_
    refit = np.zeros_like(lasso)
    refit[lasso != 0] = linear_model.LinearRegression().fit(x[:, lasso != 0], y).coef_
    assert_allclose(riata.Lasso(0.4, relax=True).fit(x, y).coef_, refit)
    half = riata.Lasso(0.4, relax=0.5).fit(x, y)
    assert_allclose(half.coef_, (lasso + refit) / 2)
    assert half.deviance_explained_ == pytest.approx(half.score(x, y))

    fit = riata.LassoCV(relax=True, cv=KFold(5), alphas=15).fit(x, y)
    chosen = riata.Lasso(fit.alpha_, relax=fit.relax_)
    scores = model_selection.cross_val_score(chosen, x, y, cv=5, scoring="neg_mean_squared_error")
    assert fit.cv_mean_.min() == pytest.approx(-scores.mean())
    assert_allclose(fit.coef_, chosen.fit(x, y).coef_)


def test_threads_change_nothing():
    x, y = regression(0, 100, 1500)
    one, many = (riata.LassoCV(n_jobs=count, alphas=20).fit(x, y) for count in (1, 3))
    assert_allclose(one.mse_path_, many.mse_path_, rtol=1e-9)


@pytest.mark.parametrize(("progress", "is_shown"), [(True, True), (None, False)])
def test_the_progress_bar(capsys, progress, is_shown):
    riata.LassoCV(progress=progress).fit(*regression(0, 50, 5))
    assert ("100%" in capsys.readouterr().err) == is_shown


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic", "ebic"])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
def test_criteria_equal_their_definitions(criterion, l1_ratio):
    x, y = regression(0, 80, 12, correlation=0.5)
    fit = riata.ElasticNetIC(criterion, l1_ratio=l1_ratio).fit(x, y)
    noise = np.sum((y - linear_model.LinearRegression().fit(x, y).predict(x)) ** 2) / (80 - 13)
    gram, df = np.cov(x.T, bias=True), []
    for alpha, coef in zip(fit.alphas_, fit.path_.coef, strict=True):
        values = np.linalg.eigvalsh(gram[coef != 0][:, coef != 0])
        df.append(1 + np.sum(values / (values + alpha * (1 - l1_ratio))))
    df = np.array(df)
    charge = {"aic": 2, "aicc": 160 / (79 - df), "bic": np.log(80), "ebic": np.log(80 * 12**2)}
    expected = np.sum((fit.path_.predict(x) - y[:, None]) ** 2, 0) / noise + charge[criterion] * df
    assert_allclose(fit.criterion_, expected)
    assert fit.alpha_ == fit.alphas_[np.argmin(expected)]


def test_relative_simplicity_grows_from_zero_to_p():
    fit = riata.LassoIC(df="simplicity", alphas=np.linspace(0, 10, 300))
    fit.fit(*regression(0, 80, 12, correlation=0.8))
    assert np.all(np.diff(fit.df_path_) >= 0)
    assert fit.df_path_[[0, -1]] == pytest.approx([0, 12])


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic", "ebic"])
@pytest.mark.parametrize("seed", range(3))
def test_criteria_do_not_saturate_on_wide_data(criterion, seed):
    x = np.random.default_rng(seed).normal(size=(100, 501))
    fit = riata.LassoIC(criterion).fit(x[:, :-1], 2 * x[:, :4].sum(axis=1) + x[:, -1])
    assert fit.coef_[:4].all()
    assert fit.df_ < 50
