"""The docstrings' examples, the manual's code and the example programs all run."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shutil
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import riata

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(riata.__path__, "riata.")
    if not module.name.startswith(("riata._core_", "riata._cpu"))
]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    assert doctest.testmod(importlib.import_module(name)).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page):
    text = page.read_text("utf-8")
    namespace = {}
    shutil.copytree(ROOT / "docs" / "examples", "docs/examples")
    for block in re.findall(r"^```python\n(.*?)^```", text, re.S | re.M):
        exec(compile(block, page.name, "exec"), namespace)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def run_example(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    return runpy.run_path(str(ROOT / "docs" / "examples" / name), run_name="__main__")


@pytest.mark.parametrize(("name", "truth"), [("deconvolution", "signal"), ("deblurring", "image")])
def test_inverse_examples_improve_on_their_data(name, truth, monkeypatch):
    found = run_example(f"{name}.py", monkeypatch)
    before, after = (np.linalg.norm(x - found[truth].ravel()) for x in (found["b"], found["fit"].x))
    assert found["fit"].converged
    assert after < 0.7 * before


@pytest.mark.parametrize("name", ["penalties", "rescaled"])
def test_examples_save_their_pictures(name, monkeypatch):
    run_example(f"{name}.py", monkeypatch)
    assert plt.imread(f"{name}.png").std() > 0


def test_mtcars_matches_glmnet(capsys, monkeypatch):
    table = run_example("mtcars.py", monkeypatch)["table"]
    # glmnet 5.0 at lambda = 1, with thresh = 1e-20.
    expected = {
        "intercept": 35.31163937,
        "cyl": -0.8701431204,
        "hp": -0.01014708487,
        "wt": -2.594934586,
    }
    assert table.loc[1.0][table.loc[1.0] != 0].to_dict() == pytest.approx(expected, rel=1e-7)
    assert "qsec" in capsys.readouterr().out
