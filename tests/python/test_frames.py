import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
from numpy.testing import assert_allclose
from reference import dataset
from sklearn import compose, linear_model, model_selection, pipeline, preprocessing

LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
COLUMNS = {
    "size": [1.5, 2.0, 0.5, 4.0, 3.0, 2.5],
    "rooms": [1, 2, 2, 5, 3, 3],
    "garden": [True, False, False, True, True, False],
    "town": ["b", "a", None, "b", "c", "a"],
}
Y = np.array([2.0, 1.0, 0.0, 7.0, 3.0, 2.5])
INDICATORS = np.identity(4)[[1, 0, 3, 1, 2, 0]]
ENCODED = np.column_stack([COLUMNS["size"], COLUMNS["rooms"], COLUMNS["garden"], INDICATORS])


def typed_frames():
    plain = pd.DataFrame(COLUMNS)
    yield from (make(COLUMNS) for make in LIBRARIES.values())
    yield plain.convert_dtypes()
    yield plain.convert_dtypes(dtype_backend="pyarrow")
    yield plain.astype(object)
    yield plain.astype({"town": pd.CategoricalDtype(["c", "b", "a", "unused"]), "rooms": "uint8"})
    yield plain.set_axis([5, 5, 3, 2, 9, 0])
    yield pl.DataFrame(COLUMNS).cast({"town": pl.Categorical, "size": pl.Decimal(5, 2)})
    yield pl.DataFrame(COLUMNS).cast({"town": pl.Enum(["c", "b", "a"]), "size": pl.Float32})
    yield pa.table(COLUMNS | {"town": pa.array(COLUMNS["town"]).dictionary_encode()})


@pytest.mark.parametrize("frame", list(typed_frames()))
def test_a_frame_gives_the_fit_of_its_encoding(frame):
    fit, expected = riata.Ridge().fit(frame, Y), riata.Ridge().fit(ENCODED, Y)
    assert fit.coef_names_[3:] == ["town=a", "town=b", "town=c", "town=(missing)"]
    assert list(fit.feature_names_in_) == list(COLUMNS)
    assert_allclose(fit.coef_, expected.coef_)
    assert_allclose(fit.predict(frame), expected.predict(ENCODED))


@pytest.mark.parametrize("make", LIBRARIES.values())
def test_columns_are_matched_by_name(make):
    fit = riata.Ridge().fit(pd.DataFrame(COLUMNS), Y)
    shuffled = {"extra": [datetime.date(2020, 1, 1)] * 6} | dict(reversed(COLUMNS.items()))
    assert_allclose(fit.predict(make(shuffled)), fit.predict(ENCODED))
    with pytest.raises(ValueError, match=r"lacks.*'rooms', 'garden'"):
        fit.predict(make({name: COLUMNS[name] for name in ("size", "town")}))
    with pytest.warns(riata.UnseenLevelWarning, match="'town'.*'z'"):
        unseen = fit.predict(make(COLUMNS | {"town": ["z"] * 6}))
    assert_allclose(unseen, ENCODED[:, :3] @ fit.coef_[:3] + fit.intercept_)


@pytest.mark.parametrize("make", LIBRARIES.values())
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([datetime.datetime(2020, 1, day) for day in range(1, 7)], "'odd'.*convert it"),
        ([f"2020-01-0{day}" for day in range(1, 7)], "'odd' holds dates as text"),
        (["1,200", "3.5", "n/a", "$4", " 7", "8%"], "'odd' holds numbers as text"),
        ([[1], [2], [3], [4], [5], [6]], "'odd'"),
        ([1.0, None, 3.0, 4.0, 5.0, 6.0], "NaN or infinity in column 'odd'"),
        ([1, None, 3, 4, 5, 6], "NaN or infinity in column 'odd'"),
        ([True, None, True, False, True, True], "NaN or infinity in column 'odd'"),
        ([1.0, 2.0, np.inf, 4.0, 5.0, 6.0], "NaN or infinity in column 'odd'"),
    ],
)
def test_an_unusable_column_is_named(make, values, message):
    with pytest.raises(ValueError, match=message):
        riata.Lasso().fit(make(COLUMNS | {"odd": values}), Y)


def test_options_may_name_columns_and_levels():
    options = {"penalty_factor": {"town": 0.0, "town=a": 50.0}, "upper": {"size": 0.1}}
    fit = riata.Ridge(**options).fit(pd.DataFrame(COLUMNS), Y)
    options = {"penalty_factor": [1, 1, 1, 50, 0, 0, 0], "upper": [0.1] + 6 * [np.inf]}
    assert_allclose(fit.coef_, riata.Ridge(**options).fit(ENCODED, Y).coef_)


def test_many_levels_stay_sparse():
    # As a dense matrix these indicators would take 160 GB.
    codes = np.arange(200_000) % 100_000
    frame = pd.DataFrame({"user": [f"u{code}" for code in codes]})
    fit = riata.Lasso(1e-4).fit(frame, 100.0 * (codes == 7))
    assert [fit.coef_names_[j] for j in np.flatnonzero(fit.coef_)] == ["user=u7"]


def test_raw_ames_is_as_good_as_a_tuned_pipeline():
    frame = dataset("modeldata", "ames")
    y = np.log(frame.pop("Sale_Price"))
    x, x_test, y, y_test = model_selection.train_test_split(frame, y, random_state=1)
    encoder = compose.make_column_transformer(
        (preprocessing.StandardScaler(), list(x.select_dtypes("number"))),
        remainder=preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    tuned = pipeline.make_pipeline(encoder, linear_model.LassoCV(max_iter=10**4)).fit(x, y)
    with pytest.warns(riata.UnseenLevelWarning):
        score = riata.LassoCV().fit(x, y).score(x_test, y_test)
    assert score > tuned.score(x_test, y_test) - 0.005


def test_a_series_of_options_is_matched_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
    factors = {"c": 0.0, "a": 5.0, "b": 1.0}
    fit = riata.Lasso(0.3, penalty_factor=pd.Series(factors)).fit(frame, frame.sum(axis=1))
    expected = riata.Lasso(0.3, penalty_factor=[5, 1, 0]).fit(frame, frame.sum(axis=1))
    assert fit.coef_.tolist() == expected.coef_.tolist()


def test_what_cannot_be_read_is_named():
    with pytest.raises(ValueError, match=r"\.collect\(\)"):
        riata.Lasso().fit(pl.LazyFrame(COLUMNS), Y)
    spells = pd.DataFrame({"spell": pd.to_timedelta(Y + 1, "D"), "ended": True})
    with pytest.raises(ValueError, match="'spell' of y has the type Duration"):
        riata.CoxRegressor().fit(ENCODED, spells)
    with pytest.raises(ValueError, match="levels of 'town' sum to one"):
        riata.RescaledLasso().fit(pd.DataFrame(COLUMNS)[["town"]], Y)


@pytest.mark.parametrize("labels", [pd.cut(Y, 2), pd.Series(Y > 2, dtype=object), 1 * (Y > 2)])
def test_any_labels_are_scored(labels):
    fit = riata.GLMClassifier(0.2).fit(ENCODED, labels)
    is_right = fit.predict(ENCODED) == np.asarray(labels)
    assert fit.score(ENCODED, labels, Y) == pytest.approx(np.average(is_right, weights=Y))
    assert fit.score(ENCODED, [7] * 6) == 0
    with pytest.raises(ValueError, match="both be text"):
        fit.score(ENCODED, ["yes"] * 6)


LONG_TEXT = {
    "object": lambda text: pd.DataFrame({"t": text}, dtype=object),
    "string": lambda text: pd.DataFrame({"t": text}, dtype="string[pyarrow]"),
    "category": lambda text: pd.DataFrame({"t": pd.Categorical(text, ["z", "c", "b", "a"])}),
    "polars": lambda text: pl.DataFrame({"t": text}, {"t": pl.String}),
    "categorical": lambda text: pl.DataFrame({"t": text}, {"t": pl.Categorical}),
    "enum": lambda text: pl.DataFrame({"t": text}, {"t": pl.Enum(["z", "c", "b", "a"])}),
    "arrow": lambda text: pa.table({"t": pa.array(text, pa.large_string())}),
    "views": lambda text: pa.table({"t": pa.array(text, pa.string_view())}),
    "dictionaries": lambda text: pa.table(
        {"t": pa.chunked_array([text[:5], text[5:]], pa.string()).dictionary_encode()}
    ),
}


@pytest.mark.parametrize("kind", LONG_TEXT)
@pytest.mark.parametrize("levels", [["b", "a", "c"], ["b", None, "a"], [None]])
def test_long_columns_of_text_get_the_same_levels(kind, levels):
    codes = np.arange(9000) % len(levels)
    frame = LONG_TEXT[kind]([levels[code] for code in codes])
    fit = riata.Ridge(1e-9).fit(frame, codes)
    assert sorted(fit.coef_names_) == sorted(f"t={level or '(missing)'}" for level in levels)
    assert_allclose(fit.predict(frame), codes, atol=1e-9)


@pytest.mark.parametrize("names", [["u", "u"], [0, "0"]])
def test_targets_may_share_a_name(names):
    targets = np.column_stack([Y, -Y])
    fit = riata.Ridge().fit(ENCODED, pd.DataFrame(targets, columns=names))
    assert_allclose(fit.coef_, riata.Ridge().fit(ENCODED, targets).coef_)
