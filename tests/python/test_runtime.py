"""Threads, processes, signals, memory and instruction sets."""

import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import joblib
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from reference import regression
from riata import _core
from riata._threads import thread_count


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        check=False,
    )


def threaded_fit(shape=(300, 4000), n_jobs=2):
    return riata.fit_path(*regression(0, *shape), alphas=20, n_jobs=n_jobs).coef


@pytest.mark.parametrize("shape", [(20000, 100), (300, 4000)])
def test_runs_repeat_bit_for_bit(shape):
    for n_jobs in (1, 2, 5):
        assert_array_equal(threaded_fit(shape, n_jobs), threaded_fit(shape, n_jobs))
        assert_allclose(threaded_fit(shape, n_jobs), threaded_fit(shape, 1), atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_work_after_fork():
    expected = threaded_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply(threaded_fit), expected)


def test_fits_release_the_gil():
    x, y = regression(0, 3000, 1000)
    riata.fit_path(x[:500, :50], y[:500])
    ready, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (ready.wait(), ran.set()))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if the fit lets it.
    try:
        ready.set()
        riata.fit_path(x, y, n_jobs=1)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit(n_jobs):
    # A matrix with no stride takes no memory. Its Gram matrix would take hours.
    result = run_python(f"""
import signal, numpy as np, riata
x = np.broadcast_to(np.arange(2e7)[:, None], (20_000_000, 3000))
signal.signal(signal.SIGALRM, signal.default_int_handler)
fit_path = riata.fit_path
signal.alarm(1)
fit_path(x, x[:, 0], n_jobs={n_jobs})
""")
    assert "_core.fit_path" in result.stderr
    assert result.stderr.endswith("KeyboardInterrupt\n")


def test_workers_get_one_thread():
    assert thread_count(None, 1e12) == joblib.cpu_count()
    with joblib.Parallel(2, backend="threading") as parallel:
        assert parallel(joblib.delayed(thread_count)(None, 1e12) for _ in range(2)) == [1, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("order", "dtype"), [("C", "f8"), ("F", "f8"), ("C", "f4")])
def test_a_tall_fit_adds_little_memory(order, dtype):
    result = run_python(f"""
import re, numpy as np, riata
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
x = np.empty((400_000, 50), "{dtype}", order="{order}")
np.random.default_rng(0).standard_normal(out=x, dtype=x.dtype)
y = x[:, 0].astype(float)
riata.Lasso().fit(x[:1000], y[:1000])
before = peak()
riata.fit_path(x, y, standardize=True)
riata.Lasso(0.1).fit(x, y)
print((peak() - before) / x.nbytes)
""")
    assert float(result.stdout) < 0.25


@pytest.mark.parametrize("variant", set(_core.available_variants) - {riata.instruction_set})
def test_every_other_instruction_set(variant):
    code = f"""
import pytest, riata
assert riata.instruction_set == "{variant}"
raise SystemExit(pytest.main(["-qx", "-p", "no:cacheprovider", "-m", "kernels"]))
"""
    result = run_python(code, RIATA_ISA=variant)
    assert result.returncode == 0, result.stdout + result.stderr


def test_an_unknown_instruction_set_is_refused():
    assert "RIATA_ISA may be one of" in run_python("import riata.path", RIATA_ISA="x").stderr


def test_importing_loads_neither_scipy_nor_scikit_learn():
    code = "import sys, riata.path; print({'scipy', 'sklearn'} & set(sys.modules))"
    assert run_python(code).stdout == "set()\n"
