"""The bar chart of speed ratios."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .race_table import is_met, ratio, ratio_text
from .results import Row

MET, MISSED = "#3b7ea1", "#d9822b"


def draw(rows: list[Row], file: Path) -> None:
    ratios, targets = [ratio(row) for row in rows], [row["target"] for row in rows]
    positions = range(len(rows))
    figure = Figure(figsize=(11, 1.4 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    # Bars start at parity, so a loss points left.
    colours = [MET if is_met(row) else MISSED for row in rows]
    axes.barh(positions, [value - 1 for value in ratios], left=1, height=0.65, color=colours)
    marks = axes.scatter(targets, positions, marker="|", s=120, color="black", label="target")
    for position, row, value in zip(positions, rows, ratios, strict=True):
        axes.annotate(
            f"{ratio_text(row)}  {row['peer']}",
            (max(value, row["target"]), position),
            xytext=(5, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(0.9 * min(1, *ratios, *targets), 8 * max(*ratios, *targets))
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(positions, [row["title"] for row in rows], fontsize=9)
    axes.set_xlabel("Fastest peer's time / riata's time")
    axes.spines[["top", "right"]].set_visible(False)
    keys = [Patch(color=MET, label="met"), Patch(color=MISSED, label="not met"), marks]
    figure.legend(handles=keys, loc="outside upper right", ncols=3, frameon=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=130)
