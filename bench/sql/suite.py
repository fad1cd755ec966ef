"""Queries of many shapes beside Perfetto's trace processor, with and without the load."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, PROGRAMS, SCRATCH, Options, print_header, print_row, run_once, verdict

QUERIES = Path(__file__).parent / "queries"
TARGET_SPEED_UP = 2

# The generator's arguments. Perfetto drops slices below a depth of 512.
INPUTS = {
    "phone": "android 1000000",
    "a million names": "sdk 3000000 names=20000000",
    "500 levels": "sdk 1000000 threads=8 depth=900",
    "10,000 levels": "sdk 400000 threads=2 depth=20000",
    "12 arguments": "sdk 500000 args=12",
}
TOO_DEEP_FOR_PEER = "10,000 levels"

CASES = {
    "phone": (
        "scan scan_with_context scan_expressions distinct distinct_pairs count_distinct window_lead"
        " window_rank window_sum overlap_states overlap_sched starts_within span_join create_table"
        " span_join_counter grouped_subquery function recursive totals"
    ),
    "a million names": "distinct count_distinct by_name regexp",
    "500 levels": "ancestors descendants recursive",
    "10,000 levels": "ancestors descendants recursive",
    "12 arguments": "extract_arg join_args",
}


@dataclass(frozen=True)
class Timing:
    query_seconds: float
    total_seconds: float
    rows: list[str]  # sorted


def generate(name: str) -> Path:
    trace, generator = SCRATCH / f"sql {name}", PROGRAMS / "generate-trace"
    if not trace.exists() or trace.stat().st_mtime < generator.stat().st_mtime:
        with trace.open("wb") as file:
            command = [str(generator), *INPUTS[name].split()]
            subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)
    return trace


def time_query(program: str | Path, query: str, trace: Path) -> Timing:
    """Both programs take the same flags, and write how long the query took with its output."""
    times = SCRATCH / "sql times"
    done = run_once(
        [program, "--no-ftrace-raw", "-q", QUERIES / f"{query}.sql", "-p", times, trace]
    )
    nanoseconds = int(times.read_text().split(",")[1])
    return Timing(nanoseconds / 1e9, done.seconds, sorted(done.output.split()))


def run_case(name: str, query: str, runs: int, peer: str | None) -> bool:
    trace = generate(name)
    timings = [time_query(BUILD / "vivace", query, trace) for _ in range(runs)]
    ours = sorted(timings, key=lambda timing: timing.query_seconds)[runs // 2]
    cells = [name, query, f"{ours.query_seconds * 1000:.0f} ms", f"{ours.total_seconds:.2f} s"]
    if not peer or name == TOO_DEEP_FOR_PEER:
        print_row(*cells, *([""] * 4 if peer else []))
        return True
    theirs = time_query(peer, query, trace)
    speed_up = theirs.query_seconds / ours.query_seconds
    met = speed_up >= TARGET_SPEED_UP and theirs.rows == ours.rows
    print_row(
        *cells,
        f"{theirs.query_seconds * 1000:.0f} ms",
        f"{speed_up:.1f}×",
        f"{theirs.total_seconds / ours.total_seconds:.1f}×",
        verdict(met) if theirs.rows == ours.rows else "OTHER ANSWER",
    )
    return met


def run(options: Options) -> bool:
    peer = os.environ.get("PERFETTO_TP") if options.peers else None
    titles = ["Perfetto's query", "Speed-up", "With loading", f"Target {TARGET_SPEED_UP}×"]
    print_header("Input", "Query", "Query time", "With loading", *(titles if peer else []))
    cases = [(name, query) for name, queries in CASES.items() for query in queries.split()]
    chosen = [case for case in cases if options.only in " ".join(case)]
    results = [run_case(name, query, options.runs, peer) for name, query in chosen]
    return all(results)
