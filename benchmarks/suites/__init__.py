"""A suite is a module, listed in `SUITES`, that has:

- `NAMES`: its cases, in the order of its tables;
- `run(name, options)`: one row, a dict that JSON can hold, or `None` if there is nothing to run;
- `tables(rows)`: Markdown for each of its markers in docs/benchmarks.md.

Rows with a ratio and a target also appear in the chart.
"""

from . import cv, glm, memory, paths, ridge, scoring, single, streaming, subsets, sweep

SUITES = {
    suite.__name__.rpartition(".")[2]: suite
    for suite in (paths, single, glm, cv, ridge, subsets, scoring, streaming, sweep, memory)
}
