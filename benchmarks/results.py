"""The stored results: one JSON file of rows per suite."""

import json
from typing import Any

from .locations import BUILD

Row = dict[str, Any]


def load(suite: str) -> dict[str, Row]:
    file = BUILD / "results" / f"{suite}.json"
    return json.loads(file.read_text()) if file.exists() else {}


def store(suite: str, row: Row) -> None:
    """Add or replace one row, so that a partial run keeps the others."""
    rows = load(suite) | {row["name"]: row}
    (BUILD / "results").mkdir(parents=True, exist_ok=True)
    (BUILD / "results" / f"{suite}.json").write_text(json.dumps(rows, indent=1))
