"""Runs each suite, a NAME/suite.py with `run(options) -> bool`. Exits 1 if a target is missed."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from measure import SCRATCH, Options


def main() -> int:
    suites = sorted(path.parent.name for path in Path(__file__).parent.glob("*/suite.py"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suite", nargs="?", choices=suites)
    parser.add_argument("--runs", type=int, default=5, help="runs of each measurement")
    parser.add_argument("--only", default="", help="keep the cases whose name contains this")
    parser.add_argument("--no-peers", action="store_true", help="do not measure other tools")
    arguments = parser.parse_args()

    # No program that is measured may find this machine's own tracing service.
    os.environ["PERFETTO_PRODUCER_SOCK_NAME"] = "/dev/null/no-service"
    SCRATCH.mkdir(parents=True, exist_ok=True)
    options = Options(arguments.runs, arguments.only, not arguments.no_peers)
    chosen = [arguments.suite] if arguments.suite else suites
    results = [importlib.import_module(f"{name}.suite").run(options) for name in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
