"""The verdict on a race, and the table that every speed suite shares."""

from collections.abc import Callable

from . import formatting
from .formatting import MISSING
from .problem import ACCURACY
from .results import Row


def ratio(row: Row) -> float | None:
    if "riata_seconds" not in row or "peer_seconds" not in row:
        return None
    return row["peer_seconds"] / row["riata_seconds"]


def is_met(row: Row) -> bool | None:
    """Whether riata is both fast enough and accurate; `None` without both sides and a target."""
    if (speed_up := ratio(row)) is None or "target" not in row:
        return None
    return speed_up >= row["target"] and row.get("riata_excess", 0.0) <= ACCURACY


def _bound(row: Row, text: str) -> str:
    return f"over {text}" if row.get("peer_cut_off") and text != MISSING else text


def ratio_text(row: Row) -> str:
    return _bound(row, formatting.times(ratio(row)))


COLUMNS: dict[str, Callable[[Row], str]] = {
    "Case": lambda row: f"`{row['name']}`",
    "Workload": lambda row: row["title"],
    "riata": lambda row: formatting.duration(row.get("riata_seconds")),
    "riata's 99th percentile": lambda row: formatting.duration(row.get("riata_p99")),
    "riata's accuracy": lambda row: formatting.accuracy(row.get("riata_excess")),
    "riata's result": lambda row: row.get("riata_result") or MISSING,
    "Fastest peer": lambda row: row.get("peer", MISSING),
    "Peer's time": lambda row: _bound(row, formatting.duration(row.get("peer_seconds"))),
    "Peer's 99th percentile": lambda row: formatting.duration(row.get("peer_p99")),
    "Peer's accuracy": lambda row: formatting.accuracy(row.get("peer_excess")),
    "Peer's result": lambda row: row.get("peer_result") or MISSING,
    "Ratio": ratio_text,
    "Target": lambda row: formatting.times(row.get("target")),
    "Met": lambda row: formatting.verdict(is_met(row)),
}


def race_table(rows: list[Row]) -> str:
    """One line per race, without the columns that no race fills."""
    columns = {
        heading: cell for heading, cell in COLUMNS.items() if any(cell(r) != MISSING for r in rows)
    }
    return formatting.table(list(columns), ([c(row) for c in columns.values()] for row in rows))
