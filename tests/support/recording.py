"""Runs `vivace record` as root or as an ordinary user, and looks at what it leaves behind."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import ROOT, SANITIZED, require
from tracing_service import eventually, stock_programs

from sdk import column, peer_rows, rows

CPU_TIME = """INCLUDE PERFETTO MODULE slices.cpu_time;
    SELECT name, cpu_time FROM thread_slice_cpu_time JOIN (SELECT id, ts FROM slice) USING (id)
    ORDER BY ts"""

# What the app's threads were given of the time of tasks that the kernel does not report.
UNREPORTED_TIME = """SELECT IFNULL(SUM(e.ts - s.ts), 0) FROM ftrace_event e JOIN sched s
    ON s.cpu = e.cpu AND s.ts + s.dur = e.ts
    WHERE e.name = 'vivace_inferred_switch' AND e.utid IN (SELECT utid FROM thread_track)"""


def in_tracefs(script):
    """Runs a shell script in a mount of tracefs that only it can see."""
    mount = "mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null; cd /sys/kernel/tracing"
    command = ["unshare", "--mount", "sh", "-c", f"{mount} && {script}"]
    return subprocess.run(command, capture_output=True, text=True)


@cache
def has_ftrace():
    in_first_namespace = os.stat("/proc/self/ns/pid").st_ino == 0xEFFFFFFC
    return in_first_namespace and not os.geteuid() and not in_tracefs("cd instances").returncode


def require_ftrace():
    require(has_ftrace(), "needs root, and a kernel with tracefs")


def start_stock_probes(bench):
    """traced_probes resets the ftrace that it finds, so it is shown an instance of its own."""
    require_ftrace()
    private = "unshare", "--mount", ROOT / "tools/private-ftrace.sh"
    bench.start(*private, stock_programs() / "traced_probes")
    eventually(lambda: {"linux.ftrace", "linux.process_stats"} <= set(bench.offered_sources()))


def require_perf_events():
    level = Path("/proc/sys/kernel/perf_event_paranoid")
    require(level.exists() and int(level.read_text()) <= 2, "needs perf_event_paranoid <= 2")


def instances_of(pid):
    names = in_tracefs("ls instances").stdout.split()
    return [name for name in names if name.startswith(f"vivace-{pid}.")]


def agreed_rows(trace, sql):
    """The rows of a query, which Perfetto's reader must give too where it is at hand."""
    ours = rows(trace, sql)
    if peer := os.environ.get("PERFETTO_TP"):
        assert peer_rows(peer, trace, f"INCLUDE PERFETTO MODULE slices.with_context; {sql}") == ours
    return ours


@dataclass
class Recorder:
    """Records in `folder`, where the workload is ./app, into `trace`."""

    folder: Path
    user: int | None = None

    def __post_init__(self):
        (self.folder / "tmp").mkdir()
        shutil.copy(SANITIZED / "record-workload", self.folder / "app")
        self.program = SANITIZED / "vivace"
        if self.user is not None:
            # The build may be in a folder that only root can enter.
            self.program = shutil.copy(self.program, self.folder)
            shutil.copy(SANITIZED / "vivace-record", self.folder)
            for folder in self.folder, self.folder / "tmp":
                os.chown(folder, self.user, self.user)

    @property
    def trace(self):
        return self.folder / "app.pftrace"

    def traces(self):
        return sorted(path.name for path in self.folder.glob("*.pftrace*"))

    def spins(self, least_share=0.95):
        """What the trace should give as the CPU time of each spin, by the workload's own clocks."""
        (unreported,) = column(self.trace, UNREPORTED_TIME)
        expected = []
        for line in (self.folder / "spins").read_text().splitlines():
            used, on_cpu = (int(microseconds) * 1000 for microseconds in line.split())
            least, most = used * least_share, on_cpu + unreported + 10e6
            expected.append(pytest.approx((least + most) / 2, abs=(most - least) / 2))
        return expected

    def start(self, *arguments, config=None, env=None, under=(), **options):
        if config:
            (self.folder / "config").write_text(config)
            arguments = ("-c", "config", *arguments)
        environment = {**os.environ, "TMPDIR": str(self.folder / "tmp"), **(env or {})}
        environment.pop("SUDO_UID", None)
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(
            [*under, self.program, "record", "-o", self.trace.name, *map(str, arguments)],
            cwd=self.folder,
            env=environment,
            user=self.user,
            errors="surrogateescape",
            **{**pipes, **options},
        )

    def finish(self, process, status=0):
        """Returns what it printed on standard error."""
        with process:
            try:
                _, errors = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, errors
        assert not list((self.folder / "tmp").iterdir())
        return errors

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)
