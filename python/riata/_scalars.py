"""Checks of scalar options, with errors that name the option."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

_Choice = TypeVar("_Choice")


def as_real(value: object, name: str) -> float:
    if type(value) is float:
        return value
    if not isinstance(value, Real) or isinstance(value, bool):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value)


def as_count(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return min(int(value), 2**62)


def as_flag(value: object, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_choice(value: _Choice, name: str, choices: Collection[str]) -> _Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def as_share(value: object, name: str) -> float:
    """A number from 0 to 1. True and False stand for the ends."""
    share = float(value) if isinstance(value, (bool, np.bool_)) else as_real(value, name)
    if not 0 <= share <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value!r}")
    return share


def as_size(value: object, name: str, *, positive: bool = False) -> float:
    """A finite number that is not negative."""
    size = as_real(value, name)
    if not 0 <= size < np.inf or (positive and size == 0):
        raise ValueError(
            f"{name} must be finite and {'positive' if positive else 'not negative'}, not {value!r}"
        )
    return size
