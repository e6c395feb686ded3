"""Where the harness keeps its files and finds the peers' interpreters."""

import os
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("RIATA_BENCH_FOLDER", REPOSITORY / "build" / "benchmarks")).resolve()


def interpreter(variable: str | None) -> str:
    """The program that an environment variable names, or this Python for `None`."""
    if variable is None:
        return sys.executable
    if not os.environ.get(variable):
        raise RuntimeError(f"{variable} is not set: set it, or start through benchmarks/run")
    return os.environ[variable]
