"""Race riata against other solvers. Results are kept under build/benchmarks/."""

import argparse
import sys
import time

from . import machine, report, results
from .isolation import CaseRunner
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


def run_suite(suite_name: str, names: list[str], options: Options, runner: CaseRunner) -> None:
    stored = results.load(suite_name)
    rows = []
    for number, name in enumerate(names, 1):
        start = time.perf_counter()
        if row := runner.run(suite_name, name, options):
            row |= {"name": name, "machine": machine.describe()}
            if options.peers:
                results.store(suite_name, row)
            rows.append(row if options.peers else stored.get(name, {}) | row)
        took = time.perf_counter() - start
        print(f"{suite_name} {number}/{len(names)}: {name} ({took:.0f} s)", file=sys.stderr)
    if rows:
        tables = SUITES[suite_name].tables(rows)
        shown = [text for key, text in tables.items() if options.peers or "peers" not in key]
        print(*shown, "", sep="\n\n", flush=True)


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
    runner = CaseRunner()
    for suite_name, suite in SUITES.items():
        if names := [name for name in suite.NAMES if wanted & {name, suite_name}]:
            run_suite(suite_name, names, options, runner)
    if runner.failed:
        raise SystemExit(f"Failed: {' '.join(runner.failed)}")


if __name__ == "__main__":
    main()
