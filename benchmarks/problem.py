"""A path problem, its objective, and a file format that NumPy 1, NumPy 2 and R all read."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

Matrix = np.ndarray | sparse.csc_matrix | sparse.csr_matrix

ACCURACY = 1e-6
ORDERS = ("F", "C")

# Mean loss of each row of linear predictors. A new family starts here.
LOSSES = {"gaussian": lambda y, eta: 0.5 * np.mean((y - eta) ** 2, axis=-1)}


@dataclass(frozen=True)
class Problem:
    X: Matrix
    y: np.ndarray
    alphas: np.ndarray
    l1_ratio: float = 1.0
    family: str = "gaussian"

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.X)

    def objectives(self, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """The objective at each alpha of a (k, p) path; infinite where it has no answer."""
        used = np.flatnonzero(np.any(coef != 0, axis=0))
        coef = coef[:, used]
        eta = coef @ self.X[:, used].T + intercept[:, None]
        penalty = self.l1_ratio * np.abs(coef).sum(axis=1)
        penalty += (1 - self.l1_ratio) / 2 * (coef**2).sum(axis=1)
        values = LOSSES[self.family](self.y, eta) + self.alphas * penalty
        return np.where(np.isnan(values), np.inf, values)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.is_sparse:
            self.X.data.tofile(folder / "values.f64")
            self.X.indices.astype(np.int32).tofile(folder / "indices.i32")
            self.X.indptr.astype(np.int32).tofile(folder / "indptr.i32")
        else:
            self.X.ravel(order="F").tofile(folder / "values.f64")
        self.y.tofile(folder / "y.f64")
        self.alphas.tofile(folder / "alphas.f64")
        header = {
            "shape": self.X.shape,
            "sparse": self.is_sparse,
            "l1_ratio": self.l1_ratio,
            "family": self.family,
        }
        # Written last, so that its presence marks a complete folder.
        (folder / "problem.json").write_text(json.dumps(header))

    @classmethod
    def load(cls, folder: Path) -> "Problem":
        header = json.loads((folder / "problem.json").read_text())
        values = np.fromfile(folder / "values.f64")
        if header["sparse"]:
            indices = np.fromfile(folder / "indices.i32", dtype=np.int32)
            indptr = np.fromfile(folder / "indptr.i32", dtype=np.int32)
            X = sparse.csc_matrix((values, indices, indptr), shape=header["shape"])
        else:
            X = values.reshape(header["shape"], order="F")
        y, alphas = np.fromfile(folder / "y.f64"), np.fromfile(folder / "alphas.f64")
        return cls(X, y, alphas, header["l1_ratio"], header["family"])


def in_order(X: Matrix, order: str) -> Matrix:
    """X stored by rows ("C", or CSR if sparse) or by columns ("F", or CSC)."""
    if sparse.issparse(X):
        return X.tocsr() if order == "C" else X.tocsc()
    return np.asarray(X, order=order)


def column_means(X: Matrix) -> np.ndarray:
    return np.asarray(X.mean(axis=0)).ravel()


def alpha_max(X: Matrix, y: np.ndarray, l1_ratio: float = 1.0) -> float:
    """The smallest alpha at which every coefficient is zero."""
    return float(np.abs(X.T @ (y - y.mean())).max() / (len(y) * l1_ratio))


def excess(objectives: np.ndarray, best: np.ndarray) -> float:
    """The largest (P - P*) / P* along a path."""
    if not np.isfinite(objectives).all():
        return np.inf
    return float(np.max(objectives / np.minimum(best, objectives) - 1))
