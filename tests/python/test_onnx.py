"""ONNX Runtime scores an exported model to riata's values."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from reference import assert_same

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": RNG.normal(size=120),
        "town": RNG.choice(np.array(["Oslo", "Zürich", "東京", None]), 120),
        "dose": RNG.normal(size=120),
        "gears": pd.Categorical(RNG.integers(3, 6, 120)),
    }
)
SIGNAL = (FRAME.age - FRAME.dose + FRAME.town.isna() + (FRAME.gears == 4)).to_numpy()
GRADE = np.digitize(SIGNAL, [0, 1])
FITS = {
    "gaussian": (riata.Lasso(0.01), SIGNAL),
    "empty": (riata.Lasso(100), SIGNAL),
    "targets": (riata.Ridge(), np.c_[SIGNAL, SIGNAL**2]),
    "poisson": (riata.GLMRegressor(family="poisson"), GRADE),
    "cox": (riata.CoxRegressor(), np.c_[GRADE + 1, SIGNAL < 2]),
    "booleans": (riata.GLMClassifier(), GRADE > 0),
    "floats": (riata.GLMClassifier(), GRADE.astype(float)),
    "texts": (riata.GLMClassifier(), np.array(["low", "mäßig", "high"])[GRADE]),
    "hinge": (riata.GLMClassifier(family="squared_hinge"), np.where(GRADE > 0, 7, -7)),
    "hinges": (riata.GLMClassifier(family="squared_hinge"), GRADE),
}


def run(model, x):
    graph = model.to_onnx()
    onnx.checker.check_model(graph, full_check=True)
    inputs = {"X": x}
    if model.columns:
        inputs = {
            name: x[name].to_numpy()
            if levels is None
            else np.array(["" if pd.isna(value) else str(value) for value in x[name]], object)
            for name, levels in model.columns.items()
        }
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("x", [FRAME, FRAME[["age", "dose"]].to_numpy()], ids=["frame", "array"])
def test_every_link_and_classifier(name, x):
    estimator, y = FITS[name]
    model = estimator.fit(x, y).model_
    for rows in (x, x[:1]):
        prediction, *probabilities = run(model, rows)
        expected = model.predict(rows)
        if model.classes is None:
            assert_same(prediction, expected, rtol=1e-13, atol=1e-14)
        else:
            assert repr(prediction.tolist()) == repr(expected.tolist())
        if model.link in ("logit", "softmax"):
            assert_same(probabilities[0], model.predict_proba(rows), rtol=1e-12)
        else:
            assert not probabilities


def test_an_unseen_level_adds_nothing():
    model = riata.Ridge().fit(FRAME.dropna(), SIGNAL[FRAME.town.notna()]).model_
    frame = FRAME.assign(gears="9")
    with pytest.warns(riata.UnseenLevelWarning):
        assert_allclose(run(model, frame)[0], model.predict(frame), atol=1e-14)


@pytest.mark.parametrize(
    "names",
    [["prediction", "probabilities", "value0", "constant0"], ["a b/c", 'é"\n', "🐎=1", "X"]],
)
def test_columns_may_have_any_name(names):
    frame = FRAME.set_axis(names, axis=1)
    model = riata.GLMClassifier().fit(frame, GRADE).model_
    assert_array_equal(run(model, frame)[0], model.predict(frame))


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"": [1.0, 2.0]}, "name is empty"), ({"a": ["", None]}, "missing level and an empty one")],
)
def test_what_onnx_cannot_express_is_refused(columns, message):
    model = riata.Ridge().fit(pd.DataFrame(columns), [0.0, 1.0]).model_
    with pytest.raises(ValueError, match=message):
        model.to_onnx()
