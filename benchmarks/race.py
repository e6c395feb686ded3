"""Races between callables, and the rows and the table that every speed suite shares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from . import formatting
from .problem import ACCURACY
from .results import Row
from .timing import best_time

Calls = Iterable[Callable[[], object]]


@dataclass(frozen=True)
class Options:
    riata: bool = True
    peers: bool = True
    recalibrate: bool = False


def race(
    options: Options,
    title: str,
    target: float,
    riata: Calls,
    peers: Mapping[str, Calls],
    calls_per_run: int = 1,
) -> Row:
    """Time riata's slowest call against the peers' fastest, on their better thread count."""
    row: Row = {"title": title, "target": target}
    if options.peers:
        entries = []
        for peer, calls in peers.items():
            for call in calls:
                for threads in (1, 2):
                    with threadpool_limits(threads):
                        entries.append((best_time(call, calls_per_run), peer))
        row["peer_seconds"], row["peer"] = min(entries)
    if options.riata:
        row["riata_seconds"] = max(best_time(call, calls_per_run) for call in riata)
    return row


def ratio(row: Row) -> float | None:
    if "riata_seconds" not in row or "peer_seconds" not in row:
        return None
    return row["peer_seconds"] / row["riata_seconds"]


def is_met(row: Row) -> bool | None:
    """Whether riata is both fast enough and accurate; `None` if one side did not run."""
    if (speed_up := ratio(row)) is None:
        return None
    return speed_up >= row["target"] and row.get("riata_excess", 0.0) <= ACCURACY


COLUMNS: dict[str, Callable[[Row], str]] = {
    "Workload": lambda row: row["title"],
    "riata": lambda row: formatting.duration(row.get("riata_seconds")),
    "riata's accuracy": lambda row: formatting.accuracy(row.get("riata_excess")),
    "Fastest peer": lambda row: row.get("peer", formatting.MISSING),
    "Peer's time": lambda row: formatting.duration(row.get("peer_seconds")),
    "Peer's accuracy": lambda row: formatting.accuracy(row.get("peer_excess")),
    "Ratio": lambda row: formatting.times(ratio(row)),
    "Target": lambda row: formatting.times(row.get("target")),
    "Met": lambda row: formatting.verdict(is_met(row)),
}


def race_table(rows: list[Row]) -> str:
    """One line per race, without the columns that no race fills."""
    columns = {
        heading: cell
        for heading, cell in COLUMNS.items()
        if any(cell(row) != formatting.MISSING for row in rows)
    }
    return formatting.table(list(columns), ([c(row) for c in columns.values()] for row in rows))
