import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose
from reference import Objective, assert_same, random_problem, regression
from sklearn import linear_model


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
@pytest.mark.parametrize("options", [{}, {"alpha": 0.05, "fit_intercept": False}])
@pytest.mark.parametrize("targets", [None, 1, 3])
def test_namesakes_give_the_same_fit(name, options, targets):
    x, y = regression(0, 80, 12)
    y = y if targets is None else y[:, None] + x[:, :targets]
    weights = np.linspace(0, 2, 80)
    expected = getattr(linear_model, name)(**options, tol=1e-14).fit(x, y, weights)
    fit = getattr(riata, name)(**options).fit(x, y, weights)
    assert_same(fit.coef_, expected.coef_, atol=1e-10)
    assert_allclose(fit.intercept_, expected.intercept_, atol=1e-10)
    assert_same(fit.predict(x), expected.predict(x), atol=1e-10)


@pytest.mark.parametrize("shape", [(100, 20), (40, 300)])
def test_a_warm_start_reaches_the_same_optimum_sooner(shape):
    x, y = regression(0, *shape, correlation=0.8)
    fit = riata.Lasso(0.5, warm_start=True).fit(x, y)
    cold = riata.Lasso(0.01).fit(x, y)
    assert_allclose(fit.set_params(alpha=0.01).fit(x, y).coef_, cold.coef_, atol=1e-10)
    assert fit.fit(x, y).n_iter_ == 1 < cold.n_iter_
    assert fit.set_params(upper=0.1).fit(x, y).coef_.max() == 0.1
    assert fit.fit(x[:, :3], y).coef_.shape == (3,)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(40))
def test_the_duality_gap_bounds_the_excess(seed):
    x, y, options = random_problem(seed)
    options.pop("penalty_factor", None)
    options["standardize"] = False
    objective = Objective(x, y, **options)
    rows = {name: options.pop(name, None) for name in ("sample_weight", "offset")}
    exact = riata.ElasticNet(0.01, **options).fit(x, y, **rows)
    rough = riata.ElasticNet(0.01, max_iter=1, **options).fit(x, y, **rows)
    excess = objective.value(0.01, rough.coef_) - objective.value(0.01, exact.coef_)
    assert 0 <= exact.dual_gap_ < 1e-8
    assert rough.dual_gap_ >= excess - 1e-10


def test_a_wide_lasso_reaches_a_tiny_alpha():
    x, y = regression(0, 200, 2000)
    fit = riata.Lasso(1e-6, max_iter=80).fit(x, y)
    pull = x.T @ (y - fit.predict(x)) / 200 / 1e-6
    assert_allclose(pull[fit.coef_ != 0], np.sign(fit.coef_[fit.coef_ != 0]), atol=1e-5)
    assert np.abs(pull).max() < 1 + 1e-5
