"""The other tracing libraries: LTTng-UST, and Perfetto's SDK where PERFETTO_SDK names a copy."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import PROGRAMS, SCRATCH

NOBODY = 65534


def perfetto_program() -> Path | None:
    """PERFETTO_SDK is a folder with perfetto.h, and libperfetto.a built from the same SDK."""
    folder = os.environ.get("PERFETTO_SDK")
    if not folder:
        return None
    source, program = Path(__file__).with_name("with_perfetto.cc"), SCRATCH / "sdk-perfetto"
    newest = max(path.stat().st_mtime for path in (source, source.with_name("driver.h")))
    if not program.exists() or program.stat().st_mtime < newest:
        command = [os.environ.get("CXX", "c++"), "-std=c++17", "-O2", "-DNDEBUG", f"-I{folder}"]
        libraries = [f"{folder}/libperfetto.a", "-lz", "-pthread", "-Wl,--gc-sections", "-s"]
        subprocess.run([*command, source, *libraries, "-o", program], check=True)
    return program


@dataclass(frozen=True)
class Lttng:
    """A session daemon of our own. Root's would be the system's, so root runs it as nobody."""

    home: Path

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        user = NOBODY if os.geteuid() == 0 else None
        env = {**os.environ, "HOME": str(self.home), "LTTNG_HOME": str(self.home)}
        return subprocess.Popen(
            command, env=env, cwd=self.home, user=user, group=user, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip

    def run(self, *command: str | Path) -> str:
        process = self.start(*command)
        output = process.communicate()[0]
        if process.returncode:
            raise ChildProcessError(output)
        return output

    def control(self, command: str) -> None:
        self.run("lttng", "--no-sessiond", *command.split())

    def record(self, arguments: list[str]) -> tuple[str, int]:
        """The program's output, and the number of events in its trace."""
        self.control("create bench --output trace")
        self.control("enable-channel --userspace --subbuf-size 8M --num-subbuf 8 channel")
        self.control("enable-event --userspace --channel channel bench:on_*")
        self.control("add-context --userspace --type vtid")
        self.control("start")
        output = self.run(self.home / "sdk-lttng", *arguments)
        self.control("destroy")
        counts = self.run("babeltrace2", "trace", "-c", "sink.utils.counter", "-p", "step=+0")
        shutil.rmtree(self.home / "trace")
        return output, int(re.findall(r"(\d+) Event message", counts)[-1])

    def wait_until_ready(self) -> None:
        for _ in range(100):
            try:
                return self.control("list")
            except ChildProcessError:
                time.sleep(0.05)


@contextmanager
def lttng(wanted: bool) -> Iterator[Lttng | None]:
    if not (wanted and (PROGRAMS / "sdk-lttng").exists() and shutil.which("lttng-sessiond")):
        yield None
        return
    with tempfile.TemporaryDirectory() as home:
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
        shutil.copy(PROGRAMS / "sdk-lttng", home)
        peer = Lttng(Path(home))
        with peer.start("lttng-sessiond", "--no-kernel", "--quiet") as daemon:
            try:
                peer.wait_until_ready()
                yield peer
            finally:
                daemon.terminate()
