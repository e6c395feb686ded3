"""The latency of scoring and of starting up, as the median and the 99th percentile."""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from .. import contests, datasets
from ..locations import BUILD, REPOSITORY
from ..race import Options
from ..race_table import race_table
from ..results import Row
from ..timing import let_threads_idle

BUDGET_SECONDS = 1.0
MIN_SAMPLES = 30
MAX_SAMPLES = 100_000
WITHIN_HALF_AGAIN = 1 / 1.5


def _samples(statement: str, **names: Any) -> np.ndarray:
    """The seconds of single runs, less what reading the clock takes."""
    timer = timeit.Timer(statement, globals=names)
    let_threads_idle()
    count = int(np.clip(BUDGET_SECONDS / min(timer.repeat(3, 1)), MIN_SAMPLES, MAX_SAMPLES))
    return np.array(timer.repeat(count, 1)) - np.median(timeit.repeat(repeat=1_000, number=1))


def _fitted(with_riata: bool) -> Any:
    """Ridge, so that no column can be skipped."""
    X, y = datasets.independent(1_000, 20, 20)
    return contests.fit("Ridge", X, y) if with_riata else Ridge().fit(X, y)


def _predict(rows: int, with_riata: bool) -> np.ndarray:
    X = np.random.default_rng(datasets.SEED).standard_normal((rows, 20))
    estimator = _fitted(with_riata)
    orders = [_samples("e.predict(X)", e=estimator, X=layout) for layout in contests.layouts_of(X)]
    return (max if with_riata else min)(orders, key=np.median)


def _predict_one(with_riata: bool) -> np.ndarray:
    x, fitted = np.linspace(-1, 1, 20), _fitted(with_riata)
    if with_riata:
        return _samples("model.predict_one(x)", model=fitted.model_, x=x)
    return _samples("x @ coef + b", x=x, coef=fitted.coef_, b=fitted.intercept_)


def _record(with_riata: bool) -> np.ndarray:
    frame = datasets.frame_of("modeldata", "ames")
    y = np.log(frame.pop("Sale_Price"))
    text = list(frame.select_dtypes(exclude="number"))
    frame[text] = frame[text].fillna("None")  # pandas reads this level as missing
    record = frame.head(1).to_dict("records")[0]
    if with_riata:
        model = contests.fit("Ridge", frame, y, standardize=True).model_
        return _samples("model.predict_one(record)", model=model, record=record)
    encoder = make_column_transformer((OneHotEncoder(), text), remainder=StandardScaler())
    pipeline = make_pipeline(encoder, Ridge()).fit(frame, y)
    return _samples("p.predict(frame([record]))", p=pipeline, frame=type(frame), record=record)


@cache
def _cpp_samples() -> np.ndarray:
    program, source = BUILD / "scorer", REPOSITORY / "benchmarks" / "scorer.cpp"
    flags = ["-std=c++17", "-O3", "-march=native", f"-I{REPOSITORY / 'cpp' / 'include'}"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
    return np.loadtxt(subprocess.check_output([program], text=True).splitlines())


def _cpp(with_riata: bool) -> np.ndarray:
    return _cpp_samples()[:, 0 if with_riata else 1]


def _start_up(with_riata: bool) -> np.ndarray:
    statement, file = "import numpy", BUILD / "model.json"
    if with_riata:
        _fitted(with_riata).model_.save(file)
        statement = f"import riata; riata.load({str(file)!r})"
    code = f"from time import perf_counter as now; start = now(); {statement}; print(now() - start)"
    command = [sys.executable, "-c", code]
    return np.array([float(subprocess.check_output(command)) for _ in range(MIN_SAMPLES)])


class Case(NamedTuple):
    title: str
    peer: str
    target: float
    samples: Callable[[bool], np.ndarray]  # of riata, or of the peer


CASES = {
    "predict-row": Case("predict, one row of 20", "scikit-learn", 20, partial(_predict, 1)),
    "predict-one": Case("predict_one, one row of 20", "NumPy x @ coef + b", 2, _predict_one),
    "predict-record": Case("predict_one, a raw Ames record", "scikit-learn", 1000, _record),
    "predict-batch": Case("predict, 1,000,000 × 20", "scikit-learn", 2, partial(_predict, 10**6)),
    "predict-cpp": Case("C++ scorer, one row of 20", "a dot product", WITHIN_HALF_AGAIN, _cpp),
    "import": Case("import riata and load", "import numpy", WITHIN_HALF_AGAIN, _start_up),
}
NAMES = list(CASES)


def run(name: str, options: Options) -> Row:
    case = CASES[name]
    row = {"title": case.title, "target": case.target, "peer": case.peer}
    for side, wanted in (("riata", options.riata), ("peer", options.peers)):
        if wanted:
            median, tail = np.percentile(case.samples(side == "riata"), [50, 99])
            row |= {f"{side}_seconds": median, f"{side}_p99": tail}
    return row


def tables(rows: list[Row]) -> dict[str, str]:
    return {"scoring": race_table(rows)}
