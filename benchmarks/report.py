"""Writes the stored results into the docs."""

import re
from pathlib import Path

from . import chart, formatting, results
from .race_table import is_met
from .suites import SUITES

MARKED_TABLE = re.compile(r"(<!-- table:([\w-]+) -->).*?(<!-- /table -->)", re.DOTALL)


def fill_markers(page: str, tables: dict[str, str]) -> str:
    """Replace what stands between each pair of markers. Markers without results stay as is."""

    def filled(match: re.Match[str]) -> str:
        opening, name, closing = match.groups()
        return f"{opening}\n\n{tables[name]}\n\n{closing}" if name in tables else match[0]

    return MARKED_TABLE.sub(filled, page)


def _machine_table(rows: list[results.Row]) -> str:
    facts = {}
    for row in rows:
        facts |= row["machine"] | row.get("versions", {})
    facts.pop("LARS", None)  # a part of scikit-learn
    return formatting.table(["Component", "Used"], facts.items())


def write(docs: Path) -> None:
    tables, all_rows, charted = {}, [], []
    for suite_name, suite in SUITES.items():
        stored = results.load(suite_name)
        if rows := [stored[name] for name in suite.NAMES if name in stored]:
            tables |= suite.tables(rows)
            all_rows += rows
            charted += [] if suite_name == "sweep" else rows  # it has too many rows to read
    if not all_rows:
        raise SystemExit("There are no stored results: run the benchmarks first.")
    tables["machine"] = _machine_table(all_rows)
    page = docs / "benchmarks.md"
    if page.exists():
        page.write_text(fill_markers(page.read_text("utf-8"), tables), "utf-8")
        print(f"Wrote {page}")
    if races := [row for row in charted if is_met(row) is not None]:
        image = docs / "images" / "benchmarks.png"
        chart.draw(races, image)
        print(f"Wrote {image}")
