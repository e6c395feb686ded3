"""What every estimator has. Parameters are dataclass fields, so that classes share them."""

import warnings
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

from riata._dask import as_source
from riata._inputs import ModelOptions, make_model_options
from riata._scalars import as_count
from riata._schema import PerColumn
from riata._solve import DEFAULT_MAX_ITER, DEFAULT_TOL, PathOptions, make_path_options
from riata._types import Floats, MatrixLike
from riata.families import GAUSSIAN, Family
from riata.model import Model
from riata.moments import Moments, Source
from riata.path import Path
from riata.summary import Summary, summarize

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform

    @dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
    def parameters(cls: "type[_Value]") -> "type[_Value]": ...
else:
    # scikit-learn supplies the repr, and estimators compare by identity.
    parameters = dataclass(repr=False, eq=False, kw_only=True)


_Value = TypeVar("_Value")
_Source = TypeVar("_Source", bound=Source)
# Attributes that a fit sets, by name.
Fitted = dict[str, Any]


def point_of(path: Path, index: int) -> Fitted:
    """The attributes of an estimator that ends at this point of a path."""

    def at(values: NDArray[Any]) -> Any:
        return values[index].item() if values[index].size == 1 else values[index]

    return {
        "model_": path.model(index),
        "df_": at(path.df),
        "deviance_explained_": at(path.deviance_explained),
        "certificate_": at(path.certificate),
        "converged_": at(path.converged),
        "n_iter_": at(path.n_iter),
    }


def one_target(source: _Source, owner: str) -> _Source:
    if source.n_targets > 1:
        raise ValueError(f"{owner} takes one target, but y has {source.n_targets} columns")
    if source.y_is_vector or source.n_targets == 0:
        return source
    warnings.warn(
        "A column-vector y was passed when a 1d array was expected.",
        DataConversionWarning,
        stacklevel=2,
    )
    vector = copy(source)
    object.__setattr__(vector, "y_is_vector", True)
    return vector


@parameters
class LinearEstimator(BaseEstimator):
    n_jobs: int | None = None

    if TYPE_CHECKING:
        model_: Model = field(init=False)

        # The other attributes that a fit sets.
        def __getattr__(self, name: str) -> Any: ...

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = True
        return tags

    def _store(self, fitted: Fitted) -> "Self":
        """Called once nothing can fail any more, so that an error leaves an earlier fit whole."""
        state = vars(self)
        for name in [name for name in state if name[-1] == "_" and name[:2] != "__"]:
            del state[name]
        state.update(fitted)
        schema = self.model_._schema
        self.n_features_in_ = schema.n_columns
        if schema.names is not None:
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        return self

    @property
    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet: call fit first."
            ) from None

    @property
    def coef_(self) -> Floats:
        """In the original units. The array is read-only; assigning another rebuilds `model_`."""
        return self._model.coef

    @coef_.setter
    def coef_(self, coef: ArrayLike) -> None:
        self._rebuild(coef, self._model.intercept)

    @property
    def intercept_(self) -> float | Floats:
        return self._model.intercept

    @intercept_.setter
    def intercept_(self, intercept: ArrayLike) -> None:
        self._rebuild(self._model.coef, intercept)

    def _rebuild(self, coef: ArrayLike, intercept: ArrayLike) -> None:
        old = self._model
        rows = np.asarray(coef, dtype=np.float64).reshape(len(old._outputs), old.n_features)
        self.model_ = Model._of(
            rows, np.broadcast_to(intercept, len(rows)), old._schema, old.link, old.classes
        )

    @property
    def coef_names_(self) -> list[str]:
        """A name for each coefficient. A level's is `column=level`."""
        return self._model.feature_names

    def predict(self, X: MatrixLike, offset: ArrayLike | None = None) -> NDArray[Any]:
        """Predict for each row of X. A frame's columns are matched by name."""
        return self._model._predict(X, offset, self.n_jobs, type(self).__name__)

    def _facts(self) -> dict[str, object]:
        state = vars(self)
        labels = {
            "family": state.get("family_"),
            "alpha": state.get("alpha_"),
            "l1_ratio": state.get("l1_ratio_", state.get("l1_ratio")),
            "relax": state.get("relax_") or None,
            "df": state.get("effective_df_", state.get("df_")),
            "deviance explained" if "family_" in state else "R²": state.get("deviance_explained_"),
            "certificate": state.get("certificate_"),
            "converged": state.get("converged_"),
            "optimal": state.get("optimal_"),
        }
        return {label: value for label, value in labels.items() if value is not None}

    def _table(self) -> dict[str, Floats]:
        model = self._model
        rows = np.column_stack([np.atleast_1d(model.intercept), np.atleast_2d(model.coef)])
        if len(rows) == 1:
            return {"coefficient": rows[0]}
        headings = (
            [f"y{target}" for target in range(len(rows))]
            if model.classes is None
            else model.classes
        )
        return {str(heading): row for heading, row in zip(headings, rows, strict=True)}

    def summary(self, max_rows: int | None = 300) -> Summary:
        """A table of the named coefficients that are not zero, with the facts of the fit."""
        most = None if max_rows is None else as_count(max_rows, "max_rows", least=0)
        return summarize(type(self).__name__, self._facts(), self.coef_names_, self._table(), most)


@parameters
class Penalized(LinearEstimator):
    fit_intercept: bool = True
    standardize: bool = False
    penalty_factor: PerColumn = None
    prior_mean: PerColumn = None

    def _model_options(self, source: Source, **bounds: Any) -> ModelOptions:
        return make_model_options(
            source.schema,
            penalty_factor=self.penalty_factor,
            prior_mean=self.prior_mean,
            fit_intercept=self.fit_intercept,
            standardize=self.standardize,
            **bounds,
        )


@parameters
class Bounded(Penalized):
    lower: PerColumn = None
    upper: PerColumn = None
    positive: bool = False
    tol: float = DEFAULT_TOL
    max_iter: int = DEFAULT_MAX_ITER

    def _bounded_options(self, source: Source) -> ModelOptions:
        return self._model_options(
            source, lower=self.lower, upper=self.upper, positive=self.positive
        )

    def _path_options(
        self,
        source: Source,
        l1_ratio: object,
        alphas: int | ArrayLike,
        eps: float | None = None,
        family: Family = GAUSSIAN,
    ) -> PathOptions:
        return make_path_options(
            source,
            self._bounded_options(source),
            l1_ratio=l1_ratio,
            alphas=alphas,
            eps=eps,
            tol=self.tol,
            max_iter=self.max_iter,
            n_jobs=self.n_jobs,
            family=family,
        )


class FromMoments(LinearEstimator):
    """A Gaussian estimator, which needs only the moments of its data."""

    def _fit(self, source: Source) -> Fitted:
        raise NotImplementedError

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> "Self":
        """Fit to an array, a sparse matrix or a frame, or to a Dask collection in one pass."""
        return self._store(self._fit(as_source(X, y, sample_weight, offset)))

    def fit_moments(self, moments: Moments) -> "Self":
        """Fit to the rows that `moments` has seen. `partial_fit` can go on from there."""
        if not isinstance(moments, Moments) or moments.n_rows == 0:
            raise ValueError(
                "fit_moments needs Moments that have seen a row with a positive weight"
            )
        return self._store({**self._fit(moments), "moments_": Moments() + moments})


class Incremental(FromMoments):
    def partial_fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> "Self":
        """Add rows. The result equals one fit on all the rows of all the calls."""
        earlier: Moments = vars(self).get("moments_", Moments())
        chunk = earlier._read(X, y, sample_weight, offset, self.n_jobs)
        expected = vars(self).get("n_features_in_", chunk.schema.n_columns)
        if chunk.n_rows and chunk.schema.names is None and chunk.n_features != expected:
            raise ValueError(
                f"X has {chunk.n_features} features, but {type(self).__name__} is expecting "
                f"{expected} features as input."
            )
        if hasattr(self, "model_") and not hasattr(self, "moments_"):
            warnings.warn(
                "partial_fit starts afresh, because fit keeps nothing of its rows. Begin with "
                "partial_fit or fit_moments to add to them later.",
                UserWarning,
                stacklevel=2,
            )
        return self.fit_moments(earlier + chunk) if chunk.n_rows else self
