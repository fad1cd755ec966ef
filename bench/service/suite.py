"""What a slice costs an app that is recorded through a service, and what looking for one costs."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, PROGRAMS, SCRATCH, Options, print_header, print_row, verdict
from sdk.suite import KEPT, Sample, sample_of

VIVACE, APP = BUILD / "vivace", PROGRAMS / "sdk-static"
TRACE = SCRATCH / "service.pftrace"
CONFIG = """buffers { size_kb: 262144 } data_sources { config { name: "track_event" } }
            write_into_file: true"""

TARGET_CLOCKS = 1.8
MAX_LOOKING_MS = 1.0
# Threads, and slices in all.
CASES = [(1, 1_000_000), (8, 1_000_000), (8, 8_000_000)]


@dataclass(frozen=True)
class Service:
    pid: int
    env: dict[str, str]

    def cpu_ns(self) -> int:
        """With that of the threads which have ended."""
        process_clock = (~self.pid << 3) | 2  # as clock_getcpuclockid makes it
        return time.clock_gettime_ns(process_clock)

    def listing(self) -> str:
        command = [str(VIVACE), "daemon", "--list"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def await_listing(self, word: str) -> None:
        deadline = time.monotonic() + 30
        while word not in self.listing():
            if time.monotonic() > deadline:
                raise SystemExit(f"the service never listed '{word}'")
            time.sleep(0.01)


@contextmanager
def private_sockets() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        env = {key: value for key, value in os.environ.items() if not key.startswith("VIVACE_")}
        ports = ("PRODUCER", "CONSUMER")
        yield env | {f"PERFETTO_{port}_SOCK_NAME": f"{folder}/{port}" for port in ports}


@contextmanager
def serving(*command: str | Path) -> Iterator[Service]:
    with (
        private_sockets() as env,
        subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            service = Service(process.pid, env)
            service.await_listing("Service")
            yield service
        finally:
            process.terminate()


def record(service: Service, threads: int, count: int) -> tuple[Sample, float]:
    """Also gives the service's CPU time for each slice."""
    config = SCRATCH / "service.pbtxt"
    config.write_text(CONFIG)
    before = service.cpu_ns()
    command = [str(VIVACE), "record", "-c", str(config), "-o", str(TRACE)]
    with subprocess.Popen(command, env=service.env, stderr=subprocess.DEVNULL) as recorder:
        try:
            service.await_listing("STARTED")
            app = [str(APP), "slice", str(threads), str(count)]
            output = subprocess.check_output(app, env=service.env, text=True)
        finally:
            recorder.send_signal(signal.SIGINT)
    service_ns = (service.cpu_ns() - before) / count
    kept = int(subprocess.check_output([VIVACE, "query", TRACE, KEPT]).split()[-1])
    TRACE.unlink()
    return sample_of(output, count - kept), service_ns


def run_case(name: str, service: Service, threads: int, count: int, runs: int) -> bool:
    samples = sorted(
        (record(service, threads, count) for _ in range(runs)), key=lambda run: run[0].clocks
    )
    sample, service_ns = samples[runs // 2]
    lost = max(run[0].lost for run in samples)
    met = not lost and sample.clocks <= TARGET_CLOCKS
    cells = [f"{sample.event_ns:.1f} ({sample.clocks:.2f})", f"{service_ns:.0f}", lost]
    print_row(name, threads, f"{count:,}", *cells, verdict(met) if name == "Vivace" else "")
    return met


def start_ms(env: dict[str, str], runs: int) -> float:
    outputs = [subprocess.check_output([APP, "off", "1", "1"], env=env) for _ in range(runs)]
    return statistics.median(sample_of(output.decode(), 0).start_ns for output in outputs) / 1e6


def run_start(service: Service, runs: int) -> bool:
    print_header("vv_init", "ms", "Target", "")
    with private_sockets() as env:
        print_row("VIVACE_SYSTEM=0", f"{start_ms(env | {'VIVACE_SYSTEM': '0'}, runs):.2f}", "", "")
        looking = start_ms(env, runs)
    print_row("no service", f"{looking:.2f}", MAX_LOOKING_MS, verdict(looking <= MAX_LOOKING_MS))
    print_row("with a service", f"{start_ms(service.env, runs):.2f}", "", "")
    return looking <= MAX_LOOKING_MS


def run(options: Options) -> bool:
    cases = [case for case in CASES if options.only in f"slice/{case[0]}/{case[1]}"]
    print_header("Service", "Threads", "Slices", "App ns (clocks)", "Service ns", "Lost", "")
    with serving(VIVACE, "daemon", "--no-probes") as ours:
        results = [run_case("Vivace", ours, *case, options.runs) for case in cases]
        if options.peers and (folder := os.environ.get("PERFETTO_BIN")):
            with serving(Path(folder) / "traced") as stock:
                for case in cases:
                    run_case("traced", stock, *case, options.runs)
        if options.only in "start":
            results.append(run_start(ours, options.runs))
    return all(results)
