"""What an event costs the thread that writes it, in-process, with default settings."""

import os
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import BUILD, PROGRAMS, ROOT, SCRATCH, Options, print_header, print_row, verdict

from sdk import peers

COUNT = 1_000_000
OFF_COUNT = 100 * COUNT
TRACE = SCRATCH / "sdk.pftrace"

# In readings of clock_gettime; 0.5 ns is 0.023 of the 22 ns that the targets were set against.
TARGETS = {"off": 0.023, "slice": 1.4, "arguments": 1.8, "flow": 1.6, "counter": 0.9}
MAX_SLICE_BYTES = 32
MAX_ADDED_BYTES = 150_000
MAX_START_MS = 2.0

KEPT = """SELECT (SELECT COUNT(*) FROM slice WHERE name = 'Slice' AND depth = 0 AND dur >= 0)
               + (SELECT COUNT(*) FROM counter)"""


@dataclass(frozen=True)
class Sample:
    clock_ns: float
    event_ns: float
    process_ns: float  # with the library's own threads, and writing the file
    start_ns: float
    lost: int
    file_bytes: int = 0

    @property
    def clocks(self) -> float:
        return self.event_ns / self.clock_ns


def arguments_for(case: str, threads: int) -> list[str]:
    return [case, str(threads), str(OFF_COUNT if case == "off" else COUNT)]


def sample_of(output: str, lost: int, file_bytes: int = 0) -> Sample:
    clock_ns, event_ns, process_ns, start_ns = map(float, output.split())
    return Sample(clock_ns, event_ns, process_ns, start_ns, lost, file_bytes)


def record(program: Path, case: str, threads: int, config: str = "") -> Sample:
    TRACE.unlink(missing_ok=True)
    env = {**os.environ, "VIVACE_OUTPUT": str(TRACE), "VIVACE_CONFIG": config}
    command = [str(program), *arguments_for(case, threads)]
    output = subprocess.check_output(command, env=env, text=True, stderr=subprocess.DEVNULL)
    answer = subprocess.run(
        [BUILD / "vivace", "query", TRACE, KEPT], capture_output=True, check=True
    )
    lost = (0 if case == "off" else COUNT) - int(answer.stdout.split()[-1])
    return sample_of(output, lost, TRACE.stat().st_size)


def record_lttng(peer: peers.Lttng, case: str, threads: int) -> Sample:
    output, events = peer.record(arguments_for(case, threads))
    kept = events if case == "counter" else events // 2
    return sample_of(output, (0 if case == "off" else COUNT) - kept)


def median(measure: Callable[[], Sample], runs: int) -> tuple[Sample, int]:
    """The median run, and the most that any run lost."""
    samples = sorted((measure() for _ in range(runs)), key=lambda sample: sample.clocks)
    return samples[runs // 2], max(sample.lost for sample in samples)


def peer_cell(measure: Callable[[], Sample] | None, runs: int, ours: Sample) -> str:
    if not measure:
        return ""
    sample, lost = median(measure, runs)
    ratio = sample.event_ns / ours.event_ns
    return f"{sample.event_ns:.1f} ({ratio:.1f}×)" + (f", lost {lost}" if lost else "")


def run_case(
    case: str, threads: int, runs: int, perfetto: Path | None, lttng: peers.Lttng | None
) -> bool:
    static, static_lost = median(partial(record, PROGRAMS / "sdk-static", case, threads), runs)
    shared, shared_lost = median(partial(record, PROGRAMS / "sdk-shared", case, threads), runs)
    lost, size = max(static_lost, shared_lost), static.file_bytes / COUNT
    met = not lost and max(static.clocks, shared.clocks) <= TARGETS[case]
    met &= case != "slice" or size <= MAX_SLICE_BYTES
    digits = 3 if case == "off" else 2
    print_row(
        case,
        threads,
        *(f"{ours.event_ns:.1f} ({ours.clocks:.{digits}f})" for ours in (static, shared)),
        TARGETS[case],
        f"{static.process_ns:.1f}",
        f"{size:.0f}",
        lost,
        peer_cell(partial(record, perfetto, case, threads) if perfetto else None, runs, static),
        peer_cell(partial(record_lttng, lttng, case, threads) if lttng else None, runs, static),
        verdict(met),
    )
    return met


def stripped_size(*options: str | Path) -> int:
    program = SCRATCH / "sdk-size"
    source = ROOT / "examples/player/player.c"
    command = ["cc", "-O2", "-s", f"-I{ROOT}/include", source, *options, "-pthread", "-o", program]
    subprocess.run(command, check=True)
    return program.stat().st_size


def start_ms(size_mb: int, runs: int) -> float:
    config = SCRATCH / "sdk.pbtxt"
    source = "data_sources { config { name: 'track_event' } }"
    config.write_text(f"buffers {{ size_kb: {size_mb << 10} }} {source}")
    samples = [record(PROGRAMS / "sdk-static", "off", 1, str(config)) for _ in range(runs)]
    return statistics.median(sample.start_ns for sample in samples) / 1e6


def run_footprint(runs: int) -> bool:
    print_header("Cost", "Measured", "Target", "")
    added = stripped_size(BUILD / "libvivace.a") - stripped_size("-DVIVACE_DISABLE")
    results = [added <= MAX_ADDED_BYTES]
    print_row("added to a stripped program", f"{added / 1e3:.0f} KB", "150 KB", verdict(results[0]))
    for size_mb in (1, 4096):
        delay = start_ms(size_mb, runs)
        results.append(delay <= MAX_START_MS)
        title = f"starting a session of {size_mb} MB"
        print_row(title, f"{delay:.2f} ms", f"{MAX_START_MS:.0f} ms", verdict(results[-1]))
    return all(results)


def run(options: Options) -> bool:
    perfetto = peers.perfetto_program() if options.peers else None
    cases = [(c, n) for c in TARGETS for n in (1, 2, 8) if options.only in f"{c}/{n}"]
    print_header(
        "Event", "Threads", "Static ns (clocks)", "Shared ns (clocks)", "Target clocks",
        "Whole process ns", "Bytes", "Lost", "Perfetto ns", "LTTng-UST ns", "",
    )  # fmt: skip
    with peers.lttng(options.peers) as lttng:
        results = [run_case(*case, options.runs, perfetto, lttng) for case in cases]
    if options.only in "footprint":
        results.append(run_footprint(options.runs))
    TRACE.unlink(missing_ok=True)
    return all(results)
