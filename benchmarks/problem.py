"""A path problem, its objective, and a file format that NumPy 1, NumPy 2 and R all read."""

import hashlib
import json
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .losses import LOSSES, null_residual

Matrix = np.ndarray | sparse.csc_matrix | sparse.csr_matrix

ACCURACY = 1e-6
ORDERS = ("F", "C")


@dataclass(frozen=True)
class Problem:
    X: Matrix
    y: np.ndarray
    alphas: np.ndarray
    l1_ratio: float = 1.0
    family: str = "gaussian"
    # Under riata's names: sample_weight, standardize, positive, lower and upper.
    options: dict[str, Any] = field(default_factory=dict)
    folds: np.ndarray | None = None  # each row's fold, if the job is to cross-validate

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.X)

    @property
    def outputs(self) -> int:
        return int(self.y.max()) + 1 if self.family == "multinomial" else 1

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        held_out = (self.folds == fold for fold in np.unique(self.folds))
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out]

    def objectives(self, coef: np.ndarray, intercept: np.ndarray | float) -> np.ndarray:
        """The objective at each alpha of a path; infinite where it has no answer."""
        coef = np.reshape(coef, (-1, self.X.shape[1])).astype(float, copy=False)
        used = np.flatnonzero(np.any(coef != 0, axis=0))
        X, coef = self.X[:, used], coef[:, used]
        eta = coef @ X.T + np.reshape(intercept, (-1, 1))
        if self.outputs > 1:
            eta = eta.reshape(len(self.alphas), self.outputs, -1)
        weights = self.options.get("sample_weight")
        if self.options.get("standardize"):
            centred = X - np.average(X, axis=0, weights=weights)
            coef = coef * np.sqrt(np.average(centred**2, axis=0, weights=weights))
        coef = coef.reshape(len(self.alphas), -1)
        penalty = self.l1_ratio * np.abs(coef).sum(axis=1)
        penalty += (1 - self.l1_ratio) / 2 * (coef**2).sum(axis=1)
        loss = np.average(LOSSES[self.family](self.y, eta), axis=-1, weights=weights)
        values = loss + self.alphas * penalty
        return np.where(np.isnan(values), np.inf, values)

    def objectives_of_rows(self, values: np.ndarray) -> np.ndarray:
        """Of a row for each alpha and output: the intercept, then the coefficients."""
        rows = values.reshape(-1, self.X.shape[1] + 1)
        if len(rows) != len(self.alphas) * self.outputs:
            return np.full(len(self.alphas), np.inf)
        return self.objectives(rows[:, 1:], rows[:, 0])

    def save_once(self, parent: Path) -> Path:
        """Save in a folder that is named after the contents, and return it."""
        folder = parent / hashlib.sha256(pickle.dumps(self)).hexdigest()[:16]
        if not (folder / "problem.json").exists():
            self.save(folder)
        return folder

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.is_sparse:
            self.X.data.tofile(folder / "values.f64")
            self.X.indices.astype(np.int32).tofile(folder / "indices.i32")
            self.X.indptr.astype(np.int32).tofile(folder / "indptr.i32")
        else:
            self.X.ravel(order="F").tofile(folder / "values.f64")
        self.y.ravel(order="F").tofile(folder / "y.f64")
        self.alphas.tofile(folder / "alphas.f64")
        header = {
            "shape": self.X.shape,
            "sparse": self.is_sparse,
            "l1_ratio": self.l1_ratio,
            "family": self.family,
            "options": self.options,
            "folds": self.folds,
        }
        # Written last, so that its presence marks a complete folder.
        (folder / "problem.json").write_text(json.dumps(header, default=np.ndarray.tolist))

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
        if header["family"] == "cox":
            y = y.reshape(-1, 2, order="F")
        folds = header["folds"] and np.array(header["folds"])
        return cls(X, y, alphas, header["l1_ratio"], header["family"], header["options"], folds)


def in_order(X: Matrix, order: str) -> Matrix:
    """X stored by rows ("C", or CSR if sparse) or by columns ("F", or CSC)."""
    if sparse.issparse(X):
        return X.tocsr() if order == "C" else X.tocsc()
    return np.asarray(X, order=order)


def column_means(X: Matrix) -> np.ndarray:
    return np.asarray(X.mean(axis=0)).ravel()


def alpha_max(X: Matrix, y: np.ndarray, l1_ratio: float = 1.0, family: str = "gaussian") -> float:
    """The smallest alpha at which every coefficient is zero."""
    return float(np.abs(X.T @ null_residual(family, y)).max() / (len(y) * l1_ratio))


def excess(objectives: np.ndarray, best: np.ndarray) -> float:
    """The largest (P - P*) / P* along a path."""
    if not np.isfinite(objectives).all():
        return np.inf
    return float(np.max(objectives / np.minimum(best, objectives) - 1))
