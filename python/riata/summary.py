"""A fitted model as a table, for a terminal and for a notebook."""

from dataclasses import dataclass
from html import escape
from unicodedata import combining, east_asian_width

import numpy as np

from riata._types import Floats


def printable(text: str) -> str:
    """Control characters in a name are shown as escapes, so that they cannot act."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _width(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _format(value: object) -> str:
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return ", ".join(map(_format, value.flat))
    return f"{value:.6g}" if isinstance(value, (float, np.floating)) else printable(str(value))


@dataclass(frozen=True, repr=False)
class Summary:
    """Print it, or leave it last in a notebook cell.

    Attributes
    ----------
    title : str
    facts : dict
        Such as the chosen alpha, df, the fit and the certificate.
    names : list of str
        The intercept and the coefficients that are shown.
    columns : dict
        Each heading's values, in the order of `names` and in the original units.
    """

    title: str
    facts: dict[str, object]
    names: list[str]
    columns: dict[str, Floats]
    note: str

    def _rows(self) -> list[list[str]]:
        cells = zip(self.names, *self.columns.values(), strict=True)
        return [[_format(cell) for cell in row] for row in [("", *self.columns), *cells]]

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(_width(row[column]) for row in rows) for column in range(len(rows[0]))]
        lines = [self.title]
        lines += [
            f"  {name:<{max(map(len, self.facts))}}  {_format(value)}"
            for name, value in self.facts.items()
        ]
        lines.append("")
        for name, *cells in rows:
            padded = [
                " " * (width - _width(cell)) + cell
                for cell, width in zip(cells, widths[1:], strict=True)
            ]
            lines.append("  ".join(["", name + " " * (widths[0] - _width(name)), *padded]))
        return "\n".join([*lines, self.note]).rstrip()

    def _repr_html_(self) -> str:
        def table(rows: list[list[str]], first_is_heading: bool) -> str:
            lines = []
            for number, (name, *cells) in enumerate(rows):
                tag = "th" if first_is_heading and number == 0 else "td"
                values = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
                lines.append(f'<tr><th style="text-align:left">{escape(name)}</th>{values}</tr>')
            return f"<table>{''.join(lines)}</table>"

        facts = table([[name, _format(value)] for name, value in self.facts.items()], False)
        # The classes stop a notebook from reading dollar signs in names as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><strong>{escape(self.title)}</strong>'
            f"{facts}{table(self._rows(), True)}<p>{escape(self.note)}</p></div>"
        )


def summarize(
    title: str,
    facts: dict[str, object],
    names: list[str],
    columns: dict[str, Floats],
    most_rows: int | None,
) -> Summary:
    """Each column starts with the intercept."""
    shown = np.flatnonzero(np.any([values[1:] != 0 for values in columns.values()], axis=0))
    notes = []
    if len(shown) < len(names):
        notes.append(f"{len(names) - len(shown)} of {len(names)} coefficients are zero.")
    # Not the largest: the size of a coefficient says more about its units than its effect.
    if most_rows is not None and len(shown) > most_rows:
        notes.append(f"{len(shown) - most_rows} more are not shown: use summary(max_rows=None).")
        shown = shown[:most_rows]
    table = {heading: values[np.append(0, shown + 1)] for heading, values in columns.items()}
    labels = ["(intercept)", *(names[j] for j in shown)]
    return Summary(title, facts, labels, table, " ".join(notes))
