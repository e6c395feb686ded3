"""Numbers and Markdown tables."""

from collections.abc import Iterable, Sequence

import numpy as np

MISSING = "\N{EN DASH}"


def significant(value: float, digits: int = 3) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{significant(seconds / size)} {unit}"
    return f"{significant(seconds / 1e-9)} ns"


def times(ratio: float | None) -> str:
    return MISSING if ratio is None else f"{significant(ratio)}×"


def accuracy(excess: float | None) -> str:
    if excess is None:
        return MISSING
    if np.isinf(excess):
        return "incomplete"
    return "< 1e-12" if excess < 1e-12 else f"{excess:.0e}".replace("e-0", "e-")


def verdict(met: bool | None) -> str:
    return {True: "yes", False: "**no**", None: MISSING}[met]


def shape(n: int, p: int) -> str:
    return f"{n:,} × {p:,}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
