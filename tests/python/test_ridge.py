import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose
from reference import (
    NIST_DIGITS,
    STORAGES,
    Objective,
    digits,
    nist,
    prostate,
    random_problem,
    regression,
    seeds,
    stacked_solution,
)
from sklearn import linear_model
from sklearn.model_selection import KFold

SHAPES = [(60, 8), (15, 40)]


def ridge_by_svd(x, y, alpha, weights=None, gamma=None, prior=0.0):
    weights = np.ones(len(y)) if weights is None else weights
    gamma = np.identity(x.shape[1]) if gamma is None else gamma
    x_mean, y_mean, roots = weights @ x / weights.sum(), weights @ y / weights.sum(), weights**0.5
    coef = stacked_solution(
        roots[:, None] * (x - x_mean), roots * (y - y_mean), gamma, alpha, prior
    )
    return coef, y_mean - x_mean @ coef


@pytest.mark.kernels
@pytest.mark.parametrize("name", NIST_DIGITS)
def test_nist_certified_values(name):
    x, y, certified, errors = nist(name)
    has_intercept = len(certified) > x.shape[1]
    fit = riata.Ridge(0, fit_intercept=has_intercept).fit(x, y)
    found = np.append(fit.intercept_, fit.coef_)[-len(certified) :]
    assert digits(found, certified) >= NIST_DIGITS[name]
    if errors.all():
        fit.set_params(store_covariance=True).fit(x, y)
        found = np.append(fit.intercept_standard_error_, fit.standard_errors_)[-len(errors) :]
        assert digits(found, errors) >= 6


def test_esl_table_3_3():
    (x, y), (x_test, y_test), table = prostate()
    least_squares = riata.Ridge(0).fit(x, y)
    assert_allclose([least_squares.intercept_, *least_squares.coef_], table["ls"][:9], atol=5e-4)
    error = np.mean((least_squares.predict(x_test) - y_test) ** 2)
    assert error == pytest.approx(table["ls"]["test_error"], abs=5e-4)
    ridge = riata.Ridge(24).fit(x, y)
    assert ridge.effective_df_ == pytest.approx(5, abs=0.05)
    assert_allclose(ridge.coef_, table["ridge"][1:9], atol=3e-3)
    lasso = riata.Lasso(0.2092, standardize=True).fit(x, y)
    assert_allclose(lasso.coef_, table["lasso"][1:9], atol=6e-4)


@pytest.mark.kernels
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("penalty", ["identity", "diagonal", "dense", "sparse"])
def test_equals_the_stacked_problem(storage, shape, penalty):
    x, y = regression(0, *shape, correlation=0.7)
    rng = np.random.default_rng(1)
    weights, prior = rng.integers(3, size=shape[0]) * 1.5, rng.normal(size=shape[1])
    gamma = {
        "identity": np.identity(shape[1]),
        "diagonal": np.diag(rng.random(shape[1]) + 0.1),
        "dense": rng.normal(size=(shape[1] + 3, shape[1])),
        "sparse": np.diff(np.identity(shape[1]), 2, axis=0),
    }[penalty]
    given = {"identity": None, "diagonal": np.diag(gamma), "sparse": sp.csr_array(gamma)}
    fit = riata.Ridge(2.5, gamma=given.get(penalty, gamma), prior_mean=prior)
    fit.fit(STORAGES[storage](x), y, weights)
    coef, intercept = ridge_by_svd(x, y, 2.5, weights, gamma, prior)
    assert_allclose([fit.intercept_, *fit.coef_], [intercept, *coef], atol=1e-10)
    centred = (x - np.average(x, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    gram = centred.T @ centred
    df = np.trace(np.linalg.solve(gram + 2.5 * gamma.T @ gamma, gram))
    assert fit.effective_df_ == pytest.approx(df)


@pytest.mark.parametrize("seed", seeds(80))
def test_random_fits_are_optimal(seed):
    x, y, options = random_problem(seed)
    objective = Objective(x, y, **options | {"l1_ratio": 0.0})
    del options["l1_ratio"]
    rows = {name: options.pop(name, None) for name in ("sample_weight", "offset")}
    weight = len(y) if rows["sample_weight"] is None else rows["sample_weight"].sum()
    store = list(STORAGES.values())[seed % len(STORAGES)]
    for alpha in (0, 1e-3, 10):
        fit = riata.Ridge(alpha, **options).fit(store(x), y, **rows)
        assert objective.violation(alpha / weight, fit.coef_) <= 1e-9


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("alpha", [1.0, [3.0, 0.1, 3.0]])
def test_targets_agree_with_scikit_learn(shape, alpha):
    x, y = regression(0, *shape)
    y = y[:, None] + x[:, :3]
    expected = linear_model.Ridge(np.array(alpha) if np.ndim(alpha) else alpha, solver="svd")
    fit = riata.Ridge(alpha).fit(x, y)
    assert_allclose(fit.coef_, expected.fit(x, y).coef_, atol=1e-11)
    assert_allclose(fit.predict(x), expected.predict(x), atol=1e-11)


def test_a_large_sparse_fit_is_as_accurate():
    x = sp.random_array((20_000, 6_000), density=1e-3, rng=0, format="csr")
    y = x @ np.cos(np.arange(6_000)) + np.sin(np.arange(20_000))
    fit = riata.Ridge(0.5).fit(x, y)
    residuals = y - fit.predict(x)
    assert_allclose(x.T @ residuals, 0.5 * fit.coef_, atol=1e-10)


def test_the_posterior_covariance():
    x, y = regression(0, 40, 6)
    fit = riata.Ridge(3, store_covariance=True).fit(x, y)
    centred = x - x.mean(axis=0)
    noise = np.sum((y - fit.predict(x)) ** 2) / (39 - fit.effective_df_)
    assert_allclose(fit.covariance_, noise * np.linalg.inv(centred.T @ centred + 3 * np.eye(6)))
    assert "standard error" in str(fit.summary())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("storage", ["c", "csc"])
@pytest.mark.parametrize("extra", ["plain", "weights", "gamma", "prior"])
def test_leave_one_out_equals_refits(shape, storage, extra):
    x, y = regression(0, *shape, correlation=0.5)
    weights = np.linspace(0.2, 3, len(y)) if extra == "weights" else np.ones(len(y))
    gamma = np.diff(np.identity(shape[1]), axis=0) if extra == "gamma" else None
    prior = np.cos(np.arange(shape[1])) * (extra == "prior")
    fit = riata.RidgeCV(12, gamma=gamma, prior_mean=prior).fit(STORAGES[storage](x), y, weights)
    for alpha, error, coef in zip(fit.alphas_, fit.cv_mean_, fit.path_.coef, strict=True):
        refits = [
            ridge_by_svd(x, y, alpha, weights * (np.arange(len(y)) != i), gamma, prior)
            for i in range(len(y))
        ]
        errors = [(y[i] - x[i] @ slopes - start) ** 2 for i, (slopes, start) in enumerate(refits)]
        assert error == pytest.approx(np.average(errors, weights=weights), rel=1e-6)
        assert_allclose(coef, ridge_by_svd(x, y, alpha, weights, gamma, prior)[0], atol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_gcv_equals_its_definition(shape):
    x, y = regression(0, *shape)
    fit = riata.RidgeCV(10, criterion="gcv").fit(x, y)
    centred = x - x.mean(axis=0)
    for alpha, score in zip(fit.alphas_[:6], fit.cv_mean_, strict=False):
        inverse = np.linalg.inv(centred.T @ centred + alpha * np.identity(shape[1]))
        hat = centred @ inverse @ centred.T + 1 / len(y)
        expected = np.mean((y - hat @ y) ** 2) / (1 - np.trace(hat) / len(y)) ** 2
        assert score == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_folds_equal_refits(shape):
    x, y = regression(0, *shape)
    fit = riata.RidgeCV(8, cv=KFold(5)).fit(x, y)
    for alpha, error in zip(fit.alphas_, fit.cv_mean_, strict=True):
        errors = []
        for train, test in KFold(5).split(x):
            coef, intercept = ridge_by_svd(x[train], y[train], alpha)
            errors.append(np.mean((y[test] - x[test] @ coef - intercept) ** 2))
        assert error == pytest.approx(np.mean(errors))


@pytest.mark.parametrize("unit", [1e-8, 1.0, 1e8])
@pytest.mark.parametrize("shape", [(200, 30), (60, 100)])
def test_the_grid_brackets_the_optimum_in_any_units(unit, shape):
    x, y = regression(0, *shape, correlation=0.5, noise=3)
    fit, plain = riata.RidgeCV().fit(unit * x, y), riata.RidgeCV().fit(x, y)
    assert fit.alphas_.min() < fit.alpha_ < fit.alphas_.max()
    assert fit.alpha_ == pytest.approx(plain.alpha_ * unit**2)
    assert fit.path_.converged.all()


def test_each_target_may_have_its_alpha():
    x, y = regression(0, 50, 10)
    y = np.column_stack([y, y + 5 * np.cos(np.arange(50) ** 2)])
    fit = riata.RidgeCV(alpha_per_target=True).fit(x, y)
    expected = linear_model.RidgeCV(fit.alphas_, alpha_per_target=True).fit(x, y)
    assert fit.alpha_[0] < fit.alpha_[1]
    assert_allclose(fit.alpha_, expected.alpha_)
    assert_allclose(fit.coef_, expected.coef_)
    assert_allclose(fit.best_score_, expected.best_score_)


@pytest.mark.kernels
@pytest.mark.parametrize("spread", [1.0, 3e-2, 1e-5])
@pytest.mark.parametrize("order", "CF")
def test_many_columns_keep_all_their_digits(spread, order):
    """These start from a Gram matrix in single precision, and the last has to give it up."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 1)) + spread * rng.normal(size=(900, 531))
    x, y = np.asarray(x * rng.uniform(0.5, 2, 531) + 1, order=order), rng.normal(size=900)
    alpha = 1e-3 * spread
    fit = riata.Ridge(alpha).fit(x, y)
    u, s, vt = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    expected = vt.T @ (s / (s**2 + alpha) * (u.T @ (y - y.mean())))
    assert np.linalg.norm(fit.coef_ - expected) < 1e-13 / spread * np.linalg.norm(expected)
    assert fit.effective_df_ == pytest.approx(np.sum(s**2 / (s**2 + alpha)), rel=1e-6)
