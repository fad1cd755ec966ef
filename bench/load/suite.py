"""Loading and querying: whole commands, as multiples of the time that md5sum takes on the file."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import (
    BUILD,
    PROGRAMS,
    ROOT,
    SCRATCH,
    Options,
    Run,
    median_run,
    print_header,
    print_row,
    run_once,
    verdict,
)

QUERIES = Path(__file__).parent / "queries"
REAL_TRACE = ROOT.parent / "shared/conformance/traces/android/pixel6a-a13-warm-start.pftrace"
ANALYZE_TARGET_MS = 20
MB = 10**6

# The generator's arguments, and what its output is piped through.
INPUTS = {
    "android": ("android 8000000", "cat"),
    "sdk": ("sdk 8000000", "cat"),
    "systrace": ("systrace 2000000", "cat"),
    "json": ("json 2000000", "cat"),
    "small": ("android 80000", "cat"),
    "many names": ("android 4000000 names=20000000", "cat"),
    "many names, sdk": ("sdk 4000000 names=20000000", "cat"),
    "many names, json": ("json 2000000 names=20000000", "cat"),
    "many threads": ("sdk 4000000 threads=10000", "cat"),
    "deep": ("sdk 4000000 threads=8 depth=20000", "cat"),
    "many arguments": ("sdk 2000000 args=12", "cat"),
    "android.gz": ("android 4000000", "gzip"),
    "json.zst": ("json 2000000", "zstd"),
}


@dataclass(frozen=True)
class Case:
    input: str
    query: str
    target: float | None = None  # times md5sum
    target_mb: int | None = None


CASES = [
    Case("android", "load", 2.2, 400),
    Case("sdk", "load", 3.5, 370),
    Case("systrace", "load", 2.0, 300),
    Case("json", "load", 1.6, 260),
    Case("android", "by_name", 6, 500),
    Case("android", "cpu_time", 8, 600),
    Case("android", "self_time", 6, 500),
    Case("android", "thread_states", 11, 600),
    Case("sdk", "arguments", 5, 450),
    Case("sdk", "by_name", 12, 500),
    Case("many names", "load"),
    Case("many names, sdk", "load"),
    Case("many names, json", "load"),
    Case("many threads", "load"),
    Case("deep", "load"),
    Case("many arguments", "load"),
    Case("android.gz", "load"),
    Case("json.zst", "load"),
]


def generate(name: str) -> tuple[Path, str]:
    """The trace, and the right answer to the load query."""
    trace, answer = SCRATCH / name, SCRATCH / f"{name}.answer"
    generator = PROGRAMS / "generate-trace"
    if not answer.exists() or answer.stat().st_mtime < generator.stat().st_mtime:
        arguments, compressor = INPUTS[name]
        with trace.open("wb") as file:
            writer = subprocess.Popen(
                [generator, *arguments.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
            subprocess.run([compressor], stdin=writer.stdout, stdout=file, check=True)
            answer.write_bytes(writer.communicate()[1])
    return trace, answer.read_text().strip()


def compare_with_peer(peer: str | None, query: Path, trace: Path, ours: Run) -> list[str]:
    if not peer:
        return []
    try:
        theirs = run_once([peer, "query", "--no-ftrace-raw", "-f", query, trace])
    except SystemExit:
        return ["fails", "", ""]
    note = "" if theirs.output.split() == ours.output.split() else " (other answer)"
    return [
        f"{theirs.seconds:.1f} s{note}",
        f"{theirs.peak_bytes // MB} MB",
        f"{theirs.seconds / ours.seconds:.0f}×",
    ]


def run_case(case: Case, options: Options, peer: str | None) -> bool:
    trace, answer = generate(case.input)
    query = QUERIES / f"{case.query}.sql"
    yardstick = median_run(["md5sum", trace], options.runs)
    ours = median_run([BUILD / "vivace", "query", "-f", query, trace], options.runs)
    if case.query == "load" and ours.output.split()[-1] != answer:
        raise SystemExit(f"{case.input}: the answer is {ours.output.split()[-1]}, not {answer}")

    ratio, peak_mb = ours.seconds / yardstick.seconds, ours.peak_bytes // MB
    met, target = True, ""
    if case.target and case.target_mb:
        met = ratio <= case.target and peak_mb <= case.target_mb
        target = f"{case.target}, {case.target_mb} MB: {verdict(met)}"
    measured = [f"{ours.seconds:.2f} s", f"{ratio:.1f}", f"{peak_mb} MB", target]
    name = f"{case.input} ({trace.stat().st_size // MB} MB)"
    print_row(name, case.query, *measured, *compare_with_peer(peer, query, trace, ours))
    return met


def run_analyze(options: Options) -> bool:
    trace = REAL_TRACE if REAL_TRACE.exists() else generate("small")[0]
    milliseconds = median_run([BUILD / "vivace", "analyze", trace], options.runs * 4).seconds * 1000
    met = milliseconds <= ANALYZE_TARGET_MS
    print(f"\nvivace analyze {trace.name} ({trace.stat().st_size / MB:.1f} MB): ", end="")
    print(f"{milliseconds:.1f} ms; target {ANALYZE_TARGET_MS} ms: {verdict(met)}")
    return met


def run(options: Options) -> bool:
    peer = os.environ.get("PERFETTO_TP") if options.peers else None
    peer_titles = ["Perfetto", "Its memory", "Speed-up"] if peer else []
    print_header("Input", "Query", "Time", "× md5sum", "Memory", "Target", *peer_titles)
    cases = [case for case in CASES if options.only in f"{case.input} {case.query}"]
    results = [run_case(case, options, peer) for case in cases]
    if options.only in "analyze":
        results.append(run_analyze(options))
    return all(results)
