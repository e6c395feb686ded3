"""The losses other than least squares, against R, cvxpy and their own derivatives."""

import cvxpy as cp
import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_allclose
from reference import STORAGES, dataset, random_problem, recorded, regression, seeds
from riata import _core
from riata.families import Family
from scipy.special import logsumexp
from sklearn import linear_model, metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_score


def cox_loss(y, eta, weights):
    """Efron's partial likelihood, with tied events sharing their mean weight."""
    risks, total = weights * np.exp(eta), 0.0
    events = (y[:, 1] == 1) & (weights > 0)
    for time in np.unique(y[events, 0]):
        tied = events & (y[:, 0] == time)
        shares = np.arange(tied.sum()) / tied.sum()
        at_risk = risks[y[:, 0] >= time].sum() - shares * risks[tied].sum()
        total = total + weights[tied].mean() * np.log(at_risk).sum() - weights[tied] @ eta[tied]
    return total


def by_row(loss):
    return lambda y, eta, weights: weights @ loss(y, eta)


# Written for complex eta too, so that a complex step gives derivatives to rounding.
LOSSES = {
    "binomial": by_row(lambda y, e: np.log(1 + np.exp(e)) - y * e),
    "poisson": by_row(lambda y, e: np.exp(e) - y * e),
    "gamma": by_row(lambda y, e: y * np.exp(-e) + e),
    "tweedie": by_row(lambda y, e: 2 * np.exp(e / 2) + 2 * y * np.exp(-e / 2)),
    "squared_hinge": by_row(lambda y, e: (m := 1 - (2 * y - 1) * e) ** 2 * (m.real > 0)),
    "cox": cox_loss,
}


def response(family, signal, seed=0):
    rng = np.random.default_rng(seed)
    eta = (signal - signal.mean()) / (signal.std() or 1)
    if family in ("binomial", "squared_hinge", "multinomial"):
        ranks = np.argsort(np.argsort(eta + rng.logistic(size=len(eta))))
        return ranks * (3 if family == "multinomial" else 2) // len(eta)
    if family == "cox":
        times = np.ceil(5 * rng.exponential(np.exp(-eta)))
        return np.column_stack([times, np.append(1, rng.random(len(eta) - 1) < 0.7)])
    counts = rng.poisson(np.exp(eta)) + np.eye(len(eta))[0]
    return {"gamma": rng.gamma(2, np.exp(eta)), "huber": signal}.get(family, counts)


def violation(family, x, y, path, options):
    """The worst breach of the optimality conditions along a path, per unit of a column's spread."""
    x = x.toarray() if sp.issparse(x) else x
    weights = np.broadcast_to(options.get("sample_weight", 1.0), len(x))
    weights = weights / weights.sum()
    spread = np.sqrt(weights @ (x - weights @ x) ** 2) * (np.ptp(x[weights > 0], axis=0) > 0)
    unit = spread if options.get("standardize") else 1.0
    ratio, factor = options.get("l1_ratio", 1.0), options.get("penalty_factor", 1.0)
    has_intercept = options.get("fit_intercept", True) or family == "cox"
    design = x - weights @ x if has_intercept else x
    worst = 0.0
    for alpha, coef, intercept in zip(path.alphas, path.coef, path.intercept, strict=True):
        eta = x @ coef + intercept + options.get("offset", 0.0)
        eta -= eta.max() * (family == "cox")
        slopes = np.array(
            [LOSSES[family](y, eta + 1e-30j * column, weights).imag / 1e-30 for column in design.T]
        )
        gap, l1 = coef - options.get("prior_mean", 0.0), alpha * ratio * factor * unit
        slopes += alpha * (1 - ratio) * factor * unit**2 * gap
        least, most = slopes + l1 * np.where(gap > 0, 1, -1), slopes + l1 * np.where(gap < 0, -1, 1)
        least[coef == options.get("lower")], most[coef == options.get("upper")] = -np.inf, np.inf
        sizes = np.sqrt(weights @ design**2)
        worst = max(worst, np.max(np.maximum(least, -most) / np.where(sizes > 1e-9, sizes, 1)))
        if has_intercept:
            worst = max(worst, abs(LOSSES[family](y, eta + 1e-30j, weights).imag / 1e-30))
    return worst


@pytest.mark.kernels
@pytest.mark.parametrize("family", LOSSES)
@pytest.mark.parametrize("seed", seeds(25))
def test_random_paths_are_optimal(family, seed):
    x, signal, options = random_problem(seed, largest=40)
    y = response(family, signal, seed)
    # These keep an optimum finite, and the loss in range.
    options["penalty_factor"] = np.maximum(options.get("penalty_factor", 1.0), 0.5)
    options["standardize"] &= options["fit_intercept"]
    if "sample_weight" in options:
        options["sample_weight"][[np.argmin(y), np.argmax(y)] if y.ndim == 1 else 0] = 1
    x /= max(1, np.abs(x).max())
    store = list(STORAGES.values())[seed % len(STORAGES)]
    path = riata.fit_path(store(x), y, family, alphas=12, eps=0.01, **options)
    assert path.converged.all()
    assert violation(family, x, y, path, options) < 1e-8


@pytest.mark.kernels
@pytest.mark.parametrize("family", ["binomial", "tweedie", "cox"])
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize(("shape", "mean"), [((2100, 9), 0), ((2100, 9), 30), ((90, 900), 30)])
def test_long_and_wide_paths_are_optimal(family, storage, shape, mean):
    x, signal = regression(0, *shape, correlation=0.3)
    x[:, 1] += mean
    y, rows = response(family, signal), np.arange(shape[0])
    options = {"sample_weight": rows % 3, "offset": np.sin(rows), "l1_ratio": 0.2}
    for alphas in (4, [0.02]):
        path = riata.fit_path(STORAGES[storage](x), y, family, alphas=alphas, eps=0.02, **options)
        assert path.converged.all()
        assert violation(family, x, y, path, options) < 1e-8


@pytest.mark.parametrize("shape", [(40, 300), (300, 100)])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("alphas", [[1e-4], [1e-6], [1, 1e-3, 1e-7]])
def test_an_svm_on_separable_classes_is_optimal(shape, l1_ratio, alphas):
    x, signal = regression(0, *shape, noise=0.1)
    y = 1 * (signal > np.quantile(signal, 0.7))
    path = riata.fit_path(x, y, "squared_hinge", l1_ratio, alphas, max_iter=100)
    assert path.converged.all()
    assert violation("squared_hinge", x, y, path, {"l1_ratio": l1_ratio}) < 1e-8


@pytest.mark.parametrize("storage", ["c", "fortran"])
def test_a_long_multinomial_fit_agrees_with_scikit_learn(storage):
    x, signal = regression(0, 2100, 9)
    y, weights = response("multinomial", signal), np.arange(2100) % 3
    fit = riata.GLMClassifier(1 / weights.sum(), l1_ratio=0).fit(STORAGES[storage](x), y, weights)
    expected = linear_model.LogisticRegression(solver="newton-cg", tol=1e-12).fit(x, y, weights)
    assert_allclose(fit.predict_proba(x), expected.predict_proba(x), atol=1e-8)


@pytest.mark.parametrize(
    "name", ["binomial", "poisson", "gamma", "tweedie", "huber", "squared_hinge", "multinomial"]
)
def test_curvatures_agree_with_finite_differences(name):
    x, signal = regression(0, 12, 3)
    family = Family(name, classes=np.arange(3 if name == "multinomial" else 2))
    y, linear = response(name, signal)[:, None] * 1.0, x[:, : family.outputs(1)].copy()
    steps = 1e-3 * np.identity(linear.size).reshape(-1, *linear.T.shape).swapaxes(1, 2)
    before, at, after = (
        _core.deviances(family, y, None, np.hstack(linear + sign * steps)) for sign in (-1, 0, 1)
    )
    expected = (before - 2 * at + after) / 1e-6 / (2 * 12)
    assert_allclose(_core.curvatures(family, y, None, linear), expected, rtol=1e-5, atol=1e-8)


def r_data(family):
    package, name, x, y = {
        "binomial": ("datasets", "infert", ["age", "parity", "induced", "spontaneous"], "case"),
        "multinomial": ("datasets", "iris", slice("Sepal.Length", "Petal.Width"), "Species"),
        "cox": (
            "survival",
            "veteran",
            ["trt", "karno", "diagtime", "age", "prior"],
            ["time", "status"],
        ),
    }.get(family, ("datasets", "quakes", ["lat", "long", "depth", "mag"], "stations"))
    frame = dataset(package, name)
    return frame.loc[:, x], frame[y]


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial", "cox"])
def test_agrees_with_glmnet(family):
    expected = recorded(family)
    path = riata.fit_path(
        *r_data(family), family, 0.7, expected["alphas"], standardize=True, ties="breslow"
    )
    coef = np.swapaxes(path.coef, 0, 1) if family == "multinomial" else path.coef
    assert_allclose(coef, expected["coef"], atol=1e-6)
    assert_allclose(path.deviance_explained, expected["deviance_explained"], atol=1e-7)
    if family != "cox":
        assert_allclose(path.intercept.T, expected["intercept"], atol=1e-5)


@pytest.mark.parametrize("family", ["gamma", "poisson", "huber"])
def test_collinear_columns_without_a_penalty_fit_as_their_basis_does(family):
    rng = np.random.default_rng(0)
    basis = np.column_stack([rng.normal(size=(60, 2)), np.eye(3)[np.arange(60) % 3][:, 1:]])
    x = np.column_stack([basis, 1 - basis[:, 2:].sum(axis=1), basis[:, :2] @ [3, -1]])
    y = rng.gamma(4, np.exp(basis[:, 0] / 3))
    path = riata.fit_path(x, y, family, alphas=[0], threshold=1e3)
    expected = riata.fit_path(basis, y, family, alphas=[0], threshold=1e3).predict(basis)
    assert_allclose(path.predict(x), expected, rtol=1e-7)
    assert np.abs(path.coef).max() < 100


def test_an_even_number_of_classes_has_one_lasso_solution():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 6))
    y = np.argmax(x[:, :4] @ rng.normal(size=(4, 4)) + rng.gumbel(size=(400, 4)), axis=1)
    on_a_path = riata.fit_path(x, y, "multinomial", alphas=np.geomspace(0.3, 1e-3, 30)).coef[-1]
    assert_allclose(riata.GLMClassifier(1e-3).fit(x, y).coef_, on_a_path, atol=1e-6)


def test_agrees_with_cv_glmnet():
    expected, folds = recorded("binomial_cv"), PredefinedSplit(np.arange(248) % 5)
    fit = riata.GLMClassifierCV(alphas=expected["alphas"], cv=folds, standardize=True)
    fit.fit(*r_data("binomial"))
    assert_allclose(fit.cv_mean_, expected["mean"], rtol=1e-7)
    assert_allclose(fit.cv_se_, expected["se"], rtol=1e-6)
    assert (fit.alpha_, fit.alpha_1se_) == (expected["min"], expected["one_se"])


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_agrees_with_glm(family):
    path, expected = riata.fit_path(*r_data(family), family, alphas=[0]), recorded(f"glm_{family}")
    assert_allclose([*path.intercept, *path.coef[0]], expected["coef"], rtol=1e-7)
    assert path.deviance_explained[0] == pytest.approx(expected["deviance_explained"])


@pytest.mark.parametrize("name", ["efron", "breslow", "weighted", "strata", "intervals"])
@pytest.mark.parametrize("shift", [0, 50])
def test_agrees_with_coxph(name, shift):
    x, y = r_data("cox")
    rows = {
        "weighted": {"sample_weight": np.arange(1, 138) % 3 + 1},
        "strata": {"strata": dataset("survival", "veteran")["celltype"]},
    }.get(name, {})
    if name == "intervals":
        heart = dataset("survival", "heart")
        x, y = heart[["age", "year", "surgery", "transplant"]], heart[["start", "stop", "event"]]
    fit = riata.CoxRegressor(0, ties="breslow" if name == "breslow" else "efron")
    assert_allclose(fit.fit(x + shift, y, **rows).coef_, recorded(name)["coef"], atol=1e-9)
    if name != "strata":
        assert fit.score(x + shift, y, **rows) == pytest.approx(recorded(name)["concordance"])


def test_survival_curves_agree_with_survfit_for_a_structured_y():
    x, y = r_data("cox")
    structured = np.rec.fromarrays([y["status"] == 1, y["time"]], names="dead,days")
    curves = riata.CoxRegressor(0).fit(x, structured).predict_survival(x[:2], [10, 100, 300])
    assert_allclose(curves, recorded("survival"), rtol=1e-7)


def test_cox_is_cross_validated_by_the_partial_likelihood():
    (x, y), folds = map(np.asarray, r_data("cox")), np.arange(137) % 4
    fit = riata.CoxRegressorCV(cv=PredefinedSplit(folds), alphas=20).fit(x, y)
    curve = np.zeros(len(fit.alphas_))
    for fold in range(4):
        is_training = folds != fold
        path = riata.fit_path(x[is_training], y[is_training], "cox", alphas=fit.alphas_)
        for k, eta in enumerate(path.predict(x).T):
            curve[k] += cox_loss(y, eta, np.ones(137)) - cox_loss(y, eta, 1.0 * is_training)
    assert_allclose(fit.cv_mean_ - fit.cv_mean_[0], 2 * (curve - curve[0]) / 137, atol=1e-8)


@pytest.mark.parametrize("shape", [(80, 6), (30, 50)])
@pytest.mark.parametrize("family", ["huber", "squared_hinge"])
def test_agrees_with_cvxpy(shape, family):
    x, y = regression(0, *shape)
    y[:3] += 30
    y, coef, intercept = response(family, y), cp.Variable(shape[1]), cp.Variable()
    make = riata.GLMRegressor if family == "huber" else riata.GLMClassifier
    fit, eta = make(0.05, family=family, l1_ratio=0.8).fit(x, y), x @ coef + intercept
    if family == "huber":
        losses = cp.huber(y - eta, 1.345 * fit.scale_) / 2
    else:
        losses = cp.square(cp.pos(1 - cp.multiply(2 * y - 1, eta)))
    penalty = 0.8 * cp.norm1(coef) + 0.1 * cp.sum_squares(coef)
    problem = cp.Problem(cp.Minimize(cp.sum(losses) / len(y) + 0.05 * penalty))
    problem.solve("CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12)
    assert_allclose([fit.intercept_, *fit.coef_], [intercept.value, *coef.value], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_huber_ignores_outliers_in_any_units(unit):
    x, y = regression(0, 300, 5, noise=0.1)
    clean = riata.Ridge(0).fit(x, y).coef_
    y[:20] += 1000
    fit = riata.GLMRegressor(1e-3 * unit, family="huber").fit(x, unit * y)
    assert_allclose(fit.coef_ / unit, clean, atol=0.02)
    assert fit.scale_ / unit == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("classes", [["no", "yes"], [7, -1, 3]])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_classifiers_agree_with_scikit_learn(classes, class_weight):
    x, signal = regression(0, 150, 6)
    y = np.array(classes)[np.digitize(signal + 2 * np.cos(signal * 99), [4, 6][: len(classes) - 1])]
    expected = linear_model.LogisticRegression(
        C=1 / 1.5, class_weight=class_weight, solver="newton-cg", tol=1e-11
    ).fit(x, y)
    fit = riata.GLMClassifier(0.01, l1_ratio=0, class_weight=class_weight).fit(x, y)
    assert_allclose(fit.predict_proba(x), expected.predict_proba(x), atol=1e-7)
    assert fit.predict(x).tolist() == expected.predict(x).tolist()


@pytest.mark.parametrize("scoring", ["roc_auc", metrics.make_scorer(metrics.f1_score)])
def test_any_scorer_on_stratified_folds(scoring):
    x, signal = regression(0, 120, 6)
    y = response("binomial", signal)
    fit = riata.GLMClassifierCV(scoring=scoring, alphas=10).fit(x, y)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(riata.GLMClassifier(fit.alpha_), x, y, cv=folds, scoring=scoring)
    assert -fit.cv_mean_.min() == pytest.approx(scores.mean())


def test_criteria_and_the_relaxed_fit():
    x, signal = regression(0, 300, 10, nonzero=2)
    y = response("binomial", signal)
    fit = riata.GLMClassifierCV(criterion="bic").fit(x, y)
    deviance = 2 * metrics.log_loss(y, fit.predict_proba(x), normalize=False)
    assert fit.criterion_.min() == pytest.approx(deviance + np.log(300) * (fit.df_ + 1))
    relaxed = riata.GLMClassifier(fit.alpha_, relax=True).fit(x, y).coef_
    refit = riata.GLMClassifier(0).fit(x[:, fit.coef_ != 0], y).coef_
    assert_allclose(relaxed[fit.coef_ != 0], refit)


@pytest.mark.parametrize("kind", ["unscaled", "rare", "separable"])
def test_hard_logistic_paths(kind):
    x, signal = regression(0, *((40, 400) if kind == "separable" else (2000, 8)), noise=0.3)
    y = 1.0 * (signal > np.quantile(signal, 0.99 if kind == "rare" else 0.5))
    x[:, 0] = x[:, 0] * 1e5 + 1e6 if kind == "unscaled" else x[:, 0]
    path = riata.fit_path(x, y, "binomial", alphas=15, eps=1e-9 if kind == "unscaled" else 1e-5)
    assert path.converged.all()
    assert violation("binomial", x, y, path, {}) < 1e-9


def test_a_wide_separable_multinomial_path():
    x, signal = regression(0, 45, 200)
    y = response("multinomial", signal)
    path = riata.fit_path(x, y, "multinomial", alphas=20, eps=1e-4)
    for alpha, coef, intercept in zip(path.alphas, path.coef, path.intercept, strict=True):
        eta = x @ coef.T + intercept
        errors = np.exp(eta - logsumexp(eta, axis=1, keepdims=True)) - np.identity(3)[y]
        slopes = errors.T @ x / 45
        assert np.abs(slopes).max() <= alpha + 1e-9
        assert_allclose(slopes[coef != 0], -alpha * np.sign(coef[coef != 0]), atol=1e-9)


def test_large_counts_and_zero_counts():
    x, _ = regression(0, 200, 5)
    y = np.random.default_rng(0).poisson(4e5 * np.exp(0.3 * x[:, 0])) * (x[:, 1] < 1)
    path = riata.fit_path(x, y, "poisson", alphas=10)
    assert violation("poisson", x, y, path, {}) < 1e-9 * y.std()


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("binomial", [0, 0, 0, 1, 1, 1], "no finite optimum"),
        ("binomial", [0, 0, 1, 0, 1, 1], "no finite optimum"),
        ("multinomial", [0, 1, 0, 1, 2, 2], "no finite optimum"),
        ("poisson", [0, 0, 0, 0, 2, 3], "no finite optimum"),
        ("poisson", [0] * 6, "no finite optimum"),
        ("cox", [[6 - i, 1] for i in range(6)], "no finite optimum"),
        ("binomial", ["a"] * 6, "only one class, 'a'"),
        ("binomial", [0, 1, 2] * 2, "has 3 classes"),
        ("binomial", [0, 1, None] * 2, "missing label"),
        ("poisson", [1, 2, -3] * 2, "zero or more for the poisson family, but it is -3 at row 2"),
        ("gamma", [1, 2, 0] * 2, "positive for the gamma family"),
        ("cox", [[1, 2]] * 6, "must be 0 or 1"),
        ("cox", [[1, 0]] * 6, "no event"),
        ("cox", [[1, 1, 1]] * 6, "start must be before stop"),
    ],
)
def test_a_response_with_no_fit_is_named(family, y, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(
            [[0], [1], [2], [2 if y[3:4] == [0] else 3], [4], [4]], y, family, alphas=[0]
        )


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_class_with_one_row_is_never_held_out():
    x = np.random.default_rng(0).normal(size=(61, 3))
    y = np.append(np.where(x[:60, 0] > 0, "a", "b"), "rare")
    fit = riata.GLMClassifierCV(alphas=10, keep_predictions=True).fit(x, y)
    assert np.isnan(fit.oof_predictions_).any(axis=1).nonzero()[0].tolist() == [60]
    assert fit.score(x, y) > 0.9
    with pytest.raises(ValueError, match="no training row of the class 'rare'"):
        riata.GLMClassifierCV(cv=[(np.arange(50), np.arange(50, 61))]).fit(x, y)


def test_a_refit_with_no_optimum_is_reported():
    x, labels = np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1]
    with pytest.warns(UserWarning, match="relax has no effect"):
        fit = riata.GLMClassifier(relax=True).fit(x, labels)
    assert_allclose(fit.coef_, riata.GLMClassifier().fit(x, labels).coef_)


def test_scores_take_the_offset():
    x, y = regression(0, 60, 3)
    offset, counts = np.linspace(-2, 2, 60), np.arange(60) // 7
    rates = riata.GLMRegressor(family="poisson").fit(x, counts, offset=offset)
    expected = metrics.r2_score(counts, np.exp(x @ rates.coef_ + rates.intercept_ + offset))
    assert_allclose(rates.score(x, counts, offset=offset), expected)
    assert riata.GLMClassifier(9).fit(x, y > 0).score(x, offset > 0, offset=99 * offset) == 1
    spells = np.column_stack([3 - offset, np.ones(60)])
    assert riata.CoxRegressor(9).fit(x, spells).score(x, spells, offset=offset) == 1


@pytest.mark.parametrize("power", [1, 1.2])
def test_a_tiny_y_fits_as_zero_does(power):
    x, signal = regression(0, 80, 3)
    y, model = response("poisson", signal), riata.GLMRegressor(family="tweedie", power=power)
    expected = model.fit(x, y).predict(x)
    assert_allclose(model.fit(x, np.maximum(y, 1e-300)).predict(x), expected, rtol=1e-7)


def test_a_cox_fit_beyond_the_range_of_its_risks_ends_near_its_optimum():
    x, signal = regression(0, 60, 200)
    y = np.column_stack([np.argsort(np.argsort(signal)), np.ones(60)])
    with pytest.warns(ConvergenceWarning):
        path = riata.fit_path(x, y, "cox", alphas=[1e-7], max_iter=70)
    assert path.certificate[0] < 1e-3
