"""Scoring with a Model, in batches and row by row."""

import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from reference import STORAGES, assert_same
from riata._schema import Schema
from scipy.special import expit, softmax

VERSION_1 = Path(__file__).parents[1] / "data" / "version-1.json"
RECORDS = {"age": [30.0, 45.0, 60.0], "town": ["Zürich", None, "Oslo"], "dose": [1.0, 0.0, -2.0]}
FEATURES = np.array([[30, 0, 1, 0, 0, 1], [45, 0, 0, 0, 1, 0], [60, 1, 0, 0, 0, -2]], float)


def random_model(features, used, outputs=1, link="identity", classes=None):
    rng = np.random.default_rng(0)
    coef = np.zeros((outputs, features))
    coef[:, features - used :] = rng.normal(size=(outputs, used))
    classes = None if classes is None else np.array(classes)
    return riata.Model._of(coef, rng.normal(size=outputs), Schema(features), link, classes)


def random_rows(rows, features):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, features)) * (rng.random((rows, features)) < 0.6)
    return x.astype(np.float32).astype(float)


@pytest.mark.kernels
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 5, 1), (7, 5, 3), (200, 6, 2), (200, 0, 1)])
def test_batches_equal_the_matrix_product(storage, dtype, shape):
    model = random_model(*shape)
    for rows in (0, 1, 1100):
        x = random_rows(rows, model.n_features)
        found = model.predict(STORAGES[storage](x.astype(dtype)))
        assert_same(found, x @ model.coef.T + model.intercept, atol=1e-13)


def test_other_array_types_are_converted():
    model, x = random_model(3, 3), np.array([[1, 0, 1], [0, 1, 1]])
    expected = model.predict(x.astype(float))
    for form in (x, x.tolist(), x.astype(bool), x.astype(">f8"), x.astype(object), x.astype("f2")):
        assert_allclose(model.predict(form), expected)
        assert model.predict_one(form[1]) == pytest.approx(expected[1])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_batch_is_not_copied(order, dtype):
    model, x = random_model(100, 100), np.ones((5000, 100), dtype, order)
    for form in (x, STORAGES["csr"](x), pd.DataFrame(x, copy=False)):
        model.predict(form)
        tracemalloc.start()
        model.predict(form)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < x.nbytes / 4


@pytest.mark.kernels
def test_links_and_classes():
    x = 30 * random_rows(50, 4)
    for outputs in (1, 3):
        counts = random_model(4, 4, outputs, "log")
        assert_allclose(counts.predict(x), np.exp(counts.decision_function(x)), rtol=1e-14)
        assert_allclose(counts.predict_one(x[3]), counts.predict(x)[3], rtol=1e-13)
    binary = random_model(4, 4, 1, "logit", ["no", "yes"])
    linear = binary.decision_function(x)
    assert_allclose(binary.predict_proba(x), expit(np.c_[-linear, linear]), rtol=1e-14)
    assert_array_equal(binary.predict(x), np.where(linear > 0, "yes", "no"))
    several = random_model(4, 4, 3, "softmax", [5, 7, 9])
    linear = several.decision_function(x)
    assert_allclose(several.predict_proba(x), softmax(linear, axis=1), rtol=1e-14)
    assert_array_equal(several.predict(x), 5 + 2 * linear.argmax(axis=1))
    for model in (binary, several):
        assert [model.predict_one(row) for row in x] == model.predict(x).tolist()
    with pytest.raises(ValueError, match="no probabilities"):
        counts.predict_proba(x)


def test_an_offset_is_added_before_the_link():
    model, x, offset = random_model(4, 4, link="log"), random_rows(5, 4), np.arange(5.0)
    assert_allclose(model.predict(x, offset), model.predict(x) * np.exp(offset))
    with pytest.raises(ValueError, match="offset"):
        model.predict(x, np.full(5, np.nan))


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_read_must_be_finite(storage, value):
    x = random_rows(20, 100)
    x[11, 2] = value
    with pytest.raises(ValueError, match="NaN or infinity in column 2"):
        random_model(100, 50).predict(STORAGES[storage](x))
    sparse = random_model(100, 3)
    assert_allclose(sparse.predict(STORAGES[storage](x)), sparse.predict(random_rows(20, 100)))
    x[11, 98] = value
    with pytest.raises(ValueError, match="NaN or infinity in column 98"):
        sparse.predict(STORAGES[storage](x))


def test_a_wrong_shape_is_refused():
    model = random_model(4, 4)
    with pytest.raises(ValueError, match="X has 3 features, but the model is expecting 4"):
        model.predict(np.ones((2, 3)))
    with pytest.raises(ValueError, match="must be 2-D"):
        model.predict(np.ones(4))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_matched_by_name(library):
    model = riata.load(VERSION_1)
    shuffled = library({"extra": [0, 0, 0], **dict(reversed(RECORDS.items()))})
    assert_allclose(model.decision_function(shuffled), FEATURES @ model.coef.T + model.intercept)
    with pytest.raises(ValueError, match="NaN or infinity in column 'dose'"):
        model.predict(library({**RECORDS, "dose": [1.0, None, 2.0]}))
    with pytest.raises(ValueError, match=r"lacks columns.*'dose'"):
        model.predict(library({"age": [1.0], "town": ["Oslo"]}))


@pytest.fixture
def frame_model():
    return riata.Ridge().fit(pd.DataFrame(RECORDS), [1.0, 5.0, 2.0]).model_


def test_one_record_in_any_form(frame_model):
    frame = pd.DataFrame(RECORDS)
    for (_, row), expected in zip(frame.iterrows(), frame_model.predict(frame), strict=True):
        named = {"extra": 1, **row[::-1]}
        for form in (row, named, MappingProxyType(named), list(row), tuple(row), row.to_numpy()):
            assert frame_model.predict_one(form) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("shape", [(7, 5, 1), (7, 5, 3), (200, 6, 1)])
def test_one_row_in_any_form(shape):
    model = random_model(*shape)
    row = random_rows(1, model.n_features)[0]
    for form in (row, row.astype("f4"), row[::-1].copy()[::-1], row.tolist(), tuple(row)):
        assert_allclose(model.predict_one(form), model.coef @ row + model.intercept, rtol=1e-13)


def test_levels_and_names_may_be_numbers():
    frame = pd.DataFrame({0: pd.Categorical([4, 6, 8]), 1: [0.0, 1.0, 3.0]})
    model = riata.Ridge().fit(frame, [1.0, 5.0, 2.0]).model_
    for level in (6, 6.0, "6", np.int8(6)):
        assert model.predict_one({0: level, 1: 1}) == pytest.approx(model.predict(frame)[1])


def test_an_unseen_level_warns_and_adds_nothing(frame_model):
    record = {"age": 2.0, "town": "Lima", "dose": 0.0}
    expected = frame_model.intercept + 2 * frame_model.coef[0]
    with pytest.warns(riata.UnseenLevelWarning, match="'town'.*'Lima'"):
        assert frame_model.predict_one(record) == pytest.approx(expected)
    with pytest.warns(riata.UnseenLevelWarning, match="'town'.*'Lima'"):
        assert frame_model.predict(pd.DataFrame([record])) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"age": 1, "town": "Oslo"}, "lacks the column 'dose'"),
        ([1, "Oslo"], "has 2 values, but the model takes 3"),
        (["old", "Oslo", 1], "'age' must hold a number"),
        ([1, "Oslo", None], "'dose' must hold a number"),
        ([1, "Oslo", np.nan], "'dose' must hold a number"),
        (np.array([1, 0, 0, 0, np.inf]), "NaN or infinity in column 'dose'"),
        (np.ones(4), "has 4 values, but the model takes 5"),
        (np.ones((1, 5)), "must be 1-D"),
        ("row", "must be 1-D"),
    ],
)
def test_a_bad_row_is_explained(frame_model, row, message):
    with pytest.raises(ValueError, match=message):
        frame_model.predict_one(row)


def test_a_dict_needs_a_model_with_names():
    with pytest.raises(ValueError, match="without column names"):
        random_model(1, 1).predict_one({"x0": 1.0})


def test_a_model_is_immutable():
    model = riata.load(VERSION_1)
    for name in ("coef", "intercept", "link", "classes", "columns", "other"):
        with pytest.raises(AttributeError):
            setattr(model, name, None)
    for array in (model.coef, model.intercept, model.classes):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_model_outlives_a_refit():
    x = random_rows(30, 4)
    estimator = riata.Lasso(0.01, warm_start=True).fit(x, x[:, 0])
    model, expected = estimator.model_, estimator.predict(x)
    estimator.fit(x, x[:, 1])
    assert_array_equal(model.predict(x), expected)


@pytest.mark.parametrize("storage", ["c", "fortran", "csr"])
def test_threads_may_share_a_model(storage):
    model, x = random_model(60, 60, 2), STORAGES[storage](random_rows(20000, 60))
    expected = model.predict(x, n_jobs=1)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda n_jobs: model.predict(x, n_jobs=n_jobs), [1, 2, 3] * 4):
            assert_array_equal(found, expected)


def test_a_pickle_does_not_name_the_instruction_set():
    model = riata.load(VERSION_1)
    pickled = pickle.dumps(model)
    assert b"_core_" not in pickled
    copy, frame = pickle.loads(pickled), pd.DataFrame(RECORDS)
    assert_array_equal(copy.predict_proba(frame), model.predict_proba(frame))
    assert_array_equal(copy.predict(frame), model.predict(frame))


def test_scoring_loads_neither_scipy_nor_scikit_learn():
    code = f"""
import sys, riata
model = riata.load({str(VERSION_1)!r})
print(model.predict_one([60, "Oslo", 1]), model.predict({FEATURES.tolist()}).shape)
print({{"scipy", "sklearn"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "high (3,)\nset()\n"
