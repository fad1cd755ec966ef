"""The CPU that it takes to record scheduling, against Perfetto's traced and traced_probes."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import BUILD, ROOT, SCRATCH, Options, print_header, print_row, run_once, verdict

CONFIG = Path(__file__).with_name("scheduling.pbtxt")
TRACE = SCRATCH / "scheduling.pftrace"
MAX_CPU_RATIO = 0.5
PIPE = ["perf", "bench", "sched", "pipe"]
WORKLOADS = {"pipe, free": PIPE, "pipe, on one CPU": ["taskset", "--cpu-list", "0", *PIPE]}
COUNTS = """SELECT (SELECT COUNT(*) FROM sched),
    (SELECT IFNULL(SUM(value), 0) FROM stats WHERE name = 'ftrace_cpu_overrun_delta'),
    (SELECT IFNULL(SUM(value), 0) FROM stats WHERE name GLOB 'traced_buf_*' AND severity != 'info'
        OR name IN ('traced_buf_chunks_overwritten', 'traced_buf_chunks_discarded'))"""


@dataclass(frozen=True)
class Sample:
    cpu_seconds: float
    switches: int
    lost: int  # events in the kernel, and chunks in the service
    workload_seconds: float


def sample(cpu_seconds: float, workload_seconds: float) -> Sample:
    counts = run_once([BUILD / "vivace", "query", TRACE, COUNTS]).output.splitlines()[-1]
    switches, in_kernel, in_service = map(int, counts.split(","))
    TRACE.unlink()
    return Sample(cpu_seconds, switches, in_kernel + in_service, workload_seconds)


def with_vivace(workload: Sequence[str]) -> Sample:
    """Counts the whole process, with its start, its instance and its summary."""
    command: list[str | Path] = [BUILD / "vivace", "record", "--own-service", "-c", CONFIG]
    recorder = subprocess.Popen([*command, "-o", TRACE], stderr=subprocess.PIPE)
    assert recorder.stderr
    recorder.stderr.readline()
    seconds = run_once(workload).seconds
    recorder.send_signal(signal.SIGINT)
    _, status, usage = os.wait4(recorder.pid, 0)
    recorder.returncode = os.waitstatus_to_exitcode(status)
    if status:
        raise SystemExit(recorder.stderr.read().decode())
    return sample(usage.ru_utime + usage.ru_stime, seconds)


def cpu_seconds_of(processes: Sequence[subprocess.Popen[bytes]]) -> float:
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


def with_perfetto(programs: Path, workload: Sequence[str]) -> Sample:
    """Counts the two daemons during the session, and not their start or the perfetto command."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        ports = "PRODUCER", "CONSUMER"
        env = os.environ | {f"PERFETTO_{port}_SOCK_NAME": f"{folder}/{port}" for port in ports}

        def start(*command: str | Path) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
            time.sleep(0.7)
            return process

        private: list[str | Path] = ["unshare", "--mount", ROOT / "tools/private-ftrace.sh"]
        daemons = [start(programs / "traced"), start(*private, programs / "traced_probes")]
        before = cpu_seconds_of(daemons)
        client = start(programs / "perfetto", "--txt", "-c", CONFIG, "-o", TRACE)
        seconds = run_once(workload).seconds
        client.send_signal(signal.SIGINT)
        client.wait()
        return sample(cpu_seconds_of(daemons) - before, seconds)


def median(samples: list[Sample]) -> Sample:
    return sorted(samples, key=lambda each: each.cpu_seconds / each.switches)[len(samples) // 2]


def compare(name: str, recorders: dict[str, Callable[[], Sample]], runs: int) -> bool:
    """The runs take turns. CPU is compared by the switch, as no two runs have as many."""
    turns = [[record() for record in recorders.values()] for _ in range(runs)]
    results = [median(list(samples)) for samples in zip(*turns, strict=True)]
    costs = [result.cpu_seconds / result.switches * 1e9 for result in results]
    met = len(results) == 1 or (
        costs[0] <= costs[1] * MAX_CPU_RATIO and results[0].lost <= results[1].lost
    )
    ratio = f"{costs[0] / costs[-1]:.2f} ({verdict(met)})" if len(results) > 1 else "no peer"
    for recorder, result, cost in zip(recorders, results, costs, strict=True):
        cells = f"{result.cpu_seconds * 1e3:.0f} ms", f"{cost:.0f} ns", result.lost
        print_row(
            name,
            recorder,
            f"{result.switches:,}",
            *cells,
            f"{result.workload_seconds:.2f} s",
            ratio,
        )
        ratio = ""
    return met


def run(options: Options) -> bool:
    if os.geteuid():
        print("\nrecord: skipped, as ftrace needs root")
        return True
    stock = os.environ.get("PERFETTO_BIN") if options.peers else None
    titles = "Workload", "Recorder", "Switches", "CPU", "Per switch", "Lost", "Workload's time"
    print_header(*titles, f"CPU ratio (target {MAX_CPU_RATIO})")
    met = True
    for name, workload in WORKLOADS.items():
        if options.only not in name:
            continue
        recorders: dict[str, Callable[[], Sample]] = {"Vivace": partial(with_vivace, workload)}
        if stock:
            recorders["Perfetto"] = partial(with_perfetto, Path(stock), workload)
        met &= compare(name, recorders, options.runs)
    return met
