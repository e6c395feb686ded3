"""The splits of any scikit-learn splitter, in a compact form."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import model_selection

from riata._inputs import Data
from riata._scalars import as_count

DEFAULT_FOLDS = 5
_Split = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Folds:
    """Rows that every fold treats alike form a part. K-fold has K parts, however many rows."""

    parts: NDArray[np.int32]  # By row.
    train: NDArray[np.int32]  # Folds x parts: how many times each of its rows is used.
    test: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.train)


def _default_splits(data: Data, count: int | None, groups: Any, labels: Any) -> Iterator[_Split]:
    # Rows of no weight are left out, so that the folds are those of the data without them.
    rows = np.flatnonzero(data.weights) if data.n_rows < len(data.y) else slice(None)
    groups, labels = (None if values is None else values[rows] for values in (groups, labels))
    available = data.n_rows if groups is None else len(np.unique(groups))
    if available < 2:
        units = "rows" if groups is None else "groups"
        raise ValueError(f"Cross-validation needs two {units}, but there is 1 sample")
    count = count or min(DEFAULT_FOLDS, available)
    is_stratified = labels is not None and np.unique(labels, return_counts=True)[1].max() >= count
    name = f"{'Stratified' if is_stratified else ''}{'Group' * (groups is not None)}KFold"
    splitter = getattr(model_selection, name)(count, shuffle=True, random_state=0)
    for train, test in splitter.split(np.empty((data.n_rows, 0)), labels, groups):
        if labels is not None:
            # A fit needs every class, so one that has a single row, or group, is never held out.
            is_needed = ~np.isin(labels[test], labels[train])
            if groups is not None:
                is_needed = np.isin(groups[test], groups[test][is_needed])
            train, test = np.append(train, test[is_needed]), test[~is_needed]
        if len(test) > 0:
            yield (train, test) if isinstance(rows, slice) else (rows[train], rows[test])


def _counts(rows: ArrayLike, total: int) -> NDArray[np.intp]:
    indices = np.asarray(rows)
    if indices.dtype.kind == "b" and indices.shape == (total,):
        return indices.astype(np.intp)
    if (
        indices.size == 0
        or indices.dtype.kind not in "iu"
        or not 0 <= indices.min() <= indices.max() < total
    ):
        raise ValueError(
            f"Each split of cv must have training and test rows, from 0 to {total - 1}"
        )
    return np.bincount(indices.astype(np.intp, copy=False), minlength=total)


def _compact(splits: Iterable[_Split], rows: int) -> Folds:
    parts = np.zeros(rows, np.int32)
    uses = np.zeros((0, 1), np.int32)  # Training and test counts by turns, for each part.
    for split in splits:
        for chosen in split:
            counts = _counts(chosen, rows)
            base = counts.max() + 1
            counts += parts * base
            is_present = np.bincount(counts) > 0
            parts = (np.cumsum(is_present, dtype=np.int32) - 1)[counts]
            earlier, count = np.divmod(np.flatnonzero(is_present), base)
            uses = np.vstack([uses[:, earlier], count.astype(np.int32)])
    if len(uses) == 0:
        raise ValueError("cv gave no splits, or none that leaves every class in its training rows")
    return Folds(parts, uses[0::2], uses[1::2])


def fold_count(cv: Any) -> int | None:
    return None if cv is None else as_count(cv, "cv", least=2)


def make_folds(data: Data, cv: Any, groups: ArrayLike | None, labels: NDArray[Any] | None) -> Folds:
    """`labels` are what default folds are stratified by, and what a splitter is given as y."""
    rows = len(data.y)
    members = None if groups is None else np.asarray(groups)
    if members is not None and members.shape != (rows,):
        raise ValueError(f"groups has the shape {members.shape}, but there are {rows} rows")
    if cv is None or isinstance(cv, Integral):
        return _compact(_default_splits(data, fold_count(cv), members, labels), rows)
    y = labels if labels is not None else data.y[:, 0] if data.y_is_vector else data.y
    return _compact(model_selection.check_cv(cv).split(data.x, y, members), rows)
