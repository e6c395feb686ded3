import pickle

import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from reference import STORAGES, Objective, random_problem, regression
from sklearn.linear_model import enet_path

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(400))
def test_random_paths_are_optimal(seed):
    x, y, options = random_problem(seed, largest=250 if seed % 10 == 0 else 50)
    store = list(STORAGES.values())[seed % 7 % len(STORAGES)]
    path = riata.fit_path(store(x), y, alphas=[1, 3, 20, 40][seed % 4], **options)
    Objective(x, y, **options).check(path)


@pytest.mark.parametrize("seed", range(400, 600))
def test_random_single_fits_are_optimal(seed):
    x, y, options = random_problem(seed)
    store = list(STORAGES.values())[seed % len(STORAGES)]
    path = riata.fit_path(store(x), y, alphas=[[0.3, 1e-2, 1e-5, 0.0][seed % 4]], **options)
    Objective(x, y, **options).check(path)


@pytest.mark.parametrize("seed", range(600, 700))
def test_the_grid_starts_at_the_true_alpha_max(seed):
    x, y, options = random_problem(seed)
    options["l1_ratio"] = max(options["l1_ratio"], 0.2)
    objective = Objective(x, y, **options)
    alpha_max = riata.fit_path(x, y, alphas=1, **options).alphas[0]
    path = riata.fit_path(x, y, alphas=alpha_max * np.array([1, 0.999, 1e-9]), **options)
    anchor = np.clip(objective.prior, objective.lower, objective.upper)
    moves = np.abs(path.coef - anchor)[:, objective.l1 > 0].sum(axis=1)
    assert moves[0] <= 1e-12
    assert moves[1] > 0 or moves[2] == 0


@pytest.mark.parametrize("seed", range(700, 730))
def test_agrees_with_cvxpy(seed):
    x, y, options = random_problem(seed, largest=25)
    objective = Objective(x, y, **options)
    coef = riata.fit_path(x, y, alphas=[0.05], **options).coef[0]
    expected = objective.solve_with_cvxpy(0.05)
    assert objective.value(0.05, coef) == pytest.approx(objective.value(0.05, expected), abs=1e-8)


@pytest.mark.parametrize("shape", [(200, 30), (40, 120)])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
@pytest.mark.parametrize("positive", [False, True])
def test_agrees_with_converged_scikit_learn(shape, l1_ratio, positive):
    x, y = regression(1, *shape, correlation=0.3)
    x, y = x - x.mean(axis=0), y - y.mean()
    path = riata.fit_path(x, y, l1_ratio=l1_ratio, alphas=20, eps=1e-2, positive=positive)
    _, coef, _ = enet_path(
        x, y, l1_ratio=l1_ratio, alphas=path.alphas, positive=positive, tol=1e-13, max_iter=10**6
    )
    assert_allclose(path.coef, coef.T, atol=1e-8)


def test_orthonormal_columns_give_soft_thresholding():
    x = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 8)))[0]
    b = np.linspace(-2, 3, 8)
    coef = riata.fit_path(x, x @ b, alphas=[0.02], fit_intercept=False).coef[0]
    assert_allclose(coef, np.sign(b) * np.maximum(np.abs(b) - 50 * 0.02, 0), atol=1e-13)


def sparse_regression(seed, rows, columns, density):
    rng = np.random.default_rng(seed)
    x = sp.random_array((rows, columns), density=density, format="csc", rng=rng)
    return x, x @ (rng.normal(size=columns) * (rng.random(columns) < 0.2)) + rng.normal(size=rows)


def one_hot_regression(seed, rows, levels):
    rng = np.random.default_rng(seed)
    blocks = [sp.eye_array(count, format="csr")[rng.integers(count, size=rows)] for count in levels]
    x = sp.hstack(blocks, format="csr")
    return x, x @ rng.normal(size=x.shape[1]) + rng.normal(size=rows)


LARGE = {
    "sparse wide": lambda: sparse_regression(0, 1500, 5000, 0.004),
    "sparse tall": lambda: sparse_regression(1, 4000, 1500, 0.003),
    "sparse with a dense Gram matrix": lambda: sparse_regression(2, 20000, 60, 0.1),
    "one-hot": lambda: one_hot_regression(3, 8000, [3, 12, 1200]),
    "dense wide": lambda: regression(4, 150, 3000, correlation=0.5),
    "dense square": lambda: regression(5, 900, 800, nonzero=400),
}


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.parametrize("options", [{}, {"l1_ratio": 0.1}, {"l1_ratio": 0.0}, {"lower": -0.05}])
def test_large_supports_are_optimal(name, options):
    x, y = LARGE[name]()
    options = {**options, "sample_weight": np.random.default_rng(0).integers(4, size=len(y))}
    path = riata.fit_path(x, y, alphas=12, eps=0.02, **options)
    objective = Objective(x, y, **options)
    objective.check(path)
    objective.check(riata.fit_path(x, y, alphas=path.alphas[-1:], **options))


def test_given_alphas_are_all_fitted_in_their_order():
    x, y = regression(0, 50, 10)
    alphas = [0.01, 100.0, 0.0, 0.5, 0.5, 1e-9]
    path = riata.fit_path(x, y, alphas=alphas)
    assert_array_equal(path.alphas, alphas)
    Objective(x, y).check(path)


def test_the_summaries_match_their_definitions():
    x, y = regression(0, 60, 10)
    weights, offset = np.arange(60.0), np.linspace(0, 1, 60)
    path = riata.fit_path(x, y, sample_weight=weights, offset=offset)
    predictions = path.predict(x, offset)
    assert_allclose(predictions, x @ path.coef.T + path.intercept + offset[:, None])
    errors = weights @ (y[:, None] - predictions) ** 2
    assert_allclose(path.deviance_explained, 1 - errors / errors[0], atol=1e-12)
    assert_array_equal(path.df, np.count_nonzero(path.coef, axis=1))
    assert_array_equal(path.sparse_coef.toarray(), path.coef)
    assert_array_equal(pickle.loads(pickle.dumps(path)).coef, path.coef)


@pytest.mark.parametrize("shape", [(80, 12), (30, 200)])
@pytest.mark.parametrize("storage", ["c", "csr"])
def test_targets_are_fitted_independently(shape, storage):
    x, y = regression(0, *shape)
    targets = np.column_stack([y, 100 * x[:, 7] - y, np.ones(len(y))])
    offset = np.random.default_rng(0).normal(size=targets.shape) * [1, 1, 0]
    path = riata.fit_path(STORAGES[storage](x), targets, alphas=15, offset=offset)
    assert path.predict(x).shape == (len(y), 15, 3)
    assert not path.coef[0].any()
    for target in range(3):
        alone = riata.fit_path(x, targets[:, target] - offset[:, target], alphas=path.alphas)
        assert_allclose(path.coef[:, target], alone.coef, atol=1e-8)
        assert_allclose(path.intercept[:, target], alone.intercept, atol=1e-8)


def test_standardize_is_the_fit_of_scaled_columns():
    x, y = regression(0, 70, 9)
    x *= np.logspace(-3, 3, 9)
    scaled = riata.fit_path(x / x.std(axis=0), y, l1_ratio=0.6)
    path = riata.fit_path(x, y, l1_ratio=0.6, standardize=True)
    assert_allclose(path.alphas, scaled.alphas)
    assert_allclose(path.coef * x.std(axis=0), scaled.coef, atol=1e-11)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.uint64, bool, ">f8", object])
@pytest.mark.parametrize("shape", [(60, 30), (20, 90)])
def test_any_real_dtype_is_read_exactly(dtype, shape):
    x, y = regression(0, *shape)
    x = np.abs(4 * x - 1).round(1 if np.dtype(dtype).kind != "b" else -1).astype(dtype)
    expected = riata.fit_path(x.astype(float), y, alphas=10).coef
    for order in "CF":
        assert_allclose(riata.fit_path(x.copy(order), y, alphas=10).coef, expected, atol=1e-10)


def test_lists_and_read_only_maps_are_accepted(tmp_path):
    x, y = regression(0, 40, 5)
    np.save(tmp_path / "x.npy", x)
    expected = riata.fit_path(x, y).coef
    assert_array_equal(riata.fit_path(np.load(tmp_path / "x.npy", mmap_mode="r"), y).coef, expected)
    assert_array_equal(riata.fit_path(x.tolist(), y.tolist()).coef, expected)


def test_the_certificate_is_the_true_violation_when_a_fit_stops_early():
    x, y = regression(0, 40, 400, correlation=0.9)
    with pytest.warns(riata.ConvergenceWarning, match=r"certificate is \d"):
        path = riata.fit_path(x, y, alphas=[1e-4], max_iter=1)
    assert not path.converged[0]
    assert path.certificate[0] == pytest.approx(Objective(x, y).violation(1e-4, path.coef[0]))


def test_an_unreachable_tolerance_is_reported():
    x, y = regression(0, 40, 400)
    with pytest.warns(riata.ConvergenceWarning):
        path = riata.fit_path(x, y, tol=1e-30)
    assert path.certificate.max() < 1e-12
