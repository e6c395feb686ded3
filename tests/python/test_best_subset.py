from itertools import combinations

import numpy as np
import pytest
import riata
from numpy.testing import assert_allclose
from reference import prostate, random_problem, regression, seeds
from sklearn.model_selection import KFold, cross_val_score


def least_error(x, y, size, forced=(), weights=None):
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
    errors = []
    for subset in combinations(range(x.shape[1]), size):
        if set(forced) <= set(subset):
            design = roots[:, None] * np.column_stack([np.ones(len(y)), x[:, subset]])
            residuals = roots * y - design @ np.linalg.lstsq(design, roots * y, None)[0]
            errors.append(residuals @ residuals / (roots @ roots))
    return min(errors)


@pytest.mark.parametrize("seed", seeds(40))
def test_agrees_with_brute_force(seed):
    x, y, options = random_problem(seed)
    x, weights = x[:, :9], options.get("sample_weight")
    forced = [x.shape[1] - 1] * (seed % 3 == 0)
    fit = riata.BestSubset(alpha=0.0, forced=forced).fit(x, y, weights)
    assert fit.optimal_
    for size, subset, error in zip(fit.sizes_, fit.subsets_, fit.mse_path_, strict=True):
        expected = pytest.approx(least_error(x, y, size, forced, weights), abs=1e-9 * y.var())
        assert error == expected
        assert least_error(x[:, subset], y, size, (), weights) == expected


def test_esl_table_3_3():
    (x, y), _, table = prostate()
    fit = riata.BestSubset(2).fit(x, y)
    assert_allclose([fit.intercept_, *fit.coef_], table["best_subset"][:9], atol=5e-4)


@pytest.mark.parametrize("criterion", [None, "bic", "ebic", "cv"])
@pytest.mark.parametrize(("method", "columns"), [("exact", 15), ("forward", 2000)])
def test_the_true_columns_are_found(criterion, method, columns):
    x = np.random.default_rng(0).normal(size=(300, columns + 1))
    fit = riata.BestSubset(criterion=criterion, method=method)
    fit.fit(x[:, :-1], x[:, 3:6].sum(axis=1) + x[:, -1])
    assert fit.support_[3:6].all()
    # BIC lets in about one noise column in sixty.
    assert fit.support_.sum() <= {"bic": 3 + columns / 30, "cv": 10}.get(criterion, 3)
    assert fit.optimal_ == (method == "exact")


def test_no_swap_improves_a_forward_result():
    x, y = regression(0, 50, 25, correlation=0.9, nonzero=10)
    fit = riata.BestSubset(4, method="forward").fit(x, y)
    for column in np.flatnonzero(~fit.support_):
        candidates = x[:, fit.support_ | (np.arange(25) == column)]
        assert least_error(candidates, y, 4) >= fit.mse_path_[-1] - 1e-12


def test_the_search_is_repeated_in_each_fold():
    x, y = regression(0, 40, 8)
    fit = riata.BestSubset(criterion="cv", cv=KFold(4)).fit(x, y)
    scores = cross_val_score(riata.BestSubset(3), x, y, cv=4, scoring="neg_mean_squared_error")
    assert fit.cv_mean_[3] == pytest.approx(-scores.mean())


def test_limits():
    x, y = regression(0, 600, 500, nonzero=0)
    with pytest.raises(ValueError, match="limit is 60 columns"):
        riata.BestSubset(20).fit(x, y)
    with pytest.warns(riata.ConvergenceWarning, match="time_limit"):
        fit = riata.BestSubset(20, time_limit=0.05).fit(x, y)
    assert not fit.optimal_
    assert fit.support_.sum() == 20
