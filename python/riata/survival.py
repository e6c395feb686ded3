"""Concordance, and the baseline hazard of a Cox model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riata._arrays import as_vector
from riata._types import Floats
from riata.families import as_survival


def _sums_below(
    keys: Floats, ranks: NDArray[np.intp], weights: Floats, limits: Floats, bounds: NDArray[np.intp]
) -> Floats:
    """For each query, the weight of the points with key >= its limit and rank < its bound.

    Ranks below a bound are a few aligned blocks, one for each of the bound's set bits.
    """
    distinct, places = np.unique(keys, return_inverse=True)
    firsts = np.searchsorted(distinct, limits)
    span = len(distinct) + 1
    total = np.zeros(len(limits))
    for bit in range(int(bounds.max(initial=0)).bit_length()):
        codes = (ranks >> bit) * span + places
        order = np.argsort(codes)
        codes, sums = codes[order], np.append(0, np.cumsum(weights[order]))
        block = (bounds >> bit) - 1
        inside = (
            sums[np.searchsorted(codes, (block + 1) * span)]
            - sums[np.searchsorted(codes, block * span + firsts)]
        )
        total += np.where(bounds >> bit & 1, inside, 0)
    return total


def concordance(y: ArrayLike, risk: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Harrell's C: how often an event has a higher risk than a row that outlasts it.

    Equal risks count a half. `y` has the columns time and event, or start, stop and event.

    Examples
    --------
    >>> import riata
    >>> riata.concordance([[1, 1], [2, 1], [3, 0], [4, 1]], [4, 1, 2, 0])
    0.8
    """
    table = as_survival(y)
    risks = as_vector(risk, "risk", len(table), "rows")
    given = as_vector(sample_weight, "sample_weight", len(table), "rows")
    weights = np.ones(len(table)) if given is None else given
    if risks is None or not np.isfinite(risks).all() or not np.isfinite(table).all():
        raise ValueError("y or risk contains NaN or infinity")
    ranks, events = np.unique(risks, return_inverse=True)[1], table[:, -1] == 1
    # A row outlasts an event if it stops later, or is censored at that time, and had started.
    places = np.unique(table[:, :-1], return_inverse=True)[1]
    steps = 2.0 * places.reshape(len(table), -1)
    keys, signed, all_ranks = steps[:, -1] + ~events, weights, ranks
    if table.shape[1] == 3:
        keys, signed, all_ranks = (
            np.append(keys, steps[:, 0] + 1),
            np.append(weights, -weights),
            np.tile(ranks, 2),
        )
    lower, not_higher, pairs = (
        weights[events] @ _sums_below(keys, all_ranks, signed, steps[events, -1] + 1, bounds)
        for bounds in (ranks[events], ranks[events] + 1, np.full(events.sum(), ranks.max() + 1))
    )
    if pairs <= 0:
        raise ValueError("Concordance is undefined: no row outlasts an event")
    return float((lower + not_higher) / 2 / pairs)


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard of one stratum, for a row whose risk score is `centre`."""

    times: Floats
    cumulative_hazard: Floats
    centre: float

    def survival(self, risks: Floats, times: Floats) -> Floats:
        hazard = np.append(0, self.cumulative_hazard)[
            np.searchsorted(self.times, times, side="right")
        ]
        with np.errstate(over="ignore", divide="ignore"):
            survival: Floats = np.exp(-np.exp(risks[:, None] - self.centre + np.log(hazard)))
        return survival


def estimate_baseline(y: Floats, risks: Floats, weights: Floats, efron: bool) -> Baseline:
    """Breslow's estimate, with Efron's share of tied events taken out of the risk set if asked."""
    centre = float(risks.max())
    scores, events = weights * np.exp(risks - centre), y[:, -1] == 1
    times, slots, counts = np.unique(y[events, -2], return_inverse=True, return_counts=True)

    def from_each_time(ends: Floats) -> Floats:
        passed = np.bincount(np.searchsorted(times, ends, side="right"), scores, len(times) + 1)
        return np.cumsum(passed[:0:-1], dtype=np.float64)[::-1]

    at_risk = from_each_time(y[:, -2]) - (from_each_time(y[:, 0]) if y.shape[1] == 3 else 0)
    time_of = np.repeat(np.arange(len(times)), counts)
    shares = (
        efron
        * (np.arange(len(time_of)) - np.repeat(np.cumsum(counts) - counts, counts))
        / counts[time_of]
    )
    totals = at_risk[time_of] - shares * np.bincount(slots, scores[events])[time_of]
    hazards = np.bincount(time_of, (np.bincount(slots, weights[events]) / counts)[time_of] / totals)
    return Baseline(times, np.cumsum(hazards), centre)
