import numpy as np
import pytest
import riata
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from reference import STORAGES, regression

X, Y = regression(0, 20, 4)


def spoiled(values, where, value):
    values = np.array(values, dtype=type(value) if isinstance(value, complex) else float)
    values[where] = value
    return values


@pytest.mark.parametrize("store", STORAGES.values(), ids=STORAGES)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("shape", [(20, 4), (5, 60)])
@pytest.mark.parametrize("row", [0, 3])
def test_a_value_that_is_not_finite_is_named_by_column(store, value, shape, row):
    x, y = regression(0, *shape)
    with pytest.raises(ValueError, match="X contains NaN or infinity in column 2"):
        riata.fit_path(store(spoiled(x, (row, 2), value)), y, sample_weight=np.arange(len(y)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": spoiled(X, (0, 0), 1j)}, "Complex data not supported: X"),
        ({"X": sp.csr_array(spoiled(X, (0, 0), 1j))}, "Complex data not supported: X"),
        ({"X": X[:, 0]}, "X must be 2-D"),
        ({"X": X[:0], "y": Y[:0]}, "X is empty"),
        ({"X": X[:, :0]}, "X has 0 feature"),
        ({"X": X.astype(str)}, "X must hold numbers"),
        ({"X": [[1, 2], [3]]}, "X is not a rectangular array"),
        ({"X": np.ma.masked_less(X, 0)}, "X has masked entries"),
        ({"X": X * [1, 1e200, 1, 1]}, "X is too large in column 1"),
        ({"X": X * [1, 1e-200, 1, 1]}, "X is too small in column 1"),
        ({"y": Y[1:]}, r"y has the shape \(19,\), but there are 20 rows"),
        ({"y": spoiled(Y, 5, np.nan)}, "y contains NaN or infinity at row 5"),
        ({"y": Y * 1e200}, "y is too large"),
        ({"y": None}, "y is None"),
        ({"sample_weight": spoiled(Y**2, 3, -1.0)}, "sample_weight is negative at row 3"),
        ({"sample_weight": spoiled(Y**2, 3, np.inf)}, "sample_weight contains NaN"),
        ({"sample_weight": np.zeros(20)}, "sample_weight is all zero"),
        ({"sample_weight": []}, "sample_weight has the shape"),
        ({"offset": spoiled(Y, 1, np.inf)}, "offset contains NaN"),
        ({"offset": X}, "offset has 4 columns"),
        ({"penalty_factor": [1, -1, 1, 1]}, "penalty_factor is negative at column 1"),
        ({"penalty_factor": [1, 1]}, "penalty_factor has the shape"),
        ({"prior_mean": [0, 0, np.nan, 0]}, "prior_mean contains NaN or infinity at column 2"),
        ({"lower": [0, 0, 0, 2], "upper": 1}, r"lower \(2\) is above upper \(1\) at column 3"),
        ({"lower": np.nan}, "lower is nan"),
        ({"upper": -np.inf}, "upper is -inf"),
        ({"l1_ratio": 1.5}, "l1_ratio must be between 0 and 1"),
        ({"l1_ratio": "1"}, "l1_ratio must be a number"),
        ({"alphas": [1, -1]}, "alpha must be finite and not negative"),
        ({"alphas": []}, "alphas must be a 1-D list"),
        ({"alphas": 0}, "alphas, as a count,"),
        ({"alphas": 10**10}, "number of alphas must be between"),
        ({"eps": 0}, "eps must be"),
        ({"tol": -1}, "tol must be positive"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"standardize": "no"}, "standardize must be True or False"),
        ({"family": "normal"}, "family must be one of"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        riata.fit_path(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(("part", "value"), [("indices", 99), ("indices", -1), ("indptr", 999)])
def test_a_corrupt_sparse_matrix_is_refused(part, value):
    x = sp.csr_array(X)
    getattr(x, part)[2] = value
    with pytest.raises(ValueError, match="sparse X has"):
        riata.fit_path(x, Y)


def test_a_failed_fit_leaves_the_earlier_one():
    fit = riata.Lasso(0.1).fit(X, Y)
    expected = fit.predict(X)
    with pytest.raises(ValueError, match="NaN"):
        fit.fit(spoiled(X[:, :3], (0, 0), np.nan), Y)
    assert_array_equal(fit.predict(X), expected)
