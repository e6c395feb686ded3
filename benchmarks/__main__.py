"""Race riata against other solvers. Results are kept under build/benchmarks/."""

import argparse
import sys

from . import machine, report, results
from .locations import BUILD, REPOSITORY
from .race import Options
from .suites import SUITES


def parse_arguments() -> argparse.Namespace:
    cases = [name for suite in SUITES.values() for name in suite.NAMES]
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description=__doc__,
        epilog=f"Suites: {', '.join(SUITES)}. Cases: {', '.join(cases)}.",
    )
    parser.add_argument("--only", nargs="+", metavar="NAME", help="suites or cases to run")
    parser.add_argument(
        "--recalibrate", action="store_true", help="search again for each peer's best setting"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--riata-only",
        action="store_true",
        help="time riata against the stored peer times, and store no results",
    )
    mode.add_argument("--peers-only", action="store_true", help="calibrate and time the peers")
    mode.add_argument(
        "--report", action="store_true", help="run nothing; write the stored results into docs/"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.only or ()) - {*SUITES, *cases}:
        parser.error(f"unknown names: {', '.join(sorted(unknown))}; --help lists the known ones")
    return arguments


def run_suite(suite_name: str, names: list[str], options: Options) -> None:
    suite = SUITES[suite_name]
    stored = results.load(suite_name)
    rows = []
    # Not strict: a suite without peers yields nothing when riata is left out.
    for row, name in zip(suite.run(names, options), names, strict=False):
        row |= {"name": name, "machine": machine.describe()}
        if options.peers:
            results.store(suite_name, row)
        else:
            row = stored.get(name, {}) | row
        rows.append(row)
        print(f"{suite_name} {len(rows)}/{len(names)}: {name}", file=sys.stderr)
    if rows:
        tables = suite.tables(rows)
        print(*(tables.values() if options.peers else [tables[suite_name]]), "", sep="\n\n")


def main() -> None:
    arguments = parse_arguments()
    if arguments.report:
        report.write(REPOSITORY / "docs")
        return
    BUILD.mkdir(parents=True, exist_ok=True)
    options = Options(
        riata=not arguments.peers_only,
        peers=not arguments.riata_only,
        recalibrate=arguments.recalibrate,
    )
    wanted = set(arguments.only or SUITES)
    for suite_name, suite in SUITES.items():
        if names := [name for name in suite.NAMES if wanted & {name, suite_name}]:
            run_suite(suite_name, names, options)


if __name__ == "__main__":
    main()
