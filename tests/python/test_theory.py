"""The identities of the lasso's relatives."""

import cvxpy as cp
import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose
from reference import dataset, recorded, regression
from riata import conventions
from sklearn.model_selection import KFold, cross_val_score


def orthonormal(rows=50, columns=6):
    """Centred columns with X'X = I, a response, and its least-squares estimate."""
    x, _ = regression(0, rows, columns)
    x = np.linalg.qr(x - x.mean(axis=0))[0]
    y = x @ np.linspace(-3, 5, columns) + 0.3 * np.cos(np.arange(rows))
    return x, y, x.T @ y


def centred(rows=60, columns=7, correlation=0.6):
    x, y = regression(0, rows, columns, correlation)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), y - y.mean()
    return x, y, np.linalg.lstsq(x, y, None)[0]


def minimize(objective, coef, constraints=(), tol=1e-10):
    accuracy = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], tol)
    cp.Problem(cp.Minimize(objective), list(constraints)).solve("CLARABEL", **accuracy)
    return coef.value


def test_orthonormal_columns_are_thresholded():
    (x, y, b), strength = orthonormal(), 0.06
    lasso = riata.Lasso(conventions.from_textbook(strength).alpha).fit(x, y)
    assert_allclose(lasso.coef_, np.sign(b) * np.maximum(np.abs(b) - 25 * strength, 0))
    assert_allclose(lasso.coef_, riata.soft_threshold(b, 25 * strength))
    ridge = riata.ElasticNet(**conventions.from_textbook(strength, 1)._asdict()).fit(x, y)
    assert_allclose(ridge.coef_, b / (1 + 50 * strength))
    subset = riata.BestSubset(alpha=strength).fit(x, y)
    assert_allclose(subset.coef_, np.where(np.abs(b) >= np.sqrt(50 * strength), b, 0))
    assert_allclose(subset.coef_, riata.hard_threshold(b, np.sqrt(50 * strength)))


def test_the_textbook_elastic_net():
    (x, y, _), coef = centred(), cp.Variable(7)
    penalty = 0.3 * cp.sum_squares(coef) + 0.7 * cp.norm1(coef)
    expected = minimize(cp.sum_squares(y - x @ coef) / 60 + 0.5 * penalty, coef)
    converted = conventions.from_textbook(0.5, 0.3)
    assert_allclose(riata.ElasticNet(**converted._asdict()).fit(x, y).coef_, expected, atol=1e-7)
    assert conventions.to_textbook(*converted) == pytest.approx((0.5, 0.3))


def test_the_glmnet_elastic_net():
    cars, expected = dataset("datasets", "mtcars"), recorded("gaussian")
    y = cars.pop("mpg")
    for strength, coef in zip(expected["alphas"], expected["coef"], strict=True):
        converted = conventions.from_glmnet(strength, 0.3, y.std(ddof=0))
        fit = riata.ElasticNet(**converted._asdict(), standardize=True).fit(cars, y)
        assert_allclose(fit.coef_, coef, atol=1e-8)
        assert conventions.to_glmnet(*converted, y.std(ddof=0)) == pytest.approx((strength, 0.3))


@pytest.mark.parametrize("shape", [(60, 7), (20, 50)])
@pytest.mark.parametrize("bound", [0.01, 2.0])
def test_constraints_are_met_with_their_multipliers(shape, bound):
    (x, y, _), coef = centred(*shape), cp.Variable(shape[1])
    for make, name, norm in (
        (riata.Lasso, "max_l1_norm", cp.norm1),
        (riata.Ridge, "max_squared_norm", cp.sum_squares),
    ):
        fit = make(**{name: bound}).fit(x, y)
        expected = minimize(cp.sum_squares(y - x @ coef), coef, [norm(coef) <= bound], 1e-8)
        assert norm(fit.coef_).value == pytest.approx(bound, rel=1e-12)
        assert_allclose(fit.coef_, expected, atol=1e-4)
        assert_allclose(fit.coef_, make(fit.alpha_).fit(x, y).coef_, atol=1e-10)
        slack = make(**{name: 1e3}).fit(x, y)
        assert slack.alpha_ == 0
        assert slack.score(x, y) == pytest.approx(riata.Ridge(0).fit(x, y).score(x, y))


def test_a_bound_of_zero_gives_the_empty_model():
    assert not riata.Lasso(max_l1_norm=0).fit(*regression(0, 30, 4)).coef_.any()


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_the_adaptive_lasso(power):
    (x, y, b), coef = centred(), cp.Variable(7)
    penalty = np.abs(b) ** -power @ cp.abs(coef)
    expected = minimize(cp.sum_squares(y - x @ coef) / 120 + 0.1 * penalty, coef)
    assert_allclose(riata.AdaptiveLasso(0.1, power=power).fit(x, y).coef_, expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(80, 8), (60, 300)])
def test_the_first_stage_is_refitted_in_each_fold(shape):
    x, y = regression(0, *shape, noise=0.5)
    fit = riata.AdaptiveLassoCV(cv=KFold(4)).fit(x, y)
    refit = riata.AdaptiveLasso(fit.alpha_)
    scores = cross_val_score(refit, x, y, cv=4, scoring="neg_mean_squared_error")
    assert fit.cv_mean_.min() == pytest.approx(-scores.mean())
    assert_allclose(fit.coef_, refit.fit(x, y).coef_)
    assert fit.score(x, y) > 0.9


def test_the_garrote():
    (x, y, b), shares = centred(), cp.Variable(7, nonneg=True)
    expected = minimize(cp.sum_squares(y - (x * b) @ shares) / 120 + 0.1 * cp.sum(shares), shares)
    fit = riata.NonNegativeGarrote(0.1).fit(x, y)
    assert_allclose(fit.shrinkage_, expected, atol=1e-7)
    assert_allclose(fit.coef_, fit.shrinkage_ * b)


@pytest.mark.parametrize("shape", [(60, 7), (20, 40)])
@pytest.mark.parametrize("power", [1, 1.1, 1.5, 2, 4])
def test_a_convex_bridge(shape, power):
    (x, y, _), coef = centred(*shape), cp.Variable(shape[1])
    objective = cp.sum_squares(y - x @ coef) / (2 * len(y)) + 0.1 * cp.sum(cp.abs(coef) ** power)
    expected, least = minimize(objective, coef, tol=1e-9), objective.value
    coef.value = riata.Bridge(0.1, power).fit(x, y).coef_
    assert objective.value <= least + 1e-13
    assert_allclose(coef.value, expected, atol=1e-4)
    assert coef.value.all() == (power > 1)


@pytest.mark.parametrize("power", [0.2, 0.5, 0.9])
def test_a_concave_bridge_selects_and_is_best_for_orthonormal_columns(power):
    (x, y, b), grid = orthonormal(), np.linspace(-6, 6, 120_001)
    objectives = (grid - b[:, None]) ** 2 / 100 + 0.03 * np.abs(grid) ** power
    fit = riata.Bridge(0.03, power).fit(x, y)
    assert_allclose(fit.coef_, grid[objectives.argmin(axis=1)], atol=1e-4)
    assert 0 < fit.df_ < 6


@pytest.mark.parametrize("scaling", ["adaptive", "lasso", 0.0, 0.62, 1.0])
@pytest.mark.parametrize("norm", [1, 2])
def test_the_rescaled_objective_in_any_units(scaling, norm):
    (x, y, b), coef, prior = centred(), cp.Variable(7), np.linspace(-0.5, 0.5, 7)
    threshold = {"adaptive": 1.0, "lasso": 0.0}.get(scaling, scaling)
    is_near = np.abs(np.corrcoef(x.T)) >= threshold - 1e-12
    moves = cp.multiply(coef - prior, is_near.sum(axis=1) / (is_near @ np.abs(b - prior)))
    loss = cp.sum_squares(y - x @ coef) / np.sum((y - x @ prior) ** 2)
    objective = (
        loss + 0.04 * cp.norm1(moves) if norm == 1 else 0.98 * loss + 0.02 * cp.sum_squares(moves)
    )
    units = np.geomspace(1e-3, 1e3, 7)
    fit = riata.RescaledLasso(0.02, scaling=scaling, norm=norm, prior_mean=prior / units)
    fit.fit(x * units + 5, y + 2)
    assert_allclose(fit.coef_ * units, minimize(objective, coef), atol=1e-6)
    simplicity = np.abs(fit.coef_ * units - prior).sum() / np.abs(b - prior).mean()
    assert fit.effective_df_ == pytest.approx(simplicity)


def test_the_r2_matrix():
    (x, y, b), prior = centred(), np.linspace(-0.5, 0.5, 7)
    fit, rest = riata.RescaledLasso(prior_mean=prior).fit(x, y), y - x @ prior
    expected = np.outer(x.T @ rest, x.T @ rest) @ np.linalg.inv(x.T @ x) / (rest @ rest)
    assert_allclose(fit.r2_matrix_, expected)
    r2 = 1 - np.sum((y - x @ b) ** 2) / (rest @ rest)
    assert fit.r2_contributions_.sum() == pytest.approx(r2)
    assert fit.entry_alphas_.max() == pytest.approx(np.abs(expected.diagonal()).max())


def test_uncorrelated_columns_enter_at_their_share_of_r2():
    x, y, b = orthonormal()
    shares = b**2 / np.sum((y - y.mean()) ** 2)
    fit = riata.RescaledLasso(0.05).fit(x, y)
    assert_allclose(fit.coef_, b * np.maximum(0, 1 - 0.05 / shares))
    assert_allclose(fit.entry_alphas_, shares)
    fit.set_params(scaling="lasso")
    assert_allclose(fit.fit(x, y).entry_alphas_, np.sqrt(shares) * np.sqrt(shares).mean())
    assert_allclose(fit.fit(x, x[:, :3].sum(axis=1)).entry_alphas_[:3], 1 / 6)


def test_the_rescaled_ridge_of_one_column():
    x, y, b = centred(columns=1)
    r2 = np.corrcoef(x[:, 0], y)[0, 1] ** 2
    assert_allclose(riata.RescaledLasso(0.3, norm=2).fit(x, y).coef_, b / (1 + 0.3 / (r2 * 0.7)))


@pytest.mark.parametrize("rule", ["cv", "bic"])
def test_lambda_may_be_chosen(rule):
    x = np.random.default_rng(0).normal(size=(300, 11))
    fit = riata.RescaledLasso(rule).fit(x[:, :10], x[:, 0] - x[:, 1] + x[:, 10])
    assert_allclose(fit.coef_, [1, -1] + 8 * [0], atol=0.15)
    assert 0 < fit.alpha_ < 0.05


@pytest.mark.parametrize("columns", [list(range(30)), [0, 1, 1]])
def test_the_rescaled_lasso_needs_a_unique_estimate(columns):
    x, y = regression(0, 20, 30)
    with pytest.raises(ValueError, match=r"not unique.*first_stage"):
        riata.RescaledLasso().fit(x[:, columns], y)
    estimate = riata.Ridge().fit(x[:, columns], y).coef_
    assert riata.RescaledLasso(first_stage=estimate).fit(x[:, columns], y).coef_.any()
