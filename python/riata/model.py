"""A fitted model, for scoring. This module loads neither SciPy nor scikit-learn."""

import os
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata import _core
from riata._arrays import is_lazy
from riata._inputs import as_offset, encode_matrix
from riata._schema import Level, Schema, level_of, warn_unseen
from riata._threads import thread_count
from riata._types import Floats, MatrixLike

if TYPE_CHECKING:
    from onnx import ModelProto


class Output(NamedTuple):
    """One linear predictor: of a target, or of a class."""

    intercept: float
    features: NDArray[np.intp]
    values: Floats


def apply_link(link: str, linear: Floats, outputs: int | None = None) -> Floats:
    """Means or probabilities from linear predictors, which may be overwritten."""
    if link == "identity":
        return linear
    return _core.apply_link(link, linear, outputs or linear.shape[-1])


def _as_row(row: Any) -> dict[Any, Any] | list[Any]:
    if hasattr(row, "keys"):
        return dict(row)
    if np.ndim(row) != 1:
        raise ValueError(f"A row must be 1-D, but its shape is {np.shape(row)}")
    return list(row.tolist() if hasattr(row, "tolist") else row)


_HOOKS = SimpleNamespace(level_of=level_of, as_row=_as_row, warn_unseen=warn_unseen)


def class_type(classes: NDArray[Any] | None) -> str:
    """The name of the labels' Python type, or "" where there are none."""
    if classes is None:
        return ""
    names = {type(label).__name__.rstrip("_0123456789") for label in classes.tolist()}
    return names.pop() if len(names) == 1 else "object"


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array


class Model:
    """An immutable linear model that threads may share.

    Get one from an estimator's `model_`, from `Path.model` or from `riata.load`.

    Examples
    --------
    >>> import riata
    >>> model = riata.Lasso(0.5).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).model_
    >>> round(model.predict_one([4]), 6)
    7.0
    """

    __slots__ = (
        "_classes",
        "_coef",
        "_link",
        "_outputs",
        "_parts",
        "_schema",
        "_score_one",
        "_scorer",
    )

    def __init__(
        self,
        outputs: Sequence[Output],
        schema: Schema,
        link: str = "identity",
        classes: NDArray[Any] | None = None,
    ) -> None:
        self._outputs, self._schema, self._link = tuple(outputs), schema, link
        self._classes = None if classes is None else _read_only(classes.copy())
        self._coef: Floats | None = None
        self._parts = _core.Parts(
            schema.n_features,
            self._outputs,
            link,
            self._columns(),
            self._class_texts(),
            class_type(classes),
        )
        self._scorer = _core.Scorer(self._parts, _HOOKS)
        self._score_one = self._scorer.predict_one

    @classmethod
    def _of(
        cls,
        coef: Floats,
        intercept: Floats,
        schema: Schema,
        link: str = "identity",
        classes: NDArray[Any] | None = None,
    ) -> "Model":
        """From dense coefficients of shape (outputs, p)."""
        outputs = [
            Output(float(start), used := row.nonzero()[0], row[used])
            for start, row in zip(intercept, coef, strict=True)
        ]
        return cls(outputs, schema, link, classes)

    def _columns(self) -> list[tuple[str, list[str], bool]]:
        """Each column's name, its levels, and whether it has a missing level after them."""
        return [
            (name, [level for level in levels if level is not None], None in levels)
            for column, name in enumerate(self._schema.names or ())
            for levels in [self._schema.levels_of(column) or ()]
        ]

    def _class_texts(self) -> list[str]:
        return [] if self._classes is None else [str(label) for label in self._classes.tolist()]

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._outputs, self._schema, self._link, self._classes)

    def __repr__(self) -> str:
        stored = sum(len(output.values) for output in self._outputs)
        return f"<Model: {self._link} link, {stored} coefficients on {self.n_features} features>"

    @property
    def coef(self) -> Floats:
        """Of shape (p,), or (outputs, p) for several targets or classes. It is read-only."""
        if self._coef is None:
            coef = np.zeros((len(self._outputs), self.n_features))
            for row, output in zip(coef, self._outputs, strict=True):
                row[output.features] = output.values
            self._coef = _read_only(coef[0] if len(coef) == 1 else coef)
        return self._coef

    @property
    def intercept(self) -> float | Floats:
        if len(self._outputs) == 1:
            return self._outputs[0].intercept
        return _read_only(np.array([output.intercept for output in self._outputs]))

    @property
    def link(self) -> str:
        """One of "identity", "log", "logit" and "softmax"."""
        return self._link

    @property
    def classes(self) -> NDArray[Any] | None:
        return self._classes

    @property
    def n_features(self) -> int:
        return self._schema.n_features

    @property
    def feature_names(self) -> list[str]:
        """A name for each coefficient. A level's is `column=level`."""
        return self._schema.feature_names()

    @property
    def columns(self) -> dict[str, tuple[Level, ...] | None] | None:
        """Each raw column's levels, or None if it is numeric. None if it was fitted on an array."""
        names = self._schema.names
        return (
            None
            if names is None
            else {name: self._schema.levels_of(j) for j, name in enumerate(names)}
        )

    def _linear(
        self, X: MatrixLike, offset: ArrayLike | None, n_jobs: int | None, owner: str
    ) -> Floats:
        linear = None
        if type(X) is np.ndarray:
            linear = self._scorer.linear(X, thread_count(n_jobs, X.size))
        if linear is None:
            x = encode_matrix(X, self._schema, owner)
            linear = self._scorer.linear(x, thread_count(n_jobs, x.size))
            assert linear is not None
        if offset is not None and (shift := as_offset(offset, len(linear))) is not None:
            if shift.shape[1] not in (1, len(self._outputs)) or not np.isfinite(shift).all():
                raise ValueError("offset must be finite, with one column or one for each output")
            linear += shift if linear.ndim == 2 else shift[:, 0]
        return linear

    def _lazily(self, method: Callable[..., NDArray[Any]], X: Any, offset: Any) -> Any:
        from riata._dask import map_rows

        return map_rows(method, X, offset, method(np.empty((0, self.n_features))))

    def _predict(
        self, X: MatrixLike, offset: ArrayLike | None, n_jobs: int | None, owner: str
    ) -> NDArray[Any]:
        if type(X) is not np.ndarray and is_lazy(X):
            return self._lazily(self.predict, X, offset)  # type: ignore[no-any-return]
        linear = self._linear(X, offset, n_jobs, owner)
        if self._classes is None:
            return apply_link(self._link, linear, 1)
        chosen = (linear > 0).astype(np.intp) if linear.ndim == 1 else linear.argmax(axis=1)
        return self._classes.take(chosen)

    def _decide(
        self, X: MatrixLike, offset: ArrayLike | None, n_jobs: int | None, owner: str
    ) -> Floats:
        if is_lazy(X):
            return self._lazily(self.decision_function, X, offset)  # type: ignore[no-any-return]
        return self._linear(X, offset, n_jobs, owner)

    def _probabilities(
        self, X: MatrixLike, offset: ArrayLike | None, n_jobs: int | None, owner: str
    ) -> Floats:
        if self._link not in ("logit", "softmax"):
            raise ValueError(f"A model with the {self._link} link gives no probabilities")
        if is_lazy(X):
            return self._lazily(self.predict_proba, X, offset)  # type: ignore[no-any-return]
        linear = self._linear(X, offset, n_jobs, owner)
        if linear.ndim == 1:
            linear = np.column_stack([-linear, linear])
        return apply_link(self._link, linear)

    def predict(
        self, X: MatrixLike, offset: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """The mean of y, or the class, for each row of an array, a sparse matrix or a frame.

        NaN or infinity is an error, except in a column that is not read: a model that uses under an
        eighth of 64 or more features skips the others. A Dask collection gives a lazy array.
        """
        return self._predict(X, offset, n_jobs, "the model")

    def decision_function(
        self, X: MatrixLike, offset: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> Floats:
        """The linear predictor: the intercept plus X times the coefficients, plus any offset."""
        return self._decide(X, offset, n_jobs, "the model")

    def predict_proba(
        self, X: MatrixLike, offset: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> Floats:
        """The probability of each class, for a model with a logit or softmax link."""
        return self._probabilities(X, offset, n_jobs, "the model")

    def predict_one(self, row: ArrayLike | Sequence[Any] | Mapping[Any, Any]) -> Any:
        """Predict for a 1-D array of features, or a list or a dict of raw column values."""
        if self._classes is None:
            return self._score_one(row)
        return self._classes[self._score_one(row)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. If that fails, a file that was there is left whole."""
        from riata.model_file import save

        save(self, path)

    def to_onnx(self) -> "ModelProto":
        """The model as an ONNX graph in float64. This needs the `onnx` extra."""
        from riata._onnx import to_onnx

        return to_onnx(self)


def get_include() -> str:
    """The folder to add to a C++ include path for `<riata/score.h>` and `<riata/load.h>`."""
    return os.path.join(os.path.dirname(_core.extension_file), "include")
