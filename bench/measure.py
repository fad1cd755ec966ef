"""What the benchmark suites share: where things are, timing a command, and printing a table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PROGRAMS = BUILD / "bench-bin"
SCRATCH = BUILD / "bench-data"


@dataclass(frozen=True)
class Options:
    runs: int  # of each measurement; report the median
    only: str  # keep the cases whose name contains this
    peers: bool  # also measure other tools, where they are at hand


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def run_once(command: Sequence[str | Path]) -> Run:
    """Measures the whole process, which must succeed."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{command[0]} failed: {errors.read().decode(errors='replace')}")
        output.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(seconds, cpu_seconds, usage.ru_maxrss * 1024, output.read().decode())


def median_run(command: Sequence[str | Path], runs: int) -> Run:
    return sorted((run_once(command) for _ in range(runs)), key=lambda run: run.seconds)[runs // 2]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    """Starts a Markdown table, as docs/performance.md has them."""
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
