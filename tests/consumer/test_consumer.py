"""The C++ programs here agree with Python. RIATA_CONSUMERS lists the folders they are built in."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import nlohmann_json
import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose

HERE = Path(__file__).parent


@pytest.fixture(params=os.environ["RIATA_CONSUMERS"].split(os.pathsep))
def run(request, tmp_path):
    def run(program, text):
        command = Path(request.param, program).resolve()
        return subprocess.run(
            command, input=text, cwd=tmp_path, capture_output=True, encoding="utf-8"
        )

    return run


def numbers(result):
    assert (result.returncode, result.stderr) == (0, "")
    return np.loadtxt(result.stdout.splitlines())


@pytest.mark.parametrize("shape", [(60, 13), (20, 45)])
def test_fits_match_python(run, shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape) * (rng.random(shape) < 0.7)
    y = x[:, :3].sum(axis=1) + rng.normal(size=len(x)) + 2
    found = numbers(run("fit", " ".join(map(str, [*shape, *x.T.flat, *y]))))
    path = riata.fit_path(x, y, alphas=20, standardize=True)
    smooth = riata.tikhonov(x, y, riata.operators.difference(shape[1]), alpha=5.0)
    expected = [*path.predict(x).T, riata.Ridge(2.0).fit(x, y).predict(x), x @ smooth.x]
    assert_allclose(found, expected, rtol=0, atol=1e-8)


def test_an_exception_crosses_from_the_library(run):
    result = run("fit", "0 0")
    assert (result.returncode, result.stderr[:10]) == (1, "X is empty")


def test_scores_match_python(run, tmp_path):
    rng = np.random.default_rng(1)
    towns = rng.choice(np.array(["Oslo", "Zürich", "東京", None]), 100)
    frame = pd.DataFrame({"age": rng.uniform(20, 70, 100), "town": towns})
    claims = rng.poisson(frame.age / 20 + 2 * (towns == "東京") + 4 * frame.town.isna())
    estimator = riata.GLMRegressor(1e-3, family="poisson").fit(frame, claims)
    estimator.model_.save(tmp_path / "model.json")
    frame.loc[0, "town"] = "Lima"
    with pytest.warns(riata.UnseenLevelWarning):
        expected = estimator.predict(frame)
    lines = frame.to_csv(sep=" ", na_rep="-", header=False, index=False)
    assert_allclose(numbers(run("score", lines)), expected, rtol=1e-14)


def test_the_wheel_has_the_scorers_headers():
    folders = [riata.get_include(), Path(nlohmann_json.__file__).parent / "include"]
    command = [os.environ.get("CXX", "c++"), "-std=c++17", "-fsyntax-only", HERE / "score.cpp"]
    assert subprocess.run([*command, *(f"-I{folder}" for folder in folders)]).returncode == 0


def test_the_manual_shows_this_code():
    page = (HERE.parents[1] / "docs" / "cpp.md").read_text("utf-8")
    code = "".join(path.read_text("utf-8") for path in HERE.glob("*.cpp"))
    blocks = re.findall(r"^```cpp\n(.*?)^```", page, re.S | re.M)
    assert blocks
    for block in blocks:
        assert block in code or textwrap.indent(block, "  ") in code
