"""Fits on chunks, and on Dask collections."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose
from reference import STORAGES, regression, seeds
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

ESTIMATORS = [
    riata.Lasso(0.05, standardize=True),
    riata.ElasticNet(0.05, positive=True, relax=0.5),
    riata.Lasso(max_l1_norm=2),
    riata.Ridge(0),
    riata.Ridge(30, gamma=np.diff(np.identity(6), axis=0)),
    riata.RidgeCV(criterion="gcv"),
    riata.LassoIC(),
    riata.ElasticNetIC("aicc"),
    riata.RescaledLasso(),
    riata.AdaptiveLasso(0.05),
    riata.Bridge(0.05),
    riata.BestSubset(),
]


def sorted_data():
    x, y = regression(0, 400, 6, correlation=0.5)
    x[:, 2] += 1.7e9
    order = np.argsort(y)
    return x[order], y[order], 1.0 * (np.arange(400) % 3)


def assert_same_fit(fit, expected):
    assert_allclose(fit.coef_, expected.coef_, atol=1e-8, rtol=0)
    assert fit.intercept_ == pytest.approx(expected.intercept_, rel=1e-8)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("seed", seeds(3))
def test_any_chunks_in_any_order_give_the_same_fit(estimator, seed):
    (x, y, weights), rng = sorted_data(), np.random.default_rng(seed)
    chunks = np.split(np.arange(400), np.sort([0, 1, 2, 2, *rng.integers(400, size=6)]))
    stores = rng.choice(list(STORAGES.values()), len(chunks))
    parts = [
        riata.Moments().update(store(x[rows]), y[rows], weights[rows])
        for rows, store in zip(chunks, stores, strict=True)
    ]
    moments = pickle.loads(pickle.dumps(sum(parts[i] for i in rng.permutation(len(parts)))))
    assert_same_fit(clone(estimator).fit_moments(moments), clone(estimator).fit(x, y, weights))


def test_paths_and_folds_from_moments():
    (x, y, _), folds = sorted_data(), np.arange(400) % 4
    parts = [riata.Moments().update(x[folds == fold], y[folds == fold]) for fold in range(4)]
    assert_allclose(riata.fit_path(sum(parts)).coef, riata.fit_path(x, y).coef, atol=1e-8)
    for make in (riata.LassoCV, riata.RidgeCV):
        fit, expected = make().fit_moments(parts), make(cv=PredefinedSplit(folds)).fit(x, y)
        assert_allclose(fit.cv_mean_, expected.cv_mean_, rtol=1e-8)
        assert_same_fit(fit, expected)


def frame_with_late_levels():
    x, y = regression(0, 120, 2)
    towns = np.repeat(["m", "z", None, "a"], 30)
    return pd.DataFrame({"u": x[:, 0], "town": towns, "v": x[:, 1]}), y + (towns == "a")


@pytest.mark.parametrize("estimator", [riata.Lasso(0.01), riata.Ridge()], ids=str)
def test_partial_fit_reconciles_columns_and_levels(estimator):
    (frame, y), fit = frame_with_late_levels(), clone(estimator)
    for first in range(0, 120, 20):
        chunk = frame[first : first + 20]
        fit.partial_fit(chunk.iloc[:, ::-1] if first else chunk, y[first : first + 20])
    expected = clone(estimator).fit(frame, y)
    assert fit.coef_names_ == expected.coef_names_
    assert_allclose(fit.predict(frame), expected.predict(frame), atol=1e-10)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.full((3, 2), np.nan), np.ones(3), "NaN"),
        (np.ones((3, 5)), np.ones(3), "5 unnamed columns, but earlier rows had 2"),
        (np.ones((3, 2)), np.ones((3, 2)), "y has 2 columns"),
        (pd.DataFrame({"a": [1], "b": [2]}), [1], "named"),
        (np.ones((1, 10**6)), [1], "need 8000 GB"),
    ],
)
def test_a_bad_chunk_changes_nothing(x, y, message):
    moments = riata.Moments().update(*regression(0, 10, 2))
    before = pickle.dumps(moments)
    with pytest.raises(ValueError, match=message):
        moments.update(x, y)
    assert pickle.dumps(moments) == before
    assert b"riata._core" not in before


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_dask_arrays(estimator):
    x, y, weights = sorted_data()
    lazy = da.from_array(x, chunks=((0, 150, 7, 243), 4))
    fit = clone(estimator).fit(lazy, da.from_array(y, chunks=90), weights)
    assert_same_fit(fit, clone(estimator).fit(x, y, weights))
    assert_allclose(fit.predict(lazy).compute(), fit.predict(x))


def test_dask_frames_are_read_once_and_predictions_stay_lazy():
    (frame, y), reads = frame_with_late_levels(), []
    frame["y"] = y

    def read(first):
        reads.append(first)
        return frame[first : first + 20]

    lazy = dd.from_map(read, range(0, 120, 20), meta=frame[:0])
    with dask.config.set(scheduler="sync"):
        fit = riata.LassoCV().fit(lazy.drop(columns="y"), lazy["y"])
        predictions = fit.predict(lazy)
        assert sorted(reads) == list(range(0, 120, 20))
        expected = riata.Lasso(fit.alpha_).fit(frame.drop(columns="y"), y).predict(frame)
        assert_allclose(predictions.compute(), expected, atol=1e-8)


@pytest.mark.parametrize(
    "estimator",
    [
        riata.GLMRegressor(family="poisson"),
        riata.GLMClassifierCV(),
        riata.RidgeCV(),
        riata.LassoCV(scoring="r2"),
    ],
    ids=str,
)
def test_what_needs_the_rows_does_not_load_them(estimator):
    x = da.from_delayed(dask.delayed(pytest.fail)("loaded"), (10, 2), float)
    with pytest.raises(ValueError, match=r"Dask|needs the rows"):
        estimator.fit(x, np.arange(10) % 2)


def test_a_cluster_gives_the_same_fit_when_a_worker_is_lost(tmp_path):
    x, y, _ = sorted_data()

    def lose_a_worker_once(block, block_id=None):
        import os

        if block_id[0] == 5 and not (tmp_path / "lost").exists():
            (tmp_path / "lost").touch()
            os._exit(1)
        return block

    lazy = da.from_array(x, chunks=(40, -1))
    expected = riata.LassoCV().fit(lazy, y)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster):
        fit = riata.LassoCV().fit(lazy.map_blocks(lose_a_worker_once, meta=x[:0]), y)
    assert (tmp_path / "lost").exists()
    assert_allclose(fit.cv_mean_, expected.cv_mean_, rtol=1e-8)
    assert_same_fit(fit, riata.Lasso(fit.alpha_).fit(x, y))


@pytest.mark.parametrize("seed", range(20))
def test_chunking_does_not_decide_between_the_two_levels_of_a_column(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(["no", "yes"], 90) for name in "abc"})
    y = (frame == "yes") @ rng.normal(size=3) + rng.normal(size=90)
    y = y.to_numpy(float)
    parts = [riata.Moments().update(frame[i : i + 30], y[i : i + 30]) for i in (60, 0, 30)]
    assert_same_fit(riata.Lasso(0.01).fit_moments(sum(parts)), riata.Lasso(0.01).fit(frame, y))


def test_targets_are_matched_by_name():
    x, y = regression(0, 60, 3)
    targets = pd.DataFrame({"a": y, "b": x[:, 0] * 5 + 7, "c": -y})
    fit = riata.Ridge().partial_fit(x[:30], targets[:30])
    fit = pickle.loads(pickle.dumps(fit)).partial_fit(x[30:], targets[["b", "c", "a"]][30:])
    whole = riata.Ridge().fit(x, targets)
    assert_allclose(fit.predict(x), whole.predict(x))
    assert_allclose(fit.deviance_explained_, whole.deviance_explained_)
    with pytest.raises(ValueError, match=r"\['c', 'd'\] of y"):
        fit.partial_fit(x, targets.rename(columns={"c": "d"}))


def test_a_chunk_may_lack_all_of_a_text_column(tmp_path):
    table = pd.DataFrame({"x": np.arange(6.0) ** 2, "town": ["a", "b", "a", None, None, None]})
    table.assign(y=[1, 4, 2, 8, 5, 7]).to_csv(tmp_path / "rows.csv", index=False)
    fit = riata.Ridge()
    with pd.read_csv(tmp_path / "rows.csv", chunksize=3) as chunks:
        for chunk in chunks:
            fit.partial_fit(chunk[["x", "town"]], chunk["y"])
    assert_allclose(fit.coef_, riata.Ridge().fit(table, [1, 4, 2, 8, 5, 7]).coef_)
    with pytest.raises(ValueError, match=r"every row of column 'town'.*dtype="):
        riata.Ridge().partial_fit(chunk[["x", "town"]], chunk["y"])


def test_a_dask_collection_is_scored_in_one_pass():
    x, y, weights = sorted_data()
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, z=x[:, 0], w=weights)
    lazy, columns = dd.from_pandas(table, npartitions=4), list(table.columns[:6])
    for targets in ("y", ["y", "z"]):
        fit = riata.Lasso(0.1).fit(table[columns], table[targets])
        expected = fit.score(table[columns], table[targets], weights)
        assert_allclose(fit.score(lazy[columns], lazy[targets], lazy["w"]), expected)
        assert_allclose(fit.score(da.from_array(x, 70), table[targets], weights), expected)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("rows", "threads"), [(700, 1), (700, 2), (9000, 2)])
def test_dense_indicators_give_the_moments_of_their_definition(rows, threads, order):
    rng = np.random.default_rng(rows)
    x = 1.0 * (rng.random((rows, 250)) < rng.choice([0.0, 0.01, 0.1, 0.95], 250))
    x[:, [0, 1, 140, 249]] = rng.normal(size=(rows, 4))
    x[300:500] += rng.normal(size=(200, 250)) * (np.arange(250) > 5)
    x = np.asarray(x * 3 + 1e3 * (np.arange(250) % 2), order=order)
    y, weights = rng.normal(size=(rows, 2)), np.arange(rows) % 4
    moments = riata.Moments().update(x, y, weights, n_jobs=threads)
    expected = np.cov(np.hstack([x, y]).T, aweights=weights, bias=True)
    assert_allclose(moments.x_covariance, expected[:250, :250], atol=1e-12)
    assert_allclose(moments.xy_covariance, expected[:250, 250:], atol=1e-12)
    assert_allclose(moments.x_mean, np.average(x, 0, weights), rtol=1e-12)
