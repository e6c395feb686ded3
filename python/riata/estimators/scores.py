"""The `score` methods. Unlike scikit-learn's, they take an offset and any labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from riata._arrays import is_lazy
from riata._dask import fold_moments
from riata._types import MatrixLike
from riata.estimators.base import LinearEstimator
from riata.families import as_codes


def _lazy_r2(y: ArrayLike, predictions: Any, sample_weight: ArrayLike | None) -> float:
    columns = predictions[:, None] if predictions.ndim == 1 else predictions
    moments = fold_moments(columns, y, sample_weight, None, 1)[0]
    targets = moments.n_targets
    if targets != moments.n_features:
        raise ValueError(f"y has {targets} columns, but the model predicts {moments.n_features}")
    errors = moments.mean_squared_error(
        np.arange(targets), np.identity(targets)[None], np.zeros((1, targets))
    )[0]
    # As in scikit-learn, a constant y scores one if it is predicted exactly, and otherwise zero.
    unexplained = np.divide(
        errors, moments.y_variance, out=np.sign(errors), where=moments.y_variance > 0
    )
    return float(1 - unexplained.mean())


class Regressor(RegressorMixin, LinearEstimator):
    def score(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """The R² of the predictions, averaged over the columns of y."""
        predictions = self.predict(X, offset)
        if is_lazy(predictions):
            return _lazy_r2(y, predictions, sample_weight)
        return float(r2_score(y, predictions, sample_weight=sample_weight))


class Classifier(ClassifierMixin, LinearEstimator):
    def score(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """The share of the rows whose class is predicted."""
        predicted, classes = np.asarray(self.predict(X, offset)), np.asarray(self._model.classes)
        labels, rows = as_codes(y, "y")
        if len({isinstance(label, str) for label in (*classes, *labels)}) > 1:
            raise ValueError("y and the model's classes must both be text, or neither")
        known = {label: code for code, label in enumerate(classes)}
        truth = np.array([known.get(label, -1) for label in labels])[rows]
        guess = np.searchsorted(classes, predicted)
        return float(accuracy_score(truth, guess, sample_weight=sample_weight))
