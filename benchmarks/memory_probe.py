"""Prints the bytes of resident memory that one fit adds at its peak. Linux only.

Run in a fresh process: python -m benchmarks.memory_probe FOLDER {fit_path,Lasso,LassoCV,Ridge}
"""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from .problem import Matrix


def save_inputs(folder: Path, X: Matrix, y: np.ndarray, alphas: np.ndarray) -> None:
    """X is saved in its final type and order, so that loading it leaves no higher peak."""
    if sparse.issparse(X):
        sparse.save_npz(folder / "X.npz", X, compressed=False)
    else:
        np.save(folder / "X.npy", X)
    np.savez(folder / "vectors.npz", y=y, alphas=alphas)


def status_bytes(field: str) -> int:
    # Not getrusage: its peak is inherited from the parent process.
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def added_bytes(folder: Path, call: str) -> int:
    import riata

    vectors = np.load(folder / "vectors.npz")
    y, alphas = vectors["y"], vectors["alphas"]
    fit = {
        "fit_path": lambda X, y: riata.fit_path(X, y, alphas=alphas),
        "Lasso": lambda X, y: riata.Lasso(alphas[len(alphas) // 2]).fit(X, y),
        "LassoCV": lambda X, y: riata.LassoCV(cv=10).fit(X, y),
        "Ridge": lambda X, y: riata.Ridge().fit(X, y),
    }[call]
    fit(np.tri(40, 4), np.arange(40.0))  # lazy imports are not the fit's memory
    dense_file = folder / "X.npy"
    X = np.load(dense_file) if dense_file.exists() else sparse.load_npz(folder / "X.npz")
    before = status_bytes("VmRSS")
    fit(X, y)
    return status_bytes("VmHWM") - before


if __name__ == "__main__":
    print(added_bytes(Path(sys.argv[1]), sys.argv[2]))
