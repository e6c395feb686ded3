"""A suite is a module, listed in `SUITES`, that has:

- `NAMES`: its cases, in the order of its tables;
- `run(names, options)`: yields one row, a dict that JSON can hold, for each name;
- `tables(rows)`: Markdown for each of its markers in docs/benchmarks.md.

Rows from `race.race` also appear in the chart.
"""

from . import memory, paths, single

SUITES = {"paths": paths, "single": single, "memory": memory}
