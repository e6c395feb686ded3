"""What every fitted linear estimator does."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from riata._arrays import as_matrix, is_sparse
from riata._inputs import Data, as_offset
from riata._types import Floats, MatrixLike


class LinearEstimator(BaseEstimator):
    coef_: Floats
    intercept_: float | Floats

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _set_fit(self, data: Data, coef: Floats, intercept: float | Floats) -> None:
        """Called once nothing can fail any more, so that an error leaves an earlier fit whole."""
        self.coef_ = coef
        self.intercept_ = intercept
        self.n_features_in_ = data.x.shape[1]

    def predict(self, X: MatrixLike, offset: ArrayLike | None = None) -> Floats:
        """Predict for each row of X, adding `offset` if it is given."""
        name = type(self).__name__
        if not hasattr(self, "coef_"):
            raise NotFittedError(f"This {name} is not fitted yet: call fit first.")
        x = as_matrix(X)
        if x.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {x.shape[1]} features, but {name} is expecting {self.n_features_in_} "
                "features as input."
            )
        if not np.isfinite(x.data if is_sparse(x) else x).all():
            raise ValueError("X contains NaN or infinity")
        predictions: Floats = x @ self.coef_.T + self.intercept_
        shift = as_offset(offset, x.shape[0])
        if shift is not None:
            predictions += shift if predictions.ndim == 2 else shift[:, 0]
        return predictions
