"""Summaries and plots."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose
from reference import regression

NAMES = ["cost $a^ $", "<b>&", "_hidden", "two\nlines\x1b[0m"]


@pytest.fixture
def ax():
    figure, axes = plt.subplots()
    yield axes
    figure.savefig(io.BytesIO())
    plt.close(figure)


def named_data():
    x, y = regression(0, 60, 4)
    return pd.DataFrame(x, columns=NAMES), y


def test_the_summary_has_the_facts_and_keeps_names_as_text():
    fit = riata.LassoCV().fit(*named_data())
    summary = fit.summary()
    assert_allclose(summary.columns["coefficient"], [fit.intercept_, *fit.coef_])
    assert {"alpha", "df", "R²", "certificate"} <= summary.facts.keys()
    assert "<b>&" in str(summary)
    assert "\x1b" not in str(summary)
    assert "&lt;b&gt;&amp;" in summary._repr_html_()


def test_a_long_summary_says_what_it_leaves_out():
    fit = riata.Ridge().fit(*regression(0, 30, 400))
    assert len(fit.summary().names) == 301
    assert "100 more" in fit.summary().note
    assert len(fit.summary(max_rows=None).names) == 401


@pytest.mark.parametrize("axis", ["alpha", "norm", "deviance"])
def test_paths_are_labelled(ax, axis):
    assert riata.fit_path(*named_data()).plot(axis, ax=ax) is ax
    assert {text.get_text() for text in ax.texts} >= set(NAMES[:3])


def test_a_path_of_many_columns_labels_a_few(ax):
    riata.fit_path(*regression(0, 50, 5000), l1_ratio=0, alphas=10).plot(ax=ax)
    assert len(ax.texts) == 12


@pytest.mark.parametrize("kind", ["selection", "path"])
@pytest.mark.parametrize(
    "estimator",
    [
        riata.LassoCV(relax=True),
        riata.ElasticNetCV(l1_ratio=[0.2, 1.0]),
        riata.RidgeCV(),
        riata.RidgeCV(cv=3),
        riata.LassoIC(),
        riata.AdaptiveLassoCV(),
        riata.RescaledLasso(),
        riata.RescaledLasso("cv"),
        riata.RescaledLasso("aic", norm=2),
        riata.GLMRegressorCV(family="huber"),
    ],
    ids=str,
)
def test_the_choice_is_marked(ax, estimator, kind):
    assert estimator.fit(*named_data()).plot(kind, ax=ax) is ax
    marks = [line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == "--"]
    assert marks == [pytest.approx(estimator.alpha_)]


@pytest.mark.parametrize("options", [{}, {"criterion": "cv"}, {"n_nonzero": 2}, {"alpha": 0.1}])
def test_the_size_of_a_subset_is_marked(ax, options):
    fit = riata.BestSubset(**options).fit(*named_data())
    assert fit.plot(ax=ax).lines[-1].get_xdata()[0] == fit.support_.sum()


@pytest.mark.parametrize("rule", ["gcv", "lcurve", "discrepancy"])
def test_a_tikhonov_choice_is_marked(ax, rule):
    fit = riata.tikhonov(*regression(0, 60, 50, 0.99), alpha=rule, noise=2.0)
    assert f"{fit.alpha:.3g}" in fit.plot(ax=ax).get_legend().texts[0].get_text()


@pytest.mark.parametrize(
    "estimator",
    [riata.Lasso(0.8), riata.Ridge(50), riata.ElasticNet(0.8), riata.Bridge(0.3, 0.5)],
    ids=str,
)
def test_the_contour_and_the_region_meet_at_the_solution(ax, estimator):
    x, y = regression(0, 60, 2, correlation=0.5)
    riata.plot.constraint_region(estimator.fit(x, y), x, y, ax=ax)
    for shape in ax.collections:
        gaps = np.linalg.norm(shape.get_paths()[-1].vertices - estimator.coef_, axis=1)
        assert gaps.min() < 0.02
