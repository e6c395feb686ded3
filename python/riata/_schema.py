"""The columns that a model takes, and the features that they become."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import as_vector
from riata._types import Floats

# A category as text, or None for a missing one.
Level: TypeAlias = str | None
PerColumn: TypeAlias = ArrayLike | Mapping[str, float] | None


class UnseenLevelWarning(UserWarning):
    """A category was not seen in training, and so contributes zero."""


def warn_unseen(column: str, levels: Sequence[Level]) -> None:
    warnings.warn(
        f"Column {column!r} has {len(levels)} level(s) that were not seen in training and "
        f"contribute zero: {', '.join(map(repr, levels[:5]))}",
        UnseenLevelWarning,
        stacklevel=2,
    )


def level_of(value: object) -> Level:
    """The same level for 3, 3.0 and "3", since a missing value turns integers into floats."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    if isinstance(value, Real) and not isinstance(value, int) and float(value).is_integer():
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def sorted_levels(levels: set[Level]) -> tuple[Level, ...]:
    """Whole numbers by value, then text, then the missing level."""

    def key(level: Level) -> tuple[int, int, str]:
        if level is None:
            return 2, 0, ""
        return (0, len(level), level) if level.isdecimal() else (1, 0, level)

    return tuple(sorted(levels, key=key))


@dataclass(frozen=True)
class Schema:
    n_columns: int
    names: tuple[str, ...] | None = None  # None for an array.
    levels: tuple[tuple[Level, ...] | None, ...] | None = None  # None where all are numeric.

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first feature of each column, and then the number of features."""
        if self.levels is None:
            return np.arange(self.n_columns + 1)
        return np.cumsum([0, *(1 if levels is None else len(levels) for levels in self.levels)])

    @property
    def n_features(self) -> int:
        return self.n_columns if self.levels is None else int(self.starts[-1])

    def levels_of(self, column: int) -> tuple[Level, ...] | None:
        return None if self.levels is None else self.levels[column]

    def categorical(self) -> list[str]:
        """The names of the columns that have levels."""
        return [name for j, name in enumerate(self.names or ()) if self.levels_of(j) is not None]

    def features(self) -> list[tuple[str, ...] | tuple[str, Level]]:
        """A key for each feature: its column's name, and its level if it has one."""
        keys: list[tuple[str, ...] | tuple[str, Level]] = []
        for column, name in enumerate(self.names or (f"x{j}" for j in range(self.n_columns))):
            levels = self.levels_of(column)
            keys += [(name,)] if levels is None else [(name, level) for level in levels]
        return keys

    def feature_names(self) -> list[str]:
        return ["=".join("(missing)" if p is None else p for p in key) for key in self.features()]

    def per_feature(self, values: PerColumn, name: str, default: float) -> Floats | None:
        """From a number, a value per feature or per column, or a mapping from their names."""
        # A pandas Series that is indexed by names says which value is whose.
        keys = getattr(values, "keys", None)
        if keys is not None and all(isinstance(key, str) for key in keys()) and self.names:
            values = dict(cast("Mapping[str, float]", values))
        if isinstance(values, Mapping):
            return self._from_mapping(values, name, default)
        if self.levels is not None and values is not None and np.shape(values) == (self.n_columns,):
            values = np.repeat(values, np.diff(self.starts))
        return as_vector(values, name, self.n_features, "columns")

    def _from_mapping(self, values: Mapping[str, float], name: str, default: float) -> Floats:
        columns = np.array([key[0] for key in self.features()], dtype=object)
        features = np.array(self.feature_names(), dtype=object)
        result = np.full(self.n_features, default)
        # A single level goes last, to override its column.
        for key in sorted(values, key=lambda key: str(key) not in columns):
            chosen = (columns == str(key)) | (features == str(key))
            if not chosen.any():
                raise ValueError(f"{name} names {key!r}, which is not a column of X")
            result[chosen] = values[key]
        return result

    def union(self, other: "Schema") -> "Schema":
        """The columns in this order, with the levels of both."""
        if self.names is None or other.names is None:
            if self != other:
                raise ValueError(
                    f"X has {other._describe()}, but earlier rows had {self._describe()}"
                )
            return self
        if difference := set(self.names) ^ set(other.names):
            raise ValueError(f"The columns {sorted(difference)} are in only some of the chunks")
        theirs = {name: other.levels_of(column) for column, name in enumerate(other.names)}
        merged: list[tuple[Level, ...] | None] = []
        for column, name in enumerate(self.names):
            first, second = self.levels_of(column), theirs[name]
            if (first is None) != (second is None):
                raise ValueError(f"Column {name!r} has numbers in one chunk and levels in another")
            merged.append(None if first is None else sorted_levels({*first, *(second or ())}))
        return Schema(self.n_columns, self.names, None if self.levels is None else tuple(merged))

    def _describe(self) -> str:
        return f"{self.n_columns} {'unnamed' if self.names is None else 'named'} columns"
