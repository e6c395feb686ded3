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
