import re
import subprocess

import pytest
from harness import SANITIZED
from traces import thread_track, track_event

BEGIN, END = 1, 2


def trace_of(*names):
    """Slice n starts at 100 n and lasts 10 + n."""
    packets = [thread_track(1, 10, 10, "main")]
    for n, name in enumerate(names):
        packets += [track_event(100 * n + 1, 1, BEGIN, name), track_event(101 * n + 11, 1, END)]
    return b"".join(packets)


@pytest.fixture(name="trace_of")
def trace_maker():
    return trace_of


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "my trace.pftrace"
    path.write_bytes(trace_of("draw", "décode", "draw"))
    return path


@pytest.fixture
def serve():
    """Starts `vivace -D` and returns its address. It must end cleanly, so without a leak."""
    servers = []

    def start(*arguments):
        command = [SANITIZED / "vivace", "-D", "--http-port", "0", *arguments]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return re.search(r"127\.0\.0\.1:\d+", servers[-1].stderr.readline())[0]

    yield start
    for server in servers:
        server.terminate()
        errors = server.communicate(timeout=60)[1]
        assert server.returncode == 0, errors
