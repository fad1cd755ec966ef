"""Perfetto's Python client and its export flag, with Vivace and with Perfetto behind them."""

import os
from pathlib import Path

from load.suite import generate
from measure import BUILD, SCRATCH, Options, print_header, print_row, run_once, verdict

PYTHON = BUILD / "venv/bin/python"
CLIENT = Path(__file__).with_name("client.py")
TARGET_SPEED_UP = 2

# What is measured, the job in client.py, its input, and our program.
CASES = [
    ("Load and group by name", "load", "android", "vivace"),
    ("Load and group by name", "load", "android", "vivace-tp"),
    ("The same, ten traces in turn", "load_in_turn", "small", "vivace"),
    ("The same, ten traces in turn", "load_in_turn", "small", "vivace-tp"),
    ("The same, in a batch of ten", "load_batch", "small", "vivace-tp"),
    ("1,000 queries of one row", "many_queries", "small", "vivace"),
    ("1,000,000 rows into pandas", "many_rows", "android", "vivace"),
    ("Export with -e", "export", "small", "vivace"),
    ("Export with -e", "export", "android", "vivace"),
    ("The same, with `ftrace_event`", "export_all", "android", "vivace"),
]
EXPORT_FLAGS = {"export": ["--no-ftrace-raw"], "export_all": []}


def seconds_for(job: str, program: Path, trace: Path) -> float:
    if job not in EXPORT_FLAGS:
        return float(run_once([PYTHON, CLIENT, program, trace, job]).output)
    database = SCRATCH / "export.db"
    seconds = run_once([program, *EXPORT_FLAGS[job], "-e", database, trace]).seconds
    database.unlink()
    return seconds


def run_case(case: tuple[str, str, str, str], options: Options) -> bool:
    title, job, name, program = case
    trace = generate(name)[0]
    runs = sorted(seconds_for(job, BUILD / program, trace) for _ in range(options.runs))
    ours = runs[options.runs // 2]
    cells = [title, name, f"`{program}`", f"{ours:.2f} s"]
    peer = os.environ.get("PERFETTO_TP") if options.peers else None
    if not peer:
        print_row(*cells, "", "", "")
        return True
    theirs = seconds_for(job, Path(peer), trace)
    met = theirs / ours >= TARGET_SPEED_UP
    print_row(*cells, f"{theirs:.2f} s", f"{theirs / ours:.1f}×", verdict(met))
    return met


def run(options: Options) -> bool:
    print_header("Job", "Input", "Program", "Time", "Perfetto", "Speed-up", f"{TARGET_SPEED_UP}×")
    results = [run_case(case, options) for case in CASES if options.only in " ".join(case)]
    return all(results)
