"""Data frames of any library as matrices, with an indicator for each level of a category."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from riata._arrays import as_matrix
from riata._schema import Level, Schema, level_of, sorted_levels, warn_unseen
from riata._types import Floats, Matrix

# Past this many features per column, sparse products are the faster ones.
_MOST_DENSE_FEATURES_PER_COLUMN = 6
_LEAST_SPARSE_FEATURES = 100
# With fewer rows, a call into Polars or Arrow costs more than it saves.
_LEAST_HASHED_ROWS = 8000
_TEXT_TYPES = (nw.String, nw.Categorical, nw.Enum)

_NUMBER = re.compile(r"[-+(]?[$€£]?\s?[-+]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s?[%€)]?", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d\d?:.*)?")
_BLANKS = {"", "-", ".", "?", "na", "n/a", "nan", "null", "none", "#n/a"}
# A few words among many numbers are notes or typing errors, not the levels of a category.
_LEAST_TELLING_SHARE = 0.8


def _check_text(name: str, levels: Sequence[Level]) -> None:
    texts = [level.strip() for level in levels if level and level.strip().lower() not in _BLANKS]
    for pattern, kind in ((_DATE, "dates"), (_NUMBER, "numbers")):
        matches = [text for text in texts if pattern.fullmatch(text)]
        if matches and len(matches) >= _LEAST_TELLING_SHARE * len(texts):
            raise ValueError(
                f"Column {name!r} holds {kind} as text, such as {matches[0]!r}. Convert it to "
                "numbers, or to a categorical type to give each value its own indicator."
            )


def _factorize(column: nw.Series[Any]) -> tuple[list[Any], NDArray[np.integer]]:
    """The distinct values, and each row's position among them."""
    # Making a Python object of each entry is ten times as slow as the library's own hashing.
    if column.implementation.is_pandas() and column.to_native().dtype != object:
        positions, found = column.to_native().factorize(use_na_sentinel=False)
        return found.tolist(), positions
    if not column.implementation.is_pandas() and len(column) >= _LEAST_HASHED_ROWS:
        # Arrow cannot hash its string views.
        column = column.cast(nw.String) if column.dtype == nw.String else column
        distinct = column.drop_nulls().unique().to_list() if column.dtype in _TEXT_TYPES else []
        if set(map(type, distinct)) == {str}:
            codes = list(range(len(distinct)))
            coded = column.replace_strict(distinct, codes, return_dtype=nw.Int32)
            missing = [None] if column.null_count() else []
            return distinct + missing, coded.fill_null(len(codes)).to_numpy()
    values = column.to_list()
    seen: dict[Any, int] = defaultdict(count().__next__)
    positions = np.fromiter(map(seen.__getitem__, values), np.int32, len(values))
    return list(seen), positions


class _Frame:
    """A frame whose columns are addressed by the text of their names."""

    def __init__(self, native: Any, *, is_training: bool) -> None:
        self.is_training = is_training
        frame = nw.from_native(native)
        if isinstance(frame, nw.LazyFrame):
            raise ValueError("riata does not load a lazy frame silently: call .collect() first")
        self.frame: nw.DataFrame[Any] = frame
        self.keys = {str(key): key for key in self.frame.columns}
        if len(self.keys) < len(self.frame.columns):
            raise ValueError("X has columns whose names are the same as text")
        self.dtypes = {str(key): dtype for key, dtype in self.frame.schema.items()}
        self._factors: dict[str, tuple[list[Any], NDArray[np.integer]]] = {}

    def factorized(self, name: str) -> tuple[list[Any], NDArray[np.integer]]:
        if name not in self._factors:
            try:
                self._factors[name] = _factorize(self.frame.get_column(self.keys[name]))
            except TypeError as error:
                raise ValueError(f"Column {name!r} holds unusable values: {error}") from error
        return self._factors[name]

    def has_numeric_type(self, name: str) -> bool:
        return bool(self.dtypes[name].is_numeric() or self.dtypes[name] == nw.Boolean)

    def is_blank(self, name: str) -> bool:
        return bool(self.frame.get_column(self.keys[name]).is_null().all())

    def find_levels(self, name: str) -> tuple[Level, ...] | None:
        """None for a numeric column."""
        dtype = self.dtypes[name]
        if self.has_numeric_type(name):
            return None
        if dtype not in (*_TEXT_TYPES, nw.Object, nw.Unknown):
            raise ValueError(
                f"Column {name!r} has the type {dtype}: convert it to numbers or drop it"
            )
        distinct = self.factorized(name)[0]
        levels = sorted_levels(set(map(level_of, distinct)))
        if dtype in (nw.Categorical, nw.Enum):
            return levels
        present = [value for value in distinct if level_of(value) is not None]
        for value in present:
            if not isinstance(value, (str, Real, Decimal, np.bool_)):
                kind = type(value).__name__
                raise ValueError(
                    f"Column {name!r} holds a {kind}: convert it to numbers or drop it"
                )
        if present and not any(isinstance(value, str) for value in present):
            return None
        _check_text(name, levels)
        return levels

    def numbers(self, name: str) -> Floats:
        if self.has_numeric_type(name):
            column = self.frame.get_column(self.keys[name])
            values = column.to_numpy()
            if values.dtype.kind == "O":
                values = column.cast(nw.Float64).to_numpy()
        elif self.find_levels(name) in (None, (), (None,)):
            distinct, positions = self.factorized(name)
            known = [np.nan if level_of(value) is None else value for value in distinct]
            values = np.array(known, np.float64)[positions]
        else:
            raise ValueError(f"Column {name!r} must hold numbers, as it did in training")
        numbers = np.asarray(values, dtype=np.float64)
        if not np.isfinite(numbers).all():
            if self.is_training and np.isnan(numbers).all():
                raise ValueError(
                    f"X contains NaN in every row of column {name!r}. If that is a column of text, "
                    "give it a text type, as with dtype= in pandas.read_csv"
                )
            row = np.flatnonzero(~np.isfinite(numbers))[0]
            raise ValueError(f"X contains NaN or infinity in column {name!r} (row {row})")
        return numbers

    def codes(self, name: str, levels: tuple[Level, ...]) -> NDArray[np.int32]:
        """Each row's position among the levels, or -1."""
        position = {level: code for code, level in enumerate(levels)}
        distinct, positions = self.factorized(name)
        found = list(map(level_of, distinct))
        if unseen := sorted_levels(set(found) - position.keys()):
            warn_unseen(name, unseen)
        return np.take(np.array([position.get(level, -1) for level in found], np.int32), positions)

    def encode(self, schema: Schema) -> Matrix:
        names = schema.names or tuple(self.keys)
        if missing := [name for name in names if name not in self.keys]:
            raise ValueError(f"X lacks columns that the model was fitted on: {missing}")
        if schema.levels is None and tuple(self.keys) == names and self._is_one_float_block():
            matrix = self.frame.to_numpy()
            # A sum finds NaN without a mask of the matrix's size.
            if matrix.dtype.kind == "f" and np.isfinite(matrix.sum(dtype=np.float64)):
                return as_matrix(matrix)
        most_dense = max(_MOST_DENSE_FEATURES_PER_COLUMN * len(names), _LEAST_SPARSE_FEATURES)
        encode = self._encode_sparse if schema.n_features > most_dense else self._encode_dense
        return encode(names, schema)

    def _is_one_float_block(self) -> bool:
        """Whether the frame may be able to lend its memory as it is."""
        return set(self.dtypes.values()) in ({nw.Float64()}, {nw.Float32()})

    def _encode_dense(self, names: tuple[str, ...], schema: Schema) -> Matrix:
        matrix = np.zeros((len(self.frame), schema.n_features), order="F")
        for column, name in enumerate(names):
            start, levels = schema.starts[column], schema.levels_of(column)
            if levels is None:
                matrix[:, start] = self.numbers(name)
            else:
                codes = self.codes(name, levels)
                matrix[np.arange(len(codes)), start + np.maximum(codes, 0)] = codes >= 0
        return matrix

    def _encode_sparse(self, names: tuple[str, ...], schema: Schema) -> Matrix:
        from scipy.sparse import csr_array

        shape = (len(self.frame), len(names))
        index_type = np.int32 if shape[0] * shape[1] < 2**31 else np.int64
        values, indices = np.empty(shape), np.empty(shape, index_type)
        for column, name in enumerate(names):
            start, levels = schema.starts[column], schema.levels_of(column)
            if levels is None:
                values[:, column], indices[:, column] = self.numbers(name), start
            else:
                codes = self.codes(name, levels)
                values[:, column], indices[:, column] = codes >= 0, start + np.maximum(codes, 0)
        starts = np.arange(0, values.size + 1, shape[1], dtype=index_type)
        return csr_array((values.ravel(), indices.ravel(), starts), (shape[0], schema.n_features))


def learn_frame(native: Any, earlier: Schema | None = None) -> tuple[Matrix, Schema]:
    """`earlier` is the schema of the chunks before this one."""
    frame = _Frame(native, is_training=True)
    names = tuple(frame.keys)
    if not names:
        raise ValueError("X has no columns")
    # A reader of text files takes a chunk of a text column for numbers if all of it is missing.
    of_text = set(earlier.categorical() if earlier else ())
    levels = tuple(
        (None,) if name in of_text and frame.is_blank(name) else frame.find_levels(name)
        for name in names
    )
    schema = Schema(len(names), names, None if set(levels) == {None} else levels)
    return frame.encode(schema), schema


def target_names(native: Any) -> tuple[str, ...] | None:
    """The columns of a frame that is given as y, or None if their names do not tell them apart."""
    try:
        dtypes = nw.from_native(native).collect_schema()
    except nw.exceptions.DuplicateError:
        return None
    for name, dtype in dtypes.items():
        if dtype.is_temporal():
            raise ValueError(f"Column {name!r} of y has the type {dtype}: convert it to numbers")
    names = tuple(map(str, dtypes))
    return names if len(set(names)) == len(names) else None


def encode_frame(native: Any, schema: Schema) -> Matrix:
    frame = _Frame(native, is_training=False)
    if schema.names is None:
        schema = Schema(len(frame.keys))
    return frame.encode(schema)
