import numpy as np
import pylops
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose
from reference import stacked_solution
from scipy.optimize import lsq_linear
from scipy.sparse.linalg import aslinearoperator

FORMS = {
    "dense": np.asarray,
    "sparse": sp.csr_array,
    "scipy": aslinearoperator,
    "pylops": pylops.MatrixMult,
}
NOISE = 0.01


def blur(size, width=2.0):
    """A blurring matrix, second differences, a true signal and its noisy image."""
    t = np.arange(size)
    a = np.exp(-(((t[:, None] - t) / width) ** 2) / 2) / (2.5 * width)
    x = np.maximum(np.sin(t / size * 15), 0) ** 2
    noise = NOISE * np.random.default_rng(0).normal(size=size)
    return a, np.diff(np.identity(size), 2, axis=0), x, a @ x + noise


@pytest.mark.parametrize("size", [40, 520], ids=["tabulated", "matrix-free"])
@pytest.mark.parametrize("a_form", FORMS)
@pytest.mark.parametrize("gamma_form", FORMS)
def test_equals_the_stacked_problem(size, a_form, gamma_form):
    a, gamma, x, b = blur(size)
    fit = riata.tikhonov(FORMS[a_form](a), b, FORMS[gamma_form](gamma), 0.3, x0=x[::-1])
    assert_allclose(fit.x, stacked_solution(a, b, gamma, 0.3, x[::-1]), atol=1e-9)
    assert fit.residual_norm == pytest.approx(np.linalg.norm(a @ fit.x - b))
    assert fit.penalty_norm == pytest.approx(np.linalg.norm(gamma @ (fit.x - x[::-1])))


@pytest.mark.parametrize("gamma", [None, 2.0, np.linspace(-1, 2, 30)])
@pytest.mark.parametrize("rows", [12, 30])
def test_diagonal_penalties_many_alphas_and_right_hand_sides(gamma, rows):
    a, _, _, b = blur(30)
    a, b, alphas = a[:rows], np.column_stack([b, b**2])[:rows], [0.1, 5.0, 1e-6]
    matrix = np.diag(np.broadcast_to(1.0 if gamma is None else gamma, 30))
    expected = [[stacked_solution(a, side, matrix, alpha) for side in b.T] for alpha in alphas]
    assert_allclose(riata.tikhonov(a, b, gamma, alphas).x, np.swapaxes(expected, 1, 2), atol=1e-9)


def test_the_prior_fills_in_the_null_space():
    assert_allclose(riata.tikhonov([[1, 0]], [2], alpha=1e-12, x0=[5, 7]).x, [2, 7])


@pytest.mark.parametrize(("size", "form"), [(60, "dense"), (60, "sparse"), (520, "scipy")])
def test_bounds(size, form):
    a, gamma, _, b = blur(size)
    rows, padded = np.vstack([a, 0.5 * gamma]), np.append(b, np.zeros(size - 2))
    x = riata.tikhonov(FORMS[form](a), b, gamma, 0.25, lower=0, upper=0.9).x
    gradient = rows.T @ (rows @ x - padded)
    assert (x.min(), x.max()) == (0, 0.9)
    assert_allclose(x, np.clip(x - gradient, 0, 0.9), atol=1e-10)
    if size < 100:
        assert_allclose(x, lsq_linear(rows, padded, (0, 0.9), "bvls", tol=1e-14).x, atol=1e-9)


def gcv(a, b, gamma, alpha):
    hat = a @ np.linalg.solve(a.T @ a + alpha * gamma.T @ gamma, a.T)
    return np.mean((b - hat @ b) ** 2) / (1 - np.trace(hat) / len(b)) ** 2


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("has_gamma", [False, True])
def test_gcv_is_at_its_minimum(form, has_gamma):
    a, gamma, _, b = blur(80)
    alpha = riata.tikhonov(FORMS[form](a), b, gamma if has_gamma else None, "gcv").alpha
    gamma = gamma if has_gamma else np.identity(80)
    others = [gcv(a, b, gamma, other) for other in alpha * np.geomspace(0.01, 100, 20)]
    assert gcv(a, b, gamma, alpha) <= min(others)


def test_the_l_curve_is_most_curved_at_the_choice():
    a, gamma, _, b = blur(80)
    alphas = np.geomspace(1e-5, 1e2, 300)
    many = riata.tikhonov(a, b, gamma, alphas)
    du, dv = (np.gradient(np.log(norms)) for norms in (many.residual_norm, many.penalty_norm))
    curvature = (du * np.gradient(dv) - dv * np.gradient(du)) / (du**2 + dv**2) ** 1.5
    alpha = riata.tikhonov(a, b, gamma, "lcurve").alpha
    assert alpha == pytest.approx(alphas[np.argmax(curvature)], rel=0.06)


@pytest.mark.parametrize(("size", "form"), [(80, "dense"), (520, "scipy")])
@pytest.mark.parametrize("lower", [None, 0.0])
def test_the_discrepancy_matches_the_noise(size, form, lower):
    a, gamma, _, b = blur(size)
    fit = riata.tikhonov(FORMS[form](a), b, gamma, "discrepancy", noise=1.2 * NOISE, lower=lower)
    assert fit.residual_norm == pytest.approx(1.2 * NOISE * np.sqrt(size), rel=1e-4)


@pytest.mark.parametrize("rule", ["gcv", "lcurve"])
def test_operators_choose_as_matrices_do(rule):
    a, gamma, _, b = blur(520)
    expected = riata.tikhonov(a, b, gamma, rule).alpha
    fit = riata.tikhonov(aslinearoperator(a), b, gamma, rule)
    assert fit.alpha == pytest.approx(expected, rel=0.3)


@pytest.mark.parametrize(("size", "form"), [(30, "dense"), (30, "sparse"), (520, "scipy")])
@pytest.mark.parametrize("alpha", [1.0, "gcv"])
def test_a_common_null_vector_is_an_error(size, form, alpha):
    a, _, _, b = blur(size)
    a = FORMS[form](a - a.mean(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="common null vector"):
        riata.tikhonov(a, b, riata.operators.difference(size), alpha)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gamma": np.identity(5)}, "gamma has 5 columns, but there are 30"),
        ({"alpha": "discrepancy", "noise": 50.0}, "noise level 50 cannot be reached"),
        ({"alpha": "discrepancy", "noise": 1e-4, "upper": 0.1}, "cannot be reached"),
        ({"alpha": "discrepancy"}, "needs a positive noise"),
        ({"alpha": "best"}, "alpha must be one of"),
        ({"alpha": -1}, "not negative"),
        ({"x0": np.nan}, "x0 contains NaN"),
        ({"lower": 1, "upper": 0}, "lower"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    a, _, _, b = blur(30)
    with pytest.raises(ValueError, match=message):
        riata.tikhonov(a, b, **arguments)


@pytest.mark.parametrize("shape", [(7,), (4, 6), (3, 5, 4)])
@pytest.mark.parametrize("order", [1, 2])
def test_differences_run_along_every_axis(shape, order):
    grid = np.random.default_rng(0).normal(size=shape)
    expected = np.concatenate([np.diff(grid, order, axis).ravel() for axis in range(len(shape))])
    assert_allclose(riata.operators.difference(shape, order) @ grid.ravel(), expected)


@pytest.mark.parametrize("shape", [(7,), (4, 6)])
def test_fourier_weights_each_frequency(shape):
    grid, weights = np.random.default_rng(0).normal(size=(2, *shape))
    image = riata.operators.fourier(weights) @ grid.ravel()
    expected = np.linalg.norm(weights * np.fft.fftn(grid, norm="ortho"))
    assert np.linalg.norm(image) == pytest.approx(expected)


@pytest.mark.parametrize("rule", ["gcv", "lcurve"])
def test_a_right_hand_side_of_zeros_gives_zeros(rule):
    a, gamma, _, b = blur(60)
    assert not riata.tikhonov(a, 0 * b, gamma, rule).x.any()
