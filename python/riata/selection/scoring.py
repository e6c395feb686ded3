"""The error of each point of a path on rows that it was not fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if

from riata import _core
from riata._inputs import Data
from riata._types import Floats, Matrix
from riata.model import Model
from riata.path import Path

# Entries of linear predictors to hold at once.
_BLOCK_ENTRIES = 2**18


def mean_deviance(path: Path, data: Data, weights: Floats) -> Floats:
    """Under these weights, of shape (k, targets). For least squares it is the squared error."""
    family, rows = path._family, np.flatnonzero(weights)
    # The partial likelihood is no sum over rows, so it takes them all at once.
    count = 1 if family.name == "cox" else -(-len(rows) * path.intercept.size // _BLOCK_ENTRIES)
    totals = []
    for block in np.array_split(rows, min(count, len(rows))):
        linear = path._linear(data.x, data.offset, block)
        if family.name == "gaussian":
            linear -= data.y[block, None, :]
            totals.append(np.einsum("i,ikt,ikt->kt", weights[block], linear, linear))
        else:
            part = family if family.strata is None else replace(family, strata=family.strata[block])
            totals.append(
                _core.deviances(
                    part, data.y[block], weights[block], linear.reshape(len(block), -1)
                )[:, None]
            )
    deviance: Floats = np.sum(totals, axis=0) / weights.sum()
    return deviance


def held_out_deviance(path: Path, data: Data, train: Floats, test: Floats) -> Floats:
    if path._family.name != "cox":
        return mean_deviance(path, data, test)
    # A small fold has too few rows at risk to be scored alone. It is scored by what it adds to the
    # partial likelihood of the training rows.
    both = train + test
    added: Floats = (
        mean_deviance(path, data, both) * both.sum()
        - mean_deviance(path, data, train) * train.sum()
    )
    return added / float(test.sum())


def _has_probabilities(candidate: "_Candidate") -> bool:
    return candidate.model.link in ("logit", "softmax")


class _Candidate(BaseEstimator):
    """One point of a path as a scorer expects it, with the offset of the rows that it scores."""

    def __init__(self, model: Model, offset: Floats | None) -> None:
        self.model, self.offset = model, offset
        self.coef_, self.intercept_, self.classes_ = model.coef, model.intercept, model.classes

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        if self.classes_ is not None:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type = "regressor"
        return tags

    def predict(self, X: Matrix) -> NDArray[Any]:
        return self.model.predict(X, self.offset, n_jobs=1)

    @available_if(lambda candidate: candidate.classes_ is not None)
    def decision_function(self, X: Matrix) -> Floats:
        return self.model.decision_function(X, self.offset, n_jobs=1)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Matrix) -> Floats:
        return self.model.predict_proba(X, self.offset, n_jobs=1)


def negated_scores(scoring: Any, path: Path, data: Data, weights: Floats) -> Floats:
    """Minus a scikit-learn scorer, so that less is better. Of shape (k, 1)."""
    rows = np.flatnonzero(weights)
    test, scorer = data.take(rows), get_scorer(scoring)
    y: NDArray[Any] = test.y[:, 0] if test.n_targets == 1 else test.y
    if path.classes is not None:
        y = path.classes[y.astype(np.intp)]
    options = {} if np.ptp(weights[rows]) == 0 else {"sample_weight": weights[rows]}
    return -np.array(
        [
            [scorer(_Candidate(path.model(i), test.offset), test.x, y, **options)]
            for i in range(len(path))
        ],
        float,
    )
